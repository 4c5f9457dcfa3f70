"""Apply the experts' answers to a run's result, and record new answers."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.db import transaction
from django.db.models import Q

from accounts.models import User
from accounts.services import audit
from annotations.core.content import FindingData
from annotations.core.references import parse_references
from annotations.core.validation import validate_finding
from annotations.models import Citation
from annotations.services.profiles import get_hpoa_findings
from common.errors import DomainError
from composite.core.attribute_consensus import compute_consensus_frequency
from composite.core.profile_relations import ProfileComparator
from composite.core.published_terms import EvidenceCode, PublishedTerm
from composite.core.review import apply_answers, compute_expected_f1, find_contradicted_answers, select_next_question
from composite.core.term_support import TermSupport, ValueCounts
from composite.models import Answer, Run
from composite.services.runs import load_model_estimate, require_built
from ontology.core.ontology import Ontology

Verdict = Answer.Verdict
VERDICTS_WITH_DETAILS = (Verdict.YES, Verdict.ABSENT)
MIN_THRESHOLD = 0.01
MAX_THRESHOLD = 0.99
THRESHOLD_RANGE_MESSAGE = f"A threshold lies between {MIN_THRESHOLD} and {MAX_THRESHOLD}."
# A term is published with the sources of its frequency, and this many of its most cited references.
MAX_PUBLISHED_REFERENCES = 3


class InvalidAnswerError(DomainError):
    code = "InvalidAnswer"


@dataclass(frozen=True)
class ReviewedTerm:
    """The state of one term in a review."""

    id: str
    label: str
    probability: float  # Conditioned on the answers.
    model_probability: float
    is_included: bool
    is_most_specific: bool
    is_absent: bool
    support: TermSupport
    answer: Answer | None
    hpoa_relation: str  # One of `profile_relations.RELATIONS`.
    finding: FindingData

    @property
    def is_confirmed(self) -> bool:
        """Whether an answer establishes the term's absence, or its presence, directly or through a descendant."""
        if self.is_absent:
            return self.answer is not None and self.answer.verdict == Verdict.ABSENT
        return self.probability == 1

    @property
    def evidence_code(self) -> EvidenceCode:
        if not self.is_confirmed:
            return EvidenceCode.VOTES
        has_pubmed_reference = any(key.startswith("PMID:") for key in self.finding.references)
        if self.answer and self.answer.details and has_pubmed_reference:
            return EvidenceCode.SOURCED
        return EvidenceCode.CONFIRMED

    def build_published_term(self, *, is_implied: bool) -> PublishedTerm:
        return PublishedTerm(
            finding=self.finding,
            is_implied=is_implied,
            model_probability=self.model_probability,
            supporter_count=self.support.supporter_count,
            evidence_code=self.evidence_code.value,
        )


class RunReview:
    """A built run with its threshold and answers applied, as they were when this object was created."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self.ontology = run.release.ontology
        self.model_estimate = load_model_estimate(run)
        self.result = run.parsed_result
        self.answers = {answer.term: answer for answer in run.answers.select_related("expert")}
        decisions = _extract_decisions(self.answers.values())
        self.estimate = apply_answers(self.model_estimate.apply_threshold(run.threshold), decisions)
        self.included_ids = set(self.estimate.included_term_ids)
        self.most_specific_ids = set(self.estimate.most_specific_term_ids)

    @cached_property
    def hpoa_comparator(self) -> ProfileComparator:
        return ProfileComparator(self.ontology, get_hpoa_findings(self.run.disease_id, self.run.release))

    @cached_property
    def invalid_reference_keys(self) -> set[str]:
        """References that are retracted or do not exist. Neither they nor their frequencies are published."""
        citations = Citation.objects.filter(Q(is_retracted=True) | Q(state=Citation.State.MISSING))
        return set(citations.values_list("key", flat=True))

    @property
    def expected_f1(self) -> float:
        return compute_expected_f1(self.estimate)

    @cached_property
    def question(self) -> ReviewedTerm | None:
        """The most informative term to ask about next, or None if every term is decided or answered."""
        term_id = select_next_question(self.estimate, skipped_ids=self.answers)
        return self.build_term(term_id) if term_id else None

    @cached_property
    def absent_ids(self) -> set[str]:
        """The terms that students or an expert report as absent, except included ones and those answered as unsure."""
        unsure_ids = {term_id for term_id, answer in self.answers.items() if answer.verdict == Verdict.UNSURE}
        confirmed_ids = {term_id for term_id, answer in self.answers.items() if answer.verdict == Verdict.ABSENT}
        reported_ids = set(self.result.reported_absent_ids) - unsure_ids
        return (reported_ids | confirmed_ids) - self.included_ids

    def build_term(self, term_id: str) -> ReviewedTerm:
        """Return the state of `term_id`, which may be any phenotype."""
        support = self.result.decode_term_support(term_id)
        return ReviewedTerm(
            id=term_id,
            label=self.ontology.get_label(term_id),
            probability=self.estimate.get_probability(term_id),
            model_probability=self.model_estimate.get_probability(term_id),
            is_included=term_id in self.included_ids,
            is_most_specific=term_id in self.most_specific_ids,
            is_absent=term_id in self.absent_ids,
            support=support,
            answer=self.answers.get(term_id),
            hpoa_relation=self.hpoa_comparator.classify_term(term_id),
            finding=self._build_finding(term_id, support),
        )

    def build_terms(self, term_ids: Iterable[str]) -> list[ReviewedTerm]:
        return [self.build_term(term_id) for term_id in term_ids]

    def rank_term_ids(self) -> list[str]:
        """Return every candidate and absent term, by descending probability."""
        return self._sort_by_probability({*self.estimate.hierarchy.term_ids, *self.absent_ids})

    def list_explicit_terms(self) -> list[ReviewedTerm]:
        """Return the terms that a publication lists: the most specific, the edited and the absent ones."""
        edited_ids = {term_id for term_id, answer in self.answers.items() if answer.details} & self.included_ids
        return self.build_terms(sorted(self.most_specific_ids | edited_ids | self.absent_ids))

    def list_top_excluded_terms(self, max_count: int) -> list[ReviewedTerm]:
        """Return the most probable excluded terms that a student annotated directly and no answer rejects."""
        excluded_ids = self._sort_by_probability(set(self.result.annotated_ids) - self.included_ids)
        return [term for term in self.build_terms(excluded_ids[:max_count]) if term.probability > 0]

    def list_hpoa_only_terms(self) -> list[ReviewedTerm]:
        terms = self.build_terms(self.hpoa_comparator.present_ids - self.included_ids)
        return sorted(terms, key=lambda term: term.label)

    def build_published_terms(self) -> list[PublishedTerm]:
        """Return the content of a publication: the explicit terms, then the ancestors that they imply."""
        explicit_terms = self.list_explicit_terms()
        implied_terms = self.build_terms(sorted(self.included_ids - {term.id for term in explicit_terms}))
        return [
            *(term.build_published_term(is_implied=False) for term in explicit_terms),
            *(term.build_published_term(is_implied=True) for term in implied_terms),
        ]

    def _sort_by_probability(self, term_ids: Iterable[str]) -> list[str]:
        return sorted(term_ids, key=lambda term_id: (-self.estimate.get_probability(term_id), term_id))

    def _build_finding(self, term_id: str, support: TermSupport) -> FindingData:
        """Return the finding to publish, with the expert's details if there are any, or else the students'."""
        is_present = term_id not in self.absent_ids
        answer = self.answers.get(term_id)
        if answer and answer.details:
            references = [key for key in answer.details["references"] if key not in self.invalid_reference_keys]
            return FindingData.from_json(
                answer.details | {"term": term_id, "present": is_present, "references": references}
            )
        if not is_present:
            references = self._select_references(support.absence_reference_counts)
            return FindingData(term_id, present=False, references=tuple(references))

        valid_reports = (
            report for report in support.frequency_reports if self.invalid_reference_keys.isdisjoint(report.sources)
        )
        frequency, frequency_sources = compute_consensus_frequency(valid_reports)
        references = list(dict.fromkeys(frequency_sources + self._select_references(support.reference_counts)))
        return FindingData(
            term_id, present=True, frequency=frequency, onset=support.onset, references=tuple(references)
        )

    def _select_references(self, reference_counts: ValueCounts) -> list[str]:
        valid_keys = [key for key, _ in reference_counts if key not in self.invalid_reference_keys]
        return valid_keys[:MAX_PUBLISHED_REFERENCES]


def _extract_decisions(answers: Iterable[Answer]) -> dict[str, bool]:
    """Return whether the disease has each answered term, omitting the unsure answers."""
    return {answer.term: answer.verdict == Verdict.YES for answer in answers if answer.verdict != Verdict.UNSURE}


def resolve_phenotype_id(ontology: Ontology, raw_id: str) -> str:
    """Return the current id for `raw_id`, or raise `InvalidAnswerError` if it is not a phenotype."""
    resolution = ontology.resolve_phenotypes([raw_id])
    if not resolution.ids:
        raise InvalidAnswerError(resolution.ignored[raw_id])
    return resolution.ids[0]


def _validate_details(
    ontology: Ontology, term_id: str, verdict: str, *, frequency: str, onset: str, references: Sequence[str]
) -> dict[str, Any]:
    """Return the normalised value of `Answer.details`."""
    if verdict not in VERDICTS_WITH_DETAILS:
        raise InvalidAnswerError("Only a present or an absent term has a frequency, onset or references.")
    is_present = verdict == Verdict.YES
    finding = validate_finding(FindingData(term_id, is_present, frequency, onset), ontology)
    if is_present and not finding.present:
        raise InvalidAnswerError(f"A frequency of “{frequency}” says that the term is absent.")
    reference_keys = [key for text in references if text.strip() for key in parse_references(text)]
    return {"frequency": finding.frequency, "onset": finding.onset, "references": list(dict.fromkeys(reference_keys))}


@transaction.atomic
def record_term_answer(
    *, run: Run, term: str, verdict: str, actor: User, details: dict[str, Any] | None = None
) -> list[str]:
    """Save an answer, delete the answers on other terms that it contradicts, and return their term ids.

    `details` replaces the students' frequency, onset and references. If it is omitted and the verdict is unchanged,
    the previous details are retained.
    """
    require_built(run)
    ontology = run.release.ontology
    term_id = resolve_phenotype_id(ontology, term)
    details = _validate_details(ontology, term_id, verdict, **details) if details else None

    # The row lock serialises concurrent answers, which could otherwise contradict each other.
    Run.objects.select_for_update().values("pk").get(pk=run.pk)
    other_answers = {answer.term: answer for answer in run.answers.all()}
    previous_answer = other_answers.pop(term_id, None)
    if details is None and previous_answer and previous_answer.verdict == verdict:
        details = previous_answer.details
    contradicted_ids = []
    if verdict != Verdict.UNSURE:
        decisions = _extract_decisions(other_answers.values())
        contradicted_ids = find_contradicted_answers(ontology, decisions, term_id, is_present=verdict == Verdict.YES)

    run.answers.filter(term__in=[term_id, *contradicted_ids]).delete()
    run.answers.create(term=term_id, verdict=verdict, details=details, expert=actor)
    audit.record_audit_event(actor, "composite.answered", run)
    return contradicted_ids


@transaction.atomic
def delete_term_answer(*, run: Run, term_id: str, actor: User) -> None:
    deleted_count, _ = run.answers.filter(term=term_id).delete()
    if deleted_count:
        audit.record_audit_event(actor, "composite.answer_taken_back", run)


@transaction.atomic
def set_threshold(*, run: Run, threshold: float | None, actor: User) -> None:
    """Save the expert's `threshold` for `run`. None restores the method's threshold."""
    require_built(run)
    if threshold is not None and not MIN_THRESHOLD <= threshold <= MAX_THRESHOLD:
        raise InvalidAnswerError(THRESHOLD_RANGE_MESSAGE)
    run.threshold = threshold
    run.save(update_fields=["threshold"])
    audit.record_audit_event(actor, "composite.threshold_set", run, threshold=threshold)
