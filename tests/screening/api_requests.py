"""Helpers for requests to the screening pages and API."""

from django.urls import reverse


def build_url(url_name, instance_or_pk, *extra_arguments):
    pk = getattr(instance_or_pk, "pk", instance_or_pk)
    return reverse(f"screening:{url_name}", args=[pk, *extra_arguments])


def fetch_results(client, url_name, instance_or_pk):
    """Return the items of a paginated API list."""
    response = client.get(build_url(url_name, instance_or_pk), {"page_size": 1000})
    return response.json()["results"]
