"""`pfe conformance`."""

import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Annotated

import typer

from .._base.extras import require


def conformance(
    backend: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="May be repeated; exponents is the leak test's."),
    ] = None,
    scheme: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="May be repeated.")
    ] = None,
    workers: Annotated[
        int | None, typer.Option("--workers", "-n", min=0, help="Default: one for each core.")
    ] = None,
) -> None:
    """Check every scheme on every backend and curve, bit for bit. It ends with a table."""
    for module in ("pytest", "xdist"):
        require(module, "conformance", "pfe conformance")
    options = [f"--backend={name}" for name in backend or ()]
    options += [f"--scheme={name}" for name in scheme or ()]
    options += ["-n", "auto" if workers is None else str(workers), "-q", "--tb=short"]
    suite = "-p", "pfe_conformance.options", "--pyargs", "pfe_conformance"
    # In an empty folder, so that no project's settings or sources get in the way.
    with tempfile.TemporaryDirectory() as folder:
        settings = Path(folder, "pytest.ini")
        settings.touch()
        command = [sys.executable, "-m", "pytest", "-c", str(settings), *suite, *options]
        raise typer.Exit(subprocess.run(command, cwd=folder, check=False).returncode)
