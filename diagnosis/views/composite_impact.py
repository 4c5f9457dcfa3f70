"""The panel on a publication's page that shows the composite's impact on diagnosis."""

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render

from accounts.services.access import AuthenticatedRequest, restrict_to_experts
from annotations.models import CrowdProfile
from annotations.services.withheld_diseases import DiseaseWithheldError
from diagnosis.services.composite_impact import compute_composite_impact


@restrict_to_experts
def show_composite_impact(request: AuthenticatedRequest, profile_id: int) -> HttpResponse:
    profile = get_object_or_404(CrowdProfile.objects.select_related("disease"), pk=profile_id)
    try:
        impact = compute_composite_impact(profile, viewer=request.user)
    except DiseaseWithheldError as error:
        return render(request, "diagnosis/composite_impact.html", {"withheld_error": error})
    return render(request, "diagnosis/composite_impact.html", {"impact": impact, "profile": profile})
