"""Inputs, scales and bounds: exact, or refused."""

import pickle
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pfe_framework as pfe
from pfe_framework._base.bounds import Units
from pfe_framework._base.numbers import check_scale, shape_of, to_integers

ODD = 2**53 + 1  # the first integer that a float cannot hold


def convert(values, scale=None):
    return to_integers(values, shape_of(values, "x"), check_scale(scale), "x").tolist()


@pytest.mark.parametrize(
    ("values", "scale", "expected"),
    [
        ([ODD, 1.0], None, [ODD, 1]),
        ([[ODD, 2], [1.0, 2.0]], None, [[ODD, 2], [1, 2]]),
        ([np.array([ODD]), np.array([2.0])], None, [[ODD], [2]]),
        (pd.DataFrame({"a": [ODD], "b": [2.0]}), None, [[ODD, 2]]),
        (pd.DataFrame({"a": pd.array([ODD], "Int64"), "b": [True]}), None, [[ODD, 1]]),
        (pl.DataFrame({"a": [ODD], "b": [2.0]}), None, [[ODD, 2]]),
        (pa.table({"a": [ODD], "b": [2.0]}), None, [[ODD, 2]]),
        (pd.Series([3, 4], index=[7, 8]), None, [3, 4]),
        (np.array([True, False]), None, [1, 0]),
        ([True, np.bool_(False), np.int8(-3), np.array(4)], None, [1, 0, -3, 4]),
        (np.array([1, 2], ">i2"), None, [1, 2]),
        (np.ma.array([1, 2]), None, [1, 2]),
        (range(3), None, [0, 1, 2]),
        (np.array([-(2.0**63)]), None, [-(2**63)]),
        ([0.5, 1.5, 2.5, -0.5, -1.5], 1, [0, 2, 2, 0, -2]),
        ([0.0025, 1], 1000, [2, 1000]),
        (np.array([0.1], np.float32), 10, [1]),
        (np.array([200], np.uint8), 1000, [200_000]),
        (np.array([ODD]), 3, [3 * ODD]),
        (np.array([2**64 - 2], np.uint64), 0.5, [2**63 - 1]),
        ([3002399751580331], 3, [ODD]),
        ([Decimal("0.125"), Fraction(1, 3), Decimal("1e-999999999")], 300, [38, 100, 0]),
    ],
)
def test_conversion_is_exact(values, scale, expected):
    assert convert(values, scale) == expected


@pytest.mark.parametrize(
    ("values", "scale", "message"),
    [
        ([1, 0.5], None, r"x\[1\] is not a whole"),
        ([Decimal("1e-999999999")], None, "not a whole"),
        ([[1.0, 2.0], [3.0, np.inf]], 1, r"x\[1, 1\] is missing, NaN or infinite"),
        ([Decimal("NaN")], 1, "NaN"),
        ([1, None], None, "missing"),
        (pd.DataFrame({"a": [1, 2], "b": pd.array([1, None], "Int64")}), None, r"x\[1, 1\]"),
        (pa.table({"a": [1, None]}), None, r"x\[1, 0\] is missing"),
        (np.ma.array([1, 2], mask=[0, 1]), None, r"x\[1\] is masked"),
        ([np.ma.array([1], mask=[1])], None, "masked"),
        ([1, np.ma.masked], None, "masked"),
        (np.array([2.0**63]), None, "int64"),
        ([10**400], None, "int64"),
        ([Decimal("1e999999999")], None, "int64"),
        ([2**62], 2, "int64 once scaled"),
        (np.array([1e308]), 1e30, "int64"),
        (["1"], None, "type str"),
        (np.array(["1"]), None, "real numbers"),
        (np.array([1 + 0j]), None, "real numbers"),
        (np.array([1], "m8[s]"), None, "real numbers"),
        ("12", None, "a list"),
        ({1, 2}, None, "a list"),
        (iter([1]), None, "a list"),
    ],
)
def test_what_is_not_exact_is_refused(values, scale, message):
    with pytest.raises(pfe.InputError, match=message):
        convert(values, scale)


@pytest.mark.parametrize(
    "values", [[[1, 2], [3]], [[1], 2], [1, [2]], [np.ones(2), np.ones(3)], [[[[[1]]]]]]
)
def test_ragged_rows_are_refused(values):
    with pytest.raises(pfe.ShapeError):
        convert(values)


def test_messages_do_not_show_values():
    with pytest.raises(pfe.InputError) as caught:
        convert([987654.321])
    assert "987654" not in repr(pickle.loads(pickle.dumps(caught.value)))


@pytest.mark.parametrize("scale", [0, -1, np.nan, np.inf, "10", True, ODD, 10**400, [1]])
def test_bad_scales_are_refused(scale):
    with pytest.raises(pfe.InputError, match="scale"):
        check_scale(scale)


SCALES = st.one_of(st.integers(1, 10**9), st.floats(1e-3, 1e9))


@given(st.lists(SCALES, min_size=1, max_size=3), st.integers(-(2**62), 2**62))
def test_bounds_are_judged_on_the_float_returned(scales, integer):
    units = Units(*scales)
    result = units.number(integer)
    assert units.numbers(np.array([integer])).tolist() == [result]
    bounds = units.bounds((result, result))
    assert bounds.low <= integer <= bounds.high
    assert units.number(bounds.low - 1) < result < units.number(bounds.high + 1)


def test_bounds_in_integer_units():
    assert (Units().bounds(None).low, Units(10).bounds(None).high) == (-(2**32), 2**32)
    bounds = Units(None).bounds(np.array([-1.5, 2.5]))
    assert (bounds.low, bounds.high) == (-1, 2)
    assert Units().bounds((0, 2**48)).high == 2**48


@pytest.mark.parametrize(
    "bounds",
    [
        5,
        (1,),
        (1, 2, 3),
        ("a", "b"),
        (0, np.nan),
        (0, np.inf),
        (2**63 - 1, 2**63),
        (10**30, 10**30),
    ],
)
def test_bad_bounds_are_refused(bounds):
    with pytest.raises(pfe.InputError, match="bounds"):
        Units().bounds(bounds)
