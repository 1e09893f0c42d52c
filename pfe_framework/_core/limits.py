"""Limits on sizes, and the shares of the memory cap."""

import operator
from typing import Any

from .errors import InputError

MAX_LENGTH = 1 << 20
MAX_ROWS = 4096  # of a basis or a dense F
MAX_BOUNDS_WIDTH = 1 << 48
INT64_MIN, INT64_MAX = -(1 << 63), (1 << 63) - 1

# Beyond its keys, inputs and results, a call holds about 1 GiB at most: prepared points, tables of
# discrete logs (twice over while one grows), and the intermediate values of one tile.
PREPARED_BYTES = 256 << 20
PREPARED_POINTS = 8192  # that fit in PREPARED_BYTES in their largest form
LOG_TABLE_ENTRIES = 1 << 24
TILE_ELEMENTS = 1 << 19


def whole_number(value: Any, name: str, least: int = 1) -> int:
    """Returns an argument as an int, or raises `InputError` unless it is `least` or more."""
    try:
        number = operator.index(value)
    except TypeError:
        number = None
    if number is None or isinstance(value, bool) or number < least:
        raise InputError(f"{name} must be a whole number, {least} or more")
    return number
