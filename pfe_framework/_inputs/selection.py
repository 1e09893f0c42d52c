"""Chooses items of a batch: by their positions, by a mask, or by their ids."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._core.aliases import Integers
from .._core.errors import InputError, ShapeError
from .column_names import repeated, some_names
from .ids import accent_forms, spell_all


def positions(index: Any, count: int) -> Integers:
    """Returns the positions that a mask chooses, or a list, which may count from the end."""
    if isinstance(index, np.ma.MaskedArray) and index.dtype == np.bool_:
        index = index.filled(False)
    is_list = isinstance(index, list | range) or (hasattr(index, "__array__") and np.ndim(index))
    entries = np.ma.asarray(index).tolist() if is_list and hasattr(index, "__array__") else index
    types = set(map(type, entries)) if is_list else {type(index)}
    if is_list and types and types <= {bool, np.bool_}:
        if len(entries) != count:
            raise ShapeError(f"a mask needs {count} entries, one for each item, not {len(entries)}")
        return np.flatnonzero(entries)
    odd = sorted(t.__name__ for t in types if t is bool or not issubclass(t, int | np.integer))
    if odd:
        given = f"a list with {odd[0]}" if is_list else odd[0]
        advice = ". For ids, use select" if "str" in odd else ""
        raise InputError(
            "a batch takes an integer or a slice, a list of integers, or a mask of booleans; not "
            f"{given}{advice}"
        )
    for i in entries:
        if not -count <= i < count:
            raise IndexError(f"there is no item {i} in a batch of {count}")
    return np.array([int(i) % count for i in entries], np.int64)


def positions_of(given: object, ids: Sequence[str] | None) -> Integers:
    """Returns the position of the one item that has each of the given ids."""
    spelt = spell_all(given)
    if ids is None:
        raise InputError("the batch has no ids to select by; make it with ids=, or use positions")
    places = {name: i for i, name in enumerate(ids)}
    doubled = set(repeated(ids))
    # A stored id keeps the form of its accents, so the others are tried after the one given.
    wanted = [next(filter(places.__contains__, accent_forms(name)), name) for name in spelt]
    if twice := repeated(wanted):
        raise InputError(f"these ids are asked for more than once: {some_names(twice)}")
    if missing := [name for name in wanted if name not in places]:
        raise InputError(f"the batch does not have these ids: {some_names(missing)}")
    if twice := [name for name in wanted if name in doubled]:
        raise InputError(f"the batch has these ids more than once: {some_names(twice)}")
    return np.array([places[name] for name in wanted], np.int64)
