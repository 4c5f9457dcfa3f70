"""Pages for training, the candidate lists, the summary and exports."""

from django.contrib import messages
from django.http import FileResponse, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from accounts.services.access import AuthenticatedRequest
from common.web.forms import bind_form, catch_form_errors, get_cleaned_data
from common.web.pagination import get_page
from screening import forms
from screening.core.outcomes import LIST_LABELS
from screening.core.study import NO_MENTION
from screening.models import Run, Study
from screening.services import reports, reviews, runs
from screening.services.access import Role, get_study_object
from screening.views.base import render_study_page

CANDIDATE_PAGE_SIZE = 100
# The keys of the summary tables in each column of the page.
SUMMARY_COLUMNS = (("outcomes", "explanations", "mentions"), ("yield", "age", "sex"))


def list_runs(request: AuthenticatedRequest, pk: int) -> HttpResponse:
    """Show a study's runs. A POST starts one."""
    study = get_study_object(Study, request.user, pk, Role.ANALYST)
    form = bind_form(request, forms.TrainingOptionsForm)
    if form.is_valid():
        with catch_form_errors(form):
            run = runs.start_run(study=study, actor=request.user, **form.cleaned_data)
            return redirect(run)
    context = {"step": "runs", "form": form, "page": get_page(request, runs.list_runs(study))}
    return render_study_page(request, "screening/runs.html", study, context)


def show_run(request: AuthenticatedRequest, pk: int) -> HttpResponse:
    """Show a run's metrics and features. A POST approves it, or trains again without the checked features."""
    run = get_study_object(Run, request.user, pk, Role.ANALYST)
    if request.method == "POST":
        leak_indices = get_cleaned_data(request, forms.FeatureDecisionsForm)["leaks"]
        resulting_run = runs.review_run_features(run=run, leak_indices=leak_indices, actor=request.user)
        return redirect(resulting_run)
    context = {
        "step": "runs",
        "run": run,
        "features": [feature for feature in run.features if feature["status"] == "used"],
        "metrics": reports.format_metrics(run.results),
    }
    return render_study_page(request, "screening/run.html", run.study, context)


@require_POST
def activate_run(request: AuthenticatedRequest, pk: int) -> HttpResponse:
    run = get_study_object(Run, request.user, pk, Role.ANALYST)
    runs.activate_run(run=run, actor=request.user)
    messages.success(request, "These are now that run’s lists. Earlier reviews stay with their patients.")
    return redirect("screening:lists", run.study_id)


def show_candidate_lists(request: AuthenticatedRequest, pk: int) -> HttpResponse:
    study = get_study_object(Study, request.user, pk, Role.REVIEWER)
    candidates = reviews.open_candidate_lists(study, request.user)
    selected_group = request.GET.get("group", "")
    if selected_group not in LIST_LABELS:
        selected_group = NO_MENTION
    candidates_by_group = {group: [row for row in candidates if row["group"] == group] for group in LIST_LABELS}
    tabs = [
        {
            "group": group,
            "label": LIST_LABELS[group],
            "candidate_count": len(rows),
            "reviewed_count": sum(1 for row in rows if reviews.is_reviewed(row)),
        }
        for group, rows in candidates_by_group.items()
    ]
    selected_candidates = candidates_by_group[selected_group]
    context = {
        "step": "lists",
        "tabs": tabs,
        "group": selected_group,
        "page": get_page(request, selected_candidates, CANDIDATE_PAGE_SIZE),
        "next_candidate_id": reviews.find_first_unreviewed_id(selected_candidates),
    }
    return render_study_page(request, "screening/lists.html", study, context)


def show_summary(request: AuthenticatedRequest, pk: int) -> HttpResponse:
    study = get_study_object(Study, request.user, pk, Role.ANALYST)
    tables_by_key = {table.key: table for table in reports.summarise_reviews(study, request.user)}
    columns = [[tables_by_key[key] for key in column_keys] for column_keys in SUMMARY_COLUMNS]
    return render_study_page(request, "screening/summary.html", study, {"columns": columns})


def download_export(request: AuthenticatedRequest, pk: int, name: str, suffix: str) -> FileResponse:
    study = get_study_object(Study, request.user, pk, Role.ANALYST)
    return reports.build_export_response(study, name, suffix, request.user)
