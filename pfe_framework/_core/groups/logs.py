"""Discrete logs: where to search first, and how large a table to keep."""

import contextlib
import functools
import math
import time
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..errors import InputError, MismatchError
from ..limits import INT64_MAX, INT64_MIN, MAX_BOUNDS_WIDTH
from ..once import lock_for
from .arrays import Array
from .batch import LOG_EACH_REACH
from .curves import Kind
from .protocol import Flags, Integers, LogTable, PairingGroup

_FIRST_SIZE = 512
_MOST_TABLES = 32
_ENTRY_BYTES = 16
_table_bytes = ContextVar("table_bytes", default=INT64_MAX)


@contextlib.contextmanager
def tables_within(memory: int) -> Iterator[None]:
    """Keeps this thread's searches from growing a table past so many bytes.

    They still use a table that is larger already.
    """
    token = _table_bytes.set(min(memory, _table_bytes.get()))
    try:
        yield
    finally:
        _table_bytes.reset(token)


def largest_table(group: PairingGroup) -> int:
    """Returns the most entries that a search may give a table."""
    return min(group.max_log_table, _table_bytes.get() // _ENTRY_BYTES)


@dataclass
class _CachedTable:
    """A table, and the giant steps that have been taken with it.

    A table doubles once it has cost as many giant steps as the new one has entries. The two kinds
    of step then cost about the same in all, for one wide search as for many narrow ones.
    """

    table: LogTable
    steps: int = 0
    last_used: int = field(default_factory=time.monotonic_ns)


_TableKey = tuple[type, str, bytes]

# By backend, curve and base. Tables never change, so a thread that finds its own needs no lock.
_tables: dict[_TableKey, _CachedTable] = {}


def _make_room(name: _TableKey, room: int) -> None:
    """Keeps the most recently used tables of other bases, up to so many entries in all."""
    others = [item for item in _tables.copy().items() if item[0] != name]
    others.sort(key=lambda item: item[1].last_used, reverse=True)
    for age, (other, kept) in enumerate(others, 1):
        room -= kept.table.size
        if room < 0 or age >= _MOST_TABLES:
            _tables.pop(other, None)


def _table_key(base: Array) -> _TableKey:
    return type(base.group), base.group.curve.name, base.group.encode(base)


@functools.lru_cache(16)
def _generator_key(generator: Callable[[Kind], Array], kind: Kind) -> _TableKey:
    """Takes a group's method, since an array cannot be hashed."""
    return _table_key(generator(kind))


def _cached_table(base: Array, size: int) -> _CachedTable:
    """Returns the cached table of this base, once it has at least this size."""
    group = base.group
    is_generator = base is group.generator(base.kind)
    name = _generator_key(group.generator, base.kind) if is_generator else _table_key(base)
    cached = _tables.get(name)
    if cached is None or cached.table.size < size:
        with lock_for(name):  # one thread builds it, and the others wait for that
            cached = _tables.get(name)
            if cached is None or cached.table.size < size:
                _make_room(name, group.max_log_table - size)
                table = group.log_table(base, size, cached.table if cached else None)
                cached = _tables[name] = _CachedTable(table)
    cached.last_used = time.monotonic_ns()
    return cached


def _can_search(a: Array) -> bool:
    """Returns whether the backend has tables of logs in this array's own group."""
    return a.kind in a.group.log_kinds


def _in_gt(a: Array) -> Array:
    """Returns elements of GT with the same logs. Points are paired with the other generator."""
    if a.kind not in ("g1", "g2"):
        return a
    if a is a.group.generator(a.kind):
        return a.group.generator("gt")
    group, rows = a.group, a.reshape(a.size, 1)
    other = group.generator("g2" if a.kind == "g1" else "g1")[None]
    return group.pair((rows, other) if a.kind == "g1" else (other, rows)).reshape(*a.shape)


def build_table(base: Array, size: int) -> None:
    """Caches a table in which every log from -size to size is one look-up."""
    _cached_table(base if _can_search(base) else _in_gt(base), size)


def cached_table_size(base: Array) -> int:
    """Returns the size of the table that a search to this base would start from, or 0."""
    cached = _tables.get(_table_key(base if _can_search(base) else _in_gt(base)))
    return cached.table.size if cached else 0


def expect_logs(base: Array, total: float) -> None:
    """Builds the table that suits logs whose sizes add up to `total`, unless one is near enough.

    With a table that grows a step at a time, they would take about twice as long.
    """
    size = min(int(math.sqrt(total)), largest_table(base.group))
    if size > 2 * _FIRST_SIZE and size > 1.5 * cached_table_size(base):
        build_table(base, size)


def _search_rings(
    values: Array, base: Array, logs: Integers, found: Flags, span: tuple[int, int], *, keep: bool
) -> None:
    """Searches outwards from zero, in rings, and doubles the table as the steps add up."""
    group = values.group
    low, high = span
    furthest = max(-low, high)
    if keep:
        cached = _cached_table(base, _FIRST_SIZE)
        skip = 0
    else:  # `log_each` has searched this far already
        cached = _CachedTable(group.log_table(base, math.isqrt(LOG_EACH_REACH)))
        skip = LOG_EACH_REACH
    while skip <= furthest:
        missing = found.size - np.count_nonzero(found)
        if not missing:
            return
        size = cached.table.size
        larger = min(2 * size, furthest, largest_table(group))
        if cached.steps >= 2 * size and larger > size:
            if keep:
                cached = _cached_table(base, larger)
            else:
                cached = _CachedTable(group.log_table(base, larger, cached.table))
            size = larger
        reach = skip + size * max(size // int(missing), 16)
        cached.steps += group.log_search(
            cached.table, values, logs, found, max(low, -reach), min(high, reach), skip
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
    centre = min(max(low, 0), high)
    if centre:
        values = values - group.combine(bases[..., None], np.array([centre], np.int64))
    span = low - centre, high - centre

    first = bases[(0,) * len(bases.shape)] if bases.shape else bases
    if reused and (bases.size == 1 or group.is_identity(bases - first).all()):
        if not _can_search(values):
            values, first = _in_gt(values), _in_gt(first)
        _search_rings(values, first, logs, found, span, keep=True)
    else:
        values, bases = _in_gt(values), _in_gt(bases)
        near = max(span[0], -LOG_EACH_REACH), min(span[1], LOG_EACH_REACH)
        group.log_each(values, bases, logs, found, near[0], near[1])
        if near != span:
            bases = bases.broadcast(values.shape)
            for index in map(tuple, np.argwhere(~found).tolist()):
                one: Any = (*index, ...)  # keeps a view, where the index alone would copy
                _search_rings(values[index], bases[index], logs[one], found[one], span, keep=False)

    if centre:
        logs[found] += centre
    return logs, found
