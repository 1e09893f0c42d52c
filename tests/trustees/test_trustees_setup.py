"""Cards, the charter, deals and shares: a dishonest trustee or courier is refused, by name."""

import dataclasses
import re

import pytest
from committees import Board, als, machine, versions

import pfe_framework as pfe
from pfe_schemes.parties.exchange import Exchange
from pfe_schemes.trustees import deals as deal_module

tr = machine()
G = tr.group


@pytest.fixture(scope="module")
def cards():
    return [tr.join(f"trustee {i}").card for i in range(4)]


def test_the_calls_of_the_design_work_with_one_default_ledger():
    scheme = pfe.scheme("trustees")
    secrets = [scheme.join(name) for name in ("ann", "bo", "cy", "di")]
    charter = scheme.charter([s.card for s in secrets], purpose="keys", n=2, threshold=3)
    deals = [scheme.deal(s, charter) for s in secrets]
    shares = [scheme.finish(s, deals, fingerprint=scheme.fingerprint(deals)) for s in secrets]
    committee = shares[0].committee
    request = scheme.request(committee, [2, -3])
    approvals = [scheme.approve(share, request, allow_disclosure=True) for share in shares[:3]]
    row = als.encrypt(committee.public_key, [10, 1])
    assert als.decrypt(scheme.combine(request, approvals), row) == 17


def test_all_trustees_get_one_committee_whatever_the_order_of_the_deals():
    board = Board()
    assert {share.committee for share in board.shares} == {
        board.finish(1, board.deals[::-1]).committee
    }


def test_a_lost_deal_or_share_can_be_made_again():
    board = Board(2)
    assert board.deal(board.charter) == board.deals
    assert board.shares[0] == board.finish(0, board.deals)


def test_each_charter_gives_another_key():
    board = Board(2)
    again = board.anyone.charter(board.cards, n=3)
    other = board.finish(0, board.deal(again)).committee.public_key
    assert not {*other.elements()["g1"]} & {*board.committee.public_key.elements()["g1"]}


def test_no_deal_shows_what_it_deals():
    board = Board(2)
    dealt = G.encode(board.deals[0]._dealt_to(board.secrets[1], 2))
    stored = pfe.dumps(board.deals[0])
    assert not any(dealt[at : at + 32] in stored for at in range(0, len(dealt), 32))
    assert board.deals[0]._dealt_to(tr.join("bo"), 2) is None


@pytest.mark.parametrize(("m", "t", "dishonest"), [(2, 2, 1), (3, 3, 2), (4, 3, 1), (7, 5, 2)])
def test_the_default_threshold_is_over_two_thirds(m, t, dishonest):
    charter = tr.charter([tr.join(str(i + 2)).card for i in range(m)], n=1)
    assert (charter.threshold, charter.dishonest) == (t, dishonest)


def test_so_many_trustees_that_their_powers_pass_int64():
    secrets = [tr.join(f"t{i}") for i in range(10, 28)]
    charter = tr.charter([secret.card for secret in secrets], n=1, threshold=18)
    deal = tr.deal(secrets[0], charter)
    assert deal._dealt_to(secrets[-1], 18) is not None


@pytest.mark.parametrize("name", ["", " ann", "a\x1b[2J", "a\u202eb", "x" * 65, b"ann", None])
def test_a_name_is_plain_text(name):
    with pytest.raises(pfe.InputError, match="1 to 64 printable characters"):
        tr.join(name)


@pytest.mark.parametrize(
    ("terms", "message"),
    [
        ({"n": 3, "threshold": 2}, "more than half of the 4 trustees, from 3 to 4, and not 2"),
        ({"n": 3, "threshold": 5}, "from 3 to 4, and not 5"),
        ({"n": 3, "threshold": 3.0}, "threshold must be a whole number"),
        ({"n": 0}, "n must be a whole number"),
        ({"n": 349_526}, "for 3 of 4 trustees, n is from 1 to 349,525"),
        ({}, "either encoder=, or else n= or columns="),
        ({"n": 3, "purpose": "both"}, '"keys" or "sums"'),
        ({"n": 3, "title": "a\nb"}, "a title is up to 200 printable"),
        ({"n": 3, "columns": ["a", "b"]}, "expected 3 columns"),
        ({"columns": ["a", "a"]}, "'a' repeats"),
        ({"encoder": "encoder.pfe"}, "expected a model's encoder, not str"),
    ],
    ids=str,
)
def test_terms_that_are_refused(cards, terms, message):
    with pytest.raises(pfe.Error, match=re.escape(message)):
        tr.charter(cards, **terms)


@pytest.mark.parametrize("m", [0, 1, 65])
def test_a_charter_has_2_to_64_trustees(cards, m):
    with pytest.raises(pfe.InputError, match=f"2 to 64 trustees, not {m}"):
        tr.charter(cards[:1] * m, n=1)


def test_a_charter_for_sums_has_no_encoder(cards):
    with pytest.raises(pfe.InputError, match='the purpose "keys"'):
        tr.charter(cards, purpose="sums", encoder=versions()[0].encoder)


def test_an_owners_part_only_claims_to_be_its_encoder(cards):
    part = dataclasses.replace(versions()[0].encoder, _part_of=(bytes(16), 0))
    with pytest.raises(pfe.InputError, match="not one owner's part"):
        tr.charter(cards, encoder=part)


def test_a_secret_in_place_of_a_card(cards):
    with pytest.raises(pfe.MismatchError, match=r"cards\[4\] must be a card .* secret of 'ann'"):
        tr.charter([*cards, tr.join("ann")], n=1)


def card_with(secret, name=None, exchange_key=None):
    """A card that its maker has signed, whatever it holds."""
    own = secret.card
    card = dataclasses.replace(
        own, name=name or own.name, _exchange_key=exchange_key or own._exchange_key
    )
    return dataclasses.replace(card, _signature=secret._sign(card._tag))


def shifted(key):
    """Another X25519 key with the same secrets: 1/u is u's point plus that of order two."""
    return pow(int.from_bytes(key, "little"), -1, 2**255 - 19).to_bytes(32, "little")


ANN, EVE = tr.join("ann"), tr.join("eve")
BAD_CARDS = {
    "twice": (ANN.card, "two cards have the name 'ann'"),
    "the same name": (card_with(EVE, "ann"), "two cards have the name 'ann'"),
    "another case": (card_with(EVE, "Ann"), "'ann' and 'Ann' look alike"),
    "Cyrillic": (card_with(EVE, "\u0430nn"), r"'ann' and '\u0430nn' look alike"),
    "one secret": (card_with(ANN, "eve", Exchange(b"e" * 32).public_key), "have the same key"),
    "a copied key": (card_with(EVE, None, ANN.card._exchange_key), "'ann' and 'eve' have the same"),
    "a key in disguise": (card_with(EVE, None, shifted(ANN.card._exchange_key)), "the same key"),
    "a key that hides nothing": (card_with(EVE, None, bytes(32)), "card of 'eve' is forged"),
    "renamed": (dataclasses.replace(EVE.card, name="bo"), "card of 'bo' is forged"),
}


@pytest.mark.parametrize("case", BAD_CARDS)
def test_a_card_that_is_refused(case):
    card, message = BAD_CARDS[case]
    with pytest.raises(pfe.MismatchError, match=re.escape(message)) as caught:
        tr.charter([ANN.card, card], n=1)
    assert 1 in caught.value.inputs


def test_a_trustee_checks_the_cards_of_a_charter_that_another_made():
    made = tr.charter([ANN.card, EVE.card], n=1)
    charter = pfe.loads(
        pfe.dumps(dataclasses.replace(made, cards=(ANN.card, card_with(EVE, "Ann"))))
    )
    with pytest.raises(pfe.MismatchError, match="look alike"):
        tr.deal(ANN, charter)


def test_deals_of_such_a_charter_have_no_fingerprint():
    twin = dataclasses.replace(EVE, name="Ann")
    charter = dataclasses.replace(
        tr.charter([ANN.card, EVE.card], n=1), cards=(ANN.card, twin.card)
    )
    with pytest.raises(pfe.MismatchError, match=r"charter cannot be used: .* look alike"):
        tr.fingerprint([deal_module.Deal._of(secret, charter) for secret in (ANN, twin)])


@pytest.mark.parametrize(
    ("name", "message"),
    [("ann", "someone has swapped it"), ("bo", "the charter has no trustee 'ann'")],
    ids=["swapped", "left out"],
)
def test_a_charter_without_the_trustees_own_card(name, message):
    with pytest.raises(pfe.MismatchError, match=message):
        tr.deal(ANN, tr.charter([tr.join(name).card, EVE.card], n=1))


def another_deal(board, j):
    """A second good deal for the same charter, which an honest trustee never makes."""
    secret = board.secrets[j]
    assert secret.card  # and so its keys, before its polynomials change
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(deal_module.pfe, "SeededRng", lambda seed: pfe.SystemRng())
        return deal_module.Deal._of(secret, board.charter)


def for_another_charter(board, j):
    return board.deal(board.anyone.charter(board.cards, n=3))[j]


WRONG_SETS = {
    "none": (lambda b: [], "there are no deals", ()),
    "missing": (lambda b: b.deals[:2], "no deal from 'cy' and 'di'", ()),
    "replayed": (lambda b: [*b.deals[:3], b.deals[1]], "deal of 'bo' is given twice", (1, 3)),
    "two": (lambda b: [*b.deals, another_deal(b, 2)], "'cy' has signed two different", (2, 4)),
    "another charter's": (
        lambda b: [for_another_charter(b, 1), b.deals[0], *b.deals[2:]],
        "the deal of 'bo' is for another charter than that of 'ann'",
        (0,),
    ),
    "unsigned": (
        lambda b: [*b.deals[:3], dataclasses.replace(b.deals[3], _signature=bytes(48))],
        "the deal of 'di' cannot be used: its signature is not valid",
        (3,),
    ),
    "signed by another": (
        lambda b: [*b.deals[:3], b.altered(0, b.deals[3])],
        "the deal of 'di' cannot be used",
        (3,),
    ),
}


@pytest.mark.parametrize("case", WRONG_SETS)
def test_a_wrong_set_of_deals_is_refused_and_uses_nothing_up(case):
    board, (choose, message, places) = Board(), WRONG_SETS[case]
    fingerprint = tr.fingerprint(board.deals)
    with pytest.raises(pfe.MismatchError, match=message) as caught:
        board.machines[0].finish(board.secrets[0], choose(board), fingerprint=fingerprint)
    assert caught.value.inputs == places
    assert board.shares[0].name == "ann"


def choosing_the_key(board):
    """The last dealer cancels the others' commitments, so that it knows the whole master key."""
    master = G.random(shape=(2, board.charter.n))
    *others, own = board.deals
    chosen = board.charter._commit(master) - G.stack([deal._A[:, 0] for deal in others]).sum(0)
    deal = board.altered(3, own, _A=G.join(chosen[:, None], own._A[:, 1:]))
    total = G.stack([one._A[:, 0] for one in (*others, deal)]).sum(0)
    assert (total == board.charter._commit(master)).all()
    return [*others, deal]


def test_a_last_dealer_who_chooses_the_key_is_refused_by_anyone():
    with pytest.raises(pfe.MismatchError, match=r"'di' has not proved .* chosen the whole key"):
        tr.fingerprint(choosing_the_key(Board()))


def test_a_last_dealer_who_chooses_the_key_is_refused_though_its_shares_fit():
    """With 3 of 4, its commitments can fit any shares for two trustees. Only the proof fails."""
    board = Board()
    *others, last = choosing_the_key(board)
    values = G.random(shape=(2, 2, 3))  # for ann and for bo
    at_0, at_1, at_2 = last._A[:, 0], *map(board.charter._commit, values)
    square = (at_2 - 2 * at_1 + at_0) * (G.scalars(1) / 2)
    A = G.stack([at_0, at_1 - at_0 - square, square]).T
    context, sealed = deal_module._context(board.charter, 4, A), list(last._sealed)
    for j in (1, 2):
        cipher = deal_module._cipher(board.secrets[3], board.cards[j - 1]._exchange_key, context, j)
        sealed[j - 1] = cipher.encrypt(bytes(12), G.encode(values[j - 1]), None)
    deal = board.altered(3, last, _A=A, _sealed=tuple(sealed))
    assert (deal._dealt_to(board.secrets[0], 1) == values[0]).all()
    with pytest.raises(pfe.MismatchError, match="'di' has not proved"):
        board.machines[0].finish(board.secrets[0], [*others, deal], fingerprint="0" * 60)


def test_a_dealer_cannot_copy_anothers_commitments_with_their_proof():
    board = Board()
    copied = board.altered(3, board.deals[0], name="di")
    with pytest.raises(pfe.MismatchError, match="'di' has not proved"):
        tr.fingerprint([*board.deals[:3], copied])


def wrong_for_bo(board, seal):
    deal = board.deals[2]
    cipher = deal_module._cipher(board.secrets[2], board.cards[1]._exchange_key, deal._context, 2)
    right = cipher.decrypt(bytes(12), deal._sealed[1], None)
    sealed = deal._sealed[0], seal(lambda data: cipher.encrypt(bytes(12), data, None), right)
    wrong = board.altered(2, deal, _sealed=(*sealed, *deal._sealed[2:]))
    return [*board.deals[:2], wrong, board.deals[3]]


WRONG_SEALS = {
    "the last value is wrong": lambda seal, right: seal(right[:-1] + bytes([right[-1] ^ 1])),
    "not a scalar": lambda seal, right: seal(b"\xff" * len(right)),
    "not sealed": lambda seal, right: right + bytes(16),
}


@pytest.mark.parametrize("case", WRONG_SEALS)
def test_a_wrong_share_names_its_dealer_before_the_fingerprint_is_read_out(case):
    board = Board()
    deals = wrong_for_bo(board, WRONG_SEALS[case])
    assert board.machines[0].fingerprint(deals, board.secrets[0]) == tr.fingerprint(deals)
    with pytest.raises(pfe.MismatchError, match="what 'cy' dealt to 'bo' does not fit") as caught:
        board.machines[1].fingerprint(deals, board.secrets[1])
    assert caught.value.inputs == (2,)


def test_a_wrong_share_ends_the_setup():
    board = Board()
    with pytest.raises(pfe.MismatchError, match="This setup has failed"):
        board.finish(1, wrong_for_bo(board, WRONG_SEALS["not sealed"]))
    with pytest.raises(pfe.PolicyError, match="'bo' has found a wrong deal for this charter"):
        board.finish(1, board.deals)


def test_a_trustee_finishes_one_set_of_deals_for_a_charter():
    board = Board()
    first, second = board.shares[0], [*board.deals[:3], another_deal(board, 3)]
    with pytest.raises(pfe.PolicyError, match="'ann' has finished with other deals"):
        board.finish(0, second)
    assert board.finish(0, board.deals) == first


def test_a_wrong_deal_afterwards_does_not_undo_a_finished_setup():
    board = Board()
    first = board.shares[1]
    with pytest.raises(pfe.PolicyError, match="has finished with other deals"):
        board.finish(1, wrong_for_bo(board, WRONG_SEALS["not sealed"]))
    assert board.finish(1, board.deals) == first


def test_the_fingerprint_is_twelve_groups_of_five_digits_and_covers_each_deal():
    board = Board()
    fingerprint = tr.fingerprint(board.deals)
    assert re.fullmatch(r"\d{5}( \d{5}){11}", fingerprint)
    assert tr.fingerprint(wrong_for_bo(board, WRONG_SEALS["not sealed"])) != fingerprint


@pytest.mark.parametrize("separator", ["", "-", "\n", "\u00a0"])
def test_a_fingerprint_may_come_in_any_grouping(separator):
    board = Board(2)
    told = tr.fingerprint(board.deals).replace(" ", separator)
    assert board.machines[0].finish(board.secrets[0], board.deals, fingerprint=told).name == "ann"


@pytest.mark.parametrize(
    ("tell", "message"),
    [
        pytest.param(lambda right: None, "12 groups of 5 digits", id="none"),
        pytest.param(lambda right: right[:-6], "12 groups of 5 digits", id="short"),
        pytest.param(lambda right: right[::-1], "and not the one given", id="another"),
    ],
)
def test_a_wrong_fingerprint_is_refused_and_uses_nothing_up(tell, message):
    board = Board(2)
    other = [board.deals[0], another_deal(board, 1)]
    with pytest.raises(pfe.Error, match=message):
        board.machines[0].finish(board.secrets[0], other, fingerprint=tell(tr.fingerprint(other)))
    assert board.shares[0].name == "ann"


def test_a_ledger_that_does_not_know_the_secret_makes_no_deal():
    board = Board(2)
    with pytest.raises(pfe.PolicyError, match="does not know the secret of 'ann'"):
        machine().deal(board.secrets[0], board.charter)


def test_a_new_ledger_does_not_finish_a_second_set_of_deals():
    board = Board(2)
    assert board.shares
    board.machines[0] = machine()
    with pytest.raises(pfe.PolicyError, match="does not know the secret of 'ann'"):
        board.finish(0, [board.deals[0], another_deal(board, 1)])


def test_an_enrolled_secret_finishes_but_its_share_may_have_a_past():
    board = Board(2)
    request = board.request([1, 2, 3])
    board.machines[0] = machine()
    board.machines[0].enrol(board.secrets[0])
    assert board.finish(0, board.deals) == board.shares[0]
    with pytest.raises(pfe.PolicyError, match="does not know the share of 'ann'"):
        board.approve(0, request)


def test_an_enrolled_share_fixes_its_charters_deals():
    board = Board(2)
    share, board.machines[0] = board.shares[0], machine()
    board.machines[0].enrol(share, approved=[])
    board.machines[0].enrol(board.secrets[0])
    with pytest.raises(pfe.PolicyError, match="has finished with other deals"):
        board.finish(0, [board.deals[0], another_deal(board, 1)])
