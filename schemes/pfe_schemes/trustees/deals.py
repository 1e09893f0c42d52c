"""Pedersen's sharing (CRYPTO 1991), with the proof of knowledge that FROST (SAC 2020) adds."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305
from typing_extensions import override

import pfe_framework as pfe
from pfe_framework import plugin
from pfe_framework.plugin import Array, HeaderValue, Reader, Writer

from ..parties.hashing import digest
from ..parties.names import quoted
from .cards import SIGNATURE_BYTES, UNSIGNED, Secret
from .charter import Charter
from .files import TrusteesObject, label, read_array

_NONCE, _TAG_BYTES = bytes(12), 16  # each key seals one message


def value_at(coefficients: Array, j: int) -> Array:
    """Returns trustee j's value of each polynomial, whose coefficients lie along the last axis."""
    t = coefficients.shape[-1]
    if coefficients.kind == "g1" and j ** (t - 1) < 1 << 63:  # public weights are far faster
        return coefficients.group.combine(coefficients, j ** np.arange(t, dtype=np.int64))
    return plugin.evaluate_polynomial(coefficients, [j])[..., 0]


def _context(charter: Charter, k: int, A: Array) -> bytes:
    """Returns a digest of dealer k's commitments, to which its proof and its seals are tied."""
    return digest(label("commitments"), charter._id, k, A.group.encode(A))


def _combination(G: pfe.PairingGroup, context: bytes, n: int) -> Array:
    return G.challenge(context, domain=label("combination").encode(), shape=(n,))


def _challenge(context: bytes, R: Array) -> Array:
    return R.group.challenge(context, R, domain=label("proof").encode())


def _cipher(own: Secret, other_key: bytes, context: bytes, j: int) -> ChaCha20Poly1305:
    """Returns the cipher for what a deal holds for trustee j. Only j and the dealer can make it."""
    Z = own._exchange.shared_with(other_key)
    assert Z is not None  # the cards have been checked
    return ChaCha20Poly1305(digest(label("seal"), context, j, Z))


@dataclass(frozen=True, eq=False, repr=False)
class Deal(TrusteesObject):
    """One trustee's part of the setup. It is public, and goes to every trustee."""

    charter: Charter
    """The charter that the deal is for."""
    name: str
    """The name of the trustee who dealt."""
    _A: Array
    """The commitments, with a row of t for each column."""
    _R: Array
    _z: Array
    """With R, the proof that the dealer can open the commitments Aᵢ₀."""
    _sealed: tuple[bytes, ...]
    _signature: bytes
    kind = "deal"

    @classmethod
    def _of(cls, secret: Secret, charter: Charter) -> Self:
        """Deals. All of it follows from the secret and the charter, so it is the same each time."""
        G, k = charter._group, charter._number_of(secret)
        rng = pfe.SeededRng(secret._derived("polynomials", charter._id))
        f, u = G.random(rng, (2, charter.n, charter.threshold)), G.random(rng, (2,))
        A = charter._commit(f)  # Aᵢₗ = fᵢₗ·g + f′ᵢₗ·h
        context = _context(charter, k, A)

        R = charter._commit(u)
        opening = f[..., 0] @ _combination(G, context, charter.n)  # of Σ ρᵢ·Aᵢ₀
        z = u + _challenge(context, R) * opening

        sealed = []
        for j, card in enumerate(charter.cards, 1):
            cipher = _cipher(secret, card._exchange_key, context, j)
            sealed.append(cipher.encrypt(_NONCE, G.encode(value_at(f, j)), None))
        return cls(G, charter, secret.name, A, R, z, tuple(sealed), b"")._signed_by(secret)

    def _signed_by(self, secret: Secret) -> Self:
        return replace(self, _signature=secret._sign(self._tag))

    @property
    def _dealer(self) -> int:
        return self.charter._number(self.name)

    @plugin.once_property
    def _context(self) -> bytes:
        return _context(self.charter, self._dealer, self._A)

    @plugin.once_property
    def _tag(self) -> bytes:
        proof = self._group.encode(self._R) + self._group.encode(self._z)
        return digest(label("deal"), self._context, proof, b"".join(self._sealed))

    @plugin.once_property
    def _is_signed(self) -> bool:
        card = self.charter.cards[self._dealer - 1]
        return card._has_signed(self._group, self._tag, self._signature)

    @plugin.once_property
    def _is_proven(self) -> bool:
        """Whether z₀·g + z₁·h = R + c·Σ ρᵢ·Aᵢ₀. Otherwise the dealer could choose the whole key."""
        combined = _combination(self._group, self._context, self.charter.n) @ self._A[:, 0]
        c = _challenge(self._context, self._R)
        return bool(self.charter._commit(self._z) == self._R + c * combined)

    def _dealt_to(self, secret: Secret, j: int) -> Array | None:
        """Returns (f(j), f′(j)) for each column, or None unless they fit the commitments."""
        charter = self.charter
        cipher = _cipher(secret, charter.cards[self._dealer - 1]._exchange_key, self._context, j)
        try:
            data = cipher.decrypt(_NONCE, self._sealed[j - 1], None)
            values = self._group.decode("scalar", data, (2, charter.n))
        except (InvalidTag, pfe.FormatError):
            return None
        fits = charter._commit(values) == value_at(self._A, j)  # f(j)·g + f′(j)·h = Σ jˡ·Aᵢₗ
        return values if fits.all() else None

    @override
    def __repr__(self) -> str:
        return f"<trustees deal of {quoted(self.name)}>"

    @override
    def _fields(self) -> dict[str, HeaderValue]:
        return {"trustee": self.name}

    @override
    def write_body(self, writer: Writer) -> int:
        self.charter._write_inner(writer)
        for part in (*map(self._group.encode, (self._A, self._R, self._z)), *self._sealed):
            writer.write(part)
        writer.write(self._signature)
        return 1

    @classmethod
    @override
    def _read(cls, G: pfe.PairingGroup, reader: Reader) -> Self:
        charter = Charter._read_inner(G, reader)
        A = read_array(G, reader, "g1", charter.n, charter.threshold)
        R, z = read_array(G, reader, "g1", 1, 1)[0, 0], read_array(G, reader, "scalar", 1, 2)[0]
        size = 2 * charter.n * G.curve.encoded_size("scalar") + _TAG_BYTES
        sealed = tuple(reader.read(size) for _ in charter.cards)
        name, signature = reader.header.text("trustee"), reader.read(SIGNATURE_BYTES)
        deal = cls(G, charter, name, A, R, z, sealed, signature)
        if not deal._is_signed:
            raise pfe.FormatError(UNSIGNED)
        return deal
