"""What `MultiInput` does for a scheme of several parties."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pfe_framework as pfe
from example_plugins import RECORDS
from faulty_plugins import registering
from pfe_framework import plugin

X = np.array([[1, 2, 3, 4], [5, -6, 7, 0]])
Y = np.array([[1, 1, 1, 1], [2, 0, -1, 3]])
ENTRIES = np.s_[:2], np.s_[2:3], np.s_[3:]


@pytest.fixture(params=["dot", "padded"])
def mife(install, request):
    install(examples=registering(schemes=RECORDS))
    return pfe.scheme(request.param)


@pytest.fixture
def master(mife):
    return mife.setup([2, 1, 1])


def send(mife, master, party, rows=X, **options):
    return mife.encrypt(mife.party_key(master, party), rows[:, ENTRIES[party]], **options)


def test_three_parties_in_any_order(mife, master):
    batches = [send(mife, master, party) for party in (2, 0, 1)]
    assert mife.decrypt(mife.keygen(master, Y), batches).tolist() == (X @ Y.T).tolist()


def test_rows_follow_the_first_batchs_ids(mife, master):
    batches = [send(mife, master, party, ids=["a", "b"]) for party in (0, 1)]
    backwards = send(mife, master, 2, X[::-1], ids=["b", "a"])
    results = mife.decrypt(mife.keygen(master, Y[1]), [backwards, *batches])
    assert results.tolist() == (X[::-1] @ Y[1]).tolist()


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (X[:1], {}, "have 2 and 1 rows"),
        (X, {"ids": ["a", "b"]}, "different ids"),
        (X, {"scale": 10}, "scales None and 10"),
        (X, {"columns": ["a"]}, "'d' only in the keys"),
    ],
)
def test_batches_that_do_not_line_up_are_refused(mife, master, rows, options, message):
    batches = [send(mife, master, 0), send(mife, master, 1), send(mife, master, 2, rows, **options)]
    with pytest.raises(pfe.MismatchError, match=message):
        mife.decrypt(mife.keygen(master, Y, columns=list("abcd")), batches)


@pytest.mark.parametrize("parties", [[0], [0, 1], [0, 1, 1], [0, 1, 2, 2]])
def test_each_party_sends_one_batch(mife, master, parties):
    with pytest.raises(pfe.MismatchError, match="one batch from each of the 3 parties"):
        mife.decrypt(mife.keygen(master, Y), [send(mife, master, party) for party in parties])


def test_a_stored_party_key_picks_its_own_columns(mife):
    master = mife.setup([1, 2], columns=["a", "b", "c"])
    table = pd.DataFrame({"c": [3], "a": [1], "b": [2]})
    keys = [pfe.loads(pfe.dumps(mife.party_key(master, party))) for party in (0, 1)]
    batches = [mife.encrypt(key, table) for key in keys]
    assert mife.decrypt(mife.keygen(master, [1, 10, 100]), batches).tolist() == [321]


@pytest.mark.parametrize(
    "widths", [3, [], [2, 0], "23", [1] * 1025, [2**20, 1]], ids=lambda w: str(w)[:12]
)
def test_setup_takes_a_width_for_each_party(mife, widths):
    with pytest.raises(pfe.InputError, match="width"):
        mife.setup(widths)


def test_only_a_party_that_exists_has_a_key(mife, master):
    with pytest.raises(pfe.InputError, match="from 0 to 2, not 3"):
        mife.party_key(master, 3)


@pytest.mark.parametrize("fields", [{"party": 3}, {"widths": "2,x"}, {"n": 5}], ids=str)
def test_a_header_that_does_not_fit_is_refused(mife, master, fields):
    for obj in mife.party_key(master, 0), send(mife, master, 0):
        writer = plugin.Writer(file := io.BytesIO(), obj.header_fields() | fields)
        writer.finish(obj.write_body(writer))
        with pytest.raises(pfe.FormatError, match="damaged"):
            pfe.loads(file.getvalue())


@pytest.mark.parametrize(
    ("spoil", "advice"),
    [
        (lambda value: value, r"must return Logarithm\(value\)"),
        (lambda value: plugin.Logarithm(value[0]), r"a\[\.\.\., 0\]"),
        (lambda value: plugin.Logarithm(value[:, :1]), r"a\[\.\.\., 0\]"),
    ],
)
def test_a_value_of_a_wrong_shape_is_never_broadcast(mife, master, monkeypatch, spoil, advice):
    right = mife.construction.decrypt
    monkeypatch.setattr(mife.construction, "decrypt", lambda *given: spoil(right(*given).value))
    with pytest.raises(pfe.PluginError, match=advice):
        mife.decrypt(mife.keygen(master, Y), [send(mife, master, party) for party in range(3)])


def test_the_commands(mife, cli):
    cli("setup --length 2,1 -o m.pfe", mife.name)
    for party, text in enumerate((b"id,p,q\na,1,2\nb,4,-5\n", b"id,r\nb,6\na,3\n")):
        pfe.save(mife.party_key(pfe.load("m.pfe"), party), f"party{party}.pfe")
        cli(f"encrypt party{party}.pfe - --id-column id -o rows{party}.pfe", stdin=text)
    cli("keygen m.pfe - -o k.pfe", stdin=b"1,1,1\n2,0,-1\n")
    assert cli("decrypt k.pfe rows0.pfe rows1.pfe").out == "id,key_0,key_1\na,6,-1\nb,5,2\n"
    assert Path("party0.pfe").stat().st_mode & 0o777 == 0o600
    assert "decrypt, prepared" in cli("bench --length 3 --seconds 0 --scheme", mife.name).out


def test_a_trial_hears_each_party_and_no_secret(mife):
    trial = mife.trial(3)
    with trial.listening() as sent:
        mife.party_key(trial.master, 0)
        joined = trial.encrypt([1, 2, 3], columns=list("abc"), rng=pfe.SeededRng(b""))
    assert [(obj.kind, obj.n) for obj in sent] == [("ciphertext", 1), ("ciphertext", 2)]
    assert mife.decrypt(trial.key([1, 1, 1]), joined) == 6
