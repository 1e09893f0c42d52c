"""drand's tlock format: an age file with the stanza `-> tlock ROUND CHAINHASH`."""

import re
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

from pfe_framework import FormatError, MismatchError, PairingGroup
from pfe_framework.plugin import Rng

from ..witness.keys import KEY_BYTES, SIGNATURE_BYTES
from ..witness.quicknet import CHAIN_HASH, LAST_ROUND, Round
from ..witness.sealing import Read
from . import age, ibe

_TYPE = "tlock"
_OTHER_CHAINS = {
    "dbd506d6ef76e5f386f41c651dcb808c5bcbd75471cc4eafa3f4df7ad4e4c493": "fastnet",
    "cc9c398442737cbd141526600919edd69f1d6f9b4adb67e4d912fbc64341a9a5": "quicknet-t, a testnet",
    "7672797f548f3f4748ac4bf3352fc6c6b6468c9ad40ad456a397545c6e2df5bf": "a testnet",
}
_WRAPPED_ON_G1 = ibe.WRAPPED_BYTES - KEY_BYTES + SIGNATURE_BYTES


def seal(G: PairingGroup, until: Round, read: Read, length: int, rng: Rng) -> Iterator[bytes]:
    """Yields the binary file, in pieces."""
    file_key, sigma, nonce = map(rng.read, (age.FILE_KEY_BYTES, ibe.SIGMA_BYTES, age.NONCE_BYTES))
    wrapped = ibe.wrap(G, until, file_key, sigma)
    yield age.header(file_key, age.Stanza((_TYPE, str(until.number), CHAIN_HASH), wrapped))
    yield from age.payload(file_key, nonce, read, length)


class _Lock(NamedTuple):
    number: int
    chain: str
    wrapped: bytes

    def elsewhere(self) -> str:
        """Describes a lock to a round of another chain than quicknet."""
        name = f" ({_OTHER_CHAINS[self.chain]})" if self.chain in _OTHER_CHAINS else ""
        group = ", whose signatures are on G2" if len(self.wrapped) == _WRAPPED_ON_G1 else ""
        return f"round {self.number} of another drand chain, {self.chain}{name}{group}"


def _lock(stanza: age.Stanza) -> _Lock:
    found = re.fullmatch(r"([0-9]{1,20}) ([0-9a-fA-F]{64})", " ".join(stanza.arguments[1:]))
    if not found:
        raise FormatError("the file's header is damaged: it must name a round and a chain's hash")
    lock = _Lock(int(found[1]), found[2].lower(), stanza.body)
    if lock.chain == CHAIN_HASH and len(lock.wrapped) != ibe.WRAPPED_BYTES:
        raise FormatError("the file's header is damaged: its lock has the wrong length")
    if lock.chain == CHAIN_HASH and not 1 <= lock.number <= LAST_ROUND:
        raise FormatError(f"the file is locked to round {lock.number}, which will never be due")
    return lock


class Locks:
    """What a header's stanzas say. Those of other recipients are passed over, as age requires."""

    def __init__(self, reader: age.AgeReader) -> None:
        stanzas = reader.stanzas
        locks = [_lock(stanza) for stanza in stanzas if stanza.arguments[0] == _TYPE]
        self.ours = {Round(k.number): k.wrapped for k in locks[::-1] if k.chain == CHAIN_HASH}
        self.elsewhere = [lock.elsewhere() for lock in locks if lock.chain != CHAIN_HASH]
        types = {stanza.arguments[0][:40] for stanza in stanzas} - {_TYPE}
        self.others = ", ".join(sorted(types)[:10])

    def rounds(self) -> list[Round]:
        """Returns quicknet's rounds that open the file, earliest first, or refuses if none does."""
        if self.ours:
            return sorted(self.ours)
        if self.elsewhere:
            raise MismatchError(
                f"the file is locked to {self.elsewhere[0]}; pfe opens only the files of quicknet, "
                "so try drand's own tle"
            )
        raise MismatchError(
            f"this age file has no timelock: it is encrypted to {self.others}; open it with age"
        )


def _rows(file: BinaryIO) -> Iterator[tuple[str, str]]:
    reader = age.AgeReader(file)
    locks = Locks(reader)
    has_lock = bool(locks.ours or locks.elsewhere)
    yield "kind", "timelocked file" if has_lock else "age file, with no timelock"
    for until in sorted(locks.ours):
        yield "locked to", str(until)
        yield "beacon", until.url
    yield from (("locked to", f"{other}; pfe cannot open that") for other in locks.elsewhere)
    if locks.others:
        yield "also opens for" if has_lock else "opens for", locks.others
    yield "length", str(reader.length())
    container = "tlock, in age v1" if has_lock else "age v1"
    form = "armoured" if reader.is_armored else "binary"
    yield "format", f"{container}, {form}; only decryption shows whether it has been changed"


def describe(file: BinaryIO) -> Iterator[tuple[str, str]] | None:
    """Returns what `pfe inspect` shows of an age file, or None for any other file."""
    return _rows(file) if age.recognises(file) else None
