"""Master keys, public keys, keys and ciphertexts."""

import hmac
import math
import operator
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self, SupportsIndex

import numpy as np

from .._algebra.curves import GROUP_KINDS
from .._algebra.protocol import Integers, PairingGroup
from .._base.errors import InputError, MismatchError, PluginError
from .._base.numbers import Scale
from .._base.once import once_property
from .._base.randomness import SeededRng
from .._format.blocks import BLOCK_BYTES, Writer
from .._format.header import Value, pack_text
from .._plugins.stored import Stored
from .construction import Construction, Draw, Parts, PartSizes, PublicInnerProduct, Quadratic
from .forms import Clear, FactoredForm

SEED_BYTES = 32
SETUP_ID_BYTES = 16


class _NoPublicKey(MismatchError, AttributeError):
    """Also an AttributeError, so that `hasattr(master, "public_key")` tells the families apart."""


def checked_parts(made: Parts, sizes: PartSizes, lead: tuple[int, ...], name: str) -> Parts:
    """A scheme's output, held to its layout. Parts that all items share are repeated."""
    if [(part.kind, part.shape[-1:]) for part in made] != [(k, (n,)) for k, n in sizes]:
        raise PluginError(f"{name} made the parts {made}, but its layout says {list(sizes)}")
    return tuple(part.broadcast((*lead, part.shape[-1])) for part in made)


def decode_integers(data: bytes, *shape: int) -> Integers:
    return np.frombuffer(data, ">i8").astype(np.int64).reshape(shape)


@dataclass(frozen=True, repr=False)
class Block:
    """Some keys or ciphertexts as a file has them, with their ids apart."""

    count: int
    ids: tuple[str, ...] | None
    data: bytes

    def write(self, writer: Writer) -> None:
        if self.ids is None:
            writer.write(self.data)
            return
        size = len(self.data) // self.count
        rows = (self.data[i : i + size] for i in range(0, len(self.data), size))
        named = zip(self.ids, rows, strict=True)
        writer.write(b"".join(pack_text(name) + row for name, row in named))


@dataclass(frozen=True, eq=False, repr=False)
class _Member(Stored):
    """Something that belongs to one setup."""

    _construction: Construction[Any]
    setup_id: bytes
    kind: ClassVar[str]

    @property
    def scheme(self) -> str:
        return self._construction.name

    @property
    def curve(self) -> str:
        return self._construction.G.curve.name

    @property
    def backend(self) -> str:
        return self._construction.G.name

    @property
    def n(self) -> int:
        return self._construction.n

    def header_fields(self) -> dict[str, Value]:
        return {
            "scheme": self.scheme,
            "revision": self._construction.revision,
            "curve": self.curve,
            "kind": self.kind,
            "n": self.n,
            "setup": self.setup_id,
        }

    def _describe(self) -> str:
        return self.kind.replace("-", " ")

    def __repr__(self) -> str:
        return (
            f"<{self.scheme} {self._describe()}, n={self.n}, {self.curve}, "
            f"setup {self.setup_id.hex()[:8]}>"
        )


@dataclass(frozen=True, eq=False, repr=False)
class _Elements(_Member):
    """Something made of group elements, with one row in each part for each item."""

    _parts: Parts

    def elements(self) -> dict[str, list[bytes]]:
        """The encodings in "g1", "g2" and "gt", item after item."""
        group, out = self._construction.G, {}
        for kind in GROUP_KINDS:
            parts, size = [p for p in self._parts if p.kind == kind], group.curve.encoded_size(kind)
            data = group.encode(group.join(*parts)) if parts else b""
            out[str(kind)] = [data[i : i + size] for i in range(0, len(data), size)]
        return out

    def _on(self, group: PairingGroup) -> Self:
        if group is self._construction.G:
            return self
        construction = type(self._construction)(group, self.n)
        return replace(
            self, _construction=construction, _parts=tuple(map(group.adopt, self._parts))
        )


@dataclass(frozen=True, eq=False, repr=False)
class PublicKey(_Elements):
    """Encrypts, under a public-key scheme."""

    kind = "public-key"
    scale = None

    def write_body(self, writer: Writer) -> int:
        for part in self._parts:
            writer.write(part.group.encode(part))
        return 1


def _label(construction: Construction[Any], purpose: str = "") -> bytes:
    c = construction
    return f"pfe/{c.revision}/{purpose}{c.name}/{c.G.curve.name}/{c.n}".encode()


@dataclass(frozen=True, eq=False, repr=False)
class MasterKey(_Member):
    """Makes keys, and encrypts. All of it follows from a 32-byte seed."""

    _seed: bytes
    kind = "master-key"
    scale = None
    secret = True

    @classmethod
    def _from_seed(cls, construction: Construction[Any], seed: bytes) -> Self:
        setup_id = hmac.digest(seed, _label(construction, "id/"), "sha256")[:SETUP_ID_BYTES]
        return cls(construction, setup_id, seed)

    @once_property
    def _msk(self) -> Any:
        rng = SeededRng(_label(self._construction) + b"/" + self._seed)
        return self._construction.setup(Draw(self._construction.G, rng))

    @once_property
    def _twins(self) -> dict[PairingGroup, Self]:
        return {}

    def _on(self, group: PairingGroup) -> Self:
        if group is self._construction.G:
            return self
        if group not in self._twins:
            self._twins[group] = replace(
                self, _construction=type(self._construction)(group, self.n)
            )
        return self._twins[group]

    @once_property
    def public_key(self) -> PublicKey:
        """For a public-key scheme."""
        construction = self._construction
        if not isinstance(construction, PublicInnerProduct | Quadratic):
            raise _NoPublicKey(f"{self.scheme} has no public key; its master key encrypts")
        parts = construction.public_key(self._msk)
        parts = checked_parts(parts, construction.sizes.public_key, (), self.scheme)
        return PublicKey(construction, self.setup_id, parts)

    def write_body(self, writer: Writer) -> int:
        writer.write(self._seed)
        return 1


@dataclass(frozen=True, eq=False, repr=False)
class Items(_Elements):
    """One key or ciphertext, or a batch of them."""

    is_batch: bool
    scale: Scale
    columns: tuple[str, ...] | None
    """The names of the vectors' entries. They are stored in the clear."""
    ids: tuple[str, ...] | None
    """One for each item. They are stored in the clear."""
    _form: Clear | None

    @property
    def _count(self) -> int:
        return len(self._parts[0])

    def _describe(self) -> str:
        what = f"batch of {self._count} {self.kind}s" if self.is_batch else self.kind
        return what if self.scale is None else f"{what}, scale={self.scale}"

    def __bool__(self) -> bool:
        return self._count > 0

    def __len__(self) -> int:
        if not self.is_batch:
            raise TypeError(f"a single {self.kind} is not a batch")
        return self._count

    def __iter__(self) -> Iterator[Self]:
        return (self[i] for i in range(len(self)))

    def __getitem__(self, index: SupportsIndex | slice) -> Self:
        count = len(self)
        if isinstance(index, slice):
            return self._rows(index, is_batch=True)
        if not isinstance(index, int | np.integer):
            raise InputError(f"a batch takes an integer or a slice, not {type(index).__name__}")
        if not -count <= (i := operator.index(index)) < count:
            raise IndexError(f"there is no item {i} in a batch of {count}")
        return self._rows(slice(i % count, i % count + 1), is_batch=False)

    def _rows(self, rows: slice, *, is_batch: bool = True) -> Self:
        return replace(
            self,
            _parts=tuple(part[rows] for part in self._parts),
            is_batch=is_batch,
            ids=None if self.ids is None else self.ids[rows],
            _form=None if self._form is None else self._form[rows],
        )

    def header_fields(self) -> dict[str, Value]:
        fields = super().header_fields()
        fields["batch"] = b"" if self.is_batch else None
        fields["scale"] = None if self.scale is None else float(self.scale)
        fields["columns"] = self.columns
        fields["ids"] = None if self.ids is None else b""
        if isinstance(self._form, FactoredForm):
            fields["rank"] = len(self._form.P)
            fields["two-sided"] = None if self._form.Q is self._form.P else b""
        return fields

    def write_body(self, writer: Writer) -> int:
        if isinstance(self._form, FactoredForm):
            writer.write(self._form.P.astype(">i8").tobytes())
            if self._form.Q is not self._form.P:
                writer.write(self._form.Q.astype(">i8").tobytes())
        for block in self._blocks(max(BLOCK_BYTES // self._item_bytes, 1)):
            block.write(writer)
        return self._count

    def _template(self) -> Self:
        """A batch with the same labels, and no items."""
        return self._rows(slice(0))

    @property
    def _form_bytes(self) -> int:
        return 0 if self._form is None else 8 * math.prod(self._form.weights.shape[1:])

    @property
    def _item_bytes(self) -> int:
        size = self._construction.G.curve.encoded_size
        return self._form_bytes + sum(part.shape[-1] * size(part.kind) for part in self._parts)

    def _blocks(self, rows: int) -> Iterator[Block]:
        return (self._rows(slice(i, i + rows))._encode() for i in range(0, self._count, rows))

    def _encode(self) -> Block:
        fields = [part.group.encode(part) for part in self._parts]
        if self._form is not None:
            fields.insert(0, self._form.weights.astype(">i8").tobytes())
        columns = [np.frombuffer(field, np.uint8).reshape(self._count, -1) for field in fields]
        return Block(self._count, self.ids, np.hstack(columns).tobytes())

    def _decode(self, block: Block) -> Self:
        """The block's items, under these labels, with every element checked."""
        group, form, start = self._construction.G, self._form, self._form_bytes
        rows = np.frombuffer(block.data, np.uint8).reshape(block.count, self._item_bytes)
        if form is not None:
            shape = block.count, *form.weights.shape[1:]
            form = replace(form, weights=decode_integers(rows[:, :start].tobytes(), *shape))
        parts = []
        for part in self._parts:
            end = start + part.shape[-1] * group.curve.encoded_size(part.kind)
            data = rows[:, start:end].tobytes()
            parts.append(group.decode(part.kind, data, (block.count, part.shape[-1])))
            start = end
        return replace(self, _parts=tuple(parts), ids=block.ids, _form=form)


@dataclass(frozen=True, eq=False, repr=False)
class Key(Items):
    """Opens one function of every ciphertext of its setup; or a batch of such keys."""

    kind = "key"
    secret = True


@dataclass(frozen=True, eq=False, repr=False)
class Ciphertext(Items):
    """One encrypted input, or a batch of them."""

    kind = "ciphertext"
