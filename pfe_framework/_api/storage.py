"""`dumps`, `loads`, `save` and `load`."""

import contextlib
import io
from collections.abc import Iterator
from typing import Any, BinaryIO, cast

from .._base.errors import InputError, MismatchError
from .._base.progress import Progress
from .._format.atomic import File, reading, writing
from .._format.segments import Passphrase, Reader, end_of_first
from .._functional.binding import Batch, Binding, functional
from .._functional.pipeline import streams
from .._plugins.stored import Stored, scheme_of, to_bytes, write


def _storable(obj: object) -> Stored:
    if not isinstance(obj, Stored):
        raise MismatchError(
            f"only keys, ciphertexts and their batches can be stored, not {type(obj).__name__}"
        )
    return obj


@contextlib.contextmanager
def open_reader(path: File, passphrase: Passphrase) -> Iterator[Reader]:
    """A seekable stream is read from where it stands, and may hold further objects."""
    if hasattr(path, "seekable") and not isinstance(path, io.TextIOBase) and path.seekable():
        stream = cast(BinaryIO, path)
        yield Reader(stream, passphrase, end=end_of_first(stream))
        return
    with reading(path) as file:
        yield Reader(file, passphrase)


def stream_of(
    reader: Reader, cls: type[Batch], backend: str | None, threads: int | None
) -> tuple[Binding, streams.Stream[Batch]]:
    """A file's scheme, and its keys or ciphertexts to read a block at a time."""
    scheme = functional(scheme_of(reader, backend, threads))
    if (kind := reader.header.text("kind")) != cls.kind:
        raise MismatchError(
            f"expected a {cls.kind}, not a {kind.replace('-', ' ')} of {scheme.name}"
        )
    return scheme, streams.of_file(scheme, reader, cls)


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


def save(obj: object, path: File, *, passphrase: Passphrase = None, overwrite: bool = True) -> None:
    """Writes to a path or a binary file, whole or not at all. A key's file has mode 0600.

    With `overwrite=False`, a file at the path stays, and `FileExistsError` is raised.
    """
    stored = _storable(obj)
    with writing(path, secret=stored.secret, overwrite=overwrite) as file:
        write(stored, file, passphrase)


def load(
    path: File,
    *,
    passphrase: Passphrase = None,
    backend: str | None = None,
    threads: int | None = None,
    progress: Progress = None,
) -> Any:
    """The object at a path or in a binary file, with every element checked.

    A binary file is read from its current position. If it can seek, it is left after the object,
    so objects that were saved one after another load one after another.
    """
    with open_reader(path, passphrase) as reader:
        return scheme_of(reader, backend, threads).restore(reader, progress)
