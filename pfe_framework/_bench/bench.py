"""What `pfe bench` hands to a benchmark, and the benchmark of every functional scheme."""

import statistics
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np

from .._core.groups.batch import BatchGroup
from .._functional.construction import PartSizes
from .._functional.scheme import FunctionalScheme
from .counting import count_operations
from .measure import Figure, Stopwatch, Work, insist_on, interquartile_range
from .peers import Call
from .sizes import sizes_of

Result = TypeVar("Result")
_NOT_ZERO = -3, -2, -1, 1, 2, 3


@dataclass(frozen=True)
class Bench:
    """What a plugin's benchmark is called with: one scheme, the sizes to try, and a timer."""

    scheme: Any
    """The scheme, on the backend and with the threads that the user asked for."""
    lengths: tuple[int, ...]
    """The vector lengths that the user asked for."""
    batches: tuple[int, ...]
    """The batch sizes that the user asked for."""
    with_peers: bool
    """Whether the user wants other libraries timed too."""
    _stopwatch: Stopwatch
    figures: list[Figure] = field(default_factory=list)
    """What will be reported. `time` adds to it, and so may a benchmark that does its own timing."""

    def time(
        self,
        operation: str,
        call: Callable[[], Result],
        *,
        check: Callable[[Result], object] | None = None,
        n: int = 1,
        batch: int = 1,
        work: Work | None = None,
        peers: Mapping[str, Call] | None = None,
    ) -> Result:
        """Reports the times, group operations and size of `call`, each divided by `batch`.

        The call is timed once or more. It is then made once more, to count its operations, and that
        result is returned. A result has a size if it is a stored object, an `Array` or bytes, or a
        tuple or list of those.

        `check` must accept every result. `work` is the same job as plain group operations, which
        are timed in other libraries beside it; `peers` are other libraries' calls for it, by name.
        """
        peers = peers or {}
        theirs = self._stopwatch.calls_for(work or Work())
        if self.with_peers:
            theirs |= {name: [(other, 1.0)] for name, other in peers.items()}
        check = check or (lambda _: True)
        wall, cpu, peers_ms = self._stopwatch.race(call, theirs, check)
        for name in peers.keys() & peers_ms.keys():  # `work` is that of one item already
            peers_ms[name] /= batch
        # After the timed runs, so that no work that is done once and cached is counted.
        operations, result = count_operations(call)
        insist_on(check(result))
        group = getattr(self.scheme, "group", None)
        if not isinstance(group, BatchGroup) and not any(operations.values()):
            operations = {}  # the scheme has arithmetic of its own, which cannot be counted
        times = [ms / batch for ms in wall]
        figure = Figure(
            scheme=self.scheme.name,
            backend=group.name if group else "-",
            curve=self.scheme.curve,
            n=n,
            batch=batch,
            threads=group.threads if group else 1,
            operation=operation,
            ms=min(times),
            peers_ms=peers_ms,
            code_path=group.code_path if group else "",
            median_ms=statistics.median(times),
            iqr_ms=interquartile_range(times),
            runs=len(times),
            cpu_ms=statistics.median(cpu) / batch,
            operations=_for_each_item(operations, batch),
            sizes=_for_each_item(sizes_of(result), batch),
        )
        self.figures.append(figure)
        return result


def _for_each_item(totals: Mapping[str, int], batch: int) -> dict[str, float]:
    """Divides by the batch's size. A whole number stays an integer."""
    return {
        name: total / batch if total % batch else total // batch for name, total in totals.items()
    }


def _multiples(sizes: PartSizes) -> Work:
    """Returns the multiplications that make an item with parts of these sizes."""
    return Work(
        g1=sum(length for kind, length in sizes if kind == "g1"),
        g2=sum(length for kind, length in sizes if kind == "g2"),
    )


def time_functional(
    scheme: FunctionalScheme, n: int, batch: int, stopwatch: Stopwatch
) -> list[Figure]:
    """Times one key against a batch of ciphertexts, on entries from -3 to 3."""
    bench = Bench(scheme, (n,), (batch,), bool(stopwatch.peers), stopwatch)
    trial = bench.time("setup", lambda: scheme.trial(n))

    in_key, in_row = _multiples(trial.sizes.key), _multiples(trial.sizes.ciphertext)
    scalars = sum(length for kind, length in trial.sizes.key if kind == "scalar")
    dice = np.random.default_rng(n)
    shape = trial.function_shape
    # No vector may be zero, since some schemes warn of that.
    vectors = [dice.choice(_NOT_ZERO, (batch, n))] * scheme.family.degree
    function = dice.choice(_NOT_ZERO, shape) if len(shape) == 1 else dice.integers(-3, 4, shape)
    expected = trial.evaluate(function, *vectors)

    def time_decrypt(operation: str, key: Any, rows: Any) -> None:
        bench.time(
            operation,
            lambda: scheme.decrypt(key, rows),
            check=lambda results: np.array_equal(results, expected),
            batch=batch,
            work=Work(g1=scalars, pairs=in_key.g2 + in_row.g2),
        )

    key = bench.time("keygen", lambda: scheme.keygen(trial.master, function), work=in_key)
    rows = bench.time("encrypt", lambda: trial.encrypt(*vectors), batch=batch, work=in_row)
    time_decrypt("decrypt", key, rows)
    if ready := trial.prepared():
        rows = bench.time(
            "encrypt, prepared", lambda: ready.encrypt(*vectors), batch=batch, work=in_row
        )
    time_decrypt("decrypt, prepared", scheme.prepare(key), rows)
    return [replace(figure, n=n, batch=batch) for figure in bench.figures]
