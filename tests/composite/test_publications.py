"""Publishing, versioning and withdrawing composites."""

import pytest
from django.urls import reverse

from annotations.services.profiles import get_crowd_findings
from common.errors import ConflictError
from common.models import ImmutableError
from composite.models import Publication
from composite.services.publications import (
    NotPublishableError,
    compute_changes_since,
    publish_composite,
    withdraw_publication,
)
from composite.services.review import RunReview, record_term_answer
from tests.support.composite_factories import ANAEMIA, DYSARTHRIA
from tests.support.course_factories import enrol_student, make_assignment, make_course
from tests.support.factories import CORACOCLAVICULAR, FRIEDREICH, GAIT_ATAXIA, SEIZURE, make_user


def get_crowd_presence(release):
    """Return whether each term of the target's crowd profile is present."""
    return {finding.term: finding.present for finding in get_crowd_findings(release).get(CORACOCLAVICULAR, [])}


def revise_review(run, expert):
    """Remove one term, add one, and change the frequency of a third."""
    record_term_answer(run=run, term=DYSARTHRIA, verdict="no", actor=expert)
    record_term_answer(run=run, term=ANAEMIA, verdict="yes", actor=expert)
    details = {"frequency": "9/12", "onset": "", "references": []}
    record_term_answer(run=run, term=GAIT_ATAXIA, verdict="yes", details=details, actor=expert)


def list_content_urls(run):
    """Return the URLs that reveal terms of `run` or of its first publication."""
    run_url_names = ["run", "review", "evaluation", "publish", "api-review", "api-terms", "api-evaluation"]
    return [
        *(reverse(f"composite:{name}", args=[run.pk]) for name in run_url_names),
        reverse("composite:term", args=[run.pk, GAIT_ATAXIA]),
        reverse("composite:publication", args=[run.disease_id, 1]),
        reverse("composite:api-publication", args=[run.disease_id, 1]),
        reverse("composite:compare", args=[run.disease_id, 1, 1]),
        reverse("composite:export", query={"disease": run.disease_id}),
        reverse("composite:api-export", query={"disease": run.disease_id}),
    ]


def test_publish_adds_specific_and_absent_terms_to_profile(composite_run, expert, create_api_client, release):
    client = create_api_client(expert)
    url = reverse("composite:publish", args=[composite_run.pk])
    digest = client.get(url).context["digest"]

    response = client.post(url, {"digest": digest}, format="multipart", follow=True)

    expected_presence = dict.fromkeys(RunReview(composite_run).most_specific_ids, True) | {SEIZURE: False}
    assert "Version 1 is now part" in response.text
    assert get_crowd_presence(release) == expected_presence
    assert Publication.objects.get().get_absolute_url() in client.get(composite_run.disease.get_absolute_url()).text


def test_publish_rejects_stale_digest(composite_run, expert, create_api_client):
    client = create_api_client(expert)
    url = reverse("composite:publish", args=[composite_run.pk])
    digest = client.get(url).context["digest"]
    revise_review(composite_run, make_user(is_expert=True))

    assert "The review changed" in client.post(url, {"digest": digest}, format="multipart").text
    assert not Publication.objects.exists()


@pytest.mark.postgresql
def test_publish_rejects_unchanged_content(composite_run, expert):
    publish_composite(run=composite_run, actor=expert)

    with pytest.raises(NotPublishableError, match="published already"):
        publish_composite(run=composite_run, actor=expert)


def test_publish_rejects_empty_composite(composite_run, expert, ontology):
    for system_id in set(ontology.systems) & set(composite_run.parsed_result.candidate_ids):
        record_term_answer(run=composite_run, term=system_id, verdict="no", actor=expert)

    with pytest.raises(NotPublishableError, match="No term is left"):
        publish_composite(run=composite_run, actor=expert)


@pytest.mark.postgresql
def test_publish_after_revision_creates_version_and_preserves_previous(composite_run, expert, ontology):
    first_version = publish_composite(run=composite_run, actor=expert)
    revise_review(composite_run, expert)
    second_version = publish_composite(run=composite_run, actor=expert)

    changes = compute_changes_since(Publication.objects.get(version=1), second_version.findings, ontology)

    assert ANAEMIA in [finding.term for finding in changes.added]
    assert DYSARTHRIA in [finding.term for finding in changes.removed]
    assert [(old.frequency, new.frequency) for old, new in changes.changed] == [("7/12", "9/12")]
    with pytest.raises(ImmutableError):
        first_version.save()


def test_withdrawal_restores_previous_version_or_empties_profile(composite_run, expert, release, create_api_client):
    first_version = publish_composite(run=composite_run, actor=expert)
    first_presence = get_crowd_presence(release)
    revise_review(composite_run, expert)
    second_version = publish_composite(run=composite_run, actor=expert)
    assert get_crowd_presence(release) != first_presence

    withdraw_publication(publication=second_version, actor=expert, reason="Anaemia was a mistake.")
    assert get_crowd_presence(release) == first_presence
    client = create_api_client(expert)
    assert "Anaemia was a mistake." in client.get(second_version.get_absolute_url()).text
    assert client.get(reverse("composite:api-export"), {"disease": CORACOCLAVICULAR, "version": 2}).status_code == 409
    with pytest.raises(ConflictError, match="already"):
        withdraw_publication(publication=second_version, actor=expert, reason="Again")

    withdraw_publication(publication=first_version, actor=expert, reason="Outdated")
    assert get_crowd_presence(release) == {}


@pytest.mark.parametrize("is_expert", [False, True])
def test_composite_is_withheld_from_student_assigned_its_disease(composite_run, expert, create_api_client, is_expert):
    publish_composite(run=composite_run, actor=expert)
    course = make_course()
    student = enrol_student(course, make_user(is_expert=is_expert))
    urls = list_content_urls(composite_run)
    expert_client = create_api_client(expert)
    assert {expert_client.get(url).status_code for url in urls} == {200}

    make_assignment(course, [FRIEDREICH], [CORACOCLAVICULAR])

    student_client = create_api_client(student)
    assert {student_client.get(url).status_code for url in urls} == {403}
    assert student_client.get(reverse("composite:api-export")).status_code == (404 if is_expert else 403)
    assert "withheld from this list" in student_client.get(reverse("composite:publications")).text
