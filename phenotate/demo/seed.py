"""Runs the steps that fill the demo's database."""

import numpy as np
from django.db import transaction

from accounts.models import User
from common.files.progress import ProgressCallback
from ontology.services.queries import get_current_release
from phenotate.demo import annotations, cohort, composites, course, extract, notes
from phenotate.demo.accounts import create_accounts, issue_passwords
from phenotate.demo.state import DemoState

STEPS = [annotations, course, composites, cohort, notes, extract]


def make_demo(report_progress: ProgressCallback) -> None:
    """Create the demo's data in one transaction, so that an interrupted first start can be repeated."""
    with transaction.atomic():
        if not User.objects.exists():
            demo = DemoState(create_accounts(), get_current_release(), np.random.default_rng(2020))
            for index, step in enumerate(STEPS):
                report_progress(index / len(STEPS), f"Simulating the demo’s {step.__name__.rpartition('.')[2]}")
                step.seed_demo_data(demo)
    issue_passwords()
