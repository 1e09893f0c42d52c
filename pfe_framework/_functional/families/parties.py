"""The parameters and keys of a setup in which each party encrypts some entries of a row."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from typing_extensions import override

from ..._core.errors import InputError
from ..._core.limits import MAX_LENGTH, whole_number
from ..._core.once import once_property
from ..._core.storage.header import Header, Value
from ..._core.storage.segments import Reader, Writer
from ..setup_keys import SEED_BYTES
from ..setups import Named, Parameters, Setup, damaged

MAX_PARTIES = 1024


@dataclass(frozen=True)
class Widths(Parameters):
    """What `setup` takes under a `MultiInput` scheme: how many entries each party has."""

    widths: tuple[int, ...]
    """The length of each party's vectors. They add up to n."""

    @classmethod
    @override
    def check(cls, given: Any) -> Self:
        if not isinstance(given, list | tuple) or not 0 < len(given) <= MAX_PARTIES:
            raise InputError(
                f"setup takes a list of 1 to {MAX_PARTIES:,} widths, one for each party, "
                "as in setup([2, 3])"
            )
        widths = tuple(whole_number(width, "a party's width") for width in given)
        if sum(widths) > MAX_LENGTH:
            raise InputError(f"the parties' widths add up to at most {MAX_LENGTH:,}")
        return cls(sum(widths), widths)

    @classmethod
    @override
    def parse(cls, text: str) -> object:
        return [Parameters.parse(width) for width in text.split(",")]

    @classmethod
    @override
    def length_for(cls, widths: Sequence[int]) -> str:
        return ",".join(map(str, widths))

    @classmethod
    @override
    def read(cls, header: Header) -> Self:
        try:
            parameters = cls.check(cls.parse(header.text("widths")))
        except InputError:
            raise damaged("its parties' widths are not valid") from None
        if parameters.n != header.integer("n"):
            raise damaged("its parties' widths do not add up to its n")
        return parameters

    @override
    def header_fields(self) -> dict[str, Value]:
        return {"n": self.n, "widths": self.length_for(self.widths)}

    @once_property
    def entries(self) -> list[slice]:
        """Where each party's entries lie in a whole row."""
        ends = itertools.accumulate(self.widths, initial=0)
        return [slice(start, end) for start, end in itertools.pairwise(ends)]


def stored_party(data: bytes, setup: Setup) -> int:
    """Returns the party that a file's header names."""
    party = int.from_bytes(data)
    if len(data) != 8 or party >= len(setup.construction.parameters.widths):
        raise damaged("it names a party that its setup does not have")
    return party


@dataclass(frozen=True, eq=False, repr=False)
class PartyKey(Named):
    """The secret with which one party encrypts, under a `MultiInput` scheme."""

    party: int
    """The party's number, from 0."""
    _seed: bytes
    kind, fields = "party-key", ("party",)
    secret = irreplaceable = True

    @classmethod
    @override
    def read(cls, reader: Reader, setup: Setup) -> Self:
        return cls(setup, stored_party(reader.header.raw("party"), setup), reader.read(SEED_BYTES))

    @property
    @override
    def n(self) -> int:
        return int(self.setup.construction.parameters.widths[self.party])

    @override
    def header_fields(self) -> dict[str, Value]:
        return {**super().header_fields(), "party": self.party}

    @override
    def write_body(self, writer: Writer) -> int:
        writer.write(self._seed)
        return 1

    @once_property
    def _secret(self) -> object:
        construction: Any = self.setup.construction
        return construction._expand(self._seed, self.party)
