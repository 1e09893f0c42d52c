"""`pfe survey page` and `pfe survey check-page`."""

import hashlib
from pathlib import Path
from typing import Annotated

import typer

from pfe_framework import plugin
from pfe_framework.commands import (
    Backend,
    Force,
    Quiet,
    check_output,
    naming,
    open_output,
    print_table,
)

from ...parties.commands import notes
from ..page import MAX_PAGE_BYTES, filled_page, page_data
from ..page import check_page as check
from ..page_build import blank_page
from ..survey import Survey
from .common import SurveyFile, load


def _identity(survey: Survey, html: bytes) -> list[str]:
    return [
        f"Survey's fingerprint: {survey.fingerprint}",
        f"Page's SHA-256: {hashlib.sha256(html).hexdigest()}",
    ]


def page(
    survey: SurveyFile,
    output: Annotated[Path, typer.Option("--output", "-o", help="The HTML file to write.")],
    force: Force = False,
    quiet: Quiet = False,
    backend: Backend = None,
) -> None:
    """Write the page on which contributors answer: one file, which works offline.

    Whoever makes the page could make it leak, so a trustee makes it or checks it, and sends it to
    the contributors. The first use needs Node.js, and fetches the page's libraries with npm.
    """
    check_output(output, survey, force=force)
    loaded = load(survey, Survey.kind, backend, None)
    with open_output(output, force=force) as file:
        html = filled_page(blank_page(lambda line: notes([line], quiet)), page_data(loaded))
        file.write(html)
    advice = "A trustee sends this page to each contributor, who opens it in a browser."
    notes([*_identity(loaded, html), advice], quiet)


def check_page(
    survey: SurveyFile,
    page: Annotated[Path, typer.Argument(help="The HTML file to check.", show_default=False)],
    quiet: Quiet = False,
    backend: Backend = None,
) -> None:
    """Check that a page is exactly the one that pfe survey page writes for this survey."""
    loaded = load(survey, Survey.kind, backend, None)
    with plugin.reading(page) as file:
        html = file.read(MAX_PAGE_BYTES + 1)
    blank = blank_page(lambda line: notes([line], quiet))
    with naming(page):
        check(html, blank, loaded)
    for line in ("The page is this survey's, and is unchanged.", *_identity(loaded, html)):
        print_table([[line]])
