"""Makes tables in memory, and reads them."""

import io
import re
import zipfile
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import pfe_framework as pfe
from pfe_framework._tables.files import File
from pfe_framework._tables.options import Options
from pfe_framework._tables.table import open_table

W = [[1, 2], [3, 4]]


def given(data):
    if isinstance(data, Path):
        return data
    return File(io.BytesIO(data.encode() if isinstance(data, str) else data), "t.csv")


def read(data, width=2, names=None, **options):
    """Any warning fails the test, unless it is expected."""
    with open_table(given(data), width, Options(**options), names) as table:
        pieces = list(table.blocks(1))
    assert len(pieces) == table.rows
    table.values = [row for _, values in pieces for row in values.tolist()]
    table.ids = [name for ids, _ in pieces for name in ids or ()]
    return table


def refused(message, data, width=2, **options):
    with pytest.raises(pfe.InputError, match=message) as caught:
        read(data, width, **options)
    assert "secret" not in str(caught.value)


def saved(save):
    save(file := io.BytesIO())
    return file.getvalue()


def parquet(columns, **options):
    return saved(lambda file: pq.write_table(pa.table(columns), file, **options))


def workbook(*sheets):
    book = openpyxl.Workbook()
    for i, rows in enumerate(sheets):
        sheet = book.create_sheet(f"s{i}")
        for row in rows:
            sheet.append(row)
    return book


def zipped(parts):
    def save(file):
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, data in parts.items():
                archive.writestr(name, data)

    return saved(save)


def edited(book, *edits):
    """A workbook's bytes, with patterns replaced in its XML."""
    with zipfile.ZipFile(io.BytesIO(saved(book.save))) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    for pattern, replacement in edits:
        assert any(re.search(pattern, text) for text in parts.values())
        parts = {name: re.sub(pattern, replacement, text) for name, text in parts.items()}
    return zipped(parts)
