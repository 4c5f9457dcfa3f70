"""Loads the search index into a web process when it starts."""

from django.db import connection

from ontology.services.queries import get_current_release
from ontology.services.search import find_terms


def preload_search_index() -> None:
    """Load the current release's term index into this web process, so that the first search does not wait for it."""
    try:
        find_terms(get_current_release(), "short statur")
    finally:
        connection.close()
