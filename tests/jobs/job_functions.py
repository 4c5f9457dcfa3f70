"""Job functions for the tests. Each result is an audit row, so that results can be counted."""

import time

from accounts.models import AuditEvent
from accounts.services.audit import record_audit_event
from common.errors import DomainError
from jobs.services.registry import register_job


def list_recorded_attempts():
    return list(AuditEvent.objects.filter(action="counted").values_list("details__attempt", flat=True))


@register_job("tests.record_attempt")
def record_attempt(attempt):
    with attempt.commit_result():
        record_audit_event(None, "counted", attempt.job, attempt=attempt.job.attempt)


@register_job("tests.hang_on_first_attempt")
def hang_on_first_attempt(attempt):
    if attempt.job.attempt == 1:
        attempt.report_progress(0.5, "Hanging")
        time.sleep(120)
    record_attempt(attempt)


@register_job("tests.fail_while_saving")
def fail_while_saving(attempt, *, is_domain_error):
    with attempt.commit_result():
        record_audit_event(None, "counted", attempt.job)
        raise DomainError("Too few students.") if is_domain_error else KeyError("a patient’s name")
