"""Installing the sentence encoder, and searching with it."""

import hashlib
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from django.core.management import CommandError, call_command

from common.files.versions import write_directory_version
from jobs.models import Job
from ontology.services.encoder import REPOSITORY, REVISION, request_encoder, request_vectors_if_encoder_installed
from ontology.services.encoder_storage import (
    get_encoder_and_vectors,
    get_encoder_directory,
    get_vectors_directory,
    is_encoder_loaded,
)
from ontology.services.search import find_terms
from tests.support import stub_encoder
from tests.support.jobs import run_pending_jobs


@pytest.fixture(autouse=True)
def remove_encoder_after_test():
    yield
    shutil.rmtree(get_encoder_directory(), ignore_errors=True)


@pytest.fixture
def hub_files(monkeypatch):
    """Serve a mock model hub on loopback, and yield its files by path. A test may modify them."""
    files = {
        "onnx/model_quantized.onnx": stub_encoder.build_onnx_model(),
        "tokenizer.json": stub_encoder.build_tokenizer_json(),
    }

    class HubRequestHandler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.body = files.get(self.path.removeprefix(f"/{REPOSITORY}/resolve/{REVISION}/"), b"")
            self.send_response(200 if self.body else 404)
            self.send_header("X-Repo-Commit", REVISION)
            self.send_header("ETag", hashlib.sha256(self.body).hexdigest())
            self.send_header("Content-Length", str(len(self.body)))
            self.end_headers()

        def do_GET(self):
            self.do_HEAD()
            self.wfile.write(self.body)

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), HubRequestHandler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("HF_HUB_DISABLE_TELEMETRY", "1")
        yield files
        server.shutdown()


def assert_search_uses_encoder(release):
    """Only the stub encoder relates "zqxwv" to seizures."""
    labels = [hit.label.casefold() for hit in find_terms(release, "zqxwv", 3)]
    assert len(labels) == 3
    assert all("seizure" in label for label in labels)


def test_encoder_job_takes_effect_without_restart(release, administrator, hub_files):
    assert not is_encoder_loaded(release)
    assert find_terms(release, "zqxwv") == []
    job = request_encoder(actor=administrator)
    assert request_encoder(actor=administrator) == job
    run_pending_jobs()
    assert is_encoder_loaded(release)
    assert_search_uses_encoder(release)
    assert find_terms(release, "short stature")[0].id == "HP:0004322"
    _, vectors = get_encoder_and_vectors(release)
    assert isinstance(vectors.entries.base, np.memmap)


def test_search_works_with_missing_vectors_until_they_are_rebuilt(release, hub_files, caplog):
    call_command("load_encoder")
    (get_vectors_directory(release) / "names.npy").unlink()
    assert find_terms(release, "small heads")[0].label == "Microcephaly"
    assert "Run load_encoder again" in caplog.text
    hub_files.clear()
    request_vectors_if_encoder_installed(actor=None)
    run_pending_jobs()
    assert_search_uses_encoder(release)


def test_no_job_is_enqueued_without_installed_encoder(release):
    request_vectors_if_encoder_installed(actor=None)
    assert not Job.objects.exists()


def test_failed_download_reports_error_and_installs_nothing(release, hub_files):
    del hub_files["tokenizer.json"]
    job = request_encoder(actor=None)
    run_pending_jobs()
    job.refresh_from_db()
    assert job.error.startswith("The encoder could not be fetched from Hugging Face (")
    assert not get_encoder_directory().exists()


def test_load_encoder_from_directory_validates_files(release, tmp_path):
    (tmp_path / "model_quantized.onnx").write_bytes(stub_encoder.build_onnx_model()[:-20])
    with pytest.raises(CommandError, match=r"has no tokenizer\.json"):
        call_command("load_encoder", "--from", tmp_path)
    (tmp_path / "tokenizer.json").write_bytes(stub_encoder.build_tokenizer_json())
    with pytest.raises(CommandError, match="this is not a sentence encoder"):
        call_command("load_encoder", "--from", tmp_path)
    assert not get_encoder_directory().exists()
    (tmp_path / "model_quantized.onnx").write_bytes(stub_encoder.build_onnx_model())
    call_command("load_encoder", "--from", tmp_path)
    assert is_encoder_loaded(release)


def test_encoder_and_vectors_without_version_are_loaded(release, hub_files):
    call_command("load_encoder")
    (get_encoder_directory() / "format.json").unlink()
    (get_vectors_directory(release) / "format.json").unlink()
    assert is_encoder_loaded(release)


def test_vectors_of_another_version_are_encoded_again(release, hub_files):
    call_command("load_encoder")
    write_directory_version(get_vectors_directory(release), 2)
    assert not is_encoder_loaded(release)
    call_command("load_encoder")
    assert is_encoder_loaded(release)


def test_encoder_of_newer_version_is_not_overwritten(release, hub_files):
    write_directory_version(get_encoder_directory(), 2)
    with pytest.raises(CommandError, match="encoder has format version 2"):
        call_command("load_encoder")
    assert [path.name for path in get_encoder_directory().iterdir()] == ["format.json"]
