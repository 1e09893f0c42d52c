"""What users call under both schemes."""

from collections.abc import Iterable, Iterator
from typing import Any, Literal, cast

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


class ClientsScheme(plugin.FunctionalScheme):
    """The methods that "mcfe" and "dmcfe" share, and the ledger that keeps their rules.

    A client is one data owner. There can be 65,536 clients, each with up to 2²⁰ columns, and 2²⁴
    columns in all.
    """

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
        """Lets a client's key work with this scheme's ledger.

        The ledger records what a key has encrypted and approved, so a key works only with a ledger
        that knows it. `client_key` enrols the key that it makes. Call this for a key that was made
        on another machine, or that the ledger does not know.

        Enrol each key in one ledger only. If it has been used with another ledger, or its ledger
        was lost, use only new scopes from then on. Otherwise two rows under one id could show their
        difference to anyone, and two keys could show the client's rows.
        """
        rules.enrol(self.ledger, self.own(key, ClientKey), is_new=False)

    def encrypt(
        self,
        key: ClientKey,
        x: Any,
        *,
        ids: Iterable[object] | str | int | None = None,
        scope: Scope = "",
        scale: float | None = None,
        columns: Iterable[str] | None = None,
        encoded_by: bytes | None = None,
        rng: pfe.SeededRng | pfe.SystemRng | None = None,
        progress: Progress = None,
    ) -> pfe.Ciphertext:
        """Encrypts one client's rows. Each client calls this on its own data.

        Decryption combines the rows of different clients that have the same id and scope. A client
        may encrypt only one row under each id and scope, because two would reveal their difference.
        The scheme's ledger file enforces this, and a refused call records nothing. A stream is
        checked and recorded a block at a time, so the blocks before a refused one stay recorded.

        Args:
            key: The client's key, from `client_key`.
            x: One row of shape (width,), or a table of shape (m, width).
            ids: An id for each row. This is required, and is stored unencrypted. Ids are text. `7`,
                `7.0` and `"7"` are one id, and `"007"` is another. A date becomes "2026-01-31".
            scope: The name of this round of data, such as "2027-01". A key decrypts only the rows
                of its own scope.
            scale: Multiply the values by this and round them. All clients must use the same scale.
            columns: Names for the columns, stored unencrypted. The default is a data frame's column
                names.
            encoded_by: The fingerprint of an `Encoder`. Models and encoders set this for you.
            rng: Ignored, since this encryption uses no randomness.
            progress: `True` draws a progress bar. A function is called with (done, total).

        Returns:
            A ciphertext or a batch. It also has `client`, the client's number, and `scope`.

        Raises:
            PolicyError: This client has already encrypted a different row under one of these ids in
                this scope, or the ledger does not know the key, or cannot be used.
            ShapeError: The rows do not have the client's width.
        """
        rows = Rows(x, ids=cast(Any, ids))  # dates and whole floats are ids too
        options = {"scope": scope, "encoded_by": encoded_by}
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
        """Combines the clients' encrypted rows, and computes the key's function for each id.

        All the batches are held in memory and decoded in the calling process, even with Dask.

        Args:
            key: A key or a batch of keys for the rows' scope.
            ciphertext: A list with one batch from each client that has a nonzero weight. The
                batches, and the rows in them, may come in any order. Results follow the ids of the
                first batch.
            bounds: The lowest and the highest result to look for, both included, in the units of
                the result. The default is ±2³² divided by the scales.
            pairwise: Apply the first key to the first id only, the second to the second, and so on.
            errors: With "mask", a result is masked instead of raising an error if it is outside the
                bounds or if some client lacks its id. Ids that the first batch lacks are left out.
            progress: `True` draws a progress bar. A function is called with (done, total).

        Returns:
            For m ids, an array of shape (m, width) for a `Sum`, (m,) for one vector of weights, and
                (m, k) for k vectors. If the first batch is a single row, the first axis is dropped.

        Raises:
            MismatchError: A client's batch is missing or given twice, which is an error even with
                "mask"; or one client lacks an id that another has; or the setups or scopes differ.
                The error's `inputs` holds the positions of the batches at fault.
            OutOfRangeError: A result is outside the bounds.
        """
        return super().decrypt(
            key, ciphertext, bounds=bounds, pairwise=pairwise, errors=errors, progress=progress
        )

    @override
    def describe(self, header: plugin.Header) -> Iterator[tuple[str, str]]:
        """Yields the names and values that `pfe inspect` shows of one of its files."""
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
