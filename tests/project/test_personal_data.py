import json

from django.urls import reverse

from accounts.models import User
from annotations.models import Revision
from phenotate.personal_data import load_personal_data_modules
from tests.support.factories import ATAXIA, PASSWORD, SEIZURE, make_revision, make_user


def test_the_export_contains_only_the_requesting_users_work(client, release):
    user = make_user(PASSWORD)
    make_revision(user, SEIZURE)
    make_revision(make_user(), ATAXIA)
    client.force_login(user)
    text = client.get(reverse("site:my-data")).getvalue().decode()
    assert json.loads(text)["accounts"]["email"] == user.email
    assert (SEIZURE in text, ATAXIA in text, user.password in text) == (True, False, False)


def test_deleting_an_account_needs_the_password_and_keeps_submitted_work_unnamed(client, release):
    user = make_user(PASSWORD)
    make_revision(user, SEIZURE)
    client.force_login(user)
    assert "password is wrong" in client.post(reverse("site:delete-account"), {"password": "guess"}).text
    assert client.post(reverse("site:delete-account"), {"password": PASSWORD}).status_code == 302
    assert Revision.objects.get().annotation.author.name == "Deleted account"
    assert not User.objects.filter(email=user.email).exists()
    assert client.get(reverse("accounts:api-account")).status_code == 401


def test_the_only_administrator_cannot_delete_their_account(client, release):
    administrator = make_user(PASSWORD, is_superuser=True, is_expert=True)
    client.force_login(administrator)
    assert "only administrator" in client.post(reverse("site:delete-account"), {"password": PASSWORD}).text
    assert User.objects.get().is_active


def test_every_app_that_refers_to_users_exports_and_erases_personal_data():
    labels = {
        relation.related_model._meta.app_label
        for relation in User._meta.get_fields(include_hidden=True)
        if relation.auto_created and relation.is_relation
    }
    # A job's owner and Django admin's log hold only the user's id, which names nobody once the account is erased.
    assert labels - {"jobs", "admin"} == set(load_personal_data_modules())
