"""Serializers for assignments, their diseases and each student's result.

A serializer's class name is its component name in the OpenAPI schema, so it is public.
"""

from typing import Any, override

from rest_framework import serializers

from annotations.api.profiles import SubmittedFindingSerializer
from common.web.serializers import BoundedListField
from courses.models import Assignment, AssignmentDisease, Participation
from courses.services.assignments import deadlines, late_edits, lifecycle
from courses.services.grading.results import StudentResult, SubmissionState

# Students can read `completion_share`, the one policy field that their assignment page displays.
STAFF_POLICY_FIELDS = [name for name in lifecycle.POLICY_FIELDS if name != "completion_share"]
# Beside a student's name, these fields of a result would identify the student's alias.
DEANONYMISING_RESULT_FIELDS = {*deadlines.ANONYMOUS_FIELDS, "mark", "points"}


class NewDiseaseSerializer(serializers.Serializer):
    """A disease to add to an assignment."""

    disease = serializers.CharField(max_length=100)
    role = serializers.ChoiceField(AssignmentDisease.Role.choices)
    standard = serializers.CharField(
        max_length=18,
        default="",
        allow_blank=True,
        help_text="A standard’s id, or “hpoa”. The default is HPOA’s profile, or no standard for a target.",
    )


class SetDiseaseSerializer(serializers.ModelSerializer):
    """A disease of an assignment. `blind_score` is the score of the guessing baseline against its standard."""

    name = serializers.CharField(source="disease.name")

    class Meta:
        model = AssignmentDisease
        fields = ["id", "disease", "name", "role", "standard", "standard_size", "blind_score"]


class AssignmentChangeSerializer(serializers.ModelSerializer):
    """An assignment’s settings and grading policy. A time with no UTC offset is in the course’s time zone."""

    published = serializers.BooleanField(required=False)
    feedback_released = serializers.BooleanField(
        required=False, help_text="Released feedback appears when the last extension has ended."
    )

    class Meta:
        model = Assignment
        fields = [*lifecycle.ASSIGNMENT_SETTING_FIELDS, *lifecycle.POLICY_FIELDS, "published", "feedback_released"]


class NewAssignmentSerializer(AssignmentChangeSerializer):
    diseases = BoundedListField(child=NewDiseaseSerializer(), max_length=lifecycle.MAX_DISEASES, required=False)

    class Meta(AssignmentChangeSerializer.Meta):
        fields = [*AssignmentChangeSerializer.Meta.fields, "diseases"]


class AssignmentSerializer(serializers.ModelSerializer):
    """The fields of an assignment that a student can read."""

    release = serializers.CharField(source="release.version")

    class Meta:
        model = Assignment
        fields = ["id", "course", "release", *lifecycle.ASSIGNMENT_SETTING_FIELDS, "completion_share"]


class PractisableSerializer(serializers.Serializer):
    """A practice disease of an assignment."""

    id = serializers.IntegerField()
    disease = serializers.CharField(source="disease_id")


class StaffAssignmentSerializer(AssignmentSerializer):
    """An assignment, for staff. Students do not get `closes_at`, which would reveal another student’s extension."""

    stage = serializers.CharField()

    class Meta(AssignmentSerializer.Meta):
        fields = [
            *AssignmentSerializer.Meta.fields,
            *STAFF_POLICY_FIELDS,
            "stage",
            "closes_at",
            "published_at",
            "feedback_released_at",
        ]


class AssignmentDetailSerializer(StaffAssignmentSerializer):
    diseases = SetDiseaseSerializer(many=True, read_only=True)
    # `serialize_assignment` supplies these two fields. They are declared for the schema.
    practice = PractisableSerializer(many=True, read_only=True)
    warnings = serializers.ListField(child=serializers.CharField(), read_only=True)

    class Meta(StaffAssignmentSerializer.Meta):
        fields = [*StaffAssignmentSerializer.Meta.fields, "diseases", "practice", "warnings"]


class StandingSerializer(serializers.Serializer):
    """A student’s result on an assignment. While grading is anonymous, the hold and the grade are omitted."""

    id = serializers.IntegerField()
    member = serializers.IntegerField(source="membership_id")
    name = serializers.CharField()
    state = serializers.ChoiceField([state.value for state in SubmissionState])
    due_at = serializers.DateTimeField()
    extended_to = serializers.DateTimeField(allow_null=True)
    is_excused = serializers.BooleanField()
    version = serializers.IntegerField()
    is_held = serializers.BooleanField(required=False)
    mark_override = serializers.FloatField(required=False, allow_null=True)
    mark = serializers.FloatField(required=False, allow_null=True, help_text="The assignment’s grade, as a percentage.")
    points = serializers.FloatField(required=False, allow_null=True)

    @override
    def to_representation(self, instance: StudentResult) -> dict[str, Any]:
        representation = super().to_representation(instance)
        if not instance.assignment.hides_names:
            return representation
        return {name: value for name, value in representation.items() if name not in DEANONYMISING_RESULT_FIELDS}


class ArrangementSerializer(serializers.ModelSerializer):
    """The fields of a student’s participation in an assignment that staff can change."""

    version = serializers.IntegerField(help_text="The version that you read. The status is 409 if it has changed.")

    class Meta:
        model = Participation
        fields = [*deadlines.EDITABLE_PARTICIPATION_FIELDS, "version"]


class LateEditsSerializer(serializers.Serializer):
    """Edits to one closed draft. While grading is anonymous, the disease and the terms are omitted."""

    at = serializers.DateTimeField()
    days_late = serializers.IntegerField()
    follows_feedback = serializers.BooleanField(help_text="The student may have seen the standard before the edits.")
    disease = serializers.CharField(source="task.annotation.disease_id", required=False)
    added = SubmittedFindingSerializer(source="changes.added", many=True, required=False)
    removed = SubmittedFindingSerializer(source="changes.removed", many=True, required=False)
    changed = serializers.ListField(
        source="changes.changed",
        child=SubmittedFindingSerializer(many=True),
        required=False,
        help_text="Pairs of a finding before and after the edits.",
    )

    @override
    def to_representation(self, instance: late_edits.LateEdits) -> dict[str, Any]:
        representation = super().to_representation(instance)
        if not instance.task.participation.assignment.hides_names:
            return representation
        return {name: value for name, value in representation.items() if self.fields[name].required}


class LateAcceptanceSerializer(serializers.Serializer):
    seen_at = serializers.DateTimeField(
        help_text="The last `at` that you read. The status is 409 if there are later edits."
    )


class CollectedSerializer(serializers.Serializer):
    collected = serializers.IntegerField(help_text="The number of drafts that were collected.")
