"""What the files of surveys share."""

from dataclasses import dataclass
from typing import Self

from typing_extensions import override

import pfe_framework as pfe
from pfe_framework.plugin import HeaderValue, Reader

from ..trustees.files import REVISION, TrusteesObject, open_inner, read_inner
from . import NAME


def label(purpose: str) -> str:
    """Returns the first field of a hash, which keeps it apart from those for other purposes."""
    return f"pfe/{REVISION}/{NAME}/{purpose}"


@dataclass(frozen=True, eq=False, repr=False)
class SurveyObject(TrusteesObject):
    """An object that is stored as the trustees' are, under the name "survey"."""

    scheme = NAME

    @override
    def header_fields(self) -> dict[str, HeaderValue]:
        return {**super().header_fields(), "scheme": NAME}

    @classmethod
    @override
    def _read_inner(cls, G: pfe.PairingGroup, reader: Reader) -> Self:
        return cls._restore(G, open_inner(read_inner(reader), NAME, cls.kind, REVISION))
