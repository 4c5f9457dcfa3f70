import os
import stat

import pytest

from common.files.atomic import atomic_write


def get_mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def test_file_is_replaced_only_when_block_exits(tmp_path):
    path = tmp_path / "file"
    path.write_text("old")
    with atomic_write(path) as temporary_path:
        temporary_path.write_text("new")
        assert path.read_text() == "old"
    assert path.read_text() == "new"
    assert list(tmp_path.iterdir()) == [path]


def test_exception_leaves_file_unchanged_and_removes_temporary_file(tmp_path):
    path = tmp_path / "file"
    path.write_text("old")
    with pytest.raises(InterruptedError), atomic_write(path) as temporary_path:
        temporary_path.write_text("new")
        raise InterruptedError
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


def test_private_mode_is_set_and_survives_replacement(tmp_path):
    path = tmp_path / "file"
    with atomic_write(path, private=True) as temporary_path:
        temporary_path.write_text("first")
        assert get_mode(temporary_path.parent) == 0o700
    assert get_mode(path) == 0o600
    with atomic_write(path) as temporary_path:
        temporary_path.write_text("second")
    assert get_mode(path) == 0o600


def test_file_is_synced_before_rename_and_directory_after(tmp_path, monkeypatch):
    path = tmp_path / "file"
    calls = []
    monkeypatch.setattr(os, "fsync", lambda descriptor: calls.append((os.fstat(descriptor).st_ino, path.exists())))
    with atomic_write(path) as temporary_path:
        temporary_path.write_text("new")
    assert calls == [(path.stat().st_ino, False), (tmp_path.stat().st_ino, True)]


def test_directory_is_replaced_with_all_its_files(tmp_path):
    directory = tmp_path / "directory"
    directory.mkdir()
    (directory / "old").touch()
    with atomic_write(directory) as temporary_path:
        temporary_path.mkdir()
        (temporary_path / "new").touch()
    assert sorted(tmp_path.rglob("*")) == [directory, directory / "new"]
