"""Serializers for tasks, submissions, feedback and grades.

A serializer's class name is its component name in the OpenAPI schema, so it is public.
"""

from rest_framework import serializers

from annotations.api.profiles import SubmittedFindingSerializer
from common.web.serializers import BoundedListField
from courses.core.feedback import TermVerdict
from courses.models import Assignment, Grade, RegradeRequest
from courses.services.assignments import lifecycle
from courses.services.grading import regrades


class PolicySerializer(serializers.ModelSerializer):
    """An assignment’s grading policy."""

    class Meta:
        model = Assignment
        fields = lifecycle.POLICY_FIELDS


class TrialMarkSerializer(serializers.Serializer):
    """A student’s grade under the saved policy (`before`) and under the previewed policy (`after`)."""

    student = serializers.CharField()
    score = serializers.FloatField(allow_null=True)
    before = serializers.FloatField()
    after = serializers.FloatField()


class SubmissionSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    task = serializers.IntegerField(source="task_id")
    revision = serializers.IntegerField(source="revision_id")
    received_at = serializers.DateTimeField()
    is_collected = serializers.BooleanField()


class TaskSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    assignment = serializers.IntegerField(source="participation.assignment_id")
    disease = serializers.CharField(source="assignment_disease.disease_id")
    name = serializers.CharField(source="assignment_disease.disease.name")
    is_practice = serializers.BooleanField(source="assignment_disease.is_practice")
    annotation = serializers.IntegerField(source="annotation_id", help_text="The draft’s id in the annotations API.")
    due_at = serializers.DateTimeField(source="participation.due_at")
    closes_at = serializers.DateTimeField(source="participation.closes_at")
    receipt = SubmissionSerializer(source="latest", allow_null=True)


class VerdictSerializer(serializers.Serializer):
    """A finding of the student, the corresponding finding of the standard, and their relation."""

    verdict = serializers.ChoiceField([verdict.value for verdict in TermVerdict], allow_null=True)
    student = SubmittedFindingSerializer(source="student.finding", allow_null=True)
    standard = SubmittedFindingSerializer(source="standard.finding", allow_null=True)


class FeedbackSerializer(serializers.Serializer):
    score = serializers.FloatField(allow_null=True)
    accuracy = serializers.FloatField(allow_null=True)
    comment = serializers.CharField()
    terms = VerdictSerializer(many=True, source="comparison.lines", allow_null=True, help_text="Null while withheld.")


class RegradeRequestSerializer(serializers.ModelSerializer):
    class Meta:
        model = RegradeRequest
        fields = ["id", "text", "reply", "created_at", "answered_at"]
        read_only_fields = ["reply", "created_at", "answered_at"]


class TaskDetailSerializer(TaskSerializer):
    feedback = FeedbackSerializer(allow_null=True)
    mark = serializers.FloatField(allow_null=True, help_text="The whole assignment’s grade, once it is released.")
    regrade_requests = RegradeRequestSerializer(many=True)


class ReviewSerializer(serializers.ModelSerializer):
    """A grader’s adjustment of, and comment on, one submission."""

    submission = serializers.IntegerField()
    version = serializers.IntegerField(help_text="The version that you read. The status is 409 if it has changed.")
    reply = serializers.CharField(max_length=2000, required=False, help_text="Answers an open regrade request.")

    class Meta:
        model = Grade
        fields = ["submission", "version", "override", "reason", "comment", "reply"]


class GradeSerializer(serializers.Serializer):
    """A task’s last submission, with its scores and its review."""

    task = serializers.IntegerField(source="id")
    student = serializers.CharField(source="participation.label")
    disease = serializers.CharField(source="assignment_disease.disease_id")
    role = serializers.CharField(source="assignment_disease.role")
    submission = serializers.IntegerField(source="latest.pk")
    received_at = serializers.DateTimeField(source="latest.received_at")
    score = serializers.FloatField(source="latest.grade.score", allow_null=True, help_text="The Jaccard index.")
    weighted_score = serializers.FloatField(source="latest.grade.weighted_score", allow_null=True)
    override = serializers.FloatField(source="latest.grade.override", allow_null=True)
    reason = serializers.CharField(source="latest.grade.reason")
    comment = serializers.CharField(source="latest.grade.comment")
    version = serializers.IntegerField(source="latest.grade.version")


class GradeDetailSerializer(GradeSerializer):
    accuracy = serializers.FloatField(allow_null=True, help_text="The score on the policy’s curve, as a percentage.")
    terms = VerdictSerializer(many=True, source="comparison.lines")
    regrade_requests = RegradeRequestSerializer(many=True)


class CandidateSerializer(serializers.Serializer):
    """A submitted term that the standard lacks."""

    id = serializers.CharField(source="term")
    label = serializers.CharField()  # type: ignore[assignment]
    verdict = serializers.CharField()
    students = serializers.IntegerField()
    references = serializers.DictField(child=serializers.IntegerField())


class AcceptanceSerializer(serializers.Serializer):
    """Terms to accept into a standard."""

    terms = BoundedListField(child=serializers.CharField(max_length=20), max_length=regrades.MAX_ACCEPTED_TERMS)
    preview = serializers.BooleanField(default=False, help_text="Return the changes without saving them.")


class ChangeSerializer(serializers.Serializer):
    """A task’s score and the assignment’s grade, before and after a regrade."""

    student = serializers.CharField(source="student_label")
    task = serializers.IntegerField(source="change.task")
    score_before = serializers.FloatField(source="change.score_before", allow_null=True)
    score_after = serializers.FloatField(source="change.score_after", allow_null=True)
    mark_before = serializers.FloatField(source="change.mark_before", allow_null=True)
    mark_after = serializers.FloatField(source="change.mark_after", allow_null=True)
    is_overridden = serializers.BooleanField(source="change.is_overridden")


class ChangesSerializer(serializers.Serializer):
    changes = ChangeSerializer(many=True)


class ExportUploadSerializer(serializers.Serializer):
    """An LMS export, and the column to fill with grades."""

    file = serializers.FileField()
    column = serializers.CharField(
        default="", help_text="The column’s heading. It is required if several columns can take a grade."
    )
    points = serializers.FloatField(required=False, min_value=0.01, max_value=100_000)
    preview = serializers.BooleanField(default=False, help_text="Return the values to fill as JSON, not the file.")
