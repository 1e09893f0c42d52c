"""What all items of a batch have in common, and how a file's header says it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Self

from .._base.errors import InputError
from .._base.numbers import Scale, check_scale
from .._format.header import Header, Value
from .setups import damaged

Attributes = Mapping[str, bytes]


@dataclass(frozen=True)
class Description:
    """The facts that hold for a whole batch. All of them are stored in the clear."""

    n: int
    """The length of its vectors."""
    scale: Scale
    columns: tuple[str, ...] | None
    attributes: Attributes
    """Those of the family's own, such as which client encrypted it."""

    def header_fields(self) -> dict[str, Value]:
        scale = None if self.scale is None else float(self.scale)
        return {"scale": scale, "columns": self.columns, **self.attributes}

    @classmethod
    def read(cls, header: Header, n: int, attributes: Attributes) -> Self:
        """The reverse of `header_fields`."""
        try:
            scale = check_scale(header.real("scale")) if "scale" in header else None
        except InputError:
            raise damaged("its scale is not valid") from None
        columns = header.texts("columns") if "columns" in header else None
        if columns is not None and len(columns) != n:
            raise damaged("it has the wrong number of column names")
        return cls(n, scale, columns, attributes)


def read_attributes(header: Header, names: Iterable[str]) -> Attributes:
    return {name: header.raw(name) for name in names if name in header}
