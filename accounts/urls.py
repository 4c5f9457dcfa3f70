from django.contrib.auth.views import LogoutView
from django.urls import path

from accounts import api
from accounts.views import administration, authentication, profile

app_name = "accounts"
urlpatterns = [
    path("sign-in/", authentication.SignInView.as_view(), name="sign-in"),
    path("sign-up/", authentication.sign_up, name="sign-up"),
    path("sign-out/", LogoutView.as_view(), name="sign-out"),
    path("setup/<token>/", authentication.set_up_administrator, name="setup"),
    path("reset/", authentication.ResetRequestView.as_view(), name="reset"),
    path("reset/<uidb64>/<token>/", authentication.ResetConfirmView.as_view(), name="reset-confirm"),
    path("account/", profile.edit_account, name="account"),
    path("account/password/", profile.ChangePasswordView.as_view(), name="change-password"),
    path("account/expert-code/", profile.redeem_code, name="redeem-code"),
    path("account/upgrade/", profile.request_upgrade, name="request-upgrade"),
    path("account/tokens/", profile.create_token, name="create-token"),
    path("account/tokens/<int:token_id>/revoke/", profile.revoke_token, name="revoke-token"),
    path("people/", administration.list_users, name="people"),
    path("people/<int:user_id>/role/", administration.change_role, name="change-role"),
    path("people/<int:user_id>/reset-link/", administration.issue_reset_link, name="reset-link"),
    path("people/requests/<int:request_id>/", administration.decide_upgrade, name="decide-upgrade"),
    path("people/codes/", administration.edit_expert_codes, name="expert-codes"),
    path("people/codes/<int:code_id>/revoke/", administration.revoke_expert_code, name="revoke-code"),
    path("api/v1/tokens/", api.TokenCreateView.as_view(), name="api-tokens"),
    path("api/v1/account/", api.AccountView.as_view(), name="api-account"),
]
