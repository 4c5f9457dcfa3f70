"""The pages of submitted revisions, and of the standards that are created from them or from HPOA."""

from typing import Any

from django.contrib import messages
from django.db.models import Count, QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from accounts.services.access import AuthenticatedRequest, restrict_to_experts
from annotations.forms import DiseaseChoiceForm, StandardForm
from annotations.presentation.display import build_displays_by_system
from annotations.services import standards
from annotations.services.withheld_diseases import get_withheld_disease_ids
from common.web.forms import bind_form, catch_form_errors, get_cleaned_data
from common.web.pagination import get_page
from ontology.services.queries import get_current_release


@restrict_to_experts
def list_standards(request: AuthenticatedRequest) -> HttpResponse:
    """List the standards that the user may see. A POST creates or opens the HPOA standard of a disease."""
    form = bind_form(request, DiseaseChoiceForm)
    if form.is_valid():
        with catch_form_errors(form, "disease"):
            standard = standards.get_or_create_hpoa_standard(
                disease=form.cleaned_data["disease"], release=get_current_release(), actor=request.user
            )
            return redirect(standard)
    queryset = standards.get_visible_standards(request.user).annotate(finding_count=Count("revision__findings"))
    context = _build_list_context(request, queryset) | {"form": form}
    return render(request, "annotations/standards.html", context)


@restrict_to_experts
def show_standard(request: AuthenticatedRequest, standard_id: int) -> HttpResponse:
    standard = get_object_or_404(standards.get_visible_standards(request.user), pk=standard_id)
    groups = build_displays_by_system(standard.revision.content.findings, standard.revision.release.ontology)
    return render(request, "annotations/standard.html", {"standard": standard, "groups": groups})


@restrict_to_experts
def list_expert_annotations(request: AuthenticatedRequest) -> HttpResponse:
    queryset = standards.get_visible_latest_revisions(request.user).annotate(finding_count=Count("findings"))
    return render(request, "annotations/expert_annotations.html", _build_list_context(request, queryset))


def show_revision(request: AuthenticatedRequest, revision_id: int) -> HttpResponse:
    visible_revisions = standards.get_visible_revisions(request.user)
    revision = get_object_or_404(visible_revisions, pk=revision_id)
    content = revision.content
    annotation = revision.annotation
    context = {
        "revision": revision,
        "content": content,
        "groups": build_displays_by_system(content.findings, revision.release.ontology),
        "history": visible_revisions.filter(annotation=annotation).order_by("-number"),
        "can_edit": annotation is not None and annotation.author == request.user and not annotation.is_coursework,
        "standard_form": StandardForm(),
    }
    return render(request, "annotations/revision.html", context)


@require_POST
@restrict_to_experts
def create_standard(request: AuthenticatedRequest, revision_id: int) -> HttpResponse:
    revision = get_object_or_404(standards.get_visible_revisions(request.user), pk=revision_id)
    cleaned_data = get_cleaned_data(request, StandardForm)
    standard = standards.create_standard_from_revision(revision=revision, actor=request.user, **cleaned_data)
    messages.success(request, "The standard is ready to be used in an assignment.")
    return redirect(standard)


def _build_list_context(request: AuthenticatedRequest, queryset: QuerySet) -> dict[str, Any]:
    """Return the requested page of `queryset`, newest first, and whether the list may omit withheld diseases."""
    return {
        "page": get_page(request, queryset.order_by("-pk")),
        "has_withheld_diseases": bool(get_withheld_disease_ids(request.user)),
    }
