"""Tests whether two worlds of keys and ciphertexts, with equal results, can be told apart.

A backend whose points are just their exponents, modulo a small prime, runs any scheme quickly. Over
many fresh setups, two things are compared:

- The files. A bit that never changes in one world must have that value in the other. This finds
  what is stored in the clear, wherever it is.
- What can be computed: each product of a G1 with a G2 exponent, generators included, each exponent
  in GT, and the products of these with the scalars that are public. If the worlds' lists span
  different spaces, some equation holds in one and not in the other.

Passing is no proof of security. Chance gives a false alarm less than once in 2³⁰ comparisons, and
hides an equation of those kinds less than once in 2⁶⁰.
"""

import hmac
import itertools
import os
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import pfe_framework as pfe
from pfe_framework.plugin import Array, Curve, ElementwiseGroup, Law, once_property

BACKEND = "exponents"
PRIME = 2**31 - 1
DECLARED = "the scheme says so itself"
"""How the reason starts, for a test that is skipped because the scheme warns of a leak."""

_SPARE_SAMPLES = 3
_FILE_SAMPLES = 48  # a random bit is the same in all of them once in 2⁴⁷ times
_MOST_PRODUCTS = 1000  # finding a span takes the cube of its dimension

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
    """A group whose elements are their own exponents, modulo `PRIME`."""

    name = BACKEND

    def __init__(self, curve: str = "bls12-381") -> None:
        g1, g2, gt = _Exponents(4), _Exponents(8), _Exponents(48)
        super().__init__(Curve(curve, PRIME, field_bytes=4), threads=1, g1=g1, g2=g2, gt=gt)
        self._salt = os.urandom(16)

    def pair_elements(self, pairs: Sequence[tuple[int, int]]) -> int:
        return sum(p * q for p, q in pairs) % PRIME

    def hash_kernel(self, messages: Sequence[bytes], domain: bytes) -> Array:
        """Hashes with this group's own salt, since nobody knows the exponent of a real hash."""
        key = self._salt + domain
        exponents = [int.from_bytes(hmac.digest(key, text, "sha256")) for text in messages]
        return self.lift("g1", self.scalars(exponents))


def _files_differ(ours: list[bytes], theirs: list[bytes]) -> bool:
    """Returns whether their lengths, or a bit that is fixed in ours, tell the files apart."""
    if not set(map(len, ours)) & set(map(len, theirs)):
        return True
    size = min(map(len, ours + theirs))
    a, b = (
        np.unpackbits([np.frombuffer(data, np.uint8, size) for data in files], axis=1)
        for files in (ours, theirs)
    )
    fixed = (a == a[0]).all(axis=0)
    return bool((fixed & ((b != a[0]).mean(axis=0) >= 0.25)).any())


def products(a: Rows, b: Rows) -> Rows:
    """Returns the product of each number in `a` with each in `b`."""
    return np.outer(a, b).ravel() % PRIME


def exponents(objects: list[Any]) -> Iterator[Rows]:
    """Yields the objects' scalars, and then their exponents in G1, G2 and GT, each after a 1."""
    seen = [obj.elements() for obj in objects]
    for kind in ("scalar", "g1", "g2", "gt"):
        yield np.array([1, *(int.from_bytes(e) for some in seen for e in some.get(kind, ()))])


def _observe(objects: list[Any]) -> Rows:
    """Returns the exponents of all that can be computed from the objects."""
    scalars, g1, g2, gt = exponents(objects)
    paired = np.concatenate([products(g1, g2), gt])
    public = scalars[1:]
    multiplied = paired if len(public) * len(paired) <= _MOST_PRODUCTS else np.r_[g1, g2, gt]
    return np.concatenate([paired, products(public, multiplied), products(public, public)])


class _Span:
    """The space that a world's lists span, sampled until it stops growing."""

    def __init__(self, samples: Iterator[Rows]) -> None:
        self._basis: list[tuple[int, Rows]] = []
        spare = _SPARE_SAMPLES
        while spare:
            row = self.remainder(next(samples))
            if row.any():
                pivot = int(np.flatnonzero(row)[0])
                self._basis.append((pivot, row * pow(int(row[pivot]), -1, PRIME) % PRIME))
            else:
                spare -= 1

    def remainder(self, row: Rows) -> Rows:
        for pivot, vector in self._basis:
            row = (row - row[pivot] * vector) % PRIME
        return row


class Observation(NamedTuple):
    """What an observer has of one setup."""

    objects: list[Any]
    computed: Rows


class Observations:
    """The observations of one world, which are drawn as they are needed."""

    def __init__(self, draw: Callable[[], Observation]) -> None:
        self._draw = draw
        self._drawn: list[Observation] = []

    def __iter__(self) -> Iterator[Observation]:
        for i in itertools.count():
            if i == len(self._drawn):
                self._drawn.append(self._draw())
            yield self._drawn[i]

    @once_property
    def files(self) -> list[bytes]:
        some = itertools.islice(self, _FILE_SAMPLES)
        return [b"".join(map(pfe.dumps, sample.objects)) for sample in some]

    @once_property
    def span(self) -> _Span:
        return _Span(sample.computed for sample in self)


def told_apart(first: Observations, second: Observations) -> bool:
    """Returns whether an equation, or a bit of the files, holds in only one of two worlds."""
    if next(iter(first)).computed.shape != next(iter(second)).computed.shape:
        return True
    pairs = (first, second), (second, first)
    for ours, theirs in pairs:
        samples = itertools.islice(theirs, _SPARE_SAMPLES)
        if any(ours.span.remainder(sample.computed).any() for sample in samples):
            return True
    return any(_files_differ(ours.files, theirs.files) for ours, theirs in pairs)


def distinguishable(first: World, second: World) -> bool:
    def draw(world: World) -> Observation:
        objects = world()
        return Observation(objects, _observe(objects))

    return told_apart(Observations(lambda: draw(first)), Observations(lambda: draw(second)))
