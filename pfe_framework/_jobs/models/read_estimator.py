"""Reads a fitted estimator and its sample, and gives the exact weights that are to be rounded."""

import contextlib
import functools
import importlib.util
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..._core.aliases import Reals
from ..._core.errors import InputError
from ..._core.extras import require
from ..._core.limits import MAX_LENGTH
from ..._functional.families.form_inputs import check_dense
from ..._inputs import frames
from . import curve_error, ranges
from .cell_reader import EncodingError
from .curves import Curve, is_rounded
from .earlier_encoder import places_in
from .formulas import NAN, Domain, Folding
from .given_table import GivenTable
from .layout import RowLayout
from .options import ModelOptions, with_owners
from .precision import WIDEST_HEADROOM
from .sample import ModelSample, ModelSource, Truth, read_sample
from .score_forms import DenseForms, Forms, LinearForms
from .trace_estimator import Trace, input_names
from .verify_formulas import Scores, truth_of

Names = tuple[str, ...] | None

_DIGITS = range(2, 12)
_ROUNDING_SHARE = 0.02  # of the tolerance, for the rounding of knots and scalers


def _has_pandas() -> bool:
    return importlib.util.find_spec("pandas") is not None


def _copy(given: Any, table: GivenTable, names: Names, domains: Sequence[Domain]) -> Any:
    """Returns the sample as the estimator takes it. Steps with `copy=False` write to this."""
    if frames.is_sparse(table.source):
        return table.source.astype(np.float64, copy=True)
    places = table.find(names) or range(table.width)
    columns = [
        None if at is None or (not domain.is_used and table.is_nested(at)) else table.column(at)
        for at, domain in zip(places, domains, strict=True)
    ]
    are_numbers = not any(domain.categories for domain in domains) and all(
        column is None or column.dtype.kind in frames.NUMERIC for column in columns
    )
    if frames.is_frame(given) and table.names == names:
        if not _has_pandas():  # the frames of other libraries are immutable
            return given
        if frames.is_pandas(given) and not are_numbers:
            return given.copy()
    kind = np.float64 if are_numbers or table.is_matrix else object
    array = np.full((table.count, len(columns)), np.nan, kind, order="F")
    for out, column, domain in zip(array.T, columns, domains, strict=True):
        if column is not None:  # otherwise the pipeline drops it
            out[:] = column
        if kind is object and domain.blank is NAN:
            out[list(map(frames.is_null, out))] = np.nan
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
        layout = RowLayout(tuple(one for one in inputs if one.size), len(trace.domains))
        if not layout.inputs or layout.n > MAX_LENGTH:
            raise InputError(f"a model needs from 1 to 2^20 encoded columns, not {layout.n - 1:,}")
        if degree == 2:
            check_dense(layout.n, "QuadraticModel.from_factors")
        if owners is not None:
            layout = with_owners(layout, owners, features)
        self.layout = layout
        self.places = {one.position: which for which, one in enumerate(layout.inputs)}

    def fold(self, layout: RowLayout, places: Mapping[int, int], offsets: Reals) -> Forms:
        folding = Folding(layout, offsets, self.trace.domains, places)
        if self._degree == 1:
            return LinearForms(folding.linear(self.trace.scores))
        return DenseForms(folding.quadratic(self.trace.scores))

    def scores(self, sample: ModelSample) -> Scores:
        """Returns the formulas' scores on the sample, before any rounding."""
        formulas = self.formulas(sample)
        forms, offsets = formulas.forms, formulas.offsets
        origin = np.append(offsets, 0)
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

    def formulas(self, sample: ModelSample) -> curve_error.Formulas:
        offsets = np.where(self.layout.is_flag, 0, sample.seen.offsets())
        _, reals = next(sample.blocks())
        forms = self.fold(self.layout, self.places, offsets)
        return curve_error.Formulas(self.layout, offsets, forms, reals[0])

    @property
    def rounded_curves(self) -> set[Curve]:
        return {curve for curve in self.layout.curves if curve and is_rounded(curve)}


def _gap_on_sample(scores: Scores, truth: Truth) -> float:
    return float(np.abs(scores.values - truth.scores.reshape(scores.values.shape)).max())


def _accepted(
    probes: Mapping[int, Reals], reading: _Reading, sample: ModelSample, options: ModelOptions
) -> dict[int, Reals]:
    """Returns those of the probes that the encoder may take, whichever ranges it comes to have."""
    layout, places, kept = reading.layout, reading.places, options.kept
    if kept is not None and kept._limits is not None:
        with warnings.catch_warnings(action="ignore"):  # the caller gives them, once
            places = places_in(kept, layout, reading.trace.domains)
        layout, limits = kept._layout, kept._limits
    else:
        limits = ranges.widened(sample.seen, layout, WIDEST_HEADROOM)
        limits = limits.joined(ranges.asked_for(options.ranges, layout))
    return {
        at: curve_error.accepted(cells, layout, places[at], limits) for at, cells in probes.items()
    }


def _roughest(
    read: Callable[[int], _Reading],
    exact: _Reading,
    table: GivenTable,
    truth: Truth,
    options: ModelOptions,
) -> tuple[_Reading, float] | None:
    """Returns the reading with the fewest digits that will do, and what they cost a score."""
    kept = options.kept
    probes = curve_error.probes(table, exact.layout)
    formulas = exact.formulas(ModelSample(table, exact.layout))
    most = _ROUNDING_SHARE * options.wanted_tolerance(truth)
    for rounded in map(read, _DIGITS):
        if kept is not None and not rounded.rounded_curves <= set(kept._layout.curves):
            continue
        with contextlib.suppress(EncodingError):  # a logarithm may lose one of the sample's numbers
            sample = ModelSample(table, rounded.layout)
            cells = _accepted(probes, rounded, sample, options)
            cells = {at: curve_error.defined(some, exact.layout, at) for at, some in cells.items()}
            gap = curve_error.largest_gap(formulas, rounded.formulas(sample), cells)
            gap = max(gap, _gap_on_sample(rounded.scores(sample), truth))
            if kept is not None or gap <= most:
                return rounded, gap
    return None


def read_estimator(
    estimator: Any, given: Any, degree: int, options: ModelOptions, owners: object = None
) -> ModelSource:
    """Reads a fitted estimator, and checks the sample and any earlier encoder against it."""
    require("sklearn.preprocessing", "models", "from_sklearn")
    table = read_sample(given)
    fitted = input_names(estimator)
    features = fitted or table.names
    width = len(features) if features else table.width

    def read(digits: int | None) -> _Reading:
        with warnings.catch_warnings(action="ignore"):
            trace = Trace(estimator, width, degree, digits)
        return _Reading(trace, features, degree, owners)

    exact = reading = read(None)
    sample = ModelSample(table, exact.layout)
    scores = exact.scores(sample)
    truth = truth_of(
        estimator, exact.trace, lambda: _copy(given, table, fitted, exact.trace.domains), scores
    )
    truth = replace(truth, features=features)
    gap = _gap_on_sample(scores, truth)
    found = _roughest(read, exact, table, truth, options) if exact.rounded_curves else None
    if found is not None:
        reading, gap = found
        sample = ModelSample(table, reading.layout)
    places = reading.places
    if options.kept is None and reading.rounded_curves:
        curve_error.check_hides_extremes(table, reading.layout)
    if options.kept is not None:
        places = places_in(options.kept, reading.layout, reading.trace.domains)
        sample = ModelSample.under(options.kept, table, reading.layout, places)
    fold = functools.partial(reading.fold, sample.layout, places)
    return ModelSource(sample, truth, fold, LinearForms if degree == 1 else DenseForms, gap)
