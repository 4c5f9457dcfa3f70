"""The API for cohorts, their grants and their evaluations."""

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers, status
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from accounts.models import User
from accounts.services.access import IsExpert, get_request_user
from accounts.services.grants import get_grantee_by_email
from common.web.serializers import validate_request_data
from diagnosis.models import Cohort, Evaluation
from diagnosis.services import cohorts
from diagnosis.services.evaluations import start_cohort_evaluation
from jobs.api import JobSerializer


class CohortSerializer(serializers.ModelSerializer):
    class Meta:
        model = Cohort
        fields = ["id", "name", "origin", "report", "created_at"]


class NewCohortSerializer(serializers.Serializer):
    name = serializers.CharField(max_length=100)
    files = serializers.ListField(child=serializers.FileField(), allow_empty=False)


class GranteeSerializer(serializers.ModelSerializer):
    email = serializers.EmailField()

    class Meta:
        model = User
        fields = ["id", "name", "email"]
        read_only_fields = ["name"]


class CohortEvaluationSerializer(serializers.ModelSerializer):
    job = JobSerializer(allow_null=True)

    class Meta:
        model = Evaluation
        fields = ["id", "cohort", "job", "report", "created_at"]


def _get_managed_cohort(request: Request, pk: int) -> Cohort:
    return get_object_or_404(Cohort.objects.filter_managed_by(get_request_user(request)), pk=pk)


class GrantedCohortBaseView(generics.GenericAPIView):
    permission_classes = [IsExpert]
    serializer_class = CohortSerializer

    def get_queryset(self) -> QuerySet[Cohort]:
        return Cohort.objects.filter_granted_to(get_request_user(self.request))


class CohortListView(GrantedCohortBaseView, generics.ListAPIView):
    """The cohorts that you own or were granted."""

    parser_classes = [MultiPartParser]

    @extend_schema(request=NewCohortSerializer, responses={202: JobSerializer})
    def post(self, request: Request) -> Response:
        """Import diagnosed patients. The cohort is listed once the job is done."""
        validated_data = validate_request_data(NewCohortSerializer, request.data)
        job = cohorts.start_cohort_import(actor=get_request_user(request), **validated_data)
        return Response(JobSerializer(job).data, status.HTTP_202_ACCEPTED)


class CohortDetailView(GrantedCohortBaseView, generics.RetrieveAPIView):
    """One cohort, with the report of its import."""

    def delete(self, request: Request, pk: int) -> Response:
        """Delete your cohort, with its evaluations and files."""
        cohorts.delete_cohort(cohort=_get_managed_cohort(request, pk), actor=get_request_user(request))
        return Response(status=status.HTTP_204_NO_CONTENT)


class GrantListView(APIView):
    permission_classes = [IsExpert]

    @extend_schema(responses=GranteeSerializer(many=True))
    def get(self, request: Request, pk: int) -> Response:
        """The experts with whom your cohort is shared."""
        grantees = _get_managed_cohort(request, pk).grantees.order_by("pk")
        return Response(GranteeSerializer(grantees, many=True).data)

    @extend_schema(request=GranteeSerializer, responses={201: GranteeSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Share your cohort with an expert."""
        cohort = _get_managed_cohort(request, pk)
        user = get_grantee_by_email(validate_request_data(GranteeSerializer, request.data)["email"])
        cohorts.grant_cohort_access(cohort=cohort, user=user, actor=get_request_user(request))
        return Response(GranteeSerializer(user).data, status.HTTP_201_CREATED)


class GrantDetailView(APIView):
    permission_classes = [IsExpert]

    @extend_schema(responses={204: None})
    def delete(self, request: Request, pk: int, user_id: int) -> Response:
        """Stop sharing your cohort with an expert."""
        cohort = _get_managed_cohort(request, pk)
        grantee = get_object_or_404(cohort.grantees, pk=user_id)
        cohorts.revoke_cohort_access(cohort=cohort, user=grantee, actor=get_request_user(request))
        return Response(status=status.HTTP_204_NO_CONTENT)


class EvaluationCreateView(APIView):
    permission_classes = [IsExpert]

    @extend_schema(request=None, responses={202: CohortEvaluationSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Cross-validate every configuration of the collaborative filter on a cohort."""
        cohort = get_object_or_404(Cohort.objects.filter_granted_to(get_request_user(request)), pk=pk)
        evaluation = start_cohort_evaluation(cohort=cohort, actor=get_request_user(request))
        return Response(CohortEvaluationSerializer(evaluation).data, status.HTTP_202_ACCEPTED)


class EvaluationDetailView(generics.RetrieveAPIView):
    """An evaluation. Its report is null until its job is done."""

    permission_classes = [IsExpert]
    serializer_class = CohortEvaluationSerializer

    def get_queryset(self) -> QuerySet[Evaluation]:
        return Evaluation.objects.filter_granted_to(get_request_user(self.request))
