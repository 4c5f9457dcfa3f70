"""Pages for a study's cases, its univariate filter and its leak review."""

from django.contrib import messages
from django.forms import model_to_dict
from django.http import HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from accounts.services.access import AuthenticatedRequest
from common.web.forms import bind_form, catch_form_errors, get_cleaned_data
from common.web.pagination import get_page
from screening import forms
from screening.models import Feature, Study
from screening.services import cases, features, studies
from screening.services.access import Role, get_study_object
from screening.views.base import render_study_page

FEATURE_PAGE_SIZE = 100
LEAK_PAGE_SIZE = 200


def show_cases(request: AuthenticatedRequest, pk: int) -> HttpResponse:
    """Show a study's cases and definition. A POST updates the definition."""
    required_role = Role.ANALYST if request.method == "POST" else Role.REVIEWER
    study = get_study_object(Study, request.user, pk, required_role)
    form = bind_form(request, forms.StudyForm, initial=model_to_dict(study))
    if form.is_valid():
        with catch_form_errors(form):
            studies.update_study(study=study, actor=request.user, **form.cleaned_data)
            return redirect(study)
        # The failed update has modified the instance.
        study.refresh_from_db()
    context = {
        "step": "cases",
        "form": form,
        "page": get_page(request, cases.open_case_list(study, request.user)),
        "case_counts": cases.count_cases(study),
    }
    return render_study_page(request, "screening/cases.html", study, context)


@require_POST
def delete_study(request: AuthenticatedRequest, pk: int) -> HttpResponse:
    study = get_study_object(Study, request.user, pk, Role.ANALYST)
    studies.delete_study(study=study, actor=request.user)
    return redirect(study.extract)


@require_POST
def start_filter(request: AuthenticatedRequest, pk: int) -> HttpResponse:
    study = get_study_object(Study, request.user, pk, Role.ANALYST)
    studies.start_filter(study=study, actor=request.user)
    return redirect("screening:filter", pk)


def show_filter(request: AuthenticatedRequest, pk: int) -> HttpResponse:
    """Show the features that passed the filter or match the profile. A POST saves the changed checkboxes."""
    study = get_study_object(Study, request.user, pk, Role.ANALYST)
    if request.method == "POST":
        _save_posted_decisions(request, study, include_unchanged=False)
        return redirect(request.get_full_path())
    visible_features = features.list_features(study).exclude(selected=False, sign="")
    field_names = visible_features.order_by("field").values_list("field", flat=True).distinct()
    selected_field = request.GET.get("field", "")
    if selected_field:
        visible_features = visible_features.filter(field=selected_field)
    context = {
        "page": get_page(request, visible_features, FEATURE_PAGE_SIZE),
        "field_names": field_names,
        "selected_field": selected_field,
    }
    return render_study_page(request, "screening/filter.html", study, context)


def show_leaks(request: AuthenticatedRequest, pk: int) -> HttpResponse:
    """Show the suspected leaks. A POST saves a decision on every feature of the page."""
    study = get_study_object(Study, request.user, pk, Role.ANALYST)
    if request.method == "POST":
        _save_posted_decisions(request, study, include_unchanged=True)
        return redirect(request.get_full_path())
    leaks = features.list_suspected_leaks(study)
    context = {
        "page": get_page(request, leaks, LEAK_PAGE_SIZE),
        "undecided_count": sum(1 for leak in leaks if leak.decision == Feature.Decision.UNDECIDED),
    }
    return render_study_page(request, "screening/leaks.html", study, context)


def _save_posted_decisions(request: AuthenticatedRequest, study: Study, *, include_unchanged: bool) -> None:
    """Save each displayed feature as a leak if its checkbox is checked, and as retained if it is not."""
    cleaned_data = get_cleaned_data(request, forms.FeatureDecisionsForm)
    displayed_indices = set(cleaned_data["displayed"])
    checked_indices = set(cleaned_data["leaks"])
    decisions = {}
    for feature in study.features.all():
        # A defining feature's checkbox is disabled, so the browser does not submit it.
        is_leak = feature.number in checked_indices or feature.defines_cases
        is_changed = is_leak != feature.is_excluded
        if feature.number in displayed_indices and (is_changed or include_unchanged):
            decisions[feature.number] = Feature.Decision.LEAK if is_leak else Feature.Decision.KEEP
    features.save_feature_decisions(study=study, decisions=decisions, actor=request.user)
    messages.success(request, "Your decisions are saved.")
