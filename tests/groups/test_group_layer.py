"""The group layer's checks, and its tables of discrete logs."""

import io
import os
import pickle
import signal
import threading

import numpy as np
import pytest

import pfe_framework as pfe
from pfe_framework import plugin
from pfe_framework._core.groups import logs


def test_tables_are_built_ahead_grow_with_use_and_are_evicted(opt, monkeypatch):
    def sizes():
        return [cached.table.size for cached in logs._tables.values()]

    monkeypatch.setattr(logs, "_tables", {})
    master = opt.setup(1)
    assert opt.decrypt(opt.keygen(master, [1]), opt.encrypt(master, [5]), bounds=(0, 2**48)) == 5
    assert sizes() == [512]
    assert opt.decrypt(opt.keygen(master, [2**15]), opt.encrypt(master, [-(2**15)])) == -(2**30)
    assert 2**13 <= sizes()[0] <= 2**16
    opt.build_table(100_000)
    assert sizes() == [100_000]

    tao = pfe.scheme("tao", backend="blst")
    monkeypatch.setattr(tao.group, "max_log_table", 150_000)
    tao.build_table(60_000, key=tao.keygen(tao.setup(1), [1]))
    assert sizes() == [60_000]
    for scheme, size in ((tao, 9), (pfe.scheme("kim"), 9), (opt, 2**24 + 1), (opt, 0)):
        with pytest.raises(pfe.InputError):
            scheme.build_table(size)


def test_ctrl_c_ends_a_long_native_call(opt, request):
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))
    G = opt.group
    p, q = (G.generator(kind).broadcast((1 << 24,)) for kind in ("g1", "g2"))  # most of an hour
    threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        G.pair((p, q))
    for worker in threading.enumerate():
        if worker.name == "pfe":
            worker.join(60)
            assert not worker.is_alive()


def test_the_group_layer_checks_its_operands(opt):
    G, other = opt.group, pfe.group("py_ecc")
    s = G.scalars([1, 2])
    p, q = G.lift("g1", s), G.lift("g2", s)
    wrong = {
        pfe.MismatchError: [
            lambda: p + q,
            lambda: p * p,
            lambda: p + 1,
            lambda: s + other.scalars([1, 2]),
            lambda: G.pair((q, p)),
            lambda: G.adopt(pfe.group("py_ecc", curve="bn254").scalars(1)),
        ],
        pfe.ShapeError: [
            lambda: s + G.scalars([1, 2, 3]),
            lambda: G.pair((p, q[:1])),
            lambda: G.combine(p, np.ones(3, np.int64)),
            lambda: G.dot(s[0], s[0]),
            lambda: s.reshape(3),
            lambda: s.broadcast((1,)),
            lambda: s[None, None, None, None],
            lambda: s @ s[0],
        ],
        pfe.InputError: [
            lambda: G.scalars([0.5]),
            lambda: G.lift("g3", s),
            lambda: G.combine(p, [1, 2]),
            lambda: pickle.dumps(s),
        ],
        IndexError: [lambda: s[2], lambda: s[0, 0]],
        MemoryError: [lambda: G.empty("gt", (2**60,))],
    }
    for error, calls in wrong.items():
        for call in calls:
            with pytest.raises(error):
                call()


def test_the_group_layer_checks_its_other_arguments(opt):
    G = opt.group
    g, zero = G.generator("gt"), G.lift("gt", G.scalars(0))
    table, logs, found = G.log_table(g, 4), np.zeros((), np.int64), np.zeros((), bool)
    for error, message, call in (
        (TypeError, "no length", lambda: len(g)),
        (pfe.ShapeError, "negative", lambda: G.empty("g1", (-1,))),
        (pfe.InputError, "number of bytes", lambda: G.random(io.BytesIO(b"short"), (1,))),
        (pfe.InputError, "at least one", G.join),
        (pfe.InputError, "at least one", G.pair),
        (pfe.InputError, "list of bytes", lambda: G.hash_to_g1(["text"], b"domain")),
        (pfe.PluginError, "bn254", lambda: pfe.group(curve="bn254").hash_to_g1([b""], b"d")),
        (pfe.FormatError, "identity", lambda: G.log_table(zero, 4)),
        (pfe.FormatError, "identity", lambda: G.log_each(g, zero, logs, found, 0, 1)),
        (pfe.MismatchError, "same base", lambda: G.log_table(g + g, 8, table)),
        (pfe.InputError, "include zero", lambda: G.log_search(table, g, logs, found, 1, 2, 0)),
        (pfe.ShapeError, "dense", lambda: G.log_search(table, g, found, found, 0, 2, 0)),
        (pfe.InputError, "2\\^48", lambda: plugin.discrete_logs(g, g, 0, 2**49)),
    ):
        with pytest.raises(error, match=message):
            call()
