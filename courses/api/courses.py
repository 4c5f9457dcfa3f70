"""API views for courses, their class codes and their audit logs."""

from typing import override

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import generics, status
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from accounts.services import audit
from accounts.services.access import get_request_user, require_expert
from common.web.serializers import validate_request_data
from courses.api.course_serializers import (
    CodeSerializer,
    CopySerializer,
    CourseSerializer,
    CourseSettingsSerializer,
    JoinSerializer,
    LogEntrySerializer,
)
from courses.models import Membership
from courses.services.access import INSTRUCTOR_ROLES, get_membership, get_memberships
from courses.services.course_copy import copy_course
from courses.services.courses import create_course, rotate_class_code, update_course
from courses.services.enrolment.memberships import join_course
from courses.services.reports.audit_display import describe_audit_events


class CourseListView(generics.ListAPIView):
    """List the courses that you study or teach."""

    serializer_class = CourseSerializer

    @override
    def get_queryset(self) -> QuerySet[Membership]:
        return get_memberships(get_request_user(self.request))

    @extend_schema(request=CourseSettingsSerializer, responses={201: CourseSerializer})
    def post(self, request: Request) -> Response:
        """Create a course, with a class code. It requires an expert account."""
        user = get_request_user(request)
        require_expert(user)
        validated_data = validate_request_data(CourseSettingsSerializer, request.data)
        membership = create_course(actor=user, **validated_data)
        return Response(CourseSerializer(membership).data, status.HTTP_201_CREATED)


class JoinCourseView(APIView):
    @extend_schema(request=JoinSerializer, responses=CourseSerializer)
    def post(self, request: Request) -> Response:
        """Join a course by its class code, or by a staff invitation."""
        validated_data = validate_request_data(JoinSerializer, request.data)
        membership = join_course(user=get_request_user(request), **validated_data)
        return Response(CourseSerializer(membership).data)


class CourseDetailView(APIView):
    @extend_schema(responses=CourseSerializer)
    def get(self, request: Request, course_id: int) -> Response:
        """Get one of your courses."""
        membership = get_membership(get_request_user(request), course_id)
        return Response(CourseSerializer(membership).data)

    @extend_schema(request=CourseSettingsSerializer, responses=CourseSerializer)
    def patch(self, request: Request, course_id: int) -> Response:
        """Change a course’s settings."""
        staff = get_membership(get_request_user(request), course_id, INSTRUCTOR_ROLES)
        validated_data = validate_request_data(CourseSettingsSerializer, request.data, partial=True)
        update_course(staff=staff, **validated_data)
        return Response(CourseSerializer(staff).data)


class ClassCodeView(APIView):
    @extend_schema(request=CodeSerializer, responses=CourseSerializer)
    def post(self, request: Request, course_id: int) -> Response:
        """Replace the class code. If `days` is 0, nobody can join."""
        staff = get_membership(get_request_user(request), course_id, INSTRUCTOR_ROLES)
        validated_data = validate_request_data(CodeSerializer, request.data)
        rotate_class_code(staff=staff, days=validated_data["days"])
        return Response(CourseSerializer(staff).data)


class CopyCourseView(APIView):
    @extend_schema(request=CopySerializer, responses={201: CourseSerializer})
    def post(self, request: Request, course_id: int) -> Response:
        """Copy a course’s assignments, sections and saved comments into a new course."""
        staff = get_membership(get_request_user(request), course_id, INSTRUCTOR_ROLES)
        validated_data = validate_request_data(CopySerializer, request.data)
        new_membership = copy_course(staff=staff, **validated_data)
        return Response(CourseSerializer(new_membership).data, status.HTTP_201_CREATED)


class AuditLogView(generics.GenericAPIView):
    serializer_class = LogEntrySerializer

    @extend_schema(responses=LogEntrySerializer(many=True))
    def get(self, request: Request, course_id: int) -> Response:
        """List the course’s audit log, newest first."""
        staff = get_membership(get_request_user(request), course_id, INSTRUCTOR_ROLES)
        page = self.paginate_queryset(audit.list_audit_events(staff.course)) or []
        log_entries = describe_audit_events(page)
        return self.get_paginated_response(LogEntrySerializer(log_entries, many=True).data)
