"""Reading HPO and Mondo from OBO and OBO Graphs JSON."""

import json
from itertools import pairwise

import pytest

from common.errors import FileFormatError
from common.files.input_files import InputFile
from ontology.core.importers import MAX_DEPTH, MAX_TERM_COUNT, read_hpo, read_mondo
from ontology.core.ontology import Synonym
from tests.support.ontology_factories import HPO_OBO, MONDO_OBO, build_mondo_file, build_obo_file

PURL = "http://purl.obolibrary.org/obo/"


def build_json_file(nodes_by_name, is_a_pairs, version):
    """Return an OBO Graphs file. `is_a_pairs` has (child, parent) keys of `nodes_by_name`."""
    graph = {
        "meta": {"version": f"{PURL}releases/{version}/x.json"},
        "nodes": [{"id": PURL + name, "type": "CLASS"} | node for name, node in nodes_by_name.items()],
        "edges": [{"sub": PURL + child, "pred": "is_a", "obj": PURL + parent} for child, parent in is_a_pairs],
    }
    return InputFile("ontology.json", json.dumps({"graphs": [graph]}).encode())


@pytest.mark.parametrize(
    "text",
    [
        HPO_OBO,
        "\ufeff" + HPO_OBO.replace("\n", "\r\n"),
        HPO_OBO.replace("\n", " \r"),
    ],
    ids=["plain", "windows", "mac"],
)
def test_read_hpo_repairs_known_syntax_errors(text):
    ontology = read_hpo(build_obo_file(text))
    assert (ontology.version, len(ontology), ontology.obsolete_count) == ("2030-01-01", 4, 3)
    assert ontology.get_label("HP:0001250") == "Seizure"
    assert ontology.get_definition("HP:0001250") == "A fit, as in Kienböck's notes."
    assert ontology.get_synonyms("HP:0001250") == [Synonym("Fits", "EXACT", "layperson")]
    retired_ids = ["HP:0000002", "HP:0001251", "HP:0000003", "HP:0000004"]
    resolved_ids = [ontology.resolve_term_id(retired_id).id for retired_id in retired_ids]
    assert resolved_ids == ["HP:0001250", "HP:0001250", "HP:0001250", None]


def build_term_chain(length):
    """Return OBO frames for `length` descendants of Seizure, each the parent of the next."""
    ids = ["HP:0001250", *(f"HP:{9_000_000 + offset}" for offset in range(length))]
    return "".join(f"\n[Term]\nid: {child}\nis_a: {parent}\n" for parent, child in pairwise(ids))


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        (
            HPO_OBO.replace("system\nis_a:", "system\nis_a: HP:0001250\nis_a:"),
            "HP:0000707 form a cycle",
        ),
        (HPO_OBO + build_term_chain(MAX_DEPTH), "more than 50 levels"),
        (HPO_OBO + build_term_chain(MAX_TERM_COUNT), "The limit is 100,000 terms"),
        ('{"graphs": [' + "{}," * 5_000_000 + "{}]}", "more than 10,000,000 values"),
    ],
    ids=["cycle", "deep", "large", "json"],
)
def test_read_hpo_rejects_hierarchy_above_limits(text, expected_message):
    with pytest.raises(FileFormatError, match=expected_message):
        read_hpo(build_obo_file(text))


def test_read_mondo_rejects_null_character():
    with pytest.raises(FileFormatError, match="not UTF-8 text"):
        read_mondo(build_mondo_file(MONDO_OBO.replace("syndrome", "syn\0drome")))


def test_json_preserves_synonym_types_and_successors():
    label = 'Odd {name} "quoted" ! with \\ marks'
    seizure_metadata = {
        "definition": {"val": f"{label}\nand a second line"},
        "synonyms": [{"pred": "hasExactSynonym", "val": "Fits", "synonymType": f"{PURL}hp#layperson"}],
        "basicPropertyValues": [{"pred": "http://x.example/oboInOwl#hasAlternativeId", "val": "HP:0000002"}],
    }
    obsolete_metadata = {
        "deprecated": True,
        "basicPropertyValues": [{"pred": "http://x.example/#consider", "val": "HP:0001250"}],
    }
    nodes = {
        "HP_0000118": {"lbl": "Root"},
        "HP_0001250": {"lbl": label, "meta": seizure_metadata},
        "HP_0000009": {"meta": obsolete_metadata},
    }
    ontology = read_hpo(build_json_file(nodes, [("HP_0001250", "HP_0000118")], "2030-01-01"))
    assert (ontology.version, ontology.get_label("HP:0001250")) == ("2030-01-01", label)
    assert ontology.get_definition("HP:0001250") == f"{label}\nand a second line"
    assert ontology.get_synonyms("HP:0001250") == [Synonym("Fits", "EXACT", "layperson")]
    assert ontology.get_parent_ids("HP:0001250") == ["HP:0000118"]
    assert ontology.resolve_term_id("HP:0000002").id == "HP:0001250"
    assert ontology.resolve_term_id("HP:0000009").candidates == ("HP:0001250",)


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        (HPO_OBO[: HPO_OBO.index("as in Kien")], "truncated"),
        (HPO_OBO.replace("id: HP:0000707\n", "id: HP:0000708\n"), "HP:0000707"),
        (HPO_OBO.replace("EXACT layperson", "EXACT other"), "undeclared synonym type: other"),
        ('{"graphs": [{"nodes": [', "not valid OBO Graphs JSON"),
        ('{"graphs": 3}', "not valid OBO Graphs JSON"),
        (MONDO_OBO, "not HPO"),
        ("", "not HPO"),
    ],
    ids=["mid-line", "missing-parent", "undeclared-type", "truncated-json", "other-json", "other-ontology", "empty"],
)
def test_read_hpo_rejects_invalid_file_with_cause(text, expected_message):
    with pytest.raises(FileFormatError, match=expected_message):
        read_hpo(build_obo_file(text))


def test_syntax_error_after_unused_clauses_reports_its_line():
    text = HPO_OBO + "\n[Term]\nid: HP:0000010\ncomment: Unused.\ncreated_by: curator\nis_obsolete: perhaps\n"
    with pytest.raises(FileFormatError, match=f"line {len(text.splitlines())}: this is not valid OBO"):
        read_hpo(build_obo_file(text))


def test_file_truncated_in_unused_clause_is_rejected():
    text = HPO_OBO + "\n[Term]\nid: HP:0000010\ncreation_date: 2030-0"
    with pytest.raises(FileFormatError, match="not valid OBO"):
        read_hpo(build_obo_file(text))


def test_read_mondo_selects_equivalent_entries_and_exact_synonyms():
    mondo = read_mondo(build_mondo_file())
    assert mondo.version == "2030-02-03"
    assert mondo.equivalents == {"MONDO:0000001": [], "MONDO:0007947": ["OMIM:154700", "ORPHA:558"]}
    assert (mondo.synonyms["MONDO:0007947"], mondo.parents["MONDO:0007947"]) == (["MFS"], ["MONDO:0000001"])


def test_mondo_json_has_same_equivalents_as_obo():
    urls = ["https://omim.org/entry/154700", "http://www.orpha.net/ORDO/Orphanet_558", "http://identifiers.org/mesh/D1"]
    matches = [{"pred": "http://www.w3.org/2004/02/skos/core#exactMatch", "val": url} for url in urls]
    nodes = {"MONDO_0007947": {"lbl": "Marfan syndrome", "meta": {"basicPropertyValues": matches}}}
    mondo = read_mondo(build_json_file(nodes, [], "2030-02-03"))
    assert mondo.equivalents == {"MONDO:0007947": ["OMIM:154700", "ORPHA:558"]}
