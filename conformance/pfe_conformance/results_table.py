"""The table of scheme by backend by curve, in which only what ran can have passed."""

from collections.abc import Iterator, Mapping

import pfe_framework as pfe
from pfe_framework.plugin import plugin_problems

from . import exponents
from .cells import Cell, Tally, places_of
from .subject import GROUP_LAYER, NO_BACKEND, all_backends, is_declared, is_functional


def _results(tallies: Mapping[Cell, Tally]) -> Iterator[str]:
    def state(*cell: str) -> str:
        return tallies.get(cell, Tally()).state

    places = [(backend.name, curve) for backend in all_backends() for curve in backend.curves]
    rows = [
        ["", *(backend for backend, _ in places), "leak"],
        ["", *(curve for _, curve in places), "test"],
        [GROUP_LAYER, *(state(GROUP_LAYER, backend, curve) for backend, curve in places), "-"],
    ]
    others = []
    for scheme in pfe.schemes():
        own = [curve for backend, curve in places_of(scheme) if backend == NO_BACKEND]
        if own:
            states = (f"{curve} {state(scheme.name, NO_BACKEND, curve)}" for curve in own)
            others.append(f"{scheme.name}, which uses no backend: {', '.join(states)}")
        if len(own) < len(scheme.curves):
            cells = (state(scheme.name, b, c) if c in scheme.curves else "-" for b, c in places)
            has_leak_test = is_functional(scheme, needs_trial=False) or is_declared(scheme)
            tested = has_leak_test or (scheme.name, exponents.BACKEND) in tallies
            leak = state(scheme.name, exponents.BACKEND) if tested else "-"
            rows.append([scheme.name, *cells, leak])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    yield from ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
    yield from others
    for cell in sorted(tallies):
        if len(cell) == 1:
            yield f"Checks of {cell[0]}: {tallies[cell].state}"


def _gaps(tallies: Mapping[Cell, Tally]) -> Iterator[str]:
    """Yields a line for each thing that was not checked, with the reason."""
    skips: dict[str, set[str]] = {}
    for cell, tally in tallies.items():
        for reason in tally.skipped:
            skips.setdefault(reason, set()).add(cell[0])
    for reason, names in sorted(skips.items()):
        yield f"Skipped for {', '.join(sorted(names))}: {reason}"
    passing = {cell[0] for cell, tally in tallies.items() if tally.of_plugin and tally.ran}
    by_suite = {cell[0] for cell, tally in tallies.items() if tally.passed > tally.of_plugin}
    if by_plugin_alone := sorted(passing - by_suite):
        yield f"Only checks that plugins bring ran on {', '.join(by_plugin_alone)}"
    if idle := sorted({cell[0] for cell, tally in tallies.items() if tally.idle and not tally.ran}):
        yield f"Not counted for {', '.join(idle)}: checks that never called the scheme"
    yield from (f"{b.name} is not available: {b.reason}" for b in all_backends() if not b.available)
    yield from (f"Not checked: {problem}" for problem in plugin_problems())


def lines(tallies: Mapping[Cell, Tally]) -> list[str]:
    return [*_results(tallies), *_gaps(tallies)]
