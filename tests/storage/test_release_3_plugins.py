"""What version 0.3 stored for plugins opens whole in every release: arrays, records, parties."""

from pathlib import Path

import pytest

import pfe_framework as pfe
from example_plugins import RECORDS
from faulty_plugins import registering

FOLDER = Path(__file__).parents[1] / "release-3" / "plugins"


@pytest.fixture
def stored(install):
    install(examples=registering(schemes=RECORDS))
    return {path.stem: pfe.load(path) for path in FOLDER.glob("*.pfe")}


def test_nothing_is_lost_in_reading(stored):
    files = {path.stem: path.read_bytes() for path in FOLDER.glob("*.pfe")}
    assert len(files) == 9
    assert {name: pfe.dumps(obj) for name, obj in stored.items()} == files


def test_an_array(stored):
    assert (stored["array"] == pfe.group().lift("g2", [[1, 2, 3], [0, -1, 5]])).all()


def test_records(stored):
    fame = pfe.scheme("fame")
    m, new_key = fame.G.lift("gt", 7), fame.keygen(stored["fame.master"], ["nurse"])
    assert fame.decrypt(stored["fame.key"], stored["fame.ciphertext"]) == m
    assert fame.decrypt(new_key, fame.encrypt(stored["fame.public"], [["nurse"]], m)) == m


def test_a_multi_input_setup(stored):
    dot = pfe.scheme("dot")
    assert dot.party_key(stored["dot.master"], 1) == stored["dot.party"]
    rows = [stored["dot.rows"], dot.encrypt(stored["dot.party"], [[3]], ids=["a"])]
    assert dot.decrypt(stored["dot.keys"], rows).tolist() == [[321]]
