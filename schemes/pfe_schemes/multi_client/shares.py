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

from ..parties.hashing import DIGEST_BYTES
from ..parties.names import mismatch
from . import masks
from .batches import Key
from .clients import clients_of, read_client, read_names, read_number
from .names import in_scope, one_client, some_clients
from .requests import Request, RequestOrShare, Terms
from .roster import RosterKey
from .weights import Weights, are_places


@dataclass(frozen=True, eq=False, repr=False)
class Share(RequestOrShare):
    """One signer's share of the key for one request. All signers' shares add up to that key."""

    client: int
    """The signer's number."""
    _start: int
    """The place of the client's first column among those of all clients."""
    width: int
    """The number of columns in the signer's rows."""
    _digests: tuple[bytes, ...]
    """The digest R of the request for each function."""
    _D: Array
    kind, secret = "share", True
    fields = *RequestOrShare.fields, "client", "start", "width"

    @classmethod
    def _of(cls, key: RosterKey, request: Request, functions: Weights) -> Self:
        G, i = key.setup.construction.G, key.client
        place = functions.places[i]
        L = key._links(request.signers)
        P = functions.part(key, place, request.scope)
        D = G.empty("scalar", P.shape)
        for row, R in enumerate(request._digests):
            G.fill(D[row], masks.masked(G, P[row], i, L, R))
        span = functions.span(place)
        columns = request.columns
        if columns and not functions.outputs:
            columns = columns[span]
        return cls(
            key.setup,
            _terms=request._terms,
            _weights=functions.weights[:, span].copy(),
            columns=columns,
            client=i,
            _start=int(place[1]),
            width=key.width,
            _digests=request._digests,
            _D=D,
        )

    def elements(self) -> dict[str, list[bytes]]:
        """Returns the bytes of its scalars under "scalar", function after function."""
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
        header = reader.header
        terms = Terms.read(reader, setup)
        client, width = read_client(header, setup)
        k, m = terms.count, terms.outputs
        start = read_number(header, "start", client, setup.parameters.n - width)
        if client not in terms.signers():
            raise plugin.damaged(f"its client, {client}, is not among its signers")
        columns = read_names(header, "columns", m or width)
        own = 1 if m else width
        digests = tuple(reader.read(DIGEST_BYTES) for _ in range(k))
        weights = plugin.unpack_integers(reader.read(8 * k * own), k, own)
        G = setup.construction.G
        length = 2 * (m or 1)
        data = reader.read(k * length * G.curve.encoded_size("scalar"))
        D = G.decode("scalar", data, (k, length))
        return cls(setup, terms, weights, columns, client, start, width, digests, D)


def _difference(share: Share, first: Share) -> str | None:
    """Returns how two shares' requests differ, or None if they do not."""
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
    if a.outputs:
        same = share.columns == first.columns
    else:  # each share names only its own client's columns
        same = bool(share.columns) == bool(first.columns)
    return None if same else "other columns"


def _one_each(shares: Sequence[Share]) -> list[Share]:
    """Returns the shares in the signers' order. Each signer must have one, for the same request."""
    first = shares[0]
    places: dict[int, int] = {}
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
        earlier = places.setdefault(share.client, at)
        if earlier != at:
            who = one_client(share.client, names)
            raise mismatch(f"there are two shares from {who}", earlier, at)
    if missing := [signer for signer in first.signers if signer not in places]:
        raise mismatch(
            f"the key needs a share from every signer, and lacks {some_clients(missing, names)}"
        )
    return [shares[places[signer]] for signer in first.signers]


def combined(given: Sequence[Share]) -> Key:
    """Returns the key D = Σ Dᵢ, once the shares' weights are found to match their request."""
    shares = _one_each(given)
    first = shares[0]
    setup, terms = first.setup, first._terms
    m = terms.outputs
    clients = clients_of(setup)
    places = np.array([(share.client, share._start, share.width) for share in shares])
    weights = np.zeros((terms.count, clients.count if m else clients.n), np.int64)
    functions = Weights(weights, places, m, terms.names)
    columns = list(first.columns or ())
    if columns and not m:
        columns = [""] * clients.n  # each share fills in its own client's
    for share, place in zip(shares, places, strict=True):
        functions.weights[:, functions.span(place)] = share.weights
        if columns and not m:
            columns[functions.span(place)] = share.columns or ()
    sound = are_places(places, setup) and functions.is_sound()
    if not sound or terms.digests(clients.id, functions.weights) != first._digests:
        raise pfe.FormatError(
            "a share has been altered: the shares' weights do not match their request"
        )
    description = terms.description(clients.n, tuple(columns) if columns else None)
    D = functools.reduce(operator.add, (share._D for share in shares))
    return Key.assembled(setup, description, (D,), functions, terms.ids, is_batch=terms.is_batch)
