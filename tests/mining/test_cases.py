"""Cases in notes, their summary, and the definition of a rare disease."""

from collections import Counter, defaultdict
from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mining.core.extraction import MentionExtractor
from mining.core.notes import summary
from mining.core.notes.cases import Case, find_cases
from mining.core.notes.options import NoteMiningOptions
from mining.core.notes.tables import Note
from mining.core.rare_diseases import DiseaseLexicon
from ontology.core.mondo import Mondo
from tests.support.mining_factories import (
    ATAXIA,
    FABRY,
    FALLOT,
    FALLOT_TERM,
    MARFAN,
    MYOPIA,
    SCOLIOSIS,
    SEIZURE,
    TINNITUS,
)

HISTORY = [
    ("2019-03-13", "Seizures."),
    ("2019-03-14", "Scoliosis."),
    ("2019-12-01", "Possible Marfan syndrome. No ataxia. His mother has tinnitus."),
    ("2020-03-14", "Marfan syndrome with myopia."),
    ("2020-03-15", "Marfan syndrome with myopia."),
    ("2020-03-15", "Ataxia."),
]


def mine_history(extractor, history, **options):
    """Return the disease ids and term ids of each case in `history`, a list of (ISO date, text)."""
    notes = [Note("P", day and date.fromisoformat(day).toordinal(), text, None) for day, text in history]
    cases, _ = find_cases(lambda pass_index: notes, extractor, NoteMiningOptions(**options))
    return [(case.disease_ids, set(case.term_ids)) for case in cases]


@settings(max_examples=10)
@given(st.permutations(HISTORY))
def test_case_has_affirmed_phenotypes_of_year_before_first_affirmed_mention(extractor, history):
    assert mine_history(extractor, history) == [([MARFAN], {SCOLIOSIS, MYOPIA})]


def test_options_change_window(extractor):
    assert mine_history(extractor, HISTORY, months=13, same_day=False) == [([MARFAN], {SCOLIOSIS, SEIZURE})]


def test_window_before_leap_day_starts_on_28_february(extractor):
    history = [("2019-02-27", "Seizures."), ("2019-02-28", "Myopia."), ("2020-02-29", "Marfan syndrome.")]
    assert mine_history(extractor, history) == [([MARFAN], {MYOPIA})]


@pytest.mark.parametrize(
    "text",
    [
        "No evidence of Marfan syndrome.",
        "Rule out Marfan syndrome.",
        "Her father has Marfan syndrome.",
        "Assessment: myopia.\nFamily history: Marfan syndrome.",
        "Assessment: myopia.\nDifferential diagnosis: Marfan syndrome.",
        "Cystic fibrosis carrier.",
        "Carrier of cystic fibrosis.",
        "Marfan syndrome-like habitus.",
        "Obesity, osteoporosis, gastroesophageal reflux and type 2 diabetes mellitus.",
        "Hypercholesterolemia. Gilbert syndrome.",
        "Essential hypertension. Rheumatoid arthritis. Major depressive disorder.",
    ],
)
def test_find_cases_ignores_unaffirmed_and_common_diseases(extractor, text):
    assert mine_history(extractor, [("2020-01-01", text)]) == []


def test_undated_note_is_not_first_mention(extractor):
    history = [(None, "Marfan syndrome."), ("2020-01-01", "Marfan syndrome with myopia.")]
    assert mine_history(extractor, history) == [([MARFAN], {MYOPIA})]


@pytest.mark.parametrize(
    "text",
    [
        "Friedreich ataxia.",
        "Retinitis pigmentosa. Rod-cone dystrophy.",
        "Bilateral retinoblastoma.",
        "Tetralogy of Fallot.",
    ],
)
def test_term_that_names_diagnosis_is_excluded(extractor, text):
    ((_, term_ids),) = mine_history(extractor, [("2020-01-01", f"{text} Scoliosis.")])
    assert term_ids == {SCOLIOSIS}


def test_term_in_disease_name_is_included_when_mentioned_separately(extractor):
    ((_, term_ids),) = mine_history(extractor, [("2019-12-01", "Ataxia."), ("2020-01-01", "Friedreich ataxia.")])
    assert term_ids == {ATAXIA}


def test_later_disease_creates_case_with_earlier_disease_as_phenotype(extractor):
    history = [("2020-01-01", "Tetralogy of Fallot and myopia."), ("2020-06-01", "Fabry disease with tinnitus.")]
    assert mine_history(extractor, history) == [([FALLOT], {MYOPIA}), ([FABRY], {FALLOT_TERM, MYOPIA, TINNITUS})]


def test_rarity_overrides_apply_to_equivalent_diseases(extractor):
    overriding_extractor = MentionExtractor(
        extractor.recogniser, extractor.lexicon, rare=["OMIM:143500"], common=["ORPHA:558"]
    )
    history = [("2020-01-01", "Marfan syndrome. Gilbert syndrome. Myopia.")]
    assert mine_history(overriding_extractor, history) == [(["OMIM:143500"], {MYOPIA})]


def test_records_require_shared_disease_and_are_grouped_by_patient(extractor):
    cases = [
        Case("A", [MARFAN, FALLOT], [MYOPIA]),
        Case("A", [FABRY], [TINNITUS]),
        Case("B", [MARFAN, FABRY], [SCOLIOSIS]),
        Case("C", [FALLOT], []),
    ]
    retained_ids = summary.select_shared_diseases(cases, NoteMiningOptions())
    records = [
        (record.id, record.group, set(record.diagnoses))
        for record in summary.iter_patient_records(cases, retained_ids, extractor.lexicon)
    ]
    assert records == [("A", "A", {MARFAN}), ("A (2)", "A", {FABRY}), ("B", "", {MARFAN, FABRY})]


def test_build_summary_counts_steps_by_category_and_masks_small_counts():
    cases = [Case(f"M{index}", [MARFAN], [MYOPIA] if index < 11 else []) for index in range(14)]
    cases.append(Case("F", [FABRY], [MYOPIA]))
    counts = Counter(notes=1500, titled=1200, untitled=3, undated=297, patients=90, patients_with_text=80)
    report = summary.build_summary(
        cases, counts, {MARFAN}, NoteMiningOptions(), defaultdict(lambda: ["Heart"], {MARFAN: ["Eye"]})
    )
    assert [(step.get("notes"), step["patients"]) for step in report["steps"]] == [
        ("1,500", "90"),
        ("1,203", "80"),
        (None, "15"),
        (None, "12"),
        (None, "11"),
    ]
    assert report["categories"] == [
        {"category": "Eye", "diseases": 1, "mentioned": "14", "with_phenotypes": "11", "kept": "11"},
        {"category": "Heart", "diseases": 0, "mentioned": "<10", "with_phenotypes": "<10", "kept": "0"},
    ]
    assert report["left_out"] == [{"reason": "No date", "notes": "297"}]
    assert report["untitled"] == "<10"


def test_compute_main_organ_system_returns_system_with_most_terms(extractor):
    assert extractor.lexicon.compute_main_organ_system("OMIM:268000") == "Eye"


def test_mondo_disease_is_rare_only_with_catalogue_equivalent(catalogue):
    names_by_disease = {"MONDO:1": ["influenza"], "MONDO:2": ["Ehlers-Danlos syndrome"], "MONDO:3": ["alopecia"]}
    mondo = Mondo("test", {}, {}, {}, {"MONDO:1": [], "MONDO:2": ["ORPHA:98249"], "MONDO:3": ["ORPHA:79364"]})
    lexicon = DiseaseLexicon(
        catalogue, names_by_disease, {disease_id: disease_id for disease_id in names_by_disease}, mondo
    )
    assert [lexicon.is_rare(disease_id, label) for disease_id, (label,) in names_by_disease.items()] == [
        False,
        True,
        False,
    ]
