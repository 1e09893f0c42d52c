"""What users call on the schemes that encrypt bytes."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Any, Protocol, SupportsIndex

from .._algebra.protocol import PairingGroup
from .._base.progress import Progress
from .._base.randomness import SeededRng, SystemRng
from .._format.atomic import File
from .._plugins.protocol import Scheme


class WitnessScheme(Scheme, Protocol):
    """Encrypt to n BLS keys and a tag. Any t of their signatures on that tag decrypt.

    A foreign key or a bare signature may be given as its bytes, or their hex.
    """

    backend: str
    group: PairingGroup

    def keygen(self, *, rng: SeededRng | SystemRng | None = None) -> Any:
        """A secret key. Its `public_key` comes with a proof of possession."""

    def sign(self, secret: Any, tag: bytes) -> Any:
        """A BLS signature, which names its key and tag."""

    def verify(self, key: Any, tag: bytes, signature: Any) -> bool:
        """Returns True, or raises `DecryptionError`."""

    def aggregate(self, signatures: Iterable[Any]) -> bytes:
        """Their Lagrange combination, which is valid under `aggregate_keys` of their keys."""

    def aggregate_keys(self, keys: Iterable[Any]) -> Any:
        """The public key under which the `aggregate` of these keys' signatures is valid."""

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
        """`chunk_bits` gives the paper's form, which is malleable, and may have a tag a chunk.

        `label` is public text, for people. Among several keys, one without a proof of possession
        needs `allow_unproven`.
        """

    def decrypt(self, signatures: Iterable[Any], ciphertext: Any) -> bytes:
        """Bad signatures are passed over, if enough good ones remain."""

    def encrypt_file(
        self,
        keys: Iterable[Any],
        source: File,
        destination: File,
        *,
        progress: Progress = None,
        **options: Any,
    ) -> None:
        """`encrypt`, from a path or a binary file to another, in bounded memory."""

    def decrypt_file(
        self,
        signatures: Iterable[Any],
        source: File,
        destination: File,
        *,
        progress: Progress = None,
    ) -> None:
        """The destination gets nothing unless the whole ciphertext is good."""

    def build_table(self, chunk_bits: int) -> None:
        """Builds a full look-up table, so that the paper's form needs no search."""


class EciesScheme(Scheme, Protocol):
    """Public-key encryption of bytes.

    Keys may also be raw bytes, hex, PEM, DER, certificates, OpenSSH's or Ethereum keystores. If no
    curve was named, a key that says which it is on is used on that one.
    """

    def keygen(self, *, rng: SeededRng | SystemRng | None = None) -> Any:
        """A secret key, which has a `public_key`."""

    def secret_key(self, key: Any, *, passphrase: str | bytes | None = None) -> Any:
        """A secret key of ours, from any form. On secp256k1 that includes an integer.

        An encrypted PEM, DER or OpenSSH key, or an Ethereum keystore, needs its `passphrase`.
        """

    def public_key(self, key: Any) -> Any:
        """A public key of ours, from any form."""

    def encrypt(
        self, public_key: Any, message: bytes, *, rng: SeededRng | SystemRng | None = None
    ) -> bytes:
        """The message, sealed so that only the holder of the secret key can open it."""

    def decrypt(self, secret_key: Any, ciphertext: bytes) -> bytes:
        """The message. A wrong key or a changed ciphertext raises `DecryptionError`."""

    def encrypt_file(
        self, public_key: Any, source: File, destination: File, *, progress: Progress = None
    ) -> None:
        """From a path or a binary file to another. With AES, memory stays bounded."""

    def decrypt_file(
        self, secret_key: Any, source: File, destination: File, *, progress: Progress = None
    ) -> None:
        """The destination gets nothing unless the tag is right."""


class TimelockScheme(Scheme, Protocol):
    """Locks bytes until drand's quicknet publishes a round's beacon. It makes no network call.

    A round has a `number`, the time when it is `due`, and the `url` of its beacon.
    """

    backend: str
    group: PairingGroup

    def round_at(self, time: datetime | str) -> Any:
        """The first round that is due at this time or later. The time needs a zone."""

    def round_of(self, ciphertext: bytes | File) -> Any:
        """The round that opens a ciphertext: its bytes or text, a path, or a binary file."""

    def encrypt(
        self,
        message: bytes,
        *,
        round: SupportsIndex | None = None,
        at: datetime | str | None = None,
        duration: timedelta | str | None = None,
        format: str = "tlock",
        armor: bool = False,
        rng: SeededRng | SystemRng | None = None,
    ) -> bytes:
        """Give one of a `round`, a time `at`, and a `duration` from now, such as "30d".

        tle and tlock-js open the format "tlock", which `armor` writes as ASCII text. The format
        "pfe" is a ciphertext of swe. A round in the past gets a `LeakageWarning`.
        """

    def decrypt(self, beacon: Any, ciphertext: bytes | str) -> bytes:
        """The message, from either format.

        The beacon is drand's JSON for the round, parsed or not, or its signature as bytes or hex.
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
        progress: Progress = None,
    ) -> Any:
        """`encrypt`, from a path or a binary file to another, in bounded memory.

        Returns the round.
        """

    def decrypt_file(
        self, beacon: Any, source: File, destination: File, *, progress: Progress = None
    ) -> None:
        """The destination gets nothing unless the whole ciphertext is good."""
