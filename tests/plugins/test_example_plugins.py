"""The manual's scheme plugin, in batches, files and commands. `nox -s plugins` installs both."""

import ast
import runpy
from pathlib import Path

import pytest

import pfe_framework as pfe
from pfe_framework import plugin
from pfe_framework._plugins.registry import registry

PLUGINS = Path(__file__).parents[2] / "docs" / "plugins"
BACKENDS = [backend.name for backend in pfe.backends() if backend.available]


@pytest.fixture(autouse=True)
def als(monkeypatch):
    if "als" not in registry().schemes.records:
        (record,) = runpy.run_path(str(PLUGINS / "als" / "pfe_als.py"))["pfe_register_schemes"]()
        monkeypatch.setitem(registry().schemes.records, "als", record)


@pytest.mark.parametrize("backend", BACKENDS)
def test_on_the_command_line(cli, backend):
    cli("setup als --length 2 -o m.pfe --public p.pfe --backend", backend)
    cli("keygen m.pfe - -o k.pfe --scale 2 --backend", backend, stdin=b"1,0.5\n-1,0\n")
    cli("encrypt p.pfe - -o c.pfe --backend", backend, stdin=b"3,4\n5,6\n")
    assert cli("decrypt k.pfe c.pfe --backend", backend).out == "key_0,key_1\n5.0,-3.0\n8.0,-5.0\n"
    assert cli("decrypt k.pfe c.pfe --pairwise").out == "result\n5.0\n-5.0\n"


@pytest.mark.parametrize("path", sorted(PLUGINS.glob("*/*.py")), ids=lambda path: path.name)
def test_the_examples_use_only_public_names(path):
    public = {"pfe_framework": pfe.__all__, "pfe_framework.plugin": plugin.__all__}
    imports = [n for n in ast.walk(ast.parse(path.read_bytes())) if isinstance(n, ast.ImportFrom)]
    ours = [(n.module, alias.name) for n in imports for alias in n.names if "pfe" in n.module]
    assert ours
    assert all(name in public[module] for module, name in ours)
