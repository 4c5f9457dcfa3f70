"""The forms for accounts, passwords, tokens and expert codes."""

from typing import Any

from django import forms
from django.contrib.auth import forms as auth_forms
from django.contrib.auth.password_validation import validate_password

from accounts.models import User
from accounts.services.credentials import set_password
from common.errors import RateLimitError

PASSWORD_HELP = "At least 10 characters, and not a common password."
ROLES = ["non-expert", "expert", "administrator", "suspended"]


def build_code_field(**options: Any) -> forms.CharField:
    widget = forms.TextInput(attrs={"inputmode": "numeric", "autocomplete": "off"})
    return forms.CharField(label="Expert code", max_length=40, widget=widget, **options)


class NameForm(forms.Form):
    name = forms.CharField(label="Full name", max_length=150, widget=forms.TextInput({"autocomplete": "name"}))


class NewAccountForm(NameForm):
    email = forms.EmailField(max_length=254, widget=forms.EmailInput({"autocomplete": "email"}))
    password = forms.CharField(
        strip=False,
        max_length=1000,
        validators=[validate_password],
        help_text=PASSWORD_HELP,
        widget=forms.PasswordInput({"autocomplete": "new-password"}, render_value=True),
    )


class SignUpForm(NewAccountForm):
    expert_code = build_code_field(
        required=False, help_text="For clinicians, curators and instructors. Students leave this empty."
    )


class SignInForm(auth_forms.AuthenticationForm):
    error_messages = {"invalid_login": "The email address or the password is wrong."}

    def clean(self) -> dict[str, Any]:
        try:
            return super().clean()
        except RateLimitError as error:
            raise forms.ValidationError(str(error)) from error


class NewPasswordForm(auth_forms.SetPasswordForm):
    user: User

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["new_password1"].help_text = PASSWORD_HELP
        self.fields["new_password2"].help_text = ""

    def save(self, commit: bool = True) -> User:
        set_password(user=self.user, password=self.cleaned_data["new_password1"])
        return self.user


class ChangePasswordForm(NewPasswordForm, auth_forms.PasswordChangeForm):
    pass


class RedeemForm(forms.Form):
    code = build_code_field()


class UpgradeForm(forms.Form):
    statement = forms.CharField(
        label="Your role and institution",
        max_length=2000,
        help_text="Include something that an administrator can check, such as a staff page or an ORCID iD.",
        widget=forms.Textarea({"rows": 3}),
    )


class DecisionForm(forms.Form):
    approve = forms.BooleanField(required=False)
    reply = forms.CharField(max_length=500, required=False)


class TokenForm(forms.Form):
    label = forms.CharField(label="What the token is for", max_length=100)


class RoleForm(forms.Form):
    role = forms.ChoiceField(choices=[(role, role.capitalize()) for role in ROLES])


class ExpertCodeForm(forms.Form):
    label = forms.CharField(label="Who it is for", max_length=100)
    days = forms.IntegerField(label="Days until it expires", min_value=1, max_value=365, initial=14)
    max_uses = forms.IntegerField(label="Accounts that may use it", min_value=1, max_value=1000, initial=1)
