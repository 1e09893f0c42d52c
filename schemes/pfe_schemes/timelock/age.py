"""The age v1 container (c2sp.org/age): a header of stanzas, and a payload under the file key."""

import base64
import contextlib
import hmac
import re
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from pfe_framework import DecryptionError, FormatError

from ..witness.sealing import BLOCK_BYTES, TAG_BYTES, Read, block_nonce, close_blocks, sealed_size
from . import armor

FILE_KEY_BYTES = NONCE_BYTES = 16
OWN_MARK = b"\x89"
"""The first byte of each file in our own format."""
_PREFIX = b"age-encryption.org/"
_VERSION = _PREFIX + b"v1\n"
_MAC_MARK = b"---"
_COLUMNS = 64
_MOST_HEADER_BYTES, _MOST_STANZAS = 2 << 20, 1024  # as in age itself
_ARGUMENTS = re.compile(rb"->(?: [!-~]++)++")
_SEALED_CHUNK = BLOCK_BYTES + TAG_BYTES
_CUT_SHORT = "the file is cut short; copy it again"


class Stanza(NamedTuple):
    """The file key, wrapped for one recipient. The first argument is the recipient's type."""

    arguments: tuple[str, ...]
    body: bytes


def _encode(data: bytes) -> bytes:
    return base64.b64encode(data).rstrip(b"=")


def _damaged(problem: str) -> FormatError:
    return FormatError(f"the file's header is damaged: {problem}")


def _decode(text: bytes) -> bytes:
    with contextlib.suppress(ValueError):
        data = base64.b64decode(text + b"==")
        if _encode(data) == text:
            return data
    raise _damaged("it has base64 that is not canonical")


def _mac(file_key: bytes, header: bytes) -> bytes:
    return hmac.digest(HKDF(SHA256(), 32, None, b"header").derive(file_key), header, "sha256")


def _cipher(file_key: bytes, nonce: bytes) -> ChaCha20Poly1305:
    return ChaCha20Poly1305(HKDF(SHA256(), 32, nonce, b"payload").derive(file_key))


def header(file_key: bytes, *stanzas: Stanza) -> bytes:
    lines = []
    for arguments, body in stanzas:
        text = _encode(body)  # whose last line is short, even if that leaves it empty
        lines.append(" ".join(("->", *arguments)).encode())
        lines += (text[i : i + _COLUMNS] for i in range(0, len(text) + 1, _COLUMNS))
    covered = _VERSION + b"\n".join((*lines, _MAC_MARK))
    return b"%b %b\n" % (covered, _encode(_mac(file_key, covered)))


def payload(file_key: bytes, nonce: bytes, read: Read, length: int) -> Iterator[bytes]:
    yield nonce
    yield from close_blocks(_cipher(file_key, nonce), read, length)


def _starts_with(file: BinaryIO, start: bytes) -> bool:
    file.seek(0)
    found = file.read(len(start)) == start
    file.seek(0)
    return found


def recognises(file: BinaryIO) -> bool:
    """Returns whether a seekable file is an age file, in either form, and rewinds it."""
    if _starts_with(file, OWN_MARK):  # its labels may hold any text
        return False
    found = _starts_with(file, _PREFIX) or armor.is_in(file)
    file.seek(0)
    return found


class AgeReader:
    """Reads the header of a recognised file at once, and then its payload in pieces."""

    def __init__(self, file: BinaryIO) -> None:
        self.is_armored = not _starts_with(file, _PREFIX)
        self._file = armor.unwrap(file) if self.is_armored else file
        self._header = bytearray()
        self.stanzas: list[Stanza] = []
        self._check_version()
        line = self._line()
        while not line.startswith(_MAC_MARK + b" "):
            if not _ARGUMENTS.fullmatch(line):
                raise _damaged("a line is neither a stanza's nor the MAC's")
            if len(self.stanzas) == _MOST_STANZAS:
                raise _damaged(f"it has over {_MOST_STANZAS:,} stanzas")
            self.stanzas.append(Stanza(tuple(line.decode().split()[1:]), self._body()))
            line = self._line()
        mac = line.removeprefix(_MAC_MARK + b" ")
        self._mac = _decode(mac)
        if len(self._mac) != 32 or not self.stanzas:
            raise _damaged("it must have a stanza, and a MAC of 32 bytes")
        del self._header[-len(mac) - 2 :]  # the MAC covers its own mark, and no more
        self._nonce = self._file.read(NONCE_BYTES)
        if len(self._nonce) < NONCE_BYTES:
            raise FormatError(_CUT_SHORT)

    def _line(self) -> bytes:
        line = self._file.readline(_MOST_HEADER_BYTES + 1 - len(self._header))
        self._header += line
        if len(self._header) > _MOST_HEADER_BYTES:
            raise _damaged("it is over 2 MiB")
        if not line.endswith(b"\n"):
            raise FormatError(_CUT_SHORT)
        return line[:-1]

    def _check_version(self) -> None:
        line = self._line()
        if line + b"\n" == _VERSION:
            return
        if line.endswith(b"\r"):
            raise FormatError(
                "the file is binary, and its line ends have been changed as if it were text; "
                "copy it again"
            )
        raise FormatError("the file is damaged, or of another version of age's format than v1")

    def _body(self) -> bytes:
        text = bytearray()
        line = self._line()
        while len(line) == _COLUMNS:
            text += line
            line = self._line()
        if len(line) > _COLUMNS:
            raise _damaged(f"a stanza has a line of over {_COLUMNS} characters")
        return _decode(bytes(text + line))

    def _chunks(self) -> Iterator[tuple[bytes, bool]]:
        """Yields each sealed chunk, and whether it is the last.

        tlock-js writes no chunk at all for an empty message, against the specification. That is
        allowed only in armour, where the END line shows that the file was not cut there.
        """
        chunk = self._file.read(_SEALED_CHUNK)
        if not (chunk or self.is_armored):
            raise FormatError(_CUT_SHORT)
        least = TAG_BYTES  # only a whole payload may be empty
        while chunk:
            if len(chunk) < least:
                raise FormatError("the file is cut short, or damaged at its end; copy it again")
            following = self._file.read(_SEALED_CHUNK)
            least = sealed_size(1)
            yield chunk, not following
            chunk = following

    def length(self) -> int:
        """Returns the message's length. Reads the rest, and checks what needs no key."""
        return sum(len(chunk) - TAG_BYTES for chunk, _ in self._chunks())

    def open(self, file_key: bytes) -> Iterator[bytes]:
        """Yields the message's chunks. Show none of them unless the iteration ends well."""
        if not hmac.compare_digest(_mac(file_key, bytes(self._header)), self._mac):
            raise DecryptionError("the file's header has been changed")
        cipher = _cipher(file_key, self._nonce)
        for i, (chunk, is_last) in enumerate(self._chunks()):
            try:
                yield cipher.decrypt(block_nonce(i, is_last), chunk, None)
            except InvalidTag:
                raise DecryptionError("the file's body has been changed, or cut short") from None
