"""Coverage-guided fuzzing, with atheris: `python fuzz.py TARGET -max_total_time=120`.

files:  the reader, on headers and bodies that are given valid checksums, and on raw bytes
tables: the reader of text tables
sheets: the reader of workbooks, on the XML of a sheet
"""

import contextlib
import gc
import io
import sys
import tempfile
import types
import zipfile
from pathlib import Path

import atheris

import pfe_framework as pfe
from pfe_framework._core.storage import segments
from pfe_framework._tables.files import File
from pfe_framework._tables.mixed import MixedColumn, MixedTable
from pfe_framework._tables.options import Options, RowKind
from pfe_framework._tables.table import Table

STORED = sorted(Path(__file__).parent.parent.glob("format-1/*.*.pfe"))
MAIN = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
LINKS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
TYPES = "application/vnd.openxmlformats-officedocument.spreadsheetml"
WORKBOOK = {
    "[Content_Types].xml": "<Types>"
    f'<Override PartName="/xl/workbook.xml" ContentType="{TYPES}.sheet.main+xml"/>'
    f'<Override PartName="/xl/t.xml" ContentType="{TYPES}.sharedStrings+xml"/></Types>',
    "xl/workbook.xml": f'<workbook {MAIN} xmlns:r="{LINKS}">'
    '<sheets><sheet name="s" sheetId="1" r:id="1"/></sheets></workbook>',
    "xl/_rels/workbook.xml.rels": '<r><Relationship Id="1" Type="worksheet" Target="s.xml"/></r>',
    "xl/t.xml": f"<sst {MAIN}><si><t>a</t></si></sst>",
    "xl/styles.xml": '<s><cellXfs><xf/><xf numFmtId="14"/><xf numFmtId="1"/></cellXfs></s>',
}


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


def read_table(choice, data):
    header, decimal = (
        (None, True, False, None)[choice[0] % 4],
        (None, ",", ".", None)[choice[0] // 4 % 4],
    )
    options = Options(
        header,
        (None, "id", "1", "")[choice[1] % 4],
        ((), (), ["a,b"], ["2-"])[choice[1] // 4 % 4],
        decimal,
        scale=10 if choice[0] & 16 else None,
        reals=bool(choice[0] & 32),
        multiline=(None, None, True, False)[choice[1] // 16 % 4],
        keep_rows=list(RowKind) if choice[0] % 4 == 3 else (),
        drop_rows=list(RowKind) if choice[0] // 4 % 4 == 3 else (),
    )
    file, width = File(io.BytesIO(data), "table"), 1 + choice[0] // 64
    with contextlib.suppress(pfe.Error):
        if choice[1] & 64:
            names = "ab"[:width] if choice[1] & 128 else [None] * width
            table = MixedTable(file, [MixedColumn(n, i == 1) for i, n in enumerate(names)], options)
        else:
            table = Table(file, width, options)
        with contextlib.suppress(pfe.Error):
            assert (
                sum(
                    len(block[1] if type(table) is Table else block[1][0])
                    for block in table.blocks(2)
                )
                == table.rows
            )
            return
        raise AssertionError("the second pass met an error that the first did not")


def tables(data):
    read_table(data[:2].ljust(2), data[2:])


def sheets(data):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, text in WORKBOOK.items():
            archive.writestr(name, text)
        start = f"<w {MAIN}><sheetData>".encode()
        archive.writestr("xl/s.xml", start + data[2:] + b"</sheetData></w>")
    read_table(data[:2].ljust(2), file.getvalue())


def seeds(target):
    if target is files:
        return map(unframed, STORED)
    if target is sheets:
        names = b'<row r="1"><c t="s"><v>0</v></c><c t="inlineStr"><is><t>b</t></is></c></row>'
        numbers = b'<row><c r="A2" s="0"><v>1</v></c><c t="n"><f>A2</f><v>2.5</v></c></row>'
        return b"\x50\0" + names + numbers, b"\x50\xc0" + names + numbers * 2
    return (
        b"\x50\1Title\n\nid;a;b\n007;1,5;2e3\n",
        b'\x50\0"1,234.5",-2\r\n3,4\r\n',
        b"\0\0a\n1\n",
        b'\x90\1id,v,p\nx,"[1, 2.5]",($5.00)\nTotal,"{3,4}",7%\n',
        b'\x40\x08"a" "b"\n"r1" 1 2\n# note\n"r\n2" 3 4\n',
        b"\x40\xc0# a,b\nNA,x\n,\n",
    )


def instrument():
    """Every function of ours that is loaded, which a dry run over the seeds has seen to."""
    for value in gc.get_objects():
        if isinstance(value, types.FunctionType) and str(value.__module__).startswith("pfe_"):
            atheris.instrument_func(value)


with tempfile.TemporaryDirectory() as corpus:
    chosen = {target.__name__: target for target in (files, tables, sheets)}[sys.argv[1]]
    for i, seed in enumerate(seeds(chosen)):
        Path(corpus, str(i)).write_bytes(seed)
        chosen(seed)
    instrument()
    atheris.Setup([sys.argv[0], corpus, *sys.argv[2:]], atheris.instrument_func(chosen))
    atheris.Fuzz()
