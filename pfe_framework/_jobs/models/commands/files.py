"""The files of encoders and models, as the commands read and describe them."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, cast

from ...._cli import files
from ...._core.errors import Error, InputError
from ...._core.storage.segments import Reader
from ...._inputs.column_names import some_names
from ...._tables.files import File
from ...._tables.options import Options
from ...._tables.table import Input
from .. import Encoder, LinearModel, QuadraticModel
from ..curves import AS_IT_IS
from ..encoder import FORMAT
from ..layout import Input as Column
from ..model import Model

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


def _expects(column: Column, ends: tuple[float, float] | None, *, whole: bool) -> str:
    listed = some_names(list(column.categories))  # type: ignore[arg-type]
    if column.is_number:
        wanted = "whole numbers" if whole else "numbers"
        if ends is not None:
            wanted += " from {:.15g} to {:.15g}".format(*ends)
        if listed:
            wanted += f", or {listed}"
    else:
        wanted = listed if column.others == "refuse" else f"{listed}, or any other"
    return f"{wanted}; may be empty" if column.may_be_missing else wanted


def _describe_scores(model: Model) -> Iterator[tuple[str, str]]:
    if model.classes is not None:
        yield "labels", some_names(list(dict.fromkeys(model.classes.ravel().tolist())))
    yield "bounds", "{:g} to {:g}".format(*model.bounds)
    if model.tolerance is None:
        yield "error", f"at most {model.max_error:.3g} on its sample"
    else:
        where = "for every row" if model.is_guaranteed else "as measured on its sample"
        noise = f"up to {model.noise:.3g} of that is noise" if model.noise else "there is no noise"
        yield "tolerance", f"{model.tolerance:.3g}, {where}; {noise}"
        yield "version", str(len(model._versions))
    if model.disclosure is None:
        yield "disclosure", "not known, so its keys need --allow-disclosure"
    else:
        verdict = "too much" if model.disclosure.is_too_much else "within the limits"
        yield "disclosure", f"{verdict}: {model.disclosure}"


def describe(found: Encoder | Model) -> Iterator[tuple[str, str]]:
    """What `pfe inspect` shows beside the header: above all, what a data owner's table needs."""
    encoder = found if isinstance(found, Encoder) else found.encoder
    if found is encoder:
        yield "use", "after --encoder in pfe encrypt, with a table that has the columns below"
    else:
        yield "use", "as the weights in pfe keygen, and after --model in pfe decrypt"
    if encoder.widths:
        yield "widths", ",".join(map(str, encoder.widths))
    ranges, limits = encoder.ranges, encoder._limits
    for column, start in zip(encoder.inputs[:_SHOWN_COLUMNS], encoder._layout.starts, strict=False):
        name = column.position + 1 if column.name is None else repr(column.name)
        whole = False
        if limits is not None and AS_IT_IS in column.values:
            whole = limits.whole[start + column.values.index(AS_IT_IS)]
        yield f"column {name}", _expects(column, ranges.get(column.key), whole=whole)
    if (more := len(encoder.inputs) - _SHOWN_COLUMNS) > 0:
        yield "columns", f"{more:,} more"
    if isinstance(found, Model):
        yield from _describe_scores(found)
