"""Which of a table's columns hold its numbers and its ids."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Collection, Container, Sequence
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


def loosely(name: str) -> str:
    """A name, without its letter case, its spaces and the way that its accents are stored."""
    return fold(unicodedata.normalize("NFC", name))


def positions(item: str, end: int) -> range | None:
    """The columns, from 0, of `3`, `3-5` or `3-`."""
    if not (match := _POSITIONS.fullmatch(item.strip())):
        return None
    return range(int(match[1]) - 1, int(match[3] or (end if match[2] else match[1])))


@dataclass(frozen=True)
class Request:
    """What a caller wants of a table."""

    options: Options
    width: int | None = None
    names: Sequence[str] | None = None
    """Exactly these columns, in place of those in the options."""
    texts: Sequence[bool] | None = None
    """For a table that may have text and missing values: which of the used columns are text."""

    @property
    def picks_columns(self) -> bool:
        return bool(self.names or self.options.columns)

    def columns(self, names: Container[str] = ()) -> list[str]:
        """An argument is a list with commas between, unless it is itself a column's name."""
        if self.names:
            return list(self.names)
        split = ([one] if one in names else one.split(",") for one in self.options.columns)
        return [item for items in split for item in items]

    def items(self, names: Container[str] = ()) -> list[str]:
        """All the names and positions that were given."""
        id_column = self.options.id_column
        return self.columns(names) + ([] if id_column is None else [id_column])

    @once_property
    def by_name(self) -> bool:
        """Whether it asks for a column in a way that cannot be a position."""
        return bool(self.names) or any(positions(item, 0) is None for item in self.items())

    def is_met_by(self, cells: Sequence[Any]) -> bool:
        """Whether this row holds every name that was given."""
        names = {as_text(cell) for cell in cells}
        known = {"", *map(loosely, names)}
        return all(
            loosely(item) in known or (not self.names and positions(item, 0) is not None)
            for item in self.items(names)
        )


@dataclass(frozen=True)
class Header:
    """A table's columns, which count from the file's first."""

    span: range
    names: list[str] | None = None
    labels: Collection[int] = ()
    """Those that label the rows, as an index does. They are used only if asked for."""
    is_name: Callable[[int], bool] = lambda _: True
    """Whether messages may show a column's name. It may be a value, if the header is no header."""

    def _shown(self, column: int) -> str | None:
        if not self.names or column >= len(self.names) or not self.is_name(column):
            return None
        name = self.names[column]
        return repr(name[:_LONGEST_SHOWN]) + "..." * (len(name) > _LONGEST_SHOWN)

    def place(self, row: int, column: int) -> str:
        shown = self._shown(column)
        return f"row {row}, column {column + 1}" + (f" ({shown})" if shown else "")

    def listed(self, columns: Sequence[int]) -> str:
        """Their names, in brackets, as far as they may be shown."""
        shown = [self._shown(i) for i in columns[:_NAMES_LISTED]]
        more = ", ..." * (len(columns) > _NAMES_LISTED)
        return f" ({', '.join(name or '?' for name in shown)}{more})" if any(shown) else ""

    @once_property
    def _by_name(self) -> tuple[dict[str, list[int]], dict[str, list[int]]]:
        exact, loose = defaultdict[str, list[int]](list), defaultdict[str, list[int]](list)
        for i in self.span if self.names else ():
            name = (self.names or ())[i]
            for spelling in (name, "") if is_index_name(name) else (name,):
                exact[spelling].append(i)
                loose[loosely(spelling)].append(i)
        return exact, loose

    def named(self, name: str) -> list[int]:
        exact, loose = self._by_name
        return exact.get(name) or loose.get(loosely(name), [])


class Choice(NamedTuple):
    id: int | None
    used: list[int]


def _by_name(header: Header, name: str) -> int:
    if header.names is None:
        raise InputError(f"it has no header, so it has no column {name!r}")
    if len(found := header.named(name)) != 1:
        listed = header.listed(header.span)
        raise InputError(
            f"it has {len(found) or 'no'} columns named {name!r}, among its {len(header.span)}"
            + (listed or "; its first row may not be a header")
        )
    return found[0]


def _find(header: Header, items: list[str]) -> list[int]:
    """Numbers are positions, unless the header has one of them as a name."""
    numbers_are_names = any(header.named(item) for item in items if positions(item, 0) is not None)
    found: list[int] = []
    for item in items:
        places = None if numbers_are_names else positions(item, header.span.stop)
        if places is None:
            found.append(_by_name(header, item))
        elif places and places[0] in header.span and places[-1] in header.span:
            found += places
        else:
            raise InputError(
                f"it has no columns named {item!r}, and by position only the columns "
                f"{header.span.start + 1} to {header.span.stop}"
            )
    return found


def choose(header: Header, request: Request) -> Choice:
    id_column, column = request.options.id_column, None
    if id_column is not None:
        column, *others = _find(header, [id_column])
        if others:
            raise InputError("--id-column takes one column")
    if request.names:
        return Choice(column, [_by_name(header, name) for name in request.names])
    if request.picks_columns:
        return Choice(column, _find(header, request.columns(set(header.names or ()))))
    used = [i for i in header.span if i != column and i not in header.labels]
    for i in used if header.names else ():
        if not (header.names or ())[i]:
            raise InputError(
                f"column {i + 1} has no name in the header; if it holds ids, pass "
                "--id-column '', or else name the columns to use with --columns"
            )
    return Choice(column, used)
