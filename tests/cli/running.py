"""What the tests of the commands share."""

import contextlib
import csv
import io
import os
import resource
import sys
from pathlib import Path

from pfe_framework._cli import main


def write(**tables):
    for name, text in tables.items():
        Path(f"{name}.csv").write_text(text, encoding="utf-8")


def cells(text):
    return list(csv.reader(io.StringIO(text)))


def run_in(folder, *arguments):
    """Runs a command that must succeed, in a process that is given over to it."""
    os.chdir(folder)
    sys.argv = ["pfe", *arguments]
    with contextlib.redirect_stdout(out := io.TextIOWrapper(io.BytesIO(), write_through=True)):
        try:
            main()
        except SystemExit as ended:
            assert not ended.code  # noqa: PT017
    return out.buffer.getvalue().decode()


def limited(python, line, limit, size):
    def restrict():
        resource.setrlimit(limit, (size, size))

    # Coverage and Python's cache of bytecode would write too.
    env = {name: None for name in os.environ if name.startswith("COVERAGE")}
    env["PYTHONDONTWRITEBYTECODE"] = "1"
    done = python("-m", "pfe_framework", *line.split(), check=False, preexec_fn=restrict, env=env)
    assert (done.returncode, done.stdout) == (1, "")
    assert "Traceback" not in done.stderr
    return done.stderr
