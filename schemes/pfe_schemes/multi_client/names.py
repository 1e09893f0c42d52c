"""Scopes, titles and clients' names, from callers and in messages."""

from collections.abc import Mapping, Sequence

from pfe_framework import InputError, plugin

from ..parties.names import quoted

_SHOWN_CLIENTS = 8

ClientNames = Mapping[int, str]
"""The names of those clients that have one, by number."""


def to_bytes(name: object, what: str) -> bytes:
    """Returns the bytes of a scope or a title. Text is UTF-8, and is not normalised."""
    if isinstance(name, bytes):
        return name
    text = plugin.spell(name)
    if text is None:
        raise InputError(f"{what} must be text, bytes or a number, not {type(name).__name__}")
    try:
        return text.encode()
    except UnicodeEncodeError:
        raise InputError(f"{what} must be valid Unicode") from None


def stated_scope(scope: object) -> bytes:
    """Returns the scope of a key or a request, which has no default."""
    if scope is None:
        raise InputError(
            "say which round of data the key is for, with "
            + plugin.option("scope=")
            + ". An empty scope, "
            '"", gives a lasting key, which opens all rows that are ever encrypted with no scope'
        )
    return to_bytes(scope, "a scope")


def in_scope(scope: bytes) -> str:
    return f"the scope {quoted(scope)}" if scope else "the default scope"


def _number_and_name(client: int, names: ClientNames) -> str:
    return f"{client} ({quoted(names[client])})" if names.get(client) else str(client)


def one_client(client: int | None, names: ClientNames) -> str:
    """Returns a phrase such as "client 3", or "client 3 ('west')"."""
    assert client is not None
    return f"client {_number_and_name(client, names)}"


def some_clients(clients: Sequence[int], names: ClientNames) -> str:
    """Returns a phrase such as "client 3", or "clients 1, 2 and 5", with any names."""
    shown = [_number_and_name(client, names) for client in clients[:_SHOWN_CLIENTS]]
    if len(clients) > _SHOWN_CLIENTS:
        shown.append(f"{len(clients) - _SHOWN_CLIENTS:,} more")
    *others, last = shown
    return f"clients {', '.join(others)} and {last}" if others else f"client {last}"
