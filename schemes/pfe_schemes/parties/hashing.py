"""How fields become bytes, digests and scalars."""

import hashlib
import hmac

import numpy as np

from pfe_framework import PairingGroup, SeededRng
from pfe_framework.plugin import Array, Integers, pack_integers

Field = bytes | str | int | Integers
DIGEST_BYTES = 32
PAIR_BYTES = 96  # of a generator's stream, for two scalars


def _encoded(field: Field) -> bytes:
    if isinstance(field, np.ndarray):
        return pack_integers(field)
    if isinstance(field, int):
        return field.to_bytes(8, signed=True)
    return field.encode() if isinstance(field, str) else field


def framed(*fields: Field) -> bytes:
    """Returns F(a, b, …): each field's length in 8 bytes, and then its bytes."""
    return b"".join([len(data).to_bytes(8) + data for data in map(_encoded, fields)])


def digest(*fields: Field) -> bytes:
    """hash(…) = SHA-256 of F(…)."""
    return hashlib.sha256(framed(*fields)).digest()


def mac(key: bytes, *fields: Field) -> bytes:
    """mac(k; …) = HMAC-SHA256 of F(…) under k."""
    return hmac.digest(key, framed(*fields), "sha256")


def pairs(G: PairingGroup, seed: bytes, m: int) -> Array:
    """Returns an m × 2 matrix of scalars that follows from the seed."""
    return G.random(SeededRng(seed), (m, 2))
