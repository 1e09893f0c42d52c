"""A pipeline's intermediate columns, as formulas in the columns of its input."""

import math
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from ..._core.aliases import Reals
from .cells import to_number
from .curves import AS_IT_IS, Curve, apply, repeats
from .layout import Category, Input, Others

NAN = object()
"""Stands for NaN among the keys of a table, since NaN equals nothing. None stands for itself."""


def as_number(value: Any) -> float:
    number = to_number(value)
    return math.nan if number is None else number


@dataclass(frozen=True, eq=False, repr=False)
class Single:
    """A function of one input column.

    It is `table` for the cells listed there, and otherwise `shift` plus a weighted sum of curves.
    """

    source: int
    table: dict[Hashable, Any]
    slopes: dict[Curve, float]
    """The weight of each curve. The curves of bins are in the order of their edges."""
    shift: float = 0
    is_raw: bool = True
    """Whether other cells are still as they came, and so may be text."""

    @classmethod
    def input(cls, source: int) -> Self:
        return cls(source, {NAN: math.nan, None: None}, {AS_IT_IS: 1})

    def at(self, cell: Hashable) -> float:
        """NaN where there is no number."""
        if cell in self.table:
            return as_number(self.table[cell])
        values = (slope * apply(curve, as_number(cell)) for curve, slope in self.slopes.items())
        return float(self.shift + sum(values))

    def scaled(self, times: float, plus: float) -> Self:
        table = {cell: as_number(value) * times + plus for cell, value in self.table.items()}
        slopes = {curve: slope * times for curve, slope in self.slopes.items() if times}
        return type(self)(self.source, table, slopes, self.shift * times + plus, False)


@dataclass(frozen=True, eq=False, repr=False)
class Product:
    left: "Term"
    right: "Term"


@dataclass(frozen=True, eq=False, repr=False)
class Mixed:
    """A weighted sum, and a shift. The outputs of one step share their tuple of `parts`."""

    parts: tuple[Single | Product, ...]
    weights: Reals
    shift: float

    def scaled(self, times: float, plus: float) -> Self:
        return replace(self, weights=self.weights * times, shift=self.shift * times + plus)


Term = Single | Product | Mixed
ONE = Mixed((), np.empty(0), 1)


def scaled(term: Term, times: float, plus: float = 0) -> Term:
    own = Mixed((term,), np.ones(1), 0) if isinstance(term, Product) else term
    return own.scaled(times, plus)


def flattened(terms: Sequence[Term], matrix: Reals) -> tuple[list[Single | Product], Reals, Reals]:
    """matrix·terms, as weights on parts that are not sums, and a shift for each row."""
    parts = [term for term in terms if not isinstance(term, Mixed)]
    blocks = [matrix[:, [not isinstance(term, Mixed) for term in terms]]]
    shifts = np.zeros(len(matrix))
    groups: dict[int, list[tuple[int, Mixed]]] = {}
    for at, term in enumerate(terms):
        if isinstance(term, Mixed):
            groups.setdefault(id(term.parts), []).append((at, term))
    for group in groups.values():
        outer = matrix[:, [at for at, _ in group]]
        parts += group[0][1].parts
        blocks.append(outer @ np.array([term.weights for _, term in group]))
        shifts += outer @ np.array([term.shift for _, term in group])
    return parts, np.hstack(blocks), shifts


def is_linear(term: Term) -> bool:
    parts = term.parts if isinstance(term, Mixed) else [term]
    return not any(isinstance(part, Product) for part in parts)


@dataclass(eq=False, repr=False)
class Domain:
    """The cells that a pipeline takes in one input column, as far as its steps have shown."""

    categories: dict[Category, None] = field(default_factory=dict)
    """Those that some step treats apart, in order."""
    blanks: set[Hashable] = field(default_factory=set)
    """Which of `NAN` and None some step knows."""
    only: set[Hashable] | None = None
    """All that it takes, if a step refuses unknown cells."""
    refused: set[Hashable] = field(default_factory=set)
    lines: list[Single] = field(default_factory=list)
    """The terms that are used, and that need its cells to be numbers."""
    is_used: bool = False

    def narrow(self, cells: Iterable[Hashable]) -> None:
        self.only = set(cells) if self.only is None else self.only.intersection(cells)

    def use(self, term: Single) -> None:
        """Notes that a step needs this term as a number, and so refuses cells that make it NaN."""
        self.is_used = True
        self.refused.update(cell for cell in term.table if not math.isfinite(term.at(cell)))
        if not math.isfinite(term.shift):
            self.narrow(term.table)
        elif term.slopes:
            self.lines.append(term)

    def takes(self, cell: Hashable) -> bool:
        if cell in self.refused or (self.only is not None and cell not in self.only):
            return False
        return all(math.isfinite(line.at(cell)) for line in self.lines)

    @property
    def blank(self) -> Hashable:
        """An encoder has one kind of missing cell. It is the kind that the pipeline has met."""
        if None in self.blanks:
            return None
        return "" if "" in self.categories and not self.blanks else NAN

    def to_input(self, name: str | None, position: int) -> Input:
        others: Others = "refuse" if self.only is not None else "number" if self.lines else "ignore"
        categories = tuple(filter(self.takes, self.categories))
        curves = tuple(dict.fromkeys(curve for line in self.lines for curve in line.slopes))
        if any(map(repeats, curves)) and AS_IT_IS not in curves:
            # This gives the column a range. Far beyond it, a rounded period would be out of step.
            curves = *curves, AS_IT_IS
        return Input(
            name, position, categories, others, self.takes(self.blank), curves or (AS_IT_IS,)
        )
