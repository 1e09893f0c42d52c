"""The proof that a ciphertext of swe is well formed. Nobody signs, unless a test says so."""

import hashlib
import io
import math
from dataclasses import replace
from pathlib import Path

import pytest

import pfe_framework as pfe
from forging import rewrite
from pfe_schemes.witness import proof
from pfe_schemes.witness.construction import lagrange
from pfe_schemes.witness.sealing import Seal

swe = pfe.scheme("swe", backend="blst")
G = swe.group
SIGNERS = [swe.keygen() for _ in range(5)]
KEYS = [signer.public_key for signer in SIGNERS]
SIGNATURES = [swe.sign(signer, b"T") for signer in SIGNERS]
FORMS = pytest.mark.parametrize("bits", [None, 8])
TAGS = [b"1", b"2", b"3"]


def lock(n=5, t=3, message=b"bid", seed=b"sender", **options):
    """A ciphertext, and its sender's secret r."""
    options = {"tag": b"T", "threshold": t, "rng": pfe.SeededRng(seed)} | options
    return swe.encrypt(KEYS[:n], message, **options), G.random(pfe.SeededRng(seed), (t + 1,))[t]


def keys_of(ciphertext):
    return G.decode("g2", b"".join(ciphertext.keys))


def with_lock(ciphertext, **parts):
    return replace(ciphertext, _lock=ciphertext._lock._replace(**parts))


def with_terms(ciphertext, **terms):
    return replace(ciphertext, _terms=replace(ciphertext._terms, **terms))


def shifted(points, i):
    return points + G.lift(points.kind, G.scalars([int(j == i) for j in range(len(points))]))


def proved_again(ciphertext, r):
    return replace(ciphertext, _proof=proof.prove(ciphertext, keys_of(ciphertext), r))


def statement_and_weights(ciphertext, c):
    """As the manual has them, in Python's integers."""
    q, n, t = G.curve.order, len(ciphertext.keys), ciphertext.threshold
    statement = ciphertext._digest() + ciphertext._sealed[:32]
    p = G.challenge(statement, c, domain=b"pfe/1/swe/parity/", shape=(n - t,)).tolist()
    digests = (hashlib.sha512(b"pfe/1/swe/position/" + key).digest() for key in ciphertext.keys)
    xi = [int.from_bytes(digest) % q for digest in digests]
    values = [sum(coefficient * x**i for i, coefficient in enumerate(p)) for x in xi]
    below = [math.prod(x - other for other in xi if other != x) for x in xi]
    return statement, [v * pow(b, -1, q) % q for v, b in zip(values, below, strict=True)]


def proved_by_the_manual(ciphertext, r):
    """Unlike our prover, this one hashes the sum of the shares that the verifier will find."""
    c, k = G.lift("g2", r), G.random()
    statement, weights = statement_and_weights(ciphertext, c)
    w = G.scalars(weights)
    bases = G.stack([G.generator("g2"), w @ keys_of(ciphertext)])
    multiples = G.stack([c, w @ ciphertext._lock.shares])
    e = G.challenge(statement, bases, multiples, k * bases, domain=b"pfe/1/swe/well-formed/")
    return replace(ciphertext, _proof=b"".join(map(G.encode, (c, e, k + e * r))))


HONEST = {"our prover": proved_again, "the manual's prover": proved_by_the_manual}
PROVERS = pytest.mark.parametrize("prover", HONEST.values(), ids=HONEST)


def refuse(ciphertext, reason):
    with pytest.raises(pfe.DecryptionError, match=reason):
        swe.verify_ciphertext(pfe.loads(pfe.dumps(ciphertext)))


@FORMS
@pytest.mark.parametrize(("n", "t"), [(n, t) for n in (1, 2, 5) for t in range(1, n + 1)])
def test_an_honest_ciphertext_passes(n, t, bits):
    ciphertext = swe.encrypt(KEYS[:n], b"bid", tag=b"T", threshold=t, chunk_bits=bits)
    assert swe.verify_ciphertext(pfe.loads(pfe.dumps(ciphertext))) is True


@pytest.mark.parametrize(
    "options",
    [{"message": b""}, {"message": b"", "chunk_bits": 8}, {"tag": TAGS, "chunk_bits": 8}],
    ids=["an empty message", "no chunks", "a tag for each chunk"],
)
def test_an_unusual_ciphertext_passes_on_another_backend(options):
    assert pfe.scheme("swe", backend="portable").verify_ciphertext(lock(**options)[0])


@FORMS
@PROVERS
def test_the_provers_that_the_cheats_use_pass_on_good_shares(prover, bits):
    assert swe.verify_ciphertext(prover(*lock(chunk_bits=bits)))


@FORMS
@pytest.mark.parametrize("t", [1, 3, 4])
@pytest.mark.parametrize("j", range(5))
def test_one_bad_share_is_refused_before_anyone_has_signed(j, t, bits):
    good, r = lock(t=t, chunk_bits=bits)
    bad = with_lock(good, shares=shifted(good._lock.shares, j))
    for attempt in (bad, proved_again(bad, r), proved_by_the_manual(bad, r)):
        refuse(attempt, "shares disagree")


def test_without_the_proof_a_bad_share_shows_only_to_the_quorums_that_use_it():
    good, _ = lock(chunk_bits=8)
    bad = with_lock(good, shares=shifted(good._lock.shares, 4))
    assert swe.decrypt(SIGNATURES[:3], bad) == b"bid"
    with pytest.raises(pfe.DecryptionError, match="its sender made it wrongly"):
        swe.decrypt(SIGNATURES[2:], bad)


@PROVERS
def test_two_bad_shares_that_cancel_under_the_first_weights_are_refused(prover):
    good, r = lock()
    _, w = statement_and_weights(good, G.lift("g2", r))
    errors = G.lift("g2", G.scalars([w[1], -w[0], 0, 0, 0]))
    assert G.is_identity(G.scalars(w) @ errors)
    refuse(prover(with_lock(good, shares=good._lock.shares + errors), r), "shares disagree")


@PROVERS
@pytest.mark.parametrize("t", [2, 3, 4, 5])
def test_shares_that_need_one_signer_more_than_stated_are_refused(t, prover):
    good, r = lock(t=t)
    refuse(prover(with_terms(good, threshold=t - 1), r), "shares disagree")


@PROVERS
@pytest.mark.parametrize(("t", "reason"), [(3, "shares disagree"), (5, "not locked to the tag")])
def test_a_proof_for_another_r_is_refused(t, reason, prover):
    good, r = lock(t=t)
    refuse(prover(good, r + 1), reason)


@pytest.mark.parametrize("part", ["a", "t"])
@pytest.mark.parametrize("t", [3, 5])
@pytest.mark.parametrize(
    ("options", "i"),
    [({}, 0), ({"chunk_bits": 8}, 1), ({"chunk_bits": 8, "tag": TAGS}, 2)],
    ids=["default", "chunks", "a tag for each chunk"],
)
def test_a_bad_point_of_one_mask_is_refused(options, i, t, part):
    good, r = lock(t=t, **options)
    bad = with_lock(good, **{part: shifted(getattr(good._lock, part), i)})
    refuse(proved_again(bad, r), "not locked to the tag")


def test_a_ciphertext_that_names_another_tag_is_refused():
    good, r = lock()
    refuse(proved_again(with_terms(good, tags=(b"U",)), r), "not locked to the tag")


def test_the_papers_form_must_have_the_proofs_c():
    good, r = lock(chunk_bits=8)
    bad = replace(good, _rest=(shifted(good._rest[0], 1), good._rest[1]))
    refuse(proved_again(bad, r), "different values of c")


def test_identity_points_are_refused_though_they_fit_the_equations():
    good, r = lock(n=2, t=2)
    shares, a, t = good._lock
    refuse(proved_again(with_lock(good, a=0 * a, t=0 * t), r), "identity")
    refuse(proved_again(with_lock(good, a=0 * a), 0 * r), "identity")
    refuse(proved_again(with_lock(good, shares=shares * [1, 0]), r), "identity")


@pytest.mark.parametrize("kept", [[0, 1, 1], [1, 1, 0]], ids=["h", "c0"])
def test_identity_points_of_the_papers_form_are_refused(kept):
    good, r = lock(chunk_bits=8)
    refuse(proved_again(replace(good, _rest=(good._rest[0] * kept, good._rest[1])), r), "identity")


def test_a_file_that_lists_a_key_twice_is_refused():
    forged = rewrite(lock()[0], lambda body: body[:96] * 2 + body[192:])
    with pytest.raises(pfe.FormatError, match="listed twice"):
        swe.verify_file(io.BytesIO(forged))


CHANGES = {
    "another sender's": lambda t: lock(t=t, seed=b"other")[0],
    "another label": lambda t: lock(t=t, label="other")[0],
    "another length": lambda t: lock(t=t, message=b"longer")[0],
    "another tag": lambda t: lock(t=t, tag=b"U")[0],
    "another form": lambda t: lock(t=t, chunk_bits=24)[0],
    "another threshold": lambda t: with_terms(lock(t=t)[0], threshold=4),
    "another commitment": lambda t: replace(lock(t=t)[0], _sealed=bytes(32 + 3 + 16)),
}


@pytest.mark.parametrize("t", [3, 5])
@pytest.mark.parametrize("other", CHANGES.values(), ids=CHANGES)
def test_a_proof_moved_to_another_ciphertext_is_refused(other, t):
    refuse(replace(other(t), _proof=lock(t=t)[0]._proof), "another ciphertext's")


def test_a_proof_is_bound_to_the_chunks():
    other, _ = lock(message=b"BID", chunk_bits=8)
    refuse(replace(other, _proof=lock(chunk_bits=8)[0]._proof), "another ciphertext's")


def test_two_proofs_for_one_r_have_different_nonces():
    (one, r), (other, _) = lock(label="one"), lock(label="other")
    (e, s), (e2, s2) = (G.decode("scalar", c._proof[96:]) for c in (one, other))
    assert s - e * r != s2 - e2 * r


DAMAGE = {
    "empty": lambda data: b"",
    "too long": lambda data: data + bytes(32),
    "no point": lambda data: bytes(96) + data[96:],
    "a response past the order": lambda data: data[:128] + b"\xff" * 32,
    "another challenge": lambda data: data[:96] + bytes(32) + data[128:],
    "another response": lambda data: data[:128] + bytes(32),
}


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_a_damaged_proof_fails_but_does_not_stop_decryption(damage):
    good, _ = lock()
    bad = replace(good, _proof=damage(good._proof))
    refuse(bad, "fails its proof")
    assert swe.decrypt(SIGNATURES, pfe.loads(pfe.dumps(bad))) == b"bid"


@FORMS
def test_a_ciphertext_without_a_proof_opens_and_cannot_be_verified(bits):
    bare = replace(lock(chunk_bits=bits)[0], _proof=None)
    refuse(bare, "has no proof")
    assert swe.decrypt(SIGNATURES, bare) == b"bid"


def test_a_tag_that_nobody_signed_is_named_among_signed_ones():
    ciphertext, _ = lock(t=1, tag=TAGS, chunk_bits=8)
    with pytest.raises(pfe.DecryptionError, match="on the tag b'2': 0 good"):
        swe.decrypt([swe.sign(SIGNERS[0], TAGS[0])], ciphertext)


def test_the_proof_does_not_cover_the_sealed_message():
    good, _ = lock()
    changed = replace(good, _sealed=good._sealed[:32] + bytes(3 + 16))
    assert swe.verify_ciphertext(changed)
    with pytest.raises(pfe.DecryptionError, match="body has been changed"):
        swe.decrypt(SIGNATURES, changed)


@pytest.mark.parametrize("others", [1, 4], ids=["just enough signers", "signers to spare"])
def test_a_signer_in_league_with_the_sender_cannot_open_what_others_cannot(others):
    good, r = lock(t=2)
    f0, shift = G.random(pfe.SeededRng(b"sender")), G.lift("g1", G.random())
    mask = G.pair(good._lock.t, G.lift("g2", f0)) - G.pair(shift, good._lock.a)
    seal = Seal(G.encode(mask), good._digest(), 3)
    sealed = b"".join((seal.commitment, *seal.close(io.BytesIO(b"bid").read)))
    rigged = proved_again(replace(good, _sealed=sealed), r)
    point = SIGNATURES[0]._point + (1 / lagrange(G, good.keys[:2])[0]) * shift
    signatures = [replace(SIGNATURES[0], _point=point), *SIGNATURES[1 : 1 + others]]
    assert swe.verify_ciphertext(rigged)
    with pytest.raises(pfe.DecryptionError, match=r"but is not valid|made it wrongly"):
        swe.decrypt(signatures, rigged)


@pytest.mark.parametrize("change", [lambda body: body[:-1], lambda body: body + b"\0"])
def test_a_file_of_the_wrong_size_is_refused(change):
    with pytest.raises(pfe.FormatError, match="than its header says"):
        swe.verify_file(io.BytesIO(rewrite(lock(message=bytes(200_000))[0], change)))


def test_a_file_that_names_another_curve_is_refused():
    with pytest.raises(pfe.FormatError, match="is on bls12-381"):
        swe.verify_file(io.BytesIO(rewrite(lock()[0], curve="bn254")))


def test_the_expected_terms_pass_with_the_keys_in_any_order_and_form():
    keys = [bytes(KEYS[2]).hex(), bytes(KEYS[1]), KEYS[0]]
    ciphertext, _ = lock(n=3, tag=TAGS, chunk_bits=8)
    assert swe.verify_ciphertext(ciphertext, keys=keys, tag=TAGS, threshold=3)
    assert swe.verify_file(io.BytesIO(pfe.dumps(ciphertext)), keys=keys, tag=TAGS, threshold=3)


UNEXPECTED = {
    "a key that it lacks": ({"keys": KEYS}, f"lacks the key {bytes(KEYS[4]).hex()}"),
    "a key of the sender's": ({"keys": KEYS[:3]}, f"also has the key {bytes(KEYS[3]).hex()}"),
    "no keys": ({"keys": []}, "also has the key"),
    "another threshold": ({"threshold": 2}, "threshold is 3, not 2"),
    "another tag": ({"tag": b"U"}, "has the tag b'T', not b'U'"),
    "the empty tag": ({"tag": b""}, "has the tag b'T', not b''"),
    "more tags": ({"tag": [b"T", b"U"]}, "number of tags is 1, not 2"),
}


@pytest.mark.parametrize(("expected", "reason"), UNEXPECTED.values(), ids=UNEXPECTED)
def test_a_valid_proof_for_other_terms_is_refused(expected, reason):
    ciphertext, _ = lock(n=4)
    with pytest.raises(pfe.DecryptionError, match=reason):
        swe.verify_ciphertext(ciphertext, **expected)
    with pytest.raises(pfe.DecryptionError, match=reason):
        swe.verify_file(io.BytesIO(pfe.dumps(ciphertext)), **expected)


def test_only_a_ciphertext_can_be_verified():
    with pytest.raises(pfe.MismatchError, match="expected a ciphertext"):
        swe.verify_ciphertext(KEYS[0])


@FORMS
def test_the_command_passes_a_good_file(cli, bits):
    swe.encrypt_file(KEYS, io.BytesIO(b"bid"), "bid.pfe", tag=b"T", threshold=2, chunk_bits=bits)
    assert "The proof is valid" in cli("swe verify bid.pfe").out
    assert not cli("swe verify - --quiet", stdin=Path("bid.pfe").read_bytes()).out


def test_the_command_says_what_the_proof_holds_for(cli):
    pfe.save(lock(n=2, t=1)[0], "bid.pfe")
    pfe.save(KEYS[0], "a.pub")
    keys = [bytes(key).hex() for key in KEYS[:2]]
    shown = cli("swe verify bid.pfe --tag T --threshold 1 --key a.pub --key", keys[1]).out
    rows = [" ".join(line.split()) for line in shown.splitlines()[1:]]
    assert rows == ["threshold 1 of 2", "tag T", f"key 0 {keys[0]}", f"key 1 {keys[1]}"]


@pytest.mark.parametrize("option", ["--tag U", "--tag-hex 55", "--threshold 2", "--key a.pub"])
def test_the_command_refuses_other_terms(cli, option):
    pfe.save(lock()[0], "bid.pfe")
    pfe.save(KEYS[0], "a.pub")
    cli(f"swe verify bid.pfe {option}", fails="not locked as you expect")


def test_the_command_fails_on_any_other(cli):
    good, r = lock()
    pfe.save(proved_again(with_lock(good, shares=shifted(good._lock.shares, 0)), r), "bad.pfe")
    pfe.save(replace(good, _proof=None), "bare.pfe")
    pfe.save(KEYS[0], "key.pfe")
    cli("swe verify bad.pfe", fails="shares disagree")
    cli("swe verify bare.pfe", fails="has no proof")
    cli("swe verify key.pfe", fails="expected a ciphertext of swe")
