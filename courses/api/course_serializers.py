"""Serializers for courses, memberships, rosters, the audit log and the gradebook.

A serializer's class name is its component name in the OpenAPI schema, so it is public.
"""

from typing import Any, override

from rest_framework import serializers

from common.web.serializers import BoundedListField
from courses.core.roster import MAX_SECTION_NAME_LENGTH
from courses.models import Course, Membership
from courses.services import course_copy, courses
from courses.services.enrolment import memberships

STAFF_ONLY_COURSE_FIELDS = {"code", "code_expires_at"}
STAFF_ROLE_CHOICES = [(role.value, role.label) for role in (Membership.Role.INSTRUCTOR, Membership.Role.ASSISTANT)]


class CourseSettingsSerializer(serializers.ModelSerializer):
    class Meta:
        model = Course
        fields = courses.COURSE_SETTING_FIELDS


class CourseSerializer(serializers.Serializer):
    """A course, with your role in it."""

    id = serializers.IntegerField(source="course.pk")
    title = serializers.CharField(source="course.title")
    term = serializers.CharField(source="course.term")
    time_zone = serializers.CharField(source="course.time_zone")
    roster_only = serializers.BooleanField(source="course.roster_only")
    is_simulated = serializers.BooleanField(source="course.is_simulated")
    role = serializers.ChoiceField(Membership.Role.choices)
    code = serializers.CharField(source="course.formatted_code", required=False, help_text="For staff only.")
    code_expires_at = serializers.DateTimeField(source="course.code_expires_at", required=False)

    @override
    def to_representation(self, instance: Membership) -> dict[str, Any]:
        representation = super().to_representation(instance)
        if instance.is_staff:
            return representation
        return {name: value for name, value in representation.items() if name not in STAFF_ONLY_COURSE_FIELDS}


class JoinSerializer(serializers.Serializer):
    code = serializers.CharField(max_length=40, help_text="A class code or a staff invitation.")
    identifier = serializers.CharField(
        max_length=100, default="", allow_blank=True, help_text="A student number or username, to match the roster."
    )


class CodeSerializer(serializers.Serializer):
    """The validity period of a new class code."""

    days = serializers.IntegerField(
        min_value=0, max_value=courses.MAX_CODE_VALIDITY_DAYS, default=courses.DEFAULT_CODE_VALIDITY_DAYS
    )


class CopySerializer(serializers.Serializer):
    """The settings of a course’s copy."""

    title = serializers.CharField(max_length=200, required=False)
    term = serializers.CharField(max_length=60, required=False, allow_blank=True)
    weeks_later = serializers.IntegerField(min_value=0, max_value=520, default=course_copy.DEFAULT_OFFSET_WEEKS)


class SectionNamesField(BoundedListField):
    """A membership's sections, as a list of their names."""

    child = serializers.CharField(max_length=MAX_SECTION_NAME_LENGTH)

    @override
    def to_representation(self, section_manager: Any) -> list[str]:
        return [section.name for section in section_manager.all()]


class MemberSerializer(serializers.ModelSerializer):
    sections = SectionNamesField(
        required=False, max_length=courses.MAX_SECTIONS, help_text="An unknown name creates a section."
    )
    account = serializers.CharField(source="user.email", read_only=True, allow_null=True)

    class Meta:
        model = Membership
        fields = ["id", "role", *memberships.MEMBER_DETAIL_FIELDS, "sections", "account", "on_roster", "dropped_at"]
        read_only_fields = ["role", "on_roster", "dropped_at"]


class MemberChangeSerializer(MemberSerializer):
    dropped = serializers.BooleanField(required=False)
    account = None  # type: ignore[assignment]

    class Meta(MemberSerializer.Meta):
        fields = [*memberships.MEMBER_DETAIL_FIELDS, "sections", "dropped"]


class InvitationSerializer(serializers.Serializer):
    name = serializers.CharField(max_length=200, write_only=True)
    role = serializers.ChoiceField(STAFF_ROLE_CHOICES, default=Membership.Role.ASSISTANT, write_only=True)
    sections = SectionNamesField(default=list, max_length=courses.MAX_SECTIONS, write_only=True)
    code = serializers.CharField(read_only=True)


class RosterUploadSerializer(serializers.Serializer):
    file = serializers.FileField()
    preview = serializers.BooleanField(default=False, help_text="Return the changes without saving them.")
    drop_absent = serializers.BooleanField(default=False)


class ListedSerializer(serializers.Serializer):
    """A row of a roster file."""

    name = serializers.CharField(source="person.name")
    email = serializers.CharField(source="person.email")
    student_number = serializers.CharField(source="person.student_number")
    username = serializers.CharField(source="person.username")
    sections = serializers.ListField(child=serializers.CharField())


class RosterPlanSerializer(serializers.Serializer):
    """The changes that importing a roster makes."""

    added = ListedSerializer(many=True)
    updated = ListedSerializer(many=True, source="updated_rows")
    unchanged = serializers.IntegerField()
    absent = serializers.ListField(child=serializers.CharField())
    skipped = serializers.ListField(child=serializers.CharField(), source="skipped_lines")


class LogEntrySerializer(serializers.Serializer):
    at = serializers.DateTimeField()
    actor = serializers.CharField()
    action = serializers.CharField()
    subject = serializers.CharField()
    details = serializers.CharField()


class CellSerializer(serializers.Serializer):
    """A student’s grade for one assignment, in the gradebook."""

    assignment = serializers.IntegerField(source="assignment.pk")
    state = serializers.CharField()
    is_held = serializers.BooleanField()
    mark = serializers.FloatField(allow_null=True)
    points = serializers.FloatField(allow_null=True)


class GradebookLineSerializer(serializers.Serializer):
    """A student’s row of the gradebook."""

    student = MemberSerializer()
    marks = CellSerializer(many=True, source="existing_results")
    total = serializers.FloatField(allow_null=True)
