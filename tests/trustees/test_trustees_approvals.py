"""Every quorum gives one key, and no mixture of approvals gives any other."""

import contextlib
import dataclasses
import functools
import itertools
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from committees import Board, als, machine

import pfe_framework as pfe
from pfe_framework import plugin
from pfe_schemes.trustees.approvals import Approval

tr, swe = machine(), pfe.scheme("swe")
G = tr.group
Y, X = np.array([[5, -7, 11], [1, 0, 2]]), np.array([[3, 1, 4], [-1, 5, 9]])
THRESHOLDS = [(m, t) for m in range(2, 8) for t in range(m // 2 + 1, m + 1)]


@pytest.mark.parametrize(("m", "t"), THRESHOLDS)
def test_every_quorum_gives_the_same_key(m, t):
    board = Board(m, threshold=t)
    request = board.request(Y)
    approvals = board.approvals(request)
    quorums = [*itertools.combinations(approvals, t), approvals[::-1]]
    (keys,) = {tr.combine(request, quorum) for quorum in quorums}
    assert (als.decrypt(keys, als.encrypt(board.committee.public_key, X)) == X @ Y.T).all()
    with pytest.raises(pfe.MismatchError, match=f"needs {t} good approvals, and has {t - 1}"):
        tr.combine(request, approvals[1:t])


@pytest.fixture(scope="module")
def asked():
    board = Board()
    request = board.request(Y)
    return board, request, board.approvals(request)


def test_the_keys_are_ordinary_ones_with_their_scale_ids_and_columns():
    board = Board(2, columns=["a", "b"])
    weights = pd.DataFrame({"b": [0.5, 1.0], "a": [-1.0, 0.25]})
    request = board.request(weights, scale=4, ids=["risk", "load"])
    keys = pfe.loads(pfe.dumps(tr.combine(request, board.approvals(request))))
    rows = als.encrypt(board.committee.public_key, pd.DataFrame({"b": [2], "a": [8]}))
    assert (keys.scheme, keys.ids, keys.columns, request.scale) == (
        "als",
        ("risk", "load"),
        ("a", "b"),
        4,
    )
    assert als.decrypt(keys, rows).tolist() == [[-7, 4]]


def test_the_largest_weights_give_a_key():
    board = Board(2)
    request = board.request(np.array([-(2**63), 2**63 - 1, 1]))
    row = als.encrypt(board.committee.public_key, [1, 1, 8])
    assert als.decrypt(tr.combine(request, board.approvals(request)), row) == 7


def test_the_keys_open_no_other_setups_rows(asked):
    _, request, approvals = asked
    with pytest.raises(pfe.MismatchError, match="different setups"):
        als.decrypt(tr.combine(request, approvals), als.encrypt(Board(2).committee.public_key, X))


# The attack: trustee j of four is asked for y + (12/j)·e₁, which looks like any other model.


@pytest.fixture(scope="module")
def attacked():
    board = Board()
    requests = [board.request(Y[0] + [12 // j, 0, 0]) for j in (1, 2, 3, 4)]
    return board, requests, [board.approve(j, request) for j, request in enumerate(requests)]


def plain_value(share, request):
    return request._value(share)


def test_unlocked_shares_of_four_requests_give_a_key_that_nobody_approved(attacked):
    board, requests, _ = attacked
    plain = G.decode("scalar", b"".join(map(plain_value, board.shares, requests)), (4, 2))
    points = G.scalars([1, 2, 3, 4])
    key = (points * plugin.lagrange_coefficients(points) / 12) @ plain
    C, D, E = als.encrypt(board.committee.public_key, [1234, 56, 78]).parts
    assert E[0, 0] - key[0] * C[0, 0] - key[1] * D[0, 0] == G.lift("g1", G.scalars(1234))


def test_approvals_of_those_four_requests_hold_no_plain_share(attacked):
    board, requests, approvals = attacked
    for share, request, approval in zip(board.shares, requests, approvals, strict=True):
        value, stored = plain_value(share, request), pfe.dumps(approval)
        assert value[:32] not in stored
        assert value[32:] not in stored


def test_approvals_of_those_four_requests_stay_locked_under_all_their_signatures(attacked):
    signatures = [s for one in attacked[2] for s in (one._consent, one._signature)]
    for approval in attacked[2]:
        with pytest.raises(pfe.DecryptionError, match="1 good, of the 3 needed"):
            swe.decrypt(signatures, pfe.loads(approval._lock))


def test_those_approvals_do_not_combine(attacked):
    _, requests, approvals = attacked
    with pytest.raises(
        pfe.MismatchError, match="approval of 'bo' is for another request"
    ) as caught:
        tr.combine(requests[0], approvals)
    assert caught.value.inputs == (1, 2, 3)


def test_one_dishonest_trustee_who_signs_everything_unlocks_none_of_them(attacked):
    board, requests, approvals = attacked
    for request, approval in zip(requests[:3], approvals, strict=False):
        signatures = [approval._consent, board.secrets[3]._sign(request._tag)]
        with pytest.raises(pfe.DecryptionError, match="2 good, of the 3 needed"):
            swe.decrypt(signatures, pfe.loads(approval._lock))


# Wrong approvals, all in the name of bo.


def with_value(board, request, change):
    return Approval._of(board.shares[1], request, change(request._value(board.shares[1])), None)


def with_lock(board, request, approval, change=lambda lock: lock, **terms):
    keys = [card._signing_key for card in board.cards]
    terms = {"tag": request._tag, "threshold": 3} | terms
    lock = change(swe.encrypt(keys, request._value(board.shares[1]), **terms))
    return board.altered(1, approval, _lock=pfe.dumps(lock))


def with_one_wrong_point(lock):
    """Quorums with di get another mask than those without."""
    shares = G.join(lock._lock.shares[:3], 2 * lock._lock.shares[3:])
    return dataclasses.replace(lock, _lock=lock._lock._replace(shares=shares))


def with_a_changed_body(lock):
    return dataclasses.replace(lock, _sealed=lock._sealed[:-1] + bytes([lock._sealed[-1] ^ 1]))


def to_another_request(board, request, approval):
    other = board.request(Y, ids=["a", "b"])
    return Approval._of(board.shares[1], other, other._value(board.shares[1]), None)


def in_another_setup(board, request, approval):
    other = Board()
    return other.approve(1, other.request(Y))


VALUE, LOCK, FORGED = "holds a wrong value", "is wrongly locked", "is not signed by that trustee"
WRONG = {
    "its last scalar": (lambda b, r, a: with_value(b, r, lambda v: v[:-32] + v[:32]), VALUE),
    "ann's value": (lambda b, r, a: with_value(b, r, lambda v: r._value(b.shares[0])), VALUE),
    "too short": (lambda b, r, a: with_value(b, r, lambda v: v[:64]), VALUE),
    "no scalars": (lambda b, r, a: with_value(b, r, lambda v: b"\xff" * len(v)), VALUE),
    "a changed body": (functools.partial(with_lock, change=with_a_changed_body), VALUE),
    "another tag": (functools.partial(with_lock, tag=b"other"), LOCK),
    "another threshold": (functools.partial(with_lock, threshold=4), LOCK),
    "chunks": (functools.partial(with_lock, chunk_bits=24), LOCK),
    "for some quorums": (functools.partial(with_lock, change=with_one_wrong_point), LOCK),
    "no file": (lambda b, r, a: b.altered(1, a, _lock=b"junk"), LOCK),
    "another file": (lambda b, r, a: b.altered(1, a, _lock=pfe.dumps(b.cards[0])), LOCK),
    "no consent": (lambda b, r, a: b.altered(1, a, _consent=bytes(48)), "lacks that trustee's"),
    "unsigned": (lambda b, r, a: dataclasses.replace(a, _signature=bytes(48)), FORGED),
    "changed on its way": (lambda b, r, a: dataclasses.replace(a, _lock=b"junk"), FORGED),
    "signed by ann": (lambda b, r, a: b.altered(0, a), FORGED),
    "another request's": (to_another_request, "is for another request"),
    "relabelled": (
        lambda b, r, a: dataclasses.replace(to_another_request(b, r, a), _request=r._tag),
        FORGED,
    ),
    "another setup's": (in_another_setup, "is for another setup"),
}


@pytest.mark.parametrize("case", WRONG)
def test_a_wrong_approval_is_named_and_left_out(asked, case):
    (board, request, (ann, bo, cy, di)), (make, fault) = asked, WRONG[case]
    with pytest.warns(UserWarning, match=f"the approval of 'bo' .*{fault}.*left out"):
        keys = tr.combine(request, [ann, make(board, request, bo), cy, di])
    assert keys == tr.combine(request, [ann, bo, cy])


@pytest.mark.parametrize("case", WRONG)
def test_a_wrong_approval_in_a_bare_quorum_is_named_and_refused(asked, case):
    (board, request, (ann, bo, cy, _)), (make, fault) = asked, WRONG[case]
    ending = "has 2, from 'ann' and 'cy'. Ask 1 of 'bo' and 'di'"
    with pytest.raises(pfe.MismatchError, match=f"of 'bo' .*{fault}.*{ending}") as caught:
        tr.combine(request, [ann, make(board, request, bo), cy])
    assert caught.value.inputs == (1,)


def test_a_replayed_approval_counts_once(asked):
    _, request, (ann, bo, *_) = asked
    with pytest.raises(pfe.MismatchError, match="of 'ann' is given twice, and counts once"):
        tr.combine(request, [ann, bo, ann])


def test_two_approvals_from_one_trustee_count_once(asked):
    board, request, (ann, bo, *_) = asked
    with pytest.raises(pfe.MismatchError, match="has 2, from 'ann' and 'bo'"):
        tr.combine(request, [ann, bo, board.approve(0, request)])


def test_no_approvals(asked):
    with pytest.raises(pfe.MismatchError, match=r"and has 0\. Ask 3 of 'ann', 'bo', 'cy' and 'di'"):
        tr.combine(asked[1], [])


# The chain of requests.


def test_a_request_that_leaves_out_an_earlier_key_is_refused_whatever_is_allowed():
    board = Board()
    board.approve(0, board.request(Y[0]))
    with pytest.raises(pfe.PolicyError, match="leaves out 1 key that 'ann' has recorded"):
        board.approve(0, board.request(Y[1]))


def test_two_requests_that_ignore_each_other_never_both_find_a_quorum():
    board = Board()
    board.approvals(board.request(Y[0]), who=(0, 1, 2))
    second, approved = board.request(Y[1]), []
    for j in range(4):
        with contextlib.suppress(pfe.PolicyError):
            approved.append(board.approve(j, second).name)
    assert approved == ["di"]


def test_a_trustee_who_was_away_records_the_whole_list():
    board = Board()
    second = board.request(Y[1], after=board.request(Y[0]))
    board.approve(3, second)
    with pytest.raises(pfe.PolicyError, match="leaves out 1 key that 'di'"):
        board.approve(3, board.request([9, 9, 9], after=board.request(Y[1])))


def test_an_old_request_is_not_approved_again_after_a_newer_one():
    board = Board()
    first = board.request(Y[0])
    board.approve(0, first)
    board.approve(0, board.request(Y[1], after=first))
    with pytest.raises(pfe.PolicyError, match="leaves out 1 key that 'ann'"):
        board.approve(0, first)


def test_a_request_may_come_after_several_that_were_never_completed():
    board = Board()
    forks = [board.request(y) for y in Y]
    for j, fork in enumerate(forks):
        board.approve(j, fork)
    request = board.request([Y[0], [9, 9, 9]], after=forks)
    assert request.earlier.tolist() == [Y[1].tolist()]
    assert len(tr.combine(request, board.approvals(request))) == 2


def test_a_trustees_history_stands_for_lost_requests():
    board = Board(2)
    board.approve(0, board.request(Y))
    history = pfe.loads(pfe.dumps(board.machines[0].history(board.shares[0])))
    assert board.approve(0, board.request([9, 9, 9], after=history)).name == "ann"


def test_a_trustee_who_has_approved_nothing_has_no_history():
    board = Board(2)
    with pytest.raises(pfe.InputError, match="no request that 'ann' approved"):
        board.machines[0].history(board.shares[0])


def test_a_check_or_a_refusal_records_nothing():
    board = Board(2)
    own, share = board.machines[0], board.shares[0]
    own.check(share, board.request(Y[0]), allow_disclosure=True)
    with pytest.raises(pfe.PolicyError, match=r"'ann' refuses this request: .* raw weights"):
        own.approve(share, board.request(Y[1]))
    assert board.approve(0, board.request([9, 9, 9])).name == "ann"


def test_of_two_conflicting_requests_at_once_only_one_is_approved(monkeypatch):
    board = Board(2)
    requests, both_reviewed = [board.request(y) for y in Y], threading.Barrier(2, timeout=60)
    make = Approval._of

    def make_together(*arguments):
        both_reviewed.wait()
        return make(*arguments)

    monkeypatch.setattr(Approval, "_of", make_together)
    with ThreadPoolExecutor(2) as pool:
        tries = [pool.submit(board.approve, 0, request) for request in requests]
    assert {type(one.exception()) for one in tries} == {type(None), pfe.PolicyError}


def test_a_requests_weights_cannot_change_once_it_is_made(asked):
    y = Y.copy()
    request = asked[0].request(y)
    y[0, 0] = 99
    assert request == asked[1]
    with pytest.raises(ValueError, match="read-only"):
        request.weights[0, 0] = 99


# Ledgers.


def test_a_new_ledger_approves_nothing(asked):
    board, request, _ = asked
    with pytest.raises(pfe.PolicyError, match="does not know the share of 'bo'"):
        machine().approve(board.shares[1], request, allow_disclosure=True)


@pytest.mark.parametrize("damage", [Path.unlink, Path.touch], ids=["deleted", "emptied"])
def test_a_lost_ledger_approves_nothing(asked, ledger, damage):
    (board, request, _), own = asked, pfe.scheme("trustees")
    own.enrol(board.shares[0], approved=request)
    ledger.write_bytes(b"")
    damage(ledger)
    with pytest.raises(pfe.PolicyError, match=f"{re.escape(str(ledger))} does not know the share"):
        own.approve(board.shares[0], request, allow_disclosure=True)


def test_an_enrolled_share_remembers_the_requests_that_it_was_given(asked):
    (board, request, _), own = asked, machine()
    own.enrol(board.shares[0], approved=request)
    with pytest.raises(pfe.PolicyError, match="leaves out 2 keys"):
        own.approve(board.shares[0], board.request([9, 9, 9]), allow_disclosure=True)


def test_enrolling_again_forgets_nothing(asked):
    board = asked[0]
    board.machines[0].enrol(board.shares[0], approved=[])
    with pytest.raises(pfe.PolicyError, match="leaves out 2 keys"):
        board.approve(0, board.request([9, 9, 9]))


@pytest.mark.parametrize(
    ("approved", "message"),
    [(lambda: None, "needs approved="), (lambda: Board(2).request(Y), "another setup")],
    ids=["nothing said", "another setup's request"],
)
def test_a_share_is_not_enrolled_without_its_past(asked, approved, message):
    (board, request, _), own = asked, machine()
    with pytest.raises(pfe.Error, match=message):
        own.enrol(board.shares[0], approved())
    with pytest.raises(pfe.PolicyError, match="does not know the share"):
        own.check(board.shares[0], request, allow_disclosure=True)


# Requests that are refused.


def test_a_request_for_another_setup(asked):
    with pytest.raises(pfe.MismatchError, match=r"another setup .* than the share of 'ann'"):
        asked[0].approve(0, Board(2).request(Y))


def test_an_earlier_request_of_another_setup(asked):
    with pytest.raises(pfe.MismatchError, match="an earlier request is for another setup"):
        Board(2).request(Y, after=asked[1])


def test_a_setup_for_sums_has_a_public_key_and_never_a_request_for_keys():
    board = Board(purpose="sums", n=5)
    assert als.encrypt(board.committee.public_key, range(5)).n == 5
    with pytest.raises(pfe.MismatchError, match="for sums, so its trustees never approve"):
        board.request([1] * 5)


@pytest.mark.parametrize(
    ("y", "options", "message"),
    [
        pytest.param([1, 2], {}, r"shape \(3,\)", id="short"),
        pytest.param([0.5, 1, 2], {}, "scale", id="a fraction"),
        pytest.param(np.empty((0, 3), int), {}, "at least one row", id="empty"),
        pytest.param(np.ones((1025, 3), int), {}, "at most 1,024 keys in all", id="too many"),
        pytest.param(Y, {"ids": ["a"]}, "expected 2 ids", id="ids"),
        pytest.param(Y, {"after": "request.pfe"}, "a list of requests, not str", id="a path"),
        pytest.param(als.setup(3), {}, "a linear model or weights", id="a master key"),
    ],
)
def test_a_request_that_cannot_be_made(asked, y, options, message):
    with pytest.raises(pfe.Error, match=message):
        asked[0].request(y, **options)


def test_text_does_not_allow_disclosure(asked):
    board, request, _ = asked
    with pytest.raises(pfe.InputError, match="must be True or False"):
        board.machines[0].approve(board.shares[0], request, allow_disclosure="no")


def test_an_object_of_the_wrong_kind(asked):
    board, request, _ = asked
    with pytest.raises(pfe.MismatchError, match="a share of trustees, not <trustees secret of"):
        tr.approve(board.secrets[0], request)
