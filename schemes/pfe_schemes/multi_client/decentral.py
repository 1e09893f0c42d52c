"""`dmcfe`: the clients make their own keys, and each function key together."""

from collections.abc import Iterable, Iterator
from typing import Any, NoReturn, TypeVar

from typing_extensions import override

import pfe_framework as pfe
from pfe_framework import plugin

from . import rules
from .batches import Ciphertext, Key
from .cards import MAX_NAME, Card, Secret, is_name
from .clients import SEED_BYTES, check_width
from .construction import Dmcfe
from .family import MultiClient
from .names import mismatch, one_client, to_bytes
from .requests import Request
from .roster import Roster, RosterKey
from .scheme import ClientsScheme, Generator, Names, Scope
from .shares import Share, combined
from .weights import Weights

Listed = TypeVar("Listed", Card, Share)
_BEFORE_ROSTER = {cls.kind: cls for cls in (Card, Secret)}


class Decentralised(MultiClient):
    kinds = Roster, RosterKey, Request, Share, Key, Ciphertext


def _listed(given: object, cls: type[Listed]) -> list[Listed]:
    if not isinstance(given, Iterable) or isinstance(given, str | bytes):
        raise pfe.InputError(f"expected a list of {cls.kind}s, not {type(given).__name__}")
    listed = list(given)
    for at, item in enumerate(listed):
        if not isinstance(item, cls):
            what = repr(item) if isinstance(item, plugin.Stored) else type(item).__name__
            raise mismatch(f"{cls.kind}s[{at}] must be a {cls.kind} of dmcfe, not {what}", at)
    return listed


def _signable(key: RosterKey, request: Request) -> Weights:
    """Returns a request's weights, and refuses a client that is not among its signers."""
    functions = request._functions(key.roster)
    if key.client not in request._terms.signers():
        who = one_client(key.client, key.roster._names)
        raise pfe.InputError(f"{who} is not among the request's signers")
    return functions


@plugin.documented(pfe.DecentralisedScheme)
class DmcfeScheme(ClientsScheme):
    def __init__(self, group: pfe.PairingGroup, ledger: object = None) -> None:
        super().__init__(Dmcfe, Decentralised(plugin.choose_ledger(ledger)), group)

    @override
    def setup(self, n: object, *, columns: object = None, rng: Generator = None) -> NoReturn:
        """There is no master key: see `join`."""
        raise pfe.InputError(
            "dmcfe has no setup: each client calls join, and roster collects their cards"
        )

    def keygen(self, *arguments: object, **options: object) -> NoReturn:
        """There is no master key: see `share`."""
        raise pfe.InputError(
            "dmcfe has no keygen: each signer calls share, and combine turns the shares into the "
            "key"
        )

    def join(
        self, width: int, *, name: str = "", columns: Names = None, rng: Generator = None
    ) -> Secret:
        width = check_width(width)
        if not is_name(name):
            raise pfe.InputError(
                f"a name is up to {MAX_NAME} printable characters, with single spaces between words"
            )
        names = plugin.check_columns(columns, width)
        return Secret(plugin.choose_rng(rng).read(SEED_BYTES), width, name, names)

    def roster(
        self, cards: Iterable[Card], title: str | bytes = "", *, min_clients: int | None = None
    ) -> Roster:
        least = None if min_clients is None else plugin.whole_number(min_clients, "min_clients")
        roster = Roster._of(self.group, _listed(cards, Card), to_bytes(title, "a title"), least)
        roster._check_cards()
        return roster

    def client_key(
        self, secret: Secret, roster: Roster, *, fingerprint: bytes | str | None = None
    ) -> RosterKey:
        if not isinstance(secret, Secret):
            given = repr(secret) if isinstance(secret, plugin.Stored) else type(secret).__name__
            raise pfe.MismatchError(f"expected the secret from join, not {given}")
        own = self.own(roster, Roster)
        own._check_fingerprint(fingerprint)
        key = own._key_of(secret)
        rules.enrol(self.ledger, key, is_new=True)
        return key

    def request(
        self,
        roster: Roster,
        y: Any,
        *,
        scope: Scope | None = None,
        signers: Iterable[int] | None = None,
        scale: float | None = None,
        columns: Names = None,
        ids: Names = None,
        encoded_by: bytes | None = None,
        encoder: "pfe.Encoder | None" = None,
        disclosure: "pfe.Disclosure | None" = None,
    ) -> Request:
        own = self.own(roster, Roster)
        request = Request._of(
            own,
            y,
            scope=scope,
            signers=signers,
            scale=scale,
            columns=columns,
            ids=ids,
            encoded_by=encoded_by,
        )
        if encoder is not None:
            request = request._of_model(encoder)
            request._functions(own)
        return request if disclosure is None else request._estimated(disclosure)

    def check(
        self,
        client: RosterKey,
        request: Request,
        *,
        allow_more: bool = False,
        allow_disclosure: bool = False,
        min_clients: int | None = None,
    ) -> None:
        key, asked = self.own(client, RosterKey), self.own(request, Request)
        policy = rules.Policy.check(allow_more, allow_disclosure, min_clients)
        rules.admit_request(self.ledger, key, asked, _signable(key, asked), policy, keep=False)

    def share(
        self,
        client: RosterKey,
        y: Any,
        *,
        scope: Scope | None = None,
        signers: Iterable[int] | None = None,
        scale: float | None = None,
        columns: Names = None,
        ids: Names = None,
        encoded_by: bytes | None = None,
        allow_more: bool = False,
        allow_disclosure: bool = False,
        min_clients: int | None = None,
    ) -> Share:
        key = self.own(client, RosterKey)
        options = {
            "scope": scope,
            "signers": signers,
            "scale": scale,
            "columns": columns,
            "ids": ids,
            "encoded_by": encoded_by,
        }
        policy = rules.Policy.check(allow_more, allow_disclosure, min_clients)
        if not isinstance(y, plugin.Stored):
            request = Request._of(key.roster, y, **options)
        elif any(option is not None for option in options.values()):
            raise pfe.InputError(
                "a request has its own scope, signers, scale, columns, ids and encoder; leave "
                "these options out"
            )
        else:
            request = self.own(y, Request)
        functions = _signable(key, request)
        # The share comes first, so that a failure in making it uses nothing up.
        share = Share._of(key, request, functions)
        rules.admit_request(self.ledger, key, request, functions, policy, keep=True)
        return share

    def combine(self, shares: Iterable[Share]) -> Key:
        listed = _listed(shares, Share)
        if not listed:
            raise pfe.MismatchError("there are no shares to combine")
        return combined([self.own(share, Share) for share in listed])

    @override
    def restore(self, reader: plugin.Reader, progress: plugin.Progress = None) -> Any:
        cls = _BEFORE_ROSTER.get(reader.header.text("kind"))
        return cls.read(reader) if cls else super().restore(reader, progress)

    @override
    def describe(self, header: plugin.Header) -> Iterator[tuple[str, str]]:
        """Yields the names and values that `pfe inspect` shows of one of its files."""
        if header.text("kind") in _BEFORE_ROSTER:
            yield from plugin.show_fields(header, ("width", "name"))
            if "columns" in header:
                yield "columns", ", ".join(header.texts("columns"))
            return
        for name, shown in super().describe(header):
            if name == "signers":
                bits = "".join(f"{byte:08b}" for byte in header.raw(name))
                shown = ", ".join(str(i) for i, bit in enumerate(bits) if bit == "1")
            elif name == "model":
                shown = "yes, with its encoder"
            elif name in ("candidates", "spread-left"):
                shown = f"{header.real(name):.2g}"
            elif name == "all-columns" or (name == "ids" and header.raw(name)):
                shown = ", ".join(header.texts(name))
            yield name, shown
