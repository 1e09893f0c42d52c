"""What users call under both schemes."""

from collections.abc import Iterable, Iterator
from typing import Any, Literal

from typing_extensions import override

import pfe_framework as pfe
from pfe_framework import plugin
from pfe_framework.plugin import Progress
from pfe_framework.stream import Rows

from . import rules
from .clients import ClientKey
from .construction import Mcfe
from .family import MultiClient

Scope = str | bytes | int
Names = Iterable[str] | None
Generator = pfe.SeededRng | pfe.SystemRng | None


@plugin.documented(pfe.MultiClientScheme)
class ClientsScheme(plugin.FunctionalScheme):
    """Encryption and decryption, and the ledger that keeps their rules."""

    has_trial = False

    def __init__(
        self, construction: type[Mcfe], family: MultiClient, group: pfe.PairingGroup
    ) -> None:
        super().__init__(construction, family, group)
        self.ledger = family.ledger

    @override
    def __reduce__(self) -> tuple[object, ...]:
        """A copy keeps the same ledger, whatever its own process would choose."""
        return _again, (self.name, self.backend, self.group.threads, self.ledger)

    def enrol(self, key: ClientKey) -> None:
        rules.enrol(self.ledger, self.own(key, ClientKey), is_new=False)

    def encrypt(
        self,
        key: Any,
        x: Any,
        *,
        ids: Any = None,
        scope: Scope = "",
        scale: float | None = None,
        columns: Names = None,
        encoded_by: bytes | None = None,
        rng: Generator = None,
        progress: Progress = None,
    ) -> pfe.Ciphertext:
        rows, options = Rows(x, ids=ids), {"scope": scope, "encoded_by": encoded_by}
        return self.make_ciphertexts(key, rows, scale, columns, rng, progress, **options)

    @override
    def decrypt(
        self,
        key: pfe.DecryptionKey,
        ciphertext: pfe.Ciphertext | list[pfe.Ciphertext],
        *,
        bounds: tuple[float, float] | None = None,
        pairwise: bool = False,
        errors: Literal["raise", "mask"] = "raise",
        progress: Progress = None,
    ) -> Any:
        return super().decrypt(
            key, ciphertext, bounds=bounds, pairwise=pairwise, errors=errors, progress=progress
        )

    @override
    def describe(self, header: plugin.Header) -> Iterator[tuple[str, str]]:
        """The names and values that `pfe inspect` shows of one of its files."""
        for name, shown in super().describe(header):
            if name == "id":
                yield "fingerprint", header.raw(name).hex()
            elif name == "scope":
                yield name, header.raw(name).decode(errors="backslashreplace") or "(default)"
            elif name == "names":
                yield name, ", ".join(header.texts(name))
            elif name != "listed":
                yield name, shown


def _again(name: str, backend: str, threads: int, ledger: object) -> Any:
    return pfe.scheme(name, backend, threads=threads, ledger=ledger)
