"""How large a table may be. docs/tables.md lists these for users."""

from .._core.limits import MAX_LENGTH

MAX_COLUMNS = MAX_LENGTH + 1024
MAX_ROWS = 500_000_000  # that a file may declare, in a few bytes
MAX_ROW_CHARACTERS = 1 << 26
MAX_NUMBER_CHARACTERS = 4096
MAX_TEXT_CHARACTERS = 1 << 17  # of a name, an id or a category

# Text that is used takes at most so much a row, on average, after the allowance.
TEXT_A_ROW, TEXT_ALLOWANCE = 1 << 10, 1 << 26

MAX_SHEET_ROWS, MAX_SHEET_COLUMNS = 1 << 24, 18_278  # column ZZZ
MAX_SHARED_TEXTS, MAX_SHARED_TEXT_BYTES = 1 << 24, 1 << 30

# A part of a zip file unpacks to at most so many times its size, after the allowance.
UNPACKING_RATIO, UNPACKING_ALLOWANCE = 200, 1 << 24

CELLS_AT_ONCE = 1 << 15

TOO_LONG = f"has over {MAX_TEXT_CHARACTERS:,} characters, which is the limit"
TOO_MUCH_TEXT = (
    f"its ids or categories take over {TEXT_A_ROW:,} characters a row, which is the limit"
)
