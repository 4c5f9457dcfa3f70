"""The term browser."""

from operator import itemgetter

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from common.errors import NotFoundError
from ontology.core.ontology import PHENOTYPIC_ABNORMALITY_ID, Ontology
from ontology.services.queries import get_current_release
from ontology.services.serialization import serialize_term, serialize_term_labels


def list_organ_systems(request: HttpRequest) -> HttpResponse:
    ontology = get_current_release().ontology
    term_counts = ontology.descendants.sum(axis=1)
    systems = [
        {
            "id": system_id,
            "name": ontology.get_organ_system_name(system_id),
            "term_count": int(term_counts[ontology.index[system_id]]),
        }
        for system_id in ontology.systems
    ]
    systems.sort(key=itemgetter("name"))
    context = {"systems": systems, "phenotype_count": int(ontology.is_phenotype.sum())}
    return render(request, "ontology/browse.html", context)


def show_term(request: HttpRequest, term_id: str) -> HttpResponse:
    ontology = get_current_release().ontology
    resolution = ontology.resolve_term_id(term_id)
    if resolution.id is None:
        raise NotFoundError(resolution.notice)
    if resolution.id != term_id:
        messages.info(request, resolution.notice)
        return redirect("ontology:term", resolution.id)
    context = {
        "term": serialize_term(ontology, term_id),
        "breadcrumbs": serialize_term_labels(ontology, _list_breadcrumb_ids(ontology, term_id)),
    }
    return render(request, "ontology/term.html", context)


def _list_breadcrumb_ids(ontology: Ontology, term_id: str) -> list[str]:
    """Return one path from the organ system, or else the root, to a parent of `term_id`."""
    path: list[str] = []
    parent_ids = ontology.get_parent_ids(term_id)
    while parent_ids and PHENOTYPIC_ABNORMALITY_ID not in parent_ids:
        path.insert(0, parent_ids[0])
        parent_ids = ontology.get_parent_ids(parent_ids[0])
    return path
