"""The administrator's page for loading and removing disease hierarchies."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from accounts.services.access import AuthenticatedRequest, restrict_to_administrators
from common.files.input_files import InputFile
from common.web.forms import bind_form, catch_form_errors
from diagnosis.core.matching import MATCHING_LABELS
from diagnosis.forms import HierarchyForm
from diagnosis.models import Hierarchy
from diagnosis.services import hierarchies
from ontology.services.queries import get_current_mondo_release


@restrict_to_administrators
def list_hierarchies(request: AuthenticatedRequest) -> HttpResponse:
    form = bind_form(request, HierarchyForm)
    if form.is_valid():
        with catch_form_errors(form, "file"):
            input_file = InputFile.from_file(form.cleaned_data["file"])
            hierarchies.load_hierarchy(kind=form.cleaned_data["kind"], input_file=input_file, actor=request.user)
            messages.success(request, "The table is loaded. New evaluations use it.")
            return redirect("diagnosis:hierarchies")
    hierarchies_by_kind = {hierarchy.kind: hierarchy for hierarchy in Hierarchy.objects.defer("parents")}
    rows = [(MATCHING_LABELS[kind], hierarchies_by_kind.get(kind)) for kind in Hierarchy.Kind.values]
    return render(
        request, "diagnosis/hierarchies.html", {"form": form, "rows": rows, "mondo": get_current_mondo_release()}
    )


@require_POST
@restrict_to_administrators
def remove_hierarchy(request: AuthenticatedRequest, kind: str) -> HttpResponse:
    hierarchies.remove_hierarchy(kind=kind, actor=request.user)
    return redirect("diagnosis:hierarchies")
