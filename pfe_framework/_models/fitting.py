"""A fitted estimator and its sample, made ready to be rounded."""

import importlib.util
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .._base import frames
from .._base.errors import InputError
from .._base.extras import require
from .._base.limits import MAX_LENGTH
from .._functional.families.form_inputs import check_dense
from .encoder import Encoder
from .folding import Folding
from .layout import Layout, Reals, is_null
from .links import find_link
from .matching import check_owners, places_in, shared_out
from .sample import Sample, Truth, check_encoder, read_sample
from .tables import NUMERIC, Table
from .terms import NAN, Domain
from .tracing import Trace, input_names, unwrapped

_SLACK = 1e-5  # an estimator may work in float32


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


class Fit:
    """Making one reads the estimator, and checks the sample and any earlier encoder against it."""

    def __init__(
        self, estimator: Any, sample: Any, degree: int, encoder: object, owners: object = None
    ) -> None:
        require("sklearn.preprocessing", "models", "from_sklearn")
        kept, table, fitted = check_encoder(encoder), read_sample(sample), input_names(estimator)
        self._degree, features = degree, fitted or table.names
        width = len(features) if features else table.width
        with warnings.catch_warnings(action="ignore"):
            self._trace = trace = Trace(estimator, width, degree)
        inputs = (
            domain.to_input(features[at] if features else None, at)
            for at, domain in enumerate(trace.domains)
            if domain.is_used
        )
        layout = Layout(tuple(one for one in inputs if one.is_number or one.flags), width)
        if not layout.inputs or layout.n > MAX_LENGTH:
            raise InputError(f"a model needs from 1 to 2^20 encoded columns, not {layout.n - 1:,}")
        if degree == 2:
            check_dense(layout.n if kept is None else kept.n, "QuadraticModel.from_factors")
        if owners is not None:
            layout = shared_out(layout, check_owners(owners, features, width))
        self.sample = Sample(table, layout)
        any_encoder = self.sample.encoder(2)  # names a bad cell, before the estimator meets it
        self._places = {one.position: which for which, one in enumerate(layout.inputs)}
        self.truth = self._ask(
            estimator, lambda: _copy(sample, table, fitted, trace.domains), features
        )
        self._check(any_encoder)
        if kept is not None:
            self._places = places_in(kept, layout, trace.domains)
            self.sample = Sample.under(kept, table, layout, self._places)

    def _ask(
        self, estimator: Any, rows: Callable[[], Any], features: tuple[str, ...] | None
    ) -> Truth:
        whole, last = unwrapped(estimator), self._trace.last
        classes = np.array(last.classes_) if hasattr(last, "classes_") else None
        name, labels, link = type(last).__name__, None, None
        with warnings.catch_warnings(action="ignore"):
            try:
                scores = (whole.predict if classes is None else whole.decision_function)(rows())
                if classes is not None:
                    labels = np.asarray(whole.predict(rows()))
                odds = whole.predict_proba(rows()) if hasattr(whole, "predict_proba") else None
            except (ValueError, TypeError) as error:
                raise InputError(
                    f"the estimator cannot score this sample, and raises {type(error).__name__}; "
                    "give rows of the kind that it was fitted to"
                ) from error
        scores, count = np.asarray(scores, np.float64), len(self._trace.scores)
        if (
            scores.size != len(scores) * count
            or (labels is not None and labels.ndim != 1)
            or (getattr(last, "decision_function_shape", None) == "ovo" and count > 1)
        ):
            raise self._unlike(name)
        if odds is not None and labels is not None:
            link = find_link(last, scores, np.asarray(odds))
        return Truth(scores, labels, classes, features, name, link)

    def _unlike(self, name: str) -> InputError:
        shape = "linear" if self._degree == 1 else "quadratic"
        return InputError(
            f"the scores of this {name} are not one {shape} function for each class or target"
        )

    def _check_blanks(self, wrong: Reals) -> None:
        """Of rows that score otherwise, if it is because they have the other kind of blank."""
        layout = self.sample.layout
        texts = [i for i, one in enumerate(layout.inputs) if one.is_text and one.may_be_missing]
        blanks = wrong[:, layout.starts[1:][texts] - 1]
        if blanks.any(axis=1).all():
            label = layout.inputs[texts[blanks.sum(axis=0).argmax()]].label
            raise InputError(
                f"the pipeline treats None and NaN differently in {label}, but an encoder treats "
                "both as missing; replace one with the other, as fillna(np.nan) does, and fit "
                "again"
            )

    def _check(self, encoder: Encoder) -> None:
        """The formulas must give the estimator's own scores on the sample, before any rounding."""
        weights = self.linear(encoder) if self._degree == 1 else self.quadratic(encoder)
        origin = np.abs(np.append(encoder._offsets * encoder._scales, 0))
        for rows, reals in self.sample.blocks():
            z = encoder._scaled(reals)
            ours, sizes = evaluate(weights, z), evaluate(np.abs(weights), np.abs(z) + origin)
            theirs = self.truth.scores[rows].reshape(ours.shape)
            if not (right := np.abs(theirs - ours) <= _SLACK * (sizes + 1e-9)).all():
                self._check_blanks(reals[~right.all(axis=1)])
                raise self._unlike(self.truth.name)

    def linear(self, encoder: Encoder) -> Reals:
        return Folding(encoder, self._trace.domains, self._places).linear(self._trace.scores)

    def quadratic(self, encoder: Encoder) -> Reals:
        return Folding(encoder, self._trace.domains, self._places).quadratic(self._trace.scores)


def evaluate(weights: Any, z: Any) -> Any:
    """Each vector or matrix of weights, on each row."""
    if weights.ndim == 2:
        return z @ weights.T
    return np.stack([((z @ form) * z).sum(axis=-1) for form in weights], axis=-1)
