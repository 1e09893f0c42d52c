"""The part of a backend that is the same for all: checks, broadcasting, and when to prepare."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any, Literal

import numpy as np

from ..docstrings import documented
from ..errors import FormatError, InputError, MismatchError, PluginError, ShapeError
from ..limits import LOG_TABLE_ENTRIES, MAX_BOUNDS_WIDTH, PREPARED_BYTES, whole_number
from ..once import lock_for
from ..randomness import Rng, SystemRng
from . import hashing, misuse
from .arrays import Array, Operand, Shape, integers
from .curves import BLS12_381, KINDS, Curve, Kind
from .layouts import as_shape, common_rows, common_shape, dense, joined, repeats
from .protocol import Flags, Integers, LogTable, PairingGroup
from .tiling import Tiling

Purpose = Literal["pairing", "multiples"]
"""What points are being prepared for."""
Term = tuple[Array, Array]
"""One argument of `PairingGroup.pair`: rows of G1, and the rows of G2 to pair them with."""

RANDOM_BYTES = 48  # for each scalar
MANY_USES = 1 << 30
LOG_EACH_REACH = 1 << 26
_DRAWN_AT_ONCE = 1 << 14
_INT64 = np.dtype(np.int64)


@documented(PairingGroup)
class BatchGroup(ABC):
    """The base class of a fast backend. You write the kernels, and it provides a `PairingGroup`.

    A kernel does one operation on whole arrays, and writes the result into `out`. Its operands have
    been checked, and broadcast to the shape of `out`. For a kernel that sums along rows, the
    operands have one more axis.
    """

    name: str
    """The backend's name."""
    code_path: str = ""
    """Which of its implementations runs on this machine, if it has several, for `pfe bench`."""
    max_log_table = LOG_TABLE_ENTRIES
    """The most entries that a table of discrete logarithms may have."""
    log_kinds: tuple[Kind, ...] = ("gt",)
    """What `table_kernel` and `search_kernel` take. Other logs go through the pairing."""
    tiling = Tiling()
    """How much work to give the backend at a time."""

    def __init__(self, curve: Curve, threads: int) -> None:
        self.curve = curve
        self.threads = self.lanes = threads
        self._generators: dict[Kind, Array] = {}
        self._prepared_generators: dict[Kind, Array] = {}

    def __repr__(self) -> str:
        return f"<{self.curve.name} on {self.name}, threads={self.threads}>"

    @abstractmethod
    def allocate(self, kind: Kind, count: int) -> Any:
        """Returns a buffer for `count` elements of this kind."""

    @abstractmethod
    def integers_kernel(self, out: Array, values: Integers) -> None:
        """Converts int64 values to scalars."""

    @abstractmethod
    def random_kernel(self, out: Array, data: bytes) -> None:
        """Reduces each 48 little-endian bytes of `data` to a scalar."""

    @abstractmethod
    def generator_kernel(self, out: Array) -> None:
        """Writes the generator of the group of `out`."""

    @abstractmethod
    def copy_kernel(self, out: Array, a: Array) -> None:
        """Copies `a`."""

    @abstractmethod
    def add_kernel(self, out: Array, a: Array, b: Array) -> None:
        """Computes a + b."""

    @abstractmethod
    def negate_kernel(self, out: Array, a: Array) -> None:
        """Computes −a."""

    @abstractmethod
    def multiply_kernel(self, out: Array, a: Array, s: Array) -> None:
        """Computes s·a. The scalars `s` may be secret."""

    @abstractmethod
    def invert_kernel(self, out: Array, s: Array) -> None:
        """Computes 1/s."""

    @abstractmethod
    def dot_kernel(self, out: Array, s: Array, t: Array) -> None:
        """Computes the dot products of rows of scalars."""

    @abstractmethod
    def combine_kernel(self, out: Array, a: Array, weights: Integers) -> None:
        """Computes Σ weight·a along each row, for public weights."""

    @abstractmethod
    def basis_kernel(self, out: Array, v: Array, lu: Array, inverses: Array | None) -> None:
        """Computes `PairingGroup.basis_product`."""

    @abstractmethod
    def pair_kernel(self, out: Array, terms: Sequence[Term]) -> None:
        """Computes the sum of the pairings along each row of all the terms."""

    @abstractmethod
    def identity_kernel(self, out: Flags, a: Array) -> None:
        """Says which elements are their group's zero."""

    @abstractmethod
    def encode_kernel(self, a: Array) -> bytes:
        """Returns the elements' bytes, end to end in row order."""

    @abstractmethod
    def decode_kernel(self, out: Array, data: bytes) -> None:
        """Reverses `encode_kernel`. Raises `FormatError` for an invalid element."""

    @abstractmethod
    def prepare_kernel(self, a: Array, purpose: Purpose, uses: int, budget: int) -> Array:
        """Returns a copy of `a` with tables that suit the purpose, or else `a` itself."""

    @abstractmethod
    def table_kernel(self, base: Array, size: int, smaller: LogTable | None) -> Any:
        """Returns the entries of a `LogTable`."""

    @abstractmethod
    def search_kernel(
        self, table: LogTable, values: Array, logs: Integers, found: Flags, span: Sequence[int]
    ) -> int:
        """Computes `PairingGroup.log_search`. `span` is (low, high, skip)."""

    @abstractmethod
    def each_kernel(
        self, values: Array, bases: Array, logs: Integers, found: Flags, span: Sequence[int]
    ) -> None:
        """Computes `PairingGroup.log_each`. `span` is (low, high)."""

    def hash_kernel(self, messages: Sequence[bytes], domain: bytes) -> Array:
        """Hashes messages to G1. By default, another backend is used for this."""
        return self.adopt(hashing.lender(self).hash_to_g1(messages, domain))

    def hash_g2_kernel(self, messages: Sequence[bytes], domain: bytes) -> Array:
        """Hashes messages to G2. By default, another backend is used for this."""
        return self.adopt(hashing.lender(self).hash_to_g2(messages, domain))

    def sum_multiples_kernel(self, out: Array, s: Array, a: Array) -> None:
        """Computes Σ s·a along each row, for scalars that may be secret. Neither is broadcast yet.

        By default, the multiples are computed one by one.
        """
        self.copy_kernel(out, self.multiply(a, s).sum(-1))

    def _shares_memory(self, a: Array) -> bool:
        return type(a.group) is type(self) and a.group.curve == self.curve

    def _check(self, a: Array, kind: Kind | None = None, axes: int = 0) -> None:
        if not isinstance(a, Array):
            raise misuse.not_an_array(a)
        if a.group is not self and not self._shares_memory(a):
            raise MismatchError(
                f"{a!r} does not belong to {self!r}; convert it with the group's adopt method first"
            )
        if kind is not None and a.kind != kind:
            raise misuse.wrong_kind(kind, a.kind)
        if len(a.shape) < axes:
            raise ShapeError(
                f"expected {axes} or more axes, but {a!r} has fewer; write a[None] to add one"
            )

    def _as_scalars(self, s: Operand, axes: int = 0) -> Array:
        s = s if isinstance(s, Array) else self.scalars(s)
        self._check(s, "scalar", axes)
        return s

    def empty(self, kind: Kind, shape: Shape) -> Array:
        _check_kind(kind)
        out = Array(self, kind, None, shape)
        out.buffer = self.allocate(kind, out.size)
        return out

    def scalars(self, values: Any) -> Array:
        if isinstance(values, Array):
            return self._as_scalars(values)
        if isinstance(values, np.ndarray) and values.dtype == _INT64:
            out = self.empty("scalar", values.shape)
            self.integers_kernel(out, np.asarray(values).ravel())
            return out
        numbers = integers(values)
        data = b"".join((x % self.curve.order).to_bytes(32) for x in numbers.flat)
        return self.decode("scalar", data, numbers.shape)

    def zeros(self, *shape: int) -> Array:
        return self.scalars(np.zeros((), np.int64)).broadcast(shape)

    def random(self, rng: Rng | None = None, shape: Shape | int = ()) -> Array:
        rng = SystemRng() if rng is None else rng
        if not hasattr(rng, "read"):
            raise InputError(
                "rng must be pfe.SystemRng(), or in tests a pfe.SeededRng, not "
                f"{type(rng).__name__}; for several scalars, write G.random(shape=(2, 3))"
            )
        out = self.empty("scalar", as_shape(shape))
        for start in range(0, out.size, _DRAWN_AT_ONCE):
            count = min(_DRAWN_AT_ONCE, out.size - start)
            data = rng.read(RANDOM_BYTES * count)
            if len(data) != RANDOM_BYTES * count:
                raise InputError("the random generator gave the wrong number of bytes")
            self.random_kernel(out._view(((count,), (1,), count), start), data)
        return out

    def generator(self, kind: Kind) -> Array:
        _check_kind(kind)
        if kind not in self._generators:
            generator = self.empty(kind, ())
            self.generator_kernel(generator)
            self._generators.setdefault(kind, generator)
        return self._generators[kind]

    def lift(self, kind: Kind, s: Operand) -> Array:
        _check_kind(kind)
        s = self._as_scalars(s)
        if kind not in self._prepared_generators:
            with lock_for((id(self), kind)):
                if kind not in self._prepared_generators:
                    self._prepared_generators[kind] = self.prepare_multiples(
                        self.generator(kind), MANY_USES
                    )
        return self._multiply(self._prepared_generators[kind], s, s.shape)

    def adopt(self, a: Array) -> Array:
        if a.group is self:
            return a
        if self._shares_memory(a):
            return Array(self, a.kind, a.buffer, a.shape, a.strides, a.offset, a.tables)
        if a.group.curve != self.curve:
            raise MismatchError(f"elements of {a.group.curve.name} are not of {self.curve.name}")
        return self.decode(a.kind, a.group.encode(a), a.shape)

    def fill(self, out: Array, a: Array) -> None:
        self._check(out)
        self._check(a, out.kind)
        self.copy_kernel(out, a.broadcast(out.shape))

    def copy(self, a: Array) -> Array:
        self._check(a)
        out = self.empty(a.kind, a.shape)
        self.copy_kernel(out, a)
        return out

    def join(self, *arrays: Array) -> Array:
        if not arrays:
            raise InputError("join needs at least one array")
        shapes = []
        for a in arrays:
            self._check(a, axes=1)
            shapes.append(a.shape)
        shape, pieces = joined(*shapes)
        out = self.empty(arrays[0].kind, shape)
        for i, (layout, start) in enumerate(pieces):
            self.fill(out._view(layout, start), arrays[i])
        return out

    def stack(self, arrays: Iterable[Array]) -> Array:
        arrays = list(arrays)
        if not arrays:
            raise InputError("stack needs at least one array")
        for a in arrays:
            self._check(a)
        out = self.empty(arrays[0].kind, (len(arrays), *common_shape(*{a.shape for a in arrays})))
        for i, a in enumerate(arrays):
            self.fill(out[i], a)
        return out

    def add(self, a: Array, b: Array) -> Array:
        self._check(a)
        self._check(b, a.kind)
        out = self.empty(a.kind, common_shape(a.shape, b.shape))
        self.add_kernel(out, a.broadcast(out.shape), b.broadcast(out.shape))
        return out

    def negate(self, a: Array) -> Array:
        self._check(a)
        out = self.empty(a.kind, a.shape)
        self.negate_kernel(out, a)
        return out

    def multiply(self, a: Array, s: Operand) -> Array:
        self._check(a)
        s = self._as_scalars(s)
        shape = common_shape(a.shape, s.shape)
        if a.kind != "scalar" and a.size:
            budget = self.tiling.prepared_bytes
            a = self.prepare_kernel(a, "multiples", repeats(a.shape, shape), budget)
        return self._multiply(a, s, shape)

    def _multiply(self, a: Array, s: Array, shape: Shape) -> Array:
        out = self.empty(a.kind, shape)
        self.multiply_kernel(out, a.broadcast(shape), s.broadcast(shape))
        return out

    def invert(self, s: Operand) -> Array:
        s = self._as_scalars(s)
        if self.is_identity(s).any():
            raise InputError("a scalar that must be inverted is zero")
        out = self.empty("scalar", s.shape)
        self.invert_kernel(out, s)
        return out

    def dot(self, s: Operand, t: Operand) -> Array:
        s = self._as_scalars(s, axes=1)
        t = t if isinstance(t, Array) else self.scalars(t)
        self._check(t, axes=1)
        shape = common_rows(s.shape, t.shape)
        out = self.empty(t.kind, shape[:-1])
        if t.kind == "scalar":
            self.dot_kernel(out, s.broadcast(shape), t.broadcast(shape))
        else:
            self.sum_multiples_kernel(out, s, t)
        return out._view(dense((*out.shape, 1)), 0)

    def combine(self, a: Array, weights: Integers) -> Array:
        self._check(a, axes=1)
        if not isinstance(weights, np.ndarray) or weights.dtype != np.int64 or not weights.ndim:
            raise InputError("weights must be a NumPy array of int64, with one or more axes")
        shape = common_rows(a.shape, weights.shape)
        out = self.empty(a.kind, shape[:-1])
        aligned = weights if weights.flags.aligned else weights.copy()
        self.combine_kernel(out, a.broadcast(shape), np.broadcast_to(aligned, shape))
        return out

    def basis_product(self, v: Array, lu: Array, inverse_diagonal: Array | None = None) -> Array:
        self._check(v, "scalar", axes=1)
        self._check(lu, "scalar", axes=2)
        common_rows(lu.shape[-2:-1], lu.shape[-1:])
        shape = common_rows(v.shape, lu.shape[:-1])
        if inverse_diagonal is not None:
            self._check(inverse_diagonal, "scalar")
            inverse_diagonal = inverse_diagonal.broadcast(shape)
        out = self.empty("scalar", shape)
        matrices = lu.broadcast((*shape, shape[-1]))
        self.basis_kernel(out, v.broadcast(shape), matrices, inverse_diagonal)
        return out

    def pair(self, *given: Term | Array) -> Array:
        if not given:
            raise InputError("pair needs at least one term")
        terms, leads = _rows_to_pair(given), []
        for p, q in terms:
            self._check(p, "g1", axes=1)
            self._check(q, "g2", axes=1)
            leads.append(common_rows(p.shape, q.shape)[:-1])
        lead = common_shape(*leads)
        reused = [q for _, q in terms if q.tables is None and repeats(q.shape[:-1], lead) > 1]
        points = sum(q.size for q in reused) if reused else 0
        if points > self.tiling.prepared_points:
            longest = max(q.shape[-1] for q in reused)
            if longest > 256:
                # Too many to prepare at once. One more final exponentiation costs far less.
                half = longest // 2
                first = self.pair(*((p[..., :half], q[..., :half]) for p, q in terms))
                return first + self.pair(*((p[..., half:], q[..., half:]) for p, q in terms))
        ready = []
        for p, q in terms:
            if q.size and any(q is other for other in reused):
                share = self.tiling.prepared_bytes * q.size // points
                q = self.prepare_kernel(q, "pairing", repeats(q.shape[:-1], lead), share)
            shape = *lead, p.shape[-1]
            ready.append((p.broadcast(shape), q.broadcast(shape)))
        out = self.empty("gt", lead)
        self.pair_kernel(out, ready)
        return out

    def prepare_pairing(self, q: Array, uses: int, budget: int = PREPARED_BYTES) -> Array:
        self._check(q, "g2")
        return self._prepare(q, "pairing", uses, budget)

    def prepare_multiples(self, a: Array, uses: int, budget: int = PREPARED_BYTES) -> Array:
        self._check(a)
        return self._prepare(a, "multiples", uses, budget)

    def _prepare(self, a: Array, purpose: Purpose, uses: int, budget: int) -> Array:
        uses = min(whole_number(uses, "uses", 0), MANY_USES)
        return self.prepare_kernel(a, purpose, uses, whole_number(budget, "budget", 0))

    def hash_to_g1(self, messages: bytes | Sequence[bytes], domain: bytes) -> Array:
        return self._hash_to_curve(self.hash_kernel, messages, domain)

    def hash_to_g2(self, messages: bytes | Sequence[bytes], domain: bytes) -> Array:
        return self._hash_to_curve(self.hash_g2_kernel, messages, domain)

    def _hash_to_curve(
        self, kernel: hashing.Kernel, messages: bytes | Sequence[bytes], domain: bytes
    ) -> Array:
        if self.curve.name != BLS12_381.name:
            raise PluginError(f"hashing to the curve is for bls12-381, not {self.curve.name}")
        return hashing.hash_each(kernel, messages, domain)

    def hash_to_scalar(self, messages: bytes | Sequence[bytes], domain: bytes) -> Array:
        return hashing.hash_each(self._hash_to_scalars, messages, domain)

    def _hash_to_scalars(self, messages: Sequence[bytes], domain: bytes) -> Array:
        wide = (hashing.expand(message, domain, RANDOM_BYTES) for message in messages)
        out = self.empty("scalar", (len(messages),))
        self.random_kernel(out, b"".join(number[::-1] for number in wide))  # as little-endian
        return out

    def challenge(self, *parts: object, domain: bytes, shape: Shape | int = ()) -> Array:
        shape, _, count = dense(as_shape(shape))
        seed = hashlib.sha256(hashing.framed((self.curve.name, shape, parts))).digest()
        messages = [seed + i.to_bytes(8) for i in range(count)]
        return self.hash_to_scalar(messages, domain).reshape(*shape)

    def is_identity(self, a: Array) -> Flags:
        self._check(a)
        out = np.empty(a.size, np.bool_)
        self.identity_kernel(out, a)
        return out.reshape(a.shape)

    def encode(self, a: Array) -> bytes:
        self._check(a)
        return self.encode_kernel(a)

    def decode(self, kind: Kind, data: bytes, shape: Shape | None = None) -> Array:
        _check_kind(kind)
        data = bytes(memoryview(data))
        size = self.curve.encoded_size(kind)
        out = self.empty(kind, (len(data) // size,) if shape is None else shape)
        if len(data) != out.size * size:
            raise FormatError(
                f"{out.size} elements of {kind} take {out.size * size} bytes, not {len(data)}"
            )
        self.decode_kernel(out, data)
        return out

    def log_table(self, base: Array, size: int, smaller: LogTable | None = None) -> LogTable:
        self._check(base)
        self._check(base, base.kind if base.kind in self.log_kinds else "gt")
        size = whole_number(size, "a table's size")
        if size > self.max_log_table:
            raise InputError(
                f"a table on {self.name} has at most {self.max_log_table:,} entries, not "
                f"{size:,}; use a smaller table, which still finds every result, only more slowly"
            )
        base = self.copy(base.reshape())
        if self.is_identity(base):
            raise FormatError("the base of a discrete log is the identity")
        if smaller is not None:
            self._check(smaller.base)
            if smaller.size > size or self.encode(smaller.base) != self.encode(base):
                raise MismatchError("a table can grow only from a smaller one of the same base")
        return LogTable(base, size, self.table_kernel(base, size, smaller))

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
        self._check(table.base)
        self._check(values, table.base.kind)
        _check_search(values, logs, found, low, high, MAX_BOUNDS_WIDTH)
        return self.search_kernel(table, values, logs, found, (low, high, max(skip, 0)))

    def log_each(
        self, values: Array, bases: Array, logs: Integers, found: Flags, low: int, high: int
    ) -> None:
        self._check(values, "gt")
        self._check(bases, "gt")
        _check_search(values, logs, found, low, high, LOG_EACH_REACH)
        if self.is_identity(bases).any():
            raise FormatError("the base of a discrete log is the identity")
        self.each_kernel(values, bases.broadcast(values.shape), logs, found, (low, high))


def _check_kind(kind: object) -> None:
    if not isinstance(kind, str) or kind not in KINDS:
        raise InputError(
            f"the kinds of element are scalar, g1, g2 and gt, not {kind!r}; the kind comes first, "
            'as in G.lift("g1", s)'
        )


def _rows_to_pair(given: Sequence[Any]) -> list[Term]:
    """Returns the arguments of `pair` as terms. A single element is a row of length 1."""
    if len(given) == 2 and isinstance(given[0], Array) and isinstance(given[1], Array):
        given = [(given[0][..., None], given[1][..., None])]
    terms = []
    for term in given:
        if not isinstance(term, tuple | list) or [type(side) for side in term] != [Array, Array]:
            raise misuse.not_pairs()
        p, q = term
        if (p.kind, q.kind) != ("g1", "g2"):
            raise misuse.unpairable(p.kind, q.kind)
        terms.append((p, q) if p.shape or q.shape else (p[None], q[None]))
    return terms


def _check_search(
    values: Array, logs: Integers, found: Flags, low: int, high: int, reach: int
) -> None:
    if not -reach <= low <= 0 <= high <= reach:
        raise InputError(f"a search must include zero, and reach no further than ±{reach:,}")
    for out, dtype in ((logs, np.int64), (found, np.bool_)):
        if out.shape != values.shape or out.dtype != dtype or not out.flags.carray:
            raise ShapeError("logs and found must be dense int64 and bool arrays, one for a value")
