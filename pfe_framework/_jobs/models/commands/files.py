"""The files of encoders and models, as the built-in commands use them."""

import contextlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import BinaryIO, cast

from ...._cli import files
from ...._cli.model_options import Encoding, Scoring
from ...._functional.setups import Member
from ...._tables.options import Options
from ...._tables.table import Table
from ..encoder import Encoder
from ..linear import LinearModel
from ..model import Model
from ..quadratic import QuadraticModel
from .encoded_table import open_encoded
from .predictions import Predictions

_MODELS = LinearModel.kind, QuadraticModel.kind


def _load_encoder(path: Path, opened: BinaryIO | None) -> Encoder:
    """Loads an encoder from its own file, or from its model's."""
    _, found = files.load(path, None, None, Encoder.kind, *_MODELS, opened=opened)
    return found if isinstance(found, Encoder) else cast(Model, found).encoder


class _ByEncoder:
    def __init__(self, encoder: Encoder, key: Member) -> None:
        self._encoder, self._key = encoder, key
        self.fingerprint: bytes | None = encoder.fingerprint

    @contextlib.contextmanager
    def open(self, path: Path, options: Options, quiet: bool) -> Iterator[Table]:
        with open_encoded(path, self._encoder, self._key, options, quiet) as table:
            yield cast(Table, table)


class ModelFiles:
    """The `ModelCommands` of this job."""

    def widths(self, path: Path, opened: BinaryIO) -> Sequence[int]:
        encoder = _load_encoder(path, opened)
        return encoder.widths or [encoder.n]

    def model(self, path: Path, opened: BinaryIO | None) -> Model:
        return cast(Model, files.load(path, None, None, *_MODELS, opened=opened)[1])

    def encoding(self, path: Path, key: Member) -> Encoding:
        encoder = _load_encoder(path, None)
        with files.naming(path):
            return _ByEncoder(encoder._for(key), key)

    def scoring(self, path: Path, *, probabilities: bool) -> Scoring:
        return Predictions(self.model(path, None), path, probabilities=probabilities)
