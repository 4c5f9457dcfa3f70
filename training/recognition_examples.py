"""Generate training sentences for the recogniser from HPO's names.

The corpora have few long names, few adjectives, and few adjacent phrases such as "long fingers, short toes".
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import cycle, islice

import numpy as np
from numpy.typing import NDArray

from ontology.core.catalogue import Catalogue
from ontology.core.ontology import Ontology
from ontology.core.words.forms import parse_word_set
from ontology.core.words.substitutions import SYNONYM_SIMILARITY, iter_thesaurus_pairs
from training.text_corpora import LabelledDocument

GENERATED_CORPUS = "generated"
MIN_DISEASE_COUNT = 10
NAME_TEMPLATES = ["{}", "The patient has {}.", "Examination showed {} and {}.", "We found {}, {} and {} in this child."]
# The fields are the adjective and noun of one term, then those of another.
PAIR_TEMPLATES = [
    "The {1} is {0}, and the {3} is {2}.",
    "{1} {0} and {3} {2}",
    "She has {0} {1} and {2} {3}.",
    "{0} {1}, {2} {3}",
    "He has {0} {1}, and the {3} is normal.",
]
ADJECTIVES = parse_word_set(
    "long short broad narrow wide small large thin thick flat prominent absent sparse hypoplastic"
)
ADJECTIVE_SUFFIXES = ("ed", *ADJECTIVES)

# A sentence and the ids of the terms that it mentions.
type Example = tuple[str, list[str]]


def generate_documents(ontology: Ontology, catalogue: Catalogue, base_count: int = 600) -> list[LabelledDocument]:
    """Return a reproducible list of one-sentence documents. Its length grows with `base_count`."""
    rng = np.random.default_rng(0)
    frequent_terms = np.flatnonzero(catalogue.phenotype_matrix.sum(axis=0) >= MIN_DISEASE_COUNT)
    examples = [
        *_generate_name_examples(ontology, rng, base_count),
        *_generate_pair_examples(ontology, frequent_terms, rng, base_count // 2),
        *_generate_predicate_examples(ontology, frequent_terms, rng, 2 * base_count),
        *_generate_adjective_examples(ontology, rng),
    ]
    return [LabelledDocument(text, GENERATED_CORPUS, text, frozenset(term_ids)) for text, term_ids in examples]


def _list_exact_names(ontology: Ontology, term_id: str) -> list[str]:
    synonyms = [synonym.text for synonym in ontology.get_synonyms(term_id) if synonym.scope == "EXACT"]
    return [ontology.get_label(term_id), *synonyms]


def _generate_name_examples(ontology: Ontology, rng: np.random.Generator, example_count: int) -> Iterator[Example]:
    """Yield sentences that contain the exact names of random terms."""
    phenotype_indices = np.flatnonzero(ontology.is_phenotype)
    for template in islice(cycle(NAME_TEMPLATES), example_count):
        term_ids = [ontology.ids[index] for index in rng.choice(phenotype_indices, template.count("{}"))]
        selected_names = []
        for term_id in term_ids:
            names = _list_exact_names(ontology, term_id)
            name = names[rng.integers(len(names))]
            starts_with_acronym = name[1:2].isupper()
            selected_names.append(name if starts_with_acronym else name[0].lower() + name[1:])
        yield template.format(*selected_names), term_ids


def _generate_pair_examples(
    ontology: Ontology, term_indices: NDArray[np.intp], rng: np.random.Generator, example_count: int
) -> Iterator[Example]:
    """Yield sentences with two adjective-noun terms of one organ system, whose words could be paired wrongly."""
    phrases_by_system = defaultdict(list)
    for term_index in term_indices:
        term_id = ontology.ids[term_index]
        adjective, _, noun = ontology.labels[term_index].lower().partition(" ")
        if adjective in ADJECTIVES and noun.count(" ") < 2:
            phrases_by_system[ontology.get_organ_system_id(term_id)].append((term_id, adjective, noun))
    phrase_groups = [phrases for phrases in phrases_by_system.values() if len(phrases) > 10]
    for phrases in islice(cycle(phrase_groups), example_count):
        first_index, second_index = rng.choice(len(phrases), 2, replace=False)
        first_id, *first_words = phrases[first_index]
        second_id, *second_words = phrases[second_index]
        text = PAIR_TEMPLATES[rng.integers(len(PAIR_TEMPLATES))].format(*first_words, *second_words)
        yield text, [first_id] if "normal" in text else [first_id, second_id]


def _generate_predicate_examples(
    ontology: Ontology, term_indices: NDArray[np.intp], rng: np.random.Generator, max_count: int
) -> Iterator[Example]:
    """Yield sentences such as "The liver is enlarged", some with a synonym of the adjective."""
    synonyms_by_word = defaultdict(list)
    for word, other_word, similarity in iter_thesaurus_pairs():
        if similarity == SYNONYM_SIMILARITY and other_word.endswith(ADJECTIVE_SUFFIXES):
            synonyms_by_word[word].append(other_word)
    for term_index in rng.permutation(term_indices)[:max_count]:
        term_id = ontology.ids[term_index]
        split_names = [name.lower().split() for name in _list_exact_names(ontology, term_id)]
        phrases = [words for words in split_names if len(words) == 2 and words[0].endswith(ADJECTIVE_SUFFIXES)]
        if phrases:
            adjective, noun = phrases[rng.integers(len(phrases))]
            verb = rng.choice(["is", "was", "appears"])
            predicate = rng.choice([adjective, *synonyms_by_word[adjective][:2]])
            yield f"The {noun} {verb} {predicate}.", [term_id]


def _generate_adjective_examples(ontology: Ontology, rng: np.random.Generator) -> Iterator[Example]:
    """Yield sentences such as "He is microcephalic" for a quarter of the labels that have such an adjective."""
    for term_id, label in zip(ontology.ids, ontology.labels, strict=True):
        has_adjective = " " not in label and len(label) > 9 and label.endswith(("ia", "aly", "phy"))
        if has_adjective and rng.random() < 0.25:
            root = label.lower().removesuffix("ia").removesuffix("y")
            yield f"He is {root}ic.", [term_id]
