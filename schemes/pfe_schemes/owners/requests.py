"""A request: the key that the signers of `dmcfe` are asked to make."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np
from typing_extensions import override

import pfe_framework as pfe
from pfe_framework import plugin
from pfe_framework.plugin import Header, HeaderValue, Integers, Reader, Setup, Writer

from .batches import read_only
from .clients import OfClients, clients_of, places_of, read_number, widest
from .hashing import digest
from .names import quoted, some_clients, to_bytes
from .roster import Roster
from .weights import Form, Weights, form_of, to_weights

Names = tuple[str, ...] | None
_LONGEST_NAME = 100
MAX_WEIGHTS = 1 << 26  # so that small, forged shares cannot ask `combine` for any amount of memory


@dataclass(frozen=True)
class Terms:
    """All of a request but its weights and columns. Each of its shares repeats these."""

    scope: bytes
    signed: bytes
    """A bit for each client, which is set if it is a signer."""
    outputs: int | None
    scale: plugin.Scale
    count: int
    """Of functions."""
    is_batch: bool
    ids: Names
    encoded_by: bytes | None

    def signers(self) -> Integers:
        return np.flatnonzero(np.unpackbits(np.frombuffer(self.signed, np.uint8)))

    def digests(self, roster: bytes, weights: Integers) -> tuple[bytes, ...]:
        """R, for each function."""
        start = "pfe/1/dmcfe/request", roster, self.scope, form_of(self.outputs), self.signers()
        return tuple(digest(*start, row) for row in weights)

    def header_fields(self) -> dict[str, HeaderValue]:
        return {
            "scope": self.scope,
            "signers": self.signed,
            "outputs": self.outputs,
            "scale": None if self.scale is None else float(self.scale),
            "functions": self.count if self.is_batch else None,
            "ids": self.ids,
            "encoder": self.encoded_by,
        }

    def description(self, n: int, columns: Names) -> plugin.Description:
        """That of the key. `n` counts the columns of all clients."""
        m = self.outputs
        attributes = {"scope": self.scope} | ({"outputs": m.to_bytes(8)} if m else {})
        return plugin.Description(m or n, self.scale, columns, attributes, self.encoded_by)

    @classmethod
    def read(cls, reader: Reader, setup: Setup) -> Self:
        header, clients = reader.header, clients_of(setup).count
        outputs = read_number(header, "outputs", 1, widest(setup)) if "outputs" in header else None
        is_batch, most = "functions" in header, 0 if outputs else MAX_WEIGHTS // setup.parameters.n
        count = read_number(header, "functions", 1, most) if is_batch else 1
        read = plugin.Description.read(header, len(read_names(header, "columns") or ()), {})
        signed, ids = header.raw("signers", (clients + 7) // 8), read_names(header, "ids", count)
        scope = header.raw("scope")
        terms = cls(scope, signed, outputs, read.scale, count, is_batch, ids, read.encoded_by)
        if len(signers := terms.signers()) < 2 or signers[-1] >= clients:
            raise plugin.damaged("its signers are not two or more of its clients")
        return terms


def read_names(header: Header, field: str, count: int | None = None) -> Names:
    names = header.texts(field) if field in header else None
    if names is not None and count not in (None, len(names)):
        raise plugin.damaged(f"it has the wrong number of {field}")
    return names


@dataclass(frozen=True, eq=False, repr=False)
class Termed(OfClients):
    """A request, or a share of one."""

    _terms: Terms
    _weights: Integers
    columns: Names
    """The names of the weights' columns, or None."""
    fields: ClassVar[tuple[str, ...]] = (
        "scope",
        "signers",
        "outputs",
        "scale",
        "functions",
        "ids",
        "columns",
        "encoder",
    )

    @property
    def scope(self) -> bytes:
        """The name of the round of data that the key will decrypt."""
        return self._terms.scope

    @property
    def signers(self) -> tuple[int, ...]:
        """The numbers of the clients who must approve."""
        return tuple(self._terms.signers().tolist())

    @property
    def form(self) -> Form:
        """How the key will combine rows: "columns" for a `Sum`, and otherwise "total"."""
        return form_of(self._terms.outputs)

    @property
    def weights(self) -> Integers:
        """The rounded weights, with a row for each function. A share has only its client's."""
        return read_only(self._weights)

    @property
    def scale(self) -> plugin.Scale:
        """The factor by which the weights were multiplied before rounding, or None."""
        return self._terms.scale

    @property
    def ids(self) -> Names:
        """The functions' names."""
        return self._terms.ids

    @property
    def encoded_by(self) -> bytes | None:
        """The fingerprint of the encoder whose rows its key will score."""
        return self._terms.encoded_by

    @property
    def is_batch(self) -> bool:
        """Whether the key will be a batch."""
        return self._terms.is_batch

    @override
    def header_fields(self) -> dict[str, HeaderValue]:
        return {**super().header_fields(), **self._terms.header_fields(), "columns": self.columns}

    @override
    def _summary(self) -> str:
        scope = f", scope {quoted(self.scope)}" if self.scope else ""
        return f"{self.kind}{', Sum' * bool(self._terms.outputs)}{scope}"


def _to_signers(given: object, clients: int) -> bytes:
    if given is None:
        return np.packbits(np.ones(clients, np.bool_)).tobytes()
    if isinstance(given, str | bytes) or not isinstance(given, Iterable):
        raise pfe.InputError("signers must be a list of clients' numbers")
    signs = np.zeros(clients, np.bool_)
    for signer in given:
        if (i := plugin.whole_number(signer, "a signer's number", 0)) >= clients:
            raise pfe.InputError(f"there is no client {i} to sign: they are 0 to {clients - 1}")
        if signs[i]:
            raise pfe.InputError(f"client {i} is among the signers twice")
        signs[i] = True
    if signs.sum() < 2:
        raise pfe.InputError("a request needs two or more signers")
    return np.packbits(signs).tobytes()


@dataclass(frozen=True, eq=False, repr=False)
class Request(Termed):
    """A scope, the weights of all clients, and the signers. All of it is public."""

    disclosure: pfe.Disclosure | None = None
    """For a model, the requester's estimate, with only the column that is least well hidden."""
    kind = "request"
    fields: ClassVar[tuple[str, ...]] = *Termed.fields, "candidates", "spread-left", "weakest"

    def _estimated(self, disclosure: object) -> Self:
        if not isinstance(disclosure, pfe.Disclosure):
            raise pfe.InputError("disclosure must be that of a model")
        column, left = min(disclosure.spread_left.items(), key=lambda item: item[1])
        weakest: dict[str | int, float] = {str(column)[:_LONGEST_NAME]: left}
        return replace(self, disclosure=pfe.Disclosure(disclosure.candidates, weakest))

    @override
    def header_fields(self) -> dict[str, HeaderValue]:
        fields = super().header_fields()
        if self.disclosure is not None:
            ((column, left),) = self.disclosure.spread_left.items()
            candidates = float(self.disclosure.candidates)
            fields |= {"candidates": candidates, "spread-left": float(left), "weakest": str(column)}
        return fields

    @classmethod
    def _of(
        cls,
        roster: Roster,
        y: object,
        scope: object,
        signers: object,
        scale: object,
        columns: object,
        ids: object,
        encoded_by: object,
    ) -> Self:
        unit = plugin.check_scale(scale)
        if roster.columns and not isinstance(y, pfe.Sum):
            y, columns = plugin.Picker.of(roster.columns, y, columns).rows(y, "y"), roster.columns
        functions, is_batch, labels, _ = to_weights(roster.setup, y, unit)
        if not (count := len(functions.weights)):
            raise pfe.ShapeError("a request needs at least one function")
        if not functions.outputs:
            plugin.warn_of_vanishing(y, functions.weights, unit, "y")
        if functions.weights.size > MAX_WEIGHTS:
            raise pfe.InputError(
                f"a request holds at most {MAX_WEIGHTS:,} weights; split the batch"
            )
        if isinstance(y, pfe.Sum) and all(roster.names):
            plugin.check_given_names([y.weights], roster.names, None)
        length = functions.outputs or roster.n
        names = plugin.check_names(labels if columns is None else columns, length, "columns")
        plugin.check_given_names([y], None if columns is None else names, ids)
        listed = [ids] if isinstance(ids, str) and not is_batch else ids
        terms = Terms(
            to_bytes(scope, "a scope"),
            _to_signers(signers, len(roster)),
            functions.outputs,
            unit,
            count,
            is_batch,
            plugin.check_names(listed, count, "ids"),
            plugin.check_fingerprint(encoded_by),
        )
        request = cls(roster.setup, terms, functions.weights, names)
        request._functions(roster)
        return request

    @plugin.once_property
    def _digests(self) -> tuple[bytes, ...]:
        """R, for each function. It is never read from a file: each signer computes it."""
        return self._terms.digests(self.fingerprint, self._weights)

    def _functions(self, roster: Roster) -> Weights:
        """Its weights, once they have been checked against this roster."""
        if roster.setup.parameters != self.setup.parameters:
            raise pfe.MismatchError(
                f"the request is for another roster ({self.setup_id.hex()}) than this client's "
                f"({roster.setup_id.hex()})"
            )
        functions = Weights(self._weights, places_of(roster.setup), self._terms.outputs)
        support = functions.support()
        if self._terms.outputs and (support[:, 2] != self._terms.outputs).any():
            raise plugin.damaged("its request adds up rows of different widths")
        for client, start, width in support.tolist() if self.columns else ():
            own = (
                self.columns if self._terms.outputs else (self.columns or ())[start : start + width]
            )
            owners = "request", f"card of client {client}"
            plugin.check_same_columns(own, roster.cards[client].columns, owners)
        if left_out := np.setdiff1d(support[:, 0], self._terms.signers(), True).tolist():
            raise pfe.InputError(
                f"the signers must include every client that has a weight, but lack "
                f"{some_clients(left_out)}; a client that does not sign needs the weight 0"
            )
        return functions

    def support(self, roster: Roster) -> tuple[int, ...]:
        """Returns the numbers of the clients with a nonzero weight."""
        return tuple(self._functions(roster).support()[:, 0].tolist())

    @override
    def write_body(self, writer: Writer) -> int:
        writer.write(plugin.pack_integers(self._weights))
        return 1

    @classmethod
    @override
    def read(cls, reader: Reader, setup: Setup) -> Self:
        terms, clients = Terms.read(reader, setup), clients_of(setup)
        columns = read_names(reader.header, "columns", terms.outputs or clients.n)
        shape = terms.count, clients.count if terms.outputs else clients.n
        weights = plugin.unpack_integers(reader.read(8 * shape[0] * shape[1]), *shape)
        request, header = cls(setup, terms, weights, columns), reader.header
        if "candidates" not in header:
            return request
        candidates, left = header.real("candidates"), header.real("spread-left")
        if not (1 <= candidates < math.inf and 0 <= left <= 1):
            raise plugin.damaged("its estimate of disclosure is not valid")
        return request._estimated(pfe.Disclosure(candidates, {header.text("weakest"): left}))
