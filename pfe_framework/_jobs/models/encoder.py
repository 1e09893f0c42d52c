"""`pfe.Encoder`: the data owner's side of a model."""

import hashlib
import json
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
from typing_extensions import override

from ..._core.aliases import Flags, Integers, Reals
from ..._core.errors import InputError, MismatchError, ShapeError
from ..._core.limits import whole_number
from ..._core.once import once_property
from ..._core.randomness import SeededRng, SystemRng, choose_rng
from ..._core.storage.header import Value
from ..._core.storage.segments import Writer
from ..._core.stored import Stored
from ..._functional.batches import Ciphertext
from ..._functional.binding import Binding
from ..._functional.description import FINGERPRINT_BYTES
from ..._functional.protocols import InnerProductScheme, QuadraticScheme
from ..._functional.scheme import FunctionalScheme
from ..._functional.setups import Member
from ..._inputs.ids import check_ids
from ..._inputs.label_order import check_given_names
from ..._inputs.numbers import check_scale
from . import FORMAT, noise_objection
from .assess_keys import Assessment, assess
from .cell_reader import CellReader, EncodingError
from .curves import is_spline
from .given_table import GivenTable
from .layout import Input, RowLayout
from .noise import Noise, owner_secret
from .ranges import Limits

AnyScheme = InnerProductScheme | QuadraticScheme | FunctionalScheme

REVISION = 1
MOST_BITS = 32
NO_OWNERS = "to give each client some of the columns, make the model with owners="
NO_NOISE = Noise()


def _json(value: object) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode()


def write_json(writer: Writer, value: object) -> None:
    data = _json(value)
    writer.write(len(data).to_bytes(8) + data)


@dataclass(frozen=True, eq=False, repr=False)
class Encoder(Stored):
    """The data owner's part of a model: turns rows of data into the integers that are encrypted.

    Take it from `model.encoder`, and send it with `save` and `load`. It holds no weights, and does
    not need scikit-learn. It does show which columns the model uses, with their categories, any
    bins and splines, and their rough ranges.
    """

    bits: int
    """The precision: numbers within `ranges` become signed integers of at most this many bits."""
    _layout: RowLayout
    _offsets: Reals
    _scales: Reals
    _part_of: tuple[bytes, int] | None = None
    """The whole encoder's fingerprint and the owner's number, if this is one owner's part."""
    _limits: Limits | None = None
    """The numbers that the encoder takes. None if its file has no ranges: it then takes any."""
    _noise: Noise = NO_NOISE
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
        return self._layout.n + self._noise_places.size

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
    def ranges(self) -> dict[str | int, tuple[float, float]]:
        """The least and the greatest number that each column may hold, by name or else position.

        A column that is used only through bins or splines may not be listed.
        """
        limits = self._limits
        if limits is None:
            return {}
        found = {one.key: limits.of_cells(self._layout, i) for i, one in enumerate(self.inputs)}
        return {key: ends for key, ends in found.items() if ends is not None}

    @once_property
    def _noise_places(self) -> Integers:
        """Where the noise is in an encoded row, with a row of places for each owner."""
        columns = self._noise.columns
        ends = np.cumsum(self._layout.widths or [self._layout.n])
        firsts = ends + columns * np.arange(len(ends))
        return np.asarray(firsts[:, None] + np.arange(columns))

    @once_property
    def _data_places(self) -> Integers:
        """Where the other integers are in an encoded row. The last of them is the bias."""
        return np.delete(np.arange(self.n), self._noise_places.ravel())

    @once_property
    def encoded_columns(self) -> tuple[str, ...] | None:
        """The names of the encoded integers. Keys and ciphertexts store them unencrypted."""
        if self._layout.encoded_columns is None:
            return None
        names = np.empty(self.n, object)
        names[self._data_places] = self._layout.encoded_columns
        first_owner = 0 if self._part_of is None else self._part_of[1]
        is_shared = self._part_of is not None or self._layout.owners is not None
        for owner, places in enumerate(self._noise_places, first_owner):
            whose = f" of owner {owner}" if is_shared else ""
            names[places] = [f"(noise {i}{whose})" for i in range(len(places))]
        return tuple(names)

    @property
    def widths(self) -> tuple[int, ...] | None:
        """How many integers each owner encrypts, or None unless the model has `owners`."""
        widths = self._layout.widths
        return None if widths is None else tuple(width + self._noise.columns for width in widths)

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
        more = b"" if self._limits is None else _json(self._rules(self._limits))
        return hashlib.sha256(text + self._grid() + more).digest()[:FINGERPRINT_BYTES]

    @once_property
    def digest(self) -> bytes:
        """Identifies what this encoder does. An owner's part only claims its `fingerprint`."""
        return replace(self, _part_of=None).fingerprint

    def _grid(self) -> bytes:
        values: Reals = np.concatenate([self._offsets, self._scales]) + 0.0  # there is one zero
        return values.astype(">f8").tobytes()

    def _rules(self, limits: Limits) -> list[object]:
        """Returns the curves, the limits and the noise, as a file has them."""
        curves = [one.curves for one in self.inputs]
        ends = (limits.low + 0.0).tolist(), (limits.high + 0.0).tolist()
        return [curves, *ends, limits.whole.tolist(), self._noise.columns, self._noise.bits]

    def part(self, owner: int) -> Self:
        """Returns the encoder for one owner's columns, which shows nothing about the others'.

        Args:
            owner: The owner's position, from 0, in the `owners` that the model was made with.
        """
        if self._layout.owners is None:
            raise InputError(f"this encoder has no parts; {NO_OWNERS}")
        owner = whole_number(owner, "owner", 0)
        last = self._layout.owner_count - 1
        if owner > last:
            raise InputError(f"there is no owner {owner}: they are 0 to {last}")
        layout, span = self._layout.part(owner)
        limits = None if self._limits is None else self._limits[span]
        offsets, scales = self._offsets[span], self._scales[span]
        part_of = self.fingerprint, owner
        return type(self)(self.bits, layout, offsets, scales, part_of, limits, self._noise)

    def _for(self, key: object) -> Self:
        """Returns the encoder for the rows that this key encrypts: a client's part, or this one."""
        client = getattr(key, "client", None)
        own = self if client is None or self.widths is None else self.part(client)
        if own._part_of is not None and own._part_of[1] != client:
            whose = "no client's" if client is None else f"client {client}'s"
            raise MismatchError(f"the encoder is owner {own._part_of[1]}'s, but the key is {whose}")
        if not isinstance(key, Member):
            raise MismatchError(f"expected the key that encrypts, not {type(key).__name__}")
        if key.n == own.n:
            return own
        if client is None:
            raise ShapeError(f"this encoder needs a setup with n = {own.n}, not {key.n}")
        if own._part_of is None:
            raise MismatchError(NO_OWNERS)
        raise ShapeError(f"this encoder needs the width {own.n} for client {client}, not {key.n}")

    def _scaled(self, reals: Reals) -> Reals:
        """Returns a block of numbers and flags as it is encoded, before rounding and noise."""
        return self._layout.scaled(reals, self._offsets, self._scales)

    def _refused(self, reals: Reals) -> Flags:
        """Returns which of a block's numbers this encoder does not take."""
        if self._limits is not None:
            return self._limits.refuses(reals)
        return np.abs(self._scaled(reals)[:, : reals.shape[1]]) >= 2.0**63

    def _refusal(self, cells: CellReader, row: int, at: int, value: float) -> EncodingError:
        which = int(np.searchsorted(self._layout.starts, at, "right")) - 1
        if self._limits is None:
            return cells.error(row, which, "is outside int64 once scaled")
        is_shown = not is_spline(self._layout.curves[at] or ())
        ends = self._limits.of_cells(self._layout, which) if is_shown else None
        return cells.error(row, which, self._limits.problem(at, value, ends))

    def _without_noise(self, x: Any) -> Integers:
        """Returns the integers of the data and the bias, for each row or for the one row."""
        table = GivenTable.of(x, "x")
        cells = CellReader(table, self._layout)
        out = np.empty((table.count, self._layout.n), np.int64)
        for rows, reals, _ in cells.blocks(short=True):
            refused = self._refused(reals)
            if refused.any():
                row, at = np.argwhere(refused)[0].tolist()
                raise self._refusal(cells, rows.start + row, at, reals[row, at])
            out[rows] = np.rint(self._scaled(reals))
        return out if table.is_batch else out[0]

    def _with_noise(
        self, data: Integers, key: object, ids: object, rng: SeededRng | SystemRng | None
    ) -> Integers:
        if isinstance(key, Member):
            key.admit_encoder(self.fingerprint, self.digest)
        if not (count := self._noise_places.size):
            return data
        rows = np.atleast_2d(data)
        names = check_ids(ids, len(rows), is_batch=data.ndim == 2)
        if names is None:
            noise = self._noise.fresh(len(rows), count, choose_rng(rng))
        elif isinstance(key, Member):
            # Another setup's keys use the same noise columns, so its rows need other noise.
            context = owner_secret(key) + self.fingerprint + key.setup_id
            noise = self._noise.derived(rows, count, names, context)
        else:
            raise InputError("with ids, encode also needs key=, the key that will encrypt the rows")
        out = np.empty((len(rows), self.n), np.int64)
        out[:, self._data_places] = rows
        out[:, self._noise_places.ravel()] = noise
        return out if data.ndim == 2 else out[0]

    def encode(self, x: Any, *, key: Any = None, ids: Any = None) -> Integers:
        """Returns the unencrypted integers that stand for these rows, with their noise.

        `encrypt` does this for you. If you encrypt the integers yourself, as in a stream, pass
        `encoded_by=encoder.fingerprint` there.

        Args:
            x: A data frame, an array, a sparse matrix, a mapping from names to columns, a list of
                records, or one row. Named columns are found by name, and other columns are ignored.
                None and NaN are missing cells.
            key: With `ids`, the key that will encrypt the rows.
            ids: An id for each row. A row then gets the same noise each time, so that sending it
                again shows nothing new. Without ids, the noise is fresh.

        Returns:
            An array of shape (m, n) for m rows, or (n,) for one row.

        Raises:
            InputError: A cell cannot be encoded, such as an unknown category that the pipeline
                would refuse, or a number outside `ranges`.
        """
        return self._with_noise(self._without_noise(x), key, ids, None)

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
        ids = options.pop("ids", None)
        check_given_names([x], None, ids)
        if (check_scale(options.get("scale")) or 1) % 1:
            raise InputError("an encoder makes integers, which this scale would round; omit scale=")
        data = own._without_noise(x)
        if ids is not None and isinstance(scheme, Binding):
            ids = scheme.family.row_ids(ids)
            scheme.family.encrypter(scheme.own(key, *scheme.family.encrypts_with))  # for its ledger
        ids = check_ids(ids, len(np.atleast_2d(data)), is_batch=data.ndim == 2)
        rows = own._with_noise(data, key, ids, options.get("rng"))
        return scheme.encrypt(
            key, rows, ids=ids, columns=own.encoded_columns, encoded_by=own.fingerprint, **options
        )

    def noise_objection(self, weights: Integers, owner: int) -> str | None:
        """Returns why one owner's noise would not hide its columns, or None if it would.

        `weights` has a row for each of the keys for this encoder's rows, the earlier keys included.
        The noise hides the columns if all of this holds:

        - Each key has the weight 1 on a noise column of the owner's, which no other key has used.
          No key involves the owner's columns alone.
        - One step of rounding in each of the owner's columns moves a score by less than half the
          width of all owners' noise. A category moves it by at most 2¹¹ widths, and the whole range
          of a usual column by at most 2¹⁵.
        - Least squares on all the keys leaves each of the owner's numbers 2% of its spread, and
          each category 15%. The spread is guessed from the ranges, which the encoder's maker chose.
        """
        return noise_objection.noise_objection(self, weights, owner)

    def assess(self, weights: Integers, sample: Any, *, new: int = 1) -> Assessment:
        """Works out what someone else's keys for this encoder's rows would disclose.

        Args:
            weights: A row of `n` integers for each different key, the earlier keys included.
            sample: Typical rows of your own, in any form that `encode` takes. Rows that the
                encoder refuses are left out.
            new: How many of the last rows of `weights` are the newest model's.

        Returns:
            A named tuple. `objection` says why the keys should not be made, or is None.
                `disclosure` is a `Disclosure`, or None if the keys lack a model's noise. `rows`
                counts the sample's rows that the encoder takes.

        Raises:
            MismatchError: The sample lacks a column, or the encoder refuses most of its rows.
        """
        return assess(self, weights, sample, new)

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
            "rules": None if self._limits is None else b"",
        }

    @override
    def write_body(self, writer: Writer) -> int:
        layout = self._layout
        inputs = [
            [one.name, one.position, one.categories, one.others, one.may_be_missing]
            for one in layout.inputs
        ]
        write_json(writer, [inputs, layout.width, layout.owners, layout.has_bias])
        if self._limits is not None:
            write_json(writer, self._rules(self._limits))
        writer.write(self._grid())
        return 1
