"""`mcfe`: an authority makes the clients' keys and the function keys."""

from collections.abc import Iterable, Sequence
from typing import Any

from typing_extensions import override

import pfe_framework as pfe
from pfe_framework import plugin
from pfe_framework.stream import Rows

from . import rules
from .clients import ClientKey, MasterKey
from .construction import Mcfe
from .family import MultiClient
from .scheme import ClientsScheme, Scope


class MultiClientScheme(ClientsScheme):
    """The scheme "mcfe": sums and scores over several clients' rows, with keys from an authority.

    The authority calls `setup`, gives each client its `client_key`, and calls `keygen`. Each client
    calls `encrypt`. Whoever holds a key calls `decrypt`. The authority can read every row. If no
    one should be able to, use `DecentralisedScheme`.

    Keys need no preparation, so `prepare` returns a key as it is.

    The scheme follows Chotard et al. Our extensions to it, such as scopes and rows of several
    columns, rest on our own security arguments, which nobody has reviewed.
    """

    def __init__(self, group: pfe.PairingGroup, ledger: object = None) -> None:
        super().__init__(Mcfe, MultiClient(plugin.choose_ledger(ledger)), group)

    @override
    def setup(  # type: ignore[override]  # the base class leaves these types to each family
        self,
        n: Sequence[int],
        *,
        columns: Iterable[str] | Iterable[Iterable[str]] | None = None,
        rng: pfe.SeededRng | pfe.SystemRng | None = None,
    ) -> pfe.MasterKey:
        """Makes the authority's master key.

        Args:
            n: The width of each client, which is the number of columns in its rows.
            columns: Names for the columns: a list for each client, or all names end to end, or one
                list that all clients share. `encrypt` and `keygen` then pick a data frame's columns
                by name.
            rng: Leave this out to use the operating system's randomness. A `SeededRng` is for tests
                only.

        Returns:
            The master key. It also has `widths`, `columns`, `clients` (their number) and
                `fingerprint` (the setup's 32-byte identifier). The setup's keys and ciphertexts
                have the last two as well.
        """
        return super().setup(n, columns=columns, rng=rng)

    def client_key(self, master: pfe.MasterKey, client: int) -> ClientKey:
        """Makes the key with which one client encrypts.

        Send it to that client alone, since it can also decrypt all of that client's rows. The
        client calls `enrol` before it first uses the key.

        Args:
            master: The master key.
            client: The client's number, counted from 0 in the order of the widths given to `setup`.

        Returns:
            The client's key. It has `client`, `width` and `columns`.
        """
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
        columns: Iterable[str] | None = None,
        ids: Iterable[str] | None = None,
        encoded_by: bytes | None = None,
        encoder: "pfe.Encoder | None" = None,
        allow_more: bool = False,
        allow_disclosure: bool = False,
        min_clients: int | None = None,
        rng: pfe.SeededRng | pfe.SystemRng | None = None,
        progress: plugin.Progress = None,
    ) -> pfe.Key:
        """Makes a key that reveals one function of the clients' rows, for every id in a scope.

        Args:
            master: The master key.
            y: The function to compute. `Sum()` adds the clients' rows column by column, and
                `Sum(w)` gives each client one weight. A vector of weights for all clients' columns,
                end to end, gives one score for each id. A table of k such vectors gives k scores.
            scope: The name of this round of data, such as "2027-01". This is required. A key
                decrypts only the rows of its own scope. `""` gives a lasting key, for all rows that
                have no scope.
            scale: Multiply the weights by this and round them. Needed if they are not whole
                numbers.
            columns: Names for the weights' columns.
            ids: A name for each function of a batch.
            encoded_by: The fingerprint of an `Encoder`. Models and encoders set this for you.
            encoder: A model's `Encoder`. Models set this for you.
            allow_more: Allow a second function in this scope. This is refused by default, because
                subtracting two results can reveal one client's values. A batch counts as one
                function.
            allow_disclosure: Make the key even if it could show one client's values. That covers a
                sum with unequal weights or of too few clients, and functions that can be combined
                into one of a single client. It includes `allow_more`.
            min_clients: Refuse a function that gives a nonzero weight to fewer clients than this.
                The default is 3 for a `Sum`.
            rng: Ignored, since these keys use no randomness.
            progress: `True` draws a progress bar. A function is called with (done, total).

        Returns:
            A key or a batch. It also has `scope`, `weights` (which are not hidden), `support` (the
                clients with a nonzero weight), `form` ("columns" for a `Sum`, otherwise "total")
                and `outputs` (the width of a `Sum`).

        Raises:
            PolicyError: The scope already has another function, the key could show one client's
                values, or the ledger cannot be used. A refused call records nothing.
        """
        options = {
            "scope": scope,
            "encoded_by": encoded_by,
            "encoder": encoder,
            "allow_more": allow_more,
            "allow_disclosure": allow_disclosure,
            "min_clients": min_clients,
        }
        return self.make_keys(master, Rows(y, ids=ids), scale, columns, rng, progress, **options)
