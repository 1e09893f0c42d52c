"""The size of what a timed call made."""

import io

from .._core.groups.arrays import Array
from .._core.storage.segments import Writer
from .._core.stored import Stored, to_bytes
from .._functional.trial import Trial

_ELEMENTS = {"g1": "G1", "g2": "G2", "gt": "GT", "scalar": "scalars"}
SIZES = _ELEMENTS | {"bytes": "bytes"}
"""What a table shows, each with its heading."""


class _BodyLength(Writer):
    """Takes a writer's place, and keeps only the length of the body."""

    def __init__(self) -> None:
        super().__init__(io.BytesIO(), {})
        self.length = 0

    def write(self, data: bytes) -> None:
        self.length += memoryview(data).nbytes


def _of_stored(made: Stored) -> dict[str, int]:
    body = _BodyLength()
    made.write_body(body)
    sizes = {"bytes": body.length, "file_bytes": len(to_bytes(made))}
    if not callable(list_elements := getattr(made, "elements", None)):
        return sizes
    elements = list_elements()
    return {kind: len(elements.get(kind, ())) for kind in _ELEMENTS} | sizes


def _of_several(members: list[dict[str, int]]) -> dict[str, int]:
    """Adds up the sizes that are known of every member."""
    known = [name for name in members[0] if all(name in member for member in members)]
    return {name: sum(member[name] for member in members) for name in known}


def sizes_of(made: object) -> dict[str, int]:
    """Returns those that can be known of the `SIZES`, and of "file_bytes"."""
    if isinstance(made, Trial):
        return sizes_of(made.public or made.master)
    if isinstance(made, Stored):
        return _of_stored(made)
    if isinstance(made, Array):
        length = made.size * made.group.curve.encoded_size(made.kind)
        return dict.fromkeys(_ELEMENTS, 0) | {made.kind: made.size, "bytes": length}
    if isinstance(made, bytes | bytearray):
        return {"bytes": len(made)}
    if isinstance(made, tuple | list) and made:
        return _of_several([sizes_of(member) for member in made])
    return {}
