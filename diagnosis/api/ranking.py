"""The API for rankings and saved cases. Patient data is sent in request bodies, never in URLs."""

from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from accounts.services.access import IsExpert, get_request_user
from common.web.parsers import BoundedJSONParser
from common.web.serializers import validate_request_data
from diagnosis.core.patients import FEMALE, MALE
from diagnosis.models import SavedCase
from diagnosis.serializers import (
    DiagnoseBatchSerializer,
    DiagnoseSerializer,
    DiseaseRankingSerializer,
    ExplainedRankingSerializer,
    RankingOptionsSerializer,
    build_patient_record,
    build_ranking_options,
    build_term_list_field,
)
from diagnosis.services import cases
from diagnosis.services.explanations import explain_ranking
from diagnosis.services.ranking import Ranker
from ontology.api import NamedSerializer


class DiagnoseView(APIView):
    permission_classes = [IsExpert]

    @extend_schema(request=DiagnoseSerializer, responses=ExplainedRankingSerializer)
    def post(self, request: Request) -> Response:
        """Rank diseases for one patient, with the reasons. Nothing is stored. This is decision support only."""
        validated_data = validate_request_data(DiagnoseSerializer, request.data)
        ranker = Ranker(build_ranking_options(validated_data), viewer=get_request_user(request))
        return Response(explain_ranking(ranker, build_patient_record(validated_data)))


class DiagnoseBatchView(APIView):
    permission_classes = [IsExpert]

    @extend_schema(request=DiagnoseBatchSerializer, responses=DiseaseRankingSerializer(many=True))
    def post(self, request: Request) -> Response:
        """Rank diseases for up to 1,000 patients, in their order and without the reasons."""
        validated_data = validate_request_data(DiagnoseBatchSerializer, request.data)
        ranker = Ranker(build_ranking_options(validated_data), viewer=get_request_user(request))
        records = map(build_patient_record, validated_data["patients"])
        return Response(list(ranker.iter_results(records)))


class PatientFileSerializer(serializers.Serializer):
    file = serializers.FileField(required=False, help_text="Phenopackets, JSON Lines or a table.")
    text = serializers.CharField(required=False, max_length=100_000, help_text="Pasted HPO ids.")

    def validate(self, validated_data: dict[str, Any]) -> dict[str, Any]:
        if len(validated_data) != 1:
            raise serializers.ValidationError("Give either a file or a text.")
        return validated_data


class PatientFindingsSerializer(serializers.Serializer):
    id = serializers.CharField()
    sex = serializers.CharField()
    observed = NamedSerializer(many=True)
    excluded = NamedSerializer(many=True)
    notices = serializers.ListField(child=serializers.CharField())


class ReadPatientsView(APIView):
    permission_classes = [IsExpert]
    parser_classes = [BoundedJSONParser, MultiPartParser]

    @extend_schema(request=PatientFileSerializer, responses=PatientFindingsSerializer(many=True))
    def post(self, request: Request) -> Response:
        """The patients in a file or a pasted list, as current terms. Nothing is stored."""
        return Response(cases.read_findings(**validate_request_data(PatientFileSerializer, request.data)))


class SavedCaseSerializer(serializers.ModelSerializer):
    observed = build_term_list_field()
    excluded = build_term_list_field(default=list)
    sex = serializers.ChoiceField([FEMALE, MALE], allow_blank=True, default="")
    options = RankingOptionsSerializer(required=False)
    url = serializers.CharField(source="get_absolute_url", read_only=True)

    class Meta:
        model = SavedCase
        fields = ["id", "name", "observed", "excluded", "sex", "options", "url", "updated_at"]

    def create(self, validated_data: dict[str, Any]) -> SavedCase:
        return self.update(SavedCase(owner=get_request_user(self.context["request"])), validated_data)

    def update(self, case: SavedCase, validated_data: dict[str, Any]) -> SavedCase:
        return cases.save_case(case=case, **validated_data)


class SavedCaseBaseView(generics.GenericAPIView):
    permission_classes = [IsExpert]
    serializer_class = SavedCaseSerializer

    def get_queryset(self) -> QuerySet[SavedCase]:
        return SavedCase.objects.filter(owner=self.request.user.pk)


class CaseListView(SavedCaseBaseView, generics.ListCreateAPIView):
    """The cases that you have saved."""


class CaseDetailView(SavedCaseBaseView, generics.RetrieveUpdateDestroyAPIView):
    """One case that you have saved."""

    def perform_destroy(self, case: SavedCase) -> None:
        cases.delete_case(case)
