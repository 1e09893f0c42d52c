"""The one rule by which a row's id becomes text, under every scheme and from every source."""

import importlib
import json
import unicodedata
import uuid
from collections.abc import Iterable
from datetime import date, datetime
from decimal import Decimal
from typing import Any

import numpy as np

from .._core.errors import InputError
from .column_names import check_names, is_integer

_MOST_DIGITS = 30


def _decimal(number: Decimal) -> str | None:
    if not number.is_finite() or abs(number.adjusted()) >= _MOST_DIGITS:
        return None
    return str(int(number)) if number == int(number) else f"{number:f}".rstrip("0")


def _real(number: float | np.floating[Any]) -> str | None:
    """Returns None if the number may have lost digits, since it could then be another row's id."""
    value = float(number)
    if isinstance(number, float):
        return _decimal(Decimal(repr(value))) if abs(value) < 2**53 else None
    is_exact = value.is_integer() and abs(value) < 2 ** min(np.finfo(number).nmant + 1, 53)
    return str(int(value)) if is_exact else None


def _moment(moment: date) -> str | None:
    if moment != moment:  # noqa: PLR0124 - the NaT of pandas is a datetime
        return None
    return str(moment).removesuffix(" 00:00:00")


def _numpy_moment(moment: np.datetime64) -> str | None:
    rounded = moment.astype("datetime64[us]")
    if not isinstance(plain := rounded.item(), datetime):
        return None
    return _moment(plain) if rounded == moment else str(moment).replace("T", " ")


def spell(value: object) -> str | None:
    """Returns the text for text, an exact number, a date, a period or a UUID, or else None.

    7 and 7.0 give "7". A date gives "2026-01-31", and so does its midnight without a time zone.
    A period of pandas is spelt as pandas writes it, such as "2026-01" or "2026Q1".
    """
    if isinstance(value, np.datetime64):
        return _numpy_moment(value)
    if isinstance(value, str):
        return str(value)
    if isinstance(value, bytes):
        return value.decode(errors="surrogateescape")
    if isinstance(value, int | np.integer):
        return str(int(value)) if is_integer(value) else None
    if isinstance(value, float | np.floating):
        return _real(value)
    if isinstance(value, Decimal):
        return _decimal(value)
    if isinstance(value, date):
        return _moment(value)
    return str(value) if isinstance(value, uuid.UUID) or type(value).__name__ == "Period" else None


def periods(ordinals: Iterable[int | None], description: bytes) -> list[Any]:
    """Returns the periods that Arrow stores as numbers, from the description of their type."""
    try:
        pandas = importlib.import_module("pandas")
    except ImportError:
        raise InputError("a column of periods needs pandas; run pip install pandas") from None
    frequency = json.loads(description)["freq"]
    return [None if n is None else pandas.Period(ordinal=n, freq=frequency) for n in ordinals]


def composed(text: str) -> str:
    """Returns the one form that new ids have, however their accents were stored."""
    return unicodedata.normalize("NFC", text)


def accent_forms(text: str) -> list[str]:
    """Returns the text as it is, and then the other forms in which it may have been stored."""
    return list(dict.fromkeys([text, composed(text), unicodedata.normalize("NFD", text)]))


def is_one_id(given: object) -> bool:
    return spell(given) is not None


def spell_all(given: Any) -> tuple[str, ...]:
    """Returns one id or a list of them as text, with accents as they are given."""
    if is_one_id(given):
        given = [given]
    elif getattr(getattr(given, "type", None), "extension_name", "") == "pandas.period":
        given = periods(given.to_pylist(), given.type.__arrow_ext_serialize__())
    elif hasattr(given, "to_pylist"):  # Arrow
        given = given.to_pylist()
    elif hasattr(given, "__array__"):
        given = np.atleast_1d(np.asanyarray(given))
    elif not isinstance(given, Iterable):
        raise InputError(f"ids must be text, numbers or dates, not {type(given).__name__}")
    values = list(given)
    ids = [value if type(value) is str else spell(value) for value in values]
    if None in ids:
        row = ids.index(None)
        raise InputError(
            f"ids[{row}], of the type {type(values[row]).__name__}, is neither text, an exact "
            "number nor a date; give it as text"
        )
    return check_names(ids, len(ids), "ids") or ()


def check_ids(given: Any, count: int, *, is_batch: bool) -> tuple[str, ...] | None:
    """Checks an `ids=` argument for new items. That of a single item need not be in a list."""
    if given is None:
        return None
    if is_batch and is_one_id(given):
        raise InputError(f"ids must be a list, with one for each row, not {type(given).__name__}")
    if isinstance(given, set | frozenset):
        raise InputError("ids must be in the order of the rows, so they cannot be a set")
    return check_names(map(composed, spell_all(given)), count, "ids")
