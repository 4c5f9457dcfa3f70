"""Access rules for screening. Only the instructor (as owner) and the expert (as reviewer) have a grant."""

from screening.services.access import grant_extract_access
from tests.access.table import EXPERTS, AccessRule
from tests.support.screening_factories import make_extract, make_screening_run, make_study

OWNERS = {"instructor"}
GRANTEES = OWNERS | {"expert"}


def extend(fixture_data):
    owner = fixture_data.instructor
    fixture_data.extract = make_extract(owner)
    grant_extract_access(extract=fixture_data.extract, user=fixture_data.expert, role="reviewer", actor=owner)
    fixture_data.study = make_study(fixture_data.extract, owner)
    fixture_data.screening_run = make_screening_run(fixture_data.study, owner, list_size=5)
    fixture_data.known_case = fixture_data.study.cases.first()
    fixture_data.candidate = fixture_data.screening_run.candidates.first()


def build_rules(object_name, allowed_roles, **url_names_by_method):
    """Return a rule per HTTP method and URL name. The URL's argument is the fixture object `object_name`."""

    def get_url_arguments(fixture_data):
        return [getattr(fixture_data, object_name).pk] if object_name else []

    return [
        AccessRule(f"screening:{url_name}", allowed_roles, get_url_arguments, method)
        for method, url_names in url_names_by_method.items()
        for url_name in url_names
    ]


def get_grant_arguments(fixture_data):
    return [fixture_data.extract.pk, fixture_data.expert.pk]


def get_export_arguments(fixture_data):
    return [fixture_data.study.pk, "candidates", "csv"]


ROWS = [
    *build_rules(None, EXPERTS, get=["list", "api-extracts"], post=["list", "api-extracts"]),
    *build_rules("extract", GRANTEES, get=["extract", "api-extract", "api-studies"]),
    *build_rules(
        "extract",
        OWNERS,
        get=["access", "api-grants", "api-log"],
        post=[
            "extract",
            "codes",
            "retry",
            "access",
            "delete-extract",
            "api-retry",
            "api-codes",
            "api-grants",
            "api-studies",
        ],
        delete=["api-extract"],
    ),
    *build_rules("study", GRANTEES, get=["cases", "lists", "api-study", "api-cases", "api-candidates"]),
    *build_rules(
        "study",
        OWNERS,
        get=["filter", "leaks", "runs", "summary", "api-features", "api-runs", "api-summary"],
        post=[
            "cases",
            "delete-study",
            "filter",
            "run-filter",
            "leaks",
            "runs",
            "api-filter",
            "api-features",
            "api-runs",
        ],
        patch=["api-study"],
        delete=["api-study"],
    ),
    *build_rules(
        "screening_run", OWNERS, get=["run", "api-run"], post=["run", "use-run", "api-check-run", "api-use-run"]
    ),
    *build_rules(
        "known_case", GRANTEES, get=["case"], post=["case", "case-timeline", "api-case-timeline"], put=["api-case"]
    ),
    *build_rules(
        "candidate",
        GRANTEES,
        get=["candidate"],
        post=["candidate", "candidate-timeline", "api-candidate-timeline"],
        put=["api-review"],
    ),
    AccessRule("screening:revoke", OWNERS, get_grant_arguments, "post"),
    AccessRule("screening:api-grant", OWNERS, get_grant_arguments, "delete"),
    AccessRule("screening:export", OWNERS, get_export_arguments),
    AccessRule("screening:api-export", OWNERS, get_export_arguments),
]
