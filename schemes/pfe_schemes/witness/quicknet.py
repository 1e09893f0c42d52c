"""drand's quicknet, which signs the number of a round every three seconds."""

import hashlib
import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Self

from pfe_framework import InputError

CHAIN_HASH = "52db9ba70e0cc0f6eaf7803dd07447a1f5477735fd3f661792ba94600c84e971"
PUBLIC_KEY = bytes.fromhex(
    "83cf0f2896adee7eb8b5f01fcad3912212c437e0073e911fb90022d3e760183c8c4b450b6a0a6c3ac6a5776a2d106451"
    "0d1fec758c921cc22b0e17e63aaf4bcb5ed66304de9cf809bd274ca73bab4af5a6e9c76a4bc09e76eae8991ef5ece45a"
)
GENESIS = datetime.fromtimestamp(1692803367, UTC)
PERIOD = timedelta(seconds=3)
LAST_ROUND = (datetime.max.replace(tzinfo=UTC) - GENESIS) // PERIOD + 1


@dataclass(frozen=True, order=True)
class Round:
    """A round of quicknet. Its beacon is the JSON, with its signature, that drand publishes."""

    number: int
    """The round's number, counted from 1."""

    def __post_init__(self) -> None:
        if not 1 <= self.number <= LAST_ROUND:
            raise InputError(f"rounds go from 1 to {LAST_ROUND}, in the year 9999")

    @classmethod
    def _at(cls, time: datetime) -> Self:
        """Returns the first round that is due at this time or later."""
        return cls(max(-((GENESIS - time) // PERIOD), 0) + 1)

    @classmethod
    def _labelled(cls, label: str) -> Self | None:
        """Returns the round whose `str` is this label of a file in our own format, or None."""
        found = re.match(r"round ([1-9][0-9]{0,10}) ", label)
        if not found or int(found[1]) > LAST_ROUND:
            return None
        named = cls(int(found[1]))
        return named if str(named) == label else None

    @property
    def due(self) -> datetime:
        """When its beacon is published, in UTC."""
        return GENESIS + (self.number - 1) * PERIOD

    @property
    def url(self) -> str:
        """Where its beacon is published."""
        return f"https://api.drand.sh/{CHAIN_HASH}/public/{self.number}"

    @property
    def _is_past(self) -> bool:
        return self.due <= datetime.now(UTC)

    @property
    def _tag(self) -> bytes:
        """What quicknet signs."""
        return hashlib.sha256(self.number.to_bytes(8)).digest()

    def __index__(self) -> int:
        return self.number

    def __str__(self) -> str:
        return f"round {self.number} of drand's quicknet, due {self.due:%Y-%m-%dT%H:%M:%SZ}"
