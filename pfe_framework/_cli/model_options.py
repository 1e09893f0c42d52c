"""What the built-in commands ask of the plugin that reads models and encoders."""

import contextlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, NamedTuple, Protocol, cast

from .._core.errors import Error, InputError, PluginError
from .._core.registry.discovery import registry, resolve
from .._core.registry.hooks import FormatPlugin
from .._core.storage.segments import Reader
from .._functional.batches import Key
from .._functional.pipeline.decrypting import Decryption
from .._functional.pipeline.results import FirstMiss
from .._functional.setups import Member
from .._tables.files import File
from .._tables.options import Options
from .._tables.results import ResultTable, Write
from .._tables.table import Input

if TYPE_CHECKING:
    from .. import Encoder


class Scoring:
    """How `pfe decrypt` reads its results. By default they are plain numbers."""

    bounds: tuple[float, float] | None = None
    encoder: bytes | None = None
    """The fingerprint that the rows must have, even if the keys name none."""

    def check(self, keys: Key, *, assume_fit: bool) -> None:
        """Refuses keys whose results would be misread."""

    def names(self, job: Decryption) -> list[str]:
        return job.names

    def advice(self, miss: FirstMiss) -> str:
        """Returns a sentence about a result outside `bounds`."""
        return miss.advice

    def table(self, scores: ResultTable) -> ResultTable:
        """Returns the table to write in the place of the scores'."""
        return scores

    def writer(self, write: Write) -> Write:
        """Returns a function that takes scores, and writes that table's rows."""
        return write


class Encoding(NamedTuple):
    """How `pfe encrypt` turns a file into integers. `open` takes the table's options, and quiet."""

    open: Callable[[Path, Options, bool], contextlib.AbstractContextManager[Any]]
    fingerprint: bytes | None = None


class ModelCommands(Protocol):
    """What `FormatPlugin.models` names. `opened` is the file at `path`, if it is open already."""

    def widths(self, path: Path, opened: BinaryIO) -> Sequence[int]:
        """Returns the width of each owner's encoded rows, for `--from`."""

    def model(self, path: Path, opened: BinaryIO | None) -> Any:
        """Returns an object whose `keygen` makes the model's keys."""

    def encoding(self, path: Path, key: Member) -> Encoding:
        """Serves `--encoder`, for rows that this key encrypts."""

    def sample(self, path: Path, encoder: Any, options: Options, quiet: bool) -> Any:
        """Serves `read_sample`."""

    def scoring(self, path: Path, *, probabilities: bool) -> Scoring:
        """Serves `--model`."""


def _formats() -> list[FormatPlugin]:
    return [plugin for plugin in registry().formats.uncontested() if plugin.models]


def model_commands() -> ModelCommands:
    for plugin in _formats():
        return cast(ModelCommands, resolve(plugin.models or "", f"the format {plugin.name}")())
    raise PluginError("no installed plugin reads models and encoders")


def read_sample(path: Path, encoder: "Encoder", options: Options, *, quiet: bool = False) -> Any:
    """Reads a table of numbers, text and empty cells into memory, as `pfe encrypt --encoder` does.

    The result is for the encoder's methods, such as `assess`.
    """
    return model_commands().sample(path, encoder, options, quiet)


def model_file(given: Input) -> BinaryIO | None:
    """Returns the open file, if an input that may be a table is a model or an encoder instead."""
    with contextlib.suppress(Error):
        if isinstance(given, File):
            name = Reader(given.view()).header.text("scheme")
            if any(plugin.name == name for plugin in _formats()):
                return given.view()
    return None


def model_in(path: Path, given: Input, options: Options) -> Any:
    """Returns the model that stands in the place of a table of weights, or None."""
    file = model_file(given)
    if file is None:
        return None
    model = model_commands().model(path, file)
    if options != Options():
        raise InputError(f"{given.name} is a model, so it takes no --scale or option for a table")
    return model
