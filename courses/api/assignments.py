"""API views for assignments and their diseases."""

from typing import Any

from django.db import transaction
from django.db.models import Prefetch, prefetch_related_objects
from drf_spectacular.utils import extend_schema
from rest_framework import generics, status
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from accounts.services.access import get_request_user
from common.web.serializers import validate_request_data
from courses.api.assignment_serializers import (
    AssignmentChangeSerializer,
    AssignmentDetailSerializer,
    AssignmentSerializer,
    NewAssignmentSerializer,
    NewDiseaseSerializer,
    PractisableSerializer,
    SetDiseaseSerializer,
    StaffAssignmentSerializer,
)
from courses.api.validation import validate_in_course_time_zone
from courses.models import Assignment, AssignmentDisease, Membership
from courses.services.access import (
    INSTRUCTOR_ROLES,
    get_assignment,
    get_assignment_disease,
    get_membership,
    get_visible_assignments,
)
from courses.services.assignments import lifecycle
from courses.services.assignments.allocation import get_practice_diseases
from courses.services.assignments.setup_checks import check_assignment_setup
from ontology.services.queries import get_disease


def serialize_assignment(assignment: Assignment, membership: Membership) -> dict[str, Any]:
    """Return the fields of `assignment` that `membership` can read, with its practice diseases."""
    practice_diseases = PractisableSerializer(get_practice_diseases(assignment, membership), many=True).data
    if not membership.is_staff:
        return {**AssignmentSerializer(assignment).data, "practice": practice_diseases}
    prefetch_related_objects([assignment], Prefetch("diseases", AssignmentDisease.objects.select_related("disease")))
    return {
        **AssignmentDetailSerializer(assignment).data,
        "practice": practice_diseases,
        "warnings": check_assignment_setup(assignment).warnings,
    }


def _add_disease(assignment: Assignment, staff: Membership, disease_data: dict[str, Any]) -> AssignmentDisease:
    """Add the disease that `disease_data`, validated by `NewDiseaseSerializer`, describes."""
    return lifecycle.add_disease(
        assignment=assignment,
        staff=staff,
        disease=get_disease(disease_data["disease"]),
        role=disease_data["role"],
        standard=disease_data["standard"],
    )


def _update_stage(
    assignment: Assignment, staff: Membership, *, is_published: bool | None, is_feedback_released: bool | None
) -> None:
    """Publish or unpublish `assignment`, then release or unrelease its feedback. None changes nothing."""
    if is_published is True:
        lifecycle.publish_assignment(assignment=assignment, staff=staff)
    elif is_published is False:
        lifecycle.unpublish_assignment(assignment=assignment, staff=staff)

    if is_feedback_released is True:
        lifecycle.set_feedback_released(assignment=assignment, staff=staff, is_released=True)
    elif is_feedback_released is False and assignment.published_at:
        lifecycle.set_feedback_released(assignment=assignment, staff=staff, is_released=False)


class AssignmentListView(generics.GenericAPIView):
    serializer_class = StaffAssignmentSerializer

    @extend_schema(responses=StaffAssignmentSerializer(many=True))
    def get(self, request: Request, course_id: int) -> Response:
        """List a course’s assignments. Students get the published ones, with fewer fields."""
        membership = get_membership(get_request_user(request), course_id)
        serializer_class = StaffAssignmentSerializer if membership.is_staff else AssignmentSerializer
        page = self.paginate_queryset(get_visible_assignments(membership).select_related("release"))
        return self.get_paginated_response(serializer_class(page, many=True).data)

    @extend_schema(request=NewAssignmentSerializer, responses={201: AssignmentDetailSerializer})
    @transaction.atomic
    def post(self, request: Request, course_id: int) -> Response:
        """Create an assignment with its diseases, and optionally publish it."""
        staff = get_membership(get_request_user(request), course_id, INSTRUCTOR_ROLES)
        validated_data = validate_in_course_time_zone(NewAssignmentSerializer, request, staff.course)
        diseases = validated_data.pop("diseases", [])
        is_published = validated_data.pop("published", None)
        is_feedback_released = validated_data.pop("feedback_released", None)

        assignment = lifecycle.create_assignment(staff=staff, **validated_data)
        for disease_data in diseases:
            _add_disease(assignment, staff, disease_data)
        _update_stage(assignment, staff, is_published=is_published, is_feedback_released=is_feedback_released)
        return Response(serialize_assignment(assignment, staff), status.HTTP_201_CREATED)


class AssignmentDetailView(APIView):
    @extend_schema(responses=AssignmentDetailSerializer)
    def get(self, request: Request, assignment_id: int) -> Response:
        """Get an assignment. Staff also get its diseases, and warnings about them."""
        assignment, membership = get_assignment(get_request_user(request), assignment_id)
        return Response(serialize_assignment(assignment, membership))

    @extend_schema(request=AssignmentChangeSerializer, responses=AssignmentDetailSerializer)
    @transaction.atomic
    def patch(self, request: Request, assignment_id: int) -> Response:
        """Change the settings or the grading policy, publish, or release feedback."""
        assignment, staff = get_assignment(get_request_user(request), assignment_id, INSTRUCTOR_ROLES)
        validated_data = validate_in_course_time_zone(AssignmentChangeSerializer, request, staff.course, partial=True)
        is_published = validated_data.pop("published", None)
        is_feedback_released = validated_data.pop("feedback_released", None)

        lifecycle.update_assignment(assignment=assignment, staff=staff, **validated_data)
        _update_stage(assignment, staff, is_published=is_published, is_feedback_released=is_feedback_released)
        return Response(serialize_assignment(assignment, staff))

    @extend_schema(responses={204: None})
    def delete(self, request: Request, assignment_id: int) -> Response:
        """Delete an assignment that no student has started."""
        assignment, staff = get_assignment(get_request_user(request), assignment_id, INSTRUCTOR_ROLES)
        lifecycle.delete_assignment(assignment=assignment, staff=staff)
        return Response(status=status.HTTP_204_NO_CONTENT)


class AssignmentDiseaseListView(APIView):
    @extend_schema(request=NewDiseaseSerializer, responses={201: SetDiseaseSerializer})
    def post(self, request: Request, assignment_id: int) -> Response:
        """Add a known, target or practice disease."""
        assignment, staff = get_assignment(get_request_user(request), assignment_id, INSTRUCTOR_ROLES)
        disease_data = validate_request_data(NewDiseaseSerializer, request.data)
        assignment_disease = _add_disease(assignment, staff, disease_data)
        return Response(SetDiseaseSerializer(assignment_disease).data, status.HTTP_201_CREATED)


class AssignmentDiseaseDetailView(APIView):
    @extend_schema(responses={204: None})
    def delete(self, request: Request, entry_id: int) -> Response:
        """Remove a disease that is allocated to no student."""
        assignment_disease, staff = get_assignment_disease(get_request_user(request), entry_id, INSTRUCTOR_ROLES)
        lifecycle.remove_disease(assignment_disease=assignment_disease, staff=staff)
        return Response(status=status.HTTP_204_NO_CONTENT)
