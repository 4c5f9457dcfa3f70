"""Writing the five output files of the `screen` command."""

import codecs
import json
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from common.files.large.database import build_parquet_sql, connect_duckdb, quote_sql_literal
from common.files.tables import Cell, write_csv
from screening.core.exports import build_candidate_rows, build_feature_rows
from screening.core.outcomes import build_demographic_tables
from screening.core.ranking import JsonObject, Ranking
from screening.core.store import ExtractStore
from screening.core.study import GROUPS, KNOWN_CASE
from screening.services.reports import render_evaluation_charts, render_report

# Prefixes an apostrophe to an id that a spreadsheet would evaluate as a formula.
ESCAPED_PATIENT_ID_SQL = r"regexp_replace(patient_id, '^([=+@]|-.*\D)', '''\1')"


def write_output_files(
    store: ExtractStore, ranking: Ranking, output_directory: Path, *, title: str, study_settings: JsonObject
) -> None:
    _write_csv_file(output_directory / "candidates.csv", build_candidate_rows(ranking.candidates))
    _write_csv_file(output_directory / "features.csv", build_feature_rows(ranking.features))
    report = render_report(
        title=title,
        study_settings=study_settings,
        results=ranking.results,
        features=ranking.features,
        charts=render_evaluation_charts(ranking.results),
        tables=build_demographic_tables(ranking.candidates),
    )
    (output_directory / "report.html").write_bytes(report)
    (output_directory / "report.json").write_text(json.dumps(study_settings | ranking.results, indent=1))
    _write_scores(store, ranking, output_directory / "scores.csv")


def _write_csv_file(path: Path, rows: Iterable[Sequence[Cell]]) -> None:
    # Scripts read these files, and most would treat a byte-order mark as part of the first heading.
    path.write_bytes(write_csv(rows).removeprefix(codecs.BOM_UTF8))


def _write_scores(store: ExtractStore, ranking: Ranking, path: Path) -> None:
    """Write the id, score and group of every patient except the known cases, by descending score."""
    columns = {"patient": np.arange(len(ranking.scores)), "score": ranking.scores, "group_index": ranking.group_indices}
    with connect_duckdb(store.directory) as database:
        database.register("scores", columns)
        database.execute(f"""
            COPY (
                SELECT {ESCAPED_PATIENT_ID_SQL} AS patient_id, round(score::DOUBLE, 4) AS score,
                    {list(GROUPS)}[group_index + 1] AS "group"
                FROM scores JOIN {build_parquet_sql(store.patients_file)} USING (patient)
                WHERE "group" != '{KNOWN_CASE}' ORDER BY scores.score DESC, patient
            ) TO {quote_sql_literal(path.resolve())} (HEADER)""")
