"""The page that evaluates a composite as Chang et al. 2020 do, and its actions."""

from statistics import fmean
from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from accounts.services.access import AuthenticatedRequest
from common.errors import DomainError
from common.web.charts import render_line_chart
from common.web.forms import get_cleaned_data
from composite.core.estimates import Estimate
from composite.core.evaluation import (
    SubsampleResult,
    compute_roc_curve,
    evaluate_estimate,
    find_sufficient_student_count,
)
from composite.forms import ThresholdForm
from composite.models import Run, Subsampling
from composite.services import evaluation
from composite.services.evaluation import ReferenceProfile
from composite.services.review import THRESHOLD_RANGE_MESSAGE, RunReview, set_threshold
from composite.services.run_access import get_run
from ontology.services.serialization import group_by_organ_system


def show_evaluation(request: AuthenticatedRequest, run_id: int) -> HttpResponse:
    """Render the page or, for an htmx request from the threshold control, only its scores and terms."""
    run = get_run(request.user, run_id)
    review = RunReview(run)
    profiles = evaluation.list_reference_profiles(run, request.user)
    selected_profile = evaluation.select_reference_profile(profiles, request.GET.get("standard"))
    form = ThresholdForm(request.GET)
    if not form.is_valid():
        raise DomainError(THRESHOLD_RANGE_MESSAGE)
    estimate = review.model_estimate.apply_threshold(form.cleaned_data["threshold"] or run.threshold)
    context = _build_threshold_context(estimate, selected_profile)
    if request.htmx:
        return render(request, "composite/evaluation.html#threshold-results", context)

    jaccard_table = evaluation.compute_jaccard_table(run, request.user, selected_profile)
    context |= {
        "run": run,
        "review": review,
        "reference_profiles": profiles,
        "jaccard_names": jaccard_table.names,
        "jaccard_rows": zip(jaccard_table.names, jaccard_table.rows, strict=True),
    }
    context |= _build_subsampling_context(evaluation.find_subsampling(run, selected_profile))
    if selected_profile:
        context |= _build_roc_context(review.model_estimate, selected_profile)
        if review.answers:
            context["reviewed_scores"] = evaluate_estimate(review.estimate, selected_profile.term_ids)
    return render(request, "composite/evaluation.html", context)


@require_POST
def save_threshold(request: AuthenticatedRequest, run_id: int) -> HttpResponse:
    run = get_run(request.user, run_id)
    threshold = None if "reset" in request.POST else get_cleaned_data(request, ThresholdForm)["threshold"]
    set_threshold(run=run, threshold=threshold, actor=request.user)
    description = "this threshold" if threshold else "the method’s threshold"
    messages.success(request, f"The composite now uses {description}.")
    return _redirect_to_evaluation(request, run)


@require_POST
def request_subsampling(request: AuthenticatedRequest, run_id: int) -> HttpResponse:
    run = get_run(request.user, run_id)
    profiles = evaluation.list_reference_profiles(run, request.user)
    selected_profile = evaluation.select_reference_profile(profiles, request.POST.get("standard"))
    evaluation.start_subsampling(run=run, reference_profile=selected_profile, actor=request.user)
    return _redirect_to_evaluation(request, run)


def _redirect_to_evaluation(request: AuthenticatedRequest, run: Run) -> HttpResponse:
    query = {"standard": request.POST.get("standard", "")}
    return redirect(reverse("composite:evaluation", args=[run.pk], query=query))


def _build_threshold_context(estimate: Estimate, reference_profile: ReferenceProfile | None) -> dict[str, Any]:
    """Return the part of the context that depends on the threshold."""
    ontology = estimate.hierarchy.ontology
    reference_ids = ontology.compute_closure_ids(reference_profile.term_ids if reference_profile else ())
    terms = [
        {
            "id": term_id,
            "label": ontology.get_label(term_id),
            "probability": estimate.get_probability(term_id),
            "is_in_reference": term_id in reference_ids,
        }
        for term_id in estimate.most_specific_term_ids
    ]
    return {
        "reference_profile": reference_profile,
        "threshold": estimate.threshold,
        "scores": evaluate_estimate(estimate, reference_profile.term_ids) if reference_profile else None,
        "specific_count": len(terms),
        "closure_count": len(estimate.included_term_ids),
        "groups": group_by_organ_system(ontology, terms, lambda term: str(term["id"])),
    }


def _build_subsampling_context(subsampling: Subsampling | None) -> dict[str, Any]:
    if not subsampling or not subsampling.curve:
        return {"subsampling": subsampling}
    curve = [SubsampleResult.from_json(values) for values in subsampling.curve]
    student_counts = [result.student_count for result in curve]
    mean_scores = [fmean(result.f1_scores) for result in curve]
    min_scores = [min(result.f1_scores) for result in curve]
    max_scores = [max(result.f1_scores) for result in curve]
    chart = render_line_chart(
        "Mean F1 of ten draws, with the lowest and highest",
        {"F1": (student_counts, mean_scores)},
        bands={"F1": (min_scores, max_scores)},
        x_label="Students",
        y_label="F1",
        y_range=(0, 1.02),
    )
    return {
        "subsampling": subsampling,
        "subsampling_chart": chart,
        "sufficient_student_count": find_sufficient_student_count(curve),
    }


def _build_roc_context(estimate: Estimate, reference_profile: ReferenceProfile) -> dict[str, Any]:
    roc_curve = compute_roc_curve(estimate, reference_profile.term_ids)
    if roc_curve is None:
        return {}
    chart = render_line_chart(
        f"Area under the curve: {roc_curve.area:.3f}",
        {"Composite": (roc_curve.false_positive_rates.tolist(), roc_curve.true_positive_rates.tolist())},
        x_label="False positive rate",
        y_label="True positive rate",
        x_range=(-0.01, 1),
        y_range=(0, 1.02),
        show_diagonal=True,
    )
    return {"roc_chart": chart}
