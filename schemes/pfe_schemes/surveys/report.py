"""What a survey has found."""

import importlib
import itertools
import math
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import pfe_framework as pfe
from pfe_framework import plugin
from pfe_framework.plugin import counted

from ..parties.names import quoted
from ..trustees.approvals import Tally
from ..trustees.wording import all_of
from .questions import Measure
from .regression import Regression, regress
from .report_files import encoder_for
from .requests import SurveyRequest
from .totals import Size, Totals, find_totals
from .wording import group_names, rounding, rule

if TYPE_CHECKING:
    from .survey import Survey

_SPOILED = "the totals are not possible: an answer is false, or there are over max_rows rows"


def _places(measure: Measure) -> int:
    """Returns how many decimal places show a mean to a hundredth of a step."""
    return max(0, 2 - measure.step.adjusted())


def _aligned(rows: Sequence[Sequence[str]], left: int) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = enumerate(zip(row, widths, strict=True))
        yield "  ".join(c.ljust(w) if at < left else c.rjust(w) for at, (c, w) in cells).rstrip()


class SurveyReport:
    """A survey's results, from `Survey.report`. Printing it shows the table and its notes.

    All figures are exact for the values as they were rounded to their steps.
    """

    def __init__(
        self,
        survey: "Survey",
        contributors: Sequence[str],
        sizes: Sequence[Size],
        totals: Mapping[int, Totals | None],
    ) -> None:
        self.survey = survey
        """The survey."""
        self.contributors = tuple(contributors)
        """The names of those who took part."""
        self._questions, self._sizes = survey.questions, sizes
        self._totals = {group: found for group, found in totals.items() if found}
        self._spoiled = {group for group, size in enumerate(sizes) if size.rows is None}
        self._spoiled |= set(totals) - set(self._totals)

    @classmethod
    def _opened(cls, request: SurveyRequest, tally: Tally, progress: plugin.Progress) -> Self:
        values = tally.unlock()
        tally.require_quorum()
        survey, sizes, totals = request.survey, request._checked_sizes(), {}
        groups, cells = request._opened or (), request._cells(values)
        with plugin.reporting(progress, "opening groups", len(groups)) as advance:
            for group, own in zip(groups, cells, strict=True):
                totals[group] = find_totals(survey.questions, own, sizes[group])
                advance(1)
        return cls(survey, list(request._hashes), sizes, totals)

    def _figures(self, totals: Totals) -> Iterator[float]:
        """A figure that is not defined, such as a correlation with a constant, is NaN."""
        n, measures = totals.rows, self._questions.measures
        for a, measure in enumerate(measures):
            step = Fraction(measure.step)
            yield float(Fraction(measure.min) + step * Fraction(totals.sums[a], n))
            yield math.sqrt(step**2 * totals.spread(a, a) / (n * (n - 1)))
        for a, b in itertools.combinations(range(len(measures)), 2):
            both, each = totals.spread(a, b), totals.spread(a, a) * totals.spread(b, b)
            yield math.copysign(math.sqrt(both**2 / each), both) if each else math.nan

    def _values(self) -> Iterator[list[Any]]:
        groups = self._questions.groups
        for group, totals in self._totals.items():
            yield [*groups[group], totals.rows, totals.contributors, *self._figures(totals)]

    @property
    def rows(self) -> list[dict[str, Any]]:
        """The rows of `table` as dicts, which need no pandas."""
        columns = self._questions.report_columns
        return [dict(zip(columns, values, strict=True)) for values in self._values()]

    @property
    def table(self) -> Any:
        """A pandas data frame, with a row for each open group.

        It has the grouping columns, `count`, `contributors`, and columns such as `pay_mean`,
        `pay_sd` and `pay_tenure_corr`. The standard deviation is that of a sample, as in pandas.
        """
        try:
            pandas = importlib.import_module("pandas")
        except ImportError:
            raise pfe.PluginError(
                "table needs pandas; run pip install pandas, or use rows"
            ) from None
        return pandas.DataFrame(list(self._values()), columns=self._questions.report_columns)

    def _reasons(self) -> dict[int, str]:
        reasons = {}
        for group, size in enumerate(self._sizes):
            if group in self._spoiled:
                reasons[group] = _SPOILED
            elif size.contributors < self.survey.min_contributors:
                reasons[group] = "too few contributors" if size.rows else "no rows"
            elif group not in self._totals:
                reasons[group] = "too few rows"
        return reasons

    def _faults(self) -> list[str]:
        names = group_names(self._questions)
        return [f"for the group {quoted(names[at])}, {_SPOILED}" for at in sorted(self._spoiled)]

    @property
    def closed(self) -> dict[tuple[str, ...], str]:
        """Why each closed group stayed closed, by the tuple of its categories."""
        groups = self._questions.groups
        return {groups[group]: reason for group, reason in self._reasons().items()}

    @property
    def steps(self) -> dict[str, float]:
        """The step to which each measure was rounded."""
        return {measure.name: float(measure.step) for measure in self._questions.measures}

    def regress(self, measure: str, on: Iterable[str] | str) -> Regression:
        """Fits a linear regression by least squares, over the rows of all open groups.

        Args:
            measure: The measure to explain.
            on: Other measures, and grouping columns. A column's first category is its baseline. A
                category that has no open group is left out.

        Returns:
            The fit. Its `coefficients` and `standard_errors` are dicts, with keys such as
                "intercept", "tenure" and "sex=m". It also has `baselines`, `count` and `r_squared`.

        Raises:
            InputError: A name is unknown, or a column is constant or follows from the others.
        """
        return regress(self._questions, self._totals, measure, on)

    @property
    def _heading(self) -> str:
        return f"{self.survey.title}, round {self.survey.round}"

    def _cells(self) -> list[list[str]]:
        """Returns the table as it is shown, after its header."""
        questions = self._questions
        formats = [""] * len(questions.groupings) + [",", ","]
        formats += [f",.{_places(measure)}f" for measure in questions.measures for _ in range(2)]
        formats += [".3f"] * math.comb(len(questions.measures), 2)
        rows = (zip(values, formats, strict=True) for values in self._values())
        return [questions.report_columns, *([format(*cell) for cell in row] for row in rows)]

    def _notes(self) -> Iterator[str]:
        survey, names, reasons = self.survey, group_names(self._questions), self._reasons()
        yield f"Took part: {all_of(self.contributors)}."
        if absent := sorted(survey._names - set(self.contributors)):
            yield f"Did not take part: {all_of(absent)}."
        for reason in dict.fromkeys(reasons.values()):
            closed = [names[group] for group in reasons if reasons[group] == reason]
            yield f"Closed ({reason}): {all_of(closed)}."
        if not reasons:
            yield "No group stayed closed."
        yield f"{rule(survey).capitalize()}."
        yield from (f"Measure {rounding(measure)}." for measure in self._questions.measures)

    def __str__(self) -> str:
        table = _aligned(self._cells(), len(self._questions.groupings))
        return "\n".join([self._heading, "", *table, "", *self._notes()])

    def __repr__(self) -> str:
        groups = f"{len(self._totals)} of {counted(len(self._sizes), 'group')} open"
        return f"<survey report of {quoted(self.survey.title)}, {groups}>"

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the report, in the format of the path's suffix.

        `.csv` is the table. `.parquet` is the table, with the notes in its metadata. `.html` is one
        page that needs no network, with the table, the notes and a plot of each measure.
        """
        data = encoder_for(Path(path))(self)
        with plugin.writing(path, secret=True) as file:
            file.write(data)
