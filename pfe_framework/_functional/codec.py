"""Reads the objects of the inner-product and quadratic schemes, whole or a piece at a time."""

import hmac
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from .._algebra.protocol import PairingGroup
from .._base.errors import FormatError, InputError
from .._base.numbers import check_scale
from .._base.progress import Progress, reporting
from .._format.blocks import BLOCK_BYTES, Reader
from .._format.header import unpack_text
from .construction import Construction, PublicInnerProduct, Quadratic
from .forms import Clear, DenseForm, FactoredForm, Form, Vector, check_dense, check_rank
from .objects import (
    SEED_BYTES,
    SETUP_ID_BYTES,
    Block,
    Ciphertext,
    Items,
    Key,
    MasterKey,
    PublicKey,
    decode_integers,
)

ITEM_CLASSES: dict[str, type[Items]] = {Key.kind: Key, Ciphertext.kind: Ciphertext}


def _damaged(what: str) -> FormatError:
    return FormatError(f"the file is damaged: {what}")


def check_header(
    reader: Reader, family: type[Construction[Any]], group: PairingGroup
) -> Construction[Any]:
    """The construction at the header's length, if all that it asks for is within the limits."""
    header = reader.header
    if (n := header.integer("n")) < 1:
        raise _damaged("its length n is zero")
    construction = family(group, n)
    if "rank" in header:
        check_rank(header.integer("rank"))
    elif header.text("kind") == Key.kind and isinstance(construction, Quadratic):
        check_dense(n)
    return construction


class ItemReader:
    """The keys or ciphertexts of a file. `template` has the file's labels, and no items."""

    def __init__(self, reader: Reader, construction: Construction[Any]) -> None:
        self._reader, header, group = reader, reader.header, construction.G
        cls = ITEM_CLASSES[header.text("kind")]
        has_form = cls is Key and isinstance(construction, Quadratic)
        factored = ("rank", "two-sided") if has_form and "rank" in header else ()
        header.allow(("n", "setup", "batch", "scale", "columns", "ids", *factored))
        try:
            scale = check_scale(header.real("scale")) if "scale" in header else None
        except InputError:
            raise _damaged("its scale is not valid") from None
        columns = header.texts("columns") if "columns" in header else None
        if columns is not None and len(columns) != construction.n:
            raise _damaged("it has the wrong number of column names")
        if not header.flag("batch") and reader.count != 1:
            raise _damaged("it is not a batch, yet does not hold one item")

        self._sizes = construction.sizes.key if cls is Key else construction.sizes.ciphertext
        form: Clear | None = self._empty_form(construction.n) if has_form else None
        if cls is Key and isinstance(construction, PublicInnerProduct):
            form = Vector(np.empty((0, construction.n), np.int64))
        self.count, self.is_batch = reader.count, header.flag("batch")
        self.template = cls(
            construction,
            header.raw("setup", SETUP_ID_BYTES),
            tuple(group.empty(kind, (0, length)) for kind, length in self._sizes),
            True,
            scale,
            columns,
            () if header.flag("ids") else None,
            form,
        )
        reader.expect(reader.count * self.template._item_bytes)

    def _empty_form(self, n: int) -> Form:
        header = self._reader.header
        if "rank" not in header:
            return DenseForm(np.empty((0, n, n), np.int64))
        rank = header.integer("rank")
        p = q = decode_integers(self._reader.read(8 * rank * n), rank, n)
        if header.flag("two-sided"):
            q = decode_integers(self._reader.read(8 * rank * n), rank, n)
        return FactoredForm(np.empty((0, rank), np.int64), p, q)

    def blocks(self, rows: int) -> Iterator[Block]:
        """So many items at a time, not yet decoded. The file's end is checked last."""
        read, size = self._reader.read, self.template._item_bytes
        for start in range(0, self.count, rows):
            count = min(rows, self.count - start)
            if self.template.ids is None:
                yield Block(count, None, read(count * size))
                continue
            items = [(unpack_text(read(int.from_bytes(read(4)))), read(size)) for _ in range(count)]
            ids, data = zip(*items, strict=True)
            yield Block(count, ids, b"".join(data))
        self._reader.finish(self.count)

    def whole(self, progress: Progress = None) -> Items:
        template, group = self.template, self.template._construction.G
        parts = tuple(group.empty(kind, (self.count, length)) for kind, length in self._sizes)
        form, ids, start = template._form, list[str](), 0
        if form is not None:
            form = replace(form, weights=np.empty((self.count, *form.weights.shape[1:]), np.int64))
        with reporting(progress, "Loading", self.count) as advance:
            for piece in map(
                template._decode, self.blocks(BLOCK_BYTES // template._item_bytes + 1)
            ):
                rows = slice(start, start := start + piece._count)
                for part, some in zip(parts, piece._parts, strict=True):
                    group.fill(part[rows], some)
                if form is not None and piece._form is not None:
                    form.weights[rows] = piece._form.weights
                ids += piece.ids or ()
                advance(piece._count)
        names = None if template.ids is None else tuple(ids)
        return replace(template, _parts=parts, is_batch=self.is_batch, ids=names, _form=form)


def restore(reader: Reader, construction: Construction[Any], progress: Progress) -> Any:
    """The object in a file."""
    kind, group = reader.header.text("kind"), construction.G
    if kind in ITEM_CLASSES:
        return ItemReader(reader, construction).whole(progress)
    reader.header.allow(("n", "setup"))
    setup_id, sizes = reader.header.raw("setup", SETUP_ID_BYTES), construction.sizes.public_key
    found: MasterKey | PublicKey
    if kind == MasterKey.kind:
        found = MasterKey._from_seed(construction, reader.read(SEED_BYTES))
        if not hmac.compare_digest(found.setup_id, setup_id):
            raise _damaged("its seed does not match its setup identifier")
    elif kind == PublicKey.kind and sizes:
        size = group.curve.encoded_size
        parts = tuple(group.decode(k, reader.read(length * size(k))) for k, length in sizes)
        found = PublicKey(construction, setup_id, parts)
    else:
        raise FormatError(f"{construction.name} has no objects of the kind {kind[:40]!r}")
    reader.finish(1)
    return found
