"""The leak test for schemes of several parties that mask their plaintexts with hashed points.

Beside the objects that it is given, this observer knows every point that was hashed, and every
scalar that a corrupt party drew. It looks for a linear equation among the elements, the scalars,
and the products of the scalars with the hashed points. It compares files as `leaks` does.
"""

import contextlib
import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from pfe_framework.plugin import Array

from .equations import Rows, exponents, products
from .exponents import ExponentGroup
from .leaks import Observation, Observations, told_apart


class WatchedGroup(ExponentGroup):
    """A group that notes what an observer knows of the work that is done in it."""

    def __init__(self) -> None:
        super().__init__()
        self.hashed: dict[tuple[bytes, bytes], int] = {}
        self.exposed: list[int] = []
        self._is_corrupt = False

    def hash_kernel(self, messages: Sequence[bytes], domain: bytes) -> Array:
        points = super().hash_kernel(messages, domain)
        exponents = (int.from_bytes(self.encode(point)) for point in points)
        self.hashed.update(zip([(domain, m) for m in messages], exponents, strict=True))
        return points

    def random_kernel(self, out: Array, data: bytes) -> None:
        super().random_kernel(out, data)
        if self._is_corrupt:
            self.exposed += out.tolist()

    @contextlib.contextmanager
    def corrupt(self) -> Iterator[None]:
        """The observer learns every scalar that is drawn in this block."""
        self._is_corrupt = True
        try:
            yield
        finally:
            self._is_corrupt = False


World = Callable[[WatchedGroup], list[Any]]
"""Makes a fresh setup in this group, and gives all of its objects that the observer holds."""


def _observe(G: WatchedGroup, objects: list[Any], *, knows_hashes: bool, as_names: bool) -> Rows:
    scalars, *elements = exponents(objects, as_names=as_names)
    drawn: list[Any] = G.exposed
    points: list[Any] = list(G.hashed.values()) if knows_hashes else []
    if as_names:
        drawn = [f"corrupt_draw[{i}]" for i in range(len(drawn))]
        points = [f"hash[{i}]" for i in range(len(points))]
    known = np.array([*scalars, *drawn], scalars.dtype)
    bases = np.array([elements[0][0], *points], scalars.dtype)
    return np.concatenate([products(known, bases), *elements])


class Observer:
    """Tells worlds apart by what leaks from them. Tests get one from the fixture `observer`."""

    def tells_from(self, first: World, *others: World, knows_hashes: bool = True) -> list[bool]:
        """Returns, for each other world, whether an equation or a bit tells it from the first.

        It prints what it finds, which pytest shows if the test fails.
        """

        def sample(world: World) -> Observation:
            objects = world(G := WatchedGroup())
            observe = functools.partial(_observe, G, objects, knows_hashes=knows_hashes)
            return Observation(objects, observe(as_names=False), lambda: observe(as_names=True))

        ours, *theirs = (
            Observations(functools.partial(sample, world)) for world in (first, *others)
        )
        findings = [told_apart(ours, other) for other in theirs]
        for number, found in enumerate(findings, 1):
            print(f"Against other world {number}: {found or 'nothing tells them apart.'}")
        return [found is not None for found in findings]
