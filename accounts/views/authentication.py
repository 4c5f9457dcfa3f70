"""The pages for sign-up, sign-in, the first administrator and forgotten passwords."""

from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth import views as auth_views
from django.contrib.auth.decorators import login_not_required
from django.contrib.messages.views import SuccessMessageMixin
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse_lazy
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.debug import sensitive_post_parameters

from accounts.forms import NewAccountForm, NewPasswordForm, SignInForm, SignUpForm
from accounts.services import users
from accounts.services.authentication import set_known_browser_cookie
from accounts.services.throttling import Throttle, get_client_address
from common.web.forms import bind_form, catch_form_errors

RESET_MAIL_THROTTLE = Throttle("reset-mail", "5/hour")


class SignInView(auth_views.LoginView):
    template_name = "accounts/sign_in.html"
    authentication_form = SignInForm

    def form_valid(self, form: Any) -> HttpResponse:
        return set_known_browser_cookie(super().form_valid(form), form.get_user())


@login_not_required
@sensitive_post_parameters()
def sign_up(request: HttpRequest) -> HttpResponse:
    form = bind_form(request, SignUpForm)
    if form.is_valid():
        with catch_form_errors(form):
            user = users.sign_up(**form.cleaned_data, address=get_client_address(request))
            login(request, user)
            next_url = request.GET.get("next", "")
            is_local_url = next_url.startswith("/") and url_has_allowed_host_and_scheme(next_url, None)
            return set_known_browser_cookie(redirect(next_url if is_local_url else "site:home"), user)
    return render(request, "accounts/sign_up.html", {"form": form})


@login_not_required
@sensitive_post_parameters()
def set_up_administrator(request: HttpRequest, token: str) -> HttpResponse:
    users.check_setup_token(token)
    form = bind_form(request, NewAccountForm)
    if form.is_valid():
        with catch_form_errors(form):
            login(request, users.create_first_administrator(token=token, **form.cleaned_data))
            return redirect("site:home")
    return render(request, "accounts/setup.html", {"form": form})


class ResetRequestView(auth_views.PasswordResetView):
    template_name = "accounts/reset.html"
    email_template_name = "accounts/reset_mail.txt"
    success_url = reverse_lazy("accounts:sign-in")

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        return super().get_context_data(**context, can_mail=bool(settings.MAILERS))

    def form_valid(self, form: Any) -> HttpResponse:
        if not settings.MAILERS:
            return self.form_invalid(form)
        RESET_MAIL_THROTTLE.consume_attempt(form.cleaned_data["email"].lower())
        messages.success(self.request, "If that address has an account, a reset link is on its way to it.")
        return super().form_valid(form)


class ResetConfirmView(SuccessMessageMixin, auth_views.PasswordResetConfirmView):
    template_name = "accounts/reset_confirm.html"
    form_class = NewPasswordForm
    success_url = reverse_lazy("accounts:sign-in")
    success_message = "Your password is set. Sign in with it."
