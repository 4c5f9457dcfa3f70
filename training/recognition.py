"""Fit the two networks and the offsets that ship with the recogniser.

python -m training.recognition DATA
"""

import argparse
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from common.numeric.arrays import BoolArray, Float32Array, FloatArray
from common.numeric.network import DenseNetwork
from recognition.core import mention_scorer
from recognition.core.context import find_context_scopes
from recognition.core.cues import NEGATED
from recognition.core.features import compute_match_features
from recognition.core.hash_tables import KeyTable
from recognition.core.matcher import Matches, match_patterns
from recognition.core.mention_scorer import (
    CANDIDATE_NETWORK_FILE,
    OFFSETS_FILE,
    RERANKING_NETWORK_FILE,
    MentionScorer,
    build_reranking_inputs,
    compute_probabilities,
)
from recognition.core.offsets import OffsetTable, compute_offset_keys
from recognition.core.recogniser import Recogniser, build_recogniser
from recognition.core.tokens import tokenise_texts
from training.networks import average_networks, fit_network, write_network
from training.recognition_examples import GENERATED_CORPUS, generate_documents
from training.search import get_disease_names
from training.search_examples import read_bundled_release
from training.text_corpora import FOLD_COUNT, NESTED_CORPUS, LabelledDocument, read_labelled_documents

CORPUS_WEIGHTS = {"gsc2024": 1.0, "id68": 1.5, "bc8": 1.0, "csc": 1.0, GENERATED_CORPUS: 0.3}
INNER_FOLD_COUNT = 8
RIDGE_PENALTY = 1.5
OFFSET_EPOCH_COUNT = 4
MIN_OFFSET_MAGNITUDE = 0.05


@dataclass(frozen=True)
class TrainingSet:
    """All the matches in one corpus. One with weight zero is not fitted, but affects the others' overlap features."""

    corpus: str
    matches: Matches
    features: Float32Array
    offset_keys: NDArray[np.uint32]
    labels: BoolArray
    weights: NDArray[np.float64]
    group_indices: NDArray[np.intp]  # Equal for the matches of one term in one document.
    folds: NDArray[np.intp]
    document_checksums: NDArray[np.intp]


def build_training_sets(recogniser: Recogniser, documents: list[LabelledDocument]) -> list[TrainingSet]:
    """Return a training set for each corpus in `CORPUS_WEIGHTS`."""
    return [
        _build_training_set(recogniser, corpus, [document for document in documents if document.corpus == corpus])
        for corpus in CORPUS_WEIGHTS
    ]


def _build_training_set(recogniser: Recogniser, corpus: str, documents: list[LabelledDocument]) -> TrainingSet:
    dictionary = recogniser.dictionary
    tokens = tokenise_texts([document.text for document in documents])
    words = recogniser.look_up_tokens(tokens)
    matches = match_patterns(dictionary, tokens, words)
    document_indices = tokens.get_text_indices(matches.first_tokens)
    term_indices = dictionary.patterns.term_indices[matches.pattern_indices]
    labels = [
        dictionary.term_ids[term_index] in documents[document_index].terms
        for term_index, document_index in zip(term_indices, document_indices, strict=True)
    ]
    weights = np.full(len(matches), CORPUS_WEIGHTS[corpus])
    if corpus != NESTED_CORPUS:
        # A negated finding is a mention, but these corpora do not label it.
        scopes = find_context_scopes(tokens, matches.first_tokens)
        is_negated = scopes.compute_modifiers(matches.token_indices, matches.pointers)[NEGATED]
        weights[is_negated] = 0
    _, group_indices = np.unique(document_indices * len(dictionary.term_ids) + term_indices, return_inverse=True)
    return TrainingSet(
        corpus=corpus,
        matches=matches,
        features=compute_match_features(dictionary, tokens, words, matches),
        offset_keys=compute_offset_keys(dictionary, words, matches),
        labels=np.array(labels),
        weights=weights,
        group_indices=group_indices,
        folds=np.array([document.fold for document in documents])[document_indices],
        document_checksums=np.array([document.checksum for document in documents])[document_indices],
    )


def fit_scorer(
    recogniser: Recogniser, training_sets: list[TrainingSet], excluded_fold: int | None = None
) -> MentionScorer:
    """Fit a scorer on `training_sets`, without the documents of `excluded_fold`."""

    def concatenate_field(field_name: str) -> NDArray:
        return np.concatenate([getattr(training_set, field_name) for training_set in training_sets])

    set_sizes = [len(training_set.labels) for training_set in training_sets]
    features = concatenate_field("features")
    offset_keys = concatenate_field("offset_keys")
    labels = concatenate_field("labels")
    base_weights = np.where(concatenate_field("folds") != excluded_fold, concatenate_field("weights"), 0)

    initial_network = _fit_classifier(
        features, labels, base_weights, hidden_sizes=(16,), epoch_count=2, max_batch_size=512, l2_coefficient=2e-4
    )
    instance_weights = [
        _compute_instance_weights(
            training_set.group_indices, training_set.labels, initial_network(training_set.features)
        )
        for training_set in training_sets
    ]
    weights = base_weights * np.concatenate(instance_weights)
    candidate_network = _fit_classifier(
        features,
        labels,
        weights,
        ensemble_size=2,
        hidden_sizes=(24,),
        epoch_count=12,
        max_batch_size=512,
        l2_coefficient=4e-4,
    )
    logits = candidate_network(features)

    # The reranking network must be trained on offsets that were fitted on other documents, as they are in use.
    is_generated = np.repeat([training_set.corpus == GENERATED_CORPUS for training_set in training_sets], set_sizes)
    offset_weights = np.where(is_generated, 0, weights)
    inner_folds = concatenate_field("document_checksums") // FOLD_COUNT % INNER_FOLD_COUNT
    held_out_offsets = np.zeros(offset_keys.shape, np.float32)
    for inner_fold in range(INNER_FOLD_COUNT):
        is_held_out = inner_folds == inner_fold
        offset_table = _fit_offset_table(offset_keys, logits, labels, np.where(is_held_out, 0, offset_weights))
        held_out_offsets[is_held_out] = offset_table.get_offsets(offset_keys[is_held_out])

    return MentionScorer(
        candidate_network=candidate_network,
        offset_table=_fit_offset_table(offset_keys, logits, labels, offset_weights),
        reranking_network=_fit_reranking_network(recogniser, training_sets, logits, held_out_offsets, base_weights),
    )


def _fit_reranking_network(
    recogniser: Recogniser, training_sets: list[TrainingSet], logits: NDArray, offsets: NDArray, weights: NDArray
) -> DenseNetwork:
    """Fit the second stage. `logits`, `offsets` and `weights` have a row for each match of `training_sets`."""
    blocks = []
    start = 0
    for training_set in training_sets:
        set_rows = slice(start, start + len(training_set.labels))
        start = set_rows.stop
        rows, _, features = build_reranking_inputs(
            recogniser.dictionary,
            training_set.matches,
            training_set.features,
            logits[set_rows],
            offsets[set_rows],
            nested=training_set.corpus == NESTED_CORPUS,
        )
        labels = training_set.labels[rows]
        instance_weights = _compute_instance_weights(training_set.group_indices[rows], labels, logits[set_rows][rows])
        blocks.append((features, labels, weights[set_rows][rows] * instance_weights))
    all_features, all_labels, all_weights = map(np.concatenate, zip(*blocks, strict=True))
    return _fit_classifier(
        all_features,
        all_labels,
        all_weights,
        ensemble_size=4,
        hidden_sizes=(24,),
        epoch_count=10,
        max_batch_size=256,
        l2_coefficient=1e-3,
    )


def _compute_instance_weights(group_indices: NDArray[np.intp], labels: BoolArray, logits: Float32Array) -> NDArray:
    """Return multiple-instance weights, since a label says only that a document has a term and not where.

    The weights of a positive group sum to 1, and are concentrated on its most probable matches.
    """
    probabilities = compute_probabilities(logits) + 1e-6
    group_maxima = np.zeros(group_indices.max() + 1)
    np.maximum.at(group_maxima, group_indices, probabilities)
    responsibilities = (probabilities / group_maxima[group_indices]) ** 2
    return np.where(labels, responsibilities, 1) / np.bincount(group_indices, responsibilities)[group_indices]


def _fit_classifier(
    features: Float32Array, labels: BoolArray, weights: NDArray, ensemble_size: int = 1, **fit_options: Any
) -> DenseNetwork:
    """Return the average of `ensemble_size` networks that minimise the weighted logistic loss."""

    def compute_gradient(logits: Float32Array, batch_rows: NDArray[np.intp]) -> FloatArray:
        return (compute_probabilities(logits) - labels[batch_rows]) * weights[batch_rows]

    rows = np.flatnonzero(weights)
    networks = [
        fit_network(features, rows, compute_gradient, seed=seed, **fit_options) for seed in range(ensemble_size)
    ]
    return average_networks(networks)


def _fit_offset_table(
    keys: NDArray[np.uint32], logits: Float32Array, labels: BoolArray, weights: NDArray
) -> OffsetTable:
    """Fit a ridge logistic regression offset by `logits`, with Newton steps on one column of `keys` at a time."""
    is_used = weights > 0
    distinct_keys, key_indices = np.unique(keys[is_used], return_inverse=True)
    key_count = len(distinct_keys)
    adjusted_logits = logits[is_used].astype(float)
    labels = labels[is_used]
    weights = weights[is_used]
    offsets = np.zeros(key_count)
    for _ in range(OFFSET_EPOCH_COUNT):
        for column in key_indices.T:
            probabilities = compute_probabilities(adjusted_logits)
            gradient = np.bincount(column, weights * (labels - probabilities), key_count) - RIDGE_PENALTY * offsets
            curvature = np.bincount(column, weights * probabilities * (1 - probabilities), key_count) + RIDGE_PENALTY
            is_updated = (np.bincount(column, minlength=key_count) > 0) & (distinct_keys != 0)
            step = np.where(is_updated, np.clip(gradient / curvature, -1, 1), 0)
            offsets += step
            adjusted_logits += step[column]
    is_retained = np.abs(offsets) >= MIN_OFFSET_MAGNITUDE
    return OffsetTable(KeyTable(distinct_keys[is_retained]), offsets[is_retained].astype(np.float32))


def write_offset_table(offset_table: OffsetTable, path: Path) -> None:
    """Write the file that `OffsetTable.from_file` reads."""
    content = {
        "keys": offset_table.key_table.keys.tolist(),
        "values": offset_table.values.astype(float).round(2).tolist(),
    }
    path.write_text(json.dumps(content, separators=(",", ":")) + "\n", "utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="directory with text/documents.jsonl")
    options = parser.parse_args()
    ontology, catalogue = read_bundled_release()
    recogniser = build_recogniser(ontology, catalogue, get_disease_names(catalogue))
    documents = read_labelled_documents(options.data, ontology) + generate_documents(ontology, catalogue)
    scorer = fit_scorer(recogniser, build_training_sets(recogniser, documents))

    output_directory = Path(mention_scorer.__file__).parent
    write_network(scorer.candidate_network, output_directory / CANDIDATE_NETWORK_FILE)
    write_offset_table(scorer.offset_table, output_directory / OFFSETS_FILE)
    write_network(scorer.reranking_network, output_directory / RERANKING_NETWORK_FILE)
    print(f"Fitted the networks in {output_directory} on {len(documents):,} documents.")


if __name__ == "__main__":
    main()
