"""`pfe bench` reports what it was asked for. Nothing here depends on a time."""

import collections
import json
import platform
import sys
from importlib.util import find_spec
from pathlib import Path
from unittest import mock
from xml.etree import ElementTree

import pytest

import pfe_framework as pfe
from faulty_plugins import registering
from pfe_framework._bench import measure, peers, report
from pfe_framework._bench.bench import time_functional
from pfe_framework._cli import main
from pfe_framework.benchmarks import Work
from pfe_framework.plugin import BackendPlugin, BenchmarkPlugin, SchemePlugin

pytestmark = pytest.mark.slow

PEERS = {"stock blst", "arkworks"} | ({"mcl"} if find_spec("pymcl") else set())


@pytest.fixture
def failing(monkeypatch, capsys):
    """Runs a short benchmark that must fail, and gives what it printed all the same."""

    def run(options):
        monkeypatch.setattr(sys, "argv", f"pfe bench --length 2 --seconds 0 {options}".split())
        with pytest.raises(SystemExit, match=r"^1$"):
            main()
        return capsys.readouterr()

    return run


def texts(svg):
    return {text.strip() for text in ElementTree.parse(svg).getroot().itertext()}


def test_table_json_and_plot(python, tmp_path):
    options = "--scheme kim --scheme sgp --length 1 --batch 3 --threads 2 --seconds 0"
    out = python("-m", "pfe_framework", "bench", *options.split(), "--json=t.json", "--plot=t.svg")
    figures = json.loads((tmp_path / "t.json").read_text())["figures"]
    assert all(f"\n{figure['operation']} " in out.stdout for figure in figures)
    ours = [figure for figure in figures if figure["backend"] == "blst"]
    assert len(ours) == 5 + 6
    assert {(f["n"], f["batch"], f["threads"]) for f in ours} == {(1, 3, 2)}
    assert set(ours[3]["peers_ms"]) == PEERS
    assert [figure["backend"] for figure in figures].count("PyMIFE") == 4
    assert {"decrypt, prepared", "as in the heading", *PEERS} <= texts(tmp_path / "t.svg")


def test_the_code_path_is_in_the_table_the_json_and_the_plot(cli, install, monkeypatch):
    added = BenchmarkPlugin("idle", lambda bench: bench.time("idle", lambda: None), ("opt",))
    install(more=registering(benchmarks=[added]))
    options = "bench --scheme opt --length 2 --seconds 0 --no-peers --json t.json --plot t.svg"
    fixed = property(lambda group: "wide $1$", lambda group, its_own: None)
    monkeypatch.setattr(type(pfe.group("blst")), "code_path", fixed)
    assert cli(options, "--backend=blst").out.startswith("opt on blst (wide $1$), bls12-381")
    figures = json.loads(Path("t.json").read_text())["figures"]
    assert {figure["code_path"] for figure in figures} == {"wide $1$"}
    assert "batch=1, threads=1, blst (wide $1$), bls12-381" in texts("t.svg")


def test_mcl_does_the_work_that_it_is_timed_for(cli):
    mcl = pytest.importorskip("pymcl")
    peer = peers.Mcl()
    one = mcl.pairing(peer.multiple(1)(), peer.multiple(2)())
    assert peer.pairing(5)() == one ** mcl.Fr("5")
    assert [weight for _, weight in Work(pairs=20)._calls(peer)] == [20 / peer.longest_product]
    done = cli("bench --scheme opt --length 2 --seconds 0")
    assert "/ mcl" in done.out
    assert "pymcl has no product of pairings" in done.err


@pytest.mark.parametrize("is_trivial", [False, True])
def test_a_wrong_mcl_is_left_out_and_the_rest_are_reported(failing, monkeypatch, is_trivial):
    mcl = pytest.importorskip("pymcl")
    always = mcl.GT() if is_trivial else mcl.pairing(mcl.g1, mcl.g2)
    monkeypatch.setattr(mcl, "pairing", lambda p, q: always)
    out, err = failing("--scheme opt")
    assert "the peer mcl was not timed: its multiples and its pairing do not agree" in err
    assert ("arkworks" in out, "mcl" in out, "pymcl" in err) == (True, False, False)


@pytest.mark.parametrize(
    "options", ["--scheme nope", "--length 5000", "--plot t.xyz", "--json a/b"]
)
def test_bad_options_fail_before_any_timing(cli, tmp_path, options):
    assert cli(f"bench {options}", fails="").err.startswith("error: ")
    assert not list(tmp_path.iterdir())


def test_a_wrong_result_stops_the_benchmark():
    scheme = pfe.scheme("opt")
    scheme.decrypt = lambda key, ciphertexts: [10**6]
    with pytest.raises(measure.WrongResultError):
        time_functional(scheme, 2, 1, measure.Stopwatch(0, {}))


def test_the_schemes_on_bytes(cli):
    figures = json.loads(cli("bench --scheme swe --scheme ecies --seconds 0 --json -").out)[
        "figures"
    ]
    assert [figure["scheme"] for figure in figures] == ["swe"] * 36 + ["ecies"] * 4
    assert set(figures[-1]["peers_ms"]) == ({"eciespy"} if find_spec("ecies") else set())


def test_ecies_is_timed_without_coincurve(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "coincurve", None)
    monkeypatch.delenv("PFE_ECIES_ARITHMETIC", raising=False)
    figures = json.loads(cli("bench --scheme ecies --no-peers --seconds 0 --json -").out)["figures"]
    assert len(figures) == 4


def test_pymife_is_checked_too_and_left_out_when_long(cli, failing, monkeypatch):
    wrong = mock.Mock(**{"FeDDH.decrypt.return_value": -1})
    monkeypatch.setitem(sys.modules, "mife.single.fhiding.ddh", wrong)
    assert "PyMIFE" not in cli("bench --scheme kim --length 11 --seconds 0").out
    out, err = failing("--scheme kim")
    assert "PyMIFE gave a wrong result" in err
    assert "PyMIFE" not in out


def test_the_schemes_for_many_owners_beside_pymife(cli, monkeypatch, tmp_path):
    monkeypatch.setenv("PFE_LEDGER", str(tmp_path / "ledger"))
    options = "--scheme als --scheme mcfe --scheme dmcfe --length 2 --batch 3 --seconds 0"
    assert "1,024-bit prime" in cli(f"bench {options} --json t.json").err
    operations = collections.defaultdict(set)
    for f in json.loads(Path("t.json").read_text())["figures"]:
        operations[f["scheme"], f["backend"]].add(f["operation"])
    basic = {"setup", "keygen", "encrypt", "decrypt"}
    assert operations == {
        **{(name, "PyMIFE"): basic for name in ("als", "mcfe", "dmcfe")},
        **{(name, "blst"): basic | {"keygen, sums", "decrypt, sums"} for name in ("mcfe", "dmcfe")},
        ("als", "blst"): basic | {"encrypt, prepared", "decrypt, prepared"},
    }
    assert not (tmp_path / "ledger").exists()


def test_a_wrong_sum_stops_the_benchmark(failing, monkeypatch):
    monkeypatch.setattr(type(pfe.scheme("mcfe")), "decrypt", lambda *_: [10**6])
    assert "wrong result" in failing("--scheme mcfe --no-peers").err


def test_without_peers_nothing_mentions_them(cli):
    done = cli("bench --scheme kim --scheme swe --length 2 --seconds 0 --no-peers")
    assert "milliseconds per item" in done.err
    assert not any(word in done.out + done.err for word in ("PyMIFE", "ratio ", "peer", "library"))


def test_a_plugin_adds_figures(install, cli):
    def run(bench):
        options = {"check": (6).__eq__, "n": bench.lengths[0], "batch": bench.batches[0]}
        assert bench.time("sum", lambda: 6, work=Work(g1=1), peers={"none": int}, **options) == 6

    install(more=registering(benchmarks=[BenchmarkPlugin("sum", run, ("opt",), note="Of three.")]))
    options = "bench --scheme opt --scheme tao --length 2 --batch 3 --threads 1 --threads 2"
    assert "Of three." in cli(options, "--seconds=0", "--json=t.json").err
    added = [
        f for f in json.loads(Path("t.json").read_text())["figures"] if f["operation"] == "sum"
    ]
    assert [(f["scheme"], f["n"], f["batch"], f["threads"]) for f in added] == [
        ("opt", 2, 3, 1),
        ("opt", 2, 3, 2),
    ]
    assert set(added[0]["peers_ms"]) == PEERS | {"none"}
    alone = json.loads(cli(options, "--seconds=0", "--no-peers", "--json=-").out)["figures"]
    assert not any(figure["peers_ms"] for figure in alone)


@pytest.mark.parametrize(
    ("run", "problem"),
    [
        ("no_such_module:run", "failed to load (ModuleNotFoundError"),
        (lambda bench: 1 / 0, "ZeroDivisionError"),
        (lambda bench: (yield), "return nothing"),
        (lambda bench: bench.figures.append(1), "only Figures"),
        (lambda bench: bench.time("bad", bytes, check=b"x".__eq__), "wrong result"),
        (lambda bench: bench.time("bad", lambda: None, check=b"x".__eq__), "wrong result"),
    ],
)
def test_a_broken_benchmark_fails_and_the_rest_are_reported(install, failing, run, problem):
    install(more=registering(benchmarks=[BenchmarkPlugin("bad", run, families=("inner-product",))]))
    out, err = failing("--scheme opt")
    assert "error: the benchmark bad of opt failed" in err
    assert problem in err
    assert ("decrypt" in out, "bad" in out) == (True, False)


def test_other_broken_plugins_do_not_stop_it(install, failing):
    registry = install(
        missing=None,
        more=registering(
            schemes=[SchemePlugin("odd", "odd", "", ("bn254",), lambda curve, group: 1 / 0)],
            backends=[BackendPlugin("new", "", ("bn254",), print, peers=lambda: 1 / 0)],
        ),
    )
    del registry.benchmarks.records["PyMIFE"], registry.benchmarks.records["PyMIFE-zp"]
    out, err = failing("--curve bn254")
    assert "sgp" in out
    for text in ("plugin missing", "the scheme odd was not timed", "peers of the backend new"):
        assert text in err


def test_nothing_to_time_is_an_error(install, cli):
    cli("bench --curve nope", fails="no curve 'nope'")
    cli("bench --backend nope", fails="no backend 'nope'")
    idle = BenchmarkPlugin("idle", lambda bench: None, ("swe",))
    del install(idle=registering(benchmarks=[idle])).benchmarks.records["witness"]
    cli("bench --scheme swe", fails="no benchmark had anything to time")


def test_it_replaces_no_master_key(cli):
    cli("setup opt --length 1 -o m.svg")
    for option in ("--json", "--csv", "--latex", "--plot"):
        cli(
            "bench --scheme opt --length 1 --seconds 0",
            option,
            "m.svg",
            fails="cannot be made again",
        )


def test_it_replaces_an_earlier_report_only_with_force(cli):
    Path("old.json").write_text("{}")
    cli("bench --scheme opt --length 1 --seconds 0 --json old.json", fails="--force")
    cli("bench --scheme opt --length 1 --seconds 0 --json old.json --force")
    assert json.loads(Path("old.json").read_text())["figures"]


def test_the_processor_is_named_on_other_systems_too(monkeypatch):
    monkeypatch.setattr(report, "Path", mock.Mock(side_effect=OSError))
    assert report.processor() in (platform.processor(), platform.machine())
