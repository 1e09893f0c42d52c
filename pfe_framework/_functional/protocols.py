"""What users call on a functional scheme. The group layer's Protocol is `PairingGroup`."""

from collections.abc import Iterable
from typing import Any, Literal, Protocol, TypeVar, runtime_checkable

from .._algebra.protocol import PairingGroup
from .._base.progress import Progress
from .._base.randomness import SeededRng, SystemRng
from .._plugins.protocol import Scheme
from .batches import Ciphertext, Key
from .setup_keys import MasterKey, PublicKey

Preparable = TypeVar("Preparable", Key, PublicKey)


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

    def matches(self, ciphertext: Ciphertext) -> bool:
        """Whether the ciphertext is of this key's setup, and has no other columns or encoder."""


class FunctionalProtocol(Scheme, Protocol):
    """What the schemes of all functional families have."""

    backend: str
    group: PairingGroup

    def setup(
        self,
        n: int,
        *,
        columns: Iterable[str] | None = None,
        rng: SeededRng | SystemRng | None = None,
    ) -> MasterKey:
        """A new master key, for vectors of length n.

        `columns` names their entries. `keygen` and `encrypt` then pick a data frame's columns by
        name, and ignore any others. The names are in the master and public keys, in the clear.
        """

    def decrypt(
        self,
        key: DecryptionKey,
        ciphertext: Ciphertext | list[Ciphertext],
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
        outside them raises `OutOfRangeError`, or with `errors="mask"` is masked. A list of batches
        counts as one batch, of all their rows in order.
        """

    def prepare(self, key: Preparable, *, uses: int | None = None) -> Preparable:
        """The same key or public key, in the fastest form for so many uses."""

    def build_table(self, size: int, *, key: Key | None = None) -> None:
        """Builds the table of discrete logs ahead. Results within ±size then take one look-up.

        `size` is in integer units. A scheme whose keys carry the table's base needs one of them.
        """


class InnerProductScheme(FunctionalProtocol, Protocol):
    """A key for y opens a ciphertext of x to x·y."""

    def keygen(
        self,
        master: MasterKey,
        y: Any,
        *,
        scale: float | None = None,
        columns: Iterable[str] | None = None,
        ids: Iterable[str | int] | None = None,
        encoded_by: bytes | None = None,
        rng: SeededRng | SystemRng | None = None,
        progress: Progress = None,
    ) -> Key:
        """A key for y, of shape (n,), or a batch of keys for (k, n).

        `scale` multiplies and rounds. `columns` and `ids` name the entries and the items, in the
        clear; a data frame's column names are the default. `encoded_by` is an encoder's
        fingerprint: keys and ciphertexts that have different ones do not decrypt.
        """

    def encrypt(
        self,
        key: MasterKey | PublicKey,
        x: Any,
        *,
        scale: float | None = None,
        columns: Iterable[str] | None = None,
        ids: Iterable[str | int] | None = None,
        encoded_by: bytes | None = None,
        rng: SeededRng | SystemRng | None = None,
        progress: Progress = None,
    ) -> Ciphertext:
        """A ciphertext of x, of shape (n,), or a batch for (m, n). Options are as for `keygen`.

        `key` is the master key, or the public key of a scheme that has one.
        """


class QuadraticScheme(FunctionalProtocol, Protocol):
    """A key for F opens a ciphertext of (x, y) to x·F·yᵀ."""

    def keygen(
        self,
        master: MasterKey,
        F: Any,
        *,
        scale: float | None = None,
        columns: Iterable[str] | None = None,
        ids: Iterable[str | int] | None = None,
        encoded_by: bytes | None = None,
        rng: SeededRng | SystemRng | None = None,
        progress: Progress = None,
    ) -> Key:
        """A key for F, of shape (n, n), or a batch of keys for (k, n, n); or for a `LowRank`.

        Keys carry F in the clear. `scale` multiplies and rounds. `columns` and `ids` name the
        entries of x and the keys. `encoded_by` is an encoder's fingerprint: keys and ciphertexts
        that have different ones do not decrypt.
        """

    def encrypt(
        self,
        key: PublicKey | MasterKey,
        x: Any,
        y: Any = None,
        *,
        scale: float | None = None,
        columns: Iterable[str] | None = None,
        ids: Iterable[str | int] | None = None,
        encoded_by: bytes | None = None,
        rng: SeededRng | SystemRng | None = None,
        progress: Progress = None,
    ) -> Ciphertext:
        """A ciphertext of (x, y), each of shape (n,), or a batch for (m, n). y defaults to x.

        `scale` applies to both. `columns`, `ids` and `encoded_by` are stored in the clear.
        """
