"""Exports of publications in each format."""

import io
import json
import zipfile

import hpotk
import pytest
from django.core.management import CommandError, call_command
from django.urls import reverse
from hpotk.annotations.load.hpoa import SimpleHpoaDiseaseLoader

from annotations.core.content import FindingData
from annotations.services.files import import_annotation
from common.files.input_files import InputFile
from common.files.tables import read_grid
from composite.services.exports import export_publications
from composite.services.publications import publish_composite
from composite.services.review import record_term_answer
from ontology.core.hpoa import read_hpoa
from tests.support.composite_factories import ANAEMIA, DYSARTHRIA, INFANTILE_ONSET, build_composite_run, make_class
from tests.support.factories import CORACOCLAVICULAR, FRIEDREICH, GAIT_ATAXIA, SEIZURE

# Column indices in phenotype.hpoa.
DISEASE_COLUMN = 0
QUALIFIER_COLUMN = 2
TERM_COLUMN = 3
EVIDENCE_COLUMN = 5


@pytest.fixture
def publication(composite_run, expert):
    record_term_answer(run=composite_run, term=DYSARTHRIA, verdict="yes", actor=expert)
    details = {"frequency": "Frequent", "onset": "", "references": ["PMID:9"]}
    record_term_answer(run=composite_run, term=ANAEMIA, verdict="yes", details=details, actor=expert)
    return publish_composite(run=composite_run, actor=expert)


def parse_data_rows(data):
    return [line.split("\t") for line in data.decode().splitlines() if not line.startswith(("#", "database_id"))]


def export_present_ids(publication, *, include_implied):
    export_file = export_publications([publication], "hpoa", include_implied=include_implied)
    return [row[TERM_COLUMN] for row in parse_data_rows(export_file.data) if not row[QUALIFIER_COLUMN]]


def build_purl(term_id):
    return f"http://purl.obolibrary.org/obo/{term_id.replace(':', '_')}"


def write_obographs_file(path, ontology, term_ids):
    """Write `term_ids` and their ancestors in the format of hp.json, which the bundled release does not include."""
    ancestor_indices = ontology.ancestors[ontology.get_term_indices(term_ids)].indices
    nodes = []
    edges = []
    for term_id in {ontology.ids[index] for index in ancestor_indices}:
        nodes.append({"id": build_purl(term_id), "lbl": ontology.get_label(term_id), "type": "CLASS"})
        for parent_id in ontology.get_parent_ids(term_id):
            edges.append({"sub": build_purl(term_id), "pred": "is_a", "obj": build_purl(parent_id)})
    metadata = {"version": "http://purl.obolibrary.org/obo/hp/releases/2025-01-16/hp.json"}
    path.write_text(json.dumps({"graphs": [{"meta": metadata, "nodes": nodes, "edges": edges}]}))


def test_evidence_code_is_iea_without_expert_answer(publication):
    rows = parse_data_rows(export_publications([publication], "hpoa").data)
    evidence_by_id = {row[TERM_COLUMN]: row[EVIDENCE_COLUMN] for row in rows}

    assert evidence_by_id.pop(ANAEMIA) == "PCS"
    assert evidence_by_id.pop(DYSARTHRIA) == "TAS"
    assert GAIT_ATAXIA in evidence_by_id
    assert set(evidence_by_id.values()) == {"IEA"}


def test_export_includes_ancestors_only_on_request(publication, ontology):
    specific_ids = export_present_ids(publication, include_implied=False)
    closure_ids = export_present_ids(publication, include_implied=True)

    assert ontology.filter_most_specific(specific_ids) == specific_ids
    assert sorted(closure_ids) == sorted(ontology.compute_closure_ids(specific_ids))


def test_hpo_toolkit_reads_hpoa_export(publication, ontology, tmp_path):
    ontology_path = tmp_path / "hp.json"
    hpoa_path = tmp_path / "out.hpoa"
    expected_presence = {finding.term: finding.present for finding in publication.findings}
    write_obographs_file(ontology_path, ontology, [INFANTILE_ONSET, *expected_presence])
    hpoa_path.write_bytes(export_publications([publication], "hpoa").data)

    loader = SimpleHpoaDiseaseLoader(hpotk.load_minimal_ontology(str(ontology_path)))
    disease = loader.load(str(hpoa_path))[CORACOCLAVICULAR]

    annotation_by_id = {annotation.identifier.value: annotation for annotation in disease.annotations}
    assert {term_id: annotation.is_present for term_id, annotation in annotation_by_id.items()} == expected_presence
    assert annotation_by_id[GAIT_ATAXIA].numerator == 7
    assert annotation_by_id[GAIT_ATAXIA].denominator == 12


def test_hpoa_export_round_trips_through_release_reader(publication, ontology):
    catalogue = read_hpoa(InputFile("out.hpoa", export_publications([publication], "hpoa").data), ontology)

    profile = catalogue.get_profile(CORACOCLAVICULAR)
    findings = [FindingData.from_profile(profile_entry, ontology) for profile_entry in profile]

    assert findings == publication.findings
    assert FindingData(GAIT_ATAXIA, True, "7/12", INFANTILE_ONSET, references=("PMID:7",)) in findings
    assert FindingData(SEIZURE, False, references=("PMID:8",)) in findings


@pytest.mark.parametrize("file_format", ["hpoa", "submission", "csv", "xlsx"])
def test_export_round_trips_through_annotation_importer(publication, release, file_format):
    export_file = export_publications([publication], file_format)

    import_result = import_annotation(InputFile(export_file.name, export_file.data), release)

    assert list(import_result.content.findings) == publication.findings
    assert import_result.warnings == []


@pytest.mark.parametrize("file_format", ["csv", "xlsx"])
def test_table_has_one_row_per_term_and_no_date_like_frequency(publication, file_format):
    header, *rows = read_grid(InputFile("table", export_publications([publication], file_format).data)).rows

    records = [dict(zip(header, row, strict=True)) for row in rows]
    record_by_id = {record["hpo_id"]: record for record in records}
    assert list(record_by_id) == [finding.term for finding in publication.findings]
    assert record_by_id[GAIT_ATAXIA]["frequency"] == "7 of 12"
    assert record_by_id[SEIZURE]["status"] == "absent"


def test_json_export_includes_provenance(publication, composite_run):
    provenance = json.loads(export_publications([publication], "json").data)["provenance"]

    assert provenance["weights"] == composite_run.weights_id
    assert provenance["hpo_version"] == "2025-01-16"
    assert provenance["students"] == 6
    assert provenance["answers"] == [{"id": DYSARTHRIA, "verdict": "yes"}, {"id": ANAEMIA, "verdict": "yes"}]


def test_page_api_and_command_export_identical_files(publication, expert, create_api_client, tmp_path):
    publish_composite(run=build_composite_run(make_class(target=FRIEDREICH)), actor=expert)
    client = create_api_client(expert)

    call_command("export_composites", "--out", tmp_path)

    data = (tmp_path / "composites.hpoa").read_bytes()
    assert client.get(reverse("composite:export")).getvalue() == data
    assert client.get(reverse("composite:api-export")).getvalue() == data
    rows = parse_data_rows(data)
    assert {row[DISEASE_COLUMN] for row in rows} == {CORACOCLAVICULAR, FRIEDREICH}
    assert {len(row) for row in rows} == {12}

    response = client.get(reverse("composite:export"), {"kind": "submission"})
    archive = zipfile.ZipFile(io.BytesIO(response.getvalue()))
    assert archive.namelist() == ["OMIM-121350.tab", "OMIM-229300.tab"]
    for filename in archive.namelist():
        assert {len(row) for row in parse_data_rows(archive.read(filename))} == {14}


def test_export_command_names_unpublished_disease(release):
    with pytest.raises(CommandError, match=r"OMIM:229300.* has no published composite"):
        call_command("export_composites", FRIEDREICH)
