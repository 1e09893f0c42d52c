"""What the core needs to know of these schemes."""

import functools
import operator
from collections.abc import Callable, Mapping, Sequence
from typing import cast

import numpy as np
from typing_extensions import override

import pfe_framework as pfe
from pfe_framework import plugin
from pfe_framework.plugin import Attributes, Fresh, Integers, Parts, Setup, Tile

from . import rules
from .batches import Ciphertext, Key
from .clients import ClientKey, Clients, MasterKey, clients_of, widest
from .construction import FAMILY, Mcfe
from .joining import joined
from .names import stated_scope, to_bytes
from .weights import Weights, are_places, to_weights

_POLICY = "allow_more", "allow_disclosure", "min_clients"


def _number(attributes: Attributes, name: str, least: int, most: int) -> int:
    data = attributes.get(name, b"")
    number = int.from_bytes(data)
    if len(data) != 8 or not least <= number <= most:
        raise plugin.damaged(f"its header has no valid {name}")
    return number


def _places(attributes: Attributes) -> Integers:
    """Returns the places of the clients whose rows are joined."""
    return plugin.unpack_integers(attributes["joined"], -1, 3)


class MultiClient(plugin.Family[Mcfe, Weights, ClientKey]):
    name = FAMILY
    parameters: type[Clients] = Clients
    master_key = MasterKey
    kinds: Sequence[type[plugin.Member]] = MasterKey, ClientKey, Key, Ciphertext
    encrypts_with = (ClientKey,)
    binds_ids = joins = True
    attributes = "client", "width", "scope", "outputs", "joined", "gaps"
    function_fields = "listed", "names"

    def __init__(self, ledger: plugin.Ledger) -> None:
        self.ledger = ledger

    @override
    def functions(
        self, setup: Setup, given: object, scale: plugin.Scale
    ) -> plugin.Functions[Weights]:
        return to_weights(setup, given, scale)

    @override
    def scaled_part(self, given: object) -> tuple[str, object] | None:
        return None if isinstance(given, pfe.Sum) else ("y", given)  # a Sum of zeros is refused

    @override
    def read_functions(self, setup: Setup, reader: plugin.Reader) -> Weights:
        return Weights.read(setup, reader)

    @override
    def encrypter(self, key: plugin.Member) -> ClientKey:
        return cast(ClientKey, key)._used_with(self.ledger)

    @override
    def new_attributes(
        self, kind: type[plugin.Items], maker: plugin.Member, options: Mapping[str, object]
    ) -> Attributes:
        known = ("scope",) if isinstance(maker, ClientKey) else ("scope", "encoder", *_POLICY)
        super().new_attributes(kind, maker, {k: v for k, v in options.items() if k not in known})
        if not isinstance(maker, ClientKey):
            return {"scope": stated_scope(options.get("scope"))}
        scope = to_bytes(options.get("scope", ""), "a scope")
        return {
            "scope": scope,
            "client": maker.client.to_bytes(8),
            "width": maker.width.to_bytes(8),
        }

    @override
    def shape(
        self, kind: type[plugin.Items], setup: Setup, attributes: Attributes
    ) -> tuple[int, plugin.PartSizes]:
        names, clients = set(attributes), clients_of(setup)
        m = _number(attributes, "outputs", 1, widest(setup)) if "outputs" in names else None
        if issubclass(kind, pfe.Key):
            if names - {"outputs"} == {"scope"}:
                return m or clients.n, [("scalar", 2 * (m or 1))]
        elif names == {"scope", "client", "width"}:
            _number(attributes, "client", 0, clients.count - 1)
            width = _number(attributes, "width", 1, widest(setup))
            return width, [("g1", width)]
        elif names - {"outputs", "gaps"} == {"scope", "joined"}:
            places = None if len(attributes["joined"]) % 24 else _places(attributes)
            if places is not None and (not len(places) or are_places(places, setup)):
                sizes: plugin.PartSizes = [("g1", int(places[:, 2].sum()) or 1)]
                gaps: plugin.PartSizes = [("scalar", len(places))] if "gaps" in names else []
                return m or clients.n, [*sizes, *gaps]
        raise plugin.damaged(f"its header's fields are not those of a {kind.kind}")

    @override
    def admit_rows(self, key: ClientKey, rows: plugin.Plaintexts) -> None:
        rules.admit_rows(self.ledger, key, rows)

    @override
    def ids_needed_by(self, key: ClientKey) -> str:
        return f"client {key.client}"

    @override
    def command_options(self, *, allow_disclosure: bool) -> dict[str, object]:
        return {"allow_disclosure": allow_disclosure}

    @override
    def function_guard(
        self, master: pfe.MasterKey, options: Mapping[str, object]
    ) -> Callable[[Weights, Attributes], None]:
        policy = rules.Policy.check(*map(options.get, _POLICY))
        encoder = options.get("encoder")
        is_model = encoder is not None and isinstance(encoder, pfe.Encoder)
        own = cast(MasterKey, master)
        return rules.AuthorityGuard(self.ledger, own, policy, is_model=is_model).admit

    @override
    def keygen(
        self,
        construction: Mcfe,
        master: pfe.MasterKey,
        functions: Weights,
        attributes: Attributes,
        fresh: Fresh,
    ) -> Parts:
        assert isinstance(master, MasterKey)
        parts = (
            functions.part(master._client_key(int(place[0])), place, attributes["scope"])
            for place in functions.support()
        )
        zero = construction.G.zeros(len(functions.weights), 2 * (functions.outputs or 1))
        return (functools.reduce(operator.add, parts, zero),)  # D = Σ Pᵢ

    @override
    def encrypt(
        self, construction: Mcfe, key: ClientKey, rows: plugin.Plaintexts, fresh: Fresh
    ) -> Parts:
        scope, x = rows.attributes["scope"], construction.G.scalars(rows.vectors[0])
        U = construction.points(key.fingerprint, scope, rows.ids or ())
        return (construction.encrypt(key._secret_in(scope), U, x),)

    @override
    def check_joinable(self, keys: pfe.Key, batch: pfe.Ciphertext) -> None:
        cast(Key, keys)._check_source(cast(Ciphertext, batch))

    @override
    def join(
        self, keys: pfe.Key, batches: Sequence[pfe.Ciphertext], *, masking: bool
    ) -> Ciphertext:
        return joined(cast(Key, keys), cast(Sequence[Ciphertext], batches), masking=masking)

    @override
    def decrypt(self, construction: Mcfe, tile: Tile[Weights]) -> plugin.Logarithm:
        assert tile.function is not None
        (D,), C, function = tile.key, tile.ciphertext[0], tile.function
        places, scope = _places(tile.attributes), tile.attributes["scope"]
        U = construction.points(clients_of(tile.setup).id, scope, tile.ids or ())[:, None]
        weights = function.weights[..., function.columns_of(places)]
        if function.outputs:
            C = C.reshape(len(C), len(places), function.outputs).T[:, None]
            return plugin.Logarithm(construction.decrypt(D, C, U, weights))
        terms = C[..., None, : weights.shape[-1]]
        return plugin.Logarithm(construction.decrypt(D, terms, U, weights)[..., 0])

    @override
    def absent(self, tile: Tile[Weights]) -> plugin.Flags | None:
        if "gaps" not in tile.attributes:
            return None
        assert tile.function is not None
        gaps = tile.ciphertext[1].group.is_identity(tile.ciphertext[1])
        return np.asarray((gaps & tile.function.uses(_places(tile.attributes))).any(-1))
