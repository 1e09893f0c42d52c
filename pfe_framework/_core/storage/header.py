"""A file's header: named fields, with room for more."""

import struct
from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np

from ..aliases import Integers
from ..errors import FormatError, InputError

Value = str | int | float | bytes | Sequence[str] | None
"""What a header field can hold. A field whose value is None is left out."""
MAX_HEADER_BYTES = 64 << 20
COMMON_FIELDS = ("scheme", "revision", "curve", "kind", "salt")
IRREPLACEABLE_KINDS = ("master-key", "secret-key")
IRREPLACEABLE = "irreplaceable?"
"""Marks a file of any other kind that must never be overwritten."""
_SHOWN_BYTES = 64


def pack_text(text: str) -> bytes:
    data = text.encode()
    return len(data).to_bytes(4) + data


def unpack_text(data: bytes) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError:
        raise FormatError("the file is damaged: it holds text that is not UTF-8") from None


def pack_integers(values: Integers) -> bytes:
    """Returns integers as bytes: 8 each, big-endian and signed."""
    return values.astype(">i8").tobytes()


def unpack_integers(data: bytes, *shape: int) -> Integers:
    """Reverses `pack_integers`, and returns an array of this shape."""
    return np.frombuffer(data, ">i8").astype(np.int64).reshape(shape)


def _pack(value: Value) -> bytes:
    if isinstance(value, bytes):
        return value
    if isinstance(value, str):
        return value.encode()
    if isinstance(value, int):
        return value.to_bytes(8)
    if isinstance(value, float):
        return struct.pack(">d", value)
    return b"".join(map(pack_text, value or ()))


def _split(data: bytes) -> list[bytes]:
    """Returns the pieces of `data`, each of which follows its four-byte length."""
    pieces, start = [], 0
    while start < len(data):
        end = start + 4 + int.from_bytes(data[start : start + 4])
        if end > len(data):
            raise FormatError("the file is damaged: its header is cut short")
        pieces.append(data[start + 4 : end])
        start = end
    return pieces


def pack_header(fields: Mapping[str, Value]) -> bytes:
    """Returns the fields that are not None as bytes, in the order of their names."""
    packed = {name: _pack(value) for name, value in sorted(fields.items()) if value is not None}
    data = b"".join(pack_text(name) + len(raw).to_bytes(4) + raw for name, raw in packed.items())
    if len(data) > MAX_HEADER_BYTES:
        raise InputError("a file's header holds at most 64 MiB; use shorter column names")
    return data


class Header:
    """The fields of a file's header. Reading a missing or malformed field raises `FormatError`."""

    def __init__(self, data: bytes) -> None:
        pieces = _split(data)
        names = [unpack_text(name) for name in pieces[::2]]
        if len(pieces) % 2 or names != sorted(set(names)):
            raise FormatError("the file is damaged: its header's fields are out of order")
        self._fields = dict(zip(names, pieces[1::2], strict=True))

    def __contains__(self, name: str) -> bool:
        return name in self._fields

    def __iter__(self) -> Iterator[str]:
        return iter(self._fields)

    def allow(self, names: Iterable[str]) -> None:
        """Refuses other fields, but for those that a later version marks as safe to skip."""
        known = {*COMMON_FIELDS, *names}
        for name in self._fields:
            if name not in known and not name.endswith("?"):
                raise FormatError(
                    f"the file has the field {name[:40]!r}, which this version does not know in "
                    "such a file; upgrade pfe-framework"
                )

    def check_revision(self, revision: int) -> None:
        """Refuses a file that another revision of the scheme wrote."""
        found = self.integer("revision")
        if found != revision:
            raise FormatError(
                f"the file is of revision {found} of {self.text('scheme')}, and this release has "
                f"revision {revision}; upgrade the package that provides it"
            )

    def raw(self, name: str, size: int | None = None) -> bytes:
        """Reads a field as bytes, of exactly `size` if that is given."""
        data = self._fields.get(name)
        if data is None or size not in (None, len(data)):
            raise FormatError(f"the file is damaged: its header has no valid {name}")
        return data

    def text(self, name: str) -> str:
        """Reads a field as text."""
        return unpack_text(self.raw(name))

    def texts(self, name: str) -> tuple[str, ...]:
        """Reads a field as a list of texts."""
        return tuple(map(unpack_text, _split(self.raw(name))))

    def integer(self, name: str) -> int:
        """Reads a field as an integer."""
        return int.from_bytes(self.raw(name, 8))

    def real(self, name: str) -> float:
        """Reads a field as a float."""
        return float(struct.unpack(">d", self.raw(name, 8))[0])

    def flag(self, name: str) -> bool:
        """Returns whether a field that has no value is present."""
        return name in self and not self.raw(name, 0)


def show_fields(header: Header, names: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Yields each of these fields that is present, shown as a flag, a number, text or hex."""
    for name in filter(header.__contains__, names):
        data = header.raw(name)
        text = data.decode(errors="replace")
        if len(data) == 8 and not data[0]:
            yield name, str(int.from_bytes(data))
        elif text.isprintable() and "\ufffd" not in text:
            yield name, text or "yes"
        else:
            more = "..." if len(data) > _SHOWN_BYTES else ""
            yield name, data[:_SHOWN_BYTES].hex() + more
