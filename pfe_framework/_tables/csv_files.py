"""CSV and its relatives: their encoding, their delimiter and their quotes."""

import codecs
import csv
import io
import itertools
import re
import statistics
from collections.abc import Iterator

from .._core.errors import InputError
from .columns import TableRequest
from .files import File
from .limits import MAX_COLUMNS, MAX_ROW_CHARACTERS
from .numerals import is_number, vector_entries
from .source import MultilineCells, Row

_CHARACTERS_AT_ONCE = 1 << 15
_LINES_SEARCHED = 1 << 16  # for some that are not comments
_SAMPLE_LINES, _SAMPLE_CHARACTERS, _SAMPLE_CELLS = 50, 1 << 15, 200
_LINE_END = "\r\n\x1a"  # the last is DOS's end of file
# A character of UTF-8, or bytes that Windows-1252 would make a word of nothing but accents.
_OTHER_BYTE = "[\udc81-\udc9f\udca1-\udcff]"  # neither the euro sign nor a no-break space
_NOT_WESTERN = re.compile(
    f"[^\0-\x7f\udc80-\udcff]|{_OTHER_BYTE}{{3}}|(?<![A-Za-z]){_OTHER_BYTE}{{2}}(?![A-Za-z])"
)
_BYTE_ORDER_MARKS = {
    (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE): "utf-32",
    (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE): "utf-16",
    (codecs.BOM_UTF8,): "utf-8-sig",
}


def _western_sample(file: File) -> bytes:
    """Returns the first part that is not ASCII, unless the file is UTF-8 or in another script."""
    sample = ""
    with io.TextIOWrapper(file.view(), "utf-8", "surrogateescape") as text:
        while block := text.read(_CHARACTERS_AT_ONCE) + text.readline(_CHARACTERS_AT_ONCE):
            if not block.isascii():
                if _NOT_WESTERN.search(block):
                    return b""
                sample = sample or block
    # A column of prices would look too unlike prose.
    return re.sub("[\udc80\udca3\udca5.]", " ", sample).encode(errors="surrogateescape")


def text_encoding(file: File, given: str | None, *, most_mess: float = 0.2) -> str:
    """Returns the file's encoding. If none fits it is UTF-8, and kept text that is not fails.

    `most_mess` is how unlike prose the text may look, on charset_normalizer's scale.
    """
    start = file.read(0, 1024)
    for marks, name in _BYTE_ORDER_MARKS.items():
        if start.startswith(marks):
            return name
    if given:
        return given
    is_wide = start.count(0) > len(start) / 4
    if not (sample := start if is_wide else _western_sample(file)):
        return "utf-8"
    import charset_normalizer

    candidates = ["utf_16_le", "utf_16_be"] if is_wide else ["cp1252"]
    best = charset_normalizer.from_bytes(
        sample, cp_isolation=candidates, threshold=most_mess
    ).best()
    return best.encoding if best else "utf-8"


def _cells_and_quotes(line: str, delimiter: str) -> Iterator[tuple[str, bool]]:
    """Yields each cell of one line, and whether it is quoted.

    Quotes count only if they enclose a whole cell. Any within are doubled, or follow a backslash.
    """
    line, mark = line.rstrip(_LINE_END).strip(" "), re.escape(delimiter)
    quoted = rf'(?:"((?:[^"]++|"")*+)"|"((?:[^"\\]++|\\.)*+)") *(?={mark}|$)'
    pattern, start = re.compile(rf" *+(?:{quoted}|([^{mark}]*+))"), 0
    while line and start <= len(line) and (match := pattern.match(line, start)):
        doubled, escaped, plain = match.groups()
        if doubled is not None:
            yield doubled.replace('""', '"'), True
        elif escaped is not None:
            yield re.sub(r'\\(["\\])', r"\1", escaped), True
        else:
            yield plain, False
        start = match.end() + 1


def split_line(line: str, delimiter: str) -> list[str]:
    """Returns the cells of one line, in which a stray quote is text. A blank line has none."""
    if '"' in line:
        return [cell for cell, _ in _cells_and_quotes(line, delimiter)]
    line = line.rstrip(_LINE_END)
    if delimiter == " ":
        return list(filter(None, line.split(" ")))
    return line.split(delimiter) if line else []


def _find_delimiter(sample: list[str], comments: list[str], request: TableRequest) -> str:
    """Returns the delimiter that gives the wanted names, and otherwise the most numbers."""

    def rank(delimiter: str) -> tuple[float, ...]:
        if delimiter == " ":
            rows = [split_line(line, delimiter) for line in sample]
        else:
            rows = list(csv.reader(sample, delimiter=delimiter, skipinitialspace=True))
        widths = [len(row) for row in rows if row] or [0]
        cells = [cell for row in rows for cell in row[:_SAMPLE_CELLS] if cell.strip()]
        has_vectors = any(map(vector_entries, cells))
        if max(statistics.multimode(widths)) < 2 and not has_vectors:
            return ()
        rows += (split_line(line.lstrip("# "), delimiter) for line in comments)
        has_names = request.by_name and any(map(request.is_met_by, rows))
        share = 1 if has_vectors else sum(map(is_number, cells)) / max(len(cells), 1)
        # A column that is not used may be full of numbers and other delimiters.
        is_even = request.picks_columns and len(set(widths)) == 1
        return has_names, share > 0, delimiter != " ", is_even, share

    # Decimal commas can be between commas only if they are quoted.
    may_be_comma = request.options.decimal != "," or any('"' in line for line in sample)
    ranks = {delimiter: rank(delimiter) for delimiter in ("\t;|, " if may_be_comma else "\t;| ")}
    best = max(ranks, key=ranks.__getitem__)
    if ranks[best]:
        return best
    return "," if may_be_comma else "\t"


class TextPage:
    """The rows of a text file."""

    def __init__(self, file: File, request: TableRequest) -> None:
        csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_CHARACTERS))
        options = request.options
        self._file, self._encoding = file, text_encoding(file, options.encoding)
        self._is_encoding_given = options.encoding is not None
        # Excel reads the delimiter from a first line such as sep=;
        hint = re.fullmatch(r'"?sep=(.)"?[\r\n]*', next(self._lines(0), (1, ""))[1], re.IGNORECASE)
        self._skipped = max(options.skip_rows, 1 if hint else 0)
        self._delimiter = options.delimiter or (hint[1] if hint else self._guess(request))
        if len(self._delimiter) != 1 or self._delimiter in '"\r\n':
            raise InputError("a delimiter is one character, and not a quote")
        self.delimiter: str | None = self._delimiter
        # In a file of word vectors, a quote is a word.
        self._multiline = self.delimiter != " " if options.multiline is None else options.multiline

    def _lines(self, skipped: int) -> Iterator[tuple[int, str]]:
        """Returns the lines after so many, with their numbers."""
        lines = enumerate(itertools.chain.from_iterable(self._blocks()), 1)
        return itertools.islice(lines, skipped, None)

    def _blocks(self) -> Iterator[list[str]]:
        errors, done = "strict" if self._is_encoding_given else "surrogateescape", 0
        try:
            with io.TextIOWrapper(self._file.view(), self._encoding, errors, "") as text:
                while block := text.read(_CHARACTERS_AT_ONCE) + text.readline(MAX_ROW_CHARACTERS):
                    if len(block) >= _CHARACTERS_AT_ONCE + MAX_ROW_CHARACTERS:
                        raise InputError(
                            f"a line has over {MAX_ROW_CHARACTERS:,} characters, which is the limit"
                        )
                    lines = io.StringIO(block, newline="").readlines()
                    if "\0" in block:
                        raise _nul_error(
                            done + next(i for i, s in enumerate(lines, 1) if "\0" in s)
                        )
                    done += len(lines)
                    yield lines
        except UnicodeError:
            raise InputError(f"it is not {self._encoding} text throughout") from None
        except LookupError:
            raise InputError(f"there is no text encoding {self._encoding!r}") from None

    def _guess(self, request: TableRequest) -> str:
        """Returns the delimiter of the first lines. Comments count if there is little else."""
        sample, comments = list[str](), list[str]()
        for _, line in itertools.islice(self._lines(self._skipped), _LINES_SEARCHED):
            is_comment = line.startswith("#") and not line[1:2].isdigit()  # as the id #12 is not
            (comments if is_comment else sample).append(_shortened(line))
            del comments[:-_SAMPLE_LINES]
            if len(sample) >= _SAMPLE_LINES:
                break
        if sum(not line.isspace() for line in sample) < 2 and not re.search(r"\d", "".join(sample)):
            sample += comments
        return _find_delimiter(sample, comments, request)

    def _check_width(self, number: int, line: str) -> None:
        """Refuses a long line before it is split, since its cells would take far more memory."""
        if self._delimiter == " ":
            marks = len(line.split(None, MAX_COLUMNS)) - 1
        else:
            marks = line.count(self._delimiter)
        if marks >= MAX_COLUMNS:
            raise InputError(f"row {number} has over {MAX_COLUMNS:,} cells, which is the limit")

    def _quoted_row(self, number: int, first: str, later: Iterator[tuple[int, str]]) -> list[str]:
        """Returns the cells of a row with quotes. It takes any further lines from `later`."""
        lines = [first]

        def own_lines() -> Iterator[str]:
            yield first
            size, marks = len(first), 0
            for _, line in later:
                lines.append(line)
                size += len(line) + 32  # what a line takes in memory, even if it is blank
                marks += line.count(self._delimiter) if '"' in line else 0
                if size > MAX_ROW_CHARACTERS or marks > MAX_COLUMNS:
                    return
                yield line
            lines.append("")  # the quote is still open at the end of the file

        reader = csv.reader(
            own_lines(), delimiter=self._delimiter, skipinitialspace=True, strict=True
        )
        try:
            cells = next(reader)
        except csv.Error:
            if len(lines) == 1:  # the quote ends on its own line, so no row is in doubt
                return split_line(first, self._delimiter)
            raise InputError(
                f"row {number} has a stray or unclosed quote; if each line is one row, and such "
                "quotes are plain text, pass --no-multiline"
            ) from None
        if len(lines) == 1:
            return cells
        spread = MultilineCells(cells)
        spread.lines = lines
        return spread

    def batches(self) -> Iterator[list[Row]]:
        batch, size = list[Row](), 0
        lines, delimiter = self._lines(self._skipped), self._delimiter
        for number, line in lines:
            if len(line) > MAX_COLUMNS:
                self._check_width(number, line)
            if '"' in line and self._multiline:
                cells = self._quoted_row(number, line, lines)
                size += sum(map(len, getattr(cells, "lines", ())))
            else:
                cells = split_line(line, delimiter)
            if cells or not batch or batch[-1][1]:  # one blank line says as much as thousands
                batch.append((number, cells))
            size += len(line)
            if size > _CHARACTERS_AT_ONCE:
                yield batch
                batch, size = [], 0
        yield batch

    def looks(self, row: Row) -> list[bool]:
        """Returns which cells are quoted, though they do not hold the delimiter."""
        _, line = next(self._lines(row[0] - 1), (0, ""))
        if '"' not in line:
            return [False] * len(row[1])
        cells = _cells_and_quotes(line, self._delimiter)
        return [is_quoted and self._delimiter not in cell for cell, is_quoted in cells]


def _shortened(line: str) -> str:
    """Returns the start and the end of a long line, where its quotes and brackets close."""
    half = _SAMPLE_CHARACTERS // 2
    return line if len(line) <= _SAMPLE_CHARACTERS else line[:half] + line[-half:]


def _nul_error(number: int) -> InputError:
    if number > 1:
        return InputError(f"row {number} holds NUL bytes, so rows may be lost; export it again")
    return InputError(
        "it is not CSV, TSV, .npy, Parquet, Arrow or .xlsx, since it holds NUL bytes; for text in "
        "an unusual encoding, give --encoding"
    )
