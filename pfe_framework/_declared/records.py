"""Objects that are stored by their declared parts."""

import dataclasses
import re
import typing
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol, Self, dataclass_transform

from typing_extensions import override

from .._core.errors import FormatError, MismatchError, PluginError, ShapeError
from .._core.groups.arrays import Array
from .._core.groups.protocol import PairingGroup
from .._core.storage.header import IRREPLACEABLE_KINDS, Value
from .._core.storage.segments import Reader, Writer
from .._core.stored import Stored
from .parts import Elements, Lengths, PartType, part, type_of


class Owner(Protocol):
    """What a record needs of its scheme."""

    name: ClassVar[str]
    revision: ClassVar[int]
    G: PairingGroup

    @property
    def records(self) -> Sequence[type["Record"]]: ...


@dataclass_transform(frozen_default=True, eq_default=False, field_specifiers=(part,))
@dataclass(frozen=True, eq=False, repr=False)
class Record(Stored):
    """An object of a `DeclaredScheme`. Subclass `PublicRecord` or `SecretRecord`.

    List its parts as annotated attributes. An array is declared with `part`. Other parts are
    `bytes`, `str`, `int`, or a `Sequence` of those or of sequences, which is kept as a tuple.
    Make one with its scheme first, as in `Ciphertext(self, ct0, ct)`. Its parts are checked then,
    and again when it is loaded.
    """

    scheme: Owner
    """The scheme that the record belongs to."""
    kind: ClassVar[str]
    """Its name in files. For a class `PublicKey`, the default is "public-key"."""
    _types: ClassVar[dict[str, PartType]]

    @override
    def __init_subclass__(cls) -> None:
        dataclass(frozen=True, eq=False, repr=False)(cls)
        if "kind" not in vars(cls):
            cls.kind = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "-", cls.__name__).lower()
        if cls.kind in IRREPLACEABLE_KINDS and not cls.secret:
            raise PluginError(f"{cls.__name__} holds a secret, so make it a SecretRecord")
        cls.irreplaceable = cls.irreplaceable or cls.kind in IRREPLACEABLE_KINDS
        hints, fields = typing.get_type_hints(cls), dataclasses.fields(cls)[1:]
        if taken := [f.name for f in fields if f.name in {"kind", *dir(Record)}]:
            raise PluginError(f"a part cannot be named {taken[0]}, which records use themselves")
        cls._types = {f.name: type_of(f, hints[f.name], cls.__name__) for f in fields}

    def __new__(cls, scheme: object = None, *parts: object, **named: object) -> Self:
        records = getattr(scheme, "records", ())
        if not isinstance(records, Sequence) or cls not in records:
            raise MismatchError(
                f"write {cls.__name__}(self, ...), in a scheme whose list of records has that class"
            )
        return super().__new__(cls)

    def __post_init__(self) -> None:
        cls, lengths = type(self), Lengths()
        for name, declared in self._types.items():
            about = f"{cls.__name__}.{name}"
            checked = declared.checked(getattr(self, name), about, self.scheme.G, lengths)
            object.__setattr__(self, name, checked)

    @override
    def __repr__(self) -> str:
        return f"<{self.scheme.name} {self.kind.replace('-', ' ')}, {self.scheme.G.curve.name}>"

    @property
    @override
    def backend(self) -> str:
        return self.scheme.G.name

    def parts(self) -> dict[str, Any]:
        """Returns the parts by name, in their declared order."""
        return {name: getattr(self, name) for name in self._types}

    def elements(self) -> dict[str, list[bytes]]:
        """Returns the bytes of each element, part after part, in a list for each kind."""
        out: dict[str, list[bytes]] = {"g1": [], "g2": [], "gt": []}
        for a in self.parts().values():
            if isinstance(a, Array):
                data, size = a.group.encode(a), a.group.curve.encoded_size(a.kind)
                out.setdefault(a.kind, []).extend(
                    data[i : i + size] for i in range(0, len(data), size)
                )
        return out

    def secret_scalars(self) -> dict[str, Array]:
        """Returns the parts that no public record may hold. A public record has none."""
        return {
            name: getattr(self, name)
            for name, declared in self._types.items()
            if self.secret and isinstance(declared, Elements)
            if declared.kind == "scalar" and not declared.public
        }

    @classmethod
    def _declaration(cls) -> tuple[str, ...]:
        return tuple(f"{name}: {declared}" for name, declared in cls._types.items())

    @override
    def header_fields(self) -> dict[str, Value]:
        return {
            "scheme": self.scheme.name,
            "revision": self.scheme.revision,
            "curve": self.scheme.G.curve.name,
            "kind": self.kind,
            "parts": self._declaration(),
        }

    @override
    def write_body(self, writer: Writer) -> int:
        for name, declared in self._types.items():
            declared.write(getattr(self, name), writer)
        return 1

    @classmethod
    def _read(cls, reader: Reader, scheme: Owner) -> Self:
        reader.header.allow(["parts"])
        if reader.header.texts("parts") != cls._declaration():
            raise FormatError(
                f"the file's {cls.kind} has other parts than {scheme.name} now declares; open it "
                "with the version of the plugin that wrote it"
            )
        values = [declared.read(reader, scheme.G) for declared in cls._types.values()]
        reader.finish(1)
        try:
            return cls(scheme, *values)
        except ShapeError as error:
            raise FormatError(f"the file is damaged: {error}") from None


class PublicRecord(Record):
    """A record that others may see, such as a public key, a ciphertext or a proof."""


class SecretRecord(Record):
    """A record whose file only its owner may read, such as a key.

    One named `MasterKey` or `SecretKey`, or with `irreplaceable = True`, is never overwritten.
    """

    secret = True
