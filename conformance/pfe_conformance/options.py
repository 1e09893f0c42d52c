"""The pytest plugin that chooses what to test, and reports what became of it."""

import collections

import pytest

import pfe_framework as pfe

from . import exponents, results_table
from .cells import Cell, Tally
from .subject import all_backends


class _Outcomes:
    """Tallies a run's tests, and fails the run if something that was asked for did not run."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self.tallies: dict[Cell, Tally] = collections.defaultdict(Tally)
        self.omissions: list[str] = []

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        properties = dict(report.user_properties)
        if cell := properties.get("cell"):
            tally = self.tallies[tuple(str(cell).split("\n"))]
            tally.expected = int(str(properties["tests in cell"]))
            tally.add(report)

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if self._config.getoption("collectonly") or hasattr(self._config, "workerinput"):
            return
        ran = [cell for cell, tally in self.tallies.items() if tally.ran]
        for position, option in enumerate(("scheme", "backend")):
            tested = {cell[position] for cell in ran if len(cell) > 1}
            asked = dict.fromkeys(self._config.getoption(option) or ())
            self.omissions += [
                f"no check of the {option} {n} ran" for n in asked if n not in tested
            ]
        if self.tallies and not ran and not self.omissions:
            self.omissions.append("no check ran")
        if self.omissions and session.exitstatus == pytest.ExitCode.OK:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED


_OUTCOMES = pytest.StashKey[_Outcomes]()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("pfe conformance")
    group.addoption("--backend", action="append", help="test only this backend, which must run")
    group.addoption("--scheme", action="append", help="test only this scheme, which must run")


def pytest_configure(config: pytest.Config) -> None:
    """Refuses a backend or scheme that was asked for by name and is not there."""
    reasons = {backend.name: backend.reason for backend in all_backends()}
    reasons[exponents.BACKEND] = None
    for name in config.getoption("backend") or ():
        if reason := reasons.get(name, "it is not registered"):
            raise pytest.UsageError(f"the backend {name} is not available: {reason}")
    for name in config.getoption("scheme") or ():
        if name not in (scheme.name for scheme in pfe.schemes()):
            raise pytest.UsageError(f"the scheme {name} is not registered")
    config.option.continue_on_collection_errors = True  # one plugin's checks may be broken
    config.stash[_OUTCOMES] = _Outcomes(config)
    config.pluginmanager.register(config.stash[_OUTCOMES])


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter) -> None:
    results = terminalreporter.config.stash[_OUTCOMES]
    terminalreporter.section("conformance")
    for line in results_table.lines(results.tallies):
        terminalreporter.line(line)
    for omission in results.omissions:
        terminalreporter.line(f"ERROR: {omission}", red=True)
