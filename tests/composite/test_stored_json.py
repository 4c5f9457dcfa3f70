"""The keys of the JSON in `Run.result` and `Publication.content`, which format version 1 fixes."""

import json

from annotations.core.content import FindingData
from composite.core.attribute_consensus import FrequencyReport
from composite.core.published_terms import PublishedTerm
from composite.core.run_results import RunResult
from composite.core.term_support import TermSupport
from tests.support.composite_factories import INFANTILE_ONSET
from tests.support.factories import ATAXIA, SEIZURE


def test_term_support_round_trips_with_stored_keys():
    stored_values = {
        "supporters": 5,
        "choosers": 4,
        "weight": 0.8,
        "dissenters": 2,
        "reported_absent": True,
        "onset": INFANTILE_ONSET,
        "references": [["PMID:1", 3]],
        "readings": [["7/12", ["PMID:1"], 3, 2.5]],
        "onsets": [[INFANTILE_ONSET, 1]],
        "absence_references": [["PMID:2", 2]],
    }

    support = TermSupport.from_json(json.dumps(stored_values))

    assert support.exact_supporter_count == 4
    assert support.frequency_reports == [FrequencyReport("7/12", ["PMID:1"], student_count=3, weight=2.5)]
    assert json.loads(support.to_json()) == stored_values


def test_run_result_round_trips_with_stored_keys():
    stored_values = {
        "terms": [ATAXIA],
        "probabilities": [0.9],
        "unseen": 1.5,
        "fixed_threshold": None,
        "parameters": {"coverage": 0.4},
        "notices": ["Review every term."],
        "independent": 5.5,
        "mean_grade": 0.3,
        "chosen": [ATAXIA],
        "absent": [SEIZURE],
        "testimony": {ATAXIA: '{"supporters": 6}'},
    }

    result = RunResult.from_json(stored_values)

    assert result.decode_term_support(ATAXIA) == TermSupport(supporter_count=6)
    assert result.decode_term_support(SEIZURE) == TermSupport()
    assert result.to_json() == stored_values


def test_published_term_round_trips_with_stored_keys():
    term = PublishedTerm(
        FindingData(ATAXIA), is_implied=True, model_probability=0.9, supporter_count=6, evidence_code="IEA"
    )

    stored_values = json.loads(json.dumps(term.to_json()))

    assert PublishedTerm.from_json(stored_values) == term
    assert stored_values.pop("finding")["term"] == ATAXIA
    assert stored_values == {"implied": True, "probability": 0.9, "supporters": 6, "evidence": "IEA"}
