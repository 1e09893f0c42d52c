"""What a search finds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Hits:
    """The result of a search: the best rows, best first.

    For one query, iterating or indexing gives (id, score) pairs. For a batch of queries, it gives
    each query's own `Hits`.
    """

    ids: tuple[Any, ...]
    """The ids of the rows. For a batch, there is a tuple of ids for each query."""
    scores: NDArray[Any]
    """The scores. For a batch there is a row for each query, masked where it has fewer hits."""

    @classmethod
    def _of(cls, found: Sequence[Sequence[tuple[str, Any]]], dtype: np.dtype[Any]) -> Self:
        """Returns the hits of a batch, from each query's (id, score) pairs."""
        scores = np.ma.MaskedArray(
            np.zeros((len(found), max(map(len, found), default=0)), dtype), True
        )
        for row, own in enumerate(found):
            scores[row, : len(own)] = [score for _, score in own]
        ids = tuple(tuple(name for name, _ in own) for own in found)
        return cls(ids, scores if scores.mask.any() else scores.data)

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, i: int | slice) -> Any:
        if isinstance(i, slice):
            return type(self)(self.ids[i], self.scores[i])
        if self.scores.ndim == 1:
            return self.ids[i], self.scores[i].item()
        return type(self)(self.ids[i], np.ma.getdata(self.scores)[i, : len(self.ids[i])])

    def __iter__(self) -> Iterator[Any]:
        return (self[i] for i in range(len(self)))
