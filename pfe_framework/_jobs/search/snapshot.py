"""The blocks of one search, as they were when it began."""

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager

from ..._functional.codec import Encoded
from .database import Changed
from .store import RowBlock, Store

Reading = Callable[[], AbstractContextManager[Store]]


class Snapshot:
    """Reads blocks for a search, within its transaction or after that has ended.

    An open transaction holds changes up, so a search reads ahead and ends it, if memory allows.
    """

    def __init__(self, store: Store, reading: Reading) -> None:
        self._store: Store | None = store
        self._reading = reading
        self._ahead: dict[RowBlock, tuple[Encoded, bytes]] = {}

    def read_ahead(self, blocks: Iterable[RowBlock]) -> None:
        """Reads these blocks now, so that the transaction may end."""
        self._ahead = {block: self.read(block) for block in blocks}
        self._store = None

    def read(self, block: RowBlock) -> tuple[Encoded, bytes]:
        """Returns a block's rows and its pack. Raises `Changed` if they are no longer there."""
        if self._store is not None:
            return self._store.read(block)
        if block in self._ahead:
            return self._ahead[block]
        with self._reading() as store:
            if store.block(block.number) != block:
                raise Changed
            return store.read(block)
