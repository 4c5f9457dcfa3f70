"""Term search on the bundled release."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from common.files.archives import CorruptArchiveError, read_archive, write_archive
from ontology.core.search import SearchIndex


def find_labels(term_index, query, limit=10):
    return [hit.label for hit in term_index.find_hits(query, limit)]


@pytest.mark.parametrize(
    ("query", "expected_label"),
    [
        ("short stature", "Short stature"),
        ("stature short", "Short stature"),
        ("cartatcts", "Cataract"),
        ("seiz", "Seizure"),
        ("microcephlay", "Microcephaly"),
        ("hypercholesterolaemia", "Hypercholesterolemia"),
        ("nonimmune hydrops foetalis", "Nonimmune hydrops fetalis"),
        ("kienbock's disease", "Morbus Kienboeck"),
        ("too much calcium in the blood", "Hypercalcemia"),
        ("low potassium", "Hypokalemia"),
        ("slow heart rate", "Bradycardia"),
        ("lowset ears", "Low-set ears"),
        ("FTT", "Failure to thrive"),
        ("elevated CK", "Elevated circulating creatine kinase concentration"),
        ("FSGS", "Focal segmental glomerulosclerosis"),
        ("autosomal rec", "Autosomal recessive inheritance"),
    ],
)
def test_expected_term_ranks_first(term_index, query, expected_label):
    assert find_labels(term_index, query)[0] == expected_label


def test_label_matches_its_term_first(term_index):
    for entry_index in range(0, len(term_index.tables.ids), 40):
        hit = term_index.find_hits(term_index.tables.get_label(entry_index).upper(), 1)[0]
        assert (hit.id, hit.absent, hit.score) == (term_index.tables.ids[entry_index], False, 1)


def test_only_exact_match_has_score_one(term_index):
    assert [hit.score == 1 for hit in term_index.find_hits("short stature", 3)] == [True, False, False]
    assert term_index.find_hits("short statur")[0].score < 1


def test_hit_reports_matched_synonym(term_index):
    hit = term_index.find_hits("farsightedness")[0]
    assert (hit.id, hit.label, hit.matched) == ("HP:0000540", "Hypermetropia", "Farsightedness")


def test_ambiguous_acronym_returns_each_expansion(term_index):
    assert {hit.id for hit in term_index.find_hits("ASD", 2)} == {"HP:0001631", "HP:0000729"}


@pytest.mark.parametrize("query", ["sdfsdf", "asdfghjkl", "qwerty", "xzqv wkkpt", "???", "", "   ", "HP:9999999"])
def test_meaningless_query_returns_no_hits(term_index, query):
    assert term_index.find_hits(query) == []


@pytest.mark.parametrize(
    ("query", "expected_label", "antonym_label"),
    [
        ("high blood potassium", "Hyperkalemia", "Hypokalemia"),
        ("hpyokalemia", "Hypokalemia", "Hyperkalemia"),
        ("low muscle tone", "Hypotonia", "Hypertonia"),
        ("big head", "Macrocephaly", "Microcephaly"),
        ("long toes", "Long toe", "Short toe"),
        ("close set eyes", "Hypotelorism", "Hypertelorism"),
        ("early puberty", "Precocious puberty", "Delayed puberty"),
    ],
)
def test_antonym_is_excluded(term_index, query, expected_label, antonym_label):
    labels = find_labels(term_index, query, 50)
    assert labels[0] == expected_label
    assert antonym_label not in labels


@pytest.mark.parametrize(
    "query", ["no seizures", "denies seizures", "No history of seizures", "seizures excluded", "no HP:0001250"]
)
def test_negated_finding_is_returned_as_absent(term_index, query):
    hits = term_index.find_hits(query)
    assert hits[0].label == "Seizure"
    assert all(hit.absent for hit in hits)


def test_negated_loss_is_never_returned_as_present(term_index):
    hits = term_index.find_hits("no hearing loss")
    assert hits[0].label == "Hearing impairment"
    assert all(hit.absent for hit in hits)


@pytest.mark.parametrize(
    ("query", "expected_label"),
    [("no speech", "Absent speech"), ("absent thumb", "Absent thumb"), ("not enough sodium in blood", "Hyponatremia")],
)
def test_absence_term_is_returned_as_present(term_index, query, expected_label):
    hit = term_index.find_hits(query)[0]
    assert (hit.label, hit.absent) == (expected_label, False)


@pytest.mark.parametrize(
    ("query", "expected_ids"),
    [
        (" hp_0001250 ", ["HP:0001250"]),
        ("http://purl.obolibrary.org/obo/HP_0001250", ["HP:0001250"]),
        ("Seizure (HP:0001250)", ["HP:0001250"]),
        ("0001250", ["HP:0001250"]),
        ("HP:0001523", ["HP:0008873"]),
        ("HP:0007436", ["HP:0000968"]),
        ("HP:0000535", ["HP:0045074", "HP:0045075"]),
    ],
)
def test_id_query_resolves_to_current_terms(term_index, query, expected_ids):
    assert sorted(hit.id for hit in term_index.find_hits(query)) == expected_ids


@given(st.text() | st.lists(st.sampled_from(["no", "of", "a", "long", "toe", "HP:", "2", "-", "hypo"])).map(" ".join))
def test_arbitrary_text_returns_distinct_current_terms(term_index, ontology, query):
    ids = [hit.id for hit in term_index.find_hits(query, 7)]
    assert len(set(ids)) == len(ids) <= 7
    assert all(term_id in ontology for term_id in ids)


def test_concurrent_searches_equal_sequential_searches(term_index):
    queries = ["small heads", "cartatcts", "weak muscles", "no fevers"] * 10
    with ThreadPoolExecutor(4) as executor:
        assert list(executor.map(term_index.find_hits, queries)) == list(map(term_index.find_hits, queries))


def test_saved_index_returns_same_hits_and_rejects_older_version(term_index, tmp_path):
    path = tmp_path / "index.npz"
    term_index.save(path)
    assert SearchIndex.load(path).find_hits("weak muscles") == term_index.find_hits("weak muscles")
    write_archive(path, **read_archive(path) | {"format_version": 1})
    with pytest.raises(CorruptArchiveError):
        SearchIndex.load(path)
