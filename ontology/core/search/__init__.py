"""Search for terms and diseases by free text. docs/search.md describes the method."""

from ontology.core.search.index import Hit, SearchIndex
from ontology.core.search.index_builder import build_disease_index, build_term_index

__all__ = ["Hit", "SearchIndex", "build_disease_index", "build_term_index"]
