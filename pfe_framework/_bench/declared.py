"""The benchmark of every scheme that is declared with an example."""

import collections
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from .._declared.rehearsal import Rehearsal
from .bench import Bench


def time_example(bench: Bench) -> None:
    """Times each step of the example, at each length if it reads its size."""
    for n in bench.lengths:
        start = len(bench.figures)
        if not _time_steps(bench, n).is_sized:
            bench.figures[start:] = [replace(figure, n=1) for figure in bench.figures[start:]]
            return


def _time_steps(bench: Bench, n: int) -> Rehearsal:
    seen = collections.Counter[str]()

    def timed(name: str, call: Callable[[], Any]) -> Any:
        seen[name] += 1
        return bench.time(name if seen[name] == 1 else f"{name} {seen[name]}", call, n=n)

    run = Rehearsal(bench.scheme.G, n, perform=timed)
    bench.scheme.rehearse(run)
    return run
