"""What callers give to be encrypted or made into keys, checked and turned into integers."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from ..._core.aliases import Integers
from ..._core.errors import ShapeError
from ..._inputs.frames import is_sparse
from ..._inputs.label_order import check_aligned
from ..._inputs.numbers import Scale, shape_of, to_integers
from ..codec import Ids
from ..description import Attributes
from ..forms import Clear

Names = Iterable[str] | None
GivenIds = Iterable[str | int] | None
VECTOR_NAMES = "xyzw"


class Rows:
    """One block of input for a stream, with ids or a second vector.

    Args:
        *values: What you would pass to `encrypt` or `keygen` after the key: `x`, or `x, y`.
        ids: An id for each row.
        scaled: Whether the values have already been multiplied by the stream's scale and rounded.
    """

    def __init__(self, *values: object, ids: GivenIds = None, scaled: bool = False) -> None:
        self.values, self.ids, self.scaled = values, ids, scaled


def as_blocks(given: object) -> tuple[Iterator[Rows], bool]:
    """Returns the blocks, and whether what was given is itself just one."""
    is_one = hasattr(given, "__array__") or is_sparse(given) or not isinstance(given, Iterable)
    blocks = given if isinstance(given, Iterable) and not is_one else [given]
    return (block if isinstance(block, Rows) else Rows(block) for block in blocks), is_one


@dataclass(eq=False, repr=False)
class Inputs:
    """A checked block: the vectors of ciphertexts, or else the functions of keys."""

    vectors: tuple[Integers, ...]
    functions: Clear | None
    ids: Ids
    columns: tuple[str, ...] | None
    is_batch: bool
    attributes: Attributes = field(default_factory=dict)
    """The attributes that follow from the functions."""

    @property
    def count(self) -> int:
        return len(self.vectors[0] if self.functions is None else self.functions.weights)

    def __getitem__(self, rows: slice) -> Self:
        return replace(
            self,
            vectors=tuple(vector[rows] for vector in self.vectors),
            functions=None if self.functions is None else self.functions[rows],
            ids=None if self.ids is None else self.ids[rows],
        )


def to_vectors(
    values: Sequence[object], n: int, scale: Scale, names: str = VECTOR_NAMES
) -> tuple[list[Integers], bool]:
    """Checks, scales and rounds inputs. Returns integer rows, and whether they are batches."""
    x: Any = values[0]
    is_plain = type(x) is np.ndarray and x.dtype.kind == "i" and x.shape[-1:] == (n,)
    if is_plain and x.ndim <= 2 and len(values) == 1 and scale is None:
        # Such an array has no labels, and no entry that could be refused.
        return [np.array(x, np.int64, order="C", ndmin=2)], x.ndim == 2
    named = dict(zip(names, values, strict=False))
    shapes = {name: shape_of(value, name) for name, value in named.items()}
    first = shapes[names[0]]
    for name, shape in shapes.items():
        if shape[-1:] != (n,) or len(shape) > 2:
            raise ShapeError(f"{name} must have the shape ({n},) or (m, {n}), not {shape}")
        if shape != first:
            raise ShapeError(f"{name} must have {names[0]}'s shape, {first}, not {shape}")
    rows = [to_integers(named[k], first, scale, k).reshape(-1, n) for k in named]
    check_aligned(named)
    return rows, len(first) == 2
