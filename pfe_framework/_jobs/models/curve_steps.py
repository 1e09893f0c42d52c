"""Formulas for the steps that put one number into bins, or through a spline or a logarithm."""

import copy
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from ..._core.aliases import Reals
from ..._core.errors import InputError
from .curves import Curve, Operation, apply, is_step, pieces, spans
from .formulas import ONE, Single, Term, as_number, scaled
from .probe_steps import functions_of

_POWERS = {"sqrt": 0.5, "abs": 1, "square": 2}
_TIE = 1e-13  # an edge is lowered by this share, since we round a scaler's result differently


def _one_number(step: Any, term: Term) -> Single:
    if not isinstance(term, Single) or len(term.slopes) > 1:
        raise InputError(
            f"this {type(step).__name__} comes after a step that mixes numbers, which an encoder "
            "cannot reproduce; apply it to single columns, before that step"
        )
    return term


def _rounded_line(slope: float, shift: float, digits: int | None) -> Operation:
    """Returns a scaler's line, rounded since its numbers are often real people's values."""
    if digits is None:
        return "line", float(slope), float(shift)
    # Upwards, so that a root or a logarithm stays defined at the least of the sample's numbers.
    rounded = float(f"{slope:.{digits}g}")
    unit = 10.0 ** (math.ceil(math.log10(max(abs(shift), 1))) - digits)
    return "line", rounded, math.ceil(shift * rounded / slope / unit) * unit + 0.0


def _through(term: Single, operations: Curve, digits: int | None) -> Single:
    """Returns the term, followed by these operations."""
    table = {cell: float(apply(operations, as_number(v))) for cell, v in term.table.items()}
    if not term.slopes:
        return Single(term.source, table, {}, float(apply(operations, term.shift)), False)
    ((curve, slope),) = term.slopes.items()
    if is_step(operations):  # the edge moves instead, so that the scaler's numbers do not show
        edge = (operations[-1][1] - term.shift) / abs(slope)
        operations = (("step", edge),) if slope > 0 else (("line", -1.0, 0.0), ("step", edge))
    elif (slope, term.shift) != (1, 0):
        curve = *curve, _rounded_line(slope, term.shift, digits)
    return Single(term.source, table, {curve + operations: 1}, 0, False)


def _bent(term: Single, curve: Curve, digits: int | None) -> Single:
    """Returns a function of the term. Where a scaler's factor can go into the weights, it does."""
    ((name,),) = curve
    size = abs(next(iter(term.slopes.values()), 1))
    if digits is None or name not in ("log", *_POWERS):
        return _through(term, curve, digits)
    signs = {own: math.copysign(1, slope) for own, slope in term.slopes.items()}
    bent = _through(replace(term.scaled(1 / size, 0), slopes=signs), curve, digits)
    if name == "log":
        return bent.scaled(1, math.log(size))
    return bent.scaled(size ** _POWERS[name], 0)


def functions(step: Any, terms: Sequence[Term], digits: int | None) -> list[Term]:
    """Returns the outputs of a `FunctionTransformer`."""
    found = functions_of(lambda x: step.func(x, **(step.kw_args or {})), len(terms))
    if found is None:
        raise InputError(
            f"the step {type(step).__name__} applies a function that an encoder does not know. It "
            "knows log, log1p, sqrt, square, abs and logit, of one column at a time; apply others "
            "to the data yourself, before the pipeline"
        )
    made = []
    for term, one in zip(terms, found, strict=True):
        bent = _bent(_one_number(step, term), one.curve, digits) if one.curve else term
        made.append(scaled(bent, one.times, one.plus))
    return made


def _bin_number(term: Single, edges: Sequence[float]) -> Single:
    """Returns the term that counts the edges at or below this term's value."""
    steps = []
    for edge in map(float, edges):
        margin = 0 if term.is_raw else _TIE * (abs(edge) + abs(term.shift))
        steps.append(_through(term, (("step", edge - margin),), None))
    unless_missing = {cell: 0 * as_number(value) for cell, value in term.table.items()}
    table = {
        cell: sum((one.table[cell] for one in steps), zero) for cell, zero in unless_missing.items()
    }
    slopes = {curve: 1.0 for one in steps for curve in one.slopes}
    return Single(term.source, table, slopes, sum(one.shift for one in steps), False)


def is_binned(term: Single) -> bool:
    """Whether the term has one value in each of some bins."""
    return bool(term.slopes) and all(map(is_step, term.slopes))


def remapped(term: Single, function: Callable[[float], float]) -> Single:
    """Returns a function of a term that is constant, or binned with its edges in rising order."""
    levels = [function(level) for level in accumulate(term.slopes.values(), initial=term.shift)]
    rises = zip(term.slopes, pairwise(levels), strict=True)
    slopes = {curve: after - before for curve, (before, after) in rises}
    numbers = {cell: as_number(value) for cell, value in term.table.items()}
    table = {cell: n if math.isnan(n) else function(n) for cell, n in numbers.items()}
    return Single(term.source, table, slopes, levels[0], False)


def bins(step: Any, terms: Sequence[Term]) -> Iterator[Term]:
    """Yields a `KBinsDiscretizer`'s outputs, without the outermost edges, which change nothing."""
    for term, edges in zip(terms, step.bin_edges_, strict=True):
        number = _bin_number(_one_number(step, term), edges[1:-1])
        if step.encode == "ordinal":
            yield number
        else:
            yield from (remapped(number, float(i).__eq__) for i in range(len(edges) - 1))


def binarized(step: Any, terms: Sequence[Term]) -> list[Term]:
    """Returns a `Binarizer`'s outputs, which are 0 where −x is at least −threshold, and else 1."""
    flipped = (_one_number(step, term).scaled(-1, 0) for term in terms)
    return [_bin_number(term, [-step.threshold]).scaled(-1, 1) for term in flipped]


def _rounded_knots(knots: Reals, degree: int, digits: int | None) -> Reals:
    """Returns a spline's knots, rounded since the outer ones are often real people's values."""
    span = knots[-degree - 1] - knots[degree]
    if digits is None or not span:
        return knots
    return np.round(knots, digits - 1 - math.floor(math.log10(span)))


def _spline_curves(step: Any, column: int) -> list[Curve]:
    """Returns one column's outputs, as the polynomials that pass through the step's own values."""
    knots, degree = step.bsplines_[column].t, step.degree
    breaks = np.unique(knots[degree : len(knots) - degree])
    if len(breaks) < 2:
        return []
    origins, units = spans(breaks)
    arguments = np.tile(np.linspace(0.1, 0.9, degree + 2), (len(origins), 1))
    arguments[0] *= -1
    x = (origins[:, None] + units[:, None] * arguments).reshape(-1, 1)
    outputs = np.hsplit(step.transform(x.repeat(len(step.bsplines_), axis=1)), len(step.bsplines_))
    values = outputs[column].reshape(*arguments.shape, -1)
    fit = np.polynomial.polynomial.polyfit
    fitted = np.array([fit(at, some, degree) for at, some in zip(arguments, values, strict=True)])
    fitted = fitted.round(9) + 0.0
    before: Curve = ()
    if step.extrapolation == "periodic":
        before = (("wrap", float(breaks[0]), float(breaks[-1] - breaks[0])),)
    return [(*before, pieces(breaks, fitted[:, :, i])) for i in range(fitted.shape[2])]


def splines(given: Any, terms: Sequence[Term], digits: int | None) -> Iterator[Term]:
    """Yields the outputs of a `SplineTransformer`."""
    step = copy.deepcopy(given).set_output(transform="default")
    step.sparse_output = False
    if step.extrapolation == "error":
        step.extrapolation = "constant"
    for spline in step.bsplines_:
        spline.t = _rounded_knots(np.asarray(spline.t), step.degree, digits)
    for column, term in enumerate(terms):
        curves = _spline_curves(step, column)
        if not curves:  # the column was constant
            yield from [scaled(ONE, 0)] * (step.n_features_out_ // len(terms))
        for curve in curves:
            made = _through(_one_number(step, term), curve, digits)
            if getattr(step, "handle_missing", None) == "zeros":
                table = {cell: np.nan_to_num(value) for cell, value in made.table.items()}
                made = replace(made, table=table)
            yield made
