"""The pytest plugin that chooses what to test, and draws the table of results."""

import collections

import pytest

import pfe_framework as pfe

from . import leaks as leak_test
from .subject import FUNCTIONAL, GROUP_LAYER, NO_BACKEND


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("pfe conformance")
    group.addoption("--backend", action="append", help="test only this backend, which must run")
    group.addoption("--scheme", action="append", help="test only this scheme")


def pytest_configure(config: pytest.Config) -> None:
    """What was asked for by name must be there: it is never skipped."""
    reasons = {backend.name: backend.reason for backend in pfe.backends()} | {
        leak_test.BACKEND: None
    }
    for name in config.getoption("backend") or ():
        if reason := reasons.get(name, "it is not registered"):
            raise pytest.UsageError(f"the backend {name} is not available: {reason}")
    for name in config.getoption("scheme") or ():
        if name not in (scheme.name for scheme in pfe.schemes()):
            raise pytest.UsageError(f"the scheme {name} is not registered")


def _outcomes(reporter: pytest.TerminalReporter) -> dict[tuple[str, ...], set[str]]:
    outcomes = collections.defaultdict(set)
    for outcome in ("passed", "failed", "error"):
        for report in reporter.stats.get(outcome, ()):
            if cell := dict(getattr(report, "user_properties", ())).get("cell"):
                outcomes[tuple(cell.split("\n"))].add(outcome)
    return outcomes


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter) -> None:
    """A table of scheme by backend by curve, in which only what ran can have passed."""
    outcomes = _outcomes(terminalreporter)

    def state(*cell: str) -> str:
        seen = outcomes.get(cell)
        return "not run" if not seen else "passed" if seen == {"passed"} else "FAILED"

    places = [(backend.name, curve) for backend in pfe.backends() for curve in backend.curves]
    rows = [["", *(b for b, _ in places), "leak"], ["", *(curve for _, curve in places), "test"]]
    rows.append([GROUP_LAYER, *(state(GROUP_LAYER, *place) for place in places), "-"])
    others = []
    for scheme in pfe.schemes():
        if scheme.family == "ecies":
            states = (f"{c} {state(scheme.name, NO_BACKEND, c)}" for c in scheme.curves)
            others.append(f"{scheme.name}, which uses no backend: {', '.join(states)}")
            continue
        cells = (state(scheme.name, b, c) if c in scheme.curves else "-" for b, c in places)
        leaks = state(scheme.name, leak_test.BACKEND) if scheme.family in FUNCTIONAL else "-"
        rows.append([scheme.name, *cells, leaks])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    terminalreporter.section("conformance")
    lines = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
    absent = (f"{b.name} is not available: {b.reason}" for b in pfe.backends() if not b.available)
    for line in (*lines, *others, *absent):
        terminalreporter.line(line)
