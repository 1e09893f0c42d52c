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
from typing import TYPE_CHECKING

import numpy as np

from ..._core.aliases import Flags, Integers, Reals
from ..._core.once import once_property
from .disclosure import Disclosure
from .sample import ModelSample, without_outliers
from .score_forms import Version, count_keys

if TYPE_CHECKING:
    from .encoder import Encoder

_ROWS = 2000
_ROWS_PER_SCORE = 8  # so that a regression on the scores does not just learn its rows by heart
_NEIGHBOURS = 4
_ENTRIES_AT_ONCE = 1 << 15
_WEAK_SHARE = 0.01  # of a score's variance
_MOST_COMPARED = 64  # columns
_REPEATED_SHARE = 0.25  # a lesser dependence cannot be told from chance in a small sample
_PLENTY_OF_BITS = 64
_MOST_BITS = 1000  # a float holds no more candidates
_MORE_NOISE = 1.5 ** np.arange(1, 40)
_HARDLY_ANY_NOISE = 1e-3  # for figures from -1 to 1
_CAUTION = 1.1  # a named tolerance gives another encoder, and so slightly other figures


def _codes(block: Reals) -> Integers:
    """Returns a number for each row of one column's values and flags. Equal rows share theirs."""
    columns = np.where(np.isnan(block), 0, block).T
    codes: Integers = np.unique(columns[0], return_inverse=True)[1]
    for column in columns[1:]:  # NumPy sorts whole rows many times more slowly
        own = np.unique(column, return_inverse=True)[1]
        codes = np.unique(codes * len(block) + own, return_inverse=True)[1]
    return codes


def _entropy(column: Integers | Reals) -> float:
    """Returns the bits that a column holds, if each row is one of the sample's."""
    shares = np.unique(column, return_counts=True)[1] / len(column)
    return float(-(shares * np.log2(shares)).sum())


def _input_entropy(block: Reals) -> float:
    """A lone number is never missing, and needs no code."""
    return _entropy(block[:, 0] if block.shape[1] == 1 else _codes(block))


def _shared_bits(first: Integers, second: Integers) -> float:
    """Returns the bits that two columns share, less what they seem to share once shuffled."""
    shuffled = np.random.default_rng(0).permutation(second)
    return _entropy(first * len(first) + shuffled) - _entropy(first * len(first) + second)


def _repeated_bits(columns: Sequence[Reals]) -> float:
    """Returns the bits that are counted twice, as when a year of birth stands beside an age."""
    total, compared = 0.0, list(map(_codes, columns[:_MOST_COMPARED]))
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


def _blocks(table: Reals) -> list[slice]:
    """Cuts the rows into blocks that a processor's cache holds, which makes wide ones faster."""
    step = max(_ENTRIES_AT_ONCE // table.shape[1], 1)
    return [slice(start, start + step) for start in range(0, len(table), step)]


def _nearest(seen: Reals) -> Integers:
    """Returns the few other rows that are nearest to each row."""
    seen = seen - seen.mean(axis=0)
    distances = -2 * seen @ seen.T
    distances += (seen**2).sum(axis=1)
    own = np.arange(len(seen))
    nearest = [own]
    for _ in range(min(_NEIGHBOURS, len(seen) - 1)):
        distances[own, nearest[-1]] = np.inf
        nearest.append(distances.argmin(axis=1))
    return np.column_stack(nearest[1:])


def _neighbour_residuals(nearest: Integers, values: Reals, known: Flags) -> Reals:
    """Returns the variance of each column that a guess from the nearest rows leaves."""
    squares, counts = np.zeros((2, values.shape[1]))
    for rows in _blocks(values):
        total, voters = values[nearest[rows].T].sum(axis=0), known[nearest[rows].T].sum(axis=0)
        is_guessed = known[rows] & (voters > 0)
        # The mean of k neighbours has an error of its own, of 1/k times the variance.
        errors = (values[rows] * voters - total) ** 2 / np.maximum(voters * (voters + 1), 1)
        squares += errors.sum(axis=0, where=is_guessed)
        counts += is_guessed.sum(axis=0)
    return np.where(counts > 0, squares / counts.clip(1), np.inf)


def _scores(z: Reals, versions: Sequence[Version]) -> Reals:
    return np.hstack([version.forms.scores(z) for version in versions])


class _Rows:
    """Some rows, and their exact scores under all versions, in integer steps."""

    def __init__(
        self, reals: Reals, encoder: "Encoder", versions: Sequence[Version], is_rounded: bool
    ) -> None:
        self.reals, self._layout = reals, encoder._layout
        self.known = ~np.isnan(reals)
        self.values = reals if self.known.all() else np.where(self.known, reals, 0)
        self.z = encoder._scaled(reals)
        if is_rounded:
            np.rint(self.z, out=self.z)
        self.scores = _scores(self.z, versions)

    def spread_left(self, scores: Reals, widths: Reals) -> Reals:
        """Returns the share of each input's spread that scores with noise this wide leave."""
        reals, layout = self.reals, self._layout
        noise = _variance(widths)
        dice = np.random.default_rng(0)
        seen = scores / widths + dice.uniform(-0.5, 0.5, scores.shape)
        nearby = _neighbour_residuals(_nearest(seen), self.values, self.known)
        linear = _linear_residuals(scores, noise, self.values)
        variances, varies = reals.var(axis=0), np.ptp(reals, axis=0) > 0
        counts = self.known.sum(axis=0)
        left = np.ones(len(layout.inputs))
        for which, one in enumerate(layout.inputs):
            start = layout.starts[which]
            span = slice(start, start + (len(one.values) or one.flags))
            if 0 < counts[start] < len(reals):
                present = self.known[:, start]
                values = reals[present, span]
                variances[span], varies[span] = values.var(axis=0), np.ptp(values, axis=0) > 0
                linear[span] = _linear_residuals(scores[present], noise, values)
            if not varies[span].any():
                continue
            share = min(linear[span].sum(), nearby[span].sum()) / variances[span].sum()
            two_errors = min(2 / math.sqrt(counts[start]), 0.5)
            left[which] = math.sqrt(share) * (1 - two_errors)
        return left


def _variance(widths: Reals) -> Reals:
    """Returns the variance of normal noise that hides as much as uniform noise this wide."""
    return widths**2 / (2 * math.pi * math.e)


def _has_weight(encoder: "Encoder", versions: Sequence[Version]) -> Flags:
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


class Estimate:
    """What the scores of some versions show together, if each has noise of its own width.

    `is_rounded` scores the very integers that are encrypted. Another party's encoder needs that: it
    could round a column away, which would then only seem to hide the others.
    """

    def __init__(
        self,
        sample: ModelSample,
        encoder: "Encoder",
        versions: Sequence[Version],
        widths: Reals,
        *,
        is_rounded: bool = False,
    ) -> None:
        self._encoder, self._versions, self.widths = encoder, versions, widths
        layout = encoder._layout
        keys = count_keys(versions)
        fewest = max(_ROWS_PER_SCORE * keys, 64)
        real = without_outliers(sample.some_rows(_ROWS, fewest))
        count = max(len(real), fewest, min(_ROWS, (1 << 22) // layout.n))
        dice = np.random.default_rng(0)
        by_column = np.asfortranarray(real)
        apart = np.empty((count, real.shape[1]), order="F")  # each column is drawn by itself
        self._columns: list[Reals] = []
        for which in range(len(layout.inputs)):
            span = slice(layout.starts[which], layout.starts[which + 1])
            apart[:, span] = by_column[dice.integers(len(real), size=count), span]
            self._columns.append(by_column[:, span])
        self._entropies = np.array(list(map(_input_entropy, self._columns)))
        # A column that no score depends on hides nothing about the others.
        self._used = _has_weight(encoder, versions)
        self._apart = _Rows(np.ascontiguousarray(apart), encoder, versions, is_rounded)
        whole = _Rows(real, encoder, versions, is_rounded)
        self.encoded, self.scores = whole.z, self._apart.scores
        """The sample's rows; and the scores of rows whose columns are drawn apart from them."""
        self._real, self._tables = real, [self._apart]
        if len(real) >= _ROWS_PER_SCORE * keys:  # columns that go together give each other away
            self._tables.append(whole)

    def unrounded(self, stride: int) -> Reals:
        """Returns one in so many of the rows of `encoded`, before any rounding."""
        return self._encoder._scaled(self._real[::stride])

    def _part_of(self, inputs: Integers) -> Reals:
        """Returns numbers that vary as the scores do if only these inputs vary."""
        z, layout = self._apart.z, self._encoder._layout
        varies = np.repeat(np.isin(range(len(layout.inputs)), inputs), np.diff(layout.starts))
        varies, before = np.append(varies, False), np.roll(np.arange(len(z)), 1)
        others = (np.where(varies, z[before[rows]], z[rows]) for rows in _blocks(z))
        scores = np.vstack([_scores(block, self._versions) for block in others])
        return np.asarray((scores - self._apart.scores) / math.sqrt(2))

    @once_property
    def _weak(self) -> tuple[Integers, Reals]:
        """The inputs that hardly move the scores, even together; and their part of the scores."""
        scores, values = self._apart.scores, self._apart.values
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
        widths = self.widths.copy()
        widths[-len(self._versions[-1].weights) :] *= more_noise
        left = np.min([rows.spread_left(rows.scores, widths) for rows in self._tables], axis=0)
        by_column = dict(zip((one.key for one in self._encoder.inputs), left.tolist(), strict=True))
        return Disclosure(self._candidates(widths), by_column, len(self._versions))

    def spread_left_by(self, figures: Reals) -> Reals:
        """Returns each input's `spread_left` if only these exact figures of `scores` were known."""
        return self._apart.spread_left(figures, np.full(figures.shape[1], _HARDLY_ANY_NOISE))

    def noise_needed(self) -> float | None:
        """Returns how many times its noise the newest version needs, or None if none is enough."""
        if self.at(_MORE_NOISE[-1]).is_too_much:
            return None
        enough = next(times for times in _MORE_NOISE if not self.at(times).is_too_much)
        return float(enough * _CAUTION)
