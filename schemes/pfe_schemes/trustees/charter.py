"""The charter: who the trustees are, how many must agree, and what their setup is for."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from typing_extensions import override

import pfe_framework as pfe
from pfe_framework import plugin
from pfe_framework.plugin import Array, HeaderValue, Reader, Writer

from ..parties.exchange import KEY_BYTES, Exchange
from ..parties.hashing import digest, framed
from ..parties.lookalikes import first_lookalikes
from ..parties.names import is_name, mismatch, quoted
from .cards import Card, Secret
from .files import TrusteesObject, label, read_inner, write_inner

PURPOSES = "keys", "sums"
MAX_TRUSTEES = 64
MAX_TITLE = 200
MAX_COMMITMENTS = 1 << 22  # in all the deals, each of which every trustee checks
NONCE_BYTES = 32
_GENERATOR_DOMAIN = b"PFE-V01-TRUSTEES-with-BLS12381G1_XMD:SHA-256_SSWU_RO_"


def default_threshold(trustees: int) -> int:
    return 2 * trustees // 3 + 1


def check_count(trustees: int) -> None:
    if not 2 <= trustees <= MAX_TRUSTEES:
        raise pfe.InputError(f"a charter has 2 to {MAX_TRUSTEES} trustees, not {trustees:,}")


def _first_repeat(values: Sequence[object]) -> tuple[int, int] | None:
    repeats = ((values.index(value), at) for at, value in enumerate(values))
    return next(((first, at) for first, at in repeats if first != at), None)


@dataclass(frozen=True, eq=False, repr=False)
class Charter(TrusteesObject):
    """The public terms of one setup. Trustee j has the j-th card, counted from 1."""

    title: str
    """The setup's public name, which may be empty."""
    purpose: str
    """"keys" if the trustees issue keys, and "sums" if they never do."""
    cards: tuple[Card, ...]
    """The trustees' cards, in order."""
    threshold: int
    """How many trustees must approve a request."""
    n: int
    """The length of the rows."""
    columns: tuple[str, ...] | None
    """The names of the rows' columns, if the charter has those and no encoder."""
    _encoder_file: bytes
    """The encoder's file as it was first written, since the charter's hash covers it; or empty."""
    _nonce: bytes
    kind = "charter"

    def __post_init__(self) -> None:
        m = len(self.cards)
        check_count(m)
        if not is_name(self.title, MAX_TITLE):
            raise pfe.InputError(
                f"a title is up to {MAX_TITLE} printable characters, with single spaces between "
                "words"
            )
        if self.purpose not in PURPOSES:
            raise pfe.InputError('the purpose of a charter is "keys" or "sums"')
        if not m // 2 < self.threshold <= m:
            raise pfe.InputError(
                f"the threshold must be more than half of the {m} trustees, from {m // 2 + 1} to "
                f"{m}, and not {self.threshold}"
            )
        most = MAX_COMMITMENTS // (m * self.threshold)
        if not 1 <= self.n <= most:
            raise pfe.InputError(
                f"for {self.threshold} of {m} trustees, n is from 1 to {most:,}, not {self.n:,}; "
                "use fewer trustees, or split the rows among several setups"
            )
        if self._encoder_file and (self.columns or self.purpose != "keys"):
            raise pfe.InputError('a charter with an encoder has no columns, and the purpose "keys"')
        if repeat := _first_repeat(self.names):
            name = quoted(self.names[repeat[0]])
            raise mismatch(f"two cards have the name {name}; each trustee needs its own", *repeat)

    @property
    def names(self) -> tuple[str, ...]:
        """The trustees' names, in order."""
        return tuple(card.name for card in self.cards)

    @property
    def dishonest(self) -> int:
        """The most trustees who can be dishonest while the rules for requests still hold."""
        return 2 * self.threshold - len(self.cards) - 1

    @plugin.once_property
    def encoder(self) -> "pfe.Encoder | None":
        """The encoder of the rows, by which trustees judge a model; or None."""
        if not self._encoder_file:
            return None
        inner = Reader(io.BytesIO(self._encoder_file))
        if inner.header.text("kind") != pfe.Encoder.kind or inner.protected:
            raise plugin.damaged("it holds something else in the place of its encoder")
        encoder: pfe.Encoder = pfe.loads(self._encoder_file)
        return encoder

    @property
    def _column_names(self) -> tuple[str, ...] | None:
        return self.encoder.encoded_columns if self.encoder else self.columns

    @plugin.once_property
    def _id(self) -> bytes:
        cards = b"".join(card._tag for card in self.cards)
        rows = self.n, framed(*self.columns or ()), self._encoder_file
        terms = self.title, self.purpose, cards, self.threshold, *rows, self._nonce
        return digest(label("charter"), *terms)

    @plugin.once_property
    def _h(self) -> Array:
        """The second generator, whose logarithm nobody knows."""
        return self._group.hash_to_g1([self._id], _GENERATOR_DOMAIN)[0]

    def _commit(self, pairs: Array) -> Array:
        """Returns s·g + t·h, where s and t lie along the first axis."""
        return self._group.lift("g1", pairs[0]) + pairs[1] * self._h

    def _check_encoder(self) -> None:
        if self.encoder and self.encoder.fingerprint != self.encoder.digest:
            raise pfe.InputError("a charter needs a whole encoder, and not one owner's part")
        if self.encoder and self.encoder.n != self.n:
            raise pfe.InputError(f"the encoder is for n = {self.encoder.n}, and not {self.n}")

    def _check_cards(self) -> None:
        """Refuses a card that hides nothing, or whose keys or name are another's in disguise.

        Any one secret can test X25519 keys: those that give it the same Z give that to everyone.
        """
        tester, names = Exchange(bytes(KEY_BYTES)), self.names
        exchanged = [tester.shared_with(card._exchange_key) for card in self.cards]
        for at, card in enumerate(self.cards):
            if exchanged[at] is None or not card._is_signed:
                raise mismatch(f"the card of {quoted(card.name)} is forged; do not use it", at)
        for keys in (exchanged, [bytes(card._signing_key) for card in self.cards]):
            if repeat := _first_repeat(keys):
                first, second = (quoted(names[at]) for at in repeat)
                raise mismatch(
                    f"{first} and {second} have the same key, so one party would count twice; each "
                    "trustee needs its own secret",
                    *repeat,
                )
        if alike := first_lookalikes(names):
            first, second = (ascii(names[at]) for at in alike)
            raise mismatch(
                f"the names {first} and {second} look alike; each trustee needs its own", *alike
            )

    def _number(self, name: str) -> int:
        if name not in self.names:
            raise pfe.MismatchError(f"the charter has no trustee {quoted(name)}")
        return self.names.index(name) + 1

    def _number_of(self, secret: Secret) -> int:
        """Returns the number of the trustee whose card is that of this secret."""
        j = self._number(secret.name)
        if self.cards[j - 1]._tag != secret.card._tag:
            raise pfe.MismatchError(
                f"the charter's card for {quoted(secret.name)} is not that of this secret. Unless "
                "you have joined twice, someone has swapped it: do not use this charter"
            )
        return j

    def _summary(self) -> str:
        title = f" {quoted(self.title)}" if self.title else ""
        return f"{title} for {self.purpose}, {self.threshold} of {len(self.cards)}, n={self.n}"

    @override
    def __repr__(self) -> str:
        return f"<trustees charter{self._summary()}>"

    @override
    def _fields(self) -> dict[str, HeaderValue]:
        return {
            "title": self.title,
            "purpose": self.purpose,
            "trustees": len(self.cards),
            "threshold": self.threshold,
            "n": self.n,
            "columns": self.columns,
        }

    @override
    def write_body(self, writer: Writer) -> int:
        writer.write(self._nonce)
        for card in self.cards:
            card._write_inner(writer)
        write_inner(writer, self._encoder_file)
        return 1

    @classmethod
    @override
    def _read(cls, G: pfe.PairingGroup, reader: Reader) -> Self:
        header = reader.header
        m, threshold, n = map(header.integer, ("trustees", "threshold", "n"))
        check_count(m)
        columns = plugin.check_columns(header.texts("columns"), n) if "columns" in header else None
        nonce = reader.read(NONCE_BYTES)
        cards = tuple(Card._read_inner(G, reader) for _ in range(m))
        title, purpose = header.text("title"), header.text("purpose")
        charter = cls(G, title, purpose, cards, threshold, n, columns, read_inner(reader), nonce)
        charter._check_encoder()
        return charter
