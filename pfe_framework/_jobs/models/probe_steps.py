"""Finds out what a step computes by calling it, where its attributes do not say."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ..._core.aliases import Reals
from ..._core.errors import InputError
from .curves import AS_IT_IS, FUNCTIONS, Curve, apply

_CLOSE = 1e-6
_STRIDE = 1024.0  # long, so that a small weight is not lost beside a large intercept
_SIZES = 1e-3, 1, 1e3, 1e6
_AT_ONCE = 1 << 20
_RESPONSES = "decision_function", "predict_joint_log_proba"


class KnownFunction(NamedTuple):
    """The function times·f(x) + plus, where f has this name in `FUNCTIONS`, or else is x itself."""

    name: str | None
    times: float
    plus: float

    @property
    def curve(self) -> Curve:
        return AS_IT_IS if self.name is None else ((self.name,),)


def _function(x: Reals, y: Reals) -> KnownFunction | None:
    for name in (None, *FUNCTIONS):
        values = apply(KnownFunction(name, 1, 0).curve, x)
        known = ~np.isnan(values)
        values, wanted = values[known], y[known]
        least, most, nearest = values.argmin(), values.argmax(), np.abs(values).argmin()
        times = (wanted[most] - wanted[least]) / (values[most] - values[least])
        plus = wanted[nearest] - times * values[nearest]
        close = np.allclose(times * values + plus, wanted, _CLOSE, _CLOSE * abs(times))
        if close and times and not np.isfinite(y[~known]).any():
            return KnownFunction(name, float(times), float(plus))
    return None


def functions_of(transform: Callable[[Reals], Any], width: int) -> list[KnownFunction] | None:
    """Returns the known function that a step applies to each column, or None if there is none."""
    sizes = np.geomspace(1.1e-4, 1e12, 40)
    column = np.concatenate([sizes, -sizes])[:, None]
    x = np.random.default_rng(0).permuted(column.repeat(width, axis=1), axis=0)
    with np.errstate(all="ignore"):
        try:
            y = np.asarray(transform(x.copy()), np.float64).reshape(x.shape)
        except Exception:  # the user's own function may raise anything
            return None
        found = list(map(_function, x.T, y.T))
    return None if None in found else [one for one in found if one]


def _scores(step: Any, x: Reals) -> Reals:
    """Returns a classifier's scores before any link, or a regressor's predictions."""
    name = next((name for name in _RESPONSES if hasattr(step, name)), "predict")
    scores = np.asarray(getattr(step, name)(x), np.float64).reshape(len(x), -1)
    if name == "predict_joint_log_proba" and scores.shape[1] == 2:
        return scores[:, 1:] - scores[:, :1]
    return scores


def _weights(step: Any, width: int) -> tuple[Reals, Reals] | None:
    intercepts = _scores(step, np.zeros((1, width)))[0]
    sizes = np.repeat(_SIZES, 8)[:, None]
    x = np.random.default_rng(0).normal(size=(len(sizes), width)) * sizes
    wanted = _scores(step, x)
    rows = max(_AT_ONCE // width, 1)
    along_axes = [
        _scores(step, np.eye(min(rows, width - start), width, start) * _STRIDE)
        for start in range(0, width, rows)
    ]
    weights = (np.concatenate(along_axes) - intercepts).T / _STRIDE
    doubt = _CLOSE * (np.abs(x) @ np.abs(weights.T) + np.abs(intercepts))
    is_linear = (np.abs(x @ weights.T + intercepts - wanted) <= doubt).all()
    return (weights, intercepts) if is_linear else None


def weights_of(step: Any, width: int) -> tuple[Reals, Reals]:
    """Returns the weights and intercepts of an estimator that is linear, but does not show them."""
    name = type(step).__name__
    if name.endswith(("ThresholdClassifier", "ThresholdClassifierCV")):
        raise InputError(
            f"this {name} has a threshold of its own for its labels; convert the estimator inside "
            "it, and apply that threshold to the probabilities"
        )
    try:
        found = _weights(step, width)
    except (AttributeError, TypeError, ValueError):
        found = None
    if found is None:
        raise InputError(
            f"this {name} has no coef_ and intercept_, and does not act as a linear function of "
            "its columns; give a fitted linear model"
        )
    return found
