"""The round that a user means by a number, a time or a duration."""

import re
from datetime import UTC, datetime, timedelta
from typing import Any

from pfe_framework import InputError
from pfe_framework.plugin import whole_number

from ..witness.quicknet import Round

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 7 * 86400}
_MONTHS = {"M": 1, "y": 12}
_TERM = re.compile(r"([0-9]+)([smhdwMy])")


def _time(at: object) -> datetime:
    if isinstance(at, str):
        try:
            at = datetime.fromisoformat(at)
        except ValueError:
            raise InputError(f"give a time such as 2030-01-01T00:00Z, not {at!r}") from None
    if not isinstance(at, datetime):
        raise InputError(f"a time must be a datetime or text, not {type(at).__name__}")
    if at.utcoffset() is None:
        raise InputError("a time needs a time of day and a zone, such as T00:00Z or T09:30+01:00")
    return at


def _span(start: datetime, count: int, unit: str) -> timedelta:
    """Returns how long so many units last from the start.

    A day that its month lacks runs on into the next: a month after 31 January is in March.
    """
    if unit in _SECONDS:
        return timedelta(seconds=count * _SECONDS[unit])
    years, month = divmod(start.month - 1 + count * _MONTHS[unit], 12)
    first = start.replace(year=start.year + years, month=month + 1, day=1)
    return first + timedelta(days=start.day - 1) - start


def after(start: datetime, duration: object) -> datetime:
    """Returns the time that is a duration after the start.

    As in tle, each term of a duration is measured from the start, and the terms are added.
    """
    if not isinstance(duration, str | timedelta):
        raise InputError(f"a duration must be a timedelta or text, not {type(duration).__name__}")
    terms = []
    if isinstance(duration, str):
        if not re.fullmatch(f"(?:{_TERM.pattern})+", duration):
            raise InputError(
                f"give a duration such as 30d or 1y6M, not {duration!r}: whole numbers, each with "
                "its unit, which is s, m for minutes, h, d, w, M for months, or y"
            )
        terms = _TERM.findall(duration)
        if len({unit for _, unit in terms}) < len(terms):
            raise InputError("a duration takes each unit once; m is minutes, and M is months")
    try:
        spans = [duration] if isinstance(duration, timedelta) else []
        spans += (_span(start, int(count), unit) for count, unit in terms)
        end = start + sum(spans, timedelta())
    except (OverflowError, ValueError):
        end = None
    if end is None or end <= start:
        raise InputError("a duration must be more than zero, and end by the year 9999")
    return end


def choose_round(number: Any = None, at: object = None, duration: object = None) -> Round:
    """Returns the round for a number, time or duration. Times round up, so nothing opens early."""
    if [number, at, duration].count(None) != 2:
        raise InputError("give either a round, a time or a duration")
    if number is not None:
        return Round(whole_number(number, "a round", 0))
    return Round._at(after(datetime.now(UTC), duration) if at is None else _time(at))
