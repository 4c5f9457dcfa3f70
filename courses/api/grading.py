"""API views that review submissions, amend standards and preview grading policies."""

from typing import Any, override

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import generics
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from accounts.services.access import get_request_user
from common.web.serializers import validate_request_data
from courses.api.response_data import GradeDetail, LabelledRegradeChange
from courses.api.submission_serializers import (
    AcceptanceSerializer,
    CandidateSerializer,
    ChangesSerializer,
    GradeDetailSerializer,
    GradeSerializer,
    PolicySerializer,
    ReviewSerializer,
    TrialMarkSerializer,
)
from courses.models import Task
from courses.services.access import (
    INSTRUCTOR_ROLES,
    STAFF_ROLES,
    get_assignment,
    get_assignment_disease,
    get_graded_task,
    get_visible_participations,
)
from courses.services.grading import candidate_terms, regrades, reviews
from courses.services.grading.policy_preview import preview_policy


class GradeListView(generics.ListAPIView):
    """List the last submission of each task, with its score."""

    serializer_class = GradeSerializer

    @override
    def get_queryset(self) -> QuerySet[Task]:
        assignment, staff = get_assignment(get_request_user(self.request), self.kwargs["assignment_id"], STAFF_ROLES)
        queue = reviews.get_grading_queue(staff, assignment)
        return reviews.prefetch_queue_details(queue)


class GradeDetailView(APIView):
    @extend_schema(responses=GradeDetailSerializer)
    def get(self, request: Request, task_id: int) -> Response:
        """Get a task’s last submission, compared term by term with its standard."""
        task, _ = get_graded_task(get_request_user(request), task_id)
        return Response(GradeDetailSerializer(GradeDetail.from_task(task)).data)

    @extend_schema(request=ReviewSerializer, responses=GradeDetailSerializer)
    def put(self, request: Request, task_id: int) -> Response:
        """Save an adjusted accuracy, its reason and a comment."""
        task, staff = get_graded_task(get_request_user(request), task_id)
        validated_data = validate_request_data(ReviewSerializer, request.data)
        reviews.review_submission(task=task, staff=staff, **validated_data)
        return self.get(request, task_id)


class CandidateTermListView(generics.GenericAPIView):
    serializer_class = CandidateSerializer

    @extend_schema(responses=CandidateSerializer(many=True))
    def get(self, request: Request, entry_id: int) -> Response:
        """List the submitted terms that the standard lacks, most frequent first."""
        assignment_disease, staff = get_assignment_disease(get_request_user(request), entry_id)
        participations = get_visible_participations(staff, assignment_disease.assignment)
        # The type stubs allow only a queryset, but the paginator takes any sequence.
        candidates: Any = candidate_terms.list_candidate_terms(assignment_disease, participations)
        page = self.paginate_queryset(candidates) or []
        candidate_terms.add_candidate_evidence(page, assignment_disease, participations)
        return self.get_paginated_response(CandidateSerializer(page, many=True).data)

    @extend_schema(request=AcceptanceSerializer, responses=ChangesSerializer)
    def post(self, request: Request, entry_id: int) -> Response:
        """Accept terms into the standard and regrade every student. Returns each score and grade, before and after."""
        assignment_disease, staff = get_assignment_disease(get_request_user(request), entry_id)
        validated_data = validate_request_data(AcceptanceSerializer, request.data)
        term_ids = validated_data["terms"]
        if validated_data["preview"]:
            changes = regrades.preview_term_acceptance(
                assignment_disease=assignment_disease, staff=staff, terms=term_ids
            )
        else:
            regrade = regrades.accept_terms(assignment_disease=assignment_disease, staff=staff, terms=term_ids)
            changes = regrades.list_regrade_changes(regrade)
        labelled_changes = [
            LabelledRegradeChange(student_label, change)
            for student_label, change in regrades.label_changes(changes, assignment_disease, staff)
        ]
        return Response(ChangesSerializer({"changes": labelled_changes}).data)


class PolicyPreviewView(APIView):
    @extend_schema(request=PolicySerializer, responses=TrialMarkSerializer(many=True))
    def post(self, request: Request, assignment_id: int) -> Response:
        """List every grade under the saved policy and under the request’s policy. Nothing is saved."""
        assignment, staff = get_assignment(get_request_user(request), assignment_id, INSTRUCTOR_ROLES)
        policy_fields = validate_request_data(PolicySerializer, request.data)
        preview = preview_policy(assignment=assignment, staff=staff, **policy_fields)
        return Response(TrialMarkSerializer(preview.marks, many=True).data)
