"""Running a whole study from files to files, with the default at every step that an expert would review."""

import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

from filelock import FileLock, Timeout

from common.errors import DomainError, FileFormatError
from common.files.large.files import list_table_files
from common.files.progress import ProgressCallback
from ontology.models import Disease
from screening.core.analysis import FeatureStatistics, StudyAnalysis
from screening.core.feature_extraction import count_features
from screening.core.label_leakage import DEFINITION_RULE, MANUAL_RULE
from screening.core.queries import find_cases, find_matching_features
from screening.core.ranking import Ranking, rank_patients
from screening.core.searches import parse_searches
from screening.core.sharding import split_extract
from screening.core.store import ExtractStore
from screening.core.study import TrainingOptions
from screening.models import ensure_extracts_directory
from screening.services import disease_metadata
from screening.services.batch_output import write_output_files

SCRATCH_DIRECTORY_PREFIX = "command-"

type NoticeWriter = Callable[[str], None]


@dataclass(frozen=True)
class BatchOptions:
    definition: Sequence[str]
    training_options: TrainingOptions
    disease: Disease | None = None
    # Without a `disease`, use the one that has the name of the defining codes.
    should_infer_disease: bool = True
    mentions: Sequence[str] = ()
    tests: Sequence[str] = ()
    # Searches for features to exclude although they are not flagged, and to use although they are.
    extra_leaks: Sequence[str] = ()
    retained_features: Sequence[str] = ()
    rejected_patient_ids: frozenset[str] = frozenset()
    date_order: str = ""


def screen_extract(
    input_path: Path, options: BatchOptions, output_directory: Path, write_notice: NoticeWriter
) -> Ranking:
    """Import `input_path` into a scratch directory, rank its patients, and write the results to `output_directory`."""
    if not options.definition and options.disease is None:
        raise DomainError("Give --target, the code that marks known cases, or --disease, or both.")
    files_by_table = list_table_files(input_path)
    _ensure_writable_directory(output_directory)
    report_progress = _build_progress_callback(write_notice)
    with _create_scratch_directory() as scratch_directory:
        store = split_extract(
            files_by_table, scratch_directory, date_order=options.date_order, report_progress=report_progress
        )
        for notice in store.manifest.notices:
            write_notice(notice)
        count_features(store, report_progress)

        disease_names = disease_metadata.list_disease_names(options.disease, store, options.definition)
        options = _apply_defaults(options, store, disease_names)
        analysis = _build_analysis(store, options)
        _write_study_notices(analysis, options, write_notice)
        ranking = rank_patients(analysis, _list_leaks(analysis, options), options.training_options, report_progress)

        study_settings = {
            "disease": str(options.disease or ""),
            "method": options.training_options.method,
            "definition": list(options.definition),
            "mentions": list(options.mentions),
            "tests": list(options.tests),
        }
        title = disease_names[0] if disease_names else options.definition[0]
        write_output_files(store, ranking, output_directory, title=title, study_settings=study_settings)
    return ranking


def _ensure_writable_directory(directory: Path) -> None:
    """Create `directory`. Raise `FileFormatError` if it is not writable, before any slow step starts."""
    try:
        directory.mkdir(mode=0o700, parents=True, exist_ok=True)
        TemporaryDirectory(dir=directory).cleanup()
    except OSError as error:
        raise FileFormatError(str(directory), f"results cannot be written here ({error.strerror}).") from error


def _build_progress_callback(write_notice: NoticeWriter) -> ProgressCallback:
    """Return a callback that passes each distinct progress message to `write_notice` once."""
    written_messages = set()

    def report_progress(progress: float, message: str) -> None:
        if message not in written_messages:
            written_messages.add(message)
            write_notice(f"{message}…")

    return report_progress


@contextmanager
def _create_scratch_directory() -> Iterator[Path]:
    """Yield a temporary directory that is locked while in use, so that an unlocked one can be deleted as stale."""
    parent_directory = ensure_extracts_directory()
    with ExitStack() as exit_stack:
        with FileLock(parent_directory / "commands.lock"):
            _delete_stale_scratch_directories(parent_directory)
            directory = Path(mkdtemp(dir=parent_directory, prefix=SCRATCH_DIRECTORY_PREFIX))
            exit_stack.callback(shutil.rmtree, directory, ignore_errors=True)
            exit_stack.enter_context(FileLock(directory / "lock"))
        yield directory


def _delete_stale_scratch_directories(parent_directory: Path) -> None:
    """Delete the scratch directories of killed commands."""
    for directory in parent_directory.glob(f"{SCRATCH_DIRECTORY_PREFIX}*"):
        with suppress(Timeout), FileLock(directory / "lock", timeout=0):
            shutil.rmtree(directory, ignore_errors=True)


def _apply_defaults(options: BatchOptions, store: ExtractStore, disease_names: Sequence[str]) -> BatchOptions:
    """Return `options` with a missing `disease` and missing `mentions` derived from `disease_names`."""
    disease = options.disease
    if disease is None and options.should_infer_disease:
        disease = disease_metadata.find_disease_by_names(disease_names)
    mentions = options.mentions or disease_metadata.build_default_mentions(store, options.definition, disease_names)
    return replace(options, disease=disease, mentions=mentions)


def _build_analysis(store: ExtractStore, options: BatchOptions) -> StudyAnalysis:
    cases = find_cases(store, parse_searches(options.definition, store))
    unknown_ids = options.rejected_patient_ids - {case.patient_id for case in cases}
    if unknown_ids:
        raise DomainError(
            f"{len(unknown_ids)} of the ids given with --reject are not among the {len(cases)} cases found."
        )
    rejected_indices = {case.patient_index for case in cases if case.patient_id in options.rejected_patient_ids}
    counted_cases = [case for case in cases if case.patient_index not in rejected_indices]
    return disease_metadata.build_analysis(
        store,
        diagnosis_dates={case.patient_index: case.diagnosis_date for case in counted_cases},
        rejected_patient_indices=rejected_indices,
        definition=options.definition,
        mentions=options.mentions,
        tests=options.tests,
        disease=options.disease,
    )


def _write_study_notices(analysis: StudyAnalysis, options: BatchOptions, write_notice: NoticeWriter) -> None:
    manifest = analysis.store.manifest
    write_notice(f"{manifest.layout}: {manifest.patient_count:,} patients, {analysis.case_count:,} known cases.")
    if options.mentions:
        write_notice(f"Mentions: {', '.join(options.mentions)}")
    else:
        write_notice("The disease has no name here. Give one with --mention.")
    if options.disease:
        write_notice(f"The profile of {options.disease} matches {len(analysis.profile_signs):,} features.")


def _list_leaks(analysis: StudyAnalysis, options: BatchOptions) -> list[FeatureStatistics]:
    """Return the flagged features without `retained_features`, then `extra_leaks`. A defining code is always a leak."""
    retained_indices = _resolve_feature_searches(analysis.store, options.retained_features)
    leaks = []
    for feature in analysis.examine_features():
        is_retained = feature.index in retained_indices and DEFINITION_RULE not in feature.flags
        if feature.flags and not is_retained:
            leaks.append(feature)
    extra_indices = _resolve_feature_searches(analysis.store, options.extra_leaks) - {leak.index for leak in leaks}
    for feature in analysis.describe_features(extra_indices):
        leaks.append(replace(feature, flags={MANUAL_RULE: "It was named with --leak."}))
    return leaks


def _resolve_feature_searches(store: ExtractStore, lines: Sequence[str]) -> set[int]:
    """Return the indices of the features that match `lines`. Raise `DomainError` for a line that matches none."""
    feature_indices = set()
    for search in parse_searches(lines, store):
        matching_indices = find_matching_features(store, [search])
        if not matching_indices:
            raise DomainError(f"No feature of this extract has the code or name “{search.raw_text}”.")
        feature_indices.update(matching_indices)
    return feature_indices
