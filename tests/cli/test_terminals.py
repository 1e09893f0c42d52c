"""Text that another party wrote never reaches a terminal as a command."""

import contextlib
import io
import os
import pty
import subprocess
import sys
import tty
from pathlib import Path

import pytest

import pfe_framework as pfe
from forging import rewrite
from pfe_framework._cli import files, terminal

BAD, SHOWN = "é\x1b[2J\x07\x9b\r\u202e", r"é\x1b[2J\x07\x9b\r\u202e"


@pytest.fixture
def hostile(cli, opt):
    master = opt.setup(1)
    pfe.save(rows := opt.encrypt(master, [[3]], ids=[BAD]), "rows.pfe")
    pfe.save(opt.encrypt(master, [[3]], ids=["two\r\nlines\té"]), "harmless.pfe")
    pfe.save(opt.keygen(master, [[2]], ids=["k"]), "keys.pfe")
    pfe.save(opt.keygen(master, [[2]], ids=[BAD]), "named.pfe")
    with pfe.Index("index.db") as index:
        index.add(rows)
    return cli


@pytest.fixture
def screen():
    """Gives a terminal's name, and a function that returns all that was written to it."""
    near, far = pty.openpty()
    tty.setraw(far)
    os.set_blocking(near, False)

    def shown():
        os.write(far, b"<end>")
        data = b""
        while not data.endswith(b"<end>"):
            with contextlib.suppress(BlockingIOError):
                data += os.read(near, 4096)
        return data.removesuffix(b"<end>").decode()

    yield os.ttyname(far), shown
    os.close(near)
    os.close(far)


RESULTS = {
    "decrypt keys.pfe rows.pfe": 'id,k\n"{0}",6\n',
    "decrypt named.pfe rows.pfe": 'id,"{0}"\n"{0}",6\n',
    "decrypt named.pfe rows.pfe --top 1": 'key,rank,id,score\n"{0}",1,"{0}",6\n',
    "index search index.db named.pfe": 'key,rank,id,score\n"{0}",1,"{0}",6\n',
}


@pytest.mark.parametrize("line", RESULTS)
def test_results_on_standard_output_are_escaped(hostile, monkeypatch, line):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert hostile(line, "-q").out == RESULTS[line].format(SHOWN)


@pytest.mark.parametrize("line", RESULTS)
def test_results_on_a_terminal_given_by_name_are_escaped(hostile, screen, line):
    name, shown = screen
    hostile(line, "-o", name)
    assert shown() == RESULTS[line].format(SHOWN)


@pytest.mark.parametrize("line", RESULTS)
def test_results_in_a_file_are_exact(hostile, line):
    hostile(line, "-o", "out.csv")
    assert Path("out.csv").read_bytes().decode() == RESULTS[line].format(BAD)


@pytest.mark.parametrize(
    ("rows", "is_watched", "piped"),
    [
        ("rows.pfe", True, ""),
        ("rows.pfe", False, f'id,k\n"{BAD}",6\n'),
        ("harmless.pfe", True, 'id,k\n"two\r\nlines\té",6\n'),
    ],
    ids=["refused at a terminal", "exact in a script", "no control characters"],
)
def test_results_in_a_pipe_are_exact_or_refused(hostile, screen, rows, is_watched, piped):
    name, shown = screen
    with open(name if is_watched else os.devnull, "wb") as notes:
        command = [sys.executable, "-m", "pfe_framework", "decrypt", "keys.pfe", rows, "-q"]
        done = subprocess.run(command, stdout=subprocess.PIPE, stderr=notes, timeout=100)
    assert (done.stdout.decode(), done.returncode) == (piped, 0 if piped else 1)
    assert ("holds control characters" in shown()) == (not piped)


def test_a_decrypted_message_is_escaped_but_keeps_its_lines(cli, screen):
    name, shown = screen
    Path("message").write_bytes(f"a\tb\r\n{BAD}\n".encode() + b"\xff\xc3")
    cli("ecies keygen -o secret.pfe")
    cli("ecies encrypt secret.pfe message -o sealed")
    cli("ecies decrypt secret.pfe sealed -o", name)
    assert shown() == f"a\tb\r\n{SHOWN}\n\\xff\\xc3"


def test_a_character_may_be_split_between_two_writes(screen):
    name, shown = screen
    with terminal.escaping(Path(name)) as stream:
        for byte in BAD.encode():
            stream.write(bytes([byte]))
    assert shown() == SHOWN


def test_binary_output_is_kept_from_a_terminal_given_by_name(ready, screen):
    name, shown = screen
    ready("encrypt master.pfe w.csv -o", name, fails="the output is binary")
    assert shown() == ""


def test_a_files_name_is_escaped_in_a_prompt(cli, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setattr(files.getpass, "getpass", lambda prompt: prompt)
    assert files.ask_passphrase(Path(BAD)) == f"Passphrase for {SHOWN}: "


def test_an_error_in_python_escapes_what_it_quotes(opt):
    forged = rewrite(opt.setup(1), kind=BAD)
    with pytest.raises(pfe.Error) as raised:
        pfe.scheme("swe").decrypt_file([], io.BytesIO(forged), io.BytesIO())
    assert str(raised.value) == f"expected a ciphertext of swe, not a {SHOWN} of opt"
