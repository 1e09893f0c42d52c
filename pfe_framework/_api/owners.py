"""What users call on the schemes in which several clients encrypt."""

from collections.abc import Iterable, Sequence
from typing import Any, Protocol

from .._algebra.protocol import PairingGroup
from .._base.progress import Progress
from .._base.randomness import SeededRng, SystemRng
from .._functional.batches import Ciphertext, Key
from .._functional.pipeline.results import Errors
from .._functional.protocols import DecryptionKey, Preparable
from .._functional.setup_keys import MasterKey
from .._plugins.protocol import Scheme

Scope = str | bytes | int


class ClientsProtocol(Scheme, Protocol):
    """What the schemes with several clients have in common."""

    backend: str
    group: PairingGroup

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
        """One client's row, of shape (width,), or a batch of its rows, under its client key.

        Each row needs an id, and only rows with one id and scope combine. Ids that are numbers
        become decimal text. A different row under an id that the client has used in this scope
        raises `PolicyError`. All clients need one `scale`. Nothing is random, so `rng` is not read.
        `encoded_by` is an encoder's fingerprint: a key that has another refuses these rows.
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
        """The results for the ids of the first batch, from one batch of each client with a weight.

        Batches and their rows may come in any order. For m ids, a `Sum` gives (m, width), a y gives
        (m,), and k of them give (m, k). If the first is a single row, the first axis is dropped.
        An id that a needed client lacks raises `MismatchError`, and a result outside `bounds` (by
        default ±2³² in integer units) raises `OutOfRangeError`. `errors="mask"` masks both.
        Ids that the first batch lacks are then left out, as they are if its client has no weight.
        """

    def prepare(self, key: Preparable, *, uses: int | None = None) -> Preparable:
        """The same key. Those of these schemes are in their fastest form already."""

    def build_table(self, size: int, *, key: Key | None = None) -> None:
        """Builds the table of discrete logs ahead. Results within ±size then take one look-up."""


class MultiClientScheme(ClientsProtocol, Protocol):
    """Clients encrypt rows under keys of their own. An authority, who can read all, makes keys."""

    def setup(
        self,
        n: Sequence[int],
        *,
        columns: Iterable[str] | Iterable[Iterable[str]] | None = None,
        rng: SeededRng | SystemRng | None = None,
    ) -> MasterKey:
        """A new master key. `n` lists each client's width: the length of its rows.

        `columns` is a list of names for each client; or all names, end to end; or one list that
        all clients share. `encrypt` and `keygen` then pick a data frame's columns by name.
        """

    def client_key(self, master: MasterKey, client: int) -> Any:
        """The key with which this client encrypts, for it alone. Clients are numbered from 0."""

    def keygen(
        self,
        master: MasterKey,
        y: Any,
        *,
        scope: Scope = "",
        scale: float | None = None,
        columns: Iterable[str] | None = None,
        ids: Iterable[str] | None = None,
        encoded_by: bytes | None = None,
        allow_more: bool = False,
        min_clients: int | None = None,
        rng: SeededRng | SystemRng | None = None,
        progress: Progress = None,
    ) -> Key:
        """A key that opens one function of the rows of every id in the scope.

        `y` is a `Sum`; or the weights of all clients' columns, end to end; or a batch of those.
        A second function in a scope raises `PolicyError` unless `allow_more`, since two keys that
        differ in one client open that client; a batch counts once. So does a function that gives a
        weight to fewer than `min_clients` clients, which is 2 by default for a `Sum`.
        """


class DecentralisedScheme(ClientsProtocol, Protocol):
    """Clients encrypt rows under keys of their own, and make each key together, from shares."""

    def join(
        self,
        width: int,
        *,
        name: str = "",
        columns: Iterable[str] | None = None,
        rng: SeededRng | SystemRng | None = None,
    ) -> Any:
        """A new client's secret, for rows of this length. Its `card` is public, names included.

        With `columns`, its `encrypt` picks a data frame's columns by name, and it refuses a request
        that names them otherwise. If all clients give theirs, `request` picks by name too.
        """

    def roster(self, cards: Iterable[Any], title: str | bytes = "") -> Any:
        """The list of two or more clients, who are numbered from 0 in this order.

        Whoever swaps or invents cards can read rows, so compare its `fingerprint` with the other
        clients by another channel.
        """

    def client_key(self, secret: Any, roster: Any) -> Any:
        """The key with which a client of the roster encrypts, and makes shares."""

    def request(
        self,
        roster: Any,
        y: Any,
        *,
        scope: Scope = "",
        signers: Iterable[int] | None = None,
        scale: float | None = None,
        columns: Iterable[str] | None = None,
        ids: Iterable[str] | None = None,
        encoded_by: bytes | None = None,
    ) -> Any:
        """What the signers are asked to make a key for, as a public object to send to them.

        `y` is a `Sum`; or the weights of all clients' columns, end to end; or a batch of those.
        `signers` are the numbers of two or more clients, among them all that have a weight. They
        default to the whole roster.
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
        min_clients: int | None = None,
    ) -> Any:
        """One signer's share of a key. `y` is a request, or is with its options as for `request`.

        Read the weights first: (1, 2²⁰, 2⁴⁰) opens each client. `PolicyError` is raised for other
        signers than those of the client's first share in the scope; for a second function there,
        unless `allow_more`; and for one that gives a weight to fewer than `min_clients` clients,
        which is 2 by default for a `Sum`.
        """

    def check(
        self, client: Any, request: Any, *, allow_more: bool = False, min_clients: int | None = None
    ) -> None:
        """Raises if the request is not one that `share` would now sign. It records nothing."""

    def combine(self, shares: Iterable[Any]) -> Key:
        """The key, from one share of each signer of one request, in any order."""
