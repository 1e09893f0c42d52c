"""What users call on a scheme. The group layer's Protocol is `PairingGroup`."""

from collections.abc import Iterable
from typing import Any, Literal, Protocol, runtime_checkable

from .._algebra.protocol import PairingGroup
from .._base.progress import Progress
from .._base.randomness import SeededRng
from .._format.atomic import File
from .._functional.decryption import Preparable
from .._functional.objects import Ciphertext, Key, MasterKey, PublicKey
from .._plugins.protocol import Scheme


@runtime_checkable
class DecryptionKey(Protocol):
    """Opens one function of every ciphertext of its setup; or a batch of such keys."""

    @property
    def n(self) -> int: ...

    @property
    def scale(self) -> float | None: ...

    @property
    def setup_id(self) -> bytes: ...

    def elements(self) -> dict[str, list[bytes]]:
        """The encodings in "g1", "g2" and "gt"."""


class _FunctionalScheme(Scheme, Protocol):
    backend: str
    group: PairingGroup

    def setup(self, n: int, *, rng: SeededRng | None = None) -> MasterKey:
        """A new master key, for vectors of length n."""

    def decrypt(
        self,
        key: DecryptionKey,
        ciphertext: Ciphertext,
        *,
        bounds: tuple[float, float] | None = None,
        pairwise: bool = False,
        errors: Literal["raise", "mask"] = "raise",
        progress: Progress = None,
    ) -> Any:
        """The results of k keys on m ciphertexts, as an (m, k) array.

        A single item drops its axis, and two give a number. `pairwise` takes two batches of one
        length, and gives (m,). Results are floats if either side has a scale, and `bounds`, which
        include both ends, are then in those units. They default to ±2³² in integer units. A result
        outside them raises `OutOfRangeError`, or with `errors="mask"` is masked.
        """

    def prepare(self, key: Preparable, *, uses: int | None = None) -> Preparable:
        """The same key or public key, in the fastest form for so many uses."""

    def build_table(self, size: int, *, key: Key | None = None) -> None:
        """Builds the table of discrete logs ahead. Results within ±size then take one look-up.

        `size` is in integer units. `tao` needs one of its keys, which carry the table's base.
        """


class InnerProductScheme(_FunctionalScheme, Protocol):
    """A key for y opens a ciphertext of x to x·y."""

    def keygen(
        self,
        master: MasterKey,
        y: Any,
        *,
        scale: float | None = None,
        columns: Iterable[str] | None = None,
        ids: Iterable[str] | None = None,
        rng: SeededRng | None = None,
        progress: Progress = None,
    ) -> Key:
        """A key for y, of shape (n,), or a batch of keys for (k, n).

        `scale` multiplies and rounds. `columns` and `ids` name the entries and the items, in the
        clear; a data frame's column names are the default.
        """

    def encrypt(
        self,
        key: MasterKey | PublicKey,
        x: Any,
        *,
        scale: float | None = None,
        columns: Iterable[str] | None = None,
        ids: Iterable[str] | None = None,
        rng: SeededRng | None = None,
        progress: Progress = None,
    ) -> Ciphertext:
        """A ciphertext of x, of shape (n,), or a batch for (m, n). Options are as for `keygen`.

        `key` is the master key, or the public key of a scheme that has one.
        """


class QuadraticScheme(_FunctionalScheme, Protocol):
    """A key for F opens a ciphertext of (x, y) to x·F·yᵀ."""

    def keygen(
        self,
        master: MasterKey,
        F: Any,
        *,
        scale: float | None = None,
        columns: Iterable[str] | None = None,
        ids: Iterable[str] | None = None,
        rng: SeededRng | None = None,
        progress: Progress = None,
    ) -> Key:
        """A key for F, of shape (n, n), or a batch of keys for (k, n, n); or for a `LowRank`.

        Keys carry F in the clear. `scale` multiplies and rounds. `columns` and `ids` name the
        entries of x and the keys.
        """

    def encrypt(
        self,
        key: PublicKey | MasterKey,
        x: Any,
        y: Any = None,
        *,
        scale: float | None = None,
        columns: Iterable[str] | None = None,
        ids: Iterable[str] | None = None,
        rng: SeededRng | None = None,
        progress: Progress = None,
    ) -> Ciphertext:
        """A ciphertext of (x, y), each of shape (n,), or a batch for (m, n). y defaults to x.

        `scale` applies to both. `columns` and `ids` are stored in the clear.
        """


class WitnessScheme(Scheme, Protocol):
    """Encrypt to n BLS keys and a tag. Any t of their signatures on that tag decrypt.

    A foreign key or a bare signature may be given as its bytes, or their hex.
    """

    backend: str
    group: PairingGroup

    def keygen(self, *, rng: SeededRng | None = None) -> Any:
        """A secret key. Its `public_key` comes with a proof of possession."""

    def sign(self, secret: Any, tag: bytes) -> Any:
        """A BLS signature, which names its key and tag."""

    def verify(self, key: Any, tag: bytes, signature: Any) -> bool:
        """Returns True, or raises `DecryptionError`."""

    def aggregate(self, signatures: Iterable[Any]) -> bytes:
        """Their Lagrange combination, which is valid under `aggregate_keys` of their keys."""

    def aggregate_keys(self, keys: Iterable[Any]) -> Any: ...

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
        rng: SeededRng | None = None,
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
    """Public-key encryption of bytes. Keys may also be raw bytes, hex, PEM or DER."""

    def keygen(self, *, rng: SeededRng | None = None) -> Any:
        """A secret key, which has a `public_key`."""

    def secret_key(self, key: Any) -> Any:
        """A secret key of ours, from any form. On secp256k1 that includes an integer."""

    def public_key(self, key: Any) -> Any:
        """A public key of ours, from any form."""

    def encrypt(
        self, public_key: Any, message: bytes, *, rng: SeededRng | None = None
    ) -> bytes: ...

    def decrypt(self, secret_key: Any, ciphertext: bytes) -> bytes: ...

    def encrypt_file(
        self, public_key: Any, source: File, destination: File, *, progress: Progress = None
    ) -> None:
        """From a path or a binary file to another. With AES, memory stays bounded."""

    def decrypt_file(
        self, secret_key: Any, source: File, destination: File, *, progress: Progress = None
    ) -> None:
        """The destination gets nothing unless the tag is right."""
