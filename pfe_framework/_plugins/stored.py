"""What every storable object has: its bytes, its equality and its pickle."""

import hmac
import io
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, BinaryIO, ClassVar

from .._algebra.curves import CURVES
from .._base.errors import FormatError, PluginError
from .._format.blocks import Passphrase, Reader, Writer
from .._format.header import Value
from .protocol import Scheme
from .registry import registry
from .schemes import create_scheme


class Stored(ABC):
    """An object that `dumps` and `save` take. Its scheme's `restore` reads it back."""

    secret: ClassVar[bool] = False
    """Whether its file is for its owner alone."""

    @abstractmethod
    def header_fields(self) -> Mapping[str, Value]:
        """At least scheme, revision, curve and kind."""

    @abstractmethod
    def write_body(self, writer: Writer) -> int:
        """Returns the number of items written."""

    @property
    def backend(self) -> str | None:
        """The backend that holds its elements, if it has any."""
        return None

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Stored):
            return NotImplemented
        return hmac.compare_digest(to_bytes(self), to_bytes(other))

    def __hash__(self) -> int:
        return hash(tuple(sorted(self.header_fields().items())))

    def __copy__(self) -> Any:
        return self

    def __deepcopy__(self, memo: object) -> Any:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return unpickle, (to_bytes(self), self.backend)


def write(obj: Stored, file: BinaryIO, passphrase: Passphrase = None) -> None:
    writer = Writer(file, obj.header_fields(), passphrase)
    writer.finish(obj.write_body(writer))


def to_bytes(obj: Stored, passphrase: Passphrase = None) -> bytes:
    file = io.BytesIO()
    write(obj, file, passphrase)
    return file.getvalue()


def scheme_of(reader: Reader, backend: str | None, threads: int | None) -> Scheme:
    """The scheme that a file names."""
    name, curve = reader.header.text("scheme"), reader.header.text("curve")
    if curve not in registry().scheme(name).curves and curve not in CURVES:
        raise FormatError(f"the file names the unknown curve {curve[:40]!r}; upgrade pfe-framework")
    found: Scheme = create_scheme(name, backend=backend, curve=curve, threads=threads)
    reader.header.check_revision(found.revision)
    return found


def unpickle(data: bytes, backend: str | None) -> Any:
    """Prefers the backend that held the object, which another machine may lack."""
    reader = Reader(io.BytesIO(data))
    try:
        scheme = scheme_of(reader, backend, None)
    except PluginError:
        scheme = scheme_of(reader, None, None)
    return scheme.restore(reader)
