"""Access rules of disease profiles, revisions and standards."""

from tests.access.table import EXPERTS, SIGNED_IN, AccessRule
from tests.support.factories import SEIZURE, make_revision, make_standard

# No course in the fixture data assigns this disease, so it is withheld from nobody.
WILSON_DISEASE = "OMIM:277900"


def extend(fixture_data):
    fixture_data.private_standard = make_standard(fixture_data.instructor, SEIZURE, disease=WILSON_DISEASE)
    fixture_data.shared_standard = make_standard(
        fixture_data.instructor, SEIZURE, disease=WILSON_DISEASE, is_private=False
    )
    fixture_data.volunteer_revision = make_revision(fixture_data.outsider, SEIZURE, disease=WILSON_DISEASE)


ROWS = [
    AccessRule("annotations:diseases", SIGNED_IN),
    AccessRule("annotations:disease", SIGNED_IN, lambda fixture_data: [WILSON_DISEASE]),
    AccessRule("annotations:standards", EXPERTS),
    AccessRule("annotations:standard", EXPERTS, lambda fixture_data: [fixture_data.shared_standard.pk]),
    AccessRule("annotations:standard", {"instructor"}, lambda fixture_data: [fixture_data.private_standard.pk]),
    AccessRule("annotations:expert-annotations", EXPERTS),
    AccessRule(
        "annotations:make-standard",
        {"instructor"},
        lambda fixture_data: [fixture_data.shared_standard.revision_id],
        "post",
    ),
    AccessRule("annotations:release-changes", SIGNED_IN, lambda fixture_data: [fixture_data.release.pk]),
    AccessRule("annotations:api-disease", SIGNED_IN, lambda fixture_data: [WILSON_DISEASE]),
    AccessRule("annotations:api-revisions", SIGNED_IN),
    AccessRule("annotations:api-standards", EXPERTS),
    AccessRule(
        "annotations:api-standards", EXPERTS, method="post", data=lambda fixture_data: {"disease": WILSON_DISEASE}
    ),
]
for url_name in ("annotations:revision", "annotations:api-revision"):
    ROWS += [
        AccessRule(url_name, EXPERTS, lambda fixture_data: [fixture_data.shared_standard.revision_id]),
        AccessRule(url_name, {"instructor"}, lambda fixture_data: [fixture_data.private_standard.revision_id]),
        AccessRule(url_name, {"outsider"}, lambda fixture_data: [fixture_data.volunteer_revision.pk]),
    ]
