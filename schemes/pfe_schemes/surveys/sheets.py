"""Reads a contributor's table."""

from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np

from pfe_framework.plugin import Integers

from .questions import Questions, plain


class Rows(NamedTuple):
    groups: Integers
    steps: Integers
    notes: list[str]


def read_rows(questions: Questions, table: Any, *, sheet: str | None = None) -> Rows:
    if not hasattr(table, "keys"):
        import csv

        with open(table) as file:
            rows = list(csv.DictReader(file))
        table = {name: [row[name] for row in rows] for name in rows[0]}
    columns = [[m.steps(Decimal(str(v))) for v in table[m.name]] for m in questions.measures]
    steps = np.array(columns, np.int64).T
    groups = np.zeros(len(steps), np.int64)
    for grouping in questions.groupings:
        known = list(map(plain, grouping.categories))
        found = [known.index(plain(str(v))) for v in table[grouping.name]]
        groups = groups * len(known) + np.array(found, np.int64)
    return Rows(groups, steps, [])
