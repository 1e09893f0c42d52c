"""Times PyMIFE's counterparts of our schemes, for `pfe bench`."""

import importlib
import itertools
import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

from pfe_framework.benchmarks import Bench, Figure, WrongResultError

from .multi_client.checks.benchmarks import CLIENTS

MODULAR, LABEL = "zp-1024", b"label"


@dataclass(frozen=True)
class _Trip:
    """One round trip of PyMIFE's, in which every client's x and y are `vector`."""

    bench: Bench
    curve: str
    n: int
    repeats: int

    @property
    def vector(self) -> list[int]:
        return [i % 3 + 1 for i in range(self.n)]

    def time(self, operation: str, call: Callable[[], Any]) -> Any:
        best = math.inf
        for _ in range(self.repeats):
            start = time.perf_counter()
            result = call()
            best = min(best, (time.perf_counter() - start) * 1e3)
        figure = Figure(
            scheme=self.bench.scheme.name,
            backend="PyMIFE",
            curve=self.curve,
            n=self.n,
            batch=1,
            threads=1,
            operation=operation,
            ms=best,
        )
        self.bench.figures.append(figure)
        return result

    def decrypt(self, call: Callable[[tuple[int, int]], int], clients: int = 1) -> None:
        """Times `call(bounds)`, and checks its result."""
        result = self.time("decrypt", lambda: call((0, 10 * self.n * clients)))
        if result != clients * sum(v * v for v in self.vector):
            raise WrongResultError("PyMIFE gave a wrong result")


def _load(module: str, name: str) -> Any:
    return getattr(importlib.import_module(f"mife.{module}"), name)


def _default_group() -> Any:
    """Returns PyMIFE's default group, made here so that finding its prime is not timed as setup."""
    return _load("data.zmod", "Zmod")(_load("common", "getStrongPrime")(1024))


def _kim(trip: _Trip) -> None:
    fe = _load("single.fhiding.ddh", "FeDDH")
    x = trip.vector
    master = trip.time("setup", lambda: fe.generate(trip.n))
    key = trip.time("keygen", lambda: fe.keygen(x, master))
    ciphertext = trip.time("encrypt", lambda: fe.encrypt(x, master))
    trip.decrypt(lambda bounds: fe.decrypt(ciphertext, master.get_public_key(), key, bounds))


def _als(trip: _Trip) -> None:
    fe = _load("single.damgard", "FeDamgard")
    x = trip.vector
    group = _default_group()
    master = trip.time("setup", lambda: fe.generate(trip.n, group))
    key = trip.time("keygen", lambda: fe.keygen(x, master))
    ciphertext = trip.time("encrypt", lambda: fe.encrypt(x, master))
    trip.decrypt(lambda bounds: fe.decrypt(ciphertext, master, key, bounds))


def _mcfe(trip: _Trip) -> None:
    fe = _load("multiclient.rom.ddh", "FeDDHMultiClient")
    x = trip.vector
    group = _default_group()
    master = trip.time("setup", lambda: fe.generate(CLIENTS, trip.n, group))
    first, *others = map(master.get_enc_key, range(CLIENTS))
    rows = [trip.time("encrypt", lambda: fe.encrypt(x, LABEL, first))]
    rows += [fe.encrypt(x, LABEL, client) for client in others]
    key = trip.time("keygen", lambda: fe.keygen([x] * CLIENTS, master))
    trip.decrypt(lambda bounds: fe.decrypt(rows, LABEL, master, key, bounds), CLIENTS)


def _dmcfe(trip: _Trip) -> None:
    fe = _load("multiclient.decentralized.ddh", "FeDDHMultiClientDec")
    public = fe.generate(CLIENTS, trip.n, _default_group())
    x = trip.vector

    def set_up() -> list[Any]:
        clients = [public.generate_party(i) for i in range(CLIENTS)]
        for one, other in itertools.permutations(clients, 2):
            one.exchange(other.index, other.get_exc_public_key())
        for client in clients:
            client.generate_share()
        return clients

    clients = trip.time("setup", set_up)
    rows = [trip.time("encrypt", lambda: fe.encrypt(x, LABEL, clients[0]))]
    rows += [fe.encrypt(x, LABEL, client) for client in clients[1:]]
    shares = trip.time("keygen", lambda: [fe.keygen([x] * CLIENTS, client) for client in clients])
    trip.decrypt(lambda bounds: fe.decrypt(rows, LABEL, public, shares, bounds), CLIENTS)


# (round trip, its group, the greatest length to try, repeats). A pairing of kim takes seconds.
_COUNTERPARTS = {
    "kim": (_kim, "bn254", 10, 1),
    "als": (_als, MODULAR, 1000, 3),
    "mcfe": (_mcfe, MODULAR, 1000, 3),
    "dmcfe": (_dmcfe, MODULAR, 1000, 3),
}


def run(bench: Bench) -> None:
    """Times a round trip for each length that is small enough, if PyMIFE is installed."""
    round_trip, curve, longest, repeats = _COUNTERPARTS[bench.scheme.name]
    for n in bench.lengths:
        if n <= longest and find_spec("mife"):
            round_trip(_Trip(bench, curve, n, repeats))
