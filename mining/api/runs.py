"""API endpoints that start and manage mining runs."""

from typing import override

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import generics, status
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from accounts.services.access import IsExpert, get_request_user
from common.web.serializers import validate_request_data
from mining.api.serializers import (
    ListedMiningRunSerializer,
    MiningDatesSerializer,
    MiningOfferSerializer,
    MiningRunSerializer,
    NewLiteratureRunSerializer,
    NewNotesRunSerializer,
)
from mining.models import Run
from mining.services import literature, runs
from mining.services.run_requests import request_literature_run, request_notes_run


class ExpertAPIView(APIView):
    permission_classes = [IsExpert]


def _get_managed_run(request: Request, run_id: int) -> Run:
    return get_object_or_404(Run.objects.filter_managed_by(get_request_user(request)), pk=run_id)


def _build_accepted_response(run: Run) -> Response:
    return Response(MiningRunSerializer(run).data, status.HTTP_202_ACCEPTED)


class RunListView(generics.ListAPIView):
    """Your runs on notes, those whose cohort you were granted, and every run on literature."""

    permission_classes = [IsExpert]
    serializer_class = ListedMiningRunSerializer

    @override
    def get_queryset(self) -> QuerySet[Run]:
        return Run.objects.filter_visible_to(get_request_user(self.request)).select_related("release")


class StartNotesRunView(ExpertAPIView):
    @extend_schema(request=NewNotesRunSerializer, responses={202: MiningRunSerializer})
    def post(self, request: Request) -> Response:
        """Start creating a cohort from notes. Poll the run until its stage is `done`, `asking` or `refused`."""
        validated_data = validate_request_data(NewNotesRunSerializer, request.data)
        return _build_accepted_response(request_notes_run(validated_data, get_request_user(request)))


class StartLiteratureRunView(ExpertAPIView):
    @extend_schema(request=NewLiteratureRunSerializer, responses={202: MiningRunSerializer})
    def post(self, request: Request) -> Response:
        """Start finding phenotype-disease pairs in PubMed XML, MEDLINE or SemMedDB files."""
        validated_data = validate_request_data(NewLiteratureRunSerializer, request.data)
        return _build_accepted_response(request_literature_run(validated_data, get_request_user(request)))


class RunDetailView(ExpertAPIView):
    @extend_schema(responses=MiningRunSerializer)
    def get(self, request: Request, run_id: int) -> Response:
        """A run’s progress and, once it has ended, its report."""
        run = get_object_or_404(Run.objects.filter_visible_to(get_request_user(request)), pk=run_id)
        return Response(MiningRunSerializer(run).data)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, run_id: int) -> Response:
        """Stop a run, and delete its files and pairs. A cohort that it created is retained."""
        runs.delete_run(run=_get_managed_run(request, run_id), actor=get_request_user(request))
        return Response(status=status.HTTP_204_NO_CONTENT)


class RunDateOrderView(ExpertAPIView):
    @extend_schema(request=MiningDatesSerializer, responses={202: MiningRunSerializer})
    def post(self, request: Request, run_id: int) -> Response:
        """Tell a run that is `asking` whether the day or the month comes first."""
        user = get_request_user(request)
        run = get_object_or_404(Run, owner=user, pk=run_id)
        date_order = validate_request_data(MiningDatesSerializer, request.data)["dates"]
        return _build_accepted_response(runs.set_date_order(run=run, date_order=date_order, actor=user))


class ResumeRunView(ExpertAPIView):
    @extend_schema(request=None, responses={204: None})
    def post(self, request: Request, run_id: int) -> Response:
        """Resume a run that has stopped. Finished shards are not repeated."""
        runs.resume_run(run=_get_managed_run(request, run_id), actor=get_request_user(request))
        return Response(status=status.HTTP_204_NO_CONTENT)


class RunOfferView(ExpertAPIView):
    @extend_schema(request=MiningOfferSerializer, responses=MiningOfferSerializer)
    def put(self, request: Request, run_id: int) -> Response:
        """Offer a literature run’s pairs to the fusion strategies, or withdraw them."""
        run = _get_managed_run(request, run_id)
        validated_data = validate_request_data(MiningOfferSerializer, request.data)
        literature.set_offered(run=run, offered=validated_data["offered"], actor=get_request_user(request))
        return Response(validated_data)
