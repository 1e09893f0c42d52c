"""A small index, whose blocks are short so that it has several."""

from types import SimpleNamespace

import numpy as np
import pytest

import pfe_framework as pfe
from pfe_framework._jobs.search import add_and_remove


@pytest.fixture(autouse=True)
def _short_blocks(monkeypatch):
    monkeypatch.setattr(add_and_remove, "BLOCK_ROWS", 8)


@pytest.fixture(scope="session")
def data(opt):
    """30 rows and 3 keys, whose scores are within `bounds`, and often equal."""
    dice, master = np.random.default_rng(3), opt.setup(3)
    x, y = dice.integers(-3, 4, (30, 3)), dice.integers(-3, 4, (3, 3))
    ids = [f"r{7 * i % 30}" for i in range(30)]
    rows, keys = opt.encrypt(master, x, ids=ids), opt.keygen(master, y)

    def best(y, k=10, among=range(30), sign=-1):
        hits = [(ids[i], int(x[i] @ y)) for i in among]
        return sorted(hits, key=lambda hit: (sign * hit[1], hit[0]))[:k]

    return SimpleNamespace(
        master=master, x=x, y=y, ids=ids, rows=rows, keys=keys, bounds=(-27, 27), best=best
    )


@pytest.fixture
def path(tmp_path):
    return tmp_path / "index #1?.db"


@pytest.fixture
def index(path, data):
    """With packs in its file."""
    with pfe.Index(path) as opened:
        opened.add(data.rows, bounds=data.bounds)
        yield opened
