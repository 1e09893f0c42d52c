"""The decoded blocks that an open index keeps."""

from collections.abc import Collection
from contextlib import AbstractContextManager
from typing import Any

from ..._core.once import lock_for
from ..._functional.pipeline.packing.digits import Digits

BlockName = tuple[bytes, Digits | None]
"""A block's checksum, and how it is packed."""


class Cache:
    """Holds at most `room` bytes of blocks. The least recently used go first."""

    def __init__(self, room: int) -> None:
        self._room = room
        self._entries: dict[BlockName, tuple[Any, int]] = {}
        self.used = 0

    @property
    def _lock(self) -> AbstractContextManager[object]:
        """A lock that a forked child finds free."""
        return lock_for((Cache, id(self)))

    def __contains__(self, name: BlockName) -> bool:
        return name in self._entries

    def get(self, name: BlockName) -> Any:
        with self._lock:
            if name not in self._entries:
                return None
            self._entries[name] = entry = self._entries.pop(name)
            return entry[0]

    def make_room(self, size: int, needed: Collection[bytes], digits: Digits | None) -> bool:
        """Drops blocks until `size` bytes fit, and returns whether they do.

        Blocks that the search needs stay, or a scan of a large index would never find any here.
        """
        with self._lock:
            if self.used + size > self._room >= size:
                for name in [n for n in self._entries if n[0] not in needed or n[1] != digits]:
                    if self.used + size > self._room:
                        self.used -= self._entries.pop(name)[1]
            return self.used + size <= self._room

    def put(self, name: BlockName, value: object, size: int) -> None:
        """Keeps a block if there is room."""
        with self._lock:
            if name not in self._entries and self.used + size <= self._room:
                self._entries[name] = value, size
                self.used += size

    def keep_only(self, checksums: Collection[bytes]) -> None:
        with self._lock:
            for name in [name for name in self._entries if name[0] not in checksums]:
                self.used -= self._entries.pop(name)[1]
