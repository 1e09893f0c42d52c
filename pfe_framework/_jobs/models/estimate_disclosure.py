"""Estimates a model's `Disclosure` from its sample.

It uses up to 2,000 rows, with far outliers pulled in, and only one owner's part of the noise.

`candidates` is 2^(H − I). H adds up the entropies of the columns that have a weight, as the encoder
reads them, less what one column plainly repeats of another. I = ½·log₂ det(1 + S/v), where S is the
covariance of the scores on rows whose columns are shuffled apart, and v = w²/(2πe) for noise of
width w. A column of all-different values counts as having only as many as the sample has rows, so a
small sample is refused sooner. Columns that together make up under 1% of the scores' variance hide
little: if the other columns alone have fewer than two candidates, that is the figure.

`spread_left` is the least that a linear or a nearest-neighbour regression on the noisy scores
leaves, on those rows or on the sample's own, less two standard errors.
"""

import bisect
import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..._core.aliases import Flags, Integers, Reals
from ..._core.once import once_property
from .disclosure import Disclosure
from .encoder import Encoder
from .options import round_up
from .sample import ModelSample, without_outliers
from .score_forms import Version, count_keys

_ROWS = 2000
_ROWS_PER_SCORE = 8  # so that a regression on the scores does not just learn its rows by heart
_NEIGHBOURS = 4
_WEAK_SHARE = 0.01  # of a score's variance
_MOST_COMPARED = 64  # columns
_REPEATED_SHARE = 0.25  # a lesser dependence cannot be told from chance in a small sample
_PLENTY_OF_BITS = 64
_MOST_BITS = 1000  # a float holds no more candidates
_MORE_NOISE = 1.5 ** np.arange(1, 40)
_CAUTION = 1.1  # a named tolerance gives another encoder, and so slightly other figures


def _codes(block: Reals) -> Integers:
    """Returns a number for each row of one column's values and flags. Equal rows share theirs."""
    return np.unique(np.nan_to_num(block), axis=0, return_inverse=True)[1].reshape(-1)


def _entropy(column: Integers) -> float:
    """Returns the bits that a column holds, if each row is one of the sample's."""
    shares = np.unique(column, return_counts=True)[1] / len(column)
    return float(-(shares * np.log2(shares)).sum())


def _shared_bits(first: Integers, second: Integers) -> float:
    """Returns the bits that two columns share, less what they seem to share once shuffled."""
    shuffled = np.random.default_rng(0).permutation(second)
    return _entropy(first * len(first) + shuffled) - _entropy(first * len(first) + second)


def _repeated_bits(columns: Sequence[Integers]) -> float:
    """Returns the bits that are counted twice, as when a year of birth stands beside an age."""
    total, compared = 0.0, columns[:_MOST_COMPARED]
    entropies = list(map(_entropy, compared))
    for i, column in enumerate(compared):
        shares = ((_shared_bits(compared[j], column), entropies[j]) for j in range(i))
        repeats = (s for s, other in shares if s > _REPEATED_SHARE * min(other, entropies[i]))
        total += max(repeats, default=0)
    return total


def _linear_residuals(scores: Reals, noise: Reals, targets: Reals) -> Reals:
    """Returns the variance that least squares on noisy scores leaves of each target."""
    count = len(scores)
    x, y = scores - scores.mean(axis=0), targets - targets.mean(axis=0)
    # Noise acts as a further row for each score, which pulls its coefficient towards zero.
    basis, _ = np.linalg.qr(np.vstack([x, np.diag(np.sqrt(noise * count))]))
    explained = ((basis[:count].T @ y) ** 2).sum(axis=0)
    return np.asarray(np.maximum((y**2).sum(axis=0) - explained, 0) / count)


def _neighbour_residuals(seen: Reals, targets: Reals) -> Reals:
    """Returns the variance of each target that a guess from the nearest noisy scores leaves."""
    seen = seen - seen.mean(axis=0)
    distances = (seen**2).sum(axis=1) - 2 * seen @ seen.T
    np.fill_diagonal(distances, np.inf)
    count = min(_NEIGHBOURS, len(seen) - 1)
    nearest = np.argpartition(distances, count, axis=1)[:, :count]
    known, values = ~np.isnan(targets), np.nan_to_num(targets)
    total, voters = np.zeros_like(values), np.zeros_like(values)
    for rows in nearest.T:
        total += values[rows]
        voters += known[rows]
    counts = known & (voters > 0)
    # The mean of k neighbours has an error of its own, of 1/k times the variance.
    voters = np.maximum(voters, 1)
    squares = np.where(counts, (values - total / voters) ** 2 / (1 + 1 / voters), 0)
    return np.where(counts.any(axis=0), squares.sum(axis=0) / counts.sum(axis=0).clip(1), np.inf)


class _Rows:
    """Some rows, and their exact scores under all versions, in integer steps."""

    def __init__(self, reals: Reals, encoder: Encoder, versions: Sequence[Version]) -> None:
        self.reals, self._layout = reals, encoder._layout
        z = encoder._scaled(reals)
        self.scores = np.hstack([version.forms.scores(z) for version in versions])

    def spread_left(self, widths: Reals) -> Reals:
        """Returns the share of each input's spread that scores with noise this wide leave."""
        reals, layout = self.reals, self._layout
        noise = _variance(widths)
        dice = np.random.default_rng(0)
        seen = self.scores / widths + dice.uniform(-0.5, 0.5, self.scores.shape)
        nearby = _neighbour_residuals(seen, reals)
        linear = _linear_residuals(self.scores, noise, np.nan_to_num(reals))
        left = np.ones(len(layout.inputs))
        for which, one in enumerate(layout.inputs):
            start = layout.starts[which]
            span = slice(start, start + (len(one.values) or one.flags))
            present = ~np.isnan(reals[:, start])
            values = reals[present, span]
            if not len(values) or not np.ptp(values, axis=0).any():
                continue
            if not present.all():
                linear[span] = _linear_residuals(self.scores[present], noise, values)
            share = min(linear[span].sum(), nearby[span].sum()) / values.var(axis=0).sum()
            two_errors = min(2 / math.sqrt(len(values)), 0.5)
            left[which] = math.sqrt(share) * (1 - two_errors)
        return left


def _variance(widths: Reals) -> Reals:
    """Returns the variance of normal noise that hides as much as uniform noise this wide."""
    return widths**2 / (2 * math.pi * math.e)


def _has_weight(encoder: Encoder, versions: Sequence[Version]) -> Flags:
    """Returns whether any version's scores depend on each input."""
    used = np.zeros(encoder._layout.n, np.bool_)
    for version in versions:
        weights = version.weights if version.projection is None else version.projection
        used |= weights.reshape(-1, len(used)).any(axis=0)
        if weights.ndim == 3:
            used |= weights.any(axis=(0, 2))
    return np.logical_or.reduceat(used[:-1], encoder._layout.starts[:-1])


def _standardised(columns: Reals) -> Reals:
    spreads = columns.std(axis=0)
    return np.asarray((columns - columns.mean(axis=0)) / np.where(spreads > 0, spreads, 1))


def _bits_shown(scores: Reals, widths: Reals) -> float:
    """Returns I, the most that these scores can tell through noise of these widths."""
    signal = (scores - scores.mean(axis=0)) / np.sqrt(_variance(widths) * len(scores))
    return float(np.log2(1 + np.linalg.svd(signal, compute_uv=False) ** 2).sum() / 2)


class _Estimate:
    def __init__(self, sample: ModelSample, encoder: Encoder, versions: Sequence[Version]) -> None:
        self._encoder, self._versions = encoder, versions
        layout = encoder._layout
        keys = count_keys(versions)
        fewest = max(_ROWS_PER_SCORE * keys, 64)
        real = without_outliers(sample.some_rows(_ROWS, fewest))
        count = max(len(real), fewest, min(_ROWS, (1 << 22) // layout.n))
        dice = np.random.default_rng(0)
        apart = np.empty((count, real.shape[1]))  # each column is drawn apart from the others
        self._columns: list[Integers] = []
        for which in range(len(layout.inputs)):
            span = slice(layout.starts[which], layout.starts[which + 1])
            apart[:, span] = real[dice.integers(len(real), size=count), span]
            self._columns.append(_codes(real[:, span]))
        self._entropies = np.array(list(map(_entropy, self._columns)))
        # A column that no score depends on hides nothing about the others.
        self._used = _has_weight(encoder, versions)
        self._apart = _Rows(apart, encoder, versions)
        self._tables = [self._apart]
        if len(real) >= _ROWS_PER_SCORE * keys:  # columns that go together give each other away
            self._tables.append(_Rows(real, encoder, versions))

    def _part_of(self, inputs: Integers) -> Reals:
        """Returns numbers that vary as the scores do if only these inputs vary."""
        reals, layout = self._apart.reals, self._encoder._layout
        varies = np.repeat(np.isin(range(len(layout.inputs)), inputs), np.diff(layout.starts))
        others = np.where(varies, np.roll(reals, 1, axis=0), reals)
        scores = _Rows(others, self._encoder, self._versions).scores
        return np.asarray((scores - self._apart.scores) / math.sqrt(2))

    @once_property
    def _weak(self) -> tuple[Integers, Reals]:
        """The inputs that hardly move the scores, even together; and their part of the scores."""
        scores, values = self._apart.scores, np.nan_to_num(self._apart.reals)
        correlations = _standardised(values).T @ _standardised(scores)
        starts = self._encoder._layout.starts[:-1]
        order = np.argsort(np.maximum.reduceat(np.abs(correlations).max(axis=1), starts))
        most = _WEAK_SHARE * scores.var(axis=0)

        def matter(count: int) -> bool:
            return bool((self._part_of(order[:count]).var(axis=0) > most).any())

        weak = order[: bisect.bisect_left(range(1, len(order)), True, key=matter)]
        return weak, self._part_of(weak)

    def _bits_left(self, inputs: Flags, shown: float) -> float:
        """Returns H − I: the bits that these inputs hold, less those that are shown."""
        left = self._entropies[inputs].sum() - shown
        if left < _PLENTY_OF_BITS:
            left -= _repeated_bits([self._columns[i] for i in np.flatnonzero(inputs)])
        return float(left)

    def _candidates(self, widths: Reals) -> float:
        if not self._used.any():
            return 2.0**_MOST_BITS
        shown = _bits_shown(self._apart.scores, widths)
        left = self._bits_left(self._used, shown)
        # Weak columns multiply the rows that fit, but hide the others only as far as they blur.
        weak, blur = self._weak
        strong = self._used & ~np.isin(range(len(self._used)), weak)
        strong_left = self._bits_left(strong, shown - _bits_shown(blur, widths))
        if strong_left < 1:
            left = min(left, strong_left)
        return float(2 ** np.clip(left, 0, _MOST_BITS))

    def at(self, more_noise: float) -> Disclosure:
        """Returns the estimate if the newest version had so many times one owner's noise."""
        widths = np.full(self._apart.scores.shape[1], 2.0**self._encoder._noise.bits)
        widths[-len(self._versions[-1].weights) :] *= more_noise
        left = np.min([rows.spread_left(widths) for rows in self._tables], axis=0)
        by_column = dict(zip((one.key for one in self._encoder.inputs), left.tolist(), strict=True))
        return Disclosure(self._candidates(widths), by_column, len(self._versions))


def estimate(
    sample: ModelSample, encoder: Encoder, versions: Sequence[Version], tolerance: float
) -> Disclosure:
    """Returns what all of these versions show together. `tolerance` is that of the last."""
    work = _Estimate(sample, encoder, versions)
    found = work.at(1)
    if not found.is_too_much or not encoder._noise.columns or work.at(_MORE_NOISE[-1]).is_too_much:
        return found
    enough = next(times for times in _MORE_NOISE if not work.at(times).is_too_much)
    return replace(found, safe_tolerance=round_up(tolerance * enough * _CAUTION))
