"""Where blocks are computed, if not in the caller's process."""

import collections
import contextlib
from collections.abc import Callable, Generator, Iterable, Iterator
from typing import Protocol, TypeVar

Task = TypeVar("Task")
Done = TypeVar("Done")
Kept = TypeVar("Kept")


class Workers(Protocol):
    """Other processes, which have pfe-framework too. `pfe_framework.dask.Cluster` is one kind."""

    backend: str | None
    threads: int
    """For each task."""

    def map(
        self, build: Callable[[], Callable[[Task], Done]], tasks: Iterable[Task]
    ) -> Generator[Done, None, None]:
        """`build()(task)` for each task, in order. A worker should call `build` only once.

        Both can be pickled, and both may hold secrets.
        """


def spread(
    workers: Workers,
    build: Callable[[], Callable[[Task], Done]],
    tasks: Iterable[tuple[Kept, Task]],
) -> Generator[tuple[Kept, Done], None, None]:
    """Each task's outcome, beside what was kept back from the workers."""
    waiting: collections.deque[Kept] = collections.deque()

    def sent() -> Iterator[Task]:
        for kept, task in tasks:
            waiting.append(kept)
            yield task

    with contextlib.closing(workers.map(build, sent())) as outcomes:
        for outcome in outcomes:
            yield waiting.popleft(), outcome
