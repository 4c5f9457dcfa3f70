"""Student consent, credit and erasure."""

import pytest
from django.urls import reverse

from accounts.models import AuditEvent
from common.errors import ConflictError
from composite.core.methods import InsufficientDataError
from composite.models import Publication, Run
from composite.services.consents import InvalidOrcidError, parse_orcid, record_consent
from composite.services.exports import FORMAT_LABELS, export_publications
from composite.services.personal_data import erase_personal_data, export_personal_data
from composite.services.publications import NotPublishableError, publish_composite
from composite.services.review import RunReview, record_term_answer
from tests.support.composite_factories import DYSARTHRIA, HEPATOMEGALY, build_composite_run, complete_run, make_class
from tests.support.factories import CORACOCLAVICULAR

ORCID = "0000-0002-1825-0097"  # The fictitious example in ORCID's documentation.


def withdraw_consent(class_data, student):
    record_consent(student=student, assignment=class_data.assignment, is_granted=False, credit="name")


def fetch_page_lines(client, url):
    """Return the lines of the page, except those with a CSRF token."""
    return [line for line in client.get(url).text.splitlines() if "csrf" not in line]


def fetch_published_text(client):
    """Return the page and every text export of the only publication, concatenated."""
    publication = Publication.objects.get()
    text_formats = FORMAT_LABELS.keys() - {"xlsx"}
    exports = [export_publications([publication], file_format).data.decode() for file_format in text_formats]
    return "".join(exports) + client.get(publication.get_absolute_url()).text


def test_consent_defaults_to_not_granted(release):
    with pytest.raises(InsufficientDataError, match=r"who have agreed to it, and has 0"):
        build_composite_run(make_class(has_consent=False))


def test_publishable_run_excludes_work_without_consent(finished_class):
    withdraw_consent(finished_class, finished_class.students[0])

    run = build_composite_run(finished_class)

    assert run.students == 5
    assert HEPATOMEGALY not in str(run.result)


def test_preview_includes_all_work_and_cannot_be_published(finished_class):
    withdraw_consent(finished_class, finished_class.students[0])

    preview = build_composite_run(finished_class, consented_only=False)

    assert HEPATOMEGALY in preview.parsed_result.candidate_ids
    with pytest.raises(NotPublishableError, match="preview"):
        publish_composite(run=preview, actor=finished_class.instructor)


def test_consent_is_hidden_from_staff_until_assignment_is_finished(release, create_api_client):
    open_class = make_class(is_finished=False)
    run = build_composite_run(open_class)
    client = create_api_client(open_class.instructor)
    urls = [reverse("composite:new", args=[CORACOCLAVICULAR]), reverse("composite:publish", args=[run.pk])]
    expected_pages = [fetch_page_lines(client, url) for url in urls]
    expected_event_count = AuditEvent.objects.count()

    withdraw_consent(open_class, open_class.students[0])

    assert [fetch_page_lines(client, url) for url in urls] == expected_pages
    assert AuditEvent.objects.count() == expected_event_count
    with pytest.raises(ConflictError, match="stays hidden"):
        build_composite_run(open_class, consented_only=True)


def test_withdrawn_consent_blocks_publication_until_rebuild(composite_run, finished_class, create_api_client):
    instructor = finished_class.instructor
    record_term_answer(run=composite_run, term=DYSARTHRIA, verdict="no", actor=instructor)
    withdraw_consent(finished_class, finished_class.students[0])
    with pytest.raises(NotPublishableError, match="1 of its 6 students withdrew"):
        publish_composite(run=composite_run, actor=instructor)

    create_api_client(instructor).post(reverse("composite:rebuild", args=[composite_run.pk]))
    rebuilt_run = complete_run(Run.objects.latest("pk"))

    assert DYSARTHRIA not in RunReview(rebuilt_run).included_ids
    assert publish_composite(run=rebuilt_run, actor=instructor).provenance["students"] == 5


def test_publication_credits_follow_current_consent(composite_run, finished_class, create_api_client):
    named_student, orcid_student, *anonymous_students = finished_class.students
    page_url = reverse("composite:consent", args=[finished_class.assignment.pk])
    api_url = reverse("composite:api-consent", args=[finished_class.assignment.pk])
    create_api_client(named_student).post(page_url, {"is_granted": "yes", "credit": "name"}, format="multipart")
    body = {"given": True, "credit": "orcid", "orcid": f"https://orcid.org/{ORCID}"}
    assert create_api_client(orcid_student).put(api_url, body).json()["given"] is True
    publish_composite(run=composite_run, actor=finished_class.instructor)
    client = create_api_client(finished_class.instructor)

    text = fetch_published_text(client)
    assert f'"{named_student.name}"' in text
    assert f"ORCID:{ORCID}[" in text
    assert "4 anonymous students" in text
    for student in anonymous_students:
        assert f'"{student.name}"' not in text
        assert f"{student.name.replace(' ', '')}[" not in text

    withdraw_consent(finished_class, orcid_student)
    text = fetch_published_text(client)
    assert ORCID not in text
    assert "1 student has withdrawn consent" in text


def test_erasure_removes_consent_and_credit(composite_run, finished_class):
    student = finished_class.students[0]
    record_consent(student=student, assignment=finished_class.assignment, is_granted=True, credit="orcid", orcid=ORCID)
    publication = publish_composite(run=composite_run, actor=finished_class.instructor)
    personal_data = export_personal_data(student)
    (exported_consent,) = personal_data["publication_choices"]
    assert exported_consent["given"] is True
    assert exported_consent["orcid"] == ORCID
    assert personal_data["contributed_to"] == [str(publication)]

    erase_personal_data(student)

    assert export_personal_data(student)["publication_choices"] == []
    assert ORCID not in export_publications([publication], "hpoa").data.decode()
    assert build_composite_run(finished_class).students == 5


@pytest.mark.parametrize("text", [ORCID, "0000000218250097", f" orcid.org/{ORCID}/", "0000 0002 1825 0097"])
def test_parse_orcid_accepts_common_formats(text):
    assert parse_orcid(text) == ORCID


@pytest.mark.parametrize("text", ["", "0000-0002-1825-0098", "0000-0002-1825"])
def test_parse_orcid_rejects_wrong_length_or_check_digit(text):
    with pytest.raises(InvalidOrcidError):
        parse_orcid(text)
