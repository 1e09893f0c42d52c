"""Rosters and requests in plain words. Text that others wrote is quoted, and cut if it is long."""

from collections.abc import Iterable, Iterator
from itertools import accumulate, pairwise

from ...parties.names import quoted
from ..names import in_scope
from ..objections import LEAST_CLIENTS
from ..requests import Request
from ..roster import Roster
from ..rules import signers_objection


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def fingerprint_of(roster: Roster) -> str:
    """Returns the roster's fingerprint in groups of four digits, to read aloud."""
    return roster.fingerprint.hex(" ", 2)


def _client(roster: Roster, i: int, you: int | None) -> str:
    name = roster.cards[i].name
    client = f"client {i} (you)" if i == you else f"client {i}"
    return f"{client} {quoted(name)}" if name else client


def _clients(roster: Roster, numbers: Iterable[int], you: int | None) -> str:
    return ", ".join(_client(roster, i, you) for i in numbers)


def _heading(roster: Roster) -> str:
    title = f" {quoted(roster.title)}" if roster.title else ""
    return f"Roster{title} of {len(roster)} clients"


def roster_lines(roster: Roster, you: int | None = None) -> Iterator[str]:
    yield _heading(roster)
    for i, card in enumerate(roster.cards):
        about = f"{counted(card.width, 'column')}, card {card.key[:8].hex()}"
        if card.columns:
            about += f"; {', '.join(map(quoted, card.columns))}"
        yield f"  {_client(roster, i, you)}: {about}"
    if roster.min_clients:
        yield f"A sum must cover at least {roster.min_clients} clients."
    yield f"Fingerprint: {fingerprint_of(roster)}"


def _spans(request: Request, roster: Roster) -> list[tuple[int, int]]:
    """Returns the start and end of each client's weights."""
    widths = roster.widths if request.form == "total" else [1] * len(roster)
    return list(pairwise(accumulate(widths, initial=0)))


def _sum_lines(request: Request, roster: Roster, you: int | None) -> Iterator[str]:
    yield "For each id, it reveals the sum of each column over the clients, with these weights:"
    for i, weight in enumerate(request.weights[0].tolist()):
        yield f"  {_client(roster, i, you)}: {weight or '0, left out'}"


def _score_lines(
    request: Request, roster: Roster, you: int | None, *, all_weights: bool
) -> Iterator[str]:
    yield (
        f"For each id, it reveals {counted(len(request.weights), 'score')}: the sum of every "
        "client's values, each times its weight."
    )
    if request.disclosure is not None:
        yield f"By the requester's estimate, the model's {request.disclosure}."
        if not all_weights:
            yield "pfe dmcfe read shows the weights."
            return
    spans = _spans(request, roster)
    names = [f" {quoted(name)}" for name in request.columns or ()] or [""] * roster.n
    if request.columns and not roster.columns:
        yield (
            "The column names come from the requester. The weights apply to your table's columns "
            "by position."
        )
    for k, row in enumerate(request.weights.tolist()):
        yield f"Score {quoted(request.ids[k]) if request.ids else k + 1} has these weights:"
        for i, (start, end) in enumerate(spans):
            terms = ", ".join(
                f"column {j - start + 1}{names[j]} × {row[j]}" for j in range(start, end)
            )
            yield f"  {_client(roster, i, you)}: {terms if any(row[start:end]) else '0, left out'}"


def request_lines(
    request: Request, roster: Roster, you: int | None, *, all_weights: bool = False
) -> Iterator[str]:
    """Yields a request in words. Any warning comes last, beside the question.

    Unless `all_weights`, a model's estimate of disclosure stands in the place of its weights.
    """
    functions = request._functions(roster)  # refuses one for another roster
    yield f"{_heading(roster)}, fingerprint {fingerprint_of(roster)}"
    if request.scope:
        scope = in_scope(request.scope)
        yield f"This request is for a key to all rows in {scope}, past and future."
    else:
        yield "This request is for a lasting key, to all rows that have no scope, past and future."
    if request.form == "columns":
        yield from _sum_lines(request, roster, you)
    else:
        yield from _score_lines(request, roster, you, all_weights=all_weights)
    if request.encoded_by:
        yield f"The weights are for rows from the encoder {request.encoded_by.hex()}."
    if request.scale is not None:
        yield f"The weights include a scale of {request.scale:g}, by which results are divided."
    if absent := sorted(set(range(len(roster))) - set(request.signers)):
        yield f"Signers: {_clients(roster, request.signers, you)}"
        yield f"Not asked to sign: {_clients(roster, absent, you)}"
    else:
        yield "Signers: all clients"
    least = roster.min_clients or LEAST_CLIENTS
    if objection := signers_objection(request, functions, least, roster._names):
        yield f"warning: signers refuse this request by default, since {objection}"
    elif request.encoder:
        for owner in request.signers:
            if problem := request.encoder.noise_objection(request.weights, owner):
                who = _client(roster, owner, you)
                yield f"warning: {who} will refuse, and be told that {problem}"
