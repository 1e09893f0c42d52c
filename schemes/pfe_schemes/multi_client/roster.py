"""The roster of `dmcfe`, and the key of a client who is on one."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Self

from typing_extensions import override

import pfe_framework as pfe
from pfe_framework import plugin
from pfe_framework.plugin import Header, HeaderValue, Reader, Setup, Writer

from ..parties.exchange import KEY_BYTES, is_canonical
from ..parties.hashing import digest, framed
from ..parties.lookalikes import first_lookalikes
from ..parties.names import is_name, mismatch, quoted
from . import masks
from .cards import Card, Secret, stored_columns
from .clients import SEED_BYTES, ClientKey, Clients, OfClients, clients_of, places_of, read_client
from .construction import Dmcfe
from .names import ClientNames, one_client, some_clients
from .objections import LEAST_CLIENTS


def _check_distinct(keys: Iterable[bytes], cards: Sequence[Card]) -> None:
    seen: dict[bytes, int] = {}
    for i, key in enumerate(keys):
        j = seen.setdefault(key, i)
        if j != i:
            who = some_clients([j, i], {j: cards[j].name, i: cards[i].name})
            raise mismatch(f"{who} have the same card; each needs its own", j, i)


def _all_columns(cards: Sequence[Card]) -> tuple[str, ...]:
    """Returns all clients' column names end to end, or none if no client names its columns.

    The names of a client that gives none are empty.
    """
    if not any(card.columns for card in cards):
        return ()
    return tuple(name for card in cards for name in card.columns or ("",) * card.width)


def _read_columns(header: Header, widths: Sequence[int]) -> list[tuple[str, ...] | None]:
    """Returns each client's column names from a header. This reverses `_all_columns`."""
    names = header.texts("all-columns") if "all-columns" in header else ()
    each = ((names[end - w : end], w) for end, w in zip(accumulate(widths), widths, strict=True))
    return [stored_columns(own, width) if any(own) else None for own, width in each]


@dataclass(frozen=True, eq=False, repr=False)
class Roster(OfClients):
    """The public list of clients. All of them must check that they see the same `fingerprint`."""

    title: bytes
    """The group's public name."""
    cards: tuple[Card, ...]
    """The clients' cards, in order."""
    min_clients: int | None = None
    """The least number of clients in a sum, if the roster fixes one."""
    kind, scale = "roster", None
    fields = "title", "names", "all-columns", "min-clients"

    @classmethod
    def _of(
        cls, G: pfe.PairingGroup, cards: Sequence[Card], title: bytes, least: int | None
    ) -> Self:
        if len(cards) < 2:
            raise pfe.InputError(f"a roster needs two or more cards, not {len(cards)}")
        if b"\0" in title:
            raise pfe.InputError("a title cannot hold a zero byte")
        if least is not None and not LEAST_CLIENTS <= least <= len(cards):
            raise pfe.InputError(
                f"a roster's least number of clients in a sum must be {LEAST_CLIENTS} or more, and "
                f"at most its {len(cards)} cards, not {least}"
            )
        clients = Clients.check([card.width for card in cards])
        names = [card.name for card in cards]
        _check_distinct((card.key for card in cards), cards)
        assert clients.places is not None
        # Names enter through the title. With them it starts with a zero byte, unlike any other.
        listed = *names, *_all_columns(cards)
        heading = framed(title, *listed) if any(listed) else title
        keys = b"".join(card.key for card in cards)
        rule = [] if least is None else [least]
        widths = clients.places[:, 2]
        whole = digest("pfe/1/dmcfe/roster", G.curve.name, heading, widths, keys, *rule)
        construction: plugin.Construction[object] = Dmcfe(G, clients.n)  # type: ignore[assignment]
        return cls(clients.setup(construction, whole), title, tuple(cards), least)

    @property
    def widths(self) -> tuple[int, ...]:
        """The number of columns of each client."""
        return tuple(card.width for card in self.cards)

    @plugin.once_property
    def names(self) -> tuple[str, ...]:
        """The name of each client, which is empty if it has none."""
        return tuple(card.name for card in self.cards)

    @plugin.once_property
    def _names(self) -> ClientNames:
        return dict(enumerate(self.names))

    @plugin.once_property
    def columns(self) -> tuple[str, ...] | None:
        """The names of all clients' columns, end to end, if every client has named its own."""
        names = _all_columns(self.cards)
        return names if names and all(names) else None

    def __len__(self) -> int:
        return len(self.cards)

    @plugin.once_property
    def _numbers(self) -> dict[bytes, int]:
        """Each client's number, by its card's key. Forged or repeated cards are refused.

        Any one seed can test them: cards that give it the same Z, or zero, give that to every
        client.
        """
        keys = [card.key for card in self.cards]
        exchanged = masks.exchanges(bytes(SEED_BYTES), dict(enumerate(keys)))
        _check_distinct(exchanged.values(), self.cards)
        return {key: i for i, key in enumerate(keys)}

    @plugin.once_property
    def _lookalikes(self) -> tuple[int, int] | None:
        return first_lookalikes(self.names)

    def _check_cards(self) -> None:
        """Refuses a card that hides nothing, or whose key or name is another's in disguise."""
        self._numbers  # noqa: B018
        if self._lookalikes is not None:
            i, j = self._lookalikes
            raise mismatch(
                f"clients {i} and {j} have the same name, or names that look alike "
                f"({self.names[i]!a} and {self.names[j]!a}); each needs its own",
                i,
                j,
            )

    def _check_fingerprint(self, told: object) -> None:
        """Refuses any fingerprint but this roster's. Takes bytes, or hex in any grouping."""
        if told is None:
            raise pfe.InputError(
                "client_key needs fingerprint=, the roster's fingerprint as the other clients told "
                "it to you by another channel; each of them has it as roster.fingerprint"
            )
        if isinstance(told, bytes | bytearray):
            told = told.hex()
        if not isinstance(told, str):
            raise pfe.InputError(f"a fingerprint is bytes or hex, not {type(told).__name__}")
        if re.sub(r"[\s:-]", "", told).lower() != self.fingerprint.hex():
            raise pfe.MismatchError(
                f"the roster has the fingerprint {self.fingerprint.hex(' ', 2)}, and not the one "
                "given. If that was typed right, in full, a card has been swapped, or this is "
                "another roster: do not use it"
            )

    def _key_of(self, secret: Secret) -> "RosterKey":
        """Returns the key of the client whose card is that of this secret."""
        self._check_cards()
        own = secret.card
        i = self._numbers.get(own.key)
        if i is None:
            who = f" of {quoted(own.name)}" if own.name else ""
            raise pfe.MismatchError(
                f"the roster {self.setup_id.hex()} lacks the card{who} of this secret "
                f"({own.hex()[:16]}); it has been left out, or swapped for another"
            )
        if (self.cards[i].width, self.cards[i].name) != (own.width, own.name):
            raise pfe.MismatchError(
                f"the card of client {i} has been changed: the roster has {self.cards[i]!r}, "
                f"but this secret has {own!r}"
            )
        if self.cards[i].columns != own.columns:
            raise pfe.MismatchError(
                f"the card of {one_client(i, self._names)} has been changed: it names other "
                "columns than this secret"
            )
        return RosterKey(self.setup, i, own.width, secret._data, self, columns=own.columns)

    def _own_fields(self) -> dict[str, HeaderValue]:
        return {
            "title": self.title or None,
            "names": self.names if any(self.names) else None,
            "all-columns": _all_columns(self.cards) or None,
            "min-clients": self.min_clients,
        }

    @override
    def header_fields(self) -> dict[str, HeaderValue]:
        return {**super().header_fields(), **self._own_fields()}

    @override
    def write_body(self, writer: Writer) -> int:
        writer.write(plugin.pack_integers(places_of(self.setup)[:, 2]))
        writer.write(b"".join(card.key for card in self.cards))
        return 1

    @classmethod
    @override
    def read(cls, reader: Reader, setup: Setup) -> Self:
        header = reader.header
        count = clients_of(setup).count
        names = header.texts("names") if "names" in header else ("",) * count
        widths = plugin.unpack_integers(reader.read(8 * count), count).tolist()
        data = reader.read(KEY_BYTES * count)
        keys = [data[start : start + KEY_BYTES] for start in range(0, len(data), KEY_BYTES)]
        if len(names) != count or not all([*map(is_name, names), *map(is_canonical, keys)]):
            raise plugin.damaged("its roster's names or cards are not valid")
        cards = list(map(Card, keys, widths, names, _read_columns(header, widths)))
        try:
            title = header.raw("title") if "title" in header else b""
            least = header.integer("min-clients") if "min-clients" in header else None
            roster = cls._of(setup.construction.G, cards, title, least)
        except (pfe.InputError, pfe.MismatchError) as error:
            raise plugin.damaged(str(error)) from None
        if roster.setup.parameters != setup.parameters:
            raise plugin.damaged("its roster does not match its fingerprint")
        return roster

    @override
    def _summary(self) -> str:
        return f"roster of {len(self)} clients"


@dataclass(frozen=True, eq=False, repr=False)
class RosterKey(ClientKey):
    """The key with which one client encrypts and makes shares. It can also decrypt its rows."""

    roster: Roster
    """The roster that the client belongs to."""
    fields = *ClientKey.fields, *Roster.fields

    def _links(self, signers: Sequence[int]) -> dict[int, bytes]:
        """Returns Lᵢⱼ, for each other signer j."""
        cards = {j: self.roster.cards[j].key for j in signers if j != self.client}
        return masks.links(self._seed, self.fingerprint, self.client, cards)

    @override
    def header_fields(self) -> dict[str, HeaderValue]:
        return {**super().header_fields(), **self.roster._own_fields()}

    @override
    def write_body(self, writer: Writer) -> int:
        super().write_body(writer)
        return self.roster.write_body(writer)

    @classmethod
    @override
    def read(cls, reader: Reader, setup: Setup) -> Self:
        client, width = read_client(reader.header, setup)
        seed = reader.read(SEED_BYTES)
        roster = Roster.read(reader, setup)
        card = roster.cards[client]
        if card.key != masks.card_of(seed) or card.width != width:
            raise plugin.damaged(f"its seed is not that of client {client} of its roster")
        return cls(roster.setup, client, width, seed, roster, columns=card.columns)
