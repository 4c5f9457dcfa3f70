"""API views for an assignment's statistics and similarity report."""

from dataclasses import asdict

from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from accounts.services.access import get_request_user
from courses.services.access import STAFF_ROLES, get_assignment, get_visible_participations
from courses.services.grading.results import compute_results, filter_not_started, list_marks
from courses.services.reports.class_statistics import compute_mark_histogram, get_disease_statistics
from courses.services.reports.copy_detection import get_similarity_report


class StatisticsView(APIView):
    @extend_schema(responses=OpenApiTypes.OBJECT)
    def get(self, request: Request, assignment_id: int) -> Response:
        """Get the grades’ histogram, the students who have not started, and each scored disease’s statistics."""
        assignment, staff = get_assignment(get_request_user(request), assignment_id, STAFF_ROLES)
        participations = get_visible_participations(staff, assignment)
        results = compute_results(participations, [assignment])
        diseases = []
        for assignment_disease in assignment.diseases.select_related("standard__revision"):
            if statistics := get_disease_statistics(assignment_disease, participations):
                diseases.append(
                    {"disease": assignment_disease.disease_id, "role": assignment_disease.role, **asdict(statistics)}
                )
        return Response(
            {
                "marks": compute_mark_histogram(list_marks(results)),
                "not_started": [result.name for result in filter_not_started(results)],
                "diseases": diseases,
            }
        )


class SimilarityReportView(APIView):
    @extend_schema(responses=OpenApiTypes.OBJECT)
    def get(self, request: Request, assignment_id: int) -> Response:
        """Get similar submissions (`pairs`) and submissions that match HPOA (`mirrors`), each with its evidence."""
        assignment, staff = get_assignment(get_request_user(request), assignment_id, STAFF_ROLES)
        return Response(asdict(get_similarity_report(assignment, staff)))
