"""Keys and signatures as users hold them: bytes, or hex."""

import re

from .._core.errors import InputError


def to_raw(value: object, what: str) -> bytes | None:
    """Returns bytes from bytes or hex text, and None for any other type.

    Hex may start with `0x`, and may have spaces around it.
    """
    if isinstance(value, bytes | bytearray | memoryview):
        return bytes(value)
    if not isinstance(value, str):
        return None
    if not (digits := re.fullmatch(r"(?:0[xX])?((?:[0-9a-fA-F]{2})*)", value.strip())):
        raise InputError(f"{what} given as text must be hex, with two digits a byte")
    return bytes.fromhex(digits[1])
