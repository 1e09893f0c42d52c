"""A setup's clients, the key of each, and the authority's master key."""

import hmac
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar, Self

import numpy as np
from typing_extensions import override

import pfe_framework as pfe
from pfe_framework import plugin
from pfe_framework.plugin import Array, Header, HeaderValue, Integers, Reader, Setup, Writer

from ..parties.hashing import DIGEST_BYTES, mac
from .construction import MAX_COLUMNS, Mcfe

MAX_CLIENTS = 1 << 16
MAX_WIDTH = 1 << 20
SEED_BYTES = 32
SHORT_ID_BYTES = 16


def check_width(width: object, name: str = "a width") -> int:
    number = plugin.whole_number(width, name)
    if number > MAX_WIDTH:
        raise pfe.InputError(
            f"{name} is at most {MAX_WIDTH:,}, not {number:,}; split a long vector into several "
            "rows, each with its own id"
        )
    return number


def read_number(header: Header, name: str, least: int, most: int) -> int:
    number = header.integer(name)
    if not least <= number <= most:
        raise plugin.damaged(f"its field {name} is out of range")
    return number


def read_names(header: Header, field: str, count: int | None = None) -> tuple[str, ...] | None:
    names = header.texts(field) if field in header else None
    if names is not None and count not in (None, len(names)):
        raise plugin.damaged(f"it has the wrong number of {field}")
    return names


@dataclass(frozen=True)
class Clients(plugin.Parameters):
    """A setup's parameters. `n` counts all columns; files have that, and not each width."""

    count: int
    id: bytes = b""
    places: Integers | None = field(default=None, compare=False, repr=False)
    """A row (number, first column, width) for each client. Master keys and rosters have it."""

    @classmethod
    @override
    def check(cls, given: object) -> Self:
        if isinstance(given, str | bytes | set | dict) or not isinstance(given, Iterable):
            raise pfe.InputError("setup takes a list with each client's width, such as [3, 3, 3]")
        listed = list(given)
        if not 1 <= len(listed) <= MAX_CLIENTS:
            raise pfe.InputError(f"there must be 1 to {MAX_CLIENTS:,} clients, not {len(listed):,}")
        widths = np.array([check_width(w, f"client {i}'s width") for i, w in enumerate(listed)])
        n = int(widths.sum())
        if n > MAX_COLUMNS:
            raise pfe.InputError(
                f"the widths add up to {n:,}, and the limit is {MAX_COLUMNS:,}; split long "
                "vectors into several rows, each with its own id"
            )
        places = np.column_stack([np.arange(len(widths)), widths.cumsum() - widths, widths])
        places.flags.writeable = False
        return cls(n, len(widths), places=places)

    @classmethod
    @override
    def parse(cls, text: str) -> object:
        try:
            return [int(width) for width in text.split(",")]
        except ValueError:
            raise pfe.InputError(
                f"--length takes each client's width, such as 3,3,3, not {text!r}"
            ) from None

    @classmethod
    @override
    def length_for(cls, widths: Sequence[int]) -> str:
        return ",".join(map(str, widths))

    @classmethod
    @override
    def read(cls, header: Header) -> Self:
        count = read_number(header, "clients", 1, MAX_CLIENTS)
        n, whole = read_number(header, "n", count, MAX_COLUMNS), header.raw("id", DIGEST_BYTES)
        if header.raw("setup") != whole[:SHORT_ID_BYTES]:
            raise plugin.damaged("its two setup identifiers differ")
        return cls(n, count, whole)

    @override
    def columns(self, given: object) -> tuple[str, ...] | None:
        """Takes a list for each client; or all names, end to end; or one list that all share."""
        if isinstance(given, str | bytes) or not isinstance(given, Iterable):
            return super().columns(given)
        assert self.places is not None
        listed, widths = list(given), self.places[:, 2].tolist()
        if not all(isinstance(name, str) for name in listed):
            if len(listed) != self.count:
                raise pfe.ShapeError(
                    f"expected the columns of {self.count} clients, not {len(listed)}"
                )
        elif {*widths} == {len(listed)}:
            listed = [listed] * self.count
        else:
            names = plugin.check_names(listed, self.n, "columns") or ()
            listed = [names[start : start + width] for _, start, width in self.places.tolist()]
        each = zip(listed, widths, strict=True)
        return tuple(
            name
            for own, width in each
            for name in plugin.check_columns(() if own is None else own, width) or ()
        )

    @override
    def header_fields(self) -> dict[str, HeaderValue]:
        return {"n": self.n, "clients": self.count, "id": self.id}

    def setup(self, construction: plugin.Construction[object], whole_id: bytes) -> Setup:
        return Setup(construction, replace(self, id=whole_id), whole_id[:SHORT_ID_BYTES])


def clients_of(setup: Setup) -> Clients:
    assert isinstance(setup.parameters, Clients)
    return setup.parameters


def places_of(setup: Setup) -> Integers:
    places = clients_of(setup).places
    assert places is not None
    return places


def construction_of(setup: Setup) -> Mcfe:
    construction: object = setup.construction
    assert isinstance(construction, Mcfe)
    return construction


class OfClients(plugin.Member):
    """What all objects of these schemes tell."""

    @property
    def fingerprint(self) -> bytes:
        """The 32-byte identifier of the setup or roster."""
        return clients_of(self.setup).id

    @property
    def clients(self) -> int:
        """The number of clients in the setup or roster."""
        return clients_of(self.setup).count


@dataclass(frozen=True, eq=False, repr=False)
class ClientKey(OfClients, plugin.Named):
    """The key with which one client encrypts. It can also decrypt all of that client's rows."""

    client: int
    """The client's number, from 0."""
    width: int
    """The number of columns in the client's rows."""
    _seed: bytes
    _ledger: list[plugin.Ledger] = field(default_factory=list, kw_only=True)
    """The ledger of the scheme that last made or used the key, if any has. It is not stored."""
    kind, scale = "client-key", None
    fields: ClassVar[tuple[str, ...]] = "client", "width"
    secret = irreplaceable = True

    @property
    @override
    def n(self) -> int:
        return self.width

    def _secret_in(self, scope: bytes) -> Array:
        """Returns Sᵢ, the client's secret in one scope."""
        return construction_of(self.setup).secret(self._seed, self.fingerprint, scope, self.width)

    def _used_with(self, ledger: plugin.Ledger) -> Self:
        """Keeps a call that makes its own scheme, as Dask's do, from turning to another ledger."""
        self._ledger[:] = [ledger]
        return self

    @override
    def derived_secret(self, purpose: str) -> bytes:
        return mac(self._seed, "pfe/1/derived", purpose)

    def _has_other_encoder(self, entries: plugin.Entries, fingerprint: bytes, own: bytes) -> bool:
        """Records an encoder's digest, and returns whether another one has had its fingerprint."""
        slot = mac(self._seed, "pfe/1/ledger/encoder", self.fingerprint, fingerprint)
        entries.add([(slot, own)])
        return entries.find([slot])[slot] != {own}

    @override
    def admit_encoder(self, fingerprint: bytes, content: bytes) -> None:
        with plugin.choose_ledger(self.scheme_options().get("ledger")).transaction() as entries:
            if self._has_other_encoder(entries, fingerprint, content):
                raise pfe.PolicyError(
                    "this encoder differs from another with its fingerprint that this client has "
                    "used or approved, so one of them has been altered; get it again from its maker"
                )

    @override
    def scheme_options(self) -> dict[str, object]:
        return {"ledger": self._ledger[0]} if self._ledger else {}

    @override
    def _summary(self) -> str:
        return f"key of client {self.client}"

    @override
    def header_fields(self) -> dict[str, HeaderValue]:
        return {**super().header_fields(), "client": self.client, "width": self.width}

    @override
    def write_body(self, writer: Writer) -> int:
        writer.write(self._seed)
        return 1

    @classmethod
    @override
    def read(cls, reader: Reader, setup: Setup) -> Self:
        client, width = read_client(reader.header, setup)
        return cls(setup, client, width, reader.read(SEED_BYTES))


def widest(setup: Setup) -> int:
    """Returns the largest width that a client of this setup can have."""
    clients = clients_of(setup)
    return min(clients.n - clients.count + 1, MAX_WIDTH)


def read_client(header: Header, setup: Setup) -> tuple[int, int]:
    """Reads a client's number and width."""
    client = read_number(header, "client", 0, clients_of(setup).count - 1)
    return client, read_number(header, "width", 1, widest(setup))


@dataclass(frozen=True, eq=False, repr=False)
class MasterKey(OfClients, pfe.MasterKey):
    """Makes clients' keys and function keys, and so can read every row."""

    @classmethod
    @override
    def from_seed(
        cls, construction: plugin.Construction[object], parameters: plugin.Parameters, seed: bytes
    ) -> Self:
        assert isinstance(parameters, Clients)
        assert parameters.places is not None
        whole = mac(seed, "pfe/1/mcfe/id", construction.G.curve.name, parameters.places[:, 2])
        return cls(parameters.setup(construction, whole), seed)

    @property
    def widths(self) -> tuple[int, ...]:
        """The number of columns of each client."""
        return tuple(places_of(self.setup)[:, 2].tolist())

    def _client_key(self, client: int) -> ClientKey:
        seed = mac(self._seed, "pfe/1/mcfe/client", self.fingerprint, client)  # kᵢ
        _, start, width = places_of(self.setup)[client].tolist()
        columns = self.columns and self.columns[start : start + width]
        return ClientKey(self.setup, client, width, seed, columns=columns)

    @override
    def write_body(self, writer: Writer) -> int:
        writer.write(self._seed + plugin.pack_integers(places_of(self.setup)[:, 2]))
        return 1

    @classmethod
    @override
    def read(cls, reader: Reader, setup: Setup) -> Self:
        stated, seed = clients_of(setup), reader.read(SEED_BYTES)
        widths = plugin.unpack_integers(reader.read(8 * stated.count), stated.count)
        try:
            master = cls.from_seed(setup.construction, Clients.check(widths), seed)
        except pfe.InputError:
            raise plugin.damaged("its widths are not valid") from None
        if not hmac.compare_digest(master.fingerprint, stated.id) or master.n != stated.n:
            raise plugin.damaged("its seed and widths do not match its setup identifier")
        return master
