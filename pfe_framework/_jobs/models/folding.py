"""A pipeline's formulas, as real weights on a layout's values and flags."""

import math
from collections.abc import Hashable, Mapping, Sequence

import numpy as np

from ..._core.aliases import Reals
from .layout import Layout
from .terms import Domain, Product, Single, Term, flattened


class Folding:
    """Weights for rows from which `offsets` have been subtracted, and which are not yet scaled.

    `places` has the number of the layout's input for each column that the pipeline uses.
    """

    def __init__(
        self, layout: Layout, offsets: Reals, domains: Sequence[Domain], places: Mapping[int, int]
    ) -> None:
        self._layout, self._offsets, self._places = layout, offsets, places
        self._flags: dict[int, list[tuple[Hashable, int]]] = {}
        for source, which in places.items():
            one = layout.inputs[which]
            cells = [*one.categories, *[domains[source].blank] * one.may_be_missing]
            first = int(layout.starts[which]) + len(one.values)
            self._flags[source] = [(cell, first + i) for i, cell in enumerate(cells)]
        self._lookup: dict[int, dict[Hashable, list[int]]] = {}

    def _listed(self, term: Single) -> list[tuple[Hashable, int]]:
        """The flags of the cells in its table. A one-hot column lists few of a great many."""
        if term.source not in self._lookup:
            lookup = self._lookup[term.source] = {}
            for cell, at in self._flags[term.source]:
                lookup.setdefault(cell, []).append(at)
        return [(cell, at) for cell in term.table for at in self._lookup[term.source].get(cell, ())]

    def _add(self, out: Reals, term: Single, weights: Reals) -> None:
        if (which := self._places.get(term.source)) is None:  # it is the same for every cell
            out[:, -1] += weights * term.shift
            return
        one, flags, base = self._layout.inputs[which], self._flags[term.source], term.shift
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
        """The linear part of each term; and the products in them, with their weights."""
        parts, weights, shifts = flattened(terms, np.eye(len(terms)))
        out = np.zeros((len(terms), self._layout.n))
        out[:, -1] = shifts
        for part, column in zip(parts, weights.T, strict=True):
            if isinstance(part, Single):
                self._add(out, part, column)
        products = [part for part in parts if isinstance(part, Product)]
        return out, products, weights[:, [isinstance(part, Product) for part in parts]]

    def linear(self, terms: Sequence[Term]) -> Reals:
        """A row w for each term, whose value is then w·z for the encoded row z."""
        return self._split(terms)[0]

    def quadratic(self, terms: Sequence[Term]) -> Reals:
        """An upper triangular F for each term, whose value is then z·F·zᵀ."""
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
        return np.triu(forms) + np.triu(forms.swapaxes(1, 2), 1)
