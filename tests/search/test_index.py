"""An index ranks as a sort of `decrypt`'s results would, however its rows are stored."""

import pickle
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from distributed import Client
from hypothesis import given, settings
from hypothesis import strategies as st

import pfe_framework as pfe
from pfe_framework import dask, stream
from pfe_framework._core.groups import logs
from pfe_framework._jobs.search import add_and_remove, pack_decryption, packs, scan
from pfe_framework._jobs.search.pack_decryption import PackDecryptor
from pfe_framework._jobs.search.store import Store


def forbid(monkeypatch, owner, name):
    monkeypatch.setattr(owner, name, lambda *_: pytest.fail(f"{name} was called"))


@pytest.mark.parametrize("memory", [0, 8000, 1 << 20])
@pytest.mark.parametrize("packed", ["in the file", "in memory", "never"])
def test_hits_are_the_best_scores_with_ties_by_id(path, data, packed, memory):
    bounds = None if packed == "never" else data.bounds
    with pfe.Index(path, memory=memory) as index:
        index.add(data.rows, bounds=bounds if packed == "in the file" else None)
        hits = index.search(data.keys[0], k=7, bounds=bounds)
        assert list(zip(hits.ids, hits.scores, strict=True)) == data.best(data.y[0], 7)
        assert hits.scores.dtype == np.int64
        hits = index.search(data.keys, k=99, smallest=True)
        assert [list(own) for own in hits] == [data.best(y, 30, sign=1) for y in data.y]
        assert (type(hits.scores), hits.scores.shape) == (np.ndarray, (3, 30))
        assert list(hits[2][:2]) == data.best(data.y[2], 2, sign=1)
        assert bool(memory) <= index._cache.used <= memory


def test_scores_in_bounds_need_no_plain_row_and_a_warm_search_reads_none(index, data, monkeypatch):
    forbid(monkeypatch, scan.Scan, "_plain")
    assert list(index.search(data.keys[0])) == data.best(data.y[0])
    forbid(monkeypatch, Store, "read")
    assert list(index.search(data.keys[1])) == data.best(data.y[1])


def test_packs_made_in_memory_serve_narrower_bounds(path, data, monkeypatch):
    with pfe.Index(path) as index:
        index.add(data.rows)
        index.search(data.keys[0], bounds=(-30, 30))
        index.search(data.keys[0], bounds=(-50, 50))
        forbid(monkeypatch, Store, "read")
        assert list(index.search(data.keys[1], bounds=(-40, 40))) == data.best(data.y[1])


def test_a_full_cache_makes_room_for_other_partitions(path, data, monkeypatch):
    with pfe.Index(path, memory=6000) as index:
        index.add(data.rows, partitions=np.arange(30) // 8, bounds=data.bounds)
        for partition in range(4):
            index.search(data.keys[0], partitions=partition)
        forbid(monkeypatch, Store, "read")
        assert list(index.search(data.keys[1], partitions=3)) == data.best(
            data.y[1], 9, range(24, 30)
        )


@pytest.mark.parametrize("name", ["bjk", "tao", "kim", "lin", "kks", "als", "sgp"])
def test_scores_equal_those_of_decrypt(path, name):
    scheme, x = pfe.scheme(name), [[0.5, 1], [-1, 0.25], [2, 2], [1, 0], [0.5, 1]]
    master = scheme.setup(2)
    rows = scheme.encrypt(master, x, ids=range(5), scale=4)
    key = scheme.keygen(master, [[1, 0], [0, -0.3]] if name == "sgp" else [1, -0.3], scale=3)
    with pfe.Index(path) as index:
        index.add(rows, bounds=(-4, 4))
        hits = index.search(key, bounds=(-9, 9))
    scores = scheme.decrypt(key, rows)
    assert hits.ids == tuple(map(str, np.argsort(-scores, kind="stable")))
    assert hits.scores.tolist() == sorted(scores, reverse=True)


@pytest.mark.parametrize(("curve", "reader"), [("bls12-381", "portable"), ("bn254", None)])
def test_other_backends_read_the_file(path, curve, reader, monkeypatch):
    scheme = pfe.scheme("opt", curve=curve)
    master = scheme.setup(1)
    pfe.Index(path).add(scheme.encrypt(master, [[1], [3], [2]], ids=[1, 3, 2]), bounds=(0, 9))
    forbid(monkeypatch, scan.Scan, "_plain")
    hits = pfe.Index(path, backend=reader, threads=1).search(scheme.keygen(master, [2]))
    assert list(hits) == [("3", 6), ("2", 4), ("1", 2)]


EDGES = st.sampled_from([-2000, -12, -6, -5, 0, 1, 5, 6, 11, 121, 14641, 10**6])


@settings(max_examples=25)
@given(st.lists(st.one_of(st.integers(-5, 5), EDGES), min_size=1, max_size=19))
def test_scores_on_and_past_a_digits_edge_are_right(opt, tmp_path_factory, scores):
    master = opt.setup(1)
    with pfe.Index(tmp_path_factory.mktemp("edges") / "index") as index:
        ids = list(map(str, range(len(scores))))
        index.add(opt.encrypt(master, np.c_[scores], ids=ids), bounds=(-5, 5))
        hits = index.search(opt.keygen(master, [[1], [0]]), k=99)
    assert dict(list(hits[0])) == dict(zip(ids, scores, strict=True))
    assert not hits.scores[1].any()


@pytest.mark.parametrize(
    "scores", [[11, 0, 0, 0], [0, 12, -1, 0], [0, 0, -11, 1], [0, 0, 0, 0, 11, 0]]
)
def test_without_the_check_a_carry_would_go_unseen(opt, path, monkeypatch, scores):
    master = opt.setup(1)
    key, index = opt.keygen(master, [1]), pfe.Index(path)
    index.add(opt.encrypt(master, np.c_[scores], ids=range(len(scores))), bounds=(-5, 5))
    assert sorted(index.search(key).scores) == sorted(scores)
    monkeypatch.setattr(PackDecryptor, "_passes", lambda *_: True)
    assert sorted(index.search(key).scores) != sorted(scores)


def test_each_pack_has_new_weights(data):
    digits = packs.Digits(-27, 55, 3)
    first, second = (packs.Pack.of(data.rows._contents, digits) for _ in range(2))
    group = first.points.group
    assert len(first.marks) == 20
    assert not group.is_identity(first.marks - second.marks).any()


def test_packs_that_do_not_suit_a_key_are_soon_given_up(opt, path, data, monkeypatch):
    monkeypatch.setattr(add_and_remove, "BLOCK_ROWS", 2)
    tried, open_packs = [], PackDecryptor.decrypt
    monkeypatch.setattr(
        PackDecryptor, "decrypt", lambda s, some: tried.extend(some) or open_packs(s, some)
    )
    pfe.Index(path).add(data.rows, bounds=data.bounds)
    y = np.array([1000, 10_000, 100_000])
    assert list(pfe.Index(path).search(opt.keygen(data.master, y))) == data.best(y)
    assert len(tried) == 5


def test_short_blocks_are_decoded_and_checked_together(path, data, monkeypatch):
    pfe.Index(path).add(data.rows, partitions=np.r_[[0] * 8, 1:23], bounds=data.bounds)
    sizes, open_packs = [], PackDecryptor.decrypt
    monkeypatch.setattr(
        PackDecryptor, "decrypt", lambda s, p: sizes.append(len(p)) or open_packs(s, p)
    )
    assert list(pfe.Index(path).search(data.keys[0], 30)) == data.best(data.y[0], 30)
    assert sizes in ([1, 22], [8, 15])  # the long block may come first or last


def test_earlier_scores_shorten_the_search_for_later_ones(opt, path, monkeypatch):
    """All are far from the middle of the bounds, but only the first log pays for that."""
    scores, master = [60_000 + i * i % 7 for i in range(64)], opt.setup(1)
    index, distances, real = pfe.Index(path), [], pack_decryption.discrete_logs
    index.add(opt.encrypt(master, np.c_[scores], ids=range(64)), bounds=(-(2**16), 2**16 - 1))

    def spy(*arguments):
        logs, found = real(*arguments)
        distances.extend(abs(logs.ravel()) >> 17)
        return logs, found

    monkeypatch.setattr(pack_decryption, "discrete_logs", spy)
    assert index.search(opt.keygen(master, [1]), 64).scores.tolist() == sorted(scores)[::-1]
    assert len(distances) > 32
    assert max(distances[1:]) < 7 < 59_000 < distances[0]


def test_the_first_scores_size_the_table_for_the_rest(opt, path, monkeypatch):
    scores, master, sizes = [4000, -4000] * 40, opt.setup(1), []
    pfe.Index(path).add(opt.encrypt(master, np.c_[scores], ids=range(80)), bounds=(-8000, 8000))
    monkeypatch.setattr(logs, "cached_table_size", lambda base: max(sizes, default=0))
    monkeypatch.setattr(logs, "build_table", lambda base, size: sizes.append(size))
    assert pfe.Index(path).search(opt.keygen(master, [1]), 1).scores == [4000]
    guessed, seen = 41 * 500, 36 * 4000  # the products left, times the spread of their scores
    assert sizes == pytest.approx(np.sqrt([guessed * 16_001, seen * 16_001]), rel=0.05)


@pytest.mark.parametrize("bounds", [(-27, 27), None])
def test_a_miss_is_named_or_left_out(index, data, bounds):
    index.pack(bounds)
    name, top = data.best(data.y[1])[0]
    keys = pfe.concatenate([pfe.scheme("opt").keygen(data.master, [0, 0, 0]), data.keys[1]])
    with pytest.raises(pfe.OutOfRangeError, match=f"'{name}' under key 1 is not within"):
        index.search(keys, bounds=(-1000, top - 1))
    hits = index.search(keys, k=30, bounds=(-1000, top - 1), errors="mask")
    assert list(hits[1]) == data.best(data.y[1], 30)[1:]
    assert hits.scores.mask.sum(axis=1).tolist() == [0, 1]


def test_rows_come_and_go(opt, index, data, path):
    index.search(data.keys[0])
    index.remove(data.ids[:5] + data.ids[:1])
    index.remove(data.ids[29])
    pfe.Index(path).add(opt.encrypt(data.master, data.y[0] * 9, ids=data.ids[5]), replace=True)
    expected = [(data.ids[5], 9 * data.y[0] @ data.y[0]), *data.best(data.y[0], 30, range(6, 29))]
    assert list(index.search(data.keys[0], k=99)) == expected
    assert (len(index), list(index)) == (24, sorted(data.ids[5:29]))
    assert [name in index for name in (data.ids[0], data.ids[9], None)] == [False, True, False]
    assert data.rows[0].elements()["g1"][0] not in path.read_bytes()
    assert data.rows[9].elements()["g1"][0] in path.read_bytes()
    assert list(path.parent.iterdir()) == [path]
    index.remove(index)
    assert (len(index), len(index.search(data.keys[0])), index._cache.used) == (0, 0, 0)


def test_rows_added_one_at_a_time_share_blocks(path, data):
    with pfe.Index(path) as index:
        for row in data.rows:
            index.add(row, bounds=data.bounds)
        assert list(index.search(data.keys[0])) == data.best(data.y[0])
    with closing(sqlite3.connect(path)) as file:
        assert file.execute("SELECT count(*) FROM blocks").fetchone()[0] <= 6


def test_ids_stay_text(opt, path, data):
    ids = ["'); DROP TABLE rows; --", "a\0b", "a", "", "é", "007", 7, "7.0"]
    with pfe.Index(path) as index:
        index.add(opt.encrypt(data.master, np.zeros((8, 3)), ids=ids))
        index.remove([7, "a"])
        assert index.search(data.keys[0]).ids == ("", ids[0], "007", "7.0", "a\0b", "é")


def test_streams_and_lists_are_added_and_a_later_batch_replaces(opt, path, data, tmp_path):
    pfe.save(data.rows[:20], tmp_path / "rows")
    steps, stale = [], opt.encrypt(data.master, [99, 99, 99], ids=data.ids[25])
    with pfe.Index(path) as index, stream.open(tmp_path / "rows") as rows:
        batches = [stale, rows, data.rows[20:]]
        index.add(batches, replace=True, progress=lambda *step: steps.append(step))
        hits = index.search(data.keys[:2], progress=lambda *step: steps.append(step))
    assert list(hits[0]) == data.best(data.y[0])
    assert ((30, 30) in steps, steps[-1]) == (True, (60, 60))


def test_only_the_named_partitions_and_rows_of_none_are_searched(path, data):
    with pfe.Index(path) as index:
        index.add(data.rows[:28], partitions=np.arange(28) % 4, bounds=data.bounds)
        index.add(data.rows[28:])
        index.remove(data.ids[0])
        hits = index.search(data.keys[:2], k=30, partitions=[[0, 3], [9, 9]])
        among = [i for i in range(1, 30) if i % 4 in (0, 3) or i > 27]
        assert list(hits[0]) == data.best(data.y[0], 30, among)
        assert list(hits[1]) == data.best(data.y[1], 30, [28, 29])
        assert list(index.search(data.keys[0], k=30)) == data.best(data.y[0], 30, range(1, 30))


def test_a_new_index_is_empty(path, data):
    with pfe.Index(path) as index:
        index.add([])
        assert (len(index), list(index), "a" in index) == (0, [], False)
        assert index.search(data.keys).scores.shape == (3, 0)
        assert index.search(data.keys[:0]).ids == ()
        with pytest.raises(pfe.InputError, match="never had rows"):
            index.pack((0, 1))


def test_a_refused_call_changes_nothing(opt, index, data, path):
    mcfe, before, key = pfe.scheme("mcfe"), path.read_bytes(), data.keys[0]
    owned = mcfe.encrypt(mcfe.client_key(mcfe.setup([1, 1]), 0), [[1]], ids=[1])
    new, other = opt.encrypt(data.master, data.x[:2], ids=["m", "n"]), opt.setup(3)
    for call, message in (
        (lambda: index.add([new, data.rows[3]]), "has the id 'r21' already"),
        (lambda: index.add([new, new[0]]), "'m' more than once"),
        (lambda: index.add(new[[0, 0]], replace=True), "'m' more than once"),
        (lambda: index.add(opt.encrypt(data.master, data.x)), "need ids"),
        (lambda: index.add(opt.encrypt(other, [1, 2, 3], ids="m")), "different setups"),
        (lambda: index.add(opt.encrypt(data.master, [1, 2, 3], ids="m", scale=2)), "scale"),
        (lambda: index.add(data.keys), "takes ciphertexts"),
        (lambda: index.add("rows.pfe"), "takes ciphertexts"),
        (lambda: pfe.Index(path.with_name("other")).add(owned), "several owners"),
        (lambda: index.add(new, partitions=[1]), "a number for each row"),
        (lambda: index.add(new, partitions=[1, -1]), "whole numbers from 0"),
        (lambda: index.search(key, partitions=[1.5]), "whole numbers from 0"),
        (lambda: index.add([new], partitions=[1, 1]), "one plain batch"),
        (lambda: index.add(new, bounds=(1, 0)), "reversed"),
        (lambda: index.remove(["r1", "m"]), "does not have these ids: 'm'"),
        (lambda: index.search(opt.keygen(other, [1, 2, 3])), "different setups"),
        (lambda: index.search(new), "a key or a query"),
        (lambda: index.search(key, k=0), "k must be"),
        (lambda: index.search(key, errors="skip"), "errors must be"),
        (lambda: index.search(key, partitions=[[1], [2]]), "one for each"),
        (lambda: pickle.dumps(index), "cannot be pickled"),
        (lambda: pfe.Index(":memory:"), "path of a file"),
        (lambda: pfe.Index(path.parent), "not a regular file"),
        (lambda: pfe.Index(path, backend="none"), "no backend"),
    ):
        with pytest.raises(pfe.Error, match=message):
            call()
    assert path.read_bytes() == before
    index.close()
    assert "closed" in repr(index)
    with pytest.raises(pfe.InputError, match="is closed"):
        len(index)


def test_a_scan_on_dask_gives_the_same_hits(opt, index, data, path):
    y = np.array([data.y[0], data.y[1] * 3])  # some scores outgrow their digits
    keys = opt.keygen(data.master, y)
    with Client(processes=False, dashboard_address=None, n_workers=1) as client:
        hits = dask.search(client, index, keys, k=5)
        index.pack(None)
        plain = dask.search(client, path, keys, k=5, smallest=True)
    assert [list(own) for own in hits] == [data.best(one, 5) for one in y]
    assert [list(own) for own in plain] == [data.best(one, 5, sign=1) for one in y]
    assert index._cache.used == 0


@pytest.mark.parametrize("packed", [True, False])
def test_the_table_of_logs_stays_within_its_share_of_the_memory(opt, path, monkeypatch, packed):
    monkeypatch.setattr("pfe_framework._jobs.search.index._LEAST_TABLE_BYTES", 0)
    monkeypatch.setattr(logs, "_tables", {})
    master, x = opt.setup(1), np.random.default_rng(0).integers(-90_000, 90_000, (24, 1))
    with pfe.Index(path, memory=1 << 20) as index:
        rows = opt.encrypt(master, x, ids=range(len(x)))
        index.add(rows, bounds=(-90_000, 90_000) if packed else None)
        weight = 1 if packed else 20_000
        hits = index.search(opt.keygen(master, [weight]), len(x))
    assert hits.scores.tolist() == sorted(weight * x[:, 0], reverse=True)
    assert 16 * logs.cached_table_size(opt.group.generator("gt")) == 1 << 18
    assert logs.largest_table(opt.group) == opt.group.max_log_table


@pytest.mark.parametrize(("writer", "reader"), [("blst", "portable"), ("portable", "blst")])
def test_packs_with_and_without_hints_serve_every_backend(path, data, writer, reader):
    pfe.Index(path, backend=writer).add(data.rows[:16], bounds=data.bounds)
    pfe.Index(path, backend=reader).add(data.rows[16:])
    for backend in (writer, reader):
        hits = pfe.Index(path, backend=backend).search(data.keys[0], 30)
        assert list(hits) == data.best(data.y[0], 30)
