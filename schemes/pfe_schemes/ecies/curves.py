"""The key agreement on each curve. A point is its bytes: uncompressed, on secp256k1."""

import os
from abc import ABC, abstractmethod
from typing import Any

from cryptography.hazmat.primitives.asymmetric import ec, ed25519, x25519
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from pfe_framework import FormatError, InputError, PluginError
from pfe_framework.plugin import require

from .refusals import UnusableKey, wrong_algorithm

SECRET_BYTES = 32


class EciesCurve(ABC):
    name: str
    key_types: tuple[type[Any], type[Any]]
    """cryptography's classes for its secret and public keys."""

    @abstractmethod
    def public(self, secret: bytes) -> bytes: ...

    @abstractmethod
    def point(self, data: bytes) -> bytes:
        """Returns a point in our form. Raises `FormatError` if off the curve or of small order."""

    @abstractmethod
    def shared(self, secret: bytes, own: bytes, other: bytes) -> bytes:
        """Returns secret·other. `own` is the secret's public point."""

    def is_secret(self, secret: bytes) -> bool:
        return len(secret) == SECRET_BYTES and any(secret)

    def encode(self, point: bytes, compress: bool) -> bytes:
        return point

    def point_bytes(self, compress: bool) -> int:
        return 32

    def export(self, key: Any) -> bytes:
        """Returns the bytes of one of cryptography's keys."""
        secret = isinstance(key, self.key_types[0])
        return bytes(key.private_bytes_raw() if secret else key.public_bytes_raw())

    def bad_point(self) -> FormatError:
        return FormatError(f"the point is not on {self.name}, or is of small order")


class X25519(EciesCurve):
    name = "x25519"
    key_types = x25519.X25519PrivateKey, x25519.X25519PublicKey
    _P = 2**255 - 19

    def public(self, secret: bytes) -> bytes:
        return self.export(x25519.X25519PrivateKey.from_private_bytes(secret).public_key())

    def point(self, data: bytes) -> bytes:
        if len(data) != 32:
            raise FormatError(f"a point of x25519 has 32 bytes, not {len(data)}")
        p = self._P
        u = int.from_bytes(data, "little") % 2**255
        x, z = u, 1
        for _ in range(3):  # 8 times a point of small order is at infinity
            x, z = (x * x - z * z) ** 2 % p, 4 * x * z * (x * x + 486662 * x * z + z * z) % p
        if z == 0 or pow(u * (u * u + 486662 * u + 1), (p - 1) // 2, p) != 1:
            raise self.bad_point()
        return data

    def shared(self, secret: bytes, own: bytes, other: bytes) -> bytes:
        public = x25519.X25519PublicKey.from_public_bytes(other)
        return x25519.X25519PrivateKey.from_private_bytes(secret).exchange(public)


class Ed25519(EciesCurve):
    """Ed25519, whose secrets are the seeds of RFC 8032."""

    name = "ed25519"
    key_types = ed25519.Ed25519PrivateKey, ed25519.Ed25519PublicKey

    def __init__(self) -> None:
        self._sodium = require("nacl.bindings", "ecies", "ECIES on ed25519")

    def public(self, secret: bytes) -> bytes:
        return bytes(self._sodium.crypto_sign_seed_keypair(secret)[0])

    def point(self, data: bytes) -> bytes:
        if len(data) != 32 or not self._sodium.crypto_core_ed25519_is_valid_point(data):
            raise self.bad_point()
        return data

    def shared(self, secret: bytes, own: bytes, other: bytes) -> bytes:
        scalar = self._sodium.crypto_hash_sha512(secret)[:32]  # which libsodium clamps
        return bytes(self._sodium.crypto_scalarmult_ed25519(scalar, other))


def _is_p256(point: bytes) -> bool:
    """Returns whether this is an uncompressed point of P-256.

    A compressed one would say nothing, since half of all x are on any one curve.
    """
    try:
        ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256R1(), point)
    except ValueError:
        return False
    return len(point) == 65


class Secp256k1(EciesCurve):
    """The keys and points of secp256k1, on OpenSSL, which cannot give the whole shared point."""

    name = "secp256k1"
    key_types = ec.EllipticCurvePrivateKey, ec.EllipticCurvePublicKey
    _P = 2**256 - 2**32 - 977
    _ORDER = bytes.fromhex("fffffffffffffffffffffffffffffffebaaedce6af48a03bbfd25e8cd0364141")
    _G = (
        0x79BE667EF9DCBBAC55A06295CE870B07029BFCDB2DCE28D959F2815B16F81798,
        0x483ADA7726A3C4655DA4FBFC0E1108A8FD17B448A68554199C47D08FFB10D4B8,
    )

    def __init__(self, obstacle: str = "") -> None:
        self._obstacle = obstacle  # why coincurve is not used

    def is_secret(self, secret: bytes) -> bool:
        return super().is_secret(secret) and secret < self._ORDER

    def encode(self, point: bytes, compress: bool) -> bytes:
        return bytes([2 + point[-1] % 2]) + point[1:33] if compress else point

    def point_bytes(self, compress: bool) -> int:
        return 33 if compress else 65

    def export(self, key: Any) -> bytes:
        if isinstance(key, ec.EllipticCurvePrivateKey):
            return key.private_numbers().private_value.to_bytes(SECRET_BYTES)
        return bytes(key.public_bytes(Encoding.X962, PublicFormat.UncompressedPoint))

    def public(self, secret: bytes) -> bytes:
        return self.export(
            ec.derive_private_key(int.from_bytes(secret), ec.SECP256K1()).public_key()
        )

    def _uncompressed(self, data: bytes) -> bytes:
        return self.export(ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256K1(), data))

    def point(self, data: bytes) -> bytes:
        data = b"\4" + data if len(data) == 64 else data  # Ethereum leaves out the prefix
        if (len(data), data[:1]) not in ((33, b"\2"), (33, b"\3"), (65, b"\4")):
            problem = "a point of secp256k1 has 33 bytes from 02 or 03, 64, or 65 from 04"
            if len(data) == SECRET_BYTES:
                problem += (
                    "; with 32 bytes, this is either a secret key, or a key on x25519 or ed25519, "
                    "for which you must name the curve"
                )
            raise FormatError(problem)
        try:
            return self._uncompressed(data)
        except ValueError:
            if _is_p256(data):
                raise wrong_algorithm("a P-256 key") from None
            raise self.bad_point() from None

    def shared(self, secret: bytes, own: bytes, other: bytes) -> bytes:
        raise PluginError(
            f"ECIES on secp256k1 needs coincurve, which cannot be used ({self._obstacle}); run "
            "pip install --upgrade 'pfe-framework[ecies]', which has it up to Python 3.13, or use "
            "keys on x25519. Python's integers can take its place, but their time depends on a "
            "secret; to choose them, give arithmetic='python', --arithmetic python or "
            "PFE_ECIES_ARITHMETIC=python"
        )


class PythonSecp256k1(Secp256k1):
    """Finds the shared point's y with Python's integers, in a time that depends on that point."""

    def shared(self, secret: bytes, own: bytes, other: bytes) -> bytes:
        """OpenSSL gives only x. With S = k·E and K = k·G, the x of S + K = k·(E + G) gives y."""
        p = self._P
        gx, gy = self._G
        key = ec.derive_private_key(int.from_bytes(secret), ec.SECP256K1())
        kx, ky = int.from_bytes(own[1:33]), int.from_bytes(own[33:])
        ex, ey = int.from_bytes(other[1:33]), int.from_bytes(other[33:])

        def times_secret(x: int, y: int) -> int:
            public = ec.EllipticCurvePublicNumbers(x, y, ec.SECP256K1()).public_key()
            return int.from_bytes(key.exchange(ec.ECDH(), public))

        if ex == gx:  # E = ±G, so S = ±K
            x = kx
            y = ky if ey == gy else p - ky
        else:
            slope = (ey - gy) * pow(ex - gx, -1, p)
            sum_x = (slope * slope - ex - gx) % p
            sum_y = (slope * (ex - sum_x) - ey) % p
            x, x2 = times_secret(ex, ey), times_secret(sum_x, sum_y)
            y = (14 + x * kx * (x + kx) - x2 * (kx - x) ** 2) * pow(2 * ky, -1, p) % p
        return b"\4" + x.to_bytes(32) + y.to_bytes(32)


class FastSecp256k1(Secp256k1):
    """secp256k1 on libsecp256k1, through coincurve.

    coincurve's `multiply` is not constant-time, and its `ecdh` hashes the point. So this calls the
    library's ECDH itself, with a "hash" that copies the point out.
    """

    def __init__(self) -> None:
        import coincurve
        from coincurve._libsecp256k1 import ffi, lib

        def copy(out: Any, x: Any, y: Any, _: Any) -> int:
            ffi.memmove(out, x, 32)
            ffi.memmove(out + 32, y, 32)
            return 1

        self._copy = ffi.callback(ffi.typeof(lib.secp256k1_ecdh).args[4], copy)
        self._coincurve, self._ffi, self._ecdh = coincurve, ffi, lib.secp256k1_ecdh
        # These names are private to coincurve, so try each use of them now.
        generator = b"\4" + b"".join(c.to_bytes(32) for c in self._G)
        secret = bytes(range(32))
        if self.shared(secret, b"", self.point(generator)) != self.public(secret):
            raise ValueError("its ECDH gives a wrong point")

    def public(self, secret: bytes) -> bytes:
        return self._coincurve.PublicKey.from_valid_secret(secret).format(compressed=False)

    def _uncompressed(self, data: bytes) -> bytes:
        return self._coincurve.PublicKey(data).format(compressed=False)

    def shared(self, secret: bytes, own: bytes, other: bytes) -> bytes:
        point = self._coincurve.PublicKey(other)
        out = self._ffi.new("unsigned char[64]")
        if not self._ecdh(
            point.context.ctx, out, point.public_key, secret, self._copy, self._ffi.NULL
        ):
            raise FormatError("libsecp256k1 refused the secret key")
        return b"\4" + bytes(out)


def curve_named(name: str, arithmetic: str) -> EciesCurve:
    if name != Secp256k1.name:
        return X25519() if name == X25519.name else Ed25519()
    if arithmetic == "python":
        return PythonSecp256k1()
    try:
        return FastSecp256k1()
    except Exception as error:  # such as MemoryError, if the system allows cffi no callbacks
        return Secp256k1(f"{type(error).__name__}: {error}")


def curve_of(key: Any) -> str | None:
    """Returns the name of the curve of one of cryptography's keys, or None if it is not ours."""
    if isinstance(key, Secp256k1.key_types):
        return Secp256k1.name if key.curve.name == Secp256k1.name else None
    return next((cls.name for cls in (X25519, Ed25519) if isinstance(key, cls.key_types)), None)


class AcceptedCurves:
    """The curves that a scheme takes keys on: the one that its user named, or else all."""

    def __init__(self, named: str | None, arithmetic: str | None) -> None:
        self._arithmetic = arithmetic or os.environ.get("PFE_ECIES_ARITHMETIC") or "native"
        if self._arithmetic not in ("native", "python"):
            raise InputError(f"the arithmetic must be native or python, not {self._arithmetic!r}")
        self.default = curve_named(named or Secp256k1.name, self._arithmetic)
        self._is_named = named is not None
        self.names = named or f"{Secp256k1.name}, {X25519.name} or {Ed25519.name}"

    def of(self, name: str) -> EciesCurve:
        """Returns the curve that a key names, or refuses the key if the user named another."""
        if name == self.default.name:
            return self.default
        if self._is_named:
            raise UnusableKey(
                f"the key is on {name}, not on {self.names}; leave out the curve to use the key's "
                "own"
            )
        return curve_named(name, self._arithmetic)
