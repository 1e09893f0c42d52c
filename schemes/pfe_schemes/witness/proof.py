"""The proof that a ciphertext is well formed, so that every quorum gets the same masks.

The cⱼ − r·vkⱼ must lie on one polynomial of degree below t. Then, for every p of degree below
n − t, the weights wⱼ = p(ξⱼ)/Π(ξⱼ − ξₖ) cancel them, and Σ wⱼ·cⱼ = r·Σ wⱼ·vkⱼ. Otherwise only one p
in q does, where q is the group's order. So p comes from a hash, and Chaum and Pedersen's proof
shows that the equation holds for the r of c = [r]₂.

A false claim passes with a chance below 2⁻²⁴⁰ for each hash that its maker tries. That is more than
2/q, since all of p follows from one digest of 256 bits: a cheat can choose its errors to cancel
under about n − t digests, where n is at most 4,096, and then search for any of those.
"""

from pfe_framework import DecryptionError, FormatError, PairingGroup, SeededRng
from pfe_framework.plugin import Array, barycentric_weights, evaluate_polynomial

from .ciphertext import Ciphertext
from .construction import hash_tags, pairings_agree, positions
from .keys import KEY_BYTES, label

_SCALAR_BYTES = 32


def _weights(G: PairingGroup, ciphertext: Ciphertext, statement: bytes, c: Array) -> Array:
    """Returns wⱼ for each key."""
    n, t = len(ciphertext.keys), ciphertext.threshold
    if t == n:  # Any n shares lie on one polynomial. So p is 0, and the proof is of c alone.
        return G.scalars([0] * n)
    p = G.challenge(statement, c, domain=label("parity"), shape=(n - t,))
    xi = positions(G, ciphertext.keys)
    return evaluate_polynomial(p, xi) * barycentric_weights(xi)


def _challenge(statement: bytes, bases: Array, multiples: Array, commitments: Array) -> Array:
    G = bases.group
    return G.challenge(statement, bases, multiples, commitments, domain=label("well-formed"))


def prove(ciphertext: Ciphertext, vk: Array, r: Array) -> bytes:
    """Returns c, the challenge e, and the response s = k + e·r."""
    G, statement = r.group, ciphertext._statement()
    c = G.lift("g2", r)
    bases = G.stack([G.generator("g2"), _weights(G, ciphertext, statement, c) @ vk])
    # As in RFC 6979, the nonce follows from the secret and from all that the challenge depends on.
    k = G.random(SeededRng(label("nonce") + G.encode(r) + statement), ())
    e = _challenge(statement, bases, r * bases, k * bases)
    return G.encode(c) + G.encode(e) + G.encode(k + e * r)


def _refusal(reason: str) -> DecryptionError:
    return DecryptionError(
        f"the ciphertext fails its proof, since {reason}: it has been changed, or its sender made "
        "it wrongly; ask the sender for a new one"
    )


def _decode(G: PairingGroup, proof: bytes) -> tuple[Array, Array, Array]:
    if len(proof) != KEY_BYTES + 2 * _SCALAR_BYTES:
        raise _refusal("the proof has the wrong length")
    try:
        e, s = G.decode("scalar", proof[KEY_BYTES:])
        return G.decode("g2", proof[:KEY_BYTES], ()), e, s
    except FormatError as error:
        raise _refusal(f"the proof cannot be read ({error})") from None


def verify(G: PairingGroup, ciphertext: Ciphertext) -> None:
    """Raises `DecryptionError` unless the ciphertext has a valid proof.

    Whatever made the `Ciphertext` has checked that its points are in their groups, and that its
    keys are distinct and are not the identity.
    """
    if ciphertext._proof is None:
        raise DecryptionError(
            "the ciphertext has no proof, so it cannot be verified, though it may still decrypt; "
            "for one with a proof, ask its sender to encrypt the message again with this release"
        )
    c, e, s = _decode(G, ciphertext._proof)
    shares, a, t = map(G.adopt, ciphertext._lock)
    points = [c, shares, a, t]
    if ciphertext.chunk_bits:
        h, own_c, c0 = G.adopt(ciphertext._rest[0])
        points += [h, c0]
        if own_c != c:
            raise _refusal("it and the proof have different values of c")
    if any(G.is_identity(part).any() for part in points):
        raise _refusal("one of its points is the identity")

    statement = ciphertext._statement()
    w = _weights(G, ciphertext, statement, c)
    vk = G.decode("g2", b"".join(ciphertext.keys))
    bases, multiples = G.stack([G.generator("g2"), w @ vk]), G.stack([c, w @ shares])
    if _challenge(statement, bases, multiples, s * bases - e * multiples) != e:
        raise _refusal("its shares disagree, or the proof is another ciphertext's")
    if not pairings_agree(t, c, hash_tags(G, ciphertext._terms.tags), a).all():
        raise _refusal("it is not locked to the tag that it names")
