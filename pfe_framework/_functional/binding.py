"""A construction and its family on one backend: which objects are its own, and how to read them."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, TypeVar

from .._core.errors import FormatError, MismatchError
from .._core.groups.protocol import PairingGroup
from .._core.storage.header import Header, show_fields
from .._core.storage.segments import Reader
from .._core.stored import read_bytes
from .batches import Items, Key
from .codec import Contents, empty_parts
from .construction import Construction
from .description import Description, read_columns
from .family import SomeFamily
from .setups import SETUP_ID_BYTES, Member, Named, Setup, damaged

Owned = TypeVar("Owned", bound=Member)
Batch = TypeVar("Batch", bound=Items)


class Binding:
    """The part of a functional scheme that the pipeline needs."""

    def __init__(
        self, construction: type[Construction[object]], family: SomeFamily, group: PairingGroup
    ) -> None:
        self.construction, self.family, self.group = construction, family, group
        self.name, self.revision = construction.name, construction.revision
        self.curve, self.backend = group.curve.name, group.name
        self._subclasses: dict[type[Items], type[Any]] = {}

    def own(self, obj: object, *kinds: type[Owned]) -> Owned:
        """Checks an argument's scheme and kind, and returns it on this scheme's backend."""
        if not isinstance(obj, kinds):
            wanted = " or a ".join(cls.kind.replace("-", " ") for cls in kinds)
            given = repr(obj) if isinstance(obj, Member) else type(obj).__name__
            raise MismatchError(f"expected a {wanted} of {self.name}, not {given}")
        theirs = obj.setup.construction
        if theirs.name != self.name or theirs.G.curve.name != self.curve:
            raise MismatchError(
                f"{obj!r} is not of {self.name} on {self.curve}; "
                f"use pfe.scheme({obj.scheme!r}, curve={obj.curve!r})"
            )
        return obj if theirs.G is self.group else obj.on(self.group)

    def _read_setup(self, header: Header) -> Setup:
        parameters = self.family.parameters.read(header)
        construction = self.construction.of(self.group, parameters)
        return Setup(construction, parameters, header.raw("setup", SETUP_ID_BYTES))

    def _kind(self, header: Header) -> type[Member]:
        name = header.text("kind")
        for cls in self.family.kinds:
            if cls.kind == name:
                return cls
        raise FormatError(f"{self.name} has no objects of the kind {name[:40]!r}")

    def _subclass(self, cls: type[Batch]) -> type[Batch]:
        """Returns the family's own class for keys, or for ciphertexts."""
        if cls not in self._subclasses:
            kinds = (kind for kind in self.family.kinds if issubclass(kind, cls))
            self._subclasses[cls] = next(kinds, cls)
        return self._subclasses[cls]

    def _read_single(self, reader: Reader, cls: type[Member]) -> Member:
        setup = self._read_setup(reader.header)
        named = ("columns",) if issubclass(cls, Named) else ()
        reader.header.allow(("setup", *setup.parameters.header_fields(), *cls.fields, *named))
        found = cls.read(reader, setup)
        reader.finish(1)
        if isinstance(found, Named) and "columns" in reader.header and found.columns is None:
            return replace(found, columns=read_columns(reader.header, found.n))
        return found

    def _read_empty(self, reader: Reader, cls: type[Batch]) -> Batch:
        """Returns a batch like the file's, with no items, and leaves the reader at the first."""
        header, family = reader.header, self.family
        setup = self._read_setup(header)
        carries = issubclass(cls, Key) and not family.hides_functions
        known = ("setup", *setup.parameters.header_fields(), *cls.fields, *family.attributes)
        header.allow((*known, *(family.function_fields if carries else ())))
        attributes = {name: header.raw(name) for name in family.attributes if name in header}
        n, sizes = family.shape(cls, setup, attributes)
        description = Description.read(header, n, attributes)
        if not header.flag("batch") and reader.count != 1:
            raise damaged("it is not a batch, so it should hold exactly one item, but it does not")
        clear = family.read_functions(setup, reader) if carries else None
        header.allow((*known, *(() if clear is None else clear.header_fields())))
        ids = () if header.flag("ids") else None
        contents = Contents(empty_parts(self.group, sizes, 0), clear, ids)
        reader.expect(reader.count * contents.item_bytes)
        return self._subclass(cls)(setup, description, contents, header.flag("batch"))

    def describe(self, header: Header) -> Iterator[tuple[str, str]]:
        """Yields the names and values that `pfe inspect` shows of one of its files."""
        setup = self._read_setup(header)
        yield from show_fields(
            header, (*setup.parameters.header_fields(), *self.family.function_fields)
        )
        if "scale" in header:
            yield "scale", repr(header.real("scale")).removesuffix(".0")
        yield "setup", setup.id.hex()
        if "columns" in header:
            yield "columns", ", ".join(header.texts("columns"))
        if "encoder" in header:
            yield "encoder", header.raw("encoder").hex()
        own = (name for name in self._kind(header).fields if name not in Items.fields)
        yield from show_fields(header, dict.fromkeys((*own, *self.family.attributes, "ids")))


def functional(scheme: object) -> Binding:
    """Checks an argument, or the scheme of a file."""
    if not isinstance(scheme, Binding):
        given = getattr(scheme, "name", type(scheme).__name__)
        raise MismatchError(
            f"expected a functional scheme, such as an inner-product one, not {given}"
        )
    return scheme


def load_own(
    data: bytes, cls: type[Owned], backend: str | None, threads: int
) -> tuple[Binding, Owned]:
    """Returns the scheme that these bytes name, and their object."""
    scheme, obj = read_bytes(data, backend, threads)
    return functional(scheme), functional(scheme).own(obj, cls)
