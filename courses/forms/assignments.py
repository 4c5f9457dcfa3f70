"""Forms for an assignment's settings, diseases and participations."""

from typing import Any, cast

from django import forms

from accounts.models import User
from annotations.services.standards import get_visible_standards
from courses.forms.widgets import LocalDateTimeInput, build_textarea
from courses.models import Assignment, AssignmentDisease, Participation
from courses.services.assignments import deadlines, lifecycle
from ontology.forms import DiseaseField

HPOA_CHOICE = (lifecycle.HPOA_STANDARD_CHOICE, "HPOA")


def list_standard_choices(user: User, assignment_disease: AssignmentDisease | None) -> list[tuple[str, str]]:
    """Return the standards that `user` can select for `assignment_disease`, or for a new disease if that is None."""
    standards = get_visible_standards(user).exclude(origin="hpoa", is_private=False).order_by("disease__name", "-pk")
    if assignment_disease is None:
        choices = [("", "HPOA, or none for a target"), HPOA_CHOICE]
    else:
        standards = standards.filter(disease__twin_group=assignment_disease.disease.twin_group)
        choices = [HPOA_CHOICE]
        if assignment_disease.role == AssignmentDisease.Role.TARGET:
            choices.append(("", "None"))
    return choices + [(str(standard.pk), f"{standard.disease.name}: {standard.name}") for standard in standards]


class AssignmentForm(forms.ModelForm):
    class Meta:
        model = Assignment
        fields = lifecycle.ASSIGNMENT_SETTING_FIELDS
        widgets = {
            "opens_at": LocalDateTimeInput,
            "due_at": LocalDateTimeInput,
            "instructions": build_textarea(row_count=4),
        }


class PolicyForm(forms.ModelForm):
    class Meta:
        model = Assignment
        fields = lifecycle.POLICY_FIELDS
        widgets = {"curve": forms.RadioSelect}


class StandardChoiceForm(forms.Form):
    standard = forms.ChoiceField(required=False, help_text="HPOA is public. A standard of your own can stay private.")

    def __init__(
        self, *args: Any, user: User, assignment_disease: AssignmentDisease | None = None, **kwargs: Any
    ) -> None:
        super().__init__(*args, **kwargs)
        standard_field = cast(forms.ChoiceField, self.fields["standard"])
        standard_field.choices = list_standard_choices(user, assignment_disease)


class AssignmentDiseaseForm(StandardChoiceForm):
    disease = DiseaseField()
    role = forms.ChoiceField(
        choices=AssignmentDisease.Role.choices,
        help_text=(
            "A known disease is scored against its standard. A target is what the class’s composite describes. "
            "Practice does not count towards the grade."
        ),
    )
    field_order = ["disease", "role", "standard"]


class ParticipationForm(forms.ModelForm):
    """One student's extension, excusal, hold and final grade. `is_anonymous` removes the last two."""

    class Meta:
        model = Participation
        fields = [*deadlines.EDITABLE_PARTICIPATION_FIELDS, "version"]
        widgets = {"extended_to": LocalDateTimeInput, "version": forms.HiddenInput}

    def __init__(self, *args: Any, is_anonymous: bool, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if is_anonymous:
            for name in deadlines.ANONYMOUS_FIELDS:
                del self.fields[name]


class LateEditsForm(forms.Form):
    seen_at = forms.DateTimeField()
