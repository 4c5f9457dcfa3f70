"""The demo's simulated extract and study."""

import numpy as np

from phenotate.demo.extract import seed_demo_data
from phenotate.demo.state import DemoState
from screening.models import Study
from screening.services.reports import summarise_reviews
from tests.support.factories import make_user
from tests.support.jobs import run_pending_jobs


def test_demo_job_creates_reviewed_study(release, expert):
    users = {"expert": expert, "instructor": make_user(is_expert=True)}
    seed_demo_data(DemoState(users, release, np.random.default_rng(0)))
    run_pending_jobs()
    tables_by_key = {table.key: table for table in summarise_reviews(Study.objects.get(), expert)}
    no_mention_values = {label: value for label, value, _ in tables_by_key["yield"].rows}
    assert no_mention_values["Charts reviewed"] == 24
    assert no_mention_values["Would benefit from testing"] > 0
