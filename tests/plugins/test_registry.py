"""Choosing backends, and plugins that misbehave."""

import sys
import types
from importlib.metadata import EntryPoint, entry_points

import pytest

import pfe_framework as pfe
from pfe_framework._plugins import backends
from pfe_framework._plugins.registry import Registry
from pfe_framework._plugins.registry import registry as installed
from pfe_framework.plugin import BackendPlugin, SchemePlugin, hookimpl


@pytest.fixture
def install(monkeypatch):
    """Registers modules with these attributes beside the built-in plugins."""

    def run(**plugins):
        points = list(entry_points(group="pfe_framework"))
        for name, attributes in plugins.items():
            if attributes is not None:
                monkeypatch.setitem(sys.modules, name, module := types.ModuleType(name))
                vars(module).update({"PFE_INTERFACE": 1} | attributes)
            points.append(EntryPoint(name, name, "pfe_framework"))
        registry = Registry(points)
        for name, value in vars(registry).items():
            monkeypatch.setattr(installed(), name, value)
        monkeypatch.setattr(backends, "_create", backends._create.__wrapped__)
        return registry

    return run


def backend(name, create=None, **options):
    plugin = BackendPlugin(name, "", ("bls12-381",), create, **options)
    return {"pfe_register_backends": hookimpl(lambda: [plugin])}


def test_the_argument_beats_the_variable_which_beats_the_default(monkeypatch):
    monkeypatch.delenv("PFE_BACKEND", raising=False)
    assert pfe.scheme("opt").backend == "blst"
    monkeypatch.setenv("PFE_BACKEND", "py_ecc")
    assert pfe.scheme("opt").backend == "py_ecc"
    assert pfe.scheme("opt", backend="blst").backend == "blst"


@pytest.mark.parametrize(
    "arguments",
    [
        {"name": "nope"},
        {"name": "opt", "backend": "nope"},
        {"name": "opt", "backend": ""},
        {"name": "opt", "curve": "nope"},
        {"name": "opt", "backend": "blst", "curve": "bn254"},
    ],
)
def test_what_was_asked_for_is_never_replaced(arguments):
    with pytest.raises(pfe.PluginError):
        pfe.scheme(**arguments)


@pytest.mark.parametrize("options", [{"threads": 0}, {"threads": 1.5}, {"bakend": "blst"}])
def test_bad_options_are_refused(options):
    with pytest.raises(pfe.InputError):
        pfe.scheme("opt", **options)


def test_falling_back_warns_once_with_the_reason(monkeypatch):
    monkeypatch.setattr(backends, "_warned", set())
    monkeypatch.setattr(
        backends, "_obstacle", lambda p: None if p.name == "py_ecc" else "no compiler"
    )
    with pytest.warns(RuntimeWarning, match="py_ecc.*blst: no compiler"):
        assert pfe.scheme("opt").backend == "py_ecc"
    assert pfe.group().name == "py_ecc"


@pytest.mark.parametrize(
    ("attributes", "problem"),
    [
        (None, "ModuleNotFoundError"),
        (backend("new") | {"PFE_INTERFACE": 2}, "PFE_INTERFACE is 2"),
        (backend("blst"), "repeats the backend name 'blst'"),
        ({}, "registers nothing"),
        ({"pfe_register_backends": hookimpl(lambda: 1 / 0)}, "ZeroDivisionError"),
        ({"pfe_register_backends": hookimpl(lambda: sys.exit(1))}, "SystemExit"),
        ({"pfe_register_schemes": hookimpl(lambda: ["opt"])}, "SchemePlugins"),
        ({"pfe_register_typo": hookimpl(lambda: [None])}, "unknown hook"),
    ],
)
def test_a_broken_plugin_is_reported_and_harms_nothing(install, attributes, problem):
    registry = install(a_broken_one=attributes)
    (reported,) = registry.problems
    assert problem in reported
    assert pfe.scheme("opt").backend == "blst"
    with pytest.raises(pfe.PluginError, match="a_broken_one"):
        pfe.group("new")


def test_two_outsiders_with_one_name_are_both_refused(install):
    install(first=backend("twin"), second=backend("twin"))
    with pytest.raises(pfe.PluginError, match="ambiguous"):
        pfe.group("twin")


def test_a_backend_that_cannot_run_says_why(install):
    install(
        first=backend("absent", obstacle=lambda: "no device"),
        second=backend("crashes", create=lambda curve, threads: 1 / 0),
    )
    absent = next(record for record in pfe.backends() if record.name == "absent")
    assert (absent.available, absent.reason) == (False, "no device")
    for name, message in (("absent", "no device"), ("crashes", "ZeroDivisionError")):
        with pytest.raises(pfe.PluginError, match=message):
            pfe.group(name)


def test_plugins_that_fail_later_are_named(install, cli, monkeypatch):
    def refuse(*_):
        raise pfe.PluginError("the device is busy")

    schemes = [SchemePlugin("odd", "odd", "", ("bls12-381",), lambda curve, group: 1 / 0)]
    schemes.append(SchemePlugin("plain", "odd", "", ("bls12-381",), lambda curve, group: object()))
    registry = install(
        first=backend("moody", obstacle=lambda: 1 / 0),
        second=backend("busy", create=refuse),
        third={"pfe_register_schemes": hookimpl(lambda: schemes)},
    )
    for call, message in (
        (lambda: pfe.group("moody"), "not available: ZeroDivisionError"),
        (lambda: pfe.group("busy"), "^the device is busy"),
        (lambda: pfe.scheme("odd"), "odd is broken"),
        (lambda: pfe.group(curve="nope"), "no curve 'nope'"),
        (lambda: pfe.scheme("opt", pfe.group(), "bn254"), "is not on bn254"),
    ):
        with pytest.raises(pfe.PluginError, match=message):
            call()
    cli("bench --scheme plain", fails="does not know the family")
    monkeypatch.setattr(registry.backends, "records", {})
    with pytest.raises(pfe.PluginError, match="no backend is available"):
        pfe.group()
