"""Picks a table's columns by the names that its setup holds."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, Self, TypeVar

from .._core.errors import InputError, MismatchError
from .._core.once import once_property
from . import frames
from .column_names import check_names, check_same_columns, fold, is_integer, some_names
from .label_order import holds_rows
from .numbers import column_names, shape_of

Columns = tuple[str, ...]
_Label = TypeVar("_Label")


def check_columns(given: object, count: int) -> Columns | None:
    """Checks the names of a setup's columns, by which tables will be matched."""
    names = check_names(given, count, "columns")
    if names and not all(map(fold, names)):
        raise InputError("a column's name cannot be blank")
    if twice := _repeated(names or ()):
        raise InputError(f"each column needs a different name, but {some_names(twice)} repeats")
    return names


def as_names(columns: Any) -> Any:
    """A `columns=` argument in a form that can be read again, and compared."""
    is_list = isinstance(columns, Iterable) and not isinstance(columns, str | bytes)
    return tuple(columns) if is_list else columns


def _repeated(names: Sequence[str]) -> list[str]:
    return [name for name, count in Counter(names).items() if count > 1]


def _places(labels: Iterable[_Label]) -> dict[_Label, list[int]]:
    places = defaultdict(list)
    for i, label in enumerate(labels):
        places[label].append(i)
    return places


def find_columns(
    names: Columns, labels: Sequence[str], owner: str, axis: str = "column"
) -> list[int]:
    """Where each name is among the labels. Case and spaces count only where they must."""
    taken = set(names)
    if len(names) == len(labels) and all(
        label == name if label in taken else fold(label) == fold(name)
        for name, label in zip(names, labels, strict=True)
    ):
        return list(range(len(names)))
    if twice := _repeated(names):
        raise MismatchError(
            f"several clients have the column {some_names(twice)}, so {owner} cannot be matched by "
            "name; give all clients' columns, in the setup's order"
        )
    exact = _places(labels)
    loose = _places("" if label in taken else fold(label) for label in labels)
    found = [exact.get(name) or loose.get(fold(name), []) for name in names]
    if missing := [name for name, at in zip(names, found, strict=True) if not at]:
        raise MismatchError(f"{owner} lacks the setup's {axis} {some_names(missing)}")
    uses = Counter(at[0] for at in found)
    if unclear := [n for n, at in zip(names, found, strict=True) if len(at) + uses[at[0]] > 2]:
        raise MismatchError(f"it is not clear which {axis} of {owner} is {some_names(unclear)}")
    return [at[0] for at in found]


class _Labels(NamedTuple):
    """A label for each number of a row, and the place of the column that holds that number."""

    texts: list[str]
    holders: list[int]


def _own_labels(values: Any) -> dict[int, Hashable]:
    """By place, without any column that only stores a pandas index."""
    if hasattr(values, "iloc"):
        return dict(enumerate(values.axes[-1].tolist()))
    if not frames.is_frame(values):
        return dict(enumerate(getattr(values, "_fields", ())))  # a named tuple has them
    if hasattr(values, "get_columns"):
        return {i: c for i, c in enumerate(values.columns) if not frames.is_index_name(c)}
    index = frames.index_columns(values.schema)
    return {i: name for i, name in enumerate(values.schema.names) if i not in index}


def _take(values: Any, columns: list[int]) -> Any:
    if isinstance(values, tuple):
        return [values[column] for column in columns]
    if hasattr(values, "iloc"):
        return values.iloc[columns] if values.ndim == 1 else values.iloc[:, columns]
    return values[:, columns] if hasattr(values, "get_columns") else values.select(columns)


def _spare_columns(values: Any, used: set[int]) -> Iterator[list[Any]]:
    """The cells of each of a table's other columns, and of any index that it stores as one."""
    for place in range(values.shape[1] if frames.is_frame(values) else 0):
        if place in used:
            continue
        if hasattr(values, "iloc"):
            yield values.iloc[:, place].tolist()
        elif hasattr(values, "get_columns"):
            yield values[:, place].to_list()
        else:
            yield values.column(place).to_pylist()


def _pick(values: Any, labels: _Labels, places: list[int], name: str) -> Any:
    if places == list(range(len(labels.texts))):
        return values
    columns = list(dict.fromkeys(labels.holders[place] for place in places))
    held = _places(labels.holders)
    if places != [place for column in columns for place in held[column]]:
        raise MismatchError(f"the setup takes only part of a vector of {name}, or reorders it")
    return _take(values, columns)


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

    @once_property
    def _folded(self) -> set[str]:
        return set(map(fold, self._names))

    def _fit(self, texts: Iterable[str]) -> bool:
        return self._folded <= set(map(fold, texts))

    def _count(self, labels: Sequence[Hashable], texts: Sequence[str]) -> bool:
        """Whether labels must match the setup's names, or else leave their table to go by position.

        Integers, and labels that the caller has renamed, count only if they may be such names.
        """
        if self._fit(texts):
            return True
        if self._renamed:
            pairs = zip(map(fold, texts), map(fold, self._names), strict=False)
            return any(text != name and text in self._folded for text, name in pairs)
        if not all(map(is_integer, labels)):
            return True
        is_default = list(labels) == list(range(len(labels)))
        return not is_default and any(name.lstrip("-").isdecimal() for name in self._folded)

    def _labels(self, values: Any, name: str) -> _Labels | None:
        """A column of vectors has the labels v[0], v[1] and so on."""
        if not (own := _own_labels(values)):
            return None
        found = _Labels([], [])
        for place, label in own.items():
            texts = [str(label)]
            if fold(f"{label}[0]") in self._folded and frames.is_frame(values):
                width = shape_of(_take(values, [place]), name)[-1]
                texts = [f"{label}[{i}]" for i in range(width)]
            found.texts.extend(texts)
            found.holders.extend([place] * len(texts))
        is_one = len(own) == len(found.texts) == 1 and frames.is_frame(values)
        is_vectors = is_one and isinstance(label, str) and column_names(values) is None
        counts = self._count([] if is_vectors else list(own.values()), found.texts)
        return found if counts else None

    def _check_clear(self) -> None:
        if self._reordered and self._unlabelled and not self._renamed:
            raise MismatchError(
                f"{self._reordered} has its columns in another order than the setup, and "
                f"{self._unlabelled} has some without names, which could be in either order; name "
                "them"
            )

    def _find(self, values: Any, name: str) -> tuple[_Labels, list[int]] | None:
        """Its labels, and the places of the setup's among them."""
        if (labels := self._labels(values, name)) is None:
            self._unlabelled = name
            self._check_clear()
            return None
        places = find_columns(self._names, labels.texts, name)
        self._reordered = self._reordered if places == sorted(places) else name
        self._check_clear()
        return labels, places

    def _each(self, entries: Any, pick: Callable[[Any], Any]) -> Any:
        picked = list(map(pick, entries))
        return entries if all(a is b for a, b in zip(picked, entries, strict=True)) else picked

    def rows(self, values: Any, name: str) -> Any:
        """A vector, a table, or a list of vectors."""
        if holds_rows(values):
            return self._each(values, lambda row: self._one(row, name))
        return None if values is None else self._one(values, name)

    def _one(self, values: Any, name: str) -> Any:
        found = self._find(values, name)
        return values if found is None else _pick(values, *found, name)

    def square(self, values: Any, name: str) -> Any:
        """A matrix or a list of them.

        An index or a column of text may label the rows. If none does, they follow the columns.
        """
        if holds_rows(values) and len(shape_of(values, name)) > 2:
            return self._each(values, lambda matrix: self._matrix(matrix, name))
        return self._matrix(values, name)

    def _matrix(self, values: Any, name: str) -> Any:
        if holds_rows(values):  # its rows are vectors, which may have labels
            if self.rows(values, name) is not values:
                raise MismatchError(f"give {name} as one table, or in the setup's order")
            return values
        is_pandas = hasattr(values, "iloc")
        if is_pandas and values.ndim != 2:
            return values
        index = values.index.tolist() if is_pandas else []
        has_index = self._count(index, texts := list(map(str, index)))
        if has_index and self._labels(values, name) is None:
            return self._matrix(values.T, name).T
        if (across := self._find(values, name)) is None:
            return values
        labels, places = across
        if not has_index:
            spare = _spare_columns(values, {labels.holders[place] for place in places})
            worded = (cells for cells in spare if all(isinstance(cell, str) for cell in cells))
            texts = next(filter(self._fit, worded), [])
        down = find_columns(self._names, texts, name, "row") if texts else None
        if down is None and len(values) == len(places):
            ranks = {place: rank for rank, place in enumerate(sorted(places))}
            down = [ranks[place] for place in places]
        elif down is None and len(values) != len(labels.texts):
            return values  # it has the wrong shape, and is refused for that
        values, down = _pick(values, labels, places, name), down or places
        return values.take(down) if hasattr(values, "take") else values[down]
