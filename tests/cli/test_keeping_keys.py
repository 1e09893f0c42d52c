"""A file is replaced only with --force, and a master or secret key never is."""

import io
import os
import stat
import subprocess
import sys
from pathlib import Path
from unittest import mock

import pytest
import typer

import pfe_framework as pfe
from pfe_framework._cli import app, files, main
from pfe_framework._core.storage import drafts

pytestmark = pytest.mark.slow

WRITERS = [
    "setup opt --length 2 -o out",
    "setup sgp --length 2 -o other --public out",
    "keygen master.pfe w.csv -o out",
    "encrypt master.pfe w.csv -o out",
    "decrypt keys.pfe rows.pfe -o out",
    "swe keygen -o out",
    "swe public signer.pfe -o out",
    "swe sign signer.pfe --tag t -o out",
    "swe encrypt w.csv --key signer.pub --threshold 1 --tag t -o out",
    "swe decrypt locked.pfe --signature signature.pfe -o out",
    "timelock encrypt w.csv --in 1d -o out",
    "ecies keygen -o out",
    "ecies public e.pfe -o out",
    "ecies encrypt e.pub w.csv -o out",
    "ecies decrypt e.pfe sealed -o out",
]


@pytest.fixture
def stocked(ready):
    ready("swe keygen -o signer.pfe --public signer.pub")
    ready("swe sign signer.pfe --tag t -o signature.pfe")
    ready("swe encrypt w.csv --key signer.pub --threshold 1 --tag t -o locked.pfe")
    ready("ecies keygen -o e.pfe --public e.pub")
    ready("ecies encrypt e.pub w.csv -o sealed")
    return ready


@pytest.mark.parametrize("line", WRITERS)
def test_a_file_with_content_is_replaced_only_with_force(stocked, line):
    Path("out").write_text("anything")
    stocked(line, fails="out exists; choose another path, or pass --force")
    stocked(line, "--force")
    assert Path("out").read_bytes() != b"anything"


def commands_of(group, *words):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands_of(command, *words, name)
        else:
            yield " ".join((*words, name)), {flag for p in command.params for flag in p.opts}


def test_every_command_with_an_output_has_force():
    commands = dict(commands_of(typer.main.get_command(app)))
    writers = [name for name, flags in commands.items() if "--output" in flags]
    assert {"decrypt", "index search", "dmcfe combine"} <= {*writers}
    assert [name for name in writers if "--force" not in commands[name]] == []


def test_an_empty_file_needs_no_force(ready):
    Path("out").touch()
    ready("decrypt keys.pfe rows.pfe -o out")
    assert Path("out").read_text().startswith("id,key_0")


def test_a_file_that_appears_during_the_work_is_kept(ready, monkeypatch, capsys):
    monkeypatch.setattr(drafts.Draft, "sync", lambda draft: Path("out").write_text("theirs"))
    monkeypatch.setattr(sys, "argv", ["pfe", "encrypt", "master.pfe", "w.csv", "-o", "out"])
    with pytest.raises(SystemExit):
        main()
    assert "out exists" in capsys.readouterr().err
    assert Path("out").read_text() == "theirs"


@pytest.mark.parametrize(
    "line",
    ["decrypt keys.pfe rows.pfe", "decrypt keys.pfe rows.pfe --top 1", "index search i keys.pfe"],
)
@pytest.mark.parametrize("name", ["new.csv", "new.parquet", "w.csv"])
def test_results_are_private(ready, line, name):
    ready("index add i rows.pfe")
    Path("w.csv").chmod(0o644)
    ready(line, "--force", "-o", name)
    assert stat.S_IMODE(Path(name).stat().st_mode) == 0o600


@pytest.mark.parametrize("line", WRITERS)
@pytest.mark.parametrize("old", [False, True], ids=["free", "over a file"])
def test_a_key_that_appears_during_the_work_is_kept(stocked, monkeypatch, capsys, line, old):
    key, sync, before = Path("master.pfe").read_bytes(), drafts.Draft.sync, {*os.listdir(), "out"}
    if old:
        Path("out").write_text("anything")

    def appear(draft):
        Path("out").write_bytes(key)
        sync(draft)

    monkeypatch.setattr(drafts.Draft, "sync", appear)
    monkeypatch.setattr(sys, "argv", ["pfe", *line.split(), "--force"])
    with pytest.raises(SystemExit) as ended:
        main()
    out, err = capsys.readouterr()
    assert (ended.value.code, out, Path("out").read_bytes()) == (1, "", key)
    assert "out holds a master key" in err
    assert set(os.listdir()) == before
    stocked(line, "--force", fails="move that file away")


@pytest.mark.parametrize("line", ["setup opt --length 2", "keygen master.pfe w.csv", "swe keygen"])
def test_a_key_that_appears_during_a_prompt_is_kept(ready, opt, monkeypatch, capsys, line):
    master = opt.setup(1)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setattr(files.getpass, "getpass", lambda prompt: pfe.save(master, "out") or "word")
    monkeypatch.setattr(sys, "argv", ["pfe", *line.split(), "--protect", "-o", "out"])
    with pytest.raises(SystemExit):
        main()
    assert "holds a master key" in capsys.readouterr().err
    assert pfe.load("out") == master


@pytest.mark.parametrize("old", [False, True], ids=["free", "over a file"])
def test_of_several_setups_on_one_path_one_succeeds(tmp_path, old):
    code = """if True:
        from pfe_framework._cli import main
        from pfe_framework._core.storage import atomic
        publish = atomic.publish
        def on_cue(drafts):
            print(flush=True)
            input()
            publish(drafts)
        atomic.publish = on_cue
        main()
    """
    if old:
        (tmp_path / "m.pfe").touch()
    command = [sys.executable, "-c", code, "setup", "sgp", "-n", "2", "-o", "m.pfe", "--public"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    jobs = [subprocess.Popen([*command, f"{i}.pub"], cwd=tmp_path, **pipes) for i in range(3)]
    for job in jobs:
        job.stdout.readline()
    for job in jobs:
        os.write(job.stdin.fileno(), b"\n")
    messages = [job.communicate(timeout=100)[1] for job in jobs]
    assert sum(b"holds a master key" in message for message in messages) == 2
    (winner,) = (f"{i}.pub" for i, job in enumerate(jobs) if job.returncode == 0)
    assert sorted(os.listdir(tmp_path)) == [winner, "m.pfe"]
    assert pfe.load(tmp_path / "m.pfe").public_key == pfe.load(tmp_path / winner)


@pytest.mark.parametrize("line", ["setup sgp --length 2", "swe keygen", "ecies keygen"])
def test_if_one_key_cannot_be_written_the_other_stays(ready, line):
    ready(line, "--force", "-o", "w.csv", "--public", "/dev/full", fails="No space left")
    ready(line, "--force", "-o", "/dev/full", "--public", "w.csv", fails="No space left")


def test_a_damaged_or_protected_key_is_a_key_and_a_column_name_is_not(ready, opt):
    data = pfe.dumps(master := opt.setup(1))
    for key in (data[:-9], data.replace(b"curve", b"Curve"), pfe.dumps(master, passphrase="word")):
        Path("out").write_bytes(key)
        ready("encrypt master.pfe w.csv -o out --force", fails="holds a master key")
    pfe.save(opt.encrypt(master, [1], columns=["master-key"]), "out", overwrite=True)
    ready("encrypt master.pfe w.csv -o out --force")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("opt -n 2 -o master.pfe", "holds a master key"),
        ("opt -n 2 -o nowhere/m.pfe", "No such file"),
        ("opt -n 2 -o .", "Is a directory"),
        ("opt -n 2 -o /dev/fd/987654", "not open for writing"),
        ("opt -n 2 -o m.pfe --public p.pfe", "no public key"),
        ("opt -n 0 -o m.pfe", "1 or more"),
        ("sgp -n 2 -o m.pfe --public nowhere/p.pfe", "No such file"),
        ("sgp -n 2 -o m.pfe --public m.pfe", "both of this command's outputs"),
        ("sgp -n 2 -o - --public /dev/stdout", "only one of the two"),
    ],
)
def test_setup_refuses_before_it_asks_or_expands(ready, opt, monkeypatch, options, message):
    monkeypatch.setattr(files, "ask_passphrase", lambda *_, **__: pytest.fail("it asked"))
    monkeypatch.setattr(type(opt.group), "random", lambda *_: pytest.fail("it expanded"))
    ready(f"setup {options} --protect", fails=message)


def test_setup_shows_progress_on_a_terminal_unless_quiet(cli, monkeypatch):
    assert not cli("setup opt -n 2 -o a.pfe").err
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert "Making the master key" in cli("setup opt -n 2 -o b.pfe").err
    assert not cli("setup opt -n 2 -o c.pfe -q").err
    assert pfe.load("c.pfe").n == 2


def test_a_prompt_that_gets_no_answer_is_an_error(cli, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setattr(files.getpass, "getpass", mock.Mock(side_effect=EOFError))
    cli("setup opt -n 2 -o m.pfe --protect", fails="no passphrase was typed")


@pytest.mark.parametrize(
    "line",
    [
        "keygen <master.pfe w.csv -o out",
        "encrypt <master.pfe <w.csv -o out",
        "decrypt <keys.pfe <rows.pfe -o out",
        "swe sign <signer.pfe --tag t -o out",
        "swe encrypt w.csv --key <signer.pub --threshold 1 --tag t -o out",
        "swe decrypt <locked.pfe --signature <signature.pfe -o out",
        "ecies encrypt <e.pub w.csv -o out",
        "ecies decrypt <e.pfe <sealed -o out",
    ],
)
def test_a_key_may_come_through_a_pipe(stocked, request, line):
    def piped(name):
        near, far = os.pipe()
        request.addfinalizer(lambda: os.close(near))
        with io.FileIO(far, "w") as writer:
            writer.write(Path(name).read_bytes())
        return f"/dev/fd/{near}"

    stocked(" ".join(piped(word[1:]) if word[0] == "<" else word for word in line.split()))
    assert Path("out").stat().st_size
