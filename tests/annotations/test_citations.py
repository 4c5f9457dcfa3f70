"""Background look-up of references, against a local mock of NCBI and Crossref."""

import socket
from datetime import timedelta

import pytest
from django.utils import timezone

from annotations.models import Citation
from annotations.services.citations import describe_references
from jobs.models import Job
from jobs.services.embedded_worker import run_next_due_job
from tests.annotations.citation_server import run_citation_server

pytestmark = pytest.mark.postgresql

PMC_URL = "https://pmc.ncbi.nlm.nih.gov/articles/PMC7/"
CITATION = "Example A, Sample B. Variants of FBN1 in twelve invented families. J Invent Genet 2019;4:1-9"
TITLE = "Variants of FBN1 in twelve invented families"
RETRACTED_TITLE = "An invented study that did not hold"
WAITING = ("waiting", "", False)
UNCHECKED = ("unchecked", "", False)
MISSING = ("missing", "", False)


@pytest.fixture
def citation_server(db, settings):
    with run_citation_server() as server:
        settings.NCBI_URL = f"{server.url}/ncbi"
        settings.CROSSREF_URL = f"{server.url}/crossref"
        settings.CONTACT_EMAIL = "site@example.org"
        yield server


def request_citations(*keys):
    """Return the state, title and retraction flag of each of `keys`. New and stale keys are queued."""
    citations = describe_references({key: key for key in keys})
    return [(citation["state"], citation["title"], citation["is_retracted"]) for citation in citations]


def request_states(*keys):
    return [state for state, _, _ in request_citations(*keys)]


def run_lookup_job():
    """Run the queued job without its delay, and return whether there was one."""
    Job.objects.update(not_before=timezone.now())
    return run_next_due_job(Job.Queue.LIGHT)


def test_lookup_fetches_titles_and_retractions_in_one_batch_and_caches_them(citation_server):
    expected = {
        "PMID:101": ("found", TITLE, False),
        "PMID:102": ("found", RETRACTED_TITLE, True),
        "PMID:103": MISSING,
        PMC_URL: ("found", RETRACTED_TITLE, True),
        "DOI:10.1000/twelve": ("found", TITLE, False),
        "DOI:10.1000/gone": ("found", "Gone", True),
        "DOI:10.1000/none": MISSING,
    }
    keys = list(expected)
    assert request_citations(*keys[:3]) == [WAITING] * 3
    assert request_citations(*keys[3:]) == [WAITING] * 4
    assert citation_server.requests == []

    assert run_lookup_job()

    assert request_citations(*keys) == list(expected.values())
    assert describe_references({"PMID:101": ""})[0]["byline"] == "Example A et al. · J Invent Genet · 2019 · PMID:101"
    contact_addresses = [query.get("email") or query["mailto"] for _, query in citation_server.requests]
    assert contact_addresses == ["site@example.org"] * 3
    assert not run_lookup_job()


def test_free_text_citation_matches_only_by_title_and_author(citation_server):
    other_citation = "Example A, Sample B. Variants of FBN2 in nine invented families. J Invent Genet 2019"
    request_citations(CITATION, other_citation)

    assert run_lookup_job()
    assert len(citation_server.requests) == 1
    assert Job.objects.filter_unfinished().get().not_before > timezone.now()

    assert run_lookup_job()
    assert request_states(CITATION, other_citation) == ["found", "unchecked"]
    assert describe_references({CITATION: CITATION})[0]["link"] == "https://doi.org/10.1000/twelve"


def test_lookup_requests_no_pasted_url_and_follows_no_redirect(citation_server):
    citation_server.status = 302
    citation_server.headers = {"Location": f"{citation_server.url}/redirected"}
    citation_server.body = b"Moved"
    request_citations(f"{citation_server.url}/pasted", "PMID:101")

    run_lookup_job()

    assert [path for path, _ in citation_server.requests] == ["/ncbi/esummary.fcgi"]


@pytest.mark.parametrize(
    ("status", "body"),
    [
        (500, None),
        (200, b"<html>Down</html>"),
        (200, b'{"error": "busy"}'),
        (200, b'{"result": {"101": {"authors": 1}}, "message": {"items": [1]}}'),
    ],
)
def test_failed_lookup_leaves_reference_unchecked_and_is_retried_when_stale(citation_server, status, body):
    keys = ["PMID:101", "DOI:10.1000/twelve"]
    citation_server.status = status
    citation_server.body = body
    request_citations(*keys)
    run_lookup_job()
    assert request_citations(*keys) == [UNCHECKED] * 2

    run_lookup_job()
    assert len(citation_server.requests) == 2
    assert not Job.objects.filter_unfinished().exists()

    citation_server.status = 200
    citation_server.body = None
    Citation.objects.update(stale_at=timezone.now())
    request_citations(*keys)
    run_lookup_job()
    assert request_states(*keys) == ["found"] * 2


def test_connection_error_retains_cached_metadata_and_leaves_new_reference_unchecked(citation_server, settings):
    request_citations("PMID:102")
    run_lookup_job()
    Citation.objects.update(stale_at=timezone.now())

    # A socket that is bound but not listening rejects connections.
    with socket.socket() as bound_socket:
        bound_socket.bind(("127.0.0.1", 0))
        settings.NCBI_URL = f"http://127.0.0.1:{bound_socket.getsockname()[1]}"
        request_citations("PMID:101", "PMID:102")
        run_lookup_job()

    assert request_citations("PMID:101", "PMID:102") == [UNCHECKED, ("found", RETRACTED_TITLE, True)]


@pytest.mark.parametrize(
    ("status", "headers"),
    [(429, {"Retry-After": "60"}), (200, {"X-Rate-Limit-Limit": "1", "X-Rate-Limit-Interval": "60s"})],
)
def test_rate_limit_headers_delay_next_job(citation_server, status, headers):
    citation_server.status = status
    citation_server.headers = headers
    request_citations("DOI:10.1000/twelve")
    run_lookup_job()

    request_citations("DOI:10.1000/gone")

    assert Job.objects.filter_unfinished().get().not_before > timezone.now() + timedelta(seconds=50)


@pytest.mark.django_db
def test_no_job_is_queued_when_lookups_are_disabled():
    assert request_citations("PMID:101", "DOI:10.1000/twelve") == [UNCHECKED] * 2
    assert not Job.objects.exists()
