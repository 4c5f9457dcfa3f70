"""Ranks diseases for patients. No patient data is stored or logged."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import tee
from typing import Any

from accounts.models import User
from accounts.services.access import require_expert
from annotations.services.withheld_diseases import DiseaseWithheldError, get_withheld_disease_ids
from common.errors import DomainError, NotFoundError
from common.numeric.sparse_matrices import get_row_indices
from diagnosis.core.collaborative import (
    COHORT_ONLY,
    FUSION_LABELS,
    LITERATURE,
    NEAREST,
    Neighbourhood,
    rank_by_neighbours,
)
from diagnosis.core.patients import Patient, PatientRecord, resolve_patient
from diagnosis.core.rankings import Ranking
from diagnosis.core.similarity import MEASURE_LABELS
from diagnosis.models import Cohort
from diagnosis.services.ranking_engine import RankingInputs, get_engine

LIKELIHOOD = "likelihood"
METHOD_LABELS = {LIKELIHOOD: "Likelihood"} | MEASURE_LABELS
DISCLAIMER = "This is decision support, not a diagnosis."
POOR_FIT_NOTICE = "Nothing fits well."
WITHHELD_MESSAGE = (
    "Rankings are withheld from you for now. You are a student in a course that has set diseases as coursework, "
    "and a ranking would reveal their profiles. It opens again when that course releases its feedback."
)

type RankingResult = dict[str, Any]


@dataclass(frozen=True)
class RankingOptions:
    """The field names are API fields, and keys of `SavedCase.options`."""

    method: str = LIKELIHOOD
    cohorts: Sequence[int] = ()
    use_crowd: bool = True
    top: int = 10
    # The rest apply to the collaborative filter. `k` and `threshold` default to the values of Shen et al.
    fusion: str = LITERATURE
    neighbourhood: str = NEAREST
    k: int | None = None
    threshold: float | None = None

    @property
    def is_likelihood(self) -> bool:
        return self.method == LIKELIHOOD

    def build_neighbourhood(self) -> Neighbourhood:
        parameter = self.k if self.neighbourhood == NEAREST else self.threshold
        return Neighbourhood.from_parameter(self.method, self.neighbourhood, parameter)


def require_ranking_access(viewer: User | None) -> None:
    """Raise unless `viewer` is None, or an expert from whom no disease is withheld.

    Omitting the withheld diseases would change the ranking, and every score depends on every profile.
    """
    if viewer:
        require_expert(viewer)
    if get_withheld_disease_ids(viewer):
        raise DiseaseWithheldError(WITHHELD_MESSAGE)


class Ranker:
    """Applies the method in `options` to the data that `viewer` may access. `viewer` is None for a command."""

    def __init__(self, options: RankingOptions, *, viewer: User | None) -> None:
        require_ranking_access(viewer)
        accessible_cohorts = Cohort.objects.filter_granted_to(viewer) if viewer else Cohort.objects.all()
        cohorts = list(accessible_cohorts.filter(pk__in=options.cohorts)) if options.cohorts else []
        if len(cohorts) < len(set(options.cohorts)):
            raise NotFoundError("A selected cohort has been deleted, or is not shared with you.")
        if not (options.is_likelihood or cohorts or options.fusion == LITERATURE):
            raise DomainError(f"“{FUSION_LABELS[options.fusion]}” needs a cohort. Choose one.")
        use_mined = not options.is_likelihood and options.fusion != COHORT_ONLY
        self.options = options
        self.inputs = RankingInputs.from_current_data(cohorts, use_crowd=options.use_crowd, use_mined=use_mined)
        self.engine = get_engine(self.inputs)
        self.knowledge_base = self.engine.knowledge_base

    def rank_records(self, records: Iterable[PatientRecord]) -> Iterator[tuple[Patient, Ranking]]:
        """Lazily resolve and rank each of `records`."""
        options = self.options
        patients, queries = tee(resolve_patient(record, self.knowledge_base.ontology) for record in records)
        if options.is_likelihood:
            rankings = self.engine.likelihood_ranker.rank_patients(queries, options.top)
        else:
            corpus = self.engine.get_corpus(options.fusion)
            neighbourhood = options.build_neighbourhood()
            rankings = rank_by_neighbours(queries, self.knowledge_base, corpus, neighbourhood, options.top)
        return zip(patients, rankings, strict=True)

    def iter_results(self, records: Iterable[PatientRecord]) -> Iterator[RankingResult]:
        """Yield the serialized ranking for each of `records`."""
        for patient, ranking in self.rank_records(records):
            yield self.serialize_ranking(patient, ranking)

    def serialize_ranking(self, patient: Patient, ranking: Ranking) -> RankingResult:
        """Return `ranking` in the form of `DiseaseRankingSerializer`."""
        diseases = self.knowledge_base.diseases
        crowd_frequencies = self.knowledge_base.crowd_frequencies
        uses_profiles = self.options.is_likelihood or self.options.fusion != COHORT_ONLY
        candidates = [
            {
                "ids": diseases.ids[disease_index],
                "name": diseases.names[disease_index],
                "score": round(score, 4),
                "crowd": uses_profiles and len(get_row_indices(crowd_frequencies, disease_index)) > 0,
            }
            for disease_index, score in zip(ranking.disease_indices, ranking.scores, strict=True)
        ]
        for candidate, probability in zip(candidates, ranking.probabilities or (), strict=False):
            candidate["probability"] = round(probability, 6)
        return {
            "id": patient.id,
            "diseases": candidates,
            "ignored": list(patient.ignored),
            "notices": patient.notices,
            "poor_fit": ranking.is_poor_fit,
        }
