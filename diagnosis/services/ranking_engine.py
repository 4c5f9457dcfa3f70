"""Loads the data for rankings into a per-process cache, whose key changes whenever that data does."""

import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property, lru_cache
from typing import Self

from annotations.core.content import FindingData
from annotations.services.profiles import get_crowd_cache_key, get_crowd_findings
from common.errors import ConflictError
from common.files.archives import CorruptArchiveError
from diagnosis.core.cohort import CohortPatients
from diagnosis.core.collaborative import Corpus
from diagnosis.core.disease_matrices import DiseaseMatrices, build_disease_matrices
from diagnosis.core.explanation import Explainer, ProfileSource
from diagnosis.core.genes import read_bundled_genes
from diagnosis.core.knowledge_base import DiseaseProfile, KnowledgeBase, build_knowledge_base
from diagnosis.core.likelihood import LikelihoodRanker
from diagnosis.models import Cohort, MinedLiterature
from ontology.models import Disease, MondoRelease, Release
from ontology.services.queries import get_current_mondo_release, get_current_release
from ontology.snapshots import load_or_build_snapshot

MAX_CACHED_ENGINES = 4
_engine_lock = threading.RLock()


class CorruptCohortError(ConflictError):
    code = "DamagedCohort"


@dataclass(frozen=True)
class RankingInputs:
    """Equal instances give equal rankings. `cache_key` identifies the content of the fields that are not compared."""

    cache_key: tuple[object, ...]  # It starts with the checksums of `release` and `mondo_release`.
    release: Release = field(compare=False)
    mondo_release: MondoRelease | None = field(compare=False)
    cohorts: tuple[Cohort, ...] = field(default=(), compare=False)
    use_crowd: bool = False
    mined_labels: tuple[str, ...] = ()

    @classmethod
    def from_current_data(
        cls, cohorts: Sequence[Cohort] = (), *, use_crowd: bool = True, use_mined: bool = False
    ) -> Self:
        release = get_current_release()
        mondo_release = get_current_mondo_release()
        mined_literature = MinedLiterature.objects.order_by("label").values_list("label", "loaded_at")
        load_times_by_label = dict(mined_literature) if use_mined else {}
        cache_key = (
            release.checksum,
            mondo_release.checksum if mondo_release else None,
            get_crowd_cache_key() if use_crowd else None,
            *(cohort.key for cohort in cohorts),
            *load_times_by_label.values(),
        )
        return cls(cache_key, release, mondo_release, tuple(cohorts), use_crowd, tuple(load_times_by_label))

    def load_disease_matrices(self) -> DiseaseMatrices:
        """Return the matrices for the two releases from memory or from their file, or else build and store them."""
        return _load_disease_matrices(RankingInputs(self.cache_key[:2], self.release, self.mondo_release))

    def load_knowledge_base(self) -> KnowledgeBase:
        return build_knowledge_base(
            self.load_disease_matrices(),
            crowd_profiles=build_crowd_profiles(get_crowd_findings(self.release)) if self.use_crowd else [],
            mined_profiles=_load_mined_profiles(self.mined_labels),
            cohorts=[load_cohort_patients(cohort) for cohort in self.cohorts],
        )


class RankingEngine:
    """The rankers and explainers for one knowledge base. Each is built on first use."""

    def __init__(self, knowledge_base: KnowledgeBase) -> None:
        self.knowledge_base = knowledge_base
        self.get_corpus = cache(self._build_corpus)
        self.get_explainer = cache(self._build_explainer)

    @cached_property
    def likelihood_ranker(self) -> LikelihoodRanker:
        return LikelihoodRanker(self.knowledge_base)

    def _build_corpus(self, fusion: str) -> Corpus:
        return Corpus.from_fusion(self.knowledge_base.patients, self.knowledge_base.literature_terms, fusion)

    def _build_explainer(self, sources: frozenset[ProfileSource], *, is_pruned: bool) -> Explainer:
        return Explainer(self.knowledge_base, sources, is_pruned)


def get_engine(inputs: RankingInputs) -> RankingEngine:
    """Return the cached engine for `inputs`. The lock prevents concurrent requests from each building it."""
    with _engine_lock:
        return _build_engine(inputs)


def clear_engine_cache() -> None:
    _build_engine.cache_clear()


@lru_cache(MAX_CACHED_ENGINES)
def _build_engine(inputs: RankingInputs) -> RankingEngine:
    return RankingEngine(inputs.load_knowledge_base())


@lru_cache(1)
def _load_disease_matrices(inputs: RankingInputs) -> DiseaseMatrices:
    catalogue = inputs.release.catalogue
    mondo = inputs.mondo_release.mondo if inputs.mondo_release else None
    variant = inputs.mondo_release.checksum[:16] if inputs.mondo_release else "plain"
    return load_or_build_snapshot(
        inputs.release.directory / f"diagnosis-{variant}.npz",
        lambda path: DiseaseMatrices.load(path, catalogue, mondo),
        lambda: build_disease_matrices(catalogue, mondo, read_bundled_genes()),
    )


def load_cohort_patients(cohort: Cohort) -> CohortPatients:
    try:
        return CohortPatients.load(cohort.path)
    except CorruptArchiveError as error:
        message = f"The file of the cohort “{cohort}” is missing or damaged. Restore a backup, or import it again."
        raise CorruptCohortError(message) from error


def build_crowd_profiles(findings_by_disease: Mapping[str, Sequence[FindingData]]) -> list[DiseaseProfile]:
    """Return a profile with the present findings of each disease."""
    names_by_id = _get_disease_names(list(findings_by_disease))
    profiles = []
    for disease_id, findings in findings_by_disease.items():
        frequencies = {finding.term: finding.parsed_frequency for finding in findings if finding.present}
        profiles.append(DiseaseProfile(disease_id, names_by_id.get(disease_id, ""), frequencies))
    return profiles


def _load_mined_profiles(labels: Sequence[str]) -> list[DiseaseProfile]:
    sources = list(MinedLiterature.objects.filter(label__in=labels).values_list("terms", flat=True))
    names_by_id = _get_disease_names([disease_id for terms_by_disease in sources for disease_id in terms_by_disease])
    return [
        DiseaseProfile(disease_id, names_by_id.get(disease_id, ""), dict.fromkeys(term_ids))
        for terms_by_disease in sources
        for disease_id, term_ids in terms_by_disease.items()
    ]


def _get_disease_names(disease_ids: list[str]) -> dict[str, str]:
    return {disease_id: disease.name for disease_id, disease in Disease.objects.in_bulk(disease_ids).items()}
