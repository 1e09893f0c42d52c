"""Linear equations among an observer's values: finding one, and writing it out."""

import collections
import itertools
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pfe_framework.plugin import Array, Record

from .exponents import PRIME

SPARE_SAMPLES = 3
KINDS = "scalar", "g1", "g2", "gt"
Rows = NDArray[Any]
"""Exponents, as int64; or in their places, their names, as objects."""

_EQUATIONS_TRIED = 20
_TERMS_SHOWN = 30
_SMALL = 1000
_NO_COINCIDENCE = 4  # fewer elements than this may all repeat by chance


def object_names(objects: Sequence[Any]) -> list[str]:
    """Names each object by its kind, with a number if there are several."""
    kinds = [str(getattr(obj, "kind", "object")).replace("-", "_") for obj in objects]
    seen = collections.Counter[str]()
    names = []
    for kind in kinds:
        seen[kind] += 1
        names.append(f"{kind}{seen[kind]}" if kinds.count(kind) > 1 else kind)
    return names


def _elements(obj: Any) -> dict[str, list[bytes]]:
    return dict(obj.elements()) if hasattr(obj, "elements") else {}


def _element_names(obj: Any, name: str, kind: str) -> list[str]:
    """Names a record's elements by their parts, and others by their places in `elements()`."""
    if not isinstance(obj, Record):
        return [f"{name}.{kind}[{i}]" for i in range(len(_elements(obj).get(kind, ())))]
    return [
        f"{name}.{part}{list(index) or ''}"
        for part, a in obj.parts().items()
        if isinstance(a, Array) and a.kind == kind
        for index in np.ndindex(a.shape)
    ]


def exponents(objects: Sequence[Any], *, as_names: bool = False) -> list[Rows]:
    """Returns the objects' scalars, and then their exponents in G1, G2 and GT, each after a 1.

    An object whose elements have all come before, such as a joined batch, adds none.
    """
    rows: dict[str, list[Any]] = {kind: [f"[1]{kind}" if as_names else 1] for kind in KINDS}
    rows["scalar"] = ["1" if as_names else 1]
    seen: set[tuple[str, bytes]] = set()
    for obj, name in zip(objects, object_names(objects), strict=True):
        own = [(kind, e) for kind, some in _elements(obj).items() if kind in KINDS for e in some]
        if len(own) >= _NO_COINCIDENCE and seen.issuperset(own):
            continue
        seen.update(own)
        for kind in KINDS:
            values = (int.from_bytes(e) for its_kind, e in own if its_kind == kind)
            rows[kind] += _element_names(obj, name, kind) if as_names else values
    return [np.array(rows[kind], object if as_names else np.int64) for kind in KINDS]


def products(a: Rows, b: Rows, form: str = "{}·{}") -> Rows:
    """Returns the product of each number in `a` with each in `b`; or of names, their names."""
    if a.dtype != object:
        numbers: Rows = np.outer(a, b).ravel() % PRIME
        return numbers
    names = [form.format(x, y).removeprefix("1·") for x, y in itertools.product(a, b)]
    return np.array(names, object)


class Span:
    """The space that a world's lists span, sampled until it stops growing."""

    def __init__(self, samples: Iterator[Rows]) -> None:
        self._basis: list[tuple[int, Rows]] = []
        spare = SPARE_SAMPLES
        while spare:
            row = self._remainder(next(samples))
            if row.any():
                pivot = int(np.flatnonzero(row)[0])
                self._basis.append((pivot, row * pow(int(row[pivot]), -1, PRIME) % PRIME))
            else:
                spare -= 1

    def _remainder(self, row: Rows) -> Rows:
        for pivot, vector in self._basis:
            row = (row - row[pivot] * vector) % PRIME
        return row

    def _in_terms_of_pivots(self, place: int) -> dict[int, int]:
        """Returns the c for which v[place] = Σ c[pivot]·v[pivot], for every v of the space."""
        c: dict[int, int] = {}
        for pivot, vector in reversed(self._basis):
            rest = sum(factor * int(vector[later]) for later, factor in c.items())
            if factor := (int(vector[place]) - rest) % PRIME:
                c[pivot] = factor
        return c

    def broken_equation(self, row: Rows) -> tuple[int, dict[int, int]] | None:
        """Returns a short equation that holds in the space but not of this list, or None."""
        places = np.flatnonzero(self._remainder(row))[:_EQUATIONS_TRIED].tolist()
        equations = [(place, self._in_terms_of_pivots(place)) for place in places]
        return min(equations, key=lambda equation: len(equation[1]), default=None)


def _readable(factor: int) -> Fraction:
    """Returns a small fraction that equals this modulo the prime, or else the number itself."""
    for below in range(1, _SMALL):
        above = (factor * below + _SMALL) % PRIME - _SMALL
        if above < _SMALL:
            return Fraction(above, below)
    return Fraction(factor)


def written(place: int, factors: dict[int, int], names: Rows) -> str:
    """Writes out what `Span.broken_equation` found."""
    terms = []
    for other in sorted(factors)[:_TERMS_SHOWN]:
        factor = _readable(factors[other])
        times = "" if abs(factor) == 1 else f"{abs(factor)}·"
        terms.append(f"{'-' if factor < 0 else '+'} {times}{names[other]}")
    if len(factors) > _TERMS_SHOWN:
        terms.append(f"+ {len(factors) - _TERMS_SHOWN} more terms")
    return f"{names[place]} = {' '.join(terms).removeprefix('+ ') or 0}"
