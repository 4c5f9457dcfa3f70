"""Pages with one patient's chart and its review form. Searches are posted, so that no URL or log contains them."""

from dataclasses import asdict
from typing import Any

from django.contrib import messages
from django.forms import model_to_dict
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from accounts.services.access import AuthenticatedRequest
from common.web.forms import bind_form, get_cleaned_data
from screening import forms
from screening.core.outcomes import LIST_LABELS
from screening.core.searches import parse_searches
from screening.core.timeline import split_text_by_matches
from screening.models import Candidate, Case
from screening.services import cases, reviews
from screening.services.access import Role, get_study_object, is_blind_reviewer
from screening.views.base import render_study_page


def review_case(request: AuthenticatedRequest, pk: int) -> HttpResponse:
    case = get_study_object(Case, request.user, pk, Role.REVIEWER)
    form = bind_form(request, forms.CaseDecisionForm, initial=model_to_dict(case))
    if form.is_valid():
        cases.save_case_decision(case=case, actor=request.user, **form.cleaned_data)
        messages.success(request, "The decision is saved.")
        return redirect(cases.find_next_unreviewed_case(case) or case.study)
    return _render_chart_page(request, "screening/case.html", case, {"form": form, "step": "cases"})


def review_candidate(request: AuthenticatedRequest, pk: int) -> HttpResponse:
    candidate = get_study_object(Candidate, request.user, pk, Role.REVIEWER)
    study = candidate.study
    candidate_reviews = reviews.list_candidate_reviews(candidate)
    user_review = candidate_reviews.filter(reviewer=request.user).first()
    initial = model_to_dict(user_review) if user_review else {}
    form = bind_form(request, forms.ChartReviewForm, group=candidate.group, initial=initial)
    if form.is_valid():
        reviews.review_chart(candidate=candidate, actor=request.user, **form.cleaned_data)
        messages.success(request, "The review is saved.")
        if next_candidate_id := reviews.find_next_unreviewed_id(candidate, request.user):
            return redirect("screening:candidate", next_candidate_id)
        return redirect("screening:lists", study.pk)
    is_blind = is_blind_reviewer(request.user, study.extract)
    context = {
        "step": "lists",
        "form": form,
        "list_label": LIST_LABELS[candidate.group],
        "other_reviews": [] if is_blind else candidate_reviews.exclude(reviewer=request.user),
        "answer_suggestions": reviews.list_answer_suggestions(study),
    }
    return _render_chart_page(request, "screening/candidate.html", candidate, context)


@require_POST
def search_chart(request: AuthenticatedRequest, pk: int, model: type[Case | Candidate]) -> HttpResponse:
    chart = get_study_object(model, request.user, pk, Role.REVIEWER)
    query = get_cleaned_data(request, forms.TimelineSearchForm)
    context = _build_timeline_context(
        request, chart, search_text=query["search"], field=query["field"], page_number=query["page"] or 1
    )
    return render(request, "screening/chart.html#timeline", context)


def _render_chart_page(
    request: AuthenticatedRequest, template_name: str, chart: Case | Candidate, context: dict[str, Any]
) -> HttpResponse:
    store = chart.study.extract.store
    # Both reads share this connection.
    with store.open_database():
        patient = store.read_patient_summaries([chart.patient])[chart.patient]
        timeline_context = _build_timeline_context(request, chart)
    dated_field_names = dict.fromkeys(field["name"] for field in store.manifest.fields if field["first"])
    chart_context = {"chart": chart, "patient": patient, "field_names": list(dated_field_names)}
    return render_study_page(request, template_name, chart.study, context | chart_context | timeline_context)


def _build_timeline_context(
    request: AuthenticatedRequest,
    chart: Case | Candidate,
    *,
    search_text: str = "",
    field: str = "",
    page_number: int = 1,
) -> dict[str, Any]:
    """Return the context of the `timeline` partial. It highlights `search_text`, or else the study's mentions."""
    search_lines = search_text.split(";") if search_text else []
    timeline = reviews.open_chart(chart, request.user, search_lines=search_lines, field=field, page_number=page_number)
    highlighted_searches = parse_searches(search_lines or chart.study.mentions, chart.study.extract.store)
    records = []
    for record in timeline.records:
        segments = {
            "name_segments": split_text_by_matches(record.name, highlighted_searches),
            "text_segments": split_text_by_matches(record.text, highlighted_searches),
        }
        records.append(asdict(record) | segments)
    return {
        "timeline": timeline,
        "records": records,
        "timeline_url": reverse(f"screening:{chart._meta.model_name}-timeline", args=[chart.pk]),
        "search_text": search_text,
        "search_field": field,
    }
