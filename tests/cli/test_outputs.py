"""Outputs, keys and passphrases: a command that fails loses nothing."""

import os
import resource
import signal
import subprocess
import sys

import pytest
from running import limited

import pfe_framework as pfe
from pfe_framework._cli import files


def test_a_link_to_an_input_is_an_input(ready):
    os.link("rows.pfe", "hard.csv")
    os.symlink("rows.pfe", "soft.csv")
    for name in ("hard.csv", "soft.csv"):
        ready("decrypt keys.pfe rows.pfe -o", name, fails="also an input")


def test_a_ledger_is_kept_like_a_key(ready):
    mc = pfe.scheme("mcfe", ledger="record")
    mc.client_key(mc.setup([1, 1]), 0)
    ready("decrypt keys.pfe rows.pfe -o record --force", fails="an index or a ledger")


def test_passphrases(ready, monkeypatch):
    monkeypatch.setenv("PFE_PASSPHRASE", "right")
    ready("setup opt --length 2 -o m.pfe")
    ready("keygen m.pfe w.csv -o k.pfe --protect")
    ready("encrypt m.pfe w.csv -o c.pfe")
    assert ready("decrypt k.pfe c.pfe").out == "key_0,key_1\n2,0\n0,2\n"
    monkeypatch.setenv("PFE_PASSPHRASE", "wrong")
    ready("keygen m.pfe w.csv -o k2.pfe", fails="m.pfe: the passphrase does not open")
    monkeypatch.delenv("PFE_PASSPHRASE")
    ready("decrypt k.pfe c.pfe", fails="PFE_PASSPHRASE")
    assert "passphrase  yes" in ready("inspect m.pfe").out

    answers = iter(["one", "two", "right"])
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setattr(files.getpass, "getpass", lambda prompt: next(answers))
    ready("setup opt --length 2 -o new.pfe --protect", fails="differ")
    ready("encrypt m.pfe w.csv -o c2.pfe -q")


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT])
def test_a_kill_leaves_the_old_output(ready, tmp_path, how):
    code = f"""if True:
        import os, signal, time
        from pfe_framework._cli import main
        from pfe_framework._core.storage.segments import Writer
        signal.signal(signal.SIGINT, signal.default_int_handler)
        def finish(self, count):
            self._file.flush()
            os.kill(os.getpid(), {int(how)})
            time.sleep(60)
        Writer.finish = finish
        main()
    """
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    command = [
        sys.executable,
        "-c",
        code,
        "encrypt",
        "master.pfe",
        "w.csv",
        "-o",
        "x.csv",
        "--force",
    ]
    done = subprocess.run(command, capture_output=True, text=True, timeout=50)
    assert done.returncode in (-how, 128 + how)
    assert "Traceback" not in done.stderr
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize(
    "line",
    [
        "encrypt master.pfe w.csv -o rows.pfe --force",
        "setup opt --length 2 -o x.csv --force",
        "decrypt keys.pfe rows.pfe -o x.csv --force",
        "decrypt keys.pfe rows.pfe -o s.parquet",
    ],
)
def test_a_full_disk_leaves_the_old_output(ready, python, tmp_path, line):
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert "too large" in limited(python, line, resource.RLIMIT_FSIZE, 20)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_binary_output_is_not_sent_to_a_terminal(ready, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    ready("encrypt master.pfe w.csv -o -", fails="the output is binary")
    ready("timelock encrypt w.csv -o - --in 1d", fails="the output is binary")


def test_pipes_at_both_ends(ready, python):
    line = "-m pfe_framework encrypt master.pfe - -o /dev/stdout -q"
    assert len(pfe.loads(python(*line.split(), input=b"1,2\n", text=False).stdout)) == 1
