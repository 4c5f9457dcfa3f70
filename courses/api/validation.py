"""Validation of request bodies that contain dates and times."""

from typing import Any

from django.utils import timezone
from rest_framework.request import Request
from rest_framework.serializers import Serializer

from common.web.serializers import validate_request_data
from courses.models import Course


def validate_in_course_time_zone(
    serializer_class: type[Serializer], request: Request, course: Course, *, partial: bool = False
) -> dict[str, Any]:
    """Return the validated data of `request`, reading a time with no UTC offset in the time zone of `course`."""
    with timezone.override(course.zone_info):
        return validate_request_data(serializer_class, request.data, partial=partial)
