"""Holds the formulas that were read from an estimator against its own answers on the sample."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._core.aliases import Flags, Reals
from ..._core.errors import InputError
from ..._inputs.frames import to_plain
from .links import PREDICTIONS, find_link, labels_of
from .sample import Truth
from .trace_estimator import Trace, unwrapped

_SLACK = 1e-5  # an estimator may work in float32


@dataclass(frozen=True, eq=False, repr=False)
class Scores:
    """What the formulas give on the sample, with a column for each score."""

    values: Reals
    sizes: Reals
    """The sum of the sizes of each value's terms."""
    missing: dict[str, Flags]
    """The rows that have no cell in each column of text, by that column's label in messages."""
    degree: int

    @property
    def slack(self) -> Reals:
        return _SLACK * (self.sizes + 1e-9)

    def check_blanks(self, wrong: Flags) -> None:
        """Raises if these rows score otherwise because they have the other kind of blank."""
        if self.missing and np.any(list(self.missing.values()), axis=0)[wrong].all():
            label = max(self.missing, key=lambda one: self.missing[one][wrong].sum())
            raise InputError(
                f"the pipeline treats None and NaN differently in {label}, but an encoder treats "
                "both as missing; replace one with the other, as fillna(np.nan) does, and fit "
                "again"
            )


def _answer(estimator: Any, method: str, rows: Callable[[], Any]) -> Any:
    """Returns what this method of the estimator gives for the sample, or None if it lacks one."""
    if not hasattr(estimator, method):
        return None
    with warnings.catch_warnings(action="ignore"):
        try:
            return getattr(estimator, method)(rows())
        except (ValueError, TypeError) as error:
            raise InputError(
                f"the estimator cannot score this sample, and raises {type(error).__name__}; "
                "give rows of the kind that it was fitted to"
            ) from error


def _differences(theirs: Reals, ours: Scores, link: str | None) -> Flags:
    """Returns the rows on which the estimator's numbers are not this link of our scores."""
    if theirs.size != ours.values.size:
        return np.ones(len(theirs), np.bool_)
    undo: Callable[[Reals], Reals] = np.copy if link is None else PREDICTIONS[link]
    with np.errstate(over="ignore", invalid="ignore"):
        wanted, further = undo(ours.values), undo(ours.values + ours.slack)
        slack = np.abs(further - wanted) + 1e-15 * np.abs(wanted)
        right = np.abs(theirs.reshape(wanted.shape) - wanted) <= slack
    return np.asarray(~right.all(axis=1))


def _not_a_function(name: str, what: str, ours: Scores) -> InputError:
    shape = "linear" if ours.degree == 1 else "quadratic"
    return InputError(
        f"the {what} of this {name} are not one {shape} function for each class or target"
    )


def _regressor(predictions: Reals, trace: Trace, ours: Scores) -> Truth:
    name = type(trace.last).__name__
    links = [trace.link] if trace.link else [None, "log"]
    for link in links:
        if not _differences(predictions, ours, link).any():
            scores = predictions if link is None else ours.values.reshape(predictions.shape)
            return Truth(scores, None, None, None, name, link)
    ours.check_blanks(_differences(predictions, ours, links[0]))
    error = _not_a_function(name, "predictions", ours)
    raise InputError(f"{error}, with or without a known link")


def _classes(last: Any, labels: NDArray[Any], ours: Scores) -> NDArray[Any]:
    """Returns a list of labels, or a pair for each of several outputs."""
    outputs = ours.values.shape[1]
    if labels.ndim == 1:
        return np.array(last.classes_)
    pairs = last.classes_ if isinstance(last.classes_, list) else [[0, 1]] * outputs
    if labels.shape[1] != outputs or {len(pair) for pair in pairs} != {2}:
        raise InputError(
            f"this {type(last).__name__} has several outputs, and some have more than two "
            "classes; make a model for each output"
        )
    return np.array(pairs, labels.dtype)


def _check_labels(name: str, classes: NDArray[Any], labels: NDArray[Any], ours: Scores) -> None:
    """Refuses labels that do not follow from the scores, unless those are too close to tell."""
    values = ours.values
    one_score = classes.ndim == 1 and values.shape[1] == 1
    wrong = labels_of(classes, values[:, 0] if one_score else values, one_score=one_score) != labels
    if one_score or classes.ndim == 2:
        margins = np.abs(values).min(axis=1)
    else:
        margins = np.diff(np.sort(values, axis=1))[:, -1]
    wrong = wrong.reshape(len(labels), -1).any(axis=1) & (margins > 2 * ours.slack.max(axis=1))
    if wrong.any():
        raise InputError(
            f"the predict of this {name} does not choose the class with the highest score, on "
            f"{wrong.sum():,} of the sample's rows; it may have a threshold or a vote of its own, "
            "which a model cannot follow"
        )


def _classifier(whole: Any, rows: Callable[[], Any], last: Any, ours: Scores) -> Truth:
    name = type(last).__name__
    count = ours.values.shape[1]
    labels = np.asarray(to_plain(_answer(whole, "predict", rows)))
    classes = _classes(last, labels, ours)
    is_pairwise = getattr(last, "decision_function_shape", None) == "ovo" and count > 1
    if is_pairwise or count != (1 if classes.shape == (2,) else len(classes)):
        raise _not_a_function(name, "scores", ours)
    scores = ours.values[:, 0] if classes.shape == (2,) else ours.values
    if (theirs := _answer(whole, "decision_function", rows)) is not None:
        theirs = np.asarray(theirs, np.float64)
        wrong = _differences(theirs, ours, None)
        if wrong.any():
            ours.check_blanks(wrong)
            raise _not_a_function(name, "scores", ours)
        scores = theirs.reshape(scores.shape)
    link = None
    if (odds := _answer(whole, "predict_proba", rows)) is not None:
        odds = np.array(odds)[..., 1].T if isinstance(odds, list) else np.asarray(odds)
        link = find_link(last, classes, scores, odds)
        if link is None and theirs is None:  # nothing else vouches for the formulas
            raise InputError(
                f"the probabilities of this {name} are no known link of one score for each class"
            )
    _check_labels(name, classes, labels, ours)
    return Truth(scores, labels, classes, None, name, link)


def truth_of(estimator: Any, trace: Trace, rows: Callable[[], Any], ours: Scores) -> Truth:
    """Returns the estimator's results, if the formulas give them. `rows` copies the sample."""
    whole = unwrapped(estimator)
    if hasattr(trace.last, "classes_"):
        return _classifier(whole, rows, trace.last, ours)
    return _regressor(np.asarray(_answer(whole, "predict", rows), np.float64), trace, ours)
