"""What `pfe inspect` shows of an encoder or a model."""

from collections.abc import Iterator

from ..._inputs.column_names import some_names
from .curves import AS_IT_IS
from .encoder import Encoder
from .layout import Input as Column
from .model import Model

_SHOWN_COLUMNS = 100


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
    """Yields names and values: above all, what a data owner's table needs."""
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
    if len(encoder.inputs) > _SHOWN_COLUMNS:
        yield "columns", f"{len(encoder.inputs) - _SHOWN_COLUMNS:,} more"
    if isinstance(found, Model):
        yield from _describe_scores(found)
