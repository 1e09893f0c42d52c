"""What `mcfe` and `dmcfe` compute."""

import pickle
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import pfe_framework as pfe
from owners.rounds import ANYTHING, IDS, WIDE, Round, X, Y
from pfe_framework import stream
from pfe_framework.plugin import Tiling
from pfe_schemes.multi_client import masks


@pytest.fixture(params=["mcfe", "dmcfe"])
def r(request):
    return Round(request.param)


@pytest.mark.parametrize("number", range(4))
def test_known_answers(vectors, number):
    case = vectors("many_owners.json")["cases"][number]
    r = Round(case["scheme"], case["widths"], pfe.SeededRng(case["seed"].encode()), "títle")
    y, scope = pfe.Sum(case["sum"]) if "sum" in case else case["y"], case["scope"]
    rows = r.rows(case["x"], case["ids"], scope=scope)
    if r.central:
        key = r.key(y, scope=scope)
    else:
        key = r.scheme.combine(shares := r.shares(y, case["signers"], scope=scope))
        assert [secret.card.hex() for secret in r.secrets] == case["cards"]
        assert [[e.hex() for e in s.elements()["scalar"]] for s in shares] == case["shares"]
    assert key.setup_id.hex() == case["setup_id"]
    assert [[e.hex() for e in c.elements()["g1"]] for c in rows] == case["ciphertexts"]
    assert [e.hex() for e in key.elements()["scalar"]] == case["key"]
    assert r.decrypt(key, rows).tolist() == case["results"]


def test_both_forms_in_any_order_of_batches_and_rows(r):
    orders = [2, 0, 1], [0, 1, 2], [2, 1, 0]
    rows = [r.encrypt(i, X[i][o], [IDS[j] for j in o]) for i, o in enumerate(orders)]
    total, score = r.key(pfe.Sum([2, 1, -1])), r.key(Y)
    sums = 2 * X[0] + X[1] - X[2]
    assert r.decrypt(total, rows).tolist() == sums[orders[0]].tolist()
    assert r.decrypt(total, rows[::-1]).tolist() == sums[::-1].tolist()
    assert r.decrypt(score, [rows[1], rows[2], rows[0]]).tolist() == (WIDE @ Y).tolist()
    assert (total.form, total.outputs, total.n, total.support) == ("columns", 2, 2, (0, 1, 2))
    assert (score.form, score.outputs, score.weights.tolist()) == ("total", None, [Y.tolist()])
    assert not total.is_batch


def test_a_single_row_drops_its_axis_and_no_rows_give_no_results(r):
    rows, key = r.rows(), r.key(pfe.Sum())
    one = r.encrypt(0, X[0][1], "b")
    assert r.decrypt(key, [one, *rows[1:]], errors="mask").tolist() == X.sum(0)[1].tolist()
    assert r.decrypt(r.key(Y), [one, rows[1][1], rows[2][1:2]]) == WIDE[1] @ Y
    assert r.decrypt(key, [own[:0] for own in rows]).shape == (0, 2)


def test_a_batch_of_keys_has_a_support_for_each(r):
    ys = np.array([Y, [0, 0, 1, 1, 0, 0], [0] * 6])
    rows, keys = r.rows(), r.key(ys, ids=["all", "one", "none"])
    assert r.decrypt(keys, rows).tolist() == (WIDE @ ys.T).tolist()
    assert r.decrypt(keys, rows, pairwise=True).tolist() == (WIDE * ys).sum(1).tolist()
    assert r.decrypt(keys[1], rows[1]).tolist() == X[1].sum(1).tolist()
    assert r.decrypt(keys[2], rows[0]).tolist() == [0, 0, 0]
    assert keys.ids == ("all", "one", "none")


def test_clients_without_a_weight_may_be_absent_or_of_another_width(r):
    r = Round(r.scheme.name, [2, 5, 2])
    key, rows = r.key(pfe.Sum([1, 0, 3])), [r.encrypt(0, X[0]), r.encrypt(2, X[2])]
    other = r.encrypt(1, [[1] * 5], ["c"], scale=4)
    assert r.decrypt(key, rows).tolist() == (X[0] + 3 * X[2]).tolist()
    assert r.decrypt(key, [*rows, other]).tolist() == (X[0] + 3 * X[2]).tolist()
    chosen = r.decrypt(key, [other, *rows], errors="mask")
    assert chosen.tolist() == [(X[0] + 3 * X[2])[2].tolist()]


@pytest.mark.parametrize("bounds", [None, (1, 1000), (-1000, -1)])
def test_masking_hides_only_the_results_that_need_a_missing_row(r, bounds):
    sign = -1 if bounds and bounds[0] < 0 else 1
    rows, ys = r.rows(), sign * np.array([[1, 1, 1, 1, 0, 0], [1, 1, 0, 0, 0, 1]])
    rows[1] = rows[1][::-2]
    options = {"bounds": bounds, "errors": "mask"}
    expected = (WIDE @ ys.T).tolist()
    expected[1][0] = None
    assert r.decrypt(r.key(ys), rows, **options).tolist() == expected
    key = r.key(pfe.Sum([sign] * 3))
    expected = (sign * X.sum(0)).tolist()
    expected[1] = [None, None]
    assert r.decrypt(key, rows, **options).tolist() == expected
    assert r.decrypt(key, [rows[0], rows[1][:0], rows[2]], **options).mask.all()


def test_scales_of_rows_and_of_real_weights(r):
    key = r.key(pfe.Sum([0.5, 0.25, 0.25]), scale=4)
    means = r.decrypt(key, r.rows(X / 10, scale=10), bounds=(-5, 5))
    assert means == pytest.approx(np.average(X / 10, axis=0, weights=[2, 1, 1]))


def test_a_result_out_of_bounds_is_placed_by_id_and_column(r):
    key, rows = r.key(pfe.Sum()), r.rows()
    with pytest.raises(pfe.OutOfRangeError) as caught:
        r.decrypt(key, rows, bounds=(0, 60))
    assert caught.value.positions == [(2, 1)]
    with pytest.raises(pfe.OutOfRangeError) as caught:
        list(stream.decrypt(r.scheme, key, rows, bounds=(0, 60)))
    assert (caught.value.positions, caught.value.id) == ([(2, 1)], "c")


@pytest.mark.parametrize(
    ("ids", "texts"),
    [
        (np.array([7, -8]), ("7", "-8")),
        (pd.Series([7.0, 0.25]), ("7", "0.25")),
        (pa.array([10**15, 2]), ("1000000000000000", "2")),
        ([Decimal("1.50"), b"Zo\xc3\xab"], ("1.5", "Zoë")),
        (np.array([3, 2**24 - 1], np.float32), ("3", "16777215")),
        (range(2), ("0", "1")),
    ],
)
def test_ids_that_are_numbers_become_decimal_text(ids, texts):
    r = Round("mcfe")
    assert r.encrypt(0, X[0][:2], ids, scope=2026) == r.encrypt(0, X[0][:2], texts, scope=b"2026")
    assert r.encrypt(0, X[0][0], 0).ids == ("0",)
    assert r.encrypt(0, X[0][0], b"").ids == ("",)


@pytest.mark.parametrize(
    "bad",
    [
        None,
        True,
        np.nan,
        2.0**53,
        Fraction(1, 3),
        Decimal("NaN"),
        Decimal("1e40"),
        np.float32(2**24),
        np.float32(0.1),
        np.datetime64("NaT", "D"),
    ],
)
def test_an_id_that_has_no_exact_text_is_refused(bad):
    with pytest.raises(pfe.InputError, match=r"ids\[1\]"):
        Round("mcfe").encrypt(0, X[0][:2], ["a", bad])


def test_tiles_and_pieces_of_masks_change_nothing(r, monkeypatch):
    ys = np.arange(30).reshape(5, 6)
    whole = r.key(ys), r.key(pfe.Sum()), r.rows()
    monkeypatch.setattr(r.scheme.group, "tiling", Tiling(1, 1, 1))
    monkeypatch.setattr(masks, "_PAIRS_AT_ONCE", 1)
    assert (r.key(ys), r.key(pfe.Sum()), r.rows()) == whole
    assert r.decrypt(whole[0], whole[2]).tolist() == (WIDE @ ys.T).tolist()
    assert r.decrypt(whole[1], whole[2]).tolist() == X.sum(0).tolist()


def test_every_object_is_stored_and_works_on_another_backend(r):
    names = list("abcdef")
    key, total = r.key([Y, -Y], columns=names, ids=["p", ""]), r.key(pfe.Sum(), scope="s")
    rows, portable = r.rows(), pfe.scheme(r.scheme.name, backend="portable")
    objects = [key, total, rows[0], rows[0][0], r.clients[1]]
    if r.central:
        objects += [r.master]
    else:
        request = r.scheme.request(r.roster, [Y, -Y], scope="", columns=names, ids=["p", ""])
        shares = [
            r.scheme.share(client, pickle.loads(pickle.dumps(request)), **ANYTHING)
            for client in r.clients
        ]
        assert portable.combine(shares) == key
        assert r.scheme.combine([pfe.loads(pfe.dumps(share)) for share in shares]) == key
        objects += [r.secrets[0], r.secrets[0].card, r.roster, request, shares[1]]
        objects += [
            r.scheme.request(r.roster, pfe.Sum(), scope=""),
            *r.shares(pfe.Sum(), scope="s"),
        ]
    for obj in objects:
        again = pfe.loads(pfe.dumps(obj), backend="portable")
        assert (again, type(again), repr(again)) == (obj, type(obj), repr(obj))
        assert pickle.loads(pickle.dumps(obj)) == obj
    assert pfe.loads(pfe.dumps(r.clients[0], passphrase="p"), passphrase="p") == r.clients[0]
    portable.enrol(r.clients[0])
    assert portable.encrypt(r.clients[0], X[0], ids=IDS) == rows[0]
    assert portable.decrypt(portable.prepare(key), rows)[:, 0].tolist() == (WIDE @ Y).tolist()
    assert (r.clients[0].secret, r.clients[0].irreplaceable, r.clients[0].n) == (True, True, 2)


def test_a_clients_files_do_not_grow_with_the_other_clients(r):
    def sizes(clients):
        big = Round(r.scheme.name, [2] * clients)
        made = (
            big.clients[0]
            if r.central
            else big.scheme.share(big.clients[0], [1, 2] * clients, **big.policy)
        )
        return np.array([len(pfe.dumps(obj)) for obj in (made, big.encrypt(0, X[0]))])

    assert (sizes(83) - sizes(3)).tolist() == [0 if r.central else 10, 0]  # a bit for each signer


def test_the_table_is_built_in_g1(monkeypatch):
    bases = []
    monkeypatch.setattr(
        "pfe_framework._functional.scheme.build_table", lambda base, size: bases.append(base.kind)
    )
    pfe.scheme("mcfe").build_table(100)
    assert bases == ["g1"]


def test_streams_and_their_files(r, tmp_path):
    for i, client in enumerate(r.clients):
        blocks = stream.Rows(X[i][:1], ids=[1]), stream.Rows(X[i][1:], ids=[2, 3])
        stream.encrypt(r.scheme, client, blocks, scope="s").save(tmp_path / str(i))
    key = r.key(pfe.Sum(), scope="s")
    with stream.open(tmp_path / "0") as a, stream.open(tmp_path / "1") as b:
        (results,) = stream.decrypt(r.scheme, key, [a, b, pfe.load(tmp_path / "2")])
    assert (results.ids, results.values.tolist()) == (("1", "2", "3"), X.sum(0).tolist())


def test_a_stream_of_sums_is_a_batch_with_an_axis_of_its_own(cli):
    r = Round("mcfe")
    sums = [pfe.Sum(), pfe.Sum([1, 1, 0])]
    keys = stream.keygen(r.scheme, r.master, sums, **r.policy).whole()
    expected = np.stack([X.sum(0), X[0] + X[1]], axis=1)
    rows = r.rows(columns=["p", "q"])
    assert r.decrypt(keys, rows).tolist() == expected.tolist()
    for name, obj in zip("k012s", [keys, *rows, keys[0]], strict=True):
        pfe.save(obj, name)
    assert cli("decrypt k 0 1 2").out.startswith("id,key_0_p,key_0_q,key_1_p,key_1_q\na,4,22,11,")
    assert cli("decrypt s 0 1 2").out.startswith("id,p,q\na,4,22\n")
