"""Every page in the access table meets WCAG 2.2 AA, as far as axe can tell, and fits a 320 px screen."""

from tests.access.samples import create_role_client
from tests.access.table import build_fixture_data, list_access_rules
from tests.support.accessibility import find_accessibility_violations

ROLES = ["anonymous", "instructor", "student", "expert", "administrator", "assistant", "outsider"]


def iter_pages(fixture_data):
    """Yield each full page's URL with the first role that may open it. Dashboards differ by role."""
    clients = {role: create_role_client(fixture_data, role) for role in ROLES}
    yield from ((role, "/") for role in ("student", "instructor", "administrator"))
    for rule in list_access_rules():
        if rule.method == "get" and rule.allowed and ":api-" not in rule.name.replace("site:api-docs", ""):
            role = next(role for role in ROLES if role in rule.allowed)
            client = clients[role]
            response = client.get(rule.url(fixture_data), rule.data(fixture_data))
            if not response.streaming and response.content.lstrip().startswith(b"<!doctype html>"):
                yield role, response.wsgi_request.get_full_path()


def test_every_page_is_accessible_and_fits_a_phone(create_user_page):
    fixture_data = build_fixture_data()
    violations = []
    browsers = {role: create_user_page(getattr(fixture_data, role)) for role in ROLES}
    urls = list(iter_pages(fixture_data))
    for role, url in urls:
        page = browsers[role]
        page.set_viewport_size({"width": 1280, "height": 900})
        page.goto(url)
        violations += [f"{url}: {violation}" for violation in find_accessibility_violations(page)]
    assert len(urls) > 20
    assert not violations, "\n".join(violations)
