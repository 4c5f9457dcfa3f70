"""API views that build, review and evaluate composites."""

from dataclasses import asdict
from typing import Any, override

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import generics, status
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from accounts.services.access import IsExpert, get_request_user
from common.web.serializers import validate_request_data
from composite.core.evaluation import evaluate_estimate
from composite.models import Run
from composite.serializers.runs import (
    CompositeSerializer,
    CompositeTermSerializer,
    EvaluationQuerySerializer,
    EvaluationSerializer,
    NewCompositeSerializer,
    ReviewAnswerSerializer,
    ReviewSerializer,
    ThresholdSerializer,
)
from composite.services import evaluation, runs
from composite.services.review import RunReview, delete_term_answer, record_term_answer, set_threshold
from composite.services.run_access import get_run, get_visible_runs
from jobs.api import JobSerializer
from ontology.services.queries import get_disease


class CompositeListView(generics.ListAPIView):
    """Composites from consented work, and previews of the classes that you teach."""

    permission_classes = [IsExpert]
    serializer_class = CompositeSerializer

    @override
    def get_queryset(self) -> QuerySet[Run]:
        visible_runs = get_visible_runs(get_request_user(self.request))
        return visible_runs.select_related("release").prefetch_related("assignments")

    @extend_schema(request=NewCompositeSerializer, responses={202: CompositeSerializer})
    def post(self, request: Request) -> Response:
        """Start building a composite from one or several classes."""
        actor = get_request_user(request)
        options = validate_request_data(NewCompositeSerializer, request.data)
        disease = get_disease(options["disease"])
        pairs = runs.select_requested_pairs(
            actor=actor,
            disease=disease,
            assignment_ids=options["assignments"],
            known_ids={get_disease(raw_id).pk for raw_id in options["known"]},
            method=options["method"],
        )
        run = runs.start_composite_run(
            actor=actor,
            disease=disease,
            pairs=pairs,
            method=options["method"],
            consented_only=options["consented_only"],
        )
        return Response(CompositeSerializer(run).data, status.HTTP_202_ACCEPTED)


class BaseRunView(APIView):
    """Sets `actor` and `run` from the request, after checking that the user may open the run."""

    permission_classes = [IsExpert]

    @override
    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        self.actor = get_request_user(request)
        self.run = get_run(self.actor, kwargs["run_id"])

    def build_review_response(self) -> Response:
        return Response(ReviewSerializer(RunReview(self.run)).data)


class CompositeDetailView(BaseRunView):
    @extend_schema(responses=CompositeSerializer)
    def get(self, request: Request, run_id: int) -> Response:
        """A composite’s inputs and progress."""
        return Response(CompositeSerializer(self.run).data)


class CompositeReviewView(BaseRunView):
    @extend_schema(responses=ReviewSerializer)
    def get(self, request: Request, run_id: int) -> Response:
        """The composite as reviewed so far, and the next question. 409 until the composite is built."""
        return self.build_review_response()

    @extend_schema(request=ThresholdSerializer, responses=ReviewSerializer)
    def put(self, request: Request, run_id: int) -> Response:
        """Set the threshold."""
        threshold = validate_request_data(ThresholdSerializer, request.data)["threshold"]
        set_threshold(run=self.run, threshold=threshold, actor=self.actor)
        return self.build_review_response()


class CompositeTermListView(BaseRunView, generics.GenericAPIView):
    serializer_class = CompositeTermSerializer

    @extend_schema(responses=CompositeTermSerializer(many=True))
    def get(self, request: Request, run_id: int) -> Response:
        """Every candidate term as reviewed so far, by descending probability."""
        review = RunReview(self.run)
        # The paginator accepts a list, but its type stub requires a queryset.
        ranked_ids: Any = review.rank_term_ids()
        terms = review.build_terms(self.paginate_queryset(ranked_ids) or [])
        return self.get_paginated_response(CompositeTermSerializer(terms, many=True).data)


class CompositeAnswerView(BaseRunView):
    @extend_schema(request=ReviewAnswerSerializer, responses=ReviewSerializer)
    def put(self, request: Request, run_id: int, term_id: str) -> Response:
        """Decide one term. Earlier answers that this contradicts are deleted."""
        validated_data = validate_request_data(ReviewAnswerSerializer, request.data)
        record_term_answer(run=self.run, term=term_id, actor=self.actor, **validated_data)
        return self.build_review_response()

    @extend_schema(responses={200: ReviewSerializer})
    def delete(self, request: Request, run_id: int, term_id: str) -> Response:
        """Delete an answer."""
        delete_term_answer(run=self.run, term_id=term_id, actor=self.actor)
        return self.build_review_response()


class CompositeEvaluationView(BaseRunView):
    @extend_schema(parameters=[EvaluationQuerySerializer], responses=EvaluationSerializer)
    def get(self, request: Request, run_id: int) -> Response:
        """The model’s composite, before review, against a standard."""
        options = validate_request_data(EvaluationQuerySerializer, request.query_params)
        estimate = runs.load_model_estimate(self.run).apply_threshold(options["threshold"] or self.run.threshold)
        profiles = evaluation.list_reference_profiles(self.run, self.actor)
        selected_profile = evaluation.select_reference_profile(profiles, options["standard"])
        jaccard_table = evaluation.compute_jaccard_table(self.run, self.actor, selected_profile)
        subsampling = evaluation.find_subsampling(self.run, selected_profile)
        return Response(
            {
                "standards": {profile.key: profile.name for profile in profiles},
                "standard": selected_profile.key if selected_profile else None,
                "scores": asdict(evaluate_estimate(estimate, selected_profile.term_ids)) if selected_profile else None,
                "jaccard_names": jaccard_table.names,
                "jaccard": jaccard_table.rows,
                "subsampling": subsampling.curve if subsampling else [],
            }
        )

    @extend_schema(request=None, parameters=[EvaluationQuerySerializer], responses={202: JobSerializer})
    def post(self, request: Request, run_id: int) -> Response:
        """Start computing the subsampling curve."""
        options = validate_request_data(EvaluationQuerySerializer, request.query_params)
        profiles = evaluation.list_reference_profiles(self.run, self.actor)
        selected_profile = evaluation.select_reference_profile(profiles, options["standard"])
        subsampling = evaluation.start_subsampling(run=self.run, reference_profile=selected_profile, actor=self.actor)
        return Response(JobSerializer(subsampling.job).data, status.HTTP_202_ACCEPTED)


class CompositeReproductionView(BaseRunView):
    @extend_schema(request=None, responses={202: JobSerializer})
    def post(self, request: Request, run_id: int) -> Response:
        """Build it again from its recorded inputs. The composite’s `reproduction_error` then gives the outcome."""
        job = runs.start_reproduction(run=self.run, actor=self.actor)
        return Response(JobSerializer(job).data, status.HTTP_202_ACCEPTED)
