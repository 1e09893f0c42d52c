"""Master keys and public keys."""

import hmac
from dataclasses import dataclass, replace
from typing import Self

from typing_extensions import override

from .._algebra.protocol import PairingGroup
from .._base.errors import MismatchError
from .._base.once import once_property
from .._base.randomness import SeededRng
from .._format.segments import Reader, Writer
from . import planner
from .codec import encodings
from .construction import Construction, Draw, Parts, PublicKeyConstruction, checked_parts
from .setups import SETUP_ID_BYTES, Named, Parameters, Setup, damaged

SEED_BYTES = 32


class _NoPublicKey(MismatchError, AttributeError):
    """Also an AttributeError, so that `hasattr(master, "public_key")` works."""


@dataclass(frozen=True, eq=False, repr=False)
class PublicKey(Named):
    """Encrypts, under a public-key scheme."""

    _parts: Parts
    kind = "public-key"
    scale = None

    @classmethod
    @override
    def read(cls, reader: Reader, setup: Setup) -> Self:
        group, sizes = setup.construction.G, setup.construction.sizes.public_key
        size = group.curve.encoded_size
        return cls(setup, tuple(group.decode(k, reader.read(n * size(k))) for k, n in sizes))

    @property
    def parts(self) -> Parts:
        """Its arrays, as the scheme's layout lists them."""
        return self._parts

    def elements(self) -> dict[str, list[bytes]]:
        """The encodings in "g1", "g2" and "gt", and in "scalar" if it has any."""
        return encodings(self._parts)

    @override
    def on(self, group: PairingGroup) -> Self:
        return replace(super().on(group), _parts=tuple(map(group.adopt, self._parts)))

    @override
    def _prepared(self, uses: int) -> Self:
        group = self.setup.construction.G
        return replace(self, _parts=planner.prepared(group, self._parts, "multiples", uses))

    @override
    def write_body(self, writer: Writer) -> int:
        for part in self._parts:
            writer.write(part.group.encode(part))
        return 1


def _domain(construction: Construction[object], parameters: Parameters, purpose: str) -> bytes:
    c, values = construction, "/".join(map(str, parameters.header_fields().values()))
    return f"pfe/{c.revision}/{purpose}{c.name}/{c.G.curve.name}/{values}".encode()


@dataclass(frozen=True, eq=False, repr=False)
class MasterKey(Named):
    """Makes keys, and encrypts. All of it follows from a 32-byte seed."""

    _seed: bytes
    kind = "master-key"
    scale = None
    secret = irreplaceable = True

    @classmethod
    def from_seed(
        cls, construction: Construction[object], parameters: Parameters, seed: bytes
    ) -> Self:
        """Derives the setup's identifier. A family may do that in its own way."""
        digest = hmac.digest(seed, _domain(construction, parameters, "id/"), "sha256")
        return cls(Setup(construction, parameters, digest[:SETUP_ID_BYTES]), seed)

    @classmethod
    @override
    def read(cls, reader: Reader, setup: Setup) -> Self:
        master = cls.from_seed(setup.construction, setup.parameters, reader.read(SEED_BYTES))
        if not hmac.compare_digest(master.setup_id, setup.id):
            raise damaged("its seed does not match its setup identifier")
        return master

    def expanded(self) -> object:
        """For a family: what the construction's `setup` draws from the seed."""
        return self._msk

    @once_property
    def _msk(self) -> object:
        construction = self.setup.construction
        rng = SeededRng(_domain(construction, self.setup.parameters, "") + b"/" + self._seed)
        return construction.setup(Draw(construction.G, rng))

    @once_property
    def _twins(self) -> dict[PairingGroup, Self]:
        return {}

    @override
    def on(self, group: PairingGroup) -> Self:
        return self._twins.get(group) or self._twins.setdefault(group, super().on(group))

    @once_property
    def public_key(self) -> PublicKey:
        """For a public-key scheme."""
        construction = self.setup.construction
        if not isinstance(construction, PublicKeyConstruction):
            raise _NoPublicKey(f"{self.scheme} has no public key; its master key encrypts")
        parts, sizes = construction.public_key(self._msk), construction.sizes.public_key
        checked = checked_parts(parts, sizes, (), self.scheme)
        return PublicKey(self.setup, checked, columns=self.columns)

    @override
    def write_body(self, writer: Writer) -> int:
        writer.write(self._seed)
        return 1
