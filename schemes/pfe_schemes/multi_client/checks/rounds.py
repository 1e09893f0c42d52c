"""What `pfe conformance` checks: known answers, results, refusals and storage, in both forms."""

import json
import pickle
from importlib.resources import files
from typing import Any

import numpy as np
import pytest

import pfe_framework as pfe
from pfe_framework.plugin import once

from .parties import Parties

pytestmark = pytest.mark.scheme("mcfe", "dmcfe")
CASES = json.loads(files(__package__).joinpath("known_answers.json").read_bytes())["cases"]

SMALL = (-100, 100)
TOP = 2**63 - 1
IDS = "a", "größe"
X = np.array([[[4, -5], [0, 0]], [[1, 2], [-3, 9]], [[7, 0], [6, -1]]])
W, Y = [2, 0, -1], [1, -2, 0, 3, 0, 0]
FORMS = {
    "columns": (pfe.Sum(W), np.tensordot(W, X, 1).tolist()),
    "total": (Y, (np.hstack(list(X)) @ Y).tolist()),
}
BOTH_FORMS = pytest.mark.parametrize("form", FORMS)


class SentRound(Parties):
    """Three clients that have sent `X` in the scope "round", and a key of each form for it."""

    def __init__(self, name: str, group: pfe.PairingGroup) -> None:
        super().__init__(name, group, [2, 2, 2], pfe.SeededRng(b"conformance"))
        self.rows = self.encrypt(X, IDS, scope="round", columns=["p", "q"])
        options: dict[str, Any] = {"scope": "round", "allow_disclosure": True}
        self.keys = {form: self.key(function, **options) for form, (function, _) in FORMS.items()}
        self.objects = [self.clients[0], self.rows[0], *self.keys.values()]
        if self.has_authority:
            self.objects += [self.master]
        else:
            self.objects += [self.secrets[0], self.secrets[0].card, self.roster]
            self.objects += [self.shares(function, **options)[0] for function, _ in FORMS.values()]

    def decrypt(self, form: str, rows: list[Any], **options: Any) -> Any:
        return self.scheme.decrypt(self.keys[form], rows, **{"bounds": SMALL} | options).tolist()


@once
def _round(name: str, backend: str) -> SentRound:
    return SentRound(name, pfe.group(backend))


@pytest.fixture
def sent(scheme: Any) -> SentRound:
    return _round(scheme.name, scheme.backend)


def in_hex(obj: Any, kind: str) -> list[str]:
    """Returns an object's elements as hex. They must all be of this kind."""
    elements = {name: some for name, some in obj.elements().items() if some}
    assert list(elements) == [kind]
    return [element.hex() for element in elements[kind]]


@pytest.mark.parametrize("form", ["sum", "y"])
def test_known_answers(scheme: Any, form: str) -> None:
    (case,) = (case for case in CASES if case["scheme"] == scheme.name and form in case)
    given = {name: case[name] for name in ("scheme", "seed", "widths", "scope", "ids", "x", form)}
    rng = pfe.SeededRng(case["seed"].encode())
    scope = case["scope"]
    parties = Parties(scheme.name, scheme.group, case["widths"], rng, case.get("title", ""))
    function = pfe.Sum(case["sum"]) if form == "sum" else case["y"]
    rows = parties.encrypt(case["x"], case["ids"], scope=scope)
    if parties.has_authority:
        key = parties.key(function, scope=scope, allow_disclosure=True)
    else:
        shares = parties.shares(function, case["signers"], scope=scope, allow_disclosure=True)
        key = parties.scheme.combine(shares)
        given |= {
            "title": parties.roster.title.decode(),
            "cards": [secret.card.key.hex() for secret in parties.secrets],
            "signers": [share.client for share in shares],
            "shares": [in_hex(share, "scalar") for share in shares],
        }
    assert case == given | {
        "setup_id": key.setup_id.hex(),
        "ciphertexts": [in_hex(batch, "g1") for batch in rows],
        "key": in_hex(key, "scalar"),
        "results": parties.scheme.decrypt(key, rows).tolist(),
    }


def test_backends_give_the_same_bytes(sent: SentRound, peer: str) -> None:
    for obj, twin in zip(sent.objects, _round(sent.scheme.name, peer).objects, strict=True):
        assert pfe.dumps(obj) == pfe.dumps(twin), repr(obj)


def test_objects_cross_between_backends(sent: SentRound, peer: str) -> None:
    theirs = _round(sent.scheme.name, peer)
    assert sent.decrypt("total", [theirs.rows[0], sent.rows[1]]) == FORMS["total"][1]


@BOTH_FORMS
def test_rows_are_matched_by_id_and_follow_the_first_batch(sent: SentRound, form: str) -> None:
    first, second, third = sent.rows
    assert sent.decrypt(form, [third[::-1], first, second]) == FORMS[form][1][::-1]


@pytest.mark.parametrize(("form", "support"), [("columns", (0, 2)), ("total", (0, 1))])
def test_only_the_support_is_needed(sent: SentRound, form: str, support: tuple[int, ...]) -> None:
    assert sent.decrypt(form, [sent.rows[i][:1] for i in support]) == FORMS[form][1][:1]


def test_the_bounds_count_and_a_miss_keeps_the_other_results(sent: SentRound) -> None:
    assert FORMS["columns"][1] == [[1, -10], [-6, 1]]
    with pytest.raises(pfe.OutOfRangeError) as caught:
        sent.decrypt("columns", sent.rows, bounds=(-6, 1))
    assert caught.value.positions == [(0, 1)]
    assert caught.value.results is not None
    assert caught.value.results.tolist() == [[1, None], [-6, 1]]


def test_a_batch_of_keys_with_scales_and_unequal_widths(scheme: Any) -> None:
    parties = Parties(scheme.name, scheme.group, [1, 2])
    rows = parties.encrypt([[[1.5]], [[-0.5, 2]]], ["a"], scale=2)
    keys = parties.key([[0.25, 1, 0], [0, 0, -1.5]], scope="", scale=4, allow_disclosure=True)
    assert parties.scheme.decrypt(keys, rows, bounds=(-5, 5)).tolist() == [[-0.125, -3]]


def test_the_ends_of_int64(scheme: Any) -> None:
    parties = Parties(scheme.name, scheme.group, [1, 1])
    rows = parties.encrypt([[[TOP]], [[-TOP - 1]]], ["a"])
    for function, result in ((pfe.Sum(), [[-1]]), ([-TOP - 1, -TOP], [0])):
        key = parties.key(function, scope="", allow_disclosure=True)
        assert parties.scheme.decrypt(key, rows, bounds=SMALL).tolist() == result


@BOTH_FORMS
def test_a_missing_row_is_named_or_masked(sent: SentRound, form: str) -> None:
    rows = [*sent.rows[1:], sent.rows[0][:1]]
    with pytest.raises(pfe.MismatchError, match=r"client 0.*größe|größe.*client 0"):
        sent.decrypt(form, rows)
    missing = [None, None] if form == "columns" else None
    assert sent.decrypt(form, rows, errors="mask") == [FORMS[form][1][0], missing]


@BOTH_FORMS
def test_a_missing_or_doubled_client_is_named(sent: SentRound, form: str) -> None:
    for rows in (sent.rows[1:], [*sent.rows, sent.rows[0]]):
        with pytest.raises(pfe.MismatchError, match="client 0"):
            sent.decrypt(form, rows)


def test_rows_of_another_scope_scale_or_setup_are_refused(sent: SentRound) -> None:
    stranger = Parties(sent.scheme.name, sent.scheme.group, sent.widths).new_client(0)
    sent.scheme.enrol(stranger)
    for client, options, problem in (
        (sent.clients[0], {"scope": "other"}, "scope"),
        (sent.clients[0], {"scope": "round", "scale": 2}, "scale"),
        (stranger, {"scope": "round"}, "setup|roster"),
    ):
        odd = sent.scheme.encrypt(client, [[0, 0]], ids=IDS[1:], columns=["p", "q"], **options)
        with pytest.raises(pfe.MismatchError, match=problem):
            sent.decrypt("total", [sent.rows[1][1:], odd])


def test_what_cannot_be_done_exactly_is_refused(sent: SentRound) -> None:
    for x, problem in (([2**63, 1], "int64"), ([1, 0.5], "scale"), ([1, 2, 3], r"2.*3")):
        with pytest.raises(pfe.InputError, match=problem):
            sent.scheme.encrypt(sent.clients[0], [x], ids=["new"])
    for function, problem in ((pfe.Sum([1, 1]), "3"), ([1] * 5, "6"), ([2**63] * 6, "int64")):
        with pytest.raises(pfe.InputError, match=problem):
            sent.key(function, scope="new")


def test_a_client_encrypts_one_row_under_an_id(sent: SentRound) -> None:
    again = sent.scheme.encrypt(sent.clients[0], X[0, :1], ids=IDS[:1], scope="round")
    assert again.elements() == sent.rows[0][:1].elements()
    with pytest.raises(pfe.PolicyError):
        sent.scheme.encrypt(sent.clients[0], X[1, :1], ids=IDS[:1], scope="round")


@pytest.mark.parametrize(
    ("function", "scope"),
    [
        pytest.param(pfe.Sum(), "round", id="a second function"),
        pytest.param(pfe.Sum([1, 1, 0]), "new", id="a sum of two"),
        pytest.param(pfe.Sum([1000, 1001, 1000]), "new", id="unequal weights"),
        pytest.param([1, 0, 0, 0, 0, 0], "new", id="a score of one client"),
    ],
)
def test_a_key_that_could_show_a_client_is_refused(
    sent: SentRound, function: Any, scope: str
) -> None:
    with pytest.raises(pfe.PolicyError):
        sent.key(function, scope=scope)


@pytest.mark.scheme("dmcfe")
def test_shares_must_be_all_those_of_one_request(scheme: Any) -> None:
    parties = Parties(scheme.name, scheme.group, [1, 1, 1])
    first, second, third = parties.shares(pfe.Sum(), scope="")
    other = parties.shares([1, 1, 1], scope="", allow_disclosure=True)[2]
    for shares in ([first, second], [first, second, third, third], [first, second, other]):
        with pytest.raises(pfe.MismatchError, match="client 2"):
            parties.scheme.combine(shares)
    with pytest.raises(pfe.PolicyError):
        parties.shares([1, 1, 0], [0, 1], scope="", allow_disclosure=True)


def test_setups_are_fresh(scheme: Any) -> None:
    one, other = (Parties(scheme.name, scheme.group, [1, 1]).new_client(0) for _ in range(2))
    assert one.setup_id != other.setup_id


def test_every_object_comes_back_whole(sent: SentRound) -> None:
    def reloaded(obj: Any) -> Any:
        return pfe.loads(pfe.dumps(obj), backend=sent.scheme.backend)

    for obj in sent.objects:
        for twin in (reloaded(obj), pickle.loads(pickle.dumps(obj))):
            assert (type(twin), pfe.dumps(twin)) == (type(obj), pfe.dumps(obj))
    options = {"ids": IDS[:1], "scope": "round", "columns": ["p", "q"]}
    rows = [sent.scheme.encrypt(reloaded(sent.clients[0]), X[0, :1], **options)]
    rows += [reloaded(batch[:1]) for batch in sent.rows[1:]]
    for form, key in sent.keys.items():
        assert sent.scheme.decrypt(reloaded(key), rows, bounds=SMALL).tolist() == FORMS[form][1][:1]


def test_a_file_cut_short_or_changed_is_refused(sent: SentRound) -> None:
    for data in map(pfe.dumps, sent.objects):
        # A change in the last checksum shows only after decoding, which is slow.
        for i in (*range(0, len(data) - 32, 7), len(data) - 1):
            for damaged in (data[:i], data[:i] + bytes([data[i] ^ 1]) + data[i + 1 :]):
                with pytest.raises(pfe.FormatError):
                    pfe.loads(damaged, backend=sent.scheme.backend)
