"""Which integers a row becomes: a value for each number, and a flag for each special case."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from ..._core.aliases import Flags, Integers, Reals
from ..._core.once import once_property
from ..._inputs.column_names import fold
from .curves import AS_IT_IS, Curve, is_step

Category = str | int | float | bool
Others = Literal["number", "ignore", "refuse"]
Owners = tuple[tuple[int, ...], ...]

_BIAS_COLUMN = "(bias)"


@dataclass(frozen=True)
class Input:
    """A column that an encoder reads.

    If it holds numbers, it becomes a value for each of its curves. Then come a flag for each
    category, and one for a missing cell if it may have any. At most one flag is 1, and the values
    are then 0. Whatever a pipeline does with a category or a missing cell is thus a weight, and no
    part of the encoding.
    """

    name: str | None
    position: int
    categories: tuple[Category, ...] = ()
    """Among numbers, these are values such as -1 that the pipeline treats apart."""
    others: Others = "number"
    """What becomes of a cell that is none of the categories. One that is ignored sets no flag."""
    may_be_missing: bool = False
    curves: tuple[Curve, ...] = (AS_IT_IS,)
    """The functions of the column's number that the model needs, such as its logarithm."""

    @property
    def key(self) -> str | int:
        """The column's name, or else its position."""
        return self.position if self.name is None else self.name

    @property
    def values(self) -> tuple[Curve, ...]:
        """The curve of each integer that stands for the column's number."""
        return self.curves if self.is_number else ()

    @property
    def is_number(self) -> bool:
        return self.others == "number"

    @property
    def is_text(self) -> bool:
        """Whether a cell may be something other than a number."""
        return not self.is_number or any(isinstance(one, str) for one in self.categories)

    @property
    def flags(self) -> int:
        return len(self.categories) + self.may_be_missing

    @property
    def size(self) -> int:
        """How many integers the column becomes."""
        return len(self.values) + self.flags

    @property
    def label(self) -> str:
        """The words that name the column in a message."""
        return f"column {self.position}" if self.name is None else f"the column {self.name!r}"

    def encoded_names(self) -> Iterator[str]:
        for i, curve in enumerate(self.values):
            yield str(self.name) if curve == AS_IT_IS else f"{self.name} (curve {i})"
        yield from (f"{self.name}={category}" for category in self.categories)
        if self.may_be_missing:
            yield f"{self.name} (missing)"


@dataclass(frozen=True)
class RowLayout:
    """The inputs' integers end to end, and then a 1 for the bias."""

    inputs: tuple[Input, ...]
    width: int
    """How many columns a table without names has, with those that are not read."""
    owners: Owners | None = None
    """The positions of each owner's columns. The inputs are then in this order."""
    has_bias: bool = True

    @classmethod
    def plain(cls, width: int, names: tuple[str, ...] | None) -> Self:
        """Returns the layout for columns of numbers, none of them missing."""
        return cls(tuple(map(Input, names or [None] * width, range(width))), width)

    @once_property
    def starts(self) -> Integers:
        """Where each input's integers start, and then where the last one's end."""
        return np.cumsum([0, *(one.size for one in self.inputs)])

    @property
    def n(self) -> int:
        return int(self.starts[-1]) + self.has_bias

    @once_property
    def positions(self) -> Integers:
        return np.array([one.position for one in self.inputs], np.int64)

    @once_property
    def is_plain(self) -> Flags:
        """Whether each input is a number and no more."""
        return np.array([one.values == (AS_IT_IS,) and not one.flags for one in self.inputs])

    @once_property
    def curves(self) -> list[Curve | None]:
        """The curve of each integer but the bias, or None for a category or a missing cell."""
        return [curve for one in self.inputs for curve in (*one.values, *[None] * one.flags)]

    @once_property
    def is_flag(self) -> Flags:
        """Whether each integer but the bias is always 0 or 1."""
        return np.array([curve is None or is_step(curve) for curve in self.curves])

    def scaled(self, reals: Reals, offsets: Reals, scales: Reals | float) -> Reals:
        """Returns a block of values and flags on a grid, with the bias. NaN becomes 0."""
        out = np.ones((len(reals), self.n))
        values = out[:, : reals.shape[1]]
        with np.errstate(over="ignore"):
            np.subtract(reals, offsets, out=values)
            values *= scales
        out[np.isnan(out)] = 0
        return out

    @once_property
    def columns(self) -> tuple[str, ...] | None:
        names = tuple(one.name for one in self.inputs if one.name is not None)
        return names or None

    @once_property
    def encoded_columns(self) -> tuple[str, ...] | None:
        if self.columns is None:
            return None
        names = [name for one in self.inputs for name in one.encoded_names()]
        if self.has_bias:
            names.append(_BIAS_COLUMN)
        # Categories such as "a" and "A" must not give flags that look like one column.
        taken = {fold(name) for name in self.columns}
        for at in (at for at, curve in enumerate(self.curves) if curve != AS_IT_IS):
            while fold(names[at]) in taken:
                names[at] += f" #{at}"
            taken.add(fold(names[at]))
        return tuple(names)

    @once_property
    def widths(self) -> tuple[int, ...] | None:
        """How many integers each owner has. The last one's include the bias."""
        if self.owners is None:
            return None
        sizes = {one.position: one.size for one in self.inputs}
        *others, last = (sum(sizes.get(at, 0) for at in columns) for columns in self.owners)
        return *others, last + 1

    @property
    def owner_count(self) -> int:
        return 1 if self.owners is None else len(self.owners)

    def part(self, owner: int) -> tuple[Self, slice]:
        """Returns one owner's layout, for a table of its columns, and where its integers go."""
        assert self.owners is not None
        places = {position: at for at, position in enumerate(self.owners[owner])}
        own = [i for i, one in enumerate(self.inputs) if one.position in places]
        inputs = (replace(self.inputs[i], position=places[self.inputs[i].position]) for i in own)
        part = type(self)(tuple(inputs), len(places), None, owner == len(self.owners) - 1)
        return part, slice(self.starts[own[0]], self.starts[own[-1] + 1])
