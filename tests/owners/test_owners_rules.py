"""The rules that need a record of earlier calls, and their ledger."""

import contextlib
import copy
import multiprocessing
import os
import pickle
import signal
import sqlite3
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import pfe_framework as pfe
from owners.rounds import IDS, Round, X, Y
from pfe_framework import stream
from pfe_framework._core.storage import ledger as ledgers


@pytest.fixture(params=["mcfe", "dmcfe"])
def r(request):
    return Round(request.param, policy={})


def refused(message):
    return pytest.raises(pfe.PolicyError, match=message)


def test_a_client_encrypts_once_under_a_scope_and_id(r):
    first = r.encrypt(1, X[1])
    assert r.encrypt(1, X[1][::-1], IDS[::-1]) == first[::-1]
    with refused("client 1 has already encrypted another row with the id 'b' in the default"):
        r.encrypt(1, [[0, 0], [0, 0]], ["new", "b"])
    with refused("'a'"):
        r.encrypt(1, X[1], scale=2)
    r.encrypt(1, [9, 9], "new")  # the refused call recorded nothing
    r.encrypt(1, X[0], scope="next")
    r.encrypt(0, X[0])


def test_that_includes_ids_in_one_table_however_they_are_written(r):
    with refused("client 0 has two different rows with the id '7'"):
        r.encrypt(0, X[0], ["7", "x", 7.0])
    assert len(r.encrypt(0, [[5, 5], [5, 5]], ["7", 7])) == 2
    with refused("'7'"):
        list(stream.encrypt(r.scheme, r.clients[0], [stream.Rows([[5, 6]], ids=[7])]))


def test_a_call_that_fails_for_another_reason_uses_nothing_up(r):
    for options in ({"columns": ["one"]}, {"progress": 3}, {"rng": 5}):
        with pytest.raises(pfe.InputError):
            r.encrypt(0, X[0], **options)
    with pytest.raises(pfe.InputError):
        r.key(pfe.Sum(), columns=["one"])
    r.encrypt(0, X[1])
    r.key(pfe.Sum([2, 2, 2]))


@pytest.mark.parametrize("place", [None, ":memory:", "own/ledger"])
def test_no_copy_of_the_scheme_or_of_the_key_forgets(place, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    r = Round("mcfe", ledger=place)
    early = pickle.dumps(r.scheme)
    monkeypatch.setenv("PFE_LEDGER", "other")
    monkeypatch.chdir("..")
    r.encrypt(0, X[0])
    schemes = [pickle.loads(early), copy.deepcopy(r.scheme)]
    schemes += [pfe.scheme("mcfe", "portable", ledger=r.scheme.ledger.path or r.scheme.ledger)]
    for scheme in schemes:
        for key in (pfe.loads(pfe.dumps(r.clients[0])), r.scheme.client_key(r.master, 0)):
            with refused("already"):
                scheme.encrypt(key, X[1], ids=IDS)


def test_a_ledger_in_memory_is_its_schemes_own_and_travels_with_its_pickle(ledger):
    r = Round("mcfe", ledger=":memory:")
    r.encrypt(0, X[0])
    with refused("does not know the key"):
        pfe.scheme("mcfe", ledger=":memory:").encrypt(r.clients[0], X[1], ids=IDS)
    r.key([1, 1, 1, 1, 0, 0])
    data = pickle.dumps(r.scheme)
    ledgers._in_memory.clear()  # as in another process
    with refused("already"):
        pickle.loads(data).encrypt(r.clients[0], X[1], ids=IDS)
    with refused("client 2 alone"):
        pickle.loads(data).keygen(r.master, [1] * 6, scope="", allow_more=True)
    assert not ledger.exists()
    assert repr(r.scheme.ledger) == "<ledger :memory:>"


def test_a_scope_has_one_function(r):
    key = r.key(pfe.Sum())
    assert r.key(pfe.Sum([1, 1, 1])) == key
    assert r.key(pfe.Sum([0.5] * 3), scale=2).elements() == key.elements()
    with refused("has already approved another function in the default scope"):
        r.key(pfe.Sum(), scale=2)
    twice = pfe.Sum([2, 2, 2])
    r.key(twice, scope="other")
    r.key(twice, allow_more=True)
    r.key(twice)
    with refused("allow_more"):
        r.key(pfe.Sum([3, 3, 3]))


def test_a_batch_counts_once():
    r = Round("mcfe", policy={})
    keys = r.key([Y, -Y])
    assert r.key(-Y) == keys[1]
    for y in ([Y, 2 * Y], 2 * Y):
        with refused("another function"):
            r.key(y)


def test_a_stream_of_y_is_one_batch_but_sums_are_not():
    r = Round("mcfe")

    def made(blocks, **options):
        return stream.keygen(r.scheme, r.master, blocks, **{"scope": ""} | options).whole()

    assert len(made([])) == 0
    assert made([[Y], [-Y]]) == made([[Y], [-Y]])
    with refused("another function"):
        made([[Y], [2 * Y]])
    with refused("another function"):
        made([pfe.Sum(), pfe.Sum([2, 2, 2])], scope="s")
    with refused("at least 3"):
        made([[Y], [[1, 1, 1, 0, 0, 0]]], scope="t", min_clients=3)
    with pytest.raises(pfe.InputError, match="allow_more"):
        stream.encrypt(r.scheme, r.clients[0], [], allow_more=True)


def test_the_first_share_fixes_the_signers_and_a_refusal_fixes_nothing():
    r, y = Round("dmcfe"), pfe.Sum([1, 1, 0])
    with refused("at least 3"):
        r.shares(y, min_clients=3)
    r.scheme.check(r.clients[0], r.scheme.request(r.roster, pfe.Sum(), scope=""))
    r.shares(y, [0, 1])
    with refused("client 0 has already made a share with other signers"):
        r.shares(pfe.Sum([1, 2, 0]), allow_more=True)
    other = r.scheme.request(r.roster, pfe.Sum([2, 2, 0]), scope="", signers=[1, 0])
    with refused("another function"):
        r.scheme.check(r.clients[0], other, min_clients=2)
    r.shares(y, scope="next")


def test_the_support_is_counted_after_rounding(r):
    with refused("the function gives a weight to only client 1, .* at least 3"):
        r.key(pfe.Sum([0.01, 1, 0]), scale=10)
    with refused("function 1 of the batch gives a weight to nobody"):
        r.key([Y, 0 * Y], min_clients=1)
    with refused("only clients 0 and 2"):
        r.key([0, 1, 0, 0, 1, 0], min_clients=3)
    assert r.key(pfe.Sum([0, 1, 0]), allow_disclosure=True).support == (1,)
    for options in ({"min_clients": 0}, {"allow_more": "no"}, {"allow_disclosure": "no"}):
        with pytest.raises(pfe.InputError, match=next(iter(options))):
            r.key(Y, **options)


def test_the_ledger_is_private_and_shows_no_value_id_or_scope(tmp_path, monkeypatch):
    monkeypatch.delenv("PFE_LEDGER")
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    pfe.scheme("dmcfe").join(2)
    assert not (tmp_path / "state").exists()
    r = Round("dmcfe")
    r.encrypt(0, [0x1122334455667788, 0], "patient", scope="ward nine")
    r.key(pfe.Sum(), scope="ward nine")
    path = tmp_path / "state" / "pfe-framework" / "ledger.sqlite"
    assert (path.stat().st_mode & 0o777, path.parent.stat().st_mode & 0o777) == (0o600, 0o700)
    for telling in (b"patient", b"ward nine", bytes.fromhex("11223344"), r.roster.setup_id):
        assert telling not in path.read_bytes()
    monkeypatch.setenv("XDG_STATE_HOME", "relative")
    monkeypatch.setenv("HOME", str(tmp_path))
    assert pfe.scheme("mcfe").ledger.path == tmp_path / ".local/state/pfe-framework/ledger.sqlite"
    monkeypatch.setattr(os.path, "expanduser", str)
    with refused("needs a home folder"):
        Round("mcfe").rows()


def _run(path, statement):
    with contextlib.closing(sqlite3.connect(path, isolation_level=None)) as database:
        database.execute(statement)


@pytest.mark.parametrize(
    ("harm", "message"),
    [
        (lambda path: path.write_bytes(b"not a database" * 99), "is damaged"),
        (lambda path: os.truncate(path, 4096), "is damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:4096] + bytes(4096)), "is damaged"),
        (lambda path: _run(path, "PRAGMA user_version = 2"), "version 2.*upgrade"),
        (lambda path: _run(path, "PRAGMA application_id = 0"), "some other database"),
        (lambda path: _run(path, "DROP TABLE entries"), "cannot be used"),
        (lambda path: (path.unlink(), path.mkdir()), "not a regular file"),
        # Byte 18 of SQLite's header makes the file read-only, even for root.
        (lambda path: path.write_bytes((b := path.read_bytes())[:18] + b"\3" + b[19:]), "readonly"),
    ],
)
def test_nothing_is_made_without_a_sound_ledger(ledger, harm, message):
    r = Round("mcfe")
    r.encrypt(0, X[0])
    harm(ledger)
    for call in (lambda: r.encrypt(1, X[1]), lambda: r.key(Y)):
        with refused(f"nothing was made, since the ledger {ledger} .*{message}"):
            call()


def test_a_ledger_that_cannot_be_made_or_named(tmp_path):
    (tmp_path / "file").touch()
    with refused("cannot be used"):
        Round("mcfe", ledger=tmp_path / "file" / "ledger").rows()
    for bad in ("", False, "a\0"):
        with pytest.raises(pfe.InputError, match="ledger must be"):
            pfe.scheme("mcfe", ledger=bad)


def test_a_busy_ledger_is_waited_for_but_not_for_ever(ledger, monkeypatch):
    r = Round("mcfe")
    r.encrypt(0, X[0])
    options = {"isolation_level": None, "check_same_thread": False}
    with contextlib.closing(sqlite3.connect(ledger, **options)) as other:
        other.execute("BEGIN EXCLUSIVE")
        with monkeypatch.context() as patch, refused("locked"):
            patch.setattr(ledgers, "_PATIENCE", 0.02)
            r.encrypt(1, X[1])
        (timer := threading.Timer(0.1, other.rollback)).start()
        r.encrypt(1, X[1])
        timer.join()


def _race(r, value):
    """The ids that this value got."""
    won = []
    for name in range(12):
        with contextlib.suppress(pfe.PolicyError):
            won += r.encrypt(0, [value, 0], name).ids
    return won


def test_of_racing_threads_and_forked_processes_one_gets_each_id():
    r, context = Round("mcfe"), multiprocessing.get_context("fork")
    r.scheme.encrypt(r.clients[1], X[1], ids=IDS)
    results = context.SimpleQueue()
    with ThreadPoolExecutor(2) as pool, warnings.catch_warnings(action="ignore"):
        threads = [pool.submit(_race, r, value) for value in (1, 2)]
        children = [context.Process(target=lambda v=v: results.put(_race(r, v))) for v in (3, 4)]
        for child in children:
            child.start()
        for child in children:
            child.join()
    assert [child.exitcode for child in children] == [0, 0]
    won = [*(thread.result() for thread in threads), results.get(), results.get()]
    assert sorted(int(name) for names in won for name in names) == list(range(12))


KILLED = """
import os, signal, numpy as np, pfe_framework as pfe
from pfe_framework._core.storage import ledger
from pfe_schemes.multi_client import construction

def die(*_):
    os.kill(os.getpid(), signal.SIGKILL)

def add_and_die(self, pairs, add=ledger.Entries.add):
    self._database.run("PRAGMA cache_size = 1")  # so that half the change is in the file
    add(self, pairs)
    die()

{patch}
pfe.scheme("mcfe").encrypt(pfe.load("key"), np.ones((2000, 2), int), ids=range(2000))
"""


@pytest.mark.parametrize(
    ("patch", "recorded"),
    [("ledger.Entries.add = add_and_die", False), ("construction.Mcfe.points = die", True)],
)
def test_a_kill_leaves_all_or_nothing_and_the_record_comes_first(python, tmp_path, patch, recorded):
    r = Round("mcfe")
    r.encrypt(0, X[0])
    pfe.save(r.clients[0], tmp_path / "key")
    assert python("-c", KILLED.format(patch=patch), check=False).returncode == -signal.SIGKILL
    with refused("'a'"):
        r.encrypt(0, X[1])
    for name in (0, 700, 1999):
        with refused("already") if recorded else contextlib.nullcontext():
            r.encrypt(0, np.zeros(2, int), name)


def test_dask_keeps_the_rules_in_the_callers_ledger(r, tmp_path):
    distributed = pytest.importorskip("distributed")
    from pfe_framework import dask

    r = Round(r.scheme.name, ledger=tmp_path / "own")
    rows, path = r.rows(), tmp_path / "rows"
    loaded, keys = pfe.loads(pfe.dumps(r.clients[0])), [r.key(pfe.Sum()), r.key(Y)]
    options = {"processes": False, "n_workers": 1, "dashboard_address": None, "protocol": "inproc"}
    with warnings.catch_warnings(action="ignore"), distributed.Client(**options) as client:
        for key, scheme in ((r.clients[0], None), (loaded, r.scheme)):
            with refused("already"):
                dask.encrypt(client, key, X[1], ids=IDS, path=path, scheme=scheme)
        assert not path.exists()
        with refused("does not know the key"):
            dask.encrypt(client, pfe.loads(pfe.dumps(loaded)), X[1], ids=IDS, path=path)
        dask.encrypt(client, loaded, X[0], ids=IDS, path=path)
        assert pfe.load(path) == rows[0]
        for key in keys:
            masked = dask.decrypt(client, key, [path, rows[1][1:], rows[2]], errors="mask")
            assert masked[1:].tolist() == r.decrypt(key, rows)[1:].tolist()
            assert masked.mask[0].all()
