"""What a trustee has before there is a charter: its secret, and its public card."""

from dataclasses import dataclass
from typing import Self

from typing_extensions import override

import pfe_framework as pfe
from pfe_framework import plugin
from pfe_framework.plugin import HeaderValue, Reader, Writer

from ..parties.exchange import KEY_BYTES, Exchange, is_canonical
from ..parties.hashing import Field, digest, mac
from ..parties.names import MAX_NAME, is_name, quoted
from ..witness import keys as swe_keys
from ..witness.scheme import WitnessScheme
from .files import TrusteesObject, label

SEED_BYTES = 32
SIGNATURE_BYTES = swe_keys.SIGNATURE_BYTES
UNSIGNED = "its signature is not valid, so it has been changed or forged"


def check_name(name: object) -> str:
    if not (isinstance(name, str) and name and is_name(name)):
        raise pfe.InputError(
            f"a trustee's name is 1 to {MAX_NAME} printable characters, with single spaces between "
            "words"
        )
    return name


def _card_tag(name: str, exchange_key: bytes, signing_key: swe_keys.PublicKey) -> bytes:
    return digest(label("card"), name, exchange_key, bytes(signing_key))


@dataclass(frozen=True, eq=False, repr=False)
class Card(TrusteesObject):
    """A trustee's name and public keys, which it has signed. A charter is made of these."""

    name: str
    """The trustee's name."""
    _exchange_key: bytes
    _signing_key: swe_keys.PublicKey
    _signature: bytes
    kind = "card"

    @property
    def _tag(self) -> bytes:
        return _card_tag(self.name, self._exchange_key, self._signing_key)

    def _has_signed(self, G: pfe.PairingGroup, tag: bytes, signature: bytes) -> bool:
        try:
            return WitnessScheme(G).verify(self._signing_key, tag, signature)
        except (pfe.DecryptionError, pfe.FormatError):
            return False

    @plugin.once_property
    def _is_signed(self) -> bool:
        return self._has_signed(self._group, self._tag, self._signature)

    @override
    def __repr__(self) -> str:
        return f"<trustees card of {quoted(self.name)}>"

    @override
    def _fields(self) -> dict[str, HeaderValue]:
        return {"trustee": self.name}

    @override
    def write_body(self, writer: Writer) -> int:
        assert self._signing_key.proof is not None
        writer.write(self._exchange_key + bytes(self._signing_key) + self._signing_key.proof)
        writer.write(self._signature)
        return 1

    @classmethod
    @override
    def _read(cls, G: pfe.PairingGroup, reader: Reader) -> Self:
        name, exchange_key = check_name(reader.header.text("trustee")), reader.read(KEY_BYTES)
        point, proof = reader.read(swe_keys.KEY_BYTES), reader.read(swe_keys.PROOF_BYTES)
        signing_key = swe_keys.PublicKey._checked(G, point, proof)
        card = cls(G, name, exchange_key, signing_key, reader.read(SIGNATURE_BYTES))
        if not is_canonical(exchange_key):
            raise plugin.damaged("the encoding of its key is not canonical")
        if not card._is_signed:
            raise pfe.FormatError(UNSIGNED)
        return card


@dataclass(frozen=True, eq=False, repr=False)
class Secret(TrusteesObject):
    """A trustee's secret, from `join`. With the deals, it gives the trustee's share."""

    name: str
    """The trustee's name."""
    _seed: bytes
    kind = "secret-key"
    secret = irreplaceable = True

    def _derived(self, purpose: str, *fields: Field) -> bytes:
        return mac(self._seed, label(purpose), *fields)

    @property
    def _exchange(self) -> Exchange:
        return Exchange(self._derived("exchange"))

    @plugin.once_property
    def _signer(self) -> swe_keys.SecretKey:
        return swe_keys.SecretKey(self._group, self._derived("signer"))

    def _sign(self, tag: bytes) -> bytes:
        return bytes(WitnessScheme(self._group).sign(self._signer, tag))

    @plugin.once_property
    def card(self) -> Card:
        """The public card, which goes to whoever makes the charter."""
        keys = self._exchange.public_key, self._signer.public_key
        return Card(self._group, self.name, *keys, self._sign(_card_tag(self.name, *keys)))

    @override
    def __repr__(self) -> str:
        return f"<trustees secret of {quoted(self.name)}>"

    @override
    def _fields(self) -> dict[str, HeaderValue]:
        return {"trustee": self.name}

    @override
    def write_body(self, writer: Writer) -> int:
        writer.write(self._seed)
        return 1

    @classmethod
    @override
    def _read(cls, G: pfe.PairingGroup, reader: Reader) -> Self:
        return cls(G, check_name(reader.header.text("trustee")), reader.read(SEED_BYTES))
