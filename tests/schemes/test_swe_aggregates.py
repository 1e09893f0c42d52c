"""Opening a ciphertext of swe with one aggregate signature."""

import io
import itertools
from dataclasses import replace
from pathlib import Path

import pytest

import pfe_framework as pfe

swe = pfe.scheme("swe", backend="blst")
G = swe.group
SIGNERS = [swe.keygen() for _ in range(5)]
KEYS = [signer.public_key for signer in SIGNERS]
FORMS = pytest.mark.parametrize("bits", [None, 8])


def lock(message=b"bid", **options):
    return swe.encrypt(KEYS[:4], message, **{"tag": b"T", "threshold": 2} | options)


def aggregate(*places, tag=b"T"):
    return swe.aggregate([swe.sign(SIGNERS[j], tag) for j in places])


@FORMS
@pytest.mark.parametrize("size", [2, 3, 4])
def test_any_large_enough_set_opens_it_in_any_order(size, bits):
    ciphertext = lock(chunk_bits=bits)
    for places in itertools.combinations(range(4), size):
        signers = [KEYS[j] for j in reversed(places)]
        assert swe.decrypt(aggregate(*places), ciphertext, signers=signers) == b"bid"


def test_hex_bare_keys_repeats_and_other_backends_are_taken():
    signers = iter([bytes(KEYS[0]), bytes(KEYS[3]).hex(), KEYS[0]])
    other = pfe.scheme("swe", backend="portable")
    assert other.decrypt(aggregate(0, 3).hex(), lock(), signers=signers) == b"bid"


def test_one_signature_is_its_own_aggregate():
    signature = swe.sign(SIGNERS[1], b"T")
    assert swe.decrypt(signature, lock(threshold=1), signers=KEYS[1:2]) == b"bid"


@pytest.mark.parametrize("given", [[b"2", b"1"], [b"1", b"2", b"1"]], ids=["by tag", "by chunk"])
def test_several_tags_take_an_aggregate_for_each(given):
    ciphertext = lock(tag=[b"1", b"2", b"1"], chunk_bits=8)
    aggregates = [aggregate(0, 1, 2, tag=tag) for tag in given]
    assert swe.decrypt(aggregates, ciphertext, signers=KEYS[:3]) == b"bid"


def test_a_tag_without_an_aggregate_is_named():
    ciphertext = lock(tag=[b"1", b"2", b"1"], chunk_bits=8)
    with pytest.raises(pfe.DecryptionError, match="no aggregate on the tag b'2'"):
        swe.decrypt(aggregate(0, 1, tag=b"1"), ciphertext, signers=KEYS[:2])


SEPARATE = [swe.sign(signer, b"T") for signer in SIGNERS[:2]]
WRONG = {
    "other signers": (aggregate(0, 1), KEYS[1:3], "not valid for these signers"),
    "a signer too many": (aggregate(0, 1), KEYS[:3], "not valid for these signers"),
    "a signer left out": (aggregate(0, 1, 2), KEYS[:2], "not valid for these signers"),
    "another tag": (aggregate(0, 1, tag=b"U"), KEYS[:2], "not valid for these signers"),
    "a plain sum": (G.encode(SEPARATE[0]._point + SEPARATE[1]._point), KEYS[:2], "plain sum"),
    "separate signatures": (SEPARATE, KEYS[:2], "aggregate 0 is not valid"),
    "too few": (aggregate(0), KEYS[:1], "too few signers: 1, of the 2"),
    "one signer twice": (aggregate(0), KEYS[:1] * 2, "too few signers: 1, of the 2"),
    "no signers": (aggregate(0, 1), [], "too few signers: 0"),
    "a stranger": (aggregate(0, 4), [KEYS[0], KEYS[4]], "signer 1 has the key .* not one of"),
    "the identity": (b"\xc0" + bytes(47), KEYS[:2], "not a signature.*identity"),
    "too short": (b"short", KEYS[:2], "not a signature"),
    "no aggregate": ([], KEYS[:2], "no aggregate"),
}


@pytest.mark.parametrize(("message", "bits"), [(b"bid", None), (b"bid", 8), (b"", 8)])
@pytest.mark.parametrize(("given", "signers", "reason"), WRONG.values(), ids=WRONG)
def test_a_wrong_aggregate_or_set_of_signers_writes_nothing(given, signers, reason, message, bits):
    source, out = io.BytesIO(pfe.dumps(lock(message, chunk_bits=bits))), io.BytesIO()
    with pytest.raises(pfe.DecryptionError, match=reason):
        swe.decrypt_file(given, source, out, signers=signers)
    assert not out.getvalue()


def test_a_signature_that_the_sender_forged_to_shift_a_chunk_is_refused():
    ciphertext = lock(b"5", threshold=1, chunk_bits=8, rng=pfe.SeededRng(b"sender"))
    _, r, alpha = G.random(pfe.SeededRng(b"sender"), (3,))
    shift, real = G.lift("g1", 1 / (alpha * r)), swe.sign(SIGNERS[0], b"T")
    assert G.pair(shift, ciphertext._lock.a[0]) == G.generator("gt")  # so it would open to b"6"
    forged = replace(real, _point=real._point + shift)
    with pytest.raises(pfe.DecryptionError, match="not valid for these signers"):
        swe.decrypt(forged, ciphertext, signers=KEYS[:1])
    with pytest.raises(pfe.DecryptionError, match=r"names key 0 .* but is not valid"):
        swe.decrypt([forged], ciphertext)


def test_a_good_aggregate_does_not_open_a_changed_ciphertext():
    ciphertext = lock()
    changed = replace(ciphertext, _terms=replace(ciphertext._terms, label="other"))
    with pytest.raises(pfe.DecryptionError, match="it has been changed"):
        swe.decrypt(aggregate(0, 1), changed, signers=KEYS[:2])


MISTAKES = {
    "no signers": (aggregate(0, 1), None, pfe.InputError, "public keys as signers"),
    "no signers, in a list": ([aggregate(0, 1)], None, pfe.DecryptionError, "name its signers"),
    "one key for a list": (aggregate(0, 1), KEYS[0], pfe.InputError, "signers must be a list"),
    "secret keys": (aggregate(0, 1), SIGNERS[:2], pfe.MismatchError, "must be a public key"),
    "a key as the aggregate": (KEYS[0], KEYS[:2], pfe.MismatchError, "expected a signature"),
}


@pytest.mark.parametrize(("given", "signers", "error", "advice"), MISTAKES.values(), ids=MISTAKES)
def test_a_wrong_call_says_what_to_give(given, signers, error, advice):
    with pytest.raises(error, match=advice):
        swe.decrypt(given, lock(), signers=signers)


@pytest.fixture
def files(cli):
    pfe.save(lock(), "bid.pfe")
    for name, signer in zip("abc", SIGNERS, strict=False):
        pfe.save(signer.public_key, f"{name}.pub")
        pfe.save(swe.sign(signer, b"T"), f"{name}.sig")
    cli("swe aggregate a.sig c.sig -o both.sig")


@pytest.mark.usefixtures("files")
def test_the_commands_make_an_aggregate_and_open_with_it(cli):
    assert cli("swe aggregate c.sig a.sig").out == f"{aggregate(0, 2).hex()}\n"
    line = "swe decrypt bid.pfe -o - --signature both.sig --signer c.pub --signer"
    assert cli(line, bytes(KEYS[0]).hex()).out == "bid"


@pytest.mark.usefixtures("files")
@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ("-o out --signer a.pub --signer b.pub", "not valid for these signers"),
        ("-o out", "name its signers"),
        ("-o c.pub --force --signer a.pub --signer c.pub", "also an input"),
    ],
)
def test_the_command_refuses_and_writes_nothing(cli, options, reason):
    cli(f"swe decrypt bid.pfe --signature both.sig {options}", fails=reason)
    assert not Path("out").exists()
    assert pfe.load("c.pub") == KEYS[2]
