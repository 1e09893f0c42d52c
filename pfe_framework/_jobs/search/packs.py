"""A block's rows, packed once for every query, with what checks the results.

A result that overflows its digit changes its neighbour, so a pack carries S = Σρᵢ·Cᵢ and the marks
Tᵢ = [ρᵢ]₁, for random ρᵢ of 124 bits. Results rᵢ pass if S decrypts to the log of Σrᵢ·Tᵢ. Wrong
ones pass with probability 2⁻¹²⁴. The ρᵢ are forgotten, so a pack can be stored in the open: to aim
a key at the check, its reader must first find them, in about 2⁶² group operations.

A top digit needs no weight, since it follows from the log and the digits below it.
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ..._core.aliases import Integers
from ..._core.errors import FormatError
from ..._core.groups.arrays import Array
from ..._core.groups.hints import decode_with_hints, hints_of
from ..._core.randomness import SystemRng
from ..._core.storage.sqlite_files import Damage
from ..._functional.batches import Ciphertext
from ..._functional.binding import Binding
from ..._functional.codec import Contents
from ..._functional.construction import Construction
from ..._functional.pipeline.packing.digits import Digits, digits_for_bounds, rows_pack
from ..._inputs.bounds import Bounds

StoredPacks = Sequence[tuple[int, bytes]]
"""Some blocks, each as its number of rows and its pack as the file holds it."""

_LIMB_BITS = 62
# A wider log saves pairs, but only a long row has enough of them to repay its search.
_LOGS_A_PAIR = 1 << 31
_PAIRS_AN_EXPONENTIATION = 26


def choose_digits(scheme: Binding, like: Ciphertext, bounds: Bounds) -> Digits | None:
    """Returns how to pack rows, or None if the bounds are wide or marks cannot check the scheme."""
    construction = like.setup.construction
    if not (
        rows_pack(scheme.family, construction)
        and type(construction).log_base is Construction.log_base
        and all(part.kind == "g1" for part in like.parts)
    ):
        return None
    digits = digits_for_bounds(bounds.low, bounds.high)
    widest = _LOGS_A_PAIR * (like._contents.width + _PAIRS_AN_EXPONENTIATION)
    while digits and digits.radix**digits.count > widest:
        digits = replace(digits, count=digits.count - 1) if digits.count > 2 else None
    return digits


def _weighted(count: int, digits: Digits) -> Integers:
    """Returns the positions of the rows that are not top digits."""
    return np.flatnonzero(np.arange(count) % digits.count != digits.count - 1)


def count_points(count: int, width: int, digits: Digits) -> int:
    """Returns the number of points in the pack of so many rows."""
    return (-(-count // digits.count) + 1) * width + count - count // digits.count


@dataclass(frozen=True, eq=False, repr=False)
class Pack:
    """The pack of `count` rows, each of `width` points."""

    count: int
    width: int
    digits: Digits
    points: Array
    """The packed rows, then S, then the marks."""

    @classmethod
    def of(cls, rows: Contents, digits: Digits) -> Self:
        group, weighted = rows.parts[0].group, _weighted(rows.count, digits)
        random = np.frombuffer(SystemRng().read(16 * len(weighted)), np.int64)
        limbs = random.reshape(2, -1) & ((1 << _LIMB_BITS) - 1)
        radix = np.array([1, 1 << _LIMB_BITS], np.int64)
        halves = group.combine(group.join(*rows.take(weighted).parts).T[:, None], limbs)
        marks = group.lift("g1", group.combine(group.scalars(limbs).T, radix))
        packed = digits.pack(group.join(*rows.parts))
        points = group.join(packed.reshape(packed.size), group.combine(halves, radix), marks)
        return cls(rows.count, rows.width, digits, points)

    @classmethod
    def decoded(cls, stored: StoredPacks, like: Contents, digits: Digits) -> list[Self]:
        """Decodes packs and checks every point, which is quicker for many at once."""
        group = like.parts[0].group
        sizes = [count_points(count, like.width, digits) for count, _ in stored]
        each = group.curve.encoded_size("g1")
        cuts = [(data, size * each) for (_, data), size in zip(stored, sizes, strict=True)]
        encoded = b"".join(data[:cut] for data, cut in cuts)
        hints = b"".join(data[cut:] for data, cut in cuts)
        try:
            points = decode_with_hints(group, encoded, hints, sum(sizes))
        except FormatError as error:
            raise Damage(f"its packed rows are not valid ({error}); pack it again") from None
        spans = itertools.pairwise(itertools.accumulate(sizes, initial=0))
        return [
            cls(count, like.width, digits, group.copy(points[start:end]))
            for (count, _), (start, end) in zip(stored, spans, strict=True)
        ]

    def stored(self) -> bytes:
        return self.points.group.encode(self.points) + hints_of(self.points)

    @property
    def products(self) -> int:
        """The number of packed rows, each of which costs a key one pairing product."""
        return -(-self.count // self.digits.count)

    @property
    def rows(self) -> Array:
        """The packed rows, followed by S."""
        rows = self.products + 1
        return self.points[: rows * self.width].reshape(rows, self.width)

    @property
    def weighted(self) -> Integers:
        """The positions of the rows that have marks."""
        return _weighted(self.count, self.digits)

    @property
    def marks(self) -> Array:
        return self.points[(self.products + 1) * self.width :]
