"""Bad input is refused by client and id, and a damaged file as such."""

import contextlib
import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import pfe_framework as pfe
from owners.rounds import ANYTHING, IDS, Round, X, Y, accept
from pfe_framework import plugin
from pfe_schemes.multi_client.cards import Card
from pfe_schemes.multi_client.joining import joined


@pytest.fixture(params=["mcfe", "dmcfe"])
def r(request):
    return Round(request.param, ledger=":memory:")


@pytest.fixture
def dm():
    return Round("dmcfe", ledger=":memory:")


@contextlib.contextmanager
def mismatch(message, *inputs):
    with pytest.raises(pfe.MismatchError, match=message) as caught:
        yield
    assert caught.value.inputs == inputs


def test_a_missing_or_doubled_client_or_row(r):
    key, (a, b, c) = r.key(pfe.Sum()), r.rows()
    for errors in ("raise", "mask"):
        with mismatch("needs rows from clients 0 and 2, but has none, for the id 'a'"):
            r.decrypt(key, b, errors=errors)
    with mismatch("two batches from client 1, both with the id 'c'", 1, 3):
        r.decrypt(key, [a, b, c, b[2:]])
    with mismatch("two batches from client 1; give", 1, 3):
        r.decrypt(key, [a, b[:2], c, b[2:]])
    with mismatch("client 2 has no row with the id 'b', which client 0 has, nor with 1 more", 1):
        r.decrypt(key, [a, c[:1], b])
    with mismatch("client 2 has no row with the id 'b', which client 0 has", 0):
        r.decrypt(key, [c[:1], a, b])
    twice = r.encrypt(2, X[2][[0, 1, 2, 1]], list("abcb"))
    for batches, place in (([twice, a, b], 0), ([a, b, twice], 2)):
        with mismatch("client 2 has two rows with the id 'b'", place):
            r.decrypt(key, batches)


def test_a_long_list_of_clients_is_cut_short():
    r = Round("mcfe", [2] * 12)
    with mismatch("clients 1, 2, 3, 4, 5, 6, 7, 8 and 3 more"):
        r.decrypt(r.key(pfe.Sum()), [r.encrypt(0, X[0])])


def test_another_setup_scope_scale_or_set_of_columns(r):
    key, (a, b, c) = r.key(pfe.Sum()), r.rows(columns=["p", "q"])
    others = {
        f"rows of client 1 are of another {'setup' if r.central else 'roster'}": Round(
            r.scheme.name
        ).encrypt(1, X[1]),
        "client 1 are in the scope 'May', but the key is for the default": r.encrypt(
            1, X[1], scope="May"
        ),
    }
    for message, other in others.items():
        with mismatch(message, 1):
            r.decrypt(key, [a, other, c])
        assert not key.matches(other)
    with mismatch("client 0 has the scale 1 and client 1 has 10", 2, 0):
        r.decrypt(key, [r.encrypt(1, X[1] / 10, scale=10), c, a])
    with mismatch("rows of client 0 and the rows of client 2 have different columns", 0, 2):
        r.decrypt(key, [a, b, r.encrypt(2, X[2], columns=["q", "p"])])
    named = r.key(pd.Series(Y, list("pqpqrs")))
    with mismatch("the key and the rows of client 2 have different columns", 2):
        r.decrypt(named, [a, b, c])
    assert [named.matches(rows) for rows in (a, b, c, key)] == [True, True, False, False]
    assert r.decrypt(key, [a, r.encrypt(1, X[1], scale=1), c]).dtype == float
    with mismatch("expected a ciphertext", 1):
        r.decrypt(key, [a, key])


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (pfe.Sum, "must be called"),
        (pfe.Sum([1, 1]), "one list of 3 weights"),
        (pfe.Sum([[1, 1, 0]]), "one list of 3 weights"),
        (pfe.Sum([0, 0, 0]), "other than zero"),
        (pfe.Sum([1, 0.5, 0]), "not a whole number"),
        (pfe.Sum(), "client 0 has 2 columns and client 2 has 1"),
        ([1, 2], r"shape \(5,\)"),
    ],
)
def test_bad_functions(r, y, message):
    with pytest.raises(pfe.InputError, match=message):
        Round(r.scheme.name, [2, 2, 1]).key(y)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ids": None}, "needs an id for each row"),
        ({"ids": set(IDS)}, "cannot be a set"),
        ({"ids": ["a"]}, "expected 3 ids"),
        ({"ids": ["a", "b", b"\xff"]}, "valid Unicode"),
        ({"scope": None}, "a scope must be text"),
        ({"scope": "\ud800"}, "valid Unicode"),
    ],
)
def test_bad_ids_and_scopes(options, message):
    with pytest.raises(pfe.InputError, match=message):
        Round("mcfe").encrypt(0, X[0], **options)


@pytest.mark.parametrize(
    ("widths", "message"),
    [
        (3, "a list with each client's width"),
        ([], "1 to 65,536 clients"),
        ([1] * 65537, "1 to 65,536 clients"),
        ([1, 0], "client 1's width must be a whole number"),
        ([2**20 + 1], "at most 1,048,576"),
        ([2**20] * 17, "limit is 16,777,216"),
    ],
)
def test_limits(widths, message):
    with pytest.raises(pfe.InputError, match=message):
        pfe.scheme("mcfe").setup(widths)


def test_the_wrong_object_or_call(dm, cli):
    mc = Round("mcfe", [2**20] * 16)
    assert (mc.master.widths, mc.master.clients) == ((2**20,) * 16, 16)
    calls = {
        "no client 16": lambda: mc.scheme.client_key(mc.master, 16),
        "expected a client key": lambda: mc.scheme.encrypt(mc.master, X[0], ids=IDS),
        "is not of dmcfe": lambda: dm.scheme.encrypt(mc.clients[0], X[0], ids=IDS),
        "has no setup": lambda: dm.scheme.setup([2, 2]),
        "has no keygen": lambda: dm.scheme.keygen(None, Y),
        "expected the secret": lambda: dm.scheme.client_key(dm.secrets[0].card, dm.roster),
        "expected a list of cards": lambda: dm.scheme.roster(dm.secrets[0].card),
        r"cards\[0\] must be a card of dmcfe, not <dmcfe secret": lambda: dm.scheme.roster(
            dm.secrets
        ),
        "two or more cards": lambda: dm.scheme.roster([dm.secrets[0].card]),
        "zero byte": lambda: dm.scheme.roster(dm.roster.cards, "\0"),
        "printable characters": lambda: dm.scheme.join(2, name="a\nb"),
        "no shares": lambda: dm.scheme.combine([]),
    }
    for message, call in calls.items():
        with pytest.raises(pfe.Error, match=message):
            call()
    cli("setup mcfe -n 2;2 -o master", fails="such as 3,3,3")
    cli("setup mcfe -n 2,1 -o master")
    assert pfe.load("master").widths == (2, 1)


def test_a_swapped_repeated_or_forged_card(dm):
    scheme, (a, b, c) = dm.scheme, dm.roster.cards
    with mismatch("clients 0 and 2 have the same card", 0, 2):
        scheme.roster([a, b, a])
    with mismatch("lacks the card of this secret"):
        accept(scheme, dm.secrets[1], scheme.roster([a, scheme.join(2).card, c]))
    with mismatch("card of client 1 has been changed"):
        accept(scheme, dm.secrets[1], scheme.roster([a, replace(b, width=3)]))
    with pytest.raises(pfe.InputError, match="card of client 1 is forged"):
        scheme.roster([a, weak := Card(bytes(32), 2, "")])
    unchecked = type(dm.roster)._of(scheme.group, [a, weak], b"", None)
    with pytest.raises(pfe.InputError, match="card of client 1 is forged"):
        accept(scheme, dm.secrets[0], pfe.loads(pfe.dumps(unchecked)))
    twin = pow(int.from_bytes(a.key, "little"), -1, 2**255 - 19)  # it differs by a point of order 2
    with mismatch("clients 0 and 2 have the same card", 0, 2):
        scheme.roster([a, b, Card(twin.to_bytes(32, "little"), 2, "")])
    with pytest.raises(pfe.FormatError, match="not canonical"):
        pfe.loads(pfe.dumps(Card(bytes(a)[:31] + bytes([a.key[31] | 128]), 2, "")))


def test_the_fingerprint_covers_names(dm):
    scheme = dm.scheme
    secrets = [scheme.join(2, name=name) for name in ("North", "South", "north")]
    a, b, c = (secret.public_key for secret in secrets)
    roster = pfe.loads(pfe.dumps(scheme.roster([a, b], "t")))
    assert (roster.names, roster.title, roster.widths) == (("North", "South"), b"t", (2, 2))
    assert roster.fingerprint != scheme.roster([a, replace(b, name="West")], "t").fingerprint
    with mismatch("clients 0 and 2 have the same name", 0, 2):
        scheme.roster([a, b, c])
    with pytest.raises(pfe.MismatchError, match="another order"):
        scheme.request(roster, pfe.Sum(pd.Series({"South": 1, "North": 2})), scope="")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"signers": 2}, "a list"),
        ({"signers": [0, 3]}, "no client 3"),
        ({"signers": [0, 1, 1]}, "client 1 is among the signers twice"),
        ({"signers": [0]}, "two or more"),
        ({"signers": [0, 1]}, "lack client 2"),
        ({"signers": [1, 2]}, "client 0 is not among"),
        ({"y": np.empty((0, 6))}, "at least one function"),
    ],
)
def test_bad_requests(dm, options, message):
    with pytest.raises(pfe.InputError, match=message):
        dm.scheme.share(dm.clients[0], **{"y": pfe.Sum([0, 1, 1]), "scope": ""} | options)


def test_requests_and_shares_have_a_limit_on_their_weights(dm, monkeypatch):
    share = pfe.dumps(dm.scheme.share(dm.clients[0], [Y, Y], **dm.policy))
    monkeypatch.setattr("pfe_schemes.multi_client.requests.MAX_WEIGHTS", 11)
    with pytest.raises(pfe.InputError, match="at most 11 weights"):
        dm.scheme.request(dm.roster, [Y, Y], scope="")
    with pytest.raises(pfe.FormatError, match="functions"):
        pfe.loads(share)


def test_a_request_is_signed_as_it_stands_and_by_its_own_roster(dm):
    request = dm.scheme.request(dm.roster, [0.5, 0, 0, 0, 1, 1], scope="s", scale=2, ids="one")
    assert (request.form, request.scale, request.ids) == ("total", 2, ("one",))
    assert (request.support(dm.roster), request.is_batch) == ((0, 2), False)
    with pytest.raises(pfe.InputError, match="has its own scope"):
        dm.scheme.share(dm.clients[0], request, scope="t")
    with mismatch("the request is for another roster"):
        dm.scheme.share(Round("dmcfe").clients[0], request)


def test_a_missing_doubled_or_foreign_share(dm):
    y = [1, 1, 1, 1, 0, 0]
    a, b, c = dm.shares(y)
    with mismatch("lacks client 1"):
        dm.scheme.combine([c, a])
    with mismatch("two shares from client 0", 0, 2):
        dm.scheme.combine([a, b, a, c])

    def other(y=y, client=dm.clients[1], **options):
        (scheme := pfe.scheme("dmcfe", ledger=":memory:")).enrol(client)
        return scheme.share(client, y, **dm.policy | options)

    others = {
        "another roster": other(client=Round("dmcfe").clients[1]),
        "the scope 's' against the default": other(scope="s"),
        "the scale 2 against None": other(np.array(y) / 2, scale=2),
        "other signers": other(signers=[0, 1]),
        "other weights": other([2, *y[1:]]),
        "other ids": other(ids="one"),
        "other columns": other(columns=list("abcdef")),
    }
    for message, share in others.items():
        with mismatch(f"client 1 is for another request than that of client 0: .*{message}", 0, 1):
            dm.scheme.combine([a, share, c])


def forged(obj, body=bytes, **fields):
    """Its file, changed, with good checksums."""

    class Body(bytearray):
        write = bytearray.extend

    count, file = obj.write_body(data := Body()), io.BytesIO()
    writer = plugin.Writer(file, {**obj.header_fields(), **fields})
    writer.write(body(data))
    writer.finish(count)
    return file.getvalue()


def changed(place, value=None):
    return lambda data: bytes(
        (byte ^ 1 if value is None else value) if i == place else byte
        for i, byte in enumerate(data)
    )


def test_forged_files(dm):
    mc = Round("mcfe")
    key, total, rows = mc.key(Y), mc.key(pfe.Sum(), scope="s"), mc.rows()
    request = dm.scheme.request(dm.roster, [Y, Y], scope="", ids=["p", "q"])
    share, card = dm.scheme.share(dm.clients[2], request, **ANYTHING), dm.roster.cards[0]
    files = [
        forged(mc.master, changed(0)),
        forged(mc.master, changed(39, 0)),
        forged(mc.master, n=7),
        forged(mc.master, id=bytes(32)),
        forged(mc.master, clients=0),
        forged(mc.clients[0], client=3),
        forged(mc.clients[0], width=5),
        forged(rows[0], client=3),
        forged(rows[0], client=b"\0"),
        forged(rows[0], scope=None),
        forged(rows[0], client=None, width=None, joined=b"\1"),
        forged(key, client=0),
        forged(key, listed=4),
        forged(key, changed(7, 1)),
        forged(key, changed(16, 255)),
        forged(total, outputs=2**40),
        forged(card, name="two  spaces"),
        forged(card, width=0),
        forged(dm.roster, title=b"other"),
        forged(dm.roster, names=["one"]),
        forged(dm.roster, lambda data: data[:56] + data[24:56] + data[88:]),
        forged(dm.clients[0], client=1),
        forged(request, signers=b"\x80"),
        forged(request, signers=b"\xf0"),
        forged(request, ids=["p"]),
        forged(request, functions=2**50),
        forged(request, outputs=2),
        forged(request, scale=-1.0),
        forged(share, signers=b"\xc0"),
        forged(share, start=5),
        forged(share, names=["one"]),
        forged(key, names=["one"]),
        forged(dm.roster, **{"min-clients": 3}),
    ]
    for data in files:
        with pytest.raises(pfe.FormatError):
            pfe.loads(data)


def test_no_changed_field_or_byte_gives_an_error_that_is_not_ours(dm):
    y, scheme = {"y": [Y], "columns": list("abcdef"), "ids": ["p"]}, dm.scheme
    rows, request = dm.rows(), scheme.request(dm.roster, scope="", **y)
    shares, sums = dm.shares(**y), dm.shares(pfe.Sum())
    key = scheme.combine(shares)

    def decrypt(key, rows):
        return dm.decrypt(key, rows, bounds=(0, 1), errors="mask")

    uses = [
        (dm.roster, lambda roster: accept(scheme, dm.secrets[0], roster)),
        (dm.clients[0], lambda client: scheme.share(client, request, **ANYTHING)),
        (request, lambda request: scheme.check(dm.clients[0], request, **ANYTHING)),
        (shares[0], lambda share: scheme.combine([share, *shares[1:]])),
        (sums[1], lambda share: scheme.combine([sums[0], share, sums[2]])),
        (key, lambda key: decrypt(key, rows)),
        (scheme.combine(sums), lambda key: decrypt(key, rows)),
        (rows[1], lambda own: decrypt(key, [own, *rows[::2]])),
    ]
    values, refusals = (None, b"", 0, 1, 2, 4, 2**63), 0
    for obj, use in uses:
        names = [*obj.header_fields(), "outputs", "joined", "gaps", "names", "model", "min-clients"]
        files = [forged(obj, **{name: value}) for name in names for value in values]
        files += [forged(obj, changed(i, v)) for i in range(7, 96, 8) for v in (0, 3, 255)]
        for data in files:
            try:
                use(pfe.loads(data))
            except pfe.Error:
                refusals += 1
    assert refusals > 500


def test_forged_files_that_show_only_in_use(dm):
    mc = Round("mcfe")
    total, rows = mc.key(pfe.Sum()), mc.rows()
    with pytest.raises(pfe.FormatError, match="do not fit"):
        mc.decrypt(pfe.loads(forged(total, changed(23, 1))), rows)
    with pytest.raises(pfe.FormatError, match="no client"):
        mc.decrypt(total, [pfe.loads(pfe.dumps(joined(total, rows, masking=False)))])
    narrow = mc.scheme.encrypt(replace(mc.clients[0], width=1), [1], ids="z")
    with mismatch("client 0 have width 1, but the key expects 2", 0):
        mc.decrypt(total, [narrow, *rows[1:]])
    request = forged(dm.scheme.request(dm.roster, pfe.Sum(), scope=""), outputs=1)
    with pytest.raises(pfe.FormatError, match="different widths"):
        dm.scheme.share(dm.clients[0], pfe.loads(request))
    a, b, c = dm.shares(Y)
    for data in (forged(b, changed(39)), forged(b, start=1)):
        with pytest.raises(pfe.FormatError, match="altered"):
            dm.scheme.combine([a, pfe.loads(data), c])


def test_inspect_shows_each_kind(dm, cli):
    named = dm.scheme.roster([dm.scheme.join(2, name=name).card for name in "AB"], "Trial")
    shown = {
        named.cards[0]: ["card", "name A", "width 2"],
        named: ["title Trial", "names A, B", f"fingerprint {named.fingerprint.hex()}"],
        dm.scheme.request(dm.roster, [Y], scope="", ids=["risk"]): ["signers 0, 1, 2", "ids risk"],
        dm.encrypt(2, X[2], scope="May"): ["client 2", "scope May", "ids yes"],
        dm.key(pfe.Sum()): ["outputs 2", "scope (default)"],
    }
    for obj, lines in shown.items():
        pfe.save(obj, "file")
        out = " ".join(cli("inspect file").out.split())
        assert [line for line in lines if line not in out] == []


def test_a_clients_name_must_be_text():
    with pytest.raises(pfe.InputError, match="printable characters"):
        pfe.scheme("dmcfe").join(1, name=7)
