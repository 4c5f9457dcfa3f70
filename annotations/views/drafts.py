"""The pages on which an author lists, edits, downloads, submits and deletes drafts."""

from django.contrib import messages
from django.http import FileResponse, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.http import require_POST

from accounts.services.access import AuthenticatedRequest
from annotations.forms import DiseaseChoiceForm
from annotations.models import Annotation
from annotations.presentation.annotator import build_annotator_context
from annotations.services import drafts
from annotations.services.files import build_content_table
from annotations.services.revisions import submit_annotation
from common.web.downloads import build_table_response
from common.web.forms import bind_form
from common.web.pagination import get_page


def get_personal_annotation(request: AuthenticatedRequest, annotation_id: int) -> Annotation:
    """Return the user's annotation with `annotation_id`, or raise `Http404`.

    Coursework is excluded, because it opens only in its assignment, which enforces the course's rules.
    """
    return get_object_or_404(drafts.get_user_annotations(request.user), pk=annotation_id, is_coursework=False)


def list_annotations(request: AuthenticatedRequest) -> HttpResponse:
    """List the user's annotations. A POST starts or reopens the annotation of a disease."""
    form = bind_form(request, DiseaseChoiceForm)
    if form.is_valid():
        annotation, _ = drafts.get_or_create_annotation(author=request.user, disease=form.cleaned_data["disease"])
        return redirect(annotation)
    page = get_page(request, drafts.list_annotations(request.user).filter(is_coursework=False))
    return render(request, "annotations/list.html", {"form": form, "page": page})


def edit_annotation(request: AuthenticatedRequest, annotation_id: int) -> HttpResponse:
    annotation = get_personal_annotation(request, annotation_id)
    coursework = request.user.annotations.filter(is_coursework=True, disease__twin_group=annotation.disease.twin_group)
    open_coursework = coursework.exclude(editable_until__lt=timezone.now())
    submit_url = reverse("annotations:submit", args=[annotation.pk])
    context = {
        "annotation": annotation,
        "is_also_coursework": open_coursework.exists(),
        "annotator": build_annotator_context(annotation, submit_url=submit_url),
        "latest_revision": annotation.revisions.order_by("number").last(),
    }
    return render(request, "annotations/edit.html", context)


def download_draft(request: AuthenticatedRequest, annotation_id: int, suffix: str) -> FileResponse:
    """Return a draft, which may be coursework, as a table in the format `suffix`. Late edits are included."""
    annotation = get_object_or_404(drafts.get_user_annotations(request.user), pk=annotation_id)
    rows = build_content_table(annotation.late_content or annotation.content, annotation.release.ontology)
    filename_stem = annotation.disease_id.replace(":", "-")
    return build_table_response(rows, filename_stem, suffix)


@require_POST
def submit_draft(request: AuthenticatedRequest, annotation_id: int) -> HttpResponse:
    revision = submit_annotation(annotation=get_personal_annotation(request, annotation_id), actor=request.user)
    messages.success(request, f"Revision {revision.number} was received. This page is your receipt.")
    return redirect(revision)


@require_POST
def discard_draft(request: AuthenticatedRequest, annotation_id: int) -> HttpResponse:
    drafts.discard_annotation(annotation=get_personal_annotation(request, annotation_id), actor=request.user)
    messages.success(request, "The draft was deleted.")
    return redirect("annotations:list")
