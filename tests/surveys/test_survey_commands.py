"""`pfe survey`, and what `pfe inspect`, `pfe demo` and `pfe bench` do for surveys."""

import io
import json
import os
import re
import shlex
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
from pay_surveys import Round, board, committee, finished, rounded, staff, survey_of, toml

import pfe_framework as pfe


def save(**objects):
    for name, obj in objects.items():
        pfe.save(obj, f"{name}.pfe")


@pytest.fixture
def this(cli):
    """A round whose survey, answers and enrolled shares lie in the folder."""
    made = finished()
    Path("answers").mkdir()
    save(survey=made.survey, **{f"answers/{answer.name}": answer for answer in made.answers})
    for share in made.shares:
        pfe.scheme("trustees").enrol(share, approved=[])
        save(**{f"share-{share.name}": share})
    return made


@pytest.fixture
def approved(this):
    save(first=this.first, second=this.second)
    save(**{f"first-{one.name}": one for one in this.first_approvals})
    save(**{f"second-{one.name}": one for one in this.second_approvals})
    return this


SECOND = "second.pfe second-bo.pfe second-cy.pfe second-di.pfe"


def status(cli):
    return cli("survey status").out


def test_following_status_leads_from_the_committee_to_the_report(cli):
    Path("pay.toml").write_text(toml(names=["Acme", "Borealis", "Cato & Co"]))
    save(committee=committee())
    for share in board(8)[1]:
        save(**{share.name: share})
        cli(f"trustees enrol {share.name}.pfe --yes")
    steps, tables = [], {"Acme": staff(0), "Borealis": staff(1), "Cato & Co": staff(2)}
    while "report" not in steps:
        said = status(cli)
        line = re.findall(r"pfe (survey .*)", said)[0]
        if "TABLE" in line:
            name = re.search("an answer from '(.*?)'", said)[1]
            tables[name].to_csv("staff.csv", index=False)
            line = line.replace("TABLE", "staff.csv").replace("NAME", shlex.quote(name))
        words = shlex.split(line.replace("TOML", "pay.toml").replace("OWN-ANSWERS", ". --yes"))
        out = cli("", *words).out
        steps.append(words[1])
    approving = ["approve"] * 3
    assert steps == ["new", *["answer"] * 3, "request", *approving, "next", *approving, "report"]
    pay = rounded(tables.values()).query("job == 'clerical' and sex == 'f'").pay
    assert re.search(rf"clerical +f +{len(pay)} +3 +{pay.mean():,.0f} +{pay.std():,.0f} ", out)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_new_reads_what_editors_write(cli, encoding):
    Path("pay.toml").write_text(text := toml('organiser = "Guilde d\u2019été"'), encoding)
    save(committee=committee())
    assert "Organiser: 'Guilde" in cli("survey new pay.toml committee.pfe -o survey.pfe").err
    assert pfe.load("survey.pfe") == survey_of(text)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"title = 'caf\xe9'", "pay.toml: it is not text in UTF-8"),
        (bytes(5 << 20), "is it the right file"),
        (b"titel = 'x'", "pay.toml: the survey has the unknown key 'titel'. Did you mean 'title'"),
    ],
)
def test_new_refuses_a_bad_file(cli, data, message):
    Path("pay.toml").write_bytes(data)
    save(committee=committee())
    cli("survey new pay.toml committee.pfe -o survey.pfe", fails=message)


@pytest.fixture
def table(this):
    staff(5).to_csv("staff.csv", index=False)
    return "survey answer survey.pfe staff.csv --name dune"


def test_answer_prints_the_line_that_trustees_need(cli, this, table):
    done = cli(f"{table} -o Dune.pfe --fingerprint", this.survey.fingerprint)
    assert done.out == f"Dune: {pfe.load('Dune.pfe').receipt}\n"
    assert "sums up 40 rows, in 5 of 6 groups" in done.err


def test_answer_keeps_its_receipt_out_of_a_piped_file(python, table):
    done = python("-m", "pfe_framework", *table.split(), "-o", "-", "-q", text=False)
    assert done.stderr.decode() == f"Dune: {pfe.loads(done.stdout).receipt}\n"


def test_answer_refuses_another_fingerprint(cli, table):
    cli(f"{table} -o Dune.pfe --fingerprint", committee().fingerprint, fails="do not answer it")


def test_answer_does_not_replace_its_table(cli, table):
    cli(f"{table} -o staff.csv --force", fails="is also an input")


@pytest.mark.parametrize("line", ["request survey.pfe", "approve share-ann.pfe first.pfe --yes"])
def test_no_output_replaces_an_answer_in_a_folder(cli, approved, line):
    cli(f"survey {line} answers -o answers/Acme.pfe --force", fails="is also an input")
    assert pfe.load("answers/Acme.pfe") == approved.answers[0]


def test_request_warns_of_an_answer_to_another_round(cli, this):
    save(**{"answers/old": Round().answers[0]})
    done = cli("survey request survey.pfe answers -o first.pfe -q")
    assert "warning: answers/old.pfe: the answer of 'Acme' is for 'Pay survey', round" in done.err
    assert pfe.load("first.pfe") == this.first


def test_request_reads_an_answer_from_a_pipe(cli, this):
    reading, writing = os.pipe()
    os.write(writing, pfe.dumps(this.answers[2]))
    os.close(writing)
    cli(f"survey request survey.pfe answers/Acme.pfe answers/Borealis.pfe /dev/fd/{reading} -o 1")
    os.close(reading)
    assert pfe.load("1") == this.first


def test_a_trustee_approves_with_the_lines_of_receipts(cli, approved):
    Path("receipts.txt").write_text(cli("survey receipts survey.pfe answers").out)
    cli("survey approve share-di.pfe first.pfe answers --receipts receipts.txt -o di.pfe --yes")
    cli("survey next first.pfe first-ann.pfe first-bo.pfe di.pfe -o again.pfe")
    assert pfe.load("again.pfe")._tag == approved.second._tag


def test_a_trustee_refuses_an_answer_that_has_no_receipt(cli, approved):
    receipts = cli("survey receipts survey.pfe answers").out.split("\n", 1)[1]
    line = "survey approve share-di.pfe first.pfe answers --receipts - -o di.pfe --yes"
    cli(line, stdin=receipts.encode(), fails="an answer of 'Acme' that is not among these")


def test_approve_records_nothing_unless_the_trustee_agrees(cli, approved, monkeypatch):
    class Terminal(io.TextIOWrapper):
        def isatty(self):
            return True

    monkeypatch.setattr(io, "TextIOWrapper", Terminal)
    line = "survey approve share-di.pfe first.pfe answers -o di.pfe"
    assert "Without: 'Dune'" in cli(line, stdin=b"no\n", fails="was not yes").err
    save(**{"answers/Dune": approved.survey.answer(staff(3), name="Dune")})
    cli("survey request survey.pfe answers -o first.pfe --force")
    assert "Answers: 4 of 4" in cli(line, stdin=b"yes\n").err


def test_enrol_takes_a_surveys_request(cli, approved):
    cli("trustees enrol share-di.pfe second.pfe --yes")
    save(**{"answers/Dune": approved.survey.answer(staff(3), name="Dune")})
    cli("survey request survey.pfe answers -o late.pfe")
    cli("survey approve share-di.pfe late.pfe answers -o di.pfe --yes", fails="another set")


def test_next_warns_if_no_group_is_large(cli):
    small = Round([staff(at, 3) for at in range(3)])
    save(first=small.first, **{one.name: one for one in small.first_approvals})
    assert "no group is large" in cli("survey next first.pfe ann.pfe bo.pfe cy.pfe -o 2 -q").err


def test_report_prints_and_saves(cli, approved):
    done = cli(f"survey report {SECOND} -o r.csv -o r.parquet -o r.html")
    assert done.out == f"{approved.report}\n"
    for table in pd.read_csv("r.csv"), pd.read_parquet("r.parquet"):
        pd.testing.assert_frame_equal(table, approved.report.table)
    assert "<circle" in Path("r.html").read_text("utf-8")


def test_report_leaves_out_a_damaged_approval_and_one_for_the_first_request(cli, approved):
    Path("cut.pfe").write_bytes(Path("first-bo.pfe").read_bytes()[:-1])
    warnings = cli(f"survey report {SECOND} cut.pfe first-ann.pfe -q").err
    assert "cut.pfe: the file is cut short" in warnings
    assert "first-ann.pfe: the approval of 'ann' is for another request" in warnings


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (f"survey report {SECOND} -o r.csv -o r.xlsx", "not as r.xlsx"),
        (f"survey report {SECOND} -o r.csv -o missing/r.html", "missing"),
        ("survey report second.pfe second-bo.pfe", "needs 3 good approvals, and has 1"),
        ("survey report first.pfe first-bo.pfe", "whose approvals go to pfe survey next"),
        ("survey next second.pfe second-bo.pfe -o 3", "whose approvals go to pfe survey report"),
        ("survey request first.pfe answers -o 3", "where a survey is needed"),
        ("trustees approve share-ann.pfe first.pfe -o 3 --yes", "is a file of survey"),
        ("survey approve share-ann.pfe first.pfe answers -o 3", "pass --yes"),
        (f"survey regress {SECOND} --measure pay --on tenur", "Did you mean 'tenure'"),
    ],
)
def test_a_mistake_writes_nothing(cli, approved, line, message):
    cli(line, fails=message)


def test_regress_prints_coefficients_and_errors(cli, approved):
    fit = approved.report.regress("pay", on=["tenure", "sex"])
    lines = cli(f"survey regress {SECOND} --measure pay --on tenure --on sex").out.splitlines()
    name, *figures = lines[3].split()
    expected = [fit.coefficients["sex=m"], fit.standard_errors["sex=m"]]
    assert (name, list(map(float, figures))) == ("sex=m", pytest.approx(expected, 1e-5))
    assert lines[-1].endswith("sex against 'f'")


def test_status_of_an_empty_folder(cli):
    assert "It needs trustees with a charter for sums" in status(cli)


def test_status_lets_the_analyst_go_on_without_a_silent_contributor(cli, this):
    said = status(cli)
    assert "Still owed: an answer from 'Dune'" in said
    assert "pfe survey request survey.pfe answers -o first.pfe" in said


def test_status_suggests_no_name_that_is_taken(cli, this):
    Path("first.pfe").write_text("of last year")
    done = cli("survey status")
    assert "-o first2.pfe" in done.out
    assert "warning: first.pfe: this is not a pfe file" in done.err


@pytest.mark.parametrize(
    ("name", "message"),
    [("Dune", "new.pfe: the answer of 'Dune' fails its proofs"), ("Acme", "'Acme' has 2 answers")],
)
def test_status_says_what_holds_up_the_request(cli, this, name, message):
    save(new=replace(this.answers[1], name=name))
    said = status(cli)
    assert message in said
    assert "pfe survey request" not in said


def test_status_tells_of_a_late_answer_and_of_two_sets(cli, approved):
    save(**{"answers/Dune": approved.survey.answer(staff(3), name="Dune")})
    cli("survey request survey.pfe answers -o late.pfe")
    said = status(cli)
    assert "It leaves out an answer here, from 'Dune'" in said
    assert "each trustee approves only one set" in said


def test_status_names_the_file_that_a_request_does_not_count(cli, approved):
    save(**{"answers/other": approved.survey.answer(staff(9), name="Cato")})
    assert "Not counted: answers/other.pfe\n" in status(cli)


@pytest.mark.parametrize(
    ("count", "message"),
    [
        (1, "Still owed: an approval from 3 of 'bo', 'cy' and 'di'."),
        (2, "It cannot be finished: 'ann' and 'bo' approved other answers."),
    ],
)
def test_status_asks_no_trustee_to_approve_a_second_set(cli, this, count, message):
    late = this.survey.request([*this.answers, this.survey.answer(staff(3), name="Dune")])
    save(first=this.first, late=late)
    save(**{f"first-{one.name}": one for one in this.first_approvals[:count]})
    said = status(cli)
    assert message in said
    assert "share-ann.pfe late.pfe" not in said


def test_status_tells_of_answers_without_their_survey(cli, this):
    Path("survey.pfe").unlink()
    assert "for a survey that is not here: answers/Acme.pfe" in status(cli)


def test_the_trustees_status_points_to_that_of_surveys(cli, approved):
    save(committee=committee())
    assert cli("trustees status").out.endswith("For its surveys, run: pfe survey status\n")


def test_inspect_shows_the_terms_the_receipts_and_the_fingerprint(cli, approved):
    survey, answer = approved.survey, approved.answers[0]
    shown = [cli(f"inspect {name}.pfe").out for name in ("survey", "answers/Acme", "second")]
    assert all(survey.fingerprint in text for text in shown)
    assert "'pay' ('dollars a year'), from 10000 to 1000000" in shown[0]
    assert answer.receipt in shown[1]
    assert f"{answer.receipt}, from 'Acme'" in shown[2]


def test_no_control_character_reaches_the_terminal(cli, this):
    save(**{"answers/\x1b[2J": replace(this.answers[0], title="\x1b[2J", _survey=bytes(32))})
    for line in (
        "survey status",
        "survey receipts survey.pfe answers",
        "inspect answers/\x1b[2J.pfe",
    ):
        done = cli(line)
        assert "\\x1b[2J" in done.out + done.err
        assert "\x1b" not in done.out + done.err


def test_the_demo_runs_a_round_and_credits_its_data(cli, ledger):
    out = cli("demo --survey").out
    assert "Closed (too few rows): 'under 25 / 2'" in out
    assert "Efron" in out
    assert not ledger.exists()


def test_the_demo_reports_a_wrong_figure(cli, monkeypatch):
    monkeypatch.setattr(pfe.SurveyReport, "_figures", lambda *_: [1.0] * 5)
    cli("demo --survey -q", fails="differ from the clear ones")


@pytest.mark.slow
def test_the_benchmark_takes_the_batch_as_the_number_of_contributors(cli):
    done = cli("bench --scheme trustees --batch 13 --seconds 0 --no-peers --json -")
    operations = [figure["operation"] for figure in json.loads(done.out)["figures"]]
    expected = {"answer a survey, 200 rows", "approve 13 answers", "report on 13 answers"}
    assert expected <= set(operations)
