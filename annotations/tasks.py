"""The background jobs of the annotations app."""

from annotations.services import citations
from jobs.services.execution import JobAttempt
from jobs.services.registry import register_job


@register_job("annotations.look_up_citations")
def look_up_citations(attempt: JobAttempt) -> None:
    citations.look_up_citation_batch(attempt)
