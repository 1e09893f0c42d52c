"""The cells of the table of results: what is tested, and where."""

import collections
from dataclasses import dataclass, field

import pytest

import pfe_framework as pfe

from . import leaks, usage
from .subject import NO_BACKEND, all_backends

_KNOWN_FAILURE = "a check is marked as a known failure"
OF_PLUGIN = "from a plugin"
"""The name of a property of each check that a plugin brings for a scheme."""

Cell = tuple[str, ...]
"""A cell is (scheme or group layer, backend, curve), and has no curve in the leak test. A plugin's
checks that take no scheme or backend are in the cell (name of the checks,)."""


def places_of(scheme: pfe.SchemeInfo) -> list[tuple[str, str]]:
    """Returns each (backend, curve) that a scheme runs on.

    On a curve that no backend has, a scheme brings its own code, and the backend is `NO_BACKEND`.
    """
    backends = all_backends()
    paired = [(b.name, curve) for b in backends for curve in b.curves if curve in scheme.curves]
    own = [curve for curve in scheme.curves if not any(curve in b.curves for b in backends)]
    return paired + [(NO_BACKEND, curve) for curve in own]


def assign(cells: dict[pytest.Item, Cell]) -> None:
    """Puts each test's cell in its reports, which may come from another process."""
    sizes = collections.Counter(cells.values())
    for item, cell in cells.items():
        item.user_properties += [("cell", "\n".join(cell)), ("tests in cell", sizes[cell])]


@dataclass
class Tally:
    """What became of one cell's tests."""

    expected: int = 0
    passed: int = 0
    failed: int = 0
    of_plugin: int = 0
    """How many of those that passed were a plugin's."""
    idle: int = 0
    """How many of those never called the scheme."""
    skipped: list[str] = field(default_factory=list)
    """The reason why each skipped test was skipped."""

    def add(self, report: pytest.TestReport) -> None:
        if report.failed:
            self.failed += 1
        elif report.skipped:
            reason = report.longrepr[2] if isinstance(report.longrepr, tuple) else _KNOWN_FAILURE
            self.skipped.append(reason.removeprefix("Skipped: "))
        elif report.when == "call":
            properties = dict(report.user_properties)
            self.passed += 1
            if OF_PLUGIN in properties:
                self.of_plugin += 1
                self.idle += usage.CALLED not in properties

    @property
    def ran(self) -> bool:
        return self.passed > self.idle or self.failed > 0

    @property
    def state(self) -> str:
        if self.failed:
            return "FAILED"
        if any(reason.startswith(leaks.DECLARED) for reason in self.skipped):
            return "leaks"
        if not self.ran:
            return "not run"
        is_whole = self.passed + len(self.skipped) >= self.expected
        has_gap = _KNOWN_FAILURE in self.skipped or leaks.BLIND in self.skipped
        return "passed" if is_whole and not has_gap else "partly run"
