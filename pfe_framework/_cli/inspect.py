"""`pfe inspect`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, BinaryIO

import typer

from .._core.storage.atomic import reading
from .._core.storage.header import COMMON_FIELDS, Header, show_fields
from .._core.storage.segments import VERSION
from .._core.stored import any_scheme_of
from . import files
from .common import Quiet, print_table
from .other_formats import recognise


def _every_field(header: Header) -> Iterator[tuple[str, str]]:
    """Describes the file of a scheme that has no `describe`."""
    return show_fields(header, (name for name in header if name not in COMMON_FIELDS))


def inspect(
    file: Annotated[Path, typer.Argument(help="A .pfe or timelocked file.")], quiet: Quiet = False
) -> None:
    """Show what a file holds, and check it for damage.

    Anyone can run this. It needs no key or passphrase, and prints no secret.
    """
    with reading(files.source(file)) as opened:
        with files.naming(file):
            if foreign := recognise(opened):
                print_table(list(foreign.rows))
                return
        _inspect_ours(file, opened)


def _inspect_ours(file: Path, opened: BinaryIO) -> None:
    with files.open_reader(file, opened=opened) as reader, files.naming(file):
        header, scheme = reader.header, any_scheme_of(reader)
        kind = header.text("kind").replace("-", " ")
        rows = [
            ("kind", f"{kind} batch" if "batch" in header else kind),
            ("scheme", f"{scheme.name}, revision {scheme.revision}"),
            ("curve", scheme.curve),
            ("count", str(reader.count)),
            *getattr(scheme, "describe", _every_field)(header),
        ]
        describe_content = getattr(scheme, "describe_content", None)
        if describe_content and not reader.protected:
            rows += describe_content(reader)
        else:
            reader.skim()
    rows.append(("passphrase", "yes" if reader.protected else "no"))
    print_table([*rows, ("format", f"version {VERSION}, {reader.size:,} bytes, checksums good")])
