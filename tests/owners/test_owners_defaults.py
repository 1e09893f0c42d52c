"""With default settings, no key singles a client out, and no client's key forgets its past."""

import os
import shutil
import sqlite3
import unicodedata
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import pfe_framework as pfe
from owners.rounds import IDS, WIDE, Round, X, Y, accept
from pfe_framework import stream
from pfe_schemes.multi_client import objections, rules
from pfe_schemes.parties.hashing import mac

RELEASE_2 = Path(__file__).parents[1] / "release-2"


@pytest.fixture(params=["mcfe", "dmcfe"])
def name(request):
    return request.param


def strict(name, widths=(2, 2, 2), **options):
    return Round(name, widths, policy={}, **options)


def refused(message):
    return pytest.raises(pfe.PolicyError, match=message)


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ([1000, 1001, 1000, 0], "unequal weights"),
        ([1, 1000, 10**6, 1], "unequal weights"),
        ([1, -1, 1, 1], "unequal weights"),
        ([1, 1, 0, 0], "only clients 0 and 1, .* at least 3 .* min_clients="),
        ([0, 0, 7, 0], "only client 2"),
    ],
)
def test_a_sum_that_could_show_a_client_needs_the_override(name, weights, message):
    r = strict(name, [1] * 4)
    with refused(f"{message}.* allow_disclosure=True or --allow-disclosure"):
        r.key(pfe.Sum(weights))
    key, rows = r.key(pfe.Sum(weights), allow_disclosure=True), r.rows([[[1]]] * 4, ["a"])
    assert r.scheme.decrypt(key, rows).tolist() == [[sum(weights)]]


def test_a_mean_of_three_is_allowed(name):
    r = strict(name, [1] * 4)
    key = r.key(pfe.Sum([1 / 3, 0, 1 / 3, 1 / 3]), scale=3)
    assert r.decrypt(key, r.rows([[[3]], [[100]], [[6]], [[9]]], ["a"])).tolist() == [[6]]


def test_a_sum_of_two_can_be_asked_for_but_not_a_sum_of_one(name):
    r = strict(name)
    assert r.key(pfe.Sum([1, 1, 0]), min_clients=2).support == (0, 1)
    with refused("client 1 alone"):
        r.key(pfe.Sum([0, 1, 0]), min_clients=1, scope="s")


def test_a_number_that_the_caller_gives_holds_in_spite_of_the_override(name):
    with refused("at least 4 clients; change that number with min_clients="):
        strict(name).key(pfe.Sum(), min_clients=4, allow_disclosure=True)


@pytest.mark.parametrize(
    ("earlier", "last", "client"),
    [
        ([[1, 1, 1, 1, 0, 0]], [1, 1, 1, 0, 0, 0], 3),
        ([[1, 1, 1, 0, 0, 0], [0, 0, 1, 1, 1, 0]], [1, 1, 0, 1, 1, 0], 2),
    ],
    ids=["two sums", "three sums"],
)
def test_sums_that_combine_into_one_client_are_refused_even_with_allow_more(
    name, earlier, last, client
):
    r = strict(name, [1] * 6)
    for weights in earlier:
        r.key(pfe.Sum(weights), allow_more=True)
    with refused(f"client {client} alone"):
        r.key(pfe.Sum(last), allow_more=True)
    r.key(pfe.Sum([0, 0, 0, 1, 1, 1] if client == 2 else [0, 0, 1, 1, 1, 1]), allow_more=True)


@pytest.mark.parametrize(
    ("y", "message"),
    [
        pytest.param([0, 0, 3, 4, 0, 0], "client 1 alone", id="one client"),
        pytest.param(np.eye(6, dtype=int), "client 0 alone", id="the identity"),
        pytest.param([Y, Y + np.array([0, 0, 0, 0, 1, 2])], "client 2 alone", id="a difference"),
        pytest.param(
            [Y, Y + np.array([2**31 - 1, 0, 0, 0, 0, 0])], "client 0 alone", id="a large prime"
        ),
        pytest.param(
            np.vander(np.arange(2, 7), 6) + 1, "client 0 alone", id="more than the others' columns"
        ),
        pytest.param([1000, 0, 1001, 0, 1000, 0], "client 1 share a large", id="a sum in disguise"),
    ],
)
def test_the_authority_refuses_scores_that_show_a_client(y, message):
    r = strict("mcfe")
    with refused(message):
        r.key(y)
    assert r.decrypt(r.key(Y), r.rows()).tolist() == (WIDE @ Y).tolist()  # nothing was recorded


def test_the_blocks_of_a_stream_are_judged_together():
    r = strict("mcfe")
    with refused("client 0 alone"):
        stream.keygen(r.scheme, r.master, [[Y], [[0, *Y[1:]]]], scope="").whole()


@pytest.mark.parametrize("sum_first", [True, False])
def test_sums_and_scores_are_judged_together(sum_first):
    r = strict("mcfe")
    functions = [pfe.Sum(), [1, 2, 1, 2, 1, 3]][:: 1 if sum_first else -1]
    r.key(functions[0])
    with refused("client 2 alone"):
        r.key(functions[1], allow_more=True)
    r.key(pfe.Sum(), scope="s")
    r.key([1, 2, 3, 5, 8, 13], scope="s", allow_more=True)


def test_sums_and_scores_that_are_too_wide_to_judge_are_refused(monkeypatch):
    monkeypatch.setattr(objections, "_MOST_EXPANDED", 11)
    r = strict("mcfe")
    r.key(pfe.Sum())
    with refused("too wide to check"):
        r.key([1, 2, 3, 5, 8, 13], allow_more=True)


def test_a_function_of_version_2_cannot_be_judged_with_a_new_one(tmp_path):
    scheme = pfe.scheme("mcfe", ledger=shutil.copy(RELEASE_2 / "ledger.sqlite", tmp_path))
    master = pfe.load(RELEASE_2 / "mcfe.master.pfe")
    with refused("version 0.2 approved a function in this scope"):
        scheme.keygen(master, [1, 2, 3, 4, 5], scope="", allow_more=True)


@pytest.mark.parametrize("encoded_by", [None, bytes(16)])
def test_a_signer_refuses_all_raw_scores(encoded_by):
    r = strict("dmcfe")
    request = r.scheme.request(r.roster, Y, scope="", encoded_by=encoded_by)
    for call in (r.scheme.check, r.scheme.share):
        with refused("raw weights"):
            call(r.clients[0], request, allow_more=True, min_clients=1)


def test_a_roster_fixes_a_least_number_that_no_signer_lowers():
    dm = pfe.scheme("dmcfe")
    secrets = [dm.join(1) for _ in range(5)]
    cards = [secret.card for secret in secrets]
    roster = pfe.loads(pfe.dumps(dm.roster(cards, min_clients=4)))
    fingerprints = {dm.roster(cards, min_clients=least).fingerprint for least in (None, 3, 4, 5)}
    assert (roster.min_clients, len(fingerprints)) == (4, 4)
    client = pfe.loads(pfe.dumps(accept(dm, secrets[0], roster)))
    with refused("at least 4"):
        dm.share(client, pfe.Sum([1, 1, 1, 0, 0]), scope="s", min_clients=2)
    assert dm.share(client, pfe.Sum([1, 1, 1, 1, 0]), scope="s").client == 0
    for least in (2, 6):
        with pytest.raises(pfe.InputError, match="3 or more, and at most its 5 cards"):
            dm.roster(cards, min_clients=least)


def test_a_key_needs_its_scope_stated():
    mc, dm = strict("mcfe"), strict("dmcfe")
    calls = [
        lambda: mc.scheme.keygen(mc.master, pfe.Sum()),
        lambda: stream.keygen(mc.scheme, mc.master, [pfe.Sum()]),
        lambda: dm.scheme.request(dm.roster, pfe.Sum()),
        lambda: dm.scheme.share(dm.clients[0], pfe.Sum()),
    ]
    for call in calls:
        with pytest.raises(pfe.InputError, match=r'scope= or --scope.*"", gives a lasting key'):
            call()


def test_a_client_key_needs_the_rosters_fingerprint():
    r = strict("dmcfe")
    own = r.roster.fingerprint

    def key(told):
        return r.scheme.client_key(r.secrets[0], r.roster, fingerprint=told)

    assert key(own) == key(own.hex(" ", 2).upper()) == r.clients[0]
    for wrong in (b"", own[:16], strict("dmcfe").roster.fingerprint, "yes"):
        with pytest.raises(pfe.MismatchError, match="not the one given"):
            key(wrong)
    with pytest.raises(pfe.InputError, match="bytes or hex"):
        key(True)
    with pytest.raises(pfe.InputError, match="needs fingerprint="):
        r.scheme.client_key(r.secrets[0], r.roster)


@pytest.mark.parametrize("lose", [os.remove, lambda path: os.truncate(path, 0)])
def test_a_key_works_only_with_a_ledger_that_knows_it(name, ledger, lose):
    r = strict(name)
    first = r.encrypt(0, X[0])
    lose(ledger)
    with refused(r"does not know the key of client 0.*pfe enrol KEY, or scheme.enrol\(key\)"):
        r.encrypt(0, X[1])
    r.scheme.enrol(r.clients[0])
    assert r.encrypt(0, X[0]) == first
    with refused("does not know the key of client 1"):
        r.encrypt(1, X[1]) if r.central else r.shares(pfe.Sum())


@pytest.mark.parametrize("kept", [1, 99, 4095, 4096, -4096, -1000, -100, -1])
def test_a_ledger_that_is_cut_short_is_refused(ledger, kept):
    r = strict("mcfe")
    r.encrypt(0, np.ones((200, 2), int), range(200))
    ledger.write_bytes(ledger.read_bytes()[:kept])
    for call in (lambda: r.encrypt(0, [2, 2], 7), lambda: r.key(pfe.Sum())):
        with refused("is damaged"):
            call()


def test_the_ledger_asks_for_a_full_flush(monkeypatch):
    statements, connect = [], sqlite3.connect

    def traced(*arguments, **options):
        (database := connect(*arguments, **options)).set_trace_callback(statements.append)
        return database

    monkeypatch.setattr(sqlite3, "connect", traced)
    strict("mcfe", [1])
    assert statements.index("PRAGMA fullfsync = ON") < statements.index("BEGIN EXCLUSIVE")


def test_an_id_that_version_2_recorded_with_other_accents_stays_used():
    r, old = strict("mcfe"), unicodedata.normalize("NFD", "Zürich")
    secret = rules._secret(r.clients[0], "rows", b"")
    with r.scheme.ledger.transaction() as entries:
        entries.add([(mac(secret, old), mac(secret, old, X[0][0]))])
    with refused("already encrypted another row"):
        r.encrypt(0, X[0][1], old)
    assert r.encrypt(0, X[0][0], old).ids == ("Zürich",)


def test_ids_that_the_first_batch_lacks_do_not_vanish(name):
    r = strict(name, [2] * 4)
    key = r.key(pfe.Sum([0, 1, 1, 1]))
    rows = [r.encrypt(0, [[0, 0]], ["b"]), *(r.encrypt(i + 1, X[i]) for i in range(3))]
    with pytest.raises(pfe.MismatchError, match="client 0 has no row with the id 'a'") as caught:
        r.decrypt(key, rows)
    assert caught.value.inputs == (0,)
    assert r.decrypt(key, rows, errors="mask").tolist() == [X.sum(0)[1].tolist()]


@pytest.mark.parametrize(
    ("usual", "odd"),
    [
        ("2026-01-31", "2026/01/31"),
        ("2026-01-31", "31.1.2026"),
        ("7", "007"),
        ("Zürich", "ZURICH"),
        ("malignant", "malignent"),
        ("north", "north "),
    ],
)
def test_an_id_that_nearly_matches_is_shown(usual, odd):
    r = strict("mcfe")
    rows = [r.encrypt(i, X[i], ["x", "y", one]) for i, one in enumerate([usual, odd, usual])]
    with pytest.raises(pfe.MismatchError) as caught:
        r.decrypt(r.key(pfe.Sum()), rows)
    expected = f"client 1 has no row with the id {usual!r}, which client 0 has (it has {odd!r}, "
    assert expected in str(caught.value)


def test_a_stored_id_with_other_accents_is_explained():
    r = strict("mcfe")
    a, b, c = r.rows(ids=["x", "y", "é"])
    stored = b._with(replace(b._contents, ids=("x", "y", "e\u0301")))
    with pytest.raises(pfe.MismatchError, match="accents stored in another form"):
        r.decrypt(r.key(pfe.Sum()), [a, stored, c])


def test_many_clients_that_lack_ids_are_counted():
    r = strict("mcfe", [1] * 7)
    rows = [r.encrypt(i, [[1]], [f"only {i}"]) for i in range(7)]
    with pytest.raises(pfe.MismatchError, match="in all, 7 clients lack some id") as caught:
        r.decrypt(r.key(pfe.Sum()), rows)
    assert caught.value.inputs == (0, 1, 2, 3)


@pytest.mark.parametrize(
    "names",
    [
        ("Jos\xe9", "Jose\u0301"),
        ("north", "north\u034f"),
        ("north", "no\ufe0frth"),
        ("north", "north\u3164"),
        ("north", "n\u043erth"),
        ("north", "\uff4eorth"),
        ("Bank", "\u0392ank"),
        ("St Olav", "StOlav"),
        ("Illinois", "lllinois"),
        ("Ward 10", "Ward 1O"),
        ("modern", "modem"),
    ],
    ids=ascii,
)
def test_names_that_look_alike_are_refused_by_whoever_makes_or_accepts_the_roster(names):
    dm = pfe.scheme("dmcfe")
    secrets = [dm.join(1, name=name) for name in ("west", *names)]
    cards = [secret.card for secret in secrets]
    with pytest.raises(pfe.MismatchError, match=r"clients 1 and 2 .* look alike"):
        dm.roster(cards)
    unchecked = type(dm.roster(cards[:2]))._of(dm.group, cards, b"", None)
    stored = pfe.loads(pfe.dumps(unchecked))
    with pytest.raises(pfe.MismatchError, match="look alike"):
        accept(dm, secrets[0], stored)


def test_names_that_differ_are_accepted():
    dm, names = pfe.scheme("dmcfe"), (*"abcdefghijkl", "José", "Jose", "Север", "Юг", "北", "南")
    assert dm.roster([dm.join(1, name=name).card for name in names]).names == names


def test_errors_name_the_client():
    dm = pfe.scheme("dmcfe")
    secrets = [dm.join(2, name=name) for name in ("north", "south", "west")]
    roster = dm.roster([secret.card for secret in secrets])
    clients = [accept(dm, secret, roster) for secret in secrets]
    rows = [dm.encrypt(client, x, ids=IDS, scope="s") for client, x in zip(clients, X, strict=True)]
    request = pfe.loads(pfe.dumps(dm.request(roster, pfe.Sum(), scope="s")))
    shares = [pfe.loads(pfe.dumps(dm.share(client, request))) for client in clients]
    key = pfe.loads(pfe.dumps(dm.combine(shares)))
    calls = [
        lambda: dm.encrypt(clients[2], X[0], ids=IDS, scope="s"),
        lambda: dm.request(roster, pfe.Sum(), scope="s", signers=[0, 1]),
        lambda: dm.share(clients[0], pfe.Sum([0, 0, 1]), scope="t"),
        lambda: dm.combine(shares[:2]),
        lambda: dm.combine([*shares, shares[2]]),
        lambda: dm.decrypt(key, rows[:2]),
        lambda: dm.decrypt(key, [*rows[:2], rows[2][:1]]),
        lambda: dm.decrypt(key, [*rows[:2], dm.encrypt(clients[2], X[2], ids=IDS)]),
    ]
    for call in calls:
        with pytest.raises(pfe.Error, match=r"client 2 \('west'\)"):
            call()
    renamed = replace(request, _terms=replace(request._terms, names=("south", "north", "west")))
    with pytest.raises(pfe.MismatchError, match="other names than the roster"):
        dm.share(clients[0], renamed)
