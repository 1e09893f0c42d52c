"""`mcfe`: an authority makes the clients' keys and the function keys."""

from typing import Any

from typing_extensions import override

import pfe_framework as pfe
from pfe_framework import plugin
from pfe_framework.stream import Rows

from . import rules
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
        own = self.own(master, MasterKey)
        number = plugin.whole_number(client, "client", 0)
        if number >= own.clients:
            raise pfe.InputError(f"there is no client {number}: they are 0 to {own.clients - 1}")
        key = own._client_key(number)
        rules.enrol(self.ledger, key, is_new=True)
        return key

    def keygen(
        self,
        master: pfe.MasterKey,
        y: Any,
        *,
        scope: Scope | None = None,
        scale: float | None = None,
        columns: Names = None,
        ids: Names = None,
        encoded_by: bytes | None = None,
        encoder: "pfe.Encoder | None" = None,
        allow_more: bool = False,
        allow_disclosure: bool = False,
        min_clients: int | None = None,
        rng: Generator = None,
        progress: plugin.Progress = None,
    ) -> pfe.Key:
        options = {
            "scope": scope,
            "encoded_by": encoded_by,
            "encoder": encoder,
            "allow_more": allow_more,
            "allow_disclosure": allow_disclosure,
            "min_clients": min_clients,
        }
        return self.make_keys(master, Rows(y, ids=ids), scale, columns, rng, progress, **options)
