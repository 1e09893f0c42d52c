"""Finds a row by its id, with a checksum on every answer, including "there is none".

Each id has a link, under a hash of the id. A link names its row and the next link's key, so the one
that comes before a key shows that the key is not there.
"""

from typing import NamedTuple

from ..._core.storage.sqlite_files import Connection, Damage
from .schema import blobs, digest

_KEY_BYTES = 16
_START, _END = b"", b"\xff" * (_KEY_BYTES + 1)


class LookupDamage(Damage):
    """Damage to the look-up alone, which can be made again from the rows."""


class _Link(NamedTuple):
    key: bytes
    next: bytes
    row: int

    def checksum(self) -> bytes:
        return digest([self.key, self.next, str(self.row).encode()])


def _key(name: bytes) -> bytes:
    return digest([name])[:_KEY_BYTES]


class Lookup:
    def __init__(self, connection: Connection) -> None:
        self._run = connection.run

    def _covering(self, key: bytes, *, before: bool = False) -> _Link:
        """Returns the link with this key, or else the one before it."""
        query = (
            f"SELECT {blobs('key', 'next')}, row, {blobs('checksum')} FROM links "
            f"WHERE key {'<' if before else '<='} ? ORDER BY key DESC LIMIT 1"
        )
        for *fields, checksum in self._run(query, key):
            link = _Link(*fields)
            covers = link.next == key if before else link.key <= key < link.next
            if covers and link.checksum() == checksum:
                return link
        raise LookupDamage("its look-up of ids fails its checksum; a change to this id mends it")

    def _put(self, link: _Link) -> None:
        self._run("INSERT OR REPLACE INTO links VALUES (?, ?, ?, ?)", *link, link.checksum())

    def find(self, name: str) -> int | None:
        """Returns the number of the row with this id."""
        key = _key(name.encode())
        link = self._covering(key)
        return link.row if link.key == key else None

    def add(self, name: str, row: int) -> None:
        key = _key(name.encode())
        earlier = self._covering(key)
        self._put(earlier._replace(next=key))
        self._put(_Link(key, earlier.next, row))

    def remove(self, name: str) -> None:
        key = _key(name.encode())
        link = self._covering(key)
        self._put(self._covering(key, before=True)._replace(next=link.next))
        self._run("DELETE FROM links WHERE key = ?", key)

    def _links_of_rows(self) -> list[_Link]:
        found = self._run(f"SELECT {blobs('id')}, number FROM rows")
        rows = {_START: 0} | {_key(name): number for name, number in found}
        keys = sorted(rows)
        pairs = zip(keys, [*keys[1:], _END], strict=True)
        return [_Link(key, following, rows[key]) for key, following in pairs]

    def rebuild(self) -> None:
        """Makes all links again, from the ids that the rows have."""
        links = self._links_of_rows()
        self._run("DELETE FROM links")
        for link in links:
            self._put(link)

    def check(self) -> None:
        for link in self._links_of_rows():
            if self._covering(link.key) != link:
                raise LookupDamage("its look-up of ids does not match its rows")
