"""The disease catalogue and the page of one disease."""

from typing import Any

from django.http import HttpResponse
from django.shortcuts import redirect, render

from accounts.models import User
from accounts.services.access import AuthenticatedRequest
from annotations.presentation.display import build_displays_by_system
from annotations.services.profiles import Profile, get_profile
from annotations.services.sparse_profiles import MAX_SPARSE_PROFILE_TERMS, list_sparse_profiles
from annotations.services.standards import get_visible_latest_revisions, get_visible_standards
from annotations.services.withheld_diseases import DiseaseWithheldError, get_withheld_disease_ids
from common.web.pagination import get_page
from ontology.core.identifiers import DISEASE_URL_TEMPLATES
from ontology.services.queries import get_current_release, get_disease

PAGE_SIZE = 25


def list_diseases(request: AuthenticatedRequest) -> HttpResponse:
    release = get_current_release()
    sparse_profiles = list_sparse_profiles(
        release, viewer=request.user, id_prefix=request.GET.get("source", ""), query=request.GET.get("q", "")
    )
    context = {
        "page": get_page(request, sparse_profiles, PAGE_SIZE),
        "max_term_count": MAX_SPARSE_PROFILE_TERMS,
        "disease_count": len(release.catalogue),
        "sources": DISEASE_URL_TEMPLATES,
        "has_withheld_diseases": bool(get_withheld_disease_ids(request.user)),
    }
    return render(request, "annotations/diseases.html", context)


def show_disease(request: AuthenticatedRequest, disease_id: str) -> HttpResponse:
    """Show a disease, without its profile if that is withheld. Another spelling of its id is redirected."""
    disease = get_disease(disease_id)
    if disease.pk != disease_id:
        return redirect(disease)
    context: dict[str, Any] = {
        "disease": disease,
        "user_annotation": request.user.annotations.filter(disease=disease, is_coursework=False).last(),
    }
    try:
        profile = get_profile(disease, get_current_release(), viewer=request.user)
    except DiseaseWithheldError as error:
        context["withheld_message"] = str(error)
    else:
        context |= _build_profile_context(profile, request.user)
    return render(request, "annotations/disease.html", context)


def _build_profile_context(profile: Profile, viewer: User) -> dict[str, Any]:
    ontology = profile.release.ontology
    present_hpoa_terms = [term for term in profile.to_json()["present"] if term["source"] == "hpoa"]
    return {
        "profile": profile,
        "present_count": len(present_hpoa_terms),
        "hpoa_groups": build_displays_by_system(profile.hpoa, ontology),
        "crowd_groups": build_displays_by_system(profile.crowd, ontology),
        "standards": get_visible_standards(viewer).filter(disease=profile.disease),
        "revisions": get_visible_latest_revisions(viewer).filter(disease=profile.disease),
    }
