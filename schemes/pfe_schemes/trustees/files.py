"""What all the trustees' objects share: a header, and the files that they hold inside."""

import dataclasses
import io
from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, Self

from typing_extensions import override

import pfe_framework as pfe
from pfe_framework import plugin
from pfe_framework.plugin import Array, Header, HeaderValue, Kind, Reader, Writer

from ..parties.names import quoted
from . import NAME

REVISION = 1
CURVE = "bls12-381"


def label(purpose: str) -> str:
    """Returns the first field of a hash, which keeps it apart from those for other purposes."""
    return f"pfe/{REVISION}/{NAME}/{purpose}"


def write_inner(writer: Writer, file: bytes) -> None:
    """Writes a whole file into another's body."""
    writer.write(len(file).to_bytes(8) + file)


def read_inner(reader: Reader) -> bytes:
    return reader.read(int.from_bytes(reader.read(8)))


def open_inner(file: bytes, scheme: str, kind: str, revision: int) -> Reader:
    """Opens a file that lay in another, and refuses any but the kind that belongs there."""
    reader = Reader(io.BytesIO(file))
    found = tuple(reader.header.text(name) for name in ("scheme", "curve", "kind"))
    if found != (scheme, CURVE, kind) or reader.protected:
        raise plugin.damaged(f"it holds something else in the place of its {kind}")
    reader.header.check_revision(revision)
    return reader


def read_array(G: pfe.PairingGroup, reader: Reader, kind: Kind, rows: int, length: int) -> Array:
    return G.decode(kind, reader.read(rows * length * G.curve.encoded_size(kind)), (rows, length))


def _moved(value: Any, G: pfe.PairingGroup) -> Any:
    if isinstance(value, Array):
        return G.adopt(value)
    return value._on(G) if isinstance(value, TrusteesObject) else value


@dataclass(frozen=True, eq=False, repr=False)
class TrusteesObject(plugin.Stored):
    """An object of the scheme "trustees"."""

    _group: pfe.PairingGroup
    kind: ClassVar[str]
    scheme, curve = NAME, CURVE

    @property
    @override
    def backend(self) -> str:
        return self._group.name

    def _on(self, G: pfe.PairingGroup) -> Self:
        """Returns the same object on another backend."""
        if G is self._group:
            return self
        moved = {f.name: _moved(getattr(self, f.name), G) for f in dataclasses.fields(self)}
        return dataclasses.replace(self, **(moved | {"_group": G}))

    @abstractmethod
    def _fields(self) -> dict[str, HeaderValue]:
        """Returns the header fields that this kind adds."""

    @override
    def header_fields(self) -> dict[str, HeaderValue]:
        own = self._fields()
        return {"scheme": NAME, "revision": REVISION, "curve": CURVE, "kind": self.kind, **own}

    @classmethod
    @abstractmethod
    def _read(cls, G: pfe.PairingGroup, reader: Reader) -> Self:
        """Reads the body. An `InputError` or a `MismatchError` means that the file is damaged."""

    def _check_header(self, header: Header) -> None:
        """Refuses a header that says anything else than the content, since people go by it."""
        file = io.BytesIO()
        Writer(file, self.header_fields()).finish(0)
        own = Reader(io.BytesIO(file.getvalue())).header
        header.allow(own)
        for name in own:
            if header.raw(name) != own.raw(name):
                raise plugin.damaged(f"its header's {name} is not that of its content")

    @classmethod
    def _restore(cls, G: pfe.PairingGroup, reader: Reader) -> Self:
        """Reads and checks a whole file. An error names the trustee whom its header names."""
        try:
            found = cls._read(G, reader)
            reader.finish(1)
            found._check_header(reader.header)
        except (pfe.FormatError, pfe.InputError, pfe.MismatchError) as error:
            problem = error if isinstance(error, pfe.FormatError) else plugin.damaged(str(error))
            if "trustee" not in reader.header:
                raise problem from None
            whose = f"the {cls.kind.replace('-', ' ')} of {quoted(reader.header.raw('trustee'))}"
            raise pfe.FormatError(f"{whose} cannot be used: {problem}") from None
        return found

    @classmethod
    def _read_inner(cls, G: pfe.PairingGroup, reader: Reader) -> Self:
        return cls._restore(G, open_inner(read_inner(reader), NAME, cls.kind, REVISION))

    def _write_inner(self, writer: Writer) -> None:
        write_inner(writer, pfe.dumps(self))
