"""Follows a fitted scikit-learn estimator, step by step, to formulas for its scores."""

import importlib
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ..._core.aliases import Reals
from ..._core.errors import InputError, ShapeError
from ..._inputs.frames import to_plain
from . import category_steps, curve_steps, probe_steps
from .formulas import ONE, Domain, Mixed, Product, Single, Term, flattened, is_linear, scaled
from .links import TARGET_LINKS

_STEPS = {
    "preprocessing": (
        *("StandardScaler", "MinMaxScaler", "MaxAbsScaler", "RobustScaler", "PolynomialFeatures"),
        *("OneHotEncoder", "OrdinalEncoder", "TargetEncoder"),
        *("KBinsDiscretizer", "Binarizer", "SplineTransformer", "FunctionTransformer"),
    ),
    "impute": ("SimpleImputer", "MissingIndicator"),
    "decomposition": ("PCA", "IncrementalPCA", "TruncatedSVD"),
    "feature_selection": ("SelectorMixin",),
}


def _is(step: Any, module: str, *names: str) -> bool:
    found = importlib.import_module(f"sklearn.{module}")
    return isinstance(step, tuple(getattr(found, name) for name in names))


def _is_idle(step: Any) -> bool:
    return step is None or (isinstance(step, str) and step == "passthrough")


def _dense(matrix: Any) -> Reals:
    return np.asarray(to_plain(matrix), np.float64)


def unwrapped(step: Any) -> Any:
    """Returns the estimator that a search chose or that was frozen, or else the step itself."""
    name = type(step).__name__
    if hasattr(step, "best_estimator_"):
        return unwrapped(step.best_estimator_)
    if hasattr(step, "refit") and hasattr(step, "estimator") and name.endswith("SearchCV"):
        raise InputError(f"the {name} has no best_estimator_; fit it, with refit=True")
    return unwrapped(step.estimator) if name == "FrozenEstimator" else step


def input_names(estimator: Any) -> tuple[str, ...] | None:
    """Returns the names of the columns to which the estimator was fitted."""
    step = unwrapped(estimator)
    if hasattr(step, "steps"):
        return next((input_names(one) for _, one in step.steps if not _is_idle(one)), None)
    names = getattr(step, "feature_names_in_", None)
    if names is None and hasattr(step, "regressor_"):
        return input_names(step.regressor_)
    return None if names is None else tuple(map(str, names))


def _has_plain_weights(step: Any) -> bool:
    """Whether `coef_` and `intercept_` apply to the columns as they are, and not centred."""
    centres = _is(step, "cross_decomposition", "PLSRegression", "PLSCanonical", "CCA")
    return hasattr(step, "coef_") and hasattr(step, "intercept_") and not centres


def _line(step: Any) -> tuple[Any, Any] | None:
    """Returns what a scaler multiplies by and then adds, or None for another step."""
    if _is(step, "preprocessing", "MinMaxScaler"):
        return step.scale_, step.min_
    if _is(step, "preprocessing", "MaxAbsScaler"):
        centre, spread = 0, step.scale_
    elif _is(step, "preprocessing", "StandardScaler"):
        centre = step.mean_ if step.with_mean else 0
        spread = step.scale_ if step.with_std else 1
    elif _is(step, "preprocessing", "RobustScaler"):
        centre = step.center_ if step.with_centering else 0
        spread = step.scale_ if step.with_scaling else 1
    else:
        return None
    return 1 / _dense(spread), -_dense(centre) / spread


def _projection(step: Any) -> tuple[Reals, Reals] | None:
    """Returns the matrix and the shift of a step that mixes its columns, or None for another."""
    if _is(step, "decomposition", "TruncatedSVD"):
        return _dense(step.components_), np.zeros(len(step.components_))
    if not _is(step, "decomposition", "PCA", "IncrementalPCA"):
        return None
    matrix = _dense(step.components_)
    if step.whiten:
        spread = np.sqrt(step.explained_variance_)
        matrix = matrix / np.maximum(spread, np.finfo(spread.dtype).eps)[:, None]
    return matrix, -matrix @ _dense(step.mean_)


def _chosen(step: Any, columns: Any, width: int) -> list[int]:
    """Returns the positions of one transformer's columns in a `ColumnTransformer`."""
    places = {name: at for at, name in enumerate(getattr(step, "feature_names_in_", ()))}
    if isinstance(columns, slice):
        if isinstance(columns.start, str) or isinstance(columns.stop, str):
            stop = None if columns.stop is None else places[columns.stop] + 1
            columns = slice(places.get(columns.start), stop)
        return list(range(width)[columns])
    listed = [columns] if isinstance(columns, str) or not np.iterable(columns) else list(columns)
    if listed and all(isinstance(one, bool | np.bool_) for one in listed):
        return list(np.flatnonzero(listed))
    return [places[one] if isinstance(one, str) else range(width)[one] for one in listed]


class Trace:
    """An estimator's formulas: `scores` has a term for each score, and `domains` the cells taken.

    With `digits`, the knots of splines are rounded, and so are scalers that come before a curve.
    """

    def __init__(self, estimator: Any, width: int, degree: int, digits: int | None) -> None:
        self._degree, self._digits = degree, digits
        self.link: str | None = None
        """What a step applies to a regressor's targets, if it is not linear."""
        self.domains = [Domain() for _ in range(width)]
        self._inputs: list[Term] = [Single.input(source) for source in range(width)]
        self._unselected: list[Term] = []
        self.last: Any = None
        """The estimator at the end."""
        self.scores = self._score(estimator, self._inputs)
        self._use(self._unselected)

    def _use(self, terms: Sequence[Term]) -> None:
        for term in terms:
            if isinstance(term, Single):
                self.domains[term.source].use(term)

    def _mixed(self, terms: Sequence[Term], matrix: Reals, shift: Any) -> list[Term]:
        self._use(terms)
        listed, weights, shifts = flattened(terms, matrix)
        parts = tuple(listed)
        return [Mixed(parts, *row) for row in zip(weights, shifts + shift, strict=True)]

    def _check_fit(self, step: Any, terms: Sequence[Term], width: int | None = None) -> None:
        width = width or getattr(step, "n_features_in_", None)
        if width is None:
            raise InputError(f"the {type(step).__name__} is not fitted")
        if width != len(terms):
            raise ShapeError(
                f"sample must have the shape (m, {width}), not (m, {len(terms)})"
                if terms is self._inputs
                else f"the {type(step).__name__} takes {width} columns, but gets {len(terms)}"
            )

    def _check_quadratic(self, step: Any, terms: Sequence[Term]) -> None:
        name = type(step).__name__
        if self._degree < 2:
            raise InputError(f"{name} is not linear; use QuadraticModel")
        if not all(map(is_linear, terms)):
            raise InputError(f"{name} multiplies products, and a degree above 2 cannot be scored")
        self._use(terms)

    def _score(self, estimator: Any, terms: list[Term]) -> list[Term]:
        step = unwrapped(estimator)
        if hasattr(step, "steps"):
            for _, one in step.steps[:-1]:
                terms = self._transform(one, terms)
            return self._score(step.steps[-1][1], terms)
        if _is(step, "feature_selection", "RFE"):
            kept = self._transform(step, terms)
            return self._score(step.estimator_, kept)
        if _is(step, "compose", "TransformedTargetRegressor"):
            self._check_fit(step, terms)
            scores = self._untransformed(step, self._score(step.regressor_, terms))
        elif _is(step, "calibration", "CalibratedClassifierCV"):
            self._check_fit(step, terms)
            scores = self._calibrated(step, terms)
        elif _is(step, "multiclass", "OneVsRestClassifier") or _is(
            step, "multioutput", "MultiOutputRegressor", "MultiOutputClassifier"
        ):
            self._check_fit(step, terms)
            scores = [score for one in step.estimators_ for score in self._score(one, terms)]
        elif _is(step, "discriminant_analysis", "QuadraticDiscriminantAnalysis"):
            scores = self._discriminants(step, terms)
        elif _has_plain_weights(step):
            weights = np.atleast_2d(_dense(step.coef_))
            self._check_fit(step, terms, weights.shape[1])
            scores = self._mixed(terms, weights, _dense(step.intercept_).reshape(-1))
        else:
            self._check_fit(step, terms)
            scores = self._mixed(terms, *probe_steps.weights_of(step, len(terms)))
        self.last = step
        return scores

    def _untransformed(self, step: Any, scores: list[Term]) -> list[Term]:
        """Undoes the rescaling of the targets, and notes any function that was applied first."""
        found = probe_steps.functions_of(step.transformer_.transform, len(scores))
        names = {one.name for one in found or ()}
        if found is None or len(names) > 1 or names - TARGET_LINKS:
            raise InputError(
                f"this {type(step).__name__} transforms its targets in a way that a model cannot "
                "undo; use a scaler, a logarithm, a square root or a logit"
            )
        self.link = found[0].name or self.link
        pairs = zip(scores, found, strict=True)
        return [scaled(score, 1 / one.times, -one.plus / one.times) for score, one in pairs]

    def _calibrated(self, step: Any, terms: list[Term]) -> list[Term]:
        """Returns the logits of the calibrated probabilities."""
        first, *others = step.calibrated_classifiers_
        name = type(step).__name__
        if step.method not in ("sigmoid", "temperature"):
            raise InputError(
                f"this {name} uses the method {step.method!r}, which is no known link; "
                'use "sigmoid"'
            )
        if others:
            raise InputError(
                f"this {name} averages the probabilities of {len(others) + 1} models, which no "
                "linear function does; fit it with ensemble=False"
            )
        scores = self._score(first.estimator, terms)
        if step.method == "temperature":
            return [scaled(score, float(first.calibrators[0].beta_)) for score in scores]
        pairs = zip(scores, first.calibrators, strict=True)
        return [scaled(score, -float(one.a_), -float(one.b_)) for score, one in pairs]

    def _discriminants(self, step: Any, terms: list[Term]) -> list[Term]:
        """Returns each class's log prior − ½·log det Σ − ½·(squared distance from its mean)."""
        self._check_fit(step, terms)
        self._check_quadratic(step, terms)
        scores: list[Term] = []
        for axes, variances, mean, prior in zip(
            step.rotations_, step.scalings_, step.means_, step.priors_, strict=True
        ):
            whitening = (_dense(axes) / np.sqrt(variances)).T
            squares = [Product(t, t) for t in self._mixed(terms, whitening, -whitening @ mean)]
            constant = np.log(prior) - np.log(variances).sum() / 2
            scores += self._mixed(squares, np.full((1, len(squares)), -0.5), constant)
        return self._mixed(scores, np.array([[-1.0, 1.0]]), 0) if len(scores) == 2 else scores

    def _products(self, step: Any, terms: list[Term]) -> Iterator[Term]:
        if (degree := int(step.powers_.sum(axis=1).max())) > 2:
            raise InputError(f"PolynomialFeatures of degree {degree} cannot be scored; 2 can")
        if degree == 2:
            self._check_quadratic(step, terms)
        for powers in step.powers_:
            factors = [terms[at] for at in np.flatnonzero(powers) for _ in range(powers[at])]
            if len(factors) == 2:
                yield Product(*factors)
            else:
                yield factors[0] if factors else ONE

    def _branches(self, step: Any, terms: list[Term]) -> Iterator[Term]:
        """Yields the outputs of a `ColumnTransformer` or a `FeatureUnion`."""
        if hasattr(step, "transformer_list"):
            branches = [(*branch, slice(None)) for branch in step.transformer_list]
        else:
            self._check_fit(step, terms)
            branches = step.transformers_
        for name, one, columns in branches:
            chosen = [terms[at] for at in _chosen(step, columns, len(terms))]
            if chosen and not (isinstance(one, str) and one == "drop"):
                weight = (step.transformer_weights or {}).get(name)
                made = self._transform(one, chosen)
                yield from made if weight is None else (scaled(term, weight) for term in made)

    def _transform(self, given: Any, terms: list[Term]) -> list[Term]:
        step = unwrapped(given)
        name = type(step).__name__
        if _is_idle(step) or (_is(step, "preprocessing", "FunctionTransformer") and not step.func):
            return terms
        if hasattr(step, "steps"):
            for _, one in step.steps:
                terms = self._transform(one, terms)
            return terms
        if _is(step, "compose", "ColumnTransformer") or _is(step, "pipeline", "FeatureUnion"):
            return list(self._branches(step, terms))
        if not any(_is(step, module, *names) for module, names in _STEPS.items()):
            raise InputError(
                f"the step {name} cannot be expressed as weights on encoded columns; "
                "apply it to the data yourself, before the pipeline"
            )
        if _is(step, "preprocessing", "FunctionTransformer"):
            return curve_steps.functions(step, terms, self._digits)
        self._check_fit(step, terms)
        if getattr(step, "clip", False):
            raise InputError(f"a {name} with clip=True is not linear; fit it with clip=False")
        if (line := _line(step)) is not None:
            times, plus = (np.broadcast_to(values, len(terms)).tolist() for values in line)
            return list(map(scaled, terms, times, plus))
        if (projection := _projection(step)) is not None:
            return self._mixed(terms, *projection)
        if _is(step, "feature_selection", "SelectorMixin"):
            # The others stay in the encoder: it must not show the choice, which a refit may change.
            kept = step.get_support()
            self._unselected += [terms[at] for at in np.flatnonzero(~kept)]
            return [terms[at] for at in np.flatnonzero(kept)]
        if _is(step, "preprocessing", "PolynomialFeatures"):
            return list(self._products(step, terms))
        if _is(step, "preprocessing", "KBinsDiscretizer"):
            return list(curve_steps.bins(step, terms))
        if _is(step, "preprocessing", "Binarizer"):
            return curve_steps.binarized(step, terms)
        if _is(step, "preprocessing", "SplineTransformer"):
            return list(curve_steps.splines(step, terms, self._digits))
        if _is(step, "impute", "MissingIndicator"):
            return list(category_steps.indicators(step, terms, self.domains))
        if _is(step, "impute", "SimpleImputer"):
            self._unselected = list(map(category_steps.filled, self._unselected))
            return list(category_steps.imputed(step, terms, self.domains))
        return list(category_steps.encoded(step, terms, self.domains))
