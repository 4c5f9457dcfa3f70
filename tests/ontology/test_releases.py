"""Downloading, uploading, activating and comparing releases."""

import gzip

import pytest
from django.conf import settings
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command
from django.urls import reverse

from jobs.models import Job
from ontology import snapshots
from ontology.core.changes import OntologyChanges, compare_ontologies
from ontology.core.importers import read_hpo
from ontology.models import Disease
from ontology.services import downloads
from ontology.services.queries import get_current_release, get_disease
from ontology.services.releases import activate_release, read_release
from tests.support.factories import ATAXIA, MARFAN, SEIZURE, make_annotation, make_user
from tests.support.jobs import run_pending_jobs
from tests.support.local_server import serve_files
from tests.support.ontology_factories import HPO_OBO, MONDO_OBO, build_hpoa_file, build_hpoa_row, build_obo_file

OFFICIAL_FILES = {
    "hp.obo": build_obo_file().data,
    "phenotype.hpoa": build_hpoa_file().data,
}


@pytest.mark.postgresql
def test_load_hpo_downloads_latest_release_and_retains_old_diseases(release, settings, capsys):
    with serve_files(OFFICIAL_FILES) as settings.HPO_DOWNLOADS:
        call_command("load_hpo")
    assert (get_current_release().version, get_current_release().annotations_version) == ("2030-01-01", "2030-01-02")
    assert (get_disease("OMIM:100100").name, get_disease(MARFAN).name) == ("Toy syndrome", "Marfan syndrome")
    assert "HPO 2030-01-01 is in use" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("files", "truncated_byte_count", "expected_message"), [(OFFICIAL_FILES, 20, "truncated"), ({}, 0, "status 404")]
)
def test_failed_download_leaves_current_release_active(
    release, settings, files, truncated_byte_count, expected_message
):
    with (
        serve_files(files, truncated_byte_count=truncated_byte_count) as settings.HPO_DOWNLOADS,
        pytest.raises(CommandError, match=expected_message),
    ):
        call_command("load_hpo")
    assert get_current_release() == release


def test_download_stops_at_size_limit(release, settings, monkeypatch):
    monkeypatch.setattr(downloads, "DEFAULT_MAX_BYTES", 100)
    with (
        serve_files(OFFICIAL_FILES) as settings.HPO_DOWNLOADS,
        pytest.raises(CommandError, match="larger than the limit"),
    ):
        call_command("load_hpo")


def upload_release(client, compressed_hpoa):
    """Post the minimal HPO file with `compressed_hpoa`, and run the resulting jobs."""
    files = {
        "obo": SimpleUploadedFile("hp.obo", build_obo_file().data),
        "hpoa": SimpleUploadedFile("phenotype.hpoa.gz", compressed_hpoa),
    }
    client.post(reverse("ontology:load-hpo"), files)
    run_pending_jobs()


def test_uploaded_release_is_activated_by_job(client, administrator):
    client.force_login(administrator)
    upload_release(client, gzip.compress(build_hpoa_file().data))
    assert Job.objects.get(key="load-release").state == "done"
    assert get_current_release().version == "2030-01-01"
    assert any(get_current_release().directory.glob("diagnosis-*.npz"))
    assert "phenotype.hpoa.gz: " not in client.get(reverse("ontology:releases")).text
    assert not list(settings.DATA_DIR.glob("uploads/*/*/hp.obo"))


def test_truncated_upload_fails_job_and_leaves_current_release_active(client, administrator):
    client.force_login(administrator)
    upload_release(client, gzip.compress(build_hpoa_file().data)[:-30])
    assert Job.objects.get(key="load-release").state == "failed"
    assert get_current_release().version == "2025-01-16"
    assert "phenotype.hpoa.gz: the file is " in client.get(reverse("ontology:releases")).text
    assert not list(settings.DATA_DIR.glob("uploads/*/*/hp.obo"))


def test_corrupt_snapshot_is_rebuilt_from_source():
    release = read_release(build_obo_file(), build_hpoa_file(build_hpoa_row(frequency="3/4")))
    for file_name in ("ontology.npz", "catalogue.npz"):
        path = release.directory / file_name
        data = bytearray(path.read_bytes())
        data[len(data) // 3] ^= 0xFF
        path.write_bytes(data[:-10])
    # `__wrapped__` bypasses the in-memory cache.
    ontology = snapshots.get_ontology.__wrapped__(release.checksum)
    catalogue = snapshots.get_catalogue.__wrapped__(release.checksum)
    assert ontology.get_label(SEIZURE) == "Seizure"
    assert catalogue.get_profile("OMIM:100100")[0].frequency.text == "3/4"


@pytest.mark.postgresql
def test_load_mondo_links_equivalents_and_adds_unannotated_diseases(release, tmp_path):
    text = MONDO_OBO.replace("Orphanet:558 ", "Orphanet:95 ")
    text += '\n[Term]\nid: MONDO:0000009\nname: Unannotated disease\nxref: OMIM:999999 {source="MONDO:equivalentTo"}\n'
    path = tmp_path / "mondo.obo.gz"
    path.write_bytes(gzip.compress(text.encode()))
    call_command("load_mondo", path)
    assert "ORPHA:95" in {disease.pk for disease in Disease.objects.get(pk=MARFAN).equivalent_diseases}
    assert get_disease("MONDO:0007947").pk == MARFAN
    assert get_disease("OMIM:999999").name == "Unannotated disease"


def test_compare_ontologies_classifies_changed_terms():
    text = HPO_OBO.replace("name: Seizure", "name: Fit").replace("HP:0000707", "HP:0000708")
    changes = compare_ontologies(read_hpo(build_obo_file()), read_hpo(build_obo_file(text)))
    assert changes == OntologyChanges(added=["HP:0000708"], retired=["HP:0000707"], renamed=[SEIZURE], moved=[SEIZURE])


def test_change_report_lists_annotations_for_author_and_administrators(client, release, administrator):
    author = make_user()
    other_user = make_user()
    make_annotation(author, ATAXIA)
    make_annotation(other_user, SEIZURE)
    activate_release(read_release(build_obo_file(), build_hpoa_file()), actor=None)
    reports = {}
    for user in (author, other_user, administrator):
        client.force_login(user)
        page = client.get(reverse("annotations:release-changes", args=[release.pk])).context["page"]
        reports[user] = [(affected.annotation.author, affected.notices_by_label) for affected in page]
    expected = [(author, {"Ataxia": "HP:0001251 was replaced by Seizure (HP:0001250)."})]
    assert reports == {author: expected, other_user: [], administrator: expected}
