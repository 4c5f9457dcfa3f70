"""The `build_composite` command and its class files."""

import json

import pytest
from django.core.management import CommandError, call_command
from hypothesis import given, strategies

from common.errors import FileFormatError
from common.files.input_files import InputFile
from composite.core.class_io import read_classes, serialize_class_annotations
from tests.support.factories import FRIEDREICH, SEIZURE

JSON_KEYS = strategies.sampled_from(["id", "known", "target", "gold", "students", "standard", "disease_id"])
JSON_LEAVES = strategies.sampled_from([None, True, 0, 1.5, "", SEIZURE, [SEIZURE], {"gold": [SEIZURE]}])
JSON_VALUES = strategies.recursive(
    JSON_LEAVES, lambda children: strategies.lists(children, max_size=3) | strategies.dictionaries(JSON_KEYS, children)
)
JSON_RECORDS = strategies.fixed_dictionaries(
    {"known": JSON_VALUES, "students": JSON_VALUES}, optional={"target": JSON_VALUES, "id": JSON_VALUES}
)


@pytest.fixture
def class_record(simulated_class):
    """The simulated class as parsed JSON, with `known` as one object."""
    text = json.dumps(serialize_class_annotations(simulated_class.annotations, name="one", target_id=FRIEDREICH))
    record = json.loads(text)
    return record | {"known": record["known"][0]}


@pytest.fixture
def run_command(release, tmp_path, capsys):
    """A function that runs `build_composite` on a file of `records`, and returns the captured output."""

    def run_build_composite(records, *options):
        path = tmp_path / "classes.jsonl"
        path.write_text("\n".join(map(json.dumps, records)))
        call_command("build_composite", path, *options)
        return capsys.readouterr()

    return run_build_composite


def parse_results(output):
    return [json.loads(line) for line in output.out.splitlines()]


@pytest.mark.parametrize("method", ["hierarchical", "sigmoid"])
def test_target_standard_adds_scores_and_does_not_change_terms(run_command, class_record, simulated_class, method):
    graded_record = class_record | {"target": {"gold": simulated_class.target_standard}}

    output = run_command([class_record, graded_record], "--json", "--method", method)

    ungraded_result, graded_result = parse_results(output)
    assert graded_result.pop("scores")["f1"] > 0.6
    assert ungraded_result == graded_result
    assert ungraded_result["terms"][0].keys() >= {"id", "label", "probability", "included"}


def test_table_lists_most_specific_terms(run_command, class_record, ontology):
    (result,) = parse_results(run_command([class_record], "--json"))
    table_rows = run_command([class_record]).out.splitlines()[2:]

    included_ids = [term["id"] for term in result["terms"] if term["included"]]
    assert [row.split()[1] for row in table_rows] == ontology.filter_most_specific(included_ids)


def test_command_resolves_obsolete_ids_and_reports_ignored_input(run_command, class_record):
    class_record["students"][0]["target"] += ["HP:0200135", "HP:9999999", "HP:0000006"]
    del class_record["students"][1]["known"]

    output = run_command([class_record], "--json")

    (result,) = parse_results(output)
    assert "HP:0000256" in [term["id"] for term in result["terms"]]
    assert result["ignored"] == ["HP:9999999", "HP:0000006"]
    assert result["left_out"] == ["2"]
    assert "HP:9999999 is not in HPO" in output.err


def test_command_fails_only_if_every_class_is_unusable(run_command, class_record):
    unusable_record = class_record | {"id": "tiny", "students": class_record["students"][:1]}

    output = run_command([unusable_record, class_record], "--json")

    failed_result, successful_result = parse_results(output)
    assert "at least 3 students" in failed_result["error"]
    assert failed_result["error"] in output.err
    assert successful_result["terms"]
    with pytest.raises(CommandError, match="no class could be built"):
        run_command([unusable_record])


@pytest.mark.parametrize(
    ("changes", "expected_message"),
    [
        ({"known": None}, "needs “known”"),
        ({"students": "s1"}, "needs “students”"),
        ({"students": [{"id": "s1", "known": SEIZURE}]}, "“known” of student s1 must be a list"),
        ({"students": [{"id": "s1", "standard": 3}]}, "“standard” of student s1"),
        ({"students": [{}] * 100_001}, "more than 100,000 students"),
    ],
)
def test_malformed_class_fails_with_line_number_before_any_output(
    run_command, class_record, capsys, changes, expected_message
):
    with pytest.raises(CommandError, match=f"classes.jsonl, line 2: .*{expected_message}"):
        run_command([class_record, class_record | changes], "--json")
    assert capsys.readouterr().out == ""


@given(JSON_RECORDS)
def test_read_classes_parses_any_json_or_raises_format_error(ontology, record):
    try:
        assert len(read_classes(InputFile("any.jsonl", json.dumps(record).encode()), ontology)) == 1
    except FileFormatError as error:
        assert str(error).startswith("any.jsonl, line 1: ")
