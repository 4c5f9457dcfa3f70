"""The categories of chart review and the summary tables of Cohen et al. (2020), Tables 5 to 9."""

import statistics
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from common.files.tables import Cell
from screening.core.study import MENTION, NO_MENTION

LIST_LABELS = {NO_MENTION: "No mention", MENTION: "Mentioned in notes"}
CATEGORY_LABELS_BY_GROUP = {
    NO_MENTION: {
        "likely": "Testing likely indicated",
        "possibly": "Testing possibly indicated",
        "unlikely": "Testing unlikely to be indicated",
        "deceased": "Deceased",
    },
    MENTION: {
        "suspected": "Suspected in the chart",
        "ruled_out": "Suspected, and ruled out",
        "possibly": "Testing possibly indicated, but not suspected",
        "unlikely": "Unlikely on review",
        "diagnosed": "Diagnosed, as documented in the notes",
        "unknown": "Unable to determine",
        "deceased": "Deceased",
    },
}
ALL_CATEGORIES = {category for labels in CATEGORY_LABELS_BY_GROUP.values() for category in labels}
# The patients who, in the paper's words, would benefit from testing.
TESTING_INDICATED_CATEGORIES = {"likely", "possibly", "suspected"}
LONG_HISTORY_YEARS = 4
ADULT_AGE = 18

type CandidateRow = Mapping[str, Any]
type CandidatesByGroup = Mapping[str, list[CandidateRow]]


@dataclass(frozen=True)
class SummaryTable:
    key: str
    title: str
    header: list[str]
    rows: list[list[Cell]]
    note: str = ""


def build_summary_tables(candidates: Sequence[CandidateRow], *, prevalence_denominator: int) -> list[SummaryTable]:
    """Return all six tables. A reviewed candidate has a `category`, an `explanation` and a `mention_reason`."""
    groups = _group_candidates(candidates)
    return [
        _build_outcome_table(groups),
        _build_statistics_table(
            "yield",
            "Yield against prevalence",
            groups,
            partial(_compute_yield_statistics, prevalence_denominator=prevalence_denominator),
            note="An indication for a test is not a diagnosis.",
        ),
        SummaryTable(
            "explanations",
            "Alternative explanations",
            ["List", "Explanation", "Patients"],
            _count_answers(groups, "explanation"),
        ),
        SummaryTable(
            "mentions",
            "Why the notes mention the disease",
            ["List", "Reason", "Patients"],
            _count_answers(groups, "mention_reason"),
        ),
        *build_demographic_tables(candidates),
    ]


def build_demographic_tables(candidates: Sequence[CandidateRow]) -> list[SummaryTable]:
    """Return the tables of age and sex, which need no reviews."""
    groups = _group_candidates(candidates)
    return [
        _build_statistics_table("age", "Age at the last record", groups, _compute_age_statistics),
        _build_statistics_table("sex", "Sex", groups, _count_sexes),
    ]


def _group_candidates(candidates: Sequence[CandidateRow]) -> CandidatesByGroup:
    return {group: [candidate for candidate in candidates if candidate["group"] == group] for group in LIST_LABELS}


def _build_outcome_table(groups: CandidatesByGroup) -> SummaryTable:
    rows: list[list[Cell]] = []
    for group, candidates in groups.items():
        category_counts = Counter(candidate.get("category") for candidate in candidates)
        for category, label in CATEGORY_LABELS_BY_GROUP[group].items():
            rows.append([LIST_LABELS[group], label, category_counts[category]])
        rows.append([LIST_LABELS[group], "Not yet reviewed", category_counts[None]])
    return SummaryTable("outcomes", "Outcomes of chart review", ["List", "Category", "Patients"], rows)


def _build_statistics_table(
    key: str,
    title: str,
    groups: CandidatesByGroup,
    compute_statistics: Callable[[list[CandidateRow]], Mapping[str, Cell]],
    note: str = "",
) -> SummaryTable:
    """Return a table with a column per group and a row per label that `compute_statistics` returns."""
    columns = [compute_statistics(candidates) for candidates in groups.values()]
    rows = [[label, *(column[label] for column in columns)] for label in columns[0]]
    return SummaryTable(key, title, ["Figure", *LIST_LABELS.values()], rows, note)


def _compute_yield_statistics(candidates: list[CandidateRow], *, prevalence_denominator: int) -> dict[str, Cell]:
    category_counts = Counter(candidate.get("category") for candidate in candidates)
    reviewed_count = sum(category_counts[category] for category in ALL_CATEGORIES)
    indicated_count = sum(category_counts[category] for category in TESTING_INDICATED_CATEGORIES)
    expected_count = reviewed_count / prevalence_denominator
    return {
        "Charts reviewed": reviewed_count,
        "Would benefit from testing": indicated_count,
        "Yield (%)": round(100 * indicated_count / reviewed_count, 1) if reviewed_count else None,
        f"Cases expected at 1 in {prevalence_denominator:,}": float(f"{expected_count:.3g}"),
        "Times that number": round(indicated_count * prevalence_denominator / reviewed_count)
        if reviewed_count
        else None,
    }


def _compute_age_statistics(candidates: list[CandidateRow]) -> dict[str, Cell]:
    ages = [candidate["age"] for candidate in candidates if candidate["age"] is not None]
    long_history_count = sum(1 for candidate in candidates if _has_long_history(candidate))
    return {
        "Median": round(statistics.median(ages), 1) if ages else None,
        "Mean": round(statistics.fmean(ages), 1) if ages else None,
        "Standard deviation": round(statistics.stdev(ages), 1) if len(ages) >= 2 else None,
        "Youngest": min(ages, default=None),
        "Oldest": max(ages, default=None),
        f"Patients under {ADULT_AGE}": sum(1 for age in ages if 0 <= age < ADULT_AGE),
        f"Patients with {LONG_HISTORY_YEARS} or more years of records": long_history_count,
    }


def _has_long_history(candidate: CandidateRow) -> bool:
    if not candidate["first_record"]:
        return False
    return (candidate["last_record"] - candidate["first_record"]).days >= LONG_HISTORY_YEARS * 365


def _count_sexes(candidates: list[CandidateRow]) -> dict[str, Cell]:
    sex_counts = Counter(candidate["sex"] for candidate in candidates)
    return {"Female": sex_counts["female"], "Male": sex_counts["male"], "Not recorded": sex_counts[""]}


def _count_answers(groups: CandidatesByGroup, column: str) -> list[list[Cell]]:
    """Return rows of list label, answer in `column` and candidate count. An answer has its first spelling."""
    rows: list[list[Cell]] = []
    for group, candidates in groups.items():
        spellings: dict[str, str] = {}
        answer_counts: Counter[str] = Counter()
        for candidate in candidates:
            for key, spelling in _split_answers(candidate.get(column, "")).items():
                spellings.setdefault(key, spelling)
                answer_counts[key] += 1
        rows += [[LIST_LABELS[group], spellings[key], count] for key, count in answer_counts.most_common()]
    return rows


def _split_answers(text: str) -> dict[str, str]:
    """Return the semicolon-separated answers in `text`, keyed by their case-folded form."""
    answers = [answer.strip() for answer in text.split(";")]
    return {answer.casefold(): answer for answer in answers if answer}
