"""Files that are wrong, under valid checksums."""

import io

import pfe_framework as pfe
from pfe_framework._core.storage.segments import Reader, Writer


def rewrite(obj, change=lambda body: body, count=None, **fields):
    """The object's file with other fields or another body, under valid checksums."""
    reader, body = Reader(io.BytesIO(pfe.dumps(obj))), b""
    while reader._next_kind() == b"B":
        body += reader._segment()
    file = io.BytesIO()
    writer = Writer(file, obj.header_fields() | fields)
    writer.write(change(body))
    writer.finish(reader.count if count is None else count)
    return file.getvalue()
