"""Threads share objects that are fresh from a file. Without the GIL, they truly run at once."""

import itertools
import sysconfig
from pathlib import Path

import numpy as np
import pytest

import pfe_framework as pfe
from threads import together

FROZEN = Path(__file__).with_name("release-2")
USE_EVERYTHING = """
import importlib, sys
import pfe_framework as pfe
for module in ("_cli", "benchmarks", "commands", "stream"):
    importlib.import_module(f"pfe_framework.{module}")
schemes = {info.name: pfe.scheme(info.name) for info in pfe.schemes()}
for backend in ("blst", "portable", "py_ecc"):
    opt = pfe.scheme("opt", backend)
    master = opt.setup(1)
    assert schemes["opt"].decrypt(opt.keygen(master, [2]), opt.encrypt(master, [3])) == 6
for curve in ("secp256k1", "x25519", "ed25519"):
    ecies = pfe.scheme("ecies", curve=curve, cipher="xchacha20")
    secret = ecies.keygen()
    assert ecies.decrypt(secret, ecies.encrypt(secret.public_key, b"hi")) == b"hi"
pfe.Index("index.db").add(schemes["opt"].encrypt(master, [1], ids="a"))
print(sys._is_gil_enabled())
"""


def each_of(count, call):
    """What the call gives for 0, 1, ..., in as many threads that start at the same moment."""
    numbers = list(range(count))
    return dict(together(lambda: (i := numbers.pop(), call(i)), count))


@pytest.mark.skipif(not sysconfig.get_config_var("Py_GIL_DISABLED"), reason="this Python has a GIL")
def test_nothing_turns_the_gil_on(python):
    assert python("-c", USE_EVERYTHING, env={"PYTHON_GIL": None}).stdout == "False\n"


@pytest.mark.parametrize("memory", [1 << 28, 4000], ids=["all rows kept", "few kept"])
def test_one_open_index_is_searched_and_changed(opt, tmp_path, memory):
    master, dice = opt.setup(1), np.random.default_rng(0)
    x, y = dice.integers(-9, 10, (20, 1)), dice.integers(-9, 10, (6, 1))
    rows, keys = opt.encrypt(master, x, ids=range(20)), opt.keygen(master, y)
    index = pfe.Index(tmp_path / "index.db", memory=memory)
    index.add(rows[:14], partitions=np.arange(14) % 4)

    def add_and_search(i):
        index.add(rows[14 + i])
        return dict(list(index.search(keys[i], 20, bounds=(-81, 81 * (i + 1)))))

    for i, hits in each_of(6, add_and_search).items():
        assert {*map(str, range(14)), str(14 + i)} <= {*hits}
        assert hits == {name: x[int(name)] @ y[i] for name in hits}
    assert len(index) == 20


def test_one_model_scores_for_all():
    als = pfe.scheme("als")
    model, master, keys = (
        pfe.load(FROZEN / f"linear.{n}.pfe") for n in ("model", "master", "keys")
    )
    people = [{"age": 20 + i, "income": 30, "city": "Lima"} for i in range(6)]
    scores = each_of(6, lambda i: model.decrypt(als, keys, model.encrypt(als, master, people[i])))
    assert [scores[i].tolist() for i in range(6)] == model.clear_scores(people).tolist()


@pytest.mark.parametrize("ledger_is_a_file", [True, False])
def test_one_client_signs_and_gives_each_id_to_one_thread(ledger_is_a_file):
    dmcfe = pfe.scheme("dmcfe", ledger=None if ledger_is_a_file else ":memory:")
    names = "client-2", "request", "share-2"
    client, request, share = (pfe.load(FROZEN / f"dmcfe.{name}.pfe") for name in names)

    dmcfe.enrol(client)

    def sign_and_encrypt(i):
        assert dmcfe.share(client, request, allow_disclosure=True) == share
        for name in "abcd":
            try:
                yield from dmcfe.encrypt(client, [i], ids=name).ids
            except pfe.PolicyError:
                continue

    won = each_of(6, lambda i: list(sign_and_encrypt(i))).values()
    assert sorted(itertools.chain(*won)) == list("abcd")
