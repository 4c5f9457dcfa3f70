"""The forms of the screening pages."""

from typing import Any, override

from django import forms
from django.conf import settings

from accounts.services.grants import list_eligible_grantees
from common.files.input_files import MEGABYTE
from common.web.forms import MultipleFileField
from ontology.forms import DiseaseField
from screening.core.outcomes import CATEGORY_LABELS_BY_GROUP
from screening.core.study import DEFAULT_LIST_SIZE, MAX_LIST_SIZE, MENTION
from screening.models import Case, Grant

DATE_ORDER_CHOICES = [("", "Detect from the dates"), ("day-first", "3 April 2020"), ("month-first", "4 March 2020")]
MAX_UPLOAD_MEGABYTES = settings.MAX_REQUEST_BYTES // MEGABYTE
MAX_PREVALENCE_DENOMINATOR = 10**9
MAX_PAGE_NUMBER = 10**6


class SearchLinesField(forms.CharField):
    """A text area with one search per line. A comma is not a separator, since a name may contain one."""

    def __init__(self, *, example: str, **options: Any) -> None:
        attributes = {"rows": 3, "spellcheck": "false", "placeholder": f"Such as {example}"}
        super().__init__(required=False, widget=forms.Textarea(attributes), **options)

    @override
    def prepare_value(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, list) else value

    @override
    def clean(self, value: Any) -> list[str]:
        return super().clean(value).splitlines()


class DateOrderForm(forms.Form):
    dates = forms.ChoiceField(label="Read 03/04/2020 as", choices=DATE_ORDER_CHOICES, required=False)


class ImportExtractForm(DateOrderForm):
    name = forms.CharField(max_length=200)
    files = MultipleFileField(  # type: ignore[assignment]
        required=False, help_text=f"CSV, gzipped CSV or Parquet: {MAX_UPLOAD_MEGABYTES} MB in all."
    )
    path = forms.CharField(label="Or a directory on the server", max_length=1000, required=False)
    field_order = ["name", "files", "path"]

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.fields["path"].help_text = f"Inside {' or '.join(map(str, settings.IMPORT_FOLDERS))}."
        if not settings.IMPORT_FOLDERS:
            self.fields["path"].widget = forms.HiddenInput()
            self.fields["files"].required = True


class ExpertChoiceField(forms.ModelChoiceField):
    @override
    def label_from_instance(self, user: Any) -> str:
        return f"{user.name} ({user.email})"


class GrantForm(forms.Form):
    user = ExpertChoiceField(list_eligible_grantees(), label="Expert", empty_label="Choose…")
    role = forms.ChoiceField(choices=Grant.Role, initial=Grant.Role.REVIEWER, widget=forms.RadioSelect)


class NewStudyForm(forms.Form):
    definition = SearchLinesField(
        label="Codes of known cases",
        example="E80.21",
        help_text="One a line: a code, a name, or a wildcard such as E80.2*, drug: hemin* or note: porph*.",
    )
    disease = DiseaseField(required=False, help_text="Its profile helps, and can stand in for known cases.")


class StudyForm(NewStudyForm):
    name = forms.CharField(max_length=200, required=False)
    mentions = SearchLinesField(
        label="Mentions of the disease",
        example="porph*",
        help_text="Its names, abbreviations and related codes. Left empty, they are made from its name.",
    )
    tests = SearchLinesField(label="Its own tests", example="PBG", help_text="Tested patients are on neither list.")
    prevalence_denominator = forms.IntegerField(
        label="Prevalence: one in", min_value=1, max_value=MAX_PREVALENCE_DENOMINATOR
    )
    confirmed_only = forms.BooleanField(label="Count only confirmed cases", required=False)
    field_order = ["name"]


class CodeSearchForm(forms.Form):
    search = forms.CharField(max_length=100, required=False)


class CaseDecisionForm(forms.Form):
    decision = forms.ChoiceField(
        label="Does the chart bear the diagnosis out?",
        choices=[
            (Case.Decision.CONFIRMED, "Yes: confirm the case"),
            (Case.Decision.REJECTED, "No: reject it"),
            (Case.Decision.UNREVIEWED, "Not decided"),
        ],
        widget=forms.RadioSelect,
    )
    note = forms.CharField(label="Evidence", max_length=2000, required=False, widget=forms.Textarea({"rows": 3}))


class FeatureIndicesField(forms.TypedMultipleChoiceField):
    """A list of feature indices, from one input per table row."""

    def __init__(self) -> None:
        super().__init__(coerce=int, required=False)

    @override
    def valid_value(self, value: str) -> bool:
        return value.isdecimal()


class FeatureDecisionsForm(forms.Form):
    displayed = FeatureIndicesField()
    leaks = FeatureIndicesField()


class TrainingOptionsForm(forms.Form):
    method = forms.ChoiceField(
        choices=[("likelihood", "Likelihood: works from few cases or none"), ("svm", "SVM: as in the paper")],
        initial="likelihood",
        widget=forms.RadioSelect,
    )
    encoding = forms.ChoiceField(
        label="Encoding of counts, for the SVM",
        choices=[("log", "Logarithmic"), ("linear", "Linear"), ("binary", "Binary"), ("search", "Search for the best")],
    )
    gamma = forms.FloatField(label="Gamma, for the SVM", required=False, help_text="Searched for if left empty.")
    list_size = forms.IntegerField(
        label="Patients in each list", initial=DEFAULT_LIST_SIZE, min_value=1, max_value=MAX_LIST_SIZE
    )


class ChartReviewForm(forms.Form):
    category = forms.ChoiceField(widget=forms.RadioSelect)
    explanation = forms.CharField(
        label="Alternative explanation",
        max_length=300,
        required=False,
        help_text="Separate several with semicolons.",
        widget=forms.TextInput({"list": "suggestions-explanation"}),
    )
    mention_reason = forms.CharField(
        label="Why the notes mention it",
        max_length=300,
        required=False,
        widget=forms.TextInput({"list": "suggestions-mention_reason"}),
    )
    notes = forms.CharField(max_length=4000, required=False, widget=forms.Textarea({"rows": 3}))

    def __init__(self, *arguments: Any, group: str, **options: Any) -> None:
        super().__init__(*arguments, **options)
        category_labels = CATEGORY_LABELS_BY_GROUP[group]
        self.fields["category"].choices = category_labels.items()  # type: ignore[attr-defined]
        if group != MENTION:
            del self.fields["mention_reason"]


class TimelineSearchForm(forms.Form):
    search = forms.CharField(max_length=2000, required=False)
    field = forms.CharField(max_length=200, required=False)
    page = forms.IntegerField(min_value=1, max_value=MAX_PAGE_NUMBER, required=False)
