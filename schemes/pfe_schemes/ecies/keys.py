"""Keys, from whatever form users hold them in."""

from dataclasses import dataclass
from typing import Any, ClassVar

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization

from pfe_framework import FormatError, InputError, MismatchError
from pfe_framework.plugin import HeaderValue, Stored, Writer, once_property, to_raw

from .curves import SECRET_BYTES, Curve, Secp256k1

REVISION = 1


@dataclass(frozen=True, eq=False, repr=False)
class _Key(Stored):
    """`bytes(key)` and `key.hex()` are what the other libraries take."""

    _curve: Curve
    _data: bytes
    kind: ClassVar[str]
    scheme = "ecies"

    @property
    def curve(self) -> str:
        return self._curve.name

    def __bytes__(self) -> bytes:
        return self._data

    def hex(self) -> str:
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
    kind = "public-key"


@dataclass(frozen=True, eq=False, repr=False)
class SecretKey(_Key):
    kind = "secret-key"
    secret = irreplaceable = True

    @once_property
    def public_key(self) -> PublicKey:
        return PublicKey(self._curve, self._curve.public(self._data))


def _parse(data: bytes, *, pem: bool, secret: bool) -> Any:
    try:
        if secret:
            load = serialization.load_pem_private_key if pem else serialization.load_der_private_key
            return load(data, None)
        return (serialization.load_pem_public_key if pem else serialization.load_der_public_key)(
            data
        )
    except (ValueError, TypeError, UnsupportedAlgorithm):
        kind = "secret key without a password" if secret else "public key"
        raise FormatError(f"the {'PEM' if pem else 'DER'} does not hold a {kind}") from None


def _bytes_of(curve: Curve, key: object, cls: type[_Key]) -> bytes:
    secret, what = cls is SecretKey, f"a {cls.kind.replace('-', ' ')}"
    if isinstance(key, str) and "-----BEGIN" in key:
        key = key.encode(errors="replace")
    if (data := to_raw(key, what)) is not None:
        pem = b"-----BEGIN" in data
        if not pem and (len(data) in (31, 32, 33, 64, 65) or not data.startswith(b"\x30")):
            return data
        key = _parse(data, pem=pem, secret=secret)
    if not isinstance(key, curve.key_types[not secret]):
        given = repr(key) if isinstance(key, Stored) else type(key).__name__
        raise MismatchError(f"expected {what} on {curve.name}, not {given}")
    return curve.export(key)


def as_public_key(curve: Curve, key: object) -> PublicKey:
    if isinstance(key, PublicKey) and key.curve == curve.name:
        return key
    return PublicKey(curve, curve.point(_bytes_of(curve, key, PublicKey)))


def as_secret_key(curve: Curve, key: object) -> SecretKey:
    if isinstance(key, SecretKey) and key.curve == curve.name:
        return key
    if isinstance(curve, Secp256k1) and type(key) is int:
        data = key.to_bytes(SECRET_BYTES) if 0 <= key < 2**256 else b""
    else:
        data = _bytes_of(curve, key, SecretKey)
    if isinstance(curve, Secp256k1) and len(data) == SECRET_BYTES - 1:
        data = b"\0" + data  # ecies-go drops a leading zero
    if not curve.is_secret(data):
        limit = ", below the group's order" if isinstance(curve, Secp256k1) else ""
        raise InputError(f"a secret key on {curve.name} is 32 bytes, not all zero{limit}")
    return SecretKey(curve, data)
