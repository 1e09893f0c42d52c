"""Secrets, locks, pipes and network paths on Windows."""

import contextlib
import os
import time
from pathlib import Path

import pytest

import pfe_framework as pfe
from pfe_framework._core.storage import atomic, drafts, windows
from pfe_framework._core.storage.ledger import choose_ledger


def is_private(path):
    with open(path, "rb") as file:
        return windows.is_private(file.fileno())


def test_a_secret_is_private_before_anything_is_written(tmp_path):
    with atomic.writing(tmp_path / "secret", secret=True) as file:
        assert windows.is_private(file.fileno())


def test_nobody_can_open_a_secret_while_it_is_being_written(tmp_path):
    with atomic.writing(tmp_path / "secret", secret=True):
        (draft,) = tmp_path.iterdir()
        with pytest.raises(PermissionError):
            draft.read_bytes()


def test_a_secret_is_private_even_over_an_open_file(opt, tmp_path):
    path, master = tmp_path / "master.pfe", opt.setup(1)
    path.touch()
    pfe.save(master, path)
    assert is_private(path)
    assert pfe.load(path) == master
    assert os.listdir(tmp_path) == ["master.pfe"]


def test_an_open_file_is_restricted_before_it_gets_a_secret(opt, tmp_path):
    with open(tmp_path / "out", "wb") as file:
        if windows.is_private(file.fileno()):
            pytest.skip("every file in this folder is private")
        pfe.save(opt.setup(1), file)
    assert is_private(tmp_path / "out")


def test_a_drive_that_drops_the_access_list_gets_no_secret(opt, tmp_path, monkeypatch):
    monkeypatch.setattr(windows, "is_private", lambda _: False)
    with pytest.raises(PermissionError, match=r"cannot keep a file from other users.*master\.pfe"):
        pfe.save(opt.setup(1), tmp_path / "master.pfe")
    assert not os.listdir(tmp_path)


def test_the_ledger_is_private(ledger):
    with choose_ledger(None).transaction():
        pass
    assert is_private(ledger)


def test_a_writer_waits_for_the_folders_lock(tmp_path, monkeypatch):
    (tmp_path / "out").write_bytes(b"old")
    with contextlib.ExitStack() as other_writer:
        drafts._lock_with_file(tmp_path, other_writer)
        waits = []
        monkeypatch.setattr(time, "sleep", lambda _: waits.append(other_writer.close()))
        with atomic.writing(tmp_path / "out") as file:
            file.write(b"new")
    assert waits
    assert os.listdir(tmp_path) == ["out"]


def test_every_byte_is_kept(tmp_path):
    for secret in (False, True):
        with atomic.writing(tmp_path / "out", secret=secret) as file:
            file.write(b"\n\r\n\x1a")
        assert (tmp_path / "out").read_bytes() == b"\n\r\n\x1a"


def test_the_null_device_is_written_and_not_replaced(opt, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pfe.save(opt.setup(1), os.devnull)
    assert not os.listdir(tmp_path)


def test_a_key_is_read_from_a_pipe(opt):
    master = opt.setup(1)
    read_end, write_end = os.pipe()
    with open(write_end, "wb") as pipe:
        pfe.save(master, pipe)
    with open(read_end, "rb") as pipe:
        assert pfe.load(pipe) == master


@pytest.fixture(params=["share", "long path"])
def folder(request, tmp_path):
    """A folder with an awkward name, as a network share and in the form of a long path."""
    (local := tmp_path / "50% #1 é").mkdir()
    if request.param == "long path":
        return Path(rf"\\?\{local}")
    shared = Path(rf"\\localhost\{local.drive[0]}$", *local.parts[1:])
    if not shared.is_dir() and "WINEPREFIX" not in os.environ:
        pytest.skip("this machine does not share its drive")
    return shared


def test_a_secret_on_a_share(opt, folder):
    pfe.save(master := opt.setup(1), folder / "master.pfe")
    assert pfe.load(folder / "master.pfe") == master


def test_a_ledger_on_a_share(folder):
    with choose_ledger(folder / "ledger").transaction() as entries:
        entries.add([(b"slot", b"digest")])
    with choose_ledger(folder / "ledger").transaction() as entries:
        assert entries.find([b"slot"]) == {b"slot": {b"digest"}}


def test_an_index_on_a_share(folder):
    pfe.Index(folder / "index").close()
    assert (folder / "index").read_bytes().startswith(b"SQLite format 3")
