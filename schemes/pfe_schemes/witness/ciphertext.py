"""Ciphertexts, in the default form and the paper's, and their bytes."""

import hashlib
from dataclasses import dataclass
from typing import Self

from pfe_framework import DecryptionError, FormatError, InputError, PairingGroup
from pfe_framework.plugin import Array, HeaderValue, Kind, Reader, Writer

from .construction import Lock
from .keys import KEY_BYTES, SweObject
from .quicknet import PUBLIC_KEY, Round
from .sealing import COMMITMENT_BYTES

CHUNK_BITS = (8, 16, 24)
MAX_KEYS = 4096
MAX_CHUNKED_BYTES = 1 << 20
PROOF_FIELD = "proof?"
"""Decrypting does not need the proof, so a reader may skip its field."""
_NUMBER_FIELDS = "n", "threshold", "tags", "length", "chunk-bits"


def chunk_count(length: int, chunk_bits: int | None) -> int:
    """Returns how many masks a message needs."""
    return 1 if chunk_bits is None else -(-8 * length // chunk_bits)


def _unexpected(difference: str) -> DecryptionError:
    return DecryptionError(
        f"the ciphertext is not locked as you expect: {difference}; check what you gave, or ask "
        "the sender for a new one"
    )


@dataclass(frozen=True)
class LockTerms:
    """Who can open a ciphertext, and what it holds. All of it is public."""

    keys: tuple[bytes, ...]
    threshold: int
    tags: tuple[bytes, ...]
    length: int
    chunk_bits: int | None
    label: str | None

    def check(self) -> None:
        if not 1 <= len(self.keys) <= MAX_KEYS:
            raise InputError(f"there must be from 1 to {MAX_KEYS:,} keys, not {len(self.keys):,}")
        if len(set(self.keys)) < len(self.keys):
            raise InputError("a key is listed twice, and would count as two signers")
        if type(self.threshold) is not int or not 1 <= self.threshold <= len(self.keys):
            raise InputError(f"the threshold must be a whole number from 1 to {len(self.keys)}")
        if self.chunk_bits is not None:
            if type(self.chunk_bits) is not int or self.chunk_bits not in CHUNK_BITS:
                raise InputError("chunk_bits must be 8, 16 or 24, or None for the default form")
            if self.length > MAX_CHUNKED_BYTES:
                raise InputError("the chunked form takes at most 1 MiB; use the default form")
        if len(self.tags) not in (1, self.masks) or not self.tags:
            each = f", or one for each of its {self.masks} chunks" if self.chunk_bits else ""
            raise InputError(f"this message takes one tag{each}, not {len(self.tags)}")
        if self.label is not None and not (
            isinstance(self.label, str) and self.label.isprintable()
        ):
            raise InputError("a label must be printable text")

    def require(
        self, keys: list[bytes] | None, tags: tuple[bytes, ...] | None, threshold: int | None
    ) -> None:
        """Raises `DecryptionError` unless each term that is given is this ciphertext's."""
        if keys is not None:
            own, expected = set(self.keys), set(keys)
            if missing := expected - own:
                raise _unexpected(f"it lacks the key {min(missing).hex()}")
            if extra := own - expected:
                raise _unexpected(f"it also has the key {min(extra).hex()}")
        if threshold is not None and threshold != self.threshold:
            raise _unexpected(f"its threshold is {self.threshold}, not {threshold!r}")
        if tags is not None:
            if len(tags) != len(self.tags):
                raise _unexpected(f"its number of tags is {len(self.tags)}, not {len(tags)}")
            for found, tag in zip(self.tags, tags, strict=True):
                if found != tag:
                    raise _unexpected(f"it has the tag {found[:60]!r}, not {tag[:60]!r}")

    @property
    def round(self) -> Round | None:
        """The round of quicknet that the label names, if the key and the tag are that round's."""
        named = Round._labelled(self.label or "")
        if named and self.keys == (PUBLIC_KEY,) and self.tags == (named._tag,):
            return named
        return None

    @property
    def masks(self) -> int:
        return chunk_count(self.length, self.chunk_bits)

    @classmethod
    def read(cls, reader: Reader) -> Self:
        """Reads a ciphertext's header, and the keys and tags that start its body."""
        header, read = reader.header, reader.read
        n, threshold, tag_count, length, bits = map(header.integer, _NUMBER_FIELDS)
        reader.expect(n * KEY_BYTES + 4 * tag_count + length)
        if n > MAX_KEYS or tag_count > MAX_CHUNKED_BYTES:
            raise FormatError("the file is damaged: it has too many keys or tags")
        keys = tuple(read(KEY_BYTES) for _ in range(n))
        tags = tuple(read(int.from_bytes(read(4))) for _ in range(tag_count))
        label = header.text("label") if "label" in header else None
        terms = cls(keys, threshold, tags, length, bits or None, label)
        try:
            terms.check()
        except InputError as error:
            raise FormatError(f"the file is damaged: {error}") from None
        return terms


@dataclass(frozen=True, eq=False, repr=False)
class Ciphertext(SweObject):
    """A message, locked to keys and a tag.

    `_rest` is the paper's (h, c, c₀) and c′. `_sealed` is the default form's commitment and blocks.
    `_proof` stays as bytes until it is verified, so that a bad one cannot stop decryption.
    """

    _terms: LockTerms
    _lock: Lock
    _rest: tuple[Array, ...]
    _sealed: bytes
    _proof: bytes | None = None
    kind = "ciphertext"

    @property
    def keys(self) -> tuple[bytes, ...]:
        """The bytes of each signer's public key."""
        return self._terms.keys

    @property
    def threshold(self) -> int:
        """How many of the signers must sign."""
        return self._terms.threshold

    @property
    def tag(self) -> bytes | tuple[bytes, ...]:
        """What the signers must sign: one tag, or a tuple with one for each chunk."""
        return self._terms.tags[0] if len(self._terms.tags) == 1 else self._terms.tags

    @property
    def length(self) -> int:
        """The length of the message in bytes."""
        return self._terms.length

    @property
    def chunk_bits(self) -> int | None:
        """The size of a chunk in the McFly paper's form, or None in the default form."""
        return self._terms.chunk_bits

    @property
    def label(self) -> str | None:
        """Public text that says what the ciphertext is for, or None."""
        return self._terms.label

    def __repr__(self) -> str:
        return f"<swe ciphertext of {self.length} bytes, for {self.threshold} of {len(self.keys)}>"

    def elements(self) -> dict[str, list[bytes]]:
        """Returns the bytes of each group element but the proof's, under "g1", "g2" and "gt"."""
        out: dict[str, list[bytes]] = {"g1": [], "g2": [], "gt": []}
        for part in (*self._lock, *self._rest):
            out[part.kind] += map(self._group.encode, part)
        return out

    def _numbers(self) -> dict[str, int]:
        terms = self._terms
        counts = {"n": len(terms.keys), "threshold": terms.threshold, "tags": len(terms.tags)}
        return counts | {"length": terms.length, "chunk-bits": terms.chunk_bits or 0}

    def header_fields(self) -> dict[str, HeaderValue]:
        optional = {"label": self.label, PROOF_FIELD: self._proof}
        return {**super().header_fields(), **self._numbers(), **optional}

    def _opening(self) -> bytes:
        """Returns the bytes of the body, up to the sealed part."""
        tags = (len(tag).to_bytes(4) + tag for tag in self._terms.tags)
        return b"".join((*self.keys, *tags, *map(self._group.encode, (*self._lock, *self._rest))))

    def _digest(self) -> bytes:
        """Returns a digest of all but the proof and the sealed part. The seal is bound to it."""
        numbers = b"".join(number.to_bytes(8) for number in self._numbers().values())
        return hashlib.sha256(numbers + self._opening() + (self.label or "").encode()).digest()

    def _statement(self) -> bytes:
        """Returns what the proof is bound to: all but itself and the sealed blocks."""
        return self._digest() + self._sealed[:COMMITMENT_BYTES]

    def write_body(self, writer: Writer) -> int:
        writer.write(self._opening())
        writer.write(self._sealed)
        return 1

    @classmethod
    def _read_opening(cls, G: PairingGroup, reader: Reader) -> Self:
        """Reads all but the sealed blocks, which may be too large to hold."""
        header, read = reader.header, reader.read
        header.allow((*_NUMBER_FIELDS, "label"))
        if header.text("curve") != cls.curve:
            raise FormatError(f"the file is damaged: a ciphertext of swe is on {cls.curve}")
        terms = LockTerms.read(reader)
        n, bits = len(terms.keys), terms.chunk_bits
        if G.is_identity(G.decode("g2", b"".join(terms.keys))).any():
            raise FormatError("the identity is not a valid key")
        sizes: list[tuple[Kind, int]] = [("g2", n), ("g2", terms.masks), ("g1", terms.masks)]
        if bits:
            sizes += [("g2", 3), ("gt", terms.masks)]
        shares, a, t, *rest = (
            G.decode(kind, read(count * G.curve.encoded_size(kind))) for kind, count in sizes
        )
        sealed = b"" if bits else read(COMMITMENT_BYTES)
        proof = header.raw(PROOF_FIELD) if PROOF_FIELD in header else None
        return cls(G, terms, Lock(shares, a, t), tuple(rest), sealed, proof)
