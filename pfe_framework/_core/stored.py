"""What every storable object has: its bytes, its equality and its pickle."""

import hashlib
import hmac
import io
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from typing import Any, BinaryIO, ClassVar, cast

from .errors import FormatError, PluginError
from .groups.curves import CURVES
from .protocols import Scheme
from .registry.discovery import registry, resolve
from .registry.schemes import any_scheme, create_scheme
from .storage.header import IRREPLACEABLE, IRREPLACEABLE_KINDS, Value
from .storage.segments import Passphrase, Reader, Writer


class Stored(ABC):
    """An object that `dumps` and `save` take. Its scheme's `restore` reads it back."""

    secret: ClassVar[bool] = False
    """Whether the object's file should be readable by its owner only."""
    irreplaceable: ClassVar[bool] = False
    """Whether the object cannot be made again. Its file is then kept, as a master key's is."""

    @abstractmethod
    def header_fields(self) -> Mapping[str, Value]:
        """Returns the fields of the file's header: at least scheme, revision, curve and kind."""

    @abstractmethod
    def write_body(self, writer: Writer) -> int:
        """Writes the file's body, and returns the number of items written."""

    @property
    def backend(self) -> str | None:
        """The name of the backend that holds the object's group elements, if it has any."""
        return None

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Stored):
            return NotImplemented
        return self is other or hmac.compare_digest(_digest(self), _digest(other))

    def __hash__(self) -> int:
        return hash(_digest(self))

    def __copy__(self) -> Any:
        return self

    def __deepcopy__(self, memo: object) -> Any:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return unpickle, (to_bytes(self), self.backend)


def start_file(obj: Stored, file: BinaryIO, passphrase: Passphrase = None) -> Writer:
    """Writes the object's header."""
    fields = obj.header_fields()
    if obj.irreplaceable and fields["kind"] not in IRREPLACEABLE_KINDS:
        fields = {**fields, IRREPLACEABLE: b""}
    return Writer(file, fields, passphrase)


def write(obj: Stored, file: BinaryIO, passphrase: Passphrase = None) -> None:
    writer = start_file(obj, file, passphrase)
    writer.finish(obj.write_body(writer))


class _Digest:
    """Takes a file's place, and keeps only the hash of its bytes."""

    def __init__(self) -> None:
        self.state = hashlib.sha256()
        self.write = self.state.update

    def writelines(self, pieces: Iterable[bytes]) -> None:
        for piece in pieces:
            self.write(piece)


def _digest(obj: Stored) -> bytes:
    sink = _Digest()
    write(obj, cast(BinaryIO, sink))
    return sink.state.digest()


def to_bytes(obj: Stored, passphrase: Passphrase = None) -> bytes:
    file = io.BytesIO()
    write(obj, file, passphrase)
    return file.getvalue()


def scheme_of(reader: Reader, backend: str | None, threads: int | None) -> Scheme:
    """Returns the scheme that a file names."""
    return _named(
        reader, lambda name, curve: create_scheme(name, backend, curve, threads), backend, threads
    )


def any_scheme_of(reader: Reader) -> Scheme:
    """Returns a file's scheme on any backend, for a caller that does no arithmetic."""
    return _named(reader, any_scheme, None, None)


def _named(
    reader: Reader, create: Callable[[str, str], Scheme], backend: str | None, threads: int | None
) -> Scheme:
    name, curve = reader.header.text("scheme"), reader.header.text("curve")
    found: Scheme
    if name in registry().formats.records:
        read_with = resolve(registry().formats.find(name).create, f"the format {name}")
        found = read_with(curve, backend, threads)
    elif curve in registry().scheme(name).curves or curve in CURVES:
        found = create(name, curve)
    else:
        raise FormatError(f"the file names the unknown curve {curve[:40]!r}; upgrade pfe-framework")
    reader.header.check_revision(found.revision)
    return found


def read_bytes(data: bytes, backend: str | None, threads: int | None) -> tuple[Scheme, object]:
    """Returns the scheme that these bytes name, and their object."""
    reader = Reader(io.BytesIO(data))
    scheme = scheme_of(reader, backend, threads)
    return scheme, scheme.restore(reader)


def unpickle(data: bytes, backend: str | None) -> Any:
    """Loads a pickled object onto the backend that held it, or the default if that is missing."""
    reader = Reader(io.BytesIO(data))
    try:
        scheme = scheme_of(reader, backend, None)
    except PluginError:
        scheme = scheme_of(reader, None, None)
    return scheme.restore(reader)
