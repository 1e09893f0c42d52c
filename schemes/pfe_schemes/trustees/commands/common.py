"""What the trustees' commands share."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import pfe_framework as pfe
from pfe_framework.commands import print_table

from ...parties.commands import load_own
from .. import NAME
from ..charter import Charter
from ..committee import Committee
from ..scheme import TrusteesScheme
from ..wording import charter_facts


def trustees(backend: str | None, threads: int | None) -> TrusteesScheme:
    scheme: TrusteesScheme = pfe.scheme(NAME, backend, threads=threads)
    return scheme


def load(tr: TrusteesScheme, path: Path, kind: str, *kinds: str) -> Any:
    """Returns the object in one of the scheme's files."""
    return load_own(NAME, path, kind, *kinds, backend=tr.backend, threads=tr.group.threads)[1]


def charter_lines(charter: Charter, you: str | None = None) -> Iterator[str]:
    return (f"{name.capitalize()}: {value}." for name, value in charter_facts(charter, you))


def committee_lines(committee: Committee, you: str | None = None) -> Iterator[str]:
    yield from charter_lines(committee.charter, you)
    yield f"Fingerprint: {committee.fingerprint}"


def print_lines(lines: Iterable[str]) -> None:
    """Prints a command's result, with any control characters escaped."""
    for line in lines:
        print_table([[line]])
