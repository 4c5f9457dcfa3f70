import json

import pytest
from django.urls import reverse

from common.errors import DomainError
from common.web.import_paths import resolve_import_path
from tests.support.factories import make_annotation


def test_pages_carry_a_strict_policy_and_are_not_cached(client, release):
    headers = client.get("/").headers
    assert "default-src 'self'" in headers["Content-Security-Policy"]
    assert "unsafe" not in headers["Content-Security-Policy"]
    assert headers["Cache-Control"] == "no-store"


def test_an_oversized_or_deeply_nested_body_is_rejected(create_api_client, student):
    client = create_api_client(student)
    assert (
        client.generic("POST", "/api/v1/terms/", b"{}", "application/json", CONTENT_LENGTH="99000000").status_code
        == 413
    )
    assert client.generic("POST", "/api/v1/terms/", "[" * 100_000, "application/json").status_code == 400


@pytest.mark.parametrize(
    ("referer", "status"), [("http://testserver/account/", 302), ("http://elsewhere.example/", 400)]
)
def test_a_rejected_button_returns_only_to_a_page_of_this_site(client, student, referer, status):
    client.force_login(student)
    assert (
        client.post(reverse("accounts:redeem-code"), {"code": "1"}, headers={"Referer": referer}).status_code == status
    )


def test_a_server_path_must_be_inside_an_import_directory(settings, tmp_path):
    allowed = tmp_path.resolve() / "allowed"
    private = tmp_path / "private"
    (allowed / "extract").mkdir(parents=True)
    private.mkdir()
    (allowed / "link").symlink_to(private)
    settings.IMPORT_FOLDERS = [allowed]
    assert resolve_import_path("extract") == resolve_import_path(str(allowed / "extract")) == allowed / "extract"
    for raw_path in (str(private), "../private", "link", "missing", "a\0b"):
        with pytest.raises(DomainError, match="was not found"):
            resolve_import_path(raw_path)


@pytest.mark.parametrize(("role", "limit"), [("visitor", 32), ("student", 32), ("expert", 512)])
def test_only_an_expert_may_send_a_large_upload(client, student, expert, role, limit):
    if role != "visitor":
        client.force_login(expert if role == "expert" else student)
    response = client.post(reverse("accounts:sign-in"), CONTENT_LENGTH=str(limit * 2**20 + 1))
    assert (response.status_code, f"limit of {limit} MB" in response.text) == (413, True)


@pytest.mark.parametrize(
    ("findings", "cause"),
    [
        ([{}] * 200_000, "more than 100,000 values"),
        ([{}] * 2001, "no more than 2000 elements"),
        (json.loads("[" * 60 + "]" * 60), "nested more than 50 deep"),
    ],
    ids=["values", "items", "depth"],
)
def test_json_past_a_limit_is_rejected_before_its_items_are_validated(create_api_client, student, findings, cause):
    url = reverse("annotations:api-annotation", args=[make_annotation(student).pk])
    response = create_api_client(student).put(url, {"version": 1, "content": {"findings": findings}})
    assert (response.status_code, cause in response.text) == (400, True)
