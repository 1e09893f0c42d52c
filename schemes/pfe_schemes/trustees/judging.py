"""A trustee's own judgement of the keys of a setup, and its account of them in plain words."""

from typing import Any

import pfe_framework as pfe
from pfe_framework import plugin
from pfe_framework.plugin import Integers, counted

from ..parties.names import quoted
from .charter import Charter
from .wording import some_columns

_RAW = "the request has raw weights, whose scores are exact and can give a row away"
_NO_ENCODER = "the charter has no encoder, so nothing shows that the rows have any noise"
_NO_SAMPLE = (
    "without a sample, nothing shows what the keys disclose. Give typical rows of your own with "
    + plugin.option("sample=")
)


def column_labels(charter: Charter) -> list[str]:
    """Returns what to call each of a row's numbers. The analyst's names are never used."""
    names = charter._column_names
    return list(map(quoted, names)) if names else [f"column {i + 1}" for i in range(charter.n)]


def _equations(charter: Charter, functions: Integers) -> list[str]:
    """Says what keys disclose as exact equations, for want of an estimate."""
    span = plugin.Span.read([], pfe.SystemRng().read(32), charter.n).extended(functions)
    lines = [
        f"All keys so far give {counted(len(span.basis), 'independent equation')} about the "
        f"{counted(charter.n, 'number')} in each row. Even one can show which plausible row it is."
    ]
    if solved := sorted(span.lone_columns()):
        labels = column_labels(charter)
        columns = some_columns([labels[at] for at in solved])
        lines.append(f"warning: the keys can be solved for {columns} of every row")
    return lines


def judge(
    charter: Charter, functions: Integers, new: int, sample: Any, is_model: bool
) -> tuple[list[str], str | None]:
    """Returns an account of all these functions, of which the last are `new`; and any objection."""
    before = len(functions) - new
    lines = [
        f"This request is for {counted(new, 'key')}. A key opens one score, a weighted sum of the "
        "columns, for every row that is ever encrypted for this setup. It cannot be taken back.",
        f"The request lists {counted(before, 'earlier key')} of the setup.",
    ]
    if charter.encoder is None or sample is None:
        objection = _NO_ENCODER if charter.encoder is None else _NO_SAMPLE
        return lines + _equations(charter, functions), objection if is_model else _RAW

    found = charter.encoder.assess(functions, sample, new=new)
    if found.disclosure is None:
        lines += _equations(charter, functions)
    else:
        rows = counted(found.rows, "row")
        lines.append(f"All keys so far, by your own sample of {rows}: their {found.disclosure}.")
    return lines, found.objection or (None if is_model else _RAW)
