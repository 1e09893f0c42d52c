"""The schemes that users call: a construction, with its checks, scales, batches and storage."""

import warnings
from collections.abc import Callable, Iterable
from typing import Any, Literal, TypeVar

from .._algebra.batch import MANY_USES
from .._algebra.logs import build_table
from .._algebra.protocol import Integers, PairingGroup
from .._base.errors import InputError, LeakageWarning, MismatchError, ShapeError
from .._base.limits import whole_number
from .._base.names import check_labels, check_same_order
from .._base.numbers import Scale, check_scale, column_names, shape_of, to_integers
from .._base.progress import Progress, reporting, tiles
from .._base.randomness import SeededRng, choose_rng
from .._format.blocks import Reader
from .._plugins.schemes import create_scheme
from . import codec as reading
from . import decryption
from .construction import Construction, Fresh, Parts, PublicInnerProduct
from .decryption import Preparable, prepared
from .forms import Clear, LowRank, Vector, to_form
from .objects import SEED_BYTES, Ciphertext, Items, Key, MasterKey, PublicKey, checked_parts

Owned = TypeVar("Owned", MasterKey, PublicKey, Key, Ciphertext)
Made = TypeVar("Made", bound=Items)
Labels = Iterable[str] | None


def vectors(n: int, scale: Scale, **inputs: Any) -> tuple[list[Integers], bool]:
    """Rows of integers for the first input and any others given, and whether they are batches."""
    first = next(iter(inputs))
    shapes = {k: shape_of(v, k) for k, v in inputs.items() if v is not None or k == first}
    for name, shape in shapes.items():
        if shape[-1:] != (n,) or len(shape) > 2:
            raise ShapeError(f"{name} must have the shape ({n},) or (m, {n}), not {shape}")
        if shape != shapes[first]:
            raise ShapeError(f"{name} must have {first}'s shape, {shapes[first]}, not {shape}")
    rows = [to_integers(inputs[k], shape, scale, k).reshape(-1, n) for k, shape in shapes.items()]
    return rows, len(shapes[first]) == 2


def _warn_of_leak(construction: Construction[Any], vectors: Integers | None) -> None:
    if leak := construction.leak(vectors):
        warnings.warn(leak, LeakageWarning, stacklevel=3)


class FunctionalScheme:
    """What the two families share."""

    def __init__(self, construction: type[Construction[Any]], group: PairingGroup) -> None:
        self.construction, self.group = construction, group
        self.name, self.revision = construction.name, construction.revision
        self.curve, self.backend = group.curve.name, group.name

    def __repr__(self) -> str:
        return f"<{self.name} on {self.backend}, {self.curve}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return create_scheme, (self.name, self.backend, self.curve, self.group.threads)

    def _own(self, obj: Any, cls: type[Owned]) -> Owned:
        """Checks an argument, and brings it to this backend."""
        if not isinstance(obj, cls):
            given = repr(obj) if isinstance(obj, MasterKey | PublicKey | Items) else None
            raise MismatchError(
                f"expected a {cls.kind.replace('-', ' ')} of {self.name}, "
                f"not {given or type(obj).__name__}"
            )
        if (obj.scheme, obj.curve) != (self.name, self.curve):
            raise MismatchError(
                f"{obj!r} is not of {self.name} on {self.curve}; "
                f"use pfe.scheme({obj.scheme!r}, curve={obj.curve!r})"
            )
        return obj._on(self.group)

    def _public(self, key: Any) -> PublicKey:
        own = self._own(key, MasterKey).public_key if isinstance(key, MasterKey) else key
        return self._own(own, PublicKey)

    def setup(self, n: int, *, rng: SeededRng | None = None) -> MasterKey:
        construction = self.construction(self.group, whole_number(n, "n"))
        master = MasterKey._from_seed(construction, choose_rng(rng).read(SEED_BYTES))
        _warn_of_leak(construction, None)
        master._msk  # noqa: B018 - expands the seed now, so that a failure belongs to setup
        return master

    def _make(
        self,
        cls: type[Made],
        owner: MasterKey | PublicKey,
        algorithm: Callable[[slice, Fresh], Parts],
        count: int,
        is_batch: bool,
        scale: Scale,
        columns: Labels,
        ids: Labels,
        rng: SeededRng | None,
        progress: Progress,
        form: Clear | None = None,
    ) -> Made:
        """Runs an algorithm over the items, tile by tile."""
        construction, group, source = owner._construction, self.group, choose_rng(rng)
        columns = check_labels(columns, owner.n, "columns")
        ids = check_labels([ids] if isinstance(ids, str) and not is_batch else ids, count, "ids")
        sizes = construction.sizes.key if cls is Key else construction.sizes.ciphertext
        elements = max(sum(length for _, length in sizes), owner.n)
        elements += 0 if form is None else form.weights.shape[-1]
        parts = tuple(group.empty(kind, (count, length)) for kind, length in sizes)
        with reporting(progress, "Making keys" if cls is Key else "Encrypting", count) as advance:
            for rows in tiles(count, elements, group.lanes):
                items = rows.stop - rows.start
                made = algorithm(rows, Fresh(group, source, items))
                made = checked_parts(made, sizes, (items,), self.name)
                if items == count:
                    parts = made
                else:
                    for part, some in zip(parts, made, strict=True):
                        group.fill(part[rows], some)
                advance(items)
        return cls(construction, owner.setup_id, parts, is_batch, scale, columns, ids, form)

    def decrypt(
        self,
        key: Any,
        ciphertext: Any,
        *,
        bounds: Any = None,
        pairwise: bool = False,
        errors: Literal["raise", "mask"] = "raise",
        progress: Progress = None,
    ) -> Any:
        keys, ciphertexts = self._own(key, Key), self._own(ciphertext, Ciphertext)
        decryption.check_errors(errors)
        decryption.check_pair(keys, ciphertexts)
        units = decryption.units_of(keys, ciphertexts)
        limits = units.bounds(bounds)
        sides = (ciphertexts._count, ciphertexts.is_batch), (keys._count, keys.is_batch)
        shape = decryption.result_shape(*sides, pairwise)
        logs, found = decryption.search(keys, ciphertexts, limits, pairwise, progress)
        return decryption.present(logs.reshape(shape), found.reshape(shape), units, limits, errors)

    def prepare(self, key: Preparable, *, uses: int | None = None) -> Preparable:
        own = self._own(key, type(key) if isinstance(key, PublicKey) else Key)
        return prepared(own, MANY_USES if uses is None else whole_number(uses, "uses"))

    def build_table(self, size: int, *, key: Key | None = None) -> None:
        if self.construction.base_varies:
            raise InputError(
                f"{self.name} has a new base for each decryption, so no table can be built ahead"
            )
        size, base = whole_number(size, "size"), None
        if key is not None and (keys := self._own(key, Key)):
            base = keys._construction.log_base(tuple(part[0] for part in keys._parts))
        elif self.construction.log_base is not Construction.log_base:
            raise InputError(f"the keys of {self.name} carry the base of its table; pass key=")
        build_table(self.group.generator("gt") if base is None else base, size)

    def restore(self, reader: Reader, progress: Progress = None) -> Any:
        construction = reading.check_header(reader, self.construction, self.group)
        return reading.restore(reader, construction, progress)


class InnerProductEngine(FunctionalScheme):
    """An `InnerProductScheme`."""

    def keygen(
        self,
        master: MasterKey,
        y: Any,
        *,
        scale: float | None = None,
        columns: Labels = None,
        ids: Labels = None,
        rng: SeededRng | None = None,
        progress: Progress = None,
    ) -> Key:
        master, scale = self._own(master, MasterKey), check_scale(scale)
        construction: Any = master._construction
        (ys,), is_batch = vectors(master.n, scale, y=y)
        _warn_of_leak(construction, ys)

        def keygen(rows: slice, fresh: Fresh) -> Any:
            return construction.keygen(master._msk, self.group.scalars(ys[rows]), fresh)

        columns = column_names(y) if columns is None else columns
        clear = Vector(ys) if isinstance(construction, PublicInnerProduct) else None
        return self._make(
            Key, master, keygen, len(ys), is_batch, scale, columns, ids, rng, progress, clear
        )

    def encrypt(
        self,
        key: MasterKey | PublicKey,
        x: Any,
        *,
        scale: float | None = None,
        columns: Labels = None,
        ids: Labels = None,
        rng: SeededRng | None = None,
        progress: Progress = None,
    ) -> Ciphertext:
        is_public = issubclass(self.construction, PublicInnerProduct)
        owner = self._public(key) if is_public else self._own(key, MasterKey)
        construction: Any = owner._construction
        (xs,), is_batch = vectors(owner.n, scale := check_scale(scale), x=x)
        _warn_of_leak(construction, xs)
        using = prepared(owner, len(xs))._parts if isinstance(owner, PublicKey) else owner._msk

        def encrypt(rows: slice, fresh: Fresh) -> Any:
            return construction.encrypt(using, self.group.scalars(xs[rows]), fresh)

        columns = column_names(x) if columns is None else columns
        return self._make(
            Ciphertext, owner, encrypt, len(xs), is_batch, scale, columns, ids, rng, progress
        )


class QuadraticEngine(FunctionalScheme):
    """A `QuadraticScheme`."""

    def keygen(
        self,
        master: MasterKey,
        F: Any,
        *,
        scale: float | None = None,
        columns: Labels = None,
        ids: Labels = None,
        rng: SeededRng | None = None,
        progress: Progress = None,
    ) -> Key:
        master, scale = self._own(master, MasterKey), check_scale(scale)
        construction: Any = master._construction
        form, is_batch = to_form(F, master.n, scale)

        def keygen(rows: slice, fresh: Fresh) -> Any:
            return construction.keygen(master._msk, form[rows], fresh)

        count = len(form.weights)
        if columns is None:
            columns = column_names(F.P if isinstance(F, LowRank) else F)
        return self._make(
            Key, master, keygen, count, is_batch, scale, columns, ids, rng, progress, form
        )

    def encrypt(
        self,
        key: PublicKey | MasterKey,
        x: Any,
        y: Any = None,
        *,
        scale: float | None = None,
        columns: Labels = None,
        ids: Labels = None,
        rng: SeededRng | None = None,
        progress: Progress = None,
    ) -> Ciphertext:
        public, scale = self._public(key), check_scale(scale)
        construction: Any = public._construction
        inputs, is_batch = vectors(public.n, scale, x=x, y=y)
        xs, ys = inputs[0], inputs[-1]
        check_same_order(column_names(x), column_names(y), ("table x", "table y"))
        _warn_of_leak(construction, xs)
        pk, scalars = prepared(public, 2 * len(xs))._parts, self.group.scalars

        def encrypt(rows: slice, fresh: Fresh) -> Any:
            return construction.encrypt(pk, scalars(xs[rows]), scalars(ys[rows]), fresh)

        columns = column_names(x) if columns is None else columns
        return self._make(
            Ciphertext, public, encrypt, len(xs), is_batch, scale, columns, ids, rng, progress
        )
