"""Witness encryption, beyond the conformance suite."""

import hashlib
import io
import itertools
import pickle
from dataclasses import replace
from pathlib import Path

import pytest
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from test_public_vectors import compress, on

import pfe_framework as pfe
from forging import rewrite

swe = pfe.scheme("swe", backend="blst")
SIGNERS = [swe.keygen() for _ in range(5)]
KEYS, SIGNATURES = [s.public_key for s in SIGNERS], [swe.sign(s, b"T") for s in SIGNERS]
FORMS = pytest.mark.parametrize("bits", [None, 8, 16, 24])
NO_KEY, NO_SIGNATURE = b"\xc0" + bytes(95), b"\xc0" + bytes(47)


def lock(message=b"secret", keys=KEYS, **options):
    return swe.encrypt(keys, message, **{"tag": b"T", "threshold": 3} | options)


@on("bls12-381")
def test_hashing_to_g1(G, vectors):
    known = vectors("rfc9380_bls12381_g1.json")
    points = G.hash_to_g1([v["msg"].encode() for v in known["vectors"]], known["dst"].encode())
    expected = (compress(G, *([int(v["P"][c], 16)] for c in "xy")) for v in known["vectors"])
    assert G.encode(points) == b"".join(expected)


@pytest.mark.parametrize("bits", [None, 8])
@pytest.mark.parametrize(("n", "t"), [(n, t) for n in (1, 2, 5) for t in range(1, n + 1)])
def test_every_set_of_t_decrypts_and_no_smaller_one(n, t, bits):
    ciphertext = lock(b"m", KEYS[:n], threshold=t, chunk_bits=bits)
    for quorum in itertools.combinations(SIGNATURES[:n], t):
        assert swe.decrypt(quorum, ciphertext) == b"m"
    # Lowering the recorded threshold shows that the algebra refuses too, and not just the count.
    lowered = replace(ciphertext, _terms=replace(ciphertext._terms, threshold=max(t - 1, 1)))
    for few in itertools.combinations(SIGNATURES[:n], t - 1):
        with pytest.raises(pfe.DecryptionError, match=f"{t - 1} good, of the {t} needed"):
            swe.decrypt(few, ciphertext)
        with pytest.raises(pfe.DecryptionError):
            swe.decrypt(few, lowered)


@FORMS
@pytest.mark.parametrize("message", [b"", b"\0", b"\0\0a\0\0", b"\xff" * 7])
def test_zero_bytes_and_the_empty_message_survive(bits, message):
    ciphertext = pickle.loads(pickle.dumps(lock(message, chunk_bits=bits)))
    assert (ciphertext.length, ciphertext.tag, ciphertext.threshold) == (len(message), b"T", 3)
    assert ciphertext.keys == tuple(map(bytes, KEYS))
    assert swe.decrypt(SIGNATURES[::-1] * 2, ciphertext) == message


@pytest.mark.parametrize(
    "options",
    [
        {"keys": [KEYS[0], KEYS[1], KEYS[0]]},
        {"keys": [*KEYS, bytes(KEYS[0])], "allow_unproven": True},
        {"keys": [*KEYS, NO_KEY], "allow_unproven": True},
        {"keys": [*KEYS[1:], bytes(KEYS[0])]},
        {"keys": SIGNERS},
        {"keys": []},
        {"keys": KEYS[0]},
        *({"threshold": t} for t in (0, 6, -1, 2.0, True)),
        *({"chunk_bits": bits} for bits in (0, 12, 32)),
        {"tag": "text"},
        {"tag": [b"a", b"b"]},
        {"tag": [b"a", b"b"], "chunk_bits": 8},
        {"message": "text"},
        {"message": bytes(2**20 + 1), "chunk_bits": 24},
        {"label": "a\nb"},
    ],
)
def test_bad_arguments_are_refused(options):
    with pytest.raises(pfe.Error):
        lock(**options)


def test_a_large_committee_decrypts():
    """Seventy keys are more than the polynomial is evaluated at in one piece."""
    signers = [swe.keygen() for _ in range(70)]
    ciphertext = lock(keys=[signer.public_key for signer in signers], threshold=10)
    assert swe.decrypt([swe.sign(signer, b"T") for signer in signers[60:]], ciphertext) == b"secret"


def test_foreign_keys_and_bare_signatures():
    bare_keys, bare = [bytes(key).hex() for key in KEYS], list(map(bytes, SIGNATURES))
    assert swe.decrypt(bare[2:], lock(keys=bare_keys, allow_unproven=True)) == b"secret"
    assert swe.decrypt(bare[:1], lock(keys=bare_keys[:1], threshold=1)) == b"secret"


def test_a_proof_belongs_to_its_key():
    assert pfe.loads(pfe.dumps(KEYS[0])).proof == KEYS[0].proof
    with pytest.raises(pfe.FormatError, match="proof of possession"):
        pfe.loads(rewrite(KEYS[0], proof=KEYS[1].proof))
    with pytest.raises(pfe.FormatError, match="identity"):
        pfe.loads(rewrite(SIGNATURES[0], lambda _: NO_SIGNATURE))


@FORMS
@pytest.mark.parametrize(
    ("bad", "named"),
    [
        (replace(SIGNATURES[0], _point=SIGNATURES[1]._point), "names key 0"),
        (swe.sign(SIGNERS[0], b"other"), "is by key 0, but on another tag"),
        (swe.sign(swe.keygen(), b"T"), "is by the key"),
        (bytes(swe.sign(SIGNERS[0], b"other")), "is not valid under any"),
        (NO_SIGNATURE, "is not a signature.*identity"),
        (b"short", "is not a signature"),
    ],
)
def test_a_bad_signature_is_named_and_passed_over(bits, bad, named):
    ciphertext = lock(b"ok", chunk_bits=bits)
    with pytest.raises(pfe.DecryptionError, match=f"2 good.*signature 1 {named}"):
        swe.decrypt([SIGNATURES[4], bad, SIGNATURES[3]], ciphertext)
    with pytest.warns(UserWarning, match=f"signature 0 {named}"):
        assert swe.decrypt([bad, *SIGNATURES[2:]], ciphertext) == b"ok"


def test_a_forgery_does_not_push_out_the_real_signature():
    forged = replace(SIGNATURES[0], _point=SIGNATURES[1]._point)
    with pytest.warns(UserWarning, match="signature 0"):
        assert swe.decrypt([forged, *SIGNATURES[:3]], lock()) == b"secret"
    with pytest.raises(pfe.DecryptionError, match="0 good"):
        swe.decrypt([forged], lock(b"", KEYS[:1], threshold=1, chunk_bits=8))


def test_a_tag_for_each_chunk_and_a_full_table():
    swe.build_table(16)
    ciphertext = lock(b"abcde", tag=[b"1", b"2", b"1"], threshold=2, chunk_bits=16)
    signed = [swe.sign(s, b"1") for s in SIGNERS[:2]] + [swe.sign(s, b"2") for s in SIGNERS[3:]]
    assert swe.decrypt([*signed[:3], bytes(signed[3])], ciphertext) == b"abcde"
    with pytest.raises(pfe.DecryptionError, match="on the tag b'2': 1 good"):
        swe.decrypt(signed[:3], ciphertext)


def test_the_default_form_is_as_the_manual_says():
    G, ciphertext = swe.group, lock(b"hello", KEYS[:1], threshold=1)
    (share, a), (t,) = ciphertext.elements()["g2"], ciphertext.elements()["g1"]
    sigma = G.decode("g1", bytes(SIGNATURES[0]))
    mask = G.pair((G.decode("g1", t), G.decode("g2", share)), (-sigma, G.decode("g2", a)))
    numbers = b"".join(number.to_bytes(8) for number in (1, 1, 1, 5, 0))
    digest = hashlib.sha256(numbers + bytes(KEYS[0]) + b"\0\0\0\1T" + share + a + t).digest()
    material = HKDF(SHA256(), 64, None, b"pfe/1/swe/seal/" + digest).derive(G.encode(mask))
    block = AESGCM(material[:32]).encrypt(bytes(11) + b"\1", b"hello", None)
    assert t + material[32:] + block in pfe.dumps(ciphertext)


def test_any_change_under_valid_checksums_fails_with_nothing_written():
    size = 2**16 + 16
    ciphertext = lock(bytes(3 * 2**16), KEYS[:2], threshold=1, label="a label")
    start = len(ciphertext._opening()) + 32

    def flip(i):
        return lambda body: body[:i] + bytes([body[i] ^ 0x20]) + body[i + 1 :]

    def blocks(*order):
        return lambda b: b[:start] + b"".join(b[start + i * size :][:size] for i in order)

    changes = [{"change": flip(i)} for i in (*range(start + 1), start + size, -2)]
    changes += [
        {"change": blocks(*order)} for order in ((1, 0, 2), (0, 1), (0, 1, 1), (0, 1, 2, 2))
    ]
    changes += [{"change": blocks(0, 1), "length": 2 * 2**16}, {"label": "other"}, {"label": None}]
    changes += [{"threshold": 2}, {"change": lambda b: b[96:192] + b[:96] + b[192:]}]
    swe.decrypt_file(SIGNATURES[:2], io.BytesIO(rewrite(ciphertext)), out := io.BytesIO())
    assert out.getvalue() == bytes(3 * 2**16)
    for change in changes:
        data, out = rewrite(ciphertext, **change), io.BytesIO()
        with pytest.raises((pfe.DecryptionError, pfe.FormatError)):
            swe.decrypt_file(SIGNATURES[:2], io.BytesIO(data), out)
        assert not out.getvalue()


def test_the_command_line(cli):
    Path("bid").write_bytes(message := bytes(range(256)) * 5000)
    for name in "abc":
        cli(f"swe keygen -o {name}.key --public {name}.pub")
    cli("swe public a.key -o again.pub")
    assert Path("again.pub").read_bytes() == Path("a.pub").read_bytes()
    cli("swe encrypt bid -o bid.pfe --key a.pub --key b.pub --key c.pub --tag day --threshold 2")
    cli("swe sign a.key --tag day -o a.sig")
    bare = cli("swe sign c.key --tag-hex 646179").out.strip()
    cli("swe decrypt bid.pfe -o out --signature a.sig", fails="1 good, of the 2 needed")
    cli("swe decrypt bid.pfe -o out --signature a.sig --signature", bare)
    assert Path("out").read_bytes() == message
    assert swe.decrypt([pfe.load("a.sig"), bare], pfe.load("bid.pfe")) == message
    cli("swe encrypt - -o c.pfe --key a.pub --tag day --threshold 1 --chunk-bits 8", stdin=b"hi")
    assert cli("swe decrypt c.pfe -o - --signature a.sig").out == "hi"
    cli("swe keygen -o a.key", fails="cannot be made again")
    cli("swe encrypt bid -o a.pub --key a.pub --tag t --threshold 1", fails="also an input")
    cli("swe encrypt bid -o x --key a.key --tag t --threshold 1", fails="a public key is needed")
    cli("swe sign a.key", fails="--tag")
    unproven = f"--key a.pub --key {bytes(pfe.load('b.pub')).hex()}"
    cli(f"swe encrypt bid -o x {unproven} --tag t --threshold 1", fails="pass --allow-unproven\n")
    cli("encrypt a.pub bid -o x", fails="pfe swe --help")
    cli("decrypt a.sig bid.pfe", fails="where a key is needed")


ON_ANOTHER_TAG = swe.sign(SIGNERS[1], b"other")
REFUSALS = {
    "signing with a public key": (
        lambda: swe.sign(KEYS[0], b"T"),
        pfe.MismatchError,
        "secret key",
    ),
    "a key as a signature": (
        lambda: swe.decrypt([KEYS[0]], lock()),
        pfe.MismatchError,
        "a signature",
    ),
    "bytes as a ciphertext": (
        lambda: swe.decrypt(SIGNATURES, b"bytes"),
        pfe.MismatchError,
        "a ciphertext",
    ),
    "another key's signature": (
        lambda: swe.verify(KEYS[0], b"T", SIGNATURES[1]),
        pfe.DecryptionError,
        "not valid for this key and tag",
    ),
    "an aggregate of bare signatures": (
        lambda: swe.aggregate([bytes(ON_ANOTHER_TAG)]),
        pfe.MismatchError,
        "name their keys",
    ),
    "an aggregate of two tags": (
        lambda: swe.aggregate([SIGNATURES[0], ON_ANOTHER_TAG]),
        pfe.InputError,
        "one tag",
    ),
    "an empty aggregate": (lambda: swe.aggregate([]), pfe.InputError, "nothing"),
    "a table for other chunks": (lambda: swe.build_table(12), pfe.InputError, "8, 16 or 24"),
}


@pytest.mark.parametrize(("call", "error", "message"), REFUSALS.values(), ids=REFUSALS)
def test_a_wrong_call_is_refused(call, error, message):
    with pytest.raises(error, match=message):
        call()


@pytest.mark.parametrize(
    ("message", "changes"),
    [
        ("too many keys", {"change": lambda body: body + bytes(500_000), "n": 5000}),
        ("threshold", {"threshold": 2}),
        ("identity", {"change": lambda body: NO_KEY + body[96:]}),
        ("no objects", {"kind": "key"}),
    ],
)
def test_a_forged_file_is_refused(message, changes):
    forged = rewrite(lock(keys=KEYS[:1], threshold=1), **changes)
    with pytest.raises(pfe.FormatError, match=message):
        pfe.loads(forged)


@pytest.mark.parametrize(("bits", "now"), [(None, b"a"), (None, b"abc"), (8, b"abc")])
def test_a_file_that_changes_while_it_is_read(bits, now):
    source, out = io.BytesIO(b"ab"), io.BytesIO()
    source.read = io.BytesIO(now).read
    with pytest.raises(pfe.InputError, match="while it was being read"):
        swe.encrypt_file(KEYS, source, out, tag=b"T", threshold=1, chunk_bits=bits)
    assert not out.getvalue()


def test_aggregates_other_backends_and_reprs():
    other = pickle.loads(pickle.dumps(pfe.scheme("swe", backend="portable")))
    assert other.verify(other.aggregate_keys(KEYS), b"T", other.aggregate(SIGNATURES[::-1]))
    assert other.decrypt(SIGNATURES, lock(chunk_bits=8)) == b"secret"
    assert pfe.scheme("swe", backend="py_ecc").sign(SIGNERS[0], b"T") == SIGNATURES[0]
    assert KEYS[0].elements()["g2"] == [bytes(KEYS[0])]
    short = bytes(KEYS[0]).hex()[:12]
    assert repr([other, SIGNERS[0], KEYS[0], SIGNATURES[0], lock()]) == (
        f"[<swe on portable, bls12-381>, <swe secret key>, <swe public key {short}>, "
        f"<swe signature of the key {short}>, <swe ciphertext of 6 bytes, for 3 of 5>]"
    )
