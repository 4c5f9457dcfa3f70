"""The page that compares an earlier HPO release with the current one."""

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render

from accounts.services.access import AuthenticatedRequest
from annotations.services.affected_annotations import list_affected_annotations
from common.web.pagination import get_page
from ontology.core.changes import compare_ontologies
from ontology.models import Release
from ontology.services.queries import get_current_release


def show_release_changes(request: AuthenticatedRequest, release_id: int) -> HttpResponse:
    old_release = get_object_or_404(Release, pk=release_id)
    new_release = get_current_release()
    old_ontology = old_release.ontology
    new_ontology = new_release.ontology
    changes = compare_ontologies(old_ontology, new_ontology)
    retired_terms = [
        (old_ontology.get_label(term_id), new_ontology.resolve_term_id(term_id).notice) for term_id in changes.retired
    ]
    renamed_terms = [
        (old_ontology.get_label(term_id), f"{term_id} is now “{new_ontology.get_label(term_id)}”.")
        for term_id in changes.renamed
    ]
    affected_annotations = list_affected_annotations(old_release, new_release, viewer=request.user)
    context = {
        "old_release": old_release,
        "new_release": new_release,
        "changes": changes,
        "retired_terms": retired_terms,
        "renamed_terms": renamed_terms,
        "page": get_page(request, affected_annotations),
    }
    return render(request, "annotations/release_changes.html", context)
