"""A pipeline's columns as formulas in the columns of its input, and those formulas as weights."""

import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from ..._core.aliases import Reals
from ..._inputs.numbers import to_number
from .curves import AS_IT_IS, Curve, apply, repeats
from .layout import Category, Input, Others, RowLayout

NAN = object()
"""Stands for NaN among the keys of a table, since NaN equals nothing. None stands for itself."""


def as_number(value: Any) -> float:
    return float(to_number(value, math.nan))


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
        """Returns the term's value for this cell, or NaN if that is no number."""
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
    """Returns matrix·terms as weights on parts that are not sums, and a shift for each row."""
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
    """The cells that some step treats apart, in order."""
    blanks: set[Hashable] = field(default_factory=set)
    """Which of `NAN` and None some step knows."""
    only: set[Hashable] | None = None
    """All cells that the pipeline takes, if a step refuses unknown ones."""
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
        """The kind of missing cell that the pipeline has met. An encoder has only one."""
        if None in self.blanks:
            return None
        return "" if "" in self.categories and not self.blanks else NAN

    def to_input(self, name: str | None, position: int) -> Input:
        others: Others = "number" if self.lines else "ignore"
        if self.only is not None:
            others = "refuse"
        categories = tuple(filter(self.takes, self.categories))
        curves = tuple(dict.fromkeys(curve for line in self.lines for curve in line.slopes))
        if any(map(repeats, curves)) and AS_IT_IS not in curves:
            # This gives the column a range. Far beyond it, a rounded period would be out of step.
            curves = *curves, AS_IT_IS
        return Input(
            name, position, categories, others, self.takes(self.blank), curves or (AS_IT_IS,)
        )


class Folding:
    """Turns terms into weights, for unscaled rows from which `offsets` have been subtracted.

    `places` has the number of the layout's input for each column that the pipeline uses.
    """

    def __init__(
        self,
        layout: RowLayout,
        offsets: Reals,
        domains: Sequence[Domain],
        places: Mapping[int, int],
    ) -> None:
        self._layout, self._offsets, self._places = layout, offsets, places
        self._flags: dict[int, list[tuple[Hashable, int]]] = {}
        for source, which in places.items():
            one = layout.inputs[which]
            blank = domains[source].blank
            cells = (*one.categories, blank) if one.may_be_missing else one.categories
            first = int(layout.starts[which]) + len(one.values)
            self._flags[source] = [(cell, first + i) for i, cell in enumerate(cells)]
        self._lookup: dict[int, dict[Hashable, list[int]]] = {}

    def _listed(self, term: Single) -> list[tuple[Hashable, int]]:
        """Returns the flags of the cells in a term's table, which may be few of a great many."""
        if term.source not in self._lookup:
            lookup = self._lookup[term.source] = {}
            for cell, at in self._flags[term.source]:
                lookup.setdefault(cell, []).append(at)
        return [(cell, at) for cell in term.table for at in self._lookup[term.source].get(cell, ())]

    def _add(self, out: Reals, term: Single, weights: Reals) -> None:
        if (which := self._places.get(term.source)) is None:  # it is the same for every cell
            out[:, -1] += weights * term.shift
            return
        one = self._layout.inputs[which]
        flags = self._flags[term.source]
        base = term.shift
        if not term.slopes and math.isfinite(base):
            flags = self._listed(term)
        elif one.is_number:
            for curve, slope in term.slopes.items():
                at = self._layout.starts[which] + one.curves.index(curve)
                base += slope * self._offsets[at]
                out[:, at] += weights * slope
        else:  # every row sets a flag, so any base will do
            base = term.at(flags[0][0])
        out[:, -1] += weights * base
        for cell, at in flags:
            out[:, at] += weights * (term.at(cell) - base)

    def _split(self, terms: Sequence[Term]) -> tuple[Reals, list[Product], Reals]:
        """Returns the linear part of each term, and the products in them with their weights."""
        parts, weights, shifts = flattened(terms, np.eye(len(terms)))
        out = np.zeros((len(terms), self._layout.n))
        out[:, -1] = shifts
        for part, column in zip(parts, weights.T, strict=True):
            if isinstance(part, Single):
                self._add(out, part, column)
        products = [part for part in parts if isinstance(part, Product)]
        return out, products, weights[:, [isinstance(part, Product) for part in parts]]

    def linear(self, terms: Sequence[Term]) -> Reals:
        """Returns a row w for each term, whose value is then w·z for the encoded row z."""
        return self._split(terms)[0]

    def quadratic(self, terms: Sequence[Term]) -> Reals:
        """Returns an upper triangular F for each term, whose value is then z·F·zᵀ."""
        linear, products, weights = self._split(terms)
        forms = np.zeros((*linear.shape, linear.shape[1]))
        forms[:, :, -1] = linear  # the last entry of z is 1
        for form, row in zip(forms, weights, strict=True):
            factors: dict[Term, int] = {}
            own = [products[at] for at in np.flatnonzero(row)]
            left = [factors.setdefault(product.left, len(factors)) for product in own]
            right = [factors.setdefault(product.right, len(factors)) for product in own]
            middle = np.zeros((len(factors), len(factors)))
            np.add.at(middle, (left, right), row[row != 0])
            sides = self.linear(list(factors))
            form += sides.T @ middle @ sides
        upper: Reals = np.triu(forms) + np.triu(forms.swapaxes(1, 2), 1)
        return upper
