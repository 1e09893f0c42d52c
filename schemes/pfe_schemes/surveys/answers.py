"""A contributor's answer, and its receipt."""

from dataclasses import dataclass
from typing import Self

from typing_extensions import override

import pfe_framework as pfe
from pfe_framework import plugin
from pfe_framework.plugin import HeaderValue, Reader, Writer

from ..parties.hashing import DIGEST_BYTES, digest
from ..parties.names import is_name, quoted
from ..trustees.files import read_inner, write_inner
from .files import SurveyObject, label

RECEIPT_DIGITS, _GROUP_DIGITS = 40, 5  # which hold 160 bits
_MAX_FILE = 4 << 20  # more than the largest survey's answers take


def receipt_of(hashed: bytes) -> str:
    digits = hashed.hex()[:RECEIPT_DIGITS]
    starts = range(0, RECEIPT_DIGITS, _GROUP_DIGITS)
    return " ".join(digits[at : at + _GROUP_DIGITS] for at in starts)


@dataclass(frozen=True, eq=False, repr=False)
class Answer(SurveyObject):
    """One contributor's encrypted totals. Nobody can open it alone."""

    name: str
    """The contributor's name."""
    title: str
    """The survey's title."""
    round: str
    """The survey's round."""
    _survey: bytes
    _body: bytes
    """The ciphertext and its proofs. They are decoded and checked only beside the survey."""
    kind = "answer"

    @plugin.once_property
    def _hash(self) -> bytes:
        return digest(label("receipt"), self._survey, self.name, self._body)

    @property
    def receipt(self) -> str:
        """40 hexadecimal digits that identify this very answer."""
        return receipt_of(self._hash)

    @override
    def __repr__(self) -> str:
        return f"<survey answer of {quoted(self.name)}, receipt {self.receipt}>"

    @override
    def _fields(self) -> dict[str, HeaderValue]:
        return {
            "contributor": self.name,
            "title": self.title,
            "round": self.round,
            "survey": self._survey,
        }

    @override
    def write_body(self, writer: Writer) -> int:
        write_inner(writer, self._body)
        return 1

    @classmethod
    @override
    def _read(cls, G: pfe.PairingGroup, reader: Reader) -> Self:
        header = reader.header
        name, title, round = map(header.text, ("contributor", "title", "round"))
        if reader.size > _MAX_FILE or not is_name(name):
            raise plugin.damaged("no survey has such an answer")
        return cls(G, name, title, round, header.raw("survey", DIGEST_BYTES), read_inner(reader))
