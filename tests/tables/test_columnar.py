"""Parquet, Arrow, folders of parts, and NumPy's and SciPy's files."""

import sys
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse
from table_files import W, parquet, read, refused, saved

import pfe_framework as pfe
from pfe_framework._tables import limits, npy_files

AB = {"a": [1, 3], "b": [2, 4]}


def ipc(columns, new=pa.ipc.new_file):
    def save(file):
        with new(file, (table := pa.table(columns)).schema) as writer:
            writer.write_table(table, 1)

    return saved(save)


def stream(columns):
    return ipc(columns, pa.ipc.new_stream)


def by_polars(columns):
    return saved(pl.from_arrow(pa.table(columns)).write_parquet)


def folder(path, parts):
    for name, data in parts.items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_bytes(data if isinstance(data, bytes) else parquet(data))
    return path


@pytest.mark.parametrize("write", [parquet, ipc, stream, by_polars])
@pytest.mark.parametrize(
    "kind", [pa.list_(pa.float32()), pa.large_list(pa.int8()), pa.list_(pa.float64(), 2)], ids=str
)
def test_a_column_of_vectors(write, kind):
    table = read(write({"id": ["x", "y"], "v": pa.array(W, kind)}), id_column="id")
    assert (table.values, table.ids, table.columns) == (W, ["x", "y"], None)


def test_vectors_in_other_forms():
    tensors = pa.FixedShapeTensorArray.from_numpy_ndarray(np.array(W))
    for column in (tensors, [[Decimal(v) for v in row] for row in W]):
        assert read(parquet({"v": column})).values == W
    table = read(parquet({"v": W, "w": [0.0, 1.0], "x": [2**53 + 1] * 2}), 4, columns=["x,v,w"])
    assert (table.values[1], table.columns) == ([2**53 + 1, 3, 4, 1], ("x", "v[0]", "v[1]", "w"))
    assert read(parquet({"v": pa.array([], pa.list_(pa.int8()))}), 5).rows == 0


@pytest.mark.parametrize(
    ("column", "message"),
    [
        ([[1, 2], None], r"row 2, column 1 \('v'\) is empty"),
        ([None, [1, 2]], "row 1, column 1 .* is empty"),
        ([[1, 2], [3, None]], "row 2, column 1 .* is empty"),
        ([[1, 2], [3], [4, 5, 6]], "row 2, column 1 .* has 1 number, but row 1 has 2"),
        ([[1, 2, 3]], "3 columns .*but 2 are needed"),
    ],
)
def test_bad_vectors(column, message):
    refused(message, parquet({"v": column}))


@pytest.mark.parametrize("write", [parquet, ipc])
@pytest.mark.parametrize(
    ("column", "message"),
    [
        (pa.array([7, None]).dictionary_encode(), "row 2, column 2 .* is empty"),
        (pa.array(["7", None]).dictionary_encode(), "row 2, column 2 .* is empty"),
        (pa.array([True, None]), "row 2, column 2 .* is empty"),
        (pa.nulls(2), "row 1, column 2 .* is empty"),
        (pa.array([1, np.nan]), "row 2, column 2 .* is missing"),
        (pa.array([1, 2**63], pa.uint64()), "row 2, column 2 .* is outside int64"),
        (pa.array([1, 2], pa.date32()), "is a date"),
        (pa.array([2**62] * 2, pa.timestamp("ms")), "times that are out of range"),
        (pa.array(pd.period_range("2026", periods=2, freq="D")), "is not a number"),
        (pa.array([{"secret": 1}] * 2), "neither a number nor a vector"),
    ],
    ids=range(10),
)
def test_nulls_and_other_types_are_refused_only_if_used(write, column, message):
    refused(message, write({"a": [1, 3], "c": column}))
    assert read(write({"c": column, **AB}), columns=["a,b"]).values == W


def test_columns_go_by_position_whatever_their_names():
    table = pa.table([[{"x": 9, "y": 9}] * 2, *AB.values()], ["s", "s.x", "s.y"])
    assert read(parquet(table), columns=["s.y,s.x"]).values == [[2, 1], [4, 3]]
    assert read(parquet(pa.table(list(AB.values()), ["a", "a"]))).values == W
    refused("is not an id", parquet(table), id_column="s")


def test_a_failed_page_checksum_is_refused():
    plain = {"compression": "none", "use_dictionary": False, "write_statistics": False}
    data = bytearray(parquet({**AB, "c": [2, 65]}, write_page_checksum=True, **plain))
    data[data.index((65).to_bytes(8, "little"))] ^= 4
    refused("a checksum is wrong", bytes(data), columns=["a,c"])
    assert read(bytes(data), columns=["a,b"]).values == W


def test_files_that_lack_rows_are_refused():
    refused("cut short", stream(AB)[:-8])
    data = parquet({"a": [1] * 77, "b": [2] * 77})
    footer = len(data) - 8 - int.from_bytes(data[-8:-4], "little")
    rows = data.index(b"\x16\x9a\x01", footer)  # the first 77 there is the whole file's
    refused("its footer says 78", data[: rows + 1] + b"\x9c" + data[rows + 2 :])


@pytest.mark.parametrize("ids", [[101, 205], pd.RangeIndex(5, 9, 2)], ids=["stored", "range"])
@pytest.mark.parametrize("name", ["id", None])
def test_a_pandas_index_is_never_a_feature_but_may_be_the_ids(ids, name):
    data = saved(pd.DataFrame(AB, index=ids).rename_axis(name).to_parquet)
    assert read(data).values == W
    refused("2 columns .*beside its index, but 3", data, 3)
    assert read(data, id_column=name or "").ids == list(map(str, ids))


def test_what_pandas_noted_may_be_stale_or_broken():
    table = pa.Table.from_pandas(pd.DataFrame(AB).rename_axis("id"))
    refused("no columns named 'id'", parquet(table.slice(1)), id_column="id")
    assert read(parquet(table.replace_schema_metadata({"pandas": "{"}))).values == W


def test_a_folder_of_parts(tmp_path):
    parts = {
        "part.0.parquet": {"z": pa.nulls(0)},
        "part.2.parquet": {"a": [1], "b": [2]},
        "part.3.parquet": {"z": pa.nulls(0)},
        "part.10.parquet": {"b": [4.0], "a": [3]},
        **dict.fromkeys(["_SUCCESS", ".part.crc", "_logs/x", "part_$folder$"], b""),
    }
    assert read(folder(tmp_path, parts)).values == W
    folder(tmp_path, {"part.11.parquet": {"a": [5], "b": [6], "c": [0]}})
    refused("part.11.parquet: its columns are not those", tmp_path)
    assert read(tmp_path, columns=["a,b"]).values == [*W, [5, 6]]
    refused("it has no column 'b'", folder(tmp_path, {"x": {"a": [5]}}), columns=["a,b"])


def test_partitions_are_used_only_if_asked_for(tmp_path):
    folder(tmp_path, {"k=a%2Fb/n=9/0": {"a": [1], "b": [2]}, "k=c/n=10/0": {"a": [3], "b": [4]}})
    assert read(tmp_path).values == W
    table = read(tmp_path, id_column="k", columns=["a,n"])
    assert (table.ids, table.values) == (["a/b", "c"], [[1, 9], [3, 10]])


def test_parts_may_store_their_index_differently(tmp_path):
    frames = pd.DataFrame(AB), pd.DataFrame(AB, index=[9, 2])
    folder(tmp_path, {str(i): saved(f.rename_axis("id").to_parquet) for i, f in enumerate(frames)})
    assert read(tmp_path, id_column="id").ids == ["0", "1", "9", "2"]


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ({}, "no Parquet files"),
        ({"0": AB, "1.csv": b"5,6\n"}, "1.csv: it is not Parquet"),
        ({"0": AB, "1": b""}, "1: it is not Parquet"),
        ({"0": AB, "_delta_log/0.json": b""}, "Delta table"),
        ({"0": AB, "_temporary/0": b""}, "has not finished"),
        ({"0": {"v": W}, "1": {"v": [1]}}, "row 3, column 1 .* is not a vector"),
    ],
)
def test_folders_that_are_not_one_whole_table(tmp_path, parts, message):
    refused(message, folder(tmp_path, parts))


def test_repeated_text_is_not_written_out():
    long = pa.DictionaryArray.from_arrays(np.zeros(3000, np.int32), ["x" * 1_000_000])
    data = parquet({"a": [1] * 3000, "s": long}, store_schema=False, compression="zstd")
    assert read(data, 1, columns=["a"]).rows == 3000
    refused("row 1, column 2 .*over 131,072 characters", data, 1, id_column="s")
    long = pa.DictionaryArray.from_arrays(np.zeros(3000, np.int32), ["x" * 100_000])
    refused("1,024 characters a row", parquet({"a": [1] * 3000, "s": long}), 1, id_column="s")


def test_the_limit_on_all_ids_together(monkeypatch):
    monkeypatch.setattr(limits, "TEXT_ALLOWANCE", 0)
    columns = {"s": ["x" * 2000, "y" * 2000], **AB}
    for data in (parquet(columns), ipc(columns), pd.DataFrame(columns).to_csv(index=False)):
        refused("1,024 characters a row", data, id_column="s")


def test_ids_in_other_encodings():
    delta = {"use_dictionary": False, "column_encoding": {"id": "DELTA_BYTE_ARRAY"}}
    for column, options in ((["ab", "ac"], delta), (pa.array([b"ab", b"ac"], pa.binary(2)), {})):
        assert read(parquet({"id": column, **AB}, **options), id_column="id").ids == ["ab", "ac"]


def test_the_limits_on_rows_and_columns(monkeypatch):
    refused("1,100,000 columns, and the limit", parquet({"v": [np.zeros(1_100_000, np.int8)]}))
    wide = saved(lambda file: scipy.sparse.save_npz(file, scipy.sparse.csr_array((1, 2**21))))
    refused("2,097,152 columns, and the limit", wide)
    monkeypatch.setattr(limits, "MAX_ROWS", 1)
    refused("2 rows, and the limit is 1", parquet(AB))
    monkeypatch.setattr(npy_files, "_MAX_HELD_BYTES", 1)
    refused("limit for a sparse matrix", wide)
    refused("column by column", saved(lambda file: np.save(file, np.asfortranarray(W))))


@pytest.mark.parametrize("kind", ["csr", "csc", "coo"])
def test_sparse_matrices(kind):
    matrix = scipy.sparse.csr_array(np.array([[0, 2], [0, 0], [3, 0]])).asformat(kind)
    assert (
        read(saved(lambda f: scipy.sparse.save_npz(f, matrix))).values == matrix.toarray().tolist()
    )


def test_a_sparse_matrix_with_a_bad_index():
    parts = {"format": b"csr", "shape": [1, 2], "data": [1], "indices": [9], "indptr": [0, 1]}
    refused("not a valid sparse", saved(lambda file: np.savez(file, **parts)))


@pytest.mark.parametrize("shape", [(700, 3), (5, 70), (3, 70, 70), (9, 2, 2)])
def test_arrays_that_are_stored_column_by_column(shape):
    array = np.asfortranarray(np.random.default_rng(0).integers(-99, 99, shape))
    table = read(saved(lambda file: np.save(file, array)), shape[-1], matrices=True)
    assert table.values == array.reshape(-1, shape[-1]).tolist()


def test_a_second_array_in_a_file_is_refused():
    refused("more bytes follow", saved(lambda file: np.save(file, W)) * 2)


def test_an_array_with_a_newer_header():
    assert read(saved(lambda f: np.lib.format.write_array(f, np.array(W), (2, 0)))).values == W


@pytest.mark.parametrize(
    ("frequency", "ids"),
    [("M", ["2026-01", "2026-02"]), ("Q", ["2026Q1", "2026Q2"]), ("Y", ["2026", "2027"])],
)
def test_periods_are_the_same_ids_from_every_source(frequency, ids):
    frame = pd.DataFrame({"id": pd.period_range("2026", periods=2, freq=frequency), **AB})
    files = frame.to_csv(index=False), saved(frame.to_parquet), saved(frame.to_feather)
    for data in (*files, saved(frame.set_index("id").to_parquet)):
        assert read(data, id_column="id").ids == ids
    scheme = pfe.scheme("opt")
    master = scheme.setup(2)
    for column in (frame["id"], list(frame["id"]), pa.table(frame)["id"]):
        assert list(scheme.encrypt(master, W, ids=column).ids) == ids


def test_periods_need_pandas(monkeypatch):
    data = parquet({"id": pa.array(pd.period_range("2026", periods=2, freq="M")), **AB})
    monkeypatch.setitem(sys.modules, "pandas", None)
    refused("needs pandas", data, id_column="id")


def test_numbers_of_an_unknown_type_are_neither_data_nor_ids():
    field = pa.field("x", pa.int64(), metadata={"ARROW:extension:name": "money"})
    data = parquet(pa.table([[1, 2], [3, 4]], schema=pa.schema([field, ("a", pa.int64())])))
    refused("of the type money", data)
    refused("of the type money", data, 1, id_column="x")


def test_reals_and_shared_ids():
    days = pa.array([0, 86_400_000], pa.timestamp("ms"))
    data = parquet({"day": days, "v": [[0.25, 2], [3, 4]]})
    table = read(data, id_column="day", reals=True, ids_needed_by="x")
    assert (table.ids, table.values) == (["1970-01-01", "1970-01-02"], [[0.25, 2], [3, 4]])
    data = parquet({"id": [7.0, 7.5], **AB})
    assert read(data, id_column="id", ids_needed_by="x").ids == ["7", "7.5"]


def test_unsigned_integers_are_never_wrapped():
    refused("column 2 is outside int64", saved(lambda f: np.save(f, np.uint64([1, 2**63]))))


def test_ids_that_polars_stores_as_categories():
    ids = pa.DictionaryArray.from_arrays([1, 0], pa.array(["x", "y"], pa.string_view()))
    table = pa.table({"id": ids, "v": W})

    def save(file):
        with pa.ipc.new_file(file, table.schema) as writer:
            writer.write(table)

    found = read(saved(save), id_column="id")
    assert (found.ids, found.values) == (["y", "x"], W)
