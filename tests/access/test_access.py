import pytest
from django.contrib import admin
from django.urls import URLResolver, get_resolver, reverse

from tests.access.samples import create_role_client
from tests.access.table import EVERYONE, list_access_rules, send_and_roll_back


def iter_url_names(patterns, namespace=""):
    for pattern in patterns:
        if not isinstance(pattern, URLResolver):
            yield f"{namespace}:{pattern.name or pattern.pattern}"
        elif pattern.namespace != "admin":
            yield from iter_url_names(pattern.url_patterns, pattern.namespace or namespace)


@pytest.fixture(scope="module")
def clients(fixture_data):
    """A client for each role, signed in once."""
    return {role: create_role_client(fixture_data, role) for role in EVERYONE}


def is_access_allowed(client, url, method="get", data=None):
    cookies = {name: morsel.value for name, morsel in client.cookies.items()}
    response = send_and_roll_back(client, method, url, data)
    # The request may have signed the client out.
    client.cookies.clear()
    client.cookies.load(cookies)
    is_redirected_to_sign_in = (
        response.status_code == 302
        and "?next=" in response.url
        and response.url.startswith((reverse("accounts:sign-in"), reverse("admin:login")))
    )
    if is_redirected_to_sign_in or response.status_code in (401, 403, 404):
        return False
    assert response.status_code < 400 or (method != "get" and response.status_code in (400, 409, 415))
    return True


def test_every_url_is_in_the_table():
    assert {rule.name for rule in list_access_rules()} == set(iter_url_names(get_resolver().url_patterns))


@pytest.mark.django_db
@pytest.mark.parametrize("rule", list_access_rules(), ids=lambda rule: f"{rule.name}-{rule.method}")
def test_only_the_listed_roles_are_allowed(fixture_data, clients, rule):
    allowed_roles = {
        role
        for role in EVERYONE
        if is_access_allowed(clients[role], rule.url(fixture_data), rule.method, rule.data(fixture_data))
    }
    assert allowed_roles == rule.allowed


@pytest.mark.django_db
def test_django_admin_shows_each_model_to_administrators_alone(clients):
    urls = [reverse("admin:index")]
    for model in admin.site._registry:
        name = f"admin:{model._meta.app_label}_{model._meta.model_name}"
        urls.append(reverse(f"{name}_changelist"))
        urls += [reverse(f"{name}_change", args=[row.pk]) for row in model._default_manager.all()[:1]]
    for url in urls:
        assert {role for role in EVERYONE if is_access_allowed(clients[role], url)} == {"administrator"}, url
