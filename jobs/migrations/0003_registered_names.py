"""Replaces each job's import path with its registered name, and each upload directory name with an `Upload` row."""

import re

from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.migrations.state import StateApps

NAMES_BY_PATH = {
    "annotations.services.citations.look_up": "annotations.look_up_citations",
    "phenotate.site.warming.build_derived_files": "ontology.build_disease_index",
    "phenotate.demo.extract.make": "phenotate.simulate_demo_extract",
}
# Every other path has this form, and becomes "APP.FUNCTION".
TASK_PATH_PATTERN = re.compile(r"(?:phenotate\.)?(\w+)\.tasks\.(\w+)")
RENAMED_ARGUMENTS = {"number": "shard_index", "shard": "shard_index", "folder": "directory_name"}


def migrate_jobs(apps: StateApps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    alias = schema_editor.connection.alias
    uploads = apps.get_model("jobs", "Upload").objects.using(alias)

    def create_upload(directory_name: str, job_id: int) -> int:
        return uploads.get_or_create(path=f"uploads/{directory_name}", defaults={"job_id": job_id})[0].pk

    for job in apps.get_model("jobs", "Job").objects.using(alias).all():
        name = NAMES_BY_PATH.get(job.kind) or TASK_PATH_PATTERN.sub(r"\1.\2", job.kind)
        if job.key == job.kind:
            job.key = name
        job.kind = name
        arguments = {RENAMED_ARGUMENTS.get(key, key): value for key, value in job.arguments.items()}
        if "stashes" in arguments:
            directory_names = arguments.pop("stashes")
            arguments["upload_ids"] = {key: create_upload(value, job.pk) for key, value in directory_names.items()}
        if directory_name := arguments.pop("stash", ""):
            upload_id = create_upload(directory_name, job.pk)
            if name == "diagnosis.import_cohort":
                arguments["upload_id"] = upload_id
        job.arguments = arguments
        job.save(update_fields=["kind", "key", "arguments"])


class Migration(migrations.Migration):
    dependencies = [("jobs", "0002_upload")]
    operations = [migrations.RunPython(migrate_jobs)]
