"""Runs each test on every backend, curve and scheme that it applies to."""

import functools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

import pfe_framework as pfe

from . import cells, exponents, usage
from .observer import Observer
from .plugin_checks import AllPluginChecks, PluginChecks
from .subject import GROUP_LAYER, NO_BACKEND, Subject, all_backends, is_declared, is_functional

REFERENCE = "py_ecc"


def _chosen(config: pytest.Config, option: str, name: str) -> bool:
    names = config.getoption(option, default=None)
    return not names or name in names


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "family(*names): the families of scheme that a test fits")
    config.addinivalue_line("markers", "scheme(*names): the only schemes that a test fits")
    config.addinivalue_line("markers", "declared: a test that fits every DeclaredScheme")


def pytest_pycollect_makemodule(
    module_path: Path, parent: pytest.Collector
) -> AllPluginChecks | None:
    if module_path.name != "test_plugins.py":
        return None
    return AllPluginChecks.from_parent(parent, path=module_path)


def _schemes_for(test: pytest.Item) -> list[pfe.SchemeInfo]:
    """Returns the chosen schemes that a test is for: by default, the functional ones."""
    names, families = map(test.get_closest_marker, ("scheme", "family"))
    schemes = [s for s in pfe.schemes() if _chosen(test.config, "scheme", s.name)]
    if test.get_closest_marker("declared"):
        return [s for s in schemes if is_declared(s)]
    if names:
        return [s for s in schemes if s.name in names.args]
    if families:
        return [s for s in schemes if s.family in families.args]
    return [s for s in schemes if is_functional(s)]


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    config = metafunc.config
    places = [
        (backend.name, curve)
        for backend in all_backends()
        if backend.available and _chosen(config, "backend", backend.name)
        for curve in backend.curves
    ]
    if "choice" in metafunc.fixturenames:
        choices = [
            (scheme.name, backend, curve)
            for scheme in _schemes_for(metafunc.definition)
            for backend, curve in cells.places_of(scheme)
            if backend == NO_BACKEND or (backend, curve) in places
        ]
        metafunc.parametrize("choice", choices, ids="-".join)
    elif "leaker" in metafunc.fixturenames:
        is_wanted = _chosen(config, "backend", exponents.BACKEND)
        schemes = _schemes_for(metafunc.definition) if is_wanted else []
        metafunc.parametrize("leaker", [scheme.name for scheme in schemes])
    elif "place" in metafunc.fixturenames:
        metafunc.parametrize("place", places, ids="-".join)


@pytest.hookimpl(tryfirst=True)  # before -k and the like, so that the table can tell of them
def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    """Drops the tests that nothing was chosen for, and notes each other's place in the table."""
    found: dict[pytest.Item, cells.Cell] = {}
    for item in list(items):
        given = getattr(getattr(item, "callspec", None), "params", {})
        if isinstance(given.get("choice"), tuple):
            found[item] = given["choice"]
        elif isinstance(given.get("place"), tuple):
            found[item] = GROUP_LAYER, *given["place"]
        elif isinstance(given.get("leaker"), str):
            found[item] = given["leaker"], exponents.BACKEND
        elif given.keys() & {"choice", "place", "leaker"}:
            items.remove(item)
        elif checks := item.getparent(PluginChecks):
            found[item] = (checks.name,)
    cells.assign(found)


@pytest.fixture(autouse=True)
def _watch_plugin_checks(request: pytest.FixtureRequest) -> Iterator[None]:
    given = getattr(getattr(request.node, "callspec", None), "params", {})
    name = given["choice"][0] if "choice" in given else given.get("leaker")
    with pytest.MonkeyPatch.context() as patch:
        if name and request.node.getparent(PluginChecks):
            request.node.user_properties.append((cells.OF_PLUGIN, True))
            usage.watch(request.node, name, patch)
        yield


@pytest.fixture
def G(place: tuple[str, str]) -> pfe.PairingGroup:
    return pfe.group(place[0], curve=place[1])


@pytest.fixture
def scheme(choice: tuple[str, str, str]) -> Any:
    name, backend, curve = choice
    try:
        made = pfe.scheme(name, backend=None if backend == NO_BACKEND else backend, curve=curve)
    except pfe.PluginError as error:
        if not re.search(r"needs the \S+ extra .*pip install", str(error)):  # as `require` says it
            raise
        pytest.skip(str(error))
    if backend != NO_BACKEND:
        place = getattr(made, "backend", backend), made.curve
        assert place == (backend, curve), f"{name} does not run on the group that it is given"
    return made


@pytest.fixture
def peer(choice: tuple[str, str, str]) -> str:
    """Gives the name of a backend to compare with: the reference, unless that is under test."""
    _, backend, curve = choice
    others = [b.name for b in all_backends() if b.available and curve in b.curves]
    others.remove(backend)
    if not others:
        pytest.skip(f"no other backend has {curve}")
    return REFERENCE if REFERENCE in others else others[0]


@pytest.fixture
def observer() -> Observer:
    """Gives the observer for a plugin's own leak tests, which also take `leaker`."""
    return Observer()


_subject = functools.cache(Subject)


@pytest.fixture
def subject(choice: tuple[str, str, str]) -> Subject:
    """Gives a setup at n = 2, which tests share."""
    return _subject(*choice)
