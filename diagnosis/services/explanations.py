"""Ranks diseases for one patient, with matching findings, similar patients and suggested findings."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from common.files.tables import Cell
from common.numeric.sparse_matrices import get_row_indices
from diagnosis.core.collaborative import COHORT_ONLY, PRUNED, Neighbourhood
from diagnosis.core.explanation import Explainer, FindingMatch, ProfileSource, SuggestedFinding
from diagnosis.core.patients import Patient, PatientRecord
from diagnosis.services.ranking import DISCLAIMER, POOR_FIT_NOTICE, Ranker, RankingResult
from ontology.core.ontology import Ontology
from ontology.services.serialization import serialize_term_label, serialize_term_labels

MAX_SIMILAR_PATIENTS = 10
SOURCE_LABELS = {
    ProfileSource.HPOA: "HPOA",
    ProfileSource.CROWD: "Crowd-derived",
    ProfileSource.CLASS: "Orphanet class",
    ProfileSource.COHORT: "Cohort",
    ProfileSource.MINED: "Mined literature",
}


def explain_ranking(ranker: Ranker, record: PatientRecord) -> RankingResult:
    """Rank diseases for `record`, and return the result in the form of `ExplainedRankingSerializer`."""
    ontology = ranker.knowledge_base.ontology
    explainer = _get_explainer(ranker)
    [(patient, ranking)] = ranker.rank_records([record])
    result = ranker.serialize_ranking(patient, ranking)
    for candidate, disease_index in zip(result["diseases"], ranking.disease_indices, strict=True):
        explanation = explainer.explain_candidate(patient, disease_index)
        unexplained_ids = [term_id for term_id in patient.observed if term_id not in explanation.observed_matches]
        candidate["sources"] = explanation.sources
        candidate["matches"] = _serialize_matches(patient.observed, explanation.observed_matches, ontology)
        candidate["unexplained"] = serialize_term_labels(ontology, unexplained_ids)
        candidate["against"] = _serialize_matches(patient.excluded, explanation.excluded_matches, ontology)
    suggestions = explainer.suggest_findings(patient, ranking.disease_indices, ranking.probabilities or ranking.scores)
    return result | {
        "observed": serialize_term_labels(ontology, patient.observed),
        "excluded": serialize_term_labels(ontology, patient.excluded),
        "similar_patients": list(_iter_similar_patients(ranker, patient)),
        "next_findings": [_serialize_suggestion(suggestion, ontology) for suggestion in suggestions],
        "release": ontology.version,
        "mined_literature": list(ranker.inputs.mined_labels),
        "disclaimer": DISCLAIMER,
    }


def _get_explainer(ranker: Ranker) -> Explainer:
    """Return the explainer for the profile sources that the method of `ranker` uses."""
    options = ranker.options
    if options.is_likelihood:
        sources = frozenset(ProfileSource) - {ProfileSource.MINED}
    elif options.fusion == COHORT_ONLY:
        sources = frozenset({ProfileSource.COHORT})
    else:
        sources = frozenset(ProfileSource) - {ProfileSource.CLASS}
    return ranker.engine.get_explainer(sources, is_pruned=not options.is_likelihood and options.fusion == PRUNED)


def _serialize_matches(
    term_ids: Iterable[str], matches: Mapping[str, FindingMatch], ontology: Ontology
) -> list[dict[str, Any]]:
    return [_serialize_match(term_id, matches[term_id], ontology) for term_id in term_ids if term_id in matches]


def _serialize_match(term_id: str, match: FindingMatch, ontology: Ontology) -> dict[str, Any]:
    return serialize_term_label(ontology, term_id) | {
        "relation": match.relation,
        "closeness": round(match.closeness, 2),
        "profile_term": serialize_term_label(ontology, ontology.ids[match.profile_term_index]),
        "sources": list(match.sources),
    }


def _serialize_suggestion(suggestion: SuggestedFinding, ontology: Ontology) -> dict[str, Any]:
    return serialize_term_label(ontology, ontology.ids[suggestion.term_index]) | {
        "bits": round(suggestion.information_gain, 3),
        "chances": [round(frequency, 3) for frequency in suggestion.frequencies],
    }


def _iter_similar_patients(ranker: Ranker, patient: Patient) -> Iterator[dict[str, Any]]:
    """Yield the cohort patients in the collaborative filter's neighbourhood. `likelihood` uses Tanimoto similarity."""
    ontology = ranker.knowledge_base.ontology
    diseases = ranker.knowledge_base.diseases
    cohort_patients = ranker.knowledge_base.patients
    if not len(cohort_patients):
        return
    if ranker.options.is_likelihood:
        corpus = ranker.engine.get_corpus(COHORT_ONLY)
        neighbourhood = Neighbourhood("tanimoto", MAX_SIMILAR_PATIENTS)
    else:
        corpus = ranker.engine.get_corpus(ranker.options.fusion)
        neighbourhood = ranker.options.build_neighbourhood()
    neighbour_indices, similarities = corpus.find_neighbours(ontology.get_term_indices(patient.observed), neighbourhood)
    is_patient = neighbour_indices < corpus.patient_count
    patient_rows = neighbour_indices[is_patient][:MAX_SIMILAR_PATIENTS]
    for row, similarity in zip(patient_rows, similarities[is_patient], strict=False):
        neighbour_term_ids = {ontology.ids[term_index] for term_index in get_row_indices(cohort_patients.terms, row)}
        shared_ids = [term_id for term_id in patient.observed if term_id in neighbour_term_ids]
        yield {
            "id": cohort_patients.ids[row],
            "cohort": ranker.inputs.cohorts[cohort_patients.cohort_indices[row]].name,
            "similarity": round(float(similarity), 4),
            "diagnoses": [
                {"ids": diseases.ids[disease_index], "name": diseases.names[disease_index]}
                for disease_index in get_row_indices(cohort_patients.diagnoses, row)
            ],
            "shared": serialize_term_labels(ontology, shared_ids),
        }


def build_ranking_table(result: RankingResult) -> Iterator[list[Cell]]:
    """Yield the spreadsheet rows for a `result` of `explain_ranking`."""
    yield ["Rank", "Disease", "Ids", "Score", "Probability", "Matching", "Unexplained", "Against", "Sources"]
    for rank, disease in enumerate(result["diseases"], 1):
        yield [
            rank,
            disease["name"],
            "; ".join(disease["ids"]),
            disease["score"],
            disease.get("probability"),
            "; ".join(map(_format_finding, disease["matches"])),
            "; ".join(map(_format_finding, disease["unexplained"])),
            "; ".join(map(_format_finding, disease["against"])),
            "; ".join(SOURCE_LABELS[source] for source in disease["sources"]),
        ]
    yield []
    if result["poor_fit"]:
        yield [POOR_FIT_NOTICE]
    for notice in result["notices"]:
        yield [notice]
    yield [f"{DISCLAIMER} HPO {result['release']}."]


def _format_finding(finding: dict[str, Any]) -> str:
    """Return text such as "Myopia (HP:0000545, exact, HPOA)"."""
    source_labels = [SOURCE_LABELS[source] for source in finding.get("sources", ())]
    details = ", ".join(filter(None, [finding["id"], finding.get("relation"), *source_labels]))
    return f"{finding['label']} ({details})"
