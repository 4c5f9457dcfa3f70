"""Creating and amending standards, and the visibility of experts' revisions."""

import pytest
from django.urls import reverse

from annotations.core.content import FindingData
from annotations.models import Standard
from annotations.services.standards import (
    EmptyStandardError,
    amend_standard,
    create_standard_from_revision,
    get_or_create_hpoa_standard,
)
from common.errors import PermissionDeniedError
from common.models import ImmutableError
from ontology.services.queries import get_disease
from tests.support.factories import ATAXIA, SEIZURE, fill_draft, make_revision, make_standard, make_user


def list_revision_ids(client):
    return [row["id"] for row in client.get(reverse("annotations:api-revisions")).json()["results"]]


def test_hpoa_standard_includes_absent_terms_and_is_shared(release, expert):
    disease = get_disease("OMIM:228600")
    other_expert = make_user(is_expert=True)

    standard = get_or_create_hpoa_standard(disease=disease, release=release, actor=expert)

    absent_finding = standard.revision.findings.get(term="HP:0001249")
    assert not absent_finding.present
    assert absent_finding.frequency == "0/30"
    assert get_or_create_hpoa_standard(disease=disease, release=release, actor=other_expert) == standard


def test_standard_is_immutable_and_independent_of_later_edits(expert):
    standard = make_standard(expert, SEIZURE)

    fill_draft(standard.revision.annotation, ATAXIA)

    assert Standard.objects.get().revision.content.present_terms == [SEIZURE]
    with pytest.raises(ImmutableError):
        standard.revision.findings.update(term=ATAXIA)
    with pytest.raises(ImmutableError):
        standard.revision.save()


def test_standard_requires_present_phenotype(expert):
    with pytest.raises(EmptyStandardError):
        make_standard(expert, FindingData(SEIZURE, present=False))


def test_standard_requires_revision_of_actor(expert):
    with pytest.raises(PermissionDeniedError):
        create_standard_from_revision(revision=make_revision(expert, SEIZURE), actor=make_user(is_expert=True))


def test_amend_standard_creates_private_copy(expert):
    original_standard = make_standard(expert, SEIZURE, is_private=False)

    amended_standard = amend_standard(standard=original_standard, findings=[FindingData(ATAXIA)], actor=expert)

    assert amended_standard.revision.content.present_terms == [SEIZURE, ATAXIA]
    assert amended_standard.is_private
    assert original_standard.revision.content.present_terms == [SEIZURE]


def test_private_standard_hides_its_revision_from_other_experts(create_api_client, expert, student):
    author = make_user(is_expert=True)
    revision = make_revision(author, SEIZURE)
    make_revision(student, ATAXIA)
    expert_client = create_api_client(expert)
    assert list_revision_ids(expert_client) == [revision.pk]

    response = create_api_client(author).post(reverse("annotations:api-standards"), {"revision": revision.pk})

    assert response.status_code == 201
    assert list_revision_ids(expert_client) == []
