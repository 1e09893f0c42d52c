"""Clients whose columns have names."""

from dataclasses import replace

import pandas as pd
import pytest

import pfe_framework as pfe
from forging import rewrite
from owners.rounds import ANYTHING, accept

OWN = [["income", "debt"], ["claims"]]
BANK = pd.DataFrame({"debt": [10, 25], "town": ["x", "y"], "income": [52, 38]})
INSURER = pd.DataFrame({"id": ["a", "b"], "claims": [0, 3]})
MODEL = pd.Series({"claims": 4, "income": -1, "unused": 9, "debt": 2})


def stored(obj):
    copy = pfe.loads(pfe.dumps(obj))
    assert copy == obj
    return copy


def central(widths, columns):
    scheme = pfe.scheme("mcfe")
    master = stored(scheme.setup(widths, columns=columns))
    clients = [stored(scheme.client_key(master, i)) for i in range(len(widths))]
    return scheme, clients, lambda y, scope="": scheme.keygen(master, y, scope=scope, **ANYTHING)


def decentral(widths, columns):
    scheme = pfe.scheme("dmcfe")
    secrets = [stored(scheme.join(w, columns=own)) for w, own in zip(widths, columns, strict=True)]
    roster = stored(scheme.roster([stored(secret.card) for secret in secrets]))
    clients = [stored(accept(scheme, secret, roster)) for secret in secrets]

    def key(y, scope="", **options):
        request = stored(scheme.request(roster, y, scope=scope, **options))
        return scheme.combine([scheme.share(client, request, **ANYTHING) for client in clients])

    return scheme, clients, key


def encrypted(scheme, clients, *tables):
    return [scheme.encrypt(c, x, ids=["a", "b"]) for c, x in zip(clients, tables, strict=True)]


@pytest.mark.parametrize(
    ("make", "columns"), [(central, OWN), (central, ["income", "debt", "claims"]), (decentral, OWN)]
)
def test_rows_and_weights_are_matched_by_name(make, columns):
    scheme, clients, key = make([2, 1], columns)
    assert [client.columns for client in clients] == list(map(tuple, OWN))
    with pytest.raises(pfe.MismatchError, match="lacks the setup's column 'debt'"):
        key(MODEL.drop("debt"))
    with pytest.raises(pfe.MismatchError, match="lacks the setup's column 'claims'"):
        scheme.encrypt(clients[1], BANK, ids=["a", "b"])
    assert scheme.decrypt(key(MODEL), encrypted(scheme, clients, BANK, INSURER)).tolist() == [
        -32,
        24,
    ]


@pytest.mark.parametrize(("make", "columns"), [(central, OWN[0]), (decentral, OWN[:1] * 2)])
def test_clients_may_share_their_names(make, columns):
    scheme, clients, key = make([2, 2], columns)
    rows = encrypted(scheme, clients, BANK, BANK[["income", "debt"]])
    assert scheme.decrypt(key(pfe.Sum()), rows).tolist() == [[104, 20], [76, 50]]
    with pytest.raises(pfe.MismatchError, match="several clients have"):
        key(pd.Series([1, 2, 3, 4], ["debt", "income"] * 2), scope="other")
    assert key(pd.Series([1, 2, 3, 4], OWN[0] * 2), scope="other").weights.tolist() == [
        [1, 2, 3, 4]
    ]


@pytest.mark.parametrize(
    "columns",
    ["abc", ["a", "b"], [["a", "b"]], [["a", "a"], ["b"]], [["a"], ["b"]], [OWN[0], None]],
)
def test_bad_names_are_refused(columns):
    with pytest.raises(pfe.InputError):
        central([2, 1], columns)


def test_a_client_without_names_goes_by_position():
    scheme, clients, key = decentral([2, 1], [OWN[0], None])
    assert clients[0].roster.columns is clients[1].columns is None
    with pytest.raises(pfe.MismatchError, match="card of client 0 have different columns"):
        key([2, -1, 4], columns=["debt", "income", "claims"])
    rows = encrypted(scheme, clients, BANK, [[0], [3]])
    assert scheme.decrypt(key([-1, 2, 4]), rows).tolist() == [-32, 24]


def test_the_fingerprint_covers_the_names(cli):
    scheme = pfe.scheme("dmcfe")
    one, other = scheme.join(2, columns=OWN[0]), scheme.join(1, columns=OWN[1])
    roster = scheme.roster([one.card, other.card])
    swapped = scheme.roster([replace(one.card, columns=("debt", "income")), other.card])
    assert swapped.fingerprint != roster.fingerprint
    with pytest.raises(pfe.MismatchError, match="names other columns"):
        accept(scheme, one, swapped)
    with pytest.raises(pfe.FormatError, match="does not match its fingerprint"):
        pfe.loads(rewrite(roster, **{"all-columns": ["debt", "income", "claims"]}))
    with pytest.raises(pfe.FormatError, match="column names are not valid"):
        pfe.loads(rewrite(one.card, columns=["a", "a"]))
    for obj, names in ((roster, "income, debt, claims\n"), (one.card, "income, debt\n")):
        pfe.save(obj, "file.pfe")
        assert names in cli("inspect file.pfe").out
