"""A backend whose points are just their exponents, modulo a small prime. It runs any scheme."""

import hmac
import os
from collections.abc import Sequence

from pfe_framework.plugin import Array, Curve, ElementwiseGroup, Kind, Law

BACKEND = "exponents"
PRIME = 2**31 - 1


class _Exponents(Law[int]):
    identity, generator = 0, 1

    def __init__(self, size: int) -> None:
        self._size = size

    def add(self, a: int, b: int) -> int:
        return (a + b) % PRIME

    def negate(self, a: int) -> int:
        return -a % PRIME

    def multiply(self, a: int, k: int) -> int:
        return a * k % PRIME

    def encode(self, a: int) -> bytes:
        return a.to_bytes(self._size)

    def decode(self, data: bytes) -> int:
        return int.from_bytes(data)


class ExponentGroup(ElementwiseGroup):
    """A group whose elements are their own exponents, modulo `PRIME`."""

    name = BACKEND

    def __init__(self, curve: str = "bls12-381") -> None:
        g1, g2, gt = _Exponents(4), _Exponents(8), _Exponents(48)
        super().__init__(Curve(curve, PRIME, field_bytes=4), threads=1, g1=g1, g2=g2, gt=gt)
        self._salt = os.urandom(16)

    def pair_elements(self, pairs: Sequence[tuple[int, int]]) -> int:
        return sum(p * q for p, q in pairs) % PRIME

    def hash_kernel(self, messages: Sequence[bytes], domain: bytes) -> Array:
        return self._hashed("g1", messages, domain)

    def hash_g2_kernel(self, messages: Sequence[bytes], domain: bytes) -> Array:
        return self._hashed("g2", messages, domain)

    def _hashed(self, kind: Kind, messages: Sequence[bytes], domain: bytes) -> Array:
        """Hashes with this group's own salt, since nobody knows the exponent of a real hash."""
        key = self._salt + kind.encode() + domain
        exponents = [int.from_bytes(hmac.digest(key, text, "sha256")) for text in messages]
        return self.lift(kind, exponents)
