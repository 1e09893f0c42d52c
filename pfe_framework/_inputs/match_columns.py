"""Picks a table's columns by the names that its setup holds."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from typing import Any, Self

from .._core.errors import InputError, MismatchError
from .._core.once import once_property
from . import frames
from .column_names import check_names, check_same_columns, fold, is_integer, repeated, some_names
from .numbers import column_names, shape_of

Columns = tuple[str, ...]


def check_columns(given: object, count: int) -> Columns | None:
    """Checks the names of a setup's columns, by which tables will be matched."""
    names = check_names(given, count, "columns")
    if names and not all(map(fold, names)):
        raise InputError("a column's name cannot be blank")
    if twice := repeated(names or ()):
        raise InputError(f"each column needs a different name, but {some_names(twice)} repeats")
    return names


def as_names(columns: Any) -> Any:
    """Returns a `columns=` argument in a form that can be read again, and compared."""
    is_list = isinstance(columns, Iterable) and not isinstance(columns, str | bytes)
    return tuple(columns) if is_list else columns


def _places(labels: Iterable[Hashable]) -> dict[Hashable, list[int]]:
    places = defaultdict(list)
    for i, label in enumerate(labels):
        places[label].append(i)
    return places


def match_names(
    names: Sequence[str], labels: Sequence[str], owner: str, axis: str = "column"
) -> list[int | None]:
    """Returns the place of each name among the labels of `owner`, or None where it lacks one.

    Letter case, spaces and the form of accents count only for a label that is exactly some name.
    """
    taken = set(names)
    exact = _places(labels)
    loose = _places(None if label in taken else fold(label) for label in labels)
    found = [exact.get(name) or loose.get(fold(name), []) for name in names]
    uses = Counter(place for places in found for place in places)
    pairs = zip(names, found, strict=True)
    if unclear := [name for name, places in pairs if sum(uses[at] for at in places) > 1]:
        raise MismatchError(f"it is not clear which {axis} of {owner} is {some_names(unclear)}")
    return [places[0] if places else None for places in found]


def _find_all(names: Columns, labels: Sequence[str], owner: str, axis: str = "column") -> list[int]:
    """Returns the place of each of a setup's names, which may repeat if the order is the same."""
    taken = set(names)
    if len(names) == len(labels) and all(
        label == name if label in taken else fold(label) == fold(name)
        for name, label in zip(names, labels, strict=True)
    ):
        return list(range(len(names)))
    if twice := repeated(names):
        raise MismatchError(
            f"several clients have the column {some_names(twice)}, so {owner} cannot be matched by "
            "name; give all clients' columns, in the setup's order"
        )
    found = match_names(names, labels, owner, axis)
    if missing := [name for name, at in zip(names, found, strict=True) if at is None]:
        raise MismatchError(f"{owner} lacks the setup's {axis} {some_names(missing)}")
    return [at for at in found if at is not None]


def _pick(values: Any, holders: list[int], places: list[int], name: str) -> Any:
    """Returns the columns with a row's numbers at `places`. `holders` has each number's column."""
    if places == list(range(len(holders))):
        return values
    columns = list(dict.fromkeys(holders[place] for place in places))
    held = _places(holders)
    if places != [place for column in columns for place in held[column]]:
        raise MismatchError(f"the setup takes only part of a vector of {name}, or reorders it")
    return frames.take_columns(values, columns)


def _pick_each(entries: Any, pick: Callable[[Any, str], Any], name: str) -> Any:
    picked = [pick(entry, name) for entry in entries]
    return entries if all(a is b for a, b in zip(picked, entries, strict=True)) else picked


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
        """Returns the picker for a call, whose `columns=` must be the setup's or the table's."""
        columns = as_names(columns)
        if columns is None or columns == column_names(values):
            return cls(names)
        given = check_names(columns, len(names), "columns")
        check_same_columns(names, given, ("setup", "argument columns"))
        return cls(names, renamed=True)

    @once_property
    def _folded(self) -> set[str]:
        return set(map(fold, self._names))

    def _has_all_names(self, texts: Iterable[str]) -> bool:
        return self._folded <= set(map(fold, texts))

    def goes_by_name(self, labels: Collection[Hashable], texts: Sequence[str]) -> bool:
        """Whether a table with these labels, spelt as `texts`, must be matched by name.

        Integers, and labels that the caller has renamed, count only if they may be such names.
        """
        if self._has_all_names(texts):
            return True
        if self._renamed:
            pairs = zip(map(fold, texts), map(fold, self._names), strict=False)
            return any(text != name and text in self._folded for text, name in pairs)
        if not all(map(is_integer, labels)):
            return True
        is_default = list(labels) == list(range(len(labels)))
        return not is_default and any(name.lstrip("-").isdecimal() for name in self._folded)

    def _labels(self, values: Any, name: str) -> tuple[list[str], list[int]]:
        """Returns the label and the column of each number of a row, or none if it goes by position.

        A column of vectors has the labels v[0], v[1] and so on.
        """
        if not (own := frames.labels_by_place(values)):
            return [], []
        texts, holders = [], []
        for place, label in own.items():
            spread = [str(label)]
            if fold(f"{label}[0]") in self._folded and frames.is_frame(values):
                width = shape_of(frames.take_columns(values, [place]), name)[-1]
                spread = [f"{label}[{i}]" for i in range(width)]
            texts += spread
            holders += [place] * len(spread)
        is_one = len(own) == len(texts) == 1 and frames.is_frame(values)
        is_vectors = is_one and isinstance(label, str) and column_names(values) is None
        by_name = self.goes_by_name([] if is_vectors else own.values(), texts)
        return (texts, holders) if by_name else ([], [])

    def _find(self, texts: list[str], name: str) -> list[int]:
        """Returns the places of the setup's names among an input's labels, if it has labels."""
        places = _find_all(self._names, texts, name) if texts else []
        if not texts:
            self._unlabelled = name
        elif places != sorted(places):
            self._reordered = name
        if self._reordered and self._unlabelled and not self._renamed:
            raise MismatchError(
                f"{self._reordered} has its columns in another order than the setup, and "
                f"{self._unlabelled} has some without names, which could be in either order; name "
                "them"
            )
        return places

    def rows(self, values: Any, name: str) -> Any:
        """Returns a vector, a table or a list of vectors, with the setup's columns in its order."""
        if frames.holds_rows(values):
            return _pick_each(values, self._columns, name)
        return None if values is None else self._columns(values, name)

    def _columns(self, values: Any, name: str) -> Any:
        texts, holders = self._labels(values, name)
        return _pick(values, holders, self._find(texts, name), name)

    def square(self, values: Any, name: str) -> Any:
        """Returns a matrix or a list of them, with both axes in the setup's order.

        An index or a column of text may label the rows. If none does, they follow the columns.
        """
        if frames.holds_rows(values) and len(shape_of(values, name)) > 2:
            return _pick_each(values, self._matrix, name)
        return self._matrix(values, name)

    def _column_of_names(self, frame: Any, used: set[int]) -> list[str]:
        """Returns the cells of the first unused column that lists all names, if one does."""
        spare = (column for at, column in enumerate(frames.all_columns(frame)) if at not in used)
        for cells in map(frames.to_plain, spare):
            if all(isinstance(cell, str) for cell in cells) and self._has_all_names(cells):
                return list(cells)
        return []

    def _matrix(self, values: Any, name: str) -> Any:
        if not frames.is_frame(values):  # its rows may have labels
            if self.rows(values, name) is not values and frames.holds_rows(values):
                raise MismatchError(f"give {name} as one table, or in the setup's order")
            return values
        index = values.index.tolist() if frames.is_pandas(values) else []
        row_texts = list(map(str, index))
        has_index = self.goes_by_name(index, row_texts)
        texts, holders = self._labels(values, name)
        if has_index and not texts:
            return self._matrix(values.T, name).T
        if not (across := self._find(texts, name)):
            return values
        if not has_index:
            row_texts = self._column_of_names(values, {holders[place] for place in across})
        if row_texts:
            down = _find_all(self._names, row_texts, name, "row")
        elif len(values) == len(across):
            ranks = {place: rank for rank, place in enumerate(sorted(across))}
            down = [ranks[place] for place in across]
        elif len(values) == len(texts):
            down = across
        else:
            return values  # it has the wrong shape, and is refused for that
        return frames.take_rows(_pick(values, holders, across, name), down)
