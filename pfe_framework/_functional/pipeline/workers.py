"""Where blocks are computed, if not in the caller's process."""

import collections
import contextlib
from collections.abc import Callable, Generator, Iterable, Iterator
from typing import Protocol, TypeVar

Task = TypeVar("Task")
Done = TypeVar("Done")
Kept = TypeVar("Kept")


class Workers(Protocol):
    """What `workers=` takes: other processes that compute blocks, such as a `dask.Cluster`.

    Each worker must have pfe-framework installed.
    """

    backend: str | None
    """The backend that the workers use, or None for their default."""
    threads: int
    """The number of threads for each task."""

    def map(
        self, build: Callable[[], Callable[[Task], Done]], tasks: Iterable[Task]
    ) -> Generator[Done, None, None]:
        """Yields `build()(task)` for each task, in order.

        A worker should call `build` only once. `build` and the tasks can be pickled, and may hold
        secrets.
        """


def spread(
    workers: Workers,
    build: Callable[[], Callable[[Task], Done]],
    tasks: Iterable[tuple[Kept, Task]],
) -> Generator[tuple[Kept, Done], None, None]:
    """Yields each task's outcome, beside what was kept back from the workers."""
    waiting: collections.deque[Kept] = collections.deque()

    def sent() -> Iterator[Task]:
        for kept, task in tasks:
            waiting.append(kept)
            yield task

    with contextlib.closing(workers.map(build, sent())) as outcomes:
        for outcome in outcomes:
            yield waiting.popleft(), outcome
