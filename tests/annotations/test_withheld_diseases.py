"""Withholding a disease's profile according to the setting `WITHHOLDING_RULE`."""

import pytest
from django.urls import reverse

from annotations.services.withheld_diseases import WITHHELD_MESSAGE
from tests.support.factories import MARFAN, MARFAN_ORPHA

MARFAN_TERM_LABEL = "Arachnodactyly"
PROFILE_URL_NAMES = ["annotations:disease", "annotations:api-disease"]


def withhold_marfan_from_students(user):
    return [] if user.is_expert else [MARFAN]


def return_no_collection(user):
    """An invalid rule, which returns None."""


@pytest.fixture
def student_client(create_api_client, student):
    client = create_api_client(student)
    client.raise_request_exception = False
    return client


@pytest.mark.parametrize("disease_id", [MARFAN, MARFAN_ORPHA])
def test_withheld_disease_and_its_equivalent_have_no_profile(
    settings, student_client, create_api_client, expert, disease_id
):
    settings.WITHHOLDING_RULE = f"{__name__}.withhold_marfan_from_students"
    page_url = reverse("annotations:disease", args=[disease_id])

    student_html = student_client.get(page_url).text

    assert MARFAN_TERM_LABEL not in student_html
    assert WITHHELD_MESSAGE in student_html
    assert student_client.get(reverse("annotations:api-disease", args=[disease_id])).status_code == 403
    assert MARFAN_TERM_LABEL in create_api_client(expert).get(page_url).text


@pytest.mark.parametrize("url_name", PROFILE_URL_NAMES)
def test_missing_rule_fails_closed(settings, student_client, url_name):
    url = reverse(url_name, args=[MARFAN])
    assert MARFAN_TERM_LABEL in student_client.get(url).text
    del settings.WITHHOLDING_RULE

    response = student_client.get(url)

    assert response.status_code == 500
    assert MARFAN_TERM_LABEL not in response.text


@pytest.mark.parametrize("url_name", PROFILE_URL_NAMES)
@pytest.mark.parametrize(
    "rule_path",
    [
        pytest.param(None, id="none"),
        pytest.param("", id="empty"),
        pytest.param("courses.missing_module.list_disease_ids", id="missing-module"),
        pytest.param(f"{__name__}.missing_function", id="missing-function"),
        pytest.param(f"{__name__}.MARFAN", id="not-callable"),
        pytest.param(f"{__name__}.return_no_collection", id="invalid-result"),
    ],
)
def test_invalid_rule_fails_closed(settings, student_client, url_name, rule_path):
    settings.WITHHOLDING_RULE = rule_path

    response = student_client.get(reverse(url_name, args=[MARFAN]))

    assert response.status_code == 500
    assert MARFAN_TERM_LABEL not in response.text
