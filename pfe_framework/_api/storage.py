"""`dumps`, `loads`, `save` and `load`."""

import io
from typing import Any

from .._base.errors import InputError, MismatchError
from .._base.progress import Progress
from .._format.atomic import File, reading, writing
from .._format.blocks import Passphrase, Reader
from .._functional.codec import ItemReader, check_header
from .._functional.engine import FunctionalScheme
from .._functional.objects import Items
from .._plugins.stored import Stored, scheme_of, to_bytes, write


def _storable(obj: object) -> Stored:
    if not isinstance(obj, Stored):
        raise MismatchError(
            f"only keys, ciphertexts and their batches can be stored, not {type(obj).__name__}"
        )
    return obj


def items_of(
    reader: Reader, cls: type[Items], backend: str | None, threads: int | None
) -> ItemReader:
    """A file's keys or ciphertexts, to read a block at a time."""
    found, kind = scheme_of(reader, backend, threads), reader.header.text("kind")
    if not isinstance(found, FunctionalScheme) or kind != cls.kind:
        raise MismatchError(
            f"expected a {cls.kind} of an inner-product or quadratic scheme, "
            f"not a {kind.replace('-', ' ')} of {found.name}"
        )
    return ItemReader(reader, check_header(reader, found.construction, found.group))


def dumps(obj: object, *, passphrase: Passphrase = None) -> bytes:
    """The bytes of a key, a ciphertext or a batch. They are the same on every backend."""
    return to_bytes(_storable(obj), passphrase)


def loads(
    data: bytes,
    *,
    passphrase: Passphrase = None,
    backend: str | None = None,
    threads: int | None = None,
    progress: Progress = None,
) -> Any:
    """The object in these bytes, with every element checked."""
    if not isinstance(data, bytes | bytearray | memoryview):
        raise InputError(f"loads takes bytes, not {type(data).__name__}; load takes a path")
    reader = Reader(io.BytesIO(bytes(data)), passphrase)
    return scheme_of(reader, backend, threads).restore(reader, progress)


def save(obj: object, path: File, *, passphrase: Passphrase = None) -> None:
    """Writes to a path or a binary file, whole or not at all. A key's file has mode 0600."""
    stored = _storable(obj)
    with writing(path, secret=stored.secret) as file:
        write(stored, file, passphrase)


def load(
    path: File,
    *,
    passphrase: Passphrase = None,
    backend: str | None = None,
    threads: int | None = None,
    progress: Progress = None,
) -> Any:
    """The object at a path or in a binary file, with every element checked."""
    with reading(path) as file:
        reader = Reader(file, passphrase)
        return scheme_of(reader, backend, threads).restore(reader, progress)
