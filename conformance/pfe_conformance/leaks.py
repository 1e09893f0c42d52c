"""Tests whether two worlds of keys and ciphertexts, with equal results, can be told apart.

The scheme runs on `exponents`. Over many fresh setups, two things are compared:

- The files. A bit that never changes in one world must have that value in the other. This finds
  what is stored in the clear, wherever it is.
- What can be computed: each product of a G1 with a G2 exponent, generators included, each exponent
  in GT, and the products of these with the scalars that are public. If the worlds' lists span
  different spaces, some equation holds in one and not in the other.

Passing is no proof of security. Chance gives a false alarm less than once in 2³⁰ comparisons, and
hides an equation of those kinds less than once in 2⁶⁰.
"""

import itertools
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

import pfe_framework as pfe
from pfe_framework.plugin import once_property

from .equations import SPARE_SAMPLES, Rows, Span, exponents, object_names, products, written

DECLARED = "the scheme says so itself"
"""How the reason starts, for a test that is skipped because the scheme warns of a leak."""
BLIND = "the leak test finds no equation even with every secret record, as behind a hash"
"""The reason for a skip that shows that a pass says little."""
TOLD_APART = "an observer can tell the two worlds apart"

_FILE_SAMPLES = 48  # a random bit is the same in all of them once in 2⁴⁷ times
_MOST_PRODUCTS = 1000  # finding a span takes the cube of its dimension

World = Callable[[], list[Any]]
"""Makes a fresh setup, and gives all of its objects that an observer holds."""


def _file_difference(ours: list[bytes], theirs: list[bytes]) -> str | None:
    """Says how their lengths, or a bit that is fixed in ours, tell the files apart."""
    if not set(map(len, ours)) & set(map(len, theirs)):
        return f"has {len(ours[0]):,} bytes"
    size = min(map(len, ours + theirs))
    a, b = (
        np.unpackbits([np.frombuffer(data, np.uint8, size) for data in files], axis=1)
        for files in (ours, theirs)
    )
    telling = np.flatnonzero((a == a[0]).all(axis=0) & ((b != a[0]).mean(axis=0) >= 0.25))
    if not telling.size:
        return None
    byte, bit = divmod(int(telling[0]), 8)
    return f"has bit {7 - bit} of byte {byte:,} equal to {a[0, telling[0]]}"


def _observe(objects: list[Any], *, as_names: bool = False) -> Rows:
    """Returns the exponents of all that can be computed from the objects, or their names."""
    scalars, g1, g2, gt = exponents(objects, as_names=as_names)
    pairing = "{0}" if len(g2) == len(gt) == 1 else "e({}, {})"  # if all is in G1, it is left out
    paired = np.concatenate([products(g1, g2, pairing), gt])
    public = scalars[1:]
    multiplied = paired if len(public) * len(paired) <= _MOST_PRODUCTS else np.r_[g1, g2, gt]
    return np.concatenate([paired, products(public, multiplied), products(public, public)])


class Observation(NamedTuple):
    """What an observer has of one setup."""

    objects: list[Any]
    computed: Rows
    names: Callable[[], Rows]
    """Returns what to call each of the computed values."""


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
    def files(self) -> list[list[bytes]]:
        """For each object, its file in each of many setups."""
        some = itertools.islice(self, _FILE_SAMPLES)
        files = (map(pfe.dumps, sample.objects) for sample in some)
        return [list(same) for same in zip(*files, strict=False)]

    @once_property
    def span(self) -> Span:
        return Span(sample.computed for sample in self)


def _differences(first: Observations, second: Observations) -> Iterator[str]:
    one, other = next(iter(first)), next(iter(second))
    if (len(one.objects), one.computed.shape) != (len(other.objects), other.computed.shape):
        yield "The worlds differ in how many objects, or how many distinct elements, they have."
    sides = (first, second, "first"), (second, first, "second")
    for ours, theirs, side in sides:
        for sample in itertools.islice(theirs, SPARE_SAMPLES):
            if equation := ours.span.broken_equation(sample.computed):
                yield f"Only in the {side} world, always: {written(*equation, sample.names())}"
    for ours, theirs, side in sides:
        for name, a, b in zip(object_names(one.objects), ours.files, theirs.files, strict=False):
            if difference := _file_difference(a, b):
                yield f"Only in the {side} world, always: the file of {name} {difference}"


def told_apart(first: Observations, second: Observations) -> str | None:
    """Returns an equation, or a fact about the files, that holds in only one of two worlds."""
    difference = next(_differences(first, second), None)
    if difference is None:
        return None
    objects = next(iter(first)).objects
    held = (f"  {name}: {obj!r}" for name, obj in zip(object_names(objects), objects, strict=True))
    return "\n".join([difference, "The observer holds:", *held])


def distinguishable(first: World, second: World) -> str | None:
    def draw(world: World) -> Observation:
        objects = world()
        return Observation(objects, _observe(objects), lambda: _observe(objects, as_names=True))

    return told_apart(Observations(lambda: draw(first)), Observations(lambda: draw(second)))


def assert_alike(first: World, second: World, inputs: tuple[str, str]) -> None:
    """Fails with both worlds' inputs, and with what tells them apart."""
    if found := distinguishable(first, second):
        worlds = f"First world: {inputs[0]}\nSecond world: {inputs[1]}"
        raise AssertionError(f"{TOLD_APART}\n{worlds}\n{found}")
