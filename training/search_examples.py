"""Labelled search queries: from the benchmark, from the mentions in text corpora, and generated from a release."""

import csv
import string
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from common.files.input_files import InputFile
from ontology.core.bundled_release import get_bundled_file
from ontology.core.catalogue import Catalogue
from ontology.core.hpoa import read_hpoa
from ontology.core.importers import read_hpo
from ontology.core.ontology import Ontology

FOLD_COUNT = 5


@dataclass(frozen=True)
class LabelledQuery:
    text: str
    expected_id: str
    category: str

    @property
    def fold(self) -> int:
        """The cross-validation fold. It depends only on `expected_id`, so no wording of a tested term is trained on."""
        return zlib.crc32(self.expected_id.encode()) % FOLD_COUNT


def read_bundled_release() -> tuple[Ontology, Catalogue]:
    ontology = read_hpo(InputFile.from_file(get_bundled_file("hp.obo")))
    catalogue = read_hpoa(InputFile.from_file(get_bundled_file("phenotype.hpoa")), ontology)
    return ontology, catalogue


def read_benchmark_queries(data_directory: Path) -> list[LabelledQuery]:
    with (data_directory / "search/queries.tsv").open(encoding="utf-8", newline="") as stream:
        rows = csv.DictReader(stream, delimiter="\t", quoting=csv.QUOTE_NONE)
        return [LabelledQuery(row["query"], row["hpo_id"], row["kind"]) for row in rows]


def read_mention_queries(data_directory: Path, ontology: Ontology) -> list[LabelledQuery]:
    """Return a query for each distinct labelled mention in the corpora that is not a name of a term."""
    term_names = {label.casefold() for label in ontology.labels}
    term_names |= {text.casefold() for rows in ontology.synonym_rows for text, _, _ in rows}
    query_by_text: dict[str, LabelledQuery] = {}
    for _, document in InputFile.from_file(data_directory / "text/documents.jsonl").iter_json_records():
        for start, end, raw_id in document["mentions"]:
            text = " ".join(document["text"][start:end].split())
            if text.casefold() in term_names:
                continue
            for term_id in ontology.resolve_phenotypes([raw_id]).ids:
                query_by_text.setdefault(text.casefold(), LabelledQuery(text, term_id, document["corpus"]))
    return list(query_by_text.values())


def hold_out_synonyms(
    ontology: Ontology, catalogue: Catalogue, term_count: int, rng: np.random.Generator
) -> tuple[Ontology, list[LabelledQuery]]:
    """Draw one synonym from each of `term_count` terms. Return `ontology` without them, and them as queries.

    A drawn synonym is held out only if it has no type or is a layperson synonym.
    """
    has_synonyms = [bool(rows) for rows in ontology.synonym_rows]
    term_indices = _sample_terms(_compute_sampling_weights(ontology, catalogue) * has_synonyms, term_count, rng)
    synonym_rows = list(ontology.synonym_rows)
    queries = []
    for term_index in term_indices:
        rows = synonym_rows[term_index]
        text, _, synonym_type = rows[rng.integers(len(rows))]
        if synonym_type not in ("", "layperson"):
            continue
        queries.append(LabelledQuery(text, ontology.ids[term_index], "synonym"))
        remaining_rows = [row for row in rows if row[0] != text]
        if synonym_type == "layperson":
            # The layperson synonyms of a term are nearly identical, so all of them are removed.
            remaining_rows = [row for row in remaining_rows if row[2] != "layperson"]
        synonym_rows[term_index] = remaining_rows
    return replace(ontology, synonym_rows=synonym_rows), queries


def generate_term_queries(
    ontology: Ontology, catalogue: Catalogue, query_count: int, rng: np.random.Generator
) -> list[LabelledQuery]:
    """Return the perturbed labels of `query_count` random phenotypes."""
    term_indices = _sample_terms(_compute_sampling_weights(ontology, catalogue), query_count, rng)
    return [_perturb_name(ontology.labels[index], ontology.ids[index], rng) for index in term_indices]


def generate_disease_queries(
    names_by_id: Mapping[str, Sequence[str]], query_count: int, rng: np.random.Generator
) -> list[LabelledQuery]:
    """Return the perturbed labels of `query_count` random diseases."""
    disease_ids = rng.choice(list(names_by_id), query_count, replace=False).tolist()
    return [_perturb_name(names_by_id[disease_id][0], disease_id, rng) for disease_id in disease_ids]


def _compute_sampling_weights(ontology: Ontology, catalogue: Catalogue) -> NDArray[np.float64]:
    """Return a weight for each term that grows with its disease count, and is zero for non-phenotypes."""
    return np.sqrt(catalogue.phenotype_matrix.sum(axis=0) + 0.5) * ontology.is_phenotype


def _sample_terms(weights: NDArray[np.float64], term_count: int, rng: np.random.Generator) -> NDArray[np.intp]:
    return rng.choice(len(weights), term_count, replace=False, p=weights / weights.sum())


def _perturb_name(name: str, expected_id: str, rng: np.random.Generator) -> LabelledQuery:
    """Return `name` with a typo in its longest word, its last word truncated, or its first word moved to the end."""
    words = name.lower().split()
    category = str(rng.choice(["typo", "prefix", "swap"] if len(words) > 1 else ["typo", "prefix"]))
    if category == "swap":
        words = [word for word in [*words[1:], words[0]] if word not in ("of", "the")]
    elif category == "prefix":
        prefix_length = max(3, round(len(words[-1]) * rng.uniform(0.4, 0.8)))
        words[-1] = words[-1][:prefix_length]
    else:
        longest_index = words.index(max(words, key=len))
        words[longest_index] = _add_typo(words[longest_index], rng)
    return LabelledQuery(" ".join(words), expected_id, category)


def _add_typo(word: str, rng: np.random.Generator) -> str:
    random_letter = rng.choice(list(string.ascii_lowercase))
    offset = rng.integers(1, max(2, len(word) - 1))
    letters = word[offset : offset + 2]
    transposition = letters[::-1]
    deletion = letters[1:]
    duplication = letters[:1] + letters
    substitution = random_letter + letters[1:]
    return word[:offset] + rng.choice([transposition, deletion, duplication, substitution]) + word[offset + 2 :]
