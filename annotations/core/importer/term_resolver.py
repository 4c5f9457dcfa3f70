"""Resolution of the ids and names in an imported file to terms and attribute values."""

from collections.abc import Callable, Sequence
from functools import cache, lru_cache

from annotations.core.attributes import ATTRIBUTE_LABELS, find_attribute_name, get_attribute_values
from annotations.core.importer.cells import ABSENT_WORDS, PRESENT_WORDS, CellParseError, TermMatch
from annotations.core.validation import validate_term
from common.files.tables import normalise_heading
from ontology.core.identifiers import TERM_ID_PATTERN
from ontology.core.ontology import Ontology
from ontology.core.search.index import Hit

NEGATION_WORDS = ABSENT_WORDS | {"no"}
# The column of an attribute also accepts the values of the attribute that is a branch of it.
NESTED_ATTRIBUTES = {"spatial": "laterality", "temporal": "pace"}
EXACT_MATCH_SCORE = 1

type SearchFunction = Callable[[str], Sequence[Hit]]


class TermResolver:
    """Resolves the cells of one file. It caches the results of `search_terms`."""

    def __init__(self, ontology: Ontology, search_terms: SearchFunction) -> None:
        self.ontology = ontology
        self._search_terms = cache(search_terms)

    def find_exact_matches(self, name: str) -> list[TermMatch]:
        """Return the terms of which `name`, which may be negated, is the label or a synonym."""
        if term_ids := _index_terms_by_name(self.ontology).get(name.casefold()):
            return [TermMatch(term_id) for term_id in term_ids]
        return [TermMatch(hit.id, hit.absent) for hit in self._search_terms(name) if hit.score == EXACT_MATCH_SCORE]

    def resolve_term(self, raw_id: str, name: str) -> tuple[TermMatch, str]:
        """Return the term of a row with `raw_id` and `name`, and a warning that is empty if it was read literally.

        Either argument may be empty. An approximate match is never returned: it is a suggestion of the
        `CellParseError` that is raised.
        """
        if not raw_id:
            return self._resolve_name(name)
        resolution = self.ontology.resolve_term_id(raw_id)
        if resolution.id is None:
            suggestions = [TermMatch(term_id) for term_id in resolution.candidates]
            if name and not suggestions:
                suggestions = self._find_similar_matches(name)
            raise CellParseError(resolution.notice, suggestions)
        term_id = validate_term(resolution.id, self.ontology)
        normalised_name = normalise_heading(name)
        is_negation = normalised_name in NEGATION_WORDS
        if not name or resolution.notice or is_negation or normalised_name in PRESENT_WORDS:
            return TermMatch(term_id, is_absent=is_negation), resolution.notice
        return self._reconcile_id_with_name(term_id, name)

    def resolve_attribute(self, cell: str, expected_name: str = "") -> tuple[str, str]:
        """Return the attribute name and value id that `cell` denotes. An empty `expected_name` allows any attribute."""
        if id_match := TERM_ID_PATTERN.search(cell):
            value_id = self.ontology.resolve_term_id(id_match[0]).id
        else:
            value_id = _index_attribute_values_by_name(self.ontology).get(_normalise_value_name(cell))
        attribute_name = find_attribute_name(value_id, self.ontology) if value_id else ""
        is_expected = not expected_name or attribute_name in (expected_name, NESTED_ATTRIBUTES.get(expected_name))
        if value_id and attribute_name and is_expected:
            return attribute_name, value_id
        value_label = self.ontology.get_label(value_id) if value_id else cell[:80]
        if expected_name:
            raise CellParseError(f"“{value_label}” is not a value of {ATTRIBUTE_LABELS[expected_name].lower()}.")
        raise CellParseError(f"“{value_label}” is not a value of any attribute that Phenotate records.")

    def _find_similar_matches(self, name: str) -> list[TermMatch]:
        return [TermMatch(hit.id, hit.absent) for hit in self._search_terms(name)]

    def _reconcile_id_with_name(self, term_id: str, name: str) -> tuple[TermMatch, str]:
        """Return the match for `term_id` and a warning. Raise if `name` denotes another term, or may be a negation."""
        exact_matches = self.find_exact_matches(name)
        for match in exact_matches:
            if match.term_id == term_id:
                return match, ""
        message = f"{term_id} is {self.ontology.get_label(term_id)}, but the row says “{name[:80]}”."
        # The id is not trusted over a valid name, because a spreadsheet's autofill increments ids.
        if exact_matches:
            raise CellParseError(message, [TermMatch(term_id), *exact_matches])
        similar_matches = self._find_similar_matches(name)
        if similar_matches and similar_matches[0].is_absent:
            raise CellParseError(message, [TermMatch(term_id, is_absent=True), TermMatch(term_id)])
        return TermMatch(term_id), f"{message} The id was followed."

    def _resolve_name(self, name: str) -> tuple[TermMatch, str]:
        """Return the only exact match of `name`, and a warning unless `name` is its label."""
        matches = self.find_exact_matches(name)
        if len(matches) > 1:
            raise CellParseError(f"“{name[:80]}” has several meanings.", matches)
        if not matches:
            raise CellParseError(f"No term is called “{name[:80]}”.", self._find_similar_matches(name))
        match = matches[0]
        label = self.ontology.get_label(validate_term(match.term_id, self.ontology))
        if normalise_heading(label) == normalise_heading(name):
            return match, ""
        interpretation = f"{label}, absent" if match.is_absent else label
        return match, f"“{name[:80]}” was read as {interpretation}."


@lru_cache(2)
def _index_terms_by_name(ontology: Ontology) -> dict[str, list[str]]:
    """Return term ids by case-folded label or phenotype synonym, so that most rows need no search.

    A label overrides an equal synonym.
    """
    term_ids_by_name: dict[str, list[str]] = {}
    for term_id, synonyms, is_phenotype in zip(ontology.ids, ontology.synonym_rows, ontology.is_phenotype, strict=True):
        if is_phenotype:
            for name in {synonym[0].casefold() for synonym in synonyms}:
                term_ids_by_name.setdefault(name, []).append(term_id)
    for term_id, label in zip(ontology.ids, ontology.labels, strict=True):
        term_ids_by_name[label.casefold()] = [term_id]
    return term_ids_by_name


@lru_cache(2)
def _index_attribute_values_by_name(ontology: Ontology) -> dict[str, str]:
    """Return the id of each attribute value by normalised label or synonym. A label overrides an equal synonym."""
    value_ids = []
    for attribute_name in ATTRIBUTE_LABELS:
        common_ids, other_ids = get_attribute_values(attribute_name, ontology)
        value_ids += common_ids + other_ids
    ids_by_synonym = {
        _normalise_value_name(synonym.text): value_id
        for value_id in value_ids
        for synonym in ontology.get_synonyms(value_id)
    }
    ids_by_label = {_normalise_value_name(ontology.get_label(value_id)): value_id for value_id in value_ids}
    return ids_by_synonym | ids_by_label


def _normalise_value_name(name: str) -> str:
    """Return the look-up key of `name`, which is the same for “Childhood” and “Childhood onset”."""
    return normalise_heading(name).removesuffix("onset")
