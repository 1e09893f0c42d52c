"""A scheme that declares its records gets files, `pfe inspect`, a benchmark and known answers."""

import io
import json
import pickle
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import pfe_framework as pfe
from example_plugins import FOLDERS, RECORDS, ElGamal, record_of
from faulty_plugins import registering
from pfe_framework import plugin
from pfe_framework.plugin import Array, PublicRecord, SecretRecord, part


class Mixed(PublicRecord):
    data: bytes
    text: str
    numbers: list[int]
    names: tuple[Sequence[str], ...]
    points: Array = part("g1", "n", 2)
    scalars: Array = part("scalar", "n")


class Hidden(SecretRecord):
    kind = "password"
    text: str


class Plain(plugin.DeclaredScheme):
    name, summary = "plain", ""
    records = Mixed, Hidden

    def example(self, run):
        run.check(run(self.random_bytes, 16) != run(self.random_bytes, 16))


@pytest.fixture(autouse=True)
def _registered(install):
    install(examples=registering(schemes=[*RECORDS, record_of(Plain)]))


@pytest.fixture
def plain():
    return pfe.scheme("plain")


@pytest.fixture
def mixed(plain):
    numbers = [0, -1, 127, 128, -128, 10**5000]
    points, scalars = plain.G.lift("g1", [[1, 2]]), plain.G.scalars([3])
    return Mixed(plain, b"\0", "größe\x1b[2J", numbers, [["a", ""], []], points, scalars)


@pytest.fixture
def fame():
    return pfe.scheme("fame")


def rewritten(record, body=None, **fields):
    file = io.BytesIO()
    writer = plugin.Writer(file, record.header_fields() | fields)
    writer.finish(record.write_body(writer) if body is None else writer.write(body) or 1)
    return file.getvalue()


def test_every_type_of_part_comes_back_whole(mixed):
    for twin in pfe.loads(pfe.dumps(mixed), backend="portable"), pickle.loads(pickle.dumps(mixed)):
        assert twin == mixed
        assert (twin.data, twin.text, twin.names) == (b"\0", mixed.text, (("a", ""), ()))
        assert twin.numbers == (0, -1, 127, 128, -128, 10**5000)
        assert (twin.points == mixed.points).all()


def test_a_record_lists_its_elements_and_shows_none(mixed, plain):
    assert mixed.elements()["scalar"] == [(3).to_bytes(32)]
    assert (repr(mixed), repr(plain)) == ("<plain mixed, bls12-381>", "<plain on blst, bls12-381>")


def test_a_scheme_pickles_by_its_name(plain):
    assert type(pickle.loads(pickle.dumps(plain))) is Plain


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"data": "text"}, pfe.MismatchError, "Mixed.data takes bytes here, not str"),
        ({"names": ["ab"]}, pfe.MismatchError, "takes a list of str here, not str"),
        ({"points": [1]}, pfe.MismatchError, "declared as n × 2 of g1, but it is list"),
        ({"points": pfe.group().scalars([[1, 2]])}, pfe.MismatchError, "it is <scalar array"),
        ({"scalars": pfe.group().scalars([1, 2])}, pfe.ShapeError, "with n = 1, but has"),
        ({"scalars": pfe.group().scalars(1)}, pfe.ShapeError, r"has the shape \(\)"),
        ({"scalars": pfe.group(curve="bn254").scalars([1])}, pfe.MismatchError, "bn254"),
        ({"scheme": b"\0"}, pfe.MismatchError, r"write Mixed\(self, \.\.\.\)"),
    ],
)
def test_a_part_that_is_not_as_declared_is_refused(mixed, change, error, message):
    with pytest.raises(error, match=message):
        replace(mixed, **change)


def lengths(*numbers):
    return b"".join(number.to_bytes(8) for number in numbers)


@pytest.mark.parametrize(
    ("body", "fields", "message"),
    [
        (None, {"parts": ["data: bytes"]}, "other parts than plain now declares"),
        (None, {"kind": "other"}, "no objects of the kind 'other'"),
        (None, {"more": b""}, "does not know"),
        (lengths(2**60), {}, "holds less"),
        (lengths(0, 0, 2**60), {}, "holds less"),
        (lengths(0, 0, 0, 0, 2**60), {}, "impossible shape"),
        (lengths(0, 0, 0, 0, 0, 1) + bytes(32), {}, "damaged: Mixed.scalars is declared"),
        (lengths(0, 0, 0, 0, 1) + b"\xff" * 96, {}, "element 0 of g1"),
        (lengths(0, 0, 0, 0, 0, 0, 0), {}, "holds more"),
    ],
)
def test_a_file_that_is_not_as_declared_is_refused(mixed, body, fields, message):
    with pytest.raises(pfe.FormatError, match=message):
        pfe.loads(rewritten(mixed, body, **fields))


@pytest.mark.parametrize(
    ("name", "annotations", "message"),
    [
        ("Any", {"x": Array}, 'Any.x cannot be stored.*part\\("g1", 3\\)'),
        ("Any", {"x": list[float]}, "cannot be stored"),
        ("Any", {"secret": bytes}, "cannot be named secret"),
        ("MasterKey", {}, "make it a SecretRecord"),
    ],
)
def test_a_record_that_cannot_work_is_refused_at_once(name, annotations, message):
    with pytest.raises(pfe.PluginError, match=message):
        type(name, (PublicRecord,), {"__annotations__": annotations})


@pytest.mark.parametrize("arguments", [("G1",), ("g1", (2, 3)), ("g1", -1), ("g1", 1, 1, 1, 1, 1)])
def test_a_part_needs_a_kind_and_axes(arguments):
    with pytest.raises(pfe.PluginError, match="a kind and up to 4 axes"):
        part(*arguments)


def test_a_record_needs_its_scheme_first():
    with pytest.raises(pfe.MismatchError, match=r"write Hidden\(self, \.\.\.\)"):
        Hidden("hunter2")


def test_records_are_a_list():
    with pytest.raises(pfe.PluginError, match="must list its classes"):
        plugin.declared_scheme(type("One", (Plain,), {"records": Mixed}))


def test_setup_on_the_command_line_points_to_python(cli):
    cli("setup fame -o m.pfe", fails="use it from Python")


def test_a_scheme_that_draws_elsewhere_gets_no_known_answers(cli, monkeypatch):
    monkeypatch.setattr(ElGamal, "random", lambda self, *shape: self.G.random(shape=shape))
    cli("known-answers elgamal -o answers.json", fails="other objects each time")


def test_two_records_cannot_share_a_kind():
    with pytest.raises(pfe.PluginError, match="same kind"):
        plugin.declared_scheme(type("Twice", (Plain,), {"records": (Mixed, Mixed)}))


def test_own_adopts_a_record_and_refuses_any_other(mixed, plain):
    assert pfe.scheme("plain", "py_ecc").own(mixed, Mixed).points.group.name == "py_ecc"
    with pytest.raises(pfe.MismatchError, match="expected a password of plain, not <plain mixed"):
        plain.own(mixed, Hidden)


@pytest.mark.parametrize(
    ("example", "message"),
    [
        (lambda self, run: run(self.keygen), "check their outcome"),
        (lambda self, run: run(self.keygen()), r"as in run\(self\.sign, key\)"),
        (lambda self, run: run.check(True), "make its calls as run"),
        (lambda self, run: run.check(np.zeros(0, bool)), "takes a comparison"),
        (lambda self, run: run.check(run(self.keygen)), "takes a comparison"),
        (lambda self, run: run.check(run(self.random, 2) == 0), "number 1 is false, after random"),
    ],
)
def test_an_example_that_shows_nothing_fails(example, message):
    with pytest.raises(pfe.PluginError, match=message):
        type("Idle", (ElGamal,), {"example": example})(pfe.group()).rehearse()


def test_a_master_key_is_private_and_never_overwritten(fame, tmp_path):
    public, master = fame.setup()
    pfe.save(master, path := tmp_path / "master.pfe")
    assert path.stat().st_mode & 0o777 == 0o600
    with pytest.raises(FileExistsError):
        pfe.save(public, path)


def facts(output):
    return {line.split("  ")[0]: line.partition("  ")[2].strip() for line in output.splitlines()}


def test_inspect_shows_each_part_as_text(mixed, cli):
    pfe.save(mixed, "m.pfe")
    shown = facts(cli("inspect m.pfe").out)
    assert (shown["points"], shown["data"]) == ("1 × 2 of g1", "1 byte")
    assert (shown["text"], shown["names"]) == (r"'größe\x1b[2J'", "[['a', ''], []]")
    assert len(shown["numbers"]) == 201


@pytest.mark.parametrize("passphrase", [None, "open sesame"])
def test_inspect_shows_no_value_of_a_secret_record(plain, cli, passphrase):
    pfe.save(Hidden(plain, "hunter2"), "h.pfe", passphrase=passphrase)
    shown = cli("inspect h.pfe").out
    assert ("text" in shown, "hunter2" in shown) == (True, False)


def timed(cli, name):
    line = f"bench --scheme {name} --length 1 --length 3 --seconds 0 --no-peers --json -"
    return json.loads(cli(line).out)["figures"]


def test_each_step_is_timed_at_each_length_with_its_operations_and_size(cli):
    figures = timed(cli, "fame")
    steps = "setup", "encrypt", "keygen", "decrypt"
    assert [(f["n"], f["operation"]) for f in figures] == [(n, s) for n in (1, 3) for s in steps]
    assert (figures[5]["sizes"]["g1"], figures[7]["operations"]["pairs"]) == (9, 6)


def test_an_example_of_one_size_is_timed_once(cli):
    rows = [(f["n"], f["operation"]) for f in timed(cli, "plain")]
    assert rows == [(1, "random_bytes"), (1, "random_bytes 2")]


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_the_command_writes_the_known_answers_that_the_examples_ship(cli, folder):
    cli("known-answers -o answers.json", folder.name)
    shipped = folder / f"pfe_{folder.name}" / "known_answers.json"
    assert json.loads(Path("answers.json").read_bytes()) == json.loads(shipped.read_bytes())


def test_known_answers_are_not_replaced_by_accident(cli):
    cli("known-answers elgamal -o answers.json")
    cli("known-answers sgp -o answers.json", fails="would agree with any mistake")
    cli("known-answers sgp -o answers.json --force")
    assert json.loads(Path("answers.json").read_bytes())["cases"][0]["objects"][-1] == {
        "result": -7
    }


def test_other_schemes_have_no_such_answers(cli):
    cli("known-answers swe -o answers.json", fails="must check its known answers itself")


POLICY = [["doctor", "nurse"], ["ward 7"], ["day", "night"]]


@pytest.mark.parametrize(
    "attributes", [["night", "ward 7", "nurse"], ["doctor", "nurse", "ward 7", "day", "other"]]
)
def test_fame_opens_for_any_way_to_meet_the_policy(fame, attributes):
    (public, master), m = fame.setup(), fame.G.lift("gt", 5)
    assert fame.decrypt(fame.keygen(master, attributes), fame.encrypt(public, POLICY, m)) == m


def test_two_fame_keys_cannot_be_pooled(fame):
    (public, master), m = fame.setup(), fame.G.lift("gt", 5)
    ours, theirs = fame.keygen(master, ["a"]), fame.keygen(master, ["b"])
    ciphertext = fame.encrypt(public, [["a"], ["b"]], m)
    with pytest.raises(pfe.DecryptionError):
        fame.decrypt(ours, ciphertext)
    pooled = replace(ours, attributes=["a", "b"], sk=fame.G.stack([ours.sk[0], theirs.sk[0]]))
    assert fame.decrypt(pooled, ciphertext) != m
