"""Each fast path against its plain twin, at sizes around the boundaries of its pieces."""

import functools
import random

import numpy as np
import pytest

import pfe_framework as pfe
from lanes import PATHS, group_with
from pfe_framework.plugin import Basis, Tiling, discrete_logs
from stock_blst import StockGroup

PLAIN = StockGroup(pfe.group("blst").curve)
Q = PLAIN.curve.order
POINTS = pytest.mark.parametrize("kind", ["g1", "g2"])
PAIRING_FORMS = {"fresh": (1, None), "lines": (2, 1), "merged": (100, 2)}


@pytest.fixture(params=["as chosen, 1 thread", *(f"{lanes}, 3 threads" for lanes in PATHS)])
def G(request):
    lanes = request.param.split(",")[0]
    return pfe.group("blst", threads=1) if lanes == "as chosen" else group_with(lanes, threads=3)


def draw(*shape, zeros=0.0):
    dice = random.Random(str(shape))
    values = [0 if dice.random() < zeros else dice.randrange(Q) for _ in range(int(np.prod(shape)))]
    return np.array(values, dtype=object).reshape(shape)


def assert_twins(G, compute):
    fast, plain = compute(G), compute(PLAIN)
    assert fast.shape == plain.shape
    assert G.encode(fast) == PLAIN.encode(plain)


def assert_plain_multiples(a, exponents):
    assert a.group.encode(a) == PLAIN.encode(PLAIN.lift(a.kind, PLAIN.scalars(exponents)))


def meeting_scalars(bits):
    """Odd k whose two halves, low + high·2^s, are equal modulo q at the root of the tree."""
    windows = -(-255 // bits)
    split = 1 << (bits << ((windows - 1).bit_length() - 1))
    highs = range(Q // split - 2, Q // split + 3)
    return [(2 * high * split - Q) % Q for high in highs if high % 2]


@POINTS
@pytest.mark.parametrize(
    ("uses", "bits"), [(1, None), (3, 3), (6, 4), (24, 5), (128, 6), (768, 7), (2048, 8)]
)
def test_multiples_with_every_window(G, kind, uses, bits):
    edges = [0, 1, 2, 3, -1, -2, Q // 2, Q // 2 + 1, 2**254, 2**254 - 1, 2**128, 2**64 - 1]
    meeting = meeting_scalars(bits or 8)
    k = np.array([*edges, *meeting, *(-m for m in meeting), *draw(3)], dtype=object)
    a = np.array([draw(1)[0], 0], dtype=object)
    prepared = G.prepare_multiples(G.lift(kind, G.scalars(a)), uses)
    assert (prepared.tables and prepared.tables.form) == bits
    for scalar in k:  # one at a time, so that nothing is prepared further
        assert_plain_multiples(prepared * G.scalars(scalar), a * scalar)


@POINTS
@pytest.mark.parametrize("count", [1, 5, 6, 8, 9, 15, 16, 17, 55, 56, 57, 113, 170])
def test_generator_multiples(G, kind, count):
    assert_twins(G, lambda H: H.lift(kind, H.scalars(draw(count, zeros=0.1))))


@pytest.mark.parametrize("uses", [1, 3, 24, 2048])
def test_multiples_in_gt(G, uses):
    a, k = draw(1)[0], np.array([0, 1, -1, 2, 2**254, *draw(2)], dtype=object)
    prepared = G.prepare_multiples(G.lift("gt", G.scalars([a])), uses)
    assert_plain_multiples(G.join(*(prepared * G.scalars(scalar) for scalar in k)), a * k)


@POINTS
def test_prepared_points_broadcast_and_slice(G, kind):
    a, k = draw(9, zeros=0.2), draw(7, 1)
    prepared = G.prepare_multiples(G.lift(kind, G.scalars(a)), 30)
    assert_plain_multiples(prepared[::-2] * G.scalars(k), a[::-2] * k)


@POINTS
def test_sums_of_many_points(G, kind):
    a, b = np.random.default_rng(1).integers(-3, 4, (2, 1100))
    assert_plain_multiples(G.lift(kind, G.scalars(a)) + G.lift(kind, G.scalars(b)), a + b)


@functools.cache
def plain_product(p, q):
    return PLAIN.encode(PLAIN.pair((PLAIN.decode("g1", p), PLAIN.decode("g2", q))))


@pytest.mark.parametrize("form", PAIRING_FORMS)
@pytest.mark.parametrize("pairs", [1, 9, 10, 11, 64, 65, 256, 257, 530])
def test_one_product(G, form, pairs):
    uses, code = PAIRING_FORMS[form]
    a, b = draw(2, pairs, zeros=0.1 if pairs > 11 else 0)
    q = G.prepare_pairing(G.lift("g2", G.scalars(b)), uses)
    assert (q.tables and q.tables.form) == code
    p = G.lift("g1", G.scalars(a))
    assert G.encode(G.pair((p, q))) == plain_product(G.encode(p), G.encode(q))


@pytest.mark.parametrize("form", PAIRING_FORMS)
@pytest.mark.parametrize(("products", "pairs"), [(4, 2), (5, 2), (130, 1), (45, 3), (3, 130)])
def test_many_short_products(G, form, products, pairs):
    a, b = draw(2, products, pairs, zeros=0.15)
    q = G.prepare_pairing(G.lift("g2", G.scalars(b)), PAIRING_FORMS[form][0])
    assert_plain_multiples(G.pair((G.lift("g1", G.scalars(a)), q)), (a * b).sum(axis=-1))


def test_one_product_mixes_all_forms(G):
    a, b = draw(2, 3, 7)
    p, q = G.lift("g1", G.scalars(a)), G.lift("g2", G.scalars(b))
    terms = [(p[i], G.prepare_pairing(q[i], uses)) for i, uses in enumerate((1, 2, 100))]
    assert_plain_multiples(G.pair(*terms), (a * b).sum())


def test_tables_for_multiples_are_not_read_as_lines(G):
    q = G.prepare_multiples(G.lift("g2", G.scalars([5])), 100)
    assert_plain_multiples(G.pair((G.lift("g1", G.scalars([7])), q)), 35)
    assert_plain_multiples(G.prepare_pairing(q, 100) * G.scalars(3), [15])


def test_a_key_over_the_cap_gets_a_lighter_form(G):
    q = G.lift("g2", G.scalars(draw(10)))
    tables = [G.prepare_pairing(q, 100, budget).tables for budget in (400_000, 200_000, 100_000)]
    assert [table and table.form for table in tables] == [2, 1, None]


def test_a_long_reused_key_is_prepared_in_pieces(G, monkeypatch):
    monkeypatch.setattr(G, "tiling", Tiling(prepared_points=200))
    a, b = draw(2, 601), draw(601)
    p, q = G.lift("g1", G.scalars(a)), G.lift("g2", G.scalars(b))
    assert_plain_multiples(G.pair((p[:, 4:], q[4:]), (p[:, :4], q[:4])), a @ b)


@pytest.mark.parametrize("kind", ["scalar", "g1", "g2", "gt"])
@pytest.mark.parametrize(
    ("rows", "n", "most"), [(70, 100, 3), (3, 785, 127), (300, 1, 9), (2, 40, 2**62), (1, 4097, 1)]
)
def test_small_matrix_products(G, kind, rows, n, most):
    dice = np.random.default_rng(n)
    # Few distinct points, so that sums often meet equal, opposite and identity operands.
    a = np.array([0, 1, -1, 2, *draw(4)], dtype=object)[dice.integers(0, 8, n)]
    weights = dice.integers(-most, most + 1, (n, rows)).T
    result = G.combine(G.lift(kind, G.scalars(a)), weights)
    assert_plain_multiples(result, weights.astype(object) @ a)


@pytest.mark.parametrize("n", [1, 2, 33])
@pytest.mark.parametrize("extreme", [False, True])
def test_scalar_algebra(G, n, extreme):
    # The scalar whose Montgomery form is q - 1 makes the longest carries.
    worst = -pow(2, -256, Q)
    v, lu = (np.full(s, worst) if extreme else draw(*s) for s in [(5, n), (n, n)])
    assert_twins(G, lambda H: H.scalars(v) @ H.scalars(lu))
    assert_twins(G, lambda H: H.scalars(v) @ Basis(H.scalars(lu)))
    assert_twins(G, lambda H: H.scalars(v) @ Basis(H.scalars(lu)).dual)


def test_wide_draws_reduce(G):
    class Ones:
        def read(self, size):
            return b"\xff" * size

    assert_twins(G, lambda H: H.random(Ones(), (2,)))
    assert_twins(G, lambda H: H.random(pfe.SeededRng(b"draws"), (16385,)))


@pytest.mark.parametrize("size", [1, 7, 100, 8193])
def test_a_search_finds_every_log_in_its_range(G, size):
    base, stride = G.lift("gt", G.scalars(12345)), 2 * size + 1
    centres = np.array([0, 1, 2, 5, 6, 7, 8, 9, 2047, 2048, 2049, 4100]) * stride
    wanted = (centres[:, None] + [-size, -1, 0, size]).ravel()
    wanted = np.concatenate([wanted, -wanted])
    values = G.combine(base[None], wanted[:, None])
    table = G.log_table(base, size, G.log_table(base, size // 2 + 1))
    logs, found = np.zeros(len(wanted), np.int64), np.zeros(len(wanted), bool)
    G.log_search(table, values, logs, found, int(wanted.min()), int(wanted.max()), 0)
    assert found.all()
    assert logs.tolist() == wanted.tolist()


@pytest.mark.parametrize("alone", [True, False])
def test_no_log_is_lost_where_turns_and_spans_of_steps_meet(G, alone):
    steps = np.add.outer([96, 192, 256, 384, 512, 768, 4096, 65536], [-1, 0, 1, 2]).ravel()
    wanted, base = np.concatenate([3 * steps, -3 * steps[:-8]]), G.generator("gt")
    values, table = G.combine(base[None], wanted[:, None]), G.log_table(base, 1)
    logs, found = np.zeros(len(wanted), np.int64), np.zeros(len(wanted), bool)
    for some in [slice(i, i + 1) for i in range(len(wanted))] if alone else [slice(None)]:
        G.log_search(table, values[some], logs[some], found[some], -3000, 200_000, 0)
    assert logs.tolist() == wanted.tolist()


@pytest.mark.parametrize("reused", [True, False])
def test_logs_of_all_sizes(G, reused):
    edges = [2**k + d for k in range(0, 34, 2) for d in (-1, 0, 1)]
    wanted = np.array([*edges, *(-e for e in edges), 2**33 + 1], dtype=object)
    exponents = draw(1 if reused else len(wanted))
    bases, values = (G.lift("gt", G.scalars(e)) for e in (exponents, exponents * wanted))
    logs, found = discrete_logs(values, bases, -(2**33), 2**33, reused=reused)
    assert found.tolist() == [True] * (len(wanted) - 1) + [False]
    assert logs[:-1].tolist() == wanted[:-1].tolist()


def test_an_unconfirmed_hit_is_not_a_log(G):
    # x^(p²) has the same constant coefficient as x, and so the same fingerprint.
    z = -0xD201000000010000
    value, base = G.lift("gt", G.scalars([5 * z * z])), G.generator("gt")
    assert G.encode(value)[:96] == G.encode(G.lift("gt", G.scalars([5])))[:96]
    assert not discrete_logs(value, base, -1000, 1000)[1].any()


@POINTS
def test_decoding_names_the_first_bad_element(G, kind):
    size = G.curve.encoded_size(kind)
    data = bytearray(G.encode(G.lift(kind, G.scalars(draw(100)))))
    for i in (41, 42, 99):
        data[(i + 1) * size - 1] ^= 1
    with pytest.raises(pfe.FormatError, match="element 41 "):
        G.decode(kind, data)
