"""Files that appear whole or not at all."""

import contextlib
import errno
import fcntl
import io
import os
import stat
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

import pytest

import pfe_framework as pfe
from pfe_framework._core.storage import atomic, drafts
from threads import together


@pytest.fixture(params=["unnamed", "named", "no links"])
def folder(request, tmp_path, monkeypatch):
    """As on Linux, on other systems, and on a file system such as FAT."""
    if request.param != "unnamed":
        monkeypatch.setattr(drafts, "_open_unnamed", lambda *_: None)
    if request.param == "no links":
        monkeypatch.setattr(os, "link", mock.Mock(side_effect=PermissionError))
    return tmp_path


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def put(where, data=b"new", meanwhile=lambda: None, **options):
    with atomic.writing(where, **options) as file:
        file.write(data)
        meanwhile()


def test_a_secret_file_is_private_even_over_an_open_one(opt, folder):
    path, master = folder / "master.pfe", opt.setup(1)
    path.touch(0o644)
    pfe.save(master, path)
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert pfe.load(path) == master
    assert os.listdir(folder) == ["master.pfe"]


def test_a_failed_write_leaves_the_old_file(folder):
    def interrupted():
        with atomic.writing(folder / "out") as file:
            file.write(b"new")
            raise KeyboardInterrupt

    (folder / "out").write_bytes(b"old")
    with pytest.raises(KeyboardInterrupt):
        interrupted()
    with pytest.raises(FileExistsError), atomic.writing(folder / "out", overwrite=False):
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


def test_a_replaced_file_keeps_its_mode(folder):
    (folder / "out").touch(0o640)
    put(folder / "out")
    assert stat.S_IMODE((folder / "out").stat().st_mode) == 0o640


def test_without_overwrite_a_file_is_refused_before_the_work_and_after_it(folder):
    path = folder / "out"
    with pytest.raises(FileExistsError, match="out"):
        put(path, meanwhile=lambda: path.write_bytes(b"theirs"), overwrite=False)
    with pytest.raises(FileExistsError):
        put(path, meanwhile=lambda: pytest.fail("the work began"), overwrite=False)
    put(folder / "free", overwrite=False)
    assert contents(folder) == {"out": b"theirs", "free": b"new"}


def test_a_file_that_appears_after_the_last_check_is_kept(folder, monkeypatch):
    path, claim = folder / "out", drafts.Draft._claim

    def late(draft):
        path.write_bytes(b"theirs")
        return claim(draft)

    monkeypatch.setattr(drafts.Draft, "_claim", late)
    with pytest.raises(FileExistsError):
        put(path, overwrite=False)
    assert contents(folder) == {"out": b"theirs"}


@pytest.mark.parametrize("old", [False, True])
def test_of_racing_writers_one_wins(folder, old):
    path, all_written = folder / "out", threading.Barrier(8)
    if old:
        path.write_bytes(b"may go")

    def guard(name):
        if Path(name).read_bytes() != b"may go":
            raise FileExistsError
        threading.Event().wait(0.01)  # time for another writer to find the same

    def race():
        with contextlib.suppress(FileExistsError):
            put(atomic.GuardedPath(path, guard), mine := os.urandom(8), all_written.wait)
            return mine

    (winner,) = filter(None, together(race))
    assert contents(folder) == {"out": winner}


def test_the_guard_sees_the_file_that_would_go_even_if_a_link_has_moved(folder):
    link, seen = folder / "link", []
    link.symlink_to("real")

    def move():
        (folder / "real").touch()
        link.unlink()

    put(atomic.GuardedPath(link, seen.append), meanwhile=move)
    assert set(seen) == {os.path.realpath(folder / "real")}


def test_a_folder_that_another_program_has_locked_is_still_written(tmp_path, monkeypatch, request):
    monkeypatch.setattr(drafts, "_LOCK_PATIENCE", 0.02)
    fcntl.flock(held := os.open(tmp_path, os.O_RDONLY), fcntl.LOCK_EX)
    request.addfinalizer(lambda: os.close(held))
    put(tmp_path / "out", overwrite=False)
    assert contents(tmp_path) == {"out": b"new"}


@pytest.mark.parametrize("error", [OSError(errno.EIO, "broken"), KeyboardInterrupt()])
@pytest.mark.parametrize("old", ["", "a", "b", "ab"])
@pytest.mark.parametrize("failing", ["a", "b", None])
def test_several_files_land_together_or_not_at_all(folder, monkeypatch, error, old, failing):
    for name in old:
        (folder / name).write_bytes(b"old")
    before = contents(folder)

    def breaking(move):
        def broken(source, target, **options):
            if Path(target).name == failing and Path(source).suffix == ".part":
                raise error
            return move(source, target, **options)

        return broken

    monkeypatch.setattr(os, "link", breaking(os.link))
    monkeypatch.setattr(os, "replace", breaking(os.replace))
    both = (atomic.Destination(atomic.GuardedPath(folder / name, len)) for name in "ab")
    outcome = pytest.raises(type(error)) if failing else contextlib.nullcontext()
    with outcome, atomic.writing_all(*both) as files:
        for file in files:
            file.write(b"new")
    assert contents(folder) == (before if failing else {"a": b"new", "b": b"new"})


@pytest.mark.parametrize(
    "name", ["/dev/fd/{}", "/proc/self/fd/{}", "/proc/thread-self/fd/{}", "link", "fds/{}"]
)
@pytest.mark.parametrize("mode", ["ab", "r+b"])
def test_a_descriptor_is_written_where_it_stands(tmp_path, monkeypatch, name, mode):
    monkeypatch.chdir(tmp_path)
    Path("log").write_bytes(b"one ")
    with open("log", mode, buffering=0) as log:
        log.seek(0, os.SEEK_END)
        os.symlink("/dev/fd", "fds")
        os.symlink(f"fds/{log.fileno()}", "inner")
        os.symlink("inner", "link")
        put(name.format(log.fileno()), b"two ", secret=True, overwrite=False)
        log.write(b"three")
    assert Path("log").read_bytes() == b"one two three"


def test_a_descriptor_of_another_process_is_appended_to(tmp_path):
    (log := tmp_path / "log").write_bytes(b"one ")
    command = sys.executable, "-c", "import sys; sys.stdin.read()"
    with log.open("ab") as out, subprocess.Popen(command, stdin=subprocess.PIPE, stdout=out) as job:
        put(f"/proc/{job.pid}/fd/1", b"two")
    assert log.read_bytes() == b"one two"


def test_a_descriptor_must_be_open_for_writing(tmp_path):
    (path := tmp_path / "input").write_bytes(b"old")
    with path.open("rb") as file:
        for number in (file.fileno(), 987654):
            with pytest.raises(OSError, match="not open for writing"):
                put(f"/dev/fd/{number}")
    assert path.read_bytes() == b"old"


@pytest.mark.parametrize("old", [b"", b"old"], ids=["empty", "with content"])
@pytest.mark.parametrize("by_name", [False, True], ids=["open file", "/dev/fd"])
@pytest.mark.parametrize(("secret", "mode"), [(True, 0o600), (False, 0o644)])
def test_a_secret_makes_an_open_file_private(tmp_path, old, by_name, secret, mode):
    (path := tmp_path / "out").write_bytes(old)
    path.chmod(0o644)
    with path.open("ab") as file:
        put(f"/dev/fd/{file.fileno()}" if by_name else file, secret=secret)
    assert (stat.S_IMODE(path.stat().st_mode), path.read_bytes()) == (mode, old + b"new")


def test_pipes_and_devices_stay_what_they_are(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with ThreadPoolExecutor(1) as pool:
        read = pool.submit(pipe.read_bytes)
        put(pipe, overwrite=False)
    assert (read.result(), pipe.is_fifo()) == (b"new", True)
    with pytest.raises(OSError, match=r"No space left.*/dev/full"):
        put("/dev/full")


def test_a_stream_that_takes_a_little_at_a_time_gets_it_all():
    data, (near, far) = os.urandom(3 << 20), os.pipe()
    os.set_blocking(far, False)
    with ThreadPoolExecutor(1) as pool, io.FileIO(near) as reader:
        read = pool.submit(lambda: threading.Event().wait(0.2) or reader.read())
        with io.FileIO(far, "w") as writer:
            put(writer, data)
        assert read.result() == data


def test_a_loop_of_links_is_refused(tmp_path):
    (tmp_path / "loop").symlink_to("loop")
    with pytest.raises(OSError, match="symbolic links"):
        put(tmp_path / "loop")
