"""Scopes, titles and ids, from callers and in messages."""

import math
import numbers
from collections.abc import Iterable, Sequence
from decimal import Decimal

import numpy as np

from pfe_framework import InputError, MismatchError

_SHOWN_CLIENTS = 8
_SHOWN_CHARACTERS = 80
_EXACT_DIGITS = 30


def _decimal(number: numbers.Real | Decimal | float) -> str | None:
    """Its decimal text, unless it may have lost digits. 7.0 and 7 are one id."""
    if isinstance(number, numbers.Integral):
        return str(int(number))
    if isinstance(number, Decimal):
        exact = number.is_finite() and abs(number.adjusted()) < _EXACT_DIGITS
    elif isinstance(number, float):
        exact = math.isfinite(number) and abs(number) < 2**53
        number = Decimal(repr(number))
    else:
        exact = False
    if not exact:
        return None
    assert isinstance(number, Decimal)
    return str(int(number)) if number == int(number) else f"{number:f}".rstrip("0")


def _text(name: object) -> str | None:
    if isinstance(name, np.float16 | np.float32):  # too short to hold other numbers exactly
        exact = float(name).is_integer() and abs(name) < 2 << np.finfo(name.dtype).nmant
        return str(int(name)) if exact else None
    if isinstance(name, np.generic) and name.dtype.kind in "iufSU":
        name = name.item()
    if isinstance(name, bytes):
        return name.decode(errors="surrogateescape")
    if isinstance(name, numbers.Real | Decimal) and not isinstance(name, bool):
        return _decimal(name)
    return name if isinstance(name, str) else None


def to_bytes(name: object, what: str) -> bytes:
    """A scope or a title. Text is UTF-8, and is not normalised."""
    if isinstance(name, bytes):
        return name
    if (text := _text(name)) is None:
        raise InputError(f"{what} must be text, bytes or a number, not {type(name).__name__}")
    try:
        return text.encode()
    except UnicodeEncodeError:
        raise InputError(f"{what} must be valid Unicode") from None


def to_ids(given: object) -> object:
    """One id or a list of them, as text. The core refuses what else it may be."""
    if isinstance(given, str | bytes) or not isinstance(given, Iterable):
        return _text(given) or ("" if given == b"" else given)
    if isinstance(given, set | frozenset):
        raise InputError("ids must be in the order of the rows, so they cannot be a set")
    listed = list(np.atleast_1d(np.asanyarray(given)) if hasattr(given, "__array__") else given)
    ids = [name if type(name) is str else _text(name) for name in listed]
    if None in ids:
        row = ids.index(None)
        raise InputError(
            f"ids[{row}], of the type {type(listed[row]).__name__}, is neither text nor an exact "
            "number; give it as the text that all clients use"
        )
    return ids


def quoted(name: str | bytes) -> str:
    """For a message."""
    text = name if isinstance(name, str) else name.decode(errors="backslashreplace")
    return repr(text[:_SHOWN_CHARACTERS]) + "..." * (len(text) > _SHOWN_CHARACTERS)


def in_scope(scope: bytes) -> str:
    return f"the scope {quoted(scope)}" if scope else "the default scope"


def some_clients(clients: Sequence[int]) -> str:
    """As "client 3", or "clients 1, 2 and 5"."""
    names = list(map(str, clients[:_SHOWN_CLIENTS]))
    if len(clients) > _SHOWN_CLIENTS:
        names.append(f"{len(clients) - _SHOWN_CLIENTS:,} more")
    *others, last = names
    return f"clients {', '.join(others)} and {last}" if others else f"client {last}"


def mismatch(message: str, *inputs: int) -> MismatchError:
    """An error about the objects at these places in the caller's list."""
    error = MismatchError(message)
    error.inputs = inputs
    return error
