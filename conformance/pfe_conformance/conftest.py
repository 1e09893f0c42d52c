"""Runs each test on every backend, curve and scheme that it applies to."""

import functools
from typing import Any

import pytest

import pfe_framework as pfe

from . import leaks
from .subject import FUNCTIONAL, GROUP_LAYER, NO_BACKEND, Subject


def _chosen(config: pytest.Config, option: str, name: str) -> bool:
    names = config.getoption(option, default=None)
    return not names or name in names


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "family(*names): the families of scheme that a test fits")


def _places_of(scheme: pfe.SchemeInfo, places: list[tuple[str, str]]) -> list[tuple[str, str]]:
    if scheme.family == "ecies":
        return [(NO_BACKEND, curve) for curve in scheme.curves]
    return [(backend, curve) for backend, curve in places if curve in scheme.curves]


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    config = metafunc.config
    places = [
        (backend.name, curve)
        for backend in pfe.backends()
        if backend.available and _chosen(config, "backend", backend.name)
        for curve in backend.curves
    ]
    if "choice" in metafunc.fixturenames:
        marker = metafunc.definition.get_closest_marker("family")
        choices = [
            (scheme.name, backend, curve)
            for scheme in pfe.schemes()
            if scheme.family in (marker.args if marker else FUNCTIONAL)
            and _chosen(config, "scheme", scheme.name)
            for backend, curve in _places_of(scheme, places)
        ]
        metafunc.parametrize("choice", choices, ids="-".join)
    elif "leaker" in metafunc.fixturenames:
        names = [s.name for s in pfe.schemes() if s.family in FUNCTIONAL]
        wanted = _chosen(config, "backend", leaks.BACKEND)
        metafunc.parametrize(
            "leaker", [n for n in names if wanted and _chosen(config, "scheme", n)]
        )
    elif "place" in metafunc.fixturenames:
        metafunc.parametrize("place", places, ids="-".join)


def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    """Drops the tests that nothing was chosen for, and notes each other's place in the table."""
    for item in list(items):
        given = getattr(getattr(item, "callspec", None), "params", {})
        if isinstance(given.get("choice"), tuple):
            item.user_properties.append(("cell", "\n".join(given["choice"])))
        elif isinstance(given.get("place"), tuple):
            item.user_properties.append(("cell", "\n".join((GROUP_LAYER, *given["place"]))))
        elif isinstance(given.get("leaker"), str):
            item.user_properties.append(("cell", f"{given['leaker']}\n{leaks.BACKEND}"))
        elif given.keys() & {"choice", "place", "leaker"}:
            items.remove(item)


@pytest.fixture
def G(place: tuple[str, str]) -> pfe.PairingGroup:
    return pfe.group(place[0], curve=place[1])


@pytest.fixture
def scheme(choice: tuple[str, str, str]) -> Any:
    name, backend, curve = choice
    return pfe.scheme(name, backend=None if backend == NO_BACKEND else backend, curve=curve)


_subject = functools.cache(Subject)


@pytest.fixture
def subject(choice: tuple[str, str, str]) -> Subject:
    """One setup at n = 2, shared among tests."""
    return _subject(*choice)
