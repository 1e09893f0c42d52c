"""How an index's values are read and summed up."""

import hashlib
from collections.abc import Iterable


def digest(pieces: Iterable[bytes]) -> bytes:
    state = hashlib.sha256()
    for piece in pieces:
        state.update(len(piece).to_bytes(8))
        state.update(piece)
    return state.digest()


def blobs(*columns: str) -> str:
    """Returns SQL that gives these columns as bytes, since damage may have changed their type."""
    return ", ".join(f"CAST(ifnull({column}, '') AS BLOB)" for column in columns)
