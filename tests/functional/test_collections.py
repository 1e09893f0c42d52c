"""Batches as collections: joined, and chosen from by position, mask or id."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pfe_framework as pfe
from pfe_framework._functional.ranking import Ranking

X = np.arange(10).reshape(5, 2)
IDS = ["a", "b", "7", "d", "e"]


@pytest.fixture(scope="module")
def master(opt):
    return opt.setup(2)


@pytest.fixture(scope="module")
def rows(opt, master):
    return opt.encrypt(master, X, ids=IDS, columns=["p", "q"], scale=2)


@pytest.mark.parametrize(
    ("index", "expected"),
    [
        ([0, 2], [0, 2]),
        ([4, 0, 1, 2, -1, -1], [4, 0, 1, 2, 4, 4]),
        ([], []),
        (range(3, 0, -1), [3, 2, 1]),
        (np.array([3, 1], np.uint8), [3, 1]),
        ([True, False, np.True_, False, False], [0, 2]),
        (X[:, 0] > 4, [3, 4]),
        (np.zeros(5, bool), []),
        (np.ma.masked_equal(X[:, 0], 6) > 4, [4]),
        (pd.Series(X[:, 0], index=list("vwxyz")) > 4, [3, 4]),
        (pl.Series([2, 1]), [2, 1]),
        (pa.array([False, True, False, False, False]), [1]),
    ],
    ids=range(12),
)
def test_positions_and_masks_choose_items(opt, master, rows, index, expected):
    chosen = rows[index]
    assert list(chosen) == [rows[i] for i in expected]
    assert pfe.loads(pfe.dumps(chosen)).ids == tuple(IDS[i] for i in expected)
    assert opt.decrypt(opt.keygen(master, [1, 0]), chosen).tolist() == X[expected, 0].tolist()


@pytest.mark.parametrize(
    ("index", "error", "message"),
    [
        ([0, 5], IndexError, "no item 5"),
        ([-6], IndexError, "no item -6"),
        ([2**70], IndexError, "no item"),
        ([True, False], pfe.ShapeError, "needs 5 entries"),
        ([True, 2], pfe.InputError, "a list with bool"),
        ([1.0], pfe.InputError, "a list with float"),
        (np.zeros((2, 2), int), pfe.InputError, "a list with list"),
        (np.ma.masked_equal([0, 1], 1), pfe.InputError, "a list with NoneType"),
        ((0, 1), pfe.InputError, "not tuple"),
        (np.True_, pfe.InputError, "not bool"),
        (["a"], pfe.InputError, "use select"),
        ("a", pfe.InputError, "use select"),
    ],
    ids=range(12),
)
def test_other_indices_are_refused(rows, index, error, message):
    with pytest.raises(error, match=message):
        rows[index]


def test_select_goes_by_id(rows):
    assert rows.select(["e", 7, "a"]) == rows[[4, 2, 0]]
    assert rows.select("b") == rows[1]
    assert len(rows.select([])) == 0
    assert rows[[0, 0, 1]].select(["b"]) == rows[1:2]


def test_select_refuses_a_missing_or_doubled_id(opt, master, rows):
    for batch, ids, message in (
        (rows, ["a", "z"], "does not have these ids: 'z'"),
        (rows, [7, "7"], "asked for more than once: '7'"),
        (rows[[0, 0]], ["a"], "has these ids more than once: 'a'"),
        (opt.encrypt(master, X), ["a"], "has no ids"),
        (rows, None, "not NoneType"),
    ):
        with pytest.raises(pfe.InputError, match=message):
            batch.select(ids)


def test_integer_ids_become_decimal_text(opt, master):
    for ids in ([-1, 2], np.array([-1, 2]), pd.Series([-1, 2]), pa.array([-1, 2]), ["-1", 2]):
        assert opt.encrypt(master, X[:2], ids=ids).ids == ("-1", "2")
    assert opt.keygen(master, [1, 2], ids=2**70).ids == (str(2**70),)
    for ids in ([True, False], [1, None], 12, "ab", b"ab"):
        with pytest.raises(pfe.InputError, match="ids"):
            opt.encrypt(master, X[:2], ids=ids)


def test_concatenation_undoes_any_cut(opt, rows):
    elsewhere = pfe.loads(pfe.dumps(rows[3:]), backend="portable")
    joined = pfe.concatenate(part for part in (rows[:0], rows[0], rows[1:3], elsewhere))
    assert (joined, joined.backend) == (rows, "blst")
    assert pfe.concatenate([rows[0]]) == rows[:1]


def test_keys_keep_their_functions(sgp):
    master = sgp.setup(2)
    keys = sgp.prepare(sgp.keygen(master, pfe.LowRank([[1, 1]], [[1], [2], [3]]), ids=[1, 2, 3]))
    mixed = pfe.concatenate([keys.select([3]), keys[[0, 1]]])
    assert sgp.decrypt(mixed, sgp.encrypt(master, [1, 2])).tolist() == [27, 9, 18]
    with pytest.raises(pfe.MismatchError, match="factors"):
        pfe.concatenate([keys, sgp.keygen(master, pfe.LowRank([[1, 2]], [[1]]), ids=[4])])


def test_only_batches_that_are_alike_are_joined(opt, master, rows):
    alike = {"ids": IDS, "columns": ["p", "q"], "scale": 2}
    for other, message in (
        (opt.encrypt(opt.setup(2), X, **alike), "different setups"),
        (opt.encrypt(master, X, **alike | {"scale": 3}), "their scale"),
        (opt.encrypt(master, X, **alike | {"columns": ["q", "p"]}), "another order"),
        (opt.encrypt(master, X, **alike | {"ids": None}), "their ids"),
    ):
        with pytest.raises(pfe.MismatchError, match=message) as caught:
            pfe.concatenate([rows, rows, other])
        assert caught.value.inputs == (0, 2)
    for others in ([rows, opt.keygen(master, X, **alike)], [master], [rows, X]):
        with pytest.raises(pfe.MismatchError, match="keys alone or ciphertexts alone"):
            pfe.concatenate(others)
    for nothing in ([], rows, None):
        with pytest.raises(pfe.InputError):
            pfe.concatenate(nothing)


def test_one_clients_batches_join_and_two_clients_do_not():
    mcfe = pfe.scheme("mcfe")
    master = mcfe.setup([1, 1])
    first, second = (mcfe.client_key(master, i) for i in range(2))
    days = [mcfe.encrypt(first, [[day]], ids=[day]) for day in (1, 2, 3)]
    other = mcfe.encrypt(second, [[10], [20], [30]], ids=[1, 2, 3])
    chosen = [pfe.concatenate(days)[[2, 0]], other.select([1, 3])]
    assert mcfe.decrypt(
        mcfe.keygen(master, pfe.Sum(), scope="", min_clients=2), chosen
    ).tolist() == [[33], [11]]
    with pytest.raises(pfe.MismatchError, match="their client"):
        pfe.concatenate([days[0], other])


@given(
    st.lists(st.lists(st.sampled_from([-(2**63), -1, 0, 1, 2**63 - 1, None]), max_size=9)),
    st.integers(1, 4),
    st.booleans(),
)
def test_a_ranking_equals_a_sort(blocks, k, smallest):
    ranking, seen = Ranking(k, smallest=smallest), []
    for block in blocks:
        labels = [str(7 * i % 1009) for i in range(len(seen), len(seen) + len(block))]
        scores = np.array([score or 0 for score in block], np.int64)
        ranking.offer(labels, np.ma.MaskedArray(scores, [score is None for score in block]))
        seen += zip(labels, block, strict=True)
    found = [hit for hit in seen if hit[1] is not None]
    found.sort(key=lambda hit: (hit[1] if smallest else -hit[1], hit[0]))
    assert ranking.best() == found[:k]
