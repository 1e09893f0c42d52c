"""A third family, from public names alone: each client encrypts its own columns of a row.

After Chotard, Dufour Sans, Gay, Phan and Pointcheval, ASIACRYPT 2018. It is here to show that a
family needs no change to the core, and is not for use.
"""

import hashlib
import itertools
from dataclasses import dataclass, replace

import numpy as np

import pfe_framework as pfe
from pfe_framework import plugin
from pfe_framework.stream import Rows

PFE_INTERFACE = 1
DOMAIN = b"PFE-TEST-CLIENTS"


@dataclass(frozen=True)
class Widths(plugin.Parameters):
    widths: tuple[int, ...]

    @classmethod
    def check(cls, given):
        if not given or min(given) < 1:
            raise pfe.InputError("each client needs a width of 1 or more")
        return cls(sum(given), tuple(given))

    @classmethod
    def parse(cls, text):
        return [plugin.Parameters.parse(width) for width in text.split(",")]

    @classmethod
    def length_for(cls, widths):
        return ",".join(map(str, widths))

    @classmethod
    def read(cls, header):
        return cls.check(cls.parse(header.text("widths")))

    def header_fields(self):
        return {"n": self.n, "widths": ",".join(map(str, self.widths))}

    def columns_of(self, client):
        return slice(sum(self.widths[:client]), sum(self.widths[: client + 1]))


@dataclass(frozen=True, eq=False, repr=False)
class ClientKey(plugin.Member):
    client: int
    seed: bytes
    kind, fields = "client-key", ("client",)
    secret = irreplaceable = True

    @property
    def n(self):
        return self.setup.parameters.widths[self.client]

    def header_fields(self):
        return {**super().header_fields(), "client": self.client}

    def write_body(self, writer):
        writer.write(self.seed)
        return 1

    @classmethod
    def read(cls, reader, setup):
        return cls(setup, reader.header.integer("client"), reader.read(32))


def client_key(master, client):
    return ClientKey(
        master.setup, client, hashlib.sha256(master.expanded() + bytes([client])).digest()
    )


class Clients(plugin.Construction):
    name, summary = "clients", "Several clients encrypt the columns of one row"

    def layout(self):
        return plugin.Layout(key=[("scalar", 2)], ciphertext=[("g1", self.n)])

    def setup(self, draw):
        return self.G.encode(draw.scalars(1))

    def secret(self, key, scope):
        return self.G.random(pfe.SeededRng(key.seed + scope), (key.n, 2))

    def points(self, ids, scope):
        messages = [repr((scope, name, b)).encode() for name in ids for b in (0, 1)]
        return self.G.hash_to_g1(messages, DOMAIN).reshape(len(ids), 2)

    def keygen(self, secrets, y):
        return (y @ self.G.join(*(S.T for S in secrets)).T,)  # D = y·S

    def encrypt(self, S, U, x):
        return (self.G.lift("g1", x) + S[:, 0] * U[:, :1] + S[:, 1] * U[:, 1:],)  # [x]₁ + U·Sᵀ

    def decrypt(self, D, C, U, y):
        V = y.dot(C) - D[..., :1] * U[..., :1] - D[..., 1:] * U[..., 1:]  # C·y − U·Dᵀ
        return plugin.Logarithm(self.G.pair((V, self.G.generator("g2")[None])))


class MultiClient(plugin.VectorFamily):
    name = "toy-clients"
    parameters = Widths
    kinds = pfe.MasterKey, ClientKey, pfe.Key, pfe.Ciphertext
    encrypts_with = (ClientKey,)
    binds_ids = joins = True
    attributes = "client", "scope"

    def __init__(self, ledger):
        self.ledger = ledger

    def new_attributes(self, kind, maker, options):
        client = {"client": maker.client.to_bytes(8)} if kind is pfe.Ciphertext else {}
        return {**client, "scope": options.get("scope", "all").encode()}

    def shape(self, kind, setup, attributes):
        if "client" not in attributes:  # keys, and rows that are joined
            return super().shape(kind, setup, attributes)
        width = setup.parameters.widths[int.from_bytes(attributes["client"])]
        return width, [("g1", width)]

    def admit_rows(self, key, rows):
        for name, row in zip(rows.ids, rows.vectors[0].tolist(), strict=True):
            if self.ledger.setdefault((key.seed, rows.attributes["scope"], name), row) != row:
                raise pfe.InputError(f"client {key.client} has already encrypted {name!r}")

    def keygen(self, construction, master, functions, attributes, fresh):
        keys = (client_key(master, i) for i in range(len(master.setup.parameters.widths)))
        secrets = [construction.secret(key, attributes["scope"]) for key in keys]
        return construction.keygen(secrets, construction.G.scalars(functions.weights))

    def encrypt(self, construction, key, rows, fresh):
        scope, x = rows.attributes["scope"], construction.G.scalars(rows.vectors[0])
        U = construction.points(rows.ids, scope)
        return construction.encrypt(construction.secret(key, scope), U, x)

    def decrypt(self, construction, tile):
        U = construction.points(tile.ids, tile.attributes["scope"])[:, None]
        return construction.decrypt(*tile.key, *tile.ciphertext, U, tile.function)

    def join(self, keys, batches, *, masking):
        if any(
            b.description.attributes["scope"] != keys.description.attributes["scope"]
            for b in batches
        ):
            raise pfe.MismatchError("the keys and the rows are of different scopes")
        return joined(batches)


def joined(batches):
    """Rows follow the ids of the first batch."""
    first, widths = batches[0], batches[0].setup.parameters
    clients = [batch.description.attributes.get("client") for batch in batches]
    if clients == [None]:
        return first
    if sorted(clients) != [i.to_bytes(8) for i in range(len(widths.widths))]:
        raise pfe.MismatchError("decryption needs one batch from each client")
    G = first.setup.construction.G
    C = G.empty("g1", (len(first.ids), widths.n))
    for (client, batch), (row, name) in itertools.product(
        zip(map(int.from_bytes, clients), batches, strict=True), enumerate(first.ids)
    ):
        if name not in batch.ids:
            raise pfe.MismatchError(f"client {client} has no row {name!r}")
        G.fill(C[row, widths.columns_of(client)], batch.parts[0][batch.ids.index(name)])
    attributes = {"scope": first.description.attributes["scope"]}
    description = replace(first.description, n=widths.n, columns=None, attributes=attributes)
    return first.derived(description, (C,), first.ids)


class ClientsTrial(plugin.Trial):
    """Two clients share the columns, and each row gets an id of its own."""

    names = itertools.count()

    def parameters(self):
        return [width for width in (self.n // 2, self.n - self.n // 2) if width]

    def new_encrypters(self):
        return tuple(client_key(self.master, i) for i in range(len(self.parameters())))

    def encrypt(self, x, *, ids=None, columns=None, **options):
        x = np.array(x, dtype=object)
        if x.shape[-1] != self.n:
            raise pfe.ShapeError(f"x must have the length {self.n}, not {x.shape[-1]}")
        ids = ids or [str(next(self.names)) for _ in range(len(x) if x.ndim > 1 else 1)]
        columns_of = self.master.setup.parameters.columns_of
        rows = joined(
            [
                self.scheme.encrypt(key, x[..., columns_of(key.client)], ids=ids, **options)
                for key in self.encrypters
            ]
        )
        description = replace(rows.description, columns=columns and tuple(columns))
        return rows.derived(description, rows.parts, rows.ids)


class MultiClientScheme(plugin.FunctionalScheme):
    def client_key(self, master, client):
        return client_key(self.own(master, pfe.MasterKey), client)

    def keygen(self, master, y, *, ids=None, **options):
        return self.make_keys(master, Rows(y, ids=ids), **options)

    def encrypt(self, key, x, *, ids=None, **options):
        return self.make_ciphertexts(key, Rows(x, ids=ids), **options)

    def trial(self, n, rng=None):
        return ClientsTrial(self, n, rng)


@plugin.hookimpl
def pfe_register_schemes():
    def create(curve, get_group, ledger=None):
        family = MultiClient({} if ledger is None else ledger)
        return MultiClientScheme(Clients, family, get_group())

    return [
        plugin.SchemePlugin(Clients.name, MultiClient.name, Clients.summary, ("bls12-381",), create)
    ]
