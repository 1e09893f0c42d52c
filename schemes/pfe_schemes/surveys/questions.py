"""What a survey asks of each row, and the cells that sum up a table."""

import itertools
import math
import unicodedata
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction

import numpy as np

from pfe_framework.plugin import Integers

FLAG, COUNT, FIRST_SUM = 0, 1, 2
"""Places among a group's cells. The sums of products follow the sums."""
_OVERLOOKED = str.maketrans(
    "\u2010\u2011\u2012\u2013\u2014\u2015\u2212\u2018\u2019_",
    "-------'' ",
    "\u00ad\u200b\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2060\ufeff",
)


def plain(text: str) -> str:
    """Returns what is left of a name without its case, its spacing and its kinds of dash."""
    if text.isascii():
        return " ".join(text.lower().replace("_", " ").split())
    folded = unicodedata.normalize("NFKC", text).upper().lower()
    return " ".join(folded.translate(_OVERLOOKED).split())


def written(number: Decimal) -> str:
    """Returns a number's plain digits, with no exponent and no needless zero."""
    digits = f"{number:f}"
    if "." in digits:
        digits = digits.rstrip("0").rstrip(".")
    return digits


@dataclass(frozen=True)
class Grouping:
    """A column by which the rows are grouped."""

    name: str
    categories: tuple[str, ...]

    def term(self, category: str) -> str:
        """Returns a category's name in a regression."""
        return f"{self.name}={category}"


@dataclass(frozen=True)
class Measure:
    """A column of numbers. Its values are counted in whole steps above `min`."""

    name: str
    min: Decimal
    max: Decimal
    step: Decimal
    unit: str

    def steps(self, value: Decimal | Fraction | int) -> int:
        """Rounds exactly, to the nearest step. A tie goes to the even one."""
        return round((Fraction(value) - Fraction(self.min)) / Fraction(self.step))

    @property
    def top(self) -> int:
        """The most steps that a value can have."""
        return self.steps(self.max)


@dataclass(frozen=True)
class Questions:
    """The columns that a contributor's table must have."""

    groupings: tuple[Grouping, ...]
    measures: tuple[Measure, ...]
    max_rows: int

    @property
    def group_count(self) -> int:
        return math.prod(len(grouping.categories) for grouping in self.groupings)

    @property
    def groups(self) -> list[tuple[str, ...]]:
        """The categories of each group, in the order of the groups' numbers."""
        return list(itertools.product(*(grouping.categories for grouping in self.groupings)))

    @property
    def pairs(self) -> list[tuple[int, int]]:
        """The places a ≤ b of the measures whose products are summed."""
        return list(itertools.combinations_with_replacement(range(len(self.measures)), 2))

    @property
    def width(self) -> int:
        """The number of cells that each group has."""
        return FIRST_SUM + len(self.measures) + len(self.pairs)

    @property
    def report_columns(self) -> list[str]:
        names = [measure.name for measure in self.measures]
        return [
            *(grouping.name for grouping in self.groupings),
            "count",
            "contributors",
            *(f"{name}_{figure}" for name in names for figure in ("mean", "sd")),
            *(f"{a}_{b}_corr" for a, b in itertools.combinations(names, 2)),
        ]

    def cells(self, groups: Integers, steps: Integers) -> Integers:
        """Sums up rows, given each one's group and steps. The result has a row for each group."""
        cells = np.zeros((self.group_count, self.width), np.int64)
        products = (steps[:, a] * steps[:, b] for a, b in self.pairs)
        for at, column in enumerate(itertools.chain([1], steps.T, products), COUNT):
            np.add.at(cells[:, at], groups, column)
        cells[:, FLAG] = cells[:, COUNT] > 0
        return cells
