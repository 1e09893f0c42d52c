"""Workbooks from any writer: their formulas, errors, dates and styles."""

import datetime

import pytest
from table_files import W, edited, read, refused, saved, warned, workbook, zipped

from pfe_framework._tables import package
from pfe_framework._tables import workbook as workbook_module

MAIN = "http://purl.oclc.org/ooxml/spreadsheetml/main"


def by_hand(rows, texts="", styles="", book=""):
    """With prefixes, strict namespaces and odd paths, as some writers have them."""

    def part(root, body):
        return f'<x:{root} xmlns:x="{MAIN}" xmlns:q="r">{body}</x:{root}>'

    def links(**targets):
        each = (f'<Relationship Id="{k}" Type="t/{k}" Target="{v}"/>' for k, v in targets.items())
        return f"<Relationships>{''.join(each)}</Relationships>"

    def prefixed(xml):
        return xml.replace("<", "<x:").replace("<x:/", "</x:")

    sheets = f'<sheets><sheet name="s" q:id="worksheet"/></sheets>{book}'
    return zipped(
        {
            "_rels/.rels": links(officeDocument="/b/main.xml"),
            "b/main.xml": part("workbook", prefixed(sheets)),
            "b/_rels/main.xml.rels": links(
                worksheet="/b/ONE.xml", sharedStrings="..\\t.xml", styles="s.xml"
            ),
            "b/one.xml": part("worksheet", prefixed(f"<sheetData>{rows}</sheetData><row>9</row>")),
            "t.xml": part("sst", prefixed(texts)),
            "b/s.xml": part("styleSheet", prefixed(styles)),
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
    assert warned("out of date", by_hand(zeros)).values == [[1, 0], [3, 0]]


@pytest.mark.parametrize(
    "book", [STALE, '<calcPr calcCompleted="0"/>', '<calcPr calcMode="manual" calcOnSave="0"/>']
)
def test_a_formula_that_may_be_stale_gets_a_warning(book):
    rows = row(1, formula(0)) + row(formula(3), formula(4))
    assert read(by_hand(rows)).values == [[1, 0], [3, 4]]
    assert warned("row 1, column 2 .*out of date", by_hand(rows, book=book)).rows == 2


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
    texts = (
        "<si><r><t>東</t></r><r><t>京</t></r><rPh><t>トウ</t></rPh></si><si><t>a_x000D_b</t></si>"
    )
    inline = '<c t="inlineStr"><is><t>in</t><rPh><t>no</t></rPh></is></c>'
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


def test_hidden_rows_are_read_with_a_warning():
    assert warned("such as row 2", by_hand(row(1, 2) + row(3, 4, at=' hidden="1"'))).values == W


def test_the_only_sheet_with_numbers_is_read():
    assert read(saved(workbook([["Notes"]], W, []).save)).values == W
    assert warned("'s1' is read", saved(workbook([["Version", 2]], W).save)).values == W
    refused("--sheet", saved(workbook(W).save), sheet="other")


def test_far_rows_cost_nothing_and_many_rows_come_in_batches():
    assert warned("row 2 is empty", by_hand(row(1, 2) + row(3, 4, at=' r="16000000"'))).values == W
    far = '<c r="XFD1"><v>9</v></c>'
    assert read(by_hand(row(1, 2, far) * 5), columns=["1,2"], header=False).values == [[1, 2]] * 5


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (by_hand(row(1, 2, at=' r="2000000000"')), "row number over 16,777,216"),
        (by_hand(row(*[1] * 20_000)), "over 18,278 cells"),
        (by_hand(row(1, '<c r="AAAAA1"/>')), "over 18,278 cells"),
        (by_hand(row(1, '<c r="$1"/>')), "not a valid .xlsx"),
        (by_hand(row(1, 2, at=' r="2"') + row(3, 4, at=' r="1"')), "out of order"),
        (by_hand(row(1, '<c r="A1"><v>2</v></c>')), "two cells in column 1"),
        (by_hand(row(1, "secret")), "does not hold what its type says"),
        (by_hand(row(1, '<c t="s"><v>5</v></c>')), "does not hold what its type says"),
        (by_hand(row(1, "1" + " " * 140_000 + "1")), "over 131,072 characters"),
        (by_hand(" " * (1 << 25)), "unpacks to over 200 times"),
        (by_hand(f'<row a="{"x" * 5_000_000}"/>'), "tag of its XML is too long"),
        (by_hand("<a>" * 100_000), "nested too deeply"),
        (zipped({"xl/workbook.xml": "<!DOCTYPE a><a/>"}), "DOCTYPE"),
        (zipped({"content.xml": ""}), "not an .xlsx workbook"),
    ],
    ids=range(14),
)
def test_what_is_damaged_or_too_large_is_refused(data, message):
    refused(message, data)


@pytest.mark.parametrize("limit", ["MAX_SHARED_TEXTS", "MAX_SHARED_TEXT_BYTES"])
def test_the_limits_on_texts(monkeypatch, limit):
    monkeypatch.setattr(workbook_module, limit, 1)
    refused("which is the limit", by_hand(row('<c t="s"><v>0</v></c>', 1), "<si/><si/>"))


def test_many_names_of_tags_take_no_more_memory(monkeypatch):
    monkeypatch.setattr(package, "_DEEPEST", 2)
    names = package.LocalNames()
    assert [names[f"x:n{i}"] for i in range(9)] == [f"n{i}" for i in range(9)]
    assert len(names) <= 3


@pytest.mark.parametrize("ref", ["A1:B2", "$A:$B"])
def test_an_array_formula_counts_for_all_the_cells_that_it_fills(ref):
    def book(a, b, c, d, **more):
        first = f'<c><f t="array" ref="{ref}">X</f><v>{a}</v></c>'
        return by_hand(row(first, b, 0) + row(c, d, 0), **more)

    options = {"header": False, "columns": ["2"]}
    refused("row 1, column 2 .*not been calculated", book(0, 0, 0, 0, book=STALE), 1, **options)
    assert read(book(0, 2, 3, 4), 1, **options).values == [[2], [4]]
    assert read(book(0, 0, 0, 0, book=STALE), 1, header=False, columns=["3"]).values == [[0], [0]]
