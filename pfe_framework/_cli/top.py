"""`pfe decrypt --top`."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import Annotated, Any, BinaryIO

import typer

from .._functional.ranking import Ranking
from .._tables.results import ResultTable, Write, ranking_writer

Smallest = Annotated[
    bool, typer.Option("--smallest", help="Rank the smallest results first, as for distances.")
]


@contextlib.contextmanager
def top_writer(
    file: BinaryIO, suffix: str, table: ResultTable, k: int, *, smallest: bool
) -> Iterator[Write]:
    """Gives a writer that keeps the best k of each column, and writes them at the end."""
    rankings: list[Ranking[Any]] = [Ranking(k, smallest=smallest) for _ in table.names]
    write_rankings, done = ranking_writer(file, suffix), 0

    def write(ids: Sequence[str], results: Any, labels: Sequence[object] = ()) -> None:
        nonlocal done
        numbers = range(done + 1, done + len(results) + 1)
        done += len(results)
        for ranking, scores in zip(rankings, results.T, strict=True):
            ranking.offer(ids if table.has_ids else numbers, scores)

    yield write
    write_rankings(table, [ranking.best() for ranking in rankings])
