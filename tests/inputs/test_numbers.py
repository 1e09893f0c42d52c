"""Inputs, scales and bounds: exact, or refused."""

import collections
import pickle
import tracemalloc
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import Ridge

import pfe_framework as pfe
from pfe_framework._inputs import numbers
from pfe_framework._inputs.bounds import Units
from pfe_framework._inputs.numbers import check_scale, shape_of, to_integers

ODD = 2**53 + 1  # the first integer that a float cannot hold


def convert(values, scale=None):
    return to_integers(values, shape_of(values, "x"), check_scale(scale), "x").tolist()


@pytest.fixture(params=[None, 1], ids=["whole", "in pieces"])
def pieces(request, monkeypatch):
    monkeypatch.setattr(numbers, "_PIECE_ENTRIES", request.param or numbers._PIECE_ENTRIES)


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
def test_conversion_is_exact(values, scale, expected, pieces):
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
def test_what_is_not_exact_is_refused(values, scale, message, pieces):
    with pytest.raises(pfe.InputError, match=message):
        convert(values, scale)


@pytest.mark.parametrize(
    "values", [[[1, 2], [3]], [[1], 2], [1, [2]], [np.ones(2), np.ones(3)], [[[[[1]]]]]]
)
def test_ragged_rows_are_refused(values, pieces):
    with pytest.raises(pfe.ShapeError):
        convert(values)


def test_a_list_in_the_place_of_a_number_is_named(pieces):
    with pytest.raises(pfe.ShapeError, match=r"x\[2\] is not a number"):
        convert([1, 2, [3]])


def arrow(x):
    return pa.table({str(j): pa.chunked_array([x[:2, j], x[2:, j]]) for j in range(x.shape[1])})


def rows_as_objects(x):
    return pd.Series(list(x), index=range(len(x), 0, -1))


TABLES = {
    "array": np.asarray,
    "columns first": np.asfortranarray,
    "float32": lambda x: x.astype(np.float32),
    "masked": np.ma.array,
    "with a mask": lambda x: np.ma.array(x, mask=np.zeros(x.shape, bool)),
    "objects": lambda x: x.astype(object),
    "list": np.ndarray.tolist,
    "deques": lambda x: [collections.deque(row) for row in x.tolist()],
    "arrays": list,
    "series of rows": rows_as_objects,
    "pandas": pd.DataFrame,
    "nullable": lambda x: pd.DataFrame(x, dtype="Float64"),
    "polars": lambda x: pl.from_numpy(x, orient="row"),
    "arrow": arrow,
    "arrow rows": lambda x: [pa.array(row) for row in x],
}


@pytest.mark.parametrize("kind", TABLES)
@pytest.mark.parametrize("shape", [(5, 7), (7, 2), (3, 1)])
@pytest.mark.parametrize("entries", [1, 2, 5, 14])
def test_pieces_change_no_value_and_no_position(kind, shape, entries, monkeypatch):
    monkeypatch.setattr(numbers, "_PIECE_ENTRIES", entries)
    x = np.arange(np.prod(shape)).reshape(shape) / 4
    assert convert(TABLES[kind](x), 4) == (4 * x).tolist()
    assert convert([TABLES[kind](x)] * 2, 4) == [(4 * x).tolist()] * 2
    for position in ([0, 0], [1, shape[1] // 2], [shape[0] - 1, shape[1] - 1]):
        bad = x.copy()
        bad[*position] = np.inf
        with pytest.raises(numbers.EntryError) as caught:
            convert(TABLES[kind](bad), 4)
        assert list(caught.value.position) == position


def peak_bytes(call):
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("kind", "shape"),
    [(kind, (1, 400_000)) for kind in ("array", "list", "deques", "arrays", "series of rows")]
    + [(kind, (400_000, 1)) for kind in ("pandas", "nullable", "polars", "arrow", "masked")]
    + [(kind, (4000, 100)) for kind in ("columns first", "float32", "with a mask", "objects")],
)
def test_conversion_holds_little_beyond_its_result(kind, shape):
    values = TABLES[kind](np.full(shape, 0.5))
    peak = peak_bytes(lambda: to_integers(values, shape_of(values, "x"), 100, "x"))
    assert peak < 8 * 400_000 + (2 << 20)


@pytest.mark.parametrize("call", ["encrypt", "keygen", "dense", "low rank", "model"])
def test_every_call_converts_in_pieces(opt, sgp, call):
    x = np.full((10_000, 100), 0.5)
    x[-1, -1] = 1e300  # ends the call when all but this has been converted
    master, quadratic = opt.setup(100), sgp.setup(100)
    sample = np.random.default_rng(0).random((5, 100))
    model = pfe.LinearModel.from_sklearn(Ridge().fit(sample, range(5)), sample, noise=False)
    calls = {
        "encrypt": lambda: opt.encrypt(master, x, scale=100),
        "keygen": lambda: opt.keygen(master, x, scale=100),
        "dense": lambda: sgp.keygen(quadratic, x.reshape(100, 100, 100), scale=100),
        "low rank": lambda: sgp.keygen(quadratic, pfe.LowRank(np.eye(100), x), scale=100),
        "model": lambda: model.encode(x),
    }

    def refused():
        with pytest.raises(pfe.InputError, match=r"\[(9999|99, 99), 99\] is outside"):
            calls[call]()

    assert peak_bytes(refused) < 1.4 * x.nbytes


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
