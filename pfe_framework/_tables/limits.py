"""How large a table may be. docs/tables.md lists these limits for users."""

from .._core.errors import InputError
from .._core.limits import MAX_LENGTH

MAX_COLUMNS = MAX_LENGTH + 1024
MAX_ROWS = 500_000_000  # that a file may declare, in a few bytes
MAX_ROW_CHARACTERS = 1 << 26
MAX_NUMBER_CHARACTERS = 4096
MAX_TEXT_CHARACTERS = 1 << 17  # of a name, an id or a category
CELLS_AT_ONCE = 1 << 15

TEXT_A_ROW = 1 << 10
TEXT_ALLOWANCE = 1 << 26
TOO_LONG = f"has over {MAX_TEXT_CHARACTERS:,} characters, which is the limit"


def check_size(rows: int = 0, columns: int = 0) -> None:
    if rows > MAX_ROWS:
        raise InputError(f"it has {rows:,} rows, and the limit is {MAX_ROWS:,}")
    if columns > MAX_COLUMNS:
        raise InputError(f"it has {columns:,} columns, and the limit is {MAX_COLUMNS:,}")


def check_text_size(characters: int, rows: int) -> None:
    if characters > TEXT_ALLOWANCE + TEXT_A_ROW * rows:
        raise InputError(
            f"its ids or categories take over {TEXT_A_ROW:,} characters a row, which is the limit"
        )
