"""Chooses an encoder and a scale that keep every score within a tolerance.

Noise takes most of the tolerance, and rounding the rest. Finer rounding makes the integer scores
larger, and the search for one takes the square root of its size. So the choice is the coarsest
that fits.
"""

import bisect
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..._core.aliases import Reals
from ..._core.limits import MAX_BOUNDS_WIDTH
from ..._core.once import once_property
from ..._inputs.bounds import MODEL_REACH, Units
from . import noise, ranges
from .encoder import MOST_BITS, Encoder
from .options import ModelOptions, round_up
from .sample import ModelSource
from .score_forms import LARGEST_WEIGHT, PROJECTION_BITS, FactoredForms, Forms, LinearForms, Version

NOISE_SHARE = 0.76  # of the tolerance, so that even the least noise spans over three quarters

WIDEST_HEADROOM = 4

_RANGE_BITS = 5
_INSTANT = 2.0**35  # the search for a score of so many steps costs about as much as the pairings
_QUICK = 2.0**41  # and here it takes some hundredths of a second
_BOUNDS_HEADROOM = 4  # the bounds reach at least this many times as far as the sample's scores,
_LEAST_BOUNDS_HEADROOM = 1.5  # or this many if they would be too wide to search
_MOST_DENSE = 256  # columns, up to which factors are multiplied out if that gives smaller scores
_MARGIN = 1.5  # on an error that was measured
_INPUT_SHARE = 0.9  # the most of the rounding's budget that may go before weights are rounded
_TRIAL_ROWS = 1000
_UNLIMITED_HEADROOM = 4  # assumed for an encoder that has no limits


class Plan(NamedTuple):
    """How much an encoder allows for."""

    headroom: float
    """The encoder's ranges are this many times as wide as the sample's."""
    whole: bool
    """Whether the encoder refuses fractions in a column whose sample has none."""
    room: float
    """Later versions may be this many times as steep."""
    is_proved: bool
    """Whether the error is bounded for all rows, or else measured on some."""
    tried_above: float = math.inf
    """The plan is tried only if those before it fail, or give scores of more steps than this."""
    least_gain: float = 1
    """The plan is taken only if its scores are smaller than theirs by this factor."""


_FIRST_VERSION = (
    Plan(headroom=WIDEST_HEADROOM, whole=False, room=4, is_proved=True),
    Plan(WIDEST_HEADROOM, whole=True, room=4, is_proved=True, tried_above=_INSTANT, least_gain=8),
    Plan(headroom=1.5, whole=True, room=2, is_proved=True, tried_above=_QUICK, least_gain=4),
    Plan(headroom=1.5, whole=True, room=1.5, is_proved=False, tried_above=_QUICK, least_gain=16),
    Plan(headroom=1.25, whole=True, room=1, is_proved=False),
)
_LATER_VERSION = (
    Plan(headroom=1, whole=True, room=1, is_proved=True),
    Plan(headroom=1, whole=True, room=1, is_proved=False),
)


@dataclass(frozen=True, eq=False, repr=False)
class Quantisation:
    encoder: Encoder
    version: Version
    bounds: tuple[float, float]
    error_bound: float
    """The most that rounding alone moves a score, for any row within the encoder's ranges."""
    steps: float
    """How many integer steps the sample's scores span."""


def _least(candidates: range, fits: Callable[[int], bool]) -> int:
    """Returns the first candidate that fits, if all later ones do too, or else the range's end."""
    return candidates.start + bisect.bisect_left(candidates, True, key=fits)


def _rough_range(scores: Reals, tolerance: float) -> tuple[float, float]:
    """Returns the middle and half the width of a range that holds these scores and their noise.

    A model's bounds follow from it, so it must not tell the exact scores of the extreme rows.
    """
    low, high = float(scores.min()) - tolerance, float(scores.max()) + tolerance
    step = 2.0 ** (math.frexp(high - low)[1] - _RANGE_BITS)
    low, high = math.floor(low / step) * step, math.ceil(high / step) * step
    return (low + high) / 2, (high - low) / 2


class _Attempt:
    """The search for the coarsest rounding under one plan and one tolerance."""

    def __init__(
        self,
        source: ModelSource,
        options: ModelOptions,
        plan: Plan,
        tolerance: float,
        *,
        dense: bool,
    ) -> None:
        self._source, self._options, self._plan = source, options, plan
        self._tolerance = tolerance
        self._kept = source.sample.kept
        share = 1 - NOISE_SHARE if options.has_noise else 1
        self._budget = share * tolerance - _MARGIN * source.gap
        self._layout = source.sample.layout
        self._limits = self._choose_limits()
        self._offsets = self._limits.offsets() if self._kept is None else self._kept._offsets
        self._exact = source.fold(self._offsets)
        if dense and isinstance(self._exact, FactoredForms):
            self._exact = self._exact.multiplied_out()
        self._middle, self._half = _rough_range(source.truth.scores, tolerance)

    def _choose_limits(self) -> ranges.Limits:
        sample, kept = self._source.sample, self._kept
        if kept is None:
            wide = ranges.widened(sample.seen, self._layout, self._plan.headroom)
            return wide.joined(ranges.asked_for(self._options.ranges, self._layout))
        if kept._limits is not None:
            return kept._limits
        reach = _UNLIMITED_HEADROOM * ranges.largest(kept.bits)
        flags = self._layout.is_flag
        low = np.where(flags, 0, kept._offsets - reach / kept._scales)
        high = np.where(flags, 1, kept._offsets + reach / kept._scales)
        return ranges.Limits(low, high, flags).joined(sample.seen)

    @once_property
    def _trial(self) -> tuple[Reals, Reals]:
        """Rows on which to measure the error, and their exact scores.

        They are rows of the sample, and rows from all over the ranges that the bounds let through.
        """
        rows = self._source.sample.some_rows(_TRIAL_ROWS)
        limits = self._limits
        dice = np.random.default_rng(0)
        others = rows[dice.integers(len(rows), size=max(len(rows), _TRIAL_ROWS // 10))]
        drawn = dice.uniform(limits.low, limits.high, others.shape)
        drawn = np.where(limits.whole & self._plan.whole, np.trunc(drawn), drawn)
        others = np.where(self._layout.is_flag | np.isnan(others), others, drawn)
        rows = np.concatenate([rows, others])
        scores = self._exact.scores(self._layout.scaled(rows, self._offsets, 1))
        inside = (np.abs(scores - self._middle) <= _BOUNDS_HEADROOM * self._half).all(axis=1)
        return rows[inside], scores[inside]

    def _encoder(self, bits: int) -> Encoder:
        limits, scales = ranges.grid(self._limits, self._layout, bits, whole=self._plan.whole)
        return Encoder(bits, self._layout, self._offsets, scales, _limits=limits)

    def _extent(self, encoder: Encoder) -> tuple[Reals, Reals]:
        """Returns the reach and the rounding of each integer."""
        whole = self._layout.is_flag if encoder._limits is None else encoder._limits.whole
        rounding = np.where(whole, 0, 0.5)
        reach = self._limits.reach(self._offsets) * encoder._scales + rounding
        return np.append(reach, 1), np.append(rounding, 0)

    def _bound(self, encoder: Encoder, forms: Forms, scale: float) -> float:
        reach, rounding = self._extent(encoder)
        return float((forms.input_error(reach, rounding) + forms.weight_error(reach, scale)).max())

    def _later_bound(self, encoder: Encoder, forms: Forms, scale: float) -> float:
        """Returns the bound to expect of a later version that is as steep as the plan allows."""
        reach, rounding = self._extent(encoder)
        of_inputs = self._plan.room * forms.input_error(reach, rounding)
        return float((of_inputs + forms.later_weight_error(reach) / scale).max())

    def _error(self, encoder: Encoder, forms: Forms, scale: float) -> float:
        """Returns the error that the plan expects. A scale of infinity rounds no weight."""
        if self._plan.is_proved:
            later = self._later_bound(encoder, forms, scale) if self._kept is None else 0
            return max(self._bound(encoder, forms, scale), later)
        rows, exact = self._trial
        errors = np.abs(forms.rounded(scale).scores(np.rint(encoder._scaled(rows))) - exact)
        return _MARGIN * self._plan.room * float(errors.max())

    def _leaves_enough(self, encoder: Encoder, forms: Forms) -> bool:
        return self._error(encoder, forms, math.inf) <= _INPUT_SHARE * self._budget

    def _forms(self, encoder: Encoder) -> Forms:
        return self._exact.scaled(np.append(encoder._scales, 1))

    def _encoders(self) -> list[Encoder]:
        """Returns the coarsest few encoders that leave some of the budget for the weights."""
        if self._kept is not None:
            return [self._kept]

        def fits(bits: int) -> bool:
            encoder = self._encoder(bits)
            return self._leaves_enough(encoder, self._forms(encoder))

        allowed = range(2, MOST_BITS + 1)
        least = _least(allowed, fits)
        return [self._encoder(bits) for bits in range(least, least + 3) if bits in allowed]

    def _projections(self, encoder: Encoder) -> list[Forms]:
        """Returns the forms with the coarsest few projections that do so, if they have any."""
        forms = self._forms(encoder)
        if not isinstance(forms, FactoredForms):
            return [forms]
        whole = forms.with_whole_projection
        least = _least(PROJECTION_BITS, lambda bits: self._leaves_enough(encoder, whole(bits)))
        return [whole(bits) for bits in range(least, least + 3) if bits in PROJECTION_BITS]

    def _scale(self, noise_bits: int) -> float:
        """Returns the scale at which all owners' noise takes its share of the tolerance."""
        return self._layout.owner_count * 2.0 ** (noise_bits - 1) / (NOISE_SHARE * self._tolerance)

    def _noise_bits(self, encoder: Encoder, forms: Forms) -> int | None:
        allowed = range(noise.LEAST_BITS if self._options.has_noise else 0, noise.MOST_BITS + 1)
        if self._kept is not None and self._options.has_noise:
            allowed = range(self._kept._noise.bits, self._kept._noise.bits + 1)
        bits = _least(
            allowed, lambda b: self._error(encoder, forms, self._scale(b)) <= self._budget
        )
        return bits if bits in allowed else None

    def _bounds(self, encoder: Encoder, forms: Forms, scale: float) -> tuple[float, float] | None:
        """Returns bounds for all scores of rows within the ranges, as far as a search can go."""
        middle, half = self._middle * scale, self._half * scale
        if _LEAST_BOUNDS_HEADROOM * half >= MAX_BOUNDS_WIDTH / 2 or abs(middle) > LARGEST_WEIGHT:
            return None
        radius = max(_BOUNDS_HEADROOM * half, MODEL_REACH if self._plan.is_proved else 0)
        radius = min(radius, MAX_BOUNDS_WIDTH / 2 - 1)
        reach, _ = self._extent(encoder)
        origin = np.append(np.zeros(len(reach) - 1), 1)
        at_origin = forms.scores(origin[None])[0]
        spread = forms.largest(reach) - forms.largest(origin) + self._tolerance
        low = max((at_origin - spread).min() * scale - 1, middle - radius)
        high = min((at_origin + spread).max() * scale + 1, middle + radius)
        return Units(scale).number(int(low)), Units(scale).number(int(high))

    def choices(self) -> Iterator[Quantisation]:
        for encoder in self._encoders():
            for forms in self._projections(encoder):
                if (bits := self._noise_bits(encoder, forms)) is None:
                    continue
                scale = self._scale(bits)
                fits = np.abs(forms.weights).max() * scale < LARGEST_WEIGHT
                if not (fits and 2.0**-128 <= scale <= 2.0**128):
                    continue
                if (bounds := self._bounds(encoder, forms, scale)) is not None:
                    bound = self._bound(encoder, forms, scale) + _MARGIN * self._source.gap
                    noisy = self._with_noise(encoder, bits, len(forms.weights))
                    steps = 2 * self._half * scale
                    yield Quantisation(noisy, Version.of(forms, scale), bounds, bound, steps)

    def _with_noise(self, encoder: Encoder, bits: int, keys: int) -> Encoder:
        if self._kept is not None or not self._options.has_noise:
            return encoder
        return replace(encoder, _noise=noise.Noise(self._options.versions * keys, bits))


def _best(
    source: ModelSource, options: ModelOptions, tolerance: float, *, dense: bool
) -> Quantisation | None:
    plans: Sequence[Plan] = _FIRST_VERSION
    if options.after is not None:  # it is proved if the version before it is
        plans = _LATER_VERSION[:1] if options.after.is_guaranteed else _LATER_VERSION
    best = None
    for plan in plans:
        if best is not None and source.shape is LinearForms and not plan.is_proved:
            break  # only a quadratic model's proof costs enough to be given up for speed
        if best is None or best.steps > plan.tried_above:
            choices = _Attempt(source, options, plan, tolerance, dense=dense).choices()
            choice = min(choices, key=lambda one: one.steps, default=None)
            if best is None or (choice and plan.least_gain * choice.steps <= best.steps):
                best = choice
    return best


def fit_within(source: ModelSource, options: ModelOptions, tolerance: float) -> Quantisation | None:
    """Returns the most generous choice that is not much slower than it must be."""
    best = _best(source, options, tolerance, dense=False)
    can_multiply_out = source.shape is FactoredForms and source.sample.layout.n <= _MOST_DENSE
    if can_multiply_out and (best is None or best.steps > _QUICK):
        return _best(source, options, tolerance, dense=True) or best
    return best


def least_tolerance(
    source: ModelSource, options: ModelOptions, too_small: float, *, quick: bool = False
) -> float | None:
    """Returns the least round tolerance above `too_small` that fits, and is quick if asked."""

    def tolerance(steps: int) -> float:
        return round_up(too_small * 2 ** (steps / 4))

    def fits(steps: int) -> bool:
        choice = fit_within(source, options, tolerance(steps))
        return choice is not None and (choice.steps <= _QUICK or not quick)

    most = next(filter(fits, (16, 64, 256)), None)
    return None if most is None else tolerance(_least(range(1, most), fits))
