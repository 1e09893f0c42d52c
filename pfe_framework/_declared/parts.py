"""The types that a record's parts may have. Each checks, writes and reads its values."""

import dataclasses
import typing
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from .._core.errors import MismatchError, PluginError, ShapeError
from .._core.groups.arrays import Array
from .._core.groups.curves import KINDS, Kind
from .._core.groups.layouts import MAX_AXES
from .._core.groups.protocol import PairingGroup
from .._core.storage.header import unpack_text
from .._core.storage.segments import Reader, Writer
from .arrays import describe_array, read_array

Lengths = dict[str, int]
"""The length of each named axis, as far as one record's earlier parts have fixed it."""


class PartType(Protocol):
    def checked(self, value: Any, name: str, G: PairingGroup, lengths: Lengths) -> Any:
        """Returns the value as a record keeps it: on this backend, and with lists as tuples."""

    def write(self, value: Any, writer: Writer) -> None: ...

    def read(self, reader: Reader, G: PairingGroup) -> Any: ...


def _read_length(reader: Reader) -> int:
    return int.from_bytes(reader.read(8))


def _fix_length(lengths: Lengths, axis: int | str, length: int) -> bool:
    """Returns whether a length fits an axis. The first part with a named axis decides it."""
    return length == (lengths.setdefault(axis, length) if isinstance(axis, str) else axis)


@dataclass(frozen=True)
class Elements:
    kind: Kind
    shape: tuple[int | str, ...]
    public: bool

    def __str__(self) -> str:
        return describe_array(self.kind, self.shape)

    def checked(self, value: Any, name: str, G: PairingGroup, lengths: Lengths) -> Array:
        if not isinstance(value, Array) or value.kind != self.kind:
            given = repr(value) if isinstance(value, Array) else type(value).__name__
            raise MismatchError(f"{name} is declared as {self}, but it is {given}")
        axes = zip(self.shape, value.shape, strict=False)
        if len(value.shape) != len(self.shape) or not all(_fix_length(lengths, *a) for a in axes):
            known = "".join(f", with {a} = {n}" for a, n in lengths.items() if a in self.shape)
            raise ShapeError(
                f"{name} is declared as {self}{known}, but has the shape {value.shape}"
            )
        return G.adopt(value)

    def write(self, value: Array, writer: Writer) -> None:
        for axis, length in zip(self.shape, value.shape, strict=True):
            if isinstance(axis, str):
                writer.write(length.to_bytes(8))
        writer.write(value.group.encode(value))

    def read(self, reader: Reader, G: PairingGroup) -> Array:
        shape = tuple(_read_length(reader) if isinstance(a, str) else a for a in self.shape)
        return read_array(reader, G, self.kind, shape)


@dataclass(frozen=True)
class _Plain:
    """Bytes, text or an integer, after its length."""

    cls: type

    def __str__(self) -> str:
        return self.cls.__name__

    def checked(self, value: Any, name: str, G: PairingGroup, lengths: Lengths) -> Any:
        if not isinstance(value, self.cls):
            raise MismatchError(f"{name} takes {self} here, not {type(value).__name__}")
        return value

    def write(self, value: Any, writer: Writer) -> None:
        if self.cls is int:
            value = value.to_bytes(value.bit_length() // 8 + 1, signed=True)
        data = value.encode() if self.cls is str else value
        writer.write(len(data).to_bytes(8) + data)

    def read(self, reader: Reader, G: PairingGroup) -> Any:
        data = reader.read(_read_length(reader))
        if self.cls is int:
            return int.from_bytes(data, signed=True)
        return unpack_text(data) if self.cls is str else data


@dataclass(frozen=True)
class _Listed:
    """Any number of values of one type, after their count."""

    item: PartType

    def __str__(self) -> str:
        return f"list of {self.item}"

    def checked(self, value: Any, name: str, G: PairingGroup, lengths: Lengths) -> tuple[Any, ...]:
        if not isinstance(value, list | tuple):
            raise MismatchError(f"{name} takes a {self} here, not {type(value).__name__}")
        return tuple(self.item.checked(one, name, G, lengths) for one in value)

    def write(self, value: tuple[Any, ...], writer: Writer) -> None:
        writer.write(len(value).to_bytes(8))
        for one in value:
            self.item.write(one, writer)

    def read(self, reader: Reader, G: PairingGroup) -> tuple[Any, ...]:
        return tuple(self.item.read(reader, G) for _ in range(_read_length(reader)))


def part(kind: Kind, *shape: int | str, public: bool = False) -> Any:
    """Declares an array in a record, as in `ct: Array = part("g1", "rows", 3)`.

    Each axis is a length, or a name for a length that varies. Axes of one name must be equally long
    throughout a record. With no axes, the part is one element. In a secret record, `public` marks
    scalars that public records may hold too.
    """
    are_axes = all(isinstance(a, str) or (isinstance(a, int) and a >= 0) for a in shape)
    if kind not in KINDS or not are_axes or len(shape) > MAX_AXES:
        raise PluginError(
            f'a part is a kind and up to {MAX_AXES} axes, as in part("g1", "rows", 3); the kinds '
            "are scalar, g1, g2 and gt"
        )
    return dataclasses.field(metadata={"part": Elements(kind, shape, public)})


def type_of(field: "dataclasses.Field[Any]", annotation: Any, owner: str) -> PartType:
    """Returns the type of a record's field: that from `part`, or else that of its annotation."""
    declared: PartType | None = field.metadata.get("part")
    return declared or _annotated(annotation, f"{owner}.{field.name}")


def _annotated(annotation: Any, name: str) -> PartType:
    if annotation in (bytes, str, int):
        return _Plain(annotation)
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    is_list = origin in (list, Sequence) and len(arguments) == 1
    if is_list or (origin is tuple and arguments[1:] == (...,)):
        return _Listed(_annotated(arguments[0], name))
    raise PluginError(
        f"{name} cannot be stored. A part is bytes, str, int or a Sequence of those, or else an "
        'array that is declared as in name: Array = part("g1", 3)'
    )
