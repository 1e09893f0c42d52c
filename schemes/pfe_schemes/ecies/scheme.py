"""The `EciesScheme` that users call.

The bytes are E ‖ nonce ‖ tag ‖ body, for the ephemeral public key E. With S the whole shared point,
the key is HKDF-SHA256(E ‖ S), with no salt, info or associated data.
"""

import functools
import io
from typing import Any, BinaryIO

from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

import pfe_framework as pfe
from pfe_framework import DecryptionError, FormatError, InputError, SeededRng, SystemRng
from pfe_framework.plugin import (
    File,
    Progress,
    Reader,
    choose_rng,
    reading,
    remaining_bytes,
    reporting,
    unchanged,
    writing,
)

from .ciphers import CIPHERS, TAG_BYTES, Advance
from .curves import SECRET_BYTES, AcceptedCurves, EciesCurve
from .keys import REVISION, PublicKey, SecretKey, as_public_key, as_secret_key
from .refusals import UnusableKey


def _stream(data: object, name: str) -> BinaryIO:
    if not isinstance(data, bytes | bytearray | memoryview):
        raise InputError(f"{name} must be bytes, not {type(data).__name__}")
    return io.BytesIO(data if isinstance(data, bytes) else bytes(data))


def _ignore(amount: int) -> None:
    """Takes the place of a progress report."""


def _draw(curve: EciesCurve, rng: SeededRng | SystemRng | None) -> SecretKey:
    source = choose_rng(rng)
    while True:
        secret = source.read(SECRET_BYTES)
        if curve.is_secret(secret):
            return SecretKey(curve, secret)


class EciesScheme(pfe.Scheme):
    """The scheme "ecies": ordinary public-key encryption, compatible with eciespy and eciesjs.

    `pfe.scheme("ecies", ...)` takes these options. A ciphertext does not record them, so the sender
    and the recipient must use the same ones.

    - `curve`: "secp256k1", "x25519" or "ed25519". The default is the key's own curve, or
      "secp256k1" for a key that does not say, such as raw bytes or hex.
    - `cipher`: "aes-256-gcm" (the default) or "xchacha20".
    - `nonce_length`: for AES, 16 (the default) or 12.
    - `compress_ephemeral`: write the sender's one-time public key in 33 bytes instead of 65.
    - `compress_hkdf`: derive the cipher's key from 33-byte points instead of 65-byte ones.

    On secp256k1, encryption and decryption need coincurve, from the `ecies` extra. The option
    `arithmetic="python"` does without it, in a time that depends on a secret.

    Wherever a key is needed, you may also give raw bytes, hex, or the content of a PEM, DER,
    certificate, OpenSSH or Ethereum keystore file.
    """

    name, revision = "ecies", REVISION

    def __init__(
        self,
        curve: str | None,
        *,
        compress_ephemeral: bool,
        compress_hkdf: bool,
        cipher: str,
        nonce_length: int | None,
        arithmetic: str | None,
    ) -> None:
        if not isinstance(cipher, str) or cipher not in CIPHERS:
            raise InputError(f"cipher must be {' or '.join(CIPHERS)}, not {cipher!r}")
        lengths = CIPHERS[cipher].nonce_lengths
        if nonce_length not in (None, *lengths):
            raise InputError(f"the nonce of {cipher} has {' or '.join(map(str, lengths))} bytes")
        if not (isinstance(compress_ephemeral, bool) and isinstance(compress_hkdf, bool)):
            raise InputError("compress_ephemeral and compress_hkdf must be True or False")
        self._curves = AcceptedCurves(curve, arithmetic)
        self._cipher = CIPHERS[cipher]()
        self._arithmetic = arithmetic
        self._curve = self._curves.default
        self.curve = self._curve.name
        """The name of the elliptic curve."""
        self._compress_ephemeral, self._compress_hkdf = compress_ephemeral, compress_hkdf
        self._nonce_length = int(nonce_length or lengths[0])
        self._options = {
            "curve": curve,
            "compress_ephemeral": compress_ephemeral,
            "compress_hkdf": compress_hkdf,
            "cipher": cipher,
            "nonce_length": self._nonce_length,
        }

    def __repr__(self) -> str:
        return f"<ecies, {self._describe(self._curve)}>"

    def __reduce__(self) -> tuple[Any, ...]:
        options = self._options | {"arithmetic": self._arithmetic}
        return functools.partial(pfe.scheme, **options), (self.name,)

    def _describe(self, curve: EciesCurve) -> str:
        options = self._options | {"curve": curve.name}
        return ", ".join(f"{name}={value}" for name, value in options.items())

    def keygen(self, *, rng: SeededRng | SystemRng | None = None) -> SecretKey:
        """Makes a secret key. Give its `public_key` to senders.

        For both keys, `bytes(key)` and `key.hex()` give the form that other libraries take. `rng`
        is for tests only.
        """
        return _draw(self._curve, rng)

    def secret_key(self, key: Any, *, passphrase: str | bytes | None = None) -> SecretKey:
        """Converts a secret key from any supported form to a key object.

        Args:
            key: Raw bytes, hex text, or the content of a key file. On secp256k1, also an integer.
            passphrase: Needed for an encrypted PEM, DER or OpenSSH key, and for an Ethereum
                keystore.

        Raises:
            DecryptionError: The passphrase is missing or wrong.
        """
        return as_secret_key(self._curves, key, passphrase)

    def public_key(self, key: Any) -> PublicKey:
        """Converts a public key from any supported form to a key object.

        A certificate's key is taken without checking its issuer or its dates.
        """
        return as_public_key(self._curves, key)

    def _symmetric_key(self, ephemeral: bytes, secret: SecretKey, other: bytes) -> bytes:
        curve = self._curves.of(secret.curve)
        shared = curve.shared(bytes(secret), bytes(secret.public_key), other)
        material = b"".join(
            curve.encode(point, self._compress_hkdf) for point in (ephemeral, shared)
        )
        return HKDF(SHA256(), 32, None, None).derive(material)

    def _encrypt(
        self,
        key: Any,
        source: BinaryIO,
        out: BinaryIO,
        rng: SeededRng | SystemRng | None,
        advance: Advance,
    ) -> None:
        receiver = self.public_key(key)
        curve = self._curves.of(receiver.curve)
        ephemeral = _draw(curve, rng)
        point = bytes(ephemeral.public_key)
        nonce = choose_rng(rng).read(self._nonce_length)
        symmetric = self._symmetric_key(point, ephemeral, bytes(receiver))
        out.write(curve.encode(point, self._compress_ephemeral) + nonce)
        self._cipher.close(symmetric, nonce, source, out, advance)

    def _overhead(self, secret: SecretKey) -> int:
        return secret._curve.point_bytes(self._compress_ephemeral) + self._nonce_length + TAG_BYTES

    def _decrypt(
        self, secret: SecretKey, source: BinaryIO, out: BinaryIO, advance: Advance
    ) -> None:
        curve = self._curves.of(secret.curve)

        def failure(problem: str) -> DecryptionError:
            return DecryptionError(
                f"the ciphertext does not open: {problem}. It may be damaged, for another key, or "
                f"made with other options than {self._describe(curve)}"
            )

        if remaining_bytes(source) < self._overhead(secret):
            raise failure("it is too short")
        try:
            point = curve.point(source.read(curve.point_bytes(self._compress_ephemeral)))
        except (FormatError, UnusableKey):
            raise failure("it does not start with a valid point") from None
        symmetric = self._symmetric_key(point, secret, point)
        nonce = source.read(self._nonce_length)
        if not self._cipher.open(symmetric, nonce, source, out, advance):
            raise failure("its authentication tag is wrong")

    def encrypt(
        self, public_key: Any, message: bytes, *, rng: SeededRng | SystemRng | None = None
    ) -> bytes:
        """Encrypts a message so that only the holder of the secret key can read it.

        Args:
            public_key: The recipient's public key, in any supported form.
            message: The bytes to encrypt. Their length is not hidden.
            rng: Leave this out to use the operating system's randomness. A `SeededRng` is for tests
                only.
        """
        out = io.BytesIO()
        self._encrypt(public_key, _stream(message, "a message"), out, rng, _ignore)
        return out.getvalue()

    def decrypt(self, secret_key: Any, ciphertext: bytes) -> bytes:
        """Decrypts a message.

        Args:
            secret_key: The recipient's secret key, in any supported form. If it has a passphrase,
                open it with the `secret_key` method first.
            ciphertext: The bytes from `encrypt`, or from a compatible library.

        Raises:
            DecryptionError: The key is wrong, the options differ from the sender's, or the
                ciphertext has been changed.
        """
        source = _stream(ciphertext, "a ciphertext")
        out = io.BytesIO()
        self._decrypt(self.secret_key(secret_key), source, out, _ignore)
        return out.getvalue()

    def encrypt_file(
        self,
        public_key: Any,
        source: File,
        destination: File,
        *,
        overwrite: bool | None = None,
        progress: Progress = None,
    ) -> None:
        """Encrypts a file. With AES, it is not held in memory, and may have up to 64 GiB.

        Args:
            public_key: The recipient's public key, in any supported form.
            source: A path, or a binary file to read.
            destination: A path, or a binary file to write.
            overwrite: As for `pfe.save`.
            progress: `True` draws a progress bar. A function is called with (done, total).
        """
        with (
            reading(source, destination) as file,
            writing(destination, overwrite=overwrite) as out,
            unchanged(file) as length,
            reporting(progress, "Encrypting", length) as advance,
        ):
            self._encrypt(public_key, file, out, None, advance)

    def decrypt_file(
        self,
        secret_key: Any,
        source: File,
        destination: File,
        *,
        overwrite: bool | None = None,
        progress: Progress = None,
    ) -> None:
        """Decrypts a file. Nothing is written unless the whole file is intact.

        Args:
            secret_key: The recipient's secret key, in any supported form.
            source: A path, or a binary file to read.
            destination: A path, or a binary file to write.
            overwrite: As for `pfe.save`.
            progress: `True` draws a progress bar. A function is called with (done, total).

        Raises:
            DecryptionError: The key or the options are wrong, or the file has been changed.
        """
        secret = self.secret_key(secret_key)
        with (
            reading(source, destination) as file,
            writing(destination, secret=True, overwrite=overwrite) as out,
            reporting(
                progress, "Decrypting", max(remaining_bytes(file) - self._overhead(secret), 0)
            ) as advance,
        ):
            self._decrypt(secret, file, out, advance)

    def restore(self, reader: Reader, progress: Progress = None) -> SecretKey | PublicKey:
        """Reads a key from a file. `load` and `loads` call this for you."""
        reader.header.allow(())
        kind = reader.header.text("kind")
        curve = self._curve
        if kind == PublicKey.kind:
            point = curve.point(reader.read(curve.point_bytes(compress=False)))
            reader.finish(1)
            return PublicKey(curve, point)
        if kind == SecretKey.kind:
            secret = reader.read(SECRET_BYTES)
            if curve.is_secret(secret):
                reader.finish(1)
                return SecretKey(curve, secret)
        raise FormatError("the file does not hold a valid key of ecies")
