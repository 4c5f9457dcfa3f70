"""The pages on which users manage their account."""

from typing import Any

from django.contrib import messages
from django.contrib.auth.views import PasswordChangeView
from django.contrib.messages.views import SuccessMessageMixin
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse_lazy
from django.views.decorators.http import require_POST

from accounts.forms import ChangePasswordForm, NameForm, RedeemForm, TokenForm, UpgradeForm
from accounts.services import credentials, experts, users
from accounts.services.access import AuthenticatedRequest
from accounts.services.throttling import get_client_address
from common.web.forms import bind_form, get_cleaned_data


def edit_account(request: AuthenticatedRequest) -> HttpResponse:
    name_form = bind_form(request, NameForm, initial={"name": request.user.name})
    if name_form.is_valid():
        users.rename_user(user=request.user, **name_form.cleaned_data)
        messages.success(request, "Your name is saved.")
        return redirect("accounts:account")
    context: dict[str, Any] = {
        "name_form": name_form,
        "redeem_form": RedeemForm(),
        "upgrade_form": UpgradeForm(),
        "token_form": TokenForm(),
        "tokens": request.user.tokens.order_by("pk"),
        "upgrade": request.user.upgrade_requests.order_by("pk").last(),
    }
    return render(request, "accounts/account.html", context)


class ChangePasswordView(SuccessMessageMixin, PasswordChangeView):
    template_name = "accounts/change_password.html"
    form_class = ChangePasswordForm
    success_url = reverse_lazy("accounts:account")
    success_message = "Your password is changed. Other browsers are signed out and your API tokens are revoked."


@require_POST
def redeem_code(request: AuthenticatedRequest) -> HttpResponse:
    experts.redeem_expert_code(
        user=request.user, address=get_client_address(request), **get_cleaned_data(request, RedeemForm)
    )
    messages.success(request, "You now have an expert account.")
    return redirect("site:home")


@require_POST
def request_upgrade(request: AuthenticatedRequest) -> HttpResponse:
    experts.create_upgrade_request(user=request.user, **get_cleaned_data(request, UpgradeForm))
    messages.success(request, "Your request is with the administrators.")
    return redirect("accounts:account")


@require_POST
def create_token(request: AuthenticatedRequest) -> HttpResponse:
    key = credentials.create_token(user=request.user, **get_cleaned_data(request, TokenForm))
    hint = "Send it with each API request, in the header “Authorization: Token …”."
    return show_secret(request, "Your API token", key, hint, back_url_name="accounts:account")


@require_POST
def revoke_token(request: AuthenticatedRequest, token_id: int) -> HttpResponse:
    credentials.revoke_token(token=get_object_or_404(request.user.tokens, pk=token_id))
    messages.success(request, "The token is revoked.")
    return redirect("accounts:account")


def show_secret(
    request: AuthenticatedRequest, title: str, secret: str, hint: str, *, back_url_name: str
) -> HttpResponse:
    return render(
        request, "accounts/secret.html", {"title": title, "secret": secret, "hint": hint, "back": back_url_name}
    )
