import inspect
import io
import json
import os
import subprocess
import sys
import types
import uuid
import warnings
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from types import SimpleNamespace

import hypothesis
import pytest

import pfe_framework as pfe
from pfe_framework._cli import main
from pfe_framework._core.registry import backends
from pfe_framework._core.registry.discovery import Registry
from pfe_framework._core.registry.discovery import registry as installed

ROOT = Path(__file__).parent.parent
VECTORS = Path(os.environ.get("PFE_VECTORS", ROOT.parent / "shared" / "vectors"))

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")


def pytest_make_parametrize_id(val):
    """Bytes may be random or hold a time, and every worker must give a test the same name."""
    return "bytes" if isinstance(val, bytes) else None


@pytest.fixture(scope="session", autouse=True)
def _session_ledger(tmp_path_factory):
    """No test may touch the user's own ledger, even from a fixture that outlives it."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PFE_LEDGER", str(folder := tmp_path_factory.mktemp("ledgers") / "session"))
        yield folder.parent


@pytest.fixture(autouse=True)
def ledger(_session_ledger, monkeypatch):
    """The path of a new ledger, which is this test's default."""
    monkeypatch.setenv("PFE_LEDGER", str(path := _session_ledger / uuid.uuid4().hex))
    return path


@pytest.fixture(scope="session")
def vectors():
    """Reads public test data, which is other people's and so not in this repository."""

    def read(name):
        if not (VECTORS / name).is_file():
            pytest.skip(f"{name} is not in {VECTORS}; set PFE_VECTORS")
        return json.loads((VECTORS / name).read_bytes())

    return read


@pytest.fixture(scope="session")
def opt():
    return pfe.scheme("opt", backend="blst")


@pytest.fixture(scope="session")
def sgp():
    return pfe.scheme("sgp", backend="blst")


@pytest.fixture
def python(tmp_path):
    """Runs the interpreter in an empty folder, and by default insists that it succeeds."""

    def run(*arguments, check=True, env=None, **options):
        done = subprocess.run(
            [sys.executable, *map(str, arguments)],
            env={k: v for k, v in (os.environ | (env or {})).items() if v is not None},
            **{"cwd": tmp_path, "capture_output": True, "text": True, "timeout": 300} | options,
        )
        assert not check or done.returncode == 0, done.stderr
        return done

    return run


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Runs a `pfe` command in this process, in an empty folder. `fails` is part of its message."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PFE_PASSPHRASE", raising=False)

    def run(line, *more, fails=None, stdin=b""):
        monkeypatch.setattr(sys, "argv", ["pfe", *line.split(), *map(str, more)])
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        before = {path: path.read_bytes() for path in tmp_path.iterdir() if path.is_file()}
        with pytest.raises(SystemExit) as ended, warnings.catch_warnings(action="default"):
            main()
        out, err = capsys.readouterr()
        assert bool(ended.value.code) == (fails is not None), err
        if fails is not None:
            assert fails in err
            assert not out
            assert {p: p.read_bytes() for p in tmp_path.iterdir() if p.is_file()} == before
        return SimpleNamespace(out=out, err=err)

    return run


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
        monkeypatch.setattr(backends, "_create", inspect.unwrap(backends._create))
        return registry

    return run


@pytest.fixture
def site(tmp_path):
    """Registers modules as plugins, for another process. Gives the environment for it."""

    def run(*folders, **modules):
        (info := tmp_path / "site" / "others-1.dist-info").mkdir(parents=True)
        (info / "METADATA").write_text("Metadata-Version: 2.1\nName: others\nVersion: 1\n")
        points = "".join(f"{name} = {module}\n" for name, module in modules.items())
        (info / "entry_points.txt").write_text(f"[pfe_framework]\n{points}")
        paths = info.parent, *folders, os.environ.get("PYTHONPATH")
        return {"PYTHONPATH": os.pathsep.join(map(str, filter(None, paths)))}

    return run
