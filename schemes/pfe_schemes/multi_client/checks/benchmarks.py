"""Times a round of `mcfe` or `dmcfe`, for `pfe bench`."""

import itertools
from typing import Any

import numpy as np

import pfe_framework as pfe
from pfe_framework.benchmarks import Bench, Work

from .parties import Parties

CLIENTS = 5


def run(bench: Bench) -> None:
    for n, batch in itertools.product(bench.lengths, bench.batches):
        _round(bench, n, batch)


def _round(bench: Bench, n: int, batch: int) -> None:
    """Times one round. Each call has a new scope, so that it reuses nothing from the last."""
    scopes = map(str, itertools.count())
    ids = [str(i) for i in range(batch)]
    dice = np.random.default_rng(n)
    xs = dice.integers(-3, 4, (CLIENTS, batch, n))
    y = dice.choice((-2, -1, 1, 2), CLIENTS * n)

    def set_up() -> Parties:
        new = Parties(bench.scheme.name, bench.scheme.group, [n] * CLIENTS)
        new.clients  # noqa: B018 - makes their keys
        return new

    def encrypt() -> Any:
        return parties.scheme.encrypt(parties.clients[0], xs[0], ids=ids, scope=next(scopes))

    def time_form(form: str, function: Any, expected: Any) -> None:
        def keygen() -> Any:
            return parties.key(function, scope=next(scopes), allow_disclosure=True)

        key = bench.time(f"keygen{form}", keygen, n=n)
        rows = parties.encrypt(xs, ids, scope=key.scope)
        bench.time(
            f"decrypt{form}",
            lambda: parties.scheme.decrypt(key, rows),
            check=lambda results: np.array_equal(results, expected),
            n=n,
            batch=batch,
        )

    parties = bench.time("setup", set_up, n=n)
    bench.time("encrypt", encrypt, n=n, batch=batch, work=Work(g1=2 * n))
    time_form("", y, np.hstack(list(xs)) @ y)
    time_form(", sums", pfe.Sum(), xs.sum(axis=0))
