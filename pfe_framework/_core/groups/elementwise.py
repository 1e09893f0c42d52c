"""A whole backend, from operations on one element at a time."""

import hashlib
import itertools
import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Generic, TypeVar

from ..errors import FormatError
from .arrays import Array
from .batch import RANDOM_BYTES, BatchGroup, Purpose, Term
from .curves import Curve, Kind
from .protocol import Flags, Integers, LogTable

E = TypeVar("E")

_WINDOW = 16  # a table of multiples has one row for each digit in this base
_USES_FOR_TABLE = 6
_TABLE_BYTES = 1 << 20  # a generous guess, for one point


class Law(ABC, Generic[E]):
    """One group, written additively, on elements of any Python type."""

    identity: E
    """The group's zero."""
    generator: E
    """The group's standard generator."""

    @abstractmethod
    def add(self, a: E, b: E) -> E:
        """Returns a + b."""

    @abstractmethod
    def negate(self, a: E) -> E:
        """Returns −a."""

    @abstractmethod
    def encode(self, a: E) -> bytes:
        """Returns the canonical bytes of an element."""

    @abstractmethod
    def decode(self, data: bytes) -> E:
        """Raises `FormatError` unless `data` is the canonical encoding of a member."""

    def multiply(self, a: E, k: int) -> E:
        """Returns k·a, for k ≥ 0."""
        total = a if k else self.identity
        for bit in bin(k)[3:]:
            total = self.add(total, total)
            if bit == "1":
                total = self.add(total, a)
        return total


class _Scalars(Law[int]):
    identity, generator = 0, 1

    def __init__(self, order: int) -> None:
        self.order = order

    def add(self, a: int, b: int) -> int:
        return (a + b) % self.order

    def negate(self, a: int) -> int:
        return -a % self.order

    def multiply(self, a: int, k: int) -> int:
        return a * k % self.order

    def encode(self, a: int) -> bytes:
        return a.to_bytes(32)

    def decode(self, data: bytes) -> int:
        value = int.from_bytes(data)
        if value >= self.order:
            raise FormatError("it is not below the group order")
        return value


def _positions(a: Array) -> Iterator[int]:
    """Yields each element's position in the buffer, in row order."""
    axes = ([i * step for i in range(n)] for n, step in zip(a.shape, a.strides, strict=True))
    return (a.offset + sum(steps) for steps in itertools.product(*axes))


def _read(a: Array) -> list[Any]:
    return [a.buffer[number] for number in _positions(a)]


def _rows(a: Array) -> Iterator[list[Any]]:
    numbers = _positions(a)
    for _ in range(math.prod(a.shape[:-1])):
        yield [a.buffer[number] for number in itertools.islice(numbers, a.shape[-1])]


def _write(out: Array, values: Iterable[Any]) -> None:
    for number, value in zip(_positions(out), values, strict=True):
        out.buffer[number] = value


def _signed_multiple(law: Law[E], a: E, k: int) -> E:
    return law.multiply(a if k >= 0 else law.negate(a), abs(k))


def _total(law: Law[E], terms: Iterable[E]) -> E:
    total = law.identity
    for term in terms:
        total = law.add(total, term)
    return total


def _dot(s: Iterable[int], t: Iterable[int]) -> int:
    return sum(a * b for a, b in zip(s, t, strict=True))


class ElementwiseGroup(BatchGroup):
    """The base class of a simple backend. You give it a `name`, three `Law`s and a pairing.

    It runs on one thread, and its running time depends on secret values.
    """

    max_log_table = 1 << 21

    def __init__(
        self, curve: Curve, threads: int, g1: Law[Any], g2: Law[Any], gt: Law[Any]
    ) -> None:
        super().__init__(curve, threads)
        scalars = _Scalars(curve.order)
        self._laws: dict[Kind, Law[Any]] = {"scalar": scalars, "g1": g1, "g2": g2, "gt": gt}

    @abstractmethod
    def pair_elements(self, pairs: Sequence[tuple[Any, Any]]) -> Any:
        """Returns Σ e(P, Q) in GT. There is at least one pair, and none holds the identity."""

    def allocate(self, kind: Kind, count: int) -> list[Any]:
        return [None] * count

    def integers_kernel(self, out: Array, values: Integers) -> None:
        _write(out, (value % self.curve.order for value in values.tolist()))

    def random_kernel(self, out: Array, data: bytes) -> None:
        pieces = (data[i : i + RANDOM_BYTES] for i in range(0, len(data), RANDOM_BYTES))
        _write(out, (int.from_bytes(piece, "little") % self.curve.order for piece in pieces))

    def generator_kernel(self, out: Array) -> None:
        _write(out, [self._laws[out.kind].generator])

    def copy_kernel(self, out: Array, a: Array) -> None:
        _write(out, _read(a))

    def add_kernel(self, out: Array, a: Array, b: Array) -> None:
        _write(out, map(self._laws[out.kind].add, _read(a), _read(b)))

    def negate_kernel(self, out: Array, a: Array) -> None:
        _write(out, map(self._laws[out.kind].negate, _read(a)))

    def multiply_kernel(self, out: Array, a: Array, s: Array) -> None:
        law = self._laws[out.kind]

        def from_table(number: int, k: int) -> Any:
            rows = enumerate(a.tables[number])
            return _total(law, (row[k // _WINDOW**i % _WINDOW] for i, row in rows))

        if a.tables is None:
            _write(out, map(law.multiply, _read(a), _read(s)))
        else:
            _write(out, map(from_table, _positions(a), _read(s)))

    def prepare_kernel(self, a: Array, purpose: Purpose, uses: int, budget: int) -> Array:
        law = self._laws[a.kind]
        worthwhile = uses >= _USES_FOR_TABLE and a.size * _TABLE_BYTES <= budget
        # A law with a multiplication of its own is trusted to beat a table that is read in Python.
        wanted = purpose == "multiples" and type(law).multiply is Law.multiply
        if a.tables is not None or not (wanted and worthwhile):
            return a
        prepared = self.copy(a)
        prepared.tables = [self._multiples(law, element) for element in prepared.buffer]
        return prepared

    def _multiples(self, law: Law[E], a: E) -> list[list[E]]:
        rows: list[list[E]] = []
        while _WINDOW ** len(rows) < self.curve.order:
            *row, a = itertools.accumulate([a] * _WINDOW, law.add, initial=law.identity)
            rows.append(row)
        return rows

    def invert_kernel(self, out: Array, s: Array) -> None:
        _write(out, (pow(value, -1, self.curve.order) for value in _read(s)))

    def dot_kernel(self, out: Array, s: Array, t: Array) -> None:
        _write(out, (total % self.curve.order for total in map(_dot, _rows(s), _rows(t))))

    def combine_kernel(self, out: Array, a: Array, weights: Integers) -> None:
        law = self._laws[out.kind]

        def combine(row: list[Any], index: tuple[int, ...]) -> Any:
            terms = zip(row, weights[index].tolist(), strict=True)
            return _total(law, (_signed_multiple(law, x, k) for x, k in terms if k))

        _write(out, map(combine, _rows(a), itertools.product(*map(range, out.shape))))

    def basis_kernel(self, out: Array, v: Array, lu: Array, inverses: Array | None) -> None:
        n, q = v.shape[-1], self.curve.order
        results = []
        for index in itertools.product(*map(range, v.shape[:-1])):
            w = _read(v[index])
            if inverses is None:
                columns = list(_rows(lu[index].T))
                w = [(w[j] + _dot(w[j + 1 :], columns[j][j + 1 :])) % q for j in range(n)]  # v·L
                w = [_dot(w[: j + 1], columns[j][: j + 1]) % q for j in range(n)]  # ·U
            else:
                rows, scales = list(_rows(lu[index])), _read(inverses[index])
                for i in range(n):  # L⁻¹·vᵀ
                    w[i] = (w[i] - _dot(rows[i][:i], w[:i])) % q
                for i in reversed(range(n)):  # U⁻¹·
                    w[i] = (w[i] - _dot(rows[i][i + 1 :], w[i + 1 :])) * scales[i] % q
            results += w
        _write(out, results)

    def pair_kernel(self, out: Array, terms: Sequence[Term]) -> None:
        def product(*rows: list[Any]) -> Any:
            pairs = [
                (p, q)
                for ps, qs in zip(rows[::2], rows[1::2], strict=True)
                for p, q in zip(ps, qs, strict=True)
                if not (self._is_zero("g1", p) or self._is_zero("g2", q))
            ]
            return self.pair_elements(pairs) if pairs else self._laws["gt"].identity

        _write(out, map(product, *(_rows(side) for term in terms for side in term)))

    def _is_zero(self, kind: Kind, element: Any) -> bool:
        law = self._laws[kind]
        return law.encode(element) == law.encode(law.identity)

    def identity_kernel(self, out: Flags, a: Array) -> None:
        out[:] = [self._is_zero(a.kind, element) for element in _read(a)]

    def encode_kernel(self, a: Array) -> bytes:
        return b"".join(map(self._laws[a.kind].encode, _read(a)))

    def decode_kernel(self, out: Array, data: bytes) -> None:
        law, size = self._laws[out.kind], self.curve.encoded_size(out.kind)
        for i, number in enumerate(_positions(out)):
            try:
                out.buffer[number] = law.decode(data[i * size : (i + 1) * size])
            except FormatError as error:
                raise FormatError(f"element {i} of {out.kind} is not valid: {error}") from None

    def _fingerprint(self, element: Any) -> bytes:
        """Returns a digest that is the same for an element of GT and for its negative."""
        gt = self._laws["gt"]
        least = min(gt.encode(element), gt.encode(gt.negate(element)))
        return hashlib.blake2b(least, digest_size=16).digest()

    def table_kernel(self, base: Array, size: int, smaller: LogTable | None) -> dict[bytes, int]:
        gt = self._laws["gt"]
        (g,) = _read(base)
        entries = dict(smaller.entries) if smaller else {}
        first = smaller.size + 1 if smaller else 0
        element = gt.multiply(g, first)
        for log in range(first, size + 1):
            entries.setdefault(self._fingerprint(element), log)
            element = gt.add(element, g)
        return entries

    def _search(self, table: LogTable, value: Any, low: int, high: int, skip: int) -> int | None:
        """Returns the log of one value, or None if it is not in [low, high]."""
        gt = self._laws["gt"]
        (g,) = _read(table.base)
        stride = 2 * table.size + 1
        first = (skip + table.size) // stride
        for sign, reach in ((1, high), (-1, -low)):
            giant = _signed_multiple(gt, g, -sign * stride)
            element = gt.add(value, gt.multiply(giant, first))
            for step in range(first, (reach + table.size) // stride + 1):
                distance = table.entries.get(self._fingerprint(element))
                if distance is not None:
                    for offset in (distance, -distance):
                        if gt.encode(_signed_multiple(gt, g, offset)) == gt.encode(element):
                            log = int(sign * step * stride + offset)
                            return log if low <= log <= high else None
                element = gt.add(element, giant)
        return None

    def search_kernel(
        self, table: LogTable, values: Array, logs: Integers, found: Flags, span: Sequence[int]
    ) -> int:
        low, high, skip = span
        distance = 0
        for i, value in enumerate(_read(values)):
            if not found.flat[i]:
                log = self._search(table, value, low, high, skip)
                if log is not None:
                    logs.flat[i], found.flat[i] = log, True
                furthest = max(-low, high) if log is None else abs(log)
                distance += max(furthest - skip, 0)
        return distance // table.size

    def each_kernel(
        self, values: Array, bases: Array, logs: Integers, found: Flags, span: Sequence[int]
    ) -> None:
        low, high = span
        for index in itertools.product(*map(range, values.shape)):
            table, size, skip = None, 8, 0
            while not found[index] and skip <= max(-low, high):
                table = self.log_table(bases[index], size, table)
                reach = size * size
                (value,) = _read(values[index])
                log = self._search(table, value, max(low, -reach), min(high, reach), skip)
                if log is not None:
                    logs[index], found[index] = log, True
                size, skip = 2 * size, reach + 1
