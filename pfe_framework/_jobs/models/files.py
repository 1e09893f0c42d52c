"""Reads the files of encoders and models. They hold data alone, and all of it is checked."""

import itertools
import json
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, get_args

import numpy as np
from numpy.typing import NDArray

from ..._core.errors import FormatError, InputError
from ..._core.limits import MAX_LENGTH, MAX_ROWS
from ..._core.progress import Progress
from ..._core.storage.header import MAX_HEADER_BYTES, Header, show_fields, unpack_integers
from ..._core.storage.segments import Reader
from ..._functional.description import FINGERPRINT_BYTES
from ..._functional.setups import damaged
from ..._inputs.bounds import Units
from ..._inputs.numbers import check_scale
from . import FORMAT, inspection, noise
from .curves import is_operation
from .disclosure import Disclosure
from .encoder import MOST_BITS, NO_NOISE, REVISION, Encoder
from .layout import Category, Input, Others, RowLayout
from .linear import LinearModel
from .links import LINKS, PREDICTIONS
from .model import Model
from .quadratic import QuadraticModel
from .ranges import Limits
from .score_forms import Version, count_keys

_LABEL_TYPES = {
    *("str", "object", "bool", "float16", "float32", "float64"),
    *(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)),
}
_MOST_LABEL_BYTES = 1 << 28
_DEEPEST = 5


def _need(condition: object, what: str) -> None:
    if not condition:
        raise damaged(f"its {what} not valid")


def _depth(text: str) -> int:
    """Returns how deeply brackets nest in JSON, whose parser could overrun the stack."""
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
    """Whether the value lists different columns of a table of this width."""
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


def _layout(reader: Reader, *, is_part: bool) -> RowLayout:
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
        listed = [at for columns in owners for at in columns]
        read = set(positions)
        _need(_are_positions(listed, width), "owners are")
        _need([at for at in listed if at in read] == positions, "owners are")
        _need(not any(map(read.isdisjoint, owners)), "owners are")
        owners = tuple(map(tuple, owners))
    return RowLayout(inputs, width, owners, has_bias)


def _curves(record: Any) -> tuple[Any, ...]:
    _need(_is_list(record, list) and record, "curves are")
    _need(all(is_operation(operation) for curve in record for operation in curve), "curves are")
    return tuple(tuple(map(tuple, curve)) for curve in record)


def _rules(reader: Reader, layout: RowLayout) -> tuple[RowLayout, Limits, noise.Noise]:
    """Returns the layout with its curves, and the limits and the noise."""
    curves, low, high, whole, columns, bits = _read_json(reader, 6, "rules are")
    _need(isinstance(curves, list) and len(curves) == len(layout.inputs), "curves are")
    pairs = zip(layout.inputs, map(_curves, curves), strict=True)
    layout = replace(layout, inputs=tuple(replace(one, curves=own) for one, own in pairs))
    _need(_is_list(low, float) and _is_list(high, float) and _is_list(whole, bool), "ranges are")
    _need(len(low) == len(high) == len(whole) == layout.starts[-1], "ranges are")
    _need(type(columns) is type(bits) is int, "noise is")
    most_columns = MAX_LENGTH // layout.owner_count
    is_noise = 0 < columns <= most_columns and noise.LEAST_BITS <= bits <= noise.MOST_BITS
    _need(is_noise or columns == bits == 0, "noise is")
    return layout, Limits(*map(np.array, (low, high, whole))), noise.Noise(columns, bits)


def _encoder(reader: Reader) -> Encoder:
    header = reader.header
    bits = header.integer("bits")
    fingerprint = header.raw("encoder", FINGERPRINT_BYTES)
    part_of = (fingerprint, header.integer("owner")) if "owner" in header else None
    layout = _layout(reader, is_part=part_of is not None)
    limits, own_noise = None, NO_NOISE
    if header.flag("rules"):
        layout, limits, own_noise = _rules(reader, layout)
    _need(2 <= bits <= MOST_BITS and layout.n <= MAX_LENGTH, "sizes are")
    grid = np.frombuffer(reader.read(16 * int(layout.starts[-1])), ">f8").astype(np.float64)
    offsets, scales = grid.reshape(2, -1)
    _need(np.isfinite(grid).all() and (scales > 0).all(), "ranges are")
    _need((~layout.is_flag | ((offsets == 0) & (scales == 1))).all(), "ranges are")
    encoder = Encoder(bits, layout, offsets, scales, part_of, limits, own_noise)
    if limits is not None:
        ends = encoder._scaled(np.array([limits.low, limits.high]))
        _need((np.abs(ends) <= 2.0**bits).all(), "ranges are")
    _need(header.integer("n") == encoder.n <= MAX_LENGTH, "sizes are")
    _need(encoder.fingerprint == fingerprint, "fingerprint is")
    return encoder


def _classes(record: Any, keys: int, *, one_score: bool) -> NDArray[Any]:
    """Returns a label for each key, or two for each if each key decides an output of its own."""
    _need(isinstance(record, list) and len(record) == 2, "classes are")
    kind, labels = record
    _need(isinstance(kind, str) and kind in _LABEL_TYPES, "classes are")
    counts = (2,) if one_score else (keys, 2 * keys)
    _need(_is_list(labels, Category) and len(labels) in counts, "classes are")
    count = len(labels)
    _need(4 * count * max(len(str(one)) for one in labels) <= _MOST_LABEL_BYTES, "classes are")
    try:
        with np.errstate(all="ignore"):
            classes = np.array(labels, kind)
    except (ValueError, OverflowError):
        raise damaged("its classes are not valid") from None
    _need(classes.tolist() == labels, "classes are")
    return classes if one_score or count == keys else classes.reshape(keys, 2)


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


def _disclosure(record: Any, encoder: Encoder, versions: int) -> Disclosure:
    _need(isinstance(record, list) and len(record) == 3, "disclosure is")
    candidates, left, safe_tolerance = record
    _need(isinstance(candidates, float) and candidates >= 1, "disclosure is")
    _need(_is_list(left, float) and len(left) == len(encoder.inputs), "disclosure is")
    _need(isinstance(safe_tolerance, float | None), "disclosure is")
    by_column = dict(zip((one.key for one in encoder.inputs), left, strict=True))
    return Disclosure(candidates, by_column, versions, safe_tolerance)


def _version(reader: Reader, cls: type[Model], n: int, outline: Any) -> Version:
    _need(isinstance(outline, list) and len(outline) == 3, "sizes are")
    keys, rank, scale = outline
    _need(type(keys) is int and keys > 0 and isinstance(scale, float), "sizes are")
    _need(rank is None or (type(rank) is int and rank > 0 and cls._degree == 2), "sizes are")

    def integers(*shape: int) -> NDArray[np.int64]:
        values = unpack_integers(reader.read(8 * math.prod(shape)), *shape)
        _need((np.abs(values, dtype=np.float64) < 2.0**52).all(), "weights are")
        return values

    if rank is None:
        return Version(integers(keys, *[n] * cls._degree), scale)
    return Version(integers(keys, rank), scale, integers(rank, n))


def _model(reader: Reader, cls: type[Model]) -> Model:
    header = reader.header
    encoder = _encoder(reader)
    figures, classes, one_score, link, features, estimator = _read_json(reader, 6, "model is")
    keys = header.integer("keys")
    rank = header.integer("rank") if "rank" in header else None
    _need(isinstance(one_score, bool) and (keys == 1 or not one_score), "sizes are")
    links = PREDICTIONS if classes is None else LINKS
    _need(link is None or (isinstance(link, str) and link in links), "model is")
    _need(isinstance(estimator, str) and (features is None or _is_list(features, str)), "model is")
    fields = _figures(figures)
    earlier = []
    if "tolerance" in header:
        fields["tolerance"] = header.real("tolerance")
        disclosure, earlier = _read_json(reader, 2, "model is")
        _need(0 < fields["tolerance"] < math.inf and isinstance(earlier, list), "model is")
        if disclosure is not None:
            fields["disclosure"] = _disclosure(disclosure, encoder, len(earlier) + 1)
    outlines = *earlier, [keys, rank, fields.pop("scale")]
    versions = tuple(_version(reader, cls, encoder._layout.n, one) for one in outlines)
    columns = encoder._noise.columns
    _need(not columns or count_keys(versions) <= columns, "noise is")
    _need(rank or cls._degree == 1 or encoder.n <= MAX_ROWS, "sizes are")
    return cls._of(
        encoder,
        versions,
        classes=None if classes is None else _classes(classes, keys, one_score=one_score),
        features=None if features is None else tuple(features),
        _one_score=one_score,
        _link=link,
        _estimator=estimator,
        **fields,
    )


@dataclass
class ModelFormat:
    """Takes a scheme's place, for `load` and `pfe inspect`."""

    curve: str
    backend: str | None
    threads: int | None
    name = FORMAT
    revision = REVISION

    def restore(self, reader: Reader, progress: Progress = None) -> Any:
        header, shared = reader.header, ("n", "bits", "encoder", "rules")
        found: Encoder | Model
        if (kind := header.text("kind")) == Encoder.kind:
            header.allow((*shared, "owner"))
            found = _encoder(reader)
        elif kind == LinearModel.kind:
            header.allow((*shared, "keys", "tolerance"))
            found = _model(reader, LinearModel)
        elif kind == QuadraticModel.kind:
            header.allow((*shared, "keys", "tolerance", "rank"))
            found = _model(reader, QuadraticModel)
        else:
            raise FormatError(f"models have no files of the kind {kind[:40]!r}")
        reader.finish(1)
        return found

    def describe(self, header: Header) -> Iterator[tuple[str, str]]:
        yield from show_fields(header, ("n", "bits", "owner", "keys", "rank"))
        yield "encoder", header.raw("encoder", FINGERPRINT_BYTES).hex()

    def describe_content(self, reader: Reader) -> Iterator[tuple[str, str]]:
        return inspection.describe(self.restore(reader))
