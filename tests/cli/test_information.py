"""`pfe inspect`, the listings and the demo."""

from pathlib import Path
from unittest import mock

import numpy as np
import typer
from running import write

import pfe_framework as pfe
from forging import rewrite
from pfe_framework._cli import app


def test_inspect_shows_labels_and_no_control_characters(ready):
    write(x="\x1b[2Ja,b\n1,2\n")
    ready("encrypt master.pfe x.csv -o rows.pfe --force --scale 1000")
    facts = dict(line.split(maxsplit=1) for line in ready("inspect rows.pfe").out.splitlines())
    assert (facts["kind"], facts["count"], facts["scale"]) == ("ciphertext batch", "1", "1000")
    assert facts["setup"] == pfe.load("master.pfe").setup_id.hex()
    assert facts["columns"] == r"\x1b[2Ja, b"


def test_listings(cli):
    assert "quadratic" in cli("schemes").out
    assert "bn254" in cli("backends").out
    assert pfe.__version__ in cli("--version").out


def test_the_list_says_which_schemes_are_unreviewed(cli):
    lines = cli("schemes").out.splitlines()
    assert {line.split()[0] for line in lines if "unreviewed" in line} == {"kks", "mcfe", "dmcfe"}


def test_every_command_has_help_for_all_its_parameters_in_80_columns(cli, monkeypatch):
    def walk(words, command):
        yield words, command
        for word, inner in getattr(command, "commands", {}).items():
            yield from walk([*words, word], inner)

    monkeypatch.setenv("COLUMNS", "80")
    for words, command in walk([], typer.main.get_command(app)):
        assert command.help, words
        assert [p.name for p in command.params if not p.help and not p.hidden] == [], words
        assert max(map(len, cli("", *words, "--help").out.splitlines())) <= 80, words


def test_the_help_offers_a_scale_only_where_one_is_taken(cli):
    for command in "keygen", "encrypt", "index fit", "dmcfe request":
        assert "--scale S" in cli(f"{command} --help").out
    for command in "setup", "index encrypt", "index query", "dmcfe join":
        assert "--scale" not in cli(f"{command} --help").out


def test_the_demo_reports_a_wrong_score(cli, monkeypatch):
    monkeypatch.setattr(pfe.LinearModel, "decrypt", lambda *_, **__: np.zeros((1, 10)))
    cli("demo --images 1", fails="differ from the clear ones")


def test_the_demo_with_owners_reports_a_wrong_sum(cli, monkeypatch):
    monkeypatch.setattr(type(pfe.scheme("dmcfe")), "decrypt", lambda *_: np.zeros((2, 5)))
    cli("demo --owners 2", fails="differ from the clear ones")
    cli("demo --owners 2 --images 2", fails="two different demos")


def test_inspect_needs_no_backend_that_was_asked_for(cli, monkeypatch):
    pfe.save(pfe.scheme("opt", curve="bn254").setup(1), "m.pfe")
    monkeypatch.setenv("PFE_BACKEND", "blst")
    assert "bn254" in cli("inspect m.pfe").out


def test_inspect_shows_the_fields_of_a_scheme_that_describes_none(cli):
    fields = {"count?": 7, "name?": "text", "flag?": b"", "raw?": b"\xff" * 65}
    Path("k.pfe").write_bytes(rewrite(pfe.scheme("ecies", curve="x25519").keygen(), **fields))
    facts = dict(line.split(maxsplit=1) for line in cli("inspect k.pfe").out.splitlines())
    assert [facts[name] for name in fields] == ["7", "text", "yes", "ff" * 64 + "..."]


def test_every_command_takes_quiet():
    def leaves(group, path):
        for name in group.commands:
            if hasattr(command := group.commands[name], "commands"):
                yield from leaves(command, f"{path} {name}")
            else:
                yield f"{path} {name}", [flag for one in command.params for flag in one.opts]

    flags = dict(leaves(typer.main.get_command(app), "pfe"))
    assert "pfe dmcfe combine" in flags
    assert [name for name, own in flags.items() if "-q" not in own] == []


def test_running_out_of_memory_is_one_line(cli, monkeypatch):
    monkeypatch.setattr("pfe_framework._cli.inspect.reading", mock.Mock(side_effect=MemoryError))
    cli("inspect any.pfe", fails="error: there is not enough memory")
