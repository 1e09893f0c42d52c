"""Digits, and the planner's choice of them."""

from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pfe_framework as pfe
from pfe_framework._core.groups.costs import costs_of
from pfe_framework._functional.pipeline.packing.digits import Digits, digits_for_bounds, rows_pack
from pfe_framework._functional.pipeline.packing.planner import PackingCosts, Seen


@given(st.integers(-999, 999), st.integers(1, 999), st.integers(2, 4), st.data())
def test_splitting_undoes_packing(opt, low, radix, count, data):
    G, digits = opt.group, Digits(low, radix, count)
    results = data.draw(st.lists(st.integers(low, low + radix - 1), min_size=1, max_size=9))
    packed = G.encode(digits.pack(G.scalars(results[::-1])[::-1, None]))
    order, (least, most) = G.curve.order, digits.span
    numbers = (int.from_bytes(packed[i : i + 32]) for i in range(0, len(packed), 32))
    logs = np.array([(number - least) % order + least for number in numbers])
    assert logs.max() <= most
    assert digits.split(logs).ravel().tolist() == results + results[-1:] * (-len(results) % count)


@pytest.mark.parametrize(
    ("low", "high", "count"),
    [(0, 1, 4), (0, 1023, 4), (0, 1024, 3), (-4095, 4095, 3), (1, 2**20, 2), (0, 2**20, None)],
)
def test_stored_rows_get_the_most_digits_that_fit(low, high, count):
    assert digits_for_bounds(low, high) == (count and Digits(low, high - low + 1, count))


def test_stored_logs_stay_within_int64():
    assert digits_for_bounds(2**50, 2**50 + 999).count == 2
    assert digits_for_bounds(2**62, 2**62 + 999) is None


@pytest.mark.parametrize(("name", "packs"), [("tao", True), ("als", True), ("kim", False)])
def test_which_rows_pack(name, packs):
    scheme = pfe.scheme(name, backend="blst")
    assert rows_pack(scheme.family, scheme.setup(2).setup.construction) == packs


def plan(group, results, items, width=2**33):
    """For one key of 104 points, after these results, which are counted from the middle."""
    work = PackingCosts(group, costs_of(group), 1, 104, costs_of(group).product, 104, False, True)
    results = np.array(results)[:, None] + width // 2
    seen = Seen().after(results, np.ones(results.shape, bool))
    packing = work.choose(seen, items, items, width, 512)
    return packing and packing.digits.count


@pytest.mark.parametrize(("size", "count"), [(30, 4), (200, 3), (5000, 2), (2**22, None)])
def test_larger_results_get_fewer_digits(opt, size, count):
    assert plan(opt.group, [size, -size, 0] * 100, 1000) == count


def test_frequent_outliers_are_not_packed(opt):
    assert plan(opt.group, [1] * 199 + [2**30], 1000) == 4
    assert plan(opt.group, [1, 1, 2**30] * 70, 1000) is None


def test_slow_logs_mean_fewer_digits(opt):
    slow, fast = (
        np.array([plan(group, [size, -size] * 150, 1000) or 1 for size in 2 ** np.arange(16)])
        for group in (pfe.scheme("opt", backend="py_ecc").group, opt.group)
    )
    assert (slow <= fast).all()
    assert (slow < fast).any()


def test_a_device_packs_only_batches_that_outlast_its_calls():
    device = SimpleNamespace(lanes=512, threads=2, max_log_table=1 << 24)
    assert plan(device, [3, -3] * 100, 2000) is None
    assert plan(device, [3, -3] * 100, 200_000) == 4
