"""Format versions of a release's sources and snapshots."""

import pytest

from common.files.archives import CorruptArchiveError, read_archive, write_archive
from common.files.versions import NewerFormatError, write_directory_version
from ontology import snapshots
from ontology.core.search import SearchIndex
from ontology.core.words import substitutions
from ontology.services.releases import read_mondo_release, read_release
from recognition.core.recogniser import Recogniser, build_recogniser
from tests.support.ontology_factories import build_hpoa_file, build_hpoa_row, build_mondo_file, build_obo_file


@pytest.fixture
def minimal_release(settings, tmp_path):
    """A release with a checksum that no other test uses, since snapshots are cached by checksum."""
    settings.DATA_DIR = tmp_path
    return read_release(
        build_obo_file(),
        build_hpoa_file(build_hpoa_row(disease_name=tmp_path.name)),
    )


def rename_member(members):
    members["renamed"] = members.pop("version")


def add_member(members):
    members["unexpected"] = []


def increment_version(members):
    members["format_version"] += 1


@pytest.mark.parametrize("modify_members", [rename_member, add_member, increment_version])
def test_snapshots_in_another_format_are_rebuilt(minimal_release, modify_members):
    mondo_release = read_mondo_release(build_mondo_file())
    for load_snapshot, checksum, file_name in [
        (snapshots.get_ontology, minimal_release.checksum, "ontology.npz"),
        (snapshots.get_catalogue, minimal_release.checksum, "catalogue.npz"),
        (snapshots.get_mondo, mondo_release.checksum, "mondo.npz"),
    ]:
        path = snapshots.get_release_directory(checksum) / file_name
        expected = read_archive(path)
        members = dict(expected)
        modify_members(members)
        write_archive(path, **members)
        assert load_snapshot.__wrapped__(checksum).version == expected["version"]
        assert read_archive(path).keys() == expected.keys()
        assert read_archive(path)["format_version"] == expected["format_version"]


def test_sources_without_version_are_readable(minimal_release):
    (minimal_release.directory / "format.json").unlink()
    assert snapshots.load_source(minimal_release.checksum, "hpo").data == build_obo_file().data


def test_sources_of_newer_version_are_neither_read_nor_overwritten(minimal_release):
    write_directory_version(minimal_release.directory, snapshots.FORMAT_VERSION + 1)
    with pytest.raises(NewerFormatError, match=minimal_release.directory.name):
        snapshots.load_source(minimal_release.checksum, "hpo")
    with pytest.raises(NewerFormatError, match=minimal_release.directory.name):
        snapshots.save_source(minimal_release.checksum, "hpo", build_obo_file())


@pytest.mark.parametrize(
    ("loader_name", "entries"), [("load_abbreviations", {"sz": ["seizure"]}), ("iter_thesaurus_pairs", [])]
)
def test_changed_word_list_invalidates_indexes(minimal_release, monkeypatch, request, loader_name, entries):
    recogniser_path = minimal_release.directory / "recogniser.npz"
    build_recogniser(minimal_release.ontology, minimal_release.catalogue, {"OMIM:100100": ["Toy"]}).save(
        recogniser_path
    )
    monkeypatch.setattr(substitutions, loader_name, lambda: entries)
    substitutions.compute_word_list_checksum.cache_clear()
    request.addfinalizer(substitutions.compute_word_list_checksum.cache_clear)
    with pytest.raises(CorruptArchiveError, match="built from other data files"):
        SearchIndex.load(minimal_release.directory / "term-search.npz")
    with pytest.raises(CorruptArchiveError, match="built from other data files"):
        Recogniser.load(recogniser_path)
