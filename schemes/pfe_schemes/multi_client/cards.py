"""What a client of `dmcfe` has before there is a roster: its secret, and its public card."""

from dataclasses import dataclass
from typing import ClassVar, Self

from typing_extensions import override

import pfe_framework as pfe
from pfe_framework import plugin
from pfe_framework.plugin import HeaderValue, Reader, Writer

from ..parties.exchange import is_canonical
from ..parties.names import is_name
from . import masks
from .clients import MAX_WIDTH, SEED_BYTES, read_number
from .construction import Dmcfe


def stored_columns(names: tuple[str, ...], width: int) -> tuple[str, ...] | None:
    """Returns one client's column names from a file, which is damaged if they are not valid."""
    try:
        return plugin.check_columns(names, width)
    except pfe.InputError:
        raise plugin.damaged("its client's column names are not valid") from None


@dataclass(frozen=True, eq=False, repr=False)
class _BeforeRoster(plugin.Stored):
    """What a card and a secret share: 32 bytes, with a client's width and any names."""

    _data: bytes
    width: int
    """The number of columns in the client's rows."""
    name: str
    """The client's public name, which may be empty."""
    columns: tuple[str, ...] | None = None
    """The public names of the client's columns, or None."""
    kind: ClassVar[str]
    scheme, curve = Dmcfe.name, "bls12-381"

    @override
    def header_fields(self) -> dict[str, HeaderValue]:
        return {
            "scheme": self.scheme,
            "revision": Dmcfe.revision,
            "curve": self.curve,
            "kind": self.kind,
            "width": self.width,
            "name": self.name or None,
            "columns": self.columns,
        }

    @override
    def write_body(self, writer: Writer) -> int:
        writer.write(self._data)
        return 1

    @classmethod
    def read(cls, reader: Reader) -> Self:
        header = reader.header
        header.allow(("width", "name", "columns"))
        name = header.text("name") if "name" in header else ""
        if not is_name(name):
            raise plugin.damaged("its client's name is not valid")
        width = read_number(header, "width", 1, MAX_WIDTH)
        columns = stored_columns(header.texts("columns"), width) if "columns" in header else None
        found = cls(reader.read(SEED_BYTES), width, name, columns)
        reader.finish(1)
        return found

    @override
    def __repr__(self) -> str:
        name = f" of {self.name!r}" if self.name else ""
        return f"<{self.scheme} {self.kind.replace('-', ' ')}{name}, width {self.width}>"


class Card(_BeforeRoster):
    """A client's public key for X25519, with its width and any name. A roster is made of these."""

    kind = "card"

    @property
    def key(self) -> bytes:
        """The client's 32-byte public key."""
        return self._data

    def __bytes__(self) -> bytes:
        return self._data

    def hex(self) -> str:
        """Returns the public key as hex."""
        return self._data.hex()

    @classmethod
    @override
    def read(cls, reader: Reader) -> Self:
        card = super().read(reader)
        if not is_canonical(card.key):
            raise pfe.FormatError("the card is not valid: its key's encoding is not canonical")
        return card


class Secret(_BeforeRoster):
    """A client's secret, from `join`. With a roster, it can decrypt all of the client's rows."""

    kind = "secret-key"
    secret = irreplaceable = True

    @property
    def card(self) -> Card:
        """The public card, which goes to whoever makes the roster."""
        return Card(masks.card_of(self._data), self.width, self.name, self.columns)

    public_key = card
