"""Shares of a key of `dmcfe`, and their sum.

A share holds only its own client's weights, so that all shares together are about as large as the
request. Their sum puts the weights together again, and checks them against R.
"""

import functools
import operator
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from typing_extensions import override

import pfe_framework as pfe
from pfe_framework import plugin
from pfe_framework.plugin import Array, HeaderValue, Reader, Setup, Writer

from . import masks
from .batches import Key
from .clients import clients_of, read_client, read_names, read_number
from .hashing import DIGEST_BYTES
from .names import in_scope, mismatch, one_client, some_clients
from .requests import Request, Termed, Terms
from .roster import RosterKey
from .weights import Weights, are_places


@dataclass(frozen=True, eq=False, repr=False)
class Share(Termed):
    """One signer's share of the key for one request. All signers' shares add up to that key."""

    client: int
    """The signer's number."""
    _start: int
    """The place of the client's first column among those of all clients."""
    width: int
    """The number of columns in the signer's rows."""
    _digests: tuple[bytes, ...]
    """R, for each function."""
    _D: Array
    kind, secret = "share", True
    fields = *Termed.fields, "client", "start", "width"

    @classmethod
    def _of(cls, key: RosterKey, request: Request, functions: Weights) -> Self:
        G, i = key.setup.construction.G, key.client
        place, L = functions.places[i], key._links(request.signers)
        P = functions.part(key, place, request.scope)
        D = G.empty("scalar", P.shape)
        for row, R in enumerate(request._digests):
            G.fill(D[row], masks.masked(G, P[row], i, L, R))
        span, names = functions.span(place), request.columns
        own = (
            functions.weights[:, span].copy(),
            names if functions.outputs else names and names[span],
        )
        return cls(
            key.setup, request._terms, *own, i, int(place[1]), key.width, request._digests, D
        )

    def elements(self) -> dict[str, list[bytes]]:
        """The encodings in "scalar", function after function. It has no points."""
        data = self._D.group.encode(self._D)
        size = len(data) // self._D.size
        scalars = [data[i : i + size] for i in range(0, len(data), size)]
        return {"g1": [], "g2": [], "gt": [], "scalar": scalars}

    @override
    def on(self, group: pfe.PairingGroup) -> Self:
        return replace(super().on(group), _D=group.adopt(self._D))

    @override
    def _summary(self) -> str:
        return f"{super()._summary()}, client {self.client}"

    @override
    def header_fields(self) -> dict[str, HeaderValue]:
        own = {"client": self.client, "start": self._start, "width": self.width}
        return {**super().header_fields(), **own}

    @override
    def write_body(self, writer: Writer) -> int:
        writer.write(b"".join(self._digests) + plugin.pack_integers(self._weights))
        writer.write(self._D.group.encode(self._D))
        return 1

    @classmethod
    @override
    def read(cls, reader: Reader, setup: Setup) -> Self:
        header, terms = reader.header, Terms.read(reader, setup)
        (client, width), k, m = read_client(header, setup), terms.count, terms.outputs
        start = read_number(header, "start", client, setup.parameters.n - width)
        if client not in terms.signers():
            raise plugin.damaged(f"its client, {client}, is not among its signers")
        columns, own = read_names(header, "columns", m or width), 1 if m else width
        digests = tuple(reader.read(DIGEST_BYTES) for _ in range(k))
        weights = plugin.unpack_integers(reader.read(8 * k * own), k, own)
        G, length = setup.construction.G, 2 * (m or 1)
        data = reader.read(k * length * G.curve.encoded_size("scalar"))
        D = G.decode("scalar", data, (k, length))
        return cls(setup, terms, weights, columns, client, start, width, digests, D)


def _difference(share: Share, first: Share) -> str | None:
    """How two shares' requests differ, if they do."""
    a, b = share._terms, first._terms
    if share.setup.parameters != first.setup.parameters:
        return f"another roster ({share.setup_id.hex()} against {first.setup_id.hex()})"
    if a.scope != b.scope:
        return f"{in_scope(a.scope)} against {in_scope(b.scope)}"
    if a.scale != b.scale:
        return f"the scale {a.scale} against {b.scale}"
    if a.signed != b.signed:
        return "other signers"
    if (share._digests, a.outputs, a.is_batch) != (first._digests, b.outputs, b.is_batch):
        return "other weights"
    if (a.ids, a.encoded_by) != (b.ids, b.encoded_by):
        return "other ids for its functions" if a.ids != b.ids else "another encoder"
    same = (
        share.columns == first.columns if a.outputs else bool(share.columns) == bool(first.columns)
    )
    return None if same else "other columns"


def _one_each(shares: Sequence[Share]) -> list[Share]:
    """In the order of the signers."""
    first, places = shares[0], dict[int, int]()
    names = first._terms.client_names()
    for at, share in enumerate(shares):
        if difference := _difference(share, first):
            raise mismatch(
                f"the share of {one_client(share.client, share._terms.client_names())} is for "
                f"another request than that of {one_client(first.client, names)}: it has "
                f"{difference}",
                0,
                at,
            )
        if (earlier := places.setdefault(share.client, at)) != at:
            who = one_client(share.client, names)
            raise mismatch(f"there are two shares from {who}", earlier, at)
    if missing := [signer for signer in first.signers if signer not in places]:
        raise mismatch(
            f"the key needs a share from every signer, and lacks {some_clients(missing, names)}"
        )
    return [shares[places[signer]] for signer in first.signers]


def combined(given: Sequence[Share]) -> Key:
    """D = Σ Dᵢ."""
    shares = _one_each(given)
    setup, terms, m = shares[0].setup, shares[0]._terms, shares[0]._terms.outputs
    clients, places = clients_of(setup), np.array([(s.client, s._start, s.width) for s in shares])
    weights = np.zeros((terms.count, clients.count if m else clients.n), np.int64)
    functions = Weights(weights, places, m, terms.names)
    columns = shares[0].columns and list(shares[0].columns if m else [""] * clients.n)
    for share, place in zip(shares, places, strict=True):
        functions.weights[:, functions.span(place)] = share.weights
        if columns and not m:
            columns[functions.span(place)] = share.columns or ()
    sound = are_places(places, setup) and functions.is_sound()
    if not sound or terms.digests(clients.id, functions.weights) != shares[0]._digests:
        raise pfe.FormatError(
            "a share has been altered: the shares' weights do not match their request"
        )
    description = terms.description(clients.n, tuple(columns) if columns else None)
    D = functools.reduce(operator.add, (share._D for share in shares))
    return Key.assembled(setup, description, (D,), functions, terms.ids, is_batch=terms.is_batch)
