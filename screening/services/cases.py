"""A study's known cases, and reviewers' decisions on them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from django.db import transaction
from django.db.models import QuerySet

from accounts.models import User
from screening.core.queries import CaseMatch
from screening.models import BULK_BATCH_SIZE, Case, Study
from screening.services.access_log import record_extract_event
from screening.services.study_versions import invalidate_filter_and_runs


@dataclass(frozen=True)
class CaseCounts:
    total_count: int
    confirmed_count: int
    rejected_count: int
    included_count: int  # The cases that training uses.


def is_included_case(study: Study, decision: str) -> bool:
    """Return whether a matched patient with `decision` counts as a known case in `study`."""
    if study.confirmed_only:
        return decision == Case.Decision.CONFIRMED
    return decision != Case.Decision.REJECTED


def list_matched_cases(study: Study) -> QuerySet[Case]:
    return study.cases.filter(is_matched=True).select_related("decided_by").order_by("patient")


def open_case_list(study: Study, viewer: User) -> QuerySet[Case]:
    """Return `list_matched_cases`, and record the access in the extract's log."""
    record_extract_event(viewer, "cases_opened", study, study.extract)
    return list_matched_cases(study)


def find_next_unreviewed_case(case: Case) -> Case | None:
    return list_matched_cases(case.study).filter(decision=Case.Decision.UNREVIEWED, patient__gt=case.patient).first()


def count_cases(study: Study) -> CaseCounts:
    decision_counts = Counter(list_matched_cases(study).values_list("decision", flat=True))
    return CaseCounts(
        total_count=decision_counts.total(),
        confirmed_count=decision_counts[Case.Decision.CONFIRMED],
        rejected_count=decision_counts[Case.Decision.REJECTED],
        included_count=sum(count for decision, count in decision_counts.items() if is_included_case(study, decision)),
    )


def replace_matched_cases(study: Study, matches: Sequence[CaseMatch]) -> None:
    """Store `matches` as the cases of `study`. An unmatched case is retained only if it has a decision or a note."""
    study.cases.update(is_matched=False)
    cases = [
        Case(
            study=study,
            patient=match.patient_index,
            patient_id=match.patient_id,
            diagnosed=match.diagnosis_date,
            records=match.record_count,
        )
        for match in matches
    ]
    Case.objects.bulk_create(
        cases,
        BULK_BATCH_SIZE,
        update_conflicts=True,
        unique_fields=["study", "patient"],
        update_fields=["diagnosed", "records", "is_matched"],
    )
    study.cases.filter(is_matched=False, decision=Case.Decision.UNREVIEWED, note="").delete()


@transaction.atomic
def save_case_decision(*, case: Case, decision: str, note: str = "", actor: User) -> None:
    """Save `decision` on `case`. If that changes the set of known cases, the filter must run again."""
    study = case.study
    previous_decision = Case.objects.select_for_update().get(pk=case.pk).decision
    if is_included_case(study, decision) != is_included_case(study, previous_decision):
        invalidate_filter_and_runs(study)
    case.decision = decision
    case.note = note
    case.decided_by = actor
    case.save(update_fields=["decision", "note", "decided_by"])
    record_extract_event(actor, "case_reviewed", case, study.extract, patient=case.patient)
