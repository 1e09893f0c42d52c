"""Keys, from whatever form users hold them in."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding

from pfe_framework import InputError, MismatchError
from pfe_framework.plugin import HeaderValue, Stored, Writer, once_property, to_raw

from . import keyfiles, keystores
from .curves import SECRET_BYTES, AcceptedCurves, EciesCurve, Secp256k1, curve_of
from .refusals import (
    ADDRESS,
    ADDRESS_BYTES,
    Passphrase,
    UnusableKey,
    algorithm_of,
    public_given,
    secret_given,
    wrong_algorithm,
)

REVISION = 1


@dataclass(frozen=True, eq=False, repr=False)
class _Key(Stored):
    """A key of either kind. `bytes(key)` and `key.hex()` are what the other libraries take."""

    _curve: EciesCurve
    _data: bytes
    kind: ClassVar[str]
    scheme = "ecies"

    @property
    def curve(self) -> str:
        """The name of the elliptic curve."""
        return self._curve.name

    def __bytes__(self) -> bytes:
        return self._data

    def hex(self) -> str:
        """Returns the key as hex, which other ECIES libraries take."""
        return self._data.hex()

    def __repr__(self) -> str:
        return f"<ecies {self.kind.replace('-', ' ')} on {self.curve}>"

    def header_fields(self) -> dict[str, HeaderValue]:
        return {"scheme": self.scheme, "revision": REVISION, "curve": self.curve, "kind": self.kind}

    def write_body(self, writer: Writer) -> int:
        writer.write(self._data)
        return 1


@dataclass(frozen=True, eq=False, repr=False)
class PublicKey(_Key):
    """The key with which anyone can encrypt to its owner."""

    kind = "public-key"


@dataclass(frozen=True, eq=False, repr=False)
class SecretKey(_Key):
    """The key that decrypts."""

    kind = "secret-key"
    secret = irreplaceable = True

    @once_property
    def public_key(self) -> PublicKey:
        """The key to give to senders."""
        return PublicKey(self._curve, self._curve.public(self._data))


def _parsed(key: object, cls: type[_Key], passphrase: Passphrase) -> object:
    """Returns a key as raw bytes or as one of cryptography's, or unchanged if it is neither."""
    secret = cls is SecretKey
    if isinstance(key, x509.Certificate | x509.CertificateSigningRequest):
        key = key.public_bytes(Encoding.PEM)
    if isinstance(key, Mapping):
        return keystores.read(key, secret=secret, passphrase=passphrase)
    read = functools.partial(keyfiles.read, secret=secret, passphrase=passphrase)
    if isinstance(key, str):
        found = read(key.encode(errors="replace"), is_text=True)
        if found:
            return found
    data = to_raw(key, f"a {cls.kind.replace('-', ' ')}")
    if data is None:
        return key
    if keyfiles.PEM_MARK not in data:
        if len(data) == ADDRESS_BYTES:
            raise UnusableKey(ADDRESS)
        if len(data) in (31, 32, 33, 64, 65):
            return data
    return read(data) or data


def _curve_and_bytes(
    curves: AcceptedCurves, key: object, cls: type[_Key], passphrase: Passphrase
) -> tuple[EciesCurve, bytes]:
    """Returns a key's curve and bytes. Raw bytes name no curve, and get the default one."""
    key = _parsed(key, cls, passphrase)
    if isinstance(key, bytes):
        return curves.default, key
    if isinstance(key, cls):
        return curves.of(key.curve), bytes(key)
    if name := curve_of(key):
        curve = curves.of(name)
        secret_type, public_type = curve.key_types
        if isinstance(key, secret_type if cls is SecretKey else public_type):
            return curve, curve.export(key)
        raise public_given("a public key") if cls is SecretKey else secret_given("a secret key")
    if algorithm := algorithm_of(key):
        raise wrong_algorithm(algorithm)
    given = repr(key) if isinstance(key, Stored) else type(key).__name__
    raise MismatchError(f"expected a {cls.kind.replace('-', ' ')} on {curves.names}, not {given}")


def as_public_key(curves: AcceptedCurves, key: object) -> PublicKey:
    curve, data = _curve_and_bytes(curves, key, PublicKey, None)
    return key if isinstance(key, PublicKey) else PublicKey(curve, curve.point(data))


def as_secret_key(curves: AcceptedCurves, key: object, passphrase: Passphrase) -> SecretKey:
    if isinstance(curves.default, Secp256k1) and type(key) is int:
        key = key.to_bytes(SECRET_BYTES) if 0 <= key < 2**256 else b""
    curve, data = _curve_and_bytes(curves, key, SecretKey, passphrase)
    if isinstance(key, SecretKey):
        return key
    if isinstance(curve, Secp256k1) and len(data) == SECRET_BYTES - 1:
        data = b"\0" + data  # ecies-go drops a leading zero
    if not curve.is_secret(data):
        limit = ", below the group's order" if isinstance(curve, Secp256k1) else ""
        raise InputError(f"a secret key on {curve.name} is 32 bytes, not all zero{limit}")
    return SecretKey(curve, data)
