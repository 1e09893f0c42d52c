"""Times a call beside other libraries' calls, and checks every result."""

import math
import statistics
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from .peers import Call, Peer
from .peers import WrongResultError as WrongResultError

# A peer's longer products are scaled from one of this length, or of its `longest_product`.
_LONGEST_PRODUCT = 512
FEWEST_RUNS = 8  # for an interquartile range, so that two runs lie in each quarter
_MOST_RUNS = 1_000_000  # since the times of every run are kept


@dataclass(frozen=True)
class Figure:
    """One row of the report: one operation's times, group operations and size."""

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
    """Our best time, in milliseconds for each item."""
    peers_ms: dict[str, float] = field(default_factory=dict)
    """Each other library's time for the same work, by the library's name."""
    code_path: str = ""
    """Which of the backend's implementations ran, if it has several."""
    median_ms: float | None = None
    """The median of our times."""
    iqr_ms: float | None = None
    """The interquartile range of our times, or None with fewer than 8 runs."""
    runs: int | None = None
    """The number of timed calls."""
    cpu_ms: float | None = None
    """The median processor time of all this process's threads, in milliseconds for each item."""
    operations: dict[str, float] = field(default_factory=dict)
    """The group operations for each item, such as "g1_multiples" and "pairs". Empty if unknown."""
    sizes: dict[str, float] = field(default_factory=dict)
    """Each item's "g1", "g2", "gt", "scalar", "bytes" and "file_bytes", where known."""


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


def insist_on(verdict: object) -> None:
    """Raises unless a benchmark's check has accepted a result."""
    # NotImplemented is true, and is what `expected.__eq__` gives for another type.
    if verdict is NotImplemented or not verdict:
        raise WrongResultError("a benchmark gave a wrong result; please report this")


def interquartile_range(times: Sequence[float]) -> float | None:
    """Returns the width of the middle half of the times, or None if there are too few."""
    if len(times) < FEWEST_RUNS:
        return None
    lower, _, upper = statistics.quantiles(times, method="inclusive")
    return upper - lower


class Race(NamedTuple):
    """Times in milliseconds: of each of our runs, by the clock and the processor; peers' best."""

    wall: list[float]
    cpu: list[float]
    peers: dict[str, float]


@dataclass(frozen=True)
class Stopwatch:
    """Takes turns between our call and the peers' for so many seconds."""

    seconds: float
    peers: dict[str, Peer]

    def calls_for(self, work: Work) -> dict[str, list[tuple[Call, float]]]:
        """Returns each peer's calls for some work. A peer with nothing to do is left out."""
        by_peer = {name: work._calls(peer) for name, peer in self.peers.items()}
        return {name: calls for name, calls in by_peer.items() if calls}

    def race(
        self,
        call: Callable[[], Any],
        theirs: Mapping[str, Sequence[tuple[Call, float]]],
        check: Callable[[Any], object],
    ) -> Race:
        """Makes our call at least once. `theirs` is as from `calls_for`."""
        wall: list[float] = []
        cpu: list[float] = []
        bests = {name: [math.inf] * len(calls) for name, calls in theirs.items()}
        deadline = time.perf_counter() + self.seconds
        while not wall or (time.perf_counter() < deadline and len(wall) < _MOST_RUNS):
            cpu_start = time.process_time()
            ms, result = _timed(call)
            cpu.append((time.process_time() - cpu_start) * 1e3)
            wall.append(ms)
            insist_on(check(result))
            del result  # or the next run's processor time would include freeing it
            for name, calls in theirs.items():
                for i, (other, weight) in enumerate(calls):
                    for _ in range(2):  # the first try finds the caches full of our data
                        bests[name][i] = min(bests[name][i], _timed(other)[0] * weight)
        return Race(wall, cpu, {name: sum(times) for name, times in bests.items()})
