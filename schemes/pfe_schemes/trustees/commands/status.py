"""`pfe trustees status`: who still owes what, and what to run next."""

import re
import shlex
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated

import typer

import pfe_framework as pfe
from pfe_framework.commands import Backend, Quiet, Threads, note

from ...parties.names import quoted
from ..approvals import Approval, Tally
from ..cards import Card
from ..charter import Charter
from ..committee import Committee
from ..deals import Deal
from ..finishing import committee_of
from ..requests import Request
from ..wording import all_of
from .common import print_lines, trustees
from .folders import Folders


def _words(paths: Iterable[Path]) -> str:
    """Returns paths as a shell takes them. Other parties may have named the files."""
    texts = map(str, paths)
    return shlex.join(f"./{text}" if text.startswith("-") else text for text in texts)


def _own_file(path: Path | None, otherwise: str) -> str:
    return otherwise if path is None else _words([path])


def _new_file(beside: Path | None, start: str, name: str) -> str:
    """Returns a path for one party's output, in the folder of another file if that is here."""
    file = re.sub(r"[^\w.-]+", "-", f"{start}-{name}") + ".pfe"
    return _words([beside.with_name(file) if beside else Path(file)])


def _before_charter(found: Folders) -> Iterator[str]:
    cards = dict(found.of(Card))
    if cards:
        names = all_of([card.name for card in cards.values()])
        yield f"There is no charter yet. There are cards from {names}."
    else:
        yield "There is no card or charter yet."
    yield "  Each trustee who has sent no card runs:"
    yield "    pfe trustees join --name NAME -o secret.pfe --card card-NAME.pfe"
    if len(cards) > 1:
        yield "  Once all cards are here, anyone runs:"
        yield f"    pfe trustees charter {_words(cards)} --encoder ENCODER -o charter.pfe"


def _finishing(found: Folders, names: Iterable[str], deals: Iterable[Path]) -> Iterator[str]:
    for name in names:
        secret = found.secrets.get(name)
        share, committee = (_new_file(secret, start, name) for start in ("share", "committee"))
        files = f"{_own_file(secret, 'secret.pfe')} {_words(deals) or 'DEALS'}"
        outputs = f"-o {share} --committee {committee}"
        yield f"    {quoted(name)} runs: pfe trustees finish {files} {outputs}"


def _dealing(found: Folders, charter: Charter, deals: dict[Path, Deal]) -> Iterator[str]:
    dealt = {deal.name for deal in deals.values()}
    if missing := [name for name in charter.names if name not in dealt]:
        paths = (path for path, other in found.of(Charter) if other._id == charter._id)
        file = next(paths, None)
        yield f"  Still owed: a deal from {all_of(missing)}."
        for name in missing:
            secret = _own_file(found.secrets.get(name), "secret.pfe")
            files = f"{secret} {_own_file(file, 'CHARTER')} -o {_new_file(file, 'deal', name)}"
            yield f"    {quoted(name)} runs: pfe trustees deal {files}"
        return
    try:
        committee = committee_of(list(deals.values()))
    except pfe.MismatchError as error:
        paths = (list(deals)[at] for at in error.inputs)
        yield "  " + "".join(f"{path}: " for path in paths) + str(error)
        return
    if unfinished := [name for name in charter.names if (name, committee._id) not in found.shares]:
        yield f"  All deals are here. Still to finish, by these files: {all_of(unfinished)}."
        yield "  Each must compare the fingerprint that this shows with the others'."
        yield from _finishing(found, unfinished, deals)
    else:
        yield "  Every trustee has finished, but the committee's file is not here."


def _result(found: Folders, request: Request) -> Path | None:
    return next((path for path, one in found.of(object) if request._has_result(one)), None)


def _approving(found: Folders, path: Path, request: Request) -> Iterator[str]:
    heading = f"  Request {path}"
    if result := _result(found, request):
        yield f"{heading} is complete, in {result}."
        return
    approvals = {at: one for at, one in found.of(Approval) if one._request == request._tag}
    tally = Tally(request, list(approvals.values()), [f"{at}: " for at in approvals])
    tally.unlock()
    committee, approved = request.committee, tally.approved
    needed = committee.charter.threshold - len(approved)
    whose = f"is approved by {all_of(list(approved))}" if approved else "has no approval here"
    yield f"{heading} {whose}."
    yield from (f"    Left out: {fault}." for fault in tally.faults)
    if needed <= 0:
        good = (list(approvals)[at] for at in approved.values())
        command = request.last_step.format(_words([path, *good]))
        yield f"    The analyst runs: {command} -o {_new_file(None, request.purpose, path.stem)}"
        return
    others = [name for name in committee.charter.names if name not in approved]
    yield f"    Still owed: an approval from {needed} of {all_of(others)}."
    for later_path, later in found.of(type(request)):
        if later.committee._id == committee._id and later._comes_after(request):
            yield f"    A trustee who has approved {later_path} will refuse this earlier request."
    for name in others:
        share = _own_file(found.shares.get((name, committee._id)), "share.pfe")
        output = _new_file(path, f"approval-{path.stem}", name)
        files = f"{share} {_words([path])}{request._evidence}"
        yield f"    {quoted(name)} runs: pfe trustees approve {files} -o {output}"


def _next_request(found: Folders, committee: Committee, requests: dict[Path, Request]) -> str:
    """A request that no trustee has approved is in no ledger, and must not count as earlier."""
    paths = (path for path, other in found.of(Committee) if other._id == committee._id)
    line = f"pfe trustees request {_own_file(next(paths, None), 'COMMITTEE')} MODEL"
    tags = {approval._request for _, approval in found.of(Approval)}
    known = {at: one for at, one in requests.items() if one._tag in tags or _result(found, one)}
    for path, request in known.items():
        if not any(other._comes_after(request) for other in known.values()):
            line += f" --after {_words([path])}"
    return f"{line} -o NEW-REQUEST"


def _asking(found: Folders, committee: Committee, deals: Iterable[Path]) -> Iterator[str]:
    yield f"  It is set up, with the fingerprint {committee.fingerprint}."
    here = (name for name in committee.charter.names if name in found.secrets)
    if unfinished := [name for name in here if (name, committee._id) not in found.shares]:
        yield f"  Still to finish, since only a secret is here: {all_of(unfinished)}."
        yield from _finishing(found, unfinished, deals)
    requests = {at: one for at, one in found.requests if one.committee._id == committee._id}
    for path, request in requests.items():
        yield from _approving(found, path, request)
    if committee.charter.purpose == "keys":
        yield f"  For new keys, the analyst runs: {_next_request(found, committee, requests)}"


def _setup(found: Folders, charter: Charter, committees: list[Committee]) -> Iterator[str]:
    title = f" {quoted(charter.title)}" if charter.title else ""
    yield f"Setup{title} for {charter.purpose}: any {charter.threshold} of {all_of(charter.names)}"
    deals = {path: deal for path, deal in found.of(Deal) if deal.charter._id == charter._id}
    if len(committees) > 1:
        yield "  This charter has several committees, so a file is forged or a trustee dealt twice."
        yield "  Use only one whose fingerprint every trustee confirms."
    for committee in committees:
        yield from _asking(found, committee, deals)
    if not committees:
        yield from _dealing(found, charter, deals)


def _lines(found: Folders) -> Iterator[str]:
    requests = dict(found.requests).values()
    committees = [*dict(found.of(Committee)).values(), *(one.committee for one in requests)]
    committees = list({committee._id: committee for committee in committees}.values())
    charters = [charter for _, charter in found.of(Charter)]
    charters += [deal.charter for _, deal in found.of(Deal)] + [one.charter for one in committees]
    for key, charter in {charter._id: charter for charter in charters}.items():
        yield from _setup(found, charter, [one for one in committees if one.charter._id == key])
    tags = {request._tag for request in requests}
    strays = {path: one for path, one in found.of(Approval) if one._request not in tags}
    for path, approval in strays.items():
        yield f"{path}, the approval of {quoted(approval.name)}, is for a request that is not here."
    if found.shares and not charters:
        yield "There is a share here, but no committee or request."
    elif not (charters or strays):
        yield from _before_charter(found)


def status(
    folders: Annotated[
        list[Path] | None,
        typer.Argument(help="The folders with the files that were sent around. Default: this one."),
    ] = None,
    backend: Backend = None,
    threads: Threads = None,
    quiet: Quiet = False,
) -> None:
    """Anyone: say who still owes what, and what to run next.

    The command goes by what the files hold, and not by their names. It checks the deals and the
    approvals, needs no passphrase, and changes nothing.

    \b
    Example:
      pfe trustees status shared
    """
    found = Folders(trustees(backend, threads), folders or [Path()])
    for problem in found.problems:
        note(f"warning: {problem}")
    print_lines(_lines(found))
