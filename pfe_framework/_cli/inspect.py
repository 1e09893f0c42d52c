"""`pfe inspect`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, BinaryIO

import typer

from .._core.storage.atomic import reading
from .._core.storage.header import COMMON_FIELDS, Header, show_fields
from .._core.storage.segments import VERSION
from .._core.stored import any_scheme_of
from .._jobs.models.commands import files as models
from .._jobs.models.encoder import FORMAT
from .._jobs.search.commands import server as index
from .._jobs.search.database import is_index
from . import files
from .common import Quiet, print_table
from .other_formats import recognise


def _every_field(header: Header) -> Iterator[tuple[str, str]]:
    """For a scheme that does not describe its own files."""
    return show_fields(header, (name for name in header if name not in COMMON_FIELDS))


def inspect(
    file: Annotated[Path, typer.Argument(help="A .pfe or timelocked file.")], quiet: Quiet = False
) -> None:
    """Show what a file holds, and check it for damage.

    Anyone can run this. It needs no key or passphrase, and prints no secret.
    """
    if is_index(file):
        index.info(file)
        return
    with reading(files.source(file)) as opened:
        with files.naming(file):
            if foreign := recognise(opened):
                print_table(list(foreign.rows))
                return
        _inspect_ours(file, opened)


def _inspect_ours(file: Path, opened: BinaryIO) -> None:
    with files.open_reader(file, opened=opened) as reader, files.naming(file):
        header, scheme = reader.header, any_scheme_of(reader)
        rows = [
            ("kind", header.text("kind").replace("-", " ") + " batch" * ("batch" in header)),
            ("scheme", f"{scheme.name}, revision {scheme.revision}"),
            ("curve", scheme.curve),
            ("count", str(reader.count)),
            *getattr(scheme, "describe", _every_field)(header),
        ]
        if scheme.name == FORMAT and not reader.protected:
            rows += models.describe(scheme.restore(reader))
        else:
            reader.skim()
    rows.append(("passphrase", "yes" if reader.protected else "no"))
    print_table([*rows, ("format", f"version {VERSION}, {reader.size:,} bytes, checksums good")])
