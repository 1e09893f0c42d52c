"""A file as a chain of checksummed segments: a header, a body that streams, and a count."""

import hashlib
import io
import os
import unicodedata
from collections.abc import Mapping
from typing import BinaryIO

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.kdf.scrypt import Scrypt

from ..errors import DecryptionError, FormatError, InputError
from .header import MAX_HEADER_BYTES, Header, Value, pack_header

Passphrase = str | bytes | None

MAGIC = b"\x89PFE\r\n\x1a\n"
VERSION = 1
SEGMENT_BYTES = 1 << 20
_HEADER, _BODY, _END = b"H", b"B", b"E"
_SALT_BYTES = _TAG_BYTES = 16
_END_BYTES = 5 + 8 + 32
_CUT_SHORT = "the file is cut short, or damaged at its end; copy it again"


def _cipher(passphrase: str | bytes, salt: bytes) -> AESGCM:
    if isinstance(passphrase, str):
        passphrase = unicodedata.normalize("NFC", passphrase).encode(errors="surrogateescape")
    if not isinstance(passphrase, bytes) or not passphrase:
        raise InputError("a passphrase must be text or bytes, and not empty")
    return AESGCM(Scrypt(salt, 32, n=1 << 17, r=8, p=1).derive(passphrase))


def _link(checksum: bytes, prefix: bytes, payload: bytes) -> bytes:
    digest = hashlib.sha256(checksum + prefix)
    digest.update(payload)
    return digest.digest()


class Writer:
    """Writes one file. Segments are cut at fixed sizes, however the body arrives."""

    def __init__(
        self, file: BinaryIO, fields: Mapping[str, Value], passphrase: Passphrase = None
    ) -> None:
        self._file = file
        self._pending = bytearray()
        self._sealed = 0
        self._cipher = None
        if passphrase is not None:
            salt = os.urandom(_SALT_BYTES)
            self._cipher = _cipher(passphrase, salt)
            fields = {**fields, "salt": salt}
        header, start = pack_header(fields), MAGIC + VERSION.to_bytes(2)
        file.write(start)
        self._checksum = hashlib.sha256(start).digest()
        for offset in range(0, len(header), SEGMENT_BYTES):
            self._segment(_HEADER, header[offset : offset + SEGMENT_BYTES])

    def _segment(self, kind: bytes, payload: bytes) -> None:
        if kind == _BODY and self._cipher:
            payload = self._cipher.encrypt(self._sealed.to_bytes(12), payload, self._checksum)
            self._sealed += 1
        prefix = kind + len(payload).to_bytes(4)
        self._checksum = _link(self._checksum, prefix, payload)
        self._file.writelines((prefix, payload, self._checksum))

    def write(self, data: bytes) -> None:
        """Appends bytes to the file's body."""
        rest = memoryview(data)
        while len(self._pending) + len(rest) >= SEGMENT_BYTES:
            room = SEGMENT_BYTES - len(self._pending)
            self._segment(_BODY, b"".join((self._pending, rest[:room])))
            self._pending, rest = bytearray(), rest[room:]
        self._pending += rest

    def finish(self, count: int) -> None:
        """Ends the file, and records that it holds `count` items."""
        if self._pending:
            self._segment(_BODY, bytes(self._pending))
        self._segment(_END, count.to_bytes(8))


def end_of_first(file: BinaryIO) -> int | None:
    """Returns the end of the file that starts here, if another follows. The position is kept."""
    origin = file.tell()
    try:
        if file.read(len(MAGIC) + 2)[: len(MAGIC)] != MAGIC:
            return None
        while (prefix := file.read(5))[:1] in (_HEADER, _BODY, _END):
            end = file.seek(int.from_bytes(prefix[1:]) + 32, os.SEEK_CUR)
            if prefix.startswith(_END):
                return end if file.read(len(MAGIC)) == MAGIC else None
        return None
    finally:
        file.seek(origin)


class Reader:
    """Reads one seekable file. No byte is given out before its segment's checksum has passed.

    The file runs from the current position to `end`, or else to the last byte. `count` is read
    ahead from there, and only `finish` confirms it.
    """

    def __init__(
        self, file: BinaryIO, passphrase: Passphrase = None, *, end: int | None = None
    ) -> None:
        self._origin = file.tell()
        self._file, self.passphrase = file, passphrase
        self._opened = 0
        self._cipher: AESGCM | None = None
        self._pending = io.BytesIO()
        start = file.read(len(MAGIC) + 2)
        if not start or not MAGIC.startswith(start[: len(MAGIC)]):
            raise FormatError("this is not a pfe file" if start else "the file is empty")
        if len(start) < len(MAGIC) + 2:
            raise FormatError(_CUT_SHORT)
        version = int.from_bytes(start[-2:])
        if version != VERSION:
            raise FormatError(
                f"the file has format version {version}, and this release reads version "
                f"{VERSION}; upgrade pfe-framework, unless the file is damaged"
            )
        self._checksum = hashlib.sha256(start).digest()
        self.size = (file.seek(0, os.SEEK_END) if end is None else end) - self._origin
        file.seek(self._origin + max(self.size - _END_BYTES, 0))
        last = file.read(_END_BYTES)
        if not last.startswith(_END + (8).to_bytes(4)) or len(last) < _END_BYTES:
            raise FormatError(_CUT_SHORT)
        self.count = int.from_bytes(last[5:13])
        file.seek(self._origin + len(start))

        header = bytearray()
        while self._next_kind() == _HEADER:
            header += self._segment()
            if len(header) > MAX_HEADER_BYTES:
                raise FormatError("the file is damaged: its header is over 64 MiB")
        if self._next_kind() not in (_BODY, _END) or not header:
            raise FormatError("the file is damaged: its segments are out of order")
        self.header = Header(bytes(header))

    @property
    def protected(self) -> bool:
        """Whether the body needs a passphrase."""
        return "salt" in self.header

    def _next_kind(self) -> bytes:
        kind = self._file.read(1)
        self._file.seek(-len(kind), os.SEEK_CUR)
        return kind

    def _segment(self) -> bytes:
        offset, prefix = self._file.tell() - self._origin, self._file.read(5)
        size = int.from_bytes(prefix[1:])
        payload = self._file.read(size) if size <= SEGMENT_BYTES + _TAG_BYTES else b""
        checksum = _link(self._checksum, prefix, payload)
        if self._file.read(32) != checksum:
            raise FormatError(
                f"the file is damaged: the segment at byte {offset} fails its checksum; "
                "copy it again"
            )
        self._checksum = checksum
        return payload

    def _body_segment(self) -> bytes:
        kind, before = self._next_kind(), self._checksum
        payload = self._segment()
        if kind != _BODY:
            raise FormatError("the file is damaged: it holds less than its header says")
        if not self.protected:
            return payload
        if self.passphrase is None:
            raise DecryptionError("the file is protected; give its passphrase")
        self._cipher = self._cipher or _cipher(self.passphrase, self.header.raw("salt", 16))
        try:
            payload = self._cipher.decrypt(self._opened.to_bytes(12), payload, before)
        except InvalidTag:
            raise DecryptionError("the passphrase does not open this file") from None
        self._opened += 1
        return payload

    def expect(self, size: int) -> None:
        """Refuses a file too short for so many bytes, before anything is allocated for them."""
        if size > self.size:
            raise FormatError("the file is damaged: it holds less than its header says")

    def read(self, size: int) -> bytes:
        """Returns exactly so many bytes of the body."""
        self.expect(size)
        pieces = [self._pending.read(size)]
        while len(pieces[-1]) < size:
            size -= len(pieces[-1])
            self._pending = io.BytesIO(self._body_segment())
            pieces.append(self._pending.read(size))
        return b"".join(pieces)

    def _end(self) -> None:
        kind, payload = self._next_kind(), self._segment()
        is_last = self._file.tell() == self._origin + self.size
        if kind != _END or payload != self.count.to_bytes(8) or not is_last:
            raise FormatError("the file is damaged: it holds more than its header says")

    def finish(self, count: int) -> None:
        """Checks that the body held so many items and no more, and that the file ends well."""
        if count != self.count:
            raise FormatError(f"the file is damaged: it holds {count} items, not {self.count}")
        if self._pending.read(1):
            raise FormatError("the file is damaged: it holds more than its header says")
        self._end()

    def skim(self) -> None:
        """Checks the checksums of the rest, which needs no passphrase."""
        while self._next_kind() == _BODY:
            self._segment()
        self._end()
