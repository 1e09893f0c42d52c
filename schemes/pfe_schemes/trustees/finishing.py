"""From all the trustees' deals to the committee, and to one trustee's share."""

from collections import Counter
from collections.abc import Sequence

import pfe_framework as pfe
from pfe_framework import plugin

from ..parties.hashing import digest
from ..parties.names import mismatch, quoted
from . import ledger as rules
from .cards import UNSIGNED, Secret
from .committee import Committee, Share
from .deals import Deal
from .files import label
from .wording import all_of

_START_AGAIN = "This setup has failed: tell the other trustees, and start again from a new charter"


def _one_each(deals: Sequence[Deal]) -> list[Deal]:
    """Returns a signed deal from each trustee of one charter, in their order."""
    if not deals:
        raise pfe.MismatchError("there are no deals; give one from each trustee")
    counts = Counter(deal.charter._id for deal in deals)
    usual = max(deals, key=lambda deal: counts[deal.charter._id])
    places: dict[str, int] = {}
    for at, deal in enumerate(deals):
        who = quoted(deal.name)
        if deal.charter._id != usual.charter._id:
            raise mismatch(
                f"the deal of {who} is for another charter than that of {quoted(usual.name)}; all "
                "trustees must deal from one charter's file",
                at,
            )
        if not deal._is_signed:
            raise mismatch(f"the deal of {who} cannot be used: {UNSIGNED}", at)
        first = places.setdefault(deal.name, at)
        if first != at and deals[first]._tag == deal._tag:
            raise mismatch(f"the deal of {who} is given twice; give one from each", first, at)
        if first != at:
            raise mismatch(f"{who} has signed two different deals. {_START_AGAIN}", first, at)
    if missing := [name for name in usual.charter.names if name not in places]:
        raise pfe.MismatchError(
            f"there is no deal from {all_of(missing)}; a setup needs one from every trustee"
        )
    return [deals[places[name]] for name in usual.charter.names]


def _add_up(deals: Sequence[Deal]) -> Committee:
    """Returns the committee of these deals, whose proofs are still to be checked."""
    ordered = _one_each(deals)
    first = ordered[0]
    try:
        first.charter._check_cards()
    except pfe.MismatchError as error:  # its places are those of cards, and not of deals
        raise pfe.MismatchError(f"the deals' charter cannot be used: {error}") from None
    B = sum((deal._A for deal in ordered[1:]), first._A)
    tags = digest(label("deals"), *(deal._tag for deal in ordered))
    return Committee(first._group, first.charter, tags, B)


def _check_proofs(deals: Sequence[Deal]) -> None:
    for at, deal in enumerate(deals):
        if not deal._is_proven:
            raise mismatch(
                f"{quoted(deal.name)} has not proved that it knows what it dealt, and could have "
                f"chosen the whole key. {_START_AGAIN}",
                at,
            )


def committee_of(deals: Sequence[Deal]) -> Committee:
    """Makes the checks that need no secret."""
    committee = _add_up(deals)
    _check_proofs(deals)
    return committee


def _dealt_to(secret: Secret, j: int, deals: Sequence[Deal]) -> plugin.Array:
    """Returns (sⱼ, tⱼ), the sum of all that was dealt to trustee j."""
    total = secret._group.zeros(2, 1)
    for at, deal in enumerate(deals):
        values = deal._dealt_to(secret, j)
        if values is None:
            raise mismatch(
                f"what {quoted(deal.name)} dealt to {quoted(secret.name)} does not fit its "
                f"commitments. {_START_AGAIN}",
                at,
            )
        total = total + values
    return total


def share_of(ledger: plugin.Ledger, secret: Secret, deals: Sequence[Deal]) -> Share:
    """Makes all checks but that of the fingerprint. The ledger records only a failed setup."""
    committee = _add_up(deals)
    j = committee.charter._number_of(secret)
    rules.admit_deals(ledger, secret, committee, keep=False)
    try:
        _check_proofs(deals)
        values = _dealt_to(secret, j, deals)
    except pfe.MismatchError:
        rules.end_setup(ledger, secret, committee)
        raise
    return Share(secret._group, committee, secret, values)
