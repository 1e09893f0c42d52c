"""Surveys: each contributor sends one file, and trustees open only the sums of large groups.

A `survey` has `terms` and `questions`. Its `answers` carry `proofs`. Two `requests` lead to the
`openings` of their sums, and so to the `report`. docs/constructions.md has the equations.
"""

from pfe_framework.plugin import (
    BenchmarkPlugin,
    CommandPlugin,
    ConformancePlugin,
    DemoPlugin,
    FormatPlugin,
    hookimpl,
)

PFE_INTERFACE = 1
NAME = "survey"


@hookimpl
def pfe_register_formats() -> list[FormatPlugin]:
    return [FormatPlugin(NAME, f"{__name__}.reading:SurveyFormat")]


@hookimpl
def pfe_register_commands() -> list[CommandPlugin]:
    summary = "Get statistics over many organisations, who each send one file."
    return [CommandPlugin(NAME, summary, f"{__name__}.commands:app")]


@hookimpl
def pfe_register_demos() -> list[DemoPlugin]:
    return [DemoPlugin(NAME, f"{__name__}.commands.demo:survey_demo")]


@hookimpl
def pfe_register_benchmarks() -> list[BenchmarkPlugin]:
    note = (
        "The survey has 50 groups and 3 measures, and 3 of 4 trustees approve. Each time is one "
        "party's work, from the bytes that it gets to those that it sends."
    )
    return [BenchmarkPlugin(NAME, f"{__name__}.checks.benchmarks:run", ("trustees",), note=note)]


@hookimpl
def pfe_register_conformance() -> list[ConformancePlugin]:
    return [ConformancePlugin(NAME, f"{__name__}.checks.rounds")]
