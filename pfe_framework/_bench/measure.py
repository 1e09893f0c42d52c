"""Times each operation of a scheme, and checks every result."""

import math
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .._functional.construction import PartSizes
from .._functional.scheme import FunctionalScheme
from .._functional.trial import Trial
from .peers import Call, Peer
from .peers import WrongResultError as WrongResultError

# A peer's longer products are scaled from one of this length, or of its `longest_product`.
_LONGEST_PRODUCT = 512
_NOT_ZERO = -3, -2, -1, 1, 2, 3


@dataclass(frozen=True)
class Figure:
    """One row of the report: the time of one operation, ours and other libraries'."""

    scheme: str
    """The scheme's name."""
    backend: str
    """The backend's name."""
    curve: str
    """The curve's name."""
    n: int
    """The length of the vectors."""
    batch: int
    """The number of items in each call."""
    threads: int
    """The number of threads."""
    operation: str
    """What was timed, such as "encrypt"."""
    ms: float
    """Our time, in milliseconds for each item."""
    peers_ms: dict[str, float] = field(default_factory=dict)
    """Each other library's time for the same work, by the library's name."""
    code_path: str = ""
    """Which of the backend's implementations ran, if it has several."""


@dataclass(frozen=True)
class Work:
    """The group operations that one item needs, so that other libraries can be timed on them."""

    g1: int = 0
    """The number of scalar multiplications in G1."""
    g2: int = 0
    """The number of scalar multiplications in G2."""
    pairs: int = 0
    """The number of pairings in one product."""

    def _calls(self, peer: Peer) -> list[tuple[Call, float]]:
        """Returns the peer's calls for this work, each with the factor for its time."""
        multiples = {1: self.g1, 2: self.g2}
        calls = [(peer.multiple(degree), float(k)) for degree, k in multiples.items() if k]
        timed_pairs = min(self.pairs, getattr(peer, "longest_product", _LONGEST_PRODUCT))
        if timed_pairs:
            calls.append((peer.pairing(timed_pairs), self.pairs / timed_pairs))
        return calls


def _timed(call: Callable[[], Any]) -> tuple[float, Any]:
    """Returns the milliseconds that a call takes, and its result."""
    start = time.perf_counter()
    result = call()
    return (time.perf_counter() - start) * 1e3, result


@dataclass(frozen=True)
class Stopwatch:
    """Takes turns between our call and the peers' for so many seconds. The best of each counts."""

    seconds: float
    peers: dict[str, Peer]

    def calls_for(self, work: Work) -> dict[str, list[tuple[Call, float]]]:
        """Returns each peer's calls for some work. A peer with nothing to do is left out."""
        by_peer = {name: work._calls(peer) for name, peer in self.peers.items()}
        return {name: calls for name, calls in by_peer.items() if calls}

    def run(
        self, call: Callable[[], Any], work: Work, check: Callable[[Any], bool] = lambda _: True
    ) -> tuple[float, dict[str, float], Any]:
        """Returns our time, each peer's time for the same work, and our last result."""
        return self.race(call, self.calls_for(work), check)

    def race(
        self,
        call: Callable[[], Any],
        theirs: Mapping[str, Sequence[tuple[Call, float]]],
        check: Callable[[Any], object],
    ) -> tuple[float, dict[str, float], Any]:
        """Returns what `run` does, given each peer's calls and the factors for their times."""
        best = math.inf
        bests = {name: [math.inf] * len(calls) for name, calls in theirs.items()}
        deadline = time.perf_counter() + self.seconds
        while best == math.inf or time.perf_counter() < deadline:
            ms, result = _timed(call)
            verdict = check(result)
            # NotImplemented is true, and is what `expected.__eq__` gives for another type.
            if verdict is NotImplemented or not verdict:
                raise WrongResultError("a benchmark gave a wrong result; please report this")
            best = min(best, ms)
            for name, calls in theirs.items():
                for i, (other, weight) in enumerate(calls):
                    for _ in range(2):  # the first try finds the caches full of our data
                        bests[name][i] = min(bests[name][i], _timed(other)[0] * weight)
        return best, {name: sum(times) for name, times in bests.items()}, result


def _multiples(sizes: PartSizes) -> Work:
    """Returns the multiplications that make an item with parts of these sizes."""
    return Work(
        g1=sum(length for kind, length in sizes if kind == "g1"),
        g2=sum(length for kind, length in sizes if kind == "g2"),
    )


def time_functional(
    scheme: FunctionalScheme, n: int, batch: int, stopwatch: Stopwatch
) -> Iterator[Figure]:
    """Times one key against a batch of ciphertexts, on entries from -3 to 3."""

    def figure(operation: str, items: int, ms: float, peers: dict[str, float]) -> Figure:
        return Figure(
            scheme=scheme.name,
            backend=scheme.backend,
            curve=scheme.curve,
            n=n,
            batch=batch,
            threads=scheme.group.threads,
            operation=operation,
            ms=ms / items,
            peers_ms=peers,
            code_path=scheme.group.code_path,
        )

    trial: Trial
    ms, peers, trial = stopwatch.run(lambda: scheme.trial(n), Work())
    yield figure("setup", 1, ms, peers)
    in_key, in_ciphertext = _multiples(trial.sizes.key), _multiples(trial.sizes.ciphertext)
    dice = np.random.default_rng(n)
    shape = trial.function_shape
    # No vector may be zero, since some schemes warn of that.
    vectors = [dice.choice(_NOT_ZERO, (batch, n))] * scheme.family.degree
    function = dice.choice(_NOT_ZERO, shape) if len(shape) == 1 else dice.integers(-3, 4, shape)
    expected = trial.evaluate(function, *vectors)

    ms, peers, key = stopwatch.run(lambda: scheme.keygen(trial.master, function), in_key)
    yield figure("keygen", 1, ms, peers)
    ms, peers, ciphertexts = stopwatch.run(lambda: trial.encrypt(*vectors), in_ciphertext)
    yield figure("encrypt", batch, ms, peers)
    pairs = Work(pairs=in_key.g2 + in_ciphertext.g2)

    def decrypt(operation: str, key: Any, ciphertexts: Any) -> Figure:
        ms, peers, _ = stopwatch.run(
            lambda: scheme.decrypt(key, ciphertexts), pairs, lambda r: np.array_equal(r, expected)
        )
        return figure(operation, batch, ms, peers)

    yield decrypt("decrypt", key, ciphertexts)
    if ready := trial.prepared():
        ms, peers, ciphertexts = stopwatch.run(lambda: ready.encrypt(*vectors), in_ciphertext)
        yield figure("encrypt, prepared", batch, ms, peers)
    yield decrypt("decrypt, prepared", scheme.prepare(key), ciphertexts)
