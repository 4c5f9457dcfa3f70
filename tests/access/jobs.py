from jobs.services.queue import cancel_job, enqueue_job
from tests.access.table import SIGNED_IN, AccessRule

OWNER = {"expert", "administrator"}


def extend(fixture_data):
    fixture_data.job = enqueue_job(
        "ontology.build_disease_index", title="Prepare disease search", owner=fixture_data.expert
    )
    cancel_job(job=fixture_data.job, actor=fixture_data.expert)


ROWS = [
    AccessRule("jobs:list", SIGNED_IN),
    AccessRule("jobs:progress", SIGNED_IN, lambda w: [w.job.ticket]),
    AccessRule("jobs:progress", set(), lambda w: [w.job.pk]),
    AccessRule("jobs:cancel", OWNER, lambda w: [w.job.pk], "post"),
    AccessRule("jobs:retry", OWNER, lambda w: [w.job.pk], "post"),
    AccessRule("jobs:api-job", OWNER, lambda w: [w.job.pk]),
]
