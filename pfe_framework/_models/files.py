"""Reads the files of encoders and models. They hold data alone, and all of it is checked."""

import itertools
import json
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, get_args

import numpy as np
from numpy.typing import NDArray

from .._base.bounds import Units
from .._base.errors import FormatError, InputError
from .._base.limits import MAX_LENGTH
from .._base.numbers import check_scale
from .._base.progress import Progress
from .._format.header import MAX_HEADER_BYTES, Header, show_fields, unpack_integers
from .._format.segments import Reader
from .._functional.description import FINGERPRINT_BYTES
from .._functional.setups import damaged
from .encoder import FORMAT, MOST_BITS, REVISION, Encoder
from .layout import Category, Input, Layout, Others
from .linear import LinearModel
from .links import LINKS
from .model import Model
from .quadratic import QuadraticModel

_LABEL_TYPES = {
    *("str", "object", "bool", "float16", "float32", "float64"),
    *(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)),
}
_MOST_LABEL_BYTES = 1 << 28
_DEEPEST = 4


def _need(condition: object, what: str) -> None:
    if not condition:
        raise damaged(f"its {what} not valid")


def _depth(text: str) -> int:
    """How deeply its brackets nest. The parser recurses, and could overrun the stack."""
    bare = "".join(text.replace("\\\\", "").replace('\\"', "").split('"')[::2])
    return max(itertools.accumulate((c in "[{") - (c in "]}") for c in bare), default=0)


def _read_json(reader: Reader, length: int, what: str) -> list[Any]:
    data = reader.read(int.from_bytes(reader.read(8)))
    try:
        text = data.decode("ascii")
        value: Any = json.loads(text) if _depth(text) <= _DEEPEST else None
        json.dumps(value, ensure_ascii=False, allow_nan=False).encode()  # no NaN, and no surrogate
    except ValueError:
        value = None
    _need(_is_list(value, object) and len(value) == length, what)
    return list(value)


def _is_list(value: Any, kind: Any) -> bool:
    return isinstance(value, list) and all(isinstance(one, kind) for one in value)


def _are_positions(value: Any, width: int) -> bool:
    """Whether they are different columns of a table of this width."""
    fit = isinstance(value, list) and all(type(at) is int and 0 <= at < width for at in value)
    return fit and len(set(value)) == len(value)


def _input(record: Any) -> Input:
    _need(isinstance(record, list) and len(record) == 5, "columns are")
    name, position, categories, others, may_be_missing = record
    _need(isinstance(name, str | None) and isinstance(may_be_missing, bool), "columns are")
    _need(_is_list(categories, Category), "categories are")
    _need(len(set(categories)) == len(categories), "categories are")
    one = Input(name, position, tuple(categories), others, may_be_missing)
    _need(others in get_args(Others) and (one.is_number or one.flags), "columns are")
    return one


def _layout(reader: Reader, *, is_part: bool) -> Layout:
    records, width, owners, has_bias = _read_json(reader, 4, "columns are")
    _need(isinstance(records, list) and type(width) is int and width < 1 << 32, "columns are")
    inputs = tuple(map(_input, records))
    positions = [one.position for one in inputs]
    _need(_are_positions(positions, width) and inputs, "columns are")
    _need(len({one.name is None for one in inputs}) == 1, "columns are")
    _need(sum(len(one.name or "") * one.flags for one in inputs) <= MAX_HEADER_BYTES, "names are")
    _need(has_bias is True or (is_part and has_bias is False), "bias is")
    if owners is not None:
        _need(_is_list(owners, list) and not is_part, "owners are")
        listed, read = [at for columns in owners for at in columns], set(positions)
        _need(_are_positions(listed, width), "owners are")
        _need([at for at in listed if at in read] == positions, "owners are")
        _need(not any(map(read.isdisjoint, owners)), "owners are")
        owners = tuple(map(tuple, owners))
    return Layout(inputs, width, owners, has_bias)


def _encoder(reader: Reader) -> Encoder:
    header = reader.header
    bits, fingerprint = header.integer("bits"), header.raw("encoder", FINGERPRINT_BYTES)
    part_of = (fingerprint, header.integer("owner")) if "owner" in header else None
    layout = _layout(reader, is_part=part_of is not None)
    _need(2 <= bits <= MOST_BITS and header.integer("n") == layout.n <= MAX_LENGTH, "sizes are")
    numbers = layout.numbers
    grid = np.frombuffer(reader.read(16 * len(numbers)), ">f8").astype(np.float64)
    offsets, scales = grid.reshape(2, -1)
    _need(np.isfinite(grid).all() and (scales > 0).all(), "ranges are")
    _need((numbers | ((offsets == 0) & (scales == 1))).all(), "ranges are")
    encoder = Encoder(bits, layout, offsets, scales, part_of)
    _need(encoder.fingerprint == fingerprint, "fingerprint is")
    return encoder


def _classes(record: Any, count: int) -> NDArray[Any]:
    _need(isinstance(record, list) and len(record) == 2, "classes are")
    kind, labels = record
    _need(isinstance(kind, str) and kind in _LABEL_TYPES, "classes are")
    _need(_is_list(labels, Category) and len(labels) == count, "classes are")
    _need(4 * count * max(len(str(one)) for one in labels) <= _MOST_LABEL_BYTES, "classes are")
    try:
        with np.errstate(all="ignore"):
            classes = np.array(labels, kind)
    except (ValueError, OverflowError):
        raise damaged("its classes are not valid") from None
    _need(classes.tolist() == labels, "classes are")
    return classes


def _figures(figures: Any) -> dict[str, Any]:
    _need(_is_list(figures, float | None) and len(figures) == 6, "figures are")
    scale, low, high, max_error, error_bound, agreement = figures
    _need(None not in figures[:4] and math.isfinite(high - low), "figures are")
    try:
        Units(check_scale(scale)).bounds((low, high))
    except InputError:
        raise damaged("its scale or its bounds are not valid") from None
    named = {"scale": scale, "bounds": (low, high), "max_error": max_error}
    return named | {"error_bound": error_bound, "agreement": agreement}


def _model(reader: Reader, cls: type[Model]) -> Model:
    header, encoder = reader.header, _encoder(reader)
    figures, classes, one_score, link, features, estimator = _read_json(reader, 6, "model is")
    keys, n = header.integer("keys"), encoder.n
    rank = header.integer("rank") if "rank" in header else None
    _need(keys and rank != 0 and isinstance(one_score, bool), "sizes are")
    _need(keys == 1 or not one_score, "sizes are")
    _need(link is None or (isinstance(link, str) and link in LINKS and classes), "model is")
    _need(isinstance(estimator, str) and (features is None or _is_list(features, str)), "model is")

    def integers(*shape: int) -> NDArray[np.int64]:
        values = unpack_integers(reader.read(8 * math.prod(shape)), *shape)
        _need((np.abs(values, dtype=np.float64) < 2.0**52).all(), "weights are")
        return values

    weights = integers(keys, rank) if rank else integers(keys, *[n] * cls._degree)
    more: dict[str, Any] = {"projection": integers(rank, n)} if rank else {}
    return cls(
        weights=weights,
        offsets=encoder._offsets,
        input_scales=encoder._scales,
        classes=None if classes is None else _classes(classes, 2 if one_score else keys),
        features=None if features is None else tuple(features),
        _one_score=one_score,
        _layout=encoder._layout,
        _bits=encoder.bits,
        _link=link,
        _estimator=estimator,
        **_figures(figures),
        **more,
    )


@dataclass
class Files:
    """Takes a scheme's place, for `load` and `pfe inspect`."""

    curve: str
    backend: str | None
    threads: int | None
    name = FORMAT
    revision = REVISION

    def restore(self, reader: Reader, progress: Progress = None) -> Any:
        header, shared = reader.header, ("n", "bits", "encoder")
        found: Encoder | Model
        if (kind := header.text("kind")) == Encoder.kind:
            header.allow((*shared, "owner"))
            found = _encoder(reader)
        elif kind == LinearModel.kind:
            header.allow((*shared, "keys"))
            found = _model(reader, LinearModel)
        elif kind == QuadraticModel.kind:
            header.allow((*shared, "keys", "rank"))
            found = _model(reader, QuadraticModel)
        else:
            raise FormatError(f"models have no files of the kind {kind[:40]!r}")
        reader.finish(1)
        return found

    def describe(self, header: Header) -> Iterator[tuple[str, str]]:
        yield from show_fields(header, ("n", "bits", "owner", "keys", "rank"))
        yield "encoder", header.raw("encoder", FINGERPRINT_BYTES).hex()
