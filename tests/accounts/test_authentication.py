import re
from datetime import timedelta

import pytest
import time_machine
from django.contrib.sessions.models import Session
from django.test import Client
from django.urls import reverse
from django.utils import timezone
from rest_framework.test import APIClient

from accounts.models import ApiToken, User
from accounts.services.users import build_setup_path
from tests.support.factories import PASSWORD, make_user
from tests.support.processes import get_free_port, run_command

pytestmark = pytest.mark.usefixtures("release")
NEW_ACCOUNT_FORM = {"name": "Test Person", "email": "New@Example.org", "password": PASSWORD}
NEW_PASSWORD_FORM = {"new_password1": "another long phrase", "new_password2": "another long phrase"}
CONCURRENT_CHECKS_SCRIPT = """
from concurrent.futures import ThreadPoolExecutor
from accounts.services.authentication import ACCOUNT_THROTTLE
print(len(list(ThreadPoolExecutor(12).map(ACCOUNT_THROTTLE.check_limit, range(12)))))
"""


def sign_in(email, password, address="192.0.2.1"):
    return Client(REMOTE_ADDR=address).post(reverse("accounts:sign-in"), {"username": email, "password": password})


def test_sign_up_makes_a_non_expert_whose_address_ignores_case(client):
    assert client.post(reverse("accounts:sign-up"), NEW_ACCOUNT_FORM | {"is_expert": "true"}).status_code == 302
    assert (User.objects.get().email, User.objects.get().role) == ("new@example.org", "non-expert")
    assert sign_in("NEW@example.org", PASSWORD).status_code == 302
    assert "An account with this address exists" in Client().post(reverse("accounts:sign-up"), NEW_ACCOUNT_FORM).text


def test_a_weak_password_is_rejected(client):
    assert "too common" in client.post(reverse("accounts:sign-up"), NEW_ACCOUNT_FORM | {"password": "password123"}).text
    assert not User.objects.exists()


def test_experts_and_non_experts_get_different_dashboards(create_api_client, student, expert):
    assert ["Rank diseases" in create_api_client(user).get("/").text for user in (student, expert)] == [False, True]


def test_the_setup_link_works_once(client):
    link = build_setup_path()
    assert (
        client.post(link + "x", NEW_ACCOUNT_FORM).status_code
        == client.post("/setup/guess/", NEW_ACCOUNT_FORM).status_code
        == 404
    )
    assert client.post(link, NEW_ACCOUNT_FORM).status_code == 302
    assert Client().post(link, NEW_ACCOUNT_FORM | {"email": "second@example.org"}).status_code == 404
    assert [user.role for user in User.objects.all()] == ["administrator"]


def test_the_setup_link_expires(client):
    link = build_setup_path()
    with time_machine.travel(timezone.now() + timedelta(hours=25)):
        assert client.get(link).status_code == 404


def test_guessing_locks_one_account_at_one_address_and_not_the_class():
    victim = make_user(PASSWORD)
    classmate = make_user(PASSWORD)
    for _ in range(10):
        assert "password is wrong" in sign_in(victim.email, "guess").text
    assert "Too many attempts" in sign_in(victim.email, PASSWORD).text
    credentials = {"email": victim.email, "password": PASSWORD}
    assert APIClient(REMOTE_ADDR="192.0.2.1").post(reverse("accounts:api-tokens"), credentials).status_code == 429
    assert sign_in(classmate.email, PASSWORD).status_code == 302
    assert sign_in(victim.email, PASSWORD, "192.0.2.2").status_code == 302


def test_guessing_from_the_same_address_does_not_lock_out_the_owner_s_browser():
    victim = make_user(PASSWORD)
    classmate = make_user(PASSWORD)
    url = reverse("accounts:sign-in")
    owner_client, classmate_client = (sign_in(user.email, PASSWORD).client for user in (victim, classmate))
    for _ in range(10):
        classmate_client.post(url, {"username": victim.email, "password": "guess"})
    assert "Too many attempts" in classmate_client.post(url, {"username": victim.email, "password": PASSWORD}).text
    assert owner_client.post(url, {"username": victim.email.upper(), "password": PASSWORD}).status_code == 302
    pages = [owner_client.post(url, {"username": victim.email, "password": "guess"}).text for _ in range(11)]
    assert ["Too many attempts" in page for page in pages] == [False] * 10 + [True]


def test_a_token_opens_the_api_until_the_password_changes(client):
    user = make_user(PASSWORD)
    token = (
        APIClient().post(reverse("accounts:api-tokens"), {"email": user.email, "password": PASSWORD}).json()["token"]
    )
    script = Client(headers={"Authorization": f"Token {token}"})
    assert script.get(reverse("accounts:api-account")).json()["email"] == user.email
    assert token not in str(list(ApiToken.objects.values()))
    client.force_login(user)
    client.post(reverse("accounts:change-password"), NEW_PASSWORD_FORM | {"old_password": PASSWORD})
    assert script.get(reverse("accounts:api-account")).status_code == 401
    assert sign_in(user.email, NEW_PASSWORD_FORM["new_password1"]).status_code == 302


def complete_password_reset(link):
    browser = Client()
    page = browser.get(link, follow=True)
    return page.context["validlink"] and browser.post(page.request["PATH_INFO"], NEW_PASSWORD_FORM).status_code == 302


def test_a_mailed_reset_link_works_once(client, settings, mailoutbox):
    settings.MAILERS = {"default": {"BACKEND": "django.core.mail.backends.locmem.EmailBackend"}}
    user = make_user(PASSWORD)
    client.post(reverse("accounts:reset"), {"email": user.email})
    link = re.search(r"http://testserver(\S+)", mailoutbox[0].body)[1]
    assert [complete_password_reset(link), complete_password_reset(link)] == [True, False]
    assert sign_in(user.email, NEW_PASSWORD_FORM["new_password1"]).status_code == 302


def test_without_mail_an_administrator_issues_the_link(client, administrator, mailoutbox):
    user = make_user(PASSWORD)
    assert "Ask an administrator" in client.post(reverse("accounts:reset"), {"email": user.email}).text
    assert not mailoutbox
    client.force_login(administrator)
    assert complete_password_reset(client.post(reverse("accounts:reset-link", args=[user.pk])).context["secret"])


def test_a_suspended_account_is_signed_out(create_api_client, administrator, student):
    session = create_api_client(student)
    url = reverse("accounts:change-role", args=[student.pk])
    create_api_client(administrator).post(url, {"role": "suspended"}, format="multipart")
    assert session.get(reverse("accounts:api-account")).status_code == 401


def test_the_first_guesses_of_a_process_may_arrive_together_and_without_redis():
    result = run_command(
        "shell", "--no-imports", "-c", CONCURRENT_CHECKS_SCRIPT, REDIS_URL=f"redis://127.0.0.1:{get_free_port()}"
    )
    assert (result.returncode, result.stdout) == (0, "12\n"), result.stderr


def test_term_search_ends_with_the_session(create_api_client, student):
    client = create_api_client(student)
    search_url = reverse("ontology:api-terms") + "?q=seizure"
    assert client.get(search_url).status_code == 200
    Session.objects.all().delete()
    assert client.get(search_url).status_code == 401
