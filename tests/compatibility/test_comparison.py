"""The comparison of recorded values reports losses and changes, and accepts additions."""

import pytest

from tests.compatibility.comparison import find_differences

RECORDED = {"grades": [{"score": 0.5, "student": "A"}], "notices": ["Old wording."]}


@pytest.mark.parametrize(
    ("changes", "expected_message"),
    [
        ({"grades": [{"score": 0.5}]}, ".grades[0].student is missing"),
        ({"grades": [{"score": 0.51, "student": "A"}]}, ".grades[0].score is 0.51, expected 0.5"),
        ({"grades": [{"score": None, "student": "A"}]}, ".grades[0].score is None, expected 0.5"),
        ({"grades": [{"score": 0.5, "student": "B"}]}, ".grades[0].student is 'B', expected 'A'"),
        ({"grades": []}, ".grades has 0 items, expected 1"),
        ({"notices": []}, ".notices has 0 items, expected 1"),
        ({"notices": [None]}, ".notices[0] is None, expected 'Old wording.'"),
    ],
)
def test_find_differences_reports_changed_value(changes, expected_message):
    assert list(find_differences(RECORDED, RECORDED | changes)) == [expected_message]


def test_find_differences_accepts_added_key_rounding_error_and_new_wording():
    actual = {"grades": [{"score": 0.500001, "student": "A", "added": 1}], "notices": ["New wording."]}

    assert list(find_differences(RECORDED, actual)) == []
