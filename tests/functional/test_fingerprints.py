"""Keys and ciphertexts carry their encoder's fingerprint, and two that differ do not decrypt."""

import pickle

import numpy as np
import pytest

import pfe_framework as pfe
from forging import rewrite
from pfe_framework import stream

A, B = b"a" * 16, b"b" * 16
X, Y = np.array([[1, 2], [3, 4], [5, 6]]), np.array([[1, 1], [2, -1]])
BOUNDS = (-200, 200)


class Case:
    def __init__(self, name):
        self.scheme = pfe.scheme(name)
        self.master, quadratic = self.scheme.setup(2), name in ("sgp", "bcfg")
        self.y = np.array(list(map(np.diag, Y))) if quadratic else Y
        self.results = ((X * X if quadratic else X) @ Y.T).tolist()

    def keys(self, name):
        return self.scheme.keygen(self.master, self.y, encoded_by=name)

    def rows(self, name):
        return self.scheme.encrypt(self.master, X, encoded_by=name)

    def decrypt(self, keys, rows, **options):
        return self.scheme.decrypt(keys, rows, bounds=BOUNDS, **options).tolist()


@pytest.fixture(scope="module", params=["opt", "als", "sgp", "bcfg"])
def case(request):
    return Case(request.param)


def refused():
    return pytest.raises(pfe.MismatchError, match="different encoders")


@pytest.mark.parametrize(("ours", "theirs"), [(A, A), (None, A), (None, None)])
def test_the_same_encoder_or_none_decrypts(case, ours, theirs):
    keys, rows = case.keys(ours), case.rows(theirs)
    assert (keys.encoded_by, rows.encoded_by, keys.matches(rows)) == (ours, theirs, True)
    assert case.decrypt(keys, rows) == case.results


def test_keys_for_an_encoder_refuse_rows_that_name_none(case):
    keys, rows = case.keys(A), case.rows(None)
    assert not keys.matches(rows)
    for given in (rows, [case.rows(A), rows]):
        with pytest.raises(pfe.MismatchError, match="name no encoder"):
            case.decrypt(keys, given)


def test_different_encoders_do_not(case):
    keys, rows = case.keys(A), case.rows(B)
    assert not keys.matches(rows)
    for options in ({}, {"errors": "mask"}, {"pairwise": True}):
        with refused() as caught:
            case.decrypt(keys, rows[:2], **options)
    assert A.hex() in str(caught.value)
    assert B.hex() in str(caught.value)
    with refused():
        stream.decrypt(case.scheme, keys, rows)


def test_it_is_kept_by_all_that_copies(case, tmp_path):
    keys, rows = case.keys(A), case.rows(A)
    made = stream.encrypt(case.scheme, case.master, [X, X], encoded_by=A)
    made.save(tmp_path / "rows.pfe")
    with stream.open(tmp_path / "rows.pfe") as opened:
        copies = [opened.like, *opened, case.scheme.prepare(keys)]
    copies.append(stream.keygen(case.scheme, case.master, [case.y], encoded_by=A).whole())
    for batch in (keys, rows):
        copies += [batch[0], batch[:0], batch[[1, 0]], pfe.concatenate([batch, batch[0]])]
        copies += [pickle.loads(pickle.dumps(batch)), pfe.loads(pfe.dumps(batch))]
        copies.append(batch.on(pfe.group("portable")))
    assert {copy.encoded_by for copy in copies} == {A}


@pytest.mark.parametrize("names", [(A, B), (None, B), (B, None), (A, None, B)])
def test_concatenating_hides_no_difference(case, names):
    for make in (case.rows, case.keys):
        with pytest.raises(pfe.MismatchError, match="encoder"):
            pfe.concatenate(map(make, names))


def test_each_batch_of_a_list_is_held_against_the_keys(case):
    none, a, b = map(case.rows, (None, A, B))
    assert case.decrypt(case.keys(None), [none, a, none]) == case.results * 3
    for name, first, places in ((A, a, (2,)), (None, none, (1, 2))):
        with refused() as caught:
            case.decrypt(case.keys(name), [first, a, b])
        assert caught.value.inputs == places
    with refused():
        list(stream.decrypt(case.scheme, case.keys(A), iter([a, b]), bounds=BOUNDS))


@pytest.mark.parametrize("given", [b"", b"a" * 32, "a" * 16, 7])
def test_a_fingerprint_is_16_bytes(opt, given):
    with pytest.raises(pfe.InputError, match="16 bytes"):
        opt.encrypt(opt.setup(2), X, encoded_by=given)


def test_in_files(opt, cli):
    rows = opt.encrypt(master := opt.setup(2), X, encoded_by=A)
    pfe.save(rows, "rows.pfe")
    assert f"encoder     {A.hex()}\n" in cli("inspect rows.pfe").out
    assert b"encoder" not in pfe.dumps(opt.encrypt(master, X))
    with pytest.raises(pfe.FormatError, match="no valid encoder"):
        pfe.loads(rewrite(rows, encoder=b"short"))
