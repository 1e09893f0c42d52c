"""A table that changes is refused, and one that is too large is refused early."""

import io
import os
import tracemalloc

import numpy as np
import pytest
from table_files import given, parquet, refused, saved, workbook

import pfe_framework as pfe
from pfe_framework._tables import csv_files
from pfe_framework._tables.files import File
from pfe_framework._tables.options import Options
from pfe_framework._tables.table import open_table

ROWS = [[i % 7, 1234] for i in range(5000)]
KINDS = {
    "csv": lambda rows: "".join(f"{a},{b}\n" for a, b in rows).encode(),
    "npy": lambda rows: saved(lambda file: np.save(file, rows)),
    "parquet": lambda rows: parquet(dict(zip("ab", zip(*rows, strict=True), strict=True))),
    "xlsx": lambda rows: saved(workbook(rows[-50:]).save),
}


def rewrite(path, data, *, keep_time=False):
    status = path.stat()
    path.write_bytes(data)
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns + (not keep_time) * 10**10))


def assert_refused_after(path, change):
    with open_table(path, 2, Options(header=False)) as table:
        change()
        with pytest.raises(pfe.InputError, match=r"(changed|grew|shrank) while it was being read"):
            list(table.blocks(100))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("change", ["cut", "emptied", "grown", "edited"])
def test_a_change_after_the_check_is_refused(tmp_path, kind, change):
    (path := tmp_path / "t").write_bytes(data := KINDS[kind](ROWS))
    new = {"cut": data[:-3], "emptied": b"", "grown": data + b"1,2\n"}.get(change)
    assert_refused_after(
        path, lambda: rewrite(path, KINDS[kind]([*ROWS[:-1], [1, 4321]]) if new is None else new)
    )


@pytest.mark.parametrize("end", [b"4321\n", b"12x4\n", b"\n\n\n\n\n"])
def test_a_change_that_keeps_the_size_and_the_time_is_refused(tmp_path, end):
    (path := tmp_path / "t").write_bytes(data := KINDS["csv"](ROWS))
    assert_refused_after(path, lambda: rewrite(path, data[:-5] + end, keep_time=True))


def test_rows_that_are_blanked_out_are_missed():
    file = io.BytesIO(data := KINDS["csv"](ROWS))
    assert_refused_after(File(file, "t"), lambda: (file.seek(0), file.write(b"\n" * len(data))))


@pytest.mark.parametrize("change", ["added", "removed", "edited"])
def test_a_change_to_a_folder_is_refused(tmp_path, change):
    for name in "12":
        (tmp_path / name).write_bytes(data := KINDS["parquet"](ROWS))
    changes = {
        "added": lambda: (tmp_path / "3").write_bytes(data),
        "removed": (tmp_path / "2").unlink,
        "edited": lambda: rewrite(tmp_path / "2", KINDS["parquet"](ROWS[::-1])),
    }
    assert_refused_after(tmp_path, changes[change])


def test_a_pipe_in_a_folder_is_not_waited_for(tmp_path):
    os.mkfifo(tmp_path / "part")
    refused("part is not a file", tmp_path)


def test_a_part_that_is_a_broken_link_is_not_passed_over(tmp_path):
    (tmp_path / "0").write_bytes(KINDS["parquet"](ROWS))
    (tmp_path / "1").symlink_to("gone")
    refused("1 is not a file", tmp_path)


@pytest.mark.parametrize("size", [1, 999, 5000, 10**9])
def test_blocks_have_the_size_that_was_asked_for(size):
    text = "".join(f"r{i},{a},{b}\n" for i, (a, b) in enumerate(ROWS))
    with open_table(given(text), 2, Options(id_column="1", header=False)) as table:
        ids, values = zip(*table.blocks(size), strict=True)
    assert {len(some) for some in values[:-1]} <= {size}
    assert np.concatenate(values).tolist() == ROWS
    assert np.concatenate(ids).tolist() == [f"r{i}" for i in range(5000)]


def test_memory_does_not_follow_the_unused_columns():
    data = given(("12," * 999 + "34\n") * 400)
    tracemalloc.start()
    try:
        with open_table(data, 2, Options(columns=["1,1000"], header=False)) as table:
            ((_, values),) = table.blocks(400)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert values.tolist() == [[12, 34]] * 400
    assert peak < 8 << 20  # all the cells would take 23 MiB


def test_the_limits_of_text(monkeypatch):
    refused("row 2, column 1 is too long for a number", "1,2\n" + "1" * 40_000 + "x,2\n")
    refused("row 2, column 1 is not a number", "1,2\n" + "1" * 4000 + "x,2\n")
    for delimiter in ", ":
        data = f"1{delimiter}2\n" + f"1{delimiter}" * 1_100_000
        refused("row 2 has over 1,049,600 cells", data, delimiter=delimiter)
    refused("over 131,072 characters", "id,a,b\n" + "x" * 140_000 + ",1,2\n", id_column="id")
    refused("no columns of numbers", "id\nx\n", None, id_column="id")
    monkeypatch.setattr(csv_files, "MAX_ROW_CHARACTERS", 1000)
    refused("a line has over 1,000 characters", "1," * 50_000)
