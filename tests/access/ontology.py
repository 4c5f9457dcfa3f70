"""Access rules for the ontology's URLs."""

from ontology.services.queries import get_current_release
from tests.access.table import ADMINISTRATOR, SIGNED_IN, AccessRule
from tests.support.factories import SEIZURE


def extend(fixture_data):
    fixture_data.release = get_current_release()


ROWS = [
    AccessRule("ontology:browse", SIGNED_IN),
    AccessRule("ontology:term", SIGNED_IN, lambda fixture_data: [SEIZURE]),
    AccessRule("ontology:releases", ADMINISTRATOR),
    AccessRule("ontology:load-hpo", ADMINISTRATOR, method="post"),
    AccessRule("ontology:load-mondo", ADMINISTRATOR, method="post"),
    AccessRule("ontology:load-encoder", ADMINISTRATOR, method="post"),
    AccessRule("ontology:use-release", ADMINISTRATOR, lambda fixture_data: [fixture_data.release.pk], "post"),
    AccessRule("ontology:notices", ADMINISTRATOR, lambda fixture_data: [fixture_data.release.pk]),
    AccessRule("ontology:api-terms", SIGNED_IN, data=lambda fixture_data: {"q": "seizure"}),
    AccessRule("ontology:api-terms", SIGNED_IN, method="post", data=lambda fixture_data: {"q": "seizure"}),
    AccessRule("ontology:api-term", SIGNED_IN, lambda fixture_data: [SEIZURE]),
    AccessRule("ontology:api-diseases", SIGNED_IN, data=lambda fixture_data: {"q": "marfan"}),
    AccessRule("ontology:api-releases", SIGNED_IN),
]
