"""What `pfe conformance` checks: the same bytes on every backend, and one key from every quorum."""

import hashlib
import itertools
import json
from importlib.resources import files
from types import SimpleNamespace
from typing import Any

import pytest

import pfe_framework as pfe
from pfe_framework.plugin import once

pytestmark = pytest.mark.scheme("trustees")
KNOWN_ANSWERS = json.loads(files(__package__).joinpath("known_answers.json").read_bytes())
GIVEN = SimpleNamespace(**KNOWN_ANSWERS["given"])


@once
def made(backend: str) -> SimpleNamespace:
    """Returns all the objects of the known answers' setup, from one generator."""
    tr = pfe.scheme("trustees", backend, ledger=":memory:")
    rng = pfe.SeededRng(GIVEN.seed.encode())
    secrets = [tr.join(name, rng=rng) for name in GIVEN.names]
    cards = [secret.card for secret in secrets]
    terms = {"threshold": GIVEN.threshold, "title": GIVEN.title, "rng": rng}
    charter = tr.charter(cards, columns=GIVEN.columns, **terms)
    deals = [tr.deal(secret, charter) for secret in secrets]
    fingerprint = KNOWN_ANSWERS["fingerprint"]
    shares = [tr.finish(secret, deals, fingerprint=fingerprint) for secret in secrets]
    committee = shares[0].committee
    first = tr.request(committee, GIVEN.earlier)
    request = tr.request(committee, GIVEN.y, after=first, scale=GIVEN.scale, ids=GIVEN.ids)
    approvals = [tr.approve(share, request, allow_disclosure=True, rng=rng) for share in shares]
    encoder = pfe.loads(bytes.fromhex(GIVEN.encoder))
    return SimpleNamespace(
        secrets=secrets,
        cards=cards,
        charters=[charter, tr.charter(cards, encoder=encoder, **terms)],
        deals=deals,
        committee=[committee],
        shares=shares,
        public_key=[committee.public_key],
        requests=[first, request],
        approvals=approvals,
        keys=[tr.combine(request, approvals)],
    )


@pytest.mark.parametrize("name", KNOWN_ANSWERS["sha256"])
def test_known_answers(scheme: Any, name: str) -> None:
    stored = map(pfe.dumps, getattr(made(scheme.backend), name))
    assert [hashlib.sha256(file).hexdigest() for file in stored] == KNOWN_ANSWERS["sha256"][name]


def test_every_quorum_gives_the_keys_and_no_smaller_set(scheme: Any) -> None:
    objects = made(scheme.backend)
    stored = map(pfe.dumps, (objects.requests[-1], *objects.approvals))
    request, *approvals = (pfe.loads(file, backend=scheme.backend) for file in stored)
    for quorum in itertools.combinations(approvals, GIVEN.threshold):
        assert [scheme.combine(request, quorum[::-1])] == objects.keys
    with pytest.raises(pfe.MismatchError, match="needs 2 good approvals, and has 1"):
        scheme.combine(request, approvals[:1] * 2)


def test_the_keys_open_ordinary_rows(scheme: Any) -> None:
    objects, als = made(scheme.backend), pfe.scheme("als", scheme.backend)
    row = als.encrypt(objects.public_key[0], [4, -6])
    expected = [4 * first - 6 * second for first, second in GIVEN.y]
    assert als.decrypt(objects.keys[0], row, bounds=(-50, 50)).tolist() == expected


def test_each_approval_has_a_fresh_lock(scheme: Any) -> None:
    objects, tr = made(scheme.backend), pfe.scheme("trustees", scheme.backend, ledger=":memory:")
    share, request = objects.shares[0], objects.requests[-1]
    tr.enrol(share, approved=request)
    first, second = (tr.approve(share, request, allow_disclosure=True) for _ in range(2))
    assert first != second
