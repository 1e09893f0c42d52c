"""Threads, forks and readers who cannot write lose no row, and lock nobody out."""

import multiprocessing
import os
import shutil
import sqlite3
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

import pfe_framework as pfe
from pfe_framework._jobs.search import database, transactions
from pfe_framework._jobs.search import index as index_module
from pfe_framework._jobs.search.store import Store

RELEASE_2 = Path(__file__).parents[1] / "release-2"


def test_a_search_and_a_change_do_not_wait_for_each_other(index, path, data):
    def remove_some(done, total):
        if not done:
            pfe.Index(path).remove(data.ids[10:20])

    assert list(index.search(data.keys[0], 30, progress=remove_some)) == data.best(data.y[0], 30)
    seen, left = [], [*range(10), *range(20, 30)]
    index.add(data.rows[10:20], progress=lambda *_: seen.append(list(index.search(data.keys[0]))))
    assert seen == [data.best(data.y[0], 10, left)] * 3
    assert list(index.search(data.keys[0], 30)) == data.best(data.y[0], 30)


def test_a_search_starts_again_if_a_block_that_it_needs_later_is_gone(opt, index, path, data):
    index.search(data.keys[0])  # so that only the packs are at hand, which this key outgrows
    y, removed = data.y[0] * 1000, []

    def remove_once(done, total):
        if not removed:
            removed.append(pfe.Index(path).remove(data.ids[:10]))

    hits = index.search(opt.keygen(data.master, y), 30, progress=remove_once)
    assert list(hits) == data.best(y, 30, range(10, 30))


def test_a_change_waits_for_a_search_that_is_too_large_to_read_ahead(
    index, path, data, monkeypatch
):
    monkeypatch.setattr(index_module, "_LEAST_TABLE_BYTES", 1 << 12)
    with ThreadPoolExecutor(1) as pool:
        waiting = []

        def start_removal(done, total):
            if not waiting:
                waiting.append(pool.submit(index.remove, data.ids[:10]))
                with pytest.raises(TimeoutError):
                    waiting[0].result(0.5)

        hits = pfe.Index(path, memory=0).search(data.keys[0], 30, progress=start_removal)
        waiting[0].result()
    assert (list(hits), len(index)) == (data.best(data.y[0], 30), 20)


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


def test_a_writer_does_not_wait_for_itself(index):
    with pytest.raises(TimeoutError, match="locked by the call within which"):
        index.remove("r0", progress=lambda *_: index.remove("r1"))
    assert len(index) == 30


def test_a_writer_does_not_wait_for_ever(index, monkeypatch):
    monkeypatch.setattr(database, "_PATIENCE", 0.3)
    with ThreadPoolExecutor(1) as pool, pytest.raises(TimeoutError, match="is locked"):
        index.remove("r0", progress=lambda *_: pool.submit(index.remove, "r1").result())


def in_a_fork(call):
    """Returns what the child's call gave or raised, as text."""
    context = multiprocessing.get_context("fork")
    results = context.SimpleQueue()

    def run():
        try:
            results.put(repr(call()))
        except pfe.Error as error:
            results.put(str(error))

    with warnings.catch_warnings(action="ignore"):
        (child := context.Process(target=run)).start()
    child.join(60)
    assert child.exitcode == 0
    return results.get()


@pytest.mark.parametrize("during", ["search", "add"])
def test_a_fork_during_another_threads_call_loses_no_row(path, data, monkeypatch, during):
    monkeypatch.setattr(index_module, "_LEAST_TABLE_BYTES", 1 << 12)
    index, inside = pfe.Index(path, memory=0), threading.Event()
    index.add(data.rows[:20])

    def pause(*_):
        if not inside.is_set():
            inside.set()
            threading.Event().wait(0.3)

    with ThreadPoolExecutor(1) as pool:
        if during == "search":
            call = pool.submit(index.search, data.keys[0], progress=pause)
        else:
            call = pool.submit(index.add, data.rows[19], replace=True, progress=pause)
        inside.wait()
        assert in_a_fork(lambda: pfe.Index(path).add(data.rows[20:25])) == "None"
        call.result()
    index.add(data.rows[25:])
    assert list(index) == sorted(data.ids)


def test_a_child_that_was_forked_within_a_call_is_told_so(index, path, data):
    answers = []
    index.remove("r0", progress=lambda *_: answers.append(in_a_fork(lambda: len(index))))
    assert "forked during a call" in answers[0]
    assert len(index) == 29


def test_what_a_child_keeps_of_its_parents_transactions(index, monkeypatch):
    monkeypatch.setattr(transactions, "_process", transactions._OpenTransactions())
    with index._reading():
        transactions._process.after_fork_in_child()
    with pytest.raises(pfe.InputError, match='the method "spawn"'):
        len(index)


def test_a_search_makes_no_file(index, path, data):
    files = []
    hits = index.search(data.keys[0], progress=lambda *_: files.extend(path.parent.iterdir()))
    assert (list(hits), set(files)) == (data.best(data.y[0]), {path})


@pytest.fixture
def old(tmp_path):
    return Path(shutil.copy(RELEASE_2 / "cosine.db", tmp_path))


def test_a_reader_of_version_1_who_cannot_write_leaves_no_file(old, monkeypatch):
    monkeypatch.setattr(os, "access", lambda *_: False)
    before, files = old.read_bytes(), []
    index, query = pfe.Index(old), pfe.load(RELEASE_2 / "cosine.query.pfe")
    with index._reading():
        files += old.parent.iterdir()
    assert (len(index.search(query, 3)[0]), "v3" in index, "v4" in index) == (3, True, False)
    with pytest.raises(PermissionError):
        index.remove("v3")
    assert (files, old.read_bytes()) == ([old], before)


def test_that_reader_starts_again_if_the_owner_writes(old, python, monkeypatch):
    monkeypatch.setattr(os, "access", lambda *_: False)
    real, calls = Store.ids, []

    def ids_after_a_change(store):
        if not calls:
            calls.append(
                python("-c", "import pfe_framework as p; p.Index('cosine.db').remove('v3')")
            )
        return real(store)

    monkeypatch.setattr(Store, "ids", ids_after_a_change)
    assert len(list(pfe.Index(old))) == 10


def test_the_first_change_upgrades_version_1_whole_or_not_at_all(old, cli):
    index, query = pfe.Index(old), pfe.load(RELEASE_2 / "cosine.query.pfe")
    ids, hits = list(index), [list(own) for own in index.search(query, 12)]
    assert "version 1" in cli("index info cosine.db").out
    with pytest.raises(pfe.InputError, match="does not have"):
        index.remove("v4")
    assert "version 1" in cli("index info cosine.db").out
    index.add(pfe.load(RELEASE_2 / "cosine.rows.pfe"), replace=True)
    assert "version 2" in cli("index info cosine.db").out
    assert [name for name in [*ids, "v4"] if name in index] == ids
    assert [list(own) for own in pfe.Index(old).search(query, 12)] == hits
    assert (old.read_bytes()[18], list(old.parent.iterdir())) == (1, [old])  # no write-ahead log


def test_an_empty_index_of_version_1_takes_rows(old):
    with closing(sqlite3.connect(old)) as file, file:
        for table in ("head", "blocks", "packs", "rows"):
            file.execute(f"DELETE FROM {table}")
    assert len(pfe.Index(old)) == 0
    pfe.Index(old).add(pfe.load(RELEASE_2 / "cosine.rows.pfe"))
    assert list(pfe.Index(old)) == ["v0", "v1"]


def test_damage_to_version_1_is_not_upgraded_away(old):
    with closing(sqlite3.connect(old)) as file, file:
        file.execute("UPDATE blocks SET partition = 5")
    with pytest.raises(pfe.FormatError, match="list of blocks"):
        pfe.Index(old).remove("v3")


def test_a_warm_search_of_version_1_reads_a_block_again(opt, old):
    indexer, master = (pfe.load(RELEASE_2 / f"cosine.{n}.pfe") for n in ("indexer", "master"))
    index = pfe.Index(old)
    index.search(indexer.query(opt, master, [1, 0], probes=2))
    hits = index.search(opt.keygen(master, [3000, 0]), 11)  # which outgrows the packs
    assert hits.scores.max() == 3000
