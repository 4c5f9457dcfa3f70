"""Terms that students submitted and that staff could add to the standard."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from django.db.models import Count, QuerySet

from annotations.core.references import build_reference_url, format_reference_key
from annotations.models import Finding
from courses.core.feedback import ACCEPTABLE_VERDICTS, TermVerdict
from courses.models import AssignmentDisease, Participation
from courses.services.grading.scoring import build_term_comparator, list_counted_revision_ids

MAX_CANDIDATE_REFERENCES = 3


@dataclass
class CandidateTerm:
    """A submitted term that the standard lacks. `add_candidate_evidence` sets `references` and `quote`."""

    term: str
    label: str
    verdict: TermVerdict
    students: int
    references: Counter[str] = field(default_factory=Counter)
    quote: str = ""

    @property
    def top_references(self) -> list[tuple[str, int]]:
        """The most cited reference keys, each with its citation count."""
        return self.references.most_common(MAX_CANDIDATE_REFERENCES)

    @property
    def sources(self) -> list[tuple[str, str, int]]:
        """The label, URL and citation count of each of `top_references`."""
        return [(format_reference_key(key), build_reference_url(key), count) for key, count in self.top_references]


def list_candidate_terms(
    assignment_disease: AssignmentDisease,
    participations: QuerySet[Participation],
    *,
    only_terms: Collection[str] | None = None,
) -> list[CandidateTerm]:
    """Return the candidates that `participations` submitted, most frequent first, optionally among `only_terms`.

    Terms that are too broad are omitted, since the standard already implies them.
    """
    release = assignment_disease.assignment.release
    comparator = build_term_comparator(assignment_disease.standard, release)
    findings = _get_present_findings(assignment_disease, participations)
    if only_terms is not None:
        findings = findings.filter(term__in=only_terms)
    student_counts = dict(findings.values_list("term").order_by().annotate(Count("pk")))
    candidates = []
    for term in release.ontology.resolve_phenotypes(student_counts).ids:
        verdict = comparator.get_verdict(term)
        if verdict in ACCEPTABLE_VERDICTS:
            candidates.append(CandidateTerm(term, release.ontology.get_label(term), verdict, student_counts[term]))
    return sorted(candidates, key=lambda candidate: (-candidate.students, candidate.label))


def add_candidate_evidence(
    candidates: Iterable[CandidateTerm], assignment_disease: AssignmentDisease, participations: QuerySet[Participation]
) -> None:
    """Set the references and the first quote of each of `candidates`. Callers pass only the page that they display."""
    candidates_by_term = {candidate.term: candidate for candidate in candidates}
    findings = _get_present_findings(assignment_disease, participations).filter(term__in=candidates_by_term)
    for term, references, quote in findings.values_list("term", "references", "quote"):
        candidate = candidates_by_term[term]
        candidate.references.update(references)
        candidate.quote = candidate.quote or quote


def _get_present_findings(
    assignment_disease: AssignmentDisease, participations: QuerySet[Participation]
) -> QuerySet[Finding]:
    revision_ids = list_counted_revision_ids(assignment_disease, participations)
    return Finding.objects.filter(revision__in=revision_ids, present=True)
