"""Hints about redundant, contradictory and unscored terms."""

import pytest

from annotations.core.content import FindingData
from annotations.core.hints import find_hints
from tests.support.factories import ATAXIA, GAIT_ATAXIA


@pytest.mark.parametrize(
    ("presence_by_term", "expected"),
    [
        ({"HP:0000504": False, "HP:0000618": True}, [("contradiction", "HP:0000504", "HP:0000618")]),
        ({"HP:0012389": True, "HP:0001252": True}, [("redundant", "HP:0001252", "HP:0012389")]),
        ({ATAXIA: False, GAIT_ATAXIA: False}, [("redundant", GAIT_ATAXIA, ATAXIA)]),
        ({"HP:0001167": True, "HP:0001166": False}, []),
        ({"HP:0000006": True}, [("unscored", "HP:0000006", "")]),
    ],
)
def test_find_hints_follows_term_hierarchy(ontology, presence_by_term, expected):
    findings = [FindingData(term_id, is_present) for term_id, is_present in presence_by_term.items()]

    hints = find_hints(findings, ontology)

    assert [(hint.kind, hint.term, hint.other) for hint in hints] == expected
