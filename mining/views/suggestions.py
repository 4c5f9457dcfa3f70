"""Pages for reviewing and exporting mined pairs."""

from django.contrib import messages
from django.http import HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize
from django.views.decorators.http import require_POST

from accounts.services.access import AuthenticatedRequest, restrict_to_experts
from common.web.downloads import build_table_response
from common.web.pagination import get_page
from mining.models import Run
from mining.services.pairs import iter_export_rows
from mining.services.suggestions import accept_suggestions, list_suggestions
from ontology.services.queries import get_disease


@restrict_to_experts
def show_suggestions(request: AuthenticatedRequest, disease_id: str) -> HttpResponse:
    disease = get_disease(disease_id)
    suggestions = list_suggestions(disease, request.user)
    new_suggestions = [suggestion for suggestion in suggestions if suggestion.hpoa_relation.is_new]
    shows_all = request.GET.get("show") == "all" or not new_suggestions
    context = {
        "disease": disease,
        "page": get_page(request, suggestions if shows_all else new_suggestions),
        "shows_all": shows_all,
        "suggestion_count": len(suggestions),
        "new_count": len(new_suggestions),
        "article_count": len({pmid for suggestion in suggestions for pmid in suggestion.pmids}),
        "sources": sorted({source for suggestion in suggestions for source in suggestion.sources}),
    }
    return render(request, "mining/disease.html", context)


@require_POST
@restrict_to_experts
def add_suggestions(request: AuthenticatedRequest, disease_id: str) -> HttpResponse:
    term_ids = set(request.POST.getlist("terms"))
    annotation, added_count = accept_suggestions(disease=get_disease(disease_id), term_ids=term_ids, actor=request.user)
    message = f"Added {added_count} phenotype{pluralize(added_count)} to your draft."
    if existing_count := len(term_ids) - added_count:
        message += f" It already had {existing_count}."
    messages.success(request, message)
    return redirect(annotation)


@restrict_to_experts
def export_pairs(request: AuthenticatedRequest, run_id: int) -> HttpResponseBase:
    run = get_object_or_404(Run.objects.filter_visible_to(request.user), pk=run_id)
    return build_table_response(iter_export_rows(run, request.user), f"mined-pairs-{run.pk}", "csv")
