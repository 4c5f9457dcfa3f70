"""Pages that list, start and display composite runs and their provenance."""

import json
from typing import Any

from django.contrib import messages
from django.db.models import Count, Max
from django.http import HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from accounts.services.access import AuthenticatedRequest, restrict_to_experts
from annotations.services.withheld_diseases import get_withheld_disease_ids, require_not_withheld
from common.web.downloads import build_file_response
from common.web.forms import bind_form, catch_form_errors
from common.web.pagination import get_page
from composite.forms import RunForm
from composite.services import runs
from composite.services.disease_pairs import DiseasePair, get_eligible_pairs, get_eligible_targets
from composite.services.review import RunReview
from composite.services.run_access import get_run, get_visible_runs, teaches_all_assignments
from ontology.services.queries import get_disease
from ontology.services.serialization import group_by_organ_system

MAX_EXCLUDED_TERMS = 12
MAX_TARGETS = 30
# Longer numbers can overflow a database integer.
MAX_ID_DIGITS = 9


@restrict_to_experts
def list_runs(request: AuthenticatedRequest) -> HttpResponse:
    """List the runs and the targets that can be built. `?assignment=` limits both to one assignment."""
    visible_runs = get_visible_runs(request.user).annotate(
        answer_count=Count("answers", distinct=True), published_version=Max("publications__version")
    )
    targets = get_eligible_targets(request.user).filter(tasks__latest__isnull=False).distinct()
    raw_assignment_id = request.GET.get("assignment", "")[:MAX_ID_DIGITS]
    if raw_assignment_id.isdecimal():
        visible_runs = visible_runs.filter(assignments=int(raw_assignment_id))
        targets = targets.filter(assignment=int(raw_assignment_id))
    targets = targets.select_related("disease", "assignment__course").order_by("-assignment", "pk")
    context = {
        "page": get_page(request, visible_runs),
        "targets": targets[:MAX_TARGETS],
        "has_withheld_diseases": bool(get_withheld_disease_ids(request.user)),
    }
    return render(request, "composite/runs.html", context)


@restrict_to_experts
def create_run(request: AuthenticatedRequest, disease_id: str) -> HttpResponse:
    disease = get_disease(disease_id)
    require_not_withheld(request.user, disease.pk)
    pairs = get_eligible_pairs(request.user, disease)
    initial_values = _build_initial_values(pairs, request.GET.get("assignment", ""))
    form = bind_form(request, RunForm, eligible_pairs=pairs, initial=initial_values)
    if form.is_valid():
        with catch_form_errors(form):
            run = runs.start_composite_run(
                actor=request.user,
                disease=disease,
                pairs=[pair for pair in pairs if pair.key in form.cleaned_data["pairs"]],
                method=form.cleaned_data["method"],
                consented_only=form.cleaned_data["scope"] == "consented",
            )
            return redirect(run)
    return render(request, "composite/new_run.html", {"disease": disease, "pairs": pairs, "form": form})


def _build_initial_values(pairs: list[DiseasePair], raw_assignment_id: str) -> dict[str, Any]:
    """Select the pairs of the assignment `raw_assignment_id`, or of the best pair's assignment if it is empty."""
    if pairs and not raw_assignment_id:
        raw_assignment_id = str(pairs[0].assignment.pk)
    selected_pairs = [pair for pair in pairs if str(pair.assignment.pk) == raw_assignment_id]
    is_finished = all(pair.is_finished for pair in selected_pairs)
    return {"pairs": [pair.key for pair in selected_pairs], "scope": "consented" if is_finished else "all"}


def show_run(request: AuthenticatedRequest, run_id: int) -> HttpResponse:
    run = get_run(request.user, run_id)
    if not run.built_at:
        return render(request, "composite/building.html", {"run": run})
    review = RunReview(run)
    terms = review.list_explicit_terms()
    new_terms = [term for term in terms if term.is_included and term.hpoa_relation in ("new", "narrower")]
    context = {
        "run": run,
        "review": review,
        "groups": group_by_organ_system(review.ontology, terms, lambda term: term.id),
        "new_term_count": len(new_terms),
        "excluded_terms": review.list_top_excluded_terms(MAX_EXCLUDED_TERMS),
        "hpoa_only_terms": review.list_hpoa_only_terms(),
    }
    return render(request, "composite/run.html", context)


def show_provenance(request: AuthenticatedRequest, run_id: int) -> HttpResponse:
    run = get_run(request.user, run_id)
    runs.require_built(run)
    columns = ("assignment__course__title", "assignment__title", "standard__disease__name", "standard__revision")
    context = {
        "run": run,
        "result": run.parsed_result,
        "class_rows": run.inputs.values_list(*columns).annotate(Count("pk")).order_by(*columns),
        "can_download_inputs": teaches_all_assignments(request.user, run),
    }
    return render(request, "composite/provenance.html", context)


def download_inputs(request: AuthenticatedRequest, run_id: int) -> HttpResponseBase:
    run = get_run(request.user, run_id)
    class_record = runs.serialize_run_inputs(run, viewer=request.user)
    return build_file_response(f"{json.dumps(class_record)}\n".encode(), f"composite-{run_id}.jsonl")


@require_POST
def request_reproduction(request: AuthenticatedRequest, run_id: int) -> HttpResponse:
    runs.start_reproduction(run=get_run(request.user, run_id), actor=request.user)
    return redirect("composite:provenance", run_id)


@require_POST
def request_rebuild(request: AuthenticatedRequest, run_id: int) -> HttpResponse:
    new_run = runs.rebuild_run(run=get_run(request.user, run_id), actor=request.user)
    messages.success(request, "This is a new composite from consented work. It keeps the review’s answers.")
    return redirect(new_run)
