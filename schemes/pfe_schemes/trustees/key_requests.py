"""A request for keys, which lists all the earlier functions of its setup too.

No trustee sees every request. But any two quorums share a trustee, who refuses a list that leaves
out what it has recorded. So the completed requests form a chain, and the last covers them all.
"""

import struct
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from typing_extensions import override

import pfe_framework as pfe
from pfe_framework import plugin
from pfe_framework.plugin import Array, Description, HeaderValue, Integers, Reader, Writer, counted

from ..inner_product.als_keys import SCALAR_KEYS
from ..parties.hashing import Field, framed
from ..parties.names import described, mismatch, quoted
from .approvals import Tally, interpolate
from .committee import Committee, Share
from .deals import value_at
from .judging import judge
from .ledger import Record
from .requests import Request, Review

MAX_FUNCTIONS = 1024
MAX_WEIGHTS = 1 << 24
_FUNCTIONS = "functions"


def _check_size(functions: int, n: int) -> None:
    most = min(MAX_FUNCTIONS, MAX_WEIGHTS // n)
    if functions > most:
        raise pfe.InputError(
            f"a setup with n = {n:,} has at most {most:,} keys in all, not {functions:,}; ask for "
            "fewer, or use a new setup for new rows"
        )


def _records(functions: Integers) -> list[bytes]:
    """Returns the bytes of each different function, in their order."""
    return list(dict.fromkeys(map(plugin.pack_integers, functions)))


def _table(records: Sequence[bytes], n: int) -> Integers:
    return plugin.unpack_integers(b"".join(records), len(records), n)


def _read_only(values: Integers) -> Integers:
    copy = values.copy()
    copy.flags.writeable = False
    return copy


@dataclass(frozen=True, eq=False, repr=False)
class KeyRequest(Request):
    """A request for keys. All of it is public."""

    weights: Integers
    """The rounded weights, with a row for each key."""
    earlier: Integers
    """The weights of all the keys that were asked for before, with a row for each."""
    _description: Description
    ids: tuple[str, ...] | None
    """The keys' names, or None."""
    is_batch: bool
    """Whether the keys will be a batch."""
    kind, purpose = "request", "keys"
    last_step = "pfe trustees combine {}"

    def __post_init__(self) -> None:
        super().__post_init__()
        charter, encoder = self.committee.charter, self.committee.encoder
        if not len(self.weights):
            raise pfe.ShapeError("a request needs at least one row of weights")
        _check_size(len(self.earlier) + len(self.weights), charter.n)
        ours = None if encoder is None else encoder.fingerprint
        plugin.check_same_encoder(self._description.encoded_by, ours, ("model", "charter"))
        owners = "request", "charter"
        plugin.check_same_columns(self._description.columns, charter._column_names, owners)
        for name in ("weights", "earlier"):  # they have been hashed once they have been judged
            object.__setattr__(self, name, _read_only(getattr(self, name)))

    @classmethod
    def _first(
        cls,
        committee: Committee,
        weights: Integers,
        ids: Any,
        *,
        is_batch: bool = True,
        scale: plugin.Scale = None,
        columns: tuple[str, ...] | None = None,
        encoded_by: bytes | None = None,
    ) -> Self:
        """Returns a request for these integers, which lists no earlier function."""
        description = Description(committee.charter.n, scale, columns, SCALAR_KEYS, encoded_by)
        names = plugin.check_ids(ids, len(weights), is_batch=is_batch)
        return cls(committee._group, committee, weights, weights[:0], description, names, is_batch)

    @classmethod
    def _of_model(cls, committee: Committee, model: object, ids: Any) -> Self:
        if not isinstance(model, pfe.LinearModel):
            raise pfe.MismatchError(f"expected a linear model or weights, not {described(model)}")
        if model.n != committee.charter.n:
            raise pfe.ShapeError(
                f"this model needs a charter with n = {model.n}, not {committee.charter.n}; to "
                "keep the charter's encoder for a retrained model, make that model with after="
            )
        return cls._first(
            committee,
            model.weights,
            model.key_ids if ids is None else ids,
            scale=model.scale,
            columns=model.encoder.encoded_columns,
            encoded_by=model.encoder.fingerprint,
        )

    @classmethod
    def _of_weights(cls, committee: Committee, y: object, ids: Any, scale: object) -> Self:
        charter, unit = committee.charter, plugin.check_scale(scale)
        if charter.columns:
            y = plugin.Picker.of(charter.columns, y, None).rows(y, "y")
        (weights,), is_batch = plugin.to_vectors([y], charter.n, unit, "y")
        plugin.check_not_vanished(y, weights, unit, "y")
        plugin.check_given_names([y], None, ids)
        columns = charter.columns or plugin.column_names(y)
        return cls._first(committee, weights, ids, is_batch=is_batch, scale=unit, columns=columns)

    @classmethod
    def _of_record(cls, committee: Committee, record: Record) -> Self:
        if not (records := record.read(_FUNCTIONS)):
            raise pfe.InputError(f"the ledger has no request that {quoted(record.name)} approved")
        return cls._first(committee, _table(records, committee.charter.n), None)

    def _after(self, requests: Iterable["KeyRequest"]) -> Self:
        """Returns the same request, with all the functions of these listed before its own."""
        tables = [self.earlier]
        for at, other in enumerate(requests):
            if other.committee._id != self.committee._id:
                raise mismatch("an earlier request is for another setup than this one", at)
            tables.append(other._all)
        own = set(_records(self.weights))
        earlier = [record for record in _records(np.vstack(tables)) if record not in own]
        return replace(self, earlier=_table(earlier, self.committee.charter.n))

    @property
    def scale(self) -> plugin.Scale:
        """The factor by which the weights were multiplied before rounding, or None."""
        return self._description.scale

    @plugin.once_property
    def _all(self) -> Integers:
        """Each different function once, with the request's own at the end."""
        return _table(_records(np.vstack([self.earlier, self.weights])), self.committee.charter.n)

    @override
    def _terms(self) -> tuple[Field, ...]:
        about = self._description
        scale = b"" if about.scale is None else struct.pack(">d", about.scale)
        names = framed(*about.columns or ()), framed(*self.ids or ())
        return (
            self.earlier,
            self.weights,
            scale,
            about.encoded_by or b"",
            *names,
            int(self.is_batch),
        )

    def _value(self, share: Share) -> bytes:
        """Vⱼ = (sⱼ·y, tⱼ·y), for each y."""
        return self._group.encode(self._group.scalars(self.weights) @ share._values.T)

    @property
    def _is_model(self) -> bool:
        """Whether the analyst says so. A trustee checks the weights all the same."""
        return self._description.encoded_by is not None

    @property
    @override
    def _evidence(self) -> str:
        return " --sample TABLE" if self.committee.encoder else ""

    @override
    def _review(self, evidence: Any) -> Review:
        keys = len(_records(self.weights))
        lines, objection = judge(self.committee.charter, self._all, keys, evidence, self._is_model)
        return Review(lines, objection, self._value)

    @override
    def _check_record(self, record: Record) -> None:
        if missing := set(record.read(_FUNCTIONS)) - set(_records(self._all)):
            raise pfe.PolicyError(
                f"the request leaves out {counted(len(missing), 'key')} that "
                f"{quoted(record.name)} has recorded for this setup, and all keys must be judged "
                "together. The analyst must make it again, and give the earlier requests with "
                + plugin.option("after=")
                + ". If one is lost, pfe trustees history, or the scheme's history, makes up for it"
            )

    @override
    def _add_to(self, record: Record) -> None:
        record.add(_FUNCTIONS, _records(self._all))

    @override
    def _comes_after(self, other: Self) -> bool:
        return set(_records(other._all)) < set(_records(self._all))

    @override
    def _has_result(self, result: object) -> bool:
        if not isinstance(result, pfe.Key) or result.setup_id != self.committee.setup_id:
            return False
        assert result.functions is not None
        return np.array_equal(result.functions.weights, self.weights)

    @plugin.once_property
    def _commitments(self) -> Array:
        """Σ yᵢ·Bᵢₗ, with a row for each y."""
        return self._group.combine(self.committee._B.T, self.weights[:, None, :])

    @override
    def _checked_value(self, j: int, data: bytes) -> Array | None:
        V = self._group.decode("scalar", data, (len(self.weights), 2))
        fits = self.committee.charter._commit(V.T) == value_at(self._commitments, j)  # Σ yᵢ·Hⱼᵢ
        return V if fits.all() else None

    def _keys(self, tally: Tally) -> pfe.Key:
        """Returns ordinary keys of "als"."""
        values = tally.unlock()
        tally.require_quorum()
        key, functions = interpolate(values), plugin.Vector(self.weights.copy())
        setup, parts = self.committee._setup, (key[:, :1], key[:, 1:])
        return pfe.Key.assembled(
            setup, self._description, parts, functions, self.ids, is_batch=self.is_batch
        )

    @override
    def __repr__(self) -> str:
        keys, setup = counted(len(self.weights), "key"), self.committee.setup_id.hex()[:8]
        return f"<trustees request for {keys}, after {len(self.earlier)}, setup {setup}>"

    @override
    def _fields(self) -> dict[str, HeaderValue]:
        return {
            **super()._fields(),
            **replace(self._description, attributes={}).header_fields(),
            "keys": len(self.weights),
            "earlier": len(self.earlier),
            "ids": self.ids,
            "batch": b"" if self.is_batch else None,
        }

    @override
    def write_body(self, writer: Writer) -> int:
        self.committee._write_inner(writer)
        writer.write(plugin.pack_integers(self.earlier) + plugin.pack_integers(self.weights))
        return 1

    @classmethod
    @override
    def _read(cls, G: pfe.PairingGroup, reader: Reader) -> Self:
        header, committee = reader.header, Committee._read_inner(G, reader)
        n, keys, before = committee.charter.n, header.integer("keys"), header.integer("earlier")
        _check_size(keys + before, n)
        if keys != 1 and not header.flag("batch"):
            raise plugin.damaged("it is not a batch, so it should ask for exactly one key")
        functions = plugin.unpack_integers(reader.read(8 * n * (before + keys)), before + keys, n)
        description = replace(Description.read(header, n, SCALAR_KEYS), model=None)
        ids = plugin.check_names(header.texts("ids"), keys, "ids") if "ids" in header else None
        own, earlier = functions[before:], functions[:before]
        return cls(G, committee, own, earlier, description, ids, header.flag("batch"))
