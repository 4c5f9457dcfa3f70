"""Export in HPO's two annotation formats."""

from datetime import date

from annotations.core.content import FindingData
from annotations.core.hpo_files import HpoaExportRow, format_hpo_submission, format_hpoa_file
from common.files.input_files import InputFile
from ontology.core.hpoa import read_hpoa
from tests.support.factories import ATAXIA, MARFAN, SEIZURE

CURATIONS = [("HPO:a", date(2026, 1, 5)), ("HPO:b", date(2026, 2, 1))]
FINDINGS = [
    FindingData(SEIZURE, frequency="7/12", onset="HP:0003593", severity="HP:0012828", references=("PMID:1",)),
    FindingData(ATAXIA, present=False, references=("DOI:10.1/a;b",), quote="=cmd\tand\na line"),
]
EXPORT_ROWS = [HpoaExportRow(MARFAN, "Marfan syndrome", finding, "TAS", CURATIONS) for finding in FINDINGS]


def test_hpoa_export_round_trips_through_hpoa_reader(ontology):
    text = format_hpoa_file(EXPORT_ROWS, ontology, description="A test", version_date=date(2026, 2, 1))

    profile = read_hpoa(InputFile("a.hpoa", text.encode()), ontology).get_profile(MARFAN)
    absent_finding = FindingData(ATAXIA, present=False, references=("https://doi.org/10.1/a%3Bb",))
    assert [FindingData.from_profile(entry, ontology) for entry in profile] == [FINDINGS[0], absent_finding]
    last_row = text.splitlines()[-1].split("\t")
    assert last_row[-2:] == ["P", "HPO:a[2026-01-05];HPO:b[2026-02-01]"]


def test_submission_file_has_fourteen_sanitised_cells_per_line(ontology):
    text = format_hpo_submission(EXPORT_ROWS, ontology)

    rows = [line.split("\t") for line in text.splitlines()]
    assert [len(cells) for cells in rows] == [14, 14, 14]
    assert rows[2][8:11] == ["NOT", "", "cmd and a line"]
