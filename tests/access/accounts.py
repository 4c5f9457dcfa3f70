from accounts.models import ExpertCode
from accounts.services import credentials, experts
from accounts.services.users import build_setup_path
from tests.access.table import ADMINISTRATOR, EVERYONE, SIGNED_IN, AccessRule


def extend(fixture_data):
    credentials.create_token(user=fixture_data.student, label="A script")
    experts.issue_expert_code(actor=fixture_data.administrator, label="Workshop", days=7, max_uses=5)
    fixture_data.upgrade = experts.create_upgrade_request(user=fixture_data.outsider, statement="Genetic counsellor")


ROWS = [
    AccessRule("accounts:sign-in", EVERYONE),
    AccessRule("accounts:sign-up", EVERYONE),
    AccessRule("accounts:sign-out", SIGNED_IN, method="post"),
    # The site has an administrator, so even the right link is spent.
    AccessRule("accounts:setup", set(), lambda fixture_data: [build_setup_path().split("/")[2]]),
    AccessRule("accounts:reset", EVERYONE),
    AccessRule("accounts:reset-confirm", EVERYONE, lambda fixture_data: ["MQ", "expired"]),
    AccessRule("accounts:account", SIGNED_IN),
    AccessRule("accounts:change-password", SIGNED_IN),
    AccessRule("accounts:redeem-code", SIGNED_IN, method="post"),
    AccessRule("accounts:request-upgrade", SIGNED_IN, method="post"),
    AccessRule("accounts:create-token", SIGNED_IN, method="post"),
    AccessRule(
        "accounts:revoke-token", {"student"}, lambda fixture_data: [fixture_data.student.tokens.get().pk], "post"
    ),
    AccessRule("accounts:people", ADMINISTRATOR),
    AccessRule(
        "accounts:change-role",
        ADMINISTRATOR,
        lambda fixture_data: [fixture_data.student.pk],
        "post",
        lambda fixture_data: {"role": "expert"},
    ),
    AccessRule("accounts:reset-link", ADMINISTRATOR, lambda fixture_data: [fixture_data.student.pk], "post"),
    AccessRule("accounts:decide-upgrade", ADMINISTRATOR, lambda fixture_data: [fixture_data.upgrade.pk], "post"),
    AccessRule("accounts:expert-codes", ADMINISTRATOR),
    AccessRule("accounts:revoke-code", ADMINISTRATOR, lambda fixture_data: [ExpertCode.objects.get().pk], "post"),
    AccessRule("accounts:api-tokens", EVERYONE, method="post"),
    AccessRule("accounts:api-account", SIGNED_IN),
]
