"""On macOS, only F_FULLFSYNC empties the drive's cache. A stand-in takes its place here."""

import errno
import fcntl
import os
import stat
from unittest import mock

import pytest

import pfe_framework as pfe

F_FULLFSYNC = 51


@pytest.fixture
def full_sync(monkeypatch):
    monkeypatch.setattr(fcntl, "F_FULLFSYNC", F_FULLFSYNC, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", call := mock.Mock())
    return call


def test_the_file_is_flushed_before_it_has_its_name_and_the_folder_after(opt, tmp_path, full_sync):
    path, seen = tmp_path / "master.pfe", []

    def record(descriptor, command):
        seen.append((command, stat.S_IFMT(os.fstat(descriptor).st_mode), path.exists()))

    full_sync.side_effect = record
    pfe.save(opt.setup(1), path)
    assert seen == [(F_FULLFSYNC, stat.S_IFREG, False), (F_FULLFSYNC, stat.S_IFDIR, True)]


@pytest.mark.parametrize("code", [errno.ENOTSUP, errno.ENOTTY, errno.EINVAL])
def test_a_drive_that_cannot_be_flushed_is_still_written(opt, tmp_path, full_sync, code):
    full_sync.side_effect = OSError(code, "unsupported")
    pfe.save(master := opt.setup(1), tmp_path / "master.pfe")
    assert pfe.load(tmp_path / "master.pfe") == master


def test_a_flush_that_fails_is_an_error(opt, tmp_path, full_sync):
    full_sync.side_effect = OSError(errno.EIO, "broken")
    with pytest.raises(OSError, match=r"broken.*master\.pfe"):
        pfe.save(opt.setup(1), tmp_path / "master.pfe")
    assert not os.listdir(tmp_path)


@pytest.mark.parametrize("transaction", ["reading", "writing"])
def test_an_index_has_sqlite_flush_the_drive(tmp_path, transaction):
    with (
        pfe.Index(tmp_path / "index") as index,
        getattr(index._database, transaction)() as connection,
    ):
        assert connection.value("PRAGMA fullfsync") == 1
