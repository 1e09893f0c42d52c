"""CSV and its relatives."""

import csv
import itertools
from collections.abc import Iterator

from typing_extensions import override

from .._core.errors import InputError
from .cells import Row
from .columns import Request
from .decoding import Decoded, mended
from .files import File
from .limits import MAX_COLUMNS, MAX_ROW_CHARACTERS
from .page import Page, Spread
from .source import Notes
from .splitting import check_width, find_delimiter, loose_cells, split, split_loosely

_BLANK_LINES = {"\n", "\r", "\r\n"}
_LINES_SEARCHED = 1 << 16  # for some that are not comments
_SAMPLE_LINES, _SAMPLE_CHARACTERS = 50, 1 << 15  # of each line


class _StrayQuoteError(InputError):
    pass


class Text(Page):
    delimiter: str

    def __init__(self, file: File, request: Request) -> None:
        options, self.notes = request.options, Notes()
        self._text, self._hints, self._stray = Decoded(file, options.encoding), 0, ""
        hint = next(self._lines(), "")[:16].strip('"\r\n')
        self._hints = int(len(hint) == 5 and hint.lower().startswith("sep="))  # as Excel names it
        self.delimiter = options.delimiter or (hint[4] if self._hints else self._guess(request))
        if len(self.delimiter) != 1 or self.delimiter in '"\r\n':
            raise InputError("a delimiter is one character, and not a quote")
        self._may_miss_names = self._text.is_guess and not "".join(request.items()).isascii()
        if self._text.has_nuls:
            self.notes.add(
                "NUL",
                "it holds NUL bytes, which can mean that rows were lost in a crash; export it "
                "again",
            )
        self._is_loose, self._has_spread_rows = options.multiline is False, False
        if self._text.has_quotes and not self._is_loose:
            self._survey_quotes(may_loosen=options.multiline is None)

    def _lines(self) -> Iterator[str]:
        return itertools.chain.from_iterable(self._text.lines())

    def _guess(self, request: Request) -> str:
        """From the first lines that are not skipped. Comments count if there is little else."""
        sample, comments = list[str](), list[str]()
        lines = (line for i, line in enumerate(self._lines()) if i >= request.options.skip_rows)
        for line in itertools.islice(lines, _LINES_SEARCHED):
            if len(line) > _SAMPLE_CHARACTERS:
                line = line[:_SAMPLE_CHARACTERS] + "\n"
            is_comment = line.startswith("#") and not line[1:2].isdigit()  # as the id #12 is not
            (comments if is_comment else sample).append(line)
            del comments[:-_SAMPLE_LINES]
            if len(sample) == _SAMPLE_LINES:
                break
        has_digits = any(map(str.isdigit, "".join(sample)))
        if sum(not line.isspace() for line in sample) < 2 and not has_digits:
            sample += comments
        return find_delimiter(sample, comments, request)

    def _survey_quotes(self, *, may_loosen: bool) -> None:
        try:
            for batch in self._spread_batches():
                self._has_spread_rows |= any(type(cells) is Spread for _, cells in batch)
        except _StrayQuoteError as error:
            if not may_loosen:
                raise InputError(str(error)) from None
            self._is_loose, self._has_spread_rows, self._stray = True, False, str(error)
            self.notes.add(
                "quote",
                f"{error}, so each line is read as one row, and such quotes as plain text; if "
                "that is right, pass --no-multiline",
            )

    def _blocks(self) -> Iterator[tuple[int, list[str]]]:
        """Lines, and the number of the first."""
        number = 1 + self._hints
        for i, lines in enumerate(self._text.lines()):
            lines = lines if i else lines[self._hints :]
            check_width(lines, self.delimiter, number)
            yield number, lines
            number += len(lines)

    def _spread_batches(self) -> Iterator[list[Row]]:
        batch, number, blocks, size, marks = list[Row](), 1 + self._hints, 0, 0, 0

        def lines() -> Iterator[list[str]]:
            nonlocal blocks, size, marks
            for first, some in self._blocks():
                blocks += 1
                if number < first:  # a row goes on from the block before
                    size += sum(map(len, some))
                    marks += sum(line.count(self.delimiter) for line in some if '"' in line)
                    if size > MAX_ROW_CHARACTERS or marks > MAX_COLUMNS:
                        raise csv.Error
                yield some

        reader, done = split(itertools.chain.from_iterable(lines()), self.delimiter), 1
        try:
            for cells in reader:
                after = reader.line_num + 1 + self._hints
                batch.append((number, cells if after == number + 1 else Spread(cells)))
                number, size, marks = after, 0, 0
                if blocks > done:
                    yield batch
                    batch, done = [], blocks
        except csv.Error:
            raise _StrayQuoteError(f"row {number} has a stray or unclosed quote") from None
        yield batch

    def _line_batches(self) -> Iterator[list[Row]]:
        for first, lines in self._blocks():
            if all(map(_BLANK_LINES.__contains__, lines)):  # one says as much as thousands
                lines = lines[:1]
            if self._is_loose:
                rows = (
                    [] if line in _BLANK_LINES else split_loosely(line, self.delimiter)
                    for line in lines
                )
            else:
                rows = split(lines, self.delimiter, strict=False)
            yield list(enumerate(rows, first))

    @override
    def batches(self) -> Iterator[list[Row]]:
        for batch in self._spread_batches() if self._has_spread_rows else self._line_batches():
            for _, cells in batch if self._text.is_guess else ():
                if isinstance(cells, list) and not "".join(cells).isascii():
                    cells[:] = map(mended, cells)
            yield batch

    @override
    def marked_as_text(self, row: Row) -> list[bool]:
        if not self._text.has_quotes:
            return [False] * len(row[1])
        line = next(itertools.islice(self._lines(), row[0] - 1, None), "")
        marks = [is_quoted for _, is_quoted in loose_cells(line, self.delimiter)]
        return marks + [False] * (len(row[1]) - len(marks))

    @override
    def check_text(self, text: str) -> str | None:
        if "\0" in text:
            return "holds NUL bytes"
        if text.isascii():
            return None
        try:
            text.encode()
        except UnicodeError:
            return "is not text in UTF-8 or Windows-1252; give the file's --encoding"
        if self._text.is_guess:
            self.notes.add(
                "encoding",
                "it is not all UTF-8, so its names or ids are read as Windows-1252, which is a "
                "guess; give the file's --encoding, such as cp1252, cp1251, gbk or shift_jis",
            )
        return None

    @override
    def advice(self) -> str:
        if self._stray:
            return f"; note that {self._stray}"
        return "; note that it is not UTF-8, and may need --encoding" * self._may_miss_names
