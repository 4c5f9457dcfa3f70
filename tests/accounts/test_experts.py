import re
from datetime import timedelta

import pytest
import time_machine
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from accounts.models import AuditEvent, ExpertCode, User
from accounts.services.experts import create_upgrade_request, decide_upgrade, issue_expert_code, revoke_expert_code
from common.errors import ConflictError
from tests.support.factories import PASSWORD


@pytest.fixture
def code(administrator):
    return issue_expert_code(actor=administrator, label="Workshop", days=2, max_uses=1)


def sign_up(code, email="new@example.org"):
    form = {"name": "Test Person", "email": email, "password": PASSWORD, "expert_code": code}
    page = Client().post(reverse("accounts:sign-up"), form)
    user = User.objects.filter(email=email).first()
    return user.role if user else page.context["form"].non_field_errors()[0]


def test_a_code_makes_as_many_experts_as_it_allows(code):
    assert re.fullmatch(r"\d{4}( \d{4}){3}", code)
    assert sign_up(code.replace(" ", "-")) == "expert"
    assert "used up" in sign_up(code, "second@example.org")


def test_an_expired_code_makes_no_account(code):
    with time_machine.travel(timezone.now() + timedelta(days=3)):
        assert "expired" in sign_up(code)


def test_a_revoked_code_makes_no_account(code, administrator):
    revoke_expert_code(code=ExpertCode.objects.get(), actor=administrator)
    assert "wrong" in sign_up(code)


def test_guessing_codes_blocks_neither_a_plain_sign_up_nor_a_colleague(code):
    for guess in range(20):
        assert "wrong" in sign_up(f"{guess:016}")
    assert "Too many attempts" in sign_up(code)
    assert sign_up("") == "non-expert"
    assert sign_up(code, "colleague@example.org") == "expert"


@pytest.mark.parametrize(("form", "role"), [({"approve": "true"}, "expert"), ({"reply": "No"}, "non-expert")])
def test_an_administrator_decides_a_request_once(client, student, administrator, form, role):
    request = create_upgrade_request(user=student, statement="Genetic counsellor")
    with pytest.raises(ConflictError, match="still waiting"):
        create_upgrade_request(user=student, statement="Again")
    client.force_login(administrator)
    client.post(reverse("accounts:decide-upgrade", args=[request.pk]), form)
    with pytest.raises(ConflictError, match="already been decided"):
        decide_upgrade(request=request, actor=administrator, approve=True)
    assert User.objects.get(pk=student.pk).role == role
    assert AuditEvent.objects.filter(actor=administrator, action__startswith="upgrade.").count() == 1
