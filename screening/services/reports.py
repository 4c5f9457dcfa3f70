"""A run's charts, formatted metrics, self-contained HTML report and exports."""

from collections.abc import Sequence
from dataclasses import asdict

from django.http import FileResponse
from django.template.loader import render_to_string
from django.utils import timezone

from accounts.models import User
from common.errors import ConflictError, NotFoundError
from common.web.charts import render_line_chart
from common.web.downloads import build_file_response, build_table_response
from screening.core import exports
from screening.core.evaluation import METRIC_LABELS
from screening.core.label_leakage import format_flags
from screening.core.outcomes import SummaryTable, build_summary_tables
from screening.core.ranking import JsonObject
from screening.models import Run, Study
from screening.services.access_log import record_extract_event
from screening.services.reviews import list_candidates

# Each curve's title, x-axis label and y-axis label.
CURVE_LABELS = {
    "roc": ("ROC curve", "False-positive rate", "Share of cases found"),
    "precision_recall": ("Precision and recall", "Recall", "Precision"),
}
SERIES_NAME = "Mean of ten folds"


def render_evaluation_charts(results: JsonObject) -> list[JsonObject]:
    """Return the curves of `results` as charts for `web/chart.html`, each with a band that spans the ten folds."""
    if not results["evaluation"]:
        return []
    charts = []
    for curve_name, (title, x_label, y_label) in CURVE_LABELS.items():
        curve = results["evaluation"][curve_name]
        chart = render_line_chart(
            title,
            {SERIES_NAME: (curve["x"], curve["y"])},
            bands={SERIES_NAME: (curve["low"], curve["high"])},
            x_label=x_label,
            y_label=y_label,
            x_range=(0, 1),
            y_range=(0, 1.02),
            show_diagonal=curve_name == "roc",
        )
        charts.append(asdict(chart))
    return charts


def format_metrics(results: JsonObject | None) -> list[dict[str, str]]:
    """Return the `label`, `mean`, `sd` and `chance` of each metric as text, if `results` has a cross-validation."""
    if not results or not results["evaluation"]:
        return []
    metrics = []
    for metric_name, label in METRIC_LABELS.items():
        statistics = results["evaluation"]["metrics"][metric_name]
        metrics.append({"label": label} | {name: _format_metric_value(value) for name, value in statistics.items()})
    return metrics


def render_report(
    *,
    title: str,
    study_settings: JsonObject,
    results: JsonObject,
    features: Sequence[JsonObject],
    charts: Sequence[JsonObject],
    tables: Sequence[SummaryTable],
) -> bytes:
    """Return one HTML file with the study's settings, metrics and features. It contains no patient id."""
    context = {
        "title": title,
        "study_settings": study_settings,
        "results": results,
        "features": [feature | {"flag_text": format_flags(feature["flags"])} for feature in features],
        "tables": tables,
        "metrics": format_metrics(results),
        "charts": charts,
        "today": timezone.now(),
    }
    return render_to_string("screening/report.html", context).encode()


def summarise_reviews(study: Study, viewer: User) -> list[SummaryTable]:
    return build_summary_tables(list_candidates(study, viewer), prevalence_denominator=study.prevalence_denominator)


def build_export_response(study: Study, name: str, suffix: str, viewer: User) -> FileResponse:
    """Return the export `name` of the study's active run in the format `suffix`, and record it in the access log."""
    run = study.run
    if run is None or run.results is None:
        raise ConflictError("Train a model first.")
    file_stem = f"study-{study.pk}-{name}"
    if name == "report" and suffix == "html":
        response = build_file_response(_render_study_report(study, run, run.results, viewer), f"{file_stem}.html")
    else:
        response = build_table_response(_build_export_rows(study, run, name, viewer), file_stem, suffix)
    record_extract_event(viewer, "exported", study, study.extract, file=f"{name}.{suffix}")
    return response


def _format_metric_value(value: float) -> str:
    return f"{value:.3g}" if value < 0.1 else f"{value:.3f}"


def _render_study_report(study: Study, run: Run, results: JsonObject, viewer: User) -> bytes:
    study_settings = {
        "extract": study.extract.name,
        "disease": str(study.disease or ""),
        "method": run.options["method"],
        "definition": study.definition,
        "mentions": study.mentions,
        "tests": study.tests,
    }
    return render_report(
        title=study.name,
        study_settings=study_settings,
        results=results,
        features=run.features,
        charts=run.charts,
        tables=summarise_reviews(study, viewer),
    )


def _build_export_rows(study: Study, run: Run, name: str, viewer: User) -> exports.RowIterator:
    if name == "candidates":
        return exports.build_candidate_rows(list_candidates(study, viewer), exports.REVIEW_COLUMNS)
    if name == "features":
        return exports.build_feature_rows(run.features)
    if name == "summary":
        return exports.build_summary_rows(summarise_reviews(study, viewer))
    raise NotFoundError("The exports are candidates, features and summary as csv or xlsx, and report.html.")
