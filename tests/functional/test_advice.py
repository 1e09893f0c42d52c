"""A scale that is too small is refused, and a miss says which bounds would do."""

import ast
import collections
import re
from types import SimpleNamespace

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

import pfe_framework as pfe
from pfe_framework import plugin, stream
from pfe_framework._functional.pipeline import suggest_bounds as misses

SMALL = np.array([[0, 0], [1, 0.01], [0.01, -0.04], [0.02, 0]])


@pytest.fixture(scope="module")
def master(opt):
    return opt.setup(2)


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    """It stands still, so that a busy machine searches as far as an idle one."""
    monkeypatch.setattr(misses, "time", time := SimpleNamespace(monotonic=lambda: 0))
    return time


def refused(call):
    with pytest.raises(pfe.InputError, match="to zero; use a larger") as caught:
        call()
    return re.search(r"every value of (\S+)", str(caught.value))[1]


@pytest.mark.parametrize(
    "convert",
    [
        np.array,
        np.ndarray.tolist,
        collections.deque,
        pd.DataFrame,
        pl.DataFrame,
        lambda x: pa.table({"a": x[:, 0], "b": x[:, 1]}),
        lambda x: pa.array(x.tolist()),
        sparse.coo_matrix,
    ],
)
def test_a_row_that_rounds_to_zero_is_named(opt, master, convert):
    assert refused(lambda: opt.encrypt(master, convert(SMALL), scale=10)) == "x[2]"
    assert refused(lambda: opt.keygen(master, convert(SMALL), scale=10)) == "y[2]"
    assert len(opt.encrypt(master, convert(SMALL[:2]), scale=10)) == 2
    assert len(opt.encrypt(master, convert(SMALL), scale=100)) == 4


def test_single_items_and_forms(opt, sgp, master):
    square = sgp.setup(2)
    assert refused(lambda: opt.encrypt(master, [1, 2], scale=0.1)) == "x"
    assert refused(lambda: sgp.encrypt(square, SMALL[2:] * 100, SMALL[1:3], scale=10)) == "y[1]"
    assert refused(lambda: sgp.keygen(square, SMALL[2:], scale=10)) == "F"
    assert refused(lambda: sgp.keygen(square, [SMALL[1:3], SMALL[2:]], scale=10)) == "F[1]"
    assert refused(lambda: sgp.keygen(square, pfe.LowRank(np.eye(2), SMALL), scale=10)) == "D[2]"
    assert opt.encrypt(master, [0, 0], scale=0.1).scale == 0.1


def test_a_stream_counts_the_rows_of_earlier_blocks(opt, master):
    blocks = [SMALL[:2], SMALL, SMALL]
    assert refused(lambda: stream.encrypt(opt, master, blocks, scale=10).whole()) == "x[4]"


def test_values_that_the_caller_has_rounded_to_zero_are_taken(opt, master):
    rows = opt.encrypt(master, SMALL.round(1), scale=10)
    assert opt.decrypt(opt.keygen(master, [1, 1]), rows).tolist() == [0, 1, 0, 0]


def test_a_late_row_of_a_large_table(opt):
    x = np.zeros((50, 1000))
    x[47, 5] = 1e-9
    assert refused(lambda: stream.encrypt(opt, opt.setup(1000), x, scale=10)) == "x[47]"


def test_a_family_need_not_say_what_its_scale_rounds(opt, master, monkeypatch):
    monkeypatch.delattr(plugin.VectorFamily, "scaled_part")
    assert len(opt.keygen(master, SMALL, scale=10)) == len(SMALL)


def test_several_owners_are_refused_too():
    mc, dm = pfe.scheme("mcfe"), pfe.scheme("dmcfe")
    roster = dm.roster([dm.join(1).card for _ in range(2)])
    assert refused(lambda: mc.keygen(mc.setup([1, 1]), SMALL, scope="", scale=10)) == "y[2]"
    assert refused(lambda: dm.request(roster, SMALL, scope="", scale=10)) == "y[2]"


def missed(call, *arguments, **options):
    with pytest.raises(pfe.OutOfRangeError) as caught:
        list(call(*arguments, **options))
    given = re.search(r"bounds=(\(.*?\))", message := str(caught.value))
    return given and ast.literal_eval(given[1]), message


@pytest.mark.parametrize("name", ["opt", "kim", "tao", "als"])
def test_the_bounds_that_a_miss_names_would_do(name):
    scheme = pfe.scheme(name)
    master, x = scheme.setup(2), np.array([[1, 2], [345, 0], [-7, 5000]])
    keys, rows = scheme.keygen(master, np.eye(2)), scheme.encrypt(master, x)
    for given in (rows, [rows[:1], rows[1:]]):
        bounds, message = missed(scheme.decrypt, keys, given, bounds=(0, 9))
        assert bounds == (-10, 10_000)
        assert "would include them all" in message
        assert "5000" not in message
    assert scheme.decrypt(keys, rows, bounds=bounds).tolist() == x.tolist()
    assert missed(scheme.decrypt, keys, rows[1:], bounds=(0, 9), pairwise=True)[0] == (0, 10_000)
    bounds, message = missed(stream.decrypt, scheme, keys, rows, bounds=(0, 9))
    assert bounds == (0, 1000)
    assert "later rows may need more" in message


def test_scales_that_would_do(sgp):
    master = sgp.setup(1)
    key, row = sgp.keygen(master, [[2]], scale=1000), sgp.encrypt(master, [2.5], scale=1000)
    bounds, message = missed(sgp.decrypt, key, row)
    assert sgp.decrypt(key, row, bounds=bounds) == 12.5
    assert "scales whose product is 10 times smaller" in message


@pytest.mark.parametrize("name", ["sgp", "bcfg"])
@pytest.mark.parametrize("form", [[[[1]], [[200]]], pfe.LowRank([[1]], [[1], [200]])])
def test_prepared_keys_for_forms(name, form):
    scheme = pfe.scheme(name)
    master = scheme.setup(1)
    keys, rows = scheme.prepare(scheme.keygen(master, form)), scheme.encrypt(master, [[0], [3]])
    for pairwise in (False, True):
        bounds, _ = missed(scheme.decrypt, keys, rows, bounds=(0, 9), pairwise=pairwise)
        assert bounds == (0, 10_000)


def test_a_column_of_a_sum():
    mc = pfe.scheme("mcfe")
    master = mc.setup([2, 2])
    rows = [mc.encrypt(mc.client_key(master, i), [[1, 400]], ids=["a"]) for i in range(2)]
    key = mc.keygen(master, pfe.Sum(), scope="", min_clients=2)
    assert missed(mc.decrypt, key, rows, bounds=(0, 9))[0] == (0, 1000)


def test_bounds_far_from_zero(opt, master):
    far = 1 << 60
    key, row = opt.keygen(master, [1, 1]), opt.encrypt(master, [far, 50])
    assert missed(opt.decrypt, key, row, bounds=(far, far + 9))[0] == (far, far + 50)


def test_no_more_is_claimed_than_was_found(opt, master, clock):
    clock.monotonic = iter(range(100)).__next__
    key, rows = opt.keygen(master, [1, 0], scale=10), opt.encrypt(master, [[20, 0], [1 << 50, 0]])
    assert "would include 1 of them" in missed(opt.decrypt, key, rows, bounds=(0, 9))[1]
    bounds, message = missed(opt.decrypt, key, rows[1], bounds=(0, 9))
    assert bounds is None
    assert "as wide as (-1.4e+13, 1.4e+13); larger results need smaller scales" in message
    assert opt.decrypt(key, rows[0], bounds=(-1.4e13, 1.4e13)) == 20


@pytest.mark.parametrize(
    ("scale", "end", "advice"),
    [
        (10**12, 1000, r"product is 8 times smaller. At these scales .* \(-140, 140\)"),
        (10, np.inf, "smaller scales"),
        (None, 1 << 50, r"smaller values. The bounds can be as wide as \(-1.4e\+14"),
    ],
)
def test_bounds_that_are_too_wide(opt, master, scale, end, advice):
    key, row = opt.keygen(master, [1, 0], scale=scale), opt.encrypt(master, [1, 0])
    with pytest.raises(pfe.InputError, match=advice):
        opt.decrypt(key, row, bounds=(-end, end))


def test_the_command_names_its_option(opt, master, cli):
    pfe.save(opt.keygen(master, [1, 0]), "k.pfe")
    pfe.save(opt.encrypt(master, [-345, 0]), "c.pfe")
    cli("decrypt k.pfe c.pfe --bounds 0 9", fails="Giving --bounds -1000 9 would include it")
    assert "-345" in cli("decrypt k.pfe c.pfe --bounds -1000 9").out
