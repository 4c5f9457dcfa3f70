"""The review queue, and the page of one term's evidence."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from accounts.services.access import AuthenticatedRequest
from annotations.presentation.display import build_finding_display
from common.web.forms import bind_form, catch_form_errors, get_cleaned_data
from composite.forms import UNDO_VERDICT, AnswerForm, TermForm
from composite.models import Answer, Run
from composite.services.review import (
    VERDICTS_WITH_DETAILS,
    ReviewedTerm,
    RunReview,
    delete_term_answer,
    record_term_answer,
    resolve_phenotype_id,
)
from composite.services.run_access import get_run
from ontology.services.serialization import serialize_term


def show_queue(request: AuthenticatedRequest, run_id: int) -> HttpResponse:
    """Render the next question. A POST saves an answer first, and htmx then receives the queue with the changes."""
    run = get_run(request.user, run_id)
    review = RunReview(run)
    context: dict[str, Any] = {}
    if request.method == "POST":
        contradicted_ids = _save_posted_answer(request, run)
        if not request.htmx:
            return redirect("composite:review", run_id)
        previous_ids = review.included_ids
        review = RunReview(run)
        context |= {
            "has_new_answer": True,
            "notice": _format_contradiction_notice(run, contradicted_ids),
            "added_labels": sorted(map(review.ontology.get_label, review.included_ids - previous_ids)),
            "removed_labels": sorted(map(review.ontology.get_label, previous_ids - review.included_ids)),
        }
    context |= {"run": run, "review": review, "answered_terms": review.build_terms(reversed(review.answers))}
    if review.question:
        context |= _build_term_context(review, review.question)
    return render(request, "composite/review.html#queue" if request.htmx else "composite/review.html", context)


def edit_term(request: AuthenticatedRequest, run_id: int, term_id: str) -> HttpResponse:
    run = get_run(request.user, run_id)
    review = RunReview(run)
    term = review.build_term(resolve_phenotype_id(review.ontology, term_id))
    form = bind_form(
        request,
        TermForm,
        ontology=review.ontology,
        is_reported_absent=term.support.is_reported_absent,
        initial=_build_initial_values(term),
    )
    if form.is_valid():
        with catch_form_errors(form):
            verdict = form.cleaned_data["verdict"]
            details = form.get_details() if verdict in VERDICTS_WITH_DETAILS else None
            contradicted_ids = record_term_answer(
                run=run, term=term.id, verdict=verdict, details=details, actor=request.user
            )
            notice = _format_contradiction_notice(run, contradicted_ids)
            messages.success(request, f"Saved your answer on {term.label}. {notice}")
            return redirect(run)
    context = {"run": run, "review": review, "form": form, "related_terms": _build_related_terms(review, term.id)}
    return render(request, "composite/term.html", context | _build_term_context(review, term))


def _save_posted_answer(request: AuthenticatedRequest, run: Run) -> list[str]:
    """Save or undo the posted answer, and return the term ids of the answers that it contradicted."""
    cleaned_data = get_cleaned_data(request, AnswerForm)
    if cleaned_data["verdict"] == UNDO_VERDICT:
        delete_term_answer(run=run, term_id=cleaned_data["term"], actor=request.user)
        return []
    return record_term_answer(run=run, actor=request.user, **cleaned_data)


def _format_contradiction_notice(run: Run, contradicted_ids: list[str]) -> str:
    if not contradicted_ids:
        return ""
    labels = ", ".join(map(run.release.ontology.get_label, contradicted_ids))
    return f"This contradicts the earlier answer on {labels}, which was removed."


def _build_term_context(review: RunReview, term: ReviewedTerm) -> dict[str, Any]:
    return {
        "term": term,
        "term_details": serialize_term(review.ontology, term.id),
        "finding_display": build_finding_display(term.finding, review.ontology),
    }


def _build_initial_values(term: ReviewedTerm) -> dict[str, str | None]:
    default_verdict = Answer.Verdict.ABSENT if term.is_absent else None
    return {
        "verdict": term.answer.verdict if term.answer else default_verdict,
        "frequency": str(term.finding.parsed_frequency or ""),
        "onset": term.finding.onset,
        "references": "\n".join(term.finding.references),
    }


def _build_related_terms(review: RunReview, term_id: str) -> dict[str, list[ReviewedTerm]]:
    """Return, by heading, the parents of `term_id` that are phenotypes and its children that are candidates."""
    ontology = review.ontology
    candidate_ids = review.estimate.hierarchy.index_by_id
    parent_ids = [
        parent_id for parent_id in ontology.get_parent_ids(term_id) if ontology.is_phenotype[ontology.index[parent_id]]
    ]
    child_ids = [child_id for child_id in ontology.get_child_ids(term_id) if child_id in candidate_ids]
    return {"Broader": review.build_terms(parent_ids), "Narrower": review.build_terms(child_ids)}
