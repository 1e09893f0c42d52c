"""The one place that chooses the sizes of tiles and blocks, and what to prepare.

A tile is the work of one call into a backend. A block is the rows that a stream holds at a time.
"""

import time
from collections.abc import Iterator
from typing import NamedTuple

from .._core.groups.arrays import Array
from .._core.groups.batch import Purpose
from .._core.groups.protocol import PairingGroup
from .codec import Contents
from .construction import Parts

_SHORT_SECONDS = 0.15
# A key too long to keep prepared is prepared in pieces in every tile, which so many rows repay.
_ROWS_FOR_LONG_KEYS = 64
_ROWS_TO_PACK = 96  # in a block, which repay its check
_MULTIPLES_A_LANE = 256  # by a key's scalars, which then share their inversions well
_MULTIPLES_A_PAIR = 4  # take about as long
_SEARCHES_A_LANE = 16
_POINT_SEARCHES_A_LANE = 64  # their steps are cheaper, and share inversions
_WEIGHTS: dict[Purpose, dict[str, int]] = {"pairing": {"g2": 1}, "multiples": {"g1": 1, "g2": 2}}


def tiles(group: PairingGroup, rows: int, elements: int, least: int = 1) -> Iterator[slice]:
    """Cuts rows of so many elements each into tiles, which grow until they take a moment.

    That keeps progress lively on a slow backend and a fast one busy, under the memory cap.
    """
    tiling = group.tiling
    most = max(tiling.most_elements // elements, least)
    size, start = min(max(tiling.first_elements * group.lanes // elements, least), most), 0
    while start < rows:
        began, end = time.perf_counter(), min(start + size, rows)
        yield slice(start, end)
        start = end
        if time.perf_counter() - began < _SHORT_SECONDS:
            size = min(2 * size, most)


def searches(values: Array) -> Iterator[slice]:
    """Cuts a tile's discrete logs into short runs, so that few are searched beyond a miss."""
    group = values.group
    among_points = values.kind == "g1" and "g1" in group.log_kinds
    most = (_POINT_SEARCHES_A_LANE if among_points else _SEARCHES_A_LANE) * group.lanes
    start, size = 0, group.lanes
    while start < values.size:
        yield slice(start, start + size)
        start += size
        size = min(4 * size, most)


def prepared(group: PairingGroup, parts: Parts, purpose: Purpose, uses: int) -> Parts:
    """Prepares parts for so many uses. They share the backend's budget by their size."""
    prepare = group.prepare_pairing if purpose == "pairing" else group.prepare_multiples
    shares = [_WEIGHTS[purpose].get(part.kind, 0) * part.size for part in parts]
    budget = group.tiling.prepared_bytes
    return tuple(
        prepare(part, uses, budget * share // sum(shares)) if share else part
        for part, share in zip(parts, shares, strict=True)
    )


def rows_to_make(group: PairingGroup, elements: int, lanes: int) -> int:
    """Returns how many keys or ciphertexts, of so many elements each, a block should have."""
    return max(_MULTIPLES_A_PAIR * group.tiling.block_elements * lanes // elements, 1)


def _rows_for_multiples(group: PairingGroup, keys: Contents, elements: int, lanes: int) -> int:
    """Returns how many ciphertexts, of so many elements a result, keys of scalars should meet."""
    is_batched = "g1" in group.log_kinds  # as on the backends whose multiples share inversions
    if not (is_batched and any(part.kind == "scalar" for part in keys.parts)):
        return 1
    results = min(_MULTIPLES_A_LANE * lanes, group.tiling.most_elements // elements)
    return max(results // max(keys.count, 1), 1)


class DecryptionPlan(NamedTuple):
    """How keys meet ciphertexts."""

    elements: int
    """About how many elements one result works on."""
    keys_in_tile: int
    least_rows: int
    """The fewest ciphertexts in a tile."""
    prepare_once: bool
    """Whether to prepare all keys, and keep them for every block."""
    prepare_in_block: bool
    """Whether instead each block prepares the keys, a tile's worth at a time."""


def plan_decryption(
    group: PairingGroup, keys: Contents, ciphertexts: Contents, rows: int, *, pairwise: bool
) -> DecryptionPlan:
    """Plans for `rows` ciphertexts in all, which are like those given."""
    elements = ciphertexts.width + keys.clear_width
    if pairwise or rows * keys.count <= 1:
        return DecryptionPlan(elements, 1, 1, prepare_once=False, prepare_in_block=False)
    tiling = group.tiling
    points = sum(part.shape[-1] for part in keys.parts if part.kind == "g2")
    step = min(tiling.prepared_points // max(points, 1), tiling.most_elements // elements)
    too_long = points > tiling.prepared_points and keys.clear is None
    worth_it = rows > 1 and not too_long
    all_fit = points * keys.count <= tiling.prepared_points
    least = _rows_for_multiples(group, keys, elements, group.lanes)
    if too_long:
        least = _ROWS_FOR_LONG_KEYS
    once, in_block = worth_it and all_fit, worth_it and not all_fit
    return DecryptionPlan(elements, max(step, 1), least, once, in_block)


def rows_to_decrypt(
    group: PairingGroup,
    keys: Contents,
    ciphertexts: Contents,
    lanes: int,
    *,
    pairwise: bool,
    packs: bool,
) -> int:
    """Returns how many ciphertexts a block should have."""
    tiling, results = group.tiling, 1 if pairwise else max(keys.count, 1)
    work = (ciphertexts.width + keys.clear_width) * results
    least = _ROWS_FOR_LONG_KEYS if work > tiling.prepared_points else 1
    if packs and work <= tiling.prepared_points:
        least = min(_ROWS_TO_PACK, 4 * tiling.block_elements * lanes // ciphertexts.width)
    if not pairwise:
        least = max(least, _rows_for_multiples(group, keys, work // results, lanes))
    size = ciphertexts.item_bytes + 16 * results
    if pairwise:
        size += keys.item_bytes
    wanted = max(tiling.block_elements * lanes // work, least)
    return max(min(wanted, tiling.block_bytes // size), 1)
