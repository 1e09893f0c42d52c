"""What a search finds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Hits:
    """The best rows for one key, best first. As a sequence, it gives pairs of an id and a score.

    For a batch of keys, `ids` and `scores` have a row for each key, and the sequence gives each
    key's own `Hits`. If some keys find fewer rows than others, their last scores are masked.
    """

    ids: tuple[Any, ...]
    scores: NDArray[Any]

    @classmethod
    def _of(cls, found: Sequence[Sequence[tuple[str, Any]]], dtype: np.dtype[Any]) -> Self:
        """For a batch."""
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
