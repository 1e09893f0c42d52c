"""An array in a file: by itself, or as a part of a record."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from typing_extensions import override

from .._core.errors import FormatError
from .._core.groups.arrays import Array, Shape
from .._core.groups.curves import KINDS, Kind
from .._core.groups.layouts import MAX_AXES
from .._core.groups.protocol import PairingGroup
from .._core.progress import Progress
from .._core.registry.backends import group
from .._core.registry.hooks import FormatPlugin, hookimpl
from .._core.storage.header import Header, Value
from .._core.storage.segments import Reader, Writer
from .._core.stored import Stored

PFE_INTERFACE = 1
_FORMAT = "pfe-array"
_MOST_ELEMENTS = 1 << 40  # so that no empty array in a file has strides that overflow


def describe_array(kind: Kind, shape: Sequence[object]) -> str:
    """Returns text such as "g1", "3 of g1" or "5 × 3 of g1"."""
    return f"{' × '.join(map(str, shape))} of {kind}" if shape else kind


def read_array(reader: Reader, G: PairingGroup, kind: Kind, shape: Shape) -> Array:
    """Reads the elements of an array, and checks each."""
    if math.prod(filter(None, shape)) > _MOST_ELEMENTS:
        raise FormatError("the file is damaged: it holds an array of an impossible shape")
    return G.decode(kind, reader.read(math.prod(shape) * G.curve.encoded_size(kind)), shape)


@dataclass(frozen=True, eq=False)
class StoredArray(Stored):
    """What `save` makes of an array. Nothing says whether it is public, so its file is private."""

    array: Array
    secret = True

    @override
    def header_fields(self) -> dict[str, Value]:
        return {
            "scheme": _FORMAT,
            "revision": 1,
            "curve": self.array.group.curve.name,
            "kind": "array",
            "of": self.array.kind,
            "shape": b"".join(length.to_bytes(8) for length in self.array.shape),
        }

    @override
    def write_body(self, writer: Writer) -> int:
        writer.write(self.array.group.encode(self.array))
        return 1


class _ArrayFiles:
    name, revision = _FORMAT, 1

    def __init__(self, curve: str, backend: str | None, threads: int | None) -> None:
        self.curve, self._backend, self._threads = curve, backend, threads

    def _layout(self, header: Header) -> tuple[Kind, Shape]:
        header.allow(("of", "shape"))
        kinds, data = [kind for kind in KINDS if kind == header.text("of")], header.raw("shape")
        if header.text("kind") != "array" or not kinds or len(data) % 8 or len(data) > 8 * MAX_AXES:
            raise FormatError("the file is damaged: it does not describe an array")
        return kinds[0], tuple(int.from_bytes(data[i : i + 8]) for i in range(0, len(data), 8))

    def describe(self, header: Header) -> list[tuple[str, str]]:
        return [("elements", describe_array(*self._layout(header)))]

    def restore(self, reader: Reader, progress: Progress = None) -> Array:
        G = group(self._backend, self.curve, self._threads)
        array = read_array(reader, G, *self._layout(reader.header))
        reader.finish(1)
        return array


@hookimpl
def pfe_register_formats() -> list[FormatPlugin]:
    return [FormatPlugin(_FORMAT, _ArrayFiles)]
