"""What a data owner can tell of another party's keys from its encoder alone, with no sample."""

import numpy as np

from .._base.aliases import Integers, Reals
from .encoder import Encoder

# How many times the noise's width a column may move a score, from one end of its range to the
# other. At the default tolerance these are about 1,000 and 60 standard deviations of the scores.
_MOST_FOR_A_NUMBER = 2.0**15
_MOST_FOR_A_FLAG = 2.0**11
_DEVIATIONS_IN_A_RANGE = 24  # a sample spans about 6, and an encoder takes 4 times its range
_LEAST_SPREAD = 0.01  # a tenth of a model's own limit, since ranges only hint at the spread


def _spread_left(signals: Reals, noise: float) -> Reals:
    """Returns the share of each column's deviation that least squares on the scores leaves."""
    keys, columns = signals.shape
    basis, _ = np.linalg.qr(np.vstack([signals.T, noise * np.eye(keys)]))
    return np.asarray(np.sqrt(np.maximum(1 - (basis[:columns] ** 2).sum(axis=1), 0)))


def noise_objection(encoder: Encoder, weights: Integers, owner: int) -> str | None:
    """Returns the reason why one owner's noise would not hide its columns, if there is one.

    `weights` has a row for each of the keys for this encoder's rows, the earlier keys included.
    """
    limits, layout = encoder._limits, encoder._layout
    if limits is None or not encoder._noise.columns:
        return "the model has no noise, so its scores are exact"
    on_noise = weights[:, encoder._noise_places[owner]]
    if not np.isin(on_noise, (0, 1)).all() or (on_noise.sum(axis=1) != 1).any():
        return "a key lacks the weight 1 on exactly one of your noise columns"
    if on_noise.sum(axis=0).max() > 1:
        return "two keys share one of your noise columns, and so show their exact difference"

    _, own = layout.part(owner)
    on_data = weights[:, encoder._data_places[:-1]].astype(np.float64)
    ranges = (limits.high - limits.low) * encoder._scales
    own_width = 2.0**encoder._noise.bits
    sizes = np.abs(on_data[:, own]) / (own_width * len(encoder._noise_places))
    most = np.where(layout.is_flag[own], _MOST_FOR_A_FLAG, _MOST_FOR_A_NUMBER)
    # A model that keeps its tolerance moves by under a third of the noise for one step of each.
    steps_show = (sizes[:, ~limits.whole[own]].sum(axis=1) > 0.5).any()
    if steps_show or (sizes * ranges[own] > most).any():
        return "the weights on your columns are so large that they drown your noise"

    deviations = np.where(layout.is_flag, 0.5, ranges / _DEVIATIONS_IN_A_RANGE)
    if _spread_left(on_data * deviations, own_width / np.sqrt(12))[own].min() < _LEAST_SPREAD:
        return "the scores can be solved for one of your columns, in spite of your noise"
    return None
