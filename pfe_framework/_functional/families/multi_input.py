"""Inner products over the vectors of several parties, each of which has a key of its own."""

import itertools
import weakref
from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar, Generic, NamedTuple

import numpy as np
from typing_extensions import override

from ..._core.errors import InputError, MismatchError
from ..._core.groups.arrays import Array
from ..._core.limits import whole_number
from ..._core.randomness import SeededRng, SystemRng
from ..._inputs.column_names import check_names, check_same_columns
from ..batches import Ciphertext, Items, Key
from ..construction import Construction, Draw, Fresh, Layout, Logarithm, Parts, PartSizes, Secret
from ..description import Attributes, check_same_encoder
from ..family import Plaintexts, Tile
from ..forms import Vector
from ..pipeline.inputs import to_vectors
from ..scheme import FunctionalScheme
from ..setup_keys import MasterKey
from ..setups import Member, Setup
from ..trial import Trial
from .inner_product import InnerProductCalls, VectorFamily
from .parties import PartyKey, Widths, stored_party


class _Master(NamedTuple):
    seeds: list[bytes]
    secrets: list[Any]


class MultiInput(Construction[Any], Generic[Secret]):
    """A scheme in which party i encrypts xᵢ, and a key for (y₁, y₂, …) opens Σ xᵢ·yᵢ.

    Each party has a secret of its own, and the master key has them all. Any ciphertext of one party
    goes with any of another's, and a key opens every such combination. `self.parameters.widths`
    are the lengths of the parties' vectors.
    """

    hides_functions: ClassVar[bool] = False
    """Whether keys hide their weights. If not, they carry them in the clear."""

    @abstractmethod
    def party_layout(self, width: int) -> Layout:
        """Returns the parts of a party's ciphertext, and those that a key has for that party."""

    @abstractmethod
    def party_setup(self, draw: Draw, width: int) -> Secret:
        """Draws one party's secret, in any form. Only the seed of `draw` is stored."""

    @abstractmethod
    def keygen(self, secrets: list[Secret], ys: list[Array], fresh: Fresh) -> Sequence[Parts]:
        """Computes each party's parts of a key, for each row of the scalars `ys[i]`."""

    @abstractmethod
    def encrypt(self, secret: Secret, x: Array, fresh: Fresh) -> Parts:
        """Computes a ciphertext for each row of one party's scalars `x`."""

    @abstractmethod
    def decrypt(self, keys: list[Parts], ciphertexts: list[Parts], ys: list[Vector]) -> Logarithm:
        """Computes the element whose logarithm is Σ xᵢ·yᵢ. `ys` is empty if keys hide them."""

    @override
    def layout(self) -> Layout:
        self._layouts = layouts = [self.party_layout(width) for width in self.parameters.widths]
        return Layout(
            key=[size for layout in layouts for size in layout.key],
            ciphertext=[size for layout in layouts for size in layout.ciphertext],
            basis_rows=max(layout.basis_rows for layout in layouts),
        )

    @override
    def setup(self, draw: Draw) -> _Master:
        seeds = [self.G.encode(draw.scalars()) for _ in self.parameters.widths]
        return _Master(seeds, [self._expand(seed, party) for party, seed in enumerate(seeds)])

    def _expand(self, seed: bytes, party: int) -> Secret:
        return self.party_setup(Draw(self.G, SeededRng(seed)), self.parameters.widths[party])


def _by_party(parts: Parts, sizes: Iterable[PartSizes]) -> list[Parts]:
    rest = iter(parts)
    return [tuple(itertools.islice(rest, len(some))) for some in sizes]


class MultiInputs(VectorFamily[MultiInput[object], PartyKey]):
    name = "multi-input"
    parameters = Widths
    kinds = MasterKey, PartyKey, Key, Ciphertext
    encrypts_with = (PartyKey,)
    joins = True
    attributes = ("party",)

    def __init__(self, *, hides_functions: bool) -> None:
        self.hides_functions = hides_functions

    @override
    def new_attributes(
        self, kind: type[Items], maker: Member, options: Mapping[str, object]
    ) -> Attributes:
        own = {"party": maker.party.to_bytes(8)} if isinstance(maker, PartyKey) else {}
        return {**super().new_attributes(kind, maker, options), **own}

    @override
    def shape(
        self, kind: type[Items], setup: Setup, attributes: Attributes
    ) -> tuple[int, PartSizes]:
        if issubclass(kind, Key) or "party" not in attributes:  # or rows that are joined
            return super().shape(kind, setup, attributes)
        construction: Any = setup.construction
        party = stored_party(attributes["party"], setup)
        return construction.parameters.widths[party], construction._layouts[party].ciphertext

    @override
    def keygen(
        self,
        construction: MultiInput[object],
        master: MasterKey,
        functions: Vector,
        attributes: Attributes,
        fresh: Fresh,
    ) -> Parts:
        expanded, y = master.expanded(), construction.G.scalars(functions.weights)
        assert isinstance(expanded, _Master)
        ys = [y[:, entries] for entries in construction.parameters.entries]
        made = construction.keygen(expanded.secrets, ys, fresh)
        return tuple(part for parts in made for part in parts)

    @override
    def encrypt(
        self, construction: MultiInput[object], key: PartyKey, rows: Plaintexts, fresh: Fresh
    ) -> Parts:
        return construction.encrypt(key._secret, construction.G.scalars(rows.vectors[0]), fresh)

    @override
    def decrypt(self, construction: MultiInput[object], tile: Tile[Vector]) -> Logarithm:
        layouts, y = construction._layouts, tile.function
        keys = _by_party(tile.key, (layout.key for layout in layouts))
        ciphertexts = _by_party(tile.ciphertext, (layout.ciphertext for layout in layouts))
        entries = construction.parameters.entries
        ys = [] if y is None else [Vector(y.weights[..., own]) for own in entries]
        return construction.decrypt(keys, ciphertexts, ys)

    @override
    def join(self, keys: Key, batches: Sequence[Ciphertext], *, masking: bool) -> Ciphertext:
        joined = _joined(batches)
        for batch in batches:
            if keys.columns and batch.columns and "party" in batch.description.attributes:
                own = keys.columns[keys.setup.construction.parameters.entries[_party(batch)]]
                check_same_columns(own, batch.columns)
        return joined


def _party(batch: Ciphertext) -> int:
    """Returns who made a batch, or -1 if it is joined already."""
    party = batch.description.attributes.get("party")
    return -1 if party is None else int.from_bytes(party)


def _joined(batches: Sequence[Ciphertext]) -> Ciphertext:
    """Puts a batch from each party side by side, in the order of the first batch's rows."""
    first, parameters = batches[0], batches[0].setup.construction.parameters
    parties = sorted(map(_party, batches))
    if parties == [-1]:
        return first
    if parties != list(range(len(parameters.widths))):
        raise MismatchError(
            f"decryption needs one batch from each of the {len(parameters.widths)} parties, but "
            f"these are from the parties {parties}"
        )
    ordered = [_aligned(batch, first) for batch in sorted(batches, key=_party)]
    names = [batch.columns for batch in ordered if batch.columns]
    columns = tuple(itertools.chain(*names)) if len(names) == len(ordered) else None
    description = replace(first.description, n=parameters.n, columns=columns, attributes={})
    parts = tuple(part for batch in ordered for part in batch.parts)
    return first.derived(description, parts, first.ids)


def _aligned(batch: Ciphertext, first: Ciphertext) -> Ciphertext:
    """Returns a party's rows in the order of another's ids. Rows without ids stay as they are."""
    both = f"the parties {_party(first)} and {_party(batch)}"
    if batch.scale != first.scale:
        raise MismatchError(f"{both} used the scales {first.scale} and {batch.scale}; use one")
    check_same_encoder(first.encoded_by, batch.encoded_by, ("rows of one party", "rows of another"))
    counts = len(first.parts[0]), len(batch.parts[0])
    if counts[0] != counts[1]:
        raise MismatchError(f"{both} have {counts[0]} and {counts[1]} rows; give equally many")
    if batch.ids == first.ids:
        return batch
    if first.ids is None or batch.ids is None or sorted(batch.ids) != sorted(first.ids):
        raise MismatchError(f"{both} have different ids; give the same ids to both, or none")
    return batch.select(first.ids)


class MultiInputCalls(InnerProductCalls):
    """The scheme class of `MultiInput`. `encrypt` takes a party's key, and `decrypt` a list."""

    def party_key(self, master: MasterKey, party: int) -> PartyKey:
        """Returns the key with which a party encrypts. Parties are numbered from 0."""
        master = self.own(master, MasterKey)
        expanded, entries = master.expanded(), master.setup.construction.parameters.entries
        assert isinstance(expanded, _Master)
        if (party := whole_number(party, "party", 0)) >= len(entries):
            raise InputError(f"the parties are numbered from 0 to {len(entries) - 1}, not {party}")
        columns = master.columns and master.columns[entries[party]]
        return PartyKey(master.setup, party, expanded.seeds[party], columns=columns)

    @override
    def trial(self, n: int, rng: SeededRng | SystemRng | None = None) -> Trial:
        return _TwoParties(self, n, rng)


class _TwoParties(Trial):
    """Two parties share the entries, or one has the only entry."""

    scheme: MultiInputCalls

    def __init__(
        self, scheme: FunctionalScheme, n: int, rng: SeededRng | SystemRng | None = None
    ) -> None:
        super().__init__(scheme, n, rng)
        self._streams = weakref.WeakKeyDictionary[SeededRng, list[SeededRng]]()

    @override
    def parameters(self) -> list[int]:
        return [width for width in (self.n // 2, self.n - self.n // 2) if width]

    @override
    def new_encrypters(self) -> tuple[Member, ...]:
        return tuple(self.scheme.party_key(self.master, i) for i in range(len(self.parameters())))

    def _rng_of(self, party: int, rng: SeededRng | SystemRng | None) -> Any:
        """Splits a seeded generator into one for each party, so that batches equal single calls."""
        if not isinstance(rng, SeededRng):
            return rng
        if rng not in self._streams:
            self._streams[rng] = [SeededRng(rng.read(32)) for _ in self.encrypters]
        return self._streams[rng][party]

    @override
    def encrypt(self, x: Any, *others: Any, **options: Any) -> Ciphertext:
        to_vectors([x], self.n, options.get("scale"), "x")  # which refuses a row of a wrong length
        columns = check_names(options.pop("columns", None), self.n, "columns")
        rng, batches = options.pop("rng", None), []
        for party, own in enumerate(self.master.setup.construction.parameters.entries):
            key: Any = self.encrypters[party]
            more = {"columns": columns and columns[own], "rng": self._rng_of(party, rng)}
            batches.append(self.scheme.encrypt(key, np.asarray(x)[..., own], **more, **options))
        return _joined(batches)
