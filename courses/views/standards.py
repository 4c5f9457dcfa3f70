"""Pages that show, amend and replace a disease's standard, and list the changes of the resulting regrade."""

from collections.abc import Sequence
from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from accounts.services.access import AuthenticatedRequest
from annotations.presentation.display import build_displays_by_system
from common.web.forms import get_cleaned_data
from common.web.pagination import get_page
from courses.forms.assignments import StandardChoiceForm
from courses.models import AssignmentDisease, Membership
from courses.services.access import (
    INSTRUCTOR_ROLES,
    get_assignment_disease,
    get_regrade,
    get_visible_participations,
    is_limited_to_sections,
)
from courses.services.grading import candidate_terms, regrades
from courses.services.grading.scoring import get_standard_findings
from ontology.services.serialization import serialize_term_labels

CANDIDATE_PAGE_SIZE = 20


def _build_standard_context(assignment_disease: AssignmentDisease, staff: Membership) -> dict[str, Any]:
    """Return the template context that the standard's page and the regrade page share."""
    return {
        "staff": staff,
        "assignment": assignment_disease.assignment,
        "assignment_disease": assignment_disease,
        "can_change_standard": not is_limited_to_sections(staff),
    }


def _build_regrade_context(
    request: AuthenticatedRequest,
    assignment_disease: AssignmentDisease,
    staff: Membership,
    changes: Sequence[regrades.RegradeChange],
    accepted_term_ids: Sequence[str],
) -> dict[str, Any]:
    """Return the regrade page's context, with those of `changes` whose students `staff` can see."""
    labelled_changes = regrades.label_changes(changes, assignment_disease, staff)
    grade_deltas = [(change.mark_after or 0) - (change.mark_before or 0) for _, change in labelled_changes]
    return _build_standard_context(assignment_disease, staff) | {
        "page": get_page(request, labelled_changes),
        "terms": serialize_term_labels(assignment_disease.assignment.release.ontology, accepted_term_ids),
        "increased_count": sum(1 for delta in grade_deltas if delta > 0),
        "decreased_count": sum(1 for delta in grade_deltas if delta < 0),
        "unchanged_count": grade_deltas.count(0),
    }


def show_standard(request: AuthenticatedRequest, assignment_disease_id: int) -> HttpResponse:
    """Show the disease's standard, the submitted terms that it lacks, and its regrades."""
    assignment_disease, staff = get_assignment_disease(request.user, assignment_disease_id)
    standard = assignment_disease.standard
    release = assignment_disease.assignment.release
    participations = get_visible_participations(staff, assignment_disease.assignment)
    candidates = candidate_terms.list_candidate_terms(assignment_disease, participations) if standard else []
    page = get_page(request, candidates, CANDIDATE_PAGE_SIZE)
    candidate_terms.add_candidate_evidence(page, assignment_disease, participations)
    context = _build_standard_context(assignment_disease, staff) | {
        "groups": build_displays_by_system(get_standard_findings(standard, release), release.ontology),
        "page": page,
        "regrades": assignment_disease.regrades.defer("changes").select_related("actor").order_by("-pk"),
        "form": StandardChoiceForm(user=request.user, assignment_disease=assignment_disease),
    }
    return render(request, "courses/assignment/standard.html", context)


def accept_terms(request: AuthenticatedRequest, assignment_disease_id: int) -> HttpResponse:
    """Preview the regrade that accepting each `term` into the standard would cause. A POST accepts the terms."""
    assignment_disease, staff = get_assignment_disease(request.user, assignment_disease_id)
    if request.method == "POST":
        term_ids = request.POST.getlist("term")
        regrade = regrades.accept_terms(assignment_disease=assignment_disease, staff=staff, terms=term_ids)
        messages.success(request, "The standard is amended, and everyone is regraded.")
        return redirect(regrade)
    term_ids = request.GET.getlist("term")
    if not term_ids:
        messages.error(request, "Choose at least one term to accept.")
        return redirect("courses:standard", assignment_disease_id)
    changes = regrades.preview_term_acceptance(assignment_disease=assignment_disease, staff=staff, terms=term_ids)
    context = _build_regrade_context(request, assignment_disease, staff, changes, term_ids)
    return render(request, "courses/assignment/regrade.html", context)


@require_POST
def replace_standard(request: AuthenticatedRequest, assignment_disease_id: int) -> HttpResponse:
    assignment_disease, staff = get_assignment_disease(request.user, assignment_disease_id, INSTRUCTOR_ROLES)
    cleaned_data = get_cleaned_data(
        request, StandardChoiceForm, user=request.user, assignment_disease=assignment_disease
    )
    regrade = regrades.replace_standard(
        assignment_disease=assignment_disease, staff=staff, standard_choice=cleaned_data["standard"]
    )
    return redirect(regrade)


def show_regrade(request: AuthenticatedRequest, regrade_id: int) -> HttpResponse:
    """List each score and grade before and after the regrade. A POST undoes the regrade."""
    regrade, staff = get_regrade(request.user, regrade_id)
    if request.method == "POST":
        inverse_regrade = regrades.undo_regrade(regrade=regrade, staff=staff)
        messages.success(request, "The earlier standard is back, and everyone is regraded.")
        return redirect(inverse_regrade)
    assignment_disease = regrade.assignment_disease
    changes = regrades.list_regrade_changes(regrade)
    context = _build_regrade_context(request, assignment_disease, staff, changes, regrade.accepted_terms) | {
        "regrade": regrade,
        "is_latest_regrade": not assignment_disease.regrades.filter(pk__gt=regrade_id).exists(),
    }
    return render(request, "courses/assignment/regrade.html", context)
