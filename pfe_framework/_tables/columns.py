"""Which of a table's columns hold its numbers and its ids."""

import re
from collections import defaultdict
from collections.abc import Collection, Container, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from .._core.errors import InputError
from .._core.once import once_property
from .._inputs.column_names import fold
from .._inputs.frames import is_index_name
from .cells import as_text
from .options import Options

_POSITIONS = re.compile(r"([1-9][0-9]{0,6})(?:(-)([1-9][0-9]{0,6})?)?")
_NAMES_LISTED, _LONGEST_SHOWN = 12, 60


def positions(item: str, end: int = 0) -> range | None:
    """Returns the columns, from 0, that `3`, `3-5` or `3-` stands for, or None for a name."""
    if not (match := _POSITIONS.fullmatch(item.strip())):
        return None
    return range(int(match[1]) - 1, int(match[3] or (end if match[2] else match[1])))


@dataclass(frozen=True)
class TableRequest:
    """What a caller wants of a table."""

    options: Options
    width: int | None = None
    names: Sequence[str] | None = None
    """Exactly these columns, in place of those in the options."""
    texts: Sequence[bool] = ()
    """Which of the used columns are text. Only a table for an encoder has these."""

    @property
    def picks_columns(self) -> bool:
        return bool(self.names or self.options.columns)

    def columns(self, names: Container[str] = ()) -> list[str]:
        """Returns the wanted columns. An argument is split at commas unless it is in `names`."""
        if self.names:
            return list(self.names)
        split = ([one] if one in names else one.split(",") for one in self.options.columns)
        return [item for items in split for item in items]

    def items(self, names: Container[str] = ()) -> list[str]:
        """Returns all the names and positions that were given, that of the ids among them."""
        id_column = self.options.id_column
        return self.columns(names) + ([] if id_column is None else [id_column])

    @once_property
    def by_name(self) -> bool:
        """Whether some column is asked for in a way that cannot be a position."""
        return bool(self.names) or any(positions(item) is None for item in self.items())

    def is_met_by(self, cells: Sequence[Any]) -> bool:
        """Returns whether a row holds every name that was given."""
        names = set(map(as_text, cells))
        known = {"", *map(fold, names)}
        return all(
            fold(item) in known or (not self.names and positions(item) is not None)
            for item in self.items(names)
        )


class ChosenColumns(NamedTuple):
    id: int | None
    used: list[int]


@dataclass(frozen=True)
class TableHeader:
    """A table's columns, which count from the file's first."""

    span: range
    names: list[str] | None = None
    index: Collection[int] = ()
    """The columns that label the rows. They are used only if asked for."""
    unsure: Container[int] = ()
    """The columns whose name may really be a value, so that no message may show it."""

    def _shown(self, column: int) -> str | None:
        if not self.names or column >= len(self.names) or column in self.unsure:
            return None
        name = self.names[column]
        return repr(name) if len(name) <= _LONGEST_SHOWN else f"{name[:_LONGEST_SHOWN]!r}..."

    def place(self, row: int, column: int) -> str:
        shown = self._shown(column)
        return f"row {row}, column {column + 1}" + (f" ({shown})" if shown else "")

    def listed(self, columns: Sequence[int]) -> str:
        """Returns the names of some columns in brackets, as far as they may be shown."""
        shown = [self._shown(i) for i in columns[:_NAMES_LISTED]]
        more = ", ..." if len(columns) > _NAMES_LISTED else ""
        return f" ({', '.join(name or '?' for name in shown)}{more})" if any(shown) else ""

    @once_property
    def _by_folded_name(self) -> dict[str, list[int]]:
        columns = defaultdict[str, list[int]](list)
        for i, name in enumerate(self.names or ()):
            for spelling in (name, "") if is_index_name(name) else (name,):
                if i in self.span:
                    columns[fold(spelling)].append(i)
        return columns

    def named(self, name: str) -> list[int]:
        """Returns the columns with exactly this name, or else with it in another case."""
        alike = self._by_folded_name.get(fold(name), [])
        return [i for i in alike if (self.names or ())[i] == name] or alike

    def _column_named(self, name: str) -> int:
        if self.names is None:
            raise InputError(f"it has no header, so it has no column {name!r}")
        if len(found := self.named(name)) == 1:
            return found[0]
        is_spelt_plainly = name.isascii() or "".join(self.names).isascii()
        raise InputError(
            f"it has {len(found) or 'no'} columns named {name!r}, among its {len(self.span)}"
            + (self.listed(self.span) or "; its first row may not be a header")
            + ("" if is_spelt_plainly else "; it may need --encoding")
        )

    def _find(self, items: list[str]) -> list[int]:
        """Returns these columns. Numbers are positions, unless one of them is a column's name."""
        numbers_are_names = any(self.named(item) for item in items if positions(item) is not None)
        found: list[int] = []
        for item in items:
            places = None if numbers_are_names else positions(item, self.span.stop)
            if places is None:
                found.append(self._column_named(item))
            elif places and places[0] in self.span and places[-1] in self.span:
                found += places
            else:
                raise InputError(
                    f"it has no columns named {item!r}, and by position only the columns "
                    f"{self.span.start + 1} to {self.span.stop}"
                )
        return found

    def choose(self, request: TableRequest) -> ChosenColumns:
        id_column = None
        if request.options.id_column is not None:
            id_column, *others = self._find([request.options.id_column])
            if others:
                raise InputError("--id-column takes one column")
        if request.names:
            return ChosenColumns(id_column, list(map(self._column_named, request.names)))
        if request.picks_columns:
            return ChosenColumns(id_column, self._find(request.columns(set(self.names or ()))))
        used = [i for i in self.span if i != id_column and i not in self.index]
        for i in used:
            if self.names and not self.names[i]:
                raise InputError(
                    f"column {i + 1} has no name in the header; if it holds ids, pass "
                    "--id-column '', or else name the columns to use with --columns"
                )
        return ChosenColumns(id_column, used)
