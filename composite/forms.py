"""Forms for consent, and for building, reviewing and publishing composites."""

from typing import Any, cast

from django import forms

from annotations.core.attributes import get_attribute_values
from composite.core.methods import Method
from composite.models import Answer, Consent
from composite.services.disease_pairs import DiseasePair
from composite.services.review import MAX_THRESHOLD, MIN_THRESHOLD
from ontology.core.ontology import Ontology

Verdict = Answer.Verdict
UNDO_VERDICT = "undo"


class ConsentForm(forms.Form):
    is_granted = forms.TypedChoiceField(
        label="May your work be used in a published composite?",
        widget=forms.RadioSelect,
        choices=[("yes", "Yes"), ("no", "No")],
        coerce=lambda value: value == "yes",
    )
    credit = forms.ChoiceField(
        label="If yes, how should you be credited?", widget=forms.RadioSelect, choices=Consent.Credit.choices
    )
    orcid = forms.CharField(label="ORCID iD", max_length=60, required=False)


class RunForm(forms.Form):
    pairs = forms.MultipleChoiceField(error_messages={"required": "Tick at least one class."})
    method = forms.ChoiceField(
        widget=forms.RadioSelect,
        initial=Method.HIERARCHICAL.value,
        choices=[
            (Method.HIERARCHICAL.value, "Hierarchical: weighs each student, counts copies once, follows the ontology"),
            (Method.SIGMOID.value, "Sigmoid: the model of Chang et al. 2020"),
        ],
    )
    scope = forms.ChoiceField(
        label="Submissions",
        widget=forms.RadioSelect,
        choices=[
            ("consented", "Work whose authors agreed to publication, once feedback is released"),
            ("all", "Everyone’s work, as a preview for you alone that cannot be published"),
        ],
    )

    def __init__(self, *args: Any, eligible_pairs: list[DiseasePair], **options: Any) -> None:
        super().__init__(*args, **options)
        cast(forms.ChoiceField, self.fields["pairs"]).choices = [(pair.key, pair.key) for pair in eligible_pairs]


class AnswerForm(forms.Form):
    """An answer from the review queue, or the undoing of one."""

    term = forms.CharField(max_length=40)
    verdict = forms.ChoiceField(choices=[*Verdict.choices, (UNDO_VERDICT, "Undo")])


class TermForm(forms.Form):
    """An answer with the details that replace the students' frequency, onset and references."""

    verdict = forms.ChoiceField(label="Is it a feature of the disease?", widget=forms.RadioSelect)
    frequency = forms.CharField(max_length=40, required=False, help_text="7 of 12, or a band such as Frequent.")
    onset = forms.ChoiceField(required=False)
    references = forms.CharField(
        max_length=5000,
        required=False,
        widget=forms.Textarea({"rows": 4}),
        help_text="One a line. By saving a PMID you vouch for it, and the term is exported with the code PCS.",
    )

    def __init__(self, *args: Any, ontology: Ontology, is_reported_absent: bool, **options: Any) -> None:
        super().__init__(*args, **options)
        cast(forms.ChoiceField, self.fields["verdict"]).choices = [
            (Verdict.YES, "Yes"),
            (Verdict.NO, "No: keep the students’ report of absence" if is_reported_absent else "No: leave it out"),
            (Verdict.ABSENT, "No, and publish it as absent"),
            (Verdict.UNSURE, "Not sure: drop the students’ report" if is_reported_absent else "Not sure"),
        ]
        onset_choices = [("", "Not stated")]
        for onset_ids in get_attribute_values("onset", ontology):
            onset_choices += [(onset_id, ontology.get_label(onset_id)) for onset_id in onset_ids]
        cast(forms.ChoiceField, self.fields["onset"]).choices = onset_choices

    def get_details(self) -> dict[str, Any]:
        """Return the cleaned values as the `details` of `record_term_answer`."""
        return {
            "frequency": self.cleaned_data["frequency"],
            "onset": self.cleaned_data["onset"],
            "references": self.cleaned_data["references"].splitlines(),
        }


class ThresholdForm(forms.Form):
    threshold = forms.FloatField(min_value=MIN_THRESHOLD, max_value=MAX_THRESHOLD, required=False)


class PublishForm(forms.Form):
    note = forms.CharField(
        max_length=2000, required=False, widget=forms.Textarea({"rows": 3}), help_text="Shown with this version."
    )
    digest = forms.CharField(max_length=64, widget=forms.HiddenInput)


class WithdrawForm(forms.Form):
    reason = forms.CharField(max_length=2000, widget=forms.Textarea({"rows": 2}))
