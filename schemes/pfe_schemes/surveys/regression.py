"""Least squares, from the open groups' totals."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import numpy.typing as npt

import pfe_framework as pfe
from pfe_framework.plugin import counted

from ..parties.names import quoted
from .questions import Questions
from .terms import INTERCEPT, suggestion
from .totals import Totals
from .wording import some_of

Floats = npt.NDArray[np.float64]
_COLLINEAR = 1e-11  # the share of a term's variance that the earlier terms must leave unexplained


@dataclass(frozen=True)
class Regression:
    """A linear regression over the rows of the open groups, on their rounded values."""

    measure: str
    """The measure that is explained."""
    coefficients: dict[str, float]
    """By name: "intercept", each measure, and each category as in "sex=m"."""
    standard_errors: dict[str, float]
    """The usual ones, which take the rows as independent, and as equally noisy."""
    baselines: dict[str, str]
    """For each grouping column, the category with which the others are compared."""
    count: int
    """The number of rows."""
    r_squared: float
    """The share of the measure's variance that is explained; NaN if it has none."""

    def _cells(self) -> list[list[str]]:
        errors = self.standard_errors
        rows = [[term, f"{b:.6g}", f"{errors[term]:.6g}"] for term, b in self.coefficients.items()]
        return [["term", "coefficient", "standard error"], *rows]

    def _summary(self) -> str:
        baselines = (f"; {name} against {quoted(one)}" for name, one in self.baselines.items())
        fit = f"{quoted(self.measure)} over {self.count:,} rows, R² = {self.r_squared:.3f}"
        return fit + "".join(baselines)


def _checked_names(questions: Questions, measure: object, on: object) -> list[str]:
    measures = [one.name for one in questions.measures]
    names: list[Any] = [on] if isinstance(on, str) or not isinstance(on, Iterable) else list(on)
    columns = [*measures, *(one.name for one in questions.groupings)]
    for name, known in [(measure, measures), *((name, columns) for name in names)]:
        if not isinstance(name, str) or name not in known:
            hint = suggestion(str(name), known)
            raise pfe.InputError(
                f"cannot use {quoted(str(name))}. {hint}Choose from {some_of(known)}"
            )
    if len({measure, *names}) <= len(names):
        raise pfe.InputError("a regression can use each column once, on one of its two sides")
    return names


def _moments(
    questions: Questions,
    totals: Sequence[Totals],
    places: Sequence[int],
    marks: npt.NDArray[np.bool_],
) -> tuple[Floats, Floats]:
    """Returns the means, and the sums of the products of deviations, in the measures' own units.

    The categories in `marks` come first, and then these measures. Centring is done in integers, so
    that nothing is lost to cancellation.
    """
    rows = np.array([one.rows for one in totals])
    sums = np.array([[one.sums[a] for a in places] for one in totals])
    products = sum(np.array(one.products, object)[np.ix_(places, places)] for one in totals)
    ones = marks.astype(np.int64)
    within = (ones.T * rows).astype(float) @ ones  # exact, since counts are far below 2⁵³
    across = ones.T @ sums
    raw = np.block([[within.astype(np.int64), across], [across.T, products]]).astype(object)
    total, count = np.concatenate([rows @ ones, sums.sum(axis=0)]).astype(object), int(rows.sum())
    spread = (count * raw - np.outer(total, total)).astype(float) / count

    measures, categories = [questions.measures[a] for a in places], marks.shape[1]
    steps = np.array([1.0] * categories + [float(one.step) for one in measures])
    starts = np.array([0.0] * categories + [float(one.min) for one in measures])
    return starts + steps * total.astype(float) / count, spread * np.outer(steps, steps)


def _swept(spread: Floats, terms: Sequence[str]) -> Floats:
    """Applies the sweep operator to all but the last variable.

    That leaves −(XᵀX)⁻¹, with the coefficients beside it and the residual sum of squares last.
    """
    swept = spread.copy()
    for at, term in enumerate(terms):
        pivot, column = swept[at, at], swept[:, at].copy()
        if pivot <= _COLLINEAR * spread[at, at]:
            why = "follows from the terms before it" if spread[at, at] else "has only one value"
            raise pfe.InputError(
                f"in the open groups, {quoted(term)} {why}, so its effect cannot be told apart; "
                "leave out its column"
            )
        swept -= np.outer(column, column / pivot)
        swept[at, :] = swept[:, at] = column / pivot
        swept[at, at] = -1 / pivot
    return swept


def regress(
    questions: Questions, opened: Mapping[int, Totals], measure: str, on: object
) -> Regression:
    names = _checked_names(questions, measure, on)
    if not opened:
        raise pfe.InputError("no group is open, so there are no rows for a regression")
    every_group = questions.groups
    groups = [every_group[group] for group in opened]
    terms_of, baselines = {name: [name] for name in names}, {}
    marks: dict[str, list[bool]] = {}
    for at, grouping in enumerate(questions.groupings):
        if grouping.name in names:
            seen = {group[at] for group in groups}
            baseline, *others = (one for one in grouping.categories if one in seen)
            # A lone category is kept as a term, which is then refused as having one value.
            own = {grouping.term(one): one for one in others or [baseline]}
            marks |= {term: [group[at] == one for group in groups] for term, one in own.items()}
            baselines[grouping.name], terms_of[grouping.name] = baseline, list(own)
    terms = [term for name in names for term in terms_of[name]]
    count = sum(one.rows for one in opened.values())
    if count <= len(terms) + 1:
        raise pfe.InputError(
            f"{counted(count, 'open row')} are too few for {len(terms) + 1} coefficients and their "
            "errors; leave out a column"
        )

    measures = [one.name for one in questions.measures]
    numeric = [*(name for name in names if name in measures), measure]
    table = np.array(list(marks.values()), np.bool_).reshape(len(marks), len(groups)).T
    places = list(map(measures.index, numeric))
    means, spread = _moments(questions, list(opened.values()), places, table)
    order = list(map([*marks, *numeric].index, [*terms, measure]))
    means, spread = means[order], spread[np.ix_(order, order)]

    swept = _swept(spread, terms)
    inverse, slopes, residual = -swept[:-1, :-1], swept[:-1, -1], max(swept[-1, -1], 0.0)
    coefficients = np.array([means[-1] - slopes @ means[:-1], *slopes])
    factors = np.array([1 / count + means[:-1] @ inverse @ means[:-1], *inverse.diagonal()])
    errors = np.sqrt(factors * residual / (count - len(coefficients)))
    return Regression(
        measure=measure,
        coefficients=dict(zip([INTERCEPT, *terms], coefficients.tolist(), strict=True)),
        standard_errors=dict(zip([INTERCEPT, *terms], errors.tolist(), strict=True)),
        baselines=baselines,
        count=count,
        r_squared=float(1 - residual / spread[-1, -1]) if spread[-1, -1] else math.nan,
    )
