"""A block's rows, packed once for every query, with what checks the results.

A result that overflows its digit changes its neighbour, so a pack carries S = Σρᵢ·Cᵢ and the marks
Tᵢ = [ρᵢ]₁, for random ρᵢ of 124 bits. Results rᵢ pass if S decrypts to e(Σrᵢ·Tᵢ, [1]₂). Wrong ones
pass with probability 2⁻¹²⁴. The ρᵢ are forgotten, so a pack can be stored in the open: to aim a key
at the check, its reader must first find them, in about 2⁶² group operations.

A top digit needs no weight, since it follows from the log and the digits below it.
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from .._algebra.arrays import Array
from .._algebra.logs import discrete_logs
from .._base.aliases import Flags, Integers
from .._base.bounds import Bounds
from .._base.randomness import SystemRng
from .._functional.batches import Ciphertext
from .._functional.binding import Binding
from .._functional.codec import Contents
from .._functional.construction import Construction
from .._functional.digits import Digits, digits_for_bounds, rows_pack
from .._functional.pipeline.search import Search

_LIMB_BITS = 62
# A wider log saves pairs, but only a long row has enough of them to repay its search.
_LOGS_A_PAIR = 1 << 31
_PAIRS_AN_EXPONENTIATION = 26


def choose_digits(scheme: Binding, like: Ciphertext, bounds: Bounds) -> Digits | None:
    """None for wide bounds, and for a scheme whose results the marks cannot check."""
    construction = like.setup.construction
    if not (
        rows_pack(scheme.family, construction)
        and type(construction).log_base is Construction.log_base
        and construction.log_group == "gt"
        and all(part.kind == "g1" for part in like.parts)
    ):
        return None
    digits = digits_for_bounds(bounds.low, bounds.high)
    widest = _LOGS_A_PAIR * (like._contents.width + _PAIRS_AN_EXPONENTIATION)
    while digits and digits.radix**digits.count > widest:
        digits = replace(digits, count=digits.count - 1) if digits.count > 2 else None
    return digits


def _weighted(count: int, digits: Digits) -> Integers:
    """The rows that are not top digits."""
    return np.flatnonzero(np.arange(count) % digits.count != digits.count - 1)


def count_points(count: int, width: int, digits: Digits) -> int:
    """In the pack of so many rows."""
    return (-(-count // digits.count) + 1) * width + count - count // digits.count


@dataclass(frozen=True, eq=False, repr=False)
class Pack:
    """Of `count` rows, each of `width` points."""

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
    def decoded(cls, stored: bytes, count: int, like: Contents, digits: Digits) -> Self:
        """With every point checked."""
        group, shape = like.parts[0].group, (count_points(count, like.width, digits),)
        return cls(count, like.width, digits, group.decode("g1", stored, shape))

    def stored(self) -> bytes:
        return self.points.group.encode(self.points)

    @property
    def products(self) -> int:
        return -(-self.count // self.digits.count)

    @property
    def rows(self) -> Array:
        """The packed ones, and last S."""
        rows = self.products + 1
        return self.points[: rows * self.width].reshape(rows, self.width)

    @property
    def marks(self) -> Array:
        return self.points[(self.products + 1) * self.width :]


def _values(search: Search, rows: Array) -> tuple[Array, Array]:
    """Of rows whose parts are end to end."""
    ends = itertools.accumulate((part.shape[-1] for part in search.like.parts), initial=0)
    parts = tuple(rows[:, start:end] for start, end in itertools.pairwise(ends))
    return search.values(search.keys._contents, Contents(parts, None, None))


def _logs(values: Array, base: Array, near: Integers, digits: Digits) -> tuple[Integers, Flags]:
    """Each is searched for outwards from `near`, which is within the digits' span."""
    group, (least, most) = values.group, digits.span
    offsets = values - group.combine(base[..., None], near[..., None])
    logs, found = discrete_logs(offsets, base, least - int(near.max()), most - int(near.min()))
    logs += near
    found &= (least <= logs) & (logs <= most)
    return np.where(found, logs, near), found


def _passes(search: Search, packs: Sequence[Pack], results: Sequence[Integers]) -> bool:
    """One product for each key checks all of these packs, since their weights are independent."""
    group = packs[0].points.group
    total = group.combine(
        group.join(*(p.rows[-1:].T for p in packs)), np.ones(len(packs), np.int64)
    )
    claimed = [r[_weighted(p.count, p.digits)] for p, r in zip(packs, results, strict=True)]
    marked = group.combine(group.join(*(p.marks for p in packs)), np.concatenate(claimed).T)
    expected = group.pair((marked[:, None], group.generator("g2")[None]))
    return bool(group.is_identity(_values(search, total[None])[0] - expected).all())


def open_packs(search: Search, packs: Sequence[Pack]) -> list[Integers | None]:
    """For each pack, its rows' results under all the keys; or None if any outgrows its digit."""
    group, digits = packs[0].points.group, packs[0].digits
    spans = list(itertools.pairwise(itertools.accumulate((p.products for p in packs), initial=0)))
    rows = group.empty("g1", (spans[-1][1], packs[0].width))
    for pack, (start, end) in zip(packs, spans, strict=True):
        group.fill(rows[start:end], pack.rows[:-1])
    values, base = _values(search, rows)

    # A block's results tend to be alike, so its first log shows where to look for the others.
    firsts = group.join(*(values[start : start + 1].T for start, _ in spans)).T
    middle = np.full(firsts.shape, digits.repeated(digits.low + digits.radix // 2), np.int64)
    first_logs, _ = _logs(firsts, base, middle, digits)
    typical = digits.split(first_logs).sum(axis=-1) // digits.count * digits.repeated(1)
    near = typical.repeat([pack.products for pack in packs], axis=0)
    near[[start for start, _ in spans]] = first_logs
    logs, found = _logs(values, base, near, digits)

    split = digits.split(logs).swapaxes(1, 2)
    results = {
        i: split[start:end].reshape(-1, logs.shape[1])[: packs[i].count]
        for i, (start, end) in enumerate(spans)
        if found[start:end].all()
    }
    if results and not _passes(search, [packs[i] for i in results], list(results.values())):
        results = {i: own for i, own in results.items() if _passes(search, [packs[i]], [own])}
    return [results.get(i) for i in range(len(packs))]
