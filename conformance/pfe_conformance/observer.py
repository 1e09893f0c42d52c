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

from .leaks import ExponentGroup, Observation, Observations, exponents, products, told_apart


class WatchedGroup(ExponentGroup):
    """A group that notes what an observer knows of the work that is done in it."""

    def __init__(self) -> None:
        super().__init__()
        self.hashed: dict[tuple[bytes, bytes], int] = {}
        self.exposed: list[int] = []
        self._is_corrupt = False

    def _exponents(self, a: Array) -> list[int]:
        data, size = self.encode(a), self.curve.encoded_size(a.kind)
        return [int.from_bytes(data[i : i + size]) for i in range(0, len(data), size)]

    def hash_kernel(self, messages: Sequence[bytes], domain: bytes) -> Array:
        points = super().hash_kernel(messages, domain)
        self.hashed.update(
            zip([(domain, m) for m in messages], self._exponents(points), strict=True)
        )
        return points

    def random_kernel(self, out: Array, data: bytes) -> None:
        super().random_kernel(out, data)
        if self._is_corrupt:
            self.exposed += self._exponents(out)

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


class Observer:
    """Tells worlds apart by what leaks from them. Tests get one from the fixture `observer`."""

    def tells_from(self, first: World, *others: World, knows_hashes: bool = True) -> list[bool]:
        """Returns, for each other world, whether an equation or a bit tells it from the first."""

        def sample(world: World) -> Observation:
            G = WatchedGroup()
            objects = world(G)
            scalars, *elements = exponents(objects)
            known = np.array([*scalars, *G.exposed])
            points = np.array([1, *(G.hashed.values() if knows_hashes else ())])
            return Observation(objects, np.concatenate([products(known, points), *elements]))

        ours, *theirs = (
            Observations(functools.partial(sample, world)) for world in (first, *others)
        )
        return [told_apart(ours, other) for other in theirs]
