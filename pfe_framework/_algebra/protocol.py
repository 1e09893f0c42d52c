"""What a backend provides."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

from .._base.aliases import Flags as Flags
from .._base.aliases import Integers as Integers
from .._base.randomness import Rng
from .arrays import Array, Shape
from .curves import Curve, Kind


@dataclass(frozen=True)
class LogTable:
    """Looks up the logs from -size to size, to one base. Only the backend reads `entries`."""

    base: Array
    size: int
    entries: Any


@runtime_checkable
class PairingGroup(Protocol):
    """The scalars, G1, G2 and GT of one curve on one backend, a whole array at a time.

    Operands broadcast as NumPy's do. A "row" is a run along the last axis.
    """

    name: str
    curve: Curve
    threads: int
    lanes: int
    """How many threads' worth of work it wants at a time."""
    max_log_table: int

    def scalars(self, values: Any) -> Array:
        """Integers of any size, reduced modulo the group order.

        Those from a NumPy array of int64 may be faster to multiply by, whatever their values.
        """

    def zeros(self, *shape: int) -> Array:
        """Scalars that are all zero."""

    def random(self, rng: Rng, shape: Shape) -> Array:
        """Uniform scalars. For secret ones, `rng` is `pfe.SystemRng()`.

        Each is the generator's next 48 bytes, little-endian and reduced, in row order.
        """

    def generator(self, kind: Kind) -> Array:
        """[1], as an array with no axes."""

    def lift(self, kind: Kind, s: Array) -> Array:
        """[s]: multiples of the generator of "g1", "g2" or "gt"."""

    def adopt(self, a: Array) -> Array:
        """The same elements on this backend, from any backend of the same curve."""

    def copy(self, a: Array) -> Array:
        """The same elements, densely in new memory and without tables."""

    def empty(self, kind: Kind, shape: Shape) -> Array:
        """New memory, which `fill` must cover before anything reads it."""

    def fill(self, out: Array, a: Array) -> None:
        """Copies `a` into a view of an array from `empty`."""

    def join(self, *arrays: Array) -> Array:
        """(a, b, ...): rows joined end to end."""

    def add(self, a: Array, b: Array) -> Array:
        """a + b."""

    def negate(self, a: Array) -> Array:
        """−a."""

    def multiply(self, a: Array, s: Array) -> Array:
        """s·a, for scalars s, which may be secret. Points in `a` count as public."""

    def invert(self, s: Array) -> Array:
        """1/s. Zero is an error."""

    def dot(self, s: Array, t: Array) -> Array:
        """The dot products of rows of scalars, each as a row of length 1."""

    def combine(self, a: Array, weights: Integers) -> Array:
        """Σ weight·a along each row, for public int64 weights. The last axis is dropped."""

    def basis_product(self, v: Array, lu: Array, inverse_diagonal: Array | None = None) -> Array:
        """v·B for B = L·U, or v·(B⁻¹)ᵀ given the inverses of U's diagonal. See `Basis`."""

    def pair(self, *terms: tuple[Array, Array]) -> Array:
        """Σ ⟨P, Q⟩ over terms of rows in G1 and G2, as one product. The last axis is dropped."""

    def prepare_pairing(self, q: Array, uses: int, budget: int = ...) -> Array:
        """The same points of G2, faster to pair `uses` times, in at most `budget` more bytes."""

    def prepare_multiples(self, a: Array, uses: int, budget: int = ...) -> Array:
        """The same points, faster to multiply `uses` times, in at most `budget` more bytes."""

    def hash_to_g1(self, messages: Sequence[bytes], domain: bytes) -> Array:
        """RFC 9380's BLS12381G1_XMD:SHA-256_SSWU_RO_, of each message. It may be borrowed."""

    def is_identity(self, a: Array) -> Flags:
        """For each element, whether it is its group's zero."""

    def encode(self, a: Array) -> bytes:
        """The elements' encodings, end to end in row order."""

    def decode(self, kind: Kind, data: bytes, shape: Shape | None = None) -> Array:
        """The reverse of `encode`. Only canonical encodings of members of the group pass."""

    def log_table(self, base: Array, size: int, smaller: LogTable | None = None) -> LogTable:
        """A table for one element of GT, perhaps grown from a smaller one.

        A backend that lists "g1" in an attribute `log_kinds` takes points of G1 too.
        """

    def log_search(
        self,
        table: LogTable,
        values: Array,
        logs: Integers,
        found: Flags,
        low: int,
        high: int,
        skip: int,
    ) -> int:
        """Sets `logs` and `found` for those values, not yet found, whose log is in [low, high].

        The range holds zero. Logs nearer zero than `skip` may be missed. Returns about how many
        giant steps it took. `discrete_logs` is the function to call.
        """

    def log_each(
        self, values: Array, bases: Array, logs: Integers, found: Flags, low: int, high: int
    ) -> None:
        """As `log_search`, with a base for each value, over a range of at most ±2²⁶."""
