"""Refuses labelled inputs that would meet by position, where their labels say otherwise.

Two inputs may have different labels, as x and y of a form often do. The same labels in another
order are a mistake, and would give a wrong result in silence.
"""

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any

from .._core.errors import MismatchError
from . import frames
from .column_names import check_same_columns, fold
from .numbers import column_names

Labels = Sequence[Hashable] | None


def _columns(values: Any) -> Iterator[Sequence[Hashable]]:
    """Yields the labels of the last axis: a table's, or those of each labelled entry of a list."""
    if frames.holds_rows(values):
        for entry in values:
            yield from _columns(entry)
    elif frames.is_pandas(values):
        yield list(frames.labels_by_place(values).values())
    elif names := column_names(values):
        yield names


def check_same_order(first: Labels, second: Labels, owners: tuple[str, str]) -> None:
    """Refuses the same column labels in another order."""
    if first is None or second is None or first == second:
        return
    a, b = (tuple(map(str, labels)) for labels in (first, second))
    if Counter(map(fold, a)) == Counter(map(fold, b)):
        check_same_columns(a, b, owners)


def _check_same_rows(first: Any, second: Any, owners: tuple[str, str]) -> None:
    if first is None or second is None or len(first) != len(second) or first.equals(second):
        return
    a, b = first.tolist(), second.tolist()
    if a != b and Counter(a) == Counter(b):
        raise MismatchError(
            f"the rows of {owners[0]} and of {owners[1]} have the same index in different orders, "
            "but rows are matched by position; sort both the same way, or reset an index"
        )


def _check_columns(inputs: Mapping[str, object]) -> None:
    seen: dict[str, Sequence[Hashable]] = {}
    for name, values in inputs.items():
        for labels in _columns(values):
            for owner, earlier in seen.items():
                later = f"later rows of {name}" if owner == name else f"table {name}"
                check_same_order(earlier, labels, (f"table {owner}", later))
            seen.setdefault(name, labels)


def check_aligned(inputs: Mapping[str, object]) -> None:
    """Checks the inputs of one call, given by name, whose rows and columns meet by position."""
    _check_columns(inputs)
    (first, x), *others = inputs.items()
    for name, values in others:
        _check_same_rows(frames.row_index(x), frames.row_index(values), (first, name))


def check_given_names(inputs: Sequence[object], columns: Labels, ids: Any) -> None:
    """Refuses `columns=` or `ids=` that list a data frame's own labels in another order.

    These arguments only name the input. They never pick from it or reorder it.
    """
    for values in inputs:
        for labels in _columns(values) if columns else ():
            check_same_order(columns, labels, ("argument columns", "table"))
        if frames.is_pandas(ids):
            _check_same_rows(frames.row_index(values), ids.index, ("the table", "the ids"))


def _check_index(first: Any, second: Any, owners: tuple[str, str]) -> None:
    """Refuses an index of the first table that lists the second one's columns in another order."""
    if (index := frames.row_index(first)) is not None:
        check_same_order(index.tolist(), next(_columns(second), None), owners)


def check_square(forms: Any) -> None:
    """Checks a matrix or a list of them, whose rows go with x and whose columns go with y."""
    _check_columns({"F": forms})
    for form in forms if isinstance(forms, list | tuple) else [forms]:
        _check_index(form, form, ("index of F", "table F"))


def check_factors(p: object, d: object, q: object) -> None:
    """Checks the factors of Pᵀ·diag(d)·Q, whose rows go with the columns of D."""
    check_aligned({"P": p, "Q": q})
    _check_columns({"D": d})
    _check_index(p, d, ("index of P", "table D"))
