"""The administrator's page for fine-tuning the hierarchical model."""

from django.http import HttpResponse
from django.shortcuts import redirect, render

from accounts.services.access import AuthenticatedRequest, restrict_to_administrators
from common.web.pagination import get_page
from composite.core.network import load_default_weights
from composite.models import Tuning
from composite.services.weights import restore_default_weights, start_tuning


@restrict_to_administrators
def edit_model_weights(request: AuthenticatedRequest) -> HttpResponse:
    """List the tunings. A POST starts one or, with the field `shipped`, restores the default weights."""
    if request.method == "POST":
        if "shipped" in request.POST:
            restore_default_weights(actor=request.user)
        else:
            start_tuning(actor=request.user)
        return redirect("composite:model")
    context = {
        "page": get_page(request, Tuning.objects.select_related("job").order_by("-pk")),
        "active_tuning": Tuning.objects.filter(in_use=True).first(),
        "default_checksum": load_default_weights().checksum,
    }
    return render(request, "composite/model.html", context)
