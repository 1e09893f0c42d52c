"""Kills, full disks and damage leave an index right, or get a clear error."""

import os
import resource
import shutil
import signal
import sqlite3
from contextlib import closing

import numpy as np
import pytest

import pfe_framework as pfe
from pfe_framework._jobs.search import database
from pfe_framework._jobs.search.store import Store

KILLED = """
import os, sys, pfe_framework as pfe
from pfe_framework._jobs.search import database, store

def die(*_):
    os.kill(os.getpid(), 9)

def save(self):
    self._run("UPDATE rows SET data = zeroblob(200000)")  # too much to hold until the commit
    die()

def commit_and_die(connection, statement, *values, run=database.Connection.run):
    rows = run(connection, statement, *values)
    if statement == "COMMIT":
        die()
    return rows

database._HELD_PAGES = 10
if sys.argv[2] == "before":
    store.Store.save = save
else:
    database.Connection.run = commit_and_die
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
    assert os.path.exists(f"{path}-journal") == (when == "before")
    assert list(pfe.Index(path).search(data.keys[0], 30)) == data.best(data.y[0], 30, range(rows))


@pytest.mark.parametrize("later_adds", [0, 1, 2, 5])
def test_a_backup_that_is_restored_after_a_kill_stays_whole(python, path, data, later_adds):
    pfe.Index(path).add(data.rows[:10], bounds=data.bounds)
    backup = path.read_bytes()
    for i in range(later_adds):
        pfe.Index(path).add(data.rows[10 + i])
    pfe.save(data.rows[20:], path.with_name("rows"))
    assert python("-c", KILLED, path, "before", check=False).returncode == -signal.SIGKILL
    assert path.read_bytes() != backup
    path.write_bytes(backup)
    assert list(pfe.Index(path).search(data.keys[0], 30)) == data.best(data.y[0], 30, range(10))
    assert path.read_bytes() == backup


def kill_an_add(python, path, data):
    pfe.Index(path).add(data.rows[:10], bounds=data.bounds)
    pfe.save(data.rows[20:], path.with_name("rows"))
    assert python("-c", KILLED, path, "before", check=False).returncode == -signal.SIGKILL


@pytest.mark.parametrize("adds", [1, 2])
def test_a_rebuilt_index_that_is_moved_in_after_a_kill_stays_whole(python, path, data, adds):
    kill_an_add(python, path, data)
    rebuilt = path.with_name("rebuilt")
    for start in range(adds):
        pfe.Index(rebuilt).add(data.rows[start::adds])
    rebuilt.replace(path)
    assert list(pfe.Index(path).search(data.keys[0], 30)) == data.best(data.y[0], 30)


def test_a_reader_who_cannot_undo_a_killed_change_is_told_who_can(python, path, data, monkeypatch):
    kill_an_add(python, path, data)
    with monkeypatch.context() as patch:
        connect = sqlite3.connect
        patch.setattr(sqlite3, "connect", lambda at, **o: connect(at.replace("=rw", "=ro"), **o))
        with pytest.raises(PermissionError, match="as a user who may write it"):
            pfe.Index(path)
    assert len(pfe.Index(path)) == 10


def test_a_large_change_is_not_all_held_in_memory(index):
    with index._database.writing() as connection:
        assert connection.value("PRAGMA cache_spill") % 256  # or SQLite 3.40 would never spill


@pytest.mark.parametrize(
    ("fail", "error"),
    [
        (lambda: edit(":memory:", "SELECT * FROM people"), sqlite3.OperationalError),
        (b"\xff".decode, UnicodeDecodeError),
    ],
)
def test_an_error_in_the_callers_own_code_is_not_called_damage(index, fail, error):
    with pytest.raises(error):
        index.add(fail() for _ in range(1))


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
        ("PRAGMA user_version = 3", "schema version 3, .* upgrade"),
        ("PRAGMA user_version = 1", "schema has been changed"),
        ("ALTER TABLE rows ADD COLUMN note", "schema has been changed, at 'rows'"),
        ("CREATE TRIGGER t AFTER INSERT ON rows BEGIN SELECT 1; END", "changed, at 't'"),
        ("UPDATE head SET count = 29", "list of blocks"),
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
        _, pack = store.read(store.block(1))
        store.dissolve(store.block(1))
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


def test_a_damaged_id_can_be_removed_as_it_was_or_as_it_reads(index, path, data):
    for number, (true, damaged) in enumerate([("r7", "q7"), ("r14", "q14")], 1):
        edit(path, f"UPDATE rows SET id = '{damaged}' WHERE id = '{true}'")
        index.remove(true if number == 1 else damaged)
        assert (len(index), true in index) == (30 - number, False)
    assert list(index.search(data.keys[0], 30)) == data.best(data.y[0], 30, [0, *range(3, 30)])


def test_damaged_rows_of_one_block_are_named_and_removed_together(index, path, data):
    edit(path, "UPDATE rows SET id = 'q' || id WHERE id IN ('r7', 'r14')")
    with pytest.raises(pfe.FormatError, match=r"rows 'qr7', 'qr14' fail .* in one call"):
        index.search(data.keys[0])
    index.remove(["qr7", "qr14", "r7"])
    assert list(index.search(data.keys[0], 30)) == data.best(data.y[0], 30, [0, *range(3, 30)])


@pytest.mark.parametrize(
    "script",
    [
        "DELETE FROM links WHERE row = 2",
        "UPDATE links SET row = 3 WHERE row = 2",
        "UPDATE links SET key = CAST(key || x'00' AS BLOB) WHERE row = 2",
        "DELETE FROM links",
    ],
)
def test_a_damaged_look_up_gives_no_answer_and_a_change_mends_it(index, path, data, script):
    edit(path, script)
    with pytest.raises(pfe.FormatError, match="look-up of ids"):
        assert "r7" in index
    with pytest.raises(pfe.InputError, match="has the id 'r7' already"):
        index.add(data.rows.select("r7"))
    index.add(data.rows.select("r7"), replace=True)
    assert [name for name in [*data.ids, "other"] if name in index] == data.ids
    assert list(index.search(data.keys[0], 99)) == data.best(data.y[0], 30)


def test_a_full_check_holds_the_look_up_against_the_rows(index, path):
    forge(path, lambda store: store.lookup.remove("r7") or store.lookup.add("r7", 9))
    with pytest.raises(pfe.FormatError, match="does not match its rows"):
        index._ask(Store.check)


def test_a_row_that_has_lost_its_block_is_not_deleted_in_silence(index, path):
    edit(path, "UPDATE rows SET block = 77 WHERE id = 'r7'")
    with pytest.raises(pfe.FormatError, match="not in the block"):
        index.remove("r7")


def test_a_call_on_one_id_reads_no_list_of_all_blocks(index, data, monkeypatch):
    monkeypatch.setattr(Store, "blocks", lambda _: pytest.fail("all blocks were read"))
    index.remove("r7")
    index.add(data.rows.select("r7"))
    index.add(data.rows.select("r14"), replace=True)
    assert ("r7" in index, "other" in index, len(index)) == (True, False, 30)
