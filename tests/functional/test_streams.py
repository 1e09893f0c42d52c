"""`pfe_framework.stream`: blocks change no result, and no check is skipped."""

import io
import itertools
import pickle

import numpy as np
import pandas as pd
import pytest

import pfe_framework as pfe
from pfe_framework import stream
from pfe_framework._functional.pipeline import search
from pfe_framework.plugin import BatchGroup, Linear, Tiling
from pfe_framework.stream import Rows

X, Y = np.random.default_rng(0).integers(-9, 9, (2, 11, 2))
IDS = [f"r{i}" for i in range(11)]
CUTS = slice(1), slice(1, 1), slice(1, 8), slice(8, 11)


@pytest.fixture(params=[1, 30, 1 << 13])
def blocks_of_any_size(request, monkeypatch):
    monkeypatch.setattr(BatchGroup, "tiling", Tiling(block_elements=request.param))


@pytest.fixture(scope="module")
def master(opt):
    return opt.setup(2)


def values(results):
    return np.ma.concatenate([block.values for block in results]).tolist()


@pytest.mark.usefixtures("blocks_of_any_size")
def test_a_stream_gives_the_bytes_of_one_call(opt, master, sgp):
    public, D = sgp.setup(2), Y[:, :1]
    for whole, blocks, key, make in (
        (opt.encrypt, stream.encrypt, master, lambda r: [X[r] / 4]),
        (opt.keygen, stream.keygen, master, lambda r: [Y[r]]),
        (sgp.encrypt, stream.encrypt, public, lambda r: [X[r], Y[r]]),
        (sgp.keygen, stream.keygen, public, lambda r: [pfe.LowRank([[1, 2]], D[r], [[3, 4]])]),
    ):
        options, file = {"scale": 4, "columns": ["a", "b"]}, io.BytesIO()
        expected = whole(key, *make(slice(11)), ids=IDS, rng=pfe.SeededRng(b""), **options)
        rows = [Rows(*make(cut), ids=IDS[cut]) for cut in CUTS]
        saved, held = (
            blocks(whole.__self__, key, iter(rows), rng=pfe.SeededRng(b""), **options)
            for _ in range(2)
        )
        saved.save(file)
        assert file.getvalue() == pfe.dumps(expected) == pfe.dumps(held.whole())


@pytest.mark.usefixtures("blocks_of_any_size")
def test_any_source_decrypts_alike(opt, master, tmp_path):
    keys, rows = opt.keygen(master, Y[:3]), opt.encrypt(master, X, ids=IDS)
    expected, parts = (X @ Y[:3].T).tolist(), [rows[cut] for cut in CUTS]
    pfe.save(rows, tmp_path / "c.pfe", passphrase="p" if BatchGroup.tiling == Tiling() else None)
    with stream.open(tmp_path / "c.pfe", passphrase="p", backend="portable") as opened:
        for source in (rows, parts, iter(parts), opened, stream.encrypt(opt, master, X)):
            assert values(stream.decrypt(opt, keys, source)) == expected
    blocks = list(stream.decrypt(opt, keys[1], iter(rows)))
    assert [(b.start, *b.ids) for b in blocks] == list(enumerate(IDS))
    assert values(blocks) == (X @ Y[1]).tolist()
    assert opt.decrypt(keys, parts).tolist() == expected


@pytest.mark.usefixtures("blocks_of_any_size")
def test_pairwise_streams_may_be_cut_anywhere(opt, master):
    def pairwise(keys, rows):
        keys = stream.keygen(opt, master, [keys[cut] for cut in CUTS])
        file = io.BytesIO(pfe.dumps(opt.encrypt(master, rows)))
        with stream.open(file) as ciphertexts:
            return values(stream.decrypt(opt, keys, ciphertexts, pairwise=True))

    assert pairwise(Y, X) == (X * Y).sum(axis=1).tolist()
    for keys, rows, fewer in ((Y[:9], X, "keys"), (Y, X[:9], "ciphertexts")):
        with pytest.raises(pfe.ShapeError, match=f"the {fewer} ended first"):
            pairwise(keys, rows)


def test_blocks_are_read_only_as_they_are_needed(opt, master):
    counter = itertools.count(1)
    endless = stream.encrypt(opt, master, ([[i, 0]] for i in counter))
    results = stream.decrypt(opt, opt.keygen(master, [2, 0]), endless)
    assert values(itertools.islice(results, 3)) == [2, 4, 6]
    assert next(counter) == 4


def test_no_blocks_make_an_empty_batch(opt, master, sgp):
    assert len(stream.encrypt(opt, master, []).whole()) == 0
    assert len(stream.keygen(sgp, sgp.setup(2), iter(())).whole()) == 0
    assert list(stream.decrypt(opt, opt.keygen(master, Y), [])) == []


@pytest.mark.parametrize(
    ("later", "message"),
    [
        (pd.DataFrame(X, columns=["b", "a"]), "another order"),
        (X, "differ in their columns"),
        (Rows(pd.DataFrame(X, columns=["a", "b"]), ids=IDS), "differ in their ids"),
    ],
)
def test_later_blocks_must_be_like_the_first(opt, master, tmp_path, later, message):
    ciphertexts = stream.encrypt(opt, master, [pd.DataFrame(X, columns=["a", "b"]), later])
    with pytest.raises(pfe.MismatchError, match=message):
        ciphertexts.save(tmp_path / "c.pfe")
    assert not list(tmp_path.iterdir())


def test_later_batches_must_be_like_the_first(opt, master, sgp):
    keys, rows = opt.keygen(master, Y), opt.encrypt(master, X)
    for later, message in (
        (opt.encrypt(master, X, scale=2), "scale"),
        (opt.encrypt(opt.setup(2), X), "setups"),
        (keys, "expected a ciphertext"),
    ):
        with pytest.raises(pfe.MismatchError, match=message):
            list(stream.decrypt(opt, keys, iter([rows, later])))
    forms = [pfe.LowRank([[1, 2]], [[1]]), pfe.LowRank([[2, 1]], [[1]])]
    with pytest.raises(pfe.MismatchError, match="factors"):
        stream.keygen(sgp, sgp.setup(2), forms).whole()


def test_a_stream_serves_once(opt, master, tmp_path):
    ciphertexts = stream.encrypt(opt, master, [X])
    assert repr(ciphertexts) == "<stream of opt ciphertexts>"
    assert [len(batch) for batch in ciphertexts] == [11]
    with pytest.raises(pfe.InputError, match="used already"):
        ciphertexts.save(tmp_path / "c.pfe")


def test_a_count_gives_progress_its_total_and_must_be_right(opt, master):
    for count, expected in (
        (22, [(0, 22), (11, 22), (22, 22)]),
        (None, [(0, 0), (11, 11), (22, 22)]),
    ):
        reports = []
        report = lambda *report, to=reports: to.append(report)  # noqa: E731
        stream.encrypt(opt, master, [X, X], count=count, progress=report).whole()
        assert reports == expected
    for count in (0, 21, 23):
        with pytest.raises(pfe.ShapeError, match=f"count of {count}"):
            stream.encrypt(opt, master, [X, X], count=count).whole()


def test_wrong_arguments_are_refused(opt, master, sgp):
    for message, call in {
        "a functional scheme": lambda: stream.encrypt(pfe.scheme("swe"), master, [X]),
        "takes no y": lambda: stream.encrypt(opt, master, [Rows(X, Y)]),
        "fewer vectors": lambda: stream.encrypt(sgp, sgp.setup(2), [Rows(X, Y, Y)]),
        "one table": lambda: stream.keygen(opt, master, [Rows(X, Y)]),
        "the options": lambda: stream.encrypt(opt, master, [X], scope="a"),
        "no rng": lambda: stream.encrypt(opt, master, [X], rng=pfe.SeededRng(b""), workers=...),
        "not a master key": lambda: stream.open(io.BytesIO(pfe.dumps(master))).__enter__(),
    }.items():
        with pytest.raises(pfe.Error, match=message):
            call()


@pytest.mark.usefixtures("blocks_of_any_size")
@pytest.mark.parametrize("name", ["opt", "kim", "tao"])
def test_the_first_miss_is_the_one_reported(name):
    scheme = pfe.scheme(name, backend="blst")
    master = scheme.setup(2)
    keys = scheme.keygen(master, [[1, 0], [0, 1]])
    rows = scheme.encrypt(master, [[1, 2]] * 6 + [[3, 99], [99, 4], [5, 6]])
    for key, position in ((keys, (6, 1)), (keys[0], (7,))):
        with pytest.raises(pfe.OutOfRangeError) as caught:
            list(stream.decrypt(scheme, key, rows, bounds=(0, 9)))
        assert pickle.loads(pickle.dumps(caught.value)).positions == [position]
    masked = values(stream.decrypt(scheme, keys, rows, bounds=(0, 9), errors="mask"))
    assert masked == [[1, 2]] * 6 + [[3, None], [None, 4], [5, 6]]


@pytest.mark.parametrize(
    ("name", "good", "most"), [("opt", 0, 1), ("opt", 100, 116), ("als", 0, 1), ("als", 100, 164)]
)
def test_little_is_searched_after_a_miss(cli, monkeypatch, name, good, most):
    scheme = pfe.scheme(name)
    master, searched = scheme.setup(2), []

    def counted(values, *rest, real=search.discrete_logs, **options):
        searched.append(values.size)
        return real(values, *rest, **options)

    monkeypatch.setattr(search, "discrete_logs", counted)
    monkeypatch.setattr(scheme.construction, "linear", Linear())  # test_packing has the packed case
    pfe.save(scheme.keygen(master, [1, 0]), "k.pfe")
    pfe.save(scheme.encrypt(master, [[1, 0]] * good + [[99, 0]] * 200), "c.pfe")
    cli("decrypt k.pfe c.pfe --bounds 0 9 --threads 1", fails=f"key_0 on row {good + 1} is not")
    assert good < sum(searched) <= most
