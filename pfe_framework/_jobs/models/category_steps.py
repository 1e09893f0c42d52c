"""Formulas for the steps that treat some cells apart: imputers, and encoders of categories."""

import math
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..._core.aliases import Reals
from ..._core.errors import InputError
from ..._core.extras import require
from ..._inputs.frames import is_null, is_sparse
from .curve_steps import is_binned, remapped
from .formulas import NAN, ONE, Domain, Single, Term, scaled
from .layout import Category

_UNKNOWN = "\0a category that no pipeline knows"


def _key(value: Any) -> Hashable:
    """Returns a value as the tables of terms list it."""
    if is_null(value):
        return None if value is None else NAN
    if type(value).__name__ == "Interval":  # as pandas.cut makes them, and to_csv writes them
        return str(value)
    plain = value.item() if isinstance(value, np.generic) and value.dtype.kind != "M" else value
    if not isinstance(plain, Category) or plain in (math.inf, -math.inf):
        raise InputError(
            f"categories must be text, finite numbers, booleans or intervals, not "
            f"{type(value).__name__}; turn that column into text"
        )
    return plain


def _learn(domain: Domain, cell: Any) -> None:
    if cell is None or cell is NAN:
        domain.blanks.add(cell)
    else:
        domain.categories.setdefault(cell)


def _unscaled(step: Any, term: Term) -> Single:
    """Returns the term if it is a cell as it came or a code for one, which can be compared."""
    if not isinstance(term, Single) or (term.slopes and not term.is_raw):
        raise InputError(
            f"this {type(step).__name__} looks for values among numbers that were scaled or "
            "mixed, which an encoder cannot reproduce; put it before the step that scales or "
            "mixes them"
        )
    return term


def _marks(step: Any) -> set[Hashable]:
    """Returns the values that an imputer takes for missing."""
    marker = step.missing_values
    is_pandas = is_null(marker) and not isinstance(marker, float | None)
    as_floats = _key(marker) is NAN and getattr(step, "strategy", "") in ("mean", "median")
    return {NAN, None} if is_pandas or as_floats else {_key(marker)}


def _marked(step: Any, term: Term, domains: Sequence[Domain]) -> Single | None:
    """Returns the term with each cell listed that the step takes for missing, if it has any."""
    marker = step.missing_values
    if is_null(marker):
        if not isinstance(term, Single):
            return None
        domains[term.source].blanks.add(_key(marker))
        return term
    single = _unscaled(step, term)
    if single.is_raw:
        _learn(domains[single.source], _key(marker))
        return replace(single, table={_key(marker): marker} | single.table)
    return single


def indicators(
    step: Any, terms: Sequence[Term], domains: Sequence[Domain], imputer: Any = None
) -> Iterator[Term]:
    """Yields the outputs of a `MissingIndicator`, alone or in an imputer."""
    marks = _marks(imputer or step)
    for at in step.features_:
        if (term := _marked(step, terms[at], domains)) is None:
            yield scaled(ONE, 0)
            continue
        table = {cell: float(_key(value) in marks) for cell, value in term.table.items()}
        rest = not term.slopes and _key(term.shift) in marks
        yield Single(term.source, table, {}, float(rest), False)


def imputed(step: Any, terms: Sequence[Term], domains: Sequence[Domain]) -> Iterator[Term]:
    """Yields the outputs of a `SimpleImputer`."""
    marks = _marks(step)
    for given, fill in zip(terms, step.statistics_, strict=True):
        if is_null(fill):  # the column was empty, and is dropped
            continue
        if (term := _marked(step, given, domains)) is None:
            yield given
            continue
        table = {cell: fill if _key(v) in marks else v for cell, v in term.table.items()}
        is_filled = not term.slopes and _key(term.shift) in marks
        yield replace(term, table=table, shift=float(fill) if is_filled else term.shift)
    if step.add_indicator:
        yield from indicators(step.indicator_, terms, domains, step)


def filled(term: Term) -> Term:
    """Returns the term of a column that is no longer used, as if an imputer had come after it."""
    if not isinstance(term, Single):
        return term
    return replace(term, table={cell: 0 if is_null(v) else v for cell, v in term.table.items()})


def _widths(step: Any, total: int) -> list[int]:
    """Returns how many columns an encoder makes of each of its own."""
    count = len(step.categories_)
    if not hasattr(step, "drop_idx_"):
        return [total // count] * count
    rare = getattr(step, "infrequent_categories_", [None] * count)
    dropped = [None] * count if step.drop_idx_ is None else step.drop_idx_
    return [
        len(known) - (0 if few is None else len(few) - 1) - (drop is not None)
        for known, few, drop in zip(step.categories_, rare, dropped, strict=True)
    ]


def _outputs(step: Any, *, strict: bool) -> Iterator[Iterator[Reals]]:
    """Yields, column by column, each output's values at every category and at an unknown one.

    The step itself is asked, so that its dropped and infrequent categories need no imitation.
    """
    sizes = [len(known) for known in step.categories_]
    probe = np.full((max(sizes) + 1, len(sizes)), _UNKNOWN, object)
    for column, known in zip(probe.T, step.categories_, strict=True):
        column[: len(known)] = known
        if strict:
            column[len(known) :] = known[0]
    out = step.transform(probe)
    out = out if is_sparse(out) else np.asarray(out, np.float64)
    matrix = require("scipy.sparse", "models", "a model").csc_matrix(out, dtype=np.float64)
    ends = np.cumsum(_widths(step, matrix.shape[1])).tolist()
    for size, start, end in zip(sizes, [0, *ends], ends, strict=False):
        yield (matrix[:, at].toarray()[: size + 1, 0] for at in range(start, end))


def _encoded_bins(term: Single, places: dict[Hashable, int], output: Reals) -> Single:
    """Returns one output of an encoder whose categories are the numbers of a column's bins."""
    return remapped(term, lambda value: float(output[places.get(_key(value), len(places))]))


def encoded(step: Any, terms: Sequence[Term], domains: Sequence[Domain]) -> Iterator[Term]:
    """Yields the outputs of a one-hot, ordinal or target encoder."""
    strict = getattr(step, "handle_unknown", None) == "error"
    tables = [{_key(value): at for at, value in enumerate(known)} for known in step.categories_]
    for given, places, outputs in zip(terms, tables, _outputs(step, strict=strict), strict=True):
        if isinstance(given, Single) and is_binned(given):
            yield from (_encoded_bins(given, places, output) for output in outputs)
            continue
        term = _unscaled(step, given)
        unknown = len(places)
        domain = domains[term.source]
        values = {cell: _key(v) for cell, v in term.table.items()}
        if term.is_raw:
            # An imputer's value gets a flag even if no row has needed it yet, as a refit's may.
            fills = [value for value in values.values() if value is not None and value is not NAN]
            for cell in (*places, *fills):
                _learn(domain, cell)
            values = {cell: cell for cell in (*places, *fills)} | values
        rest = unknown if term.is_raw else places.get(_key(term.shift), unknown)
        cells = list(values)
        rows = np.array([places.get(v, unknown) for v in values.values()], int)
        if strict and rest == unknown:
            domain.narrow(cells[i] for i in np.flatnonzero(rows != unknown))
        elif strict:
            domain.refused.update(cells[i] for i in np.flatnonzero(rows == unknown))
        domain.is_used = True
        for output in outputs:
            shift = 0.0 if strict and rest == unknown else float(output[rest])
            table = {cells[i]: output[rows[i]] for i in np.flatnonzero(output[rows] != shift)}
            yield Single(term.source, table, {}, shift, False)
