"""What the tests of the commands share."""

import csv
import io
import os
import resource
from pathlib import Path


def write(**tables):
    for name, text in tables.items():
        Path(f"{name}.csv").write_text(text, encoding="utf-8")


def cells(text):
    return list(csv.reader(io.StringIO(text)))


def limited(python, line, limit, size):
    def restrict():
        resource.setrlimit(limit, (size, size))

    unmeasured = {name: None for name in os.environ if name.startswith("COVERAGE")}  # it writes too
    done = python(
        "-m", "pfe_framework", *line.split(), check=False, preexec_fn=restrict, env=unmeasured
    )
    assert (done.returncode, done.stdout) == (1, "")
    assert "Traceback" not in done.stderr
    return done.stderr
