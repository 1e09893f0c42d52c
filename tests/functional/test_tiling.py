"""Tiles, preparation and progress change no result."""

from unittest import mock

import numpy as np
import pytest

import pfe_framework as pfe
from pfe_framework.plugin import Tiling

DICE = np.random.default_rng(0)


@pytest.mark.parametrize("name", ["opt", "tao", "kim", "sgp", "bcfg"])
def test_tiling_changes_no_result(name, monkeypatch):
    scheme, quadratic = pfe.scheme(name, backend="blst"), name in ("sgp", "bcfg")
    monkeypatch.setattr(scheme.group, "tiling", Tiling(most_elements=40))
    master, x = scheme.setup(2), DICE.integers(1, 9, (13, 2))
    y = DICE.integers(1, 9, (13, 2, 2) if quadratic else (13, 2))
    expected = np.einsum("mi,kij,mj->mk", x, y, x) if quadratic else x @ y.T
    keys, rows, reports = scheme.keygen(master, y), scheme.encrypt(master, x), []
    results = scheme.decrypt(keys, rows, progress=lambda *report: reports.append(report))
    assert results.tolist() == expected.tolist()
    assert scheme.decrypt(keys, rows, pairwise=True).tolist() == expected.diagonal().tolist()
    assert len(reports) > 3
    assert reports == sorted(reports)
    assert (reports[0], reports[-1]) == ((0, 169), (169, 169))


@pytest.mark.parametrize("name", ["sgp", "bcfg"])
def test_a_prepared_public_key_gives_the_same_ciphertexts(name):
    scheme = pfe.scheme(name, backend="blst")
    public, x = scheme.setup(3).public_key, DICE.integers(-9, 9, (2, 3))
    plain, fast = (
        scheme.encrypt(k, x, rng=pfe.SeededRng(b"")) for k in (public, scheme.prepare(public))
    )
    assert plain == fast


def test_a_bar_goes_to_standard_error(opt, capsys):
    opt.encrypt(opt.setup(1), [[1], [2]], progress=True)
    out, err = capsys.readouterr()
    assert not out
    assert "2/2" in err
    with pytest.raises(pfe.InputError, match="progress"):
        opt.encrypt(opt.setup(1), [1], progress="yes")


def test_a_backend_states_its_own_sizes(opt, monkeypatch):
    master, x, y = opt.setup(2), DICE.integers(-9, 9, (6, 2)), DICE.integers(-9, 9, (5, 2))
    keys, rows, G = opt.keygen(master, y), opt.encrypt(master, x), opt.group
    monkeypatch.setattr(G, "tiling", Tiling(prepared_points=12, prepared_bytes=6000))
    monkeypatch.setattr(G, "prepare_pairing", spy := mock.Mock(wraps=G.prepare_pairing))
    assert opt.decrypt(keys, rows).tolist() == (x @ y.T).tolist()
    prepared = [(call.args[0].shape, call.args[2]) for call in spy.call_args_list]
    assert prepared == [((k, n), 1000 * n) for k in (2, 2, 1) for n in (4, 2)]


def test_a_public_key_moves_between_backends(sgp):
    public, other = sgp.setup(1).public_key, pfe.scheme("sgp", backend="portable")
    here, there = (s.encrypt(public, [1], rng=pfe.SeededRng(b"")) for s in (sgp, other))
    assert (here, there.backend) == (there, "portable")


def test_a_key_too_long_to_prepare_meets_many_rows_at_a_time(monkeypatch):
    opt, x = pfe.scheme("opt", backend="blst", threads=1), np.arange(27).reshape(3, 9)
    master, pair, heights = opt.setup(9), opt.group.pair, []
    key, rows = opt.keygen(master, x[1]), opt.encrypt(master, x)
    monkeypatch.setattr(opt.group, "tiling", Tiling(first_elements=1, prepared_points=12))
    monkeypatch.setattr(opt.group, "pair", lambda *t: heights.append(len(t[0][0])) or pair(*t))
    assert opt.decrypt(key, rows).tolist() == (x @ x[1]).tolist()
    assert heights == [3]
