"""Packed decryption gives the results, misses and errors of plain decryption."""

import contextlib
import functools
import os
from dataclasses import replace
from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pfe_framework as pfe
from pfe_framework import stream
from pfe_framework._core.groups import logs
from pfe_framework._functional.pipeline import decrypting
from pfe_framework._functional.pipeline.packing import one_round as packed
from pfe_framework._functional.pipeline.packing.digits import Digits
from pfe_framework._functional.pipeline.packing.planner import Packing, PackingCosts
from pfe_framework.plugin import Linear, Tiling
from pfe_schemes.inner_product.opt import Opt

DICE = np.random.default_rng(0)
INT64_MIN, INT64_MAX = -(2**63), 2**63 - 1
SIDES = pytest.mark.parametrize("side", ["rows", "keys"])


@functools.cache
def setup(name="opt", n=1, backend="blst", curve="bls12-381"):
    scheme = pfe.scheme(name, backend=backend, curve=curve, threads=1)
    return scheme, scheme.setup(n)


def giving(results, side="rows", others=(1,), **where):
    """A scheme, keys and ciphertexts. Those of one side hold the results, and the rest factors."""
    scheme, master = setup(**where)
    x, y = (np.array(values, np.int64)[:, None] for values in (results, others))
    x, y = (x, y) if side == "rows" else (y, x)
    return scheme, scheme.keygen(master, y), scheme.encrypt(master, x)


def forcing(count, bits, centre=0, size=99):
    """Every round has these digits and this size, however badly they fit."""
    digits = Digits(-(1 << bits - 1), 1 << bits, count)

    def next_round(self, seen, left, width, table):
        return min(size, left), Packing(min(centre, width), digits)

    return mock.patch.object(PackingCosts, "next_round", next_round)


def plainly():
    return mock.patch.object(decrypting, "with_packing", lambda search, rows: search)


@contextlib.contextmanager
def rounds():
    """For each packed round, which of its items needed no plain decryption."""
    seen, real = [], packed.PackedRound.run

    def run(self, advance):
        results, right = real(self, advance)
        seen.append(right)
        return results, right

    with mock.patch.object(packed.PackedRound, "run", run):
        yield seen


@contextlib.contextmanager
def products(group):
    """The number of pairing products in each call."""
    seen, real = [], group.pair_kernel
    with mock.patch.object(
        group, "pair_kernel", lambda out, terms: (seen.append(out.size), real(out, terms))
    ):
        yield seen


def outcomes(scheme, keys, rows, bounds):
    """All that a caller sees, in memory and from a stream that ends at its first miss."""
    seen = []
    try:
        seen.append(scheme.decrypt(keys, rows, bounds=bounds).tolist())
    except pfe.OutOfRangeError as error:
        seen += error.results.tolist(), error.results.data.tolist(), without_advice(error)
    try:
        seen.append([r.values.tolist() for r in stream.decrypt(scheme, keys, rows, bounds=bounds)])
    except pfe.OutOfRangeError as error:
        seen += without_advice(error), error.positions
    return seen


def without_advice(error):
    """How far the search for that advice gets depends on the clock."""
    return str(error).partition(". ")[0]


def assert_agree(results, bounds, side="rows", others=(1,), **where):
    job = giving(results, side, others, **where)
    table = [[r * o if bounds[0] <= r * o <= bounds[1] else None for o in others] for r in results]
    with plainly():
        plain = outcomes(*job, bounds)
    assert plain[0] == (
        table if side == "rows" else [list(row) for row in zip(*table, strict=True)]
    )
    assert outcomes(*job, bounds) == plain


@st.composite
def guesses(draw):
    """Digits, and results that lie around the edges of those digits and of the bounds."""
    count, bits = draw(st.integers(2, 4)), draw(st.integers(1, 5))
    half, low = 1 << bits - 1, draw(st.sampled_from([-5000, -9, 0, 3]))
    high = draw(st.sampled_from([4, 20, 5000]))
    centre = min(max(draw(st.integers(-3, 3)), low), high)
    edges = [centre + k * half for k in (-3, -2, -1, 1, 2, 3, 2 * half)] + [low, high, 10**6]
    awkward = st.builds(int.__add__, st.sampled_from(edges), st.integers(-1, 1))
    usual = st.integers(centre - half, centre + half - 1)
    results = draw(st.lists(usual, min_size=12, max_size=27))
    for place, result in draw(st.lists(st.tuples(st.integers(0, 26), awkward), max_size=5)):
        results[-1 - place % len(results)] = result
    return forcing(count, bits, centre - low, draw(st.integers(5, 30))), results, (low, high)


@pytest.mark.slow
@SIDES
@settings(max_examples=20)
@given(guess=guesses(), others=st.sampled_from([(1,), (1, -1), (0, 1)]))
def test_any_guess_agrees_with_plain_decryption(side, guess, others):
    digits, results, bounds = guess
    with digits, rounds() as seen:
        assert_agree(results, bounds, side, others)
    assert seen


@pytest.mark.slow
@SIDES
@settings(max_examples=8)
@given(
    mean=st.sampled_from([0, 700, -(10**9)]),
    count=st.integers(70, 90),
    outliers=st.dictionaries(st.integers(1, 70), st.integers(-(2**17), 2**17), max_size=6),
    reach=st.sampled_from([3, 50, 2**16]),
)
def test_the_planners_own_guesses_agree_too(side, mean, count, outliers, reach):
    results = [mean + i * i % 11 - 5 + outliers.get(count - i, 0) for i in range(count)]
    assert_agree(results, (mean - reach, mean + reach), side)


def cancelling(count, place):
    """Results whose line has the log of an innocent one: a carry, and a borrow beside it."""
    results = [1] * 4 * count
    results[count + place] += 16
    results[count + place + 1] -= 1
    return results


@SIDES
@pytest.mark.parametrize(("count", "place"), [(2, 0), (3, 1), (4, 0), (4, 2)])
def test_a_carry_that_its_neighbour_cancels_is_caught_by_the_check_alone(side, count, place):
    results = cancelling(count, place) + [1] * 4
    scheme, keys, rows = giving(results, side)
    with forcing(count, 4, centre=99):
        assert scheme.decrypt(keys, rows, bounds=(-99, 99)).ravel().tolist() == results
        with mock.patch.object(packed, "random_weights", lambda n: np.zeros(n, np.int64)):
            unchecked = scheme.decrypt(keys, rows, bounds=(-99, 99))
    assert unchecked.ravel().tolist() == [1] * len(results)


@SIDES
def test_carries_that_cancel_across_lines_or_keys_are_caught(side):
    with forcing(2, 4, centre=99):
        assert_agree([16, 0, -16, 0] + [0] * 9, (-99, 99), side)
        assert_agree([16] + [0] * 12, (-99, 99), side, others=(1, -1))


def test_each_round_draws_new_weights_from_the_operating_system():
    job = giving([1] * 24)
    with forcing(3, 4, 9, size=12), mock.patch("os.urandom", wraps=os.urandom) as spy:
        job[0].decrypt(*job[1:], bounds=(-9, 9))
    assert spy.call_args_list == [mock.call(8 * 12)] * 2
    bits = np.unpackbits(packed.random_weights(1000).view(np.uint8)).reshape(1000, 64)
    assert (abs(bits.mean(axis=0) - 0.5) < 0.15).all()


@pytest.mark.parametrize(("end", "inwards"), [(INT64_MAX, -1), (INT64_MIN, 1)])
def test_results_past_an_end_of_int64_are_misses(end, inwards):
    scheme, master = setup(n=2)
    offsets = [inwards * (i % 7 - 2) for i in range(14)]
    keys, rows = scheme.keygen(master, [1, 1]), scheme.encrypt(master, [[end, i] for i in offsets])
    bounds = sorted((end, end + 9 * inwards))
    with forcing(3, 5, centre=4), rounds() as seen:
        results = scheme.decrypt(keys, rows, bounds=bounds, errors="mask")
    assert results.tolist() == [end + i if i * inwards >= 0 else None for i in offsets]
    assert np.concatenate(seen).all()


@pytest.mark.parametrize("name", ["opt", "lin", "kks", "tao"])
@SIDES
def test_linear_schemes_need_under_half_of_the_products(name, side):
    scheme, master = setup(name, 8)
    many, few = DICE.integers(-2, 3, (101, 8)), DICE.integers(-2, 3, (2, 8))
    x, y = (many, few) if side == "rows" else (few, many)
    keys, rows, reports = scheme.keygen(master, y), scheme.encrypt(master, x), []
    with products(scheme.group) as made:
        results = scheme.decrypt(keys, rows, progress=lambda *report: reports.append(report))
    assert results.tolist() == (x @ y.T).tolist()
    assert sum(made) < 101
    assert reports == sorted(reports)
    assert reports[-1] == (202, 202)


def test_als_packs_its_rows_to_save_multiples():
    als, master = setup("als", 8)
    x, y = DICE.integers(-2, 3, (101, 8)), DICE.integers(-2, 3, (6, 8))
    with rounds() as seen:
        results = als.decrypt(als.keygen(master, y), als.encrypt(master, x))
    assert results.tolist() == (x @ y.T).tolist()
    assert sum(right.sum() for right in seen) > 80


@pytest.mark.parametrize("curve", ["bls12-381", "bn254"])
@SIDES
def test_the_shared_kernels_pack(curve, side):
    with forcing(4, 3, centre=99), rounds() as seen:
        assert_agree([3, -4, 0] * 4 + [1, 9], (-99, 99), side, backend="portable", curve=curve)
    assert seen[0].any()


def test_a_backend_in_plain_python_packs():
    results = [1, 0, 1, 1] * 3
    _, keys, rows = giving(results, name="lin")
    slow = pfe.scheme("lin", backend="py_ecc")
    with forcing(4, 2), products(slow.group) as made:
        assert slow.decrypt(keys, rows, bounds=(0, 1)).ravel().tolist() == results
    assert sum(made) == 3 + 1  # and the check


@pytest.mark.parametrize("place", [20, 21, 22, 23, 199])
def test_one_outlier_is_narrowed_down(place):
    results = [i % 5 for i in range(200)]
    results[place] = 5000
    scheme, keys, rows = giving(results)
    with products(scheme.group) as made:
        assert scheme.decrypt(keys, rows).ravel().tolist() == results
    assert sum(made) < 100


@pytest.mark.parametrize(
    "late",
    [[4000, 1, 1, 1], [2**20] * 4, [-(2**15), 77, 2**15, 3]],
    ids=["carries", "no logs", "noise"],
)
def test_a_bad_guess_costs_few_products(late):
    results = [1, 0, 2, 1] * 15 + late * 60
    scheme, keys, rows = giving(results)
    with products(scheme.group) as made:
        assert scheme.decrypt(keys, rows).ravel().tolist() == results
    assert sum(made) < 1.3 * len(results)


def test_packing_resumes_after_early_outliers():
    results = [2**25] * 8 + [i % 5 for i in range(600)]
    scheme, keys, rows = giving(results)
    with products(scheme.group) as made:
        assert scheme.decrypt(keys, rows).ravel().tolist() == results
    assert sum(made) < 450


@pytest.mark.parametrize(("place", "result"), [(0, 99), (10, 10), (10, 300), (11, 10**9)])
def test_a_stream_ends_soon_after_an_early_miss(place, result):
    results = [1] * 600
    results[place] = result
    scheme, keys, rows = giving(results)
    with products(scheme.group) as made, pytest.raises(pfe.OutOfRangeError) as miss:
        list(stream.decrypt(scheme, keys, rows, bounds=(0, 9)))
    assert miss.value.positions == [(place, 0)]
    assert sum(made) < 60


@SIDES
def test_the_first_miss_is_the_same_across_tiles_of_keys(side, monkeypatch):
    """Keys 2 and 13 share a tile, and the later of them misses on the earlier row."""
    monkeypatch.setattr(setup()[0].group, "tiling", Tiling(prepared_points=70))
    results = [1, 1, 5] + [1] * 10 + [10, 1, 50] + [1] * 12
    with forcing(2, 6, size=6):
        assert_agree(results, (0, 9), side, others=(0, 1, 2) * (5 if side == "rows" else 1))


def with_bases(keys, bases):
    return keys._with(replace(keys._contents, parts=(keys.parts[0], bases)))


@SIDES
def test_keys_with_bases_of_their_own_keep_them(side):
    scheme, keys, rows = giving([2, 4, 6] * 4, side, others=(1, 2), name="tao")
    factors = np.ones((len(keys), 1), np.int64)
    expected = scheme.decrypt(keys, rows)
    factors[-1], expected[:, -1] = 2, expected[:, -1] // 2
    with forcing(2, 5):
        changed = with_bases(keys, keys.parts[1] * scheme.group.scalars(factors))
        assert scheme.decrypt(changed, rows, bounds=(0, 99)).tolist() == expected.tolist()
        with pytest.raises(pfe.FormatError, match="identity"):
            scheme.decrypt(with_bases(keys, keys.parts[1] - keys.parts[1]), rows)


def test_nothing_is_packed_until_a_result_has_been_found():
    results = [1000] * 30 + [1, 2] * 100
    with rounds() as seen:
        assert_agree(results[:30], (0, 9))
        assert not seen
        assert_agree(results, (0, 9))


def test_bounds_that_hold_no_integer_give_only_misses():
    scheme, keys, rows = giving([0] * 40)
    assert scheme.decrypt(keys, rows, bounds=(0.2, 0.4), errors="mask").mask.all()


@pytest.mark.parametrize("name", ["kim", "bjk", "sgp", "bcfg"])
def test_other_schemes_are_never_packed(name):
    scheme, master = setup(name, 2)
    keys = scheme.keygen(master, [[1, 0], [0, 1]] if name in ("sgp", "bcfg") else [1, 1])
    with forcing(2, 4), rounds() as seen:
        assert scheme.decrypt(keys, scheme.encrypt(master, [[1, 1]] * 12)).tolist() == [2] * 12
    assert not seen


def test_a_claim_of_linearity_is_not_inherited_by_another_decrypt(install):
    class Kept(Opt):
        name = "kept"

    class Replaced(Opt):
        name = "replaced"

        def decrypt(self, key, ciphertext):
            return super().decrypt(key, ciphertext)

    class Renewed(Replaced):
        name = "renewed"
        linear = Linear(ciphertext=(0, 1))

    class Unrelated(Opt):
        name = "unrelated"
        linear = True

    packs = {Kept: True, Replaced: False, Renewed: True, Unrelated: False}
    hook = pfe.plugin.hookimpl(lambda: list(map(pfe.plugin.functional_scheme, packs)))
    install(others={"pfe_register_schemes": hook})
    for cls, expected in packs.items():
        with rounds() as seen:
            assert_agree([1] * 40, (0, 9), name=cls.name)
        assert bool(seen) == expected


def test_the_command_packs_and_names_the_same_miss(cli, tmp_path):
    results = [i % 7 for i in range(150)]
    results[140] = 300
    _, keys, rows = giving(results)
    pfe.save(keys, tmp_path / "keys.pfe")
    pfe.save(rows, tmp_path / "rows.pfe")
    with rounds() as seen:
        assert cli("decrypt keys.pfe rows.pfe").out.split()[1:] == list(map(str, results))
    assert np.concatenate(seen).sum() > 100
    cli("decrypt keys.pfe rows.pfe --bounds 0 9 -o out.csv", fails="on row 141 is not within")


def test_packing_alone_does_not_grow_the_table_past_its_limit(monkeypatch):
    monkeypatch.setattr(logs, "_tables", {})
    monkeypatch.setattr(PackingCosts, "table_bytes", 16 << 10)
    scheme, keys, rows = giving(results := [2000, -2000] * 6)
    with forcing(2, 12, centre=2048), rounds() as seen:
        assert scheme.decrypt(keys, rows, bounds=(-2048, 2047)).ravel().tolist() == results
    assert seen[0].all()
    assert logs.cached_table_size(scheme.group.generator("gt")) == 1 << 10
