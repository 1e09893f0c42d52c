"""What another party's keys would disclose, from their integer weights and one's own sample.

Nothing else that the other party says is used: neither a scale, nor a tolerance, nor an estimate.
"""

import math
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ..._core.aliases import Integers, Reals
from ..._core.errors import MismatchError, ShapeError
from ..._core.limits import whole_number
from ..._functional.pipeline.inputs import to_vectors
from .disclosure import LEAST_SPREAD, Disclosure
from .estimate_disclosure import Estimate
from .noise_objection import DEVIATIONS_IN_A_RANGE
from .remainders import shown_by_remainder
from .sample import ModelSample, read_sample
from .score_forms import Version

if TYPE_CHECKING:
    from .encoder import Encoder

# The most that a score's standard deviation may be, in widths of its noise. That is about 60 times
# a regression's at the default tolerance. The estimate's 2,000 rows then lie too far apart to show
# what the low digits give away.
_MOST_WIDTHS = 2.0**11
# The same for the sizes of a score's terms, added up. If larger ones cancel, the errors of floating
# point could pass for noise.
_MOST_FOR_TERMS = 2.0**36


class Assessment(NamedTuple):
    """What `Encoder.assess` finds."""

    objection: str | None
    """Why the keys should not be made, or None if nothing speaks against them."""
    disclosure: Disclosure | None
    """What all the keys show together. None if their noise is not as a model's."""
    rows: int
    """How many of the sample's rows the encoder takes."""


def _take_sample(encoder: "Encoder", given: Any) -> ModelSample:
    table = read_sample(given)
    sample = ModelSample(table, encoder._layout)
    sample.kept = encoder
    if 2 * sample.count < table.count:
        raise MismatchError(
            f"the encoder takes only {sample.count:,} of the sample's {table.count:,} rows; check "
            "the sample's units and categories against what pfe inspect shows of the encoder"
        )
    return sample


def _misused_noise(encoder: "Encoder", weights: Integers) -> str | None:
    """Returns why some score, or a difference of two, lacks noise of its own."""
    if not encoder._noise.columns:
        return "the encoder adds no noise, so the scores are exact"
    # Any other owner's noise is independent of the first's, and can only hide more.
    on_noise = weights[:, encoder._noise_places[0]]
    if not np.isin(on_noise, (0, 1)).all() or (on_noise.sum(axis=1) != 1).any():
        return "a key lacks the weight 1 on exactly one noise column, so its noise hides little"
    if on_noise.sum(axis=0).max(initial=0) > 1:
        return (
            "two of the keys share a noise column, and so show the exact difference of their "
            "scores. Each model must be made with after= the one before it, even if that one's "
            "request was never completed"
        )
    return None


def _unseen_input(encoder: "Encoder", work: Estimate, weights: Reals) -> str | None:
    """Returns an input whose weight stands out where the sample never varies, and so is blind."""
    layout, limits = encoder._layout, encoder._limits
    assert limits is not None
    z = work.encoded[:, :-1]
    unseen = np.flatnonzero(np.ptp(z, axis=0) == 0)
    inputs = np.searchsorted(layout.starts, unseen, "right") - 1
    # A flag takes the place of what its input usually adds. A number moves within its range.
    usual = np.add.reduceat(weights[:, :-1] * z.mean(axis=0), layout.starts[:-1], axis=1)
    deviations = (limits.high - limits.low) * encoder._scales / DEVIATIONS_IN_A_RANGE
    own = weights[:, unseen]
    moves = np.where(layout.is_flag[unseen], (own - usual[:, inputs]) / 2, own * deviations[unseen])
    # A category that the encoder ignores sets no flag, and so takes away what is usual.
    ignoring = np.flatnonzero([one.others == "ignore" for one in layout.inputs])
    moves, inputs = np.hstack([moves, usual[:, ignoring] / 2]), np.append(inputs, ignoring)

    # In widths of the noise, whose own variance is then 1/12.
    scores, moves = work.scores / work.widths, moves / work.widths[:, None]
    blur = np.atleast_2d(np.cov(scores, rowvar=False)) + np.eye(len(weights)) / 12
    signals = (moves * np.linalg.solve(blur, moves)).sum(axis=0)
    shown = inputs[1 / (1 + signals) < LEAST_SPREAD**2]
    return layout.inputs[shown[0]].label if len(shown) else None


def _objection(encoder: "Encoder", work: Estimate, found: Disclosure, weights: Reals) -> str | None:
    deviations = np.maximum(work.scores.std(axis=0), (work.encoded @ weights.T).std(axis=0))
    terms = np.abs(weights) @ np.abs(work.encoded).max(axis=0)
    if (np.maximum(deviations / _MOST_WIDTHS, terms / _MOST_FOR_TERMS) > work.widths).any():
        return "the weights are so large that they drown the noise. A larger tolerance would do"
    if found.is_too_much:
        remedy = "No tolerance helps, unless the sample has too few different rows"
        if times := work.noise_needed():
            remedy = f"The newest model needs a tolerance {math.ceil(times)} times as large"
        return f"together, the keys' scores {found._faults()}. {remedy}"
    if shown := shown_by_remainder(encoder._layout, work, weights):
        return f"the weights are such that a score's remainder gives away {shown.label}"
    if label := _unseen_input(encoder, work, weights):
        return f"the scores would single out values of {label} that the sample lacks"
    return None


def assess(encoder: "Encoder", keys: Any, given: Any, new: int) -> Assessment:
    """Does the work of `Encoder.assess`."""
    (weights,), _ = to_vectors([keys], encoder.n, None, "y")
    if whole_number(new, "new") > len(weights):
        raise ShapeError(f"new is {new}, but there are weights for {len(weights)} keys")
    sample = _take_sample(encoder, given)
    if problem := _misused_noise(encoder, weights):
        return Assessment(problem, None, sample.count)
    on_data = weights[:, encoder._data_places].astype(np.float64)
    on_data[:, -1] = 0  # the bias hides nothing, but a huge one would round the rest away
    parts: list[Any] = np.split(on_data, [len(weights) - new])
    versions = [Version(part, 1) for part in parts if len(part)]
    widths = np.full(len(weights), 2.0**encoder._noise.bits)
    work = Estimate(sample, encoder, versions, widths, is_rounded=True)
    found = work.at(1)
    return Assessment(_objection(encoder, work, found, on_data), found, sample.count)
