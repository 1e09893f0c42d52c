"""The files of encoders and models, as the built-in commands use them."""

from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO, cast

from ...._cli import files
from ...._cli.model_options import Encoding, Scoring
from ...._functional.setups import Member
from ...._tables.options import Options
from ..encoder import Encoder
from ..linear import LinearModel
from ..model import Model
from ..quadratic import QuadraticModel
from .encoded_table import Cells, open_encoded, read_cells
from .predictions import Predictions

_MODELS = LinearModel.kind, QuadraticModel.kind


def _load_encoder(path: Path, opened: BinaryIO | None) -> Encoder:
    """Loads an encoder from its own file, or from its model's."""
    _, found = files.load(path, Encoder.kind, *_MODELS, opened=opened)
    return found if isinstance(found, Encoder) else cast(Model, found).encoder


class ModelFiles:
    """The `ModelCommands` of this job."""

    def widths(self, path: Path, opened: BinaryIO) -> Sequence[int]:
        encoder = _load_encoder(path, opened)
        return encoder.widths or [encoder.n]

    def model(self, path: Path, opened: BinaryIO | None) -> Model:
        return cast(Model, files.load(path, *_MODELS, opened=opened)[1])

    def encoding(self, path: Path, key: Member) -> Encoding:
        whole = _load_encoder(path, None)
        with files.naming(path):
            encoder = whole._for(key)
        return Encoding(
            lambda rows, options, quiet: open_encoded(rows, encoder, key, options, quiet),
            encoder.fingerprint,
        )

    def sample(self, path: Path, encoder: Encoder, options: Options, quiet: bool) -> Cells:
        return read_cells(path, encoder, options, quiet)

    def scoring(self, path: Path, *, probabilities: bool) -> Scoring:
        return Predictions(self.model(path, None), path, probabilities=probabilities)
