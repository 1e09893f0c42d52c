"""Checks the arguments with which a model is made."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from decimal import ROUND_UP, Context
from typing import Any

import numpy as np

from ..._core.errors import InputError, MismatchError
from ..._core.limits import whole_number
from ..._inputs.column_names import is_integer, repeated, some_names
from ..._inputs.numbers import to_number
from .encoder import Encoder
from .layout import RowLayout
from .links import is_logit
from .model import Model
from .sample import Truth, without_outliers

_VERSIONS = 4
_MOST_BITS = 24
_LOGIT_TOLERANCE = 0.02  # which is 0.005 in a probability
_PARTS_OF_SPREAD = 50


def round_up(number: float) -> float:
    """Rounds a number up to two digits, for a message."""
    return float(Context(2, ROUND_UP).create_decimal(f"{number:.6g}"))


def usual_tolerance(truth: Truth) -> float:
    """Returns the default tolerance. Scores share it, so the one that varies least sets it."""
    if is_logit(truth.link):
        return _LOGIT_TOLERANCE
    scores = without_outliers(truth.scores.reshape(len(truth.scores), -1))
    spreads, sizes = scores.std(axis=0), np.abs(scores).max(axis=0)
    varying = spreads[spreads > 1e-12 * sizes]
    spread = varying.min() if len(varying) else (sizes.max() or 1) / _PARTS_OF_SPREAD
    return float(spread) / _PARTS_OF_SPREAD


def _check_tolerance(given: Any) -> float | None:
    if given is None:
        return None
    number: float = to_number(given, 0)
    if isinstance(given, bool | str) or not 1e-30 < number < 1e30:
        raise InputError("tolerance must be a number above zero, in the units of a score")
    return number


def _check_after(after: object, cls: type[Model], noise: object, versions: int | None) -> None:
    if not isinstance(after, cls):
        raise InputError(f"after must be the previous {cls.__name__}, not {type(after).__name__}")
    columns = after.encoder._noise.columns
    if noise is not None and noise != bool(columns):
        raise MismatchError("a later version keeps the first one's encoder; leave out noise=")
    if versions is not None and 0 < columns < versions * len(after._versions[0].weights):
        raise MismatchError("only the first version can make room for more; leave out versions=")


@dataclass(frozen=True, eq=False, repr=False)
class ModelOptions:
    bits: int | None
    tolerance: float | None
    ranges: object
    after: Model | None
    versions: int
    has_noise: bool

    @property
    def kept(self) -> Encoder | None:
        """The previous version's encoder."""
        return None if self.after is None else self.after.encoder

    def wanted_tolerance(self, truth: Truth) -> float:
        """Returns the tolerance that was given, or else the usual one, which `bits` can lower."""
        if self.tolerance is not None:
            return self.tolerance
        usual = usual_tolerance(truth)
        spread = float(np.ptp(truth.scores))
        if self.bits is None or spread < usual:
            return usual
        return min(usual, spread / 2.0 ** (self.bits - 1))


def check_options(
    cls: type[Model], bits: Any, tolerance: Any, ranges: Any, after: Any, versions: Any, noise: Any
) -> ModelOptions:
    if bits is not None:
        bits = whole_number(bits, "bits", 2)
        if bits > _MOST_BITS:
            raise InputError(f"bits is at most {_MOST_BITS}")
    if versions is not None:
        versions = whole_number(versions, "versions")
    if not isinstance(noise, bool | np.bool_ | None):
        raise InputError("noise must be True or False; tolerance= sets how much there is")
    has_noise = noise is None or bool(noise)
    if after is not None:
        _check_after(after, cls, noise, versions)
        has_noise = after.encoder._noise.columns > 0
    tolerance = _check_tolerance(tolerance)
    return ModelOptions(bits, tolerance, ranges, after, versions or _VERSIONS, has_noise)


def _is_list(given: object) -> bool:
    return isinstance(given, Iterable) and not isinstance(given, str | bytes | set | dict)


def with_owners(layout: RowLayout, given: Any, names: tuple[str, ...] | None) -> RowLayout:
    """Checks an `owners=` argument, and returns the layout with its inputs owner after owner."""
    listed = list(given) if _is_list(given) else []
    if not listed or not all(map(_is_list, listed)):
        raise InputError("owners must have a list of columns for each owner, by name or position")
    places = {name: at for at, name in enumerate(names or ())}

    def position(column: Any) -> int:
        if is_integer(column) and 0 <= column < layout.width:
            return int(column)
        if isinstance(column, str) and column in places:
            return places[column]
        raise InputError(f"owners lists {column!r}, which is not one of the estimator's columns")

    owners = tuple(tuple(map(position, columns)) for columns in listed)
    if twice := repeated(at for columns in owners for at in columns):
        shown = some_names([names[at] if names else str(at) for at in twice])
        raise InputError(f"owners lists {shown} twice; a column has one owner")
    inputs = {one.position: one for one in layout.inputs}
    for owner, columns in enumerate(owners):
        if inputs.keys().isdisjoint(columns):
            raise InputError(f"owner {owner} has no column that the estimator uses")
    ordered = tuple(inputs.pop(at) for columns in owners for at in columns if at in inputs)
    if inputs:
        raise InputError(
            f"owners gives {next(iter(inputs.values())).label} to nobody; every column that the "
            "estimator uses needs an owner"
        )
    return replace(layout, inputs=ordered, owners=owners)
