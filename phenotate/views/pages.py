"""The landing page, dashboards, credits and API reference."""

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render

from accounts.models import UpgradeRequest, User
from annotations.services.standards import get_visible_latest_revisions, get_visible_standards
from ontology.services.queries import get_current_mondo_release, get_current_release
from phenotate.api_reference import build_api_reference, generate_openapi_document


@login_not_required
def show_home(request: HttpRequest) -> HttpResponse:
    if not isinstance(user := request.user, User):
        release = get_current_release()
        counts = {"terms": int(release.ontology.is_phenotype.sum()), "diseases": len(release.catalogue)}
        return render(request, "site/landing.html", counts)
    if not user.is_expert:
        return render(request, "site/dashboard.html")
    pending_requests = UpgradeRequest.objects.filter(state=UpgradeRequest.State.PENDING)
    context = {
        "standard_count": get_visible_standards(user).count(),
        "recent": get_visible_latest_revisions(user).exclude(annotation__author=user).order_by("-pk")[:5],
        "waiting": pending_requests.count() if user.is_administrator else 0,
    }
    return render(request, "site/expert_dashboard.html", context)


@login_not_required
def show_credits(request: HttpRequest) -> HttpResponse:
    return render(request, "site/credits.html", {"mondo": get_current_mondo_release()})


@login_not_required
def show_api_docs(request: HttpRequest) -> HttpResponse:
    return render(request, "site/api_docs.html", {"groups": build_api_reference()})


@login_not_required
def show_api_schema(request: HttpRequest) -> JsonResponse:
    return JsonResponse(generate_openapi_document())
