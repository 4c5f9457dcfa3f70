"""Pages that publish, display, compare, withdraw and export composites."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from accounts.models import User
from accounts.services.access import AuthenticatedRequest, restrict_to_experts
from annotations.presentation.display import FindingDisplay, build_displays_by_system
from annotations.services.withheld_diseases import get_withheld_disease_ids
from common.web.forms import bind_form, catch_form_errors, get_cleaned_data
from common.web.pagination import get_page
from composite.core.published_terms import EvidenceCode, PublishedTerm
from composite.forms import PublishForm, WithdrawForm
from composite.models import Publication, Run
from composite.presentation.exports import build_export_response
from composite.services import publications
from composite.services.consents import get_credits, get_inputs_without_consent
from composite.services.exports import FORMAT_LABELS
from composite.services.review import RunReview
from composite.services.run_access import get_run
from courses.services.grading.feedback import build_diff_display


def create_publication(request: AuthenticatedRequest, run_id: int) -> HttpResponse:
    run = get_run(request.user, run_id)
    form = bind_form(request, PublishForm)
    if form.is_valid():
        with catch_form_errors(form):
            publication = publications.publish_composite(run=run, actor=request.user, **form.cleaned_data)
            messages.success(request, f"Version {publication.version} is now part of the disease’s profile.")
            return redirect(publication)
    return render(request, "composite/publish.html", {"form": form, **_build_preview_context(run, request.user)})


def _build_preview_context(run: Run, user: User) -> dict[str, Any]:
    """Return what publishing `run` would publish, and how that differs from the current version."""
    review = RunReview(run)
    terms = review.build_published_terms()
    explicit_terms = [term for term in terms if not term.is_implied]
    confirmed_terms = [term for term in explicit_terms if term.evidence_code != EvidenceCode.VOTES]
    findings = [term.finding for term in explicit_terms]
    context = {
        "run": run,
        "digest": publications.compute_terms_digest(terms),
        "blocking_reason": publications.find_blocking_reason(review),
        "groups": build_displays_by_system(findings, review.ontology),
        "term_count": len(explicit_terms),
        "confirmed_count": len(confirmed_terms),
        "credits": get_credits(run) if run.consented_only else None,
    }
    if current_publication := publications.get_current_publications(user).filter(disease=run.disease).first():
        changes = publications.compute_changes_since(current_publication, findings, review.ontology)
        context["current_publication"] = current_publication
        context["changes"] = build_diff_display(changes, review.ontology)
    return context


def list_publications(request: AuthenticatedRequest) -> HttpResponse:
    context = {
        "page": get_page(request, publications.get_visible_publications(request.user).defer("content")),
        "format_labels": FORMAT_LABELS,
        "has_withheld_diseases": bool(get_withheld_disease_ids(request.user)),
    }
    return render(request, "composite/publications.html", context)


def show_publication(request: AuthenticatedRequest, disease_id: str, version: int) -> HttpResponse:
    user = request.user
    publication = publications.get_publication(user, disease_id, version)
    context = {
        "publication": publication,
        "groups": _group_terms_by_system(publication),
        "versions": publications.get_visible_publications(user).filter(disease=publication.disease).defer("content"),
        "credits": get_credits(publication.run),
        "withdrawn_consent_count": get_inputs_without_consent(publication.run).count() if user.is_expert else 0,
        "format_labels": FORMAT_LABELS,
        "withdraw_form": WithdrawForm() if publications.can_withdraw_publication(user, publication) else None,
    }
    return render(request, "composite/publication.html", context)


def _group_terms_by_system(publication: Publication) -> dict[str, list[tuple[FindingDisplay, PublishedTerm]]]:
    term_by_id = {term.finding.term: term for term in publication.list_terms()}
    findings = (term.finding for term in term_by_id.values())
    groups = {}
    for system_name, displays in build_displays_by_system(findings, publication.release.ontology).items():
        groups[system_name] = [(display, term_by_id[display.finding.term]) for display in displays]
    return groups


def show_comparison(request: AuthenticatedRequest, disease_id: str, version: int, other: int) -> HttpResponse:
    older = publications.get_publication(request.user, disease_id, min(version, other))
    newer = publications.get_publication(request.user, disease_id, max(version, other))
    ontology = newer.release.ontology
    changes = publications.compute_changes_since(older, newer.findings, ontology)
    context = {"old": older, "new": newer, "changes": build_diff_display(changes, ontology)}
    return render(request, "composite/compare.html", context)


@require_POST
@restrict_to_experts
def create_withdrawal(request: AuthenticatedRequest, disease_id: str, version: int) -> HttpResponse:
    publication = publications.get_publication(request.user, disease_id, version)
    # A permission error takes precedence over an invalid form.
    publications.require_withdrawal_permission(request.user, publication)
    reason = get_cleaned_data(request, WithdrawForm)["reason"]
    publications.withdraw_publication(publication=publication, actor=request.user, reason=reason)
    return redirect(publication)


@restrict_to_experts
def download_export(request: AuthenticatedRequest) -> HttpResponseBase:
    return build_export_response(request.user, request.GET)
