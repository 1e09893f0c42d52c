"""Workbooks from any writer: their formulas, errors, dates and styles."""

import datetime
import io
import zipfile

import pytest
from table_files import W, edited, read, refused, saved, workbook, zipped

from pfe_framework._tables import xlsx_files

MAIN = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
TYPES = "application/vnd.openxmlformats-officedocument.spreadsheetml"
LINKS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def by_hand(rows, texts="", styles="", book="", namespace=MAIN):
    """Returns a workbook whose tags have prefixes, as some writers give them."""

    def part(root, body):
        body = body.replace("<", "<x:").replace("<x:/", "</x:")
        return f'<x:{root} xmlns:x="{namespace}" xmlns:q="{LINKS}">{body}</x:{root}>'

    sheets = '<sheets><sheet name="s" sheetId="1" q:id="one"/></sheets>'
    link = f'<Relationship Id="one" Type="{LINKS}/worksheet" Target="/xl/one.xml"/>'
    return zipped(
        {
            "[Content_Types].xml": "<Types>"
            f'<Override PartName="/xl/workbook.xml" ContentType="{TYPES}.sheet.main+xml"/>'
            f'<Override PartName="/xl/t.xml" ContentType="{TYPES}.sharedStrings+xml"/></Types>',
            "xl/workbook.xml": part("workbook", sheets + book),
            "xl/_rels/workbook.xml.rels": f"<Relationships>{link}</Relationships>",
            "xl/one.xml": part("worksheet", f"<sheetData>{rows}</sheetData><row>9</row>"),
            "xl/t.xml": part("sst", texts),
            "xl/styles.xml": part("styleSheet", styles),
        }
    )


def row(*cells, at=""):
    return f"<row{at}>{''.join(c if '<' in str(c) else f'<c><v>{c}</v></c>' for c in cells)}</row>"


def formula(value):
    return f"<c><f>A1</f><v>{value}</v></c>"


STALE = '<calcPr fullCalcOnLoad="1"/>'


def test_a_formula_that_was_never_calculated_is_refused():
    refused(
        "row 3, column 1 .*not been calculated",
        saved(workbook([["a", "b"], W[0], ["=1", "=2"]]).save),
    )
    refused("row 1, column 1 .*not been calculated", saved(workbook([["=1", "=2"], *W]).save))
    zeros = row(1, formula(0)) + row(3, formula(0))
    refused("row 1, column 2 .*not been calculated", by_hand(zeros, book=STALE))
    refused("every formula in the sheet gives 0", by_hand(zeros))


@pytest.mark.parametrize(
    "book", [STALE, '<calcPr calcCompleted="0"/>', '<calcPr calcMode="manual" calcOnSave="0"/>']
)
def test_a_formula_that_may_be_stale_is_refused(book):
    rows = row(1, formula(0)) + row(formula(3), formula(4))
    assert read(by_hand(rows)).values == [[1, 0], [3, 4]]
    refused("row 1, column 2 .*not been calculated", by_hand(rows, book=book))


def test_a_formula_that_gives_an_error_or_no_text():
    refused("spreadsheet's error", by_hand(row(1, '<c t="e"><f>1/0</f><v>#DIV/0!</v></c>')))
    blank = '<c t="str"><f>""</f><v></v></c>'
    assert read(by_hand(row(*W[0]) + row(*W[1]) + row(blank, blank))).values == W


def test_formulas_errors_and_notes_in_unused_columns_never_matter():
    rows = [["a", "b", "c"], [1, 2, "=A2", None, "a note"], [3, 4, "#N/A"], [None, None, "=A4"]]
    assert read(saved(workbook(rows).save), columns=["a,b"]).values == W
    assert read(saved(workbook([["a", "b"], [1, 2, None, "=A2"], W[1]]).save)).values == W
    refused(
        "row 2, column 3 .*calculated", saved(workbook(rows).save), id_column="c", columns=["a,b"]
    )


def test_styles_do_not_matter():
    book = workbook([["a", "b"], *W])
    assert read(edited(book, ("<fill><patternFill ?/></fill>", "<fill/>"))).values == W
    assert read(edited(book, ("(?s)<fonts.*</styleSheet>", "</styleSheet>"))).values == W
    assert read(edited(book, ('<dimension ref="[^"]*"', '<dimension ref="A1"'))).values == W


def test_texts_in_all_their_forms():
    runs = '<r><t>東</t></r><r><t>京</t></r><rPh sb="0" eb="1"><t>トウ</t></rPh>'
    texts = f"<si>{runs}</si><si><t>a_x000D_b</t></si>"
    inline = '<c t="inlineStr"><is><t>in</t><rPh sb="0" eb="1"><t>no</t></rPh></is></c>'
    ids = '<c t="s"><v>0</v></c>', '<c t="s"><v>1</v></c>', inline, '<c t="d"><v>2026-01-31</v></c>'
    data = by_hand("".join(row(name, 5, '<c t="b"><v>1</v></c>') for name in ids), texts)
    table = read(data, id_column="1", header=False)
    assert (table.ids, table.values[0]) == (["東京", "a\rb", "in", "2026-01-31"], [5, 1])


def test_large_integers_are_exact():
    assert read(by_hand(row(2**53 + 1, " 7 "))).values == [[2**53 + 1, 7]]
    refused("too large", by_hand(row(10**400, 1)), reals=True)


@pytest.mark.parametrize("code", [14, 31, 46, 164])
def test_a_date_is_no_number(code):
    styles = (
        '<numFmts><numFmt numFmtId="164" formatCode="d. mmm"/></numFmts>'
        f'<cellXfs><xf/><xf numFmtId="{code}"/></cellXfs>'
    )
    for days in (45000, 1e15):
        rows = row(1, 2) + row(3, f'<c s="1"><v>{days}</v></c>')
        refused("row 2, column 2 is a date", by_hand(rows, styles=styles))


def test_dates_as_ids_follow_the_calendar():
    styles = '<cellXfs><xf/><xf numFmtId="14"/></cellXfs>'
    rows = row('<c s="1"><f>A9</f><v>1</v></c>', 5, 6)
    data = by_hand(rows, styles=styles, book='<workbookPr date1904="1"/>')
    assert read(data, id_column="1", header=False, ids_needed_by="x").ids == ["1904-01-02"]
    moment = datetime.datetime(2026, 1, 31, 12)
    book = saved(workbook([["id", "a", "b"], [moment, 1, 2]]).save)
    assert read(book, id_column="id").ids == [str(moment)]


def test_hidden_rows_are_refused_until_an_option_settles_them():
    data = by_hand(row(1, 2) + row(3, 4, at=' hidden="1"') + row(5, 6))
    refused("row 2 is hidden", data)
    assert read(data, keep_rows=["hidden"]).values == [*W, [5, 6]]
    assert read(data, drop_rows=["hidden"]).values == [[1, 2], [5, 6]]


def test_the_only_sheet_with_numbers_is_read():
    assert read(saved(workbook([["Notes"]], W, []).save)).values == W
    assert read(saved(workbook([["Version", 2]], W).save)).values == W
    refused("--sheet", saved(workbook([["a"], [1], [3]], [["a", "b"], *W]).save))
    two = saved(workbook([["c", "d"], [5, 6]], [["a", "b"], *W]).save)
    assert read(two, columns=["a,b"]).values == W
    refused("--sheet", saved(workbook(W).save), sheet="other")


def test_far_rows_cost_nothing_and_many_rows_come_in_batches():
    assert read(by_hand(row(1, 2) + row(3, 4, at=' r="16000000"')), drop_rows=["empty"]).values == W
    far = '<c r="XFD1"><v>9</v></c>'
    assert read(by_hand(row(1, 2, far) * 5), columns=["1,2"], header=False).values == [[1, 2]] * 5


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (by_hand(row(1, 2, at=' r="2000000000"')), "row number over 16,777,216"),
        (by_hand(row(*[1] * 20_000)), "20,?000 columns"),
        (by_hand(row(1, '<c r="AAAAA1"/>')), "not a valid .xlsx"),
        (by_hand(row(1, '<c r="$1"/>')), "not a valid .xlsx"),
        (by_hand(row(1, 2, at=' r="2"') + row(3, 4, at=' r="1"')), "out of order"),
        (by_hand(row(1, '<c r="A1"><v>2</v></c>')), "out of order"),
        (by_hand(row(1, "secret")), "not a valid .xlsx"),
        (by_hand(row(1, '<c t="s"><v>5</v></c>')), "not a valid .xlsx"),
        (by_hand(row(1, "1" + " " * 140_000 + "1")), "not a valid .xlsx"),
        (by_hand(" " * (1 << 25)), "unpacks to over 200 times"),
        (by_hand("<a>" * 600_000), "over 524,288 tags"),
        (by_hand(row(1, 2), namespace="http://purl.oclc.org/ooxml/spreadsheetml/main"), "Strict"),
        (zipped({"content.xml": ""}), "not an .xlsx workbook"),
    ],
    ids=range(13),
)
def test_what_is_damaged_or_too_large_is_refused(data, message):
    refused(message, data)


@pytest.mark.parametrize("limit", ["_MAX_TEXTS", "_MAX_TEXT_BYTES", "_MAX_SMALL_PART_BYTES"])
def test_the_limits_on_texts(monkeypatch, limit):
    monkeypatch.setattr(xlsx_files, limit, 1)
    refused("which is the limit", by_hand(row('<c t="s"><v>0</v></c>', 1), "<si/><si/>"))


def test_a_vector_or_a_percentage_in_a_cell():
    rows = [["v", "p"], ["[1, 2]", "300%"]]
    assert read(saved(workbook(rows).save), 3).values == [[1, 2, 3]]


@pytest.mark.parametrize("ref", ["A1:B2", "$A:$B"])
def test_an_array_formula_counts_for_all_the_cells_that_it_fills(ref):
    def book(a, b, c, d, **more):
        first = f'<c><f t="array" ref="{ref}">X</f><v>{a}</v></c>'
        return by_hand(row(first, b, 0) + row(c, d, 0), **more)

    options = {"header": False, "columns": ["2"]}
    refused("row 1, column 2 .*not been calculated", book(0, 0, 0, 0, book=STALE), 1, **options)
    assert read(book(0, 2, 3, 4), 1, **options).values == [[2], [4]]
    assert read(book(0, 0, 0, 0, book=STALE), 1, header=False, columns=["3"]).values == [[0], [0]]


def test_damage_shows_in_a_checksum_that_comes_long_after_the_rows():
    parts = zipfile.ZipFile(
        io.BytesIO(by_hand(row(1, 2) + "</sheetData><sheetData>" + " " * 99_999))
    )
    with zipfile.ZipFile(file := io.BytesIO(), "w") as unpacked:
        for name in parts.namelist():
            unpacked.writestr(name, parts.read(name))
    assert read(file.getvalue()).values == [[1, 2]]
    refused("a checksum is wrong", file.getvalue().replace(b"<x:v>2<", b"<x:v>3<"))
