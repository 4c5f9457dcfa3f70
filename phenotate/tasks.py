"""The background jobs of the demo."""

from jobs.services.execution import JobAttempt
from jobs.services.registry import register_job
from phenotate.demo.extract import simulate_extract_and_study
from screening.models import Extract


@register_job("phenotate.simulate_demo_extract")
def simulate_demo_extract(attempt: JobAttempt, *, extract_id: int) -> None:
    simulate_extract_and_study(attempt, Extract.objects.get(pk=extract_id))
