"""Keys and ciphertexts, one at a time or as sequences."""

import operator
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Self, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike
from typing_extensions import override

from .._core.errors import MismatchError
from .._core.groups.curves import Kind
from .._core.groups.protocol import PairingGroup
from .._core.storage.header import Value
from .._core.storage.segments import SEGMENT_BYTES, Writer
from .._inputs.column_names import check_names, check_same_columns
from .._inputs.ids import is_one_id
from .._inputs.numbers import Scale
from .._inputs.selection import positions, positions_of
from . import planner
from .codec import Contents, cut, encodings
from .construction import Parts
from .description import Description, check_rows_encoder
from .forms import Clear
from .setups import Member, Setup


@dataclass(frozen=True, eq=False, repr=False)
class Items(Member):
    """One key or ciphertext, or a batch of them."""

    description: Description
    """The facts that hold for the whole batch, for plugins."""
    _contents: Contents
    is_batch: bool
    """Whether this is a batch, as opposed to a single key or ciphertext."""
    fields = ("batch", "scale", "columns", "ids", "encoder")

    @property
    @override
    def n(self) -> int:
        return self.description.n

    @property
    def scale(self) -> Scale:
        """The scale by which the values were multiplied before rounding, or None."""
        return self.description.scale

    @property
    def columns(self) -> tuple[str, ...] | None:
        """The names of the vectors' entries, or None. They are stored unencrypted."""
        return self.description.columns

    @property
    def encoded_by(self) -> bytes | None:
        """The fingerprint of the `Encoder` that this belongs with, or None."""
        return self.description.encoded_by

    @property
    def ids(self) -> tuple[str, ...] | None:
        """The name of each item, or None. They are stored unencrypted."""
        return self._contents.ids

    @property
    def parts(self) -> Parts:
        """The arrays of group elements, for plugins. Each has a row for each item."""
        return self._contents.parts

    def elements(self) -> dict[str, list[bytes]]:
        """Returns the bytes of each group element, in lists under "g1", "g2" and "gt".

        There is also a list under "scalar" if the items hold any. A batch lists item after item.
        """
        return encodings(self._contents.parts)

    def _with(self, contents: Contents, *, is_batch: bool = True) -> Self:
        return type(self)(self.setup, self.description, contents, is_batch)

    def _described(self, **facts: Any) -> Self:
        """Returns the same items, with these fields of their description replaced."""
        return replace(self, description=replace(self.description, **facts))

    def _named(self, encoder: bytes | None) -> Self:
        """Returns the same items, which name this encoder unless they have one already."""
        return self if self.encoded_by else self._described(encoded_by=encoder)

    def _empty(self) -> Self:
        """Returns a batch like this one, with no items."""
        return self._with(self._contents[:0])

    @override
    def on(self, group: PairingGroup) -> Self:
        contents = replace(self._contents, parts=tuple(map(group.adopt, self.parts)))
        return replace(super().on(group), _contents=contents)

    @override
    def _summary(self) -> str:
        what = f"batch of {len(self)} {self.kind}s" if self.is_batch else self.kind
        return what if self.scale is None else f"{what}, scale={self.scale}"

    def __bool__(self) -> bool:
        return self._contents.count > 0

    def __len__(self) -> int:
        if not self.is_batch:
            raise TypeError(
                f"a single {self.kind} is not a batch, so it has no length and cannot be indexed"
            )
        return self._contents.count

    def __iter__(self) -> Iterator[Self]:
        return (self[i] for i in range(len(self)))

    def __getitem__(self, index: SupportsIndex | slice | ArrayLike) -> Self:
        """Returns one item; or a batch, for a slice, a list of positions or a mask of booleans."""
        count = len(self)
        if isinstance(index, slice):
            return self._with(self._contents[index])
        if not isinstance(index, int | np.integer):
            return self._with(self._contents.take(positions(index, count)))
        i = operator.index(index)
        if not -count <= i < count:
            raise IndexError(f"there is no item {i} in a batch of {count}")
        return self._with(self._contents[i % count : i % count + 1], is_batch=False)

    def select(self, ids: Iterable[str | int] | str | int) -> Self:
        """Returns the items with these ids, in this order. One id alone gives a single item.

        An id that no item has, or that several items have, is an error.
        """
        chosen = self._contents.take(positions_of(ids, self.ids))
        return self._with(chosen, is_batch=not is_one_id(ids))

    @override
    def header_fields(self) -> dict[str, Value]:
        clear = self._contents.clear
        return {
            **super().header_fields(),
            **self.description.header_fields(),
            **({} if clear is None else clear.header_fields()),
            "batch": b"" if self.is_batch else None,
            "ids": None if self.ids is None else b"",
        }

    def _shared(self) -> bytes:
        return b"" if self._contents.clear is None else self._contents.clear.shared()

    @override
    def write_body(self, writer: Writer) -> int:
        writer.write(self._shared())
        for block in cut(self._contents, SEGMENT_BYTES // self._contents.item_bytes + 1):
            block.encoded().write(writer)
        return self._contents.count


@dataclass(frozen=True, eq=False, repr=False)
class Ciphertext(Items):
    """One encrypted row, or a batch of them, as `encrypt` returns it.

    A batch has a `len`, and can be indexed by a position, a slice, a list of positions or a mask of
    booleans. Ciphertexts can be compared with `==`, hashed, pickled, and stored with `save`.
    """

    kind = "ciphertext"

    def derived(self, description: Description, parts: Parts, ids: Iterable[str] | None) -> Self:
        """Makes a new batch of the same setup. This is for plugins whose family joins batches."""
        contents = Contents(parts, None, check_names(ids, len(parts[0]), "ids"))
        return type(self)(self.setup, description, contents, self.is_batch or contents.count != 1)


@dataclass(frozen=True, eq=False, repr=False)
class Key(Items):
    """A decryption key, or a batch of them, as `keygen` returns it.

    A key reveals one function of every ciphertext of its setup, including later ones, and cannot be
    revoked. A batch has a `len`, and can be indexed by a position, a slice, a list of positions or
    a mask of booleans. Keys can be compared with `==`, hashed, pickled, and stored with `save`.
    """

    kind = "key"
    secret = True

    @classmethod
    def assembled(
        cls,
        setup: Setup,
        description: Description,
        parts: Parts,
        functions: Clear | None,
        ids: tuple[str, ...] | None,
        *,
        is_batch: bool,
    ) -> Self:
        """Builds keys from their arrays. This is for plugins whose keys need no master key."""
        return cls(setup, description, Contents(parts, functions, ids), is_batch)

    @property
    def functions(self) -> Clear | None:
        """The unencrypted weights of each key, or None if the scheme hides them."""
        return self._contents.clear

    @property
    def outputs(self) -> int | None:
        """How many results a key gives for each id if it is for a `Sum`, and otherwise None."""
        return None

    @property
    def _result_shape(self) -> tuple[int, ...]:
        """The shape of what one key gives for one ciphertext."""
        outputs = self.outputs
        return (outputs,) if outputs else ()

    @property
    def _results_each(self) -> int:
        """How many results one key gives for one ciphertext."""
        return self.outputs or 1

    @property
    def _log_group(self) -> Kind:
        """The group of the results. Stored keys may need a pairing where today's do not."""
        is_paired = any(part.kind == "g2" for part in self.parts)
        return "gt" if is_paired else self.setup.construction.log_group

    def _result_names(self, keys: list[str], row_columns: tuple[str, ...] | None) -> list[str]:
        """Returns a name for each result of the keys with these names."""
        if not self.outputs:
            return keys
        columns = list(self.columns or row_columns or ())
        if len(columns) != self.outputs:
            columns = [f"column_{j}" for j in range(self.outputs)]
        if len(keys) == 1:
            return columns
        return [f"{key}_{column}" for key in keys for column in columns]

    def matches(self, ciphertext: Ciphertext) -> bool:
        """Returns whether the key and the ciphertext agree in setup, columns and encoder."""
        try:
            check_pair(self, ciphertext)
        except MismatchError:
            return False
        return True

    @override
    def _prepared(self, uses: int) -> Self:
        parts = planner.prepared(self.setup.construction.G, self.parts, "pairing", uses)
        return self._with(replace(self._contents, parts=parts), is_batch=self.is_batch)


def check_same_setup(first: Member, second: Member, owners: tuple[str, str]) -> None:
    if first.setup is second.setup:
        return
    a, b = ((m.scheme, m.curve, m.setup.parameters, m.setup_id) for m in (first, second))
    if a != b:
        one, other = (f"{name}, {curve}, n={p.n}, {i.hex()}" for name, curve, p, i in (a, b))
        raise MismatchError(
            f"the {owners[0]} ({one}) and the {owners[1]} ({other}) come from different setups; "
            "make both with the same master key"
        )


def check_pair(keys: Key, ciphertexts: Ciphertext) -> None:
    """Refuses keys and ciphertexts that do not belong together."""
    if not isinstance(ciphertexts, Ciphertext):
        raise MismatchError(f"expected a ciphertext, not {type(ciphertexts).__name__}")
    check_same_setup(keys, ciphertexts, ("keys", "ciphertexts"))
    check_rows_encoder(keys.encoded_by, ciphertexts.encoded_by)
    check_same_columns(keys.columns, ciphertexts.columns)
