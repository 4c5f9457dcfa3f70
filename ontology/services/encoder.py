"""Install the sentence encoder, and encode each release with it."""

import filecmp
import os
import shutil
import tempfile
from functools import partial
from pathlib import Path

from django.conf import settings
from django.db import transaction
from filelock import FileLock

from accounts.models import User
from accounts.services import audit
from common.errors import DomainError, FileFormatError
from common.files.atomic import atomic_write
from common.files.progress import ProgressCallback
from common.files.versions import check_directory_version, write_directory_version
from jobs.models import Job
from jobs.services.queue import enqueue_job
from ontology.core.search.encoder import (
    FORMAT_VERSION,
    MODEL_FILE,
    TOKENIZER_FILE,
    InvalidEncoderError,
    SentenceEncoder,
)
from ontology.core.search.vectors import IndexVectors
from ontology.models import Release
from ontology.services.encoder_storage import get_encoder_directory, get_vectors_directory, is_encoder_loaded
from ontology.services.search import get_term_index

# The ranker was fitted to this model's similarities, so the commit is pinned.
REPOSITORY = "Xenova/all-MiniLM-L6-v2"
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
# The path in the repository of each installed file.
REMOTE_PATHS = {MODEL_FILE: "onnx/model_quantized.onnx", TOKENIZER_FILE: "tokenizer.json"}
JOB_KEY = "ontology.encoder"


@transaction.atomic
def request_encoder(*, actor: User | None) -> Job:
    """Enqueue and return a job that runs `load_encoder`."""
    job = enqueue_job("ontology.load_encoder", title="Load the sentence encoder for search", owner=actor, key=JOB_KEY)
    audit.record_audit_event(actor, "encoder.requested", job)
    return job


def request_vectors_if_encoder_installed(*, actor: User | None) -> None:
    """Enqueue the encoding of a newly activated release, unless the encoder was never installed."""
    if get_encoder_directory().exists():
        request_encoder(actor=actor)


def load_encoder(
    report_progress: ProgressCallback, *, source_directory: Path | None = None, thread_count: int = 1
) -> None:
    """Install the encoder from `source_directory`, or download it if necessary. Encode each release without vectors.

    A release is searched without the encoder until its vectors are complete.
    """
    encoder_directory = get_encoder_directory()
    with FileLock(settings.DATA_DIR / "encoder.lock"):
        check_directory_version(encoder_directory, FORMAT_VERSION)
        if source_directory or not _is_valid_encoder(encoder_directory):
            report_progress(0, "Fetching the encoder")
            _install_encoder(source_directory)
        encoder = SentenceEncoder(encoder_directory, thread_count=thread_count)
        # The query is repeated for each release, because another one may be loaded during the encoding.
        processed_ids: list[int] = []
        while release := Release.objects.exclude(pk__in=processed_ids).order_by("is_current", "pk").last():
            if not is_encoder_loaded(release):
                _encode_release(release, encoder, report_progress)
            processed_ids.append(release.pk)


def _is_valid_encoder(directory: Path) -> bool:
    try:
        SentenceEncoder(directory)
    except InvalidEncoderError:
        return False
    return True


def _install_encoder(source_directory: Path | None) -> None:
    """Copy or download the model files, validate them, and replace the installed encoder if they differ from it."""
    with tempfile.TemporaryDirectory(dir=settings.DATA_DIR) as scratch_directory:
        staging_directory = Path(scratch_directory, "encoder")
        write_directory_version(staging_directory, FORMAT_VERSION)
        for file_name, remote_path in REMOTE_PATHS.items():
            if source_directory:
                source_path = _find_model_file(source_directory, file_name, remote_path)
            else:
                source_path = _download_model_file(remote_path, scratch_directory)
            shutil.copyfile(source_path, staging_directory / file_name)
        try:
            SentenceEncoder(staging_directory)
        except InvalidEncoderError as error:
            source_name = str(source_directory or REPOSITORY)
            raise FileFormatError(source_name, f"this is not a sentence encoder ({error}).") from error

        # Replacing the directory deletes the vectors in it, so an identical encoder is not installed again.
        identical_files, _, _ = filecmp.cmpfiles(
            staging_directory, get_encoder_directory(), REMOTE_PATHS, shallow=False
        )
        if len(identical_files) < len(REMOTE_PATHS):
            with atomic_write(get_encoder_directory()) as temporary_path:
                staging_directory.rename(temporary_path)


def _find_model_file(directory: Path, file_name: str, remote_path: str) -> Path:
    """Return the file in `directory` at `remote_path`, at its base name, or at the installed name `file_name`."""
    remote_name = Path(remote_path).name
    for path in (directory / remote_path, directory / remote_name, directory / file_name):
        if path.is_file():
            return path
    raise FileFormatError(str(directory), f"the directory has no {remote_name}.")


def _download_model_file(remote_path: str, cache_directory: str) -> Path:
    from huggingface_hub import hf_hub_download  # noqa: PLC0415 - slow import

    endpoint = os.environ.get("HF_ENDPOINT")
    try:
        path = hf_hub_download(
            REPOSITORY, remote_path, revision=REVISION, cache_dir=cache_directory, endpoint=endpoint, token=False
        )
    except Exception as error:  # The library propagates its HTTP client's exceptions, which have no common base class.
        cause = str(error.__cause__ or error).strip().partition("\n")[0][:200]
        raise DomainError(
            f"The encoder could not be fetched from Hugging Face ({cause}). Search works without it. "
            "Try again, or pass load_encoder a directory with --from."
        ) from error
    return Path(path)


def _encode_release(release: Release, encoder: SentenceEncoder, report_progress: ProgressCallback) -> None:
    def report_fraction(fraction: float) -> None:
        report_progress(fraction, f"Encoding {release}")

    tables = get_term_index(release.checksum).tables
    definitions = [release.ontology.get_definition(term_id) for term_id in tables.ids]
    encode_texts = partial(encoder.encode_texts, report_progress=report_fraction)
    vectors = IndexVectors.from_tables(tables, definitions, encode_texts)
    vectors_directory = get_vectors_directory(release)
    vectors_directory.parent.mkdir(exist_ok=True)
    with atomic_write(vectors_directory) as temporary_path:
        vectors.save(temporary_path)
