"""Build the recogniser's dictionary: all the tables that are derived from one release and a list of diseases."""

import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import chain

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from common.numeric.arrays import Float32Array, IndexArray
from common.numeric.ragged import compute_row_pointers
from common.numeric.sparse_matrices import get_row_indices
from ontology.core.catalogue import Catalogue
from ontology.core.ontology import Ontology
from ontology.core.words.forms import STOP_WORDS, normalise_spelling, parse_word_set, singularise_word, split_words
from ontology.core.words.lexicon import Lexicon
from ontology.core.words.substitutions import load_abbreviations
from recognition.core.diseases import DiseaseNameIndex, build_disease_name_index
from recognition.core.hash_tables import KeyTable
from recognition.core.pattern_index import (
    STEM_IDF,
    STEM_REDUNDANCY_RATE,
    PatternIndex,
    build_pattern_index,
    compute_stem_features,
)
from recognition.core.patterns import PatternBuilder

MIN_SUBSTITUTE_SIMILARITY = 0.45
ABBREVIATION_SIMILARITY = 0.95
MIN_DISEASE_FINDINGS = 4
PREFIXES = parse_word_set(
    "non up down pre post hyper hypo micro macro sub supra infra intra inter peri over under mid bi"
)

# Expansion types. An expansion is a stem of a pattern that a token can match.
SAME_STEM = 0
SUBSTITUTE = 1
ABBREVIATION_PART = 2  # The stem is in the long form of the token.
COMPOUND = 3  # The stem is the token and the next token written as one word.


@dataclass(frozen=True, eq=False)
class ExpansionTable:
    """The expansions of stem `i` are the rows `pointers[i]:pointers[i + 1]` of the other arrays."""

    pointers: IndexArray
    stems: IndexArray
    similarities: Float32Array
    types: NDArray[np.int8]


@dataclass(frozen=True, eq=False)
class Dictionary:
    lexicon: Lexicon
    term_ids: list[str]
    term_labels: list[str]
    term_codes: NDArray[np.int64]  # The number in each term id. Unlike an index, it is the same in every release.
    ancestor_pairs: KeyTable  # Keys are term index * term count + index of a strict ancestor.
    term_features: Float32Array
    lemma_ids: IndexArray  # By word index. A word and its plural have the same lemma id.
    stem_features: Float32Array
    stem_checksums: NDArray[np.int64]
    expansions: ExpansionTable
    compound_keys: KeyTable  # Keys are first stem * stem count + second stem.
    compound_stems: IndexArray
    patterns: PatternIndex
    diseases: DiseaseNameIndex


def build_dictionary(
    ontology: Ontology, catalogue: Catalogue, names_by_disease: Mapping[str, Sequence[str]]
) -> Dictionary:
    """Build the dictionary of the phenotypic abnormalities in `ontology` and the diseases in `names_by_disease`."""
    ontology_indices = np.flatnonzero(ontology.is_phenotype).tolist()
    term_ids = [ontology.ids[index] for index in ontology_indices]
    term_labels = [ontology.labels[index] for index in ontology_indices]
    name_rows = [
        [[ontology.labels[index], "EXACT", "label"], *ontology.synonym_rows[index]] for index in ontology_indices
    ]
    name_words = [[split_words(text) for text, _, _ in rows] for rows in name_rows]
    definition_words = [split_words(ontology.definitions[index]) for index in ontology_indices]
    words_by_disease_name = {name: split_words(name) for name in chain.from_iterable(names_by_disease.values())}
    abbreviations = load_abbreviations()
    prose = chain(
        definition_words, words_by_disease_name.values(), abbreviations.values(), [[*abbreviations, *PREFIXES]]
    )
    lexicon, index_by_word = Lexicon.from_names(name_words, prose, mine_substitutions=True)
    word_stems = lexicon.word_stems.tolist()

    ancestors = ontology.ancestors[ontology_indices][:, ontology_indices]
    annotation_matrix = catalogue.phenotype_matrix[:, ontology_indices]
    disease_counts = annotation_matrix.sum(axis=0)
    propagated_counts = (annotation_matrix @ ancestors).sum(axis=0)
    descendant_counts = ancestors.sum(axis=0) - 1
    is_generic_term = [label.startswith("Abnormal") for label in term_labels]
    scaled_counts = [np.log1p(counts) / 5 for counts in (disease_counts, propagated_counts, descendant_counts)]

    builder = PatternBuilder(index_by_word, word_stems)
    for term_index, rows in enumerate(name_rows):
        for (text, scope, name_type), words in zip(rows, name_words[term_index], strict=True):
            builder.add_name(term_index, words, text, scope, name_type)
    # Stem features describe names only, so they are computed before any derived pattern is added.
    stem_features = compute_stem_features(builder, is_generic_term, len(lexicon.stems))
    for term_index in np.flatnonzero(propagated_counts).tolist():
        ancestor_indices = get_row_indices(ancestors, term_index).tolist()
        builder.add_paraphrases(term_index, [index for index in ancestor_indices if not is_generic_term[index]])
        builder.add_definition(term_index, definition_words[term_index])
    redundancy_rates = builder.compute_redundancy_rates()
    stem_features[list(redundancy_rates), STEM_REDUNDANCY_RATE] = list(redundancy_rates.values())
    counted_patterns = [(pattern, len(builder.terms_by_stems[pattern.stems])) for pattern in builder]
    counted_patterns += builder.build_omission_patterns(disease_counts.tolist())
    patterns = build_pattern_index(lexicon, stem_features, counted_patterns)

    def is_term_word(word: str) -> bool:
        return word in index_by_word and bool(stem_features[word_stems[index_by_word[word]], STEM_IDF])

    lemma_ids = _assign_lemma_ids(lexicon)
    diseases = build_disease_name_index(
        _exclude_finding_entries(names_by_disease, catalogue, is_term_word),
        find_lemma=cache(partial(find_lemma_id, lexicon, lemma_ids)),
        lemma_count=int(lemma_ids.max()) + 1,
        is_term_word=is_term_word,
    )
    compound_keys, compound_stems = _build_compound_table(lexicon, np.unique(patterns.word_indices))
    return Dictionary(
        lexicon=lexicon,
        term_ids=term_ids,
        term_labels=term_labels,
        term_codes=np.array([int(term_id.removeprefix("HP:")) for term_id in term_ids], np.int64),
        ancestor_pairs=_build_ancestor_table(ancestors),
        term_features=np.column_stack([*scaled_counts, is_generic_term]).astype(np.float32),
        lemma_ids=lemma_ids,
        stem_features=stem_features,
        stem_checksums=np.array([zlib.crc32(stem.encode()) for stem in lexicon.stems], np.int64),
        expansions=_build_expansion_table(lexicon, index_by_word, set(patterns.stems.tolist())),
        compound_keys=compound_keys,
        compound_stems=compound_stems,
        patterns=patterns,
        diseases=diseases,
    )


def find_lemma_id(lexicon: Lexicon, lemma_ids: IndexArray, folded_word: str) -> int:
    """Return the lemma id of `folded_word`, or -1 if it is not in `lexicon`."""
    word_index = lexicon.word_index.get(normalise_spelling(folded_word))
    return -1 if word_index is None else int(lemma_ids[word_index])


def _assign_lemma_ids(lexicon: Lexicon) -> IndexArray:
    id_by_lemma: dict[str, int] = {}
    lemma_ids = [id_by_lemma.setdefault(singularise_word(word), len(id_by_lemma)) for word in lexicon.words]
    return np.array(lemma_ids, np.int32)


def _build_ancestor_table(ancestors: sparse.csr_array) -> KeyTable:
    pairs = sparse.coo_array(ancestors)
    keys = pairs.row.astype(np.int64) * ancestors.shape[0] + pairs.col
    return KeyTable(np.sort(keys[pairs.row != pairs.col]))


def _exclude_finding_entries(
    names_by_disease: Mapping[str, Sequence[str]], catalogue: Catalogue, is_term_word: Callable[[str], bool]
) -> dict[str, Sequence[str]]:
    """Return `names_by_disease` without OMIM's entries for single findings, such as "Nipples inverted".

    In a text, such a name is a term and not a diagnosis.
    """
    finding_counts = dict(zip(catalogue.ids, np.diff(catalogue.phenotype_matrix.indptr).tolist(), strict=True))

    def is_finding_entry(disease_id: str, label: str) -> bool:
        if finding_counts.get(disease_id, MIN_DISEASE_FINDINGS) >= MIN_DISEASE_FINDINGS:
            return False
        return all(word.isalpha() and (word in STOP_WORDS or is_term_word(word)) for word in split_words(label))

    return {
        disease_id: names
        for disease_id, names in names_by_disease.items()
        if not is_finding_entry(disease_id, names[0])
    }


def _build_expansion_table(lexicon: Lexicon, index_by_word: dict[str, int], pattern_stems: set[int]) -> ExpansionTable:
    """Return for each stem of `lexicon` the `pattern_stems` that it can match."""
    rows = []
    for stem in range(len(lexicon.stems)):
        row = [(stem, 1.0, SAME_STEM)]
        for substitute, similarity in lexicon.get_substitutes(stem):
            if similarity >= MIN_SUBSTITUTE_SIMILARITY:
                row.append((substitute, similarity, SUBSTITUTE))
        rows.append(row)
    for abbreviation, long_form in load_abbreviations().items():
        row = rows[lexicon.word_stems[index_by_word[abbreviation]]]
        part_stems = [int(lexicon.word_stems[index_by_word[word]]) for word in long_form]
        part_expansions = [(stem, ABBREVIATION_SIMILARITY, ABBREVIATION_PART) for stem in part_stems]
        row += [expansion for expansion in part_expansions if expansion not in row]
    rows = [[expansion for expansion in row if expansion[0] in pattern_stems] for row in rows]
    stems, similarities, types = zip(*chain.from_iterable(rows), strict=True)
    return ExpansionTable(
        pointers=compute_row_pointers(rows),
        stems=np.array(stems, np.int32),
        similarities=np.array(similarities, np.float32),
        types=np.array(types, np.int8),
    )


def _build_compound_table(lexicon: Lexicon, pattern_words: IndexArray) -> tuple[KeyTable, IndexArray]:
    """Return the stem pairs that `pattern_words` spell as one word ("ear lobe", "non-immune"), and that word's stem."""
    index_by_word = lexicon.word_index
    word_stems = lexicon.word_stems.tolist()
    stem_by_key = {}
    for word_index in pattern_words.tolist():
        word = lexicon.words[word_index]
        for prefix_length in range(2, len(word) - 2):
            prefix = word[:prefix_length]
            if prefix not in index_by_word or (prefix_length == 2 and prefix not in PREFIXES):
                continue
            suffix = normalise_spelling(word[prefix_length:])
            if suffix in index_by_word:
                key = word_stems[index_by_word[prefix]] * len(lexicon.stems) + word_stems[index_by_word[suffix]]
                stem_by_key[key] = word_stems[word_index]
    keys = sorted(stem_by_key)
    return KeyTable(np.array(keys, np.int64)), np.array([stem_by_key[key] for key in keys], np.int32)
