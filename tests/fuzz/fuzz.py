"""Coverage-guided fuzzing, with atheris: `python fuzz.py TARGET -max_total_time=120`.

files:  the reader, on headers and bodies that are given valid checksums, and on raw bytes
tables: the reader of text tables
"""

import contextlib
import gc
import io
import sys
import tempfile
import types
import warnings
from pathlib import Path

import atheris

import pfe_framework as pfe
from pfe_framework._format import segments
from pfe_framework._tables.files import File
from pfe_framework._tables.options import Options
from pfe_framework._tables.table import Table

STORED = sorted(Path(__file__).parent.parent.glob("format-1/*.*.pfe"))


def unframed(path):
    reader = segments.Reader(io.BytesIO(data := path.read_bytes()))
    header = data[15 : 15 + int.from_bytes(data[11:15])]
    return bytes([reader.count]) + len(header).to_bytes(2) + header + reader._segment()


def files(data):
    end, file = 3 + int.from_bytes(data[1:3]), io.BytesIO()
    writer = segments.Writer(file, {})
    writer._segment(b"H", data[3:end])
    writer.write(data[end:])
    writer.finish(data[0] if data else 0)
    for attempt in (file.getvalue(), file.getvalue()[:10] + data + file.getvalue()[-45:]):
        try:
            loaded = pfe.loads(attempt, threads=1)
        except pfe.Error:
            continue
        assert pfe.loads(pfe.dumps(loaded), threads=1) == loaded


def tables(data):
    choice = data[0] if data else 0
    header, decimal = (None, True, False, None)[choice % 4], (None, ",", ".", None)[choice // 4 % 4]
    options = Options(
        header, "id" if choice & 16 else None, (), decimal, scale=10 if choice & 32 else None
    )
    with contextlib.suppress(pfe.Error), warnings.catch_warnings(action="ignore"):
        table = Table(File(io.BytesIO(data[1:]), "table"), 1 + choice // 64, options)
        assert sum(len(values) for _, values in table.blocks(2)) == table.rows


def seeds(target):
    if target is files:
        return map(unframed, STORED)
    return b"\x70Title\n\nid;a;b\n007;1,5;2e3\n", b'\x40"1,234.5",-2\r\n3,4\r\n', b"\0a\n1\n"


def instrument():
    """Every function of ours that is loaded, which a dry run over the seeds has seen to."""
    for value in gc.get_objects():
        if isinstance(value, types.FunctionType) and str(value.__module__).startswith("pfe_"):
            atheris.instrument_func(value)


with tempfile.TemporaryDirectory() as corpus:
    chosen = {target.__name__: target for target in (files, tables)}[sys.argv[1]]
    for i, seed in enumerate(seeds(chosen)):
        Path(corpus, str(i)).write_bytes(seed)
        chosen(seed)
    instrument()
    atheris.Setup([sys.argv[0], corpus, *sys.argv[2:]], atheris.instrument_func(chosen))
    atheris.Fuzz()
