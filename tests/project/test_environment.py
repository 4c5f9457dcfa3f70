import pytest
from django.core.mail import mailers

from phenotate.environment import read_mailers


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("smtp://relay", ("relay", 25, "", "", False, False)),
        ("smtp://me%40lab:p%2Fw@mail", ("mail", 587, "me@lab", "p/w", True, False)),
        ("smtps://me:pw@mail", ("mail", 465, "me", "pw", False, True)),
        ("smtp://me:pw@mail:2525", ("mail", 2525, "me", "pw", True, False)),
    ],
)
def test_smtp_url_configures_the_default_mailer(monkeypatch, settings, url, expected):
    monkeypatch.setenv("SMTP_URL", url)
    settings.MAILERS = read_mailers()
    mailer = mailers.default
    assert (mailer.host, mailer.port, mailer.username, mailer.password, mailer.use_tls, mailer.use_ssl) == expected


def test_without_smtp_url_there_is_no_mailer():
    assert read_mailers() == {}
