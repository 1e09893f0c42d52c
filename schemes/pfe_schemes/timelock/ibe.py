"""Boneh and Franklin's FullIdent (CRYPTO 2001) as tlock has it, with a round as the identity."""

import hashlib
import itertools

from pfe_framework import DecryptionError, PairingGroup
from pfe_framework.plugin import Array

from ..witness.construction import hash_tags
from ..witness.keys import KEY_BYTES, decode_point
from ..witness.quicknet import PUBLIC_KEY, Round
from .age import FILE_KEY_BYTES

SIGMA_BYTES = FILE_KEY_BYTES
WRAPPED_BYTES = KEY_BYTES + SIGMA_BYTES + FILE_KEY_BYTES


def _masked(data: bytes, purpose: bytes, secret: bytes) -> bytes:
    mask = hashlib.sha256(purpose + secret).digest()[: len(data)]
    return bytes(a ^ b for a, b in zip(data, mask, strict=True))


def _gt_bytes(G: PairingGroup, value: Array) -> bytes:
    """Returns an element of GT as tlock writes it, with our twelve coefficients reversed."""
    data, size = G.encode(value), G.curve.field_bytes
    return b"".join(data[i : i + size] for i in reversed(range(0, len(data), size)))


def _h3(G: PairingGroup, sigma: bytes, file_key: bytes) -> Array:
    """Returns r, the first candidate that is below the order. About one in ten is not."""
    seed = hashlib.sha256(b"IBE-H3" + sigma + file_key).digest()
    order = G.curve.order.to_bytes(32)
    digests = (hashlib.sha256(i.to_bytes(2, "little") + seed).digest() for i in itertools.count(1))
    candidates = (bytes([digest[0] >> 1]) + digest[1:] for digest in digests)
    return G.decode("scalar", next(r for r in candidates if r < order), ())


def wrap(G: PairingGroup, until: Round, file_key: bytes, sigma: bytes) -> bytes:
    """Returns U ‖ V ‖ W, for the file key K and a fresh σ."""
    r = _h3(G, sigma, file_key)
    base = G.pair((hash_tags(G, [until._tag]), G.decode("g2", PUBLIC_KEY)))  # e(Q, pk)
    U = G.encode(G.lift("g2", r))  # U = [r]₂
    V = _masked(sigma, b"IBE-H2", _gt_bytes(G, r * base))  # V = σ ⊕ H₂(e(Q, pk)^r)
    W = _masked(file_key, b"IBE-H4", sigma)  # W = K ⊕ H₄(σ)
    return U + V + W


def unwrap(G: PairingGroup, signature: Array, wrapped: bytes) -> bytes:
    """Returns the file key, given the round's signature."""
    U = decode_point(G, "g2", wrapped[:KEY_BYTES], "lock")
    V, W = wrapped[KEY_BYTES:-FILE_KEY_BYTES], wrapped[-FILE_KEY_BYTES:]
    sigma = _masked(V, b"IBE-H2", _gt_bytes(G, G.pair((signature[None], U[None]))))
    file_key = _masked(W, b"IBE-H4", sigma)
    if not G.is_identity(G.lift("g2", _h3(G, sigma, file_key)) - U):
        raise DecryptionError(
            "the beacon is right, but does not open the file: its header has been changed, or its "
            "sender made it wrongly"
        )
    return file_key
