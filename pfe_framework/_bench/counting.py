"""Counts the group operations of one call.

The group layer knows nothing of this. Its kernels are wrapped for the length of the call, on their
classes, so that every group and every thread is seen and nothing is left to cost time afterwards.
"""

import contextlib
import functools
import inspect
import threading
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

from .._core.groups import logs
from .._core.groups.arrays import Array
from .._core.groups.batch import BatchGroup, Term
from .._functional.pipeline import decrypting

Result = TypeVar("Result")
_Rule = Callable[..., Mapping[str, int]]
"""Takes a function's result and then its arguments, and returns the operations that it did."""

OPERATIONS = {
    "g1_multiples": "mul1",
    "g2_multiples": "mul2",
    "gt_multiples": "mulT",
    "g1_terms": "sum1",
    "g2_terms": "sum2",
    "gt_terms": "sumT",
    "pairs": "pairs",
    "final_exponentiations": "exps",
    "hashes": "hash",
    "logarithms": "logs",
}
"""What is counted, each with its heading in a table. Arithmetic on scalars is not."""


def _nothing(*_: object, **__: object) -> dict[str, int]:
    return {}


def _multiples(_: None, group: BatchGroup, out: Array, a: Array, s: Array) -> dict[str, int]:
    return {f"{out.kind}_multiples": out.size}


def _terms(_: None, group: BatchGroup, out: Array, rows: Array, other: object) -> dict[str, int]:
    return {f"{out.kind}_terms": out.size * rows.shape[-1]}


def _pairs(_: None, group: BatchGroup, out: Array, terms: Sequence[Term]) -> dict[str, int]:
    return {"pairs": sum(p.size for p, q in terms), "final_exponentiations": out.size}


def _hashes(points: Array, *_: object, **__: object) -> dict[str, int]:
    return {"hashes": points.size}


def _logs_to_many_bases(_: None, group: BatchGroup, values: Array, *rest: object) -> dict[str, int]:
    return {"logarithms": values.size}


def _logs_to_one_base(_: None, values: Array, *rest: object, keep: bool) -> dict[str, int]:
    """A search that keeps no table only continues one that `each_kernel` has begun."""
    return {"logarithms": values.size} if keep else {}


_KERNEL_RULES: dict[str, _Rule] = {
    "multiply_kernel": _multiples,
    "sum_multiples_kernel": _terms,
    "combine_kernel": _terms,
    "pair_kernel": _pairs,
    "hash_kernel": _hashes,
    "hash_g2_kernel": _hashes,
    "each_kernel": _logs_to_many_bases,
}


class _ThreadState(threading.local):
    is_inside_operation = False
    is_inside_product = False


class _Tally:
    """The counts so far, and the wrappers that add to them."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self._lock = threading.Lock()
        self._thread = _ThreadState()

    def _add(self, counts: Mapping[str, int]) -> None:
        with self._lock:
            self.counts.update(counts)

    def operation(self, function: Callable[..., Any], rule: _Rule) -> Callable[..., Any]:
        """Counts a function by its rule. How it does its work differs by backend, and is unseen."""

        @functools.wraps(function)
        def counted(*arguments: Any, **options: Any) -> Any:
            if self._thread.is_inside_operation:
                return function(*arguments, **options)
            self._thread.is_inside_operation = True
            try:
                result = function(*arguments, **options)
            finally:
                self._thread.is_inside_operation = False
            counts = dict(rule(result, *arguments, **options))
            if self._thread.is_inside_product:
                counts.pop("final_exponentiations", None)
            self._add(counts)
            return result

        return counted

    def product(self, pair: Callable[..., Array]) -> Callable[..., Array]:
        """Counts one final exponentiation for each result of `pair`, however it splits its work."""

        @functools.wraps(pair)
        def counted(*arguments: Any, **options: Any) -> Array:
            if self._thread.is_inside_operation or self._thread.is_inside_product:
                return pair(*arguments, **options)
            self._thread.is_inside_product = True
            try:
                result = pair(*arguments, **options)
            finally:
                self._thread.is_inside_product = False
            self._add({"final_exponentiations": result.size})
            return result

        return counted


def _with_subclasses(cls: type) -> set[type]:
    return {cls}.union(*map(_with_subclasses, cls.__subclasses__()))


def _replacements(tally: _Tally) -> Iterator[tuple[object, str, object]]:
    """Yields each class or module to change, with a name in it and that name's new value."""
    # A backend may get kernels from a class that is no group itself.
    for cls in {base for backend in _with_subclasses(BatchGroup) for base in backend.__mro__}:
        for name, method in vars(cls).items():
            if not inspect.isfunction(method):
                continue
            if name == "pair":
                yield cls, name, tally.product(method)
            elif name in _KERNEL_RULES or name.endswith("_kernel"):
                yield cls, name, tally.operation(method, _KERNEL_RULES.get(name, _nothing))
    yield logs, "_search_rings", tally.operation(logs._search_rings, _logs_to_one_base)
    # Some backends pair a point before they search for its logarithm.
    yield logs, "_in_gt", tally.operation(logs._in_gt, _nothing)
    # Packing is planned from the backend's costs, and is no part of a scheme's mathematics.
    yield decrypting, "with_packing", lambda search, rows: search


def count_operations(call: Callable[[], Result]) -> tuple[dict[str, int], Result]:
    """Makes a call, and returns how many of each of the `OPERATIONS` it did, and its result."""
    tally = _Tally()
    with contextlib.ExitStack() as undo:
        for owner, name, replacement in list(_replacements(tally)):
            undo.callback(setattr, owner, name, vars(owner)[name])
            setattr(owner, name, replacement)
        result = call()
    return {name: tally.counts[name] for name in OPERATIONS}, result
