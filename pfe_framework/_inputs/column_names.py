"""Checks, compares and lists the names of columns."""

import unicodedata
from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np

from .._core.errors import InputError, MismatchError, ShapeError


def check_names(names: Any, count: int, name: str) -> tuple[str, ...] | None:
    """Checks a `columns=` or `ids=` argument."""
    if names is None:
        return None
    if isinstance(names, str | bytes) or not isinstance(names, Iterable):
        raise InputError(f"{name} must be a list of strings, not {type(names).__name__}")
    names = tuple(names)
    if len(names) != count:
        raise ShapeError(f"expected {count} {name}, but got {len(names)}")
    try:
        "".join(names).encode()
    except (TypeError, UnicodeEncodeError):
        raise InputError(f"{name} must all be strings of valid Unicode") from None
    return tuple(map(str, names))


def is_integer(name: object) -> bool:
    return isinstance(name, int | np.integer) and not isinstance(name, bool | np.timedelta64)


def fold(name: str) -> str:
    """Returns a name without its letter case, its spaces and the way its accents are stored."""
    return "".join(unicodedata.normalize("NFD", name).casefold().split())


def repeated(names: Iterable[Any]) -> list[Any]:
    return [name for name, count in Counter(names).items() if count > 1]


def some_names(names: list[str]) -> str:
    more = f" and {len(names) - 5} more" if len(names) > 5 else ""
    return ", ".join(map(repr, names[:5])) + more


def check_same_columns(
    first: tuple[str, ...] | None,
    second: tuple[str, ...] | None,
    owners: tuple[str, str] = ("keys", "ciphertexts"),
) -> None:
    """Raises `MismatchError` if both sides name their columns, and the names differ.

    `owners` says what to call the two sides in the message.
    """
    if first is None or second is None or first == second:
        return
    folded = list(map(fold, first)), list(map(fold, second))
    if sorted(first) == sorted(second):  # names that differ only in case are still told apart
        folded = list(first), list(second)
    if folded[0] == folded[1]:
        return
    differences = []
    for owner, names, others in zip(owners, (first, second), (second, first), strict=True):
        known = set(map(fold, others))
        if extra := [name for name in names if fold(name) not in known]:
            differences.append(f"{some_names(extra)} only in the {owner}")
    if not differences and len(first) != len(second):
        differences.append(f"{len(first)} against {len(second)}")
    if not differences:
        i = next(i for i, name in enumerate(folded[0]) if name != folded[1][i])
        differences.append(
            f"they are in another order, with column {i + 1} {first[i]!r} in the {owners[0]} but "
            f"{second[i]!r} in the {owners[1]}"
        )
    raise MismatchError(
        f"the {owners[0]} and the {owners[1]} have different columns: {'; '.join(differences)}. "
        "Give both the same columns, in the same order"
    )
