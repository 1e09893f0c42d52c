"""What a scheme's author writes: a few lines of array algebra for each algorithm."""

import itertools
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Any, ClassVar, Generic, NamedTuple, Self, TypeVar

from .._core.errors import InputError, PluginError
from .._core.groups.arrays import Array
from .._core.groups.basis import Basis
from .._core.groups.curves import Kind
from .._core.groups.protocol import Integers, PairingGroup
from .._core.limits import MAX_LENGTH, MAX_ROWS
from .._core.randomness import Rng

Secret = TypeVar("Secret")
Parts = tuple[Array, ...]
"""The arrays that make up a key or a ciphertext. Each has a row for each item of a batch."""
PartSizes = Sequence[tuple[Kind, int]]
"""The kind and the length of each part, such as `[("g1", n), ("g2", 1)]`."""


@dataclass(frozen=True)
class Layout:
    """The sizes of a construction's objects, which its `layout` method returns."""

    key: PartSizes
    """The kind and the length of each part of a key."""
    ciphertext: PartSizes
    """The kind and the length of each part of a ciphertext."""
    public_key: PartSizes = ()
    """The kind and the length of each part of the public key, if there is one."""
    basis_rows: int = 0
    """The number of rows in the largest `Basis` that `setup` draws."""


@dataclass(frozen=True)
class Linear:
    """The parts in which `decrypt` is linear, by their places in the layout.

    With all else held fixed, adding these parts of two ciphertexts adds their values, and keeps the
    base; and likewise for keys. Batches can then get several results from each pairing product.
    """

    key: Sequence[int] = ()
    """The positions of the key's linear parts."""
    ciphertext: Sequence[int] = ()
    """The positions of the ciphertext's linear parts."""


class Logarithm(NamedTuple):
    """What a construction's `decrypt` returns. The result is the s for which value = s·base."""

    value: Array
    """The group element that holds the result."""
    base: Array | None = None
    """The base. The default is the group's generator."""


class Draw:
    """The randomness of a setup, in the order in which it is asked for."""

    def __init__(self, group: PairingGroup, rng: Rng) -> None:
        self._group, self._rng = group, rng

    def scalars(self, *shape: int) -> Array:
        """Draws an array of random scalars."""
        return self._group.random(self._rng, shape)

    def basis(self, rows: int) -> Basis:
        """Draws a random invertible matrix with this many rows."""
        return Basis(self.scalars(rows, rows))


class Fresh:
    """The randomness of a batch of keys or ciphertexts.

    `fresh(1, 2)` gives two arrays, of one and of two new scalars for each item. It draws item after
    item, so that a batch equals the same calls one by one; for that, it can be called only once.
    """

    def __init__(self, group: PairingGroup, rng: Rng, items: int) -> None:
        self._group, self._rng, self._items, self._used = group, rng, items, False

    def __call__(self, *lengths: int) -> Parts:
        if self._used:
            raise PluginError("a scheme must ask for all of an item's randomness in one call")
        self._used = True
        drawn = self._group.random(self._rng, (self._items, sum(lengths)))
        if len(lengths) == 1:
            return (drawn,)
        ends = itertools.pairwise(itertools.accumulate(lengths, initial=0))
        return tuple(drawn[:, start:end] for start, end in ends)


class Construction(ABC, Generic[Secret]):
    """The base class of a scheme's algorithms, for vectors of length `n` over the group `G`.

    Subclass `InnerProduct`, `PublicInnerProduct`, `Quadratic` or `MultiInput`, and register the
    class with `functional_scheme`. The methods work on batches: inputs and parts have one row for
    each item. In `decrypt`, the rows of keys and ciphertexts broadcast against each other, so you
    can write it as if for one key and one ciphertext.
    """

    name: ClassVar[str]
    """The name that `pfe.scheme` takes."""
    summary: ClassVar[str]
    """One line for `pfe schemes`."""
    revision: ClassVar[int] = 1
    """Raise this whenever the random draws change, since that changes every key."""
    base_varies: ClassVar[bool] = False
    """Whether the base of the discrete log depends on the ciphertext, so that no table is kept."""
    log_group: ClassVar[Kind] = "gt"
    """The group in which `decrypt` gives its values."""
    linear: ClassVar[Linear] = Linear()
    """Which parts may be packed. A subclass that overrides `decrypt` must set this again."""
    max_length: ClassVar[int] = MAX_LENGTH
    """The largest n that the scheme accepts."""
    for_long_vectors: ClassVar[str] = "a scheme without a basis"
    """What to recommend when n is too large for this scheme's basis."""
    known_answers: ClassVar[str | PathLike[str] | None] = None
    """The path of its file of known answers, as `pfe known-answers` writes it."""
    parameters: Any
    """The family's `Parameters` of this setup. Every method may read them, `layout` included."""

    @classmethod
    def of(cls, group: PairingGroup, parameters: Any) -> Self:
        """Makes the construction for a setup's `Parameters`."""
        self = cls.__new__(cls)
        self.parameters = parameters
        cls.__init__(self, group, parameters.n)
        return self

    def __init__(self, group: PairingGroup, n: int) -> None:
        if n > self.max_length:
            raise InputError(
                f"n is at most {self.max_length:,}, not {n:,}; split longer vectors into parts, "
                "with a setup for each"
            )
        self.G, self.n = group, n
        self.sizes = self.layout()
        if self.sizes.basis_rows > MAX_ROWS:
            raise InputError(
                f"{self.name} needs a basis of {self.sizes.basis_rows:,} rows for n = {n:,}, and "
                f"the limit is {MAX_ROWS:,}; use {self.for_long_vectors} for long vectors"
            )

    @abstractmethod
    def layout(self) -> Layout:
        """Returns the sizes of keys and ciphertexts for this n."""

    @abstractmethod
    def setup(self, draw: Draw) -> Secret:
        """Draws the master secret, in any form. Only the seed of `draw` is stored."""

    def log_base(self, key: Parts) -> Array | None:
        """Returns the base of the discrete logs under these keys, if they carry one."""
        return None

    def leak(self, vectors: Integers | None) -> str | None:
        """Describes what the scheme fails to hide about these inputs, for a `LeakageWarning`.

        With None for `vectors`, it describes what leaks at this length. It returns None if nothing
        does.
        """
        return None


class PublicKeyConstruction(Construction[Secret]):
    """A construction under which anyone can encrypt."""

    @abstractmethod
    def public_key(self, msk: Secret) -> Parts:
        """Computes the public key from the master secret."""


def checked_parts(made: Parts, sizes: PartSizes, lead: tuple[int, ...], name: str) -> Parts:
    """Holds a scheme's output to its layout, and repeats the parts that all items share."""
    parts = []
    for part, (kind, n) in zip(made, sizes, strict=False):
        if part.kind == kind and part.shape[-1:] == (n,):
            parts.append(part.broadcast((*lead, n)))
    if not len(parts) == len(made) == len(sizes):
        raise PluginError(f"{name} made the parts {made}, but its layout says {list(sizes)}")
    return tuple(parts)
