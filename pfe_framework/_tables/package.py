"""The XML parts of a workbook's zip file, read as streams and within limits."""

import posixpath
import zipfile
from collections.abc import Callable, Iterator
from typing import NamedTuple
from urllib.parse import unquote
from xml.parsers import expat

from .._core.errors import InputError
from .source import check_unpacking

Attributes = dict[str, str]

_BYTES_AT_ONCE, _LONGEST_TAG, _DEEPEST = 1 << 16, 1 << 22, 1 << 16
_MOST_SMALL_PART_BYTES = 1 << 26


class LocalNames(dict[str, str]):
    """Names without their prefixes, which differ from writer to writer, as their namespaces do."""

    def __missing__(self, name: str) -> str:
        if len(self) > _DEEPEST:
            self.clear()
        return self.setdefault(name, name.rpartition(":")[2])


class Element(NamedTuple):
    parent: str
    name: str
    attributes: Attributes


def check_depth(depth: int) -> None:
    if depth > _DEEPEST:
        raise InputError("it is not a valid .xlsx file (its XML is nested too deeply)")


def _refuse_entities(*_: object) -> None:
    raise InputError("it is not a valid .xlsx file (its XML has a DOCTYPE)")


class Package:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        self._parts = {self._key(part.filename): part for part in archive.infolist()}

    @staticmethod
    def _key(path: str) -> str:
        return posixpath.normpath("/" + unquote(path).replace("\\", "/").lstrip("/")).lower()

    def __contains__(self, path: str) -> bool:
        return self._key(path) in self._parts

    def parse(
        self,
        path: str,
        start: Callable[[str, Attributes], None],
        end: Callable[[str], None],
        text: Callable[[str], None] | None = None,
        most_bytes: int | None = None,
    ) -> Iterator[None]:
        """Calls the handlers, and yields after each piece."""
        check_unpacking(part := self._parts[self._key(path)])
        if most_bytes and part.file_size > most_bytes:
            raise InputError(
                f"its texts or styles take over {most_bytes >> 20} MiB, which is the limit"
            )
        parser, fed = expat.ParserCreate(), 0
        parser.buffer_text, parser.StartDoctypeDeclHandler = True, _refuse_entities
        parser.StartElementHandler, parser.EndElementHandler = start, end
        parser.CharacterDataHandler = text
        with self._archive.open(part) as stream:
            while data := stream.read(_BYTES_AT_ONCE):
                parser.Parse(data)
                # The parser starts an unfinished tag again with each piece.
                if (fed := fed + len(data)) - parser.CurrentByteIndex > _LONGEST_TAG:
                    raise InputError("it is not a valid .xlsx file (a tag of its XML is too long)")
                yield
        parser.Parse(b"", True)
        yield

    def elements(self, path: str) -> Iterator[Element]:
        """Of a small part. There are none if it is absent."""
        found, open_names, local = list[Element](), [""], LocalNames()

        def start(name: str, attributes: Attributes) -> None:
            plain = {local[key]: value for key, value in attributes.items()}
            found.append(Element(open_names[-1], local[name], plain))
            open_names.append(local[name])
            check_depth(len(open_names))

        def end(_: str) -> None:
            open_names.pop()

        for _ in self.parse(path, start, end, None, _MOST_SMALL_PART_BYTES) if path in self else ():
            yield from found
            found.clear()

    def links(self, path: str) -> dict[str, tuple[str, str]]:
        """By id, the kind and the path of each part that this one names."""
        folder, name = posixpath.split(path)
        return {
            link["Id"]: (
                link["Type"].rpartition("/")[2],
                posixpath.join(folder, link["Target"].replace("\\", "/")),
            )
            for _, tag, link in self.elements(posixpath.join(folder, "_rels", name + ".rels"))
            if tag == "Relationship"
        }
