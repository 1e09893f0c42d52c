"""Secrets stay off open networks and off the workers' disks.

Every cluster here is in this process. An address elsewhere is only ever text in a mocked answer.
"""

from unittest import mock

import distributed
import pytest
from distributed import Client, LocalCluster

import pfe_framework as pfe
from pfe_framework import dask, stream
from pfe_framework.dask._network import check_private

pytestmark = [
    pytest.mark.xdist_group("dask"),
    pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning"),
]
ELSEWHERE = "tcp://192.0.2.1:8786"  # an address that is reserved for documentation


@pytest.fixture
def client(tmp_path):
    place = {"protocol": "tcp", "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    size = {"n_workers": 1, "threads_per_worker": 1, "memory_limit": "8GB"}
    options = {"scheduler_port": 0, "processes": False, "local_directory": str(tmp_path / "dask")}
    with (
        LocalCluster(**place, **size, **options) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture
def exposed(client, monkeypatch):
    """Its scheduler says that it listens on a network."""
    scheduler = client.cluster.scheduler
    identity = scheduler.identity() | {"address": ELSEWHERE}
    monkeypatch.setitem(scheduler.handlers, "identity", lambda **_: identity)
    return client


@pytest.mark.parametrize(
    "address",
    [
        "tls://192.0.2.1:8786",
        "wss://scheduler.example:8786",
        "inproc://192.0.2.1/12/1",
        "tcp://127.0.0.1:8786",
        "tcp://[::1]:8786",
        "localhost:8786",
    ],
)
def test_tls_this_process_and_loopback_are_private(address):
    assert check_private(address, "scheduler") is None


@pytest.mark.parametrize(
    "address",
    [
        ELSEWHERE,
        "192.0.2.1:8786",
        "ws://scheduler.example:8786",
        "tcp://0.0.0.0:8786",
        "tcp://:8786",
        "tcp://127.0.0.1.example:8786",
        "tcp://[2001:db8::1]:8786",
    ],
)
def test_other_addresses_are_not(address):
    with pytest.raises(pfe.PolicyError, match=r"without TLS.*allow_disclosure=True"):
        check_private(address, "scheduler")


@pytest.mark.parametrize("call", ["encrypt", "stream", "decrypt", "search"])
def test_nothing_is_sent_to_an_exposed_cluster_unless_allowed(exposed, opt, tmp_path, call):
    master, path = opt.setup(1), tmp_path / "rows.pfe"
    key, rows = opt.keygen(master, [2]), opt.encrypt(master, [[3]], ids=["a"])

    def result(**options):
        if call == "encrypt":
            dask.encrypt(exposed, master, [[3]], path=path, **options)
            return opt.decrypt(key, pfe.load(path))[0]
        if call == "stream":
            made = stream.encrypt(opt, master, [[[3]]], workers=dask.Cluster(exposed, **options))
            return opt.decrypt(key, made.whole())[0]
        if call == "decrypt":
            return dask.decrypt(exposed, key, rows, **options)[0]
        return dask.search(exposed, index, key, **options).scores[0]

    with pfe.Index(tmp_path / "index.db") as index:
        index.add(rows, bounds=(-9, 9))
        with (
            mock.patch.object(exposed, "submit") as submit,
            pytest.raises(pfe.PolicyError, match=f"scheduler at {ELSEWHERE}"),
        ):
            result()
        assert not submit.called
        assert not path.exists()
        assert result(allow_disclosure=True) == 6


def test_the_override_is_true_or_false(client):
    with pytest.raises(pfe.InputError, match="True or False"):
        dask.Cluster(client, allow_disclosure="no")


def test_a_worker_that_joins_from_a_network_stops_the_call(client, monkeypatch):
    def tasks():
        yield 1
        monkeypatch.setattr(client, "nthreads", lambda **_: {ELSEWHERE: 1})
        yield 2

    with pytest.raises(pfe.PolicyError, match=f"worker at {ELSEWHERE}"):
        list(dask.Cluster(client).map(lambda: abs, tasks()))


@pytest.fixture
def files(cli, opt):
    master = opt.setup(1)
    pfe.save(opt.keygen(master, [2]), "k.pfe")
    pfe.save(rows := opt.encrypt(master, [[21]], ids=["a"]), "c.pfe")
    with pfe.Index("x.db") as index:
        index.add(rows, bounds=(-99, 99))


@pytest.mark.usefixtures("files")
@pytest.mark.parametrize("line", ["decrypt k.pfe c.pfe", "index search x.db k.pfe"])
def test_the_commands_refuse_an_exposed_cluster_unless_allowed(exposed, cli, line):
    with mock.patch.object(distributed, "Client") as connect:
        cli(line, "--scheduler", ELSEWHERE, fails="--allow-disclosure")
    assert not connect.called
    line += f" --scheduler {exposed.scheduler.address}"
    cli(line, "-o", "out.csv", fails="--allow-disclosure")
    assert "a,42" in cli(line, "--allow-disclosure").out


def test_a_worker_spills_no_secret_in_the_clear(client, tmp_path):
    (worker,) = client.cluster.workers.values()
    secret, spilled = b"a master key" * 9, []

    async def spill():
        while worker.data.fast:
            worker.data.evict()

    def tasks():
        yield b"a plaintext"
        client.gather([distributed.Future(key, client) for key in list(client.futures)])
        client.sync(spill)
        spilled.extend(path.read_bytes() for path in tmp_path.glob("dask/**/storage/*"))
        yield b"another"

    done = dask.Cluster(client).map(lambda: lambda task: task + secret, tasks())
    assert list(done) == [b"a plaintext" + secret, b"another" + secret]
    assert len(spilled) == 2  # the function, and the first result
    for data in spilled:
        assert b"master key" not in data
        assert b"plaintext" not in data
