"""`pfe trustees`, between parties who share only files."""

import dataclasses
import io
import json
import re
import shlex
import shutil
import stat
from pathlib import Path

import pandas as pd
import pytest
from committees import SAMPLE, Board, applicants, versions, with_weights
from numpy.testing import assert_allclose
from sklearn.linear_model import Ridge

import pfe_framework as pfe
from pfe_framework.commands import TableOptions, read_sample
from pfe_schemes.trustees.approvals import Approval
from pfe_schemes.trustees.checks import benchmarks

NAMES = "ann", "bo", "cy"
DEALS = " ".join(f"deal-{name}.pfe" for name in NAMES)
FINISH = f"trustees finish ann.key {DEALS} -o ann.share --committee committee.pfe"
APPROVE = "trustees approve ann.share request.pfe --sample sample.csv -o approval-ann.pfe"
FIRST, SECOND = versions()


@pytest.fixture
def joined(cli):
    for name in NAMES:
        cli(f"trustees join --name {name} -o {name}.key --card card-{name}.pfe")
    pfe.save(FIRST, "model.pfe")
    return cli


def deal_all(cli, rows):
    cli(
        f"trustees charter card-ann.pfe card-bo.pfe card-cy.pfe {rows} --threshold 2 -o charter.pfe"
    )
    for name in NAMES:
        cli(f"trustees deal {name}.key charter.pfe -o deal-{name}.pfe")


def fingerprint(cli):
    return cli(f"trustees fingerprint ann.key {DEALS}").out.strip()


def finish_all(cli):
    told = fingerprint(cli)
    for name in NAMES:
        outputs = f"-o {name}.share --committee committee.pfe --force"
        cli(f"trustees finish {name}.key {DEALS} {outputs} --fingerprint", told)


@pytest.fixture
def dealt(joined):
    deal_all(joined, "--encoder model.pfe --title Loans")
    return joined


@pytest.fixture
def asked(dealt):
    finish_all(dealt)
    SAMPLE.to_csv("sample.csv", index_label="id")
    dealt("trustees request committee.pfe model.pfe -o request.pfe")
    return dealt


@pytest.fixture
def raw(joined):
    """A setup with named columns, and a request for a table of weights."""
    deal_all(joined, "--columns age,dose")
    finish_all(joined)
    Path("weights.csv").write_text("name,dose,age\nrisk,-1,0.5\n")
    joined("trustees request committee.pfe weights.csv --id-column name --scale 2 -o request.pfe")
    return joined


def approve(cli, *names, request="request", more="--sample sample.csv"):
    for name in names:
        output = f"{request.replace('request', 'approval')}-{name}.pfe"
        cli(f"trustees approve {name}.share {request}.pfe {more} --yes -o {output}")


def typing(monkeypatch, answer):
    """Makes the command's standard input a terminal at which this is typed."""

    class Terminal(io.TextIOWrapper):
        def isatty(self):
            return True

    monkeypatch.setattr(io, "TextIOWrapper", Terminal)
    return {"stdin": answer}


def test_owners_and_analysts_use_the_ordinary_commands(asked):
    table = applicants(6, seed=3)[0]
    table.to_csv("rows.csv", index_label="id")
    asked("trustees public committee.pfe -o public.pfe --encoder encoder.pfe")
    asked("encrypt public.pfe rows.csv --encoder encoder.pfe --id-column id -o rows.pfe")
    approve(asked, "ann", "cy")
    asked("trustees combine request.pfe approval-cy.pfe approval-ann.pfe -o keys.pfe")
    scores = pd.read_csv(io.StringIO(asked("decrypt keys.pfe rows.pfe --model model.pfe").out))
    assert_allclose(scores.iloc[:, -1], FIRST.clear_scores(table), atol=FIRST.noise)
    assert stat.S_IMODE(Path("keys.pfe").stat().st_mode) == 0o600


def test_a_table_of_weights_goes_by_the_charters_columns(raw):
    Path("rows.csv").write_text("dose,town,age\n3,York,10\n")
    raw("trustees public committee.pfe -o public.pfe")
    raw("encrypt public.pfe rows.csv -o rows.pfe")
    approve(raw, "ann", "bo", more="--allow-disclosure")
    raw("trustees combine request.pfe approval-ann.pfe approval-bo.pfe -o keys.pfe")
    assert raw("decrypt keys.pfe rows.pfe").out.split() == ["risk", "2.0"]


def test_yes_does_not_allow_raw_weights(raw):
    raw("trustees approve ann.share request.pfe --yes -o a.pfe", fails="pass --allow-disclosure")


def test_approve_shows_raw_weights_and_warns_even_when_quiet(raw):
    line = "trustees approve ann.share request.pfe --yes --allow-disclosure --force -o a.pfe"
    assert "Key 'risk' has the weights: 'age' * 1, 'dose' * -2" in raw(line).err
    assert raw(line, "-q").err.startswith("warning: the request has raw weights")


def test_approve_shows_the_weights_of_what_only_claims_to_be_a_model(asked):
    pfe.save(
        pfe.scheme("trustees").request(pfe.load("committee.pfe"), with_weights(FIRST, times=1000)),
        "hostile.pfe",
    )
    said = asked(APPROVE.replace("request.pfe", "hostile.pfe") + " --allow-disclosure --yes").err
    assert f"has the weights: 'income' * {FIRST.weights[0, 0] * 1000}," in said


def test_the_analyst_and_the_trustee_see_one_hash_of_the_request(asked):
    made = asked("trustees request committee.pfe model.pfe -o request.pfe --force").err
    (shown,) = re.findall(r"Request: ([0-9a-f]{40})\n", made)
    assert shown in asked(f"{APPROVE} --yes").err
    assert shown in asked("inspect approval-ann.pfe").out


def test_approve_says_what_the_key_opens_and_asks(asked, monkeypatch):
    shown = asked(APPROVE, **typing(monkeypatch, b"yes\n")).err
    assert "'ann' (you), 'bo' and 'cy'; any 2 can approve" in shown
    assert re.search(r"for 1 key\. A key opens.*\n.*\nAll keys so far, .*\nDo you approve", shown)


def test_an_answer_of_no_records_nothing(asked, monkeypatch):
    asked(APPROVE, fails="the answer was not yes", **typing(monkeypatch, b"no\n"))
    asked("trustees history ann.share -o history.pfe", fails="no request that 'ann' approved")


def test_without_a_terminal_approve_needs_yes(asked):
    asked(APPROVE, fails="if you approve this request, pass --yes")


def test_a_refusal_names_the_trustee_and_the_file(asked):
    pfe.save(with_weights(FIRST, times=1000), "model.pfe")
    asked("trustees request committee.pfe model.pfe -o request.pfe --force")
    asked(APPROVE, "--yes", fails="request.pfe: 'ann' refuses this request: the weights are so")


def test_a_retrained_model_needs_its_earlier_request_or_a_history(asked):
    approve(asked, "ann")
    pfe.save(SECOND, "second.pfe")
    asked("trustees request committee.pfe second.pfe -o request.pfe --force")
    asked(APPROVE, "--yes", "--force", fails="give the earlier requests with --after")
    asked("trustees history ann.share -o history.pfe")
    again = "trustees request committee.pfe second.pfe --after history.pfe -o request.pfe --force"
    assert "for 1 key, after 1 earlier key" in asked(again).err
    assert "lists 1 earlier key" in asked(APPROVE, "--yes", "--force").err


@pytest.mark.parametrize(
    ("rows", "model", "warning"),
    [
        (f"--length {FIRST.n}", FIRST, "their charter has no encoder"),
        (
            "--encoder model.pfe",
            dataclasses.replace(
                FIRST, disclosure=dataclasses.replace(FIRST.disclosure, candidates=2.0)
            ),
            "discloses too much",
        ),
    ],
    ids=["no encoder", "too much"],
)
def test_request_warns_of_what_trustees_will_refuse(joined, rows, model, warning):
    deal_all(joined, rows)
    finish_all(joined)
    pfe.save(model, "model.pfe")
    assert warning in joined("trustees request committee.pfe model.pfe -o request.pfe -q").err


def test_read_shows_the_weights_and_the_estimate_without_a_share(asked):
    shown = asked("trustees read request.pfe --sample sample.csv").out
    assert "Key 1 has the weights: 'income' * " in shown
    assert "by your own sample of 400 rows" in shown


def test_the_analysts_names_stay_text(raw):
    tr = pfe.scheme("trustees")
    pfe.save(tr.request(pfe.load("committee.pfe"), [0, 0], ids="\x1b[2J"), "request.pfe")
    assert r"Key '\x1b[2J' has the weights: all 0" in raw("trustees read request.pfe").out


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("a.csv", lambda table, path: table.to_csv(path, sep=";", decimal=",", encoding="utf-16")),
        ("a.tsv", lambda table, path: table.iloc[:, ::-1].to_csv(path, sep="\t", index=False)),
        ("a.xlsx", lambda table, path: table.to_excel(path, startrow=2)),
        ("a.parquet", lambda table, path: table.to_parquet(path)),
    ],
)
def test_a_sample_is_read_as_any_table(tmp_path, name, write):
    write(SAMPLE.rename(columns=str.upper), tmp_path / name)
    table = read_sample(tmp_path / name, FIRST.encoder, TableOptions(), quiet=True)
    assert FIRST.encoder.assess(FIRST.weights, table) == FIRST.encoder.assess(FIRST.weights, SAMPLE)


@pytest.mark.parametrize(
    ("sample", "message"),
    [
        pytest.param(SAMPLE[:0], "sample.csv has no rows", id="empty"),
        pytest.param(SAMPLE.drop(columns="loan"), "'loan'", id="lacks a column"),
        pytest.param(SAMPLE.assign(used=SAMPLE.used * 100), "sample.csv: the encoder", id="units"),
    ],
)
def test_a_sample_that_is_refused(asked, sample, message):
    sample.to_csv("sample.csv")
    asked(APPROVE, "--yes", fails=message)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("read request.pfe --sample weights.csv", "no encoder to read a sample with"),
        ("read request.pfe --sheet 1", "can only be used with --sample"),
        ("public committee.pfe -o a.pfe --encoder b.pfe", "its charter has no encoder"),
        ("public committee.pfe -o a.pfe --fingerprint " + "1" * 60, "not the one given"),
        ("charter card-ann.pfe card-bo.pfe -o a.pfe", "give either --encoder, or else"),
        ("charter card-ann.pfe card-ann.pfe -n 1 -o a.pfe", "card-ann.pfe and card-ann.pfe: two"),
        ("charter card-ann.pfe bo.key -n 1 -o a.pfe", "bo.key: it holds a secret key, where a"),
        ("request committee.pfe model.pfe -o a.pfe", "model.pfe: this model needs a charter"),
        ("enrol ann.key request.pfe --yes", "with a share, and not with a secret"),
    ],
)
def test_a_command_that_is_refused(raw, line, message):
    raw(f"trustees {line}", fails=message)


def test_owners_are_not_left_without_the_encoder(asked):
    asked("trustees public committee.pfe -o public.pfe", fails="say where, with --encoder FILE")


def test_a_setup_for_sums_takes_no_request(joined):
    deal_all(joined, "--purpose sums --length 4")
    finish_all(joined)
    assert "these trustees never issue a key" in joined("inspect committee.pfe").out
    assert "request" not in joined("trustees status").out
    joined("trustees request committee.pfe model.pfe -o a.pfe", fails="committee.pfe: this setup's")


@pytest.mark.parametrize("kept", ["bo.key", "bo.share"])
@pytest.mark.parametrize(
    "line",
    [
        "join --name ann -o {} --card new.pfe",
        "join --name ann -o new.pfe --card {}",
        "deal ann.key charter.pfe -o {}",
        f"finish ann.key {DEALS} -o {{}} --committee new.pfe",
        f"finish ann.key {DEALS} -o new.pfe --committee {{}}",
        "public committee.pfe -o new.pfe --encoder {}",
        "approve ann.share request.pfe --yes --allow-disclosure -o {}",
    ],
)
def test_no_command_writes_over_a_secret_or_a_share(raw, line, kept):
    raw(f"trustees {line.format(kept)} --force", fails="cannot be made again")


def test_finish_shows_the_fingerprint_and_asks(dealt, monkeypatch):
    told = fingerprint(dealt)
    dealt(FINISH, fails="give it with --fingerprint")
    assert f"{told}\nHas every other" in dealt(FINISH, **typing(monkeypatch, b"yes\n")).err
    assert pfe.load("ann.share").committee == pfe.load("committee.pfe")


def test_finish_refuses_another_fingerprint(dealt):
    dealt(FINISH, "--fingerprint", fingerprint(dealt)[::-1], fails="and not the one given")


def damage(path):
    data = bytearray(Path(path).read_bytes())
    data[-100] ^= 1
    Path(path).write_bytes(data)


def test_a_damaged_deal_is_named_with_its_file(dealt):
    damage("deal-bo.pfe")
    dealt(FINISH, fails="deal-bo.pfe: the deal of 'bo' cannot be used: the file is damaged")


def test_another_charters_deal_is_named_with_its_file(dealt):
    dealt("trustees charter card-ann.pfe card-bo.pfe card-cy.pfe -n 2 -o other.pfe")
    dealt("trustees deal bo.key other.pfe -o deal-bo.pfe --force")
    dealt(FINISH, fails="deal-bo.pfe: the deal of 'bo' is for another charter")


def test_a_damaged_approval_is_named_and_left_out(asked):
    approve(asked, *NAMES)
    damage("approval-bo.pfe")
    line = "trustees combine request.pfe approval-ann.pfe approval-bo.pfe"
    warning = "warning: approval-bo.pfe: the approval of 'bo' cannot be used"
    assert warning in asked(line, "-o", "a.pfe", fails="Ask 1 of 'bo' and 'cy'").err
    assert warning in asked(line, "approval-cy.pfe", "-o", "a.pfe").err


def approve_wrongly(name):
    wrong = Approval._of(pfe.load(f"{name}.share"), pfe.load("request.pfe"), bytes(64), None)
    pfe.save(wrong, f"approval-{name}.pfe")


def test_a_wrong_approval_is_named_with_its_file(asked):
    approve(asked, "ann", "cy")
    approve_wrongly("bo")
    line = "trustees combine request.pfe approval-ann.pfe approval-bo.pfe"
    fault = "approval-bo.pfe: the approval of 'bo' is signed, but holds a wrong value"
    asked(line, "-o", "a.pfe", fails=f"error: {fault}")
    assert f"warning: {fault}" in asked(line, "approval-cy.pfe", "-o", "a.pfe").err


def test_a_share_with_a_passphrase(dealt, monkeypatch):
    monkeypatch.setenv("PFE_PASSPHRASE", "right")
    dealt(FINISH, "--fingerprint", told := fingerprint(dealt))
    dealt("trustees request committee.pfe model.pfe -o request.pfe")
    approve(dealt, "ann", more="--allow-disclosure")
    monkeypatch.delenv("PFE_PASSPHRASE")
    dealt("trustees history ann.share -o history.pfe", fails="a passphrase is needed")
    assert re.search(
        rf"'ann'\nfingerprint +{told}\npassphrase +yes", dealt("inspect ann.share").out
    )
    assert "is approved by 'ann'" in dealt("trustees status").out


def test_a_share_on_another_machine_needs_enrolling_with_its_past(asked, monkeypatch, ledger):
    approve(asked, "ann")
    monkeypatch.setenv("PFE_LEDGER", f"{ledger}-new")
    asked(APPROVE, "--yes", "--force", fails="does not know the share of 'ann'")
    refused = asked("trustees enrol ann.share", fails="if you accept that, pass --yes")
    assert "you have approved none" in refused.err
    assert "only what is in 1 request" in asked("trustees enrol ann.share request.pfe --yes").err
    asked("trustees history ann.share -o history.pfe")
    assert (pfe.load("history.pfe").weights == FIRST.weights).all()


def test_a_secret_on_another_machine_needs_enrolling(dealt, monkeypatch, ledger):
    told = fingerprint(dealt)
    monkeypatch.setenv("PFE_LEDGER", f"{ledger}-new")
    dealt(FINISH, "--fingerprint", told, fails="does not know the secret of 'ann'")
    assert "Never finish a charter" in dealt("trustees enrol ann.key --yes").err
    assert fingerprint(dealt) == told


@pytest.mark.parametrize("file", ["charter.pfe", "deal-bo.pfe", "ann.share", "request.pfe"])
def test_inspect_says_who_must_collude(asked, file):
    shown = asked(f"inspect {file}").out
    assert "2 together can rebuild the master key" in shown
    assert "hold while every trustee is honest" in shown


def test_inspect_counts_the_dishonest_and_the_unnamed_columns(cli):
    x = pd.DataFrame(applicants(300)[0].used.to_numpy().reshape(20, 15))
    model = pfe.LinearModel.from_sklearn(Ridge().fit(x, x.sum(axis=1)), x)
    pfe.save(Board(7, encoder=model.encoder).charter, "charter.pfe")
    shown = cli("inspect charter.pfe").out
    assert "at most 2 trustees are dishonest" in shown
    assert "15 columns, through the encoder" in shown


# pfe trustees status.


def status(cli, *folders):
    return cli("trustees status", *folders).out


def suggested(cli):
    """The first command that status gives and that is not about a further request."""
    found = re.search(r"pfe (trustees (?:charter|deal|finish|approve|combine) .*)", status(cli))
    return found and shlex.split(found[1].replace("ENCODER", "model.pfe").replace("TABLE", "s.csv"))


def test_following_status_leads_from_the_cards_to_the_keys(joined, monkeypatch):
    SAMPLE.to_csv("s.csv")
    steps, yes = [], typing(monkeypatch, b"yes\n")
    for _ in range(20):
        words = suggested(joined)
        if words is None and "request" not in steps:
            words = ["trustees", "request", "committee-bo.pfe", "model.pfe", "-o", "request.pfe"]
        if words is None:
            break
        joined("", *words, **yes)
        steps.append(words[1])
    assert steps == [
        "charter",
        *["deal"] * 3,
        *["finish"] * 3,
        "request",
        *["approve"] * 3,
        "combine",
    ]
    assert "Request request.pfe is complete, in keys-request.pfe." in status(joined)


def test_status_of_an_empty_folder(cli):
    assert "There is no card or charter yet.\n" in status(cli)


def test_status_names_the_missing_deals(dealt):
    Path("deal-ann.pfe").unlink()
    Path("deal-cy.pfe").unlink()
    assert "Still owed: a deal from 'ann' and 'cy'." in status(dealt)


def test_status_names_a_dealer_who_cheats(dealt):
    deal = pfe.load("deal-bo.pfe")
    wrong = dataclasses.replace(deal, _A=2 * deal._A)._signed_by(pfe.load("bo.key"))
    pfe.save(wrong, "deal-bo.pfe")
    assert "deal-bo.pfe: 'bo' has not proved" in status(dealt)


def test_status_warns_of_a_damaged_file_and_asks_for_it_again(dealt):
    damage("deal-bo.pfe")
    Path("deal-cy.pfe").write_bytes(Path("deal-cy.pfe").read_bytes()[:-1])
    Path("notes.txt").write_text("no warning")
    done = dealt("trustees status")
    assert [line.split(":")[1] for line in done.err.splitlines()] == [
        " deal-bo.pfe",
        " deal-cy.pfe",
    ]
    assert "Still owed: a deal from 'bo' and 'cy'." in done.out


def test_status_counts_copies_once_across_folders(asked):
    approve(asked, "ann")
    Path("post").mkdir()
    shutil.copy("approval-ann.pfe", "post/copy.bin")
    shown = status(asked, ".", "post")
    assert "is approved by 'ann'.\n    Still owed: an approval from 1 of 'bo' and 'cy'." in shown


def test_status_leaves_out_a_wrong_approval(asked):
    approve(asked, "ann")
    approve_wrongly("bo")
    shown = status(asked)
    assert "Left out: approval-bo.pfe: the approval of 'bo' is signed, but holds a wrong" in shown
    assert "Still owed: an approval from 1 of 'bo' and 'cy'." in shown


def test_status_puts_the_next_request_after_the_last_that_anyone_approved(asked):
    approve(asked, "ann")
    pfe.save(SECOND, "second.pfe")
    asked("trustees request committee.pfe second.pfe --after request.pfe -o request-2.pfe")
    assert "MODEL --after request.pfe -o" in status(asked)
    approve(asked, "bo", request="request-2")
    assert "MODEL --after request-2.pfe -o" in status(asked)
    assert "who has approved request-2.pfe will refuse this earlier request" in status(asked)


@pytest.mark.parametrize(
    ("removed", "line"),
    [
        ("request.pfe", "approval-ann.pfe, the approval of 'ann', is for a request that is not"),
        ("request.pfe committee.pfe", "Every trustee has finished, but the committee's file"),
        (f"request.pfe committee.pfe charter.pfe {DEALS}", "a share here, but no committee"),
    ],
    ids=["the request", "the committee", "all that is public"],
)
def test_status_says_what_is_not_here(asked, removed, line):
    approve(asked, "ann")
    for name in removed.split():
        Path(name).unlink()
    assert line in status(asked)


def test_status_warns_of_two_committees_for_one_charter(asked):
    committee = pfe.load("committee.pfe")
    pfe.save(dataclasses.replace(committee, _B=2 * committee._B), "other.pfe")
    assert "This charter has several committees" in status(asked)


def test_status_quotes_names_for_the_shell_and_the_terminal(cli):
    tr = pfe.scheme("trustees")
    secrets = [tr.join(name) for name in ("../a; rm $x", "bo")]
    pfe.save(tr.charter([secret.card for secret in secrets], n=1), "-c $(x)\x1b.pfe")
    assert r"deal secret.pfe './-c $(x)\x1b.pfe' -o deal-..-a-rm-x.pfe" in status(cli)


@pytest.mark.slow
@pytest.mark.parametrize("has_sklearn", [True, False])
def test_the_benchmark_has_five_trustees_and_1000_columns(cli, monkeypatch, has_sklearn):
    if not has_sklearn:
        monkeypatch.setattr(benchmarks, "find_spec", lambda name: None)
    figures = json.loads(cli("bench --scheme trustees --seconds 0 --no-peers --json -").out)
    approval = "approve one model" if has_sklearn else "approve raw weights"
    found = [figure["operation"] for figure in figures["figures"] if figure["n"] == 1000]
    assert found == ["deal and finish", approval, "combine"]
