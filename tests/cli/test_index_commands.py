"""`pfe index`."""

import re
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from distributed import LocalCluster
from running import cells, write

import pfe_framework as pfe


@pytest.fixture
def indexed(cli):
    write(x="id,a,b\n=p,0,0\nq,1,0\nr,1,1\ns,9,9\nt,8,9\n", q="id,a,b\nnear,2,0\nfar,9,8\n")
    fitted = cli(
        "index fit x.csv --length 2 --id-column id --metric euclidean --partitions 2 -o indexer.pfe"
    )
    cli(re.search("pfe (setup .*)", fitted.err)[1])
    cli("index encrypt indexer.pfe master.pfe x.csv --id-column id -o rows.pfe")
    cli("index query indexer.pfe master.pfe q.csv --id-column id --probes 1 -o query.pfe")
    assert "x.db has 5 rows" in cli("index add x.db rows.pfe").err
    return cli


def test_from_tables_to_hits(indexed):
    assert cells(indexed("index search x.db query.pfe --top 3").out) == [
        ["key", "rank", "id", "score"],
        ["near", "1", "q", "1.0"],
        ["near", "2", "r", "2.0"],
        ["near", "3", "'=p", "4.0"],
        ["far", "1", "s", "1.0"],
        ["far", "2", "t", "2.0"],
    ]
    np.save("more.npy", np.float32([[2, 0.25], [9, 8]]))
    indexed("index encrypt indexer.pfe master.pfe more.npy --first-id 7 -o more.pfe")
    indexed("index add x.db more.pfe - --replace", stdin=Path("rows.pfe").read_bytes())
    indexed("index remove x.db q 8")
    indexed("index search x.db query.pfe --bounds 0 1 --allow-misses -o hits.csv")
    assert cells(Path("hits.csv").read_text())[1:] == [
        ["near", "1", "7", "0.0"],
        ["far", "1", "s", "1.0"],
    ]


def test_plain_rows_and_keys(ready):
    ready("index add x.db rows.pfe")
    assert re.search("packed +no", ready("index info x.db").out)
    ready("index pack x.db --bounds -20 20")
    assert re.search("packed +4 rows as one", ready("inspect x.db").out)
    expected = ready("decrypt keys.pfe rows.pfe --top 2 --smallest").out
    with LocalCluster(
        1, processes=False, protocol="tcp", host="127.0.0.1", dashboard_address=None
    ) as cluster:
        line = f"index search x.db keys.pfe -k 2 --smallest --scheduler {cluster.scheduler_address}"
        assert ready(line).out == expected
    assert "nothing is packed" in ready("index pack x.db --bounds 0 1e9").err
    ready("index pack x.db --drop")
    pfe.save(pfe.load("keys.pfe")[0], "one.pfe")
    assert cells(ready("index search x.db one.pfe -k 1").out)[1:] == [["key_0", "1", "r3", "11"]]


def test_inspect_knows_every_file(indexed):
    assert re.search("metric +euclidean", indexed("inspect indexer.pfe").out)
    assert re.search("kind +index batch.*under +opt, n=4", indexed("inspect rows.pfe").out, re.S)
    assert re.search("partitions +1 each", indexed("inspect query.pfe").out)
    assert re.search("rows +5.*partitions +2", indexed("inspect x.db").out, re.S)


def test_an_index_in_the_wrong_place_is_named(indexed):
    indexed("inspect -", stdin=Path("x.db").read_bytes(), fails="cannot be read from a pipe")
    indexed("decrypt x.db rows.pfe", fails="but an index; see pfe index --help")
    pfe.Index("empty.db").close()
    assert re.search("rows +0", indexed("inspect empty.db").out)


def test_inspect_still_reads_a_stream(indexed):
    assert re.search("kind +query", indexed("inspect -", stdin=Path("query.pfe").read_bytes()).out)


def test_info_finds_damage_to_sqlites_own_tables(indexed):
    with closing(sqlite3.connect("x.db")) as file:
        query = "SELECT rootpage FROM sqlite_master WHERE name = 'blocks_by_size'"
        end = file.execute(query).fetchone()[0] * 4096
    data = Path("x.db").read_bytes()
    Path("x.db").write_bytes(data[: end - 1] + b"\x55" + data[end:])
    indexed("index info x.db", fails="is damaged")


def test_fit_says_what_it_promises_and_a_query_hides_its_weights(cli):
    np.save("x.npy", np.random.default_rng(0).normal(size=(50, 4)))
    fitted = cli("index fit x.npy --length 4 --capacity 5000 --partitions 2 -o indexer.pfe")
    assert "among up to 5,000 rows" in fitted.err
    cli("setup als -n 4 -o als.pfe")
    line = "index query indexer.pfe als.pfe x.npy -o query.pfe"
    cli(line, fails="pass --allow-disclosure")
    cli(f"{line} --allow-disclosure")


def test_info_finds_damage_that_a_search_never_reads(indexed):
    with closing(sqlite3.connect("x.db")) as file, file:
        file.execute("DELETE FROM links WHERE row = 1")
    indexed("index info x.db", fails="is damaged")


def test_what_is_refused_changes_no_file(indexed):
    write(swapped="b,a\n1,2\n", gap="a,b\n1,\n", twice="id,a,b\nu,1,2\nu,3,4\n")
    np.save("nan.npy", [[1, np.nan]])
    owner = "indexer.pfe master.pfe"
    for line, message in (
        ("index add x.db rows.pfe", "rows.pfe: the index has the id '=p' already"),
        ("index add x.db rows.pfe", "to replace its row, pass --replace\n"),
        ("index search x.db query.pfe --bounds 0 1", "rows out with --allow-misses\n"),
        ("index add new.db query.pfe", "where an index batch or a ciphertext is needed"),
        ("index add new.db none.pfe", "none.pfe: No such file"),
        ("index add master.pfe rows.pfe", "master.pfe is not an index"),
        ("index remove x.db q z", "does not have these ids: 'z'"),
        ("index pack x.db", "either --bounds or --drop"),
        ("index search new.db query.pfe", "new.db: No such file"),
        ("index search x.db query.pfe --bounds 0 1", "is not within the bounds"),
        ("index search x.db query.pfe -o x.db", "also an input"),
        ("index fit x.csv --length 2 --id-column id -o i.pfe", "is all zeros"),
        (f"index query {owner} q.csv --id-column id -o x.db", "an index or a ledger"),
        (f"index query {owner} swapped.csv -o k.pfe", "another order"),
        (f"index query {owner} gap.csv -o k.pfe", "row 2, column 2"),
        (f"index query {owner} nan.npy -o k.pfe", "row 1, column 2"),
        (f"index query {owner} q.csv --scale 2 -o k.pfe", "the indexer has the scale"),
        (f"index encrypt {owner} q.csv -o r.pfe", "--id-column or --first-id"),
        (f"index encrypt {owner} twice.csv --id-column id -o r.pfe", "both have the id 'u'"),
        ("setup opt --length 2 -o indexer.pfe --force", "or an indexer"),
        ("keygen indexer.pfe q.csv -o k.pfe", "see pfe index --help"),
        ("decrypt query.pfe rows.pfe", "see pfe index --help"),
    ):
        indexed(line, fails=message)
