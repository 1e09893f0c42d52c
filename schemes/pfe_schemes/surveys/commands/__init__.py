"""`pfe survey`."""

import typer

from . import answering, asking, page, reporting
from .status import status

app = typer.Typer(
    no_args_is_help=True,
    help="""Get statistics over many organisations, who each send one file.

First the trustees set up, once: see pfe trustees --help, and give the charter --purpose sums.

\b
1. organiser     pfe survey new pay.toml committee.pfe -o survey.pfe
2. contributors  pfe survey answer survey.pfe staff.xlsx --name Acme \\
                   -o Acme.answer.pfe
3. analyst       pfe survey request survey.pfe answers -o first.pfe
4. trustees      pfe survey approve share.pfe first.pfe own-answers \\
                   -o first-ann.pfe
5. analyst       pfe survey next first.pfe first-*.pfe -o second.pfe
6. trustees      as in step 4, with second.pfe
7. analyst       pfe survey report second.pfe second-*.pfe -o report.html

In step 2, contributors can use a browser instead: see pfe survey page --help.
At any time, pfe survey status FOLDER says who still owes what.""",
)

for _command in (
    answering.new,
    page.page,
    page.check_page,
    answering.answer,
    answering.receipts,
    asking.request,
    asking.approve,
    reporting.report,
    reporting.regress,
    status,
):
    app.command()(_command)
app.command("next")(asking.next_request)
