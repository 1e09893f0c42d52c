"""Approvals, whatever they approve: a trustee's value, locked until enough trustees agree.

Plain values for different requests could be combined into one that nobody approved. So each is
locked with `swe` to the request's hash, and any t approvals of that request unlock each other.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

from typing_extensions import override

import pfe_framework as pfe
from pfe_framework import plugin
from pfe_framework.plugin import Array, HeaderValue, Reader, Writer

from ..parties.hashing import DIGEST_BYTES, digest
from ..parties.names import mismatch, quoted
from ..witness.ciphertext import Ciphertext
from ..witness.keys import Signature, signature_point
from ..witness.scheme import WitnessScheme
from .cards import SIGNATURE_BYTES, Secret, check_name
from .committee import Share
from .files import TrusteesObject, label, open_inner, read_inner, write_inner
from .requests import Request
from .wording import all_of


@dataclass(frozen=True, eq=False, repr=False)
class Approval(TrusteesObject):
    """One trustee's answer to one request. Enough of them make what the request asks for."""

    name: str
    """The trustee's name."""
    _committee: bytes
    _request: bytes
    _consent: bytes
    """The trustee's signature on the request's hash, which helps to unlock all its approvals."""
    _lock: bytes
    """The file of the locked value."""
    _signature: bytes
    """The trustee's signature on all the rest, so that nobody else can get it blamed."""
    kind = "approval"
    secret = True

    @classmethod
    def _of(
        cls, share: Share, request: Request, value: bytes, rng: pfe.SeededRng | pfe.SystemRng | None
    ) -> Self:
        G, committee, tag = share._group, share.committee, request._tag
        keys = [card._signing_key for card in committee.charter.cards]
        threshold = committee.charter.threshold
        lock = WitnessScheme(G).encrypt(keys, value, tag=tag, threshold=threshold, rng=rng)
        approval = cls(
            G, share.name, committee._id, tag, share._own._sign(tag), pfe.dumps(lock), b""
        )
        return approval._signed_by(share._own)

    def _signed_by(self, secret: Secret) -> Self:
        return replace(self, _signature=secret._sign(self._tag))

    @property
    def _tag(self) -> bytes:
        parts = self.name, self._committee, self._request, self._consent, self._lock
        return digest(label("approval"), *parts)

    @override
    def __repr__(self) -> str:
        return f"<trustees approval of {quoted(self.name)}, request {self._request.hex()[:8]}>"

    @override
    def _fields(self) -> dict[str, HeaderValue]:
        return {"trustee": self.name, "committee": self._committee, "request": self._request}

    @override
    def write_body(self, writer: Writer) -> int:
        writer.write(self._consent)
        write_inner(writer, self._lock)
        writer.write(self._signature)
        return 1

    @classmethod
    @override
    def _read(cls, G: pfe.PairingGroup, reader: Reader) -> Self:
        """The signatures are checked only beside the request, which has the trustee's card."""
        header = reader.header
        about = header.raw("committee", DIGEST_BYTES), header.raw("request", DIGEST_BYTES)
        consent, lock = reader.read(SIGNATURE_BYTES), read_inner(reader)
        name = check_name(header.text("trustee"))
        return cls(G, name, *about, consent, lock, reader.read(SIGNATURE_BYTES))


class Tally:
    """Sorts out the approvals that were brought to a request.

    `sources` has the words with which a message about each one starts, such as its file's name.
    """

    def __init__(
        self, request: Request, approvals: Sequence[Approval], sources: Sequence[str] = ()
    ) -> None:
        self._request, self._approvals = request, approvals
        self._sources = sources or [""] * len(approvals)
        self._charter, self._swe = request.committee.charter, WitnessScheme(request._group)
        self._faults: dict[int, str] = {}
        self._consents: dict[str, Signature] = {}
        self._locks: dict[int, Ciphertext] = {}
        for at, approval in enumerate(approvals):
            if fault := self._add(at, approval):
                self._leave_out(at, fault)

    def _leave_out(self, at: int, fault: str) -> None:
        self._locks.pop(at, None)
        whose = quoted(self._approvals[at].name)
        self._faults[at] = f"{self._sources[at]}the approval of {whose} {fault}"

    @property
    def faults(self) -> list[str]:
        """What is wrong with each approval that is left out."""
        return [fault for _, fault in sorted(self._faults.items())]

    def _read_lock(self, file: bytes) -> Ciphertext | None:
        """Returns the lock, if it is proved to give every quorum of this request the same bytes."""
        swe, charter = self._swe, self._charter
        keys = tuple(bytes(card._signing_key) for card in charter.cards)
        wanted = keys, charter.threshold, self._request._tag, None
        try:
            reader = open_inner(file, swe.name, Ciphertext.kind, swe.revision)
            lock: Ciphertext = swe.restore(reader)
            fits = (lock.keys, lock.threshold, lock.tag, lock.chunk_bits) == wanted
            return lock if fits and swe.verify_ciphertext(lock) else None
        except (pfe.FormatError, pfe.DecryptionError):
            return None

    def _add(self, at: int, approval: Approval) -> str | None:
        """Takes what is good of an approval, and returns its fault if it has one."""
        G, tag, name = self._swe.group, self._request._tag, approval.name
        if approval._committee != self._request.committee._id or name not in self._charter.names:
            return "is for another setup"
        if approval._request != tag:
            return "is for another request"
        card = self._charter.cards[self._charter._number(name) - 1]
        if not card._has_signed(G, approval._tag, approval._signature):
            return "is not signed by that trustee, so it has been changed or forged"
        if not card._has_signed(G, tag, approval._consent):
            return "lacks that trustee's signature on the request"
        if any(self._approvals[other]._tag == approval._tag for other in self._locks):
            return "is given twice, and counts once"
        point = signature_point(G, approval._consent)
        self._consents[name] = Signature(G, point, bytes(card._signing_key), tag)
        if (lock := self._read_lock(approval._lock)) is None:
            return "is wrongly locked"
        self._locks[at] = lock
        return None

    @property
    def approved(self) -> dict[str, int]:
        """The place of an approval from each trustee who has given one with no known fault."""
        found = {self._approvals[at].name: at for at in self._locks}
        return {name: found[name] for name in self._charter.names if name in found}

    def unlock(self) -> dict[int, Array]:
        """Returns the right value Vⱼ of each trustee j, or none while too few have signed."""
        values: dict[int, Array] = {}
        if len(self._consents) < self._charter.threshold:
            return values
        for at, lock in list(self._locks.items()):
            j = self._charter._number(self._approvals[at].name)
            try:
                data = self._swe.decrypt(self._consents.values(), lock)
                value = self._request._checked_value(j, data)
            except (pfe.DecryptionError, pfe.FormatError):
                value = None
            if value is None:
                self._leave_out(at, "is signed, but holds a wrong value")
            else:
                values[j] = value
        return values

    def require_quorum(self) -> None:
        """Refuses too few good approvals, and says whose are wrong and who can still approve."""
        approved, threshold = self.approved, self._charter.threshold
        if len(approved) >= threshold:
            return
        whose = f", from {all_of(list(approved))}" if approved else ""
        others = all_of([name for name in self._charter.names if name not in approved])
        faults = "".join(f"{fault}; " for fault in self.faults)
        raise mismatch(
            f"{faults}the request needs {threshold} good approvals, and has {len(approved)}"
            f"{whose}. Ask {threshold - len(approved)} of {others}",
            *sorted(self._faults),
        )


def interpolate(values: Mapping[int, Array]) -> Array:
    """Returns Σ λⱼ·Vⱼ, which is the same for every quorum."""
    G = next(iter(values.values())).group
    coefficients = plugin.lagrange_coefficients(G.scalars(list(values)))
    terms = (c * value for c, value in zip(coefficients, values.values(), strict=True))
    return G.stack(list(terms)).sum(0)
