"""`pfe conformance`."""

import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Annotated

import typer

from .._core.extras import require
from .._core.registry.backends import backend_info, thread_count
from .._core.registry.discovery import registry
from .common import Quiet


def _default_workers(names: list[str] | None) -> str:
    """Returns one for each core, unless a backend that will run takes fewer."""
    limits = [
        plugin.most_processes
        for plugin in registry().backends.records.values()
        if plugin.most_processes and (not names or plugin.name in names)
        if backend_info(plugin).available
    ]
    return str(min(*limits, thread_count(None))) if limits else "auto"


def conformance(
    backend: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="A backend to check. May be repeated. Default: all. The name exponents selects "
            "the test for leaks.",
        ),
    ] = None,
    scheme: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A scheme to check. May be repeated. Default: all."),
    ] = None,
    workers: Annotated[
        int | None,
        typer.Option(
            "--workers",
            "-n",
            min=0,
            help="How many processes to run the checks in. Default: one for each core.",
        ),
    ] = None,
    quiet: Quiet = False,
) -> None:
    """Check that the schemes and backends give correct results.

    Run this to test an installation or a plugin. It checks every scheme on every backend and curve,
    bit for bit, and ends with a table of the outcomes. It needs the conformance extra.
    """
    for module in ("pytest", "xdist"):
        require(module, "conformance", "pfe conformance")
    options = [f"--backend={name}" for name in backend or ()]
    options += [f"--scheme={name}" for name in scheme or ()]
    options += ["-n", _default_workers(backend) if workers is None else str(workers)]
    options += ["-q", "--tb=short"]
    suite = "-p", "pfe_conformance.options", "--pyargs", "pfe_conformance"
    # In an empty folder, so that no project's settings or sources get in the way.
    with tempfile.TemporaryDirectory() as folder:
        settings = Path(folder, "pytest.ini")
        settings.touch()
        command = [sys.executable, "-m", "pytest", "-c", str(settings), *suite, *options]
        raise typer.Exit(subprocess.run(command, cwd=folder, check=False).returncode)
