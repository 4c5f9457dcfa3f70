"""The page, charts and exports of a cohort's evaluation."""

from typing import Any

import numpy as np
from django.http import Http404, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from accounts.services.access import AuthenticatedRequest, restrict_to_experts
from common.web.charts import SvgChart, render_bar_chart, render_line_chart
from common.web.downloads import build_table_response
from common.web.pagination import get_page
from diagnosis.core.collaborative import LITERATURE, NEAREST, NEIGHBOURHOOD_LABELS
from diagnosis.core.matching import EXACT, MATCHING_LABELS
from diagnosis.core.similarity import MEASURE_LABELS
from diagnosis.models import Cohort, Evaluation
from diagnosis.services import evaluations

TABLE_BUILDERS = {"combinations": evaluations.build_configuration_table, "diseases": evaluations.build_disease_table}
CURVE_NAMES = [f"{metric}-{kind}" for metric in ("error", "precision") for kind in NEIGHBOURHOOD_LABELS]
DISEASES_PER_PAGE = 20
F_MEASURE_COLUMN = 2  # In a row of a report's `by_disease`, after precision and recall.

type JsonObject = dict[str, Any]


@require_POST
@restrict_to_experts
def start_evaluation(request: AuthenticatedRequest, cohort_id: int) -> HttpResponse:
    cohort = get_object_or_404(Cohort.objects.filter_granted_to(request.user), pk=cohort_id)
    return redirect(evaluations.start_cohort_evaluation(cohort=cohort, actor=request.user))


def _get_granted_evaluation(request: AuthenticatedRequest, evaluation_id: int) -> Evaluation:
    return get_object_or_404(Evaluation.objects.filter_granted_to(request.user), pk=evaluation_id)


def _build_selection_context(request: AuthenticatedRequest, report: JsonObject) -> JsonObject:
    """Select a matching and a configuration by the query string. The default is exact matching and its highest MAP."""
    matching_labels = {matching["kind"]: MATCHING_LABELS[matching["kind"]] for matching in report["matchings"]}
    requested_matching = request.GET.get("matching", "")
    selected_matching = requested_matching if requested_matching in matching_labels else EXACT
    rows = [
        {
            **configuration,
            "index": str(index),
            "labels": evaluations.get_configuration_labels(configuration),
            "metrics": configuration[selected_matching],
        }
        for index, configuration in enumerate(report["combinations"])
    ]
    best_row = max(rows, key=lambda row: (row["metrics"]["map"], row["fusion"] == LITERATURE))
    return {
        "matching_labels": matching_labels,
        "selected_matching": selected_matching,
        "rows": rows,
        "best_row": best_row,
        "selected_row": next((row for row in rows if row["index"] == request.GET.get("combination")), best_row),
    }


@restrict_to_experts
def show_evaluation(request: AuthenticatedRequest, evaluation_id: int) -> HttpResponse:
    evaluation = _get_granted_evaluation(request, evaluation_id)
    context: JsonObject = {"evaluation": evaluation, "report": evaluation.report}
    if report := evaluation.report:
        context |= _build_selection_context(request, report)
        disease_rows = list(zip(report["diseases"], context["selected_row"]["metrics"]["by_disease"], strict=True))
        disease_rows.sort(key=lambda row: -row[1][F_MEASURE_COLUMN])
        context |= {"curve_names": CURVE_NAMES, "page": get_page(request, disease_rows, DISEASES_PER_PAGE)}
    return render(request, "diagnosis/evaluation.html", context)


@restrict_to_experts
def show_chart(request: AuthenticatedRequest, evaluation_id: int, chart_name: str) -> HttpResponse:
    """Render one chart. Rendering is slow, so the page requests each chart after it has loaded."""
    report = _get_granted_evaluation(request, evaluation_id).report
    if not report or chart_name not in (*CURVE_NAMES, "diseases"):
        raise Http404
    selection = _build_selection_context(request, report)
    selected_row = selection["selected_row"]
    metric, _, neighbourhood_kind = chart_name.partition("-")
    if metric == "precision":
        results = _get_results_by_measure(report, neighbourhood_kind, selected_row["fusion"])
        chart = _render_precision_recall_chart(results, neighbourhood_kind, selection["selected_matching"])
    elif metric == "error":
        results = _get_results_by_measure(report, neighbourhood_kind, selected_row["fusion"])
        chart = _render_error_chart(results, neighbourhood_kind, report["settings"][neighbourhood_kind])
    else:
        chart = _render_f_measure_histogram(selected_row, selection["matching_labels"])
    return render(request, "web/chart.html", {"chart": chart})


def _get_results_by_measure(report: JsonObject, neighbourhood_kind: str, fusion: str) -> dict[str, JsonObject]:
    return {
        MEASURE_LABELS[configuration["measure"]]: configuration
        for configuration in report["combinations"]
        if configuration["neighbourhood"] == neighbourhood_kind and configuration["fusion"] == fusion
    }


def _render_precision_recall_chart(
    results_by_measure: dict[str, JsonObject], neighbourhood_kind: str, matching: str
) -> SvgChart:
    series = {}
    for measure_label, result in results_by_measure.items():
        metrics = result[matching]
        series[f"{measure_label} ({metrics['area']:.2f})"] = (metrics["recall"], metrics["precision"])
    title = f"{NEIGHBOURHOOD_LABELS[neighbourhood_kind]}: precision and recall, with the area"
    return render_line_chart(title, series, x_label="Recall", y_label="Precision", x_range=(0, 1.02))


def _render_error_chart(
    results_by_measure: dict[str, JsonObject], neighbourhood_kind: str, parameter_grid: list[float]
) -> SvgChart:
    # Thresholds need a logarithmic scale: the error at a low one is a hundred times that at a useful one.
    is_linear = neighbourhood_kind == NEAREST
    x_label = "k" if is_linear else "t"
    y_label = "RMSE" if is_linear else "ln(1 + RMSE)"
    series = {}
    for measure_label, result in results_by_measure.items():
        errors = result["rmse"] if is_linear else np.log1p(result["rmse"]).tolist()
        series[f"{measure_label}, {x_label} = {result['chosen']}"] = (parameter_grid, errors)
    title = f"{NEIGHBOURHOOD_LABELS[neighbourhood_kind]}: error"
    return render_line_chart(title, series, x_label=x_label, y_label=y_label)


def _render_f_measure_histogram(configuration: JsonObject, matching_labels: dict[str, str]) -> SvgChart:
    bin_edges = np.linspace(0, 1, 6)
    series = {}
    for matching, label in matching_labels.items():
        f_measures = [metrics[F_MEASURE_COLUMN] for metrics in configuration[matching]["by_disease"]]
        disease_counts, _ = np.histogram(f_measures, bin_edges)
        series[label] = disease_counts.tolist()
    bin_labels = [f"{lower_edge:.1f}–{lower_edge + 0.2:.1f}" for lower_edge in bin_edges[:-1]]
    return render_bar_chart("Diseases by F measure", bin_labels, series, x_label="F measure", y_label="Diseases")


@restrict_to_experts
def export_table(request: AuthenticatedRequest, evaluation_id: int, table_name: str, suffix: str) -> HttpResponseBase:
    evaluation = _get_granted_evaluation(request, evaluation_id)
    if table_name not in TABLE_BUILDERS or not evaluation.report:
        raise Http404
    rows = TABLE_BUILDERS[table_name](evaluation.report)
    return build_table_response(rows, f"evaluation-{evaluation.pk}-{table_name}", suffix)
