"""Extraction of sections from notes."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from common.errors import DomainError
from mining.core.notes.sections import DEFAULT_SECTIONS, SectionFilter, parse_sections

DEFAULT_FILTER = SectionFilter(DEFAULT_SECTIONS)


@pytest.mark.parametrize(
    ("note", "expected_text"),
    [
        ("HPI: cough\nProblem List:\nAtaxia\nPlan: MRI", "Problem List:\nAtaxia"),
        ("HPI\r\ncough\r\n\r\nIMPRESSION\r\nAtaxia\r\nPLAN\r\nMRI", "IMPRESSION\nAtaxia"),
        ("## History\ncough\n## Diagnosis(es)\nAtaxia\n**Plan**\nMRI", "## Diagnosis(es)\nAtaxia"),
        ("1. Diagnoses: ataxia\n2. Medications: none", "Diagnoses: ataxia\n2."),
        ("HPI: cough ASSESSMENT: ataxia Family History: gout", "ASSESSMENT: ataxia"),
        ("HPI: cough\\nAssessment: ataxia\\nPlan: MRI", "Assessment: ataxia"),
        (
            "Assessment:\nSeizures: controlled\nCHF:\nstable\nPlan: none",
            "Assessment:\nSeizures: controlled\nCHF:\nstable",
        ),
        ("ASSESSMENT:\nAtaxia\n\nNURSING REMARKS:\nCough", "ASSESSMENT:\nAtaxia"),
        ("A/P:\n#1 Gout\nPlan: diet\n#2 Ataxia", "A/P:\n#1 Gout\nPlan: diet\n#2 Ataxia"),
        ("Diagnosis: ataxia\nDifferential diagnosis: gout", "Diagnosis: ataxia"),
        ("Dx: ataxia\nFamily history:\nMother's Diagnosis: gout", "Dx: ataxia"),
        ("Problems:\n1. Allergies\n2. Ataxia\nPlan\nMRI", "Problems:\n1. Allergies\n2. Ataxia"),
        ("1. History\nCough\n2. Diagnosis\nAtaxia\n3. Plan\nMRI", "2. Diagnosis\nAtaxia"),
        ("Dx: gout\nROS: cough\nImpression: ataxia", "Dx: gout\n\nImpression: ataxia"),
        ("Assessment: a long\nhistory.\nAtaxia", "Assessment: a long\nhistory.\nAtaxia"),
    ],
)
def test_default_filter_extracts_problem_and_diagnosis_sections(note, expected_text):
    assert DEFAULT_FILTER.extract_text(note) == (expected_text, True)


def test_note_without_requested_section_yields_preamble_unless_disabled():
    note = "Has ataxia.\nFamily history: gout"
    assert DEFAULT_FILTER.extract_text(note) == ("Has ataxia.", False)
    assert SectionFilter(DEFAULT_SECTIONS, include_untitled=False).extract_text(note) == ("", False)


def test_filter_accepts_known_names_custom_names_and_all():
    note = "PMH: gout\nGenetics review: ataxia\nAssessment: cough"
    assert (
        SectionFilter(["Past medical history", "genetics review"]).extract_text(note).text
        == "PMH: gout\n\nGenetics review: ataxia"
    )
    assert SectionFilter(["all"]).extract_text(note).text == note


def test_section_title_selects_or_excludes_whole_note():
    assert DEFAULT_FILTER.extract_text("Ataxia", "Problem list") == ("Problem list:\nAtaxia", True)
    assert DEFAULT_FILTER.extract_text("Ataxia", "Nursing remarks") == ("", False)


@pytest.mark.parametrize("raw_value", ["", " , ", "123", "x" * 61])
def test_parse_sections_rejects_invalid_names(raw_value):
    with pytest.raises(DomainError):
        parse_sections(raw_value)


@given(
    st.lists(st.sampled_from(["Plan", "DX", "Assessment", ":", " ", "\n", "\n\n", ". ", "A B", "gout"]), max_size=30)
)
def test_extracted_text_is_subsequence_of_note(fragments):
    note = "".join(fragments)
    offset = 0
    for word in DEFAULT_FILTER.extract_text(note).text.split():
        offset = note.index(word, offset) + len(word)
