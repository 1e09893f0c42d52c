"""Release 1's example plugins work unchanged, and so does all that was made with its als."""

import pickle
import runpy
from dataclasses import replace
from pathlib import Path

import pytest

import pfe_framework as pfe
from pfe_framework._core.registry.discovery import registry
from pfe_framework.plugin import hookimpl

FOLDER = Path(__file__).parents[1] / "release-1-plugins"
MAKE = runpy.run_path(str(FOLDER / "made" / "make.py"))
RESULTS = [[0.1, 1], [-0.05, 2]]


def record_of(name, hook):
    (record,) = runpy.run_path(str(FOLDER / name / f"pfe_{name}.py"))[hook]()
    return record


def stored(curve, **options):
    paths = (FOLDER / "made").glob(f"{curve}.*.pfe")
    return {path.name.split(".")[1]: pfe.load(path, **options) for path in paths}


@pytest.mark.parametrize("curve", MAKE["CURVES"])
def test_its_files_and_pickles_open_under_the_built_in_scheme(curve):
    als, pickled = pickle.loads((FOLDER / "made" / f"{curve}.pickle").read_bytes())
    files = stored(curve)
    assert als.construction.__module__ == "pfe_schemes.inner_product.als"
    assert files == pickled == MAKE["objects"](curve)
    assert als.decrypt(files["keys"], files["ciphertexts"]).tolist() == RESULTS
    assert als.decrypt(files["keys"], als.encrypt(files["public"], [1, 2])).tolist() == [0.1, 1]


def test_the_als_plugin_harms_nothing_if_it_is_still_installed(python, site):
    env = site(FOLDER / "als", als="pfe_als")
    strict = "-Werror", "-Wignore::DeprecationWarning"  # which an old Typer draws from Click
    for line in ("--help", "schemes", "setup als -n 2 -o m.pfe"):
        assert not python(*strict, "-m", "pfe_framework", *line.split(), env=env).stderr
    script = "import sys, pfe_framework.plugin as p; print(p.plugin_problems(), [*sys.modules])"
    out = python("-c", script, env=env).stdout
    assert out.startswith("[] ")
    assert "'pfe_als'" in out


@pytest.mark.parametrize("change", [{"summary": "Mine"}, {"family": "x"}, {"curves": ("p256",)}])
def test_another_scheme_under_a_built_in_name_is_still_reported(install, change):
    other = replace(record_of("als", "pfe_register_schemes"), **change)
    (problem,) = install(mine={"pfe_register_schemes": hookimpl(lambda: [other])}).problems
    assert "repeats the scheme name 'als'" in problem


def test_the_als_plugin_itself_still_runs(monkeypatch):
    monkeypatch.setitem(registry().schemes.records, "als", record_of("als", "pfe_register_schemes"))
    als, files = pfe.scheme("als"), stored("bls12-381")
    assert als.construction.__module__ != "pfe_schemes.inner_product.als"
    assert files == MAKE["objects"]("bls12-381")
    assert als.decrypt(files["keys"], files["ciphertexts"]).tolist() == RESULTS


def test_the_mcl_plugin_still_runs(monkeypatch):
    pytest.importorskip("pymcl")
    record = record_of("mcl", "pfe_register_backends")
    monkeypatch.setitem(registry().backends.records, "mcl", record)
    als, files = pfe.scheme("als", backend="mcl"), stored("bls12-381", backend="mcl")
    assert als.decrypt(files["keys"], files["ciphertexts"]).tolist() == RESULTS
