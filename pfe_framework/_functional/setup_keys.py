"""Master keys and public keys."""

import hmac
from dataclasses import dataclass, replace
from typing import Self

from typing_extensions import override

from .._core.errors import MismatchError
from .._core.groups.protocol import PairingGroup
from .._core.once import once_property
from .._core.randomness import SeededRng
from .._core.storage.segments import Reader, Writer
from . import planner
from .codec import encodings
from .construction import Construction, Draw, Parts, PublicKeyConstruction, checked_parts
from .setups import SETUP_ID_BYTES, Named, Parameters, Setup, damaged

SEED_BYTES = 32


class _NoPublicKey(MismatchError, AttributeError):
    """An error that is also an AttributeError, so that `hasattr(master, "public_key")` works."""


@dataclass(frozen=True, eq=False, repr=False)
class PublicKey(Named):
    """The key with which anyone can encrypt, under a public-key scheme.

    Get it from `master.public_key`. It can be compared with `==`, hashed, pickled, and stored with
    `save`.
    """

    _parts: Parts
    kind = "public-key"
    scale = None
    """Always None. Only keys and ciphertexts have a scale."""

    @classmethod
    @override
    def read(cls, reader: Reader, setup: Setup) -> Self:
        group, sizes = setup.construction.G, setup.construction.sizes.public_key
        size = group.curve.encoded_size
        return cls(setup, tuple(group.decode(k, reader.read(n * size(k))) for k, n in sizes))

    @property
    def parts(self) -> Parts:
        """The arrays of group elements, for plugins."""
        return self._parts

    def elements(self) -> dict[str, list[bytes]]:
        """Returns the bytes of each group element, in lists under "g1", "g2" and "gt".

        There is also a list under "scalar" if the key holds any.
        """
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
    """The secret from `setup`, which makes keys and can also encrypt.

    Whoever holds it can read everything that is encrypted under its setup, and a lost one cannot be
    replaced. Store it with `save`, which takes a passphrase. It can also be compared with `==`,
    hashed and pickled, but a pickle is not protected.
    """

    _seed: bytes
    kind = "master-key"
    scale = None
    """Always None. Only keys and ciphertexts have a scale."""
    secret = irreplaceable = True

    @classmethod
    def from_seed(
        cls, construction: Construction[object], parameters: Parameters, seed: bytes
    ) -> Self:
        """Builds a master key from its 32-byte seed. A plugin's family may override this."""
        digest = hmac.digest(seed, _domain(construction, parameters, "id/"), "sha256")
        return cls(Setup(construction, parameters, digest[:SETUP_ID_BYTES]), seed)

    @classmethod
    @override
    def read(cls, reader: Reader, setup: Setup) -> Self:
        master = cls.from_seed(setup.construction, setup.parameters, reader.read(SEED_BYTES))
        if not hmac.compare_digest(master.setup_id, setup.id):
            raise damaged("its seed does not match its setup identifier")
        return master

    @override
    def derived_secret(self, purpose: str) -> bytes:
        return hmac.digest(self._seed, f"pfe/1/derived/{purpose}".encode(), "sha256")

    def expanded(self) -> object:
        """Returns the secret that the construction's `setup` derives from the seed, for plugins."""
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
        """The key to give to those who encrypt. Only public-key schemes have one."""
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
