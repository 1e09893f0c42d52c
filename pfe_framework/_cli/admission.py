"""How much of a table a command shows at once to a family's rules."""

from collections.abc import Iterable

from .._core.aliases import Integers
from .._functional.scheme import FunctionalScheme
from .._tables.table import Table
from .tables import blocks_of, whole


def blocks_to_admit(
    table: Table, scheme: FunctionalScheme, rows_an_item: int = 1
) -> Iterable[tuple[list[str] | None, Integers]]:
    """Returns ids and integers. Rules that keep a record get one block, to take or refuse whole."""
    if scheme.family.rows_stand_alone:
        return blocks_of(table, scheme.group, rows_an_item)
    return [whole(table)]
