"""Real vectors in the clear: how they are checked and compared, and laid out for encryption."""

import numbers
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import NDArray

from ..._core.aliases import Integers
from ..._core.errors import InputError, ShapeError
from ..._inputs import frames
from ..._inputs import numbers as _numbers

Metric = Literal["cosine", "dot", "euclidean", "hamming"]
METRICS: tuple[Metric, ...] = get_args(Metric)
Reals = NDArray[np.float64]

_LARGEST = 1e100  # so that squares stay finite


def is_distance(metric: Metric) -> bool:
    return metric in ("euclidean", "hamming")


def _refuse(bad: Any, name: str, problem: str) -> None:
    if bad.any():
        raise InputError(f"{name}{np.argwhere(bad)[0].tolist()} {problem}")


def _has_own_nulls(given: Any) -> bool:
    """Returns whether this is a frame or a column, whose nulls NumPy's conversion could hide."""
    is_plain = type(given) in (float, int, list, np.ndarray)
    return not is_plain and (
        frames.is_frame(given) or frames.is_sliced(given) or hasattr(given, "iloc")
    )


def to_reals(given: Any, name: str, metric: Metric, length: int | None) -> tuple[Reals, bool]:
    """Returns the rows as the metric compares them, and whether there was a batch of them."""
    rows_given = given if isinstance(given, list | tuple) else ()
    if _has_own_nulls(given) or any(
        _has_own_nulls(r) or np.ma.isMaskedArray(r) for r in rows_given
    ):
        given = _numbers.to_reals(given, name)
    try:
        array = np.asarray(given)
    except ValueError:
        raise ShapeError(f"{name} has ragged rows") from None
    if array.shape == (0,) and length:
        array = np.empty((0, length))
    is_real = array.dtype.kind in "biuf" or (
        array.dtype == object and all(isinstance(v, numbers.Real | np.bool_) for v in array.flat)
    )
    if not is_real:
        raise InputError(f"{name} must be an array, a list or a data frame of real numbers")
    if array.ndim not in (1, 2) or not array.shape[-1] or length not in (None, array.shape[-1]):
        n = length or "n"
        raise ShapeError(f"{name} must have the shape ({n},) or (m, {n}), not {array.shape}")
    if isinstance(given, np.ma.MaskedArray):
        _refuse(np.ma.getmaskarray(given), name, "is masked")
    with np.errstate(invalid="ignore", over="ignore"):
        _refuse(~(abs(array) <= np.float64(_LARGEST)), name, "is NaN, infinite or too large")
    values = array.astype(np.float64)
    if metric == "hamming":
        _refuse((values != 0) & (values != 1), name, "is not a bit; numpy.unpackbits splits bytes")
    rows = values.reshape(-1, array.shape[-1])
    if metric == "cosine":
        _refuse(
            ~rows.any(axis=1),
            name,
            "is all zeros, and so has no direction for the cosine metric to compare",
        )
        rows /= abs(rows).max(axis=1, keepdims=True)  # or tiny squares would vanish
        rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    return rows, array.ndim == 2


def squares(rows: NDArray[Any]) -> NDArray[Any]:
    """Returns each row's squared length."""
    result: NDArray[Any] = np.einsum("ij,ij->i", rows, rows)
    return result


def closeness(queries: NDArray[Any], rows: NDArray[Any], *, by_distance: bool) -> Reals:
    """Returns a row of scores for each query. A closer row has a larger score."""
    a, b = queries.astype(np.float64, copy=False), rows.astype(np.float64, copy=False)
    products: Reals = a @ b.T
    if by_distance:
        products -= squares(b) / 2
    return products


def as_rows(vectors: Integers, metric: Metric) -> Integers:
    """Returns what to encrypt, so that an inner product with `as_keys` is the score."""
    ones = np.ones((len(vectors), 1), np.int64)
    if metric == "euclidean":  # |x − q|² = (x, |x|², 1)·(−2q, 1, |q|²)
        return np.hstack([vectors, squares(vectors)[:, None], ones])
    return np.hstack([vectors, ones]) if metric == "hamming" else vectors


def as_keys(vectors: Integers, metric: Metric, finer: int = 1) -> Integers:
    """Returns the queries' weights. Vectors and scores have `finer` times the rows' scale."""
    lengths = squares(vectors)[:, None]
    if metric == "euclidean":
        return np.hstack([-2 * vectors, np.full_like(lengths, finer), -(-lengths // finer)])
    # The bits that differ number (x, 1)·(1 − 2q, |q|²).
    return np.hstack([1 - 2 * vectors, lengths]) if metric == "hamming" else vectors
