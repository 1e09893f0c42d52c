"""A fitted estimator and its sample, made ready to be rounded."""

import functools
import importlib.util
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from .._base import frames
from .._base.aliases import Reals
from .._base.errors import InputError
from .._base.extras import require
from .._base.limits import MAX_LENGTH
from .._functional.families.form_inputs import check_dense
from .curves import is_spline
from .encoder import Encoder
from .folding import Folding
from .forms import Dense, Forms, Linear
from .layout import Layout, is_null
from .matching import check_owners, places_in, shared_out
from .options import Options
from .sample import Sample, Source, read_sample
from .tables import NUMERIC, Table
from .terms import NAN, Domain
from .tracing import Trace, input_names
from .verifying import Scores, truth_of

Names = tuple[str, ...] | None

_KNOT_DIGITS = range(2, 9)
_KNOTS_SHARE = 0.02  # of the tolerance, for the rounding of splines' knots


def _has_pandas() -> bool:
    return importlib.util.find_spec("pandas") is not None


def _copy(
    given: Any, table: Table, names: tuple[str, ...] | None, domains: Sequence[Domain]
) -> Any:
    """The sample as the estimator takes it. Steps with `copy=False` write to this."""
    if frames.is_sparse(table.source):
        return table.source.astype(np.float64, copy=True)
    places = table.find(names) if names and table.names else list(range(table.width))
    columns = [
        None if at is None or (not domain.is_used and table.is_nested(at)) else table.column(at)
        for at, domain in zip(places, domains, strict=True)
    ]
    are_numbers = not any(domain.categories for domain in domains) and all(
        column is None or column.dtype.kind in NUMERIC for column in columns
    )
    if frames.is_frame(given) and table.names == names:
        if not _has_pandas():  # the frames of other libraries are immutable
            return given
        if hasattr(given, "iloc") and not are_numbers:
            return given.copy()
    kind = np.float64 if are_numbers or table.is_matrix else object
    array = np.full((table.count, len(columns)), np.nan, kind, order="F")
    for out, column, domain in zip(array.T, columns, domains, strict=True):
        if column is not None:  # otherwise the pipeline drops it
            out[:] = column
        if kind is object and domain.blank is NAN:
            out[list(map(is_null, out))] = np.nan
    if names is None or not _has_pandas():
        return array
    return importlib.import_module("pandas").DataFrame(array, columns=list(names), dtype=kind)


class _Reading:
    """An estimator's formulas, and the layout that they need."""

    def __init__(self, trace: Trace, features: Names, degree: int, owners: object) -> None:
        self.trace, self._degree = trace, degree
        inputs = (
            domain.to_input(features[at] if features else None, at)
            for at, domain in enumerate(trace.domains)
            if domain.is_used
        )
        layout = Layout(tuple(one for one in inputs if one.size), len(trace.domains))
        if not layout.inputs or layout.n > MAX_LENGTH:
            raise InputError(f"a model needs from 1 to 2^20 encoded columns, not {layout.n - 1:,}")
        if degree == 2:
            check_dense(layout.n, "QuadraticModel.from_factors")
        if owners is not None:
            layout = shared_out(layout, check_owners(owners, features, layout.width))
        self.layout = layout
        self.places = {one.position: which for which, one in enumerate(layout.inputs)}

    def fold(self, layout: Layout, places: Mapping[int, int], offsets: Reals) -> Forms:
        folding = Folding(layout, offsets, self.trace.domains, places)
        if self._degree == 1:
            return Linear(folding.linear(self.trace.scores))
        return Dense(folding.quadratic(self.trace.scores))

    def scores(self, sample: Sample) -> Scores:
        """Those of the formulas, before any rounding."""
        offsets = np.where(self.layout.is_flag, 0, sample.seen.offsets())
        forms, origin = self.fold(self.layout, self.places, offsets), np.append(offsets, 0)
        values, sizes, blanks = [], [], []
        inputs = enumerate(self.layout.inputs)
        texts = [i for i, one in inputs if one.is_text and one.may_be_missing]
        for _, reals in sample.blocks():
            z = self.layout.scaled(reals, offsets, 1)
            values.append(forms.scores(z))
            sizes.append(forms.sizes().scores(np.abs(z) + np.abs(origin)))
            blanks.append(reals[:, self.layout.starts[1:][texts] - 1] > 0)
        labels = [self.layout.inputs[i].label for i in texts]
        missing = dict(zip(labels, np.concatenate(blanks).T, strict=True))
        return Scores(np.concatenate(values), np.concatenate(sizes), missing, self._degree)

    def fits(self, kept: Encoder | None) -> bool:
        """Whether an earlier encoder has all of the splines that it needs."""
        splines = {curve for curve in self.layout.curves if curve and is_spline(curve)}
        return kept is None or splines <= set(kept._layout.curves)


def read_estimator(
    estimator: Any, given: Any, degree: int, options: Options, owners: object = None
) -> Source:
    """Reads a fitted estimator, and checks the sample and any earlier encoder against it."""
    require("sklearn.preprocessing", "models", "from_sklearn")
    table, fitted, kept = read_sample(given), input_names(estimator), options.kept
    features = fitted or table.names
    width = len(features) if features else table.width

    def read(knot_digits: int | None) -> _Reading:
        with warnings.catch_warnings(action="ignore"):
            trace = Trace(estimator, width, degree, knot_digits)
        return _Reading(trace, features, degree, owners)

    def gap_of(scores: Scores) -> float:
        return float(np.abs(scores.values - truth.scores.reshape(scores.values.shape)).max())

    exact = reading = read(None)
    scores = exact.scores(sample := Sample(table, exact.layout))
    truth = truth_of(
        estimator, exact.trace, lambda: _copy(given, table, fitted, exact.trace.domains), scores
    )
    truth = replace(truth, features=features)
    if any(curve and is_spline(curve) for curve in exact.layout.curves):
        most_gap = _KNOTS_SHARE * options.wanted_tolerance(truth)
        for rounded in map(read, _KNOT_DIGITS):
            its_sample = Sample(table, rounded.layout)
            its_scores = rounded.scores(its_sample)
            if rounded.fits(kept) and (kept is not None or gap_of(its_scores) <= most_gap):
                reading, sample, scores = rounded, its_sample, its_scores
                break
    places = reading.places
    if kept is not None:
        places = places_in(kept, reading.layout, reading.trace.domains)
        sample = Sample.under(kept, table, reading.layout, places)
    fold = functools.partial(reading.fold, sample.layout, places)
    return Source(sample, truth, fold, Linear if degree == 1 else Dense, gap_of(scores))
