"""A save is compared with the draft's deadline by the arrival time of its request."""

from datetime import timedelta

import pytest
from django.urls import reverse
from django.utils import timezone

from annotations.models import Annotation
from annotations.services.drafts import StaleDraftError, edit_draft, set_draft_deadline
from common.web.scheduling import ARRIVAL_TIME_KEY
from tests.support.factories import ATAXIA, GAIT_ATAXIA, SEIZURE, build_content, make_annotation

pytestmark = pytest.mark.postgresql

SECOND = timedelta(seconds=1)
MINUTE = timedelta(minutes=1)
HOUR = timedelta(hours=1)


@pytest.fixture
def deadline():
    """A deadline that passed ten minutes before any request of the test is processed."""
    return timezone.now() - 10 * MINUTE


@pytest.fixture
def annotation(student, deadline):
    """A closed draft with Ataxia, last saved an hour before its deadline."""
    annotation = make_annotation(student, ATAXIA)
    Annotation.objects.update(updated_at=deadline - HOUR)
    change_deadline(annotation, deadline)
    return annotation


@pytest.fixture
def put_terms(create_api_client, student, annotation):
    """Return a function that saves terms through the API, refreshes `annotation` and returns the response."""
    client = create_api_client(student)
    url = reverse("annotations:api-annotation", args=[annotation.pk])

    def put_content(*term_ids, arrival_time=None):
        payload = {"version": annotation.version, "content": {"findings": [{"term": term_id} for term_id in term_ids]}}
        environ = {ARRIVAL_TIME_KEY: arrival_time} if arrival_time else {}
        response = client.put(url, payload, **environ)
        annotation.refresh_from_db()
        return response

    return put_content


def change_deadline(annotation, editable_until):
    set_draft_deadline(Annotation.objects.filter(pk=annotation.pk), editable_until)
    annotation.refresh_from_db()


@pytest.mark.parametrize("margin", [SECOND, timedelta(0)], ids=["before", "at"])
def test_save_that_arrived_by_deadline_is_accepted_after_it(put_terms, annotation, deadline, margin):
    response = put_terms(SEIZURE, arrival_time=deadline - margin)

    assert response.status_code == 200
    assert response.json()["is_closed"]
    assert annotation.content.present_terms == [SEIZURE]
    assert annotation.updated_at == deadline - margin
    assert annotation.late_content is None


def test_save_that_arrived_after_deadline_is_stored_as_late_edit(put_terms, annotation, deadline):
    response = put_terms(SEIZURE, arrival_time=deadline + SECOND)

    assert response.status_code == 409
    assert response.json()["code"] == "DraftClosed"
    assert annotation.content.present_terms == [ATAXIA]
    assert annotation.updated_at == deadline - HOUR
    assert annotation.late_content.present_terms == [SEIZURE]
    assert annotation.late_at == deadline + SECOND


def test_extension_to_arrival_time_applies_late_edit(put_terms, annotation, deadline):
    put_terms(SEIZURE, arrival_time=deadline + SECOND)

    change_deadline(annotation, deadline + SECOND)

    assert annotation.content.present_terms == [SEIZURE]
    assert annotation.updated_at == deadline + SECOND


def test_save_with_earlier_arrival_time_does_not_decrease_updated_at(put_terms, annotation, deadline):
    put_terms(SEIZURE, arrival_time=deadline - SECOND)

    put_terms(GAIT_ATAXIA, arrival_time=deadline - MINUTE)

    assert annotation.content.present_terms == [GAIT_ATAXIA]
    assert annotation.updated_at == deadline - SECOND


def test_applying_late_edit_does_not_decrease_updated_at(put_terms, annotation, deadline):
    put_terms(SEIZURE, arrival_time=deadline)
    change_deadline(annotation, deadline - MINUTE)
    assert put_terms(GAIT_ATAXIA, arrival_time=deadline - SECOND).json()["code"] == "DraftClosed"

    change_deadline(annotation, None)

    assert annotation.content.present_terms == [GAIT_ATAXIA]
    assert annotation.updated_at == deadline


def test_queued_save_conflicts_with_concurrent_late_edit(put_terms, annotation, deadline):
    stale_annotation = Annotation.objects.get(pk=annotation.pk)
    put_terms(ATAXIA, SEIZURE, arrival_time=deadline + SECOND)

    with pytest.raises(StaleDraftError):
        edit_draft(
            annotation=stale_annotation, content=build_content(GAIT_ATAXIA), version=1, received_at=deadline - SECOND
        )


def test_late_edit_is_not_applied_until_extension_includes_it(put_terms, annotation, deadline):
    assert put_terms(ATAXIA, SEIZURE).json()["code"] == "DraftClosed"
    # This request lacks the new `late_at`, like one from a second device, which must read and merge first.
    assert put_terms(GAIT_ATAXIA).json()["code"] == "StaleDraft"

    change_deadline(annotation, deadline + 5 * MINUTE)
    assert annotation.content.present_terms == [ATAXIA]
    assert annotation.late_content.present_terms == [ATAXIA, SEIZURE]

    change_deadline(annotation, deadline + HOUR)
    assert annotation.content.present_terms == [ATAXIA, SEIZURE]
    assert annotation.late_content is None
    assert annotation.version == 2
