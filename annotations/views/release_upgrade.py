"""The page on which an author moves a draft to the current HPO release."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from accounts.services.access import AuthenticatedRequest
from annotations.forms import ReplacementChoicesForm
from annotations.services.release_upgrade import list_term_changes, upgrade_annotation
from annotations.views.drafts import get_personal_annotation
from common.web.forms import bind_form, catch_form_errors
from ontology.services.queries import get_current_release


def upgrade_draft(request: AuthenticatedRequest, annotation_id: int) -> HttpResponse:
    """Show the changes that an upgrade would make. A POST with the author's choices applies them."""
    annotation = get_personal_annotation(request, annotation_id)
    if not annotation.can_upgrade:
        return redirect(annotation)
    release = get_current_release()
    changes = list_term_changes(annotation, release)
    unresolved_changes = [change for change in changes if not change.successor_id]
    form = bind_form(request, ReplacementChoicesForm, changes=unresolved_changes, ontology=release.ontology)
    # The page posts this token back, so that only changes which the author has seen are applied.
    version_token = f"{annotation.version} {release.pk}"
    if form.is_bound and request.POST.get("version_token") != version_token:
        form.add_error(None, "The draft or the release has changed since you opened this page. Check the list again.")
    if form.is_valid():
        with catch_form_errors(form):
            upgrade_annotation(
                annotation=annotation,
                release=release,
                choices=form.cleaned_data,
                version=annotation.version,
                actor=request.user,
            )
            messages.success(request, f"Your draft now uses {release}.")
            return redirect(annotation)
    context = {
        "annotation": annotation,
        "release": release,
        "form": form,
        "automatic_changes": [change for change in changes if change.successor_id],
        "version_token": version_token,
    }
    return render(request, "annotations/upgrade.html", context)
