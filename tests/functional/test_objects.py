"""Keys and ciphertexts as values and as sequences."""

import copy
import pickle

import numpy as np
import pytest

import pfe_framework as pfe


def test_objects_meet_the_protocols(opt):
    assert isinstance(opt, pfe.Scheme)
    assert isinstance(opt.group, pfe.PairingGroup)
    assert isinstance(opt.keygen(opt.setup(1), [1]), pfe.DecryptionKey)


def test_batches_are_sequences(opt):
    batch = opt.encrypt(opt.setup(1), [[1], [2], [3]], ids=["a", "b", "c"])
    assert [item.ids for item in batch[::-1]] == [("c",), ("b",), ("a",)]
    assert batch[-1] == batch[np.int64(2)] != batch[0]
    assert batch[0]
    assert not batch[:0]
    with pytest.raises(IndexError):
        batch[3]
    with pytest.raises(TypeError):
        len(batch[0])


def test_no_repr_shows_a_secret(sgp):
    master = sgp.setup(1)
    function = pfe.LowRank([[987654]], [987654])
    objects = master, master.public_key, sgp.keygen(master, function), sgp.encrypt(master, [987654])
    text = repr((*objects, function, sgp, sgp.group.scalars(987654)))
    assert "987654" not in text
    assert master._seed.hex()[:12] not in text
    assert repr(master._seed) not in text


def test_objects_are_values(opt):
    master = opt.setup(1)
    key, rows = opt.keygen(master, [1], scale=np.int64(1)), opt.encrypt(master, [[5]])
    assert copy.copy(key) is copy.deepcopy(key) is key
    assert len({key, pfe.loads(pfe.dumps(key)), master}) == 2
    assert key != "key"
    assert pickle.loads(pickle.dumps(opt)).group is opt.group
    opt.build_table(9, key=key)
    with pytest.raises(pfe.OutOfRangeError) as caught:
        opt.decrypt(key, rows[0], bounds=(0, 1))
    assert (caught.value.positions, caught.value.results) == ([()], None)
    with pytest.raises(pfe.InputError, match="an integer or a slice"):
        rows[0.5]


def test_hashes_differ_and_agree_with_equality(opt):
    master, swe = opt.setup(1), pfe.scheme("swe")
    objects = [*opt.encrypt(master, [[1]] * 20), *opt.keygen(master, [[1]] * 20)]
    objects += [swe.keygen() for _ in range(5)]
    assert len(set(map(hash, objects))) == len(objects)
    twins = [pfe.loads(pfe.dumps(obj), backend="portable") for obj in objects]
    assert list(map(hash, twins)) == list(map(hash, objects))
    assert set(twins) == set(objects)
    assert hash(opt.prepare(objects[20])) == hash(objects[20])
