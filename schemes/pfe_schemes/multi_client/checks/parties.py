"""Every party of one setup in one process, so that both schemes are driven alike."""

from collections.abc import Sequence
from typing import Any

import pfe_framework as pfe
from pfe_framework.plugin import once_property


class Parties:
    """The parties of a new setup. Their ledger is in memory, so the user's own is never touched."""

    def __init__(
        self,
        name: str,
        group: pfe.PairingGroup,
        widths: Sequence[int],
        rng: pfe.SeededRng | None = None,
        title: str = "",
    ) -> None:
        self.scheme: Any = pfe.scheme(name, backend=group, ledger=":memory:")
        self.widths = tuple(widths)
        self.has_authority = not hasattr(self.scheme, "join")
        if self.has_authority:
            self.master = self.scheme.setup(list(widths), rng=rng)
        else:
            self.secrets = [self.scheme.join(width, rng=rng) for width in widths]
            self.roster = self.scheme.roster([s.card for s in self.secrets], title=title)

    def new_client(self, i: int) -> Any:
        if self.has_authority:
            return self.scheme.client_key(self.master, i)
        return self.scheme.client_key(
            self.secrets[i], self.roster, fingerprint=self.roster.fingerprint
        )

    @once_property
    def clients(self) -> list[Any]:
        return [self.new_client(i) for i in range(len(self.widths))]

    def encrypt(self, xs: Any, ids: Sequence[str], **options: Any) -> list[Any]:
        """Returns a batch from each client, of its rows in `xs`."""
        pairs = zip(self.clients, xs, strict=True)
        return [self.scheme.encrypt(client, x, ids=ids, **options) for client, x in pairs]

    def shares(
        self, function: Any, signers: Sequence[int] | None = None, **options: Any
    ) -> list[Any]:
        clients = [self.clients[i] for i in signers] if signers else self.clients
        return [self.scheme.share(c, function, signers=signers, **options) for c in clients]

    def key(self, function: Any, **options: Any) -> Any:
        if self.has_authority:
            return self.scheme.keygen(self.master, function, **options)
        return self.scheme.combine(self.shares(function, **options))
