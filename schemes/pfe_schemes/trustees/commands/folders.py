"""Finds the trustees' files in some folders, whatever they are called. It asks no passphrase."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TypeVar

import pfe_framework as pfe
from pfe_framework.plugin import Reader

from .. import NAME
from ..cards import Secret
from ..committee import Share
from ..requests import Request
from ..scheme import TrusteesScheme

Found = TypeVar("Found")


class Folders:
    """What lies in some folders. Copies of one object count once, under the first of its paths."""

    def __init__(self, tr: TrusteesScheme, folders: Iterable[Path]) -> None:
        self.problems: list[str] = []
        """Why each file that cannot be read cannot."""
        self.secrets: dict[str, Path] = {}
        """Each trustee's secret, by the name in its header."""
        self.shares: dict[tuple[str, bytes], Path] = {}
        """Each share, by its trustee's name and its committee's hash."""
        self._objects: dict[object, Path] = {}
        self._tr = tr
        for folder in folders:
            for path in filter(Path.is_file, sorted(folder.iterdir())):
                self._add(path)

    def _add(self, path: Path) -> None:
        is_ours = path.suffix == ".pfe"
        try:
            with path.open("rb") as file:
                reader = Reader(file)
            is_ours = True
            scheme, kind = reader.header.text("scheme"), reader.header.text("kind")
            if (scheme, kind) == (NAME, Secret.kind):
                self.secrets.setdefault(reader.header.text("trustee"), path)
            elif (scheme, kind) == (NAME, Share.kind):
                whose = reader.header.text("trustee"), reader.header.raw("committee")
                self.shares.setdefault(whose, path)
            elif (scheme == NAME or (scheme, kind) == ("als", "key")) and not reader.protected:
                found = pfe.load(path, backend=self._tr.backend, threads=self._tr.group.threads)
                self._objects.setdefault(found, path)
        except (pfe.Error, OSError) as error:
            if is_ours:
                self.problems.append(f"{path}: {getattr(error, 'strerror', None) or error}")

    @property
    def requests(self) -> Iterator[tuple[Path, Request]]:
        return self.of(Request)  # type: ignore[type-abstract]

    def of(self, cls: type[Found]) -> Iterator[tuple[Path, Found]]:
        return ((path, found) for found, path in self._objects.items() if isinstance(found, cls))
