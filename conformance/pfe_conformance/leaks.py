"""Whether pairings alone can tell two worlds of keys and ciphertexts apart.

A backend whose points are just their exponents, modulo a small prime, runs any scheme quickly. For
many fresh setups, list every product of a G1 with a G2 exponent, generators included, and every
public exponent in GT. If two worlds with equal results give lists that span different spaces, some
product of pairings is the identity in one and not in the other. Passing is no proof of security.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pfe_framework.plugin import Curve, ElementwiseGroup, Law

BACKEND = "exponents"
PRIME = 2**31 - 1
_SPARE_SAMPLES = 3

Rows = NDArray[np.int64]
World = Callable[[], list[Any]]
"""Makes a fresh setup, and gives all of its objects that an observer holds."""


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
    name = BACKEND

    def __init__(self) -> None:
        laws = _Exponents(4), _Exponents(8), _Exponents(48)
        super().__init__(Curve("bls12-381", PRIME, 4), 1, *laws)

    def pair_elements(self, pairs: Sequence[tuple[int, int]]) -> int:
        return sum(p * q for p, q in pairs) % PRIME


def _observe(world: World) -> Rows:
    seen = [obj.elements() for obj in world()]
    g1, g2, gt = (
        np.array([1, *(int.from_bytes(e) for some in seen for e in some[kind])])
        for kind in ("g1", "g2", "gt")
    )
    return np.concatenate([np.outer(g1, g2).ravel() % PRIME, gt])


class _Span:
    """The space that a world's lists span, sampled until it stops growing."""

    def __init__(self, world: World) -> None:
        self._basis: list[tuple[int, Rows]] = []
        spare = _SPARE_SAMPLES
        while spare:
            row = self.remainder(_observe(world))
            if row.any():
                pivot = int(np.flatnonzero(row)[0])
                self._basis.append((pivot, row * pow(int(row[pivot]), -1, PRIME) % PRIME))
            else:
                spare -= 1

    def remainder(self, row: Rows) -> Rows:
        for pivot, vector in self._basis:
            row = (row - row[pivot] * vector) % PRIME
        return row


def distinguishable(first: World, second: World) -> bool:
    for one, other in ((first, second), (second, first)):
        span = _Span(one)
        if any(span.remainder(_observe(other)).any() for _ in range(_SPARE_SAMPLES)):
            return True
    return False
