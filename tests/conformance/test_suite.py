"""The conformance suite catches plugins that are wrong on purpose."""

import re
import shutil
from pathlib import Path

import pytest

from pfe_conformance.leaks import distinguishable
from pfe_conformance.test_leaks import world


@pytest.fixture
def run(python, tmp_path):
    """`pfe` with the faulty plugins installed."""
    (info := tmp_path / "site" / "faulty-1.dist-info").mkdir(parents=True)
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: faulty\nVersion: 1\n")
    (info / "entry_points.txt").write_text(
        "[pfe_framework]\na = faulty_plugins\nb = no_such_module\n"
    )
    for module in ("faulty_plugins.py", "stock_blst.py"):
        shutil.copy(Path(__file__).parents[1] / module, info.parent)
    options = {"env": {"PYTHONPATH": str(info.parent)}, "check": False}
    return lambda line: python("-m", "pfe_framework", *line.split(), **options)


def cell(output, row, column):
    lines = output[output.index("= conformance =") :].splitlines()[1:]
    start = re.search(rf"\b{column}\b", lines[0]).start()
    return next(line for line in lines if line.startswith(f"{row} "))[start:].split("  ")[0]


@pytest.mark.parametrize(
    ("backend", "caught_by"),
    [
        ("other_gt", "test_the_pairing_of_the_generators"),
        ("no_identity", "test_pairing_is_bilinear_with_the_identity"),
        ("no_subgroup", "test_a_point_outside_the_subgroup"),
    ],
)
def test_a_faulty_backend_is_caught(run, backend, caught_by):
    done = run(f"conformance --backend {backend} --scheme ecies -n 0")
    assert done.returncode == 1
    assert re.search(f"^FAILED .*{caught_by}", done.stdout, re.MULTILINE)
    assert cell(done.stdout, "groups", backend) == "FAILED"
    assert cell(done.stdout, "groups", "blst") == cell(done.stdout, "opt", backend) == "not run"


def test_faulty_schemes_are_caught(run):
    schemes = "--scheme stale --scheme halves --scheme opt"
    done = run(f"conformance --backend blst --backend exponents {schemes} -n 0")
    assert done.returncode == 1
    assert re.search(r"^FAILED .*test_no_two_ciphertexts_share.*stale", done.stdout, re.MULTILINE)
    states = {s: [cell(done.stdout, s, c) for c in ("blst", "leak")] for s in schemes.split()[1::2]}
    assert states == {
        "stale": ["FAILED", "FAILED"],
        "halves": ["passed", "FAILED"],  # it decrypts perfectly well
        "opt": ["passed", "passed"],
    }


def test_what_is_asked_for_must_be_there(run):
    for option in ("--backend nope", "--scheme nope"):
        assert "nope is not" in run(f"conformance {option} -n 0").stderr
    listing = run("backends")
    assert listing.returncode == 0
    assert "plugin b (no_such_module): it failed to load" in listing.stderr


@pytest.mark.filterwarnings("ignore::pfe_framework.LeakageWarning")
def test_the_leak_test_finds_what_kim_warns_of():
    assert distinguishable(world("kim", [[1, 0]], [[0, 0]]), world("kim", [[1, 0]], [[0, 5]]))
    assert distinguishable(world("kim", [[0]], [[3]]), world("kim", [[3]], [[0]]))
