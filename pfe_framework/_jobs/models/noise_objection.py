"""What a data owner can tell of another party's keys from its encoder alone, with no sample."""

from typing import TYPE_CHECKING

import numpy as np

from ..._core.aliases import Flags, Integers, Reals
from .layout import RowLayout
from .ranges import Limits

if TYPE_CHECKING:
    from .encoder import Encoder

# How many times the noise's width a column may move a score. At the default tolerance these are
# about 1,000 and 60 standard deviations of the scores.
_MOST_FOR_A_RANGE = 2.0**15
_MOST_FOR_A_FLAG = 2.0**11
DEVIATIONS_IN_A_RANGE = 24  # a sample spans about 6, and an encoder takes 4 times its range
# The share of its spread that a column must keep. Ranges only hint at the spread of numbers.
_LEAST_OF_A_NUMBER = 0.02
_LEAST_OF_A_FLAG = 0.15


def _centred(on_data: Reals, layout: RowLayout) -> Reals:
    """Returns the weights less what all of a column's categories share, which is a constant."""
    centred = on_data.copy()
    for one, start in zip(layout.inputs, layout.starts, strict=False):
        if not one.is_number and len(one.categories) > 1:
            shared = on_data[:, start : start + len(one.categories)].mean(axis=1, keepdims=True)
            centred[:, start : start + one.size] -= shared
    return centred


def _chances(layout: RowLayout) -> Reals:
    """Returns how often each category is taken to occur, and 0 for the other integers."""
    chances = np.zeros(layout.n - 1)
    for one, start in zip(layout.inputs, layout.starts, strict=False):
        if not one.is_number and len(one.categories) > 1:
            chances[start : start + len(one.categories)] = 1 / len(one.categories)
    return chances


def _share_explained(signals: Reals, noise: float) -> Reals:
    """Returns the share of each column's variance that least squares on the scores explains."""
    keys, columns = signals.shape
    basis, _ = np.linalg.qr(np.vstack([signals.T, noise * np.eye(keys)]))
    return np.asarray((basis[:columns] ** 2).sum(axis=1))


def _drowns(sizes: Reals, own: slice, limits: Limits, ranges: Reals, is_flag: Flags) -> bool:
    """Whether weights of these sizes, in widths of all owners' noise, drown an owner's noise."""
    # A model that keeps its tolerance moves by under a third of the noise for one step of each.
    if (sizes[:, own][:, ~limits.whole[own]].sum(axis=1) > 0.5).any():
        return True
    if (sizes[:, own][:, is_flag[own]] > _MOST_FOR_A_FLAG).any():
        return True
    # One column may have a very wide range, so half of those with a weight must be too steep.
    moves = (sizes * ranges)[:, ~is_flag]
    return bool((2 * (moves > _MOST_FOR_A_RANGE).sum(axis=1) > (moves > 0).sum(axis=1)).any())


def noise_objection(encoder: "Encoder", weights: Integers, owner: int) -> str | None:
    """Does the work of `Encoder.noise_objection`."""
    limits, layout = encoder._limits, encoder._layout
    if limits is None or not encoder._noise.columns:
        return "the model has no noise, so its scores are exact"
    on_noise = weights[:, encoder._noise_places[owner]]
    if not np.isin(on_noise, (0, 1)).all() or (on_noise.sum(axis=1) != 1).any():
        return "a key lacks the weight 1 on exactly one of your noise columns"
    if on_noise.sum(axis=0).max() > 1:
        return "two keys share one of your noise columns, and so show their exact difference"

    _, own = layout.part(owner)
    on_data = _centred(weights[:, encoder._data_places[:-1]].astype(np.float64), layout)
    if (on_data[:, own].any(axis=1) & ~np.delete(on_data, own, axis=1).any(axis=1)).any():
        return "a score involves your columns alone"
    ranges = (limits.high - limits.low) * encoder._scales
    own_width = 2.0**encoder._noise.bits
    sizes = np.abs(on_data) / (own_width * len(encoder._noise_places))
    if _drowns(sizes, own, limits, ranges, layout.is_flag):
        return "the weights are so large that they drown your noise; a larger tolerance would do"

    chances = _chances(layout)
    deviations = np.where(layout.is_flag, 0.5, ranges / DEVIATIONS_IN_A_RANGE)
    deviations = np.where(chances > 0, np.sqrt(chances), deviations)
    explained = _share_explained(on_data * deviations, own_width / np.sqrt(12)) / (1 - chances)
    least = np.where(layout.is_flag, _LEAST_OF_A_FLAG, _LEAST_OF_A_NUMBER)
    if (1 - explained < least**2)[own].any():
        return "the scores can be solved for one of your columns, in spite of your noise"
    return None
