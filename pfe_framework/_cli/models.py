"""The files of encoders and models, as the commands read and describe them."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, cast

from .._base.errors import Error, InputError
from .._base.names import some_names
from .._format.segments import Reader
from .._models import Encoder, LinearModel, QuadraticModel
from .._models.encoder import FORMAT
from .._models.layout import Input as Column
from .._models.model import Model
from .._tables.files import File
from .._tables.options import Options
from .._tables.table import Input
from . import files

MODELS = LinearModel.kind, QuadraticModel.kind
_SHOWN_COLUMNS = 100


def _view(given: Input | None) -> BinaryIO | None:
    return given.view() if isinstance(given, File) else None


def holds_model(given: Input) -> bool:
    """Whether an input that may be a table is a model's or an encoder's file instead."""
    with contextlib.suppress(Error):
        return (file := _view(given)) is not None and Reader(file).header.text("scheme") == FORMAT
    return False


def load_model(path: Path, given: Input | None = None) -> Model:
    model: Model = files.load(path, None, None, *MODELS, opened=_view(given))[1]
    return model


def load_encoder(path: Path, given: Input | None = None) -> Encoder:
    """From its own file, or from its model's."""
    _, found = files.load(path, None, None, Encoder.kind, *MODELS, opened=_view(given))
    return found if isinstance(found, Encoder) else cast(Model, found).encoder


def model_in(path: Path, given: Input, options: Options) -> Model | None:
    """The model that stands in the place of a table of weights, if one does."""
    if not holds_model(given):
        return None
    model = load_model(path, given)
    if options != Options():
        raise InputError(f"{given.name} is a model, so it takes no --scale or option for a table")
    return model


def _expects(column: Column) -> str:
    listed = some_names(list(column.categories))  # type: ignore[arg-type]
    wanted = {"number": "numbers", "refuse": listed, "ignore": f"{listed}, or any other"}
    special = f", or {listed}" if column.is_number and listed else ""
    return wanted[column.others] + special + "; may be empty" * column.may_be_missing


def describe(found: Encoder | Model) -> Iterator[tuple[str, str]]:
    """What `pfe inspect` shows beside the header: above all, what a data owner's table needs."""
    encoder = found if isinstance(found, Encoder) else found.encoder
    if found is encoder:
        yield "use", "after --encoder in pfe encrypt, with a table that has the columns below"
    else:
        yield "use", "as the weights in pfe keygen, and after --model in pfe decrypt"
    if encoder.widths:
        yield "widths", ",".join(map(str, encoder.widths))
    for column in encoder.inputs[:_SHOWN_COLUMNS]:
        name = column.position + 1 if column.name is None else repr(column.name)
        yield f"column {name}", _expects(column)
    if (more := len(encoder.inputs) - _SHOWN_COLUMNS) > 0:
        yield "columns", f"{more:,} more"
    if isinstance(found, Model):
        if found.classes is not None:
            yield "labels", some_names(found.classes.tolist())
        yield "bounds", "{:g} to {:g}".format(*found.bounds)
        yield "error", f"at most {found.max_error:.3g} on its sample"
