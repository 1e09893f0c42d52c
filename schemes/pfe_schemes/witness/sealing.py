"""The default form's body: numbered blocks under a key that the mask gives."""

from collections.abc import Callable, Iterator

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM, ChaCha20Poly1305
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


def block_nonce(number: int, is_last: bool) -> bytes:
    return number.to_bytes(11) + bytes([is_last])


def _blocks(length: int) -> Iterator[tuple[bytes, int]]:
    """Yields each block's nonce and length."""
    count = _block_count(length)
    for i in range(count):
        yield block_nonce(i, i + 1 == count), min(BLOCK_BYTES, length - i * BLOCK_BYTES)


def close_blocks(cipher: AESGCM | ChaCha20Poly1305, read: Read, length: int) -> Iterator[bytes]:
    """Yields the encrypted blocks of the STREAM construction, which age has too."""
    for nonce, size in _blocks(length):
        block = read(size)
        if len(block) != size:
            raise InputError("the input shrank while it was being read")
        yield cipher.encrypt(nonce, block, None)
    if read(1):
        raise InputError("the input grew while it was being read")


class Seal:
    """AES-GCM with a commitment, since that cipher alone does not bind a ciphertext to one key."""

    def __init__(self, mask: bytes, header_digest: bytes, length: int) -> None:
        material = HKDF(SHA256(), 64, None, label("seal") + header_digest).derive(mask)
        self._cipher = AESGCM(material[:32])
        self.commitment = material[32:]
        self._length = length

    def close(self, read: Read) -> Iterator[bytes]:
        return close_blocks(self._cipher, read, self._length)

    def open(self, read: Read) -> Iterator[bytes]:
        for nonce, size in _blocks(self._length):
            try:
                yield self._cipher.decrypt(nonce, read(size + TAG_BYTES), None)
            except InvalidTag:
                raise DecryptionError("the ciphertext's body has been changed") from None
