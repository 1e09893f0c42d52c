"""Encryption and key generation."""

import contextlib
import functools
import itertools
import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Generic, Self

import numpy as np
from typing_extensions import override

from ..._core.aliases import Integers
from ..._core.errors import InputError, LeakageWarning, ShapeError
from ..._core.groups.batch import MANY_USES
from ..._core.limits import whole_number
from ..._core.progress import Progress, reporting
from ..._core.randomness import Rng, SeededRng, SystemRng, choose_rng
from ..._core.stored import to_bytes
from ..._core.warn_at_caller import warn
from ..._inputs.column_names import check_names, check_same_columns
from ..._inputs.ids import check_ids
from ..._inputs.label_order import check_given_names, check_same_order
from ..._inputs.match_columns import Columns, Picker, as_names
from ..._inputs.numbers import EntryError, Scale, check_scale, column_names
from ..._inputs.rounded_to_zero import check_not_vanished
from .. import planner
from ..batches import Ciphertext, Key
from ..binding import Batch, Binding, load_own
from ..codec import Contents, Encoded, empty_parts
from ..construction import Fresh, Parts, PartSizes, checked_parts
from ..description import Attributes, Description, check_fingerprint
from ..family import Plaintexts
from ..forms import Clear, Sum
from ..setup_keys import MasterKey
from ..setups import Member, Setup, columns_of
from .inputs import VECTOR_NAMES, Inputs, Names, Rows, as_blocks, to_vectors
from .streams import Blocks, Stream, check_alike
from .workers import Workers, spread

_SAVED_INDEX = "Unnamed: 0"  # as pandas reads back its own


def warn_of_leak(setup: Setup, vectors: Integers | None) -> None:
    if leak := setup.construction.leak(vectors):
        warn(leak, LeakageWarning)


@dataclass(eq=False, repr=False)
class Making(ABC, Generic[Batch]):
    """Makes keys or ciphertexts of one sort. `check` runs with the caller, and `run` anywhere."""

    scheme: Binding
    cls: type[Batch]
    maker: Member
    attributes: Attributes
    scale: Scale
    encoded_by: bytes | None = field(default=None, kw_only=True)
    _rows_seen: int = field(default=0, init=False)
    title: ClassVar[str]

    @abstractmethod
    def _convert(self, values: tuple[object, ...], scale: Scale) -> Inputs:
        """Turns values into integers, with the column names that they have and with no ids."""

    @abstractmethod
    def _picked(self, values: tuple[object, ...], picker: Picker) -> tuple[object, ...]: ...

    @abstractmethod
    def _admit(self, inputs: Inputs) -> None: ...

    @abstractmethod
    def _parts(self, inputs: Inputs, fresh: Fresh) -> Parts: ...

    def _prepared(self, count: int) -> Self:
        maker = self.maker._prepared(min(count * self.scheme.family.degree, MANY_USES))
        return self if maker is self.maker else replace(self, maker=maker)

    def _attributes(self, inputs: Inputs) -> Attributes:
        return {**self.attributes, **inputs.attributes} if inputs.attributes else self.attributes

    def _shape(self, inputs: Inputs) -> tuple[int, PartSizes]:
        return self.scheme.family.shape(self.cls, self.maker.setup, self._attributes(inputs))

    def _by_name(self, rows: Rows, columns: Names, names: Columns, scale: Scale) -> Inputs:
        if self.encoded_by and isinstance(rows.values[0], np.ndarray):
            columns = check_names(columns, len(names), "columns")
            check_same_columns(names, columns, ("setup", "encoder"))
        picked = self._picked(rows.values, Picker.of(names, rows.values[0], columns))
        try:
            inputs = self._convert(picked, scale)
        except EntryError as error:
            if error.name == "D" or all(map(operator.is_, picked, rows.values)):
                raise
            # Its place is among the picked columns, which the caller has not seen.
            place: Any = *error.position[:-1], names[error.position[-1]]
            raise EntryError(error.name, place, error.problem) from None
        return replace(inputs, columns=names)

    def check(self, rows: Rows, columns: Names) -> Inputs:
        scale = None if rows.scaled else self.scale
        names = columns_of(self.maker)
        if names and rows.values and not isinstance(rows.values[0], Sum):
            inputs, columns = self._by_name(rows, columns, names, scale), None
        else:
            inputs = self._convert(rows.values, scale)
            if columns is None and _SAVED_INDEX in (inputs.columns or ()):
                raise InputError(
                    f"the column {_SAVED_INDEX!r} looks like a saved index, and not like data; "
                    "drop it, read the file with index_col=0, or rename it if it is data"
                )
        self._rows_seen += inputs.count
        if rows.ids is None and columns is None and inputs.columns is None:
            return inputs
        n, _ = self._shape(inputs)
        names = check_names(inputs.columns if columns is None else columns, n, "columns")
        given = self.scheme.family.row_ids(rows.ids) if self.cls is Ciphertext else rows.ids
        ids = check_ids(given, inputs.count, is_batch=inputs.is_batch)
        check_same_order(names, inputs.columns, ("argument columns", "table"))
        check_given_names(rows.values, None if columns is None else names, rows.ids)
        return replace(inputs, ids=ids, columns=names)

    def _elements(self, inputs: Inputs) -> int:
        n, sizes = self._shape(inputs)
        weights = 0 if inputs.functions is None else int(inputs.functions.weights.shape[-1])
        return max(sum(length for _, length in sizes), n) + weights

    def run(self, inputs: Inputs, rng: Rng, advance: Callable[[int], object]) -> Contents:
        _, sizes = self._shape(inputs)
        if inputs.count == 1:
            parts = self._tile(inputs, 1, sizes, rng)
            advance(1)
        else:
            parts = self._tile_by_tile(inputs, sizes, rng, advance)
        hidden = self.scheme.family.hides_functions
        return Contents(parts, None if hidden else inputs.functions, inputs.ids)

    def _tile(self, inputs: Inputs, count: int, sizes: PartSizes, rng: Rng) -> Parts:
        made = self._parts(inputs, Fresh(self.scheme.group, rng, count))
        return checked_parts(made, sizes, (count,), self.scheme.name)

    def _tile_by_tile(
        self, inputs: Inputs, sizes: PartSizes, rng: Rng, advance: Callable[[int], object]
    ) -> Parts:
        group, count = self.scheme.group, inputs.count
        parts = empty_parts(group, sizes, count)
        for rows in planner.tiles(group, count, self._elements(inputs)):
            items = rows.stop - rows.start
            if items == count:
                parts = self._tile(inputs, count, sizes, rng)
            else:
                made = self._tile(inputs[rows], items, sizes, rng)
                for part, some in zip(parts, made, strict=True):
                    group.fill(part[rows], some)
            advance(items)
        return parts

    def _batch(self, inputs: Inputs, contents: Contents) -> Batch:
        n, _ = self._shape(inputs)
        attributes = self._attributes(inputs)
        description = Description(n, self.scale, inputs.columns, attributes, self.encoded_by)
        return self.scheme._subclass(self.cls)(
            self.maker.setup, description, contents, inputs.is_batch
        )

    def whole(
        self, rows: Rows, columns: Names, rng: SeededRng | SystemRng | None, progress: Progress
    ) -> Batch:
        """Makes one batch, in memory."""
        inputs, source = self.check(rows, columns), choose_rng(rng)
        with reporting(progress, self.title, inputs.count) as advance:
            self._admit(inputs)
            return self._batch(inputs, self._prepared(inputs.count).run(inputs, source, advance))

    def _no_rows(self) -> Rows:
        family = self.scheme.family
        n, _ = family.shape(self.cls, self.maker.setup, self.attributes)
        shape = (0, *[n] * (family.degree if self.cls is Key else 1))
        return Rows(np.empty(shape, np.int64), ids=family.bound_ids(()))

    def _like(self, inputs: Inputs) -> Batch:
        return self._batch(inputs, self.run(inputs[:0], choose_rng(None), int))

    def stream(
        self,
        blocks: Iterable[object] | Rows,
        columns: Names,
        count: int | None,
        rng: SeededRng | SystemRng | None,
        progress: Progress,
        workers: Workers | None,
    ) -> Stream[Batch]:
        """Makes a stream. Its first block is checked now, and the others when they are reached."""
        if rng is not None and workers is not None:
            raise InputError("workers draw their own randomness, so they take no rng; leave it out")
        source = choose_rng(rng)
        rest, is_one = as_blocks(blocks)
        columns = as_names(columns)
        first = self.check(next(rest, None) or self._no_rows(), columns)
        like = self._like(first)
        if count is not None:
            count = whole_number(count, "count", 0)
        elif is_one:
            count = first.count
        lanes = self.scheme.group.lanes if workers is None else workers.threads
        step = planner.rows_to_make(self.scheme.group, self._elements(first), lanes)

        def checked() -> Iterator[Inputs]:
            later = (self.check(rows, columns) for rows in rest)
            seen = 0
            for inputs in itertools.chain([first], later):
                check_alike(like, self._like(inputs))
                seen += inputs.count
                if count is not None and seen > count:
                    raise ShapeError(
                        f"there are more rows than the count of {count} that was given"
                    )
                self._admit(inputs)
                yield from (inputs[i : i + step] for i in range(0, inputs.count, step))
            if count is not None and seen < count:
                raise ShapeError(
                    f"there are {seen} rows, and not the count of {count} that was given"
                )

        def made(_: int) -> Blocks:
            uses = MANY_USES if count is None else count
            with reporting(progress, self.title, count or 0) as advance:
                if workers is None:
                    job = self._prepared(uses)
                    yield from (job.run(inputs, source, advance) for inputs in checked())
                    return
                with contextlib.closing(self._spread(workers, checked(), uses)) as done:
                    for block in done:
                        yield block
                        advance(block.count)

        return Stream(like, count, like.is_batch or not is_one, made)

    def _spread(
        self, workers: Workers, blocks: Iterable[Inputs], uses: int
    ) -> Generator[Encoded, None, None]:
        """Runs blocks on workers, which get no names, and only ids that enter the encryption."""
        build = functools.partial(
            _on_worker,
            sort=type(self),
            cls=self.cls,
            maker=to_bytes(self.maker),
            attributes=dict(self.attributes),
            uses=uses,
            backend=workers.backend,
            threads=workers.threads,
        )
        bound_ids = self.scheme.family.bound_ids
        tasks = ((b.ids, replace(b, ids=bound_ids(b.ids), columns=None)) for b in blocks)
        with contextlib.closing(spread(workers, build, tasks)) as done:
            for ids, block in done:
                yield replace(block, ids=ids)


def _on_worker(
    sort: type[Making[Batch]],
    cls: type[Batch],
    maker: bytes,
    attributes: Attributes,
    uses: int,
    backend: str | None,
    threads: int,
) -> Callable[[Inputs], Encoded]:
    scheme, key = load_own(maker, Member, backend, threads)  # type: ignore[type-abstract]
    job = sort(scheme, cls, key, attributes, None)._prepared(uses)
    return lambda inputs: job.run(inputs, choose_rng(None), int).encoded()


class Encryption(Making[Ciphertext]):
    title = "Encrypting"

    @classmethod
    def of(cls, scheme: Binding, key: object, scale: object, /, **options: object) -> Self:
        family = scheme.family
        encoded_by = check_fingerprint(options.pop("encoded_by", None))
        maker = family.encrypter(scheme.own(key, *family.encrypts_with))
        attributes = family.new_attributes(Ciphertext, maker, options)
        return cls(scheme, Ciphertext, maker, attributes, check_scale(scale), encoded_by=encoded_by)

    @override
    def _convert(self, values: tuple[object, ...], scale: Scale) -> Inputs:
        x, *others = values or (None,)
        given, family = [x, *(v for v in others if v is not None)], self.scheme.family
        if len(given) > family.degree:
            most = "one vector, so it takes no y" if family.degree == 1 else "fewer vectors"
            raise InputError(f"{self.scheme.name} encrypts {most}")
        n, _ = family.shape(Ciphertext, self.maker.setup, self.attributes)
        vectors, is_batch = to_vectors(given, n, scale)
        for name, reals, integers in zip(VECTOR_NAMES, given, vectors, strict=False):
            check_not_vanished(reals, integers, scale, name, self._rows_seen)
        warn_of_leak(self.maker.setup, vectors[0])
        vectors += vectors[:1] * (family.degree - len(vectors))
        return Inputs(tuple(vectors), None, None, column_names(x), is_batch)

    @override
    def _picked(self, values: tuple[object, ...], picker: Picker) -> tuple[object, ...]:
        return tuple(map(picker.rows, values, itertools.cycle(VECTOR_NAMES)))

    @override
    def _admit(self, inputs: Inputs) -> None:
        family = self.scheme.family
        if inputs.ids is None and family.ids_needed_by(self.maker):
            raise InputError(f"{self.scheme.name} needs an id for each row")
        rows = Plaintexts(inputs.vectors, inputs.ids, self.attributes, self.encoded_by)
        family.admit_rows(self.maker, rows)

    @override
    def _parts(self, inputs: Inputs, fresh: Fresh) -> Parts:
        rows = Plaintexts(inputs.vectors, inputs.ids, self.attributes)
        return self.scheme.family.encrypt(self.maker.setup.construction, self.maker, rows, fresh)


@dataclass(eq=False, repr=False)
class KeyGeneration(Making[Key]):
    title = "Making keys"
    maker: MasterKey
    guard: Callable[[Clear, Attributes], None]

    @classmethod
    def of(cls, scheme: Binding, key: object, scale: object, /, **options: object) -> Self:
        master = scheme.own(key, scheme.family.master_key)
        encoded_by = check_fingerprint(options.pop("encoded_by", None))
        attributes = scheme.family.new_attributes(Key, master, options)
        guard = scheme.family.function_guard(master, options)
        return cls(
            scheme, Key, master, attributes, check_scale(scale), guard, encoded_by=encoded_by
        )

    @override
    def _convert(self, values: tuple[object, ...], scale: Scale) -> Inputs:
        if len(values) != 1:
            raise InputError(f"a block of keys takes one table of functions, not {len(values)}")
        setup, family = self.maker.setup, self.scheme.family
        functions, is_batch, columns, attributes = family.functions(setup, values[0], scale)
        if scale and (part := family.scaled_part(values[0])):
            name, reals = part
            check_not_vanished(reals, functions.weights, scale, name, self._rows_seen)
        if family.degree == 1:
            warn_of_leak(setup, functions.weights)
        return Inputs((), functions, None, columns, is_batch, dict(attributes))

    @override
    def _picked(self, values: tuple[object, ...], picker: Picker) -> tuple[object, ...]:
        return tuple(self.scheme.family.picked(value, picker) for value in values)

    @override
    def _admit(self, inputs: Inputs) -> None:
        assert inputs.functions is not None
        self.guard(inputs.functions, self._attributes(inputs))

    @override
    def _parts(self, inputs: Inputs, fresh: Fresh) -> Parts:
        assert inputs.functions is not None
        master, keygen = self.maker, self.scheme.family.keygen
        attributes = self._attributes(inputs)
        return keygen(master.setup.construction, master, inputs.functions, attributes, fresh)
