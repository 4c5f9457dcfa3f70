"""Forms that start a run and set its date order."""

import re
from typing import Any, override

from django import forms
from django.conf import settings

from common.files.input_files import MEGABYTE
from common.web.forms import MultipleFileField
from mining.core.notes.options import MAX_MONTHS, NoteMiningOptions
from mining.core.notes.sections import DEFAULT_SECTIONS
from mining.services.runs import DATE_ORDERS

UPLOAD_LIMIT_TEXT = f"{settings.MAX_REQUEST_BYTES // MEGABYTE} MB in all"


class DiseaseIdsField(forms.CharField):
    """A text area whose cleaned value is a list of ids. Spaces, commas or semicolons separate them."""

    def __init__(self, **options: Any) -> None:
        super().__init__(required=False, widget=forms.Textarea({"rows": 2, "spellcheck": "false"}), **options)

    @override
    def clean(self, value: Any) -> list[str]:
        text = re.sub(r": +", ":", super().clean(value))  # "OMIM: 154700" is one id.
        return re.findall(r"[^\s,;]+", text)


class RunForm(forms.Form):
    """The fields named in `ADVANCED_FIELD_NAMES` are initially collapsed."""

    ADVANCED_FIELD_NAMES = ["rare", "common"]

    name = forms.CharField(max_length=100)
    files = MultipleFileField(required=False)  # type: ignore[assignment]
    path = forms.CharField(label="Or a file or folder on the server", max_length=1000, required=False)
    rare = DiseaseIdsField(label="Also count as rare", help_text="OMIM or ORPHA ids.")
    common = DiseaseIdsField(label="Do not count as rare", help_text="For example ORPHA:2495, to leave out meningioma.")

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if not settings.IMPORT_FOLDERS:
            del self.fields["path"]
            self.fields["files"].required = True

    @property
    def basic_fields(self) -> list[forms.BoundField]:
        return [field for field in self if field.name not in self.ADVANCED_FIELD_NAMES]

    @property
    def advanced_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in self.ADVANCED_FIELD_NAMES]

    def has_advanced_errors(self) -> bool:
        return any(field.errors for field in self.advanced_fields)


class NotesRunForm(RunForm):
    ADVANCED_FIELD_NAMES = ["untitled", "months", "same_day", "min_patients", *RunForm.ADVANCED_FIELD_NAMES]

    name = forms.CharField(label="Name of the cohort", max_length=100)
    files = MultipleFileField(required=False, help_text=f"CSV, gzipped CSV, Parquet or Excel: {UPLOAD_LIMIT_TEXT}.")
    sections = forms.CharField(
        label="Sections to keep",
        initial=", ".join(DEFAULT_SECTIONS),
        max_length=2000,
        help_text="Each covers its usual headings, such as “Impression”. Add your own, or write “all”.",
    )
    untitled = forms.BooleanField(
        label="If a note has none of these sections, read its text up to the first heading",
        initial=True,
        required=False,
    )
    months = forms.IntegerField(
        label="Months before the first mention", initial=NoteMiningOptions.months, min_value=1, max_value=MAX_MONTHS
    )
    same_day = forms.BooleanField(label="Include the day of the first mention", initial=True, required=False)
    min_patients = forms.IntegerField(
        label="Minimum patients for a disease", initial=NoteMiningOptions.min_patients, min_value=1
    )


class LiteratureRunForm(RunForm):
    ADVANCED_FIELD_NAMES = ["min_articles", *RunForm.ADVANCED_FIELD_NAMES]

    name = forms.CharField(label="Name of the source", max_length=100, help_text="Every expert on this site sees it.")
    files = MultipleFileField(
        required=False, help_text=f"PubMed XML, MEDLINE or SemMedDB, plain or gzipped: {UPLOAD_LIMIT_TEXT}."
    )
    umls_licence = forms.BooleanField(
        label="For SemMedDB: I hold a UMLS licence that covers this site’s experts", required=False
    )
    min_articles = forms.IntegerField(label="Minimum articles for a pair", initial=1, min_value=1)


class DateOrderForm(forms.Form):
    dates = forms.ChoiceField(
        label="How does the file write dates?", choices=DATE_ORDERS.items(), widget=forms.RadioSelect
    )
