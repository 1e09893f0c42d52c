"""Files that appear whole or not at all."""

import os
import stat
from unittest import mock

import pytest

import pfe_framework as pfe
from pfe_framework._format import atomic, drafts


@pytest.fixture(params=["unnamed", "named"])
def folder(request, tmp_path, monkeypatch):
    if request.param == "named":
        monkeypatch.setattr(drafts, "_open_unnamed", lambda *_: None)
    return tmp_path


def test_a_secret_file_is_private_even_over_an_open_one(opt, folder):
    path, master = folder / "master.pfe", opt.setup(1)
    path.touch(0o644)
    pfe.save(master, path)
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert pfe.load(path) == master
    assert os.listdir(folder) == ["master.pfe"]


def test_a_failed_write_leaves_the_old_file(folder):
    def interrupted():
        with atomic.atomic_write(folder / "out") as file:
            file.write(b"new")
            raise KeyboardInterrupt

    (folder / "out").write_bytes(b"old")
    with pytest.raises(KeyboardInterrupt):
        interrupted()
    with pytest.raises(FileExistsError), atomic.atomic_write(folder / "out", overwrite=False):
        pass
    assert [path.read_bytes() for path in folder.iterdir()] == [b"old"]


def test_saving_follows_links_and_reports_missing_folders(opt, folder):
    (folder / "link").symlink_to("real")
    pfe.save(master := opt.setup(1), folder / "link")
    assert pfe.load(folder / "real") == master
    with pytest.raises(FileNotFoundError, match="nowhere/file"):
        pfe.save(master, folder / "nowhere" / "file")
    with pytest.raises(IsADirectoryError):
        pfe.save(master, folder)


def test_a_file_system_without_links(folder, monkeypatch):
    monkeypatch.setattr(drafts, "_open_unnamed", lambda *_: None)
    monkeypatch.setattr(os, "link", mock.Mock(side_effect=PermissionError))
    with atomic.atomic_write(folder / "out", overwrite=False) as file:
        file.write(b"new")
    assert [path.read_bytes() for path in folder.iterdir()] == [b"new"]
