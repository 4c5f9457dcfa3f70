"""Data migrations of the annotations app."""

import pytest
from django.core.management import call_command

from annotations.core.content import FindingData
from annotations.services.revisions import get_present_terms
from tests.support.factories import ARACHNODACTYLY, ATAXIA, SEIZURE, make_revision

pytestmark = pytest.mark.postgresql


@pytest.mark.django_db(transaction=True)
def test_migration_fills_present_terms_of_existing_revisions(student):
    mixed_revision = make_revision(student, SEIZURE, FindingData(ARACHNODACTYLY, present=False), ATAXIA)
    absent_revision = make_revision(student, FindingData(SEIZURE, present=False))
    call_command("migrate", "annotations", "0001", verbosity=0)

    call_command("migrate", verbosity=0)

    expected = {mixed_revision.pk: [SEIZURE, ATAXIA], absent_revision.pk: []}
    assert get_present_terms(expected.keys()) == expected
