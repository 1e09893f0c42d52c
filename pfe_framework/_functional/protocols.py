"""What users call on a functional scheme."""

from collections.abc import Iterable
from typing import Any, Literal, Protocol, TypeVar

from .._core.groups.protocol import PairingGroup
from .._core.progress import Progress
from .._core.protocols import DecryptionKey, Scheme
from .._core.randomness import SeededRng, SystemRng
from .batches import Ciphertext, Key
from .setup_keys import MasterKey, PublicKey

Preparable = TypeVar("Preparable", Key, PublicKey)


class FunctionalProtocol(Scheme, Protocol):
    """The methods that inner-product schemes and quadratic schemes share."""

    backend: str
    """The name of the backend that does the arithmetic."""
    group: PairingGroup
    """The backend's low-level arithmetic."""

    def setup(
        self,
        n: int,
        *,
        columns: Iterable[str] | None = None,
        rng: SeededRng | SystemRng | None = None,
    ) -> MasterKey:
        """Makes a new master key for vectors of one length.

        Whoever holds the master key can make any key, and so can read everything that is encrypted
        under it. Keys and ciphertexts work together only if they come from the same setup.

        Args:
            n: The length of the vectors, up to 2²⁰.
            columns: A name for each of the n entries. `keygen` and `encrypt` then pick a data
                frame's columns by name, in any order, and ignore its other columns. The names are
                stored unencrypted in the master key and the public key.
            rng: Leave this out to use the operating system's randomness. A `SeededRng` is for tests
                only.

        Returns:
            The master key. Under a public-key scheme, give its `public_key` to those who encrypt.

        Raises:
            InputError: `n` is not a positive whole number, or is too large for this scheme.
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
        """Computes each key's function of each encrypted row. The rows themselves stay hidden.

        The last step of decryption is a search for the result, which is why it has bounds. The
        search starts near zero, and its time grows with the square root of the result. Wide bounds
        cost nothing unless a result is large or lies outside them.

        Args:
            key: One key, or a batch of k keys.
            ciphertext: One ciphertext, or a batch of m. A list of batches is treated as one batch.
            bounds: The lowest and the highest result to look for, both included. If there are
                scales, give the bounds in the units of the result. The default is ±2³², or ±2⁴³
                for a model's keys, divided by the scales.
            pairwise: Apply the first key to the first ciphertext only, the second to the second,
                and so on. The two batches must have the same length. If they share any id, they
                must have the same ids in the same order.
            errors: What to do about a result outside the bounds. "raise" raises an error. "mask"
                returns a NumPy masked array with that result masked, or None for a single result.
            progress: `True` draws a progress bar. A function is called with (done, total).

        Returns:
            An array of shape (m, k), with a row for each ciphertext and a column for each key. A
                single key or ciphertext has no axis, so one of each gives a number. With `pairwise`
                the shape is (m,). Results are floats if either side has a scale, and otherwise
                integers.

        Raises:
            OutOfRangeError: A result is outside the bounds. The error holds the other results.
            MismatchError: The keys and ciphertexts come from different setups, or have different
                column names or encoders.
        """

    def prepare(self, key: Preparable, *, uses: int | None = None) -> Preparable:
        """Returns a copy of a key or a public key that is faster to use repeatedly.

        The copy takes more memory, and works wherever the original does. A call on a batch prepares
        its keys by itself, so you need this only if you use one key in many separate calls.

        Args:
            key: A key, a batch of keys, or a public key.
            uses: About how many times you will use the key. The default assumes many times.
        """

    def build_table(self, size: int, *, key: Key | None = None) -> None:
        """Builds the look-up table that decryption uses to find results.

        This is optional, since `decrypt` grows the table as needed. Call it at start-up to make the
        first decryptions as fast as later ones.

        Args:
            size: Results from -size to size will take one look-up. It counts integers, so multiply
                your largest result by the scales. Each entry takes 16 bytes.
            key: Any key of the setup. Only "tao" needs this.

        Raises:
            InputError: The scheme cannot keep a table ("bjk" and "kim"), or needs `key`.
        """


class InnerProductScheme(FunctionalProtocol, Protocol):
    """A scheme in which a key for the vector y decrypts a ciphertext of x to the dot product x·y.

    Under "als", anyone with the public key can encrypt, and a key shows its y. Under the other
    built-in schemes, encrypting needs the master key, and a key is meant to hide its y. "kks" is
    the construction of "lin" with layers of "als". It is unreviewed, and has no security claim.

    ```python
    ipfe = pfe.scheme("opt")
    master = ipfe.setup(3)
    key = ipfe.keygen(master, [1, 2, 3])
    ipfe.decrypt(key, ipfe.encrypt(master, [4, -5, 6]))  # 12
    ```
    """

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
        """Makes a key that reveals x·y for every vector x that is encrypted under this setup.

        Args:
            master: The master key from `setup`.
            y: The weights, as a list, an array or a data frame. Shape (n,) makes one key, and shape
                (k, n) makes a batch of k keys.
            scale: Multiply the weights by this and round them. Needed if they are not whole
                numbers. `decrypt` divides the result by the scale again.
            columns: Names for the n entries. The default is a data frame's column names. They are
                stored unencrypted, and `decrypt` checks them against the ciphertexts' names.
            ids: A name for each key, stored unencrypted.
            encoded_by: The 16-byte fingerprint of the `Encoder` that produced the integers. Models
                and encoders set this for you. `decrypt` then refuses ciphertexts that have another
                fingerprint, or none.
            rng: Leave this out to use the operating system's randomness. A `SeededRng` is for tests
                only.
            progress: `True` draws a progress bar. A function is called with (done, total).

        Raises:
            ShapeError: `y` has the wrong length.
            InputError: A weight is NaN, does not fit in int64, or is a fraction without a `scale`.
            MismatchError: The master key is of another scheme, or `y` lacks a column that the setup
                names.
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
        """Encrypts one vector, or each row of a table.

        Args:
            key: The master key, or the public key if the scheme has one.
            x: The values, as a list, an array or a data frame. Shape (n,) makes one ciphertext, and
                shape (m, n) makes a batch of m.
            scale: Multiply the values by this and round them. Needed if they are not whole numbers.
                `decrypt` divides the result by the scale again.
            columns: Names for the n entries. The default is a data frame's column names. They are
                stored unencrypted.
            ids: A name for each row, stored unencrypted. An integer becomes its decimal text.
            encoded_by: The fingerprint of an `Encoder`. Models and encoders set this for you.
            rng: Leave this out to use the operating system's randomness. A `SeededRng` is for tests
                only.
            progress: `True` draws a progress bar. A function is called with (done, total).

        Raises:
            ShapeError: `x` has the wrong length.
            InputError: A value is NaN, does not fit in int64, or is a fraction without a `scale`.
            MismatchError: The key is of another scheme, or `x` lacks a column that the setup names.
        """


class QuadraticScheme(FunctionalProtocol, Protocol):
    """A scheme in which a key for the matrix F decrypts a ciphertext of (x, y) to x·F·yᵀ.

    That is the sum of `F[i][j] * x[i] * y[j]` over all i and j. Usually y is x, which gives any
    polynomial of degree 2 if one entry of x is a constant 1. Anyone with the public key can
    encrypt, and a key shows its F.

    ```python
    qfe = pfe.scheme("sgp")
    master = qfe.setup(2)
    key = qfe.keygen(master, [[1, 2], [0, -1]])
    qfe.decrypt(key, qfe.encrypt(master.public_key, [3, 4]))  # 17
    ```
    """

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
        """Makes a key that reveals x·F·yᵀ for everything that is encrypted under this setup.

        F has the shape (n, n) for one key, or (k, n, n) for a batch of k keys. For large n, give a
        `LowRank`. Whoever holds the key can read F. `scale` multiplies F, and `columns` names the
        entries of x. The other arguments are as for `InnerProductScheme.keygen`.

        Raises:
            ShapeError: `F` has the wrong shape.
            InputError: An entry is NaN, does not fit in int64, or is a fraction without a `scale`.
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
        """Encrypts a pair of vectors (x, y), or a batch of pairs.

        The second vector `y` has the shape of `x`, and is x by default. `scale` multiplies both.
        The other arguments are as for `InnerProductScheme.encrypt`.

        Raises:
            ShapeError: `x` or `y` has the wrong shape.
            InputError: A value is NaN, does not fit in int64, or is a fraction without a `scale`.
        """
