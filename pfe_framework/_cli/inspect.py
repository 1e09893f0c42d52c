"""`pfe inspect`."""

from pathlib import Path
from typing import Annotated

import typer

from .._format.blocks import VERSION
from .._functional.codec import check_header
from .._functional.engine import FunctionalScheme
from .._plugins.stored import scheme_of
from . import files
from .common import print_table


def inspect(file: Annotated[Path, typer.Argument(help="Any file that pfe wrote.")]) -> None:
    """Say what a file holds, and check its checksums. No passphrase is needed."""
    with files.open_reader(file) as reader, files.naming(file):
        header, scheme = reader.header, scheme_of(reader, None, 1)
        if isinstance(scheme, FunctionalScheme):
            check_header(reader, scheme.construction, scheme.group)
        rows = [
            ("kind", header.text("kind").replace("-", " ") + " batch" * ("batch" in header)),
            ("scheme", f"{scheme.name}, revision {scheme.revision}"),
            ("curve", scheme.curve),
            ("count", str(reader.count)),
        ]
        for name, show in (
            ("n", header.integer),
            ("rank", header.integer),
            ("scale", lambda name: repr(header.real(name)).removesuffix(".0")),
            ("setup", lambda name: header.raw(name).hex()),
            ("columns", lambda name: ", ".join(header.texts(name))),
            ("threshold", header.integer),
            ("length", header.integer),
            ("label", header.text),
            ("ids", lambda _: "yes"),
        ):
            rows += [(name, str(show(name)))] if name in header else []
        reader.skim()
    rows.append(("passphrase", "yes" if reader.protected else "no"))
    print_table([*rows, ("format", f"version {VERSION}, {reader.size:,} bytes, checksums good")])
