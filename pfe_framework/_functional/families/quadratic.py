"""Quadratic forms, under a public key."""

from abc import abstractmethod
from typing import Any

import numpy as np
from numpy.typing import NDArray
from typing_extensions import override

from ..._core.docstrings import documented
from ..._core.groups.arrays import Array
from ..._core.progress import Progress
from ..._core.randomness import SeededRng, SystemRng
from ..._core.storage.segments import Reader
from ..._inputs.match_columns import Picker
from ..._inputs.numbers import Scale, column_names
from ..batches import Ciphertext, Key
from ..construction import Fresh, Logarithm, Parts, PublicKeyConstruction, Secret
from ..description import Attributes
from ..family import Functions, Plaintexts, Tile
from ..forms import Form, LowRank
from ..pipeline.inputs import GivenIds, Names, Rows
from ..protocols import QuadraticScheme
from ..scheme import FunctionalScheme
from ..setup_keys import MasterKey, PublicKey
from ..setups import Setup
from ..trial import Trial
from .form_inputs import check_dense, read_form, to_form
from .public import PublicKeyFamily


class Quadratic(PublicKeyConstruction[Secret]):
    """A public-key scheme in which a key for F opens a ciphertext of (x, y) to x·F·yᵀ."""

    @abstractmethod
    def keygen(self, msk: Secret, F: Form, fresh: Fresh) -> Parts:
        """Computes a key for each matrix of `F`."""

    @abstractmethod
    def encrypt(self, pk: Parts, x: Array, y: Array, fresh: Fresh) -> Parts:
        """Computes a ciphertext for each row of the scalars `x` and `y`."""

    @abstractmethod
    def decrypt(self, key: Parts, ciphertext: Parts, F: Form) -> Logarithm:
        """Computes the group element whose discrete logarithm is x·F·yᵀ."""


class QuadraticForms(PublicKeyFamily[Quadratic[object], Form]):
    name = "quadratic"
    degree = 2
    function_fields = ("rank", "two-sided")

    @override
    def functions(self, setup: Setup, given: object, scale: Scale) -> Functions[Form]:
        form, is_batch = to_form(given, setup.parameters.n, scale)
        columns = column_names(given.P if isinstance(given, LowRank) else given)
        return Functions(form, is_batch, columns)

    @override
    def picked(self, given: object, picker: Picker) -> object:
        if isinstance(given, LowRank):
            return LowRank(picker.rows(given.P, "P"), given.D, picker.rows(given.Q, "Q"))
        return picker.square(given, "F")

    @override
    def scaled_part(self, given: object) -> tuple[str, object] | None:
        return ("D", given.D) if isinstance(given, LowRank) else ("F", given)

    @override
    def read_functions(self, setup: Setup, reader: Reader) -> Form:
        return read_form(reader, setup.parameters.n)

    @override
    def keygen(
        self,
        construction: Quadratic[object],
        master: MasterKey,
        functions: Form,
        attributes: Attributes,
        fresh: Fresh,
    ) -> Parts:
        return construction.keygen(master.expanded(), functions, fresh)

    @override
    def encrypt(
        self, construction: Quadratic[object], key: PublicKey, rows: Plaintexts, fresh: Fresh
    ) -> Parts:
        x, y = map(construction.G.scalars, rows.vectors)
        return construction.encrypt(key.parts, x, y, fresh)

    @override
    def decrypt(self, construction: Quadratic[object], tile: Tile[Form]) -> Logarithm:
        assert tile.function is not None
        return construction.decrypt(tile.key, tile.ciphertext, tile.function)


class QuadraticTrial(Trial):
    """A trial that computes x·y as x·diag(y)·1ᵀ."""

    @override
    def function(self, y: Any) -> Any:
        entries = y if isinstance(y, np.ndarray) else np.array(y, dtype=object)
        matrix = np.zeros((*entries.shape, entries.shape[-1]), entries.dtype)
        for i in range(entries.shape[-1]):
            matrix[..., i, i] = entries[..., i]
        return matrix if isinstance(y, np.ndarray) else matrix.tolist()

    @property
    @override
    def function_shape(self) -> tuple[int, ...]:
        check_dense(self.n)
        return self.n, self.n

    @override
    def evaluate(self, function: NDArray[Any], x: NDArray[Any], *others: NDArray[Any]) -> Any:
        return ((x @ function) * (others[0] if others else 1)).sum(axis=-1)


@documented(QuadraticScheme)
class QuadraticCalls(FunctionalScheme, QuadraticScheme):
    @override
    def keygen(
        self,
        master: MasterKey,
        F: Any,
        *,
        scale: float | None = None,
        columns: Names = None,
        ids: GivenIds = None,
        encoded_by: bytes | None = None,
        rng: SeededRng | SystemRng | None = None,
        progress: Progress = None,
    ) -> Key:
        rows = Rows(F, ids=ids)
        return self.make_keys(master, rows, scale, columns, rng, progress, encoded_by=encoded_by)

    @override
    def encrypt(
        self,
        key: PublicKey | MasterKey,
        x: Any,
        y: Any = None,
        *,
        scale: float | None = None,
        columns: Names = None,
        ids: GivenIds = None,
        encoded_by: bytes | None = None,
        rng: SeededRng | SystemRng | None = None,
        progress: Progress = None,
    ) -> Ciphertext:
        rows = Rows(x, y, ids=ids)
        return self.make_ciphertexts(
            key, rows, scale, columns, rng, progress, encoded_by=encoded_by
        )

    @override
    def trial(self, n: int, rng: SeededRng | SystemRng | None = None) -> Trial:
        """Returns a new setup that benchmarks and conformance checks can drive."""
        return QuadraticTrial(self, n, rng)
