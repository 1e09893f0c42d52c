"""What a trustee's ledger records, and the rules that rest on that.

1. A trustee finishes one set of deals for a charter. A dealer that dealt again could convert keys
   between the two setups.
2. Each request is judged beside the earlier ones. Its own class says how, in a `Record`.
3. A secret or a share works only with a ledger that knows it, since another has forgotten 1 and 2.
"""

import contextlib
from collections.abc import Iterable, Iterator

import pfe_framework as pfe
from pfe_framework.plugin import Entries, Ledger

from ..parties.names import quoted
from .cards import Secret
from .committee import Committee, Share

_MADE_HERE, _BROUGHT, _FAILED = b"", b"brought", b"failed"


def _slot(secret: Secret, name: str, *about: bytes) -> bytes:
    return secret._derived("ledger", name, *about)


def _marks(entries: Entries, slot: bytes) -> set[bytes]:
    return entries.find([slot]).get(slot, set())


def _unknown(ledger: Ledger, what: str, name: str, otherwise: str) -> pfe.PolicyError:
    return pfe.PolicyError(
        f"the ledger {ledger.path or 'in memory'} does not know the {what} of {quoted(name)}, so "
        f"it cannot tell what that trustee has done before. If the {what} has a ledger, set "
        f"PFE_LEDGER to it, or to its copy. Otherwise {otherwise}"
    )


def enrol_secret(ledger: Ledger, secret: Secret, *, is_new: bool) -> None:
    with ledger.transaction() as entries:
        entries.add([(_slot(secret, "secret"), _MADE_HERE if is_new else _BROUGHT)])


def _enrolments(ledger: Ledger, entries: Entries, secret: Secret) -> set[bytes]:
    if marks := _marks(entries, _slot(secret, "secret")):
        return marks
    otherwise = "join again, or see pfe trustees enrol --help, or the scheme's enrol"
    raise _unknown(ledger, "secret", secret.name, otherwise)


def check_secret(ledger: Ledger, secret: Secret) -> None:
    with ledger.transaction(keep=False) as entries:
        _enrolments(ledger, entries, secret)


def _fix_deals(entries: Entries, secret: Secret, committee: Committee) -> None:
    """Applies rule 1."""
    slot = _slot(secret, "deals", committee.charter._id)
    if others := _marks(entries, slot) - {committee._id}:
        what = "has found a wrong deal" if _FAILED in others else "has finished with other deals"
        raise pfe.PolicyError(
            f"{quoted(secret.name)} {what} for this charter, and a trustee who deals twice could "
            "turn one setup's keys into the other's; for a new setup, start from a new charter"
        )
    entries.add([(slot, committee._id)])


def admit_deals(ledger: Ledger, secret: Secret, committee: Committee, *, keep: bool) -> None:
    """Records a finished setup, or refuses it. Without `keep`, it only checks.

    A secret from elsewhere may have made this same share there, so its share is not enrolled.
    """
    with ledger.transaction(keep=keep) as entries:
        is_made_here = _MADE_HERE in _enrolments(ledger, entries, secret)
        _fix_deals(entries, secret, committee)
        if is_made_here:
            entries.add([(_slot(secret, "share", committee._id), _MADE_HERE)])


def end_setup(ledger: Ledger, secret: Secret, committee: Committee) -> None:
    """Records that a trustee has signed a wrong deal, so that it gets no second try."""
    with ledger.transaction() as entries:
        entries.add([(_slot(secret, "deals", committee.charter._id), _FAILED)])


class Record:
    """The lists that the ledger keeps for one share, during one transaction."""

    def __init__(self, entries: Entries, share: Share) -> None:
        self._entries, self._share = entries, share
        self.name = share.name

    def _slot(self, topic: str) -> bytes:
        return _slot(self._share._own, "list", self._share.committee._id, topic.encode())

    def read(self, topic: str) -> list[bytes]:
        return self._entries.read_list(self._slot(topic))

    def add(self, topic: str, records: Iterable[bytes]) -> None:
        """Appends those records that the list lacks."""
        self._entries.write_list(self._slot(topic), dict.fromkeys([*self.read(topic), *records]))


@contextlib.contextmanager
def record_of(ledger: Ledger, share: Share, *, keep: bool) -> Iterator[Record]:
    """Applies rule 3. What the block adds is stored only if it ends well and `keep` is true."""
    with ledger.transaction(keep=keep) as entries:
        if not _marks(entries, _slot(share._own, "share", share.committee._id)):
            otherwise = "see pfe trustees enrol --help, or the scheme's enrol"
            raise _unknown(ledger, "share", share.name, otherwise)
        yield Record(entries, share)


@contextlib.contextmanager
def enrolling(ledger: Ledger, share: Share) -> Iterator[Record]:
    """Enrols a share from elsewhere, if the block that restores its record ends well."""
    with ledger.transaction() as entries:
        _fix_deals(entries, share._own, share.committee)
        entries.add([(_slot(share._own, "share", share.committee._id), _BROUGHT)])
        yield Record(entries, share)
