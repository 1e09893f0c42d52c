"""`dmcfe`: the clients make their own keys, and each function key together."""

from collections.abc import Iterable, Iterator
from typing import Any, Never, NoReturn

from typing_extensions import override

import pfe_framework as pfe
from pfe_framework import plugin

from ..parties.names import MAX_NAME, described, is_name, listed
from . import rules
from .batches import Ciphertext, Key
from .cards import Card, Secret
from .clients import SEED_BYTES, check_width
from .construction import Dmcfe
from .family import MultiClient
from .names import one_client, to_bytes
from .requests import Request
from .roster import Roster, RosterKey
from .scheme import ClientsScheme, Scope
from .shares import Share, combined
from .weights import Weights

_BEFORE_ROSTER = {cls.kind: cls for cls in (Card, Secret)}


class Decentralised(MultiClient):
    kinds = Roster, RosterKey, Request, Share, Key, Ciphertext


def _signable(key: RosterKey, request: Request) -> Weights:
    """Returns a request's weights, and refuses a client that is not among its signers."""
    functions = request._functions(key.roster)
    if key.client not in request._terms.signers():
        who = one_client(key.client, key.roster._names)
        raise pfe.InputError(f"{who} is not among the request's signers")
    return functions


class DecentralisedScheme(ClientsScheme):
    """The scheme "dmcfe": sums and scores over several clients' rows, with no authority.

    - Once: each client calls `join` and publishes its card. Anyone collects the cards with
      `roster`. Each client then calls `client_key`.
    - For each round of data: each client calls `encrypt`.
    - For each function: the analyst sends out a `request`, and each client approves it with
      `share`. The analyst calls `combine` to get the key, and then `decrypt`.

    Rosters, client keys, ciphertexts, requests, shares and keys all have `fingerprint` (the
    roster's 32-byte identifier) and `clients` (their number).

    Keys need no preparation, so `prepare` returns a key as it is.

    The scheme builds on work by Chotard et al. Our extensions, such as scopes, signers and rows of
    several columns, rest on our own security arguments, which nobody has reviewed.
    """

    def __init__(self, group: pfe.PairingGroup, ledger: object = None) -> None:
        super().__init__(Dmcfe, Decentralised(plugin.choose_ledger(ledger)), group)

    # No argument has the type Never, so a type checker refuses calls of these two as well.
    @override
    def setup(self, *arguments: Never, **options: Never) -> NoReturn:  # type: ignore[override]
        """There is no master key: see `join`."""
        raise pfe.InputError(
            "dmcfe has no setup: each client calls join, and roster collects their cards"
        )

    def keygen(self, *arguments: Never, **options: Never) -> NoReturn:
        """There is no master key: see `share`."""
        raise pfe.InputError(
            "dmcfe has no keygen: each signer calls share, and combine turns the shares into the "
            "key"
        )

    def join(
        self,
        width: int,
        *,
        name: str = "",
        columns: Iterable[str] | None = None,
        rng: pfe.SeededRng | pfe.SystemRng | None = None,
    ) -> Secret:
        """Makes a new client's secret. Each client calls this once.

        Args:
            width: The number of columns in this client's rows.
            name: A public name by which the other clients know this one.
            columns: Public names for the columns. `encrypt` then picks a data frame's columns by
                name, and the client refuses a request that names them differently. If all clients
                name their columns, `request` picks by name too.
            rng: Leave this out to use the operating system's randomness. A `SeededRng` is for tests
                only.

        Returns:
            The secret, which the client keeps. Its `card` is public, and goes to whoever makes the
                roster. Both have `width`, `name` and `columns`, and the card has a 32-byte public
                `key`.
        """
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
        """Makes the public list of clients from their cards.

        Someone who swaps or invents cards can read the clients' rows. So before encrypting, each
        client must compare the roster's `fingerprint` with the other clients over another channel.

        Args:
            cards: The cards of two or more clients. Clients are numbered from 0 in this order. No
                two may have names that look alike.
            title: A public name for the group.
            min_clients: The least number of clients in a sum, from 3 up, which every signer then
                enforces. The fingerprint covers it.

        Returns:
            The roster. It has `title`, `cards`, `widths`, `names` and `min_clients`, and `columns`
                if every card names its columns.
        """
        least = None if min_clients is None else plugin.whole_number(min_clients, "min_clients")
        given = listed(cards, Card, Card.kind, self.name)
        roster = Roster._of(self.group, given, to_bytes(title, "a title"), least)
        roster._check_cards()
        return roster

    def client_key(
        self, secret: Secret, roster: Roster, *, fingerprint: bytes | str | None = None
    ) -> RosterKey:
        """Makes the key with which a client encrypts rows and approves requests, and enrols it.

        Args:
            secret: The client's secret, from `join`.
            roster: A roster that includes this client's card.
            fingerprint: The roster's fingerprint, in bytes or hex, as the other clients told it to
                you by another channel. This is required. Taking it from your own copy checks
                nothing.

        Returns:
            The client's key, which must stay secret. It has `client` (the client's number),
                `width`, `columns` and `roster`.

        Raises:
            MismatchError: The roster has another fingerprint, or lacks this client's card.
        """
        if not isinstance(secret, Secret):
            raise pfe.MismatchError(f"expected the secret from join, not {described(secret)}")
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
        columns: Iterable[str] | None = None,
        ids: Iterable[str] | None = None,
        encoded_by: bytes | None = None,
        encoder: "pfe.Encoder | None" = None,
        disclosure: "pfe.Disclosure | None" = None,
    ) -> Request:
        """Describes a function for the clients to approve. This needs no secret.

        Args:
            roster: The roster.
            y: The function to compute. `Sum()` adds the clients' rows column by column, and
                `Sum(w)` gives each client one weight. A vector of weights for all clients' columns,
                end to end, gives one score for each id. A table of k such vectors gives k scores.
            scope: The name of this round of data, such as "2027-01". This is required. A key
                decrypts only the rows of its own scope. `""` gives a lasting key, for all rows that
                have no scope.
            signers: The numbers of the clients who must approve: two or more, including every
                client with a nonzero weight. The default is the whole roster.
            scale: Multiply the weights by this and round them. Needed if they are not whole
                numbers.
            columns: Names for the weights' columns.
            ids: A name for each function of a batch.
            encoded_by: The fingerprint of an `Encoder`. Models and encoders set this for you.
            encoder: A model's `Encoder`, for the signers to check. Models set this for you.
            disclosure: A model's `Disclosure`, for the signers to read. Models set this for you.

        Returns:
            A public request to send to each signer. It holds up to 2²⁶ weights. It has `scope`,
                `form` ("columns" for a `Sum`, otherwise "total"), `signers`, `weights`, `scale`,
                `columns`, `ids`, `encoded_by`, `encoder` and `disclosure`. `support(roster)` gives
                the clients with a nonzero weight.
        """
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
        """Raises the error that `share` would raise for this request, if any.

        It makes no share, and records nothing in the ledger. The arguments are those of `share`.
        """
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
        columns: Iterable[str] | None = None,
        ids: Iterable[str] | None = None,
        encoded_by: bytes | None = None,
        allow_more: bool = False,
        allow_disclosure: bool = False,
        min_clients: int | None = None,
    ) -> Share:
        """Approves a request, and returns this client's share of the key.

        By default it approves a sum of three or more clients with equal weights, or a fitted model
        whose keys keep this client's noise. It refuses everything else.

        Args:
            client: The client's key, from `client_key`.
            y: The request. You may instead give the function itself, with the options of `request`.
            scope: As for `request`, if `y` is not a request.
            signers: As for `request`, if `y` is not a request.
            scale: As for `request`, if `y` is not a request.
            columns: As for `request`, if `y` is not a request.
            ids: As for `request`, if `y` is not a request.
            encoded_by: As for `request`, if `y` is not a request.
            allow_more: Allow a second function in this scope. This is refused by default, because
                subtracting two results can reveal one client's values. A batch counts as one
                function.
            allow_disclosure: Approve even a function that could show this client's values. Read the
                request's `weights` first. It includes `allow_more`.
            min_clients: Refuse a function that gives a nonzero weight to fewer clients than this.
                The default is 3 for a `Sum`. It cannot lower a number that the roster fixes.

        Returns:
            The share, to send to the analyst. It has `client` and `elements()`, and the attributes
                of a request, with this client's `weights` only.

        Raises:
            PolicyError: The client has already approved another function or other signers in this
                scope, the key could show a client's values, or the ledger does not know the client
                or cannot be used. A refused call records nothing.
            MismatchError: The request is for another roster, or names the client's columns
                differently.
        """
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
        """Makes the key from the signers' shares.

        Args:
            shares: One share from each signer of the same request, in any order.

        Returns:
            The key for `decrypt`. It also has `scope`, `form`, `weights`, `support` (the clients
                with a nonzero weight) and `outputs` (the width of a `Sum`).

        Raises:
            MismatchError: A share is missing, is given twice, or belongs to another request.
        """
        given = listed(shares, Share, Share.kind, self.name)
        if not given:
            raise pfe.MismatchError("there are no shares to combine")
        return combined([self.own(share, Share) for share in given])

    @override
    def restore(self, reader: plugin.Reader, progress: plugin.Progress = None) -> Any:
        """Reads one of this scheme's objects from a file. `load` and `loads` call this for you."""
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
