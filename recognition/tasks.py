"""The background jobs of term recognition."""

from jobs.services.execution import JobAttempt
from jobs.services.registry import register_job
from ontology.services.queries import get_current_release
from recognition.services import ensure_recogniser_file


@register_job("recognition.build_recogniser")
def build_recogniser_file(attempt: JobAttempt) -> None:
    ensure_recogniser_file(get_current_release())
