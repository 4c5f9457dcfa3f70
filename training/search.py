"""Fit the rankers that ship with search.

python -m training.search DATA [--encoder DIRECTORY]
"""

import argparse
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from common.files.archives import CorruptArchiveError, read_archive, write_archive
from common.numeric.arrays import Float32Array
from common.numeric.network import DenseNetwork
from ontology.core import search
from ontology.core.catalogue import Catalogue
from ontology.core.ontology import Ontology
from ontology.core.search import SearchIndex, build_disease_index, build_term_index
from ontology.core.search.candidates import SHORTLIST_SIZE
from ontology.core.search.encoder import SentenceEncoder
from ontology.core.search.index import get_ranker_file_name
from ontology.core.search.vectors import IndexVectors
from training.networks import average_networks, fit_network, write_network
from training.search_examples import (
    LabelledQuery,
    generate_disease_queries,
    generate_term_queries,
    hold_out_synonyms,
    read_benchmark_queries,
    read_bundled_release,
    read_mention_queries,
)

DEFAULT_CACHE_DIRECTORY = Path(tempfile.gettempdir(), "phenotate-benchmarks")
ENSEMBLE_SIZE = 3


class CachedEncoder:
    """A sentence encoder that caches the vectors of index texts on disk, because encoding a release is slow."""

    def __init__(self, encoder_directory: Path, cache_directory: Path) -> None:
        self.encoder = SentenceEncoder(encoder_directory)
        self.cache_path = cache_directory / "vectors.npz"

    def encode_texts(self, texts: Sequence[str]) -> Float32Array:
        try:
            archive = read_archive(self.cache_path)
            vector_by_text = dict(zip(archive["texts"], archive["vectors"], strict=True))
        except CorruptArchiveError:
            vector_by_text = {}
        if uncached_texts := [text for text in texts if text not in vector_by_text]:
            vector_by_text.update(zip(uncached_texts, self.encoder.encode_texts(uncached_texts), strict=True))
            write_archive(self.cache_path, texts=list(vector_by_text), vectors=np.array(list(vector_by_text.values())))
        return np.array([vector_by_text[text] for text in texts])


@dataclass(frozen=True)
class TrainingExample:
    """A query whose expected entry is among its candidates."""

    features: Float32Array  # Candidates by features, padded to `SHORTLIST_SIZE` rows.
    candidate_count: int
    expected_row: int
    weight: float
    fold: int


def build_training_index(ontology: Ontology, catalogue: Catalogue, cached_encoder: CachedEncoder | None) -> SearchIndex:
    """Return the term index, with vectors if there is a `cached_encoder`. Queries bypass the cache."""
    index = build_term_index(ontology, catalogue)
    if cached_encoder is None:
        return index
    definitions = [ontology.get_definition(term_id) for term_id in index.tables.ids]
    vectors = IndexVectors.from_tables(index.tables, definitions, cached_encoder.encode_texts)
    return index.copy_with_encoder(cached_encoder.encoder.encode_texts, vectors)


def get_disease_names(catalogue: Catalogue) -> dict[str, list[str]]:
    """Return the names of each disease in `catalogue`, label first."""
    return {
        disease_id: [catalogue.get_disease_name(disease_id), *catalogue.other_names.get(disease_id, [])]
        for disease_id in catalogue.ids
    }


def build_training_examples(
    data_directory: Path, catalogue: Catalogue, term_index: SearchIndex, cached_encoder: CachedEncoder | None
) -> list[TrainingExample]:
    """Return examples from the labelled queries in `data_directory`, and from queries generated from `catalogue`."""
    ontology = catalogue.ontology
    rng = np.random.default_rng(0)
    reduced_ontology, synonym_queries = hold_out_synonyms(ontology, catalogue, 3000, rng)
    reduced_index = build_training_index(reduced_ontology, catalogue, cached_encoder)
    examples = [
        *_iter_examples(term_index, read_benchmark_queries(data_directory), weight=2.0),
        *_iter_examples(term_index, read_mention_queries(data_directory, ontology), weight=1.0),
        *_iter_examples(term_index, generate_term_queries(ontology, catalogue, 1200, rng), weight=1.0),
        *_iter_examples(reduced_index, synonym_queries, weight=0.5),
    ]
    if cached_encoder is None:  # Disease search never uses the encoder.
        disease_names = get_disease_names(catalogue)
        disease_queries = generate_disease_queries(disease_names, 800, rng)
        examples += _iter_examples(build_disease_index(disease_names), disease_queries, weight=1.0)
    return examples


def _iter_examples(index: SearchIndex, queries: list[LabelledQuery], *, weight: float) -> Iterator[TrainingExample]:
    """Yield an example for each of `queries` whose expected entry `index` shortlists."""
    for query in queries:
        candidates = index.find_candidates(query.text)
        if candidates is None:
            continue
        entry_ids = [index.tables.ids[entry_index] for entry_index in candidates.entry_indices]
        if query.expected_id in entry_ids:
            features = np.pad(candidates.features, ((0, SHORTLIST_SIZE - len(entry_ids)), (0, 0)), mode="edge")
            yield TrainingExample(features, len(entry_ids), entry_ids.index(query.expected_id), weight, query.fold)


def fit_ranker(examples: list[TrainingExample], held_out_fold: int | None = None) -> DenseNetwork:
    """Fit an ensemble on the `examples` outside `held_out_fold`, by softmax cross-entropy over their candidates."""
    features = np.array([example.features for example in examples])
    candidate_counts = np.array([example.candidate_count for example in examples])
    expected_rows = np.array([example.expected_row for example in examples])
    weights = np.array([example.weight for example in examples])

    def compute_gradient(scores: Float32Array, example_indices: NDArray[np.intp]) -> NDArray[np.floating]:
        is_candidate = np.arange(SHORTLIST_SIZE) < candidate_counts[example_indices, None]
        logits = np.where(is_candidate, scores, -1e9)
        probabilities = np.exp(np.maximum(logits - logits.max(axis=1, keepdims=True), -30))
        probabilities /= probabilities.sum(axis=1, keepdims=True)
        targets = np.eye(SHORTLIST_SIZE, dtype=np.float32)[expected_rows[example_indices]]
        return (probabilities - targets) * weights[example_indices, None]

    training_indices = np.flatnonzero([example.fold != held_out_fold for example in examples])
    networks = [
        fit_network(
            features,
            training_indices,
            compute_gradient,
            hidden_sizes=(24,),
            epoch_count=6,
            max_batch_size=64,
            l2_coefficient=0.007,
            seed=seed,
        )
        for seed in range(ENSEMBLE_SIZE)
    ]
    return average_networks(networks)


def parse_arguments(description: str | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="directory with search/queries.tsv and text/documents.jsonl")
    parser.add_argument("--encoder", type=Path, help="directory with model.onnx and tokenizer.json")
    parser.add_argument("--cache", type=Path, default=DEFAULT_CACHE_DIRECTORY, help="directory for cached vectors")
    return parser.parse_args()


def main() -> None:
    options = parse_arguments(__doc__)
    ontology, catalogue = read_bundled_release()
    cached_encoder = CachedEncoder(options.encoder, options.cache) if options.encoder else None
    term_index = build_training_index(ontology, catalogue, cached_encoder)
    examples = build_training_examples(options.data, catalogue, term_index, cached_encoder)
    output_path = Path(search.__file__).with_name(get_ranker_file_name(has_encoder=cached_encoder is not None))
    write_network(fit_ranker(examples), output_path)
    print(f"Fitted {output_path} on {len(examples):,} queries.")


if __name__ == "__main__":
    main()
