"""Each party is a process with its own folder and ledger, and they share only files."""

import multiprocessing
import shutil
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pytest
from running import cells, run_in

pytestmark = pytest.mark.slow

DICE = np.random.default_rng(11)


class Party:
    def __init__(self, folder):
        self.folder, self.name = folder, folder.name
        folder.mkdir()
        self.process = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))

    def run(self, line, *more):
        """Gives what the command printed."""
        return self.process.submit(run_in, self.folder, *line.split(), *more).result()

    def send(self, name, *others):
        """Gives the name under which they get the file."""
        for other in others:
            shutil.copy(self.folder / name, other.folder / f"{self.name}-{name}")
        return f"{self.name}-{name}"

    def write(self, name, columns, ids, values):
        """In an order of its own."""
        lines = [",".join(map(str, [ids[i], *values[i]])) for i in DICE.permutation(len(ids))]
        (self.folder / name).write_text("\n".join([",".join(["id", *columns]), *lines]))

    def decrypt(self, *files):
        header, *rows = cells(self.run("decrypt", *files))
        return header[1:], {name: list(map(int, row)) for name, *row in rows}


@pytest.fixture
def parties(tmp_path, monkeypatch):
    """An authority, an analyst and five owners. Each one's process starts at its first command."""
    monkeypatch.setenv("PFE_LEDGER", "ledger.sqlite")
    monkeypatch.delenv("PFE_PASSPHRASE", raising=False)
    names = "authority", "analyst", "north", "south", "east", "west", "centre"
    yield (everyone := [Party(tmp_path / name) for name in names])
    for party in everyone:
        party.process.shutdown()


def form_group(analyst, owners, widths):
    for owner, width in zip(owners, widths, strict=True):
        owner.run(f"dmcfe join -n {width} --name {owner.name} -o secret.pfe --card card.pfe")
    analyst.run("dmcfe roster -o roster.pfe", *(o.send("card.pfe", analyst) for o in owners))
    roster = analyst.send("roster.pfe", *owners)
    agreed = owners[0].run("dmcfe fingerprint", roster)
    for owner in owners:
        owner.run(f"dmcfe client-key secret.pfe {roster} -o client.pfe --fingerprint", agreed)


def one_round(analyst, owners, scope, function, consent="--yes"):
    for owner in owners:
        owner.run(
            f"encrypt client.pfe table.csv --id-column id --scope {scope} -o rows.pfe --force"
        )
    rows = [owner.send("rows.pfe", analyst) for owner in reversed(owners)]
    analyst.run(f"dmcfe request roster.pfe {function} -o request.pfe --force", *rows)
    for owner in owners:
        request = analyst.send("request.pfe", owner)
        owner.run(f"dmcfe approve client.pfe {request} -o share.pfe --force {consent}")
    analyst.run("dmcfe combine -o key.pfe --force", *(o.send("share.pfe", analyst) for o in owners))
    return analyst.decrypt("key.pfe", *rows)


def by_id(ids, values):
    return dict(zip(ids, values.tolist(), strict=True))


def test_five_owners_get_column_sums_even_if_one_sends_nothing(parties, python):
    (_, analyst, *owners), columns, ids = parties, ["a", "b", "c"], ["jan", "feb", "007", "7"]
    form_group(analyst, owners, [3] * 5)
    for scope, present in (("first", owners), ("second", owners[:2] + owners[3:])):
        x = DICE.integers(-9999, 9999, (len(present), 4, 3))
        for owner, values in zip(present, x, strict=True):
            owner.write("table.csv", columns, ids, values)
        assert one_round(analyst, present, scope, "--sum") == (columns, by_id(ids, x.sum(axis=0)))

    # A new process finds in its ledger what an earlier one did.
    analyst.run("dmcfe request roster.pfe --sum --scope second --signers north,south -o less.pfe")
    request = analyst.send("less.pfe", owners[0])
    line = f"-m pfe_framework dmcfe approve client.pfe --yes --min-clients 2 -o s.pfe {request}"
    assert python(*line.split(), cwd=owners[0].folder, check=False).returncode
    assert not (owners[0].folder / "s.pfe").exists()


def test_three_owners_of_different_columns_get_a_models_scores(parties):
    (analyst, *owners), columns, ids = parties[1:5], list("abcdef"), [f"p{i}" for i in range(7)]
    x, y = DICE.integers(-99, 99, (7, 6)), DICE.integers(-99, 99, (1, 6))
    form_group(analyst, owners, [2, 1, 3])
    for owner, own in zip(owners, (slice(0, 2), slice(2, 3), slice(3, 6)), strict=True):
        owner.write("table.csv", columns[own], ids, x[:, own])
    analyst.write("model.csv", columns, ["risk"], y)
    function = "--model model.csv --id-column id"
    scores = one_round(analyst, owners, "loans", function, "--yes --allow-disclosure")
    assert scores == (["risk"], by_id(ids, x @ y.T))


def test_five_owners_with_a_public_key_get_their_rows_scored(parties):
    authority, analyst, *owners = parties
    x, y = DICE.integers(-99, 99, (5, 2, 3)), DICE.integers(-99, 99, (1, 3))
    ids = [[f"{owner.name}{i}" for i in range(2)] for owner in owners]
    authority.run("setup als -n 3 -o master.pfe --public public.pfe")
    authority.write("model.csv", "abc", ["risk"], y)
    authority.run("keygen master.pfe model.csv --id-column id -o key.pfe")
    for owner, own_ids, values in zip(owners, ids, x, strict=True):
        owner.write("table.csv", "abc", own_ids, values)
        public = authority.send("public.pfe", owner)
        owner.run(f"encrypt {public} table.csv --id-column id -o rows.pfe")
    rows = [owner.send("rows.pfe", analyst) for owner in owners]
    expected = by_id(np.ravel(ids), x.reshape(10, 3) @ y.T)
    assert analyst.decrypt(authority.send("key.pfe", analyst), *rows) == (["risk"], expected)
