"""The pages on which users download their personal data, or delete their account."""

import json

from django import forms
from django.contrib import messages
from django.contrib.auth import authenticate, logout
from django.core.serializers.json import DjangoJSONEncoder
from django.http import FileResponse, HttpResponse
from django.shortcuts import redirect, render

from accounts.services.access import AuthenticatedRequest
from common.errors import DomainError
from common.web.downloads import build_file_response
from common.web.forms import bind_form, catch_form_errors
from phenotate.personal_data import delete_account, export_all_personal_data


class ConfirmationForm(forms.Form):
    password = forms.CharField(
        label="Your password", strip=False, widget=forms.PasswordInput({"autocomplete": "current-password"})
    )


def download_personal_data(request: AuthenticatedRequest) -> FileResponse:
    text = json.dumps(export_all_personal_data(request.user), cls=DjangoJSONEncoder, indent=2, ensure_ascii=False)
    return build_file_response(text.encode(), "phenotate-my-data.json")


def confirm_account_deletion(request: AuthenticatedRequest) -> HttpResponse:
    form = bind_form(request, ConfirmationForm)
    if form.is_valid():
        with catch_form_errors(form):
            if not authenticate(request, username=request.user.email, password=form.cleaned_data["password"]):
                raise DomainError("The password is wrong.")
            delete_account(request.user)
            logout(request)
            messages.success(request, "Your account is deleted.")
            return redirect("site:home")
    return render(request, "site/delete_account.html", {"form": form})
