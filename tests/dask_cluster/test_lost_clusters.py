"""A cluster that fails gives a short error, and shows no secret."""

import contextlib
import logging
import os
import signal
import subprocess
import sys

import pytest
from distributed import Client, KilledWorker, LocalCluster

import pfe_framework as pfe
from pfe_framework import dask
from pfe_framework.dask import _cluster

pytestmark = [
    pytest.mark.slow,
    pytest.mark.xdist_group("dask"),
    pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning"),
    pytest.mark.filterwarnings("ignore::ResourceWarning"),
]
PLACE = {"protocol": "tcp", "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
SCHEDULER = f"""if True:
    import asyncio, distributed
    async def main():
        async with distributed.Scheduler(port=0, **{PLACE}) as scheduler:
            print(scheduler.address, flush=True)
            while not scheduler.tasks:
                await asyncio.sleep(0.05)
            print("busy", flush=True)
            await scheduler.finished()
    asyncio.run(main())
"""


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(_cluster, "_POLL", 0.05)


@pytest.fixture
def pair(opt):
    master = opt.setup(1)
    return opt.keygen(master, [1]), opt.encrypt(master, [[2], [3]])


@pytest.fixture
def client():
    options = {"n_workers": 1, "threads_per_worker": 1, "scheduler_port": 0, "processes": False}
    with LocalCluster(**options, **PLACE) as cluster, Client(cluster, set_as_default=False) as c:
        yield c


@pytest.fixture
def scheduler():
    """One in a process of its own, with no workers. It prints a line when it has tasks."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
    with subprocess.Popen([sys.executable, "-c", SCHEDULER], **pipes) as process:
        process.address = process.stdout.readline().strip()
        yield process
        process.kill()


def test_the_command_reports_a_lost_scheduler_in_one_line(scheduler, pair, tmp_path):
    for obj, name in zip(pair, ("k.pfe", "c.pfe"), strict=True):
        pfe.save(obj, tmp_path / name)
    line = f"-m pfe_framework decrypt k.pfe c.pfe -q -o s.csv --scheduler {scheduler.address}"
    options = {"cwd": tmp_path, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, *line.split()], **options) as command:
        scheduler.stdout.readline()
        scheduler.kill()
        lines = command.communicate(timeout=120)[1].splitlines()
    (error,) = (line for line in lines if "has no workers; waiting" not in line)
    assert error.startswith("error: the")
    assert "Dask scheduler" in error
    assert command.returncode == 1
    assert not (tmp_path / "s.csv").exists()


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGSTOP])
def test_a_scheduler_that_dies_or_freezes(scheduler, how):
    def tasks():
        yield 1
        scheduler.stdout.readline()
        os.kill(scheduler.pid, how)

    client = Client(scheduler.address, set_as_default=False)
    try:
        with pytest.raises(pfe.ClusterError, match="Dask scheduler"):
            list(dask.Cluster(client, wait=2).map(lambda: abs, tasks()))
    finally:
        scheduler.kill()
        with contextlib.suppress(Exception):
            client.close(timeout=2)


def test_a_closed_client(client, pair):
    client.close()
    with pytest.raises(pfe.ClusterError, match="is lost"):
        dask.decrypt(client, *pair)


def test_the_loss_of_every_worker_is_said_and_then_ends_the_call(client, monkeypatch):
    def tasks():
        client.cluster.scale(0)
        client.cluster.sync(client.cluster._correct_state)
        yield 1

    monkeypatch.setattr(_cluster, "_QUIET", 0)
    monkeypatch.setattr(_cluster, "_WAIT", 2)
    with (
        pytest.warns(RuntimeWarning, match="no workers; waiting up to 2 s"),
        pytest.raises(pfe.ClusterError, match="no workers for 2 s"),
    ):
        list(dask.Cluster(client).map(lambda: abs, tasks()))


def test_a_cluster_may_start_its_first_worker_late(client, pair, monkeypatch):
    client.cluster.scale(0)
    client.cluster.sync(client.cluster._correct_state)
    monkeypatch.setattr(_cluster, "_QUIET", 0)
    monkeypatch.setattr(_cluster, "warn", lambda *_: client.cluster.scale(1))
    assert dask.decrypt(client, *pair).tolist() == [2, 3]
    with pytest.raises(pfe.InputError, match="wait"):
        dask.decrypt(client, *pair, wait=0)


def test_the_window_follows_the_cluster(client):
    def scale(workers):
        client.cluster.scale(workers)
        client.cluster.sync(client.cluster._correct_state)

    taken = []

    def tasks():
        scale(3)
        client.wait_for_workers(3)
        for task in range(20):
            taken.append(task)
            yield task

    scale(0)
    done = dask.Cluster(client).map(lambda: abs, tasks())
    assert (next(done), len(taken)) == (0, 9)
    assert list(done) == list(range(1, 20))


def test_a_block_that_kills_its_workers(client, pair, monkeypatch):
    def submit(*_, **__):
        raise KilledWorker("task", None, 3)

    monkeypatch.setattr(client, "submit", submit)
    with pytest.raises(pfe.ClusterError, match="killed several"):
        dask.decrypt(client, *pair)


def test_dask_can_log_no_argument_of_a_failed_task(client, opt, tmp_path, monkeypatch, caplog):
    """Older versions log the repr of each argument."""
    shown, submit = [], client.submit

    def logged(function, *arguments, **options):
        shown.append(repr(arguments))
        return submit(function, *arguments, **options)

    monkeypatch.setattr(client, "submit", logged)
    logging.getLogger("distributed").addHandler(caplog.handler)
    try:
        with pytest.raises(pfe.PluginError, match="nope"):
            dask.encrypt(client, opt.setup(1), [[987654]], path=tmp_path / "c", backend="nope")
    finally:
        logging.getLogger("distributed").removeHandler(caplog.handler)
    assert len(shown) == 2
    for text in (*shown, caplog.text):
        assert "[987654]" not in text
        assert "PFE" not in text  # the start of a key's bytes
