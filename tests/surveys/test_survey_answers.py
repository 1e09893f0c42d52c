"""Answers: their proofs, their receipts, and how copies, corrections and strays are sorted out."""

from dataclasses import replace

import pytest
from pay_surveys import Round, finished, staff, survey_of, toml

import pfe_framework as pfe
from pfe_schemes.surveys import survey as survey_module
from pfe_schemes.surveys.sheets import read_rows

G = pfe.group()


def ciphertext(this, answer):
    return G.decode("g1", answer._body[: 48 * this.survey._cipher.folding.points])


def crafted(this, *, flags=(1, 1, 1, 1, 1, 0), claimed=None, shift=None):
    """Cato's answer, with an honest prover's proofs for a ciphertext that `shift` has changed."""
    cipher, cells, rng = this.survey._cipher, this.cells(), pfe.SeededRng(b"r")
    cells[:, 0] = flags
    made = replace(this.answers[2], _body=cipher.encrypt(cells, "Cato", rng))
    r, points = G.random(pfe.SeededRng(b"r"), cipher.folding.rows), ciphertext(this, made)
    if shift:
        points = G.join(*shift(*cipher.folding.split(points)))
    f = G.scalars(list(claimed or flags))
    return replace(made, _body=cipher.prove(points, r, f, "Cato", pfe.SystemRng()))


def cancelling(this):
    """With this, the sum would be Acme's answer and Cato's own."""
    c, d, e = this.survey._cipher.folding.split(ciphertext(this, this.answers[1]))
    return crafted(this, shift=lambda C, D, E: (C - c, D - d, E - e))


def replayed(this):
    old = Round().answers[2]
    return replace(old, _survey=this.survey._id, round=this.survey.round)


def with_point_moved(this, at):
    body = this.answers[2]._body
    point = G.encode(G.decode("g1", body[48 * at : 48 * at + 48]) + G.generator("g1"))
    return replace(this.answers[2], _body=body[: 48 * at] + point + body[48 * at + 48 :])


def one_at(length, at):
    return G.lift("g1", [int(place == at) for place in range(length)])


FORGED = {
    "it cancels another": cancelling,
    "it is replayed from another round": replayed,
    "it is another's under a new name": lambda this: replace(this.answers[0], name="Cato"),
    "a flag of 2": lambda this: crafted(this, flags=(2, 1, 1, 1, 1, 0)),
    "a flag of 2, proved as 1": lambda this: crafted(this, flags=[2] + [1] * 5, claimed=[1] * 6),
    "a flag of -1, proved as 0": lambda this: crafted(this, flags=[-1] * 6, claimed=[0] * 6),
    "flags of 2 and 0, whose errors cancel": lambda this: crafted(
        this, flags=(2, 0, 1, 1, 1, 1), claimed=[1] * 6
    ),
    "a C with another r": lambda this: crafted(
        this, shift=lambda C, D, E: (C + one_at(6, 5), D, E)
    ),
    "a D with another r": lambda this: crafted(
        this, shift=lambda C, D, E: (C, D + one_at(6, 0), E)
    ),
    "two Ds whose errors cancel": lambda this: crafted(
        this, shift=lambda C, D, E: (C, D + one_at(6, 0) - one_at(6, 1), E)
    ),
    "a sum that was changed on its way": lambda this: with_point_moved(this, 2 * 6 + 2),
}


def test_the_crafted_answers_are_good_but_for_their_change():
    assert finished().survey.check(crafted(finished())) is None


@pytest.mark.parametrize("case", FORGED)
def test_the_analyst_refuses_a_forged_answer_and_names_it(case):
    this = finished()
    with pytest.raises(pfe.MismatchError, match=r"^the answer of 'Cato' fails its proofs\."):
        this.survey.request([*this.answers[:2], FORGED[case](this)])


@pytest.mark.parametrize("case", FORGED)
def test_a_trustee_refuses_a_forged_answer_and_names_it(case):
    this = Round()
    answers = [*this.answers[:2], FORGED[case](this)]
    with pytest.raises(pfe.MismatchError, match="'Cato' fails its proofs"):
        this.approve(this.unchecked(answers), answers=answers)


def test_the_proofs_cover_every_point_and_every_scalar():
    this, cipher = finished(), finished().survey._cipher
    body = this.answers[2]._body
    changed = [with_point_moved(this, at)._body for at in range(cipher._point_bytes // 48)]
    for end in range(cipher._point_bytes + 32, len(body) + 1, 32):
        changed.append(body[: end - 1] + bytes([body[end - 1] ^ 1]) + body[end:])
    assert len(changed) == 2 * 6 + 42 + 2 + 4 * 6 + 1 + 3 * 6
    assert all(cipher.checked(one, "Cato") is None for one in changed)


@pytest.mark.parametrize(
    "change",
    [
        pytest.param(lambda body: body[:-32], id="short"),
        pytest.param(lambda body: body + bytes(32), id="long"),
        pytest.param(lambda body: b"\x80" + bytes(47) + body[48:], id="outside the subgroup"),
        pytest.param(lambda body: body[:-32] + b"\xff" * 32, id="a scalar past the order"),
    ],
)
def test_a_malformed_body_is_refused(change):
    answer = finished().answers[0]
    with pytest.raises(pfe.MismatchError, match="'Acme' fails its proofs"):
        finished().survey.check(replace(answer, _body=change(answer._body)))


def test_many_culprits_are_named_up_to_ten():
    names = [f"firm {letter}" for letter in "abcdefghijkm"]
    survey = survey_of(toml(names=names))
    answer = survey.answer(staff(0), name=names[0])
    with pytest.raises(pfe.MismatchError, match=r"^[^;]*'firm b'.*'firm k' fails[^;]*; and 1 more"):
        survey.request([replace(answer, name=name) for name in names])


@pytest.mark.parametrize(
    ("made", "message"),
    [
        (lambda this: Round().answers[2], "'Cato' is for 'Pay survey', round 'round "),
        (lambda this: replace(this.answers[2], _survey=bytes(32)), "another version of 'Pay"),
        (lambda this: replace(this.answers[2], name="Eve"), "that the survey has not"),
        (lambda this: replace(this.answers[2], round="other"), "that the survey has not"),
    ],
    ids=["another round", "other terms", "not invited", "a false header"],
)
def test_an_answer_that_does_not_belong_is_refused(made, message):
    this = finished()
    with pytest.raises(pfe.MismatchError, match=message):
        this.survey.request([*this.answers[:2], made(this)])


def test_each_answer_has_fresh_randomness_in_each_row():
    this = finished()
    answers = [this.survey.answer(staff(0), name="Acme") for _ in range(2)]
    Cs = {answer._body[48 * row : 48 * row + 48] for answer in answers for row in range(6)}
    assert len(Cs) == 12
    assert answers[0].receipt != answers[1].receipt


def test_an_answers_size_says_nothing_of_its_table():
    tables = staff(0)[:0], staff(0, 500)
    assert len({len(pfe.dumps(finished().survey.answer(t, name="Acme"))) for t in tables}) == 1


def test_a_name_may_come_in_another_case():
    assert finished().survey.answer(staff(0), name=" ACME").name == "Acme"


@pytest.mark.parametrize(("name", "message"), [("Akme", "Did you mean 'Acme'"), (1, "is text")])
def test_only_the_invited_can_answer(name, message):
    with pytest.raises(pfe.InputError, match=message):
        finished().survey.answer(staff(0), name=name)


def test_what_the_reader_left_out_is_a_warning(monkeypatch):
    rows = read_rows(finished().survey.questions, staff(0))._replace(notes=["row 9 is a total"])
    monkeypatch.setattr(survey_module, "read_rows", lambda *_, **__: rows)
    with pytest.warns(UserWarning, match="row 9 is a total"):
        finished().survey.answer(staff(0), name="Acme")


def test_order_and_copies_do_not_change_the_request():
    this = finished()
    assert this.survey.request(iter(this.answers[::-1] * 2)) == this.first


def test_too_few_answers_are_refused():
    with pytest.raises(pfe.PolicyError, match="from 3 contributors, and has 2"):
        finished().survey.request(finished().answers[:2] * 2)


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "answers").mkdir()
    for answer in finished().answers:
        pfe.save(answer, folder / f"{answer.name}.pfe")
    return folder


def test_a_folder_may_hold_other_files(folder):
    pfe.save(finished().survey, folder / "survey.pfe")
    pfe.save(Round().answers[0], folder / "last year.pfe")
    (folder / "notes.txt").write_text("call Dune")
    (folder / "._Acme.pfe").write_text("what a Mac leaves")
    (folder / "old").mkdir()
    assert finished().survey.request(str(folder)) == finished().first


def test_a_damaged_answer_in_a_folder_is_not_passed_over(folder):
    (folder / "Dune.pfe").write_bytes((folder / "Acme.pfe").read_bytes()[:-1])
    with pytest.raises(pfe.MismatchError, match=r"Dune\.pfe: the file is cut short"):
        finished().survey.request(folder)


def test_a_named_file_must_be_an_answer(folder):
    pfe.save(finished().survey, folder / "survey.pfe")
    with pytest.raises(pfe.MismatchError, match=r"survey\.pfe: it holds no answer"):
        finished().survey.request(folder.iterdir())


def test_a_mistyped_path_is_an_error(folder):
    with pytest.raises(FileNotFoundError):
        finished().survey.collect([folder, folder / "Dnue.pfe"])


def test_a_file_that_is_swapped_after_it_was_collected_is_refused(folder):
    survey = finished().survey
    inbox = survey.collect(folder)
    pfe.save(survey.answer(staff(9), name="Acme"), folder / "Acme.pfe")
    with pytest.raises(pfe.MismatchError, match="changed while it was being read"):
        survey.request(inbox)


def test_two_answers_of_one_name_are_refused_with_their_receipts(folder):
    correction = finished().survey.answer(staff(9), name="Acme")
    pfe.save(correction, folder / "new.pfe")
    with pytest.raises(
        pfe.MismatchError, match=f"'Acme' has 2 .*new.pfe: receipt {correction.receipt}"
    ):
        finished().survey.request(folder)


def test_the_last_receipt_chooses_the_correction(folder):
    this = finished()
    correction = this.survey.answer(staff(9), name="Acme")
    pfe.save(correction, folder / "new.pfe")
    lines = [f"{answer.name}: {answer.receipt}\n" for answer in this.answers]
    text = "\ufeff" + "".join(lines) + f"\nacme:{correction.receipt.upper().replace(' ', '-')}"
    request = this.survey.request(this.survey.collect(folder, receipts=text))
    assert request.receipts == this.first.receipts | {"Acme": correction.receipt}


def test_a_receipt_without_its_answer_is_refused(folder):
    survey, receipts = finished().survey, finished().first.receipts | {"Dune": "0" * 40}
    with pytest.raises(pfe.MismatchError, match="matches the receipt of 'Dune'"):
        survey.request(survey.collect(folder, receipts=receipts))


@pytest.mark.parametrize(
    ("answers", "receipts", "message"),
    [
        ([], "Acme: 12345", "line 1 of the receipts needs"),
        ([], f"Eve: {'0' * 40}", "does not invite 'Eve'"),
        ([], ["Acme"], "receipts are a dict"),
        (3, None, "as a list, or as a folder's path, not int"),
        ([b"bytes"], None, r"answers\[0\] must be an answer"),
    ],
)
def test_bad_arguments_of_collect(answers, receipts, message):
    with pytest.raises(pfe.InputError, match=message):
        finished().survey.collect(answers, receipts=receipts)


def test_answers_that_were_collected_for_another_survey_are_refused():
    with pytest.raises(pfe.MismatchError, match="collected for another survey"):
        finished().survey.request(Round().survey.collect([]))
