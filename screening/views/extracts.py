"""Pages for importing an extract, starting its studies and managing access to it."""

from django.contrib import messages
from django.db.models import Count
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from accounts.services.access import AuthenticatedRequest, restrict_to_experts
from accounts.services.audit import list_audit_events
from common.web.forms import bind_form, catch_form_errors, get_cleaned_data
from common.web.pagination import get_page
from screening import forms
from screening.core.queries import find_codes_by_prefix
from screening.services import access, access_log, extracts, studies
from screening.services.access import Role, get_extract

MAX_CODE_RESULTS = 15


@restrict_to_experts
def list_extracts(request: AuthenticatedRequest) -> HttpResponse:
    """Show the user's extracts. A POST imports one."""
    form = bind_form(request, forms.ImportExtractForm)
    if form.is_valid():
        with catch_form_errors(form):
            extract = extracts.import_extract(actor=request.user, **form.cleaned_data)
            return redirect(extract)
    grants = access.list_active_grants(request.user).annotate(study_count=Count("extract__studies"))
    return render(request, "screening/extracts.html", {"page": get_page(request, grants), "form": form})


def show_extract(request: AuthenticatedRequest, pk: int) -> HttpResponse:
    """Show an extract's fields and studies, or the state of its import. A POST starts a study."""
    required_role = Role.ANALYST if request.method == "POST" else Role.REVIEWER
    extract = get_extract(request.user, pk, required_role)
    form = bind_form(request, forms.NewStudyForm)
    if form.is_valid():
        with catch_form_errors(form, "definition"):
            study = studies.start_study(extract=extract, actor=request.user, **form.cleaned_data)
            return redirect(study)
    context = {
        "extract": extract,
        "role": access.get_role(request.user, extract),
        "manifest": extract.store.manifest if extract.is_ready else None,
        "job": extract.blocking_job,
        "studies": extract.studies.select_related("disease").order_by("-pk"),
        "form": form,
        "date_order_form": forms.DateOrderForm(initial={"dates": extract.dates}),
    }
    return render(request, "screening/extract.html", context)


@require_POST
def search_codes(request: AuthenticatedRequest, pk: int) -> HttpResponse:
    extract = get_extract(request.user, pk, Role.ANALYST)
    extracts.require_imported(extract)
    search = get_cleaned_data(request, forms.CodeSearchForm)["search"]
    is_searchable = any(map(str.isalnum, search))
    codes = find_codes_by_prefix(extract.store, search, MAX_CODE_RESULTS) if is_searchable else []
    return render(request, "screening/code_search.html#results", {"codes": codes, "search": search})


@require_POST
def retry_import(request: AuthenticatedRequest, pk: int) -> HttpResponse:
    extract = get_extract(request.user, pk, Role.OWNER)
    cleaned_data = get_cleaned_data(request, forms.DateOrderForm)
    extracts.retry_import(extract=extract, actor=request.user, **cleaned_data)
    return redirect(extract)


@require_POST
def delete_extract(request: AuthenticatedRequest, pk: int) -> HttpResponse:
    extract = get_extract(request.user, pk, Role.OWNER)
    extracts.delete_extract(extract=extract, actor=request.user)
    messages.success(request, "The extract and its studies have been deleted.")
    return redirect("screening:list")


def edit_access(request: AuthenticatedRequest, pk: int) -> HttpResponse:
    """Show an extract's grants and access log. A POST creates or updates a grant."""
    extract = get_extract(request.user, pk, Role.OWNER)
    form = bind_form(request, forms.GrantForm)
    if form.is_valid():
        with catch_form_errors(form):
            grant = access.grant_extract_access(extract=extract, actor=request.user, **form.cleaned_data)
            # An owner who changed their role may have lost access to this page.
            return redirect(extract if grant.user == request.user else request.path)
    page = get_page(request, list_audit_events(extract))
    context = {
        "extract": extract,
        "role": Role.OWNER,
        "grants": extract.grants.select_related("user").order_by("user__name"),
        "form": form,
        "page": page,
        "events": access_log.serialise_events(extract, list(page)),
    }
    return render(request, "screening/access.html", context)


@require_POST
def revoke_access(request: AuthenticatedRequest, pk: int, user_id: int) -> HttpResponse:
    extract = get_extract(request.user, pk, Role.OWNER)
    access.revoke_extract_access(extract=extract, user_id=user_id, actor=request.user)
    if user_id == request.user.pk:
        return redirect("screening:list")
    return redirect("screening:access", pk)
