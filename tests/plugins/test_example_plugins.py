"""The manual's plugins at work. `nox -s plugins` installs them; otherwise these tests find them."""

import ast
import importlib
import json
import runpy
from pathlib import Path

import pytest

import pfe_framework as pfe
from pfe_framework._core.registry.discovery import registry

pytestmark = pytest.mark.slow

PLUGINS = Path(__file__).parents[2] / "docs" / "plugins"
PUBLIC = ["pfe_framework", *(f"pfe_framework.{m}" for m in ("plugin", "commands", "benchmarks"))]
BACKENDS = [backend.name for backend in pfe.backends() if backend.available]


@pytest.fixture(autouse=True)
def abdp(monkeypatch):
    if "abdp" not in registry().schemes.records:
        module = runpy.run_path(str(PLUGINS / "abdp" / "pfe_abdp.py"))
        (record,) = module["pfe_register_schemes"]()
        monkeypatch.setitem(registry().schemes.records, "abdp", record)


@pytest.mark.parametrize("backend", BACKENDS)
def test_on_the_command_line(cli, backend):
    cli("setup abdp --length 2 -o m.pfe --public p.pfe --backend", backend)
    cli(
        "keygen m.pfe - -o k.pfe --scale 2 --allow-disclosure --backend",
        backend,
        stdin=b"1,0.5\n-1,0\n",
    )
    cli("encrypt p.pfe - -o c.pfe --backend", backend, stdin=b"3,4\n5,6\n")
    assert cli("decrypt k.pfe c.pfe --backend", backend).out == "key_0,key_1\n5.0,-3.0\n8.0,-5.0\n"
    assert cli("decrypt k.pfe c.pfe --pairwise").out == "result\n5.0\n-5.0\n"


def test_a_command_a_benchmark_and_a_check(python, site, tmp_path):
    installed = "distance" in registry().commands.records
    env = {} if installed else site(PLUGINS / "distance", distance="pfe_distance")

    def run(line, **options):
        return python("-m", "pfe_framework", *line.split(), env=env, **options)

    assert "squared distance from a point" in run("--help").stdout
    run("setup sgp --length 3 -o m.pfe")
    run("distance m.pfe --point 3,-4 -o k.pfe")
    run("encrypt m.pfe - -o c.pfe", input="1,0,0\n1,3,-3\n")
    assert run("decrypt k.pfe c.pfe").stdout.split()[1:] == ["25", "1"]
    assert (tmp_path / "k.pfe").stat().st_mode & 0o777 == 0o600
    refused = run("distance m.pfe --point 3,-4 -o m.pfe", check=False)
    assert (refused.returncode, refused.stderr[:7]) == (1, "error: ")

    timed = json.loads(run("bench --scheme bcfg --length 3 --seconds 0 --json -").stdout)["figures"]
    assert (timed[-1]["scheme"], timed[-1]["operation"]) == ("bcfg", "distance")

    env["PYTEST_ADDOPTS"] = "-k squared_distances"
    assert "\n2 passed" in run("conformance --backend blst -n 0").stdout


@pytest.mark.parametrize("path", sorted(PLUGINS.rglob("*.py")), ids=lambda path: path.name)
def test_the_examples_use_only_public_names(path):
    tree, used, modules = ast.parse(path.read_bytes()), [], {}
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            modules |= {a.asname or a.name: a.name for a in node.names if "pfe" in a.name}
        elif isinstance(node, ast.ImportFrom) and "pfe" in (node.module or ""):
            for alias in node.names:
                if (module := f"{node.module}.{alias.name}") in PUBLIC:
                    modules[alias.asname or alias.name] = module
                else:
                    used.append((node.module, alias.name))
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute):
            assert not node.attr.startswith("_") or ast.unparse(node.value) in ("self", "super()")
            if isinstance(node.value, ast.Name) and node.value.id in modules:
                used.append((modules[node.value.id], node.attr))
    assert used
    for module, name in used:
        assert module in PUBLIC
        assert name in importlib.import_module(module).__all__
