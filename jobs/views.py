"""The list of jobs, and the progress bar that other pages embed."""

from django.core import signing
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from accounts.services.access import AuthenticatedRequest
from common.web.pagination import get_page
from jobs.models import Job
from jobs.services.queue import cancel_job, retry_job


def list_jobs(request: AuthenticatedRequest) -> HttpResponse:
    jobs = Job.objects.filter_visible_to(request.user).select_related("owner").order_by("-pk")
    return render(request, "jobs/list.html", {"page": get_page(request, jobs)})


def show_progress(request: AuthenticatedRequest, ticket: str) -> HttpResponse:
    """Return the progress bar that `jobs/progress.html` polls, or reload its page once the job has ended."""
    try:
        job = get_object_or_404(Job, pk=Job.TICKET_SIGNER.unsign(ticket))
    except signing.BadSignature:
        raise Http404 from None
    return HttpResponseClientRefresh() if job.is_finished else render(request, "jobs/progress.html", {"job": job})


@require_POST
def cancel_job_view(request: AuthenticatedRequest, job_id: int) -> HttpResponse:
    cancel_job(job=get_object_or_404(Job.objects.filter_visible_to(request.user), pk=job_id), actor=request.user)
    return redirect("jobs:list")


@require_POST
def retry_job_view(request: AuthenticatedRequest, job_id: int) -> HttpResponse:
    retry_job(job=get_object_or_404(Job.objects.filter_visible_to(request.user), pk=job_id), actor=request.user)
    return redirect("jobs:list")
