"""Forms for a course's settings, sections and members."""

from typing import Any, cast, override

from django import forms

from courses.core.roster import MAX_SECTION_NAME_LENGTH
from courses.models import Course, Membership
from courses.models.courses import list_time_zones
from courses.services import course_copy, courses
from courses.services.enrolment import memberships

# A longer id overflows SQLite's 64-bit comparison. Truncated to this length, it only matches no row.
MAX_ID_DIGITS = 18


def list_time_zone_choices() -> list[tuple[str, str]]:
    return [(name, name.replace("_", " ")) for name in list_time_zones()]


class JoinCourseForm(forms.Form):
    code = forms.CharField(
        label="Class code",
        max_length=40,
        widget=forms.TextInput({"autocomplete": "off", "autocapitalize": "characters"}),
    )
    identifier = forms.CharField(
        label="Student number or university username",
        max_length=100,
        required=False,
        help_text="It lets your grade reach the university’s gradebook.",
    )


class CourseForm(forms.ModelForm):
    time_zone = forms.ChoiceField(
        choices=list_time_zone_choices, initial="UTC", help_text="Deadlines are typed in this zone."
    )

    class Meta:
        model = Course
        fields = courses.COURSE_SETTING_FIELDS


class CopyCourseForm(forms.ModelForm):
    weeks_later = forms.IntegerField(
        label="Move deadlines by this many weeks", min_value=0, max_value=520, initial=course_copy.DEFAULT_OFFSET_WEEKS
    )

    class Meta:
        model = Course
        fields = ["title", "term"]


class ClassCodeForm(forms.Form):
    days = forms.IntegerField(
        label="Days that a new code lasts",
        min_value=0,
        max_value=courses.MAX_CODE_VALIDITY_DAYS,
        initial=courses.DEFAULT_CODE_VALIDITY_DAYS,
    )


class SectionForm(forms.Form):
    name = forms.CharField(label="New section", max_length=MAX_SECTION_NAME_LENGTH)


class SectionsField(forms.ModelMultipleChoiceField):
    @override
    def clean(self, value: Any) -> Any:
        return super().clean([section_id[:MAX_ID_DIGITS] for section_id in value])


class MemberForm(forms.ModelForm):
    """A member's details. It has a `sections` field only if `course` has sections."""

    class Meta:
        model = Membership
        fields = [*memberships.MEMBER_DETAIL_FIELDS, "sections"]
        field_classes = {"sections": SectionsField}
        widgets = {"sections": forms.CheckboxSelectMultiple}

    def __init__(self, *args: Any, course: Course, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if course.sections.exists():
            sections_field = cast(SectionsField, self.fields["sections"])
            sections_field.queryset = course.sections.all()
        else:
            del self.fields["sections"]


class AssistantForm(MemberForm):
    class Meta(MemberForm.Meta):
        fields = ["sections"]
        help_texts = {"sections": "An assistant with no section works on the whole course."}


class InvitationForm(MemberForm):
    role = forms.ChoiceField(
        choices=[(role.value, role.label) for role in (Membership.Role.ASSISTANT, Membership.Role.INSTRUCTOR)]
    )

    class Meta(AssistantForm.Meta):
        fields = ["name", "role", "sections"]
