"""The pytest plugin that chooses what to test."""

import pytest

import pfe_framework as pfe


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("pfe conformance")
    group.addoption("--backend", action="append", help="test only this backend, which must run")
    group.addoption("--scheme", action="append", help="test only this scheme")


def pytest_configure(config: pytest.Config) -> None:
    """What was asked for by name must be there: it is never skipped."""
    reasons = {backend.name: backend.reason for backend in pfe.backends()}
    for name in config.getoption("backend") or ():
        if reason := reasons.get(name, "it is not registered"):
            raise pytest.UsageError(f"the backend {name} is not available: {reason}")
    for name in config.getoption("scheme") or ():
        if name not in (scheme.name for scheme in pfe.schemes()):
            raise pytest.UsageError(f"the scheme {name} is not registered")
