"""The commands of mcfe and dmcfe. A run that `fails` must also leave every file as it was."""

import io
import math
import resource
import sys
from datetime import datetime
from pathlib import Path

import openpyxl
import pyarrow as arrow
import pytest
from pyarrow import parquet
from running import write

import pfe_framework as pfe

NAMES = "north", "south", "west"
TABLES = (
    "id,a,b\njan,1,2\nfeb,3,4\n",
    "id,a,b\nfeb,30,40\njan,10,20\n",
    "id,a,b\njan,5,0\nfeb,0,5\n",
)
SUMS = "id,a,b\njan,16,22\nfeb,33,49\n"
ROWS = "r0.pfe r1.pfe r2.pfe"


@pytest.fixture(autouse=True)
def ledger(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("PFE_LEDGER", str(tmp_path_factory.mktemp("state") / "ledger"))


def encrypt(cli, i, text, options="", output=None, **expected):
    write(table=text)
    line = f"encrypt c{i}.pfe table.csv --id-column id -o {output or f'r{i}'}.pfe {options}"
    return cli(line, "--force", **expected)


@pytest.fixture
def mc(cli):
    cli("setup mcfe -n 2,2,2 -o master.pfe")
    for i, text in enumerate(TABLES):
        cli(f"mcfe client-key master.pfe {i} -o c{i}.pfe")
        encrypt(cli, i, text)
    return cli


@pytest.fixture
def dm(cli):
    for i, name in enumerate(NAMES):
        cli(f"dmcfe join -n 2 --name {name} -o s{i}.pfe --card card{i}.pfe")
    cli("dmcfe roster card0.pfe card1.pfe card2.pfe --title Counts -o roster.pfe")
    agreed = cli("dmcfe fingerprint roster.pfe").out
    for i, text in enumerate(TABLES):
        cli(f"dmcfe client-key s{i}.pfe roster.pfe -o c{i}.pfe --fingerprint", agreed)
        encrypt(cli, i, text, "--scope q1")
    return cli


def key_for(dm, request, signers=range(3), options=""):
    dm(f"dmcfe request roster.pfe -o request.pfe {request}")
    for i in signers:
        dm(f"dmcfe approve c{i}.pfe request.pfe --yes -o share{i}.pfe {options}")
    dm("dmcfe combine -o key.pfe", *(f"share{i}.pfe" for i in signers))


@pytest.fixture
def terminal(monkeypatch):
    class Terminal(io.TextIOWrapper):
        def isatty(self):
            return self is sys.stdin

    monkeypatch.setattr(io, "TextIOWrapper", Terminal)


def test_an_authority_makes_sums_and_scores(mc):
    mc("mcfe keygen master.pfe --sum --scope= -o key.pfe")
    assert mc(f"decrypt key.pfe {ROWS}").out == SUMS
    ask = "mcfe keygen master.pfe --scope= --scale 2 -o key.pfe --force --weights"
    mc(f"{ask} 1,1,1", fails="pass --allow-more")
    mc(f"{ask} 1,0.5,0 --allow-more", fails="accept the risk, pass --allow-disclosure")
    mc(f"{ask} 1,0.5,0 --allow-disclosure")
    assert mc("decrypt key.pfe r1.pfe r0.pfe").out == "id,a,b\nfeb,18.0,24.0\njan,6.0,12.0\n"
    write(model="0.1,0,0,1,0,0\n0,0,0,0,1,-1\n")
    for command in ("mcfe keygen master.pfe --model", "keygen master.pfe"):
        line = f"{command} model.csv --scale 10 --scope= -o key.pfe --force"
        mc(f"{line} --allow-more", fails="client 0 alone")
        mc(f"{line} --allow-disclosure")
        assert mc(f"decrypt key.pfe {ROWS}").out == "id,key_0,key_1\njan,20.1,5.0\nfeb,40.3,-5.0\n"
    assert {Path(name).stat().st_mode & 0o777 for name in ("key.pfe", "c0.pfe")} == {0o600}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("mcfe keygen master.pfe", "give one of --sum"),
        ("mcfe keygen master.pfe --sum --weights 1,1,1", "give one of --sum"),
        ("mcfe keygen master.pfe --weights 1,x,1", "not 'x'"),
        ("mcfe keygen master.pfe --weights 1,1 --scope=", "3 weights"),
        ("mcfe keygen master.pfe --sum", "is for, with --scope"),
        ("mcfe keygen master.pfe --weights 1,1,0 --scope=", "at least 3 clients"),
        ("mcfe keygen master.pfe --sum --scope= --min-clients 4", "number with --min-clients"),
        ("mcfe keygen master.pfe --sum --columns a", "only be used with --model"),
        ("mcfe keygen master.pfe --model empty.csv", "no row of weights"),
        ("mcfe keygen opt.pfe --sum", "opt.pfe is a file of opt"),
        ("mcfe client-key master.pfe 3", "no client 3"),
        ("encrypt master.pfe table.csv", "client key is needed; see pfe mcfe --help"),
        ("encrypt c0.pfe table.csv", "give --id-column"),
        ("encrypt opt.pfe table.csv --id-column id --scope q1", "does not take"),
        ("setup dmcfe -n 2", "see pfe dmcfe --help"),
        ("setup mcfe -n 2 --public p.pfe", "its client key encrypts"),
    ],
)
def test_bad_arguments(mc, line, message):
    write(empty="a,b,c,d,e,f\n")
    mc("setup opt -n 2 -o opt.pfe")
    mc(f"{line} -o out.pfe", fails=message)
    mc("mcfe keygen master.pfe --sum --scope= -o key.pfe")  # the scope is still unused


def test_a_refused_table_uses_up_no_id(mc):
    fresh = "id,a,b\n" + "".join(f"n{i},1,1\n" for i in range(20_000))
    used = "table.csv: client 0 has already encrypted another row with the id 'jan'"
    encrypt(mc, 0, fresh + "jan,9,9\n", fails=used)
    encrypt(mc, 0, "id,a,b\nn0,2,2\nn0,3,3\n", fails="both have the id 'n0'; client 0 needs")
    encrypt(mc, 0, "id,a,b\nn0,2,2\nn1,2,2\nn1,2,2\n", fails="rows 3 and 4 both have the id 'n1'")
    encrypt(mc, 0, "id,a,b\nn0,4,4\n,3,3\n", fails="table.csv: row 3, column 1 ('id') has no id")
    encrypt(mc, 0, "id,a,b\nn0,5,5\n", output="nowhere/r", fails="nowhere")
    encrypt(mc, 0, "id,a,b\nn0,6,6\n", output="c1", fails="cannot be made again")
    encrypt(mc, 0, "id,a,b\nn0,7,7\njan,1,2\n")


def test_a_bad_output_or_passphrase_uses_up_no_scope(dm, monkeypatch):
    dm("dmcfe request roster.pfe --sum --scope q1 --signers 0,1 -o less.pfe")
    approve = "dmcfe approve c0.pfe less.pfe --min-clients 2"
    dm(f"{approve} --yes -o nowhere/s.pfe", fails="nowhere")
    dm(f"{approve} --yes -o s.pfe --protect", fails="PFE_PASSPHRASE")
    dm(f"{approve} -o s.pfe", fails="pass --yes")
    key_for(dm, f"--sum {ROWS}")
    monkeypatch.setenv("PFE_PASSPHRASE", "secret")
    dm("dmcfe combine share2.pfe share0.pfe share1.pfe -o key.pfe --force --protect")
    assert dm(f"decrypt key.pfe {ROWS}").out == SUMS
    with pytest.raises(pfe.DecryptionError):
        pfe.load("key.pfe")
    dm(f"{approve} --yes -o s.pfe", fails="less.pfe: client 0 ('north') has already made")


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (TABLES[1], "--scope q1", "bad.pfe: the rows of client 1 ('south') are in the scope 'q1'"),
        (TABLES[1], "--scope q2 --scale 10", "bad.pfe: client 0 ('north') has the scale 1 and"),
        (TABLES[1], "--scope q2 --columns b,a", "r0.pfe and bad.pfe: the rows of client 0 ("),
    ],
)
def test_rows_that_do_not_fit_are_named_before_anyone_signs_too(dm, text, options, message):
    encrypt(dm, 0, TABLES[0], "--scope q2")
    encrypt(dm, 1, text, options, "bad")
    dm("dmcfe request roster.pfe r0.pfe bad.pfe --sum -o request.pfe", fails=message)
    key_for(dm, "--sum --scope q2 --signers north,1", (0, 1), "--min-clients 2")
    dm("decrypt key.pfe r0.pfe bad.pfe -o out.csv", fails=message)


def test_missing_and_doubled_clients_and_rows(mc):
    mc("mcfe keygen master.pfe --sum --scope= -o key.pfe")
    mc("decrypt key.pfe r0.pfe r2.pfe", fails="needs rows from client 1")
    mc(f"decrypt key.pfe {ROWS} r1.pfe", fails="r1.pfe and r1.pfe: there are two batches")
    encrypt(mc, 1, "id,a,b\njan,10,20\n")
    for files, out in ((ROWS, "jan,16,22\nfeb,,\n"), ("r1.pfe r0.pfe r2.pfe", "jan,16,22\n")):
        mc(f"decrypt key.pfe {files}", fails="r1.pfe: client 1 has no row with the id 'feb'")
        done = mc(f"decrypt key.pfe {files} --allow-misses")
        assert done.out == "id,a,b\n" + out
        assert "warning: " in done.err


def test_a_days_or_a_numbers_id_is_the_same_in_every_format(mc):
    day, noon = datetime(2026, 1, 31), datetime(2026, 1, 31, 12)
    book = openpyxl.Workbook()
    for row in (("id", "a", "b"), (day, 1, 2), (noon, 3, 4)):
        book.active.append(row)
    book.save("t.xlsx")
    mc("encrypt c0.pfe t.xlsx --id-column id -o r.pfe")
    assert pfe.load("r.pfe").ids == ("2026-01-31", "2026-01-31 12:00:00")
    parquet.write_table(arrow.table({"id": [7.0, 7.5], "a": [1, 2], "b": [3, 4]}), "t.parquet")
    mc("encrypt c0.pfe t.parquet --id-column id -o r.pfe --force")
    assert pfe.load("r.pfe").ids == ("7", "7.5")
    parquet.write_table(arrow.table({"id": [math.nan], "a": [1], "b": [3]}), "t.parquet")
    mc("encrypt c0.pfe t.parquet --id-column id -o r.pfe --force", fails="has no id")
    parquet.write_table(arrow.table({"id": [1e17], "a": [1], "b": [3]}), "t.parquet")
    mc("encrypt c0.pfe t.parquet --id-column id -o r.pfe --force", fails="may have lost digits")


def test_more_clients_than_files_can_be_open(python, tmp_path):
    scheme = pfe.scheme("mcfe")
    master, names = scheme.setup([1] * 80), [f"{i}.pfe" for i in range(80)]
    pfe.save(scheme.keygen(master, pfe.Sum(), scope=""), tmp_path / "key.pfe")
    for i, name in enumerate(names):
        pfe.save(scheme.encrypt(scheme.client_key(master, i), [[i]], ids=["a"]), tmp_path / name)

    def restrict():
        resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))

    done = python("-m", "pfe_framework", "decrypt", "key.pfe", *names, preexec_fn=restrict)
    assert done.stdout == "id,column_0\na,3160\n"


def test_cards_and_rosters_that_are_wrong(dm):
    dm("dmcfe roster card0.pfe card1.pfe card0.pfe -o x.pfe", fails="card0.pfe and card0.pfe: ")
    dm("dmcfe roster card0.pfe s1.pfe -o x.pfe", fails="s1.pfe: it holds a secret key")
    dm("dmcfe join -n 2 -o s0.pfe --card x.pfe", fails="cannot be made again")
    agreed = dm("dmcfe fingerprint c0.pfe -q").out
    dm("dmcfe fingerprint roster.pfe --fingerprint", agreed.upper().replace(" ", ":"))
    dm("dmcfe fingerprint roster.pfe --fingerprint", agreed[:9], fails="not the one given")

    dm("dmcfe join -n 2 --name south -o s3.pfe --card card3.pfe")
    dm("dmcfe roster card0.pfe card3.pfe card2.pfe --title Counts -o swapped.pfe")
    theirs, accept = dm("dmcfe fingerprint swapped.pfe").out, "swapped.pfe -o c3.pfe --fingerprint"
    dm(
        f"dmcfe client-key s0.pfe {accept}",
        agreed,
        fails="swapped.pfe: the roster has the fingerprint",
    )
    dm(f"dmcfe client-key s1.pfe {accept}", theirs, fails="lacks the card of 'south'")
    dm("dmcfe client-key s3.pfe swapped.pfe -o c3.pfe", fails="give it with --fingerprint")

    dm(f"dmcfe client-key s3.pfe {accept}", theirs)
    encrypt(dm, 3, TABLES[1], "--scope q1")
    foreign = "r3.pfe: the rows of client 1 are of another roster"
    dm("dmcfe request roster.pfe r0.pfe r3.pfe --sum -o x.pfe", fails=foreign)
    key_for(dm, f"--sum {ROWS}")
    dm("decrypt key.pfe r0.pfe r3.pfe r2.pfe", fails=foreign)
    for line in ("read c3.pfe request.pfe", "approve c3.pfe request.pfe --yes -o x.pfe"):
        dm(f"dmcfe {line}", fails="request.pfe: the request is for another roster")


def test_requests_and_shares_that_are_wrong(dm):
    ask = "dmcfe request roster.pfe -o other.pfe"
    dm(
        f"{ask} --sum --scope q1 --signers north,east",
        fails="'east' is the name or number of no clients",
    )
    dm(f"{ask} --weights 1,1,1 r0.pfe r1.pfe", fails="lack client 2")
    dm(f"{ask} --sum {ROWS} r0.pfe", fails="two batches from client 0")
    pfe.save((opt := pfe.scheme("opt")).encrypt(opt.setup(1), [1]), "opt.pfe")
    dm(f"{ask} --sum opt.pfe", fails="opt.pfe is a file of opt")
    key_for(dm, f"--sum {ROWS}")
    dm(f"{ask} --weights 2,2,2 --scope q1")
    dm("dmcfe approve c2.pfe other.pfe --yes -o odd.pfe", fails="pass --allow-more")
    dm("dmcfe approve c2.pfe other.pfe --yes -o odd.pfe --allow-more")
    combine = "dmcfe combine -o x.pfe share0.pfe share1.pfe"
    dm(combine, fails="lacks client 2")
    dm(
        f"{combine} share1.pfe",
        fails="share1.pfe and share1.pfe: there are two shares from client 1",
    )
    dm(f"{combine} odd.pfe", fails="odd.pfe: the share of client 2 ('west') is for another request")
    dm("decrypt share0.pfe r0.pfe", fails="see pfe dmcfe --help")


def test_a_request_in_plain_words(dm):
    dm("dmcfe request roster.pfe r0.pfe r2.pfe --weights 0.5,0,-200 --scale 2 -o request.pfe")
    assert dm("dmcfe read c2.pfe request.pfe").out.splitlines()[1:] == [
        "This request is for a key to all rows in the scope 'q1', past and future.",
        "For each id, it reveals the sum of each column over the clients, with these weights:",
        "  client 0 'north': 1",
        "  client 1 'south': 0, left out",
        "  client 2 (you) 'west': -400",
        "The weights include a scale of 2, by which results are divided.",
        "Signers: client 0 'north', client 2 (you) 'west'",
        "Not asked to sign: client 1 'south'",
        "warning: signers refuse this request by default, since the sum has unequal weights, which "
        "can show one client's values: under (1000, 1001, 1000) they are the last three digits. "
        "Let each client multiply its own rows instead",
    ]
    approve = "dmcfe approve c0.pfe request.pfe --yes -q -o s.pfe"
    dm(approve, fails="pass --allow-disclosure")
    assert dm(f"{approve} --allow-disclosure").err.count("\n") == 1


def test_a_models_weights_are_all_shown_and_its_text_is_inert(dm):
    write(model="id,a,b,a,b,a,\x1b[2Jb\nrisk\u202e,0.1,2,0,0,0,0\nall,1,1,1,1,1,1\n")
    ask = "dmcfe request roster.pfe --model model.csv --id-column id --scale 10 -o request.pfe"
    dm(ask, "--scope", "x\nSigners: none")
    shown = dm("dmcfe read roster.pfe request.pfe").out
    assert all(line.isprintable() for line in shown.split("\n"))
    assert "\nSigners: none" not in shown
    assert "'north': column 1 'a' × 1, column 2 'b' × 20\n  client 1 'south': 0, left out" in shown
    assert "The column names come from the requester" in shown
    assert "refuse this request by default, since it asks for scores with raw weights" in shown


def test_a_lasting_key_must_be_asked_for_by_name(dm):
    for i, text in enumerate(TABLES):
        encrypt(dm, i, text, output=f"lasting{i}")
    rows = "lasting0.pfe lasting1.pfe lasting2.pfe"
    for given in ("", rows):
        dm(f"dmcfe request roster.pfe {given} --sum -o request.pfe", fails="with --scope")
    key_for(dm, f"--sum --scope= {rows}")
    assert dm(f"decrypt key.pfe {rows}").out == SUMS


def test_a_request_fails_at_once_if_the_ids_do_not_line_up(dm):
    encrypt(dm, 1, "id,a,b\nfeb,30,40\nJan,10,20\n", "--scope q1", "odd")
    rows = "r0.pfe odd.pfe r2.pfe"
    gap = "client 1 ('south') has no row with the id 'jan', which client 0 ('north') has (it has 'J"
    dm(f"dmcfe request roster.pfe {rows} --sum -o request.pfe", fails=gap)
    key_for(dm, f"--sum {rows} --allow-misses")
    assert dm(f"decrypt key.pfe {rows} --allow-misses").out == "id,a,b\njan,,\nfeb,33,49\n"


def test_missing_rows_and_results_out_of_bounds_are_told_apart(mc):
    mc("mcfe keygen master.pfe --sum --scope= -o key.pfe")
    encrypt(mc, 1, "id,a,b\njan,10,20\n", output="jan")
    absent = "warning: 2 results are left empty, since an owner has no row with the id"
    missed = "warning: 1 result is not within the bounds, and so left empty"
    for files, high, expected in (
        ("r0.pfe jan.pfe r2.pfe", 99, [absent]),
        ("r0.pfe jan.pfe r2.pfe", 20, [absent, missed]),
        (ROWS, 40, [missed]),
    ):
        done = mc(f"decrypt key.pfe {files} --allow-misses -q --bounds 0 {high}")
        assert done.err.splitlines() == expected


def test_a_roster_shows_the_least_number_that_it_fixes(dm):
    done = dm("dmcfe roster card0.pfe card1.pfe card2.pfe --min-clients 3 -o fixed.pfe")
    assert "A sum must cover at least 3 clients." in done.err
    assert pfe.load("fixed.pfe").min_clients == 3


def test_a_key_from_elsewhere_works_once_it_is_enrolled(mc, monkeypatch, tmp_path_factory):
    monkeypatch.setenv("PFE_LEDGER", str(tmp_path_factory.mktemp("container") / "ledger"))
    encrypt(mc, 0, TABLES[1], "--scope new", "new", fails="run pfe enrol KEY")
    mc("enrol master.pfe", fails="client key")
    assert "show their difference to anyone" in mc("enrol c0.pfe").err
    encrypt(mc, 0, TABLES[1], "--scope new", "new")


def test_enrol_asks_at_a_terminal(mc, terminal, monkeypatch, tmp_path_factory):
    monkeypatch.setenv("PFE_LEDGER", str(tmp_path_factory.mktemp("container") / "ledger"))
    mc("enrol c0.pfe", stdin=b"no\n", fails="nothing was written")
    encrypt(mc, 0, TABLES[1], "--scope new", "new", fails="run pfe enrol KEY")
    mc("enrol c0.pfe --yes")
    encrypt(mc, 0, TABLES[1], "--scope new", "new")


@pytest.mark.parametrize("line", ["dmcfe join --card card.pfe", "setup mcfe", "setup als"])
@pytest.mark.parametrize("cell", ["north", "2026-01-31", "31.01.2026"])
def test_a_setup_takes_in_no_column_of_text(cli, line, cell):
    write(table=f"a,place,b\n1,{cell},\n3,{cell},-4\n")
    cli(f"{line} --from table.csv -o s.pfe", fails="column 2 ('place') is in a column with no num")
    cli(f"{line} --from table.csv --id-column place -o s.pfe")
    assert pfe.load("s.pfe").columns == ("a", "b")


def test_a_terminal_is_asked(dm, terminal):
    dm(f"dmcfe request roster.pfe {ROWS} --sum -o request.pfe")
    for line in ("approve c0.pfe request.pfe -o s.pfe", "client-key s0.pfe roster.pfe -o c.pfe"):
        for answer in (b"no\n", b"\n", b""):
            dm(f"dmcfe {line}", stdin=answer, fails="nothing was written")
        assert "client 0 (you) 'north'" in dm(f"dmcfe {line} -q", stdin=b"Yes\n").err
    assert pfe.load("c.pfe") == pfe.load("c0.pfe")
    assert pfe.load("s.pfe").client == 0
