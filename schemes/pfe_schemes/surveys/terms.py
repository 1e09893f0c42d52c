"""A survey's terms: how they are read from TOML, their limits, and their one encoding."""

import datetime
import difflib
import json
import re
import tomllib
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Any, Self

from pfe_framework import InputError, plugin

from ..parties.lookalikes import first_lookalikes
from ..parties.names import MAX_NAME, is_name, quoted
from .questions import Grouping, Measure, Questions, plain, written

MAX_TEXT = 200
MAX_TOML = 4 << 20
MAX_CONTRIBUTORS = 10_000
MAX_GROUPINGS = MAX_MEASURES = 16
MAX_GROUPS = 1000
MAX_CELLS = 20_000
MAX_ROWS = 10**9
MAX_SUM = 1 << 48
DEFAULT_STEPS = 1 << 14
DIGITS, PLACES = 15, 12  # of a number, before and after its point
FEWEST_CONTRIBUTORS = 3
USUAL_ROWS = 10
INTERCEPT = "intercept"
_KEYS = (
    *("title", "round", "organiser", "send_to", "contributors"),
    *("min_contributors", "min_rows", "max_rows", "groups", "measures"),
)
_MEASURE_KEYS = "min", "max", "step", "unit"
_DECIMAL = re.compile(r"-?[0-9]{1,20}(\.[0-9]{1,20})?")


def suggestion(given: str, known: Iterable[str]) -> str:
    """Returns the start of some advice, if a known name is much like the given one."""
    names = {plain(name): name for name in known}
    close = difflib.get_close_matches(plain(given[:MAX_TEXT]), names, 1)
    return f"Did you mean {quoted(names[close[0]])}? " if close else ""


def _check_keys(table: Mapping[str, Any], known: Sequence[str], whose: str) -> None:
    for key in table:
        if key not in known:
            raise InputError(
                f"{whose} has the unknown key {quoted(key)}. "
                f"{suggestion(key, known)}Its keys are {', '.join(known)}"
            )


def _required(table: Mapping[str, Any], key: str, whose: str, example: str) -> Any:
    if key not in table:
        raise InputError(f"{whose} needs {key}, such as {key} = {example}")
    return table[key]


def _text(value: object, what: str, longest: int = MAX_NAME, *, optional: bool = False) -> str:
    """Takes a whole number or a date as text too, since TOML needs no quotes around those."""
    if type(value) in (int, datetime.date):
        value = str(value)
    if not isinstance(value, str):
        raise InputError(f"{what} must be text, in quotes")
    text = unicodedata.normalize("NFC", value)
    if not is_name(text, longest) or not (text or optional):
        raise InputError(
            f"{what} must be 1 to {longest} printable characters, with single spaces between "
            f"words, and not {quoted(text)}"
        )
    return text


def _texts(value: object, what: str, least: int, most: int) -> tuple[str, ...]:
    if not isinstance(value, list) or not least <= len(value) <= most:
        raise InputError(f'{what} must be a list of {least} to {most:,} names, as in ["a", "b"]')
    return tuple(_text(item, f"each of {what}") for item in value)


def _whole(value: object, what: str, least: int, most: int) -> int:
    if type(value) is not int or not least <= value <= most:
        raise InputError(f"{what} must be a whole number from {least:,} to {most:,}")
    return value


def _number(value: object, what: str) -> Decimal:
    if not (type(value) is int or (isinstance(value, Decimal) and value.is_finite())):
        raise InputError(f"{what} must be a number, without quotes")
    if not value:
        return Decimal(0)
    if not -(10**DIGITS) < value < 10**DIGITS or _has_more_places(Decimal(value)):
        raise InputError(
            f"{what} can have {DIGITS} digits before the point, and {PLACES} after it; use "
            "another unit"
        )
    return Decimal(written(Decimal(value)))


def _has_more_places(number: Decimal) -> bool:
    return number.adjusted() < -PLACES or len(written(number).partition(".")[2]) > PLACES


def _check_distinct(
    names: Iterable[str], what: str, advice: str, key: Callable[[str], str]
) -> None:
    seen: dict[str, str] = {}
    for name in names:
        if key(name) in seen:
            both = f"{quoted(seen[key(name)])} and {quoted(name)}"
            raise InputError(f"{what} would have both {both}; {advice}")
        seen[key(name)] = name


def _least_step(span: Fraction, most_steps: int) -> Decimal:
    """Returns the least power of ten that leaves at most so many steps."""
    powers = (Decimal(f"1e{exponent}") for exponent in range(-PLACES, DIGITS + 2))
    return Decimal(written(next(p for p in powers if span <= most_steps * Fraction(p))))


def _measure(name: str, given: object, max_rows: int) -> Measure:
    whose = f"the measure {quoted(name)}"
    if not isinstance(given, dict):
        raise InputError(
            f"{whose} must be a table, such as {{ min = 0, max = 100 }}. A key of the whole "
            "survey goes above the first line in [brackets]"
        )
    _check_keys(given, _MEASURE_KEYS, whose)
    low = _number(_required(given, "min", whose, "0"), f"the min of {whose}")
    high = _number(_required(given, "max", whose, "100"), f"the max of {whose}")
    span = Fraction(high) - Fraction(low)
    if span <= 0:
        raise InputError(f"the max of {whose} must be above its min")
    step = _number(given.get("step", _least_step(span, DEFAULT_STEPS)), f"the step of {whose}")
    if not 0 < Fraction(step) <= span:
        raise InputError(f"the step of {whose} must be above 0, and at most max − min")
    unit = _text(given.get("unit", ""), f"the unit of {whose}", optional=True)
    measure = Measure(name, low, high, step, unit)
    if (rows := MAX_SUM // measure.top**2) < max_rows:
        fewer = f", or set max_rows to {rows:,} or less" if rows >= USUAL_ROWS else ""
        raise InputError(
            f"{whose} has {measure.top:,} steps, so over {max_rows:,} rows the sum of its squares "
            f"could pass 2^48, and be too large to open. Give it a larger step or a narrower "
            f"range{fewer}"
        )
    return measure


def _columns(given: object, key: str, least: int, most: int) -> list[tuple[str, Any]]:
    if not isinstance(given, dict) or not least <= len(given) <= most:
        raise InputError(f"a survey has {least} to {most} columns under a line [{key}]")
    return [(_text(name, f"a name under [{key}]"), value) for name, value in given.items()]


def _grouping(name: str, given: object) -> Grouping:
    if name in _KEYS and not isinstance(given, list):
        raise InputError(f"{name} is a key of the whole survey, so it goes above the line [groups]")
    what = f"the categories of {quoted(name)}"
    categories = _texts(given, what, 1, MAX_GROUPS)
    _check_distinct(categories, what, "case and spacing do not count, so keep one", plain)
    return Grouping(name, categories)


def _questions(table: Mapping[str, Any]) -> Questions:
    max_rows = _whole(table.get("max_rows", 10**6), "max_rows", FEWEST_CONTRIBUTORS, MAX_ROWS)
    grouped = _columns(table.get("groups", {}), "groups", 0, MAX_GROUPINGS)
    measured = _columns(table.get("measures"), "measures", 1, MAX_MEASURES)
    groupings = tuple(_grouping(name, given) for name, given in grouped)
    measures = tuple(_measure(name, given, max_rows) for name, given in measured)
    questions = Questions(groupings, measures, max_rows)
    groups, cells = questions.group_count, questions.group_count * questions.width
    if groups > MAX_GROUPS or cells > MAX_CELLS:
        raise InputError(
            f"a survey has at most {MAX_GROUPS:,} groups and {MAX_CELLS:,} totals, and this one "
            f"would have {groups:,} and {cells:,}; use fewer categories or measures"
        )
    advice = "rename a column"
    _check_distinct((name for name, _ in grouped + measured), "a table", advice, plain)
    _check_distinct(questions.report_columns, "the report's columns", advice, str)
    terms = [grouping.term(one) for grouping in groupings for one in grouping.categories]
    _check_distinct([INTERCEPT, *(m.name for m in measures), *terms], "a regression", advice, str)
    return questions


def _contributors(given: object) -> tuple[str, ...]:
    names = _texts(given, "the contributors", FEWEST_CONTRIBUTORS, MAX_CONTRIBUTORS)
    if alike := first_lookalikes(names):
        first, second = (ascii(names[at]) for at in alike)
        raise InputError(
            f"the contributors {first} and {second} look alike, so one party could count twice; "
            "give each a name of its own"
        )
    return tuple(sorted(names))


@dataclass(frozen=True)
class Terms:
    """All that the organiser decides."""

    title: str
    round: str
    organiser: str
    send_to: str
    contributors: tuple[str, ...]
    min_contributors: int
    min_rows: int
    questions: Questions

    @classmethod
    def _of(cls, table: Mapping[str, Any]) -> Self:
        whose = "the survey"
        _check_keys(table, _KEYS, whose)
        questions = _questions(table)
        names = _contributors(_required(table, "contributors", whose, '["Acme", "Bo", "Cato"]'))
        parties = table.get("min_contributors", FEWEST_CONTRIBUTORS)
        return cls(
            title=_text(_required(table, "title", whose, '"Pay survey"'), "title", MAX_TEXT),
            round=_text(_required(table, "round", whose, '"2026-Q4"'), "round"),
            organiser=_text(table.get("organiser", ""), "organiser", MAX_TEXT, optional=True),
            send_to=_text(table.get("send_to", ""), "send_to", MAX_TEXT, optional=True),
            contributors=names,
            min_contributors=_whole(parties, "min_contributors", FEWEST_CONTRIBUTORS, len(names)),
            min_rows=_whole(table.get("min_rows", USUAL_ROWS), "min_rows", 1, questions.max_rows),
            questions=questions,
        )

    @classmethod
    def from_toml(cls, text: object) -> Self:
        if not isinstance(text, str):
            raise InputError("a survey is made from the text of its TOML file; use read_text()")
        if len(text) > MAX_TOML:
            raise InputError(f"a survey's TOML has at most {MAX_TOML:,} characters")
        try:
            return cls._of(tomllib.loads(text.removeprefix("\ufeff"), parse_float=Decimal))
        except InputError:
            raise
        except (ValueError, ArithmeticError, RecursionError) as error:
            twice = "; is a key given twice?" if "Cannot" in str(error) else ""
            raise InputError(f"the survey is not valid TOML: {error}{twice}") from None

    def encoded(self) -> bytes:
        """Returns JSON. Texts that differ only in how they put these terms give the same bytes."""
        questions = self.questions
        table = {key: getattr(self, key) for key in _KEYS[: _KEYS.index("max_rows")]}
        table["max_rows"] = questions.max_rows
        table["groups"] = [(one.name, one.categories) for one in questions.groupings]
        table["measures"] = [(one.name, _encoded_measure(one)) for one in questions.measures]
        return json.dumps(table, ensure_ascii=False, separators=(",", ":")).encode()

    @classmethod
    def decoded(cls, data: bytes) -> Self:
        """Reverses `encoded`, with all the checks of `from_toml`, and refuses any other bytes."""
        try:
            table = json.loads(data)
            measures = {name: _decoded_measure(given) for name, given in table["measures"]}
            terms = cls._of({**table, "groups": dict(table["groups"]), "measures": measures})
        except InputError:
            raise
        except (ValueError, TypeError, KeyError, RecursionError):
            raise plugin.damaged("its terms cannot be read") from None
        if terms.encoded() != data:
            raise plugin.damaged("the encoding of its terms is not canonical")
        return terms


def _encoded_measure(measure: Measure) -> dict[str, str]:
    numbers = {key: written(getattr(measure, key)) for key in ("min", "max", "step")}
    return {**numbers, "unit": measure.unit}


def _decoded_measure(given: Any) -> dict[str, Any]:
    numbers = (key for key in ("min", "max", "step") if _DECIMAL.fullmatch(given[key]))
    return {**given, **{key: Decimal(given[key]) for key in numbers}}
