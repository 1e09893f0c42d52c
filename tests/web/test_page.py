"""The page, as a contributor uses it: opened from a file, with no network."""

import http.server
import json
import threading

import numpy as np
import pandas as pd
import pytest

import pfe_framework as pfe
from pfe_schemes.surveys.page import filled_page, page_data
from surveys.page_surveys import TOML, shares, survey_of
from surveys.sheet_cases import book

NAMES = ["job", "sex", "pay", "tenure"]
ROW = ["clerical", "f", 52000, 3]
SMALL = b"job,sex,pay,tenure\nclerical,f,52000,3\nclerical,f,41049,4\nmanager,m,90000,20\n"


def staff(seed, rows=60):
    chance = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "job": chance.choice(["clerical", "technical"], rows),
            "sex": chance.choice(["f", "m"], rows),
            "pay": chance.integers(20_000, 150_000, rows),
            "tenure": chance.integers(0, 40, rows),
        }
    )


def choose(page, data, name="staff.csv"):
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Choose a file").click()
    chooser.value.set_files({"name": name, "mimeType": "text/plain", "buffer": data})


def drop(page, *texts):
    files = page.evaluate_handle(
        """(texts) => {
            const transfer = new DataTransfer();
            for (const text of texts) transfer.items.add(new File([text], "dropped.csv"));
            return transfer;
        }""",
        list(texts),
    )
    page.dispatch_event("h1", "drop", {"dataTransfer": files})


def shown(page, selector):
    page.locator(selector).wait_for()
    return page.locator(selector).inner_text()


def lock(page, name="Acme"):
    page.get_by_label("Whom are you answering for?").select_option(label=name)
    page.get_by_role("button", name="Lock these totals").click()


def saved(page):
    with page.expect_download() as download:
        page.get_by_role("button", name="Save the answer").click()
    return pfe.load(download.value.path())


def test_python_opens_the_sums_of_a_csv_file_a_workbook_and_a_frame(open_page):
    survey, tables = survey_of(), [staff(seed) for seed in range(3)]
    typed = tables[0].assign(pay=tables[0].pay.map("${:,}".format), job=tables[0].job.str.upper())
    files = {
        "Acme": ("Staff list\r\n" + typed.rename(columns=str.title).to_csv()).encode("utf-16"),
        "Dünen & Söhne": book([["Notes"]], [["Staff"], [], NAMES, *tables[1].to_numpy().tolist()]),
    }
    answers, receipts = [survey.answer(tables[2], name="Cato")], []
    for name, data in files.items():
        page = open_page(survey)
        choose(page, data)
        lock(page, name)
        answers.append(saved(page))
        receipts.append(shown(page, "#receipt"))
    inbox = survey.collect(answers, receipts="\n".join([*receipts, f"Cato: {answers[0].receipt}"]))

    tr = pfe.scheme("trustees")
    request = survey.request(inbox)
    request = survey.next(request, [tr.approve(share, request, inbox) for share in shares()[:3]])
    report = survey.report(request, [tr.approve(share, request, inbox) for share in shares()[1:]])

    groups = pd.concat(tables).round({"pay": -2}).groupby(["job", "sex"])
    expected = groups.agg(
        count=("pay", "size"),
        **{
            f"{m}_{ours}": (m, theirs)
            for m in NAMES[2:]
            for ours, theirs in (("mean", "mean"), ("sd", "std"))
        },
    )
    expected["pay_tenure_corr"] = groups.apply(lambda rows: rows.pay.corr(rows.tenure))
    table = pd.DataFrame(report.table).set_index(["job", "sex"])
    np.testing.assert_allclose(table.loc[expected.index, expected.columns], expected, rtol=1e-12)


def test_it_says_who_asks_what_and_whom_to_trust(open_page):
    text = shown(open_page(survey := survey_of()), "body")
    facts = survey.organiser, "from 10,000 to 1,000,000 dollars a year", "Ann, Bo, Cy and Di"
    assert all(fact in text for fact in (*facts, "3 of them", survey.fingerprint))
    assert "not running" not in text


def test_it_shows_the_rounded_totals_and_what_was_left_out(open_page):
    choose(page := open_page(survey_of()), SMALL + b"Total,,183049,27\n")
    assert "Row 5 is left out, as a total." in shown(page, "#totals")
    row = page.get_by_role("row", name="clerical, f").inner_text()
    assert " ".join(row.split()) == "clerical, f 2 93,000 average 46,500 7 average 3.5"


def test_cells_to_correct_replace_an_earlier_answer(open_page):
    choose(page := open_page(survey_of()), SMALL)
    lock(page)
    shown(page, "#receipt")
    choose(page, SMALL.replace(b"90000", b"9000000"))
    assert "Row 4, pay: 9000000 is above the most allowed" in shown(page, "#problem")
    assert page.get_by_role("button").all_inner_texts() == ["Choose a file"]


def test_another_name_needs_another_answer(open_page):
    choose(page := open_page(survey_of()), SMALL)
    lock(page)
    first = saved(page)
    page.get_by_label("Whom are you answering for?").select_option(label="Cato")
    assert page.locator("#send").is_hidden()
    lock(page, "Cato")
    assert (first.name, saved(page).name) == ("Acme", "Cato")


def test_each_answer_is_encrypted_afresh(open_page):
    receipts = set()
    for _ in range(2):
        choose(page := open_page(survey_of()), SMALL)
        lock(page)
        receipts.add(shown(page, "#receipt"))
    assert len(receipts) == 2


def test_a_name_must_be_chosen(open_page):
    choose(page := open_page(survey_of()), SMALL)
    page.get_by_role("button", name="Lock these totals").click()
    assert page.get_by_role("alert").inner_text() == "Choose your organisation first."


def test_a_file_can_be_dropped_anywhere(open_page):
    drop(page := open_page(survey_of()), SMALL.decode())
    assert "dropped.csv has 3 people" in shown(page, "#totals")


def test_a_second_dropped_file_is_not_ignored(open_page):
    drop(page := open_page(survey_of()), SMALL.decode(), SMALL.decode())
    assert "One file at a time" in shown(page, "#problem")


def test_one_of_several_sheets_can_be_chosen(open_page):
    choose(page := open_page(survey_of()), book([NAMES, ROW], [NAMES, ROW, ROW]))
    page.get_by_role("button", name="s1").click()
    assert "has 2 people" in shown(page, "#totals")


def test_the_keyboard_alone_is_enough(open_page):
    page = open_page(survey := survey_of())

    def press(*keys):
        for key in keys:
            page.keyboard.press(key)

    with page.expect_file_chooser() as chooser:
        press("Tab")
        shown(page, "#choose:focus")
        press("Enter")
    chooser.value.set_files({"name": "staff.csv", "mimeType": "text/csv", "buffer": SMALL})
    shown(page, "#step-2:focus")
    press("Tab", "Tab", "B", "Tab", "Enter")
    shown(page, "#step-3:focus")
    with page.expect_download() as download:
        press("Tab", "Enter")
    press("Tab", "Enter")
    survey.check(answer := pfe.load(download.value.path()))
    assert download.value.suggested_filename == "Borealis.answer.pfe"
    assert shown(page, "#copied:not(:empty)").startswith("Copied")
    assert page.evaluate("navigator.clipboard.readText()") == f"Borealis: {answer.receipt}"


def test_it_draws_its_progress_while_it_works(open_page):
    choose(page := open_page(survey_of()), SMALL)
    page.evaluate(
        """() => {
            globalThis.drawn = [];
            const bar = document.querySelector("progress");
            const observer = new MutationObserver(() => drawn.push(bar.value));
            observer.observe(bar, { attributeFilter: ["value"] });
        }"""
    )
    lock(page)
    shown(page, "#receipt")
    drawn = page.evaluate("drawn")
    assert drawn == sorted(drawn)
    assert len(set(drawn)) > 10


def test_long_words_fit_a_narrow_screen(open_page):
    long = "W" * 60
    toml = TOML.replace("Pay survey", long).replace("Acme", long).replace("tenure", long)
    page = open_page(survey_of(toml))
    page.set_viewport_size({"width": 320, "height": 600})
    choose(page, SMALL.replace(b"tenure", long.encode()), name=long)
    lock(page, long)
    saved(page)
    assert page.evaluate("document.documentElement.scrollWidth") == 320


HOSTILE = {
    "the end of a script": "</script><script>document.title='x'</script>",
    "a comment": "<!--<script>",
    "markup": "<img src=x onerror=alert(1)>&amp;",
    "a slot": r"{{survey}} $& \1 ${1}",
    "bidi and control characters": "a\u202eb\u2066c\x1b\0\u2028d",
}


@pytest.mark.parametrize("name", HOSTILE)
def test_other_people_s_text_stays_text(open_page, name):
    """A survey refuses some of these texts itself, so they are put straight into the page."""
    text, terms = HOSTILE[name], json.loads(survey_of()._terms)
    terms |= dict.fromkeys(("title", "round", "organiser", "send_to"), text)
    terms |= {"contributors": [text], "groups": [["job", [text, "clerical", "manager"]]]}
    terms["measures"][0][1]["unit"] = text
    page = open_page(survey_of(), terms=json.dumps(terms), trustees=[text])
    expected = "".join(c if c.isprintable() else "\ufffd" for c in text)
    choose(page, book([NAMES, [text.replace("\0", "").replace("\x1b", "") + "!", *ROW[1:]]]), text)
    assert shown(page, "#problem").count(expected) >= 2
    choose(page, SMALL)
    lock(page, expected)
    shown(page, "#receipt")
    assert page.title() == shown(page, "h1") == expected
    for part in ("#round", "#who-asks", "#columns", "#trustees", "#send-file", "#receipt"):
        assert expected in shown(page, part)
    assert (page.locator("script").count(), page.locator("img").count()) == (3, 0)


TRY_TO_CONNECT = """async (address) => {
    const failing = (start) => new Promise((done) => start(() => done()));
    const code = `fetch("${address}").finally(() => postMessage(0))`;
    await Promise.allSettled([
        fetch(address),
        failing((done) => Object.assign(new Image(), { onerror: done, src: address })),
        failing((done) => (new WebSocket(address.replace("http", "ws")).onerror = done)),
        failing((done) => (new Worker(URL.createObjectURL(new Blob([code]))).onmessage = done)),
    ]);
}"""


@pytest.mark.parametrize(("policy", "connections"), [(True, 0), (False, 4)])
def test_its_policy_stops_connections_to_a_server_of_ours(
    browser, blank, tmp_path, policy, connections
):
    seen = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            seen.append(self.path)
            self.send_error(404)

    html = filled_page(blank, page_data(survey_of()))
    (path := tmp_path / "page.html").write_bytes(
        html if policy else html.replace(b"Content-Security", b"No")
    )
    with (
        http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server,
        browser.new_page() as page,
    ):
        threading.Thread(target=server.serve_forever, daemon=True).start()
        page.goto(path.as_uri())
        page.evaluate(TRY_TO_CONNECT, f"http://127.0.0.1:{server.server_port}/")
        server.shutdown()
    assert len(seen) == connections


def test_a_changed_script_does_not_run(browser, blank, tmp_path):
    html = filled_page(blank, page_data(survey_of())).replace(b"Locking the", b"Leaking the")
    (path := tmp_path / "page.html").write_bytes(html)
    with browser.new_page() as page:
        page.goto(path.as_uri())
        assert shown(page, "body").startswith("This page is not running")
