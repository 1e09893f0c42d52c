"""Tells what kind of table a file is, by its first bytes and not by its name."""

import zipfile

from .._core.errors import InputError
from .._core.storage.segments import MAGIC
from .arrays import Npy, Sparse
from .arrow_files import opener_of
from .columnar import Columnar
from .columns import Request
from .files import File, Folder, Input
from .layout import LaidOut
from .sheet import choose_sheet
from .source import Source, as_damage
from .text import Text
from .workbook import Workbook

_OTHER_KINDS = (
    (MAGIC, "a pfe file, where a table is needed"),
    (b"\xd0\xcf\x11\xe0", "an old or encrypted Excel file; save it as .xlsx or CSV"),
    (b"\x1f\x8b", "compressed; unpack it, or pipe it in from gunzip -c"),
    ((b"\x28\xb5\x2f\xfd", b"\xfd7zXZ\0"), "compressed; unpack it, or pipe it in"),
    (b"%%MatrixMarket", "a Matrix Market file; save it with scipy.sparse.save_npz"),
    (b"version https://git-lfs", "only a Git LFS pointer; fetch the file with git lfs pull"),
)


def _zipped(file: File, request: Request) -> Source:
    with as_damage(".xlsx"):
        archive = zipfile.ZipFile(file.view())
        if {"format.npy", "shape.npy", "data.npy"} <= set(archive.namelist()):
            return Sparse(file, archive, request)
        book = Workbook(archive)
    return LaidOut(choose_sheet(book, request), request)


def open_source(given: Input, request: Request) -> Source:
    if isinstance(given, Folder) or opener_of(start := given.read(0, 64)):
        return Columnar(given, request)
    if start.startswith(b"\x93NUMPY"):
        return Npy(given, request)
    if start.startswith(b"PK\3\4"):
        return _zipped(given, request)
    for signature, what in _OTHER_KINDS:
        if start.startswith(signature):
            raise InputError(f"it is {what}")
    return LaidOut(Text(given, request), request)
