"""Makes a model from exact weights and a sample: rounds them, and measures the result."""

import contextlib
from dataclasses import replace
from typing import TypeVar

import numpy as np

from ..._core.errors import InputError, MismatchError, PolicyError, ShapeError, counted
from ..._core.limits import MAX_LENGTH
from . import ranges
from .disclosure import Disclosure
from .encoder import Encoder
from .estimate_disclosure import Estimate
from .model import Model
from .options import ModelOptions, round_up, usual_tolerance
from .precision import Quantisation, fit_within, least_tolerance
from .sample import ModelSample, ModelSource
from .score_forms import Version, count_keys

SomeModel = TypeVar("SomeModel", bound=Model)


def _check_room(after: Model, options: ModelOptions, keys: int) -> None:
    encoder = after.encoder
    if 0 < encoder._noise.columns < count_keys(after._versions) + keys:
        raise PolicyError(
            f"the encoder has no noise left for another version, after {len(after._versions)}, and "
            "keys that shared noise would show their exact difference. Make the model without "
            "after=, for a new setup that gets only new rows; versions= gives that one more room"
        )
    asked = ranges.asked_for(options.ranges, encoder._layout)
    limits = encoder._limits
    if limits is not None and limits.refuses(np.array([asked.low, asked.high])).any():
        raise MismatchError("a later version cannot widen the encoder's ranges; leave out ranges=")


def _too_fine(
    source: ModelSource, options: ModelOptions, tolerance: float, least: float
) -> InputError:
    if options.after is not None:
        cause = "the encoder of after= rounds too coarsely for this estimator"
        remedy = "start a new setup without after="
        if options.tolerance is None and (options.after.tolerance or 0) > least:
            cause = f"the encoder of after= was made for tolerance={options.after.tolerance:g}"
    elif source.gap > tolerance / 10:
        cause = "the estimator's own arithmetic is not that precise"
        remedy = "fit it to float64 data"
    else:
        cause = "the scores would need more than the 2^48 steps that decryption can search"
        remedy = "look for outliers in the sample, and for columns that are nearly equal"
    quick = least_tolerance(source, options, tolerance, quick=True) or least
    speed = f", and from {quick:g} decryption is quick" if quick > least else ""
    return InputError(
        f"the scores cannot be kept within the tolerance {tolerance:.3g}, since {cause}. The least "
        f"that fits is tolerance={least:g}{speed}. Pass one that will do, or {remedy}"
    )


def _choose(source: ModelSource, options: ModelOptions) -> tuple[Quantisation, float]:
    """Returns the rounding that fits, and the tolerance within which it keeps the scores."""
    if not np.isfinite(source.truth.scores).all():
        raise InputError("the sample's scores are too large for any scale; rescale the model")
    tolerance = options.wanted_tolerance(source.truth)
    if (choice := fit_within(source, options, tolerance)) is not None:
        return choice, tolerance
    if (least := least_tolerance(source, options, tolerance)) is None:
        raise InputError(
            "the sample's scores are too large or too small for any scale; rescale them"
        )
    asked_by_bits = options.tolerance is None and least <= usual_tolerance(source.truth)
    choice = fit_within(source, options, least) if asked_by_bits else None
    if choice is None:
        raise _too_fine(source, options, tolerance, least)
    return choice, least


def _measured(model: SomeModel, source: ModelSource) -> SomeModel:
    """Returns the model with its error and its agreement on the sample."""
    truth = source.truth
    error, same, count = 0.0, 0, 0
    for rows, reals in source.sample.blocks():
        scores = model._scores(np.rint(model.encoder._scaled(reals)).astype(np.int64))
        error = np.abs(scores - truth.scores[rows]).max(initial=error)
        if truth.labels is not None:
            same += int(np.count_nonzero(model.predict(scores) == truth.labels[rows]))
            count += truth.labels[rows].size
    agreement = None if truth.labels is None else same / count
    return replace(model, max_error=float(error) + model.noise, agreement=agreement)


def _estimate(
    sample: ModelSample, encoder: Encoder, versions: tuple[Version, ...], tolerance: float
) -> Disclosure:
    """Returns what all of these versions show together. `tolerance` is that of the last."""
    widths = np.full(count_keys(versions), 2.0**encoder._noise.bits)
    work = Estimate(sample, encoder, versions, widths)
    found = work.at(1)
    if found.is_too_much and encoder._noise.columns and (times := work.noise_needed()):
        return replace(found, safe_tolerance=round_up(tolerance * times))
    return found


def build(cls: type[SomeModel], source: ModelSource, options: ModelOptions) -> SomeModel:
    truth, after = source.truth, options.after
    keys = truth.scores.size // len(truth.scores)
    if after is not None:
        _check_room(after, options, keys)
    choice, tolerance = _choose(source, options)
    layout, noise = choice.encoder._layout, choice.encoder._noise
    if layout.n + noise.columns * layout.owner_count > MAX_LENGTH:
        raise InputError(
            f"a row holds at most 2^20 integers, which leaves no room for the noise of "
            f"{counted(options.versions, 'version')}; lower versions="
        )
    versions = (choice.version,) if after is None else (*after._versions, choice.version)
    disclosure = None
    # The sample may lack columns that only earlier versions use, and then there is no estimate.
    with contextlib.suppress(MismatchError, ShapeError):
        disclosure = _estimate(source.sample.with_all_inputs(), choice.encoder, versions, tolerance)
    model = cls._of(
        choice.encoder,
        versions,
        bounds=choice.bounds,
        classes=truth.classes,
        features=truth.features,
        max_error=0,
        agreement=None,
        tolerance=tolerance,
        disclosure=disclosure,
        _one_score=truth.scores.ndim == 1,
        _link=truth.link,
        _estimator=truth.name,
    )
    model = _measured(replace(model, error_bound=choice.error_bound + model.noise), source)
    if model.max_error > tolerance:  # on a row that the search for a scale did not try
        raise InputError(
            f"rounding changes the score of one of the sample's rows by more than the tolerance "
            f"{tolerance:.3g}; look for outliers in the sample, or pass a larger tolerance="
        )
    return model
