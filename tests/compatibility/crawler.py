"""Following links through the site, and listing the routes that a complete crawl visits."""

import html
import re
from collections import deque
from http import HTTPStatus
from urllib.parse import parse_qs, urljoin, urlsplit

from django.urls import Resolver404, get_resolver, resolve

LINK_PATTERN = re.compile(r'\b(?:href|src|hx-get)="([/?][^"#]*)')
PARAMETER_PATTERN = re.compile(r"<[^>]+>")
NON_PAGE_PREFIXES = ("/api/", "/admin/", "/static/")


def normalise_route(route):
    """Return `route` with each parameter as `*`, because parameter names are not public."""
    return "/" + PARAMETER_PATTERN.sub("*", route)


def resolve_route(url):
    """Return the normalised route that serves `url`, or its path if no route does."""
    path = urlsplit(url).path
    try:
        return normalise_route(resolve(path).route)
    except Resolver404:
        return path


def extract_links(url, response):
    """Return the site-relative URLs that `response`, fetched from `url`, redirects or links to."""
    if "Location" in response:
        return [urljoin(url, response["Location"])]
    if response.streaming or not response.get("Content-Type", "").startswith("text/html"):
        return []
    return [urljoin(url, html.unescape(link)) for link in LINK_PATTERN.findall(response.content.decode())]


def get_variant(url):
    """Return the route and query parameter names of `url`. A crawl follows one link for each variant."""
    return resolve_route(url), frozenset(parse_qs(urlsplit(url).query))


def crawl_pages(client, start_urls):
    """Request `start_urls` and the pages that `client` can reach from them. Return each URL, route and status."""
    queue = deque(start_urls)
    seen_variants = set(map(get_variant, start_urls))
    visits = []
    while queue:
        url = queue.popleft()
        response = client.get(url)
        visits.append({"url": url, "route": resolve_route(url), "status": response.status_code})
        for link in extract_links(url, response):
            if urlsplit(link).netloc or link.startswith(NON_PAGE_PREFIXES):
                continue
            variant = get_variant(link)
            if variant not in seen_variants:
                seen_variants.add(variant)
                queue.append(link)
    return visits


def list_routes(patterns, prefix=""):
    for pattern in patterns:
        route = prefix + str(pattern.pattern)
        if hasattr(pattern, "url_patterns"):
            yield from list_routes(pattern.url_patterns, route)
        else:
            yield normalise_route(route)


def list_unvisited_routes(client, visited_routes):
    """Return the URLconf's page routes that accept GET from `client` and are not in `visited_routes`."""
    routes = set(list_routes(get_resolver().url_patterns)) - visited_routes
    page_routes = sorted(route for route in routes if not route.startswith(NON_PAGE_PREFIXES))
    # The URLconf does not declare methods. A view rejects the method before it looks up its parameters.
    return [
        route
        for route in page_routes
        if client.get(route.replace("*", "1")).status_code != HTTPStatus.METHOD_NOT_ALLOWED
    ]
