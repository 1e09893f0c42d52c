"""Picks a table's columns by the names that its setup holds."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, Self

from .alignment import holds_rows
from .errors import InputError, MismatchError
from .names import check_names, check_same_columns, fold, some_names
from .numbers import column_names, shape_of

Columns = tuple[str, ...]


def check_columns(given: object, count: int) -> Columns | None:
    """Checks the names of a setup's columns, by which tables will be matched."""
    names = check_names(given, count, "columns")
    if names and not all(map(fold, names)):
        raise InputError("a column's name cannot be blank")
    if twice := _repeated(names or ()):
        raise InputError(f"each column needs a name of its own, but {some_names(twice)} repeats")
    return names


def as_names(columns: Any) -> Any:
    """A `columns=` argument in a form that can be read again, and compared."""
    is_list = isinstance(columns, Iterable) and not isinstance(columns, str | bytes)
    return tuple(columns) if is_list else columns


def _repeated(names: Sequence[str]) -> list[str]:
    return [name for name, count in Counter(names).items() if count > 1]


def _places(labels: Sequence[str], key: Callable[[str], str]) -> dict[str, list[int]]:
    places = defaultdict(list)
    for i, label in enumerate(labels):
        places[key(label)].append(i)
    return places


def find_columns(
    names: Columns, labels: Sequence[str], owner: str, axis: str = "column"
) -> list[int]:
    """Where each name is among the labels. Case and spaces count only where they must."""
    if list(map(fold, names)) == list(map(fold, labels)) and (
        names == tuple(labels) or sorted(names) != sorted(labels)
    ):
        return list(range(len(names)))
    if twice := _repeated(names):
        raise MismatchError(
            f"several clients have the column {some_names(twice)}, so {owner} cannot be matched by "
            "name; give all clients' columns, in the setup's order"
        )
    taken, exact = set(names), _places(labels, str)
    loose = _places(labels, lambda label: "" if label in taken else fold(label))
    found = [exact.get(name) or loose.get(fold(name), []) for name in names]
    if missing := [name for name, at in zip(names, found, strict=True) if not at]:
        raise MismatchError(f"{owner} lacks the setup's {axis} {some_names(missing)}")
    uses = Counter(at[0] for at in found)
    if unclear := [n for n, at in zip(names, found, strict=True) if len(at) + uses[at[0]] > 2]:
        raise MismatchError(f"it is not clear which {axis} of {owner} is {some_names(unclear)}")
    return [at[0] for at in found]


def _take(values: Any, places: list[int]) -> Any:
    if hasattr(values, "iloc"):
        return values.iloc[places] if values.ndim == 1 else values.iloc[:, places]
    return values.select(places) if hasattr(values, "column_names") else values[:, places]


class Picker:
    """Puts the inputs of one call in the setup's order. What has no labels goes by position.

    With `renamed`, the caller has said that the columns are the setup's, whatever their labels.
    """

    def __init__(self, names: Columns, *, renamed: bool = False) -> None:
        self._names, self._renamed = names, renamed
        self._reordered: str | None = None
        self._unlabelled: str | None = None

    @classmethod
    def of(cls, names: Columns, values: object, columns: object) -> Self:
        """For a call with this `columns=`, which may only repeat the setup's or the table's."""
        if (columns := as_names(columns)) is None or columns == column_names(values):
            return cls(names)
        given = check_names(columns, len(names), "columns")
        check_same_columns(names, given, ("setup", "argument columns"))
        return cls(names, renamed=True)

    def _as_text(self, labels: Sequence[Hashable] | None) -> list[str] | None:
        """Labels that are numbers count only where they are the setup's names."""
        texts = list(map(str, labels or ()))
        is_text = any(isinstance(label, str) for label in labels or ())
        if is_text and not self._renamed:
            return texts
        return texts if {*map(fold, self._names)} <= {*map(fold, texts)} else None

    def _labels(self, values: Any) -> list[str] | None:
        is_pandas = hasattr(values, "iloc")
        return self._as_text(values.axes[-1].tolist() if is_pandas else column_names(values))

    def _check_clear(self) -> None:
        if self._reordered and self._unlabelled and not self._renamed:
            raise MismatchError(
                f"{self._reordered} has its columns in another order than the setup, and "
                f"{self._unlabelled} has some without names, which might follow either; name them"
            )

    def _find(self, values: Any, name: str) -> tuple[list[int], int] | None:
        """The places of the setup's columns, and how many columns there are."""
        if (labels := self._labels(values)) is None:
            self._unlabelled = name
            self._check_clear()
            return None
        places = find_columns(self._names, labels, name)
        self._reordered = self._reordered if places == sorted(places) else name
        self._check_clear()
        return places, len(labels)

    def _each(self, entries: Any, pick: Callable[[Any], Any]) -> Any:
        picked = list(map(pick, entries))
        return entries if all(a is b for a, b in zip(picked, entries, strict=True)) else picked

    def rows(self, values: Any, name: str) -> Any:
        """A vector, a table, or a list of vectors."""
        if values is None:
            return None
        if holds_rows(values):
            return self._each(values, lambda row: self.rows(row, name))
        if (found := self._find(values, name)) is None or found[0] == list(range(found[1])):
            return values
        return _take(values, found[0])

    def square(self, values: Any, name: str) -> Any:
        """A matrix or a list of them. Rows without labels are in the order of the columns."""
        if holds_rows(values) and len(shape_of(values, name)) > 2:
            return self._each(values, lambda matrix: self.square(matrix, name))
        if holds_rows(values):  # its rows are vectors, which may have labels
            found = [self._find(row, name) for row in values]
            if any(one and one[0] != list(range(one[1])) for one in found):
                raise MismatchError(f"give {name} as one table, or in the setup's order")
            return values
        is_pandas = hasattr(values, "iloc")
        if is_pandas and values.ndim != 2:
            return values
        labels = self._as_text(values.index.tolist()) if is_pandas else None
        if labels is not None and self._labels(values) is None:
            return self.square(values.T, name).T
        if (across := self._find(values, name)) is None:
            return values
        down = None if labels is None else find_columns(self._names, labels, name, "row")
        places, width = across
        if down is None and len(values) == len(places):
            ranks = {place: rank for rank, place in enumerate(sorted(places))}
            down = [ranks[place] for place in places]
        elif down is None and len(values) != width:
            return values  # it has the wrong shape, and is refused for that
        values, down = _take(values, places), down or places
        return values.take(down) if hasattr(values, "take") else values[down]
