"""Python's writers keep a file that cannot be made again, unless they are told to overwrite it."""

import pickle
from pathlib import Path

import numpy as np
import pytest

import pfe_framework as pfe
from example_plugins import RECORDS
from faulty_plugins import registering
from pfe_framework import plugin, stream
from pfe_framework._core.storage.irreplaceable import irreplaceable_content

TESTS = Path(__file__).parent.parent
SAMPLES = ["format-1", "release-2", "release-3"]
opt, ecies, swe = map(pfe.scheme, ("opt", "ecies", "swe"))
MASTER, RECEIVER, SIGNER = opt.setup(1), ecies.keygen(), swe.keygen()
ROW = opt.encrypt(MASTER, [[1]], ids=["a"])
TERMS = {"tag": b"", "threshold": 1}


def source(path, data):
    path.with_name("source").write_bytes(data)
    return path.with_name("source")


def plugin_writing(path, **options):
    with plugin.writing(path, **options) as file:
        file.write(b"new")


WRITERS = {
    "save": lambda path, **options: pfe.save(ROW, path, **options),
    "Stream.save": lambda path, **options: stream.encrypt(opt, MASTER, [[[1]]]).save(
        path, **options
    ),
    "plugin.writing": plugin_writing,
    "ecies.encrypt_file": lambda path, **options: ecies.encrypt_file(
        RECEIVER.public_key, source(path, b"new"), path, **options
    ),
    "ecies.decrypt_file": lambda path, **options: ecies.decrypt_file(
        RECEIVER, source(path, ecies.encrypt(RECEIVER.public_key, b"new")), path, **options
    ),
    "swe.encrypt_file": lambda path, **options: swe.encrypt_file(
        [SIGNER.public_key], source(path, b"new"), path, **TERMS, **options
    ),
    "swe.decrypt_file": lambda path, **options: swe.decrypt_file(
        [swe.sign(SIGNER, b"")],
        source(path, pfe.dumps(swe.encrypt([SIGNER.public_key], b"new", **TERMS))),
        path,
        **options,
    ),
}


@pytest.mark.parametrize("writer", WRITERS)
def test_a_master_key_is_replaced_only_with_overwrite(tmp_path, writer):
    pfe.save(MASTER, path := tmp_path / "out")
    with pytest.raises(FileExistsError, match=r"master key.*overwrite=True"):
        WRITERS[writer](path)
    assert pfe.load(path) == MASTER
    WRITERS[writer](path, overwrite=True)
    assert path.read_bytes() != pfe.dumps(MASTER)


@pytest.mark.parametrize("writer", WRITERS)
def test_another_file_is_replaced_unless_overwrite_is_false(tmp_path, writer):
    (path := tmp_path / "out").write_bytes(b"old")
    with pytest.raises(FileExistsError):
        WRITERS[writer](path, overwrite=False)
    assert path.read_bytes() == b"old"
    WRITERS[writer](path)
    assert path.read_bytes() != b"old"


def test_timelock_keeps_a_master_key(tmp_path):
    pfe.save(MASTER, path := tmp_path / "out")
    with pytest.raises(FileExistsError, match="master key"):
        pfe.scheme("timelock").encrypt_file(source(path, b"new"), path, duration="1d")
    assert pfe.load(path) == MASTER


def indexer():
    return pfe.Indexer.from_sample(np.random.default_rng(0).normal(size=(30, 4)))


CONTENTS = {
    "a protected key": lambda: pfe.dumps(MASTER, passphrase="word"),
    "a key that is cut short": lambda: pfe.dumps(MASTER)[:-9],
    "a key after another object": lambda: pfe.dumps(ROW) + pfe.dumps(MASTER),
    "a key before another object": lambda: pfe.dumps(MASTER) + pfe.dumps(ROW),
    "a key after a prefix": lambda: b"before" + pfe.dumps(MASTER),
    "a pickled key": lambda: pickle.dumps(MASTER),
    "a client's secret": lambda: pfe.dumps(pfe.scheme("dmcfe").join(2)),
    "an indexer": lambda: pfe.dumps(indexer()),
    "an SSH key": (TESTS / "schemes/keys/id_ed25519").read_bytes,
    "a PEM key": (TESTS / "schemes/keys/secp256k1.encrypted.pem").read_bytes,
}


@pytest.mark.parametrize("content", CONTENTS)
def test_what_cannot_be_made_again_is_kept(tmp_path, content):
    (path := tmp_path / "out").write_bytes(before := CONTENTS[content]())
    with pytest.raises(FileExistsError, match="cannot be made again"):
        pfe.save(ROW, path)
    assert path.read_bytes() == before


def test_an_index_is_kept(tmp_path):
    with pfe.Index(path := tmp_path / "index") as index:
        index.add(ROW)
        with pytest.raises(FileExistsError, match="an index"):
            pfe.save(ROW, path)
        assert "a" in index


def test_a_key_that_appears_during_the_work_is_kept(tmp_path):
    path = tmp_path / "out"
    with pytest.raises(FileExistsError), plugin.writing(path):
        pfe.save(MASTER, path)
    assert pfe.load(path) == MASTER


@pytest.mark.parametrize("folder", SAMPLES)
def test_the_files_of_earlier_releases_are_told_apart(folder, install):
    install(examples=registering(schemes=RECORDS))
    paths = sorted({*(TESTS / folder).rglob("*.pfe")} - {TESTS / folder / "protected.pfe"})
    kept = [path.name for path in paths if irreplaceable_content(str(path))]
    objects = {path: pfe.load(path) for path in paths}
    assert kept == [p.name for p, obj in objects.items() if getattr(obj, "irreplaceable", False)]
