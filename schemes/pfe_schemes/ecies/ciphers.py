"""The two ciphers. Each writes the tag before the body, as the format has it."""

import io
from collections.abc import Callable, Iterator
from typing import Any, BinaryIO

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from pfe_framework import InputError
from pfe_framework.plugin import require

TAG_BYTES = 16
_PIECE_BYTES = 1 << 18
_MOST_GCM_BYTES = (1 << 36) - 32

Advance = Callable[[int], None]


def _pieces(source: BinaryIO, advance: Advance) -> Iterator[bytes]:
    while piece := source.read(_PIECE_BYTES):
        yield piece
        advance(len(piece))


class AesGcm:
    """AES-256-GCM, as a stream. `out` must be seekable, and hidden unless `open` returns True."""

    nonce_lengths: tuple[int, ...] = (16, 12)

    def close(
        self, key: bytes, nonce: bytes, source: BinaryIO, out: BinaryIO, advance: Advance
    ) -> None:
        sealer = Cipher(algorithms.AES(key), modes.GCM(nonce)).encryptor()
        start = out.tell()
        out.write(bytes(TAG_BYTES))
        for piece in _pieces(source, advance):
            if out.tell() - start - TAG_BYTES + len(piece) > _MOST_GCM_BYTES:
                raise InputError("AES-GCM takes less than 64 GiB; split the input")
            out.write(sealer.update(piece))
        sealer.finalize()
        out.seek(start)
        out.write(sealer.tag)
        out.seek(0, io.SEEK_END)

    def open(
        self, key: bytes, nonce: bytes, source: BinaryIO, out: BinaryIO, advance: Advance
    ) -> bool:
        opener = Cipher(algorithms.AES(key), modes.GCM(nonce, source.read(TAG_BYTES))).decryptor()
        for piece in _pieces(source, advance):
            out.write(opener.update(piece))
        try:
            opener.finalize()
        except InvalidTag:
            return False
        return True


class XChaCha20:
    """XChaCha20-Poly1305, which holds the whole message in memory."""

    nonce_lengths: tuple[int, ...] = (24,)

    def __init__(self) -> None:
        self._sodium: Any = require("nacl.bindings", "ecies", "XChaCha20")
        self._failure = require("nacl.exceptions", "ecies", "XChaCha20").CryptoError

    def close(
        self, key: bytes, nonce: bytes, source: BinaryIO, out: BinaryIO, advance: Advance
    ) -> None:
        encrypt = self._sodium.crypto_aead_xchacha20poly1305_ietf_encrypt
        sealed = memoryview(encrypt(source.read(), None, nonce, key))
        out.write(sealed[-TAG_BYTES:])
        advance(out.write(sealed[:-TAG_BYTES]))

    def open(
        self, key: bytes, nonce: bytes, source: BinaryIO, out: BinaryIO, advance: Advance
    ) -> bool:
        decrypt = self._sodium.crypto_aead_xchacha20poly1305_ietf_decrypt
        tag = source.read(TAG_BYTES)
        try:
            advance(out.write(decrypt(source.read() + tag, None, nonce, key)))
        except self._failure:
            return False
        return True


CIPHERS: dict[str, type[AesGcm | XChaCha20]] = {"aes-256-gcm": AesGcm, "xchacha20": XChaCha20}
