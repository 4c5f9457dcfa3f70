"""API views that list, download and export grades."""

from pathlib import PurePath
from typing import Any

from django.http import FileResponse
from django.http.response import HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import generics
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from accounts.services.access import get_request_user
from common.files.input_files import InputFile
from common.web.downloads import build_file_response, build_table_response
from common.web.serializers import validate_request_data
from courses.api.course_serializers import GradebookLineSerializer
from courses.api.submission_serializers import ExportUploadSerializer
from courses.core.lms import LmsExport, read_lms_export
from courses.core.roster import MAX_ROSTER_FILE_BYTES
from courses.services.access import INSTRUCTOR_ROLES, STAFF_ROLES, get_assignment, get_membership
from courses.services.grading import gradebook


def serialize_fill_plan(fill_plan: gradebook.GradebookFillPlan, export: LmsExport) -> dict[str, Any]:
    """Return the cells of `export` that `fill_plan` fills, and the rows and students that it does not."""
    names_by_line = {row.line: str(row.person) for row in export.roster.rows}
    return {
        "system": export.system,
        "column": fill_plan.column.heading,
        "points": fill_plan.points,
        "filled": [{"name": names_by_line[line], "value": value} for line, value in fill_plan.values.items()],
        "left": [{"name": name, "reason": reason} for name, reason in fill_plan.skipped_rows],
        "unmatched_rows": [str(row.person) for row in fill_plan.unmatched_rows],
        "unmatched_students": fill_plan.unmatched_students,
    }


class GradebookView(generics.GenericAPIView):
    serializer_class = GradebookLineSerializer

    @extend_schema(responses=GradebookLineSerializer(many=True))
    def get(self, request: Request, course_id: int) -> Response:
        """List each student’s grades. An assignment that is still graded anonymously is omitted."""
        staff = get_membership(get_request_user(request), course_id, STAFF_ROLES)
        students = gradebook.get_gradebook_students(staff).select_related("user").prefetch_related("sections")
        page = self.paginate_queryset(students) or []
        visible_assignments, _ = gradebook.partition_gradebook_assignments(staff)
        rows = gradebook.build_gradebook_rows(page, visible_assignments)
        return self.get_paginated_response(GradebookLineSerializer(rows, many=True).data)


class DownloadGradebookView(APIView):
    @extend_schema(
        operation_id="courses_gradebook_download",
        parameters=[OpenApiParameter("suffix", location="path", enum=["csv", "xlsx"])],
        responses=OpenApiTypes.BINARY,
    )
    def get(self, request: Request, course_id: int, suffix: str) -> FileResponse:
        """Download the gradebook as CSV or as a workbook."""
        staff = get_membership(get_request_user(request), course_id, STAFF_ROLES)
        return build_table_response(gradebook.iter_gradebook_table(staff), f"{staff.course} grades", suffix)


class ExportGradesView(APIView):
    parser_classes = [MultiPartParser]

    @extend_schema(request=ExportUploadSerializer, responses=OpenApiTypes.BINARY)
    def post(self, request: Request, assignment_id: int) -> HttpResponseBase:
        """Return an uploaded Canvas, Moodle, Blackboard or Brightspace export with one column filled with grades."""
        assignment, staff = get_assignment(get_request_user(request), assignment_id, INSTRUCTOR_ROLES)
        validated_data = validate_request_data(ExportUploadSerializer, request.data)
        is_preview = validated_data["preview"]
        export = read_lms_export(InputFile.from_file(validated_data["file"], max_bytes=MAX_ROSTER_FILE_BYTES))
        column = gradebook.select_export_column(
            export, assignment, validated_data["column"], allow_fuzzy_match=is_preview
        )
        fill_plan = gradebook.plan_gradebook_fill(
            export=export, column=column, assignment=assignment, staff=staff, points=validated_data.get("points")
        )
        if is_preview:
            return Response(serialize_fill_plan(fill_plan, export))
        filled_content = export.fill_column(column, fill_plan.values)
        return build_file_response(filled_content, PurePath(export.source.name).name)
