"""Compare the recogniser with FastHPOCR and fenominal: cross-validated F1, negation, diseases and throughput.

pip install -r benchmarks/requirements-text.txt
python -m benchmarks.recognition DATA
"""

import argparse
import re
import time
from collections import defaultdict
from collections.abc import Callable, Sequence, Set
from pathlib import Path
from typing import NamedTuple

import numpy as np
from tabulate import tabulate

from benchmarks.recognition_peers import Peer, build_fasthpocr_peer, build_fenominal_peer
from common.files.input_files import InputFile
from ontology.core.ontology import Ontology
from recognition.core.context import find_context_scopes
from recognition.core.cues import NEGATED
from recognition.core.dictionary import Dictionary
from recognition.core.recogniser import Mention, Recogniser, build_recogniser
from recognition.core.tokens import tokenise_texts
from training.recognition import build_training_sets, fit_scorer
from training.recognition_examples import generate_documents
from training.search import DEFAULT_CACHE_DIRECTORY, get_disease_names
from training.search_examples import read_bundled_release
from training.text_corpora import CORPORA, FOLD_COUNT, NESTED_CORPUS, LabelledDocument, read_labelled_documents


class Metrics(NamedTuple):
    precision: float
    recall: float
    f1: float


def compute_micro_metrics(predicted_sets: Sequence[Set], expected_sets: Sequence[Set]) -> Metrics:
    """Return the metrics over the items of all documents together."""
    set_pairs = zip(predicted_sets, expected_sets, strict=True)
    correct_count = sum(len(predicted & expected) for predicted, expected in set_pairs)
    predicted_count = sum(map(len, predicted_sets))
    expected_count = sum(map(len, expected_sets))
    return Metrics(
        precision=correct_count / max(predicted_count, 1),
        recall=correct_count / max(expected_count, 1),
        f1=2 * correct_count / max(predicted_count + expected_count, 1),
    )


def format_table(rows: list[list], header: list[str]) -> str:
    formatted_rows = [[f"{cell:.3f}" if isinstance(cell, float) else cell for cell in row] for row in rows]
    return tabulate(formatted_rows, header, "github", disable_numparse=True)


def get_term_ids(mentions: list[Mention], *, include_negated: bool) -> set[str]:
    return {mention.id for mention in mentions if mention.kind == "term" and (include_negated or not mention.negated)}


def evaluate_peer(peer: Peer, documents: list[LabelledDocument], ontology: Ontology) -> float:
    """Return the F1 of the best mode of `peer` on `documents`."""
    expected_sets = [document.terms for document in documents]
    f1_scores = []
    for find_terms in peer.modes:
        predicted_sets = [set(ontology.resolve_phenotypes(find_terms(document.text)).ids) for document in documents]
        f1_scores.append(compute_micro_metrics(predicted_sets, expected_sets).f1)
    return max(f1_scores)


def evaluate_terms(
    fold_recognisers: list[Recogniser], peers: list[Peer], documents: list[LabelledDocument], ontology: Ontology
) -> str:
    """Return a table of F1 by corpus. `fold_recognisers[i]` was fitted without fold `i`."""
    scores_by_name: dict[str, list[float]] = defaultdict(list)
    for corpus in CORPORA:
        is_nested = corpus == NESTED_CORPUS
        corpus_documents = [document for document in documents if document.corpus == corpus]
        expected_sets = []
        mention_lists = []
        for fold, recogniser in enumerate(fold_recognisers):
            fold_documents = [document for document in corpus_documents if document.fold == fold]
            expected_sets += [document.terms for document in fold_documents]
            mention_lists += recogniser.find_all([document.text for document in fold_documents], nested=is_nested)
        predicted_sets = [get_term_ids(mentions, include_negated=is_nested) for mentions in mention_lists]
        sets_with_negated = [get_term_ids(mentions, include_negated=True) for mentions in mention_lists]
        metrics = compute_micro_metrics(predicted_sets, expected_sets)
        scores_by_name["Phenotate"].append(metrics.f1)
        scores_by_name["  precision"].append(metrics.precision)
        scores_by_name["  recall"].append(metrics.recall)
        scores_by_name["  counting negated terms"].append(compute_micro_metrics(sets_with_negated, expected_sets).f1)
        for peer in peers:
            scores_by_name[peer.name].append(evaluate_peer(peer, corpus_documents, ontology))
    rows = [[name, *scores, float(np.mean(scores))] for name, scores in scores_by_name.items()]
    return format_table(rows, ["F1", *CORPORA, "Mean"])


def is_span_negated(text: str, start: int, end: int) -> bool:
    """Return whether a cue negates `text[start:end]`, which need not be a mention."""
    tokens = tokenise_texts([text])
    span_tokens = np.flatnonzero((tokens.ends > start) & (tokens.starts < end))
    if not len(span_tokens):
        return False
    modifiers = find_context_scopes(tokens, span_tokens).compute_modifiers(span_tokens, np.array([0, len(span_tokens)]))
    return bool(modifiers[NEGATED, 0])


def evaluate_negation(recogniser: Recogniser, data_directory: Path) -> str:
    """Return a table of negation accuracy, for the labelled spans and for the mentions that overlap them."""
    records = [record for _, record in InputFile.from_file(data_directory / "text/negation.jsonl").iter_json_records()]
    span_predictions = {}
    mention_predictions = {}
    for index, mentions in enumerate(recogniser.find_all(record["text"] for record in records)):
        start, end = records[index]["span"]
        span_predictions[index] = is_span_negated(records[index]["text"], start, end)
        if overlapping_mentions := [mention for mention in mentions if mention.start < end and mention.end > start]:
            mention_predictions[index] = any(mention.negated for mention in overlapping_mentions)
    rows = []
    for name, predictions in (("The labelled span", span_predictions), ("Mentions in that span", mention_predictions)):
        predicted_indices = {index for index, is_negated in predictions.items() if is_negated}
        expected_indices = {index for index in predictions if records[index]["negated"]}
        rows.append([name, len(predictions), *compute_micro_metrics([predicted_indices], [expected_indices])])
    return format_table(rows, ["Negation of", "Sentences", "Precision", "Recall", "F1"])


def evaluate_diseases(recogniser: Recogniser, documents: list[LabelledDocument], ontology: Ontology) -> str:
    """Return a table of accuracy on recognition_diseases.tsv, where a label is alternative ids joined by "|"."""
    lines = Path(__file__).with_name("recognition_diseases.tsv").read_text("utf-8").splitlines()
    labels_by_document = {document_id: labels for document_id, *labels in map(str.split, lines) if document_id != "#"}
    documents = [document for document in documents if document.id in labels_by_document]
    term_names = {label.casefold() for label in ontology.labels}
    term_names |= {row[0].casefold() for synonym_rows in ontology.synonym_rows for row in synonym_rows}
    predicted_sets = []
    expected_sets = []
    for document, mentions in zip(documents, recogniser.find_all(document.text for document in documents), strict=True):
        labels = labels_by_document[document.id]
        label_by_id = {disease_id: label for label in labels for disease_id in label.split("|")}
        predicted_labels = set()
        for mention in mentions:
            # An unlabelled disease that has the name of a term is not scored.
            if mention.kind == "disease" and (mention.id in label_by_id or mention.label.casefold() not in term_names):
                predicted_labels.add(label_by_id.get(mention.id, mention.id))
        predicted_sets.append(predicted_labels)
        expected_sets.append(set(labels))
    row = [len(documents), sum(map(len, expected_sets)), *compute_micro_metrics(predicted_sets, expected_sets)]
    return format_table([row], ["Model-labelled documents", "Diseases", "Precision", "Recall", "F1"])


def measure_throughput(process_texts: Callable[[Sequence[str]], object], texts: Sequence[str]) -> float:
    """Return the megabytes of `texts` that `process_texts` handles in a second of CPU time."""
    start_time = time.process_time()
    process_texts(texts)
    elapsed_seconds = time.process_time() - start_time
    return sum(len(text.encode()) for text in texts) / 1e6 / elapsed_seconds


def compare_throughput(dictionary: Dictionary, peers: list[Peer], documents: list[LabelledDocument]) -> str:
    """Return a table of throughput. The recogniser caches word look-ups, so its first pass is the slowest."""
    recogniser = Recogniser(dictionary)
    recogniser.find("No seizzures, in Marfan syndrome.")
    all_texts = [document.text for document in documents]
    prose_texts = [document.text for document in documents if document.corpus != "bc8"]
    unpunctuated_text = re.sub(r"[.!?\s]+", " ", " ".join(all_texts))
    processors = {"Phenotate": lambda texts: list(recogniser.find_all(texts))}
    processors |= {peer.name: peer.find_all_terms for peer in peers}
    texts_by_name = {
        "All documents, first pass": all_texts,
        "All documents, five passes": all_texts * 5,
        "Abstracts and case reports, five passes": prose_texts * 5,
    }
    rows = []
    for name, texts in texts_by_name.items():
        rows.append([name, *(measure_throughput(process_texts, texts) for process_texts in processors.values())])
    for length in (500_000, 5_000_000):
        note = (unpunctuated_text * (length // len(unpunctuated_text) + 1))[:length]
        throughput = measure_throughput(processors["Phenotate"], [note])
        rows.append([f"One {length / 1e6:g} MB note with no full stop", throughput])
    return format_table(rows, ["MB a second of CPU", *processors])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="directory with text/documents.jsonl and text/negation.jsonl")
    parser.add_argument("--cache", type=Path, default=DEFAULT_CACHE_DIRECTORY)
    options = parser.parse_args()
    ontology, catalogue = read_bundled_release()
    start_time = time.process_time()
    recogniser = build_recogniser(ontology, catalogue, get_disease_names(catalogue))
    build_rows = [["Phenotate", f"{time.process_time() - start_time:.1f}"]]
    peers = [build_fasthpocr_peer(options.cache), build_fenominal_peer(ontology, options.cache)]
    build_rows += [[peer.name, f"{peer.build_seconds:.1f}"] for peer in peers]
    documents = read_labelled_documents(options.data, ontology)
    print(format_table(build_rows, ["Index", "Seconds of CPU"]), end="\n\n")
    print(compare_throughput(recogniser.dictionary, peers, documents), end="\n\n")

    training_sets = build_training_sets(recogniser, documents + generate_documents(ontology, catalogue))
    fold_scorers = [fit_scorer(recogniser, training_sets, excluded_fold=fold) for fold in range(FOLD_COUNT)]
    fold_recognisers = [Recogniser(recogniser.dictionary, scorer) for scorer in fold_scorers]
    print(evaluate_terms(fold_recognisers, peers, documents, ontology), end="\n\n")
    print(evaluate_negation(recogniser, options.data), end="\n\n")
    print(evaluate_diseases(recogniser, documents, ontology))


if __name__ == "__main__":
    main()
