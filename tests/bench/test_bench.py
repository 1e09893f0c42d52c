"""`pfe bench` reports what it was asked for. Nothing here depends on a time."""

import json
import platform
from unittest import mock

import pytest

import pfe_framework as pfe
from pfe_framework._bench import measure, report


def test_table_json_and_plot(python, tmp_path):
    options = "--scheme kim --scheme sgp --length 2 --batch 3 --threads 2 --seconds 0"
    out = python("-m", "pfe_framework", "bench", *options.split(), "--json=t.json", "--plot=t.svg")
    figures = json.loads((tmp_path / "t.json").read_text())["figures"]
    assert len(out.stdout.splitlines()) == len(figures) + 1
    ours = [figure for figure in figures if figure["backend"] == "blst"]
    assert len(ours) == 5 + 6
    assert {(f["n"], f["batch"], f["threads"]) for f in ours} == {(2, 3, 2)}
    assert set(ours[3]["peers_ms"]) == {"stock blst", "arkworks"}
    assert [figure["backend"] for figure in figures].count("PyMIFE") == 4
    assert "decrypt, prepared" in (tmp_path / "t.svg").read_text()


@pytest.mark.parametrize(
    "options", ["--scheme nope", "--length 5000", "--plot t.xyz", "--json a/b"]
)
def test_bad_options_fail_before_any_timing(python, tmp_path, options):
    done = python("-m", "pfe_framework", "bench", *options.split(), check=False)
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.startswith("error: ")
    assert not list(tmp_path.iterdir())


def test_a_wrong_result_stops_the_benchmark():
    scheme = pfe.scheme("opt")
    scheme.decrypt = lambda key, ciphertexts: [10**6]
    with pytest.raises(measure.WrongResultError):
        list(measure.functional(scheme, 2, 1, measure.Stopwatch(0, {})))


def test_the_schemes_on_bytes(cli):
    figures = json.loads(cli("bench --scheme swe --scheme ecies --seconds 0 --json -").out)[
        "figures"
    ]
    assert [figure["scheme"] for figure in figures] == ["swe"] * 36 + ["ecies"] * 4
    assert set(figures[-1]["peers_ms"]) == {"eciespy"}


def test_pymife_is_checked_too_and_left_out_when_long(monkeypatch):
    wrong = mock.Mock(**{"decrypt.return_value": -1})
    monkeypatch.setattr(measure, "pymife_kim", lambda: wrong)
    assert not list(measure.pymife(11))
    with pytest.raises(measure.WrongResultError, match="PyMIFE"):
        list(measure.pymife(2))


def test_the_processor_is_named_on_other_systems_too(monkeypatch):
    monkeypatch.setattr(report, "Path", mock.Mock(side_effect=OSError))
    assert report.processor() in (platform.processor(), platform.machine())
