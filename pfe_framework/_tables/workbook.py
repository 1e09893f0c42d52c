"""What the sheets of an .xlsx file share: their list, texts, number formats and calendar.

openpyxl refuses some valid styles, and cannot tell a formula with no value from an empty cell.
calamine drops errors, rounds large integers and holds a whole sheet. So the XML is read here, and
openpyxl is asked only about dates.
"""

import re
import zipfile
from typing import Any, NamedTuple

from .._core.errors import InputError
from .._core.extras import require
from .._core.once import once_property
from .cells import Broken
from .limits import MAX_SHARED_TEXT_BYTES, MAX_SHARED_TEXTS, MAX_TEXT_CHARACTERS, TOO_LONG
from .package import Attributes, LocalNames, Package, check_depth

TRUE = "1", "true"

_ESCAPED = re.compile(r"_x(00[01][0-9A-Fa-f]|005[Ff])_")
_LOCAL_DATE_FORMATS = {*range(27, 37), *range(50, 59), *range(71, 82)}  # East Asian and Thai
_LONGEST_FORMAT = 1024


class SheetEntry(NamedTuple):
    title: str
    path: str
    is_visible: bool


class Style(NamedTuple):
    """A number format that changes what a cell means."""

    digits: int = 0
    """An id such as 007 is often a number whose format adds the zeros."""
    is_duration: bool = False


class Pieces(list[str]):
    """A text as it arrives. It stops growing once it is too long to be used."""

    size = 0

    def add(self, piece: str) -> None:
        if self.size <= MAX_TEXT_CHARACTERS:
            self.append(piece)
            self.size += len(piece)

    def take(self) -> str | Broken:
        text, self.size = "".join(self), 0
        self.clear()
        if len(text) > MAX_TEXT_CHARACTERS:
            return Broken(TOO_LONG)
        # Excel writes a carriage return as _x000D_.
        return _ESCAPED.sub(lambda match: chr(int(match[1], 16)), text) if "_x" in text else text


def _openpyxl(module: str) -> Any:
    return require(f"openpyxl.{module}", "tables", "reading .xlsx")


class Workbook:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self.package = package = Package(archive)
        path = dict(package.links("").values()).get("officeDocument", "xl/workbook.xml")
        if path not in package or path.endswith(".bin"):
            raise InputError(
                "it is a zip file, but not an .xlsx workbook; unpack it, or save it as .xlsx, "
                ".npy or CSV"
            )
        links, self.dates = package.links(path), _openpyxl("utils.datetime")
        self._paths = dict(links.values())
        self.sheets, self._epoch, self.is_stale = (
            list[SheetEntry](),
            self.dates.WINDOWS_EPOCH,
            False,
        )
        """`is_stale`: whether its writer says that its formulas have still to be calculated."""
        for parent, tag, given in package.elements(path):
            if (parent, tag) == ("sheets", "sheet"):
                kind, target = links.get(given.get("id", ""), ("", ""))
                if kind == "worksheet":
                    is_visible = given.get("state", "visible") == "visible"
                    self.sheets.append(SheetEntry(given["name"], target, is_visible))
            elif tag == "workbookPr" and given.get("date1904") in TRUE:
                self._epoch = self.dates.MAC_EPOCH
            elif tag == "calcPr":
                is_manual = given.get("calcMode") == "manual"
                self.is_stale = (
                    given.get("fullCalcOnLoad") in TRUE
                    or given.get("calcCompleted", "1") not in TRUE
                    or (is_manual and given.get("calcOnSave", "1") not in TRUE)
                )

    def date(self, days: float, style: Style) -> Any:
        try:
            return self.dates.from_excel(days, self._epoch, timedelta=style.is_duration)
        except (OverflowError, ValueError):
            return Broken("is a date that is out of range")

    @once_property
    def styles(self) -> dict[str | None, Style]:
        """By the number that cells give. Fonts, fills and the like are never looked at."""
        numbers = _openpyxl("styles.numbers")
        codes = {**dict.fromkeys(_LOCAL_DATE_FORMATS, "yyyy"), **numbers.BUILTIN_FORMATS}
        used = []
        for parent, tag, given in self.package.elements(self._paths.get("styles", "xl/styles.xml")):
            if (parent, tag) == ("numFmts", "numFmt"):
                codes[int(given["numFmtId"])] = given.get("formatCode", "")[:_LONGEST_FORMAT]
            elif (parent, tag) == ("cellXfs", "xf"):
                used.append(int(given.get("numFmtId") or 0))
        meanings = {}
        for key in set(used) & codes.keys():
            if set(code := codes[key]) == {"0"}:
                meanings[key] = Style(digits=len(code))
            elif numbers.is_date_format(code):
                meanings[key] = Style(is_duration=numbers.is_timedelta_format(code))
        styles: dict[str | None, Style] = {
            str(i): meanings[key] for i, key in enumerate(used) if key in meanings
        }
        return styles | ({None: styles["0"]} if "0" in styles else {})

    @once_property
    def texts(self) -> list[str | Broken]:
        texts, pieces, local, open_names = list[str | Broken](), Pieces(), LocalNames(), [""]

        def start(name: str, _: Attributes) -> None:
            open_names.append(local[name])
            check_depth(len(open_names))

        def end(_: str) -> None:
            if open_names.pop() == "si":
                texts.append(pieces.take())

        def text(piece: str) -> None:
            if open_names[-1] == "t" and open_names[-2] != "rPh":  # that is a guide to its sound
                pieces.add(piece)

        path = self._paths.get("sharedStrings", "xl/sharedStrings.xml")
        for _ in self.package.parse(path, start, end, text, MAX_SHARED_TEXT_BYTES):
            if len(texts) > MAX_SHARED_TEXTS:
                raise InputError(f"it has over {MAX_SHARED_TEXTS:,} texts, which is the limit")
        return texts
