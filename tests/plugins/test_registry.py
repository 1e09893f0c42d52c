"""Choosing backends, and plugins that misbehave."""

import sys

import pytest

import pfe_framework as pfe
from faulty_plugins import registering
from pfe_framework._core.registry import backends
from pfe_framework._core.registry.schemes import any_scheme
from pfe_framework.plugin import (
    BackendPlugin,
    BenchmarkPlugin,
    CommandPlugin,
    ConformancePlugin,
    SchemePlugin,
    hookimpl,
)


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


def test_py_ecc_runs_only_when_it_is_named(monkeypatch, cli):
    stored = pfe.dumps(pfe.scheme("opt").setup(1))
    monkeypatch.delenv("PFE_BACKEND", raising=False)
    monkeypatch.setattr(
        backends, "_obstacle", lambda p: None if p.name == "py_ecc" else "no compiler"
    )
    for call in (pfe.group, lambda: pfe.scheme("swe"), lambda: pfe.loads(stored)):
        with pytest.raises(pfe.PluginError, match=r"blst: no compiler.*backend='py_ecc'"):
            call()
    cli("setup opt --length 1 -o master.pfe", fails="--backend py_ecc or PFE_BACKEND=py_ecc")
    assert pfe.scheme("opt", backend="py_ecc").backend == "py_ecc"
    monkeypatch.setenv("PFE_BACKEND", "py_ecc")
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
        (backend("new", priority="high"), "whole numbers"),
        (registering(schemes=[SchemePlugin("new", "", "", (), print)]), "a name and curves"),
        (registering(commands=[CommandPlugin("two words", "", print)]), "one word"),
        (registering(commands=[CommandPlugin("--help", "", print)]), "one word"),
        (registering(commands=[CommandPlugin("new", None, print)]), "a summary"),
        (registering(commands=[CommandPlugin("swe", "", print)]), "repeats the command name"),
        (registering(benchmarks=[BenchmarkPlugin("new", None, ("opt",))]), "a function"),
        (registering(benchmarks=[BenchmarkPlugin("new", print)]), "a tuple of schemes"),
        (registering(benchmarks=[BenchmarkPlugin("new", print, "opt")]), "a tuple of schemes"),
        (registering(conformance=[ConformancePlugin("new", sys)]), "name of a module"),
        (backend("new") | registering(commands=[print]), "CommandPlugins"),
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


def test_a_given_group_decides_the_curve():
    G = pfe.group(curve="bn254")
    assert pfe.group(G) is G
    for name in ("opt", "sgp"):
        scheme = pfe.scheme(name, backend=G)
        assert (scheme.curve, scheme.group) == ("bn254", G)
    assert pfe.scheme("ecies", backend=G).curve == "secp256k1"
    with pytest.raises(pfe.PluginError, match="swe has bls12-381, but not 'bn254'"):
        pfe.scheme("swe", backend=G)


@pytest.mark.parametrize("variable", ["blst", "nope", "cuda"])
def test_any_scheme_ignores_the_variable(monkeypatch, variable):
    monkeypatch.setenv("PFE_BACKEND", variable)
    assert any_scheme("opt", "bn254").backend == "portable"
    monkeypatch.setattr(backends, "_obstacle", lambda p: None if p.name == "py_ecc" else "absent")
    assert any_scheme("opt", "bn254").backend == "py_ecc"


def test_a_backend_is_the_default_only_by_its_priority(install, monkeypatch):
    monkeypatch.delenv("PFE_BACKEND", raising=False)
    asked, G = [], pfe.group("portable")
    install(first=backend("aloof", obstacle=lambda: asked.append(1), probe=lambda: asked.append(2)))
    assert pfe.group().name == "blst"
    assert G.hash_to_g1([b""], b"domain").group is G
    assert not asked
    install(first=backend("eager", lambda *_: G, priority=99))
    assert pfe.group() is G


def test_a_backend_with_a_caution_is_never_the_default(install, monkeypatch):
    monkeypatch.delenv("PFE_BACKEND", raising=False)
    install(first=backend("rash", priority=99, caution="is not constant-time"))
    assert pfe.group().name == "blst"


def test_listings_ask_the_probe_and_groups_the_obstacle(install):
    install(first=backend("shy", obstacle=lambda: "in here", probe=lambda: "elsewhere"))
    assert pfe.backends()[-1].reason == "elsewhere"
    with pytest.raises(pfe.PluginError, match="in here"):
        pfe.group("shy")


def test_threads_that_start_together_share_one_registry_and_one_group(python):
    code = """
import sys, threading, pfe_framework as pfe
from concurrent.futures import ThreadPoolExecutor
from pfe_framework._core.registry.discovery import registry
sys.setswitchinterval(1e-6)
barrier = threading.Barrier(8)
def start(_):
    barrier.wait()
    return registry(), pfe.group("blst")
print(len(set(ThreadPoolExecutor(8).map(start, range(8)))))
"""
    assert python("-c", code).stdout == "1\n"


def test_good_choices_come_from_the_plugins(install, cli):
    marked = [line for line in cli("schemes").out.splitlines() if "(recommended)" in line]
    assert [line.split()[0] for line in marked] == ["opt", "sgp"]
    del install().schemes.records["opt"]
    cli("demo", fails="no inner-product scheme is recommended")
