"""What `pfe conformance` checks: t signatures open a ciphertext, and nothing less does."""

import hashlib
import itertools
from dataclasses import replace
from typing import Any

import pytest

import pfe_framework as pfe
from pfe_framework.plugin import once

from . import proof

pytestmark = pytest.mark.family("witness")
TAG = b"block 900"
MESSAGE = b"\0bid\0"

# SHA-256 of each object's file, as `committee` and `locked` make them, with the ciphertexts' proofs
# left out; and then of the whole ciphertexts. They come from this implementation, so they show
# that backends and releases agree, and not that the scheme is right.
KNOWN_ANSWERS = {
    "key": "318520acd4db63b4d901f34a332c0c15a2752e0c211b7950d247f2d26a8ee2a3",
    "signature": "8cffeeb89e4371dab2bf9804d50274874186dd7cec9750579a5af9d82f192eb2",
    "default": "b9655ac5d39e7095a6e9454343a4fb4aa107c9ef231dae76d7b9f02b0092a19f",
    "chunked": "b71c65435d1fb4b4114f9501f0d3f20f628554248a5975b53825a25b106ab555",
}
KNOWN_WITH_PROOFS = {
    "default": "fe5eab20c9602d6c3fae9363a3123f813824641931ffbe90f4587b7cb796cef2",
    "chunked": "ecabd8c8b44bb8ae5be86ad162c52b3de0d4a6fde8cff5941ef830bb089e3542",
}
FORMS = {"default": None, "chunked": 16}


@once
def committee(name: str, backend: str) -> tuple[list[Any], list[Any]]:
    """Returns three public keys, and their signatures on the tag."""
    swe = pfe.scheme(name, backend=backend)
    rng = pfe.SeededRng(b"committee")
    signers = [swe.keygen(rng=rng) for _ in range(3)]
    return [s.public_key for s in signers], [swe.sign(s, TAG) for s in signers]


@once
def locked(name: str, backend: str, chunk_bits: int | None) -> Any:
    swe = pfe.scheme(name, backend=backend)
    keys, _ = committee(name, backend)
    rng = pfe.SeededRng(b"lock")
    return swe.encrypt(keys, MESSAGE, tag=TAG, threshold=2, chunk_bits=chunk_bits, rng=rng)


def digests(objects: dict[str, Any]) -> dict[str, str]:
    return {kind: hashlib.sha256(pfe.dumps(obj)).hexdigest() for kind, obj in objects.items()}


@pytest.mark.scheme("swe")
def test_known_answers(scheme: Any) -> None:
    keys, signatures = committee(scheme.name, scheme.backend)
    whole = {form: locked(scheme.name, scheme.backend, bits) for form, bits in FORMS.items()}
    bare = {form: replace(ciphertext, _proof=None) for form, ciphertext in whole.items()}
    assert digests({"key": keys[0], "signature": signatures[0], **bare}) == KNOWN_ANSWERS
    assert digests(whole) == KNOWN_WITH_PROOFS


@pytest.mark.scheme("swe")
@pytest.mark.parametrize("chunk_bits", [None, 16])
def test_the_proof_passes_and_refuses_a_bad_share(scheme: Any, chunk_bits: int | None) -> None:
    G, ciphertext = scheme.group, locked(scheme.name, scheme.backend, chunk_bits)
    assert scheme.verify_ciphertext(ciphertext)
    # The cheat knows r, and makes a fresh proof for its bad share.
    r = G.random(pfe.SeededRng(b"lock"), (3,))[2]  # after the two coefficients of f
    vk = G.decode("g2", b"".join(ciphertext.keys))
    assert proof.prove(ciphertext, vk, r) == ciphertext._proof
    shares = G.adopt(ciphertext._lock.shares) + G.lift("g2", G.scalars([0, 1, 0]))
    bad = replace(ciphertext, _lock=ciphertext._lock._replace(shares=shares))
    with pytest.raises(pfe.DecryptionError, match="shares disagree"):
        scheme.verify_ciphertext(replace(bad, _proof=proof.prove(bad, vk, r)))


@pytest.mark.scheme("swe")
def test_an_aggregate_opens_it_only_with_its_own_signers(scheme: Any) -> None:
    keys, signatures = committee(scheme.name, scheme.backend)
    ciphertext, aggregate = locked(scheme.name, scheme.backend, None), scheme.aggregate(signatures)
    assert scheme.decrypt(aggregate, ciphertext, signers=keys[::-1]) == MESSAGE
    with pytest.raises(pfe.DecryptionError, match="not valid for these signers"):
        scheme.decrypt(aggregate, ciphertext, signers=keys[:2])


@pytest.mark.parametrize("chunk_bits", [None, 16])
def test_every_quorum_opens_it_and_no_smaller_set(scheme: Any, chunk_bits: int | None) -> None:
    _, signatures = committee(scheme.name, scheme.backend)
    stored = pfe.dumps(locked(scheme.name, scheme.backend, chunk_bits))
    ciphertext = pfe.loads(stored, backend=scheme.backend)
    for quorum in itertools.combinations(signatures, 2):
        assert scheme.decrypt(quorum[::-1], ciphertext) == MESSAGE
    with pytest.raises(pfe.DecryptionError, match="1 good, of the 2 needed"):
        scheme.decrypt([signatures[0]] * 2, ciphertext)


def test_signatures_verify_alone_and_aggregated(scheme: Any) -> None:
    keys, signatures = committee(scheme.name, scheme.backend)
    assert scheme.verify(keys[0], TAG, signatures[0])
    assert scheme.verify(scheme.aggregate_keys(keys), TAG, scheme.aggregate(signatures))
    with pytest.raises(pfe.DecryptionError):
        scheme.verify(keys[0], b"another tag", signatures[0])


@pytest.mark.parametrize("bits", [None, 8])
def test_randomness_is_fresh(scheme: Any, bits: int | None) -> None:
    keys, _ = committee(scheme.name, scheme.backend)
    twins = (
        scheme.encrypt(keys[:1], b"aa", tag=TAG, threshold=1, chunk_bits=bits) for _ in range(2)
    )
    elements = [e for twin in twins for some in twin.elements().values() for e in some]
    assert 0 < len(set(elements)) == len(elements)
