"""The pages for importing, viewing, sharing and deleting cohorts."""

from datetime import timedelta

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST

from accounts.services.access import AuthenticatedRequest, restrict_to_experts
from accounts.services.grants import get_grantee_by_email
from common.web.forms import bind_form, catch_form_errors, get_cleaned_data
from common.web.pagination import get_page
from diagnosis.forms import CohortForm, GrantForm
from diagnosis.models import Cohort
from diagnosis.services import cohorts
from jobs.models import Job

FAILURE_DISPLAY_DURATION = timedelta(hours=1)
MAX_DISPLAYED_EVALUATIONS = 10


@restrict_to_experts
def list_cohorts(request: AuthenticatedRequest) -> HttpResponse:
    user = request.user
    form = bind_form(request, CohortForm)
    if form.is_valid():
        with catch_form_errors(form, "name"):
            cohorts.start_cohort_import(name=form.cleaned_data["name"], files=form.cleaned_data["uploads"], actor=user)
            return redirect("diagnosis:cohorts")
    import_jobs = Job.objects.filter(kind=cohorts.IMPORT_JOB_NAME, owner=user).order_by("-pk")
    failure_cutoff = timezone.now() - FAILURE_DISPLAY_DURATION
    recently_failed_jobs = import_jobs.filter(
        pk__in=import_jobs[:1].values("pk"), state="failed", finished_at__gt=failure_cutoff
    )
    context = {
        "form": form,
        "page": get_page(request, Cohort.objects.filter_visible_to(user).select_related("owner")),
        "granted_cohort_ids": set(Cohort.objects.filter_granted_to(user).values_list("pk", flat=True)),
        "import_jobs": import_jobs.filter_unfinished() | recently_failed_jobs,
    }
    return render(request, "diagnosis/cohorts.html", context)


@restrict_to_experts
def show_cohort(request: AuthenticatedRequest, cohort_id: int) -> HttpResponse:
    cohort = get_object_or_404(Cohort.objects.filter_visible_to(request.user), pk=cohort_id)
    context = {
        "cohort": cohort,
        "is_granted": Cohort.objects.filter_granted_to(request.user).contains(cohort),
        "is_managed": Cohort.objects.filter_managed_by(request.user).contains(cohort),
        "evaluations": cohort.evaluations.select_related("job").defer("report")[:MAX_DISPLAYED_EVALUATIONS],
        "form": GrantForm(),
    }
    return render(request, "diagnosis/cohort.html", context)


def _get_managed_cohort(request: AuthenticatedRequest, cohort_id: int) -> Cohort:
    return get_object_or_404(Cohort.objects.filter_managed_by(request.user), pk=cohort_id)


@require_POST
@restrict_to_experts
def grant_access(request: AuthenticatedRequest, cohort_id: int) -> HttpResponse:
    cohort = _get_managed_cohort(request, cohort_id)
    user = get_grantee_by_email(get_cleaned_data(request, GrantForm)["email"])
    cohorts.grant_cohort_access(cohort=cohort, user=user, actor=request.user)
    messages.success(request, f"{user} can now use this cohort. Addresses are not verified, so check the name.")
    return redirect(cohort)


@require_POST
@restrict_to_experts
def revoke_access(request: AuthenticatedRequest, cohort_id: int, user_id: int) -> HttpResponse:
    cohort = _get_managed_cohort(request, cohort_id)
    grantee = get_object_or_404(cohort.grantees, pk=user_id)
    cohorts.revoke_cohort_access(cohort=cohort, user=grantee, actor=request.user)
    return redirect(cohort)


@require_POST
@restrict_to_experts
def delete_cohort(request: AuthenticatedRequest, cohort_id: int) -> HttpResponse:
    cohorts.delete_cohort(cohort=_get_managed_cohort(request, cohort_id), actor=request.user)
    messages.success(request, "The cohort is deleted, with its evaluations and files.")
    return redirect("diagnosis:cohorts")
