"""The background jobs that load releases and build their indexes."""

from common.files.input_files import InputFile
from jobs.services.execution import JobAttempt
from jobs.services.registry import register_job
from jobs.services.uploads import list_uploaded_files
from ontology.services import encoder
from ontology.services.derived_files import prepare_derived_files
from ontology.services.release_updates import fetch_hpo_release, fetch_mondo_release
from ontology.services.releases import activate_mondo_release, activate_release
from ontology.services.search import get_disease_index


@register_job("ontology.load_hpo")
def load_hpo(attempt: JobAttempt, *, upload_ids: dict[str, int]) -> None:
    files = _read_uploads(upload_ids)
    release = fetch_hpo_release(files.get("obo"), files.get("hpoa"), attempt.report_progress)
    with attempt.commit_result():
        activate_release(release, actor=attempt.job.owner)
        prepare_derived_files()


@register_job("ontology.load_mondo")
def load_mondo(attempt: JobAttempt, *, upload_ids: dict[str, int]) -> None:
    files = _read_uploads(upload_ids)
    release = fetch_mondo_release(files.get("obo"), attempt.report_progress)
    with attempt.commit_result():
        activate_mondo_release(release, actor=attempt.job.owner)
        prepare_derived_files()


@register_job("ontology.load_encoder")
def load_encoder(attempt: JobAttempt) -> None:
    encoder.load_encoder(attempt.report_progress)


@register_job("ontology.build_disease_index")
def build_disease_index(attempt: JobAttempt) -> None:
    get_disease_index()


def _read_uploads(upload_ids: dict[str, int]) -> dict[str, InputFile]:
    """Return the one file of each upload in `upload_ids`, under the same key."""
    paths = {field_name: list_uploaded_files(upload_id)[0] for field_name, upload_id in upload_ids.items()}
    return {field_name: InputFile.from_file(path, name=path.name) for field_name, path in paths.items()}
