"""The stages of the pipeline from literature to pairs, and the registration of pairs for diagnosis."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import batched, groupby
from operator import attrgetter
from pathlib import Path
from typing import Any

from accounts.models import User
from common.errors import ConflictError
from common.files.progress import ProgressCallback
from diagnosis.models import MinedLiterature
from diagnosis.services.literature import register_mined_literature, unregister_mined_literature
from mining.core.literature import aggregation, files
from mining.core.literature.aggregation import MinedPair
from mining.core.literature.hpoa_relation import HpoaProfile
from mining.core.literature.pairs import PairFinder
from mining.core.shards import FractionCallback
from mining.models import Pair, Run, Shard
from mining.services import inputs, runs
from mining.services.stage_execution import EmptyResultError, StageContext

INSERT_BATCH_SIZE = 2000

start_literature_run = partial(runs.start_run, Run.Kind.LITERATURE)


def build_literature_options(
    *,
    min_articles: int = 1,
    umls_licence: bool = False,
    rare: Sequence[str] = (),
    common: Sequence[str] = (),
    replace: bool = False,
) -> dict[str, Any]:
    """Return the value of `Run.options` for a literature run."""
    options = {"min_articles": min_articles, "umls_licence": umls_licence, "replace": replace}
    return options | inputs.build_rarity_options(rare, common)


def split_input(run: Run, output_directory: Path, report_progress: ProgressCallback) -> list[Path]:
    """Validate the files of `run`, and return the paths of its shards. New shards are written to `output_directory`."""
    paths = inputs.list_input_files(run)
    run.report = {"formats": files.validate_literature_files(paths, has_umls_licence=run.options["umls_licence"])}
    return files.split_literature(paths, output_directory, report_progress=report_progress)


def mine_shard(shard: Shard, result_path: Path, report_progress: FractionCallback) -> Counter[str]:
    """Write the assertions in `shard` to `result_path`, and return the shard's counts."""
    if shard.input_path.is_relative_to(shard.run.directory):
        records = files.iter_shard_records(shard.input_path, report_progress)
    else:
        records = files.iter_file_records(shard.input_path, report_progress)
    finder = PairFinder(inputs.build_extractor(shard.run))
    aggregation.write_assertions(finder.find_assertions(records), result_path, shard.number)
    return finder.counts


def merge_results(context: StageContext, result_paths: list[Path], counts: Counter[str]) -> None:
    """Save the run's pairs and report from the assertions in `result_paths`, or raise `EmptyResultError`."""
    run = context.run
    context.attempt.report_progress(0, "Merging each disease’s articles")
    with context.attempt.commit_partial_result():
        run.pairs.all().delete()  # An interrupted attempt may have saved some.

    totals = Counter[str]()
    term_ids_by_disease: defaultdict[str, list[str]] = defaultdict(list)
    with aggregation.merge_assertion_tables(result_paths, run.directory) as assertions:
        article_counts = assertions.compute_counts()
        assertion_count = article_counts.pop("assertions")
        # Pairs are not visible until the run is done, so each batch can have a short transaction.
        for pairs in batched(_build_pairs(run, assertions.iter_pairs(), totals), INSERT_BATCH_SIZE, strict=False):
            with context.attempt.commit_partial_result():
                Pair.objects.bulk_create(pairs)
            for pair in pairs:
                term_ids_by_disease[pair.disease_id].append(pair.term)
            context.attempt.report_progress(totals["assertions"] / assertion_count, "Saving the pairs")
    run.report |= article_counts
    run.report |= {key: totals[key] for key in ("pairs", "new_pairs", "pairs_below_minimum")}
    run.report |= {"predications": counts["predications"], "diseases": len(term_ids_by_disease)}

    if not term_ids_by_disease:
        if totals["pairs_below_minimum"]:
            raise EmptyResultError(f"No pair is stated in {run.options['min_articles']} articles.")
        raise EmptyResultError("No record gives a phenotype for a rare disease.")
    with context.commit_final_result():
        for replaced_run in Run.objects.filter(kind=run.kind, name=run.name, stage=Run.Stage.DONE):
            runs.delete_run(run=replaced_run, actor=run.owner)
        register_mined_literature(label=run.name, terms=term_ids_by_disease, actor=run.owner)


def is_offered(run: Run) -> bool:
    """Return whether the fusion strategies use the pairs of `run`."""
    return run.has_pairs and MinedLiterature.objects.filter(label=run.name).exists()


def set_offered(*, run: Run, offered: bool, actor: User | None) -> None:
    """Register or unregister the pairs of `run` for the fusion strategies. Curators see them in either case."""
    if not run.has_pairs:
        raise ConflictError("Only a finished literature run can be offered or withdrawn.")
    if not offered:
        unregister_mined_literature(label=run.name, actor=actor)
        return
    term_ids_by_disease = defaultdict(list)
    for disease_id, term_id in run.pairs.values_list("disease", "term").iterator():
        term_ids_by_disease[disease_id].append(term_id)
    register_mined_literature(label=run.name, terms=term_ids_by_disease, actor=actor)


def _build_pairs(run: Run, mined_pairs: Iterable[MinedPair], totals: Counter[str]) -> Iterator[Pair]:
    """Yield an unsaved `Pair` for each of `mined_pairs` that has enough articles, and update `totals`."""
    lexicon = inputs.get_disease_lexicon(run.release)
    for disease_id, disease_pairs in groupby(mined_pairs, attrgetter("disease_id")):
        hpoa_profile = HpoaProfile(lexicon.catalogue, lexicon.get_equivalent_ids(disease_id))
        for _, term_id, pmids, evidence in disease_pairs:
            totals["assertions"] += len(pmids)
            if len(pmids) < run.options["min_articles"]:
                totals["pairs_below_minimum"] += 1
                continue
            is_new = hpoa_profile.classify_term(term_id).is_new
            totals["pairs"] += 1
            if is_new:
                totals["new_pairs"] += 1
            yield Pair(run=run, disease_id=disease_id, term=term_id, pmids=pmids, evidence=evidence, is_new=is_new)
