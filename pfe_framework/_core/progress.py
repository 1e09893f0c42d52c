"""Progress reports."""

import contextlib
from collections.abc import Callable, Iterator

from .errors import InputError

Progress = Callable[[int, int], object] | bool | None
"""The type of `progress=`: True for a progress bar, or a function of (done, total)."""


@contextlib.contextmanager
def bar(label: str) -> Iterator[Callable[[int, int | None], None]]:
    """Gives a function of (done, total) that draws a bar on standard error."""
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


Reporting = contextlib.AbstractContextManager[Callable[[int], None]]
_SILENT: Reporting = contextlib.nullcontext(lambda amount: None)


def reporting(progress: Progress, label: str, total: int) -> Reporting:
    """A context manager that serves a `progress=` argument.

    It gives a function to call with each amount of work that is done. Pass a `total` of 0 if it is
    not known.
    """
    return _SILENT if progress is None else _reporting(progress, label, total)


@contextlib.contextmanager
def _reporting(progress: Progress, label: str, total: int) -> Iterator[Callable[[int], None]]:
    if not (isinstance(progress, bool) or callable(progress)):
        raise InputError("progress must be True, or a function of (done, total)")
    with bar(label) if progress is True else contextlib.nullcontext(progress) as report:
        done = 0

        def advance(amount: int) -> None:
            nonlocal done
            done += amount
            if report:
                report(done, max(total, done))

        advance(0)
        yield advance
