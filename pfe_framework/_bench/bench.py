"""What `pfe bench` hands to a plugin's benchmark."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

from .measure import Figure, Stopwatch, Work
from .peers import Call

Result = TypeVar("Result")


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
        """Reports the best time of `call`, divided by `batch`, and returns its last result.

        `check` must accept every result. `work` is the same job as plain group operations, which
        are timed in other libraries beside it; `peers` are other libraries' calls for it, by name.
        """
        peers = peers or {}
        theirs = self._stopwatch.calls_for(work or Work())
        if self.with_peers:
            theirs |= {name: [(other, 1.0)] for name, other in peers.items()}
        result: Result
        ms, peers_ms, result = self._stopwatch.race(call, theirs, check or (lambda _: True))
        for name in peers.keys() & peers_ms.keys():  # `work` is that of one item already
            peers_ms[name] /= batch
        group = getattr(self.scheme, "group", None)
        figure = Figure(
            scheme=self.scheme.name,
            backend=group.name if group else "-",
            curve=self.scheme.curve,
            n=n,
            batch=batch,
            threads=group.threads if group else 1,
            operation=operation,
            ms=ms / batch,
            peers_ms=peers_ms,
            code_path=group.code_path if group else "",
        )
        self.figures.append(figure)
        return result
