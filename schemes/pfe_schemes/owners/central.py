"""`mcfe`: an authority makes the clients' keys and the function keys."""

from typing import Any

from typing_extensions import override

import pfe_framework as pfe
from pfe_framework import plugin
from pfe_framework.stream import Rows

from .clients import ClientKey, MasterKey
from .construction import Mcfe
from .family import MultiClient
from .scheme import ClientsScheme, Generator, Names, Scope


@plugin.documented(pfe.MultiClientScheme)
class McfeScheme(ClientsScheme):
    def __init__(self, group: pfe.PairingGroup, ledger: object = None) -> None:
        super().__init__(Mcfe, MultiClient(plugin.choose_ledger(ledger)), group)

    @override
    def setup(self, n: object, *, columns: object = None, rng: Generator = None) -> pfe.MasterKey:
        return super().setup(n, columns=columns, rng=rng)

    def client_key(self, master: pfe.MasterKey, client: int) -> ClientKey:
        own, number = self.own(master, MasterKey), plugin.whole_number(client, "client", 0)
        if number >= own.clients:
            raise pfe.InputError(f"there is no client {number}: they are 0 to {own.clients - 1}")
        return own._client_key(number)._used_with(self.ledger)

    def keygen(
        self,
        master: pfe.MasterKey,
        y: Any,
        *,
        scope: Scope = "",
        scale: float | None = None,
        columns: Names = None,
        ids: Names = None,
        encoded_by: bytes | None = None,
        allow_more: bool = False,
        min_clients: int | None = None,
        rng: Generator = None,
        progress: plugin.Progress = None,
    ) -> pfe.Key:
        policy = {"allow_more": allow_more, "min_clients": min_clients}
        options = {"scope": scope, "encoded_by": encoded_by, **policy}
        return self.make_keys(master, Rows(y, ids=ids), scale, columns, rng, progress, **options)
