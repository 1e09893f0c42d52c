"""Discrete logs: where to search first, and how large a table to keep."""

import contextlib
import functools
import math
import time
from collections.abc import Iterator
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..errors import InputError, MismatchError
from ..limits import INT64_MAX, INT64_MIN, MAX_BOUNDS_WIDTH
from ..once import lock_for
from .arrays import Array
from .batch import LOG_EACH_REACH
from .protocol import Flags, Integers, LogTable, PairingGroup

_FIRST_SIZE = 512
_MOST_TABLES = 32
_ENTRY_BYTES = 16
_table_bytes = ContextVar("table_bytes", default=INT64_MAX)


@contextlib.contextmanager
def tables_within(memory: int) -> Iterator[None]:
    """This thread's searches grow no table past so many bytes. They use a larger one as it is."""
    token = _table_bytes.set(min(memory, _table_bytes.get()))
    try:
        yield
    finally:
        _table_bytes.reset(token)


def largest_table(group: PairingGroup) -> int:
    """The most entries that a search may give a table."""
    return min(group.max_log_table, _table_bytes.get() // _ENTRY_BYTES)


@dataclass
class _Account:
    """A table, and the giant steps that have been taken with it.

    A table doubles once it has cost as many giant steps as the new one has entries. The two kinds
    of step then cost about the same in all, for one wide search as for many narrow ones.
    """

    table: LogTable
    steps: int = 0
    last_used: int = field(default_factory=time.monotonic_ns)


_Name = tuple[type, str, bytes]

# By backend, curve and base. Tables never change, so a thread that finds its own needs no lock.
_accounts: dict[_Name, _Account] = {}


def _make_room(name: _Name, room: int) -> None:
    """Keeps the most recently used tables of other bases, up to so many entries in all."""
    others = [item for item in _accounts.copy().items() if item[0] != name]
    others.sort(key=lambda item: item[1].last_used, reverse=True)
    for age, (other, kept) in enumerate(others, 1):
        room -= kept.table.size
        if room < 0 or age >= _MOST_TABLES:
            _accounts.pop(other, None)


def _name(base: Array) -> _Name:
    return type(base.group), base.group.curve.name, base.group.encode(base)


_generator_name = functools.lru_cache(16)(_name)


def _account(base: Array, size: int) -> _Account:
    """The cached account of this base, with a table of at least this size."""
    group = base.group
    name = _generator_name(base) if base is group.generator(base.kind) else _name(base)
    account = _accounts.get(name)
    if account is None or account.table.size < size:
        with lock_for(name):  # one thread builds it, and the others wait for that
            account = _accounts.get(name)
            if account is None or account.table.size < size:
                _make_room(name, group.max_log_table - size)
                table = group.log_table(base, size, account.table if account else None)
                account = _accounts[name] = _Account(table)
    account.last_used = time.monotonic_ns()
    return account


def _has_tables(a: Array) -> bool:
    """A group of interface version 1 need not state its `log_kinds`."""
    return a.kind in getattr(a.group, "log_kinds", ("gt",))


def _in_gt(a: Array) -> Array:
    """Points are paired with the other group's generator, which keeps their logs."""
    if a.kind not in ("g1", "g2"):
        return a
    group, rows = a.group, a.reshape(a.size, 1)
    other = group.generator("g2" if a.kind == "g1" else "g1")[None]
    return group.pair((rows, other) if a.kind == "g1" else (other, rows)).reshape(*a.shape)


def build_table(base: Array, size: int) -> None:
    """Caches a table in which every log from -size to size is one look-up."""
    _account(base if _has_tables(base) else _in_gt(base), size)


def cached_table_size(base: Array) -> int:
    """That of the table which a search to this base would start from."""
    group = base.group
    account = _accounts.get((type(group), group.curve.name, group.encode(base)))
    return account.table.size if account else 0


def _search_rings(
    values: Array, base: Array, logs: Integers, found: Flags, span: tuple[int, int], *, keep: bool
) -> None:
    """Searches outwards from zero, in rings, and doubles the table as the steps add up."""
    group, (low, high) = values.group, span
    furthest, skip = max(-low, high), 0
    if keep:
        account = _account(base, _FIRST_SIZE)
    else:
        account, skip = _Account(group.log_table(base, math.isqrt(LOG_EACH_REACH))), LOG_EACH_REACH
    while skip <= furthest and (count := found.size - np.count_nonzero(found)):
        size = account.table.size
        larger = min(2 * size, furthest, largest_table(group))
        if account.steps >= 2 * size and larger > size:
            grown = None if keep else _Account(group.log_table(base, larger, account.table))
            account, size = grown or _account(base, larger), larger
        reach = skip + size * max(size // int(count), 16)
        account.steps += group.log_search(
            account.table, values, logs, found, max(low, -reach), min(high, reach), skip
        )
        skip = reach + 1


def discrete_logs(
    values: Array, bases: Array, low: int, high: int, *, reused: bool = True
) -> tuple[Integers, Flags]:
    """Finds, for each value, the integer s in [low, high] for which value = s·base.

    The search starts nearest to 0. `bases` broadcasts against `values`, and both are in G1, G2 or
    GT. With `reused` and one base for all values, the look-up table is cached. A point of G1 or G2
    costs a pairing, unless there is such a table and the backend can search that group directly.

    Returns:
        The integers, and an array of booleans that says which were found.
    """
    if values.kind != bases.kind:
        raise MismatchError(
            f"values of kind {values.kind} need bases of the same kind, not {bases.kind}"
        )
    if low < INT64_MIN or high > INT64_MAX or high - low > MAX_BOUNDS_WIDTH:
        raise InputError("a search must stay within int64, and be at most 2^48 wide")
    group = values.group
    logs, found = np.zeros(values.shape, np.int64), np.zeros(values.shape, np.bool_)
    if low > high or not values.size:
        return logs, found
    if centre := min(max(low, 0), high):
        values = values - group.combine(bases[..., None], np.array([centre], np.int64))
    span = low - centre, high - centre

    first = bases[(0,) * len(bases.shape)] if bases.shape else bases
    if reused and (bases.size == 1 or group.is_identity(bases - first).all()):
        if not _has_tables(values):
            values, first = _in_gt(values), _in_gt(first)
        _search_rings(values, first, logs, found, span, keep=True)
    else:
        values, bases = _in_gt(values), _in_gt(bases)
        near = max(span[0], -LOG_EACH_REACH), min(span[1], LOG_EACH_REACH)
        group.log_each(values, bases, logs, found, *near)
        if near != span:
            bases = bases.broadcast(values.shape)
            for index in map(tuple, np.argwhere(~found).tolist()):
                one: Any = (*index, ...)  # keeps a view, where the index alone would copy
                _search_rings(values[index], bases[index], logs[one], found[one], span, keep=False)

    if centre:
        logs[found] += centre
    return logs, found
