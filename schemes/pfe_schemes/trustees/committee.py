"""What a setup leaves: the public committee, and each trustee's share."""

import re
from dataclasses import dataclass
from typing import Self

from typing_extensions import override

import pfe_framework as pfe
from pfe_framework import plugin
from pfe_framework.plugin import Array, HeaderValue, Reader, Writer

from ..inner_product.als import Als
from ..parties.hashing import DIGEST_BYTES, digest
from ..parties.names import quoted
from .cards import Secret
from .charter import Charter
from .deals import value_at
from .files import TrusteesObject, label, read_array

_GROUPS, _GROUP_DIGITS = 12, 5  # which hold 199 bits
_DIGITS = _GROUPS * _GROUP_DIGITS
_SETUP_ID_BYTES = 16


def spoken(committee_id: bytes) -> str:
    """Returns a committee's fingerprint: groups of digits, which read alike in every language."""
    digits = f"{int.from_bytes(committee_id) % 10**_DIGITS:0{_DIGITS}}"
    return " ".join(digits[at : at + _GROUP_DIGITS] for at in range(0, _DIGITS, _GROUP_DIGITS))


@dataclass(frozen=True, eq=False, repr=False)
class Committee(TrusteesObject):
    """The public result of a setup. Every trustee gets the same one."""

    charter: Charter
    """The charter of the setup."""
    _deals: bytes
    """A digest of all the deals."""
    _B: Array
    """The sum of the deals' commitments. Trustee j's public share is Hⱼᵢ = Σ jˡ·Bᵢₗ."""
    kind = "committee"

    @plugin.once_property
    def _id(self) -> bytes:
        B = self._group.encode(self._B)
        return digest(label("committee"), self.charter._id, self._deals, B)

    @property
    def fingerprint(self) -> str:
        """60 digits that identify the charter, all the deals and the public key."""
        return spoken(self._id)

    @property
    def setup_id(self) -> bytes:
        """The identifier that the setup's public key, ciphertexts and keys have."""
        return self._id[:_SETUP_ID_BYTES]

    @property
    def encoder(self) -> "pfe.Encoder | None":
        """The charter's encoder, with which data owners must encrypt; or None."""
        return self.charter.encoder

    @plugin.once_property
    def _setup(self) -> plugin.Setup:
        n = self.charter.n
        construction: plugin.Construction[object] = Als(self._group, n)  # type: ignore[assignment]
        return plugin.Setup(construction, plugin.Parameters(n), self.setup_id)

    @plugin.once_property
    def public_key(self) -> pfe.PublicKey:
        """An ordinary public key of "als", for the data owners."""
        parts = self.charter._h[None], self._group.copy(self._B[:, 0])  # h, and hᵢ = Σₖ Aₖᵢ₀
        return pfe.PublicKey(self._setup, parts, columns=self.charter.columns)

    def _check_fingerprint(self, told: object) -> None:
        """Refuses any fingerprint but this one's. Its digits may come in any grouping."""
        digits = re.sub(r"[\s:-]", "", told) if isinstance(told, str) else ""
        if not re.fullmatch(f"[0-9]{{{_DIGITS}}}", digits):
            raise pfe.InputError(
                f"a fingerprint is {_GROUPS} groups of {_GROUP_DIGITS} digits; give all of them, "
                "as the trustees told them to you by another channel"
            )
        if digits != self.fingerprint.replace(" ", ""):
            raise pfe.MismatchError(
                f"these files have the fingerprint {self.fingerprint}, and not the one given. If "
                "that was typed right, a card or a deal has been swapped, or this is another "
                "setup: do not use it"
            )

    @override
    def __repr__(self) -> str:
        return f"<trustees committee{self.charter._summary()}, setup {self.setup_id.hex()[:8]}>"

    @override
    def _fields(self) -> dict[str, HeaderValue]:
        return {"committee": self._id}

    @override
    def write_body(self, writer: Writer) -> int:
        self.charter._write_inner(writer)
        writer.write(self._deals + self._group.encode(self._B))
        return 1

    @classmethod
    @override
    def _read(cls, G: pfe.PairingGroup, reader: Reader) -> Self:
        charter, deals = Charter._read_inner(G, reader), reader.read(DIGEST_BYTES)
        return cls(G, charter, deals, read_array(G, reader, "g1", charter.n, charter.threshold))


@dataclass(frozen=True, eq=False, repr=False)
class Share(TrusteesObject):
    """One trustee's part of the master key, with which it approves requests."""

    committee: Committee
    """The committee that the trustee belongs to."""
    _own: Secret
    _values: Array
    """The rows sⱼ and tⱼ."""
    kind = "share"
    secret = irreplaceable = True

    @property
    def name(self) -> str:
        """The trustee's name."""
        return self._own.name

    @override
    def __repr__(self) -> str:
        return f"<trustees share of {quoted(self.name)}, setup {self.committee.setup_id.hex()[:8]}>"

    @override
    def _fields(self) -> dict[str, HeaderValue]:
        return {"trustee": self.name, "committee": self.committee._id}

    @override
    def write_body(self, writer: Writer) -> int:
        self._own.write_body(writer)
        self.committee._write_inner(writer)
        writer.write(self._group.encode(self._values))
        return 1

    @classmethod
    @override
    def _read(cls, G: pfe.PairingGroup, reader: Reader) -> Self:
        own, committee = Secret._read(G, reader), Committee._read_inner(G, reader)
        charter = committee.charter
        values = read_array(G, reader, "scalar", 2, charter.n)
        if (charter._commit(values) != value_at(committee._B, charter._number_of(own))).any():
            raise plugin.damaged("its values do not fit its committee")
        return cls(G, committee, own, values)
