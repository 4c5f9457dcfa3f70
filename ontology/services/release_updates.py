"""Fetch a new release from the user's files or the official download, directly or in a job."""

from contextlib import ExitStack
from typing import Literal

from django.conf import settings
from django.core.files.uploadedfile import UploadedFile

from accounts.models import User
from accounts.services.access import require_administrator
from common.errors import ConflictError
from common.files.input_files import InputFile
from common.files.progress import ProgressCallback
from jobs.models import Job
from jobs.services.queue import enqueue_job
from jobs.services.uploads import stage_upload
from ontology.models import MondoRelease, Release
from ontology.services.downloads import download_file
from ontology.services.queries import get_current_release
from ontology.services.releases import read_mondo_release, read_release
from ontology.snapshots import load_source

JOB_KEY = "load-release"


def fetch_hpo_release(obo: InputFile | None, hpoa: InputFile | None, report_progress: ProgressCallback) -> Release:
    """Read `obo` and `hpoa`, and return an unsaved `Release`.

    If both are None, download the latest official pair. If one is None, reuse that file of the current release.
    """
    if obo is None and hpoa is None:
        report_progress(0.02, "Downloading the latest release")
        obo = download_file(f"{settings.HPO_DOWNLOADS}/hp.obo")
        hpoa = download_file(f"{settings.HPO_DOWNLOADS}/phenotype.hpoa")
    current_checksum = get_current_release().checksum
    obo = obo or load_source(current_checksum, "hpo")
    hpoa = hpoa or load_source(current_checksum, "hpoa")
    return read_release(obo, hpoa, report_progress)


def fetch_mondo_release(source: InputFile | None, report_progress: ProgressCallback) -> MondoRelease:
    """Read `source`, or the official download if it is None, and return an unsaved `MondoRelease`."""
    if source is None:
        report_progress(0.02, "Downloading Mondo")
        source = download_file(settings.MONDO_DOWNLOAD)
    return read_mondo_release(source, report_progress)


def request_release_load(
    ontology_name: Literal["HPO", "Mondo"], files: dict[str, UploadedFile | None], *, actor: User
) -> Job:
    """Enqueue and return a job that loads `files`: `obo` and `hpoa` for HPO, or `obo` for Mondo."""
    require_administrator(actor)
    if Job.objects.filter_unfinished().filter(key=JOB_KEY).exists():
        raise ConflictError("Another release is being loaded. Wait for it to finish.")
    with ExitStack() as stack:
        uploads = {name: stack.enter_context(stage_upload([file])) for name, file in files.items() if file}
        return enqueue_job(
            "ontology.load_hpo" if ontology_name == "HPO" else "ontology.load_mondo",
            title=f"Load {ontology_name}",
            owner=actor,
            key=JOB_KEY,
            uploads=uploads.values(),
            upload_ids={name: upload.pk for name, upload in uploads.items()},
        )
