"""Keeps the keys of one setup to one line of a model's versions, with the help of the ledger.

The i-th key of such a line has the i-th noise column. Two different keys in that place would show
their exact difference, and neither model's estimate of disclosure would have counted the other.
"""

import hmac
from collections.abc import Iterator, Sequence

from ..._core.errors import PolicyError
from ..._core.storage.header import pack_integers
from ..._core.storage.ledger import Ledger, choose_ledger
from ..._functional.setups import Member
from .score_forms import Version

_PURPOSE = "pfe/1/ledger/model-keys"


def _keys(versions: Sequence[Version]) -> Iterator[bytes]:
    for version in versions:
        shared = b"" if version.projection is None else pack_integers(version.projection)
        yield from (shared + pack_integers(weights) for weights in version.weights)


class IssuedKeys:
    """The entries for a model's keys and those of its earlier versions, under one setup.

    `maker` is the master key, or the roster if there is none.
    """

    def __init__(self, scheme: object, maker: Member, versions: Sequence[Version]) -> None:
        self._ledger: Ledger = choose_ledger(getattr(scheme, "ledger", None))
        secret = (maker.derived_secret(_PURPOSE) or _PURPOSE.encode()) + maker.setup_id
        self._digests: dict[bytes, bytes] = {}
        for place, key in enumerate(_keys(versions)):
            slot = hmac.digest(secret, b"place" + place.to_bytes(8), "sha256")
            self._digests[slot] = hmac.digest(secret, b"key" + key, "sha256")

    def admit(self, *, allow_disclosure: bool, keep: bool) -> None:
        """Records the keys, or refuses and records none. Without `keep` it only checks."""
        with self._ledger.transaction(keep=keep) as entries:
            found = entries.find(list(self._digests))
            is_new = any(own not in found.get(slot, ()) for slot, own in self._digests.items())
            has_rival = any(digests != {self._digests[slot]} for slot, digests in found.items())
            if is_new and has_rival and not allow_disclosure:
                raise PolicyError(
                    "this setup already has keys for another model, which this one does not come "
                    "after. The two would share their noise, and so show the exact difference of "
                    "their scores. Make this model with after= the latest one, or use a new setup. "
                    "If the data owners accept the risk, pass allow_disclosure=True or "
                    "--allow-disclosure"
                )
            entries.add(self._digests.items())
