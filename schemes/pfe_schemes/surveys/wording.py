"""A survey in plain words. Text that others wrote is quoted."""

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

from pfe_framework.plugin import counted

from ..parties.names import quoted
from ..trustees.wording import all_of, some_columns
from .questions import Measure, Questions, written
from .terms import USUAL_ROWS

if TYPE_CHECKING:
    from .survey import Survey


def some_of(names: Sequence[str]) -> str:
    """Lists the first few of these names."""
    return some_columns(list(map(quoted, names)))


def group_names(questions: Questions) -> list[str]:
    return [" / ".join(group) or "all rows" for group in questions.groups]


def rounding(measure: Measure) -> str:
    unit = f" ({quoted(measure.unit)})" if measure.unit else ""
    span = f"from {written(measure.min)} to {written(measure.max)}"
    return f"{quoted(measure.name)}{unit}, {span}, rounded to steps of {written(measure.step)}"


def rule(survey: "Survey") -> str:
    rows = counted(survey.min_rows, "row")
    return f"a group opens only with at least {rows} from {survey.min_contributors} contributors"


def cautions(survey: "Survey") -> Iterator[str]:
    if survey.min_rows < USUAL_ROWS:
        yield (
            f"warning: min_rows is {survey.min_rows}, and the values of so few rows can often be "
            "worked out from their sums"
        )


def survey_facts(
    survey: "Survey", listing: Callable[[Sequence[str]], str] = all_of
) -> Iterator[tuple[str, str]]:
    """Yields names and values, as `pfe inspect` shows them."""
    charter = survey.committee.charter
    if survey.organiser:
        yield "organiser", quoted(survey.organiser)
    yield "invited", listing(survey.contributors)
    for grouping in survey.questions.groupings:
        yield "grouped by", f"{quoted(grouping.name)}: {listing(grouping.categories)}"
    for measure in survey.questions.measures:
        yield "measure", rounding(measure)
    yield "rule", rule(survey)
    yield "trustees", f"{all_of(charter.names)}; any {charter.threshold} can approve a request"
    yield "committee", survey.committee.fingerprint


def survey_lines(survey: "Survey") -> Iterator[str]:
    yield f"Survey: {quoted(survey.title)}, round {quoted(survey.round)}"
    yield from (f"{name.capitalize()}: {value}" for name, value in survey_facts(survey, some_of))
    yield f"Fingerprint: {survey.fingerprint}"
    yield from cautions(survey)
