"""Finds the integers in opened cells. Each search covers only what true answers could give."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from pfe_framework import plugin
from pfe_framework.plugin import Array

from .questions import Questions


class Size(NamedTuple):
    """What the first request opens of one group."""

    contributors: int
    rows: int | None
    """None if no true answers could have this sum of counts."""


@dataclass(frozen=True)
class Totals:
    """What is known of an open group. Sums are in steps."""

    contributors: int
    rows: int
    sums: list[int]
    products: list[list[int]]

    def spread(self, a: int, b: int) -> int:
        """Returns the sum of the products of two measures' deviations, times the count."""
        return self.rows * self.products[a][b] - self.sums[a] * self.sums[b]


def _log(value: Array, low: int, high: int, likely: int | None = None) -> int | None:
    G, centre = value.group, low if likely is None else likely
    shifted = (value - G.lift("g1", centre))[None]
    logs, found = plugin.discrete_logs(shifted, G.generator("g1"), low - centre, high - centre)
    return centre + int(logs[0]) if found[0] else None


def find_sizes(cells: Array, answers: int, max_rows: int) -> list[Size]:
    """Takes a flag and a count for each group."""
    g = cells.group.generator("g1")
    flags, _ = plugin.discrete_logs(cells[:, 0], g, 0, answers)  # the proofs keep them in range
    counts, found = plugin.discrete_logs(cells[:, 1], g, 0, max_rows)
    is_possible = found & (flags <= counts) & ((flags > 0) | (counts == 0))
    sizes = zip(flags.tolist(), counts.tolist(), is_possible, strict=True)
    return [Size(parties, rows if possible else None) for parties, rows, possible in sizes]


def find_totals(questions: Questions, cells: Array, size: Size) -> Totals | None:
    """Takes one group's sums and products. Returns None if no true answers could have them."""
    assert size.rows
    rows, k, tops = size.rows, len(questions.measures), [one.top for one in questions.measures]
    totals = Totals(size.contributors, rows, [], [[0] * k for _ in range(k)])
    for cell, top in zip(cells[:k], tops, strict=True):
        if (found := _log(cell, 0, rows * top)) is None:
            return None
        totals.sums.append(found)
    products = dict(zip(questions.pairs, cells[k:], strict=True))
    for a, b in sorted(products, key=lambda pair: pair[0] != pair[1]):  # squares first
        centre = totals.sums[a] * totals.sums[b]
        if a == b:  # from equal values, to values at the two ends of the range
            low, high = centre, rows * totals.sums[a] * tops[a]
        else:  # from a correlation of −1 to one of 1
            reach = math.isqrt(totals.spread(a, a) * totals.spread(b, b))
            low, high = centre - reach, centre + reach
        found = _log(products[a, b], -(-low // rows), high // rows, centre // rows)
        if found is None:
            return None
        totals.products[a][b] = totals.products[b][a] = found
    return totals
