"""Detection of redundant, contradictory and unscored terms. It reads only the ontology, so it reveals no profile."""

from collections.abc import Sequence
from dataclasses import dataclass

from annotations.core.content import FindingData
from common.numeric.sparse_matrices import get_row_indices
from ontology.core.ontology import Ontology

UNSCORED_MESSAGE = "This is not a phenotype, so it is kept but counts in no score."


@dataclass(frozen=True)
class Hint:
    """A warning about `term`. The field names are API fields.

    `kind` is `contradiction`, `redundant` or `unscored`. `other` is the term that causes the hint, if there is one.
    """

    kind: str
    term: str
    other: str
    message: str


def find_hints(findings: Sequence[FindingData], ontology: Ontology) -> list[Hint]:
    """Return at most one hint of each kind for each of `findings`, contradictions first."""
    findings_by_index = {ontology.index[finding.term]: finding for finding in findings}
    hints: dict[tuple[str, str], Hint] = {}
    for term_index, finding in findings_by_index.items():
        if not ontology.is_phenotype[term_index]:
            hints["unscored", finding.term] = Hint("unscored", finding.term, "", UNSCORED_MESSAGE)
        for ancestor_index in get_row_indices(ontology.ancestors, term_index).tolist():
            if ancestor_index == term_index or ancestor_index not in findings_by_index:
                continue
            if hint := _compare_findings(findings_by_index[ancestor_index], finding, ontology):
                hints.setdefault((hint.kind, hint.term), hint)
    return sorted(hints.values(), key=lambda hint: hint.kind)


def _compare_findings(ancestor: FindingData, descendant: FindingData, ontology: Ontology) -> Hint | None:
    """Return the hint for an annotation that has both `ancestor` and `descendant`, or None if it needs none."""
    ancestor_label = ontology.get_label(ancestor.term)
    descendant_label = ontology.get_label(descendant.term)
    if descendant.present and not ancestor.present:
        message = f"{ancestor_label} cannot be absent while {descendant_label}, which is a kind of it, is present."
        return Hint("contradiction", ancestor.term, descendant.term, message)
    if descendant.present:
        message = f"{descendant_label} already implies {ancestor_label}, so listing both adds no credit."
        return Hint("redundant", ancestor.term, descendant.term, message)
    if not ancestor.present:
        message = f"{ancestor_label} is absent, which already rules out {descendant_label}."
        return Hint("redundant", descendant.term, ancestor.term, message)
    # A present term with an absent descendant is consistent: a finger anomaly, but not arachnodactyly.
    return None
