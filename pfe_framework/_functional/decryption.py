"""Keys against ciphertexts: tiles, preparation, discrete logs and the shape of the result."""

from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from .._algebra.logs import discrete_logs
from .._algebra.protocol import Flags, Integers
from .._base.bounds import Bounds, Units
from .._base.errors import FormatError, InputError, MismatchError, OutOfRangeError, ShapeError
from .._base.limits import INT64_MIN, PREPARED_BYTES, PREPARED_POINTS, TILE_ELEMENTS
from .._base.names import check_same_columns
from .._base.progress import Progress, reporting, tiles
from .construction import Logarithm, Quadratic
from .objects import Ciphertext, Items, Key, PublicKey

Preparable = TypeVar("Preparable", Key, PublicKey)

# A key too long to keep prepared is prepared in pieces in every tile, which so many rows repay.
ROWS_FOR_LONG_KEYS = 64


def prepared(key: Preparable, uses: int) -> Preparable:
    """The key with tables for its points, which share the memory cap by their size."""
    group = key._construction.G
    prepare = group.prepare_pairing if isinstance(key, Key) else group.prepare_multiples
    weights = {"g2": 1} if isinstance(key, Key) else {"g1": 1, "g2": 2}
    shares = [weights.get(part.kind, 0) * part.size for part in key._parts]
    parts = (
        prepare(part, uses, PREPARED_BYTES * share // sum(shares)) if share else part
        for part, share in zip(key._parts, shares, strict=True)
    )
    return replace(key, _parts=tuple(parts))


def units_of(keys: Items, ciphertexts: Items) -> Units:
    degree = 2 if isinstance(keys._construction, Quadratic) else 1
    return Units(keys.scale, *[ciphertexts.scale] * degree)


def check_pair(keys: Items, ciphertexts: Items) -> None:
    """Refuses keys and ciphertexts that do not belong together."""
    first, second = (
        f"{items.scheme}, {items.curve}, n={items.n}, {items.setup_id.hex()}"
        for items in (keys, ciphertexts)
    )
    if first != second:
        raise MismatchError(
            f"the keys ({first}) and the ciphertexts ({second}) come from different setups; "
            "make both with the same master key"
        )
    check_same_columns(keys.columns, ciphertexts.columns)


def check_pairwise(keys: int, ciphertexts: int) -> None:
    if keys != ciphertexts:
        raise ShapeError(
            f"pairwise needs as many keys as ciphertexts, not {keys} and {ciphertexts}"
        )


def result_shape(
    ciphertexts: tuple[int, bool], keys: tuple[int, bool], pairwise: bool
) -> list[int]:
    """From each side's count, and whether it is a batch."""
    shape = [count for count, is_batch in (ciphertexts, keys) if is_batch]
    if pairwise:
        if len(shape) != 2:
            raise ShapeError("pairwise needs a batch of keys and a batch of ciphertexts")
        check_pairwise(shape.pop(), shape[0])
    return shape


def _tile(
    keys: Key, key_index: Any, ciphertexts: Ciphertext, rows: slice, bounds: Bounds
) -> tuple[Integers, Flags]:
    """Decrypts on two leading axes: the ciphertexts run down, and the keys across or down."""
    construction: Any = keys._construction
    group = construction.G
    key = tuple(part[key_index] for part in keys._parts)
    ciphertext = tuple(part[rows, None] for part in ciphertexts._parts)
    form = () if keys._form is None else (keys._form[key_index],)
    result: Logarithm = construction.decrypt(key, ciphertext, *form)
    base = result.base
    if base is None:
        base = group.generator("gt")
    elif group.is_identity(base).any():
        raise FormatError(
            "a key or a ciphertext is not valid: it makes the base of the discrete log the identity"
        )
    reused = not construction.base_varies
    return discrete_logs(result.value, base, bounds.low, bounds.high, reused=reused)


def work_elements(keys: Key, ciphertexts: Ciphertext) -> int:
    """About how many elements one decryption works on."""
    count = sum(part.shape[-1] for part in ciphertexts._parts)
    return count if keys._form is None else count + keys._form.weights.shape[-1]


def search(
    keys: Key, ciphertexts: Ciphertext, bounds: Bounds, pairwise: bool, progress: Progress
) -> tuple[Integers, Flags]:
    """The results in integer units, and which were found: (m, k), or (m, 1) if pairwise."""
    m, k = ciphertexts._count, 1 if pairwise else keys._count
    threads, elements = keys._construction.G.lanes, work_elements(keys, ciphertexts)
    logs, found = np.empty((m, k), np.int64), np.empty((m, k), np.bool_)
    with reporting(progress, "Decrypting", m * k) as advance:
        if pairwise:
            for rows in tiles(m, elements, threads):
                logs[rows], found[rows] = _tile(keys, (rows, None), ciphertexts, rows, bounds)
                advance(rows.stop - rows.start)
            return logs, found

        points = sum(part.shape[-1] for part in keys._parts if part.kind == "g2")
        too_long = points > PREPARED_POINTS and keys._form is None
        step = max(min(PREPARED_POINTS // max(points, 1), TILE_ELEMENTS // elements), 1)
        for start in range(0, k if m else 0, step):
            columns = slice(start, start + step)
            some = keys if step >= k else keys._rows(columns)
            if m > 1 and not too_long:
                some = prepared(some, m)
            least = ROWS_FOR_LONG_KEYS if too_long else 1
            for rows in tiles(m, elements * some._count, threads, least):
                tile = _tile(some, None, ciphertexts, rows, bounds)
                logs[rows, columns], found[rows, columns] = tile
                advance(tile[0].size)
    return logs, found


def check_errors(errors: object) -> None:
    if errors not in ("raise", "mask"):
        raise InputError(f'errors must be "raise" or "mask", not {errors!r}')


def present(logs: Integers, found: Flags, units: Units, bounds: Bounds, errors: str) -> Any:
    """What `decrypt` returns, or raises, for results that are already in their final shape."""
    missed = np.count_nonzero(found) < found.size
    results: Any
    if not logs.ndim:
        results = None if missed else units.number(int(logs))
    else:
        results = units.numbers(logs)
        if missed or errors == "mask":
            results[~found] = blank = np.nan if units.scaled else INT64_MIN
            results = np.ma.MaskedArray(results, ~found, fill_value=blank)
    if missed and errors == "raise":
        which = "the result is"
        if logs.ndim:
            first = list(map(int, np.unravel_index(found.argmin(), found.shape)))
            which = f"{int((~found).sum())} of {found.size} results, the first at {first}, are"
        raise OutOfRangeError(
            f"{which} not within the bounds [{bounds.shown[0]}, {bounds.shown[1]}]; widen them, "
            'or pass errors="mask" to keep the other results',
            bounds.shown,
            results,
        )
    return results
