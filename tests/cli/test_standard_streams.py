"""Commands in a shell, with their standard streams redirected, full or closed."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import pfe_framework as pfe

pytestmark = pytest.mark.slow

SCORES = b"id,key_0,key_1\nr1,3,-1\nr2,7,-1\nr3,11,-1\n"


@pytest.fixture
def shell(ready, tmp_path):
    """Runs `pfe` and a line of sh. A failure must be one line, and change no file."""

    def run(line, fails=None, unbuffered=""):
        before = {path: path.read_bytes() for path in tmp_path.iterdir()}
        done = subprocess.run(
            ["sh", "-c", f'exec "$0" -m pfe_framework {line}', sys.executable],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            env=os.environ | {"PYTHONUNBUFFERED": unbuffered},
            timeout=100,
        )
        assert done.returncode == (fails is not None), done.stderr
        if fails is not None:
            assert fails in done.stderr.decode()
            assert (done.stdout, done.stderr.count(b"\n")) == (b"", bool(fails))
            assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
        return done.stdout

    return run


@pytest.mark.parametrize(
    "output", ["/dev/stdout >>", "/dev/stderr 2>>", "/dev/fd/7 7>>", "/proc/self/fd/1 >>", "- >>"]
)
def test_a_log_is_added_to(shell, output):
    Path("log").write_bytes(b"yesterday\n")
    shell(f"decrypt keys.pfe rows.pfe -q -o {output} log")
    assert Path("log").read_bytes() == b"yesterday\n" + SCORES


def test_redirected_results_are_private(shell):
    Path("scores.csv").touch()
    Path("scores.csv").chmod(0o644)
    shell("decrypt keys.pfe rows.pfe -q > scores.csv")
    assert Path("scores.csv").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("encrypt master.pfe w.csv -o - >> master.pfe", "also an input"),
        ("decrypt keys.pfe rows.pfe >> master.pfe", "holds a master key"),
        ("setup opt -n 2 -o /dev/stdout 1<> master.pfe", "holds a master key"),
        ("setup sgp -n 2 --public - -o w.csv --force >> w.csv", "both of this command's outputs"),
        ("encrypt master.pfe w.csv -o /dev/fd/3 3>&-", "not open for writing"),
    ],
)
def test_a_redirection_does_not_get_round_the_checks(shell, line, message):
    shell(line, fails=message)


@pytest.mark.parametrize(
    ("line", "unbuffered"),
    [
        ("setup sgp -n 2 -o x.csv --force --public -", ""),
        ("setup sgp -n 2 -o x.csv --force --public -", "1"),
        ("ecies keygen -o x.csv --force", ""),
        ("decrypt keys.pfe rows.pfe -q", ""),
        ("inspect master.pfe", ""),
    ],
)
def test_a_full_output_is_an_error(shell, line, unbuffered):
    shell(f"{line} > /dev/full", fails="No space left", unbuffered=unbuffered)


@pytest.mark.parametrize("redirection", ["2>&-", "2>/dev/full", "<&- 2>&-"])
def test_notes_that_cannot_be_shown_are_dropped(shell, redirection):
    assert len(pfe.loads(shell(f"encrypt master.pfe w.csv -o - {redirection}"))) == 2


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("decrypt keys.pfe nothing.pfe 2>&-", ""),
        ("setup opt -n 2 -o /dev/stderr 2>&-", ""),
        ("decrypt keys.pfe rows.pfe >&-", "standard output is closed"),
        ("ecies keygen -o x.csv --force >&-", "standard output is closed"),
        ("schemes >&-", "standard output is closed"),
        ("encrypt master.pfe w.csv -o /dev/stdout >&-", "not open for writing"),
        ("encrypt master.pfe - -o c.pfe <&-", "standard input is closed"),
        ("encrypt master.pfe /dev/stdin -o c.pfe <&-", "not open for reading"),
        ("setup opt -n 2 -o m.pfe --protect <&-", "set PFE_PASSPHRASE"),
    ],
)
def test_a_closed_stream_that_is_needed_is_an_error(shell, line, message):
    shell(line, fails=message)


def test_no_key_file_takes_the_number_of_a_closed_stream(python, tmp_path):
    code = """if True:
        import contextlib, os
        from pfe_framework._cli import main
        from pfe_framework._core.storage.segments import Writer
        finish = Writer.finish
        def noisy(self, count):
            for number in range(3):  # as a native library might
                with contextlib.suppress(OSError):
                    os.write(number, b"a warning")
            finish(self, count)
        Writer.finish = noisy
        main()
    """
    line = "setup sgp -n 2 -o m.pfe --public p.pfe"
    python("-c", code, *line.split(), preexec_fn=lambda: os.closerange(0, 3))
    assert pfe.load(tmp_path / "m.pfe").public_key == pfe.load(tmp_path / "p.pfe")
