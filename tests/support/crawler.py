"""A crawler that requests each URL of the access table for given rows, and follows the responses' links."""

import html
import io
import re
import zipfile
from collections import deque
from functools import cache
from typing import NamedTuple
from urllib.parse import urlencode, urljoin, urlsplit

from django.db import transaction
from django.test import Client
from django.urls import Resolver404, resolve, reverse

from tests.access.table import list_access_rules

LINK_PATTERN = re.compile(r'(?:href|hx-get)="([/?][^"#]*)')
ZIP_SIGNATURE = b"PK\x03\x04"
# These views are slow, and their content does not depend on the database.
SKIPPED_VIEW_NAMES = {"site:api-docs", "site:api-schema"}


class CrawlRequest(NamedTuple):
    method: str
    url: str
    data: dict

    def __str__(self):
        return f"{self.method.upper()} {self.url} {urlencode(self.data)}".strip()


def iter_url_variants(url, path_values):
    """Yield `url`, then `url` with each path parameter in turn set to each of its values in `path_values`."""
    yield url
    match = resolve(url)
    for parameter in match.kwargs:
        for value in path_values.get(parameter, ()):
            yield reverse(match.view_name, kwargs=match.kwargs | {parameter: value})


def iter_crawl_requests(fixture_data, path_values, extra_data):
    """Yield a request for each URL variant of each access rule, and one more for each item of its `extra_data`.

    `extra_data` maps a URL name to a list of query strings or bodies. A rule for a method other than GET is included
    only if its name is in `extra_data`, because the other such responses have no content.
    """
    for rule in list_access_rules():
        if rule.method != "get" and rule.name not in extra_data:
            continue
        for url in iter_url_variants(rule.url(fixture_data), path_values):
            yield CrawlRequest(rule.method, url, rule.data(fixture_data))
            for data in extra_data.get(rule.name, ()):
                yield CrawlRequest(rule.method, url, rule.data(fixture_data) | data)


def read_response_text(response):
    """Return the body of `response` as unescaped text. For a workbook, return the text of all its members."""
    body = response.getvalue()
    if body.startswith(ZIP_SIGNATURE):
        archive = zipfile.ZipFile(io.BytesIO(body))
        body = b"".join(archive.read(name) for name in archive.namelist())
    return html.unescape(body.decode(errors="replace"))


@cache
def resolve_view_name(url):
    """Return the name of the view for `url`, or None if there is none."""
    try:
        return resolve(urlsplit(url).path).view_name
    except Resolver404:
        return None


def fetch_text(client, request, *, follow_redirects):
    """Send `request`, roll back its changes and return the response's text."""
    options = {}
    if request.url.startswith("/api/") and request.method != "get":
        options["content_type"] = "application/json"
    with transaction.atomic():
        response = getattr(client, request.method)(request.url, request.data, follow=follow_redirects, **options)
        text = read_response_text(response)
        transaction.set_rollback(True)
    return text


def crawl_site(user, requests):
    """Send `requests` as `user`, who may be None. Yield each request's description and its response's text.

    One further link to each view is followed.
    """
    client = Client()
    pending_requests = deque(requests)
    visited_descriptions = set()
    followed_view_names = set()
    while pending_requests:
        request = pending_requests.popleft()
        if str(request) in visited_descriptions or resolve_view_name(request.url) in SKIPPED_VIEW_NAMES:
            continue
        visited_descriptions.add(str(request))
        if user and not client.session.keys():
            client.force_login(user)
        text = fetch_text(client, request, follow_redirects=bool(user))
        yield str(request), text

        for link in LINK_PATTERN.findall(text):
            link_request = CrawlRequest("get", urljoin(request.url, link), {})
            view_name = resolve_view_name(link_request.url)
            if view_name and view_name not in followed_view_names and str(link_request) not in visited_descriptions:
                followed_view_names.add(view_name)
                pending_requests.append(link_request)
