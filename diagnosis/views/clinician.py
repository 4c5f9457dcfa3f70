"""The clinician's page, which posts its findings on every change and stores them only in a saved case."""

import json
from dataclasses import replace
from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST

from accounts.services.access import AuthenticatedRequest, restrict_to_experts
from common.errors import DomainError
from common.web.downloads import build_file_response, build_table_response
from common.web.pagination import get_page
from diagnosis.core.collaborative import FUSION_LABELS, NEIGHBOURHOOD_LABELS
from diagnosis.core.explanation import TermRelation
from diagnosis.core.patients import PatientRecord, resolve_patient
from diagnosis.core.phenopacket import build_phenopacket
from diagnosis.models import Cohort
from diagnosis.serializers import DiagnoseSerializer, build_patient_record, build_ranking_options
from diagnosis.services import cases
from diagnosis.services.explanations import SOURCE_LABELS, build_ranking_table, explain_ranking
from diagnosis.services.ranking import (
    DISCLAIMER,
    METHOD_LABELS,
    Ranker,
    RankingOptions,
    RankingResult,
    require_ranking_access,
)
from ontology.services.queries import get_current_release

MAX_GRID_COLUMNS = 10
MIN_DISPLAYED_FREQUENCY = 0.01


@restrict_to_experts
def show_diagnosis_form(request: AuthenticatedRequest, case_id: int | None = None) -> HttpResponse:
    require_ranking_access(request.user)
    case = get_object_or_404(request.user.saved_cases, pk=case_id) if case_id is not None else None
    cohorts = Cohort.objects.filter_granted_to(request.user).only("name")
    cohort_ids = [cohort.pk for cohort in cohorts]
    options = RankingOptions(**case.options) if case else RankingOptions(cohorts=cohort_ids)
    if not set(options.cohorts).issubset(cohort_ids):
        messages.warning(request, "This case was saved with a cohort that you no longer have. It is ranked without.")
    context = {
        "case": case,
        "findings": cases.serialize_case_findings(case) if case else None,
        "options": options,
        "cohorts": cohorts,
        "methods": METHOD_LABELS,
        "fusions": FUSION_LABELS,
        "neighbourhoods": NEIGHBOURHOOD_LABELS,
        "disclaimer": DISCLAIMER,
    }
    return render(request, "diagnosis/diagnose.html", context)


def _parse_diagnosis_form(request: AuthenticatedRequest) -> tuple[PatientRecord, RankingOptions]:
    """Return the posted patient and options, or raise `DomainError` for the first invalid field."""
    data: dict[str, Any] = {name: value for name, value in request.POST.items() if value}
    data |= {name: request.POST.getlist(name) for name in ("observed", "excluded", "cohorts")}
    data["use_crowd"] = "use_crowd" in data
    serializer = DiagnoseSerializer(data=data)
    if not serializer.is_valid():
        field_name, errors = next(iter(serializer.errors.items()))
        message = errors[0] if isinstance(errors, list) else "not valid."
        raise DomainError(f"{field_name.capitalize()}: {message}")
    return build_patient_record(serializer.validated_data), build_ranking_options(serializer.validated_data)


@require_POST
@restrict_to_experts
def show_ranking(request: AuthenticatedRequest) -> HttpResponse:
    """Render the results panel. A validation error replaces the ranking, so that a stale one is never displayed."""
    try:
        record, options = _parse_diagnosis_form(request)
    except DomainError as error:
        return render(request, "diagnosis/results.html", {"error": error})
    result = explain_ranking(Ranker(options, viewer=request.user), record)
    _add_display_fields(result)
    context = {"result": result, "grid": _build_match_grid(result), "options": options}
    return render(request, "diagnosis/results.html", context)


def _add_display_fields(result: RankingResult) -> None:
    """Add the labels and counts that results.html needs to `result`."""
    for disease in result["diseases"]:
        for match in disease["matches"] + disease["against"]:
            match["source_labels"] = {source: SOURCE_LABELS[source] for source in match["sources"]}
        relations = [match["relation"] for match in disease["matches"]]
        disease["related_count"] = relations.count(TermRelation.RELATED)
        disease["explained_count"] = len(relations) - disease["related_count"]
    for finding in result["next_findings"]:
        finding["frequencies_by_rank"] = [
            (rank, frequency)
            for rank, frequency in enumerate(finding["chances"], 1)
            if frequency >= MIN_DISPLAYED_FREQUENCY
        ]


def _build_match_grid(result: RankingResult) -> list[dict[str, Any]]:
    """Return a row for each finding, whose `cells` has its match, or None, for each of the top diseases."""
    columns = [
        {match["id"]: match for match in disease["matches"] + disease["against"]}
        for disease in result["diseases"][:MAX_GRID_COLUMNS]
    ]
    return [
        finding | {"is_excluded": status == "excluded", "cells": [column.get(finding["id"]) for column in columns]}
        for status in ("observed", "excluded")
        for finding in result[status]
    ]


@require_POST
@restrict_to_experts
def export_case(request: AuthenticatedRequest, suffix: str) -> HttpResponseBase:
    """Return the findings as a phenopacket if `suffix` is "json", or else the ranking as a table."""
    record, options = _parse_diagnosis_form(request)
    if suffix != "json":
        result = explain_ranking(Ranker(options, viewer=request.user), record)
        return build_table_response(build_ranking_table(result), "ranking", suffix)
    ontology = get_current_release().ontology
    patient = resolve_patient(replace(record, id=record.id or "patient"), ontology)
    phenopacket = build_phenopacket(patient, ontology, author=request.user.name, created_at=timezone.now())
    return build_file_response(json.dumps(phenopacket, indent=2).encode(), "phenopacket.json")


@restrict_to_experts
def list_cases(request: AuthenticatedRequest) -> HttpResponse:
    return render(request, "diagnosis/cases.html", {"page": get_page(request, request.user.saved_cases.all())})


@require_POST
@restrict_to_experts
def delete_case(request: AuthenticatedRequest, case_id: int) -> HttpResponse:
    cases.delete_case(get_object_or_404(request.user.saved_cases, pk=case_id))
    messages.success(request, "The case is deleted.")
    return redirect("diagnosis:cases")
