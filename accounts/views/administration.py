"""An administrator's pages for people, upgrade requests and expert codes."""

from django.contrib import messages
from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from accounts.forms import ROLES, DecisionForm, ExpertCodeForm, RoleForm
from accounts.models import ExpertCode, UpgradeRequest, User
from accounts.services import credentials, experts, users
from accounts.services.access import AuthenticatedRequest, restrict_to_administrators
from accounts.views.profile import show_secret
from common.web.forms import bind_form, get_cleaned_data
from common.web.pagination import get_page


@restrict_to_administrators
def list_users(request: AuthenticatedRequest) -> HttpResponse:
    query = request.GET.get("q", "").strip()
    matching_users = User.objects.filter(Q(name__icontains=query) | Q(email__icontains=query))
    # A deleted account is inactive and has an unusable password.
    matching_users = matching_users.exclude(password__startswith="!", is_active=False).order_by("name", "pk")
    pending_requests = UpgradeRequest.objects.filter(state=UpgradeRequest.State.PENDING).select_related("user")
    context = {
        "page": get_page(request, matching_users),
        "query": query,
        "roles": ROLES,
        "waiting": pending_requests.order_by("pk"),
    }
    return render(request, "accounts/people.html", context)


@require_POST
@restrict_to_administrators
def decide_upgrade(request: AuthenticatedRequest, request_id: int) -> HttpResponse:
    upgrade = get_object_or_404(UpgradeRequest, pk=request_id)
    decision = get_cleaned_data(request, DecisionForm)
    experts.decide_upgrade(request=upgrade, actor=request.user, **decision)
    messages.success(request, f"The request of {upgrade.user} is {'approved' if decision['approve'] else 'declined'}.")
    return redirect("accounts:people")


@require_POST
@restrict_to_administrators
def change_role(request: AuthenticatedRequest, user_id: int) -> HttpResponse:
    user = get_object_or_404(User, pk=user_id)
    users.change_role(user=user, actor=request.user, **get_cleaned_data(request, RoleForm))
    messages.success(request, f"The role of {user} is saved.")
    return redirect("accounts:people")


@require_POST
@restrict_to_administrators
def issue_reset_link(request: AuthenticatedRequest, user_id: int) -> HttpResponse:
    user = get_object_or_404(User, pk=user_id)
    link = request.build_absolute_uri(credentials.issue_reset_path(user=user, actor=request.user))
    hint = "It works once, within a day. Check who is asking before you hand it over."
    return show_secret(request, f"Reset link for {user}", link, hint, back_url_name="accounts:people")


@restrict_to_administrators
def edit_expert_codes(request: AuthenticatedRequest) -> HttpResponse:
    form = bind_form(request, ExpertCodeForm)
    if form.is_valid():
        code = experts.issue_expert_code(actor=request.user, **form.cleaned_data)
        hint = "Whoever enters it at sign-up, or on their account page, becomes an expert."
        return show_secret(request, "Expert code", code, hint, back_url_name="accounts:expert-codes")
    context = {"form": form, "page": get_page(request, ExpertCode.objects.order_by("-pk"))}
    return render(request, "accounts/expert_codes.html", context)


@require_POST
@restrict_to_administrators
def revoke_expert_code(request: AuthenticatedRequest, code_id: int) -> HttpResponse:
    experts.revoke_expert_code(code=get_object_or_404(ExpertCode, pk=code_id), actor=request.user)
    messages.success(request, "The code is revoked. Accounts that used it stay experts.")
    return redirect("accounts:expert-codes")
