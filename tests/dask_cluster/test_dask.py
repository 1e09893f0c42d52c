"""A real cluster on loopback gives what one process gives."""

import gc
import os
import signal

import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster

import pfe_framework as pfe
from misaligned import MISALIGNED
from pfe_framework import dask, stream
from pfe_framework._functional.pipeline import decrypting, making
from pfe_framework.plugin import BatchGroup, Tiling

# Dask leaves sockets to the garbage collector when a worker dies.
pytestmark = [
    pytest.mark.slow,
    pytest.mark.xdist_group("dask"),
    pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning"),
]
X, Y = np.random.default_rng(0).integers(-9, 9, (2, 60, 3))


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=2, threads_per_worker=2, **options) as cluster,
        Client(cluster) as c,
    ):
        c.amm.stop()  # it would drop idle copies of the prepared keys
        yield c
    gc.collect()


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(BatchGroup, "tiling", Tiling(block_elements=30))


@pytest.fixture(scope="module")
def master(opt):
    return opt.setup(3)


def test_a_frame_is_matched_by_the_setups_names(client, opt, tmp_path):
    master, frame = opt.setup(3, columns=list("abc")), pd.DataFrame(X[:, ::-1], columns=list("cba"))
    dask.encrypt(client, master, frame.assign(z="text"), path=(path := tmp_path / "rows.pfe"))
    assert dask.decrypt(client, opt.keygen(master, Y[0]), path).tolist() == (X @ Y[0]).tolist()


def test_an_encoders_fingerprint_goes_with_the_rows(client, opt, master, tmp_path):
    dask.encrypt(client, master, X, path=(path := tmp_path / "rows.pfe"), encoded_by=b"a" * 16)
    same, other = (opt.keygen(master, Y[0], encoded_by=name * 16) for name in (b"a", b"b"))
    assert dask.decrypt(client, same, path).tolist() == (X @ Y[0]).tolist()
    with pytest.raises(pfe.MismatchError, match="different encoders"):
        dask.decrypt(client, other, path)


def test_results_have_the_same_values_and_shapes(client, opt, master, tmp_path):
    keys, rows = opt.keygen(master, Y / 2, scale=2), opt.encrypt(master, X, ids=map(str, range(60)))
    pfe.save(rows, tmp_path / "rows.pfe")
    assert (
        dask.decrypt(client, keys[:2], tmp_path / "rows.pfe").tolist() == (X @ Y[:2].T / 2).tolist()
    )
    assert dask.decrypt(client, keys, rows, pairwise=True).tolist() == ((X * Y).sum(1) / 2).tolist()
    assert dask.decrypt(client, keys[0], rows[1]) == X[1] @ Y[0] / 2
    assert dask.decrypt(client, keys, rows[:0]).shape == (0, 60)
    here = opt.decrypt(keys[0], rows, bounds=(0, 9), errors="mask")
    with pytest.raises(pfe.OutOfRangeError) as caught:
        dask.decrypt(client, keys[0], rows, bounds=(0, 9))
    assert caught.value.results.tolist() == here.tolist()


def test_mistakes_are_refused(client, opt, master):
    key, row = opt.keygen(master, Y[0]), opt.encrypt(master, X[0])
    for keys, rows in ((master, row), (key, key), (opt.keygen(opt.setup(3), Y[0]), row)):
        with pytest.raises(pfe.MismatchError):
            dask.decrypt(client, keys, rows)
    with pytest.raises(pfe.PluginError, match="nope"):
        dask.decrypt(client, key, row, backend="nope")
    with pytest.raises(pfe.InputError, match="Client"):
        dask.decrypt("127.0.0.1:1", key, row)


def test_each_worker_prepares_the_keys_once(client, opt, master):
    def count_preparations():
        from pfe_framework._functional import planner

        def counted(group, parts, *rest, real=planner.prepared):
            planner.calls += 1
            return real(group, parts, *rest)

        planner.calls, planner.prepared = 0, counted

    client.run(count_preparations)
    dask.decrypt(client, opt.keygen(master, Y[:2]), opt.encrypt(master, X))
    counts = client.run(lambda: __import__("pfe_framework")._functional.planner.calls)
    assert max(counts.values()) == 1


def test_workers_pack(client, opt, master, monkeypatch):
    def count_packed_rows():
        from pfe_framework._functional.pipeline.packing.one_round import PackedRound

        def counted(self, advance, real=PackedRound.run):
            results, right = real(self, advance)
            PackedRound.rows.append(int(right.sum()))
            return results, right

        PackedRound.rows, PackedRound.run = [], counted

    def packed_rows():
        from pfe_framework._functional.pipeline.packing.one_round import PackedRound

        return sum(PackedRound.rows)

    monkeypatch.setattr(BatchGroup, "tiling", Tiling(block_elements=200))
    client.run(count_packed_rows)
    x = np.tile(X // 4, (5, 1))
    x[280] *= 1000
    results = dask.decrypt(client, opt.keygen(master, Y[:2]), opt.encrypt(master, x))
    assert results.tolist() == (x @ Y[:2].T).tolist()
    assert sum(client.run(packed_rows).values()) > 150


def test_encrypting_on_the_workers(client, opt, sgp, master, tmp_path, monkeypatch):
    ids = tuple(f"r{i}" for i in range(60))
    dask.encrypt(client, master, X / 4, path=tmp_path / "c.pfe", scale=4, ids=ids)
    rows = pfe.load(tmp_path / "c.pfe")
    assert (rows.ids, len(set(rows.elements()["g1"]))) == (ids, 60 * 7)
    assert opt.decrypt(opt.keygen(master, Y[0]), rows).tolist() == (X @ Y[0] / 4).tolist()

    sent, secret = [], sgp.setup(3)
    for module in (making, decrypting):
        monkeypatch.setattr(module, "to_bytes", lambda o: sent.append(o.kind) or pfe.dumps(o))
    dask.encrypt(client, secret, X[:9], Y[:9], path=tmp_path / "c.pfe")
    results = dask.decrypt(client, sgp.keygen(secret, np.eye(3)), tmp_path / "c.pfe")
    assert results.tolist() == (X * Y)[:9].sum(axis=1).tolist()
    assert sent == ["public-key", "key", "ciphertext"]


def test_the_command_line(client, cli, opt, master):
    pfe.save(opt.keygen(master, Y[:2]), "k.pfe")
    pfe.save(opt.encrypt(master, X, ids=(f"r{i}" for i in range(60))), "c.pfe")
    there = cli("decrypt k.pfe c.pfe --scheduler", client.scheduler.address).out
    assert there == cli("decrypt k.pfe c.pfe").out


def test_the_command_line_with_several_owners(client, cli):
    mc = pfe.scheme("mcfe")
    secret, ids = mc.setup([3, 3]), [f"r{i}" for i in range(60)]
    pfe.save(mc.keygen(secret, pfe.Sum(), scope="", min_clients=2), "k.pfe")
    pfe.save(mc.encrypt(mc.client_key(secret, 0), X, ids=ids), "0.pfe")
    pfe.save(mc.encrypt(mc.client_key(secret, 1), Y[::-1], ids=ids[::-1]), "1.pfe")
    cli("decrypt k.pfe 0.pfe 1.pfe -o sums.csv --scheduler", client.scheduler.address)
    sums = np.loadtxt("sums.csv", int, delimiter=",", skiprows=1, usecols=(1, 2, 3))
    assert sums.tolist() == (X + Y).tolist()


def test_a_worker_killed_midway_changes_nothing(client, opt, master):
    before, killed = set(client.run(os.getpid).values()), []

    def kill_the_busiest(done, total):
        if done > total / 4 and not killed:
            holder = max(client.has_what().items(), key=lambda entry: len(entry[1]))[0]
            killed.append(client.run(os.getpid)[holder])
            os.kill(killed[0], signal.SIGKILL)

    keys, rows = opt.keygen(master, Y[:4]), opt.encrypt(master, X)
    results = dask.decrypt(client, keys, rows, progress=kill_the_busiest)
    assert results.tolist() == (X @ Y[:4].T).tolist()
    assert killed[0] in before
    client.wait_for_workers(2)


def test_threads_as_workers_and_the_wrong_files(opt, master, tmp_path):
    path, key = tmp_path / "c.pfe", opt.keygen(master, Y[0])
    with Client(
        processes=False,
        protocol="tcp",
        host="127.0.0.1",
        scheduler_port=0,
        dashboard_address="127.0.0.1:0",
        set_as_default=False,
    ) as client:
        dask.encrypt(client, master, X[0], path=path)
        assert dask.decrypt(client, key, path) == X[0] @ Y[0]
        pfe.save(key, path)
        with pytest.raises(pfe.MismatchError, match="not a key of opt"):
            dask.decrypt(client, key, path)
        with pytest.raises(pfe.MismatchError):
            dask.encrypt(client, key, X, path=path)
        with pytest.raises(pfe.InputError, match="takes no y"):
            dask.encrypt(client, master, X, Y, path=path)


@pytest.mark.parametrize("case", MISALIGNED)
def test_misaligned_rows_are_refused(client, sgp, tmp_path, case):
    x, y, options = MISALIGNED[case]
    with pytest.raises(pfe.MismatchError, match="order"):
        dask.encrypt(client, sgp.setup(2), x, y, path=tmp_path / "c.pfe", **options)
    assert not list(tmp_path.iterdir())


def test_encrypting_can_refuse_to_overwrite(client, master, tmp_path):
    dask.encrypt(
        client, master, X[0], path=(path := tmp_path / "c.pfe"), ids="one", overwrite=False
    )
    with pytest.raises(FileExistsError):
        dask.encrypt(client, master, X, path=path, overwrite=False)
    assert (pfe.load(path).ids, pfe.load(path).is_batch) == (("one",), False)
    dask.encrypt(client, master, X, path=path)
    assert len(pfe.load(path)) == 60


def test_a_leak_is_reported_to_the_caller(client, tmp_path):
    with pytest.warns(pfe.LeakageWarning, match="zero vector"):
        dask.encrypt(client, pfe.scheme("kim").setup(2), [[0, 0]], path=tmp_path / "c.pfe")


def test_streams_run_on_a_cluster(client, opt, master):
    workers = dask.Cluster(client)
    rows = stream.encrypt(opt, master, np.array_split(X, 4), workers=workers)
    blocks = stream.decrypt(opt, opt.keygen(master, Y[0]), rows, workers=workers)
    assert np.concatenate([block.values for block in blocks]).tolist() == (X @ Y[0]).tolist()
    with pytest.raises(pfe.MismatchError, match="expected a key"):
        dask.decrypt(client, "keys.pfe", "rows.pfe")
