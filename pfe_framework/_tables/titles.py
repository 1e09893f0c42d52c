"""What stands above or among a table's rows, and is no part of it: titles and comments."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from .cells import Row, filled, is_wordy, looks_like_number, looks_missing
from .numerals import is_number


def is_set_off(cells: Sequence[Any], delimiter: str) -> bool:
    """Whether it starts with # and a space, as NumPy writes a comment."""
    if cells[0] == "#":
        return delimiter == " " or len(cells) == 1
    return bool(cells[0].startswith(("# ", "#\t", "##")) and cells[0].strip("#"))


def may_be_comment(cells: Sequence[Any], delimiter: str | None) -> bool:
    """An id or a spreadsheet's error may start with # too."""
    if delimiter is None or not cells or not cells[0].startswith("#"):
        return False
    if is_set_off(cells, delimiter) or (len(cells) == 1 and not cells[0].strip("#")):
        return True
    return not any(looks_like_number(cell) or looks_missing(cell) for cell in cells)


def count_titles(sample: list[Row], header: bool | None) -> int:
    """How many rows stand above the table. A row that may be data is never one of them."""
    columns = [filled(cells) for _, cells in sample]
    wordy = [is_wordy(cells) for _, cells in sample]
    counts = list(map(len, columns))
    usual = Counter(n for n, words in zip(counts, wordy, strict=True) if not words)
    width = max((usual or Counter(counts)).items(), key=lambda entry: entry[::-1])[0]

    def starts_with_words(i: int) -> bool:
        cell = sample[i][1][columns[i][0]]
        return is_wordy([cell])

    def heads_a_table(i: int) -> bool:
        """Whether the rows above this one are set off from it: by a gap, or by being narrower."""
        if sample[i][0] > sample[i - 1][0] + 1 and wordy[i]:
            return width == 1 or all(counts[j] < width for j in range(i))
        # A header with no name for its first column is narrower too, but starts further right.
        return all(counts[j] < counts[i] and columns[j][0] <= columns[i][0] for j in range(i))

    for i in range(1, len(sample) if header is not False else 0):
        above = sample[i - 1][1]
        if is_number(above[columns[i - 1][0]]) or (counts[i - 1] >= width and not wordy[i - 1]):
            break
        if wordy[i] and counts[i] >= max(width - 1, min(width, 2)) and heads_a_table(i):
            return i
    # With no header of words under it, a title is lone words above a wider table.
    first = next((i for i, n in enumerate(counts) if n > 1 or not starts_with_words(i)), 0)
    return first if first and heads_a_table(first) else 0
