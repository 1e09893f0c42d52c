"""What `pfe index info` and `pfe inspect` show of an index."""

from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from ...._core.errors import InputError
from ..index import Index
from ..row_format import RowFormat
from ..schema import APPLICATION_ID
from ..store import UNPARTITIONED, Store

_APPLICATION_ID_AT = slice(68, 72)  # in SQLite's header


def _contents(store: Store) -> list[tuple[str, str]]:
    facts = [("rows", str(store.head.count))]
    if not store.head.template:
        return facts
    store.check()
    template = RowFormat.of(store.head, None, 1)
    like, digits = template.like, template.digits
    return [
        *facts,
        ("scheme", like.scheme),
        ("curve", like.curve),
        ("n", str(like.n)),
        ("scale", str(like.scale or "none")),
        ("setup", like.setup_id.hex()),
        ("indexer", store.head.indexer.hex() or "none"),
        ("partitions", str(len({b.partition for b in store.blocks()} - {UNPARTITIONED}))),
        ("packed", f"{digits.count} rows as one" if digits else "no"),
    ]


def facts_of(path: Path | None) -> Iterator[tuple[str, str]]:
    """Yields names and values. The whole file is checked, after the first."""
    yield "kind", "index"
    if path is None:
        raise InputError("an index cannot be read from a pipe; give the path of its file")
    with Index(path, create=False) as opened:
        facts, version = opened._ask(lambda store: (_contents(store), store.version))
    yield from facts
    yield "format", f"version {version}, {path.stat().st_size:,} bytes, checksums good"


def describe(file: BinaryIO) -> Iterator[tuple[str, str]] | None:
    """Returns the facts of an index, or None for any other file."""
    if file.read(_APPLICATION_ID_AT.stop)[_APPLICATION_ID_AT] != APPLICATION_ID:
        return None
    name = getattr(file, "name", None)
    return facts_of(Path(name) if isinstance(name, str) and Path(name).is_file() else None)
