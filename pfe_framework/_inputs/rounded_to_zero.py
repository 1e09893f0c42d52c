"""Refuses rows that a scale has rounded away."""

from typing import Any

import numpy as np

from .._core.aliases import Integers
from .._core.errors import InputError
from . import frames
from .numbers import Scale, shape_of, to_reals

_ENTRIES_AT_ONCE = 1 << 15


def _first_vanished(values: Any, integers: Integers, name: str) -> int | None:
    """Returns the first row that is all zeros in `integers` but not in `values`, if any is."""
    zero = ~np.asarray(integers.any(axis=tuple(range(1, integers.ndim))))
    if not zero.any():
        return None
    if len(shape_of(values, name)) < integers.ndim:  # a single item
        return 0 if to_reals(values, name).any() else None
    rows = frames.sliceable(values)
    step = _ENTRIES_AT_ONCE // integers[0].size + 1
    for start in np.unique(np.flatnonzero(zero) // step * step).tolist():
        some = zero[start : start + step]
        reals = to_reals(rows[start : start + step], name).reshape(len(some), -1)
        lost = some & reals.any(axis=1)
        if lost.any():
            return int(start + lost.argmax())
    return None


def check_not_vanished(
    values: Any, integers: Integers, scale: Scale, name: str, start: int = 0
) -> None:
    """Raises `InputError` if a scale has rounded a whole nonzero row to zeros.

    `integers` has an entry on its first axis for each row, and `start` counts the earlier rows.
    """
    row = None if scale is None else _first_vanished(values, integers, name)
    if row is None:
        return
    which = name if len(integers) == 1 and not start else f"{name}[{start + row}]"
    raise InputError(
        f"the scale {scale} rounds every value of {which} to zero; use a larger one, or round "
        "the values yourself if zeros are meant"
    )
