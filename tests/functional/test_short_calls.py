"""The short cuts of a call on one plain vector give what the general paths give."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pfe_framework as pfe
from pfe_framework._functional.pipeline.inputs import to_vectors
from pfe_framework._inputs.bounds import Units

TABLE = np.arange(-6, 6).reshape(4, 3)


@pytest.mark.parametrize("dtype", ["i1", "<i4", ">i8", "i8"])
@pytest.mark.parametrize("index", [0, np.s_[:], np.s_[::-2, ::-1], np.s_[:0], np.s_[:1]])
@pytest.mark.parametrize("order", "CF")
def test_an_integer_array_is_copied_as_its_list_is(dtype, index, order):
    x = np.array(TABLE, dtype, order=order)[index]
    (rows,), is_batch = to_vectors([x], 3, None)
    assert (rows.tolist(), is_batch) == (x.reshape(-1, 3).tolist(), x.ndim == 2)
    assert rows.dtype == np.int64
    assert rows.flags.carray
    assert not np.shares_memory(rows, x)


@pytest.mark.parametrize("shape", [(), (2,), (3, 2), (1, 1, 3)])
def test_an_integer_array_of_another_shape_is_refused(shape):
    with pytest.raises(pfe.ShapeError, match="must have the shape"):
        to_vectors([np.zeros(shape, np.int64)], 3, None)


def test_one_row_reports_its_progress(opt):
    seen = []
    opt.encrypt(opt.setup(3), TABLE[0], progress=lambda *report: seen.append(report))
    assert seen == [(0, 1), (1, 1)]


def outcome(units, bounds):
    try:
        return units.bounds(bounds)
    except pfe.InputError as error:
        return str(error)


ENDS = st.sampled_from([0, 2**47, -(2**47), 2**63, -(2**63)]).flatmap(
    lambda middle: st.integers(middle - 2, middle + 2)
)


@given(ENDS, ENDS)
def test_bounds_in_a_tuple_are_as_in_a_list(low, high):
    assert outcome(Units(None), (low, high)) == outcome(Units(None), [low, high])


@given(st.floats(-1e18, 1e18), st.sampled_from([1, 3, 0.1, 1e-9, 1e9]), st.booleans())
def test_a_scaled_bound_becomes_the_least_integer_above_it(bound, scale, or_equal):
    units = Units(scale)
    least = units._least_above(bound, or_equal=or_equal)
    before, at = (
        r >= bound if or_equal else r > bound for r in map(units.number, (least - 1, least))
    )
    assert at or least > 2**63
    assert not before or least < -(2**63)


def test_a_remembered_shape_does_not_depend_on_who_asked_first():
    G = pfe.group()
    with pytest.raises(TypeError):
        G.empty("scalar", (7.0, 11, 13))
    first, second = G.empty("scalar", tuple(np.array([7, 11, 13]))), G.empty("scalar", (7, 11, 13))
    assert {type(n) for a in (first, second) for n in (*a.shape, *a.strides, a.size)} == {int}
