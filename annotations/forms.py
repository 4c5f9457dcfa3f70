"""The forms of the annotation and standard pages."""

from typing import Any

from django import forms

from annotations.core.release_upgrade import CONVERT_TO_NOTE, REMOVE_FINDING, TermChange
from annotations.services.standards import MAX_NAME_LENGTH
from ontology.core.ontology import Ontology
from ontology.forms import DiseaseField


class DiseaseChoiceForm(forms.Form):
    disease = DiseaseField()


class StandardForm(forms.Form):
    name = forms.CharField(label="Name of the standard", max_length=MAX_NAME_LENGTH, required=False)
    is_private = forms.BooleanField(
        label="Keep it private",
        initial=True,
        required=False,
        help_text="This also hides the annotation from other experts.",
    )


class ReplacementChoicesForm(forms.Form):
    """One field for each of `changes`, named by its old term id. `ontology` is that of the new release."""

    def __init__(self, *args: Any, changes: list[TermChange], ontology: Ontology, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for change in changes:
            choices = [(term_id, f"{ontology.get_label(term_id)} ({term_id})") for term_id in change.candidate_ids]
            choices.append((CONVERT_TO_NOTE, "Keep it as a note, and find a term later"))
            choices.append((REMOVE_FINDING, "Remove it"))
            self.fields[change.term_id] = forms.ChoiceField(
                label=change.label, help_text=change.message, choices=choices, widget=forms.RadioSelect
            )
