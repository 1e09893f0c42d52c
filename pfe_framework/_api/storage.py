"""`dumps`, `loads`, `save` and `load`."""

import contextlib
import io
from collections.abc import Iterator
from typing import Any, BinaryIO, cast

from .._core.errors import InputError, MismatchError
from .._core.groups.arrays import Array
from .._core.progress import Progress
from .._core.storage.atomic import File, reading, writing
from .._core.storage.descriptors import can_seek
from .._core.storage.segments import Passphrase, Reader, end_of_first
from .._core.stored import Stored, scheme_of, to_bytes, write
from .._declared.arrays import StoredArray
from .._functional.binding import Batch, Binding, functional
from .._functional.pipeline import streams


def _storable(obj: object) -> Stored:
    if isinstance(obj, Array):
        return StoredArray(obj)
    if not isinstance(obj, Stored):
        raise MismatchError(
            "only keys, ciphertexts and this package's other objects can be stored, not "
            f"{type(obj).__name__}"
        )
    return obj


@contextlib.contextmanager
def open_reader(path: File, passphrase: Passphrase) -> Iterator[Reader]:
    """Opens a file. A seekable stream is read from where it stands, and may hold more objects."""
    stream = cast(BinaryIO, path)
    if hasattr(path, "seekable") and not isinstance(path, io.TextIOBase) and can_seek(stream):
        yield Reader(stream, passphrase, end=end_of_first(stream))
        return
    with reading(path) as file:
        yield Reader(file, passphrase)


def stream_of(
    reader: Reader, cls: type[Batch], backend: str | None, threads: int | None
) -> tuple[Binding, streams.Stream[Batch]]:
    """Returns a file's scheme, and its keys or ciphertexts to read a block at a time."""
    scheme = functional(scheme_of(reader, backend, threads))
    kind = reader.header.text("kind")
    if kind != cls.kind:
        raise MismatchError(
            f"expected a {cls.kind}, not a {kind.replace('-', ' ')} of {scheme.name}"
        )
    return scheme, streams.of_file(scheme, reader, cls)


def dumps(obj: object, *, passphrase: Passphrase = None) -> bytes:
    """Returns the bytes that `save` would write for an object.

    The bytes are the same on every backend. With a `passphrase`, they are encrypted.
    """
    return to_bytes(_storable(obj), passphrase)


def loads(
    data: bytes,
    *,
    passphrase: Passphrase = None,
    backend: str | None = None,
    threads: int | None = None,
    progress: Progress = None,
) -> Any:
    """Loads an object from the bytes that `dumps` returned.

    The other arguments and the errors are the same as for `load`.
    """
    if not isinstance(data, bytes | bytearray | memoryview):
        raise InputError(f"loads takes bytes, not {type(data).__name__}; load takes a path")
    reader = Reader(io.BytesIO(bytes(data)), passphrase)
    return scheme_of(reader, backend, threads).restore(reader, progress)


def save(
    obj: object, path: File, *, passphrase: Passphrase = None, overwrite: bool | None = None
) -> None:
    """Writes a key, a ciphertext, a batch or another of this package's objects to a file.

    The file is written completely or not at all. A file that holds a secret can be read by its
    owner only.

    Args:
        obj: What to store. Besides keys and ciphertexts, this may be a model, an encoder, an
            indexer with its rows and queries, a card, roster, request or share, or an array of
            a pairing group.
        path: A path, or a binary file, which is written at its current position.
        passphrase: Encrypt the content with this passphrase. `load` then needs it too.
        overwrite: By default an existing file is replaced, unless it cannot be made again: a master
            key, a secret key, a party's own key or share, an indexer, an index, a ledger, or a
            private key in PEM or from OpenSSH. `True` replaces those too, and `False` replaces no
            file.

    Raises:
        FileExistsError: The file exists, and `overwrite` does not allow replacing it.
        MismatchError: The object is not of a kind that can be stored.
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
    """Reads an object that `save` or a `pfe` command wrote, and checks that it is valid.

    Loading never runs code from the file.

    Args:
        path: A path, or a binary file. A binary file is read from its current position. If it is
            seekable, it is left just after the object, so you can load several objects in turn.
        passphrase: The passphrase, if the file was saved with one.
        backend: The backend to load onto, as for `scheme`. It need not be the one that made the
            object.
        threads: The number of threads to use. The default is all cores.
        progress: `True` draws a progress bar. A function is called with (done, total).

    Returns:
        An object of the same kind as the one that was saved.

    Raises:
        FormatError: The file is damaged, is not a pfe file, or was written by a newer version.
        DecryptionError: The passphrase is missing or wrong.
        PluginError: The file's scheme is not installed.
    """
    with open_reader(path, passphrase) as reader:
        return scheme_of(reader, backend, threads).restore(reader, progress)
