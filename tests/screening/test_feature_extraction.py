"""Counting codes and n-grams, within and across shards."""

from collections import Counter

from hypothesis import example, given, settings
from hypothesis import strategies as st
from sklearn.feature_extraction.text import CountVectorizer

from screening.core import sharding
from tests.support.screening_factories import import_store, read_counts_by_name, write_tables

TEXT_FRAGMENTS = ["pain", "Pain", "no", "é", "Fièvre", "x", "12", " ", " ", " ", ", ", ".\n", "/", "-", '"']
NOTE_TEXTS = st.lists(st.sampled_from(TEXT_FRAGMENTS), min_size=1, max_size=14).map("".join)


@settings(max_examples=12)
@given(st.lists(st.tuples(st.sampled_from("ABC"), NOTE_TEXTS), min_size=1, max_size=12))
@example([("A", "-")])
def test_ngram_counts_match_scikit_learn(tmp_path_factory, notes):
    directory = tmp_path_factory.mktemp("notes")
    rows = [[patient_id, "note", text, ""] for patient_id, text in [*notes, ("Z", "?")]]
    input_directory = write_tables(directory / "input", long=["patient|field|value|date", *rows])
    store = import_store(input_directory, directory / "store")

    extract_ngrams = CountVectorizer(ngram_range=(1, 2)).build_analyzer()
    all_counts = Counter((patient_id, "note", ngram) for patient_id, text in notes for ngram in extract_ngrams(text))
    patient_counts = Counter(ngram for _, _, ngram in all_counts)
    expected_counts = {key: count for key, count in all_counts.items() if patient_counts[key[2]] > 1}
    assert read_counts_by_name(store) == expected_counts


def test_counts_are_independent_of_shard_count(tmp_path, omop_directory, store, monkeypatch):
    monkeypatch.setattr(sharding, "TARGET_SHARD_BYTES", 200_000)
    monkeypatch.setattr("screening.core.store.MAX_IN_MEMORY_BYTES", 0)
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    sharded_store = import_store(omop_directory, tmp_path)
    assert store.manifest.shard_count == 1
    assert sharded_store.manifest.shard_count > 2
    assert read_counts_by_name(sharded_store) == read_counts_by_name(store)
    assert sharded_store.read_patient_summaries([0, 1499]) == store.read_patient_summaries([0, 1499])
