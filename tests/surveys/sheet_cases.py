"""Spreadsheets, and what both readers must make of them.

test_sheets.py runs these cases in Python, and tests/web/test_reader.py in the page's reader. A case
expects its people, as (group, steps...), or else some words from each line of its refusal.
"""

import datetime
import io
import re
import unicodedata
import zipfile
from typing import NamedTuple

import openpyxl

from pfe_framework import InputError
from pfe_schemes.surveys.sheets import read_rows
from pfe_schemes.surveys.terms import Terms

PAY = """
[groups]
job = ["clerical", "Ingénieur en chef"]
sex = ["f", "m"]
[measures]
pay = { min = 10000, max = 1000000, unit = "dollars a year" }
tenure = { min = 0, max = 60, step = 0.5 }
"""
FROM_ZERO = "[measures]\npay = { min = 0, max = 10000, step = 1 }\n"
HOURS = "max_rows = 99\n[measures]\nhours = { min = -10, max = 80, step = 0.001 }\n"
GRADES = '[groups]\ngrade = [1, 2, "2.5", "true", "2026-01-31", "🙂"]\n' + FROM_ZERO
SHARE = "[measures]\nshare = { min = 0, max = 1, step = 0.001 }\n"
PERCENT = '[measures]\nshare = { min = 0, max = 100, step = 0.1, unit = "%" }\n'

NAMES = ["job", "sex", "pay", "tenure"]
ROWS = [
    ["clerical", "f", 52000, 3.5],
    ["Ingénieur en chef", "m", 104500, 12],
    ["clerical", "m", 48000, 0],
]
PEOPLE = [(0, 420, 7), (3, 945, 24), (1, 380, 0)]
TOTAL = ["Total", None, 204500, 15.5]
# openpyxl marks each workbook as not calculated.
CALCULATED = ' fullCalcOnLoad="1"', ""


class Case(NamedTuple):
    data: bytes
    people: list[tuple[int, ...]] | None
    words: tuple[str, ...]
    """Of each note, or of each fault."""
    questions: str

    @property
    def toml(self):
        return f'title = "t"\nround = 1\ncontributors = ["a", "b", "c"]\n{self.questions}'


def _encoded(data):
    return data.encode() if isinstance(data, str) else data


def reads(data, *notes, people=PEOPLE, asks=PAY):
    return Case(_encoded(data), people, notes, asks)


def gives(data, *steps, asks=FROM_ZERO):
    return reads(data, people=[(0, step) for step in steps], asks=asks)


def refuses(data, *faults, asks=PAY):
    return Case(_encoded(data), None, faults, asks)


def text(*rows, mark=",", end="\n"):
    lines = (mark.join("" if cell is None else str(cell) for cell in row) for row in rows)
    return end.join(lines) + end


def column(at, *cells, mark=","):
    """The clean table, with one of its columns written in another way."""
    rows = ([*row[:at], cell, *row[at + 1 :]] for row, cell in zip(ROWS, cells, strict=True))
    return text(NAMES, *rows, mark=mark)


def zipped(parts, compression=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(file := io.BytesIO(), "w", compression) as archive:
        for name, data in parts.items():
            archive.writestr(name, data)
    return file.getvalue()


def book(*sheets, hidden_rows=(), hidden_sheets=(), formats=None, edits=(), stored=False):
    """A workbook, with `edits` as patterns to replace in its XML."""
    made = openpyxl.Workbook()
    made.remove(made.active)
    for i, rows in enumerate(sheets):
        sheet = made.create_sheet(f"s{i}")
        sheet.sheet_state = "hidden" if i in hidden_sheets else "visible"
        for row in rows:
            sheet.append(row)
        for number in hidden_rows:
            sheet.row_dimensions[number].hidden = True
        for place, code in (formats or {}).items():
            sheet[place].number_format = code
    made.save(file := io.BytesIO())
    with zipfile.ZipFile(file) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    for pattern, replacement in edits:
        assert any(re.search(pattern, part) for part in parts.values()), pattern
        parts = {name: re.sub(pattern, replacement, part) for name, part in parts.items()}
    return zipped(parts, zipfile.ZIP_STORED if stored else zipfile.ZIP_DEFLATED)


def with_formula(result, *edits):
    rows = [NAMES, ["clerical", "f", "=26000*2", 3.5], *ROWS[1:]]
    return book(rows, edits=[("(?<=</f>)(<v ?/>|<v></v>)", result), *edits])


def with_shared_texts(data):
    """A workbook with its texts in one list, as Excel saves it."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    texts = []

    def share(found):
        texts.append(f"<si>{found[1]}</si>")
        return f't="s"><v>{len(texts) - 1}</v>'

    sheet, office = "xl/worksheets/sheet1.xml", "http://schemas.openxmlformats.org"
    parts[sheet] = re.sub('t="inlineStr"><is>(.*?)</is>', share, parts[sheet])
    assert texts
    parts["xl/texts.xml"] = f'<sst xmlns="{office}/spreadsheetml/2006/main">{"".join(texts)}</sst>'
    kind = "application/vnd.openxmlformats-officedocument.spreadsheetml.sharedStrings+xml"
    link = f"{office}/officeDocument/2006/relationships/sharedStrings"
    for name, entry in {
        "[Content_Types].xml": f'<Override PartName="/xl/texts.xml" ContentType="{kind}"/>',
        "xl/_rels/workbook.xml.rels": f'<Relationship Id="t" Type="{link}" Target="texts.xml"/>',
    }.items():
        parts[name] = parts[name].replace("</", entry + "</")
    return zipped(parts)


CLEAN = text(NAMES, *ROWS)
TABLE = [NAMES, *ROWS]
NAMED = [["name", *NAMES], *([name, *row] for name, row in zip("ABC", ROWS, strict=True))]
QUOTED = [[f'"{cell}"' for cell in row] for row in TABLE]
EUROS = column(2, "€ 52.000,00", "€ 104.500,00", "€ 48.000,00", mark=";").replace("3.5", "3,5")

TEXT = {
    "clean": reads(CLEAN),
    "no last line end": reads(CLEAN.rstrip()),
    "Windows line ends": reads(text(*TABLE, end="\r\n") + "\x1a"),
    "old Mac line ends": reads(text(*TABLE, end="\r")),
    "mixed line ends": reads(CLEAN.replace("\n", "\r\n", 2)),
    **{f"cut at {mark!r}": reads(text(*TABLE, mark=mark)) for mark in ";\t|"},
    "Excel's hint": reads("sep=:\n" + text(*TABLE, mark=":")),
    **{
        name: reads(CLEAN.encode(name))
        for name in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
    },
    "UTF-16 with a big-endian mark": reads(("\ufeff" + CLEAN).encode("utf-16-be")),
    "euros in Windows-1252": reads(EUROS.encode("cp1252")),
    "only euros in Windows-1252": gives(
        ("pay\n" + "€5.000,00\n" * 3).encode("cp1252"), 5000, 5000, 5000
    ),
    "a bad byte in another column": reads(text(*NAMED).encode().replace(b"B", b"\xe9")),
    "all quoted": reads(text(*QUOTED, mark=";")),
    "spaces around quotes": reads(text(*QUOTED, mark=" , ")),
    "a quote within a cell": reads(text(*NAMED).replace("A", 'A 5" tall')),
    "line breaks in a cell": reads(text(*NAMED).replace("A", '"1 High St,\nTown, ""UK"""')),
    "a mark after each row": reads(text(NAMES, *([*row, ""] for row in ROWS))),
    "a mark after the names": reads(text([*NAMES, ""], *ROWS)),
    "a stray quote": refuses(text(*NAMED).replace("B", '"B'), "row 3 has a stray or unclosed"),
    "a stray quote in a title": refuses('"Pay" list\n' + CLEAN, "row 1 has a stray or unclosed"),
    "quotes that swallow a row": refuses(
        text(*NAMED).replace("A", '"A').replace("B", 'B"'), "row 2 has quotation marks that join"
    ),
    "an unquoted thousands comma": refuses(column(2, "52,000", 104500, 48000), "row 2 has 5 cells"),
    "a missing cell": refuses(CLEAN + "clerical,f,50000\n", "row 5 has 3 cells"),
    "rows are counted, not lines": refuses(
        "sep=,\n" + text(*NAMED).replace("A", '"two\nlines"').replace("48000", "7"),
        'row 4, column "pay"',
    ),
    "empty": refuses("\r\n", "it is empty"),
    "not text": refuses(b"%PDF" + bytes(range(256)), "neither a workbook nor text"),
    "an old workbook": refuses(b"\xd0\xcf\x11\xe0" + bytes(99), "old .xls workbook"),
    "a line past the limit": refuses(CLEAN + "," * (2**20 + 1), "a line has over 1,048,576"),
}

LAYOUT = {
    "a title": reads(
        "Staff, 2026\n\nPrinted today\n" + CLEAN, "rows 1 and 3 are left out, as a title"
    ),
    "a title that names the only column": reads(
        "Pay,\nname,pay\nA,5\n", "row 1 is left out", people=[(0, 5)], asks=FROM_ZERO
    ),
    "other columns, in another order": reads(text(*(["", *reversed(row)] for row in NAMED))),
    "names in another case": reads(
        text([" JOB", "Sex\u00a0", "Pay (Dollars a  year)", "\u200btenure"], *ROWS)
    ),
    "blank lines": reads(text(NAMES, [], ROWS[0], [" "] * 4, [], *ROWS[1:], [None] * 4)),
    "names repeated": reads(text(*TABLE[:2], NAMES, *ROWS[1:]), "row 3 is left out, as the names"),
    "a total": reads(text(*TABLE, TOTAL), "row 5 is left out, as a total"),
    "a total and an average": reads(
        text(*TABLE, TOTAL, ["Average:", None, 68167, 5]), "rows 5 and 6 are left out, as a total"
    ),
    "a total in another column": reads(
        text(*NAMED, ["Total staff", None, *TOTAL[1:]]), "row 5 is left out, as a total"
    ),
    "a total with no label": reads(
        text(*TABLE, [None, *TOTAL[1:]]), "row 5 is left out, as a total"
    ),
    "subtotals": reads(
        text(
            *TABLE[:2],
            ["clerical Total", None, 52000, None],
            *ROWS[1:],
            ["Subtotal", None, 152500, 12],
            TOTAL,
        ),
        "rows 3, 6 and 7 are left out, as a total",
    ),
    "a total with categories": refuses(
        text(*NAMED, ["Total", "clerical", "f", 204500, 15.5]), "row 5 looks like a total"
    ),
    "a person called Sum": reads(text(*NAMED).replace("C", "Sum")),
    "a job that starts with Total": refuses(
        CLEAN + "Total Rewards,f,50000,1\n", 'row 5, column "job"'
    ),
    "a total without groups": reads(
        "name,pay\nA,5\nB,6\nTotal,11\n",
        "row 4 is left out, as a total",
        people=[(0, 5), (0, 6)],
        asks=FROM_ZERO,
    ),
    "a bare total without groups": refuses(
        "pay\n5\n6\n7\n18\n", "row 5 looks like a total", asks=FROM_ZERO
    ),
    "notes below": reads(
        CLEAN + "Source: payroll\n\nConfidential\nDraft\n# by us, today\n",
        "rows 5, 7, 8 and 9 are left out, as a note",
    ),
    "a name with nothing else": refuses(text(*NAMED, ["D", *[None] * 4]), *["is empty"] * 4),
    "a note among the rows": refuses(
        text(*TABLE[:2], ["See: below", None, 20000, 1], *ROWS[1:]),
        'row 3, column "job"',
        "is empty",
    ),
    "a person above the names": refuses(
        text(ROWS[0], NAMES, *ROWS[1:]), "row 1 looks like a person's"
    ),
    "no names": refuses(text(*ROWS), 'put a row with "job", "sex", "pay" and "tenure" above'),
    "a column is missing": refuses(CLEAN.replace("pay", "pay (monthly)"), 'no column named "pay"'),
    "a column twice": refuses(
        text(*NAMED).replace("name", "Pay"), 'several columns are named "pay"'
    ),
    "no rows": refuses(text(NAMES), "no rows below them"),
    "as many rows as allowed": gives("hours\n" + "0\n" * 99, *[10000] * 99, asks=HOURS),
    "one row too many": refuses("hours\n" + "0\n" * 100, "over 99 rows", asks=HOURS),
    "far too many rows": refuses("hours\n" + "0\n" * 9999 + '"', "over 99 rows", asks=HOURS),
}

CELLS = {
    "categories in another case": reads(
        column(0, " CLERICAL ", "INGÉNIEUR\u00a0 en_chef", "Clerical")
    ),
    "decomposed accents": reads(unicodedata.normalize("NFD", CLEAN)),
    "numeric categories": reads(
        "grade;pay\n01;1\n2.0;1\n2,50;1\nTRUE;1\n'1;1\n",
        people=[(g, 1) for g in (0, 1, 2, 3, 0)],
        asks=GRADES,
    ),
    "categories that differ by a zero": refuses(
        "g,pay\n1,1\n01,1\n001,1\n",
        'row 4, column "g"',
        asks='[groups]\ng = ["1", "01"]\n' + FROM_ZERO,
    ),
    "an unknown category": refuses(
        column(1, "f", "x", "m"), 'row 3, column "sex": "x" is not "f" or "m"'
    ),
    "a category that commands a terminal": refuses(
        column(1, "f", "\x1b[2J\u202e!", "m"), '"\ufffd[2J\ufffd!" is not'
    ),
    "one of many categories": refuses(
        "g,pay\n99,1\n", '"11" or 8 more', asks=f"[groups]\ng = {list(range(20))}\n{FROM_ZERO}"
    ),
    **{
        f"pay as {cells[0]}": reads(column(2, *cells, mark=";"))
        for cells in [
            ("$52,000", "$104,500", "$ 48,000"),
            ("£52,000.00", "£104,500.00", "£48,000"),
            ("52.000 €", "104.500 EUR", "€48.000,-"),
            ("52\u202f000,00 kr", "104\u00a0500 kr.", "48 000"),
            ("CHF 52’000", "CHF 104'500.–", "48'000 chf"),
            ("₹52,000", "₹1,04,500", "48,000"),
            ("5.2E+04", "1,045e5", "+48000."),
            ("'52000", '="104500"', "４８０００"),
            ("52,000", "104,500", "48,000"),
            ("52.000", "104.500", "48.000"),
        ]
    },
    "decimal commas": reads(EUROS),
    "two currencies": refuses(
        column(2, "$52000", "€104500", 48000),
        'row 3, column "pay": the cell is in another currency',
    ),
    "thousands in a file cut at commas": gives('name,pay\nA,"1,234"\n', 1234),
    "thousands after a dollar sign": gives("name;pay\nA;$1,234\n", 1234),
    "a comma that another cell explains": gives("name;pay\nA;1,234\nB;2,7\n", 1, 3),
    "a point that another cell explains": gives("name;pay\nA;1.234\nB;2,7\n", 1234, 3),
    "a mark that another column explains": reads(
        "pay;x\n1.234;0,75\n",
        people=[(0, 1234, 1)],
        asks=FROM_ZERO + "x = { min = 0, max = 9, step = 1 }",
    ),
    "three decimals in a small range": gives(
        "hours\n1,234\n-2.500\n(1)\n", 11234, 7500, 9000, asks=HOURS
    ),
    "an ambiguous point": refuses(
        "name,pay\nA,1.234\n", 'is ambiguous, since its "."', asks=FROM_ZERO
    ),
    "an ambiguous comma": refuses(
        "name;pay\nA;1,234\n", 'is ambiguous, since its ","', asks=FROM_ZERO
    ),
    "both marks in a column": refuses("pay\n1,5\n2.5\n1,234\n", "row 4", asks=FROM_ZERO),
    "ties go to the even step": gives("pay\n0.5\n1.5\n2.5\n2.5000001\n1e-400\n", 0, 2, 2, 3, 0),
    "decimals are exact": gives("hours\n0.0005\n0.0015\n1.0025\n", 10000, 10002, 11002, asks=HOURS),
    "the ends of a range": gives("pay\n0\n10000\n10000.000000000002\n-0\n", 0, 10000, 10000, 0),
    "outside a range": refuses(
        "pay\n-0.1\n10000.1\n1e999\n",
        "below the least allowed, 0",
        *["above the most allowed, 10000"] * 2,
        asks=FROM_ZERO,
    ),
    "truth values": gives("pay\nTRUE\nfalse\n", 1, 0),
    "percentages of one": gives("share\n12.5%\n100 %\n", 125, 1000, asks=SHARE),
    "percentages of a hundred": gives("share\n12.5%\n50\n", 125, 500, asks=PERCENT),
    "a percentage of what": refuses("pay\n12%\n", "is a percentage", asks=FROM_ZERO),
    **{
        f"pay of {cell[:12]}": refuses(
            column(2, 52000, cell, 48000, mark=";"), 'row 3, column "pay": the cell is not a number'
        )
        for cell in (
            "n/a",
            "NaN",
            "52k",
            "50000-60000",
            "2026-01-31",
            "1,2,3",
            "0x9c40",
            "10⁴000",
            "9" * 101,
        )
    },
    "every fault is listed": refuses(
        text(NAMES, ["x", "f", None, 61], *ROWS, ["clerical", None, 9999, 1]),
        '"job"',
        "is empty",
        "above",
        "is empty",
        "below",
    ),
}

WORKBOOKS = {
    "a workbook": reads(book(TABLE)),
    "a workbook with a title and a total": reads(
        book([["Staff"], [], *([None, *row] for row in TABLE), [], [None, *TOTAL]]),
        "a title",
        "row 8 is left out, as a total",
    ),
    "shared texts": reads(with_shared_texts(book(TABLE))),
    "numbers stored as text": reads(book([list(map(str, row)) for row in TABLE])),
    "a currency format": reads(book(TABLE, formats={"C2": '[$€-407] #,##0.00;[Red]-0" days"'})),
    "numeric categories in a workbook": reads(
        book(
            [
                ["grade", "pay"],
                *([g, 1] for g in (1, 2.0, 2.5, True, datetime.date(2026, 1, 31), "🙂")),
            ],
            formats={"A2": "000"},
            edits=[("🙂|&#128578;", "&#x1F642;")],
        ),
        people=[(g, 1) for g in range(6)],
        asks=GRADES,
    ),
    "a percent format": gives(
        book([["share"], [0.125], [0.07], [1]], formats={"A2": "0.0%", "A3": "0%", "A4": '0" %"'}),
        125,
        70,
        10,
        asks=PERCENT,
    ),
    "a date for a number": refuses(book(TABLE, formats={"C2": "d-mmm"}), "is not a number"),
    "a date out of range": refuses(
        book([["pay"], [1e9]], formats={"A2": "yyyy"}), "is a date that is out", asks=FROM_ZERO
    ),
    "errors": refuses(
        book([["pay"], ["#N/A"], ["#DIV/0!"]]),
        "is missing",
        "holds a spreadsheet's error",
        asks=FROM_ZERO,
    ),
    "an error in another column": reads(book([*NAMED[:-1], ["#REF!", *ROWS[-1]]])),
    "a formula": reads(with_formula("<v>52000</v>", CALCULATED)),
    "a formula with no value": refuses(with_formula("", CALCULATED), "has not been calculated"),
    "a stale formula": refuses(with_formula("<v>52000</v>"), "has not been calculated"),
    "formulas that all give 0": refuses(
        with_formula("<v>0</v>", CALCULATED), "every formula in the sheet gives 0"
    ),
    "a row of formulas with no values": refuses(
        book([*TABLE, ["=A2", "=B2", "=C2", "=D2"]]), *["row 5"] * 4
    ),
    "an array formula with a missing value": refuses(
        book(
            [["pay"], ["=1"], [7]],
            edits=[
                CALCULATED,
                ("<f>1</f>(<v ?/>|<v></v>)", '<f t="array" ref="A2:A3">1</f><v>1</v>'),
                ("<v>7</v>", ""),
            ],
        ),
        'row 3, column "pay": the cell is a formula',
        asks=FROM_ZERO,
    ),
    "text in several styles": reads(
        book(
            TABLE,
            edits=[
                (
                    "<t>clerical</t>",
                    "<r><t>cler</t></r><r><t>_x0069_cal</t></r><rPh sb='0' eb='1'><t>x</t></rPh>",
                )
            ],
        )
    ),
    "cells with no addresses": reads(book(TABLE, edits=[('(<c|<row) r="[A-Z]*[0-9]+"', r"\1")])),
    "a hidden row": refuses(book(TABLE, hidden_rows=[3]), "row 3 is hidden"),
    "a hidden blank row": reads(book([NAMES, [" "], *ROWS], hidden_rows=[2])),
    "other sheets": reads(
        book([["Read me"]], [NAMES], TABLE, [["job", "code"]]), 'only the sheet "s2" is read'
    ),
    "a hidden sheet": reads(book(TABLE, TABLE[:2], hidden_sheets=[1])),
    "two sheets of people": refuses(book(TABLE, TABLE), 'the sheets "s0" and "s1" each have'),
    "rows out of order": refuses(
        book(TABLE, edits=[('<row r="3"', '<row r="1"')]), "out of order, after row 2"
    ),
    "a row past the limit": refuses(
        book(TABLE, edits=[('<row r="4"', '<row r="3000000"')]), "over 1,000,000 rows"
    ),
}

# Each reader words these as its own libraries let it.
DAMAGED = {
    "a workbook that is cut short": refuses(book(TABLE)[:-99], ".xlsx file"),
    "a workbook with a changed digit": refuses(
        book(TABLE, stored=True).replace(b"52000", b"53000"), ".xlsx file"
    ),
    "a sheet that is not XML": refuses(book(TABLE, edits=[("</sheetData>", "<row")]), ".xlsx file"),
    "another zip file": refuses(zipped({"content.xml": "<a/>"}), ".xlsx"),
    "a zip bomb": refuses(
        book(TABLE, edits=[("<sheetData>", "<sheetData>" + " " * (1 << 25))]),
        "unpacks to over 200 times",
    ),
}

CASES = TEXT | LAYOUT | CELLS | WORKBOOKS | DAMAGED


def outcome(case, folder):
    """What Python makes of a case: its people or None, and its notes or its refusal's lines."""
    (path := folder / "table").write_bytes(case.data)
    try:
        rows = read_rows(Terms.from_toml(case.toml).questions, path)
    except InputError as error:
        first, *faults = str(error).split("\n  ")
        return None, faults or [first]
    return [
        (g, *s) for g, s in zip(rows.groups.tolist(), rows.steps.tolist(), strict=True)
    ], rows.notes


def check(case, people, lines):
    assert people == case.people, lines
    assert len(lines) == len(case.words), lines
    for line, words in zip(lines, case.words, strict=True):
        assert words in line, line
