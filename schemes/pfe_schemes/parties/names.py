"""Parties' names and titles, which others wrote, and errors that point at a party's input."""

from collections.abc import Iterable
from typing import TypeVar

import numpy as np

from pfe_framework import InputError, MismatchError, plugin

MAX_NAME = 64
_SHOWN_CHARACTERS = 80
Listed = TypeVar("Listed")


def is_name(name: object, longest: int = MAX_NAME) -> bool:
    """Returns whether a name is plain text, which hides nothing from those who approve."""
    if not isinstance(name, str):
        return False
    return len(name) <= longest and name.isprintable() and name == " ".join(name.split())


def quoted(name: str | bytes) -> str:
    """Returns a name in quotes for a message, cut short if it is long."""
    text = name if isinstance(name, str) else name.decode(errors="backslashreplace")
    return f"{text[:_SHOWN_CHARACTERS]!r}..." if len(text) > _SHOWN_CHARACTERS else repr(text)


def described(given: object) -> str:
    """Returns what a message calls an argument of the wrong kind, without showing its value."""
    return repr(given) if isinstance(given, plugin.Stored) else type(given).__name__


def mismatch(message: str, *inputs: int) -> MismatchError:
    """Returns an error about the objects at these places in the caller's list."""
    error = MismatchError(message)
    error.inputs = inputs
    return error


def listed(given: object, cls: type[Listed], kind: str, scheme: str) -> list[Listed]:
    """Checks an argument that lists the parties' objects of one kind."""
    if not isinstance(given, Iterable) or isinstance(given, str | bytes):
        raise InputError(f"expected a list of {kind}s, not {type(given).__name__}")
    items = list(given)
    article = "an" if kind.startswith("a") else "a"
    for at, item in enumerate(items):
        if not isinstance(item, cls):
            wanted = f"{article} {kind} of {scheme}"
            raise mismatch(f"{kind}s[{at}] must be {wanted}, not {described(item)}", at)
    return items


def check_flag(value: object, name: str) -> bool:
    """Checks an option that lifts a rule, so that text such as "no" does not count as yes."""
    if not isinstance(value, bool | np.bool_ | None):
        raise InputError(f"{name} must be True or False")
    return bool(value)
