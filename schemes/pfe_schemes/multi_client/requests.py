"""A request: the key that the signers of `dmcfe` are asked to make."""

import io
import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np
from typing_extensions import override

import pfe_framework as pfe
from pfe_framework import plugin
from pfe_framework.plugin import HeaderValue, Integers, Reader, Setup, Writer

from ..parties.hashing import digest
from ..parties.names import quoted
from .batches import read_only
from .clients import OfClients, clients_of, places_of, read_names, read_number, widest
from .names import ClientNames, one_client, some_clients, stated_scope
from .roster import Roster
from .weights import Form, Weights, form_of, to_weights

Names = tuple[str, ...] | None
_LONGEST_NAME = 100
MAX_WEIGHTS = 1 << 26  # so that small, forged shares cannot ask `combine` for any amount of memory


def _signers(signed: bytes) -> Integers:
    return np.flatnonzero(np.unpackbits(np.frombuffer(signed, np.uint8)))


@dataclass(frozen=True)
class Terms:
    """All of a request but its weights and columns. Each of its shares repeats these."""

    scope: bytes
    signed: bytes
    """A bit for each client, which is set if it is a signer."""
    outputs: int | None
    scale: plugin.Scale
    count: int
    """The number of functions."""
    is_batch: bool
    ids: Names
    encoded_by: bytes | None
    names: Names
    """The signers' names, for messages. None if they have none, or the file lacks them."""

    def signers(self) -> Integers:
        return _signers(self.signed)

    def client_names(self) -> ClientNames:
        return dict(zip(self.signers().tolist(), self.names or (), strict=False))

    def digests(self, roster: bytes, weights: Integers) -> tuple[bytes, ...]:
        """Returns the digest R of the request for each function."""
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
            "names": self.names,
        }

    def description(self, n: int, columns: Names) -> plugin.Description:
        """Returns the description of the key. `n` counts the columns of all clients."""
        m = self.outputs
        attributes = {"scope": self.scope}
        if m:
            attributes["outputs"] = m.to_bytes(8)
        return plugin.Description(m or n, self.scale, columns, attributes, self.encoded_by)

    @classmethod
    def read(cls, reader: Reader, setup: Setup) -> Self:
        header = reader.header
        clients = clients_of(setup).count
        outputs = read_number(header, "outputs", 1, widest(setup)) if "outputs" in header else None
        is_batch = "functions" in header
        most = 0 if outputs else MAX_WEIGHTS // setup.parameters.n  # a Sum is never a batch
        count = read_number(header, "functions", 1, most) if is_batch else 1
        described = plugin.Description.read(header, len(read_names(header, "columns") or ()), {})
        signed = header.raw("signers", (clients + 7) // 8)
        ids = read_names(header, "ids", count)
        terms = cls(
            scope=header.raw("scope"),
            signed=signed,
            outputs=outputs,
            scale=described.scale,
            count=count,
            is_batch=is_batch,
            ids=ids,
            encoded_by=described.encoded_by,
            names=read_names(header, "names", int.from_bytes(signed).bit_count()),
        )
        signers = terms.signers()
        if len(signers) < 2 or signers[-1] >= clients:
            raise plugin.damaged("its signers are not two or more of its clients")
        return terms


@dataclass(frozen=True, eq=False, repr=False)
class RequestOrShare(OfClients):
    """What a request and each of its shares have in common."""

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
        "names",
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
        form = ", Sum" if self._terms.outputs else ""
        return f"{self.kind}{form}{scope}"


def _to_signers(given: object, clients: int) -> bytes:
    if given is None:
        return np.packbits(np.ones(clients, np.bool_)).tobytes()
    if isinstance(given, str | bytes) or not isinstance(given, Iterable):
        raise pfe.InputError("signers must be a list of clients' numbers")
    signs = np.zeros(clients, np.bool_)
    for signer in given:
        i = plugin.whole_number(signer, "a signer's number", 0)
        if i >= clients:
            raise pfe.InputError(f"there is no client {i} to sign: they are 0 to {clients - 1}")
        if signs[i]:
            raise pfe.InputError(f"client {i} is among the signers twice")
        signs[i] = True
    if signs.sum() < 2:
        raise pfe.InputError("a request needs two or more signers")
    return np.packbits(signs).tobytes()


def _names_of(signed: bytes, roster: Roster) -> Names:
    names = tuple(roster.names[i] for i in _signers(signed))
    return names if any(names) else None


def _read_encoder(reader: Reader, fingerprint: bytes | None) -> "pfe.Encoder":
    data = reader.read(int.from_bytes(reader.read(8)))
    if Reader(io.BytesIO(data)).header.text("kind") != pfe.Encoder.kind:
        raise plugin.damaged("it holds something else in the place of its encoder")
    encoder: pfe.Encoder = pfe.loads(data)
    if encoder.fingerprint != fingerprint:
        raise plugin.damaged("its encoder is not the one that it names")
    return encoder


@dataclass(frozen=True, eq=False, repr=False)
class Request(RequestOrShare):
    """A scope, the weights of all clients, and the signers. All of it is public."""

    disclosure: "pfe.Disclosure | None" = None
    """The requester's estimate for a model, with only the column that is least well hidden."""
    encoder: "pfe.Encoder | None" = None
    """The model's encoder, if there is one, from which each signer finds its noise columns."""
    kind = "request"
    fields: ClassVar[tuple[str, ...]] = (
        *RequestOrShare.fields,
        "candidates",
        "spread-left",
        "weakest",
        "model",
    )

    def _of_model(self, encoder: object) -> Self:
        if not isinstance(encoder, pfe.Encoder) or encoder.fingerprint != self.encoded_by:
            raise pfe.InputError("encoder must be that of a model, and encoded_by its fingerprint")
        return replace(self, encoder=encoder)

    def _estimated(self, disclosure: object) -> Self:
        if not isinstance(disclosure, pfe.Disclosure):
            raise pfe.InputError("disclosure must be that of a model")
        column, left = min(disclosure.spread_left.items(), key=lambda item: item[1])
        weakest: dict[str | int, float] = {str(column)[:_LONGEST_NAME]: left}
        return replace(self, disclosure=pfe.Disclosure(disclosure.candidates, weakest))

    @override
    def header_fields(self) -> dict[str, HeaderValue]:
        fields = super().header_fields()
        fields["model"] = None if self.encoder is None else b""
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
        *,
        scope: object,
        signers: object,
        scale: object,
        columns: object,
        ids: object,
        encoded_by: object,
    ) -> Self:
        unit = plugin.check_scale(scale)
        if roster.columns and not isinstance(y, pfe.Sum):
            y = plugin.Picker.of(roster.columns, y, columns).rows(y, "y")
            columns = roster.columns
        functions, is_batch, labels, _ = to_weights(roster.setup, y, unit)
        count = len(functions.weights)
        if not count:
            raise pfe.ShapeError("a request needs at least one function")
        if not functions.outputs:
            plugin.check_not_vanished(y, functions.weights, unit, "y")
        if functions.weights.size > MAX_WEIGHTS:
            raise pfe.InputError(
                f"a request holds at most {MAX_WEIGHTS:,} weights; split the batch"
            )
        if isinstance(y, pfe.Sum) and all(roster.names):
            plugin.check_given_names([y.weights], roster.names, None)
        length = functions.outputs or roster.n
        names = plugin.check_names(labels if columns is None else columns, length, "columns")
        plugin.check_given_names([y], None if columns is None else names, ids)
        signed = _to_signers(signers, len(roster))
        terms = Terms(
            scope=stated_scope(scope),
            signed=signed,
            outputs=functions.outputs,
            scale=unit,
            count=count,
            is_batch=is_batch,
            ids=plugin.check_ids(ids, count, is_batch=is_batch),
            encoded_by=plugin.check_fingerprint(encoded_by),
            names=_names_of(signed, roster),
        )
        request = cls(roster.setup, terms, functions.weights, names)
        request._functions(roster)
        return request

    @plugin.once_property
    def _digests(self) -> tuple[bytes, ...]:
        """The digest R for each function. Each signer computes it, and never reads it."""
        return self._terms.digests(self.fingerprint, self._weights)

    def _functions(self, roster: Roster) -> Weights:
        """Returns the request's weights, once they have been checked against this roster."""
        if roster.setup.parameters != self.setup.parameters:
            raise pfe.MismatchError(
                f"the request is for another roster ({self.setup_id.hex()}) than this client's "
                f"({roster.setup_id.hex()})"
            )
        if self._terms.names not in (None, _names_of(self._terms.signed, roster)):
            raise pfe.MismatchError("the request calls its signers by other names than the roster")
        if self.encoder and (self._terms.outputs or self.encoder.widths != roster.widths):
            raise pfe.MismatchError("the request's encoder is not for scores of the roster's rows")
        functions = Weights(self._weights, places_of(roster.setup), self._terms.outputs)
        support = functions.support()
        if self._terms.outputs and (support[:, 2] != self._terms.outputs).any():
            raise plugin.damaged("its request adds up rows of different widths")
        if self.columns:
            for client, start, width in support.tolist():
                own = self.columns if self._terms.outputs else self.columns[start : start + width]
                owners = "request", f"card of {one_client(client, roster._names)}"
                plugin.check_same_columns(own, roster.cards[client].columns, owners)
        if left_out := np.setdiff1d(
            support[:, 0], self._terms.signers(), assume_unique=True
        ).tolist():
            raise pfe.InputError(
                f"the signers must include every client that has a weight, but lack "
                f"{some_clients(left_out, roster._names)}; a client that does not sign needs the "
                "weight 0"
            )
        return functions

    def support(self, roster: Roster) -> tuple[int, ...]:
        """Returns the numbers of the clients with a nonzero weight."""
        return tuple(self._functions(roster).support()[:, 0].tolist())

    @override
    def write_body(self, writer: Writer) -> int:
        writer.write(plugin.pack_integers(self._weights))
        if self.encoder is not None:
            data = pfe.dumps(self.encoder)
            writer.write(len(data).to_bytes(8) + data)
        return 1

    @classmethod
    @override
    def read(cls, reader: Reader, setup: Setup) -> Self:
        header = reader.header
        terms = Terms.read(reader, setup)
        clients = clients_of(setup)
        columns = read_names(header, "columns", terms.outputs or clients.n)
        length = clients.count if terms.outputs else clients.n
        weights = plugin.unpack_integers(reader.read(8 * terms.count * length), terms.count, length)
        request = cls(setup, terms, weights, columns)
        if header.flag("model"):
            request = replace(request, encoder=_read_encoder(reader, terms.encoded_by))
        if "candidates" not in header:
            return request
        candidates, left = header.real("candidates"), header.real("spread-left")
        if not (1 <= candidates < math.inf and 0 <= left <= 1):
            raise plugin.damaged("its estimate of disclosure is not valid")
        return request._estimated(pfe.Disclosure(candidates, {header.text("weakest"): left}))
