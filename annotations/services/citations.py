"""Background look-up of the titles and retractions of references.

One job runs at a time, and looks up one batch in at most two requests to NCBI and one to Crossref. Batches are at
least a second apart, so the site stays within both services' rate limits with any number of workers and users.
"""

from collections.abc import Callable
from dataclasses import asdict
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from annotations.core.citation_clients import (
    MIN_DELAY_SECONDS,
    CrossrefClient,
    NcbiClient,
    Paper,
    ReferenceType,
    ServiceUnavailableError,
    get_reference_type,
)
from annotations.core.references import build_reference_url, format_reference_key
from annotations.models import Citation
from jobs.models import Job
from jobs.services.execution import JobAttempt
from jobs.services.queue import enqueue_job

JOB_KEY = "look-up-references"
NCBI_REFERENCE_TYPES = (ReferenceType.PMID, ReferenceType.PMC)
NCBI_BATCH_SIZE = 150
CROSSREF_BATCH_SIZE = 20
# A search takes one request for each citation.
SEARCH_BATCH_SIZE = 1
RETRY_DELAY = timedelta(minutes=10)
# Results expire, because a missing paper may be indexed later, and any paper may be retracted.
CACHE_LIFETIMES = {
    Citation.State.FOUND: timedelta(days=30),
    Citation.State.MISSING: timedelta(days=1),
    Citation.State.UNCHECKED: timedelta(days=30),
}
METADATA_FIELDS = ("state", "title", "authors", "journal", "year", "pmid", "doi", "is_retracted")
# Pasted text with fewer words is an identifier, not a citation.
MIN_HEADING_WORDS = 4

# The new field values of `Citation` rows, by reference key.
type CitationUpdates = dict[str, dict[str, Any]]


def describe_references(references: dict[str, str]) -> list[dict[str, Any]]:
    """Return each of `references` with its cached metadata, and queue a look-up of those that are new or stale.

    `references` maps each key to its pasted text.
    """
    citations = _load_and_queue_citations(list(references))
    return [
        _serialize_citation(citations.get(key) or Citation(key=key, state=Citation.State.UNCHECKED), pasted_text)
        for key, pasted_text in references.items()
    ]


def look_up_citation_batch(attempt: JobAttempt) -> None:
    """Look up one batch of the queued citations, and enqueue the next batch."""
    ncbi_identity = {"tool": "phenotate", "email": settings.CONTACT_EMAIL, "api_key": settings.NCBI_API_KEY}
    ncbi_client = NcbiClient(settings.NCBI_URL, ncbi_identity)
    crossref_client = CrossrefClient(settings.CROSSREF_URL, {"mailto": settings.CONTACT_EMAIL})
    queued_citations = Citation.objects.filter(is_queued=True).order_by("pk")
    queued_keys = list(queued_citations.values_list("key", flat=True))
    updates = _fetch_batch_updates(queued_keys, ncbi_client, crossref_client)
    with transaction.atomic():
        with attempt.commit_result():
            _save_updates(updates)
        # After a rate limit, a job is enqueued even with no queued citation: it holds `JOB_KEY` during the delay,
        # so that no request can enqueue an earlier job.
        delay_seconds = max(ncbi_client.delay_seconds, crossref_client.delay_seconds)
        if delay_seconds > MIN_DELAY_SECONDS or queued_citations.exists():
            _enqueue_lookup(delay_seconds)


def _serialize_citation(citation: Citation, pasted_text: str) -> dict[str, Any]:
    """Return `citation` as `CitationSerializer` documents it."""
    url = build_reference_url(citation.key)
    if not url and citation.doi:
        url = build_reference_url(f"DOI:{citation.doi}")
    metadata = {name: getattr(citation, name) for name in METADATA_FIELDS}
    if citation.state == Citation.State.WAITING and not _can_look_up(citation.key):
        metadata["state"] = Citation.State.UNCHECKED
    display_key = format_reference_key(citation.key)
    fallback_heading = pasted_text if len(pasted_text.split()) >= MIN_HEADING_WORDS else display_key
    heading = citation.title or fallback_heading
    byline_parts = [citation.authors, citation.journal, citation.year]
    is_identifier = " " not in display_key
    if is_identifier and display_key not in heading:
        byline_parts.append(display_key)
    byline = " · ".join(filter(None, byline_parts))
    return {"key": citation.key, "text": pasted_text, "heading": heading, "byline": byline, "link": url} | metadata


def _can_look_up(key: str) -> bool:
    """Return whether a service supports the reference `key`, and has a URL in the settings."""
    reference_type = get_reference_type(key)
    if reference_type is None:
        return False
    service_url = settings.NCBI_URL if reference_type in NCBI_REFERENCE_TYPES else settings.CROSSREF_URL
    return bool(service_url)


def _load_and_queue_citations(keys: list[str]) -> dict[str, Citation]:
    """Return the citations of `keys`, and queue those that can be looked up and are new or stale."""
    citations = Citation.objects.in_bulk(keys, field_name="key")
    supported_keys = [key for key in keys if _can_look_up(key)]
    new_citations = {key: Citation(key=key) for key in supported_keys if key not in citations}
    cached_citations = [citations[key] for key in supported_keys if key in citations]
    now = timezone.now()
    stale_ids = [citation.pk for citation in cached_citations if not citation.is_queued and citation.stale_at < now]
    has_queued_citation = any(citation.is_queued for citation in cached_citations)
    if new_citations or stale_ids or (has_queued_citation and not _has_unfinished_job()):
        with transaction.atomic():
            Citation.objects.bulk_create(new_citations.values(), ignore_conflicts=True)
            Citation.objects.filter(pk__in=stale_ids).update(is_queued=True)
            _enqueue_lookup(MIN_DELAY_SECONDS)
    return citations | new_citations


def _has_unfinished_job() -> bool:
    return Job.objects.filter_unfinished().filter(key=JOB_KEY).exists()


def _enqueue_lookup(delay_seconds: float) -> None:
    enqueue_job(
        "annotations.look_up_citations",
        title="Look up references",
        key=JOB_KEY,
        queue=Job.Queue.LIGHT,
        delay=timedelta(seconds=delay_seconds),
    )


def _fetch_batch_updates(keys: list[str], ncbi_client: NcbiClient, crossref_client: CrossrefClient) -> CitationUpdates:
    """Look up as many of `keys` as one batch allows. Keys whose service is disabled are postponed."""
    reference_types = {key: get_reference_type(key) for key in keys if _can_look_up(key)}

    def select_keys(*selected_types: ReferenceType) -> list[str]:
        return [key for key, reference_type in reference_types.items() if reference_type in selected_types]

    updates = _build_retry_updates([key for key in keys if key not in reference_types])
    ncbi_keys = select_keys(*NCBI_REFERENCE_TYPES)[:NCBI_BATCH_SIZE]
    updates |= _fetch_updates(ncbi_client.fetch_papers, ncbi_keys, unmatched_state=Citation.State.MISSING)
    if doi_keys := select_keys(ReferenceType.DOI)[:CROSSREF_BATCH_SIZE]:
        updates |= _fetch_updates(crossref_client.fetch_papers, doi_keys, unmatched_state=Citation.State.MISSING)
    else:
        text_keys = select_keys(ReferenceType.CITATION)[:SEARCH_BATCH_SIZE]
        updates |= _fetch_updates(crossref_client.search_papers, text_keys, unmatched_state=Citation.State.UNCHECKED)
    return updates


def _fetch_updates(
    fetch_papers: Callable[[list[str]], dict[str, Paper]], keys: list[str], *, unmatched_state: Citation.State
) -> CitationUpdates:
    """Return the updates for `keys` from `fetch_papers`. A key for which it has no paper gets `unmatched_state`."""
    if not keys:
        return {}
    try:
        papers = fetch_papers(keys)
    # The built-in exceptions are raised when a response has an unexpected structure.
    except ServiceUnavailableError, AttributeError, LookupError, TypeError:
        return _build_retry_updates(keys)
    updates = {}
    for key in keys:
        state = Citation.State.FOUND if key in papers else unmatched_state
        metadata = asdict(papers[key]) if key in papers else {}
        updates[key] = {"state": state, "stale_at": timezone.now() + CACHE_LIFETIMES[state]} | metadata
    return updates


def _build_retry_updates(keys: list[str]) -> CitationUpdates:
    """Return updates that make `keys` stale after `RETRY_DELAY`, and leave their cached metadata unchanged."""
    return {key: {"stale_at": timezone.now() + RETRY_DELAY} for key in keys}


def _save_updates(updates: CitationUpdates) -> None:
    """Apply `updates` and dequeue their citations. One that has never had a result becomes `UNCHECKED`."""
    for key, values in updates.items():
        Citation.objects.filter(key=key).update(is_queued=False, **values)
    Citation.objects.filter(key__in=list(updates), state=Citation.State.WAITING).update(state=Citation.State.UNCHECKED)
