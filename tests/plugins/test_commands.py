"""Commands that plugins add to `pfe`."""

import re
from pathlib import Path

import pytest
import typer

import pfe_framework as pfe
from faulty_plugins import registering
from pfe_framework import commands
from pfe_framework._cli import app
from pfe_framework.plugin import CommandPlugin, DemoPlugin, FormatPlugin, Stored, hookimpl


def greet(name: str) -> None:
    print(f"hello, {name}")


def adding(name, command, summary="Greets."):
    return registering(commands=[CommandPlugin(name, summary, command)])


def test_a_function_or_a_group_becomes_a_command(install, cli):
    (group := typer.Typer(help="Its own help.")).command()(greet)
    install(first=adding("one", f"{__name__}:greet"), second=adding("some", group, "\x1b[2JSome."))
    assert cli("one you").out == cli("some greet you").out == "hello, you\n"
    assert "Greets." in cli("one -h").out
    assert "Its own help." in cli("some --help").out
    listing = cli("--help")
    assert re.search(r"  one +Greets\.\n  some +\\x1b\[2JSome\.\n", listing.out)
    assert not listing.err
    root = typer.main.get_command(app)
    assert root.list_commands(None)[-2:] == ["one", "some"]
    assert len(root.commands) == len(root.list_commands(None))


@pytest.mark.parametrize("words", [["--help"], ["schemes"], ["swe", "--help"]])
def test_only_the_command_that_runs_is_imported(python, words):
    code = "import sys, atexit; from pfe_framework._cli import main\n"
    code += "atexit.register(lambda: print(*sys.modules, file=sys.stderr)); main()"
    loaded = set(python("-c", code, *words).stderr.split())
    lazy = {
        f"pfe_schemes.{p}.{m}" for p in ("witness", "ecies") for m in ("commands", "benchmarks")
    }
    lazy |= {
        "pfe_schemes.timelock.scheme",
        "pfe_framework._jobs.search.index",
        "pfe_framework._jobs.models.model",
    }
    lazy |= {"pfe_schemes.witness.conformance", "pytest", "py_ecc"}
    assert loaded & lazy == ({"pfe_schemes.witness.commands"} if "swe" in words else set())


def untypable(value: list[list[int]]) -> None:
    """Typer has no parser for its argument."""


@pytest.mark.parametrize(
    ("command", "problem"),
    [
        ("no_such_module:main", "failed to load (ModuleNotFoundError"),
        ("os:no_such_name", "failed to load (AttributeError"),
        ("os:sep", "is broken"),
        (untypable, "is broken"),
    ],
)
def test_a_broken_command_harms_no_other(install, cli, command, problem):
    install(first=adding("bad", command), second=adding("good", greet))
    cli("bad", fails=f"error: the command bad {problem}")
    assert "good" in cli("--help").out
    assert cli("good you").out == "hello, you\n"


def test_a_command_describes_files_of_another_format(install, cli):
    def describe(file):
        return (
            [("kind", "picture"), ("rest", file.read().decode())] if file.read(2) == b"P1" else None
        )

    broken = CommandPlugin("bad", "", greet, inspect="no_such_module:describe")
    install(
        first=registering(commands=[broken, CommandPlugin("draw", "", greet, inspect=describe)]),
        second=registering(commands=[CommandPlugin("odd", "", greet, inspect=3)]),
    )
    Path("dot").write_text("P1\x1b")
    assert cli("inspect dot").out == "kind  picture\nrest  \\x1b\n"
    cli("decrypt dot dot", fails="dot: this is not a pfe file, but a picture; see pfe draw --help")
    cli("inspect -", stdin=b"P2", fails="standard input: this is not a pfe file\n")
    cli("odd", fails="needs a summary, and a function")


def test_names_that_clash(install, cli):
    install(
        a=adding("schemes", greet),
        b=adding("ecies", greet),
        c=adding("twin", greet),
        d=adding("twin", greet),
        e=None,
    )
    assert "inner-product" in cli("schemes").out
    assert "keygen" in cli("ecies --help").out
    cli("twin you", fails="the command twin is ambiguous: both c and d register it")
    assert "command schemes is left out" in cli("--help").err
    cli("missing", fails="plugin e (e): it failed to load")


def test_loading_and_saving_keep_secrets_safe(install, cli, monkeypatch):
    def copy(source: Path, output: commands.Output, force: commands.Force = False) -> None:
        scheme, master = commands.load(source, "master-key")
        commands.save(scheme.keygen(master, [2]), output, force=force)

    install(first=adding("copy", copy))
    pfe.save(master := pfe.scheme("opt").setup(1), "m.pfe", passphrase="word")
    cli("copy m.pfe -o k.pfe", fails="a passphrase is needed")
    monkeypatch.setenv("PFE_PASSPHRASE", "word")
    cli("copy m.pfe -o m.pfe --force", fails="cannot be made again")
    cli("copy m.pfe -o k.pfe")
    cli("copy k.pfe -o other.pfe", fails="where a master key is needed")
    assert pfe.load("k.pfe").setup_id == master.setup_id
    assert Path("k.pfe").stat().st_mode & 0o777 == 0o600


def test_a_command_reads_a_table_with_the_usual_flags(install, cli):
    @commands.reads_table
    def show(table: Path, options: commands.TableOptions) -> None:
        values, ids, columns = commands.read_table(table, 2, options)
        print(values.tolist(), ids, columns)

    install(extra=adding("show", show))
    Path("t.csv").write_text("id;a;b\nx;1,5;2\n")
    done = cli("show t.csv --id-column id --columns b,a --scale 10")
    assert done.out == "[[20, 15]] ['x'] ('b', 'a')\n"
    assert "with a header" in done.err


def test_a_broken_demo_harms_no_other(install, cli):
    install(mine={"pfe_register_demos": hookimpl(lambda: [DemoPlugin("bad", "os:no_such_name")])})
    done = cli("demo --help")
    assert "--images" in done.out
    assert "warning: the demo bad failed to load" in done.err


def test_a_plugins_demo_brings_its_options(install, cli):
    def count(votes: int | None = None, loudly: bool = False):
        """Counts votes."""
        print(votes, loudly)

    install(mine={"pfe_register_demos": hookimpl(lambda: [DemoPlugin("votes", count)])})
    assert "Counts votes." in cli("demo --help").out
    assert cli("demo --votes 3 --loudly").out == "3 True\n"
    cli("demo --loudly", fails="--loudly and the default are for two different demos")
    cli("demo --votes 3 --images 1", fails="--images and --votes are for two different demos")


def test_a_plugins_own_files_are_loaded_and_inspected(install, cli):
    class Note(Stored):
        def header_fields(self):
            return {"scheme": "my.notes", "revision": 1, "curve": "none", "kind": "note"}

        def write_body(self, writer):
            writer.write(b"hi")
            return 1

    class Notes:
        name, revision = "my.notes", 1

        def __init__(self, curve, backend, threads):
            self.curve = curve

        def restore(self, reader, progress=None):
            return reader.read(2)

    install(mine={"pfe_register_formats": hookimpl(lambda: [FormatPlugin("my.notes", Notes)])})
    pfe.save(Note(), "note.pfe")
    assert pfe.load("note.pfe") == b"hi"
    assert "my.notes, revision 1" in cli("inspect note.pfe").out
