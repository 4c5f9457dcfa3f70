"""The stages of the pipeline from notes to a cohort."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, fields
from functools import partial
from pathlib import Path
from typing import Any

from common.files.progress import ProgressCallback
from diagnosis.core.patients import PatientRecord
from diagnosis.models import Cohort
from diagnosis.services import cohorts
from diagnosis.services.hierarchies import get_disease_categories
from mining.core.notes import summary
from mining.core.notes.cases import Case, find_cases
from mining.core.notes.options import NoteMiningOptions
from mining.core.notes.tables import Note, split_notes
from mining.core.rare_diseases import DiseaseLexicon
from mining.core.shards import FractionCallback, iter_shard_rows
from mining.models import Run, Shard
from mining.services import inputs, runs
from mining.services.stage_execution import EmptyResultError, StageContext

# The approximate intervals of a shard's processing time that the two passes of `find_cases` take.
PASS_PROGRESS_INTERVALS = ((0.0, 0.7), (0.7, 1.0))
MAX_BASE_NAME_LENGTH = 90

start_notes_run = partial(runs.start_run, Run.Kind.NOTES)


def build_notes_options(
    mining_options: NoteMiningOptions,
    *,
    dates: str = "",
    rare: Sequence[str] = (),
    common: Sequence[str] = (),
    replace: bool = False,
) -> dict[str, Any]:
    """Return the value of `Run.options` for a notes run."""
    options = asdict(mining_options) | {"sections": list(mining_options.sections), "dates": dates, "replace": replace}
    return options | inputs.build_rarity_options(rare, common)


def split_input(run: Run, output_directory: Path, report_progress: ProgressCallback) -> list[Path]:
    """Partition the notes of `run` into shards in `output_directory`, and return their paths."""
    paths = inputs.list_input_files(run)
    return split_notes(paths, output_directory, date_order=run.options["dates"], report_progress=report_progress)


def mine_shard(shard: Shard, result_path: Path, report_progress: FractionCallback) -> Counter[str]:
    """Write the cases in `shard` to `result_path`, and return the shard's counts."""

    def read_notes(pass_index: int) -> Iterator[Note]:
        start, end = PASS_PROGRESS_INTERVALS[pass_index]
        rows = iter_shard_rows(shard.input_path, lambda fraction: report_progress(start + (end - start) * fraction))
        return map(Note._make, rows)

    cases, counts = find_cases(read_notes, inputs.build_extractor(shard.run), _get_mining_options(shard.run))
    result_path.write_text(json.dumps(cases))
    return counts


def merge_results(context: StageContext, result_paths: list[Path], counts: Counter[str]) -> None:
    """Create the run's report and cohort from the cases in `result_paths`, or raise `EmptyResultError`."""

    def iter_cases() -> Iterator[Case]:
        for path in result_paths:
            yield from map(Case._make, json.loads(path.read_text()))

    run = context.run
    options = _get_mining_options(run)
    lexicon = inputs.get_disease_lexicon(run.release)
    context.attempt.report_progress(0.1, "Counting each disease’s patients")
    retained_ids = summary.select_shared_diseases(iter_cases(), options)
    disease_ids = {disease_id for case in iter_cases() for disease_id in case.disease_ids}
    scheme, categories_by_disease = _categorise_diseases(disease_ids, lexicon)
    run.report = summary.build_summary(iter_cases(), counts, retained_ids, options, categories_by_disease)
    run.report["scheme"] = scheme
    if not retained_ids:
        raise EmptyResultError(summary.explain_empty_result(iter_cases(), counts, options))
    context.attempt.report_progress(0.5, "Making the cohort")
    _create_run_cohort(context, summary.iter_patient_records(iter_cases(), retained_ids, lexicon))


def _get_mining_options(run: Run) -> NoteMiningOptions:
    return NoteMiningOptions(**{field.name: run.options[field.name] for field in fields(NoteMiningOptions)})


def _categorise_diseases(disease_ids: set[str], lexicon: DiseaseLexicon) -> tuple[str, dict[str, list[str]]]:
    """Return the scheme's name and each disease's categories: the site's, or organ systems if it has none."""
    categories = get_disease_categories({disease_id: lexicon.get_label(disease_id) for disease_id in disease_ids})
    if any(categories.values()):
        return "Category", {disease_id: categories.get(disease_id) or ["No category"] for disease_id in disease_ids}
    organ_systems = {disease_id: [lexicon.compute_main_organ_system(disease_id)] for disease_id in disease_ids}
    return "Main organ system", organ_systems


def _create_run_cohort(context: StageContext, records: Iterator[PatientRecord]) -> None:
    """Create a cohort of `records`, and finish the run in the same transaction."""
    run = context.run
    owner_cohorts = Cohort.objects.filter(owner=run.owner)
    replaced_cohort = owner_cohorts.filter(name=run.name).first() if run.options["replace"] else None
    name = run.name
    suffix_number = 1
    # The name may have been used since the run started, and hours of work must not be lost to that.
    while replaced_cohort is None and owner_cohorts.filter(name=name).exists():
        suffix_number += 1
        name = f"{run.name[:MAX_BASE_NAME_LENGTH]} ({suffix_number})"

    @contextmanager
    def commit_cohort() -> Iterator[None]:
        with context.commit_final_result():
            yield
            run.cohort = owner_cohorts.get(name=name)

    cohorts.create_cohort(
        name=name,
        records=records,
        owner=run.owner,
        origin=f"Mined from notes: {run.origin}",
        replaced_cohort=replaced_cohort,
        transaction_factory=commit_cohort,
    )
