"""Access rules for the mining app."""

from django.utils import timezone

from mining.models import Pair, Run
from ontology.services.queries import get_current_release
from tests.access.table import EXPERTS, AccessRule
from tests.support.mining_factories import TINNITUS

OWNER = {"expert"}
MANAGERS = {"expert", "administrator"}


def extend(fixture_data):
    """Add a notes run that awaits a date order, and a finished literature run with one pair."""

    def create_run(kind, stage, **fields):
        return Run.objects.create(
            kind=kind,
            stage=stage,
            name=kind,
            owner=fixture_data.expert,
            release=get_current_release(),
            options={"sections": ["problems"], "months": 12},
            max_queued_shards=1,
            **fields,
        )

    error_message = "Dates such as 03/04/2020 could be read either way round."
    fixture_data.notes_run = create_run("notes", "asking", error_message=error_message)
    report = {"articles": 2, "pairs": 1, "new_pairs": 1, "diseases": 1}
    fixture_data.literature_run = create_run("literature", "done", report=report, finished_at=timezone.now())
    fixture_data.mined_disease = "OMIM:203500"
    evidence = [
        {"pmid": pmid, "year": "2020", "title": "Invented.", "basis": "title", "quote": "Tinnitus."} for pmid in (1, 2)
    ]
    Pair.objects.create(
        run=fixture_data.literature_run,
        disease_id=fixture_data.mined_disease,
        term=TINNITUS,
        pmids=[3, 2, 1],
        evidence=evidence,
        is_new=True,
    )


def get_notes_args(fixture_data):
    return [fixture_data.notes_run.pk]


def get_literature_args(fixture_data):
    return [fixture_data.literature_run.pk]


def get_disease_args(fixture_data):
    return [fixture_data.mined_disease]


ROWS = [
    AccessRule("mining:list", EXPERTS),
    AccessRule("mining:new-notes", EXPERTS),
    AccessRule("mining:new-literature", EXPERTS),
    AccessRule("mining:run", OWNER, get_notes_args),
    AccessRule("mining:run", EXPERTS, get_literature_args),
    AccessRule("mining:progress", OWNER, get_notes_args),
    AccessRule("mining:dates", OWNER, get_notes_args, "post"),
    AccessRule("mining:resume", OWNER, get_notes_args, "post"),
    AccessRule("mining:delete", OWNER, get_notes_args, "post"),
    AccessRule("mining:delete", MANAGERS, get_literature_args, "post"),
    AccessRule("mining:offer", MANAGERS, get_literature_args, "post"),
    AccessRule("mining:export", EXPERTS, get_literature_args),
    AccessRule("mining:export", set(), get_notes_args),
    AccessRule("mining:disease", EXPERTS, get_disease_args),
    AccessRule("mining:add", EXPERTS, get_disease_args, "post"),
    AccessRule("mining:api-notes", EXPERTS, method="post"),
    AccessRule("mining:api-literature", EXPERTS, method="post"),
    AccessRule("mining:api-runs", EXPERTS),
    AccessRule("mining:api-run", OWNER, get_notes_args),
    AccessRule("mining:api-run", EXPERTS, get_literature_args),
    AccessRule("mining:api-run", OWNER, get_notes_args, "delete"),
    AccessRule("mining:api-run", MANAGERS, get_literature_args, "delete"),
    AccessRule("mining:api-dates", OWNER, get_notes_args, "post"),
    AccessRule("mining:api-resume", OWNER, get_notes_args, "post"),
    AccessRule("mining:api-offer", MANAGERS, get_literature_args, "put"),
    AccessRule("mining:api-documents", EXPERTS, get_literature_args),
    AccessRule("mining:api-disease", EXPERTS, get_disease_args),
    AccessRule("mining:api-disease", EXPERTS, get_disease_args, "post"),
]
