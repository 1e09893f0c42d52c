"""The commands that make a survey, and answer it."""

import re
from pathlib import Path
from typing import Annotated

import typer

import pfe_framework as pfe
from pfe_framework.commands import (
    Backend,
    Force,
    Output,
    Quiet,
    Threads,
    check_output,
    is_standard_output,
    naming,
    note,
    save,
)
from pfe_framework.plugin import counted

from ...parties.commands import load_own, notes
from ...parties.names import quoted
from ...trustees import NAME as TRUSTEES
from ...trustees.commands.common import print_lines
from ...trustees.committee import Committee
from ...trustees.wording import all_of
from ..answers import receipt_of
from ..questions import FLAG
from ..sheets import read_rows
from ..survey import Survey
from ..terms import Terms
from ..wording import survey_lines
from .common import Answers, SurveyFile, load, progress, read_text, warn_of


def new(
    terms: Annotated[Path, typer.Argument(metavar="TOML", help="The survey, written in TOML.")],
    committee: Annotated[Path, typer.Argument(help="The committee, from pfe trustees finish.")],
    output: Output,
    force: Force = False,
    backend: Backend = None,
    threads: Threads = None,
    quiet: Quiet = False,
) -> None:
    """Organiser: make a survey from a short TOML file.

    The survey is public. Contributors should get it, or its fingerprint, from a trustee.

    \b
    Example of the TOML:
      title = "Pay survey"
      round = "2026-Q4"
      contributors = ["Acme", "Borealis", "Cato"]
      [groups]
      job = ["clerical", "technical"]
      [measures]
      pay = { min = 10000, max = 1000000, unit = "dollars a year" }
    """
    check_output(output, terms, committee, force=force)
    with naming(terms):
        given = Terms.from_toml(read_text(terms))
    _, found = load_own(TRUSTEES, committee, Committee.kind, backend=backend, threads=threads)
    with naming(committee):
        survey = Survey(found._group, found, given)
    save(survey, output, force=force)
    notes(survey_lines(survey), quiet)


def _digits(fingerprint: str) -> str:
    return re.sub(r"[\s:-]", "", fingerprint)


def answer(
    survey: SurveyFile,
    table: Annotated[Path, typer.Argument(help="Your table, with a row for each person.")],
    name: Annotated[str, typer.Option(help="Your name, as the survey lists it.")],
    output: Output,
    sheet: Annotated[
        str | None, typer.Option(metavar="NAME", help="Which sheet of an .xlsx file to read.")
    ] = None,
    fingerprint: Annotated[
        str | None,
        typer.Option(metavar="DIGITS", help="Refuse any survey but the one with this fingerprint."),
    ] = None,
    force: Force = False,
    backend: Backend = None,
    threads: Threads = None,
    quiet: Quiet = False,
) -> None:
    """Contributor: sum up your table, and encrypt the totals.

    Send the answer to the analyst. Send it to each trustee too, or else the line with the receipt,
    which this command prints. You keep no key. To correct an answer, make and send a new one.

    \b
    Example:
      pfe survey answer survey.pfe staff.xlsx --name Acme -o Acme.answer.pfe
    """
    check_output(output, survey, table, force=force)
    asked: Survey = load(survey, Survey.kind, backend, threads)
    if fingerprint is not None and _digits(fingerprint) != _digits(asked.fingerprint):
        raise pfe.MismatchError(
            f"{survey} has the fingerprint {asked.fingerprint}, and not the one given. If that "
            "was typed right, this is another survey: do not answer it"
        )
    own, rows = asked._invited(name), read_rows(asked.questions, table, sheet=sheet)
    cells = asked.questions.cells(rows.groups, rows.steps)
    made = asked._encrypt(cells, own)
    save(made, output, force=force)
    groups = f"{cells[:, FLAG].sum()} of {counted(len(cells), 'group')}"
    lines = [
        *survey_lines(asked),
        *(f"warning: {line}" for line in rows.notes),
        f"The answer of {quoted(own)} sums up {counted(len(rows.groups), 'row')}, in {groups}.",
        f"Send it to the analyst{f' ({quoted(asked.send_to)})' if asked.send_to else ''}. Send it, "
        f"or its receipt, to each of {all_of(asked.committee.charter.names)} too.",
    ]
    notes(lines, quiet)
    receipt = f"{own}: {made.receipt}"
    if is_standard_output(output):
        note(receipt)
    else:
        print_lines([receipt])


def receipts(
    survey: SurveyFile,
    answers: Answers,
    backend: Backend = None,
    threads: Threads = None,
    quiet: Quiet = False,
) -> None:
    """Anyone: check answers, and print their receipts.

    The lines are those that --receipts takes. For a trustee they prove nothing if the answers came
    from the analyst.
    """
    inbox = load(survey, Survey.kind, backend, threads).collect(answers)
    copies = inbox._one_each()
    inbox._sum(copies, progress(quiet))
    warn_of(inbox._skipped)
    print_lines(f"{copy.name}: {receipt_of(copy.hash)}" for copy in copies)
