"""The default form's body: numbered blocks under a key that the mask gives."""

from collections.abc import Callable, Iterator

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from pfe_framework import DecryptionError, InputError

from .keys import label

COMMITMENT_BYTES = 32
BLOCK_BYTES, TAG_BYTES = 1 << 16, 16
Read = Callable[[int], bytes]


def _block_count(length: int) -> int:
    return max(-(-length // BLOCK_BYTES), 1)


def sealed_size(length: int) -> int:
    return length + TAG_BYTES * _block_count(length)


class Seal:
    """AES-GCM alone does not bind a ciphertext to one key, so a commitment goes with it."""

    def __init__(self, mask: bytes, header_digest: bytes, length: int) -> None:
        material = HKDF(SHA256(), 64, None, label("seal") + header_digest).derive(mask)
        self._cipher, self.commitment, self._length = AESGCM(material[:32]), material[32:], length

    def _blocks(self) -> Iterator[tuple[bytes, int]]:
        """Each block's nonce, which numbers it and marks the last, and its length."""
        count = _block_count(self._length)
        for i in range(count):
            size = min(BLOCK_BYTES, self._length - i * BLOCK_BYTES)
            yield i.to_bytes(11) + bytes([i + 1 == count]), size

    def close(self, read: Read) -> Iterator[bytes]:
        for nonce, size in self._blocks():
            if len(block := read(size)) != size:
                raise InputError("the input shrank while it was being read")
            yield self._cipher.encrypt(nonce, block, None)
        if read(1):
            raise InputError("the input grew while it was being read")

    def open(self, read: Read) -> Iterator[bytes]:
        for nonce, size in self._blocks():
            try:
                yield self._cipher.decrypt(nonce, read(size + TAG_BYTES), None)
            except InvalidTag:
                raise DecryptionError("the ciphertext's body has been changed") from None
