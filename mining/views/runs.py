"""Pages that start, show and manage mining runs."""

from collections.abc import Callable, Mapping
from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from accounts.models import User
from accounts.services.access import AuthenticatedRequest, restrict_to_experts
from common.web.forms import bind_form, catch_form_errors, get_cleaned_data
from common.web.pagination import get_page
from mining.forms import DateOrderForm, LiteratureRunForm, NotesRunForm, RunForm
from mining.models import Run
from mining.services import literature, pairs, runs
from mining.services.progress import compute_run_progress
from mining.services.run_requests import request_literature_run, request_notes_run


@restrict_to_experts
def list_runs(request: AuthenticatedRequest) -> HttpResponse:
    page = get_page(request, Run.objects.filter_accessible_to(request.user).select_related("owner"))
    return render(request, "mining/list.html", {"page": page})


@restrict_to_experts
def create_notes_run(request: AuthenticatedRequest) -> HttpResponse:
    return _handle_run_form(request, NotesRunForm, request_notes_run, "mining/new_notes.html")


@restrict_to_experts
def create_literature_run(request: AuthenticatedRequest) -> HttpResponse:
    return _handle_run_form(request, LiteratureRunForm, request_literature_run, "mining/new_literature.html")


@restrict_to_experts
def show_run(request: AuthenticatedRequest, run_id: int) -> HttpResponse:
    run = get_object_or_404(Run.objects.filter_visible_to(request.user), pk=run_id)
    context: dict[str, Any] = {
        "run": run,
        "progress": compute_run_progress(run),
        "can_manage": Run.objects.filter_managed_by(request.user).filter(pk=run.pk).exists(),
        "date_order_form": DateOrderForm(),
    }
    if run.has_pairs:
        query = request.GET.get("q", "").strip()
        page = get_page(request, pairs.count_pairs_by_disease(run, request.user, query))
        context |= {
            "page": page,
            "disease_rows": pairs.add_disease_names(list(page)),
            "withheld_count": pairs.count_withheld_diseases(run, request.user),
            "is_offered": literature.is_offered(run),
        }
    return render(request, f"mining/{run.kind}_run.html", context)


@restrict_to_experts
def show_progress(request: AuthenticatedRequest, run_id: int) -> HttpResponse:
    """Render the progress bar that the run's page polls, or reload that page if the run has ended or stopped."""
    run = get_object_or_404(Run.objects.filter_visible_to(request.user), pk=run_id)
    progress = compute_run_progress(run)
    if not run.is_active or progress.is_stopped:
        return HttpResponseClientRefresh()
    return render(request, "mining/run.html#progress", {"run": run, "progress": progress})


@require_POST
@restrict_to_experts
def set_date_order(request: AuthenticatedRequest, run_id: int) -> HttpResponse:
    run = get_object_or_404(Run, owner=request.user, pk=run_id)
    date_order = get_cleaned_data(request, DateOrderForm)["dates"]
    runs.set_date_order(run=run, date_order=date_order, actor=request.user)
    return redirect(run)


@require_POST
@restrict_to_experts
def resume_run(request: AuthenticatedRequest, run_id: int) -> HttpResponse:
    run = _get_managed_run(request, run_id)
    runs.resume_run(run=run, actor=request.user)
    return redirect(run)


@require_POST
@restrict_to_experts
def delete_run(request: AuthenticatedRequest, run_id: int) -> HttpResponse:
    runs.delete_run(run=_get_managed_run(request, run_id), actor=request.user)
    messages.success(request, "The run and its files were deleted.")
    return redirect("mining:list")


@require_POST
@restrict_to_experts
def set_offered(request: AuthenticatedRequest, run_id: int) -> HttpResponse:
    run = _get_managed_run(request, run_id)
    literature.set_offered(run=run, offered=request.POST.get("offered") == "yes", actor=request.user)
    return redirect(run)


def _get_managed_run(request: AuthenticatedRequest, run_id: int) -> Run:
    return get_object_or_404(Run.objects.filter_managed_by(request.user), pk=run_id)


def _handle_run_form(
    request: AuthenticatedRequest,
    form_class: type[RunForm],
    request_run: Callable[[Mapping[str, Any], User], Run],
    template_name: str,
) -> HttpResponse:
    """Redirect to the run that `request_run` starts from a valid form, or else render the form."""
    form = bind_form(request, form_class)
    if form.is_valid():
        with catch_form_errors(form):
            return redirect(request_run(form.cleaned_data, request.user))
    return render(request, template_name, {"form": form})
