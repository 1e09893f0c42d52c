"""Every object is a checked file."""

import copy
import dataclasses
import hashlib
import json
import pickle
import re
import shutil
import stat
from importlib.resources import files
from pathlib import Path

import pytest
from committees import Board, als, machine, versions

import pfe_framework as pfe
from forging import rewrite
from pfe_schemes.trustees.checks import quorums

FROZEN = Path(__file__).parents[1] / "release-3"
KINDS = "secret", "card", "charter", "deal", "committee", "share", "request", "approval"
tr = machine()


@pytest.fixture(scope="module")
def board():
    return Board(2, columns=["a", "b"], title="Loans")


@pytest.fixture(scope="module")
def objects(board):
    request = board.request([[1, 2]], after=board.request([3, 4]), scale=2, ids=["risk"])
    made = board.secrets[1], board.cards[1], board.charter, board.deals[1], board.committee
    return dict(
        zip(KINDS, [*made, board.shares[1], request, board.approve(1, request)], strict=True)
    )


@pytest.mark.parametrize("kind", KINDS)
def test_an_object_comes_back_the_same_on_another_backend(objects, kind):
    stored = pfe.dumps(objects[kind])
    loaded = pfe.loads(stored, backend="portable")
    assert (loaded.backend, pfe.dumps(loaded), repr(loaded)) == (
        "portable",
        stored,
        repr(objects[kind]),
    )


@pytest.mark.parametrize("kind", KINDS)
def test_an_object_can_be_pickled_and_copied(objects, kind):
    assert (
        pickle.loads(pickle.dumps(objects[kind])) == copy.deepcopy(objects[kind]) == objects[kind]
    )


def test_a_pickled_scheme_keeps_its_ledger(tmp_path):
    scheme = pfe.scheme("trustees", "portable", ledger=tmp_path / "own")
    twin = pickle.loads(pickle.dumps(scheme))
    assert (repr(twin), twin.ledger.path) == ("<trustees on portable, bls12-381>", tmp_path / "own")


def test_objects_of_one_backend_work_on_another(board, objects):
    other = pfe.scheme("trustees", "portable", ledger=board.machines[0].ledger)
    request, fingerprint = objects["request"], board.committee.fingerprint
    assert other.finish(board.secrets[0], board.deals, fingerprint=fingerprint) == board.shares[0]
    approvals = [
        other.approve(board.shares[0], request, allow_disclosure=True),
        objects["approval"],
    ]
    assert other.combine(request, approvals) == tr.combine(request, approvals)


@pytest.mark.parametrize("kind", ["secret", "share"])
def test_a_secret_file_is_private_and_never_overwritten(objects, kind, tmp_path):
    pfe.save(objects[kind], path := tmp_path / "own.pfe")
    with pytest.raises(FileExistsError):
        pfe.save(objects["card"], path)
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


def test_a_share_can_have_a_passphrase(objects):
    share = objects["share"]
    stored = pfe.dumps(share, passphrase="right")
    assert share._own._seed not in stored
    assert pfe.loads(stored, passphrase="right") == share
    with pytest.raises(pfe.DecryptionError):
        pfe.loads(stored)


@pytest.mark.parametrize("kind", KINDS)
def test_a_file_that_is_cut_short_or_changed_is_refused(objects, kind):
    stored = pfe.dumps(objects[kind])
    for at in range(0, len(stored), 7):
        for wrong in stored[:at], stored[:at] + bytes([stored[at] ^ 1]) + stored[at + 1 :]:
            with pytest.raises(pfe.FormatError):
                pfe.loads(wrong)


@pytest.mark.parametrize("kind", ["card", "deal", "share", "approval"])
def test_a_damaged_file_names_its_trustee(objects, kind):
    stored = bytearray(pfe.dumps(objects[kind]))
    stored[-100] ^= 1
    with pytest.raises(pfe.FormatError, match=f"the {kind} of 'bo' cannot be used: .* checksum"):
        pfe.loads(stored)


def changed_bodies(obj):
    """Files with one bit changed every few bytes, under valid checksums."""
    bodies = []
    rewrite(obj, lambda body: bodies.append(body) or body)
    (body,) = bodies
    for at in range(0, len(body), 23):
        yield rewrite(obj, lambda _, at=at: body[:at] + bytes([body[at] ^ 1]) + body[at + 1 :])


@pytest.mark.parametrize("kind", ["card", "deal", "committee", "share", "request"])
def test_valid_checksums_do_not_let_a_changed_body_pass(objects, kind):
    for stored in changed_bodies(objects[kind]):
        with pytest.raises(pfe.FormatError):
            pfe.loads(stored)


def test_valid_checksums_do_not_let_a_changed_approval_count(board, objects):
    request = objects["request"]
    other = board.approve(0, request)
    for stored in changed_bodies(objects["approval"]):
        with pytest.raises((pfe.FormatError, pfe.MismatchError), match="approval of 'bo'"):
            tr.combine(request, [other, pfe.loads(stored)])


HEADERS = [
    ("secret", {"trustee": "a\x1b[2J"}, r"'a\x1b[2J' cannot be used"),
    ("card", {"trustee": "ann"}, "the card of 'ann' cannot be used: its signature"),
    ("card", {"extra": 1}, "the field 'extra'"),
    ("card", {"kind": "roster"}, "no objects of the kind 'roster'"),
    ("charter", {"trustees": 2**40}, "2 to 64 trustees"),
    ("charter", {"n": 2**40, "columns": None}, "n is from 1 to 1,048,576"),
    ("charter", {"threshold": 1}, "more than half"),
    ("charter", {"title": "\x1b[2J"}, "a title is up to"),
    ("deal", {"trustee": "ann"}, "the deal of 'ann' cannot be used: its signature"),
    ("deal", {"trustee": "eve"}, "the charter has no trustee 'eve'"),
    ("committee", {"committee": bytes(32)}, "header's committee is not that of its content"),
    ("share", {"trustee": "ann"}, "is not that of this secret"),
    ("request", {"scale": 3.0}, "header's request is not that"),
    ("request", {"ids": ["other"]}, "header's request is not that"),
    ("request", {"keys": 2, "earlier": 0, "ids": None}, "header's request is not that"),
    ("request", {"keys": 2, "earlier": 0, "batch": None}, "exactly one key"),
    ("request", {"earlier": 2**50}, "at most 1,024 keys"),
    ("request", {"columns": ["b", "a"]}, "different columns"),
    ("approval", {"request": b""}, "no valid request"),
]


@pytest.mark.parametrize(("kind", "fields", "message"), HEADERS, ids=[str(h[:2]) for h in HEADERS])
def test_a_header_that_lies(objects, kind, fields, message):
    with pytest.raises(pfe.FormatError, match=re.escape(message)):
        pfe.loads(rewrite(objects[kind], **fields))


def test_a_card_with_a_key_that_is_not_canonical(objects):
    with pytest.raises(pfe.FormatError, match="not canonical"):
        pfe.loads(rewrite(objects["card"], lambda body: b"\xff" * 32 + body[32:]))


def test_a_file_inside_itself(objects):
    stored = pfe.dumps(objects["deal"])
    with pytest.raises(pfe.FormatError, match="something else in the place of its charter"):
        pfe.loads(rewrite(objects["deal"], lambda body: len(stored).to_bytes(8) + stored))


@pytest.mark.parametrize(
    ("inner", "message"),
    [
        (versions()[0], "in the place of its encoder"),
        (versions()[0].encoder, "the encoder is for n"),
    ],
    ids=["a model", "another length"],
)
def test_a_charter_with_a_wrong_encoder(objects, inner, message):
    charter = dataclasses.replace(objects["charter"], columns=None, _encoder_file=pfe.dumps(inner))
    with pytest.raises(pfe.FormatError, match=message):
        pfe.loads(pfe.dumps(charter))


def test_a_forged_request_for_keys_of_a_setup_for_sums(objects):
    own, sums = (
        pfe.dumps(c) for c in (objects["committee"], Board(2, n=2, purpose="sums").committee)
    )
    forged = rewrite(objects["request"], lambda b: len(sums).to_bytes(8) + sums + b[8 + len(own) :])
    with pytest.raises(pfe.FormatError, match="never approve a request for keys"):
        pfe.loads(forged)


def test_the_known_answers_are_unchanged():
    folder = files(quorums.__package__)
    digest = hashlib.sha256(folder.joinpath("known_answers.json").read_bytes()).hexdigest()
    assert f"`{digest}`" in folder.joinpath("known_answers.md").read_text()


@pytest.mark.slow
def test_the_known_answers_are_those_of_the_plain_implementation(python):
    made = python(Path(__file__).with_name("plain_trustees.py")).stdout
    assert json.loads(made) == quorums.KNOWN_ANSWERS


def frozen(name):
    return pfe.load(FROZEN / f"trustees.{name}.pfe")


def test_the_frozen_files_still_make_their_setup(ledger):
    shutil.copy(FROZEN / "trustees.sqlite", ledger)
    scheme, committee = pfe.scheme("trustees"), frozen("committee")
    secret, deals = frozen("secret"), [frozen("deal-0"), frozen("deal-1")]
    assert (secret.card, scheme.deal(secret, frozen("charter"))) == (frozen("card"), deals[0])
    assert scheme.finish(secret, deals, fingerprint=committee.fingerprint) == frozen("share")


def test_the_frozen_share_and_approval_still_make_keys_that_score(ledger):
    shutil.copy(FROZEN / "trustees.sqlite", ledger)
    scheme, request, model = pfe.scheme("trustees"), frozen("request"), frozen("model")
    own = scheme.approve(frozen("share"), request, allow_disclosure=True)
    keys = scheme.combine(request, [own, frozen("approval")])
    assert model.decrypt(als, keys, frozen("rows")) == pytest.approx([21], abs=model.tolerance)


def test_the_frozen_ledger_still_knows_its_keys(ledger):
    shutil.copy(FROZEN / "trustees.sqlite", ledger)
    scheme = pfe.scheme("trustees")
    request = scheme.request(frozen("committee"), frozen("model"))
    with pytest.raises(pfe.PolicyError, match="leaves out 1 key"):
        scheme.check(frozen("share"), request, allow_disclosure=True)


def test_a_frozen_charter_with_columns():
    charter = frozen("sums-charter")
    assert (charter.purpose, charter.columns, charter.title) == ("sums", ("a", "b"), "")
