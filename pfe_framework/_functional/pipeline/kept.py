"""Ciphertexts that stay in memory for many queries."""

from collections.abc import Callable, Sequence

import numpy as np

from ..._base.aliases import Flags, Integers
from ..._base.bounds import Bounds
from .. import planner
from ..batches import Ciphertext, Key
from ..binding import Binding
from .search import Search


class KeptRows:
    """A batch, and what its first query leaves for later ones."""

    def __init__(self, rows: Ciphertext) -> None:
        self.rows = rows

    @property
    def nbytes(self) -> int:
        """The most memory that it will take. A point takes twice its encoding."""
        contents = self.rows._contents
        return (3 * contents.count + 4) * contents.item_bytes


def decrypt_kept(
    scheme: Binding,
    keys: Key,
    pieces: Sequence[KeptRows],
    bounds: Bounds,
    advance: Callable[[int], object],
) -> tuple[Integers, Flags]:
    """The results in integer units, with the pieces' rows down, and which of them were found."""
    count = sum(piece.rows._contents.count for piece in pieces)
    shape = count, keys._contents.count
    logs, found, start = np.zeros(shape, np.int64), np.zeros(shape, np.bool_), 0
    if not logs.size:
        return logs, found
    like = pieces[0].rows
    plan = planner.plan_decryption(
        scheme.group, keys._contents, like._contents, count, pairwise=False
    )
    search = Search(scheme.family, keys, like, bounds, plan, False, False).prepared(count)
    for piece in pieces:
        rows = slice(start, start := start + piece.rows._contents.count)
        logs[rows], found[rows], _ = search.run(piece.rows._contents, None, advance)
    return logs, found
