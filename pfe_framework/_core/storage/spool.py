"""A temporary file whose content never reaches the disk unencrypted."""

import io
import os
import tempfile
from typing import Any, BinaryIO

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from typing_extensions import override

_BLOCK_BYTES = 16
_BUFFER_BYTES = 1 << 16


class _Encrypted(io.RawIOBase):
    """AES-CTR, under a key that is only in this process's memory.

    A position always has the same key stream, so do not write one secret over another.
    """

    def __init__(self, file: BinaryIO) -> None:
        self._file, self._key = file, algorithms.AES(os.urandom(32))

    def _mask(self, data: bytes, position: int) -> bytes:
        """Encrypts or decrypts the bytes that belong at a position."""
        block, offset = divmod(position, _BLOCK_BYTES)
        stream = Cipher(self._key, modes.CTR(block.to_bytes(_BLOCK_BYTES))).encryptor()
        stream.update(bytes(offset))
        return stream.update(data)

    @override
    def readable(self) -> bool:
        return True

    writable = seekable = readable

    @override
    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        return self._file.seek(offset, whence)

    @override
    def readinto(self, buffer: Any) -> int:
        position = self._file.tell()
        data = self._mask(self._file.read(len(buffer)), position)
        buffer[: len(data)] = data
        return len(data)

    @override
    def write(self, data: Any) -> int:
        position = self._file.tell()
        size = os.fstat(self._file.fileno()).st_size
        while size < position:  # a gap must read as zeros
            self._file.seek(size)
            size += self._file.write(self._mask(bytes(position - size), size))
        return self._file.write(self._mask(data, position))

    @override
    def close(self) -> None:
        self._file.close()
        super().close()


def open_spool() -> BinaryIO:
    """Returns an empty, seekable file. It has no descriptor, and is gone once it is closed."""
    return io.BufferedRandom(_Encrypted(tempfile.TemporaryFile(buffering=0)), _BUFFER_BYTES)
