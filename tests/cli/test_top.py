"""`pfe decrypt` with many files, and with `--top`."""

import os
import resource
import shutil
from pathlib import Path

import pyarrow.parquet as pq
from running import cells, write

from pfe_framework._cli import decrypt


def test_top_ranks_the_rows_of_all_files_for_each_key(ready):
    write(more="id,a,b\n=1+1,4,3\nr0,9,9\n")
    ready("encrypt master.pfe more.csv -o more.pfe --id-column id")
    assert cells(ready("decrypt keys.pfe rows.pfe more.pfe --top 3").out) == [
        ["key", "rank", "id", "score"],
        ["key_0", "1", "r0", "18"],
        ["key_0", "2", "r3", "11"],
        ["key_0", "3", "'=1+1", "7"],
        ["key_1", "1", "'=1+1", "1"],
        ["key_1", "2", "r0", "0"],
        ["key_1", "3", "r1", "-1"],
    ]
    ready("decrypt keys.pfe rows.pfe --top 1 --smallest -o best.tsv")
    assert Path("best.tsv").read_text().splitlines()[1] == "key_0\t1\tr1\t3"


def test_rows_without_ids_are_numbered_from_one(ready):
    ready("encrypt master.pfe w.csv -o plain.pfe --scale 2")
    ready("decrypt keys.pfe plain.pfe plain.pfe --top 9 -o best.parquet")
    best = pq.read_table("best.parquet").to_pydict()
    assert (best["row"], best["score"]) == ([1, 3, 2, 4, 2, 4, 1, 3], [2.0, 2.0, 0.0, 0.0] * 2)


def test_a_miss_is_never_ranked_in_silence(ready):
    ready("decrypt keys.pfe rows.pfe --top 1 --bounds -9 9", fails="not within the bounds")
    done = ready("decrypt keys.pfe rows.pfe --top 1 --bounds -9 9 --allow-misses")
    assert cells(done.out)[1] == ["key_0", "1", "r2", "7"]
    assert "left out of the ranking" in done.err


def test_what_top_refuses(ready):
    ready("decrypt keys.pfe rows.pfe --top 0", fails="--top")
    ready("decrypt keys.pfe rows.pfe --smallest", fails="only be used with --top")
    ready("decrypt keys.pfe rows.pfe --top 1 -o best.npy", fails="cannot be a .npy")


def test_the_file_that_does_not_fit_is_named(ready):
    ready("encrypt master.pfe x.csv -o odd.pfe --id-column id --scale 3")
    ready("decrypt keys.pfe rows.pfe rows.pfe odd.pfe", fails="rows.pfe and odd.pfe: ")


def test_more_files_than_can_be_open_at_once(ready):
    limits, piped = resource.getrlimit(resource.RLIMIT_NOFILE), Path("rows.pfe").read_bytes()
    most = max(map(int, os.listdir("/proc/self/fd"))) + 60
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, limits[1]))
    try:
        done = ready("decrypt -q keys.pfe", *["rows.pfe"] * most, "-", stdin=piped)
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    assert [row[1] for row in cells(done.out)[1:]] == ["3", "7", "11"] * (most + 1)


def test_a_file_that_changes_before_its_turn_is_refused(ready, monkeypatch):
    os.mkdir("later")
    shutil.copy("rows.pfe", "later")
    ready("encrypt master.pfe x.csv -o odd.pfe --id-column id --scale 3")
    write_all = decrypt._write_all

    def swapping(*arguments):
        shutil.copy("odd.pfe", "later/rows.pfe")
        return write_all(*arguments)

    monkeypatch.setattr(decrypt, "_write_all", swapping)
    monkeypatch.setattr(decrypt, "_KEPT_OPEN", 1)
    ready("decrypt keys.pfe rows.pfe later/rows.pfe", fails="changed while this command ran")
