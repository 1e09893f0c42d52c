"""Frames, columns of vectors and sparse matrices give the numbers that they hold, or an error."""

from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse

import pfe_framework as pfe
from pfe_framework import stream
from pfe_framework._inputs import numbers
from pfe_framework._inputs.numbers import column_names, shape_of, to_integers, to_reals

ROWS = [[1, 2], [3, 0], [5, 6]]
LIST_TYPES = pa.list_(pa.float32()), pa.large_list(pa.int8()), pa.list_(pa.int64(), 2)


class Wrapped(pa.ExtensionType):
    """Libraries such as Hugging Face's wrap their arrays so."""

    def __init__(self):
        super().__init__(pa.list_(pa.int64()), "wrapped")

    def __arrow_ext_serialize__(self):
        return b""

    @classmethod
    def __arrow_ext_deserialize__(cls, *_):
        return cls()


def integers(values):
    return to_integers(values, shape_of(values, "x"), None, "x").tolist()


def in_pandas(array):
    return pd.Series(pd.arrays.ArrowExtensionArray(array))


def vector_columns(rows):
    for kind in LIST_TYPES:
        array = pa.array(rows, kind)
        yield from (array, pa.array([[9, 9], *rows], kind)[1:], in_pandas(array))
        yield from (pa.chunked_array([array[:1], array[1:]]), pa.table({"v": array}))
        yield from (pl.Series(array), pl.DataFrame({"v": array}), pa.record_batch({"v": array}))
    yield pa.ExtensionArray.from_storage(pa.fixed_shape_tensor(pa.int64(), [2]), array)
    yield pa.ExtensionArray.from_storage(Wrapped(), pa.array(rows))
    yield pa.array(rows, pa.list_view(pa.int64()))
    yield pd.Series(rows)
    yield pd.DataFrame({"v": rows})


SPARSE = [getattr(scipy.sparse, f"{name}_matrix")(ROWS) for name in ("csr", "csc", "dok", "lil")]
SPARSE += [scipy.sparse.coo_array(np.array(ROWS))]


@pytest.mark.parametrize("entries", [2, 1 << 15])
def test_vectors_and_sparse_matrices_are_rows(monkeypatch, entries):
    monkeypatch.setattr(numbers, "_PIECE_ENTRIES", entries)
    for values in (*vector_columns(ROWS), *SPARSE):
        assert integers(values) == to_reals(values, "x").tolist() == ROWS
        assert column_names(values) is None


@pytest.mark.parametrize("entries", [2, 1 << 15])
@pytest.mark.parametrize("last", [[5, None], None])
def test_a_null_among_vectors_is_refused_where_it_is(monkeypatch, last, entries):
    monkeypatch.setattr(numbers, "_PIECE_ENTRIES", entries)
    for values in vector_columns([*ROWS[:2], last]):
        with pytest.raises(pfe.InputError, match=r"x\[2(, .)?\] is missing"):
            integers(values)
        np.testing.assert_array_equal(to_reals(values, "x")[1:, 1], [0, np.nan])


@pytest.mark.parametrize("make", [pa.array, pl.Series, pd.Series])
def test_vectors_of_different_lengths_are_refused(monkeypatch, make):
    monkeypatch.setattr(numbers, "_PIECE_ENTRIES", 4)
    with pytest.raises(pfe.ShapeError, match=r"x\[2\] should have the shape \(2,\)"):
        integers(make([[1, 2], [3, 4], [5], [6]]))
    with pytest.raises(pfe.ShapeError, match=r"x\[1\] should"):
        integers(make([[1, 2], [3], [4, 5, 6]]))


def with_null():
    plain = pa.array([7, None, 9])
    yield from (plain, plain.dictionary_encode(), plain.dictionary_encode(null_encoding="encode"))
    yield from (plain.cast(pa.float32()), plain.cast(pa.bool_()), plain.cast(pa.decimal128(21, 2)))
    yield pa.RunEndEncodedArray.from_arrays([1, 2, 3], plain)
    yield pa.UnionArray.from_sparse(pa.array([0, 0, 0], pa.int8()), [plain])


@pytest.mark.parametrize("column", [*with_null()], ids=lambda column: str(column.type))
def test_a_null_of_any_arrow_type_is_refused(column):
    table = pa.table({"a": [1, 1, 1], "b": column})
    for values in (table, pd.DataFrame({"a": 1, "b": in_pandas(column)})):
        with pytest.raises(pfe.InputError, match=r"x\[1, 1\] is missing"):
            integers(values)
    assert np.isnan(to_reals(column, "x")).tolist() == [False, True, False]
    assert integers(column[2:]) in ([9], [1])


@pytest.mark.parametrize("make", [pa.table, pl.DataFrame, pd.DataFrame])
def test_vectors_beside_other_columns(make):
    frame = make({"a": [7, 8, 9], "v": ROWS, "b": [2**53 + 1] * 3})
    assert integers(frame)[2] == [9, 5, 6, 2**53 + 1]
    assert column_names(frame) == ("a", "v[0]", "v[1]", "b")
    with pytest.raises(pfe.InputError, match=r"x\[1, 2\] is not a whole"):
        integers(make({"a": [7, 8], "v": [[1.0, 2.0], [3.0, 0.5]]}))


def test_a_pandas_index_is_no_column():
    frame = pd.DataFrame(ROWS, columns=["a", "b"], index=[9, 4, 7])
    unnamed, named = (pa.Table.from_pandas(f) for f in (frame, frame.rename_axis("id")))
    for values in (unnamed, named, pl.from_arrow(unnamed)):
        assert (integers(values), column_names(values)) == (ROWS, ("a", "b"))


def test_matrices_in_a_column():
    forms = np.arange(12).reshape(2, 2, 3)
    tensors = pa.FixedShapeTensorArray.from_numpy_ndarray(forms)
    turned = pa.fixed_shape_tensor(pa.int64(), [2, 3], permutation=[1, 0])
    for values in (tensors, pa.array(forms.tolist()), pl.DataFrame({"F": forms.tolist()})):
        assert integers(values) == forms.tolist()
    assert integers(pa.ExtensionArray.from_storage(turned, tensors.storage)) == forms.mT.tolist()


def test_what_is_no_number_is_refused():
    late = pa.array([2**62], pa.timestamp("ms"))
    for values in (late, pa.array(["1"]), pl.Series([1]).cast(pl.Date), pa.array([{"a": 1}])):
        for convert in (integers, lambda values: to_reals(values, "x")):
            with pytest.raises(pfe.InputError, match="is not a real number"):
                convert(values)
    with pytest.raises(pfe.ShapeError, match="not one number"):
        to_reals(5, "x")


def test_reals_keep_what_a_float_can():
    values = [Decimal("0.5"), 10**400, -(10**400), pd.NA, Decimal("sNaN")]
    np.testing.assert_array_equal(to_reals(values, "x"), [0.5, np.inf, -np.inf, np.nan, np.nan])


def test_a_labelled_row_may_start_with_text(opt):
    master = opt.setup(2, columns=["a", "b"])
    frame = pd.DataFrame({"id": ["p1"], "b": [2], "a": [1]})
    for row in (frame.iloc[0], next(frame.itertuples(index=False))):
        assert opt.decrypt(opt.keygen(master, [1, 10]), opt.encrypt(master, row)) == 21


@pytest.mark.parametrize("make", [pa.table, pl.DataFrame, pd.DataFrame])
def test_a_frame_without_rows(make):
    frame = make({"a": [1], "b": [True]})
    encoder = pfe.QuadraticModel.from_factors([[1, 2]], [1], ROWS).encoder
    assert to_reals(frame[:0], "x").shape == (0, 2)
    assert encoder.encode(frame[:0]).shape == (0, encoder.n)


def test_every_call_takes_them():
    ipfe = pfe.scheme("opt")
    master, sparse = ipfe.setup(2), scipy.sparse.csr_array(np.array(ROWS))
    keys = ipfe.keygen(master, scipy.sparse.identity(2))
    indexer = pfe.Indexer.from_sample(ROWS, "dot", scale=1)
    for values in (sparse, pa.array(ROWS), pl.DataFrame({"v": ROWS}), pd.Series(ROWS)):
        assert ipfe.decrypt(keys, ipfe.encrypt(master, values)).tolist() == ROWS
        assert stream.encrypt(ipfe, master, values).count == 3
        assert indexer.integers(values).tolist() == ROWS
    assert integers(scipy.sparse.coo_array(np.array([0, 4]))) == [0, 4]
    for row in (pa.array([1, None]).dictionary_encode(), np.ma.array([1, 2], mask=[0, 1])):
        with pytest.raises(pfe.InputError, match=r"vectors\[0, 1\] is (NaN|masked)"):
            indexer.integers([row])
    with pytest.raises(pfe.InputError, match=r"vectors\[1, 0\] is NaN"):
        indexer.integers(pa.table({"a": pa.array([1, None]).dictionary_encode(), "b": [1, 2]}))


def test_a_form_without_labels_goes_by_position(sgp):
    master = sgp.setup(2, columns=["a", "b"])
    key = sgp.keygen(master, pd.DataFrame([[1, 2], [0, 3]]))
    assert sgp.decrypt(key, sgp.encrypt(master, [1, 10])) == 321
