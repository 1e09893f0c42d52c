"""A family that the core has never heard of works in files, streams, the commands and Dask."""

import ast
import pickle
from pathlib import Path

import numpy as np
import pytest
from distributed import Client

import multi_client
import pfe_framework as pfe
from pfe_framework import dask, plugin, stream

X = np.array([[1, 2, 3], [4, -5, 6], [7, 8, -9]])
Y = np.array([[1, 1, 1], [2, 0, -1]])
IDS = ["a", "b", "c"]


@pytest.fixture
def mc(install):
    install(clients={"pfe_register_schemes": multi_client.pfe_register_schemes})
    return pfe.scheme("clients", backend="blst")


@pytest.fixture
def master(mc):
    return mc.setup([2, 1])


@pytest.fixture
def rows(mc, master):
    """The second client's are in another order."""
    first, second = (mc.client_key(master, i) for i in (0, 1))
    return [mc.encrypt(first, X[:, :2], ids=IDS), mc.encrypt(second, X[::-1, 2:], ids=IDS[::-1])]


def test_it_uses_public_names_alone():
    nodes = list(ast.walk(ast.parse(Path(multi_client.__file__).read_text())))
    names = [node.attr for node in nodes if isinstance(node, ast.Attribute)]
    names += [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    assert not [name for name in names if name.startswith("_") or "._" in name]


def test_rows_are_joined_by_id(mc, master, rows):
    keys = mc.keygen(master, Y)
    assert mc.decrypt(keys, rows).tolist() == (X @ Y.T).tolist()
    assert mc.decrypt(keys[1], rows[::-1]).tolist() == (X[::-1] @ Y[1]).tolist()
    assert mc.decrypt(mc.keygen(master, X), rows, pairwise=True).tolist() == (X * X).sum(1).tolist()
    (block,) = stream.decrypt(mc, keys, iter(rows))
    assert (block.ids, block.values.tolist()) == (tuple(IDS), (X @ Y.T).tolist())
    for given, message in (
        (rows[0], "each client"),
        ([rows[0], rows[1][:2]], "client 1 has no row 'a'"),
        ([rows[0], mc.encrypt(mc.client_key(mc.setup([2, 1]), 1), [1], ids="a")], "setups"),
    ):
        with pytest.raises(pfe.MismatchError, match=message):
            mc.decrypt(keys, given)
    with pytest.raises(pfe.MismatchError, match="scopes"):
        mc.decrypt(mc.keygen(master, Y, scope="other"), rows)
    with pytest.raises(pfe.MismatchError, match="no batch"):
        mc.decrypt(keys, [])


def test_the_family_says_who_encrypts_what(mc, master, rows):
    client = mc.client_key(master, 1)
    with pytest.raises(pfe.MismatchError, match="expected a client key"):
        mc.encrypt(master, [1, 2, 3], ids="d")
    with pytest.raises(pfe.InputError, match="an id for each row"):
        mc.encrypt(client, [1])
    with pytest.raises(pfe.InputError, match="already encrypted 'a'"):
        stream.encrypt(mc, client, [stream.Rows([[0]], ids=["a"])]).whole()
    assert mc.encrypt(client, [0], ids="a", scope="next").ids == ("a",)
    assert stream.encrypt(mc, client, []).whole().ids == ()


def test_every_kind_is_stored(mc, master, rows):
    objects = master, mc.client_key(master, 1), mc.keygen(master, Y, scope="x"), *rows
    for obj in objects:
        for twin in (pfe.loads(pfe.dumps(obj)), pickle.loads(pickle.dumps(obj))):
            assert (twin, type(twin), twin.n) == (obj, type(obj), obj.n)
    assert [obj.n for obj in objects] == [3, 1, 3, 2, 1]
    assert len(objects[2].elements()["scalar"]) == 4
    assert "scalar" not in rows[0].elements()
    other = pfe.scheme("clients", backend="portable")
    assert other.encrypt(objects[1], X[::-1, 2:], ids=IDS[::-1]) == rows[1]


def test_a_kind_that_cannot_be_read_says_so(mc, master, monkeypatch):
    monkeypatch.setattr(multi_client.ClientKey, "read", vars(plugin.Member)["read"])
    with pytest.raises(pfe.FormatError, match="cannot read a client-key"):
        pfe.loads(pfe.dumps(mc.client_key(master, 0)))


def test_the_commands(mc, cli):
    cli("setup clients --length 2,1 -o m.pfe")
    for i, text in enumerate(("id,p,q\na,1,2\nb,4,-5\n", "id,r\nb,6\na,3\n")):
        pfe.save(mc.client_key(pfe.load("m.pfe"), i), f"client{i}.pfe")
        cli(f"encrypt client{i}.pfe - --id-column id -o rows{i}.pfe", stdin=text.encode())
    cli("keygen m.pfe - -o k.pfe", stdin=b"1,1,1\n2,0,-1\n")
    assert cli("decrypt k.pfe rows0.pfe rows1.pfe").out == "id,key_0,key_1\na,6,-1\nb,5,2\n"
    for name in ("client1.pfe", "rows1.pfe"):
        facts = dict(line.split(maxsplit=1) for line in cli("inspect", name).out.splitlines())
        assert (facts["widths"], facts["client"]) == ("2,1", "1")
    cli("encrypt m.pfe - -o c.pfe", fails="where a client key is needed")
    cli("setup clients --length 2,x -o n.pfe", fails="whole number")
    cli("setup clients --length 2 -o client0.pfe", fails="cannot be made again")
    Path("client0.pfe").write_bytes(Path("client0.pfe").read_bytes()[:-1])
    cli("setup clients --length 2 -o client0.pfe", fails="cannot be made again")


def test_decrypt_says_which_rows_the_family_has_left_out(mc, master, rows, cli):
    for name, obj in {"k": mc.keygen(master, Y), "few": rows[0][:2], "all": rows[1]}.items():
        pfe.save(obj, f"{name}.pfe")
    done = cli("decrypt k.pfe few.pfe all.pfe -q")
    assert [line[0] for line in done.out.splitlines()[1:]] == ["a", "b"]
    assert "the ids of few.pfe, which lacks 1 of those in all.pfe, such as 'c'" in done.err


@pytest.mark.parametrize("where", ["", "--scheduler inproc://never-reached"])
def test_decrypt_names_the_file_with_a_bad_point(mc, master, rows, cli, where):
    pfe.save(mc.keygen(master, Y), "k.pfe")
    pfe.save(rows[0], "good.pfe")
    with Path("bad.pfe").open("wb") as file:
        writer = plugin.Writer(file, rows[1].header_fields())
        writer.write((1).to_bytes(4) + b"a" + b"\xff" * 48)
        writer.finish(1)
    cli(f"decrypt k.pfe good.pfe bad.pfe {where}", fails="error: bad.pfe: element 0 of g1")


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
def test_dask(mc, master, rows, tmp_path):
    place = {"protocol": "tcp", "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with Client(processes=False, scheduler_port=0, set_as_default=False, **place) as client:
        key, path = mc.client_key(master, 0), tmp_path / "c.pfe"
        dask.encrypt(client, key, X[:, :2], ids=IDS, path=path, scope="all")
        assert pfe.load(path) == rows[0]
        results = dask.decrypt(client, mc.keygen(master, Y), [path, rows[1]])
    assert results.tolist() == (X @ Y.T).tolist()


@pytest.mark.parametrize("name", ["opt", "sgp", "clients"])
def test_a_trial_drives_every_family_alike(mc, name):
    scheme = pfe.scheme(name, backend="blst")
    trial = scheme.trial(3)
    assert scheme.decrypt(trial.key(Y), trial.encrypt(X)).tolist() == (X @ Y.T).tolist()
    assert scheme.decrypt(trial.key([1, 1, 1]), trial.encrypt([1, 2, 3])) == 6
    assert (bool(trial.public), trial.prepared() is not None) == (name == "sgp",) * 2
    function = np.random.default_rng(0).integers(-3, 4, trial.function_shape)
    others = [X[::-1]] * (scheme.family.degree - 1)
    ciphertexts = (trial.prepared() or trial).encrypt(X, *others)
    results = scheme.decrypt(scheme.keygen(trial.master, function), ciphertexts)
    assert results.tolist() == trial.evaluate(function, X, *others).tolist()


def test_a_family_that_joins_must_say_how(mc, master, rows, monkeypatch):
    monkeypatch.delattr(multi_client.MultiClient, "join")
    with pytest.raises(pfe.PluginError, match="has no join"):
        mc.decrypt(mc.keygen(master, Y), rows)
