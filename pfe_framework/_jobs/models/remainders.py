"""Finds weights that were crafted so that a score's remainder shows a column.

If the other columns hold whole numbers, and their weights are near multiples of one period, then
the remainder after that period is one column's part, and noise. No regression on the score sees it.
"""

import math

import numpy as np

from ..._core.aliases import Reals
from .disclosure import LEAST_SPREAD
from .estimate_disclosure import Estimate
from .layout import Input, RowLayout

_SHORTEST_PERIOD = 1.9  # in widths of the noise; a flag needs a width for each of its two values
_TRIES = 32  # for each deviation of the score, so that the best is within 1/64 of a period there
_WIDEST = 2.0**12  # which bounds the work; a score that spreads further drowns its noise
_ROWS_FOR_STEPS = 256
_WHOLE_PERIOD = 0.1  # a little more than the variance of values that fill a period
_ENTRIES_AT_ONCE = 1 << 18


def _steps(z: Reals) -> Reals:
    """Returns the least gap between each column's values. That of a constant one is 0."""
    gaps = np.diff(np.sort(np.ascontiguousarray(z.T)), append=np.inf)
    least = gaps.min(axis=1, where=gaps > 0, initial=np.inf)
    return np.where(least < np.inf, least, 0)


def _from_usual(layout: RowLayout, z: Reals, weights: Reals) -> Reals:
    """Returns the weights less that of each column's most usual category, which only shifts."""
    weights, means = weights.copy(), z.mean(axis=0)
    for one, start in zip(layout.inputs, layout.starts, strict=False):
        if not one.is_number and one.size > 1:
            span = slice(start, start + one.size)
            weights[:, span] -= weights[:, [start + means[span].argmax()]]
    return weights


def _refined(
    layout: RowLayout, moves: Reals, variances: Reals, frequency: float, shown: np.intp
) -> float:
    """Returns the nearby frequency that fits all other inputs best, by least squares."""
    others = moves * variances
    others[layout.starts[shown] : layout.starts[shown + 1]] = 0
    return float(others @ np.rint(frequency * moves) / (others @ moves or 1))


def _best_frequency(layout: RowLayout, moves: Reals, variances: Reals) -> float | None:
    """Returns 1/period for the period after which one column stands out most, if any does.

    `moves` is what one step of each integer adds to the score, and `variances` counts in steps.
    """
    largest = np.abs(moves[variances > 0]).max(initial=0)
    if largest < _SHORTEST_PERIOD / 2:  # then no period takes anything off a weight
        return None
    deviation = min(math.sqrt(moves**2 @ variances), _WIDEST)
    tried = np.arange(0.5 / largest, 1 / _SHORTEST_PERIOD, 1 / (_TRIES * deviation))
    best, found = 1.0, None
    for frequencies in np.array_split(tried, len(tried) * len(moves) // _ENTRIES_AT_ONCE + 1):
        turns = frequencies[:, None] * moves
        parts = np.add.reduceat((turns - np.rint(turns)) ** 2 * variances, layout.starts[:-1], 1)
        signal = parts.max(axis=1)
        blur = parts.sum(axis=1) - signal + frequencies**2 / 12
        ratios = np.where(signal < _WHOLE_PERIOD, signal / blur, 0)
        if ratios.max(initial=0) > best:
            at = ratios.argmax()
            best, found = ratios[at], (frequencies[at], parts[at].argmax())
    return None if found is None else _refined(layout, moves, variances, *found)


def shown_by_remainder(layout: RowLayout, work: Estimate, weights: Reals) -> Input | None:
    """Returns an input that the remainder of any one score gives away."""
    z = work.encoded[:, :-1]
    some = work.unrounded(len(z) // _ROWS_FOR_STEPS + 1)[:, :-1]  # rounding makes gaps uneven
    steps = np.where(layout.is_flag, 1, _steps(some).clip(1))
    variances = z.var(axis=0) / steps**2
    moves = _from_usual(layout, z, weights[:, :-1]) * steps / work.widths[:, None]
    noise = np.random.default_rng(0).uniform(-0.5, 0.5, len(work.scores))
    for own, scores in zip(moves, (work.scores / work.widths).T, strict=True):
        if frequency := _best_frequency(layout, own, variances):
            angles = 2 * math.pi * frequency * (scores + noise)
            left = work.spread_left_by(np.column_stack([np.cos(angles), np.sin(angles)]))
            if left.min() < LEAST_SPREAD:
                return layout.inputs[left.argmin()]
    return None
