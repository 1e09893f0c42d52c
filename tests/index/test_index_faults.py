"""Kills, full disks, damage and other writers leave an index right, or get a clear error."""

import os
import resource
import shutil
import signal
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest

import pfe_framework as pfe
from pfe_framework._index import database
from pfe_framework._index.store import Store

KILLED = """
import os, sys, pfe_framework as pfe
from pfe_framework._index import database, store

def die(*_):
    os.kill(os.getpid(), 9)

def save(self):
    self._run("UPDATE rows SET data = zeroblob(200000)")  # too much to hold until the commit
    die()

class Connection(database.sqlite3.Connection):
    def commit(self):
        super().commit()
        die()

if sys.argv[2] == "before":
    store.Store.save = save
else:
    connect = database.sqlite3.connect
    database.sqlite3.connect = lambda *a, **k: connect(*a, **k, factory=Connection)
pfe.Index(sys.argv[1]).add(pfe.load("rows"))
"""


def edit(path, script):
    with closing(sqlite3.connect(path)) as file:
        file.executescript(script)


def forge(path, change):
    """With checksums that pass."""
    with database.Database(path, create=False).writing() as connection:
        change(store := Store(connection))
        store.save()


@pytest.mark.parametrize(("when", "rows"), [("before", 10), ("after", 30)])
def test_a_kill_leaves_the_index_as_before_or_as_after(python, path, data, when, rows):
    pfe.Index(path).add(data.rows[:10], bounds=data.bounds)
    pfe.save(data.rows[10:], path.with_name("rows"))
    assert python("-c", KILLED, path, when, check=False).returncode == -signal.SIGKILL
    assert os.path.getsize(f"{path}-wal")
    assert list(pfe.Index(path).search(data.keys[0], 30)) == data.best(data.y[0], 30, range(rows))


def test_a_full_disk_leaves_the_index_as_before_or_as_after(tmp_path, data):
    pfe.Index(tmp_path / "first").add(data.rows[:10], bounds=data.bounds)
    limits, outcomes = resource.getrlimit(resource.RLIMIT_FSIZE), set()
    for room in range(0, 100_000, 9000):
        index, rows = pfe.Index(shutil.copy(tmp_path / "first", tmp_path / str(room))), 30
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
        try:
            index.add(data.rows[10:])
        except OSError:
            rows = 10
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        assert list(index.search(data.keys[0], 30)) == data.best(data.y[0], 30, range(rows))
        outcomes.add(rows)
    assert outcomes == {10, 30}


def test_an_interrupted_change_is_undone(index, data):
    def interrupt(done, total):
        if done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        index.remove(data.ids[::3], progress=interrupt)
    assert list(index.search(data.keys[0])) == data.best(data.y[0])


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("UPDATE rows SET data = zeroblob(length(data)) WHERE id = 'r7'", "the row 'r7' fails"),
        ("UPDATE rows SET data = 5 WHERE id = 'r7'", "the row 'r7' fails"),
        ("UPDATE rows SET id = 'q7' WHERE id = 'r7'", "the row 'q7' fails"),
        ("DELETE FROM rows WHERE id = 'r7'", "has 7 rows, and should have 8"),
        ("UPDATE rows SET number = 99 WHERE id = 'r7'", "block with the row"),
        ("UPDATE packs SET points = (SELECT points FROM packs WHERE block = 2)", "pack it again"),
        ("DELETE FROM packs", "pack it again"),
        ("DELETE FROM blocks WHERE number = 2", "list of blocks"),
        ("UPDATE blocks SET partition = 4", "list of blocks"),
        ("UPDATE head SET digits = x''", "list of blocks"),
        ("DELETE FROM head; DELETE FROM blocks", "list of blocks"),
        ("DROP TABLE packs", "is damaged: no such table"),
        ("PRAGMA user_version = 2", "schema version 2, .* upgrade"),
        ("PRAGMA application_id = 7", "some other database"),
    ],
)
def test_damage_gets_a_clear_error(index, path, data, script, message):
    edit(path, script)
    with pytest.raises(pfe.FormatError, match=message):
        index.search(data.keys[0])


def test_a_change_never_hides_damage_but_can_mend_it(index, path, data):
    edit(path, "UPDATE rows SET data = x'00' WHERE id = 'r7'")
    with pytest.raises(pfe.FormatError, match="'r7' fails"):
        index.remove("r0")
    index.add(data.rows.select("r7"), replace=True)
    edit(path, "DELETE FROM packs")
    index.pack(data.bounds)
    assert list(index.search(data.keys[0], 30)) == data.best(data.y[0], 30)
    edit(path, "DELETE FROM rows WHERE id = 'r7'")
    with pytest.raises(pfe.FormatError, match="should have"):
        index.pack(data.bounds)


def test_no_flipped_bit_gives_a_wrong_answer(path, data):
    pfe.Index(path).add(data.rows[:9], bounds=data.bounds, partitions=[0] * 8 + [1])
    good, refused = path.read_bytes(), 0
    used = np.flatnonzero(np.frombuffer(good, np.uint8))
    for place in [*range(16, 24), *np.random.default_rng(1).choice(used, 150)]:
        path.write_bytes(good[:place] + bytes([good[place] ^ 1 << place % 8]) + good[place + 1 :])
        try:
            hits = pfe.Index(path).search(data.keys[0], partitions=[0, 1])
        except pfe.FormatError:
            refused += 1
        else:
            assert list(hits) == data.best(data.y[0], 9, range(9))
    assert refused > 100


def test_other_files_are_refused_and_kept(index, path, data):
    whole = path.read_bytes()
    edit(other := path.with_name("other"), "CREATE TABLE rows (id)")
    for content in (whole[: len(whole) // 2], pfe.dumps(data.rows), other.read_bytes(), b"x"):
        path.write_bytes(content)
        with pytest.raises(pfe.FormatError):
            pfe.Index(path).add(data.rows)
        assert path.read_bytes() == content
    path.write_bytes(b"")
    with pytest.raises(pfe.FormatError, match="it is empty"):
        index.search(data.keys)
    path.unlink()
    with pytest.raises(FileNotFoundError):
        len(index)


@pytest.mark.parametrize("bounds", [None, (-27, 27)])
def test_a_bad_point_is_refused_on_its_way_in(path, data, bounds):
    whole = data.rows._contents.encoded()
    start = 13 * len(whole.data) // 30
    bad = type(whole)(
        30, whole.ids, whole.data[:start] + b"\xa0" + bytes(47) + whole.data[start + 48 :]
    )
    rows = pfe.stream.Stream(data.rows, 30, True, lambda _: (block for block in [bad]))
    with pytest.raises(pfe.FormatError, match=f"the row '{data.ids[13]}' is not valid"):
        pfe.Index(path).add(rows, bounds=bounds)
    assert len(pfe.Index(path)) == 0


def test_good_checksums_do_not_excuse_bad_contents(index, path, data):
    def bad_pack(store):
        _, pack = store.read(store.blocks[1])
        store.dissolve(store.blocks[1])
        store.make_block(-1, store.loose_rows(-1, 8), b"\xa0" + bytes(47) + pack[48:])

    def short_row(store):
        store.head.digits = b""
        store.insert(99, "short", -1, b"\xc0")
        store.make_block(-1, store.loose_rows(-1, 8), b"")

    for change, message in (
        (bad_pack, "packed rows are not valid .* outside the subgroup.*; pack it again"),
        (lambda store: setattr(store.head, "digits", bytes(24)), "digits are not valid"),
        (short_row, "wrong length"),
    ):
        forge(path, change)
        with pytest.raises(pfe.FormatError, match=message):
            index.search(data.keys[0])


def test_a_search_and_a_change_do_not_wait_for_each_other(index, path, data):
    def remove_some(done, total):
        if not done:
            pfe.Index(path).remove(data.ids[10:20])

    assert list(index.search(data.keys[0], 30, progress=remove_some)) == data.best(data.y[0], 30)
    seen, left = [], [*range(10), *range(20, 30)]
    index.add(data.rows[10:20], progress=lambda *_: seen.append(list(index.search(data.keys[0]))))
    assert seen == [data.best(data.y[0], 10, left)] * 3
    assert list(index.search(data.keys[0], 30)) == data.best(data.y[0], 30)


def test_writers_take_turns_even_on_a_new_file(path, data):
    def add_and_search(start):
        with pfe.Index(path) as index:
            index.add(data.rows[start : start + 5], bounds=data.bounds)
            return list(index.search(data.keys[0], 30))

    with ThreadPoolExecutor(6) as pool:
        for hits in pool.map(add_and_search, range(0, 30, 5)):
            assert len(hits) % 5 == 0
            assert set(hits) <= set(data.best(data.y[0], 30))
    assert len(pfe.Index(path)) == 30


def test_a_writer_does_not_wait_for_ever(index, data, monkeypatch):
    monkeypatch.setattr(database, "_PATIENCE", 0.3)
    with pytest.raises(TimeoutError, match="locked"):
        index.remove("r0", progress=lambda *_: index.remove("r1"))


def test_a_search_needs_no_writable_folder(index, path, data, monkeypatch):
    monkeypatch.setattr(os, "access", lambda *_: False)
    files = []
    hits = index.search(data.keys[0], progress=lambda *_: files.extend(path.parent.iterdir()))
    assert (list(hits), set(files)) == (data.best(data.y[0]), {path})
