"""Bad arguments and inputs get a clear error."""

import resource
from pathlib import Path

import pytest
from running import limited

import pfe_framework as pfe
from forging import rewrite


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("setup opt --length 2 -o master.pfe", "holds a master key"),
        ("setup sgp --length 2 -o m.pfe --public master.pfe", "holds a master key"),
        ("setup sgp --length 2 -o m.pfe --public ./m.pfe", "both of this command's outputs"),
        ("setup sgp --length 2 -o no/m.pfe --public p.pfe", "no/m.pfe: No such file"),
        ("setup opt --length 2 -o m.pfe --public p.pfe", "no public key"),
        ("setup sgp --length 2 -o - --public -", "only one of the two"),
        ("setup opt --length 2 -o folder/", "not of a folder"),
        ("setup swe --length 2 -o m.pfe", "has no setup"),
        (
            "keygen master.pfe w.csv --right-projection w.csv -o k.pfe",
            "only be used with --projection",
        ),
        ("decrypt keys.pfe rows.pfe --scheduler nonsense://127.0.0.1:1", "no Dask scheduler"),
        ("timelock decrypt rows.pfe -o out", "either --signature or --beacon"),
        ("timelock decrypt rows.pfe -o out --signature 00", "expected a ciphertext of swe"),
        ("swe sign master.pfe --tag a --tag b", "on one tag"),
        ("setup opt --length 0 -o m.pfe", "1 or more"),
        ("setup opt --length 2 -o m.pfe --protect", "set PFE_PASSPHRASE"),
        ("decrypt keys.pfe rows.pfe -o master.pfe", "holds a master key"),
        ("decrypt keys.pfe rows.pfe -o rows.pfe", "also an input"),
        ("keygen master.pfe w.csv -o master.pfe --force", "also an input"),
        ("encrypt master.pfe w.csv -o w.csv", "also an input"),
        ("encrypt master.pfe x.csv -o c.pfe", "x.csv: row 1 has 3 columns"),
        ("encrypt master.pfe w.csv w.csv -o c.pfe", "quadratic"),
        ("encrypt master.pfe nothing.csv -o c.pfe", "nothing.csv: No such file"),
        ("encrypt master.pfe w.csv -o c.pfe --scale 0", "positive"),
        ("encrypt master.pfe w.csv -o c.pfe --scale ten", "--scale takes numbers"),
        ("encrypt w.csv master.pfe -o c.pfe", "w.csv: this is not a pfe file"),
        ("encrypt - - -o c.pfe", "only one input"),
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
