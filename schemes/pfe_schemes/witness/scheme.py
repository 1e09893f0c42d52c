"""The `WitnessScheme` that users call."""

import hmac
import io
import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any, BinaryIO, TypeVar

import numpy as np

import pfe_framework as pfe
from pfe_framework import (
    DecryptionError,
    FormatError,
    InputError,
    MismatchError,
    SeededRng,
    SystemRng,
)
from pfe_framework.plugin import (
    Array,
    File,
    Header,
    Progress,
    Reader,
    Writer,
    build_table,
    choose_rng,
    discrete_logs,
    option,
    reading,
    reporting,
    unchanged,
    writing,
)

from . import construction, inspection, proof, quorums
from .ciphertext import CHUNK_BITS, Ciphertext, LockTerms
from .construction import hash_tags
from .keys import (
    KEY_BYTES,
    PROOF_BYTES,
    REVISION,
    SEED_BYTES,
    SIGNATURE_BYTES,
    PublicKey,
    SecretKey,
    Signature,
    as_public_key,
    check_tag,
    decode_point,
    signature_point,
)
from .sealing import BLOCK_BYTES, COMMITMENT_BYTES, Read, Seal, sealed_size
from .signers import Signers

Opened = TypeVar("Opened")
_ONE_SIGNATURE = Signature, bytes, bytearray, memoryview, str
_UNOPENED = (
    "the signatures are good, but do not open the ciphertext: it has been changed, or its sender "
    "made it wrongly"
)


def _several(items: Any, name: str) -> list[Any]:
    if isinstance(items, bytes | str) or not isinstance(items, Iterable):
        raise InputError(f"{name} must be a list, even if there is only one")
    return list(items)


def _tags(tag: object) -> tuple[bytes, ...]:
    return tuple(map(check_tag, tag if isinstance(tag, list | tuple) else [tag]))


def message_bytes(message: object) -> bytes:
    if not isinstance(message, bytes | bytearray | memoryview):
        raise InputError(f"a message must be bytes, not {type(message).__name__}")
    return bytes(message)


def _check_ciphertext(ciphertext: object) -> None:
    if not isinstance(ciphertext, Ciphertext):
        raise MismatchError(f"expected a ciphertext of swe, not {type(ciphertext).__name__}")


class WitnessScheme(pfe.Scheme):
    """The scheme "swe": a message can be decrypted once enough signers have signed a chosen tag.

    You encrypt to n public keys, a tag such as `b"block 900"`, and a threshold t. Any t of the n
    signers' signatures on that tag decrypt the message. The signers need no joint setup, and need
    not know about the ciphertext. The signatures are ordinary BLS signatures.

    A public key or a signature from other software may be given as bytes or as hex.
    """

    name, curve, revision = "swe", "bls12-381", REVISION

    def __init__(self, group: pfe.PairingGroup) -> None:
        self.group = group
        """The backend's low-level arithmetic."""
        self.backend = group.name
        """The name of the backend that does the arithmetic."""

    def __repr__(self) -> str:
        return f"<swe on {self.backend}, {self.curve}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return pfe.scheme, (self.name, self.backend, self.curve, self.group.threads)

    def keygen(self, *, rng: SeededRng | SystemRng | None = None) -> SecretKey:
        """Makes a signer's secret key.

        Publish its `public_key`, which includes a proof that the signer knows the secret key. `rng`
        is for tests only.
        """
        return SecretKey(self.group, choose_rng(rng).read(SEED_BYTES))

    def sign(self, secret: SecretKey, tag: bytes) -> Signature:
        """Signs a tag with a signer's secret key.

        The signature counts towards opening every ciphertext for this key and tag, including later
        ones.

        Returns:
            A signature that records its `key` and `tag`. `bytes(signature)` is the bare 48-byte
                signature.
        """
        if not isinstance(secret, SecretKey):
            raise MismatchError(f"expected a secret key of swe, not {type(secret).__name__}")
        G = self.group
        tag = check_tag(tag)
        point = secret._scalars(G)[0] * hash_tags(G, [tag])[0]
        return Signature(G, point, bytes(secret.public_key), tag)

    def verify(
        self, key: PublicKey | bytes | str, tag: bytes, signature: Signature | bytes | str
    ) -> bool:
        """Checks a signature on a tag against a public key.

        Returns:
            True. A bad signature raises an error, so that it cannot be overlooked.

        Raises:
            DecryptionError: The signature is not valid for this key and tag.
        """
        G = self.group
        vk = G.adopt(as_public_key(G, key)._point)
        hashed = hash_tags(G, [check_tag(tag)])
        if not construction.are_valid(signature_point(G, signature), hashed, vk):
            raise DecryptionError("the signature is not valid for this key and tag")
        return True

    def aggregate_keys(self, keys: Iterable[PublicKey | bytes | str]) -> PublicKey:
        """Returns the public key that verifies the `aggregate` of these signers' signatures."""
        G = self.group
        members = [as_public_key(G, key) for key in _several(keys, "keys")]
        point = self._interpolate({bytes(key): key._point for key in members})
        return PublicKey(G, point, G.encode(point), None)

    def aggregate(self, signatures: Iterable[Signature]) -> bytes:
        """Combines several signers' signatures on one tag into one 48-byte signature.

        The signatures must come from `sign`. The result is valid under the key that
        `aggregate_keys` makes from the same signers' public keys. `decrypt` takes it in place of
        the signatures, if it is given those keys as `signers`.
        """
        named = _several(signatures, "signatures")
        if not all(isinstance(signature, Signature) for signature in named):
            raise MismatchError(
                "only signatures from sign, which name their keys, can be aggregated"
            )
        one_for_each_key = len({bytes(s) for s in named}) == len({s.key for s in named})
        if len({s.tag for s in named}) > 1 or not one_for_each_key:
            raise InputError("an aggregate takes one signature from each key, all on one tag")
        return self.group.encode(self._interpolate({s.key: s._point for s in named}))

    def _interpolate(self, points: dict[bytes, Array]) -> Array:
        if not points:
            raise InputError("there is nothing to aggregate")
        G = self.group
        return construction.lagrange(G, list(points)) @ G.stack([*map(G.adopt, points.values())])

    def build_table(self, chunk_bits: int) -> None:
        """Builds a look-up table that speeds up decrypting ciphertexts with this `chunk_bits`."""
        if chunk_bits not in CHUNK_BITS:
            raise InputError("chunk_bits must be 8, 16 or 24")
        build_table(self.group.generator("gt"), 1 << chunk_bits)

    def _encrypt(
        self,
        keys: Iterable[PublicKey | bytes | str],
        read: Read,
        length: int,
        *,
        tag: Any,
        threshold: int,
        chunk_bits: int | None = None,
        label: str | None = None,
        allow_unproven: bool = False,
        rng: SeededRng | SystemRng | None = None,
    ) -> tuple[Ciphertext, Iterator[bytes]]:
        """Returns the ciphertext without its sealed blocks, and an iterator over those."""
        G = self.group
        source = choose_rng(rng)
        members = [as_public_key(G, key) for key in _several(keys, "keys")]
        tags = _tags(tag)
        terms = LockTerms(tuple(map(bytes, members)), threshold, tags, length, chunk_bits, label)
        terms.check()
        unproven = [j for j, key in enumerate(members) if key.proof is None]
        if unproven and len(members) > 1 and not allow_unproven:
            raise InputError(
                f"key {unproven[0]} has no proof of possession, so it may have been crafted from "
                "the other keys to open the ciphertext alone; if you trust it, pass "
                + option("allow_unproven=True")
            )
        vk = G.stack([G.adopt(key._point) for key in members])
        hashed = hash_tags(G, tags)
        lock, masks, f0, r = construction.lock(
            vk, terms.keys, threshold, hashed, terms.masks, source
        )
        if chunk_bits is None:
            bare = Ciphertext(G, terms, lock, (), b"")
            seal = Seal(G.encode(masks), bare._digest(), length)
            bare = replace(bare, _sealed=seal.commitment)
            return replace(bare, _proof=proof.prove(bare, vk, r)), seal.close(read)

        eta = G.random(source, ())
        message = read(length + 1)
        if len(message) != length:
            raise InputError("the input changed while it was being read")
        width = chunk_bits // 8
        padded = message.ljust(width * terms.masks, b"\0")
        digits = np.frombuffer(padded, np.uint8).reshape(-1, width)
        chunks = G.scalars(digits @ 256 ** np.arange(width, dtype=np.int64)[::-1])
        # h = [η]₂, c = [r]₂, c₀ = r·h + [f(0)]₂, and c′ᵢ = e(tᵢ, [f(0)]₂) + [mᵢ]ₜ
        rest = G.lift("g2", G.stack([eta, r, r * eta + f0])), masks + G.lift("gt", chunks)
        bare = Ciphertext(G, terms, lock, rest, b"")
        return replace(bare, _proof=proof.prove(bare, vk, r)), iter(())

    def encrypt(
        self,
        keys: Iterable[PublicKey | bytes | str],
        message: bytes,
        *,
        tag: bytes | list[bytes],
        threshold: int,
        chunk_bits: int | None = None,
        label: str | None = None,
        allow_unproven: bool = False,
        rng: SeededRng | SystemRng | None = None,
    ) -> Ciphertext:
        """Encrypts a message to a set of signers and a tag.

        The keys, the threshold, the tag and the message's length are not hidden. The ciphertext
        includes the proof that `verify_ciphertext` checks.

        Args:
            keys: The signers' public keys, up to 4,096 of them.
            message: The bytes to encrypt.
            tag: What the signers must sign. With `chunk_bits`, it may be a list with a tag for each
                chunk.
            threshold: How many of the signers must sign.
            chunk_bits: Leave this out unless you need the form in the McFly paper, which encrypts
                up to 1 MiB in chunks of 8, 16 or 24 bits. That form is far larger, and does not
                detect tampering.
            label: Public text that tells people what the ciphertext is for.
            allow_unproven: Accept, among several keys, one that has no proof that its owner knows
                the secret key, such as a key from other software. Such a key could have been
                crafted to open the ciphertext alone.
            rng: Leave this out to use the operating system's randomness. A `SeededRng` is for tests
                only.

        Returns:
            A ciphertext, which `save` can store. It has `keys`, `threshold`, `tag`, `length`,
                `chunk_bits` and `label`.

        Raises:
            InputError: The threshold does not fit the number of keys, or a key has no proof.
        """
        data = message_bytes(message)
        ciphertext, blocks = self._encrypt(
            keys,
            io.BytesIO(data).read,
            len(data),
            tag=tag,
            threshold=threshold,
            chunk_bits=chunk_bits,
            label=label,
            allow_unproven=allow_unproven,
            rng=rng,
        )
        return replace(ciphertext, _sealed=b"".join((ciphertext._sealed, *blocks)))

    def encrypt_file(
        self,
        keys: Iterable[PublicKey | bytes | str],
        source: File,
        destination: File,
        *,
        overwrite: bool | None = None,
        progress: Progress = None,
        **options: Any,
    ) -> None:
        """Encrypts a file of any size, without holding it in memory.

        Args:
            keys: The signers' public keys.
            source: A path, or a binary file to read.
            destination: A path, or a binary file to write.
            overwrite: As for `pfe.save`.
            progress: `True` draws a progress bar. A function is called with (done, total).
            **options: The options of `encrypt`. `tag` and `threshold` are required.
        """
        with reading(source, destination) as file, writing(destination, overwrite=overwrite) as out:
            self._write(keys, file, out, progress, **options)

    def _write(
        self,
        keys: Iterable[PublicKey | bytes | str],
        file: BinaryIO,
        out: BinaryIO,
        progress: Progress,
        **options: Any,
    ) -> None:
        with unchanged(file) as length:
            ciphertext, blocks = self._encrypt(keys, file.read, length, **options)
            writer = Writer(out, ciphertext.header_fields())
            ciphertext.write_body(writer)
            with reporting(progress, "Encrypting", sealed_size(length)) as advance:
                for block in blocks:
                    writer.write(block)
                    advance(len(block))
            writer.finish(1)

    def _verify(self, ciphertext: Ciphertext, keys: Any, tag: Any, threshold: int | None) -> None:
        if keys is not None:
            keys = [bytes(as_public_key(self.group, key)) for key in _several(keys, "keys")]
        ciphertext._terms.require(keys, None if tag is None else _tags(tag), threshold)
        proof.verify(self.group, ciphertext)

    def verify_ciphertext(
        self,
        ciphertext: Ciphertext,
        *,
        keys: Iterable[PublicKey | bytes | str] | None = None,
        tag: bytes | list[bytes] | None = None,
        threshold: int | None = None,
    ) -> bool:
        """Checks a ciphertext's proof that every large enough set of signers gets the same result.

        It needs no signature. It does not cover the sealed message, so that result may be a
        failure. A false proof passes with a chance below 2⁻²⁴⁰ for each try by its maker.

        A sender can make a valid proof for any keys, tag and threshold, so give those that you
        expect.

        Args:
            ciphertext: What `encrypt` returned, or `load` read.
            keys: The public keys that it must have, in any order, and with no others.
            tag: The tag that it must have, or the list of tags, as given to `encrypt`.
            threshold: The threshold that it must have.

        Returns:
            True. A bad ciphertext raises an error, so that it cannot be overlooked.

        Raises:
            DecryptionError: The proof is not valid or is missing, or the ciphertext has other keys,
                another tag or another threshold.
        """
        _check_ciphertext(ciphertext)
        self._verify(ciphertext, keys, tag, threshold)
        return True

    def verify_file(
        self,
        source: File,
        *,
        keys: Iterable[PublicKey | bytes | str] | None = None,
        tag: bytes | list[bytes] | None = None,
        threshold: int | None = None,
        progress: Progress = None,
    ) -> bool:
        """Does what `verify_ciphertext` does, for a path or a binary file of any size.

        Raises:
            DecryptionError: As for `verify_ciphertext`.
            FormatError: The file is damaged, or is not a pfe file.
        """
        with reading(source) as file:
            self._verify_file(file, keys, tag, threshold, progress)
        return True

    def _verify_file(
        self, file: BinaryIO, keys: Any, tag: Any, threshold: int | None, progress: Progress
    ) -> LockTerms:
        """Returns the terms for which the proof holds."""
        reader = Reader(file)
        ciphertext = self._read_opening(reader)
        self._verify(ciphertext, keys, tag, threshold)
        size = 0 if ciphertext.chunk_bits else sealed_size(ciphertext.length)
        with reporting(progress, "Verifying", size) as advance:
            for start in range(0, size, BLOCK_BYTES):
                advance(len(reader.read(min(BLOCK_BYTES, size - start))))
        reader.finish(1)
        return ciphertext._terms

    def _open(
        self, signatures: Any, ciphertext: Ciphertext, use: Callable[[Array], Opened | None]
    ) -> Opened:
        """Returns `use(masks)`, which is None if the masks are wrong.

        Each signature is checked only if an aggregate is not valid, or the masks are wrong.
        """
        if isinstance(signatures, _ONE_SIGNATURE):
            raise InputError(
                "signatures must be a list, even if there is only one; to decrypt with an "
                "aggregate, pass its signers' public keys as signers"
            )
        G = self.group
        signers = Signers(G, ciphertext._terms, _several(signatures, "signatures"))
        while True:
            witness = signers.witness()
            # A bad signature gives other masks, which a dishonest sender may have planned for.
            if signers.verified or quorums.is_valid(G, witness):
                opened = use(quorums.masks(G, ciphertext, witness))
                if opened is not None:
                    break
            if not signers.verify():
                raise DecryptionError(_UNOPENED)
        if signers.faults:
            warnings.warn(f"passed over bad signatures: {signers.faults}", stacklevel=4)
        return opened

    def _open_with_aggregates(
        self,
        given: Any,
        ciphertext: Ciphertext,
        signers: Any,
        use: Callable[[Array], Opened | None],
    ) -> Opened:
        G, terms = self.group, ciphertext._terms
        quorum = quorums.Quorum.of(G, terms, _several(signers, "signers"))
        is_one = isinstance(given, _ONE_SIGNATURE) or not isinstance(given, Iterable)
        witness = quorums.match_aggregates(G, terms, quorum, [given] if is_one else list(given))
        opened = use(quorums.masks(G, ciphertext, witness))
        if opened is None:
            raise DecryptionError(_UNOPENED)
        return opened

    def _decrypt(
        self, signatures: Any, ciphertext: Ciphertext, signers: Any, read: Read
    ) -> Iterator[bytes]:
        G, length, bits = self.group, ciphertext.length, ciphertext.chunk_bits

        def as_key(masks: Array) -> Iterator[bytes] | None:
            seal = Seal(G.encode(masks), ciphertext._digest(), length)
            right = hmac.compare_digest(seal.commitment, ciphertext._sealed[:COMMITMENT_BYTES])
            return seal.open(read) if right else None

        def as_chunks(masks: Array) -> Iterator[bytes] | None:
            values = G.adopt(ciphertext._rest[1]) - masks
            width = (bits or 0) // 8
            chunks, found = discrete_logs(values, G.generator("gt"), 0, 256**width - 1)
            padded = chunks.astype(">i8").view(np.uint8).reshape(-1, 8)[:, -width:].tobytes()
            return iter([padded[:length]]) if found.all() and not any(padded[length:]) else None

        use = as_chunks if bits else as_key
        if signers is None:
            return self._open(signatures, ciphertext, use)
        return self._open_with_aggregates(signatures, ciphertext, signers, use)

    def decrypt(
        self,
        signatures: Iterable[Signature | bytes | str] | Signature | bytes | str,
        ciphertext: Ciphertext,
        *,
        signers: Iterable[PublicKey | bytes | str] | None = None,
    ) -> bytes:
        """Returns the message, given enough signatures on the ciphertext's tag, or their aggregate.

        It neither needs nor checks the ciphertext's proof.

        Args:
            signatures: The signatures, in any order. Bad ones are skipped if enough good ones
                remain. With `signers`, this is what `aggregate` returned; or a list of those, in
                any order, if the ciphertext has several tags.
            ciphertext: What `encrypt` returned, or `load` read.
            signers: The public keys of exactly those whose signatures are in the aggregate, in any
                order. There may be more of them than the threshold.

        Raises:
            DecryptionError: There are too few good signatures, the aggregate is not that of these
                signers, or the ciphertext has been changed.
        """
        _check_ciphertext(ciphertext)
        blocks = io.BytesIO(ciphertext._sealed)
        blocks.seek(COMMITMENT_BYTES)
        return b"".join(self._decrypt(signatures, ciphertext, signers, blocks.read))

    def decrypt_file(
        self,
        signatures: Iterable[Signature | bytes | str] | Signature | bytes | str,
        source: File,
        destination: File,
        *,
        signers: Iterable[PublicKey | bytes | str] | None = None,
        overwrite: bool | None = None,
        progress: Progress = None,
    ) -> None:
        """Decrypts a file of any size. Nothing is written unless the whole file is intact.

        Args:
            signatures: The signatures or their aggregate, as for `decrypt`.
            source: A path, or a binary file to read.
            destination: A path, or a binary file to write.
            signers: With an aggregate, its signers' public keys.
            overwrite: As for `pfe.save`.
            progress: `True` draws a progress bar. A function is called with (done, total).

        Raises:
            DecryptionError: There are too few good signatures, or the ciphertext has been changed.
            FormatError: The file is damaged, or is not a pfe file.
        """
        with (
            reading(source, destination) as file,
            writing(destination, secret=True, overwrite=overwrite) as out,
        ):
            self._read(signatures, file, out, progress, signers)

    def _read_opening(self, reader: Reader) -> Ciphertext:
        scheme, kind = reader.header.text("scheme"), reader.header.text("kind")
        if (scheme, kind) != (self.name, Ciphertext.kind):
            raise MismatchError(f"expected a ciphertext of swe, not a {kind} of {scheme}")
        reader.header.check_revision(REVISION)
        return Ciphertext._read_opening(self.group, reader)

    def _read(
        self,
        signatures: Any,
        file: BinaryIO,
        out: BinaryIO,
        progress: Progress,
        signers: Any = None,
    ) -> None:
        reader = Reader(file)
        ciphertext = self._read_opening(reader)
        blocks = self._decrypt(signatures, ciphertext, signers, reader.read)
        with reporting(progress, "Decrypting", ciphertext.length) as advance:
            for block in blocks:
                advance(out.write(block))
        reader.finish(1)

    def describe(self, header: Header) -> Iterator[tuple[str, str]]:
        """Yields the names and values that `pfe inspect` shows of one of its files."""
        return inspection.of_header(header)

    def describe_content(self, reader: Reader) -> Iterator[tuple[str, str]]:
        """Yields what `pfe inspect` shows of a file's body: the tags and the public keys."""
        return inspection.of_body(reader)

    def restore(self, reader: Reader, progress: Progress = None) -> Any:
        """Reads a key, a signature or a ciphertext. `load` and `loads` call this for you."""
        G, header = self.group, reader.header
        kind = header.text("kind")
        found: Any
        if kind == Ciphertext.kind:
            found = Ciphertext._read_opening(G, reader)
            blocks = b"" if found.chunk_bits else reader.read(sealed_size(found.length))
            found = replace(found, _sealed=found._sealed + blocks)
        elif kind == SecretKey.kind:
            header.allow(())
            found = SecretKey(G, reader.read(SEED_BYTES))
        elif kind == PublicKey.kind:
            header.allow(("proof",))
            possession = header.raw("proof", PROOF_BYTES) if "proof" in header else None
            found = PublicKey._checked(G, reader.read(KEY_BYTES), possession)
        elif kind == Signature.kind:
            header.allow(("key", "tag"))
            point = decode_point(G, "g1", reader.read(SIGNATURE_BYTES), "signature")
            found = Signature(G, point, header.raw("key", KEY_BYTES), header.raw("tag"))
        else:
            raise FormatError(f"swe has no objects of the kind {kind[:40]!r}")
        reader.finish(1)
        return found
