"""The command line, from a table to its scores."""

import io
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pyarrow import parquet
from running import cells, write
from sklearn.datasets import load_digits
from sklearn.linear_model import RidgeClassifier

import pfe_framework as pfe
from forging import rewrite
from pfe_framework._tables import results
from pfe_framework.plugin import BatchGroup, Tiling


def test_three_parties_score_digits(python, tmp_path):
    pixels, labels = load_digits(return_X_y=True)
    classifier = RidgeClassifier().fit(pixels, labels)
    model = pfe.LinearModel.from_sklearn(classifier, pixels, tolerance=0.05, noise=False)
    issuer, owner, scorer = folders = [tmp_path / name for name in ("issuer", "owner", "scorer")]
    for folder in folders:
        folder.mkdir()
    np.savetxt(issuer / "weights.csv", model.weights, "%d", ",")
    np.save(owner / "images.npy", model.encode(pixels[:12]))

    def run(folder, line):
        return python("-m", "pfe_framework", *line.split(), cwd=folder).stdout

    run(issuer, "setup opt --length 65 -o master.pfe")
    run(issuer, "keygen master.pfe weights.csv -o keys.pfe")
    (issuer / "keys.pfe").rename(scorer / "keys.pfe")
    (issuer / "master.pfe").rename(owner / "master.pfe")
    run(owner, "encrypt master.pfe images.npy -o rows.pfe")
    (owner / "rows.pfe").rename(scorer / "rows.pfe")
    header, *scores = cells(run(scorer, "decrypt keys.pfe rows.pfe"))
    assert header == [f"key_{i}" for i in range(10)]
    assert np.array(scores, int).tolist() == (model.encode(pixels[:12]) @ model.weights.T).tolist()


@pytest.mark.parametrize("scheme", ["bjk", "tao", "kim", "lin", "kks", "opt"])
def test_inner_products(cli, scheme):
    write(w="0.5,-1\n")
    cli(f"setup {scheme} --length 2 -o m.pfe")
    cli("keygen m.pfe w.csv -o k.pfe --scale 10")
    cli("encrypt m.pfe - -o c.pfe --scale 100", stdin=b"1.25\t2\n3\t4\n")
    assert cli("decrypt k.pfe c.pfe --bounds -2.5 0").out == "key_0\n-1.375\n-2.5\n"


@pytest.mark.parametrize("scheme", ["bcfg", "sgp"])
def test_quadratic_forms(cli, scheme):
    write(
        f="k,a,b\nf,1,2\n,0,-1\ng,1,0\ng,0,0\n",
        x="3,4\n",
        y="5,-6\n",
        p="1,1\n",
        q="1,-1\n",
        d="2\n",
    )
    cli(f"setup {scheme} --length 2 -o m.pfe --public pk.pfe")
    cli("keygen m.pfe f.csv -o k.pfe --id-column k --allow-disclosure")
    cli("encrypt pk.pfe x.csv y.csv -o xy.pfe")
    cli("encrypt m.pfe x.csv -o xx.pfe")
    assert cli("decrypt k.pfe xy.pfe").out == "f,g\n3,15\n"
    cli("keygen m.pfe d.csv --projection p.csv -o k.pfe --force --allow-disclosure")
    assert cli("decrypt k.pfe xx.pfe").out == "key_0\n98\n"
    both = "--projection p.csv --right-projection q.csv"
    cli(f"keygen m.pfe d.csv {both} -o k.pfe --force --allow-disclosure")
    assert cli("decrypt k.pfe xy.pfe").out == "key_0\n154\n"
    assert "rank        1" in cli("inspect k.pfe").out
    cli("keygen m.pfe x.csv -o k.pfe --force", fails="every 2 rows are one F")
    cli(
        "keygen pk.pfe x.csv -o k.pfe --force",
        fails="pk.pfe: it holds a public key, where a master key",
    )
    write(f="k,a,b\nf,1,2\ng,0,-1\n", y="1,2\n3,4\n")
    cli("keygen m.pfe f.csv -o k.pfe --force --id-column k", fails="ids 'f' and 'g'")
    cli("encrypt pk.pfe x.csv y.csv -o xy.pfe --force", fails="x.csv has 1 row, but y.csv has 2")


def test_pieces_change_no_result(cli, monkeypatch):
    monkeypatch.setattr(BatchGroup, "tiling", Tiling(block_elements=4))
    x = np.random.default_rng(0).integers(-9, 9, (23, 2))
    pd.DataFrame(x, columns=["a", "b"]).rename_axis("id").to_csv("x.csv")
    cli("setup opt --length 2 -o m.pfe")
    cli("keygen m.pfe x.csv -o k.pfe --id-column id")
    cli("encrypt m.pfe x.csv -o c.pfe --id-column id")
    assert pfe.dumps(pfe.load("c.pfe")) == Path("c.pfe").read_bytes()
    scores = pd.read_csv(io.StringIO(cli("decrypt k.pfe c.pfe").out), index_col="id")
    assert scores.to_numpy().tolist() == (x @ x.T).tolist()
    pairs = cells(cli("decrypt k.pfe c.pfe --pairwise").out)
    assert pairs == [["id", "result"]] + [[str(i), str(row @ row)] for i, row in enumerate(x)]


def test_output_formats_and_misses(ready):
    ready("decrypt keys.pfe rows.pfe --bounds -1 10", fails="key_0 on row 3 ('r3') is not within")
    line = "decrypt keys.pfe rows.pfe --bounds -1 10 --allow-misses"
    assert ready(line).out == "id,key_0,key_1\nr1,3,-1\nr2,7,-1\nr3,,-1\n"
    assert "1 result is not within" in ready(line, "-o", "s.parquet").err
    table = parquet.read_table("s.parquet").to_pydict()
    assert table == {"id": ["r1", "r2", "r3"], "key_0": [3, 7, None], "key_1": [-1] * 3}
    assert "no room for the ids" in ready(line, "-o", "s.npy").err
    assert np.load("s.npy").tolist() == [[3, -1], [7, -1], [-(2**63), -1]]
    ready(line, "-o", "s.xlsx", fails="cannot be a .xlsx file")


@pytest.mark.parametrize(
    ("scale", "top", "last"), [("", 11, 11), ("--scale 10", 10, np.nan)], ids=["integers", "a miss"]
)
def test_a_npy_file_holds_results_without_ids(ready, scale, top, last):
    ready(f"encrypt master.pfe x.csv --columns a,b {scale} -o c.pfe")
    ready(f"decrypt keys.pfe c.pfe --bounds -1 {top} --allow-misses -o s.npy")
    np.testing.assert_array_equal(np.load("s.npy"), [[3, -1], [7, -1], [last, -1]])


def test_ids_stay_text(ready):
    ids = ["007", "=1+1", "+1", "-1", "@a", 'a"b,c', "a;=1", "two\nlines", ""]
    pd.DataFrame({"id": ids, "a": 1, "b": 1}).to_csv("x.csv", index=False)
    ready("encrypt master.pfe x.csv -o rows.pfe --force --id-column id --keep-rows no-id")
    ready("keygen master.pfe x.csv -o keys.pfe --force --id-column id --keep-rows no-id")
    out = ready("decrypt keys.pfe rows.pfe").out
    header, *rows = cells(out)
    safe = ["007", "'=1+1", "'+1", "'-1", "'@a", *ids[5:]]
    assert header[1:] == [row[0] for row in rows] == safe
    assert '"a;=1"' in out
    assert pfe.load("rows.pfe").ids == tuple(ids)


def test_an_empty_table_makes_an_empty_batch(ready):
    ready("encrypt master.pfe - -o rows.pfe --force", stdin=b"a,b\n")
    assert ready("decrypt keys.pfe rows.pfe").out == "key_0,key_1\n"


def test_other_setups_columns_and_damage_are_refused(ready):
    ready("keygen master.pfe w.csv -o other.pfe --columns b,a")
    ready("decrypt other.pfe rows.pfe", fails="column 1 'b' in the keys but 'a'")
    ready("setup opt --length 2 -o second.pfe")
    ready("keygen second.pfe w.csv -o other.pfe --force")
    ready("decrypt other.pfe rows.pfe", fails="different setups")
    data = Path("rows.pfe").read_bytes()
    Path("rows.pfe").write_bytes(data[:-1] + bytes([data[-1] ^ 1]))  # shows after the last row
    ready("decrypt keys.pfe rows.pfe", fails="rows.pfe: the file is damaged")
    ready("inspect rows.pfe", fails="damaged")


def test_ids_that_disagree_or_repeat(ready):
    write(w="id,a,b\nr2,1,1\nr1,1,1\nr1,1,1\n")
    ready("keygen master.pfe w.csv -o keys.pfe --force --id-column id")
    ready("decrypt keys.pfe rows.pfe --pairwise", fails="the key 'r2' would meet the row")
    ready("decrypt keys.pfe rows.pfe -o s.parquet", fails="ids repeat")
    ready("setup sgp --length 2 -o q.pfe")
    ready("encrypt q.pfe x.csv w.csv -o c.pfe --id-column id", fails="different ids")


def test_parquet_is_written_in_row_groups(ready, monkeypatch):
    monkeypatch.setattr(BatchGroup, "tiling", Tiling(block_elements=1))
    monkeypatch.setattr(results, "_ROW_GROUP_CELLS", 6)
    ready("decrypt keys.pfe rows.pfe -o s.parquet")
    assert parquet.ParquetFile("s.parquet").num_row_groups == 2
    assert parquet.read_table("s.parquet")["key_0"].to_pylist() == [3, 7, 11]


def test_several_files_decrypt_as_one(ready):
    ready("encrypt master.pfe - -o more.pfe --id-column id", stdin=b"id,a,b\nr4,1,1\n")
    out = ready("decrypt keys.pfe rows.pfe more.pfe").out
    assert out == "id,key_0,key_1\nr1,3,-1\nr2,7,-1\nr3,11,-1\nr4,2,0\n"
    ready("encrypt master.pfe w.csv -o more.pfe --force")
    ready("decrypt keys.pfe rows.pfe more.pfe", fails="differ in their ids")
    ready("decrypt keys.pfe rows.pfe more.pfe -o more.pfe", fails="also an input")


def test_every_key_may_be_a_pipe(ready):
    def piped(line, name):
        out, into = os.pipe()
        with open(into, "wb") as file:
            file.write(Path(name).read_bytes())
        with open(out, "rb"):
            return ready(line.format(f"/dev/fd/{out}")).out

    piped("keygen {} w.csv -o k.pfe", "master.pfe")
    piped("encrypt {} w.csv -o c.pfe", "master.pfe")
    assert piped("decrypt {} c.pfe", "k.pfe") == "key_0,key_1\n2,0\n0,2\n"
    assert "master key" in piped("inspect {}", "master.pfe")


def test_a_table_starts_where_standard_input_stands(ready, python):
    with open("x.csv", "rb", buffering=0) as file:
        file.read(len(b"id,a,b\nr1,1,2\nr2,3,4\nr3,"))
        python("-m", "pfe_framework", "encrypt", "master.pfe", "-", "-o", "c.pfe", stdin=file)
    assert ready("decrypt keys.pfe c.pfe").out == "key_0,key_1\n11,-1\n"


def test_a_key_of_another_sort_of_scheme_is_refused(ready):
    pfe.save(pfe.scheme("swe").keygen().public_key, "swe.pfe")
    ready("encrypt swe.pfe w.csv -o c.pfe", fails="see pfe swe --help")


@pytest.mark.parametrize("name", ["keys.pfe", "rows.pfe"])
def test_a_bad_element_is_blamed_on_its_file(ready, name):
    Path(name).write_bytes(rewrite(pfe.load(name), lambda body: body[:-1] + bytes([body[-1] ^ 1])))
    assert "not valid" in ready("decrypt keys.pfe rows.pfe", fails=f"{name}: ").err
