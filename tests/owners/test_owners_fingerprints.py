"""Each owner's rows are held against the key's encoder."""

import pickle

import pytest
from rounds import WIDE, Round, X, Y

import pfe_framework as pfe

A, B = b"a" * 16, b"b" * 16


@pytest.fixture(params=["mcfe", "dmcfe"])
def run(request):
    return Round(request.param)


def encrypted(run, *names):
    return [pfe.loads(pfe.dumps(run.encrypt(i, X[i], encoded_by=n))) for i, n in enumerate(names)]


def test_every_owner_must_name_the_keys_encoder(run):
    key = pfe.loads(pfe.dumps(run.key(Y, encoded_by=A)))
    assert key.encoded_by == A
    assert run.decrypt(key, encrypted(run, A, A, A)).tolist() == (WIDE @ Y).tolist()
    with pytest.raises(pfe.MismatchError, match="rows of client 1 name no encoder"):
        run.decrypt(key, encrypted(run, A, None, A))


def test_the_owner_with_another_encoder_is_named(run):
    key, rows = run.key(Y, encoded_by=A), encrypted(run, A, A, B)
    assert [key.matches(batch) for batch in rows] == [True, True, False]
    with pytest.raises(pfe.MismatchError, match=r"client 2 .* different encoders") as caught:
        run.decrypt(key, rows, errors="mask")
    assert caught.value.inputs == (2,)


def test_owners_need_one_encoder_only_where_their_columns_are_added(run):
    rows = encrypted(run, None, A, B)
    assert run.decrypt(run.key(Y), rows).tolist() == (WIDE @ Y).tolist()
    with pytest.raises(pfe.MismatchError, match="different encoders") as caught:
        run.decrypt(run.key(pfe.Sum()), rows)
    assert caught.value.inputs == (1, 2)


def test_it_goes_from_a_request_through_its_shares_to_the_key(cli):
    run = Round("dmcfe")
    pfe.save(run.scheme.request(run.roster, Y, scope="", encoded_by=A), "request.pfe")
    assert A.hex() in cli("inspect request.pfe").out
    shares = [
        pickle.loads(pickle.dumps(share))
        for share in run.shares(pfe.load("request.pfe"), scope=None)
    ]
    assert {one.encoded_by for one in (*shares, run.scheme.combine(shares))} == {A}
    for other in (B, None):
        with pytest.raises(pfe.MismatchError, match="another encoder"):
            run.scheme.combine([*shares[:2], run.shares(Y, encoded_by=other)[2]])
    with pytest.raises(pfe.InputError, match="a request has its own"):
        run.shares(pfe.load("request.pfe"), scope=None, encoded_by=B)
