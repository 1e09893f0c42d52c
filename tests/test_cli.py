"""The command line, from a table to its scores."""

import csv
import io
import os
import resource
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pyarrow import parquet
from sklearn.datasets import load_digits
from sklearn.linear_model import RidgeClassifier

import pfe_framework as pfe
from pfe_framework._cli import files, making
from pfe_framework._functional import streams
from pfe_framework._tables import writing
from test_storage import rewrite


def write(**tables):
    for name, text in tables.items():
        Path(f"{name}.csv").write_text(text, encoding="utf-8")


def cells(text):
    return list(csv.reader(io.StringIO(text)))


@pytest.fixture
def ready(cli):
    """Two keys and three rows, whose results are 3, 7, 11 and -1, -1, -1."""
    write(w="a,b\n1,1\n1,-1\n", x="id,a,b\nr1,1,2\nr2,3,4\nr3,5,6\n")
    cli("setup opt --length 2 -o master.pfe")
    cli("keygen master.pfe w.csv -o keys.pfe")
    cli("encrypt master.pfe x.csv -o rows.pfe --id-column id")
    return cli


def test_three_parties_score_digits(python, tmp_path):
    pixels, labels = load_digits(return_X_y=True)
    model = pfe.LinearModel.from_sklearn(RidgeClassifier().fit(pixels, labels), pixels)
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
    cli("keygen m.pfe f.csv -o k.pfe --id-column k")
    cli("encrypt pk.pfe x.csv y.csv -o xy.pfe")
    cli("encrypt m.pfe x.csv -o xx.pfe")
    assert cli("decrypt k.pfe xy.pfe").out == "f,g\n3,15\n"
    cli("keygen m.pfe d.csv --projection p.csv -o k.pfe")
    assert cli("decrypt k.pfe xx.pfe").out == "key_0\n98\n"
    cli("keygen m.pfe d.csv --projection p.csv --right-projection q.csv -o k.pfe")
    assert cli("decrypt k.pfe xy.pfe").out == "key_0\n154\n"
    assert "rank        1" in cli("inspect k.pfe").out
    cli("keygen m.pfe x.csv -o k.pfe", fails="every 2 rows are one F")
    cli("keygen pk.pfe x.csv -o k.pfe", fails="pk.pfe: it holds a public key, where a master key")
    write(f="k,a,b\nf,1,2\ng,0,-1\n", y="1,2\n3,4\n")
    cli("keygen m.pfe f.csv -o k.pfe --id-column k", fails="ids 'f' and 'g'")
    cli("encrypt pk.pfe x.csv y.csv -o xy.pfe", fails="x.csv has 1 rows, but y.csv has 2")


def test_pieces_change_no_result(cli, monkeypatch):
    monkeypatch.setattr(making, "_PIECE_ELEMENTS", 30)
    monkeypatch.setattr(streams, "_BLOCK_WORK", 20)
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
    assert "1 results are not within" in ready(line, "-o", "s.parquet").err
    table = parquet.read_table("s.parquet").to_pydict()
    assert table == {"id": ["r1", "r2", "r3"], "key_0": [3, 7, None], "key_1": [-1] * 3}
    assert "no room for the ids" in ready(line, "-o", "s.npy").err
    assert np.load("s.npy").tolist() == [[3, -1], [7, -1], [-(2**63), -1]]
    ready(line, "-o", "s.xlsx", fails="cannot be a .xlsx file")


def test_ids_stay_text(ready):
    ids = ["007", "=1+1", "+1", "-1", "@a", 'a"b,c', "a;=1", "two\nlines", ""]
    pd.DataFrame({"id": ids, "a": 1, "b": 1}).to_csv("x.csv", index=False)
    ready("encrypt master.pfe x.csv -o rows.pfe --id-column id")
    ready("keygen master.pfe x.csv -o keys.pfe --id-column id")
    out = ready("decrypt keys.pfe rows.pfe").out
    header, *rows = cells(out)
    safe = ["007", "'=1+1", "'+1", "'-1", "'@a", *ids[5:]]
    assert header[1:] == [row[0] for row in rows] == safe
    assert '"a;=1"' in out
    assert pfe.load("rows.pfe").ids == tuple(ids)


def test_an_empty_table_makes_an_empty_batch(ready):
    ready("encrypt master.pfe - -o rows.pfe", stdin=b"a,b\n")
    assert ready("decrypt keys.pfe rows.pfe").out == "key_0,key_1\n"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("setup opt --length 2 -o master.pfe", "--force"),
        ("setup sgp --length 2 -o m.pfe --public master.pfe", "--force"),
        ("setup sgp --length 2 -o m.pfe --public ./m.pfe", "its other output"),
        ("setup sgp --length 2 -o no/m.pfe --public p.pfe", "no/m.pfe: No such file"),
        ("setup opt --length 2 -o m.pfe --public p.pfe", "no public key"),
        ("setup sgp --length 2 -o - --public -", "only one of the two"),
        ("setup opt --length 2 -o folder/", "not of a folder"),
        ("setup swe --length 2 -o m.pfe", "has no setup"),
        ("keygen master.pfe w.csv --right-projection w.csv -o k.pfe", "goes with --projection"),
        ("decrypt keys.pfe rows.pfe --scheduler nonsense://127.0.0.1:1", "no Dask scheduler"),
        ("timelock decrypt rows.pfe -o out", "either --signature or --beacon"),
        ("timelock decrypt rows.pfe -o out --signature 00", "expected a ciphertext of swe"),
        ("swe sign master.pfe --tag a --tag b", "on one tag"),
        ("setup opt --length 0 -o m.pfe", "1 or more"),
        ("setup opt --length 2 -o m.pfe --protect", "set PFE_PASSPHRASE"),
        ("decrypt keys.pfe rows.pfe -o master.pfe", "--force"),
        ("decrypt keys.pfe rows.pfe -o rows.pfe", "also an input"),
        ("keygen master.pfe w.csv -o master.pfe --force", "also an input"),
        ("encrypt master.pfe w.csv -o w.csv", "also an input"),
        ("encrypt master.pfe x.csv -o rows.pfe", "x.csv: row 1 has 3 columns"),
        ("encrypt master.pfe w.csv w.csv -o rows.pfe", "quadratic"),
        ("encrypt master.pfe nothing.csv -o rows.pfe", "nothing.csv: No such file"),
        ("encrypt master.pfe w.csv -o rows.pfe --scale 0", "positive"),
        ("encrypt master.pfe w.csv -o rows.pfe --scale ten", "--scale takes numbers"),
        ("encrypt w.csv master.pfe -o rows.pfe", "w.csv: this is not a pfe file"),
        ("encrypt - - -o rows.pfe", "only one input"),
        ("keygen master.pfe keys.pfe -o k.pfe", "where a table is needed"),
        ("keygen master.pfe w.csv --projection w.csv -o k.pfe", "quadratic"),
        ("decrypt rows.pfe keys.pfe", "rows.pfe: it holds a ciphertext, where a key is needed"),
        ("decrypt keys.pfe rows.pfe --pairwise", "not 2 and 3"),
        ("decrypt keys.pfe rows.pfe --bounds 1 0", "reversed"),
        ("decrypt keys.pfe rows.pfe --backend nope", "no backend 'nope'"),
    ],
)
def test_a_refusal_changes_nothing(ready, line, message):
    assert "Traceback" not in ready(line, fails=message).err


def test_other_setups_columns_and_damage_are_refused(ready):
    ready("keygen master.pfe w.csv -o other.pfe --columns b,a")
    ready("decrypt other.pfe rows.pfe", fails="column 1 'b' in the keys but 'a'")
    ready("setup opt --length 2 -o master.pfe --force")
    ready("keygen master.pfe w.csv -o other.pfe")
    ready("decrypt other.pfe rows.pfe", fails="different setups")
    data = Path("rows.pfe").read_bytes()
    Path("rows.pfe").write_bytes(data[:-1] + bytes([data[-1] ^ 1]))  # shows after the last row
    ready("decrypt keys.pfe rows.pfe", fails="rows.pfe: the file is damaged")
    ready("inspect rows.pfe", fails="damaged")


def test_a_link_to_an_input_is_an_input(ready):
    os.link("rows.pfe", "hard.csv")
    os.symlink("rows.pfe", "soft.csv")
    for name in ("hard.csv", "soft.csv"):
        ready("decrypt keys.pfe rows.pfe -o", name, fails="also an input")


def test_passphrases(ready, monkeypatch):
    monkeypatch.setenv("PFE_PASSPHRASE", "right")
    ready("setup opt --length 2 -o m.pfe")
    ready("keygen m.pfe w.csv -o k.pfe --protect")
    ready("encrypt m.pfe w.csv -o c.pfe")
    assert ready("decrypt k.pfe c.pfe").out == "key_0,key_1\n2,0\n0,2\n"
    monkeypatch.setenv("PFE_PASSPHRASE", "wrong")
    ready("keygen m.pfe w.csv -o k.pfe", fails="m.pfe: the passphrase does not open")
    monkeypatch.delenv("PFE_PASSPHRASE")
    ready("decrypt k.pfe c.pfe", fails="PFE_PASSPHRASE")
    assert "passphrase  yes" in ready("inspect m.pfe").out

    answers = iter(["one", "two", "right"])
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setattr(files.getpass, "getpass", lambda prompt: next(answers))
    ready("setup opt --length 2 -o new.pfe --protect", fails="differ")
    ready("encrypt m.pfe w.csv -o c.pfe -q")


def test_inspect_shows_labels_and_no_control_characters(ready):
    write(x="\x1b[2Ja,b\n1,2\n")
    ready("encrypt master.pfe x.csv -o rows.pfe --scale 1000")
    facts = dict(line.split(maxsplit=1) for line in ready("inspect rows.pfe").out.splitlines())
    assert (facts["kind"], facts["count"], facts["scale"]) == ("ciphertext batch", "1", "1000")
    assert facts["setup"] == pfe.load("master.pfe").setup_id.hex()
    assert facts["columns"] == r"\x1b[2Ja, b"


def test_listings(cli):
    assert "quadratic" in cli("schemes").out
    assert "bn254" in cli("backends").out
    assert pfe.__version__ in cli("--version").out


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT])
def test_a_kill_leaves_the_old_output(ready, tmp_path, how):
    code = f"""if True:
        import os, signal, time
        from pfe_framework._cli import main
        from pfe_framework._storage.blocks import Writer
        signal.signal(signal.SIGINT, signal.default_int_handler)
        def finish(self, count):
            self._file.flush()
            os.kill(os.getpid(), {int(how)})
            time.sleep(60)
        Writer.finish = finish
        main()
    """
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    command = [sys.executable, "-c", code, "encrypt", "master.pfe", "w.csv", "-o", "rows.pfe"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=50)
    assert done.returncode in (-how, 128 + how)
    assert "Traceback" not in done.stderr
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def limited(python, line, limit, size):
    def restrict():
        resource.setrlimit(limit, (size, size))

    unmeasured = {name: None for name in os.environ if name.startswith("COVERAGE")}  # it writes too
    done = python(
        "-m", "pfe_framework", *line.split(), check=False, preexec_fn=restrict, env=unmeasured
    )
    assert (done.returncode, done.stdout) == (1, "")
    assert "Traceback" not in done.stderr
    return done.stderr


@pytest.mark.parametrize(
    "line",
    [
        "encrypt master.pfe w.csv -o rows.pfe",
        "setup opt --length 2 -o master.pfe --force",
        "decrypt keys.pfe rows.pfe -o x.csv",
        "decrypt keys.pfe rows.pfe -o s.parquet",
    ],
)
def test_a_full_disk_leaves_the_old_output(ready, python, tmp_path, line):
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert "too large" in limited(python, line, resource.RLIMIT_FSIZE, 20)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize(
    ("line", "fields", "message"),
    [
        ("setup opt --length 1048577 -o m.pfe", {}, "n is at most"),
        ("setup bjk --length 2047 -o m.pfe", {}, "use opt"),
        ("keygen wide.pfe w.csv -o k.pfe", {}, "--projection"),
        ("decrypt keys.pfe rows.pfe --bounds 0 1e15", {}, "2^48"),
        ("decrypt forged.pfe rows.pfe", {"n": 2**40}, "n is at most"),
        ("decrypt forged.pfe rows.pfe", {"n": 2**20, "scheme": "sgp"}, "dense F"),
        ("decrypt forged.pfe rows.pfe", {"count": 2**40, "batch": b""}, "less than"),
        ("inspect forged.pfe", {"n": 2**20, "scheme": "tao"}, "use opt"),
        (
            "encrypt forged.pfe w.csv -o c.pfe",
            {"n": 2**20, "scheme": "kim", "kind": "master-key"},
            "use opt",
        ),
    ],
)
def test_limits_come_before_any_allocation(ready, python, opt, sgp, line, fields, message):
    pfe.save(sgp.setup(4097), "wide.pfe")
    Path("forged.pfe").write_bytes(rewrite(opt.keygen(opt.setup(1), [1]), **fields))
    assert message in limited(python, line, resource.RLIMIT_AS, 4 << 30)


def test_ids_that_disagree_or_repeat(ready):
    write(w="id,a,b\nr2,1,1\nr1,1,1\nr1,1,1\n")
    ready("keygen master.pfe w.csv -o keys.pfe --id-column id")
    assert "warning: keys and rows share ids" in ready("decrypt keys.pfe rows.pfe --pairwise").err
    ready("decrypt keys.pfe rows.pfe -o s.parquet", fails="ids repeat")
    ready("setup sgp --length 2 -o q.pfe")
    ready("encrypt q.pfe x.csv w.csv -o c.pfe --id-column id", fails="different ids")


def test_parquet_is_written_in_row_groups(ready, monkeypatch):
    monkeypatch.setattr(streams, "_BLOCK_WORK", 1)
    monkeypatch.setattr(writing, "_ROW_GROUP_CELLS", 6)
    ready("decrypt keys.pfe rows.pfe -o s.parquet")
    assert parquet.ParquetFile("s.parquet").num_row_groups == 2
    assert parquet.read_table("s.parquet")["key_0"].to_pylist() == [3, 7, 11]


def test_binary_output_is_not_sent_to_a_terminal(ready, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    ready("encrypt master.pfe w.csv -o -", fails="the output is binary")
    ready("timelock encrypt w.csv -o - --round 1", fails="the output is binary")


def test_pipes_at_both_ends(ready, python):
    line = "-m pfe_framework encrypt master.pfe - -o /dev/stdout -q"
    assert len(pfe.loads(python(*line.split(), input=b"1,2\n", text=False).stdout)) == 1


def test_the_demo_reports_a_wrong_score(cli, monkeypatch):
    monkeypatch.setattr(pfe.LinearModel, "decrypt", lambda *_, **__: np.zeros((1, 10)))
    cli("demo --images 1", fails="differ from the clear ones")
