"""The conformance suite catches plugins that are wrong on purpose."""

import re
import shutil
import subprocess
from pathlib import Path
from unittest import mock

import pytest

from faulty_plugins import registering
from pfe_framework.plugin import BackendPlugin

pytestmark = pytest.mark.slow


@pytest.fixture
def run(python, site, tmp_path):
    """`pfe` with the faulty plugins installed. `only` picks tests by name."""
    env = site(a="faulty_plugins", b="no_such_module", c="multi_client")
    for module in ("faulty_plugins.py", "stock_blst.py", "multi_client.py"):
        shutil.copy(Path(__file__).parents[1] / module, tmp_path / "site")

    def run(line, only=None):
        more = {"PYTEST_ADDOPTS": only and f"-k '{only}'"}
        return python("-m", "pfe_framework", *line.split(), env=env | more, check=False)

    return run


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
    done = run(f"conformance --backend {backend} -n 0", "test_1_ or test_2_")
    assert done.returncode == 1
    assert re.search(f"^FAILED .*{caught_by}", done.stdout, re.MULTILINE)
    assert cell(done.stdout, "groups", backend) == "FAILED"
    assert cell(done.stdout, "groups", "blst") == cell(done.stdout, "opt", backend) == "not run"


def test_faulty_schemes_are_caught(run):
    schemes = "--scheme stale --scheme halves --scheme opt"
    only = "test_6_ or a_negative_result or (hide and repeated and zero)"
    done = run(f"conformance --backend blst --backend exponents {schemes} -n 0", only)
    assert done.returncode == 1
    assert re.search(r"^FAILED .*test_no_two_ciphertexts_share.*stale", done.stdout, re.MULTILINE)
    states = {s: [cell(done.stdout, s, c) for c in ("blst", "leak")] for s in schemes.split()[1::2]}
    assert states == {
        "stale": ["FAILED", "FAILED"],
        "halves": ["partly run", "FAILED"],  # it decrypts perfectly well
        "opt": ["partly run", "partly run"],
    }


def test_what_is_asked_for_must_be_there(run):
    for option in ("--backend nope", "--scheme nope"):
        assert "nope is not" in run(f"conformance {option} -n 0").stderr
    listing = run("backends")
    assert listing.returncode == 0
    assert "plugin b (no_such_module): it failed to load" in listing.stderr


@pytest.mark.parametrize(
    ("options", "only", "missed"),
    [
        (
            "--scheme unchecked --scheme opt --backend blst -n 2",
            "identity_is_recognised",
            ["scheme unchecked", "scheme opt"],
        ),
        (
            "--scheme opt --scheme swe --scheme confessing --backend exponents -n 0",
            "length_one or confessing",
            ["scheme swe", "scheme confessing"],
        ),
        ("--scheme ecies --backend exponents -n 0", "randomness", ["backend exponents"]),
    ],
)
def test_a_run_fails_if_something_asked_for_did_not_run(run, options, only, missed):
    done = run(f"conformance {options}", only)
    assert done.returncode == 1
    assert re.findall("^ERROR: no check of the (.*) ran$", done.stdout, re.MULTILINE) == missed
    assert "FAILED" not in done.stdout


def test_a_run_in_which_all_was_skipped_fails(run):
    done = run("conformance -n 0", "confessing and test_leaks")
    assert (done.returncode, "ERROR: no check ran" in done.stdout) == (1, True)


def test_the_table_says_passed_only_of_what_passed(run):
    done = run("conformance --scheme kim --scheme als --backend exponents -n 2")
    assert done.returncode == 0
    assert [cell(done.stdout, name, "leak") for name in ("kim", "als")] == ["leaks", "passed"]
    assert "Skipped for kim: the scheme says so itself: kim shows a zero vector" in done.stdout
    assert "Not checked: plugin b (no_such_module)" in done.stdout


def test_a_filtered_run_is_shown_as_partly_run(run):
    done = run("conformance --scheme opt --backend blst -n 0", "length_one")
    assert (done.returncode, cell(done.stdout, "opt", "blst")) == (0, "partly run")


def test_keys_that_repeat_are_caught(run):
    schemes = "--scheme pythons_random --scheme stale_keys"
    done = run(f"conformance {schemes} --backend blst -n 0", "seeding or never_repeat")
    assert re.findall(r"^FAILED \S*::(\S+)", done.stdout, re.MULTILINE) == [
        "test_seeding_python_or_numpy_has_no_effect[pythons_random-blst-bls12-381]",
        "test_keys_that_hide_their_function_never_repeat[stale_keys-blst-bls12-381]",
    ]


def test_a_plaintext_in_a_scalar_part_is_caught(run):
    done = run("conformance --scheme with_more --backend exponents -n 0", "counts")
    assert (done.returncode, cell(done.stdout, "with_more", "leak")) == (1, "FAILED")
    assert "an observer can tell the two worlds apart" in done.stdout


def test_a_new_family_gets_the_checks_and_the_benchmark(run):
    done = run("conformance --scheme clients --backend blst --backend exponents -n 0", "clients")
    assert [cell(done.stdout, "clients", c) for c in ("blst", "leak")] == ["passed", "passed"]
    assert done.returncode == 0
    done = run("bench --scheme clients --length 3 --batch 2 --seconds 0")
    assert (done.returncode, "decrypt, prepared" in done.stdout) == (0, True)


def test_the_built_in_plugins_bring_their_checks(run):
    schemes = "--scheme swe --scheme timelock --scheme ecies --scheme trustees"
    done = run(f"conformance {schemes} --backend blst -n 0", "test_plugins")
    assert (
        cell(done.stdout, "timelock", "blst") == cell(done.stdout, "trustees", "blst") == "passed"
    )
    assert (done.returncode, cell(done.stdout, "swe", "blst")) == (0, "passed")
    assert "secp256k1 passed, x25519 passed, ed25519 passed" in done.stdout


def test_the_schemes_for_many_owners_bring_their_checks_and_leave_no_ledger(
    run, monkeypatch, tmp_path
):
    monkeypatch.setenv("PFE_LEDGER", str(tmp_path / "ledger"))
    line = "conformance --scheme mcfe --scheme dmcfe --backend blst --backend exponents -n 0"
    done = run(line, "mcfe and (split or not owners-leaks)")  # nox plays all the leak scenes
    assert (done.returncode, "Skipped" in done.stdout) == (0, False)
    for scheme in ("mcfe", "dmcfe"):
        assert cell(done.stdout, scheme, "blst") == "passed"
        assert cell(done.stdout, scheme, "leak") == "partly run"
    assert not (tmp_path / "ledger").exists()


def test_the_suite_runs_under_pytest_itself(python):
    options = "-p pfe_conformance.options --backend blst --collect-only -q --pyargs pfe_conformance"
    collected = python("-m", "pytest", *options.split()).stdout
    assert collected.count("test_known_answers[swe-blst-bls12-381]") == 1


def test_broken_checks_fail_the_run_and_the_others_still_run(python, site, tmp_path):
    sources = {
        "wrong": "def test_a_sum():\n    assert 1 + 1 == 3",
        "right": "def test_right(G):\n    assert G.name == 'blst'",
        "exits": "raise SystemExit",
        "empty": "def check_misnamed(): pass",
    }
    env = site(checks="checks")
    for name, source in sources.items():
        (tmp_path / "site" / f"checks_{name}.py").write_text(source)
    (tmp_path / "site" / "checks.py").write_text(
        "from pfe_framework.plugin import *\nPFE_INTERFACE = 1\n@hookimpl\n"
        "def pfe_register_conformance():\n"
        f"    return [ConformancePlugin(name, 'checks_' + name) for name in {list(sources)}]"
    )
    env["PYTEST_ADDOPTS"] = "-k 'test_a_sum or test_right'"
    line = "-m pfe_framework conformance --backend blst -n 0"
    done = python(*line.split(), env=env, check=False)
    assert done.returncode == 1
    for text in (
        "the checks exits (checks_exits) failed to load (SystemExit",
        "the checks empty (checks_empty) have no test",
        "assert (1 + 1) == 3",
        "Checks of wrong: FAILED",
        "1 failed, 1 passed",
    ):
        assert text in done.stdout


def test_a_backend_may_limit_the_workers(install, cli, monkeypatch):
    def limited(name, **options):
        return BackendPlugin(name, "", ("bls12-381",), print, most_processes=1, **options)

    install(few=registering(backends=[limited("few"), limited("absent", obstacle=lambda: "no")]))
    monkeypatch.setattr(
        subprocess, "run", started := mock.Mock(return_value=mock.Mock(returncode=0))
    )
    for options, workers in (
        ("", "1"),
        ("--backend few -n 3", "3"),
        ("--backend blst --backend absent", "auto"),
    ):
        cli(f"conformance {options}")
        (command,) = started.call_args.args
        assert command[command.index("-n") + 1] == workers
