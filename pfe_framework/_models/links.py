"""The ways in which classifiers turn scores into probabilities."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .layout import Reals

_TOLERANCE = 1e-4  # an estimator may work in float32
_ROUNDING = 1e-6


def _in_proportion(odds: Reals) -> Reals:
    return np.asarray(odds / odds.sum(axis=-1, keepdims=True))


def _softmax(scores: Reals) -> Reals:
    return _in_proportion(np.exp(scores - scores.max(axis=-1, keepdims=True)))


def _logistic(scores: Reals) -> Reals:
    """Each class against the rest, in proportion."""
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


def probabilities(link: str, scores: Reals, *, one_score: bool) -> Reals:
    """A lone score s stands for the pair (−s, s)."""
    return LINKS[link](np.stack([-scores, scores], axis=-1) if one_score else scores)


def _likely(last: Any, scores: Reals) -> str:
    """The one that an estimator of this kind has by default."""
    if getattr(last, "loss", None) == "modified_huber":
        return "modified-huber"
    is_apart = hasattr(last, "loss") or hasattr(last, "estimators_") or scores.ndim == 1
    return "one-vs-rest" if is_apart or getattr(last, "solver", "") == "liblinear" else "softmax"


def find_link(last: Any, scores: Reals, theirs: Reals) -> str | None:
    """The one that takes an estimator's own scores to its own probabilities, if any does.

    Several do if the sample's classes lie far apart. The kind of estimator then decides.
    """
    errors = {
        link: np.abs(probabilities(link, scores, one_score=scores.ndim == 1) - theirs).max()
        for link in LINKS
    }
    errors[_likely(last, scores)] -= _ROUNDING
    best = min(errors, key=errors.__getitem__)
    return best if errors[best] < _TOLERANCE else None
