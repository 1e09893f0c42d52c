"""What a backend provides."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

from ..aliases import Flags as Flags
from ..aliases import Integers as Integers
from ..randomness import Rng
from .arrays import Array, Operand, Shape
from .curves import Curve, Kind
from .tiling import Tiling


@dataclass(frozen=True, eq=False)
class LogTable:
    """A table of the discrete logarithms from -size to size, to one base."""

    base: Array
    """The base of the logarithms."""
    size: int
    """The largest logarithm in the table."""
    entries: Any
    """The table's data, which only the backend reads."""


@runtime_checkable
class PairingGroup(Protocol):
    """The low-level arithmetic that schemes are built from. Get one with `pfe.group`.

    It works on immutable arrays of four kinds: "scalar" (integers modulo the group order), and
    elements of the groups "g1", "g2" and "gt". All three groups are written additively, and `[s]`
    means s times a group's generator. The pairing takes `[a]` in G1 and `[b]` in G2 to `[a·b]` in
    GT.

    An `Array` has the usual operators, and indexes and broadcasts as NumPy's do. A row is a run
    along the last axis. To recover a small s from `[s]`, call `plugin.discrete_logs`.
    """

    name: str
    """The name of the backend."""
    curve: Curve
    """The elliptic curve."""
    threads: int
    """The number of threads that a call may use."""
    lanes: int
    """How many threads' worth of work the backend should be given at a time."""
    max_log_table: int
    """The most entries that a table of discrete logarithms may have."""
    log_kinds: tuple[Kind, ...]
    """The groups in which it has tables of logarithms. Other logs go through the pairing."""
    tiling: Tiling
    """How much work to give the backend at a time."""
    code_path: str
    """Which of the backend's implementations runs on this machine, if it has several."""

    def scalars(self, values: Any) -> Array:
        """Makes an array of scalars from integers of any size, reduced modulo the group order.

        Scalars made from a NumPy array of int64 may be faster to multiply by, whatever their
        values.
        """

    def zeros(self, *shape: int) -> Array:
        """Makes an array of scalars that are all zero."""

    def random(self, rng: Rng | None = None, shape: Shape | int = ()) -> Array:
        """Makes a uniformly random scalar, or an array of them.

        The randomness is the operating system's by default. Each scalar is the generator's next 48
        bytes, read little-endian and reduced, in row order.
        """

    def generator(self, kind: Kind) -> Array:
        """Returns the generator of a group, `[1]`, as an array with no axes."""

    def lift(self, kind: Kind, s: Operand) -> Array:
        """Returns `[s]` in the group "g1", "g2" or "gt", for each scalar in `s`."""

    def adopt(self, a: Array) -> Array:
        """Brings an array onto this backend, from any backend of the same curve."""

    def copy(self, a: Array) -> Array:
        """Copies an array into new, contiguous memory, without any prepared tables."""

    def empty(self, kind: Kind, shape: Shape) -> Array:
        """Allocates an array. `fill` must write all of it before anything reads it."""

    def fill(self, out: Array, a: Array) -> None:
        """Copies `a` into a view of an array from `empty`."""

    def join(self, *arrays: Array) -> Array:
        """Concatenates arrays along their last axis."""

    def stack(self, arrays: Iterable[Array]) -> Array:
        """Makes one array of several, along a new first axis."""

    def add(self, a: Array, b: Array) -> Array:
        """Returns a + b."""

    def negate(self, a: Array) -> Array:
        """Returns −a."""

    def multiply(self, a: Array, s: Operand) -> Array:
        """Returns s·a. The scalars `s` may be secret, but points in `a` are treated as public."""

    def invert(self, s: Operand) -> Array:
        """Returns 1/s for each scalar. Zero is an error."""

    def dot(self, s: Operand, t: Operand) -> Array:
        """Returns Σ sᵢ·tᵢ along each row, as a row of length 1.

        `s` holds scalars, which may be secret. `t` holds scalars, or public elements of a group.
        """

    def combine(self, a: Array, weights: Integers) -> Array:
        """Returns Σ weight·a along each row, for public int64 weights. The last axis is dropped."""

    def basis_product(self, v: Array, lu: Array, inverse_diagonal: Array | None = None) -> Array:
        """Returns v·B for B = L·U, or v·(B⁻¹)ᵀ given the inverses of U's diagonal. See `Basis`."""

    def pair(self, *given: tuple[Array, Array] | Array) -> Array:
        """Pairs G1 with G2. `pair(P, Q)` is e(P, Q), element by element.

        `pair((P, Q), (R, S))` takes any number of terms, and adds up all their pairings along the
        last axis, which is dropped. That is much faster than pairing first and adding afterwards.
        """

    def prepare_pairing(self, q: Array, uses: int, budget: int = ...) -> Array:
        """Returns the same points of G2, with tables that make them faster to pair.

        `uses` is how often they will be paired, and `budget` is the most bytes for the tables.
        """

    def prepare_multiples(self, a: Array, uses: int, budget: int = ...) -> Array:
        """Returns the same points, with tables that make them faster to multiply.

        `uses` is how often they will be multiplied, and `budget` is the most bytes for the tables.
        """

    def hash_to_g1(self, messages: bytes | Sequence[bytes], domain: bytes) -> Array:
        """Hashes a message, or each of a list, with RFC 9380's `BLS12381G1_XMD:SHA-256_SSWU_RO_`.

        The messages are public. `domain` names the use, so that two uses never share a hash. A
        backend that cannot hash to the curve uses another backend for it.
        """

    def hash_to_g2(self, messages: bytes | Sequence[bytes], domain: bytes) -> Array:
        """Hashes to G2 as `hash_to_g1` does to G1, with `BLS12381G2_XMD:SHA-256_SSWU_RO_`."""

    def hash_to_scalar(self, messages: bytes | Sequence[bytes], domain: bytes) -> Array:
        """Hashes to scalars, on any curve: RFC 9380's `hash_to_field`, with SHA-256 and L = 48."""

    def challenge(self, *parts: object, domain: bytes, shape: Shape | int = ()) -> Array:
        """Hashes a statement to a scalar, or to an array of them, as Fiat and Shamir do.

        The parts are arrays, bytes, text, integers, and lists of those. Their types, lengths and
        shapes are hashed too, so no two statements are confused. All the scalars of an array follow
        from one digest of 256 bits.
        """

    def is_identity(self, a: Array) -> Flags:
        """Returns, for each element, whether it is its group's zero."""

    def encode(self, a: Array) -> bytes:
        """Returns the bytes of all the elements, end to end in row order."""

    def decode(self, kind: Kind, data: bytes, shape: Shape | None = None) -> Array:
        """Reverses `encode`. Raises `FormatError` unless each element is a valid, canonical one."""

    def log_table(self, base: Array, size: int, smaller: LogTable | None = None) -> LogTable:
        """Builds a table of discrete logs to a base, perhaps by growing a smaller table.

        The base is in GT, or in another of the backend's `log_kinds`.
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
        """Searches as `log_search` does, with a base for each value, and within ±2²⁶."""
