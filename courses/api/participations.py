"""API views for each student's result, extension, late edits and unsubmitted drafts on an assignment."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import generics
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from accounts.services.access import get_request_user
from common.errors import ConflictError
from common.web.serializers import validate_request_data
from courses.api.assignment_serializers import (
    ArrangementSerializer,
    CollectedSerializer,
    LateAcceptanceSerializer,
    LateEditsSerializer,
    StandingSerializer,
)
from courses.api.validation import validate_in_course_time_zone
from courses.services.access import STAFF_ROLES, get_assignment, get_participation, get_visible_participations
from courses.services.assignments.deadlines import ANONYMOUS_FIELDS, update_participation
from courses.services.assignments.late_edits import accept_late_edits, list_late_edits
from courses.services.assignments.submissions import collect_drafts
from courses.services.grading.gradebook import ANONYMOUS_GRADING_MESSAGE
from courses.services.grading.results import compute_result, compute_results


class StudentResultListView(generics.GenericAPIView):
    serializer_class = StandingSerializer

    @extend_schema(responses=StandingSerializer(many=True))
    def get(self, request: Request, assignment_id: int) -> Response:
        """List each student’s state, arrangements and grade."""
        assignment, staff = get_assignment(get_request_user(request), assignment_id, STAFF_ROLES)
        # The type stubs allow only a queryset, but the paginator takes any sequence.
        results: Any = compute_results(get_visible_participations(staff, assignment), [assignment])
        page = self.paginate_queryset(results)
        return self.get_paginated_response(StandingSerializer(page, many=True).data)


class ParticipationDetailView(APIView):
    @extend_schema(request=ArrangementSerializer, responses=StandingSerializer)
    def patch(self, request: Request, participation_id: int) -> Response:
        """Extend, excuse, hold the feedback or set the final grade for one student."""
        participation, staff = get_participation(get_request_user(request), participation_id)
        validated_data = validate_in_course_time_zone(ArrangementSerializer, request, staff.course)
        has_anonymous_field = any(name in validated_data for name in ANONYMOUS_FIELDS)
        if participation.assignment.hides_names and has_anonymous_field:
            raise ConflictError(ANONYMOUS_GRADING_MESSAGE)
        update_participation(participation=participation, staff=staff, **validated_data)
        return Response(StandingSerializer(compute_result(participation)).data)


class LateEditListView(APIView):
    @extend_schema(responses=LateEditsSerializer(many=True))
    def get(self, request: Request, participation_id: int) -> Response:
        """List the edits that one student sent after their drafts had closed."""
        participation, _ = get_participation(get_request_user(request), participation_id)
        return Response(LateEditsSerializer(list_late_edits(participation), many=True).data)

    @extend_schema(request=LateAcceptanceSerializer, responses=CollectedSerializer)
    def post(self, request: Request, participation_id: int) -> Response:
        """Collect and score the student’s drafts with those edits. Each counts as received at its last edit."""
        participation, staff = get_participation(get_request_user(request), participation_id)
        seen_at = validate_request_data(LateAcceptanceSerializer, request.data)["seen_at"]
        collected_count = accept_late_edits(participation=participation, staff=staff, seen_at=seen_at)
        return Response({"collected": collected_count})


class CollectDraftsView(APIView):
    @extend_schema(request=None, responses=CollectedSerializer)
    def post(self, request: Request, assignment_id: int) -> Response:
        """Collect and score the drafts that were unsubmitted when they closed."""
        assignment, staff = get_assignment(get_request_user(request), assignment_id, STAFF_ROLES)
        participations = get_visible_participations(staff, assignment)
        collected_count = collect_drafts(assignment=assignment, participations=participations, staff=staff)
        return Response({"collected": collected_count})
