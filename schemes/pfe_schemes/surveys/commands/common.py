"""What the commands of surveys share."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

import pfe_framework as pfe
from pfe_framework import plugin
from pfe_framework.commands import naming, note

from ...parties.commands import load_own
from ...trustees import NAME as TRUSTEES
from ...trustees.approvals import Approval, Tally
from .. import NAME
from ..inbox import Inbox
from ..requests import SurveyRequest
from ..survey import Survey
from ..terms import MAX_TOML

SurveyFile = Annotated[
    Path, typer.Argument(metavar="SURVEY", help="The survey, from pfe survey new.")
]
Answers = Annotated[list[Path], typer.Argument(help="The answers' files, or folders of them.")]
Approvals = Annotated[
    list[Path], typer.Argument(help="The request's approvals, from pfe survey approve.")
]
Receipts = Annotated[
    Path | None,
    typer.Option(
        "--receipts",
        metavar="FILE",
        help="Count only the answers that match these receipts. Each line is NAME: RECEIPT, and a "
        "later line corrects an earlier one.",
    ),
]


def load(path: Path, kind: str, backend: str | None, threads: int | None) -> Any:
    """Returns the object in one of a survey's files."""
    return load_own(NAME, path, kind, backend=backend, threads=threads)[1]


def read_text(path: Path) -> str:
    """Reads UTF-8, or the UTF-16 that some editors and shells of Windows write."""
    with plugin.reading(sys.stdin.buffer if path == Path("-") else path) as file:
        data = file.read(MAX_TOML + 1)
    if len(data) > MAX_TOML:
        raise pfe.InputError(f"it has more than {MAX_TOML:,} bytes; is it the right file?")
    try:
        return data.decode("utf-16" if data.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8")
    except UnicodeDecodeError:
        raise pfe.InputError("it is not text in UTF-8; save it as that") from None


def progress(quiet: bool) -> bool:
    return not quiet and sys.stderr.isatty()


def collect(survey: Survey, paths: list[Path], receipts: Path | None) -> Inbox:
    if receipts is None:
        return survey.collect(paths)
    with naming(receipts):
        return survey.collect(paths, receipts=read_text(receipts))


def warn_of(faults: list[str]) -> None:
    for fault in faults:
        note(f"warning: {fault}; it was left out")


def load_approved(
    path: Path, step: int, approvals: list[Path], backend: str | None, threads: int | None
) -> tuple[SurveyRequest, list[Approval], Tally]:
    """Returns a request and its approvals. A damaged one need not hold up the others."""
    request, found = load(path, SurveyRequest.kind, backend, threads), {}
    with naming(path):
        request.survey._asked(request, step)
    for one in approvals:
        try:
            found[one] = load_own(TRUSTEES, one, Approval.kind, backend=backend, threads=threads)[1]
        except pfe.FormatError as error:
            warn_of([str(error)])
    given = list(found.values())
    return request, given, Tally(request, given, [f"{one}: " for one in found])
