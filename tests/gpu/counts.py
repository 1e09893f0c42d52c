"""Counts the PTX instructions of `opt` at n = 100 on the stand-in GPU, and holds them to a budget.

The stand-in has one multiprocessor, which 8 rows fill as 1,000 fill an H100. Counts are not times.
"""

import sys

import numpy as np
from budget import over_budget
from ptx import take_counts

import pfe_framework as pfe

ROWS, N = 8, 100
POINTS = ROWS * (N + 4)
BUDGET = {
    "instructions a pair, under a prepared key": 1_600_000,
    "instructions a point, to encrypt": 450_000,
    "instructions in series, for one decryption": 13_000_000,
    "allocations in a warm call": 0,
    "waits in a warm call": 9,
}


def warm(call):
    """The result and the counts of a call that has been made before."""
    call()
    take_counts()
    return call(), take_counts()


def measure():
    dice, opt = np.random.default_rng(0), pfe.scheme("opt", backend="cuda")
    x, y, master = dice.integers(-3, 4, (ROWS, N)), dice.integers(-3, 4, N), opt.setup(N)
    key = opt.keygen(master, y)
    ready = opt.prepare(key)
    ciphertexts, encrypting = warm(lambda: opt.encrypt(master, x))
    results, batch = warm(lambda: opt.decrypt(ready, ciphertexts))
    result, single = warm(lambda: opt.decrypt(key, ciphertexts[0]))
    assert (results.tolist(), result) == ((x @ y).tolist(), x[0] @ y)
    figures = [batch.executed // POINTS, encrypting.executed // POINTS, single.longest_threads]
    figures.append(max(counts.allocations for counts in (encrypting, batch, single)))
    figures.append(max(counts.waits for counts in (encrypting, batch, single)))
    return dict(zip(BUDGET, figures, strict=True))


if __name__ == "__main__":
    sys.exit(over_budget(measure(), BUDGET))
