"""A run of a scheme's example, through which checks and benchmarks see its steps."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, ParamSpec, TypeVar, cast

import numpy as np

from .._core.errors import PluginError
from .._core.groups.arrays import Array
from .._core.groups.curves import Kind
from .._core.groups.protocol import PairingGroup
from .._core.randomness import SeededRng
from .records import Record

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
_BOOLEANS = bool, np.bool_, np.ndarray


def pieces_of(value: object) -> Iterator[object]:
    """Yields what a value holds, through any tuples, lists and dictionaries."""
    if isinstance(value, tuple | list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from pieces_of(item)
    else:
        yield value


@dataclass(frozen=True, eq=False)
class Step:
    """One call that an example made through its `Rehearsal`."""

    name: str
    """The name of the method."""
    call: Callable[..., Any]
    """Makes the same call again. Given a record, it passes that for each argument of its class."""
    arguments: tuple[object, ...]
    """What it was given, with any tuples, lists and dictionaries taken apart."""
    results: tuple[object, ...]
    """What it returned, taken apart likewise."""


class Rehearsal:
    """The `run` that a scheme's `example` is given. `run(method, *arguments)` makes one call.

    A check or a benchmark may repeat a call, and may hand back a stored copy of its result.
    """

    def __init__(
        self,
        group: PairingGroup,
        size: int = 2,
        world: bytes = b"",
        perform: Callable[[str, Callable[[], Any]], Any] | None = None,
    ) -> None:
        self._group, self._size, self._perform = group, size, perform
        self._source = SeededRng(b"plaintexts" + world)
        self.steps: list[Step] = []
        """The calls so far."""
        self.plaintexts: list[Array | bytes] = []
        """What the example has taken to hide."""
        self.exposed: list[Record] = []
        """What the example has given to `expose`."""
        self.checks = 0
        """How many of the example's checks have held."""
        self.is_sized = False
        """Whether the example has read `size`."""

    def __call__(
        self,
        method: Callable[Arguments, Result],
        *arguments: Arguments.args,
        **options: Arguments.kwargs,
    ) -> Result:
        if not callable(method):
            raise PluginError(
                "run takes a method and then its arguments, as in run(self.sign, key)"
            )

        def call(other: Record | None = None) -> Any:
            def swapped(given: object) -> Any:
                return other if other is not None and type(given) is type(other) else given

            named = {name: swapped(given) for name, given in options.items()}
            return method(*map(swapped, arguments), **named)

        name = getattr(method, "__name__", "step")
        result = self._perform(name, call) if self._perform else call()
        given = tuple(pieces_of((arguments, options)))
        self.steps.append(Step(name, call, given, tuple(pieces_of(result))))
        return cast(Result, result)

    @property
    def size(self) -> int:
        """How large to make the example, in any unit: 2 in checks, and `--length` in benchmarks."""
        self.is_sized = True
        return self._size

    def plaintext(self, kind: Kind, *shape: int) -> Array:
        """Returns an array for the example to hide. No public record may show anything of it."""
        self.plaintexts.append(a := self._group.lift(kind, self._group.random(self._source, shape)))
        return a

    def plaintext_bytes(self, size: int = 32) -> bytes:
        """Returns bytes for the example to hide, as `plaintext` does."""
        self.plaintexts.append(data := self._source.read(size))
        return data

    def expose(self, *records: Record) -> None:
        """Gives the leak test secret records that must not help it, such as an unentitled key."""
        self.exposed += records

    def check(self, condition: object) -> None:
        """Fails the example unless the condition is true, or is an array that is all true."""
        flags = np.asarray(condition if isinstance(condition, _BOOLEANS) else ())
        if flags.dtype != np.bool_ or not flags.size:
            raise PluginError("check takes a comparison, as in run.check(opened == message)")
        if not flags.all():
            after = f", after {self.steps[-1].name}" if self.steps else ""
            raise PluginError(f"the example's check number {self.checks + 1} is false{after}")
        self.checks += 1

    def records(self) -> list[Record]:
        """Returns the records that the steps have made, in order."""
        return [r for step in self.steps for r in step.results if isinstance(r, Record)]
