"""API views for candidate lists, charts, reviews, the summary and exports."""

from typing import Any, override

from django.http import FileResponse
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from common.web.serializers import validate_request_data
from screening.api import serializers
from screening.api.base import ScreeningListView, ScreeningView
from screening.models import Candidate, Case, Study
from screening.services import reports, reviews
from screening.services.access import Role


class CandidateListView(ScreeningListView):
    """Both lists, by descending score. For a blind reviewer they are in random order."""

    serializer_class = serializers.ListedPatientSerializer

    @override
    def get_queryset(self) -> Any:
        return reviews.open_candidate_lists(self.get_study_object(Study, Role.REVIEWER), self.user)


class TimelineView(ScreeningView):
    serializer_class = serializers.TimelineSerializer

    @extend_schema(request=serializers.ChartSearchSerializer)
    def post(self, request: Request, pk: int, model: type[Case | Candidate]) -> Response:
        """A patient’s records, newest first. It is a POST so that searches do not appear in URLs."""
        chart = self.get_study_object(model, Role.REVIEWER)
        validated_data = validate_request_data(serializers.ChartSearchSerializer, request.data)
        timeline = reviews.open_chart(
            chart,
            self.user,
            search_lines=validated_data.get("search", ()),
            field=validated_data["field"],
            page_number=validated_data["page"],
        )
        return Response(self.serialise_result(timeline))


class ChartReviewView(ScreeningView):
    serializer_class = serializers.ChartReviewSerializer

    def put(self, request: Request, pk: int) -> Response:
        """Save your review of a candidate’s chart."""
        candidate = self.get_study_object(Candidate, Role.REVIEWER)
        answers = validate_request_data(self.serializer_class, request.data)
        review = reviews.review_chart(candidate=candidate, actor=self.user, **answers)
        return Response(self.serialise_result(review))


class SummaryView(ScreeningView):
    serializer_class = serializers.SummaryTableSerializer
    pagination_class = None

    @extend_schema(responses=serializer_class(many=True))
    def get(self, request: Request, pk: int) -> Response:
        """Outcomes, yield against prevalence, alternative explanations, reasons for mentions, age and sex."""
        study = self.get_study_object(Study, Role.ANALYST)
        return Response(self.serialise_result(reports.summarise_reviews(study, self.user), many=True))


class ExportView(ScreeningView):
    @extend_schema(responses={(200, "application/octet-stream"): bytes})
    def get(self, request: Request, pk: int, name: str, suffix: str) -> FileResponse:
        """`candidates`, `features` or `summary` as `csv` or `xlsx`, or `report.html`."""
        study = self.get_study_object(Study, Role.ANALYST)
        return reports.build_export_response(study, name, suffix, self.user)
