"""The calls that users make, beyond what the conformance suite checks of every scheme."""

import copy
import io
import os
import pickle
import signal
import threading

import numpy as np
import pandas as pd
import pytest

import pfe_framework as pfe
from pfe_framework import _progress, plugin
from pfe_framework._algebra import logs
from pfe_framework._functional import decryption
from pfe_schemes.opt import Opt

DICE = np.random.default_rng(0)


def test_importing_loads_no_plugin(python):
    code = "import sys, pfe_framework; print(*{m.split('.')[0] for m in sys.modules})"
    assert not {"py_ecc", "pfe_backends", "pfe_schemes", "rich"} & set(
        python("-c", code).stdout.split()
    )


def test_objects_meet_the_protocols(opt):
    assert isinstance(opt, pfe.Scheme)
    assert isinstance(opt.group, pfe.PairingGroup)
    assert isinstance(opt.keygen(opt.setup(1), [1]), pfe.DecryptionKey)


def test_results_drop_the_axes_of_single_items(opt):
    master = opt.setup(2)
    keys, rows = opt.keygen(master, [[1, 2], [3, 4]]), opt.encrypt(master, [[1, 0], [0, 1], [1, 1]])
    assert opt.decrypt(keys, rows[2]).tolist() == [3, 7]
    assert opt.decrypt(keys[1], rows).tolist() == [3, 4, 7]
    assert opt.decrypt(keys[:1], rows[:1]).shape == (1, 1)
    assert opt.decrypt(keys, rows[::-2], pairwise=True).tolist() == [3, 3]
    for key, ciphertext in ((keys, rows), (keys[0], rows[0])):
        with pytest.raises(pfe.ShapeError, match="pairwise"):
            opt.decrypt(key, ciphertext, pairwise=True)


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


@pytest.mark.parametrize("name", ["opt", "tao", "kim", "sgp", "bcfg"])
def test_tiling_changes_no_result(name, monkeypatch):
    monkeypatch.setattr(_progress, "TILE_ELEMENTS", 40)
    monkeypatch.setattr(decryption, "TILE_ELEMENTS", 40)
    scheme, quadratic = pfe.scheme(name, backend="blst"), name in ("sgp", "bcfg")
    master, x = scheme.setup(2), DICE.integers(1, 9, (13, 2))
    y = DICE.integers(1, 9, (13, 2, 2) if quadratic else (13, 2))
    expected = np.einsum("mi,kij,mj->mk", x, y, x) if quadratic else x @ y.T
    keys, rows, reports = scheme.keygen(master, y), scheme.encrypt(master, x), []
    results = scheme.decrypt(keys, rows, progress=lambda *report: reports.append(report))
    assert results.tolist() == expected.tolist()
    assert scheme.decrypt(keys, rows, pairwise=True).tolist() == expected.diagonal().tolist()
    assert len(reports) > 3
    assert reports == sorted(reports)
    assert (reports[0], reports[-1]) == ((0, 169), (169, 169))


def test_masked_results(opt):
    master = opt.setup(1)
    rows = opt.encrypt(master, [[1], [50]])
    whole = opt.decrypt(opt.keygen(master, [[1]]), rows, bounds=(0, 9), errors="mask")
    assert (whole.tolist(), whole.data[1, 0]) == ([[1], [None]], -(2**63))
    with pytest.raises(pfe.OutOfRangeError, match=r"1 of 2.*\[0, 0.9\]") as caught:
        opt.decrypt(opt.keygen(master, [0.1], scale=10), rows, bounds=(0, 0.9))
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.positions, error.bounds) == ([(1,)], (0, 0.9))
    assert np.isnan(error.results.data[1])
    with pytest.raises(pfe.InputError, match="errors"):
        opt.decrypt(opt.keygen(master, [1]), rows, errors="ignore")


def test_a_quadratic_scale_applies_to_both_vectors(sgp):
    master = sgp.setup(1)
    key = sgp.keygen(master, pfe.LowRank([[2]], [0.5]), scale=10)
    assert sgp.decrypt(key, sgp.encrypt(master, [1.5], [-0.2], scale=10)) == -0.6
    with pytest.raises(pfe.ShapeError):
        sgp.encrypt(master, [[1]], [1])
    with pytest.raises(pfe.InputError, match="D alone"):
        sgp.keygen(master, pfe.LowRank([[0.5]], [1]), scale=10)


@pytest.mark.parametrize(
    "factors", [([[1]], [1]), ([[1, 2]], [1, 2]), ([[1, 2]], [1], [[1]]), ([1, 2], [1])]
)
def test_low_rank_shapes_are_checked(sgp, factors):
    with pytest.raises(pfe.ShapeError):
        sgp.keygen(sgp.setup(2), pfe.LowRank(*factors))


@pytest.mark.parametrize("name", ["sgp", "bcfg"])
def test_a_prepared_public_key_gives_the_same_ciphertexts(name):
    scheme = pfe.scheme(name, backend="blst")
    public, x = scheme.setup(3).public_key, DICE.integers(-9, 9, (2, 3))
    plain, fast = (
        scheme.encrypt(k, x, rng=pfe.SeededRng(b"")) for k in (public, scheme.prepare(public))
    )
    assert plain == fast


def test_data_frames_with_other_columns_are_refused(opt):
    master = opt.setup(2)
    keys = opt.keygen(master, pd.DataFrame({"Age": [1], "net pay": [2]}))
    assert opt.decrypt(keys, opt.encrypt(master, pd.DataFrame({"age": [3], "NetPay": [4]}))) == 11
    for columns, message in ((["net pay", "age"], "another order"), (["age", "tax"], "'tax' only")):
        with pytest.raises(pfe.MismatchError, match=message):
            opt.decrypt(keys, opt.encrypt(master, [3, 4], columns=columns))


@pytest.mark.parametrize("labels", [{"ids": ["a"]}, {"ids": [1, 2]}, {"columns": "ab"}])
def test_bad_labels_are_refused(opt, labels):
    with pytest.raises(pfe.InputError):
        opt.encrypt(opt.setup(2), [[1, 2], [3, 4]], **labels)


def test_objects_of_another_scheme_or_curve_are_refused(opt):
    for other in (pfe.scheme("lin"), pfe.scheme("opt", backend="py_ecc", curve="bn254")):
        with pytest.raises(pfe.MismatchError, match=r"use pfe\.scheme"):
            opt.keygen(other.setup(1), [1])
    with pytest.raises(pfe.MismatchError, match="no public key"):
        _ = opt.setup(1).public_key


def test_limits_name_the_way_out(opt, sgp):
    for name, longest in (("kim", 4096), ("bjk", 2046), ("tao", 2045)):
        with pytest.raises(pfe.InputError, match="use opt"):
            pfe.scheme(name).setup(longest + 1)
    with pytest.raises(pfe.InputError, match="LowRank"):
        sgp.keygen(sgp.setup(4097), np.broadcast_to(0, (4097, 4097)))
    for n in (0, -1, 2.0, True, "3", 2**20 + 1):
        with pytest.raises(pfe.InputError, match="n "):
            opt.setup(n)


def test_kim_warns_of_what_it_does_not_hide():
    kim = pfe.scheme("kim")
    with pytest.warns(pfe.LeakageWarning, match="n = 1"):
        kim.setup(1)
    for make in (kim.keygen, kim.encrypt):
        with pytest.warns(pfe.LeakageWarning, match="zero vector") as caught:
            make(kim.setup(2), [[1, 2], [0, 0]])
        assert caught[0].filename == __file__


def test_no_repr_shows_a_secret(sgp):
    master = sgp.setup(1)
    function = pfe.LowRank([[987654]], [987654])
    objects = master, master.public_key, sgp.keygen(master, function), sgp.encrypt(master, [987654])
    text = repr((*objects, function, sgp, sgp.group.scalars(987654)))
    assert "987654" not in text
    assert master._seed.hex()[:12] not in text
    assert repr(master._seed) not in text


def test_a_seeded_generator_never_repeats_itself(opt):
    rng = pfe.SeededRng(b"seed")
    for duplicate in (pickle.dumps, copy.copy, copy.deepcopy):
        with pytest.raises(pfe.InputError, match="pickled or copied"):
            duplicate(rng)
    for wrong in (lambda: pfe.SeededRng("text"), lambda: opt.setup(1, rng=DICE)):
        with pytest.raises(pfe.InputError):
            wrong()


def test_a_fork_gets_new_randomness_and_no_seeded_generator(python):
    code = """if True:
        import os, pfe_framework as pfe
        opt, rng = pfe.scheme("opt"), pfe.SeededRng(b"")
        opt.setup(1)
        child = os.fork() == 0
        if not child:
            os.wait()
        print(opt.setup(1).setup_id.hex(), flush=True)
        try:
            rng.read(1)
        except pfe.InputError:
            print("refused", flush=True)
    """
    in_child, refusal, in_parent = python("-c", code).stdout.split()
    assert refusal == "refused"
    assert in_child != in_parent


def test_tables_are_built_ahead_grow_with_use_and_are_evicted(opt, monkeypatch):
    def sizes():
        return [account.table.size for account in logs._accounts.values()]

    monkeypatch.setattr(logs, "_accounts", {})
    master = opt.setup(1)
    assert opt.decrypt(opt.keygen(master, [1]), opt.encrypt(master, [5]), bounds=(0, 2**48)) == 5
    assert sizes() == [512]
    assert opt.decrypt(opt.keygen(master, [2**15]), opt.encrypt(master, [-(2**15)])) == -(2**30)
    assert 2**13 <= sizes()[0] <= 2**16
    opt.build_table(100_000)
    assert sizes() == [100_000]

    tao = pfe.scheme("tao", backend="blst")
    monkeypatch.setattr(tao.group, "max_log_table", 150_000)
    tao.build_table(60_000, key=tao.keygen(tao.setup(1), [1]))
    assert sizes() == [60_000]
    for scheme, size in ((tao, 9), (pfe.scheme("kim"), 9), (opt, 2**24 + 1), (opt, 0)):
        with pytest.raises(pfe.InputError):
            scheme.build_table(size)


def test_ctrl_c_ends_a_long_native_call(opt, request):
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))
    G = opt.group
    p, q = (G.generator(kind).broadcast((1 << 24,)) for kind in ("g1", "g2"))  # most of an hour
    threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        G.pair((p, q))
    for worker in threading.enumerate():
        if worker.name == "pfe":
            worker.join(60)
            assert not worker.is_alive()


def test_a_bar_goes_to_standard_error(opt, capsys):
    opt.encrypt(opt.setup(1), [[1], [2]], progress=True)
    out, err = capsys.readouterr()
    assert not out
    assert "2/2" in err
    with pytest.raises(pfe.InputError, match="progress"):
        opt.encrypt(opt.setup(1), [1], progress="yes")


def test_the_group_layer_checks_its_operands(opt):
    G, other = opt.group, pfe.group("py_ecc")
    s = G.scalars([1, 2])
    p, q = G.lift("g1", s), G.lift("g2", s)
    wrong = {
        pfe.MismatchError: [
            lambda: p + q,
            lambda: p * p,
            lambda: p + 1,
            lambda: s + other.scalars([1, 2]),
            lambda: G.pair((q, p)),
            lambda: G.adopt(pfe.group("py_ecc", curve="bn254").scalars(1)),
        ],
        pfe.ShapeError: [
            lambda: s + G.scalars([1, 2, 3]),
            lambda: G.pair((p, q[:1])),
            lambda: G.combine(p, np.ones(3, np.int64)),
            lambda: G.dot(s[0], s[0]),
            lambda: s.reshape(3),
            lambda: s.broadcast((1,)),
            lambda: s[None, None, None, None],
            lambda: s @ s,
        ],
        pfe.InputError: [
            lambda: G.scalars([0.5]),
            lambda: G.lift("g3", s),
            lambda: G.combine(p, [1, 2]),
            lambda: pickle.dumps(s),
        ],
        IndexError: [lambda: s[2], lambda: s[0, 0]],
        MemoryError: [lambda: G.empty("gt", (2**60,))],
    }
    for error, calls in wrong.items():
        for call in calls:
            with pytest.raises(error):
                call()


def test_names_count_in_forms_second_vectors_and_series(opt, sgp):
    F, rows = (
        pd.DataFrame([[1, 0], [0, 0]], columns=["a", "b"]),
        pd.DataFrame({"b": [10], "a": [1]}),
    )
    master, secret = sgp.setup(2), opt.setup(2)
    for call in (
        lambda: sgp.decrypt(sgp.keygen(master, F), sgp.encrypt(master, rows)),
        lambda: sgp.decrypt(sgp.keygen(master, pfe.LowRank(F, [1, 1])), sgp.encrypt(master, rows)),
        lambda: sgp.encrypt(master, F[:1], rows),
        lambda: opt.decrypt(opt.keygen(secret, F.iloc[0]), opt.encrypt(secret, rows)),
    ):
        with pytest.raises(pfe.MismatchError, match="another order"):
            call()
    assert len(opt.encrypt(secret, pd.Series([[1, 2], [3, 4], [5, 6]], index=list("xyz")))) == 3


def test_the_group_layer_checks_its_other_arguments(opt):
    G = opt.group
    g, zero = G.generator("gt"), G.lift("gt", G.scalars(0))
    table, logs, found = G.log_table(g, 4), np.zeros((), np.int64), np.zeros((), bool)
    for error, message, call in (
        (TypeError, "no length", lambda: len(g)),
        (pfe.ShapeError, "negative", lambda: G.empty("g1", (-1,))),
        (pfe.InputError, "number of bytes", lambda: G.random(io.BytesIO(b"short"), (1,))),
        (pfe.InputError, "at least one", G.join),
        (pfe.InputError, "at least one", G.pair),
        (pfe.InputError, "list of bytes", lambda: G.hash_to_g1(["text"], b"domain")),
        (pfe.PluginError, "bn254", lambda: pfe.group(curve="bn254").hash_to_g1([b""], b"d")),
        (pfe.FormatError, "identity", lambda: G.log_table(zero, 4)),
        (pfe.FormatError, "identity", lambda: G.log_each(g, zero, logs, found, 0, 1)),
        (pfe.MismatchError, "same base", lambda: G.log_table(g + g, 8, table)),
        (pfe.InputError, "include zero", lambda: G.log_search(table, g, logs, found, 1, 2, 0)),
        (pfe.ShapeError, "dense", lambda: G.log_search(table, g, found, found, 0, 2, 0)),
        (pfe.InputError, "2\\^48", lambda: plugin.discrete_logs(g, g, 0, 2**49)),
    ):
        with pytest.raises(error, match=message):
            call()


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
        rows[[0]]


def test_forms_are_checked(sgp):
    with pytest.raises(pfe.ShapeError, match=r"\(2, 2\)"):
        sgp.keygen(sgp.setup(2), [1, 2])
    with pytest.raises(pfe.InputError, match=r"P\[0, 0\] is outside int64"):
        sgp.keygen(sgp.setup(1), pfe.LowRank([[2**63]], [1]))


@pytest.mark.parametrize(
    ("keygen", "message"),
    [
        (lambda self, msk, y, fresh: (y,), "its layout says"),
        (lambda self, msk, y, fresh: fresh(1) + fresh(1), "in one call"),
    ],
)
def test_a_construction_is_held_to_its_contract(opt, keygen, message):
    record = plugin.functional_scheme(type("Wrong", (Opt,), {"keygen": keygen}))
    scheme = record.create(opt.curve, lambda: opt.group)
    with pytest.raises(pfe.PluginError, match=message):
        scheme.keygen(scheme.setup(1), [1])
