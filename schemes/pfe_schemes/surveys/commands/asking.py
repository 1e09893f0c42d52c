"""The commands that make a survey's two requests, and approve them."""

from pathlib import Path
from typing import Annotated

import typer

from pfe_framework.commands import (
    Backend,
    Force,
    Output,
    Quiet,
    Threads,
    check_output,
    confirm,
    naming,
    note,
    save,
)

from ...parties.commands import notes, write_made
from ...trustees.commands import common as trustees
from ...trustees.committee import Share
from ..requests import SurveyRequest, Watched
from ..survey import Survey
from .common import (
    Answers,
    Approvals,
    Receipts,
    SurveyFile,
    collect,
    load,
    load_approved,
    progress,
    warn_of,
)


def request(
    survey: SurveyFile,
    answers: Answers,
    output: Output,
    receipts: Receipts = None,
    force: Force = False,
    backend: Backend = None,
    threads: Threads = None,
    quiet: Quiet = False,
) -> None:
    """Analyst: check the answers, and ask for the sizes of the groups.

    A trustee approves one set of answers for a survey, so wait for all that are to count.

    \b
    Example:
      pfe survey request survey.pfe answers -o first.pfe
    """
    check_output(output, survey, receipts, *answers, force=force)
    asked: Survey = load(survey, Survey.kind, backend, threads)
    inbox = collect(asked, answers, receipts)
    check_output(output, *inbox._paths(), force=force)
    warn_of(inbox._skipped)
    made = asked.request(inbox, progress=progress(quiet))
    save(made, output, force=force)
    notes([*made._lines(), "Send it to the trustees, for pfe survey approve."], quiet)


def approve(
    share: Annotated[Path, typer.Argument(help="Your share, from pfe trustees finish.")],
    request: Annotated[Path, typer.Argument(help="The survey's first or second request.")],
    answers: Answers,
    output: Output,
    receipts: Receipts = None,
    yes: Annotated[bool, typer.Option("--yes", help="Approve it without being asked.")] = False,
    force: Force = False,
    backend: Backend = None,
    threads: Threads = None,
    quiet: Quiet = False,
) -> None:
    """Trustee: check a request against your own answers, and approve it.

    The answers, or else their --receipts, must have come to you from the contributors. An analyst
    who could invent all the answers but one would learn that one. Send the approval to the analyst.

    \b
    Example:
      pfe survey approve share.pfe first.pfe own-answers -o first-ann.pfe
    """
    check_output(output, share, request, receipts, *answers, force=force)
    tr = trustees.trustees(backend, threads)
    own = trustees.load(tr, share, Share.kind)
    asked = load(request, SurveyRequest.kind, backend, threads)
    inbox = collect(asked.survey, answers, receipts)
    check_output(output, *inbox._paths(), force=force)
    with naming(request):
        asked = tr._asked(own, asked)
        review = tr._review(own, asked, Watched(inbox, progress(quiet)), False)
    notes(review.account(), quiet and yes)
    if not yes:
        source = "receipts" if receipts else "answers"
        question = f"Did these {source} come from the contributors, and do you approve?"
        confirm(question, "if you approve this request, pass --yes")
    write_made(lambda: tr._approve(own, asked, review, None), output, False, force)


def next_request(
    request: Annotated[Path, typer.Argument(help="The first request, from pfe survey request.")],
    approvals: Approvals,
    output: Output,
    force: Force = False,
    backend: Backend = None,
    threads: Threads = None,
    quiet: Quiet = False,
) -> None:
    """Analyst: ask for the sums of the groups that are large enough.

    \b
    Example:
      pfe survey next first.pfe first-*.pfe -o second.pfe
    """
    check_output(output, request, *approvals, force=force)
    first, given, tally = load_approved(request, 1, approvals, backend, threads)
    second = first._second(given, tally)
    warn_of(tally.faults)
    save(second, output, force=force)
    notes([*second._lines(), "Send it to the trustees, for pfe survey approve."], quiet)
    if not second._opened:
        note("warning: no group is large enough, so the report will have no figures")
