"""What trustees approve, what they refuse, and what their approvals open."""

import itertools
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pay_surveys import NAMES, Round, board, finished, staff, survey_of, toml

import pfe_framework as pfe
from pfe_schemes.trustees.approvals import Approval, Tally, interpolate

G = pfe.group()
SMALL = 4  # the number of the group of female directors


def test_every_quorum_gives_the_same_request_and_report():
    this = Round()
    firsts = [this.approve(this.first, j) for j in range(4)]
    seconds = [this.approve(this.second, j) for j in range(4)]
    for quorum in itertools.combinations(range(4), 3):
        second = this.survey.next(this.first, [firsts[j] for j in quorum])
        assert this.survey.report(second, [seconds[j] for j in quorum]).rows == this.report.rows


def test_too_few_approvals_open_nothing():
    this = finished()
    with pytest.raises(pfe.MismatchError, match="needs 3 good approvals, and has 2"):
        this.survey.next(this.first, this.first_approvals[:2])


def test_the_first_approvals_do_not_open_the_second_request():
    this = finished()
    with pytest.raises(pfe.MismatchError, match="is for another request"):
        this.survey.report(this.second, this.first_approvals)


def test_an_analyst_cannot_invent_answers():
    this = Round()
    invented = [this.survey.answer(staff(0)[:0], name=name) for name in ("Borealis", "Cato")]
    with pytest.raises(pfe.MismatchError, match="of 'Borealis' and 'Cato' that is not among these"):
        this.approve(this.survey.request([this.answers[0], *invented]))


def test_receipts_let_a_trustee_take_the_answers_from_the_analyst():
    this = Round()
    inbox = this.survey.collect(this.answers, receipts={a.name: a.receipt for a in this.answers})
    assert this.approve(this.first, answers=inbox).name == "ann"


@pytest.mark.parametrize("known", [2, 3], ids=["no receipt", "another receipt"])
def test_receipts_expose_an_invented_answer(known):
    this = Round()
    relayed = [*this.answers[:2], this.survey.answer(staff(9), name="Cato")]
    inbox = this.survey.collect(relayed, receipts={a.name: a.receipt for a in this.answers[:known]})
    with pytest.raises(pfe.MismatchError, match="'Cato' does not match the receipts"):
        this.approve(this.survey.request(relayed), answers=inbox)


def test_a_trustee_needs_answers():
    with pytest.raises(pfe.InputError, match="give the answers"):
        finished().tr.approve(finished().shares[0], finished().first)


def test_a_trustee_takes_a_folder(tmp_path):
    this = Round()
    for answer in this.answers:
        pfe.save(answer, tmp_path / answer.name)
    assert this.approve(this.first, answers=tmp_path).name == "ann"


def test_a_request_for_one_answer_in_the_place_of_the_sum_is_refused():
    this = Round()
    alone = this.survey._cipher.checked(this.answers[0]._body, "Acme")
    with pytest.raises(pfe.PolicyError, match="something else than the sum"):
        this.tr.approve(
            this.shares[0], replace(this.first, _sums=alone), this.answers, allow_disclosure=True
        )


def test_a_request_cannot_name_another_committee_than_its_survey():
    with pytest.raises(pfe.MismatchError, match="another setup than its survey"):
        replace(finished().first, committee=board(1)[1][0].committee)


def other_sets(this):
    late = this.survey.answer(staff(3), name="Dune")
    correction = this.survey.answer(staff(9), name="Cato")
    return {"late": [*this.answers, late], "corrected": [*this.answers[:2], correction]}


@pytest.mark.parametrize("case", ["late", "corrected"])
def test_a_second_set_of_answers_is_refused(case):
    this = Round()
    answers = other_sets(this)[case]
    this.approve(this.first)
    again = pfe.loads(pfe.dumps(this.survey)).request(answers)
    with pytest.raises(pfe.PolicyError, match="approved another set of answers"):
        this.tr.approve(this.shares[0], again, answers, allow_disclosure=True)


@pytest.mark.parametrize(
    "change",
    [
        pytest.param(lambda text: toml(names=[*NAMES, "Ember"], round=text), id="one more invited"),
        pytest.param(lambda text: toml(round=text.upper()), id="the round in capitals"),
    ],
)
def test_another_version_of_an_approved_survey_is_refused(change):
    this, again = Round(), Round(list(map(staff, range(4))))
    again.survey = survey_of(change(this.survey.round))
    this.approve(this.first)
    with pytest.raises(pfe.PolicyError, match="another version of this survey"):
        again.approve(again.first)


def test_a_trustee_who_saw_only_the_second_request_refuses_another_set():
    this = Round()
    this.approve(this.second, 3)
    answers = other_sets(this)["late"]
    with pytest.raises(pfe.PolicyError, match="'di' has approved another set"):
        this.approve(this.survey.request(answers), 3, answers)


def test_an_enrolled_share_refuses_another_set():
    this, tr = Round(), pfe.scheme("trustees")
    tr.enrol(this.shares[0], approved=this.first)
    answers = other_sets(this)["late"]
    with pytest.raises(pfe.PolicyError, match="another set"):
        tr.approve(this.shares[0], this.survey.request(answers), answers)


def test_a_lost_approval_can_be_made_again():
    this = Round()
    again = [this.approve(this.first), *this.first_approvals[1:]]
    assert this.survey.next(this.first, again).step == 2


def test_a_refusal_records_nothing():
    this = Round()
    with pytest.raises(pfe.MismatchError):
        this.approve(this.survey.request(other_sets(this)["late"]))
    assert this.approve(this.first).name == "ann"


@pytest.mark.parametrize(
    ("case", "warning"),
    [("late", "leaves out the answer that you have from 'Dune'"), ("corrected", "from 'Cato'; ch")],
)
def test_a_trustee_is_told_of_further_answers_which_do_not_hold_it_up(case, warning):
    this = Round()
    assert warning in this.tr.check(
        this.shares[0], this.second, this.answers + other_sets(this)[case]
    )


def with_receipts(this, answers):
    """What a trustee says who has these answers' receipts, and only the files that are listed."""
    lines = "\n".join(f"{answer.name}: {answer.receipt}" for answer in answers)
    inbox = this.survey.collect(this.answers, receipts=lines)
    return this.tr.check(this.shares[0], this.first, inbox)


def test_a_trustee_is_told_of_a_receipt_whose_answer_the_analyst_holds_back():
    this = Round()
    said = with_receipts(this, other_sets(this)["late"])
    assert "warning: the request leaves out the answer that you have from 'Dune'" in said


def test_a_trustee_is_told_of_a_receipt_that_replaces_another():
    this = Round()
    said = with_receipts(this, [other_sets(this)["corrected"][2], *this.answers])
    assert f"several answers from 'Cato'; check that {this.answers[2].receipt}" in said


def test_a_receipt_that_came_twice_is_no_cause_for_a_warning():
    this = Round()
    assert "warning" not in with_receipts(this, this.answers * 2)


def test_only_its_owner_can_read_the_request_that_shows_the_sizes(tmp_path):
    pfe.save(finished().second, tmp_path / "second.pfe")
    assert (tmp_path / "second.pfe").stat().st_mode & 0o077 == 0


def test_a_trustee_is_warned_of_a_low_min_rows():
    this = Round(more="min_rows = 3")
    assert "warning: min_rows is 3" in this.tr.check(this.shares[0], this.first, this.answers)


@pytest.mark.parametrize("group", [SMALL, 5], ids=["few rows", "no rows"])
def test_a_request_for_a_small_group_is_refused(group):
    this = Round()
    greedy = pfe.loads(pfe.dumps(replace(this.second, _opened=(*this.second._opened, group))))
    with pytest.raises(pfe.PolicyError, match="does not keep to that for 'director / "):
        this.tr.approve(this.shares[3], greedy, this.answers, allow_disclosure=True)


def directors(*counts):
    return [pd.concat([staff(at)[:-1], *[staff(at)[-1:]] * n]) for at, n in enumerate(counts)]


@pytest.mark.parametrize(
    ("counts", "more", "reason"),
    [
        ((4, 3, 3), "", None),
        ((3, 3, 3), "", "too few rows"),
        ((50, 50, 0), "", "too few contributors"),
        ((5, 5, 5, 0), "min_contributors = 4", "too few contributors"),
        ((1, 1, 1), "min_rows = 3", None),
        ((0, 0, 0), "", "no rows"),
    ],
)
def test_a_group_opens_from_exactly_the_least_size(counts, more, reason):
    report = Round(directors(*counts), more=more).report
    assert report.closed.get(("director", "f")) == reason


def shifted_value(this, j, request, cell):
    """Trustee j's signed approval, in which one value is off by g."""
    value, at = request._opening.value(this.shares[j]), 48 * cell
    point = G.encode(G.decode("g1", value[at : at + 48]) - G.generator("g1"))
    return Approval._of(this.shares[j], request, value[:at] + point + value[at + 48 :], None)


def by_the_analyst(this):
    stranger = pfe.scheme("trustees").join("cy")
    return this.first_approvals[2]._signed_by(stranger)


def of_other_answers(this):
    other = this.survey.request(other_sets(this)["corrected"])
    return Approval._of(this.shares[2], other, other._opening.value(this.shares[2]), None)


FORGED = {
    "signed by another": (by_the_analyst, "'cy' is not signed by that trustee"),
    "a false count": (lambda t: shifted_value(t, 2, t.first, 2 * SMALL + 1), "'cy' is signed, but"),
    "for other answers": (of_other_answers, "'cy' is for another request"),
    "one given twice": (lambda this: this.first_approvals[0], "'ann' is given twice"),
}


@pytest.mark.parametrize("case", FORGED)
def test_a_forged_first_approval_is_refused(case):
    this, (made, message) = Round(), FORGED[case]
    forged = replace(this.second, _approvals=(*this.first_approvals[:2], made(this)))
    with pytest.raises(pfe.PolicyError, match=message):
        this.approve(pfe.loads(pfe.dumps(forged)), 3)


@pytest.mark.parametrize("count", [0, 2])
def test_a_second_request_needs_a_quorum_of_the_first(count):
    this = Round()
    with pytest.raises(pfe.PolicyError, match="it has too few"):
        this.approve(replace(this.second, _approvals=this.second._approvals[:count]), 3)


def test_a_second_request_cannot_switch_to_other_answers():
    this = Round()
    answers = other_sets(this)["late"]
    other = this.survey.request(answers)
    with pytest.raises(pfe.PolicyError, match="is for another request"):
        this.approve(replace(this.second, _hashes=other._hashes, _sums=other._sums), 3, answers)


def test_a_wrong_first_approval_is_left_out_and_named():
    this = Round()
    approvals = [shifted_value(this, 3, this.first, 0), *this.first_approvals]
    with pytest.warns(UserWarning, match="'di' is signed, but holds a wrong value"):
        assert this.survey.next(this.first, approvals) == this.second


def test_a_wrong_second_approval_is_left_out_and_named():
    this = Round()
    approvals = [shifted_value(this, 0, this.second, 19), *this.second_approvals]
    with pytest.warns(UserWarning, match="'ann' is signed, but holds a wrong value"):
        assert this.survey.report(this.second, approvals).rows == this.report.rows


def test_the_opening_proof_covers_every_value():
    this = finished()
    opening, share = this.second._opening, this.shares[0]
    value, count = opening.value(share), len(opening.E)
    V, proof = G.decode("g1", value[: 48 * count]), value[48 * count :]
    moved = (V + G.lift("g1", row) for row in np.eye(count, dtype=np.int64))
    assert opening.checked(1, value) is not None
    assert all(opening.checked(1, G.encode(one) + proof) is None for one in moved)


def test_a_proof_from_another_share_does_not_pass():
    this = finished()
    share = replace(this.shares[0], _values=this.shares[1]._values)
    assert this.second._opening.checked(1, this.second._opening.value(share)) is None


@pytest.mark.parametrize("n", [1, 7, 8, 100])
def test_no_opened_mask_fits_a_closed_cell_in_its_row_or_column(n):
    this = Round(n=n)
    steps = (this.first, this.first_approvals), (this.second, this.second_approvals)
    masks = G.join(*(interpolate(Tally(*step).unlock()) for step in steps))
    E = this.survey._cipher.folding.split(this.first._sums)[2]
    clear = sum(this.cells(at) for at in range(3))
    opens = (E[:, None] - masks == G.lift("g1", clear.reshape(-1, 1))).any(axis=1).reshape(6, 7)
    assert len(masks) == opens.sum()
    assert opens[:SMALL].all()
    assert opens[SMALL:].tolist() == [[True, True] + [False] * 5] * 2


def lie(group, cell, amount):
    def change(cells):
        cells[group, cell] += amount

    return change


@pytest.mark.parametrize(
    ("change", "group"),
    [
        pytest.param(lie(0, 1, -1000), ("clerical", "f"), id="a negative count"),
        pytest.param(lie(0, 1, 2**62), ("clerical", "f"), id="a huge count"),
        pytest.param(lie(5, 1, 50), ("director", "m"), id="a count without a flag"),
        pytest.param(lie(SMALL, 1, -1), ("director", "f"), id="fewer rows than flags"),
        pytest.param(lie(1, 2, -(2**40)), ("clerical", "m"), id="a negative sum"),
        pytest.param(lie(1, 4, 2**62), ("clerical", "m"), id="a huge square"),
        pytest.param(lie(1, 4, -(10**6)), ("clerical", "m"), id="a negative variance"),
        pytest.param(lie(1, 5, 10**6), ("clerical", "m"), id="a correlation above 1"),
    ],
)
def test_a_lie_closes_its_group_and_costs_the_others_nothing(change, group):
    this = Round()
    this.lie(change)
    with pytest.warns(UserWarning, match="totals are not possible"):
        report = this.report
    assert "not possible" in report.closed[group]
    assert report.rows == [r for r in finished().report.rows if (r["job"], r["sex"]) != group]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda t: t.survey.next(t.second, []), "second request, whose approvals go to survey.rep"),
        (
            lambda t: t.survey.report(t.first, []),
            "first request, whose approvals go to survey.next",
        ),
        (lambda t: Round().survey.next(t.first, []), "another survey"),
        (lambda t: t.survey.next(t.survey, []), "expected a survey's request, not <survey 'Pay"),
        (lambda t: t.survey.next(t.first, t.answers), "not <survey answer of 'Acme', receipt "),
        (lambda t: t.survey.report(t.second, [], t.answers[1:]), "'Acme' that is not among"),
        (lambda t: t.tr.combine(t.first, []), "not <survey request 1 of 2 for 'Pay survey', 3 ans"),
        (lambda t: t.tr.approve(board(1)[1][0], t.first, t.answers), "another setup"),
    ],
    ids=range(8),
)
def test_objects_in_the_wrong_place_are_refused(call, message):
    with pytest.raises(pfe.MismatchError, match=message):
        call(finished())


def test_parties_may_use_different_backends():
    this = Round()
    tr = pfe.scheme("trustees", "portable")
    tr.enrol(this.shares[3], approved=[])
    approval = tr.approve(this.shares[3], this.first, this.survey.collect(this.answers))
    survey = pfe.loads(pfe.dumps(this.survey), backend="portable")
    assert survey.next(this.first, [approval, *this.first_approvals[1:]])._opened == (0, 1, 2, 3)
