"""API views for a course's students, staff invitations and roster."""

from typing import Any, override

from django.db import transaction
from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import generics, status
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from accounts.services.access import get_request_user
from common.files.input_files import InputFile
from common.web.serializers import validate_request_data
from courses.api.course_serializers import (
    InvitationSerializer,
    MemberChangeSerializer,
    MemberSerializer,
    RosterPlanSerializer,
    RosterUploadSerializer,
)
from courses.core.roster import MAX_ROSTER_FILE_BYTES
from courses.models import Course, Membership
from courses.services.access import INSTRUCTOR_ROLES, STAFF_ROLES, get_member, get_membership, get_visible_students
from courses.services.courses import ensure_sections
from courses.services.enrolment import memberships
from courses.services.enrolment.roster_import import import_roster, plan_roster_import


def _resolve_section_names(validated_data: dict[str, Any], course: Course) -> dict[str, Any]:
    """Return `validated_data` with each name in `sections` replaced by its `Section`, which is created if needed."""
    if "sections" not in validated_data:
        return validated_data
    section_names = validated_data["sections"]
    sections_by_name = ensure_sections(course, section_names)
    return validated_data | {"sections": [sections_by_name[name] for name in section_names]}


class StudentListView(generics.ListAPIView):
    """List a course’s students, or those of an assistant’s sections."""

    serializer_class = MemberSerializer

    @override
    def get_queryset(self) -> QuerySet[Membership]:
        staff = get_membership(get_request_user(self.request), self.kwargs["course_id"], STAFF_ROLES)
        return get_visible_students(staff).order_by_name().select_related("user").prefetch_related("sections")

    @extend_schema(responses={201: MemberSerializer})
    @transaction.atomic
    def post(self, request: Request, course_id: int) -> Response:
        """Add a row to the roster. Its student must still join with the class code."""
        staff = get_membership(get_request_user(request), course_id, INSTRUCTOR_ROLES)
        validated_data = validate_request_data(MemberSerializer, request.data)
        student_fields = _resolve_section_names(validated_data, staff.course)
        student = memberships.add_student(staff=staff, **student_fields)
        return Response(MemberSerializer(student).data, status.HTTP_201_CREATED)


class MemberDetailView(APIView):
    @extend_schema(request=MemberChangeSerializer, responses=MemberSerializer)
    @transaction.atomic
    def patch(self, request: Request, membership_id: int) -> Response:
        """Change a member’s details or sections, drop the member, or restore a dropped member."""
        member, staff = get_member(get_request_user(request), membership_id)
        validated_data = validate_request_data(MemberChangeSerializer, request.data, partial=True)
        member_fields = _resolve_section_names(validated_data, staff.course)
        is_dropped = member_fields.pop("dropped", None)
        if is_dropped is not None:
            memberships.set_membership_dropped(membership=member, staff=staff, is_dropped=is_dropped)
        memberships.update_member(membership=member, staff=staff, **member_fields)
        return Response(MemberSerializer(member).data)


class InviteStaffView(APIView):
    @extend_schema(request=InvitationSerializer, responses={201: InvitationSerializer})
    @transaction.atomic
    def post(self, request: Request, course_id: int) -> Response:
        """Create a code that makes one account an assistant or instructor of the course. It is returned only once."""
        staff = get_membership(get_request_user(request), course_id, INSTRUCTOR_ROLES)
        validated_data = validate_request_data(InvitationSerializer, request.data)
        invitation_fields = _resolve_section_names(validated_data, staff.course)
        invitation_code = memberships.invite_staff(staff=staff, **invitation_fields)
        return Response({"code": invitation_code}, status.HTTP_201_CREATED)


class ImportRosterView(APIView):
    parser_classes = [MultiPartParser]

    @extend_schema(request=RosterUploadSerializer, responses=RosterPlanSerializer)
    def post(self, request: Request, course_id: int) -> Response:
        """Import a roster from an LMS export or any table."""
        staff = get_membership(get_request_user(request), course_id, INSTRUCTOR_ROLES)
        validated_data = validate_request_data(RosterUploadSerializer, request.data)
        roster_file = InputFile.from_file(validated_data["file"], max_bytes=MAX_ROSTER_FILE_BYTES)
        if validated_data["preview"]:
            plan = plan_roster_import(staff=staff, source=roster_file)
        else:
            plan = import_roster(staff=staff, source=roster_file, drop_absent=validated_data["drop_absent"])
        return Response(RosterPlanSerializer(plan).data)
