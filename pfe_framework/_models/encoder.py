"""`pfe.Encoder`: the data owner's side of a model."""

import hashlib
import inspect
import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, Self, TypeVar

import numpy as np
from typing_extensions import override

from .._api.owners import ClientsProtocol
from .._base.aliases import Integers
from .._base.alignment import check_given_names
from .._base.errors import InputError, MismatchError, ShapeError
from .._base.limits import whole_number
from .._base.numbers import check_scale
from .._base.once import once_property
from .._format.header import Value
from .._format.segments import Writer
from .._functional.batches import Ciphertext
from .._functional.description import FINGERPRINT_BYTES
from .._functional.protocols import InnerProductScheme, QuadraticScheme
from .._functional.setups import Member
from .._plugins.stored import Stored
from .cells import Cells
from .layout import Input, Layout, Reals
from .tables import Table

AnyScheme = InnerProductScheme | QuadraticScheme | ClientsProtocol
Made = TypeVar("Made")

FORMAT, REVISION = "pfe.model", 1
MOST_BITS = 24
NO_OWNERS = "to give each client some of the columns, make the model with owners="


def largest(bits: int) -> int:
    """Of the signed integers of so many bits."""
    return (1 << (bits - 1)) - 1


def call(method: Callable[..., Made], *arguments: Any, **options: Any) -> Made:
    """A scheme's `keygen` or `encrypt`. One written for release 1 takes no fingerprint."""
    known = inspect.signature(method).parameters
    if "encoded_by" not in known and all(one.kind != one.VAR_KEYWORD for one in known.values()):
        del options["encoded_by"]
    return method(*arguments, **options)


def _json(value: object) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode()


def write_json(writer: Writer, value: object) -> None:
    data = _json(value)
    writer.write(len(data).to_bytes(8) + data)


@dataclass(frozen=True, eq=False, repr=False)
class Encoder(Stored):
    """The data owner's part of a model: turns rows of data into the integers that are encrypted.

    Take it from `model.encoder`, and send it with `save` and `load`. It holds no weights, and does
    not need scikit-learn. It does show which columns the model uses, with their ranges and
    categories in the sample.
    """

    bits: int
    """The precision: numbers in the sample's range become signed integers of this many bits."""
    _layout: Layout
    _offsets: Reals
    _scales: Reals
    _part_of: tuple[bytes, int] | None = None
    """For one owner's part: the whole one's fingerprint, and that owner's number."""
    kind: ClassVar[str] = "encoder"

    @override
    def __repr__(self) -> str:
        whose = "" if self._part_of is None else f" of owner {self._part_of[1]}"
        return (
            f"<encoder{whose}, {len(self.inputs)} columns, n={self.n}, {self.bits} bits, "
            f"{self.fingerprint.hex()}>"
        )

    @property
    def n(self) -> int:
        """How many integers a row becomes, which is the length to give to `setup`."""
        return self._layout.n

    @property
    def inputs(self) -> tuple[Input, ...]:
        """The input columns. Each has `name`, `position`, `categories` and `may_be_missing`."""
        return self._layout.inputs

    @property
    def columns(self) -> tuple[str, ...] | None:
        """The names of the input columns, or None if the model was fitted without names."""
        return self._layout.columns

    @property
    def width(self) -> int:
        """How many columns a table must have if they have no names."""
        return self._layout.width

    @property
    def encoded_columns(self) -> tuple[str, ...] | None:
        """The names of the encoded integers. Keys and ciphertexts store them unencrypted."""
        return self._layout.encoded_columns

    @property
    def widths(self) -> tuple[int, ...] | None:
        """For a model made with `owners`, how many integers each owner encrypts; otherwise None."""
        return self._layout.widths

    @once_property
    def fingerprint(self) -> bytes:
        """16 bytes that identify this encoder, so that `decrypt` can refuse another one's rows."""
        if self._part_of is not None:
            return self._part_of[0]
        # Names are left out: they change no integer, and are compared by themselves.
        inputs = [
            [one.position, one.categories, one.others, one.may_be_missing] for one in self.inputs
        ]
        text = _json([FORMAT, REVISION, self.width, self._layout.owners, inputs])
        return hashlib.sha256(text + self._grid()).digest()[:FINGERPRINT_BYTES]

    def _grid(self) -> bytes:
        values = np.concatenate([self._offsets, self._scales]) + 0.0  # there is one zero
        return values.astype(">f8").tobytes()

    def part(self, owner: int) -> Self:
        """Returns the encoder for one owner's columns, which shows nothing about the others'.

        Args:
            owner: The owner's position, from 0, in the `owners` that the model was made with.
        """
        if self._layout.owners is None:
            raise InputError(f"this encoder has no parts; {NO_OWNERS}")
        if (owner := whole_number(owner, "owner", 0)) >= (count := len(self._layout.owners)):
            raise InputError(f"there is no owner {owner}: they are 0 to {count - 1}")
        layout, span = self._layout.part(owner)
        whole = self.fingerprint, owner
        return type(self)(self.bits, layout, self._offsets[span], self._scales[span], whole)

    def _for(self, key: object) -> Self:
        """The encoder of the rows that this key encrypts: a client's part, or else this one."""
        client = getattr(key, "client", None)
        own = self if client is None or self.widths is None else self.part(client)
        if own._part_of is not None and own._part_of[1] != client:
            whose = "no client's" if client is None else f"client {client}'s"
            raise MismatchError(f"the encoder is owner {own._part_of[1]}'s, but the key is {whose}")
        if not isinstance(key, Member) or key.n == own.n:
            return own
        if client is None:
            raise ShapeError(f"this encoder needs a setup with n = {own.n}, not {key.n}")
        if own._part_of is None:
            raise MismatchError(NO_OWNERS)
        raise ShapeError(f"this encoder needs the width {own.n} for client {client}, not {key.n}")

    def _scaled(self, reals: Reals) -> Reals:
        """A block of numbers and flags as it is encoded, but not yet rounded."""
        out = np.ones((len(reals), self.n))
        with np.errstate(over="ignore"):
            out[:, : reals.shape[1]] = (reals - self._offsets) * self._scales
        out[np.isnan(out)] = 0
        return out

    def _rounded(self, cells: Cells, rows: slice, reals: Reals) -> Integers:
        scaled = np.rint(self._scaled(reals))
        if (large := np.abs(scaled) >= 2.0**63).any():
            row, at = np.argwhere(large)[0].tolist()
            which = int(np.searchsorted(self._layout.starts, at, "right")) - 1
            raise cells.error(rows.start + row, which, "is outside int64 once scaled")
        return scaled.astype(np.int64)

    def encode(self, x: Any) -> Integers:
        """Returns the unencrypted integers that stand for these rows.

        Args:
            x: A data frame, an array, a sparse matrix, a mapping from names to columns, a list of
                records, or one row. Named columns are found by name, and other columns are ignored.
                None and NaN are missing cells. Values outside the sample's range are not clipped.

        Returns:
            An array of shape (m, n) for m rows, or (n,) for one row.

        Raises:
            InputError: A cell cannot be encoded, such as an unknown category that the pipeline
                would refuse.
        """
        cells = Cells(table := Table.of(x, "x"), self._layout)
        out = np.empty((table.count, self.n), np.int64)
        for rows, reals, _ in cells.blocks(short=True):
            out[rows] = self._rounded(cells, rows, reals)
        return out if table.is_batch else out[0]

    def encrypt(self, scheme: AnyScheme, key: Any, x: Any, **options: Any) -> Ciphertext:
        """Encodes rows and encrypts them, so that the model's keys can score them.

        Args:
            scheme: The scheme, from `pfe.scheme`.
            key: The public key, master key or client key that encrypts.
            x: The rows, in any form that `encode` takes. With a client key, only that owner's
                columns are needed.
            **options: Options of the scheme's `encrypt`, such as `ids` or `scope`.

        Raises:
            ShapeError: The key's length is not the encoder's `n`.
            InputError: A cell cannot be encoded.
        """
        own = self._for(key)
        check_given_names([x], None, options.get("ids"))
        if (check_scale(options.get("scale")) or 1) % 1:
            raise InputError("an encoder makes integers, which this scale would round; omit scale=")
        marks = {"columns": own.encoded_columns, "encoded_by": own.fingerprint}
        return call(scheme.encrypt, key, own.encode(x), **marks, **options)

    @override
    def header_fields(self) -> dict[str, Value]:
        return {
            "scheme": FORMAT,
            "revision": REVISION,
            "curve": "none",
            "kind": self.kind,
            "n": self.n,
            "bits": self.bits,
            "encoder": self.fingerprint,
            "owner": None if self._part_of is None else self._part_of[1],
        }

    @override
    def write_body(self, writer: Writer) -> int:
        layout = self._layout
        inputs = [
            [one.name, one.position, one.categories, one.others, one.may_be_missing]
            for one in layout.inputs
        ]
        write_json(writer, [inputs, layout.width, layout.owners, layout.has_bias])
        writer.write(self._grid())
        return 1
