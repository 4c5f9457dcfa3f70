"""API views for studies, their cases, their features and their runs."""

from typing import override

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import status
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.services.withheld_diseases import get_withheld_disease_ids
from common.web.serializers import validate_request_data
from screening.api import serializers
from screening.api.base import ScreeningListView, ScreeningView
from screening.models import Case, Feature, Run, Study
from screening.services import cases, features, runs, studies
from screening.services.access import Role


class StudyListView(ScreeningListView):
    """An extract’s studies, except those of a disease that is withheld from you."""

    serializer_class = serializers.StudySerializer

    @override
    def get_queryset(self) -> QuerySet[Study]:
        extract = self.get_extract(Role.REVIEWER)
        visible_studies = extract.studies.exclude(disease__in=get_withheld_disease_ids(self.user))
        return visible_studies.select_related("job").order_by("-pk")

    def post(self, request: Request, pk: int) -> Response:
        """Start a study. A job finds its cases, runs the filter and flags leaks: poll it until `is_filtered`."""
        extract = self.get_extract(Role.ANALYST)
        validated_data = validate_request_data(self.serializer_class, request.data)
        study = studies.start_study(extract=extract, actor=self.user, **validated_data)
        return Response(self.serialise_result(study), status.HTTP_201_CREATED)


class StudyDetailView(ScreeningView):
    serializer_class = serializers.StudySerializer

    def get(self, request: Request, pk: int) -> Response:
        """A study’s definition and state. `run` is the run whose lists are in use."""
        return Response(self.serialise_result(self.get_study_object(Study, Role.REVIEWER)))

    def patch(self, request: Request, pk: int) -> Response:
        """Update a study. Decisions and reviews are preserved, and the filter runs again if its input changed."""
        study = self.get_study_object(Study, Role.ANALYST)
        validated_data = validate_request_data(self.serializer_class, request.data, partial=True)
        study = studies.update_study(study=study, actor=self.user, **validated_data)
        return Response(self.serialise_result(study))

    def delete(self, request: Request, pk: int) -> Response:
        """Delete a study with its runs and reviews."""
        studies.delete_study(study=self.get_study_object(Study, Role.ANALYST), actor=self.user)
        return Response(status=status.HTTP_204_NO_CONTENT)


class CaseListView(ScreeningListView):
    """The patients who meet a study’s definition."""

    serializer_class = serializers.KnownCaseSerializer

    @override
    def get_queryset(self) -> QuerySet[Case]:
        return cases.open_case_list(self.get_study_object(Study, Role.REVIEWER), self.user)


class CaseDecisionView(ScreeningView):
    serializer_class = serializers.KnownCaseSerializer

    def put(self, request: Request, pk: int) -> Response:
        """Confirm or reject a case."""
        case = self.get_study_object(Case, Role.REVIEWER)
        validated_data = validate_request_data(self.serializer_class, request.data)
        cases.save_case_decision(case=case, actor=self.user, **validated_data)
        return Response(self.serialise_result(case))


class StartFilterView(ScreeningView):
    serializer_class = serializers.StudySerializer

    @extend_schema(request=None, responses={202: serializer_class})
    def post(self, request: Request, pk: int) -> Response:
        """Run the filter again, which is required after a case has been rejected."""
        study = self.get_study_object(Study, Role.ANALYST)
        studies.start_filter(study=study, actor=self.user)
        return Response(self.serialise_result(study), status.HTTP_202_ACCEPTED)


class FeatureListView(ScreeningListView):
    """The features that passed the filter, match the profile or are flagged as leaks, by odds ratio."""

    serializer_class = serializers.StudyFeatureSerializer

    @override
    def get_queryset(self) -> QuerySet[Feature]:
        return features.list_features(self.get_study_object(Study, Role.ANALYST))

    @extend_schema(request=serializers.LeakDecisionsSerializer, responses={204: None})
    def post(self, request: Request, pk: int) -> Response:
        """Confirm leaks, and restore features."""
        study = self.get_study_object(Study, Role.ANALYST)
        validated_data = validate_request_data(serializers.LeakDecisionsSerializer, request.data)
        decisions = dict.fromkeys(validated_data["leaks"], Feature.Decision.LEAK)
        decisions |= dict.fromkeys(validated_data["keep"], Feature.Decision.KEEP)
        features.save_feature_decisions(study=study, decisions=decisions, actor=self.user)
        return Response(status=status.HTTP_204_NO_CONTENT)


class RunListView(ScreeningListView):
    """A study’s models, newest first."""

    serializer_class = serializers.ScreeningRunSerializer

    @override
    def get_queryset(self) -> QuerySet[Run]:
        return runs.list_runs(self.get_study_object(Study, Role.ANALYST))

    @extend_schema(request=serializers.ScreeningOptionsSerializer, responses={202: serializer_class})
    def post(self, request: Request, pk: int) -> Response:
        """Cross-validate and train a model, and build its lists. Poll the run until it has `results`."""
        study = self.get_study_object(Study, Role.ANALYST)
        options = validate_request_data(serializers.ScreeningOptionsSerializer, request.data)
        run = runs.start_run(study=study, actor=self.user, **options)
        return Response(self.serialise_result(run), status.HTTP_202_ACCEPTED)


class RunDetailView(ScreeningView):
    serializer_class = serializers.ScreeningRunDetailSerializer

    def get(self, request: Request, pk: int) -> Response:
        """A run’s metrics, curves and weighted features."""
        return Response(self.serialise_result(self.get_study_object(Run, Role.ANALYST)))


class ReviewRunView(ScreeningView):
    serializer_class = serializers.ScreeningRunSerializer

    @extend_schema(request=serializers.LeaksSerializer)
    def post(self, request: Request, pk: int) -> Response:
        """The review after training. Empty `leaks` approves the run; otherwise this returns a new run without them."""
        run = self.get_study_object(Run, Role.ANALYST)
        validated_data = validate_request_data(serializers.LeaksSerializer, request.data)
        resulting_run = runs.review_run_features(run=run, leak_indices=validated_data["leaks"], actor=self.user)
        return Response(self.serialise_result(resulting_run))


class ActivateRunView(ScreeningView):
    @extend_schema(request=None, responses={204: None})
    def post(self, request: Request, pk: int) -> Response:
        """Use this run’s lists as the study’s lists."""
        runs.activate_run(run=self.get_study_object(Run, Role.ANALYST), actor=self.user)
        return Response(status=status.HTTP_204_NO_CONTENT)
