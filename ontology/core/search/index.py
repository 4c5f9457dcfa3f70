"""Answer a query with id matches, or else with exact name matches followed by ranked matches."""

from dataclasses import dataclass, replace
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Self

import numpy as np

from common.files.archives import read_dataclass, write_dataclass
from common.numeric.network import DenseNetwork
from ontology.core.identifiers import DISEASE_ID_PATTERN, TERM_ID_PATTERN, parse_disease_id, parse_term_id
from ontology.core.search.candidates import SHORTLIST_SIZE, Candidates, build_candidates
from ontology.core.search.negation import extract_negated_text, has_absence_word, is_absence_name
from ontology.core.search.query import parse_query
from ontology.core.search.tables import IndexTables, hash_words
from ontology.core.search.vectors import EmbeddingSimilarity, EncodeFunction, IndexVectors
from ontology.core.words.forms import normalise_spelling, split_words
from ontology.core.words.substitutions import compute_word_list_checksum, load_abbreviations

# Increment when the code in `search` or `words` builds different `IndexTables`, so that stored indexes are rebuilt.
# If the term index's names or their order change, increment the version in `vectors` too.
FORMAT_VERSION = 3
MAX_QUERY_LENGTH = 300
# The `Candidates.support` that each hit needs, and that the best candidate needs for there to be any ranked hit.
MIN_HIT_SUPPORT = 0.15
MIN_BEST_SUPPORT = 0.36
EXACT_SCORE = 1.0
INITIALS_SCORE = 0.5
# The sum of the softmax scores of a query's candidates, which is below `EXACT_SCORE`.
TOTAL_RANKED_SCORE = 0.99
MAX_INITIALS_HIT_COUNT = 3


@dataclass(frozen=True)
class Hit:
    id: str
    label: str
    matched: str  # The name or id that the query matched.
    absent: bool  # Whether the query negates the term.
    score: float  # `EXACT_SCORE` for an id or an exact name, and otherwise lower.


def get_ranker_file_name(*, has_encoder: bool) -> str:
    return "ranker-encoder.json" if has_encoder else "ranker.json"


@cache
def load_default_ranker(*, has_encoder: bool) -> DenseNetwork:
    return DenseNetwork.from_file(files(__package__) / get_ranker_file_name(has_encoder=has_encoder))


@dataclass(frozen=True, eq=False)
class SearchIndex:
    """An immutable, and therefore thread-safe, index of terms or diseases."""

    tables: IndexTables
    encoder: tuple[EncodeFunction, IndexVectors] | None = None
    ranker: DenseNetwork | None = None  # Overrides the default ranker, for cross-validation.

    def save(self, path: Path) -> None:
        write_dataclass(path, self.tables, format_version=FORMAT_VERSION, input_key=compute_word_list_checksum())

    @classmethod
    def load(cls, path: Path) -> Self:
        input_key = compute_word_list_checksum()
        return cls(read_dataclass(path, IndexTables, format_version=FORMAT_VERSION, input_key=input_key))

    def copy_with_encoder(self, encode_texts: EncodeFunction, vectors: IndexVectors) -> Self:
        return replace(self, encoder=(encode_texts, vectors))

    def find_hits(self, query: str, limit: int = 10) -> list[Hit]:
        """Return up to `limit` hits for `query`, best first, with one hit per entry."""
        query = " ".join(query[:MAX_QUERY_LENGTH].split())
        if not self.tables.ids:
            return []
        negated_text = extract_negated_text(query) if self.tables.is_term_index else None
        if negated_text is None:
            hits = self._find_affirmed_hits(query, limit)
        else:
            hits = self._find_negated_hits(query, negated_text, limit)
        first_hit_by_id: dict[str, Hit] = {}
        for hit in hits:
            first_hit_by_id.setdefault(hit.id, hit)
        return list(first_hit_by_id.values())[:limit]

    def find_candidates(self, text: str, limit: int = SHORTLIST_SIZE) -> Candidates | None:
        """Return up to `limit` unranked candidates for `text`, or None if there are none."""
        query = parse_query(self.tables, text)
        if query is None:
            return None
        similarity = None
        if self.encoder:
            encode_texts, vectors = self.encoder
            similarity = EmbeddingSimilarity(vectors, encode_texts([text])[0])
        return build_candidates(self.tables, query, similarity, limit)

    def _find_affirmed_hits(self, text: str, limit: int) -> list[Hit]:
        id_hits = self._find_id_hits(text)
        if id_hits is not None:
            return id_hits
        initials_hits = self._find_initials_hits(text)[:limit]
        return self._find_exact_hits(text) + initials_hits + self._find_ranked_hits(text, limit)

    def _find_negated_hits(self, query: str, negated_text: str, limit: int) -> list[Hit]:
        """Return hits for both interpretations of `query`, the likelier first.

        "No seizures" negates a term, but "no speech" names one.
        """
        exact_hits = self._find_exact_hits(query)
        negated_hits = [replace(hit, absent=True) for hit in self._find_affirmed_hits(negated_text, limit)]
        if self._find_id_hits(negated_text) is not None or has_absence_word(negated_text):
            return exact_hits + negated_hits

        ranked_hits = self._find_ranked_hits(query, limit, min_word_match=0.5)
        absence_hits = [hit for hit in ranked_hits if is_absence_name(hit.matched)]
        negated_hits = [hit for hit in negated_hits if not has_absence_word(hit.matched)]
        exact_negated_hits = [hit for hit in negated_hits if hit.score == EXACT_SCORE]
        # "Absent" starts hundreds of names, and rarely negates one.
        if "absent" in query.casefold():
            return exact_hits + absence_hits[:1] + exact_negated_hits + absence_hits + negated_hits
        return exact_hits + exact_negated_hits + absence_hits[:3] + negated_hits + absence_hits

    def _find_id_hits(self, text: str) -> list[Hit] | None:
        """Return the hits for the ids in `text`, which may also have a label. Return None if it contains no id."""
        query_ids = _extract_ids(text)
        if not query_ids:
            return None
        hits = []
        for query_id in filter(None, query_ids):
            entry_ids = [query_id] if query_id in self.tables.entry_index else self.tables.aliases.get(query_id, [])
            for entry_id in entry_ids:
                hits.append(self._build_hit(self.tables.entry_index[entry_id], query_id, EXACT_SCORE))
        return hits

    def _find_exact_hits(self, text: str) -> list[Hit]:
        """Return the hits whose name has the same normalised words as `text`.

        They are ordered by literal equality, then labels before synonyms, exact synonyms first, then popularity.
        """
        tables = self.tables
        words = _normalise_words(text)
        matches = []
        for name_index in np.flatnonzero(tables.name_hashes == hash_words(words)).tolist():
            name = tables.names[name_index]
            if _normalise_words(name) != words:  # A hash collision.
                continue
            entry_index = int(tables.name_entries[name_index])
            is_spelled_differently = name.casefold() != text.casefold()
            is_synonym = name_index != tables.name_pointers[entry_index]
            is_inexact = tables.name_is_inexact[name_index]
            sort_key = (is_spelled_differently, is_synonym, is_inexact, -tables.popularity[entry_index])
            matches.append((sort_key, entry_index, name))
        return [self._build_hit(entry_index, name, EXACT_SCORE) for _, entry_index, name in sorted(matches)]

    def _find_initials_hits(self, text: str) -> list[Hit]:
        """Return the most popular names with the initials `text`, if it is in capitals and not a known word."""
        tables = self.tables
        initials = text.casefold()
        if not (3 <= len(text) <= 6 and text.isalpha() and text.isupper()):
            return []
        if initials in load_abbreviations() or initials in tables.lexicon.word_index:
            return []
        name_indices = np.flatnonzero(tables.initials_hashes == hash_words(initials))
        order = np.argsort(-tables.popularity[tables.name_entries[name_indices]], kind="stable")
        return [
            self._build_hit(tables.name_entries[name_index], tables.names[name_index], INITIALS_SCORE)
            for name_index in name_indices[order[:MAX_INITIALS_HIT_COUNT]]
        ]

    def _find_ranked_hits(self, text: str, limit: int, min_word_match: float = 0.0) -> list[Hit]:
        """Return the ranker's best `limit` hits whose name matches each word of `text` by `min_word_match` or more."""
        candidates = self.find_candidates(text, max(limit, SHORTLIST_SIZE))
        if candidates is None or candidates.support.max() < MIN_BEST_SUPPORT:
            return []
        ranker = self.ranker or load_default_ranker(has_encoder=self.encoder is not None)
        logits = ranker(candidates.features)
        scores = np.exp(logits - logits.max())
        scores *= TOTAL_RANKED_SCORE / scores.sum()

        is_eligible = (candidates.support >= MIN_HIT_SUPPORT) & (candidates.min_word_matches >= min_word_match)
        order = np.argsort(-logits, kind="stable")
        hits = []
        for row in order[is_eligible[order]][:limit]:
            name = self.tables.names[candidates.name_indices[row]]
            hits.append(self._build_hit(candidates.entry_indices[row], name, float(scores[row])))
        return hits

    def _build_hit(self, entry_index: int, matched: str, score: float) -> Hit:
        return Hit(self.tables.ids[entry_index], self.tables.get_label(entry_index), matched, absent=False, score=score)


def _extract_ids(text: str) -> list[str | None]:
    """Return the term and disease ids in `text`. A number alone may be either kind of id, without its prefix."""
    ids = [parse_term_id(match[0]) for match in TERM_ID_PATTERN.finditer(text)]
    ids += [parse_disease_id(match[0]) for match in DISEASE_ID_PATTERN.finditer(text)]
    number = text.removeprefix("#")
    if ids or not number.isdecimal() or len(number) == 1:
        return ids
    return [number, f"HP:{number:0>7}"] if len(number) > 3 else [number]


def _normalise_words(text: str) -> list[str]:
    return [normalise_spelling(word) for word in split_words(text)]
