"""API views for a student's own tasks."""

from typing import override

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import generics, status
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from accounts.services.access import get_request_user
from common.web.scheduling import get_arrival_time
from common.web.serializers import validate_request_data
from courses.api.response_data import TaskDetail
from courses.api.submission_serializers import (
    RegradeRequestSerializer,
    SubmissionSerializer,
    TaskDetailSerializer,
    TaskSerializer,
)
from courses.models import Task
from courses.services.access import (
    MEMBER_ROLES,
    get_assignment_disease,
    get_user_task,
    get_user_tasks,
)
from courses.services.assignments.allocation import allocate_opened_assignments, start_practice
from courses.services.assignments.submissions import submit_task
from courses.services.grading.reviews import request_regrade


class TaskListView(generics.ListAPIView):
    """List your tasks, one for each disease that is allocated to you. Edit a task’s annotation, then submit it."""

    serializer_class = TaskSerializer

    @override
    def get_queryset(self) -> QuerySet[Task]:
        user = get_request_user(self.request)
        allocate_opened_assignments(user)
        tasks = get_user_tasks(user)
        return tasks.order_by("-participation", "assignment_disease__disease__name")


class TaskDetailView(APIView):
    @extend_schema(responses=TaskDetailSerializer)
    def get(self, request: Request, task_id: int) -> Response:
        """Get one of your tasks, with its feedback once that is released."""
        task = get_user_task(get_request_user(request), task_id)
        return Response(TaskDetailSerializer(TaskDetail.from_task(task)).data)


class SubmitTaskView(APIView):
    @extend_schema(request=None, responses={201: SubmissionSerializer})
    def post(self, request: Request, task_id: int) -> Response:
        """Submit the saved draft. Each term needs a reference. The status is 409 if it arrives after the close."""
        arrival_time = get_arrival_time(request)
        task = get_user_task(get_request_user(request), task_id)
        submission = submit_task(task=task, received_at=arrival_time)
        return Response(SubmissionSerializer(submission).data, status.HTTP_201_CREATED)


class RequestRegradeView(APIView):
    @extend_schema(request=RegradeRequestSerializer, responses={201: RegradeRequestSerializer})
    def post(self, request: Request, task_id: int) -> Response:
        """Request that staff review a task’s score again."""
        task = get_user_task(get_request_user(request), task_id)
        validated_data = validate_request_data(RegradeRequestSerializer, request.data)
        regrade_request = request_regrade(task=task, text=validated_data["text"])
        return Response(RegradeRequestSerializer(regrade_request).data, status.HTTP_201_CREATED)


class StartPracticeView(APIView):
    @extend_schema(request=None, responses=TaskSerializer)
    def post(self, request: Request, entry_id: int) -> Response:
        """Get your task for one of an assignment’s practice diseases, creating it if needed."""
        assignment_disease, membership = get_assignment_disease(get_request_user(request), entry_id, MEMBER_ROLES)
        task = start_practice(assignment_disease=assignment_disease, membership=membership)
        return Response(TaskSerializer(task).data)
