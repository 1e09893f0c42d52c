"""What users call on the schemes in which several clients encrypt."""

from collections.abc import Iterable, Sequence
from typing import Any, Protocol

from .._core.groups.protocol import PairingGroup
from .._core.progress import Progress
from .._core.protocols import DecryptionKey, Scheme
from .._core.randomness import SeededRng, SystemRng
from .._functional.batches import Ciphertext, Key
from .._functional.pipeline.results import Errors
from .._functional.protocols import Preparable
from .._functional.setup_keys import MasterKey

Scope = str | bytes | int


class ClientsProtocol(Scheme, Protocol):
    """The methods that "mcfe" and "dmcfe" share.

    A client is one data owner. There can be 65,536 clients, each with up to 2²⁰ columns, and 2²⁴
    columns in all.
    """

    backend: str
    """The name of the backend that does the arithmetic."""
    group: PairingGroup
    """The backend's low-level arithmetic."""

    def enrol(self, key: Any) -> None:
        """Lets a client's key work with this scheme's ledger.

        The ledger records what a key has encrypted and approved, so a key works only with a ledger
        that knows it. `client_key` enrols the key that it makes. Call this for a key that was made
        on another machine, or by version 0.2.

        Enrol each key in one ledger only. If it has been used with another ledger, or its ledger
        was lost, use only new scopes from then on. Otherwise two rows under one id could show their
        difference to anyone, and two keys could show the client's rows.
        """

    def encrypt(
        self,
        key: Any,
        x: Any,
        *,
        ids: Iterable[object] | str | int | None = None,
        scope: Scope = "",
        scale: float | None = None,
        columns: Iterable[str] | None = None,
        encoded_by: bytes | None = None,
        rng: SeededRng | SystemRng | None = None,
        progress: Progress = None,
    ) -> Ciphertext:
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

    def decrypt(
        self,
        key: DecryptionKey,
        ciphertext: Ciphertext | list[Ciphertext],
        *,
        bounds: tuple[float, float] | None = None,
        pairwise: bool = False,
        errors: Errors = "raise",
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

    def prepare(self, key: Preparable, *, uses: int | None = None) -> Preparable:
        """Returns the key as it is, since these schemes' keys need no preparation."""

    def build_table(self, size: int, *, key: Key | None = None) -> None:
        """Builds the look-up table in advance, so that results within ±size take one look-up."""


class MultiClientScheme(ClientsProtocol, Protocol):
    """The scheme "mcfe": sums and scores over several clients' rows, with keys from an authority.

    The authority calls `setup`, gives each client its `client_key`, and calls `keygen`. Each client
    calls `encrypt`. Whoever holds a key calls `decrypt`. The authority can read every row. If no
    one should be able to, use `DecentralisedScheme`.

    The scheme follows Chotard et al. Our extensions to it, such as scopes and rows of several
    columns, rest on our own security arguments, which nobody has reviewed.
    """

    def setup(
        self,
        n: Sequence[int],
        *,
        columns: Iterable[str] | Iterable[Iterable[str]] | None = None,
        rng: SeededRng | SystemRng | None = None,
    ) -> MasterKey:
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

    def client_key(self, master: MasterKey, client: int) -> Any:
        """Makes the key with which one client encrypts.

        Send it to that client alone, since it can also decrypt all of that client's rows. The
        client calls `enrol` before it first uses the key.

        Args:
            master: The master key.
            client: The client's number, counted from 0 in the order of the widths given to `setup`.

        Returns:
            The client's key. It has `client`, `width` and `columns`.
        """

    def keygen(
        self,
        master: MasterKey,
        y: Any,
        *,
        scope: Scope,
        scale: float | None = None,
        columns: Iterable[str] | None = None,
        ids: Iterable[str] | None = None,
        encoded_by: bytes | None = None,
        encoder: Any = None,
        allow_more: bool = False,
        allow_disclosure: bool = False,
        min_clients: int | None = None,
        rng: SeededRng | SystemRng | None = None,
        progress: Progress = None,
    ) -> Key:
        """Makes a key that reveals one function of the clients' rows, for every id in a scope.

        Args:
            master: The master key.
            y: The function to compute. `Sum()` adds the clients' rows column by column, and
                `Sum(w)` gives each client one weight. A vector of weights for all clients' columns,
                end to end, gives one score for each id. A table of k such vectors gives k scores.
            scope: The name of this round of data, such as "2027-01". A key decrypts only the rows
                of its own scope. `""` gives a lasting key, for all rows that have no scope.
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


class DecentralisedScheme(ClientsProtocol, Protocol):
    """The scheme "dmcfe": sums and scores over several clients' rows, with no authority.

    - Once: each client calls `join` and publishes its card. Anyone collects the cards with
      `roster`. Each client then calls `client_key`.
    - For each round of data: each client calls `encrypt`.
    - For each function: the analyst sends out a `request`, and each client approves it with
      `share`. The analyst calls `combine` to get the key, and then `decrypt`.

    Rosters, client keys, ciphertexts, requests, shares and keys all have `fingerprint` (the
    roster's 32-byte identifier) and `clients` (their number).

    The scheme builds on work by Chotard et al. Our extensions, such as scopes, signers and rows of
    several columns, rest on our own security arguments, which nobody has reviewed.
    """

    def join(
        self,
        width: int,
        *,
        name: str = "",
        columns: Iterable[str] | None = None,
        rng: SeededRng | SystemRng | None = None,
    ) -> Any:
        """Makes a new client's secret. Each client calls this once.

        Args:
            width: The number of columns in this client's rows.
            name: A public name by which the other clients know this one.
            columns: Public names for the columns. `encrypt` then picks a data frame's columns by
                name, and the client refuses a request that names them differently. If all clients
                name their columns, `request` picks by name too.
            rng: Leave this out to use the operating system's randomness. A `SeededRng` is for tests
                only.

        Returns:
            The secret, which the client keeps. Its `card` is public, and goes to whoever makes the
                roster. Both have `width`, `name` and `columns`, and the card has a 32-byte public
                `key`.
        """

    def roster(
        self, cards: Iterable[Any], title: str | bytes = "", *, min_clients: int | None = None
    ) -> Any:
        """Makes the public list of clients from their cards.

        Someone who swaps or invents cards can read the clients' rows. So before encrypting, each
        client must compare the roster's `fingerprint` with the other clients over another channel.

        Args:
            cards: The cards of two or more clients. Clients are numbered from 0 in this order. No
                two may have names that look alike.
            title: A public name for the group.
            min_clients: The least number of clients in a sum, from 3 up, which every signer then
                enforces. The fingerprint covers it.

        Returns:
            The roster. It has `title`, `cards`, `widths`, `names` and `min_clients`, and `columns`
                if every card names its columns.
        """

    def client_key(self, secret: Any, roster: Any, *, fingerprint: bytes | str) -> Any:
        """Makes the key with which a client encrypts rows and approves requests, and enrols it.

        Args:
            secret: The client's secret, from `join`.
            roster: A roster that includes this client's card.
            fingerprint: The roster's fingerprint, in bytes or hex, as the other clients told it to
                you by another channel. Taking it from your own copy checks nothing.

        Returns:
            The client's key, which must stay secret. It has `client` (the client's number),
                `width`, `columns` and `roster`.

        Raises:
            MismatchError: The roster has another fingerprint, or lacks this client's card.
        """

    def request(
        self,
        roster: Any,
        y: Any,
        *,
        scope: Scope,
        signers: Iterable[int] | None = None,
        scale: float | None = None,
        columns: Iterable[str] | None = None,
        ids: Iterable[str] | None = None,
        encoded_by: bytes | None = None,
        encoder: Any = None,
        disclosure: Any = None,
    ) -> Any:
        """Describes a function for the clients to approve. This needs no secret.

        Args:
            roster: The roster.
            y: The function to compute. `Sum()` adds the clients' rows column by column, and
                `Sum(w)` gives each client one weight. A vector of weights for all clients' columns,
                end to end, gives one score for each id. A table of k such vectors gives k scores.
            scope: The name of this round of data, such as "2027-01". A key decrypts only the rows
                of its own scope. `""` gives a lasting key, for all rows that have no scope.
            signers: The numbers of the clients who must approve: two or more, including every
                client with a nonzero weight. The default is the whole roster.
            scale: Multiply the weights by this and round them. Needed if they are not whole
                numbers.
            columns: Names for the weights' columns.
            ids: A name for each function of a batch.
            encoded_by: The fingerprint of an `Encoder`. Models and encoders set this for you.
            encoder: A model's `Encoder`, for the signers to check. Models set this for you.
            disclosure: A model's `Disclosure`, for the signers to read. Models set this for you.

        Returns:
            A public request to send to each signer. It holds up to 2²⁶ weights. It has `scope`,
                `form` ("columns" for a `Sum`, otherwise "total"), `signers`, `weights`, `scale`,
                `columns`, `ids`, `encoded_by`, `encoder` and `disclosure`. `support(roster)` gives
                the clients with a nonzero weight.
        """

    def share(
        self,
        client: Any,
        y: Any,
        *,
        scope: Scope | None = None,
        signers: Iterable[int] | None = None,
        scale: float | None = None,
        columns: Iterable[str] | None = None,
        ids: Iterable[str] | None = None,
        encoded_by: bytes | None = None,
        allow_more: bool = False,
        allow_disclosure: bool = False,
        min_clients: int | None = None,
    ) -> Any:
        """Approves a request, and returns this client's share of the key.

        By default it approves a sum of three or more clients with equal weights, or a fitted model
        whose keys keep this client's noise. It refuses everything else.

        Args:
            client: The client's key, from `client_key`.
            y: The request. You may instead give the function itself, with the options of `request`.
            scope: As for `request`, if `y` is not a request.
            signers: As for `request`, if `y` is not a request.
            scale: As for `request`, if `y` is not a request.
            columns: As for `request`, if `y` is not a request.
            ids: As for `request`, if `y` is not a request.
            encoded_by: As for `request`, if `y` is not a request.
            allow_more: Allow a second function in this scope. This is refused by default, because
                subtracting two results can reveal one client's values. A batch counts as one
                function.
            allow_disclosure: Approve even a function that could show this client's values. Read the
                request's `weights` first. It includes `allow_more`.
            min_clients: Refuse a function that gives a nonzero weight to fewer clients than this.
                The default is 3 for a `Sum`. It cannot lower a number that the roster fixes.

        Returns:
            The share, to send to the analyst. It has `client` and `elements()`, and the attributes
                of a request, with this client's `weights` only.

        Raises:
            PolicyError: The client has already approved another function or other signers in this
                scope, the key could show a client's values, or the ledger does not know the client
                or cannot be used. A refused call records nothing.
            MismatchError: The request is for another roster, or names the client's columns
                differently.
        """

    def check(
        self,
        client: Any,
        request: Any,
        *,
        allow_more: bool = False,
        allow_disclosure: bool = False,
        min_clients: int | None = None,
    ) -> None:
        """Raises the error that `share` would raise for this request, if any.

        It makes no share, and records nothing in the ledger. The arguments are those of `share`.
        """

    def combine(self, shares: Iterable[Any]) -> Key:
        """Makes the key from the signers' shares.

        Args:
            shares: One share from each signer of the same request, in any order.

        Returns:
            The key for `decrypt`. It also has `scope`, `form`, `weights`, `support` (the clients
                with a nonzero weight) and `outputs` (the width of a `Sum`).

        Raises:
            MismatchError: A share is missing, is given twice, or belongs to another request.
        """
