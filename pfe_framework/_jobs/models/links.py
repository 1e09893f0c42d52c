"""The ways in which scores become a classifier's probabilities, or a regressor's predictions."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._core.aliases import Reals

_TOLERANCE = 1e-4  # an estimator may work in float32
_ROUNDING = 1e-6


def _in_proportion(odds: Reals) -> Reals:
    return np.asarray(odds / odds.sum(axis=-1, keepdims=True))


def _softmax(scores: Reals) -> Reals:
    return _in_proportion(np.exp(scores - scores.max(axis=-1, keepdims=True)))


def _logistic(scores: Reals) -> Reals:
    """Returns each class's probability against the rest, scaled so that they add up to 1."""
    return _softmax(-np.logaddexp(0, -scores))


def _huber(scores: Reals) -> Reals:
    shares = np.clip(scores, -1, 1) + 1
    shares[~shares.any(axis=-1)] = 1
    return _in_proportion(shares)


LINKS: dict[str, Callable[[Reals], Reals]] = {
    "one-vs-rest": _logistic,
    "softmax": _softmax,
    "modified-huber": _huber,
}
PREDICTIONS: dict[str, Callable[[Any], Any]] = {
    "log": np.exp,
    "log1p": np.expm1,
    "sqrt": np.square,
    "logit": lambda scores: (1 + np.tanh(scores / 2)) / 2,
}
"""The inverse of each function that may take a regressor's prediction to its score."""
TARGET_LINKS = {None, *PREDICTIONS}


def is_logit(link: str | None) -> bool:
    return link in ("one-vs-rest", "softmax", "logit")


def labels_of(classes: NDArray[Any], scores: Reals, *, one_score: bool) -> NDArray[Any]:
    """Returns each row's labels. `classes` has a pair for each score that decides an output."""
    if classes.ndim == 2:
        return np.where(scores > 0, classes[:, 1], classes[:, 0])
    chosen: NDArray[Any] = classes[(scores > 0).astype(int) if one_score else scores.argmax(-1)]
    return chosen


def probabilities(link: str, classes: NDArray[Any], scores: Reals, *, one_score: bool) -> Reals:
    """Returns the probability of each class, or with several outputs of each one's second.

    A score s that decides between two classes stands for the pair (−s, s).
    """
    if classes.ndim == 1 and not one_score:
        return LINKS[link](scores)
    pairs = LINKS[link](np.stack([-scores, scores], axis=-1))
    return pairs if classes.ndim == 1 else pairs[..., 1]


def _likely(last: Any, scores: Reals) -> str:
    """Returns the link that an estimator of this kind has by default."""
    if getattr(last, "loss", None) == "modified_huber":
        return "modified-huber"
    is_apart = hasattr(last, "loss") or hasattr(last, "estimators_") or scores.ndim == 1
    return "one-vs-rest" if is_apart or getattr(last, "solver", "") == "liblinear" else "softmax"


def find_link(last: Any, classes: NDArray[Any], scores: Reals, theirs: Reals) -> str | None:
    """Returns the link that takes an estimator's scores to its probabilities, if any does.

    Several do if the sample's classes lie far apart. The kind of estimator then decides.
    """
    errors = {}
    for link in LINKS:
        ours = probabilities(link, classes, scores, one_score=scores.ndim == 1)
        errors[link] = np.abs(ours - theirs).max()
    errors[_likely(last, scores)] -= _ROUNDING
    best = min(errors, key=errors.__getitem__)
    return best if errors[best] < _TOLERANCE else None
