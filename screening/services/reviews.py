"""The two candidate lists, patients' charts, and the reviews of those charts."""

from collections.abc import Sequence
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from accounts.models import User
from common.errors import DomainError
from screening.core.outcomes import CATEGORY_LABELS_BY_GROUP
from screening.core.searches import parse_searches
from screening.core.timeline import TimelinePage, read_timeline
from screening.models import Candidate, Case, ChartReview, Study
from screening.services.access import is_blind_reviewer
from screening.services.access_log import record_extract_event

PATIENT_FIELDS = ("id", "patient", "patient_id", "group", "sex", "age", "deceased", "first_record", "last_record")
RANKING_FIELDS = ("rank", "score", "reasons")
AUTOCOMPLETE_FIELDS = ("explanation", "mention_reason")

type CandidateRow = dict[str, Any]


def list_candidates(study: Study, viewer: User) -> list[CandidateRow]:
    """Return the active run's candidates, each with its effective review: the latest blind one, or else the latest.

    A blind `viewer` gets them in random order, without `RANKING_FIELDS` and without other users' reviews.
    """
    reviews = study.reviews.select_related("reviewer").order_by("blind", "reviewed_at")
    candidates = Candidate.objects.filter(run=study.run_id)
    rows: list[CandidateRow]
    if is_blind_reviewer(viewer, study.extract):
        reviews = reviews.filter(reviewer=viewer)
        rows = [dict(row) for row in candidates.order_by("patient").values(*PATIENT_FIELDS)]
    else:
        rows = [dict(row) for row in candidates.order_by("-score", "rank").values(*PATIENT_FIELDS, *RANKING_FIELDS)]
    # A later review overwrites an earlier one.
    effective_reviews = {(review.patient, review.group): review for review in reviews}
    for row in rows:
        if review := effective_reviews.get((row["patient"], row["group"])):
            row.update(_serialise_review(review))
    return rows


def is_reviewed(candidate: CandidateRow) -> bool:
    return "category" in candidate


def open_candidate_lists(study: Study, viewer: User) -> list[CandidateRow]:
    """Return `list_candidates`, and record the access in the extract's log."""
    record_extract_event(viewer, "lists_opened", study, study.extract)
    return list_candidates(study, viewer)


def open_chart(
    chart: Case | Candidate, viewer: User, *, search_lines: Sequence[str] = (), field: str = "", page_number: int = 1
) -> TimelinePage:
    """Return a page of the patient's records, and record the access in the extract's log."""
    extract = chart.study.extract
    searches = parse_searches(search_lines, extract.store)
    action = "chart_searched" if searches else "chart_opened"
    record_extract_event(viewer, action, chart, extract, patient=chart.patient)
    return read_timeline(extract.store, chart.patient, searches, field=field, page_number=page_number)


def list_candidate_reviews(candidate: Candidate) -> QuerySet[ChartReview]:
    return candidate.study.reviews.filter(patient=candidate.patient, group=candidate.group).select_related("reviewer")


@transaction.atomic
def review_chart(*, candidate: Candidate, actor: User, **answers: str) -> ChartReview:
    """Create or update the review of `candidate` by `actor`. `answers` are fields of `ChartReview`."""
    study = candidate.study
    categories = CATEGORY_LABELS_BY_GROUP[candidate.group]
    if answers["category"] not in categories:
        raise DomainError(f"For this patient’s list, the category is one of: {', '.join(categories)}.")
    review, _ = study.reviews.update_or_create(
        patient=candidate.patient,
        group=candidate.group,
        reviewer=actor,
        defaults={**answers, "blind": is_blind_reviewer(actor, study.extract), "reviewed_at": timezone.now()},
    )
    record_extract_event(actor, "chart_reviewed", candidate, study.extract, patient=candidate.patient)
    return review


def find_next_unreviewed_id(current_candidate: Candidate, reviewer: User) -> int | None:
    """Return the primary key of the first unreviewed candidate after `current_candidate`, wrapping around, or None."""
    # The stable sort puts the whole `no_mention` list before the `mention` list.
    rows = sorted(list_candidates(current_candidate.study, reviewer), key=lambda row: row["group"], reverse=True)
    candidate_ids = [row["id"] for row in rows]
    start = candidate_ids.index(current_candidate.pk) + 1 if current_candidate.pk in candidate_ids else 0
    return find_first_unreviewed_id(rows[start:] + rows[:start])


def find_first_unreviewed_id(rows: Sequence[CandidateRow]) -> int | None:
    return next((row["id"] for row in rows if not is_reviewed(row)), None)


def list_answer_suggestions(study: Study) -> dict[str, list[str]]:
    """Return earlier answers by field name. Autocompleting them prevents one answer from having several spellings."""
    suggestions = {}
    for field_name in AUTOCOMPLETE_FIELDS:
        texts = study.reviews.values_list(field_name, flat=True)
        suggestions[field_name] = sorted({answer.strip() for text in texts for answer in text.split(";")})
    return suggestions


def _serialise_review(review: ChartReview) -> dict[str, Any]:
    return {
        "category": review.category,
        "explanation": review.explanation,
        "mention_reason": review.mention_reason,
        "notes": review.notes,
        "blind": review.blind,
        "reviewer": str(review.reviewer or ""),
        "outcome": review.category_label,
    }
