"""The difference between two versions of an annotation."""

from collections.abc import Iterable
from dataclasses import dataclass

from annotations.core.content import FindingData


@dataclass(frozen=True)
class FindingsDiff:
    added: list[FindingData]
    removed: list[FindingData]
    changed: list[tuple[FindingData, FindingData]]  # The old and the new finding.
    unchanged: int


def compute_findings_diff(old_findings: Iterable[FindingData], new_findings: Iterable[FindingData]) -> FindingsDiff:
    """Return the changes from `old_findings` to `new_findings`, which are matched by term."""
    old_by_term = {finding.term: finding for finding in old_findings}
    new_by_term = {finding.term: finding for finding in new_findings}
    shared_terms = [term for term in new_by_term if term in old_by_term]
    changed_terms = [term for term in shared_terms if old_by_term[term] != new_by_term[term]]
    return FindingsDiff(
        added=[finding for term, finding in new_by_term.items() if term not in old_by_term],
        removed=[finding for term, finding in old_by_term.items() if term not in new_by_term],
        changed=[(old_by_term[term], new_by_term[term]) for term in changed_terms],
        unchanged=len(shared_terms) - len(changed_terms),
    )
