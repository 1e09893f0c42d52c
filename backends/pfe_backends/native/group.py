"""A `PairingGroup` over the C interface. Each kernel is one call, with the GIL released."""

import functools
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from pfe_framework import FormatError, PluginError, SystemRng
from pfe_framework.plugin import (
    Array,
    BatchGroup,
    Curve,
    Flags,
    Integers,
    Kind,
    LogTable,
    Purpose,
    Term,
)

from .library import check_lanes_setting, interface, message_of, obstacle, open_library

# A call that may take longer than this many microseconds runs so that Ctrl-C can end it. The costs
# below are generous guesses at the microseconds that an element takes.
_LONG = 100_000
_LIGHT, _SUM, _HEAVY = 0.1, 3, 500
_LEAST_TERMS = 8  # in a sum of multiples, to repay the joining of its windows
_LEAST_SUMS = 24  # that are shorter, for each thread, to repay the inversions of their ladder
_USES_FOR_TABLES = 16  # of each point in those, from which tables of its multiples are quicker


@functools.lru_cache(1024)
def _four_axes(shape: tuple[int, ...], strides: tuple[int, ...]) -> tuple[Any, Any]:
    """Returns a shape and its strides as C arrays, which cffi copies faster than tuples."""
    new, missing = interface().new, 4 - len(shape)
    return new("size_t[4]", (1,) * missing + shape), new("ptrdiff_t[4]", (0,) * missing + strides)


@dataclass(slots=True)
class _Tables:
    """An array's prepared tables. Scalars have only a form, which says if they fit in int64."""

    purpose: Purpose
    form: int
    block: Any


def _interruptible(run: Callable[[], int], call: Any) -> int:
    """Waits for a call on another thread, since Python handles signals only between calls."""
    statuses: list[int] = []
    done = threading.Event()

    def work() -> None:
        try:
            statuses.append(run())
        finally:
            done.set()

    try:
        threading.Thread(target=work, name="pfe").start()
    except RuntimeError:  # no thread is to be had, as at exit
        return run()
    except BaseException:
        call.cancelled = 1
        raise
    try:
        while not done.wait(0.1):  # a signal that another thread takes does not end a wait
            pass
    finally:
        call.cancelled = 1  # if it is still running, it keeps its memory alive until it has ended
    return statuses[0]


class NativeGroup(BatchGroup):
    """A backend whose kernels are in a native library. A subclass gives that library's `name`."""

    without_lanes = "scalar"

    def __init__(self, curve: Curve, threads: int) -> None:
        super().__init__(curve, threads)
        check_lanes_setting()
        self._ffi = interface()
        self._lib = lib = open_library(self.name)
        self._call_type = self._ffi.typeof("pfe_call *")
        self._host_types = {name: self._ffi.typeof(f"{name}[]") for name in ("int64_t", "uint8_t")}
        self._curve = {"bls12-381": lib.PFE_BLS12_381, "bn254": lib.PFE_BN254}[curve.name]
        self._kinds = {
            "scalar": lib.PFE_SCALAR,
            "g1": lib.PFE_G1,
            "g2": lib.PFE_G2,
            "gt": lib.PFE_GT,
        }
        self._sizes = {k: lib.pfe_element_size(self._curve, c) for k, c in self._kinds.items()}
        lanes = lib.pfe_lanes(self._curve)
        self.code_path = self._ffi.string(lanes).decode() if lanes else self.without_lanes
        if lanes:
            self.log_kinds = "gt", "g1"

    def _block(self, size: int, secret: bool) -> Any:
        block = self._lib.pfe_allocate(size, secret) if size < 1 << 63 else None
        if not block:
            if reason := obstacle(self.name):
                raise PluginError(f"the backend {self.name} stopped: {reason}")
            raise MemoryError(f"{self.name} has no room for {size:,} bytes; use smaller batches")
        return self._ffi.gc(block, self._lib.pfe_release)

    def allocate(self, kind: Kind, count: int) -> Any:
        return self._block(count * self._sizes[kind], secret=True)

    def _fields(self, a: Array) -> tuple[Any, ...]:
        """Returns the fields of the C struct that describes an array."""
        shape, strides = _four_axes(a.shape, a.strides)
        tables = a.tables
        if tables is None:
            return self._kinds[a.kind], a.buffer, a.offset, shape, strides
        return self._kinds[a.kind], a.buffer, a.offset, shape, strides, tables.form, tables.block

    def _run(self, function: Any, cost: float, *arguments: Any, keep: object = None) -> Any:
        """Calls a function of the library, raises its error if any, and returns the call's record.

        `cost` is a guess at its microseconds. `keep` owns what the arguments point to but do not
        own. For a pointer, cffi takes a list of tuples, and makes their structs just for the call.
        """
        call = self._ffi.new(self._call_type, (self._curve, self.threads))
        values = [call]
        for a in arguments:
            values.append([self._fields(a)] if type(a) is Array else a)
        status = self._run_long(function, values, keep) if cost > _LONG else function(*values)
        if status:
            raise self._error(status, call, arguments[0])
        return call

    def _run_long(self, function: Any, values: list[Any], keep: object) -> Any:
        def run(owners: object = keep) -> Any:
            return function(*values)

        on_main_thread = threading.current_thread() is threading.main_thread()
        if on_main_thread and self._lib.pfe_room_for_thread():
            return _interruptible(run, values[0])
        return run()

    def _error(self, status: int, call: Any, out: Any) -> Exception:
        lib = self._lib
        faults = {
            lib.PFE_BAD_ENCODING: "its encoding is not canonical",
            lib.PFE_OFF_CURVE: "it is off the curve",
            lib.PFE_OFF_SUBGROUP: "it is outside the subgroup",
        }
        if status in faults:
            return FormatError(
                f"element {call.position} of {out.kind} is not valid: {faults[status]}"
            )
        if status == lib.PFE_DEVICE_ERROR:
            return PluginError(f"the backend {self.name} stopped: {message_of(call)}")
        return MemoryError(f"{self.name} ran out of memory")

    def _host(self, ctype: str, data: Any) -> Any:
        return self._ffi.from_buffer(self._host_types[ctype], data)

    def integers_kernel(self, out: Array, values: Integers) -> None:
        pointer = self._host("int64_t", values)
        self._run(self._lib.pfe_from_integers, out.size * _LIGHT, out, pointer)
        out.tables = _Tables("multiples", self._lib.PFE_FITS_INT64, self._ffi.NULL)

    def random_kernel(self, out: Array, data: bytes) -> None:
        self._run(self._lib.pfe_from_random, out.size * _LIGHT, out, data)

    def generator_kernel(self, out: Array) -> None:
        self._run(self._lib.pfe_generator, 0, out)

    def copy_kernel(self, out: Array, a: Array) -> None:
        if out.tables:  # what was known of the old elements ends here, for every view of them
            out.tables.form = 0
        self._run(self._lib.pfe_copy, out.size * _LIGHT, out, a)

    def add_kernel(self, out: Array, a: Array, b: Array) -> None:
        self._run(self._lib.pfe_add, _cost(out, _SUM), out, a, b)

    def negate_kernel(self, out: Array, a: Array) -> None:
        self._run(self._lib.pfe_negate, out.size * _LIGHT, out, a)

    def multiply_kernel(self, out: Array, a: Array, s: Array) -> None:
        each = _HEAVY if a.tables is None else _HEAVY / 5
        self._run(self._lib.pfe_multiply, _cost(out, each), out, a, s)

    def invert_kernel(self, out: Array, s: Array) -> None:
        self._run(self._lib.pfe_invert, out.size * _SUM, out, s)

    def dot_kernel(self, out: Array, s: Array, t: Array) -> None:
        self._run(self._lib.pfe_dot, s.size * _LIGHT, out, s, t)

    def sum_multiples_kernel(self, out: Array, s: Array, a: Array) -> None:
        length = a.shape[-1]
        has_tables = a.tables is not None and a.tables.purpose == "multiples"
        are_many = length > 1 and out.size >= _LEAST_SUMS * self.threads
        share_a_ladder = are_many and out.size * length < _USES_FOR_TABLES * a.size
        is_worth_it = (length >= _LEAST_TERMS or share_a_ladder) and a.kind != "gt"
        if has_tables or not (is_worth_it and self._lib.pfe_lanes(self._curve)):
            super().sum_multiples_kernel(out, s, a)
            return
        start = self.lift(a.kind, self.random(SystemRng(), ()))
        s, a = s.broadcast((*out.shape, length)), a.broadcast((*out.shape, length))
        self._run(self._lib.pfe_sum_multiples, a.size * _HEAVY / 2, out, s, a, start)

    def combine_kernel(self, out: Array, a: Array, weights: Integers) -> None:
        data = self._ffi.cast("void *", weights.ctypes.data)
        strides = tuple(step // 8 for step in weights.strides)
        fields = self._lib.PFE_INTEGER, data, 0, *_four_axes(weights.shape, strides)
        self._run(self._lib.pfe_combine, _cost(a, _SUM), out, a, [fields], keep=weights)

    def basis_kernel(self, out: Array, v: Array, lu: Array, inverses: Array | None) -> None:
        given = self._ffi.NULL if inverses is None else inverses
        self._run(self._lib.pfe_basis_product, lu.size * _LIGHT, out, v, lu, given)

    def pair_kernel(self, out: Array, terms: Sequence[Term]) -> None:
        ps, qs, pairs = [], [], 0
        for p, q in terms:
            ps.append(self._fields(p))
            qs.append(self._fields(q))
            pairs += p.size
        cost = (pairs + 3 * out.size) * _HEAVY / 2
        self._run(self._lib.pfe_pair, cost, out, ps, qs, len(terms))

    def identity_kernel(self, out: Flags, a: Array) -> None:
        self._run(self._lib.pfe_is_identity, a.size * _LIGHT, self._host("uint8_t", out), a)

    def encode_kernel(self, a: Array) -> bytes:
        out = bytearray(a.size * self.curve.encoded_size(a.kind))
        self._run(self._lib.pfe_encode, _cost(a, _SUM), self._host("uint8_t", out), a)
        return bytes(out)

    def decode_kernel(self, out: Array, data: bytes) -> None:
        self._run(self._lib.pfe_decode, _cost(out, _HEAVY), out, data)

    def prepare_kernel(self, a: Array, purpose: Purpose, uses: int, budget: int) -> Array:
        lib, kind = self._lib, self._kinds[a.kind]
        code = lib.PFE_FOR_PAIRING if purpose == "pairing" else lib.PFE_FOR_MULTIPLES
        form = lib.pfe_choose_form(self._curve, kind, code, a.size, uses, min(budget, 1 << 62))
        present_form = a.tables.form if a.tables and a.tables.purpose == purpose else 0
        if form <= present_form:
            return a
        size = a.size * lib.pfe_table_size(self._curve, kind, form)
        prepared = self.copy(a)
        prepared.tables = _Tables(purpose, form, self._block(size, secret=False))
        self._run(lib.pfe_prepare, a.size * 4 * _HEAVY, prepared)
        return prepared

    def table_kernel(self, base: Array, size: int, smaller: LogTable | None) -> Any:
        entries = self._block(self._lib.pfe_log_table_size(size), secret=False)
        old = self._ffi.NULL if smaller is None else [(smaller.entries, smaller.size)]
        self._run(self._lib.pfe_log_build, size, [(entries, size)], base, old)
        return entries

    def search_kernel(
        self, table: LogTable, values: Array, logs: Integers, found: Flags, span: Sequence[int]
    ) -> int:
        low, high, skip = span
        cost = values.size * (_HEAVY / 5 + (high - low) / table.size / 2)
        c_logs, c_found = self._host("int64_t", logs), self._host("uint8_t", found)
        entries = [(table.entries, table.size)]
        search = self._lib.pfe_log_search
        call = self._run(
            search, cost, c_logs, c_found, values, table.base, entries, low, high, skip
        )
        return int(call.steps)

    def each_kernel(
        self, values: Array, bases: Array, logs: Integers, found: Flags, span: Sequence[int]
    ) -> None:
        low, high = span
        cost = values.size * (_HEAVY + 2 * (high - low) ** 0.5)
        c_logs, c_found = self._host("int64_t", logs), self._host("uint8_t", found)
        self._run(self._lib.pfe_log_each, cost, c_logs, c_found, values, bases, low, high)


def _cost(a: Array, each: float) -> float:
    return a.size * (_LIGHT if a.kind == "scalar" else each)
