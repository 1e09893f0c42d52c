"""What `pfe conformance` checks of timelock: a real beacon opens its own round, and no other."""

import hashlib
from typing import Any

import pytest

import pfe_framework as pfe

pytestmark = pytest.mark.scheme("timelock")

# What quicknet published for this round.
ROUND = 123
SIGNATURE = (
    "b75c69d0b72a5d906e854e808ba7e2accb1542ac355ae486"
    "d591aa9d43765482e26cd02df835d3546d23c4b13e0dfc92"
)
MESSAGE = b"\0will\0"
# SHA-256 of the file that `known_file` makes. It comes from this implementation, and tlock-js
# opens that file.
KNOWN_ANSWER = "096709b8271c1b1ffa221d25e240dc572df21a4b8681647ffbfdd95a08b8ec90"


def known_file(scheme: Any) -> bytes:
    return bytes(scheme.encrypt(MESSAGE, round=ROUND, allow_past=True, rng=pfe.SeededRng(b"lock")))


def test_a_real_beacon_opens_the_known_answer(scheme: Any) -> None:
    locked = known_file(scheme)
    assert hashlib.sha256(locked).hexdigest() == KNOWN_ANSWER
    assert scheme.decrypt(SIGNATURE, locked) == MESSAGE


def test_it_opens_no_other_round(scheme: Any) -> None:
    with pytest.raises(pfe.DecryptionError, match="wrong round"):
        scheme.decrypt(SIGNATURE, scheme.encrypt(MESSAGE, round=ROUND + 1, allow_past=True))
