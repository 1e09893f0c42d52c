"""The row that this plugin adds to `pfe bench`."""

import itertools

import numpy as np

from pfe_framework.benchmarks import Bench

from . import distance_from


def run(bench: Bench) -> None:
    for n, batch in itertools.product(bench.lengths, bench.batches):
        if n > 1:
            _time(bench, n, batch)


def _time(bench: Bench, n: int, batch: int) -> None:
    scheme, master = bench.scheme, bench.scheme.setup(n)
    key = scheme.keygen(master, distance_from([2] * (n - 1)))
    rows = scheme.encrypt(master.public_key, np.ones((batch, n), np.int64))
    bench.time(
        "distance",
        lambda: scheme.decrypt(key, rows),
        check=lambda results: results.tolist() == [n - 1] * batch,
        n=n,
        batch=batch,
    )
