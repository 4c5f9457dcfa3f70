"""The administrator's page for loading HPO and Mondo."""

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from accounts.services.access import AuthenticatedRequest, restrict_to_administrators
from common.web.forms import get_cleaned_data
from common.web.pagination import get_page
from jobs.models import Job
from ontology.models import Release
from ontology.services import encoder
from ontology.services.derived_files import prepare_derived_files
from ontology.services.encoder_storage import is_encoder_loaded
from ontology.services.queries import get_current_mondo_release, get_current_release
from ontology.services.release_updates import JOB_KEY, request_release_load
from ontology.services.releases import activate_release

NOTICES_PER_PAGE = 100


class HpoForm(forms.Form):
    obo = forms.FileField(label="hp.obo or hp.json", required=False)
    hpoa = forms.FileField(label="phenotype.hpoa", required=False)


class MondoForm(forms.Form):
    obo = forms.FileField(label="mondo.obo or mondo.json", required=False)


@restrict_to_administrators
def list_releases(request: AuthenticatedRequest) -> HttpResponse:
    latest_jobs = [Job.objects.filter(key=key).order_by("pk").last() for key in (JOB_KEY, encoder.JOB_KEY)]
    context = {
        "releases": Release.objects.order_by("-is_current", "-version"),
        "mondo": get_current_mondo_release(),
        "has_encoder": is_encoder_loaded(get_current_release()),
        "jobs": latest_jobs,
        "hpo_form": HpoForm(auto_id="hpo-%s"),
        "mondo_form": MondoForm(auto_id="mondo-%s"),
    }
    return render(request, "ontology/releases.html", context)


@require_POST
@restrict_to_administrators
def load_hpo(request: AuthenticatedRequest) -> HttpResponse:
    request_release_load("HPO", get_cleaned_data(request, HpoForm), actor=request.user)
    return redirect("ontology:releases")


@require_POST
@restrict_to_administrators
def load_mondo(request: AuthenticatedRequest) -> HttpResponse:
    request_release_load("Mondo", get_cleaned_data(request, MondoForm), actor=request.user)
    return redirect("ontology:releases")


@require_POST
@restrict_to_administrators
def load_encoder(request: AuthenticatedRequest) -> HttpResponse:
    encoder.request_encoder(actor=request.user)
    return redirect("ontology:releases")


@require_POST
@restrict_to_administrators
def select_release(request: AuthenticatedRequest, release_id: int) -> HttpResponse:
    release = activate_release(get_object_or_404(Release, pk=release_id), actor=request.user)
    prepare_derived_files()
    messages.success(request, f"New work now starts on {release}.")
    return redirect("ontology:releases")


@restrict_to_administrators
def show_import_report(request: AuthenticatedRequest, release_id: int) -> HttpResponse:
    release = get_object_or_404(Release, pk=release_id)
    context = {"release": release, "page": get_page(request, release.catalogue.notices, NOTICES_PER_PAGE)}
    return render(request, "ontology/notices.html", context)
