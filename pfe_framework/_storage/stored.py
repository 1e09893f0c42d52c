"""What every storable object has: its bytes, its equality and its pickle."""

import hmac
import io
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, BinaryIO, ClassVar

from .blocks import Passphrase, Writer
from .header import Value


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
        from .files import unpickle

        return unpickle, (to_bytes(self), self.backend)


def write(obj: Stored, file: BinaryIO, passphrase: Passphrase = None) -> None:
    writer = Writer(file, obj.header_fields(), passphrase)
    writer.finish(obj.write_body(writer))


def to_bytes(obj: Stored, passphrase: Passphrase = None) -> bytes:
    file = io.BytesIO()
    write(obj, file, passphrase)
    return file.getvalue()
