"""Reading phenotype.hpoa into a catalogue."""

import pytest

from common.errors import FileFormatError
from common.files.input_files import InputFile
from ontology.core.hpoa import read_hpoa
from tests.support.ontology_factories import HPOA_HEADER, build_hpoa_file, build_hpoa_row

DISEASE_ID = "OMIM:100100"
HEADER_2022 = (
    "#DatabaseID DiseaseName Qualifier HPO_ID Reference Evidence Onset Frequency Sex Modifier Aspect Biocuration"
).replace(" ", "\t")
DESCRIPTION_LINE = '#description: "rare diseases [8359: OMIM; 47: DECIPHER; 4283 ORPHANET]"'


def get_profile_entry(catalogue, disease_id, term_id):
    return next(entry for entry in catalogue.get_profile(disease_id) if entry.term_id == term_id)


def quote_cells(row):
    escaped_cells = row.replace('"', '""').split("\t")
    return "\t".join(f'"{cell}"' for cell in escaped_cells)


def test_bundled_annotations_are_read_completely(catalogue):
    assert (catalogue.row_count, len(catalogue), catalogue.notices) == (271_702, 12_687, [])
    assert {disease_id.split(":")[0] for disease_id in catalogue.ids} == {"OMIM", "ORPHA", "DECIPHER"}
    phenotype_counts = catalogue.phenotype_matrix.sum(axis=1)
    assert (phenotype_counts <= 5).sum() == 2_908


@pytest.mark.parametrize(
    ("disease_id", "term_id"),
    [("OMIM:616265", "HP:0001595"), ("OMIM:228600", "HP:0001249"), ("ORPHA:307", "HP:0001249")],
)
def test_negated_and_zero_frequency_rows_are_absent(catalogue, ontology, disease_id, term_id):
    assert not get_profile_entry(catalogue, disease_id, term_id).present
    assert not catalogue.phenotype_matrix[catalogue.index[disease_id], ontology.index[term_id]]


def test_counts_of_repeated_rows_are_pooled(catalogue):
    entry = get_profile_entry(catalogue, "OMIM:609192", "HP:0001643")
    assert (entry.present, entry.frequency.text, len(entry.references)) == (True, "12/35", 3)


@pytest.mark.parametrize(
    ("frequencies", "is_present", "expected_frequency"),
    [
        (["0%"], False, "0%"),
        (["HP:0040285"], False, "HP:0040285"),
        (["0/2", "0/3"], False, "0/5"),
        (["0/2", ""], True, None),
        (["0/2", "HP:0040283"], True, "HP:0040283"),
        (["1/2", "HP:0040283"], True, "1/2"),
        (["1/2", "1/2"], True, "2/4"),
        (["20%", "40%"], True, "30%"),
    ],
)
def test_term_is_present_if_present_in_any_row(ontology, frequencies, is_present, expected_frequency):
    rows = [build_hpoa_row(frequency=frequency) for frequency in frequencies]
    (entry,) = read_hpoa(build_hpoa_file(*rows), ontology).get_profile(DISEASE_ID)
    frequency_text = entry.frequency.text if entry.frequency else None
    assert (entry.present, frequency_text) == (is_present, expected_frequency)


def test_2022_header_is_not_read_as_data(ontology):
    assert read_hpoa(build_hpoa_file(header=HEADER_2022), ontology).ids == [DISEASE_ID]


def test_required_columns_suffice_in_any_order(ontology):
    source = build_hpoa_file("HP:0001250\tToy\tMIM:100100", header="hpo_id\tdisease_name\tdatabase_id")
    assert get_profile_entry(read_hpoa(source, ontology), DISEASE_ID, "HP:0001250").present


def test_invalid_rows_are_reported_by_line_and_retired_ids_resolve(ontology):
    source = build_hpoa_file(
        build_hpoa_row(frequency="9/7"),
        build_hpoa_row("HP:9999999"),
        build_hpoa_row("HP:0001523"),
        build_hpoa_row(frequency="9/7"),
    )
    catalogue = read_hpoa(source, ontology)
    frequencies = [(entry.term_id, entry.frequency) for entry in catalogue.get_profile(DISEASE_ID)]
    assert frequencies == [("HP:0001250", None), ("HP:0008873", None)]
    assert [notice[:6] for notice in catalogue.notices] == ["Line 3", "Line 4", "Line 6"]


def test_most_recently_curated_name_is_the_label(ontology):
    source = build_hpoa_file(
        build_hpoa_row(disease_name="Old", curation_date="2009-01-01"),
        build_hpoa_row(disease_name="New", curation_date="2023-01-01"),
        build_hpoa_row(disease_name="Old"),
    )
    catalogue = read_hpoa(source, ontology)
    assert (catalogue.names, catalogue.other_names) == (["New"], {DISEASE_ID: ["Old"]})


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        (f"{HPOA_HEADER}\n{build_hpoa_row()}\n{build_hpoa_row()[:30]}", "line 3: .* truncated"),
        (f"{DESCRIPTION_LINE}\n{HPOA_HEADER}\n{build_hpoa_row()}\n", "1 of the 12,689"),
        (f"{HPOA_HEADER}\n", "no annotations"),
        (build_hpoa_row(), "no tab-separated header"),
    ],
    ids=["partial-row", "missing-diseases", "no-rows", "no-header"],
)
def test_truncated_file_is_rejected(ontology, text, expected_message):
    with pytest.raises(FileFormatError, match=expected_message):
        read_hpoa(InputFile("phenotype.hpoa", text.encode()), ontology)


def test_file_above_line_limit_is_rejected(ontology):
    with pytest.raises(FileFormatError, match="more than 1,000,000 lines"):
        read_hpoa(build_hpoa_file(build_hpoa_row() + "\n" * 1_000_000), ontology)


def test_unclosed_quotation_mark_is_rejected(ontology):
    source = build_hpoa_file(build_hpoa_row(disease_name='"Toy syndrome'), build_hpoa_row(disease_name='Toy syndrome"'))
    with pytest.raises(FileFormatError, match="a quotation mark is not closed"):
        read_hpoa(source, ontology)


@pytest.mark.parametrize("modify_row", [quote_cells, lambda row: row.replace("PCS", " pcs ")], ids=["quoted", "padded"])
def test_row_saved_by_spreadsheet_equals_original(ontology, modify_row):
    row = build_hpoa_row(disease_name='The "toy" syndrome', frequency="3/4")
    expected = read_hpoa(build_hpoa_file(row), ontology)
    catalogue = read_hpoa(build_hpoa_file(modify_row(row)), ontology)
    assert catalogue.names == expected.names
    assert catalogue.get_profile(DISEASE_ID) == expected.get_profile(DISEASE_ID)
