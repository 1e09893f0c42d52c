"""Progress reports, and the tiles between them."""

import contextlib
import time
from collections.abc import Callable, Iterator

from .errors import InputError
from .limits import TILE_ELEMENTS

Progress = Callable[[int, int], object] | bool | None

_FIRST_ELEMENTS = 1024  # for each thread
_SHORT_SECONDS = 0.15


@contextlib.contextmanager
def bar(label: str) -> Iterator[Callable[[int, int | None], None]]:
    """A function of (done, total) that draws a bar on standard error."""
    from rich import progress
    from rich.console import Console

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(elapsed_when_finished=True),
    )
    with progress.Progress(*columns, console=Console(stderr=True), redirect_stdout=False) as view:
        task = view.add_task(label, total=None)
        yield lambda done, total: view.update(task, completed=done, total=total)


@contextlib.contextmanager
def reporting(progress: Progress, label: str, total: int) -> Iterator[Callable[[int], None]]:
    """For a `progress=` argument, a function to call with each amount of work that is done."""
    if not (progress is None or isinstance(progress, bool) or callable(progress)):
        raise InputError("progress must be True, or a function of (done, total)")
    with bar(label) if progress is True else contextlib.nullcontext(progress) as report:
        done = 0

        def advance(amount: int) -> None:
            nonlocal done
            done += amount
            if report:
                report(done, total)

        advance(0)
        yield advance


def tiles(rows: int, elements: int, threads: int, least: int = 1) -> Iterator[slice]:
    """Cuts rows of so many elements each into tiles, which grow until they take a moment.

    That keeps progress lively on a slow backend and a fast one busy, under the memory cap.
    """
    most = max(TILE_ELEMENTS // elements, least)
    size, start = min(max(_FIRST_ELEMENTS * threads // elements, least), most), 0
    while start < rows:
        began, end = time.perf_counter(), min(start + size, rows)
        yield slice(start, end)
        start = end
        if time.perf_counter() - began < _SHORT_SECONDS:
            size = min(2 * size, most)
