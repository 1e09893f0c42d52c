"""A round's signature, as users bring it, and what is wrong with it if it does not fit."""

import contextlib
import json
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

from pfe_framework import DecryptionError, FormatError, InputError, PairingGroup
from pfe_framework.plugin import Array, to_raw

from ..witness.construction import are_valid, hash_tags
from ..witness.keys import KEY_BYTES, SIGNATURE_BYTES, decode_point
from ..witness.quicknet import LAST_ROUND, PUBLIC_KEY, Round

_NO_BEACON = 'the beacon is not a round of drand: JSON with a "signature" in hex'


def directions(wanted: Round) -> str:
    """Returns the end of a message about a missing or wrong beacon: where the right one is."""
    where = "is at" if wanted._is_past else "will then be at"
    return f"the file needs the beacon for {wanted}, which {where} {wanted.url}"


def _from_json(text: str | bytes) -> Mapping[str, object]:
    # py_ecc raises Python's recursion limit so far that deep JSON would overflow the stack.
    openings = sum(map(text.count, "[{")) if isinstance(text, str) else sum(map(text.count, b"[{"))
    with contextlib.suppress(ValueError):
        fields = json.loads(text) if openings < 100 else None
        if isinstance(fields, dict):
            return fields
    raise InputError(_NO_BEACON)


class Beacon(NamedTuple):
    signature: bytes
    claim: Round | None
    """The round that it says it is of. Only the signature decides what it opens."""

    @classmethod
    def of(cls, given: object) -> Self:
        """Reads drand's JSON, parsed or not, or the signature alone as bytes or hex."""
        if isinstance(given, bytes | bytearray | memoryview):
            data = bytes(given)
            if re.fullmatch(rb"\s*[0-9a-fA-F]{96,}\s*", data):
                given = data.decode()
            elif data.isascii() or len(data) not in (SIGNATURE_BYTES, KEY_BYTES):
                given = _from_json(data)
        elif isinstance(given, str) and "{" in given:
            given = _from_json(given.removeprefix("\ufeff"))
        claim = None
        if isinstance(given, Mapping):
            number, given = given.get("round"), given.get("signature")
            claim = Round(number) if type(number) is int and 1 <= number <= LAST_ROUND else None
        signature = to_raw(given, "a signature")
        if signature is None:
            raise InputError(_NO_BEACON)
        return cls(signature, claim)

    def check(self, G: PairingGroup, rounds: Sequence[Round]) -> tuple[Round, Array]:
        """Returns the one of these rounds that it is the beacon of, and its signature's point."""
        try:
            point = decode_point(G, "g1", self.signature, "signature")
        except FormatError:
            raise DecryptionError(f"{self._flaw()}; {directions(min(rounds))}") from None
        tried = list(rounds)
        if self.claim and self.claim not in rounds:
            tried.append(self.claim)
        hashed = hash_tags(G, [one._tag for one in tried])
        valid = are_valid(point, hashed, G.decode("g2", PUBLIC_KEY, ()))
        signed = next((one for one, good in zip(tried, valid, strict=True) if good), None)
        if signed is not None and signed in rounds:
            return signed, point
        if self.claim is None:
            problem = "the signature is of the wrong round, or of another chain"
        elif signed or self.claim not in rounds:
            problem = f"this beacon is of the wrong round, {self.claim.number}"
            if not signed:
                problem += ", and is not signed by quicknet"
        else:
            problem = "this beacon names the right round, but is signed for another round or chain"
        raise DecryptionError(f"{problem}; {directions(min(rounds))}")

    def _flaw(self) -> str:
        size = len(self.signature)
        if size == SIGNATURE_BYTES:
            return "the signature is damaged: it is not a point of G1"
        problem = f"the signature has {size} bytes, and quicknet's have {SIGNATURE_BYTES}"
        if size == KEY_BYTES:
            return f"{problem}, so it is of another chain, such as drand's default one"
        if size == 32:
            return f'{problem}, so it may be the "randomness" of the beacon'
        return problem
