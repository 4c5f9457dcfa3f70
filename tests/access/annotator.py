"""Access rules of the draft pages and the draft API."""

from tests.access.table import SIGNED_IN, AccessRule
from tests.support.factories import ATAXIA, GAIT_ATAXIA, SEIZURE, make_annotation

WILSON_DISEASE = "OMIM:277900"
AUTHOR = {"outsider"}


def extend(fixture_data):
    fixture_data.draft = make_annotation(fixture_data.outsider, SEIZURE, ATAXIA, GAIT_ATAXIA, disease=WILSON_DISEASE)


def get_draft_arguments(fixture_data):
    return [fixture_data.draft.pk]


def build_disease_payload(fixture_data):
    return {"disease": WILSON_DISEASE}


ROWS = [
    AccessRule("annotations:list", SIGNED_IN),
    AccessRule("annotations:list", SIGNED_IN, method="post", data=build_disease_payload),
    AccessRule("annotations:edit", AUTHOR, get_draft_arguments),
    AccessRule("annotations:submit", AUTHOR, get_draft_arguments, "post"),
    AccessRule("annotations:discard", AUTHOR, get_draft_arguments, "post"),
    AccessRule("annotations:upgrade", AUTHOR, get_draft_arguments),
    AccessRule("annotations:download", AUTHOR, lambda fixture_data: [fixture_data.draft.pk, "csv"]),
    AccessRule("annotations:api-import", AUTHOR, get_draft_arguments, "post", lambda fixture_data: {"text": "Seizure"}),
    AccessRule("annotations:api-annotations", SIGNED_IN),
    AccessRule("annotations:api-annotations", SIGNED_IN, method="post", data=build_disease_payload),
    AccessRule("annotations:api-annotation", AUTHOR, get_draft_arguments, "get"),
    AccessRule("annotations:api-annotation", AUTHOR, get_draft_arguments, "put"),
    AccessRule("annotations:api-annotation", AUTHOR, get_draft_arguments, "delete"),
    AccessRule("annotations:api-submit", AUTHOR, get_draft_arguments, "post"),
]
