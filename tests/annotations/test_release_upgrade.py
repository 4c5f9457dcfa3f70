"""Moving a draft to a newer HPO release."""

import pytest
from django.urls import reverse

from annotations.core.content import FindingData
from ontology.services.queries import get_current_release
from ontology.services.releases import activate_release, read_release
from tests.support import ontology_factories
from tests.support.accessibility import find_accessibility_violations
from tests.support.factories import ARACHNODACTYLY, ATAXIA, GAIT_ATAXIA, SEIZURE, fill_draft, make_revision

NERVOUS_SYSTEM_ABNORMALITY = "HP:0000707"
# In this release Seizure is renamed and replaces Ataxia, Gait ataxia has two candidates, and Arachnodactyly is missing.
NEW_RELEASE_OBO = ontology_factories.HPO_OBO.replace("name: Seizure", "name: Epileptic seizure") + (
    f"\n[Term]\nid: {GAIT_ATAXIA}\nis_obsolete: true\nconsider: {SEIZURE}\nconsider: {NERVOUS_SYSTEM_ABNORMALITY}\n"
)


class UpgradePage:
    """The upgrade page of `annotation`, as `client` received it when this object was created."""

    def __init__(self, client, annotation):
        self.client = client
        self.annotation = annotation
        self.url = reverse("annotations:upgrade", args=[annotation.pk])
        response = client.get(self.url)
        self.html = response.text
        self.version_token = response.context["version_token"]

    def post_choices(self, choices):
        """Post `choices`, refresh `annotation` and return the response."""
        response = self.client.post(self.url, {"version_token": self.version_token, **choices}, format="multipart")
        self.annotation.refresh_from_db()
        return response


@pytest.fixture
def student_client(create_api_client, student):
    return create_api_client(student)


def create_outdated_annotation(author, *findings):
    """Return a submitted annotation with `findings` in its draft, and activate the release of `NEW_RELEASE_OBO`."""
    annotation = fill_draft(make_revision(author, ATAXIA).annotation, *findings)
    obo_file = ontology_factories.build_obo_file(NEW_RELEASE_OBO)
    activate_release(read_release(obo_file, ontology_factories.build_hpoa_file()), actor=None)
    return annotation


def test_upgrade_requires_choice_for_each_term_without_single_successor(student_client, student, release):
    annotation = create_outdated_annotation(
        student,
        FindingData(ATAXIA, True, "1/2", references=("PMID:1",)),
        FindingData(SEIZURE, True, "3/4", severity="HP:0012825", references=("PMID:2",)),
        FindingData(GAIT_ATAXIA),
        FindingData(ARACHNODACTYLY, False, references=("PMID:1",)),
    )
    page = UpgradePage(student_client, annotation)
    assert page.url in student_client.get(annotation.get_absolute_url()).text
    for message in ("was replaced by", "are merged", "now called Epileptic seizure", "Mild, is no longer offered"):
        assert message in page.html

    assert "required" in page.post_choices({GAIT_ATAXIA: NERVOUS_SYSTEM_ABNORMALITY}).text
    assert annotation.release == release

    assert page.post_choices({GAIT_ATAXIA: NERVOUS_SYSTEM_ABNORMALITY, ARACHNODACTYLY: "note"}).status_code == 302
    assert annotation.content.findings == (
        FindingData(SEIZURE, True, "3/4", references=("PMID:2", "PMID:1")),
        FindingData(NERVOUS_SYSTEM_ABNORMALITY),
    )
    assert annotation.content.notes == ("Arachnodactyly; absent; PMID:1",)
    assert annotation.release == get_current_release()
    assert annotation.revisions.get().release == release


def test_upgrade_rejects_replacement_that_contradicts_draft(student_client, student):
    annotation = create_outdated_annotation(
        student, FindingData(ATAXIA, False), SEIZURE, FindingData(GAIT_ATAXIA, False)
    )
    page = UpgradePage(student_client, annotation)
    assert "listed too, as present" in page.html

    assert "both present and absent" in page.post_choices({ATAXIA: "remove", GAIT_ATAXIA: SEIZURE}).text

    page.post_choices({ATAXIA: "remove", GAIT_ATAXIA: "remove"})
    assert [(finding.term, finding.present) for finding in annotation.content.findings] == [(SEIZURE, True)]


def test_upgrade_rejects_draft_that_changed_after_page_load(student_client, student, release):
    annotation = create_outdated_annotation(student, SEIZURE)
    page = UpgradePage(student_client, annotation)
    fill_draft(annotation, SEIZURE, ATAXIA)

    assert "has changed since you opened this page" in page.post_choices({}).text
    assert annotation.release == release


def test_release_changes_page_lists_replacement_of_retired_term(student_client, student, release):
    create_outdated_annotation(student, ATAXIA)

    html = student_client.get(reverse("annotations:release-changes", args=[release.pk])).text

    # One item is under the affected annotation, and one in the list of every retired term.
    assert html.count(f"<strong>Ataxia.</strong> {ATAXIA} was replaced by") == 2
    assert f"{SEIZURE} is now “Epileptic seizure”." in html


def test_upgrade_page_is_accessible(create_user_page, student):
    annotation = create_outdated_annotation(student, ATAXIA, GAIT_ATAXIA)
    page = create_user_page(student)

    page.goto(reverse("annotations:upgrade", args=[annotation.pk]))

    assert page.get_by_role("radio").count() == 4
    assert find_accessibility_violations(page) == []
