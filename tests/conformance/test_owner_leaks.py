"""The leak test of mcfe and dmcfe finds each planted fault, though all of them decrypt well."""

import dataclasses
import functools
import operator

import numpy as np
import pytest

import pfe_framework as pfe
from pfe_conformance.observer import Observer, WatchedGroup
from pfe_schemes.multi_client import masks
from pfe_schemes.multi_client.checks import leaks
from pfe_schemes.multi_client.checks.parties import Parties
from pfe_schemes.multi_client.construction import Mcfe
from pfe_schemes.multi_client.requests import Terms
from pfe_schemes.multi_client.shares import Share
from pfe_schemes.parties.hashing import digest, mac, pairs

pytestmark = pytest.mark.slow

points, secret = Mcfe.points, Mcfe.secret
links, masked, digests, share = masks.links, masks.masked, Terms.digests, Share._of
HASHES = "hashes"


def hashing(change):
    """The hash gets `change(setup, scope, label)`."""

    def faulty(self, setup, scope, labels):
        changed = [change(setup, scope, label) for label in labels]
        return points(self, *changed[0][:2], [label for _, _, label in changed])

    return Mcfe, "points", faulty


def logs(self, setup, scope, labels):
    rows = [pairs(self.G, digest(setup, scope, label), 1)[0] for label in labels]
    return self.G.join(*rows).reshape(len(labels), 2)


def lifted(self, *place):
    return self.G.lift("g1", logs(self, *place))


def on_one_base(self, setup, *place):
    return logs(self, setup, *place) * points(self, setup, b"", [""])


def one_secret_for_columns(self, seed, setup, scope, width):
    return self.G.copy(secret(self, seed, setup, scope, 1).broadcast((width, 2)))


def secret_for_all_scopes(self, seed, setup, scope, width):
    return secret(self, seed, setup, b"", width)


def one_seed(self, seed, setup, scope, width):
    return secret(self, b"", setup, scope, width)


def one_link(seed, roster, i, cards):
    return dict.fromkeys(cards, roster)


def ring(seed, roster, i, cards):
    neighbours = [(i + step) % (len(cards) + 1) for step in (-1, 1)]
    return links(seed, roster, i, {j: cards[j] for j in neighbours})


def masking_without(**fixed):
    """Masks come from the digest of a request in which these terms are fixed."""

    def faulty(key, request, functions):
        twin = dataclasses.replace(request)
        vars(twin)["_digests"] = digests(
            dataclasses.replace(request._terms, **fixed), request.fingerprint, request.weights
        )
        return dataclasses.replace(share(key, twin, functions), _digests=request._digests)

    return Share, "_of", faulty


def linear_masks(key, request, functions):
    G, y = key.setup.construction.G, request.weights
    terms = [functions.part(key, functions.places[key.client], request.scope)]
    for j, link in key._links(request.signers).items():
        V = G.random(pfe.SeededRng(mac(link, request.scope)), (y.shape[1], terms[0].shape[1]))
        terms.append(G.scalars(y if j > key.client else -y) @ V)
    D = functools.reduce(operator.add, terms)
    return dataclasses.replace(share(key, request, functions), _D=D)


# Each fault's patch, and a scene that finds it.
OF_ROWS = {
    "no id in the hash": (hashing(lambda a, b, c: (a, b, "")), "mixed ids"),
    "no id in the hash, with a row missing": (hashing(lambda a, b, c: (a, b, "")), "missing rows"),
    "no scope in the hash": (hashing(lambda a, b, c: (a, b"", c)), HASHES),
    "no setup in the hash": (hashing(lambda a, b, c: (b"", b, c)), HASHES),
    "scope and id run together": (hashing(lambda a, b, c: (a, b"", b.decode() + c)), HASHES),
    "an id hashed to scalars and lifted": ((Mcfe, "points", lifted), HASHES),
    "known multiples of one hashed point": ((Mcfe, "points", on_one_base), HASHES),
    "one secret for all columns": ((Mcfe, "secret", one_secret_for_columns), "columns"),
    "one secret for a split row's columns": ((Mcfe, "secret", one_secret_for_columns), "split row"),
    "one secret for all scopes": ((Mcfe, "secret", secret_for_all_scopes), "mixed scopes"),
    "one seed for all clients": ((Mcfe, "secret", one_seed), "columns"),
    "a corrupt client's seed for all": ((Mcfe, "secret", one_seed), "corrupt clients"),
}
OF_SHARES = {
    "no mask": ((masks, "masked", lambda G, P, *_: P), "mixed ids"),
    "one mask for all requests": (
        (masks, "masked", lambda G, P, i, L, R: masked(G, P, i, L, b"")),
        "missing shares",
    ),
    "masks linear in y": ((Share, "_of", linear_masks), "missing shares"),
    "one mask for all scopes": (masking_without(scope=b""), "shares of other scopes"),
    "one mask for all signers": (masking_without(signed=b"\xff"), "shares for other signers"),
    "one link for all pairs": ((masks, "links", one_link), "corrupt clients"),
    "links with neighbours only": ((masks, "links", ring), "corrupt clients"),
}


def run(name, scene):
    if scene == HASHES:
        leaks.test_each_setup_scope_and_id_has_hashed_points_of_its_own(name, Observer())
    elif scene in leaks.SCENES:
        leaks.test_only_results_show(name, Observer(), scene)
    else:
        leaks.test_shares_show_only_finished_keys(name, Observer(), scene)


@pytest.mark.parametrize("fault", OF_ROWS | OF_SHARES)
def test_a_planted_fault_is_found(monkeypatch, fault):
    (patch, scene), name = (OF_ROWS | OF_SHARES)[fault], "mcfe" if fault in OF_ROWS else "dmcfe"
    monkeypatch.setattr(*patch)
    parties, x = Parties(name, WatchedGroup(), [2] * 4), np.arange(8).reshape(4, 1, 2)
    key = parties.key(pfe.Sum(), scope="")
    sums = parties.scheme.decrypt(key, parties.encrypt(x, ["a"]), bounds=(0, 99))
    assert sums.tolist() == [[12, 16]]
    with pytest.raises(AssertionError, match="can tell the two worlds apart"):
        run(name, scene)


def test_every_scene_finds_some_fault():
    used = {scene for _, scene in (OF_ROWS | OF_SHARES).values()}
    assert used == {*leaks.SCENES, *leaks.SCENES_OF_SHARES, HASHES}


def test_an_observer_that_finds_no_result_fails_the_test(monkeypatch):
    monkeypatch.setattr(leaks.Play, "key", lambda *_: None)
    with pytest.raises(AssertionError, match="shows nothing"):
        run("mcfe", "mixed ids")
