"""The base class of a scheme that is not functional encryption."""

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from os import PathLike
from typing import Any, ClassVar, TypeVar

from .._core.errors import FormatError, MismatchError, PluginError, counted
from .._core.groups.arrays import Array
from .._core.groups.curves import CURVES
from .._core.groups.protocol import PairingGroup
from .._core.progress import Progress
from .._core.randomness import SeededRng, SystemRng, choose_rng
from .._core.registry.hooks import SchemePlugin
from .._core.registry.schemes import create_scheme
from .._core.storage.header import Header
from .._core.storage.segments import Reader
from .arrays import describe_array
from .records import Record
from .rehearsal import Rehearsal

Owned = TypeVar("Owned", bound=Record)
_SHOWN_CHARACTERS = 200


class DeclaredScheme(ABC):
    """Any scheme on the pairing groups, with whatever methods you like.

    List the classes of its objects in `records`, write an `example`, and register the class with
    `declared_scheme`. It then has files, `pfe inspect`, a benchmark and conformance checks.
    """

    name: ClassVar[str]
    """The name that `pfe.scheme` takes."""
    summary: ClassVar[str]
    """One line for `pfe schemes`."""
    family: ClassVar[str] = "other"
    """The kind of scheme, for `pfe schemes`."""
    revision: ClassVar[int] = 1
    """Raise this whenever the meaning of a record changes. Older files are then refused."""
    curves: ClassVar[tuple[str, ...]] = tuple(CURVES)
    """The curves that it runs on. One that hashes to G1 or G2 has only "bls12-381"."""
    records: ClassVar[Sequence[type[Record]]]
    """The classes of its objects."""
    deterministic: ClassVar[Sequence[str]] = ()
    """What rightly comes out the same twice: a method, as "sign", or one part, as "prove.tag"."""
    known_answers: ClassVar[str | PathLike[str] | None] = None
    """The path of its file of known answers, as `pfe known-answers` writes it."""

    def __init__(self, group: PairingGroup, rng: SeededRng | SystemRng | None = None) -> None:
        self.G = self.group = group
        self.curve, self.backend = group.curve.name, group.name
        self.rng = choose_rng(rng)
        """Its randomness, for calls that take `rng=`, such as `shamir_shares`."""

    def __repr__(self) -> str:
        return f"<{self.name} on {self.backend}, {self.curve}>"

    def __reduce__(self) -> tuple[object, ...]:
        return create_scheme, (self.name, self.backend, self.curve, self.G.threads)

    @abstractmethod
    def example(self, run: Rehearsal) -> None:
        """Uses the scheme once, with each call made through `run`, and ends with `run.check`."""

    def random(self, *shape: int) -> Array:
        """Draws new scalars from `rng`. Draw from nothing else, so that a seed repeats a run."""
        return self.G.random(self.rng, shape)

    def random_bytes(self, size: int) -> bytes:
        """Draws new bytes, as `random` draws scalars."""
        return self.rng.read(size)

    def own(self, given: object, cls: type[Owned]) -> Owned:
        """Checks that an argument is this scheme's record of a class, and adopts its arrays."""
        if isinstance(given, cls) and given.scheme.name == self.name:
            return dataclasses.replace(given, scheme=self)
        shown = repr(given) if isinstance(given, Record) else type(given).__name__
        raise MismatchError(f"expected a {cls.kind.replace('-', ' ')} of {self.name}, not {shown}")

    def rehearse(self, run: Rehearsal | None = None) -> Rehearsal:
        """Runs `example`, and returns its `run`. Raises `PluginError` unless its checks hold."""
        run = run or Rehearsal(self.G)
        self.example(run)
        if not (run.steps and run.checks):
            raise PluginError(
                f"the example of {self.name} must make its calls as run(self.method, ...), and "
                "check their outcome with run.check(...)"
            )
        return run

    def restore(self, reader: Reader, progress: Progress = None) -> Any:
        """Reads one of its records. `load` and `loads` call this for you."""
        kind = reader.header.text("kind")
        for cls in self.records:
            if cls.kind == kind:
                return cls._read(reader, self)
        raise FormatError(f"{self.name} has no objects of the kind {kind[:40]!r}")

    def describe(self, header: Header) -> Iterator[tuple[str, str]]:
        """Yields what `pfe inspect` shows of a file that it cannot open."""
        if "salt" in header:
            yield "parts", ", ".join(header.texts("parts"))

    def describe_content(self, reader: Reader) -> Iterator[tuple[str, str]]:
        """Yields a line of `pfe inspect` for each part. Of a secret record it shows no value."""
        record = self.restore(reader)
        for name, value in record.parts().items():
            if isinstance(value, Array):
                shown = describe_array(value.kind, value.shape)
            elif record.secret:
                shown = "secret"
            elif isinstance(value, bytes):
                shown = counted(len(value), "byte")
            else:
                shown = _shown(value)
            yield (
                name,
                shown if len(shown) <= _SHOWN_CHARACTERS else f"{shown[:_SHOWN_CHARACTERS]}…",
            )


def _shown(value: object) -> str:
    if isinstance(value, tuple):
        return f"[{', '.join(map(_shown, value[:_SHOWN_CHARACTERS]))}]"
    is_huge = isinstance(value, int) and value.bit_length() > 512  # Python may refuse its digits
    return f"{value:#x}" if is_huge else repr(value)


def declared_scheme(cls: type[DeclaredScheme]) -> SchemePlugin:
    """Returns the record for `pfe_register_schemes`. The scheme takes `rng=`, for tests."""
    if not isinstance(getattr(cls, "records", None), Sequence):
        raise PluginError(f"{cls.name} must list its classes, as in records = [Key, Ciphertext]")
    kinds = [record.kind for record in cls.records]
    if len(set(kinds)) != len(kinds):
        raise PluginError(f"two records of {cls.name} have the same kind; set kind on one of them")

    def create(
        curve: str, get_group: Callable[[], PairingGroup], rng: SeededRng | SystemRng | None = None
    ) -> Any:
        return cls(get_group(), rng)

    return SchemePlugin(cls.name, cls.family, cls.summary, cls.curves, create)
