"""What users call on the schemes that encrypt bytes."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Any, Protocol, SupportsIndex

from .._core.groups.protocol import PairingGroup
from .._core.progress import Progress
from .._core.protocols import Scheme
from .._core.randomness import SeededRng, SystemRng
from .._core.storage.atomic import File


class WitnessScheme(Scheme, Protocol):
    """The scheme "swe": a message can be decrypted once enough signers have signed a chosen tag.

    You encrypt to n public keys, a tag such as `b"block 900"`, and a threshold t. Any t of the n
    signers' signatures on that tag decrypt the message. The signers need no joint setup, and need
    not know about the ciphertext. The signatures are ordinary BLS signatures.

    A public key or a signature from other software may be given as bytes or as hex.
    """

    backend: str
    """The name of the backend that does the arithmetic."""
    group: PairingGroup
    """The backend's low-level arithmetic."""

    def keygen(self, *, rng: SeededRng | SystemRng | None = None) -> Any:
        """Makes a signer's secret key.

        Publish its `public_key`, which includes a proof that the signer knows the secret key. `rng`
        is for tests only.
        """

    def sign(self, secret: Any, tag: bytes) -> Any:
        """Signs a tag with a signer's secret key.

        The signature counts towards opening every ciphertext for this key and tag, including later
        ones.

        Returns:
            A signature that records its `key` and `tag`. `bytes(signature)` is the bare 48-byte
                signature.
        """

    def verify(self, key: Any, tag: bytes, signature: Any) -> bool:
        """Checks a signature on a tag against a public key.

        Returns:
            True. A bad signature raises an error, so that it cannot be overlooked.

        Raises:
            DecryptionError: The signature is not valid for this key and tag.
        """

    def aggregate(self, signatures: Iterable[Any]) -> bytes:
        """Combines several signers' signatures on one tag into one 48-byte signature.

        The signatures must come from `sign`. The result is valid under the key that
        `aggregate_keys` makes from the same signers' public keys. `decrypt` does not need this
        step.
        """

    def aggregate_keys(self, keys: Iterable[Any]) -> Any:
        """Returns the public key that verifies the `aggregate` of these signers' signatures."""

    def encrypt(
        self,
        keys: Iterable[Any],
        message: bytes,
        *,
        tag: bytes | list[bytes],
        threshold: int,
        chunk_bits: int | None = None,
        label: str | None = None,
        allow_unproven: bool = False,
        rng: SeededRng | SystemRng | None = None,
    ) -> Any:
        """Encrypts a message to a set of signers and a tag.

        The keys, the threshold, the tag and the message's length are not hidden.

        Args:
            keys: The signers' public keys, up to 4,096 of them.
            message: The bytes to encrypt.
            tag: What the signers must sign. With `chunk_bits`, it may be a list with a tag for each
                chunk.
            threshold: How many of the signers must sign.
            chunk_bits: Leave this out unless you need the form in the McFly paper, which encrypts
                up to 1 MiB in chunks of 8, 16 or 24 bits. That form is far larger, and does not
                detect tampering.
            label: Public text that tells people what the ciphertext is for.
            allow_unproven: Accept, among several keys, one that has no proof that its owner knows
                the secret key, such as a key from other software. Such a key could have been
                crafted to open the ciphertext alone.
            rng: Leave this out to use the operating system's randomness. A `SeededRng` is for tests
                only.

        Returns:
            A ciphertext, which `save` can store. It has `keys`, `threshold`, `tag`, `length`,
                `chunk_bits` and `label`.

        Raises:
            InputError: The threshold does not fit the number of keys, or a key has no proof.
        """

    def decrypt(self, signatures: Iterable[Any], ciphertext: Any) -> bytes:
        """Returns the message, given enough signatures on the ciphertext's tag.

        Args:
            signatures: The signatures, in any order. Bad ones are skipped if enough good ones
                remain.
            ciphertext: What `encrypt` returned, or `load` read.

        Raises:
            DecryptionError: There are too few good signatures, or the ciphertext has been changed.
        """

    def encrypt_file(
        self,
        keys: Iterable[Any],
        source: File,
        destination: File,
        *,
        overwrite: bool | None = None,
        progress: Progress = None,
        **options: Any,
    ) -> None:
        """Encrypts a file of any size, without holding it in memory.

        Args:
            keys: The signers' public keys.
            source: A path, or a binary file to read.
            destination: A path, or a binary file to write.
            overwrite: As for `pfe.save`.
            progress: `True` draws a progress bar. A function is called with (done, total).
            **options: The options of `encrypt`. `tag` and `threshold` are required.
        """

    def decrypt_file(
        self,
        signatures: Iterable[Any],
        source: File,
        destination: File,
        *,
        overwrite: bool | None = None,
        progress: Progress = None,
    ) -> None:
        """Decrypts a file of any size. Nothing is written unless the whole file is intact.

        Args:
            signatures: The signatures, as for `decrypt`.
            source: A path, or a binary file to read.
            destination: A path, or a binary file to write.
            overwrite: As for `pfe.save`.
            progress: `True` draws a progress bar. A function is called with (done, total).

        Raises:
            DecryptionError: There are too few good signatures, or the ciphertext has been changed.
            FormatError: The file is damaged, or is not a pfe file.
        """

    def build_table(self, chunk_bits: int) -> None:
        """Builds a look-up table that speeds up decrypting ciphertexts with this `chunk_bits`."""


class EciesScheme(Scheme, Protocol):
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

    def keygen(self, *, rng: SeededRng | SystemRng | None = None) -> Any:
        """Makes a secret key. Give its `public_key` to senders.

        For both keys, `bytes(key)` and `key.hex()` give the form that other libraries take. `rng`
        is for tests only.
        """

    def secret_key(self, key: Any, *, passphrase: str | bytes | None = None) -> Any:
        """Converts a secret key from any supported form to a key object.

        Args:
            key: Raw bytes, hex text, or the content of a key file. On secp256k1, also an integer.
            passphrase: Needed for an encrypted PEM, DER or OpenSSH key, and for an Ethereum
                keystore.

        Raises:
            DecryptionError: The passphrase is missing or wrong.
        """

    def public_key(self, key: Any) -> Any:
        """Converts a public key from any supported form to a key object.

        A certificate's key is taken without checking its issuer or its dates.
        """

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


class TimelockScheme(Scheme, Protocol):
    """The scheme "timelock": encrypts bytes so that nobody can read them before a chosen time.

    It relies on drand, a public network whose "quicknet" chain publishes a signature every three
    seconds. Each of these moments is a round, and the published signature is the round's beacon. A
    ciphertext is locked to one round, and anyone who has that round's beacon can decrypt it.

    The scheme makes no network calls, so you download the beacon yourself. A round object has a
    `number`, the time when it is `due`, and the `url` of its beacon.
    """

    backend: str
    """The name of the backend that does the arithmetic."""
    group: PairingGroup
    """The backend's low-level arithmetic."""

    def round_at(self, time: datetime | str) -> Any:
        """Returns the first round that is due at or after a time.

        Args:
            time: A `datetime`, or text such as "2030-01-01T00:00Z". It must have a time zone.
        """

    def round_of(self, ciphertext: bytes | File) -> Any:
        """Returns the round to which a ciphertext is locked.

        Args:
            ciphertext: The ciphertext as bytes or ASCII text, or a path, or a binary file.
        """

    def encrypt(
        self,
        message: bytes,
        *,
        round: SupportsIndex | None = None,
        at: datetime | str | None = None,
        duration: timedelta | str | None = None,
        format: str = "tlock",
        armor: bool = False,
        allow_past: bool = False,
        rng: SeededRng | SystemRng | None = None,
    ) -> bytes:
        """Locks a message until a time. Give exactly one of `round`, `at` and `duration`.

        A time is rounded up to the next round.

        Args:
            message: The bytes to lock.
            round: The number of a round.
            at: A `datetime`, or text such as "2030-01-01T00:00Z". It must have a time zone.
            duration: A time from now, as a `timedelta` or as text such as "30d" or "1y6M". The
                units are s, m (minutes), h, d, w, M (months) and y.
            format: "tlock", which drand's tle and tlock-js can also open; or "pfe", which only this
                package can open.
            armor: Write the "tlock" format as ASCII text.
            allow_past: Accept a round that has passed, though anyone can then decrypt at once.
            rng: Leave this out to use the operating system's randomness. A `SeededRng` is for tests
                only.

        Raises:
            InputError: The time is missing, is given twice, has passed, or cannot be understood.
        """

    def decrypt(self, beacon: Any, ciphertext: bytes | str) -> bytes:
        """Unlocks a message with the beacon of its round.

        Args:
            beacon: The JSON from the round's `url`, parsed or not; or only its signature, as bytes
                or hex. It is verified, so it may come from an untrusted source.
            ciphertext: The ciphertext, in either format.

        Raises:
            DecryptionError: The beacon is not that of this round, or the ciphertext has been
                changed.
            FormatError: The ciphertext is damaged, or is in neither format.
        """

    def encrypt_file(
        self,
        source: File,
        destination: File,
        *,
        round: SupportsIndex | None = None,
        at: datetime | str | None = None,
        duration: timedelta | str | None = None,
        format: str = "tlock",
        armor: bool = False,
        allow_past: bool = False,
        overwrite: bool | None = None,
        progress: Progress = None,
    ) -> Any:
        """Locks a file of any size, without holding it in memory.

        `source` and `destination` are paths or binary files. `overwrite` is as for `pfe.save`, and
        the other options are those of `encrypt`.

        Returns:
            The round to which the file is locked.
        """

    def decrypt_file(
        self,
        beacon: Any,
        source: File,
        destination: File,
        *,
        overwrite: bool | None = None,
        progress: Progress = None,
    ) -> None:
        """Unlocks a file of any size. Nothing is written unless the whole file is intact.

        `source` and `destination` are paths or binary files. `overwrite` is as for `pfe.save`.
        `beacon` and the errors are as for `decrypt`.
        """
