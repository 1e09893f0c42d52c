"""Inner products, under a secret key or a public one."""

from abc import abstractmethod
from typing import Any, cast

import numpy as np
from typing_extensions import override

from ..._core.docstrings import documented
from ..._core.groups.arrays import Array
from ..._core.progress import Progress
from ..._core.randomness import SeededRng, SystemRng
from ..._core.storage.segments import Reader
from ..._inputs.numbers import Scale, column_names
from ..batches import Ciphertext, Key
from ..construction import Construction, Fresh, Logarithm, Parts, PublicKeyConstruction, Secret
from ..description import Attributes
from ..family import Algorithms, Encrypter, Family, Functions, Plaintexts, Tile
from ..forms import Vector
from ..pipeline.inputs import GivenIds, Names, Rows, to_vectors
from ..protocols import InnerProductScheme
from ..scheme import FunctionalScheme
from ..setup_keys import MasterKey, PublicKey
from ..setups import Setup
from .public import PublicKeyFamily


class InnerProduct(Construction[Secret]):
    """A secret-key scheme in which a key for y opens a ciphertext of x to x·y."""

    @abstractmethod
    def keygen(self, msk: Secret, y: Array, fresh: Fresh) -> Parts:
        """Computes a key for each row of the scalars `y`."""

    @abstractmethod
    def encrypt(self, msk: Secret, x: Array, fresh: Fresh) -> Parts:
        """Computes a ciphertext for each row of the scalars `x`."""

    @abstractmethod
    def decrypt(self, key: Parts, ciphertext: Parts) -> Logarithm:
        """Computes the group element whose discrete logarithm is x·y."""


class PublicInnerProduct(PublicKeyConstruction[Secret]):
    """A public-key scheme for x·y. Its keys carry y in the clear."""

    @abstractmethod
    def keygen(self, msk: Secret, y: Array, fresh: Fresh) -> Parts:
        """Computes a key for each row of the scalars `y`."""

    @abstractmethod
    def encrypt(self, pk: Parts, x: Array, fresh: Fresh) -> Parts:
        """Computes a ciphertext for each row of the scalars `x`."""

    @abstractmethod
    def decrypt(self, key: Parts, ciphertext: Parts, y: Vector) -> Logarithm:
        """Computes the group element whose discrete logarithm is x·y."""


class VectorFamily(Family[Algorithms, Vector, Encrypter]):
    """A family in which the function of a key is a vector of length n."""

    name = "inner-product"

    @override
    def functions(self, setup: Setup, given: object, scale: Scale) -> Functions[Vector]:
        (ys,), is_batch = to_vectors([given], setup.parameters.n, scale, "y")
        return Functions(Vector(ys), is_batch, column_names(given))

    @override
    def scaled_part(self, given: object) -> tuple[str, object] | None:
        return "y", given

    @override
    def read_functions(self, setup: Setup, reader: Reader) -> Vector:
        return Vector(np.empty((0, setup.parameters.n), np.int64))

    @override
    def keygen(
        self,
        construction: Any,
        master: MasterKey,
        functions: Vector,
        attributes: Attributes,
        fresh: Fresh,
    ) -> Parts:
        y = construction.G.scalars(functions.weights)
        return cast(Parts, construction.keygen(master.expanded(), y, fresh))


class SecretInnerProducts(VectorFamily[InnerProduct[object], MasterKey]):
    hides_functions = True

    @override
    def encrypt(
        self, construction: InnerProduct[object], key: MasterKey, rows: Plaintexts, fresh: Fresh
    ) -> Parts:
        return construction.encrypt(key.expanded(), construction.G.scalars(rows.vectors[0]), fresh)

    @override
    def decrypt(self, construction: InnerProduct[object], tile: Tile[Vector]) -> Logarithm:
        return construction.decrypt(tile.key, tile.ciphertext)


class PublicInnerProducts(
    VectorFamily[PublicInnerProduct[object], PublicKey],
    PublicKeyFamily[PublicInnerProduct[object], Vector],
):
    """The family of `PublicInnerProduct`, to extend for a scheme with attributes of its own."""

    @override
    def encrypt(
        self,
        construction: PublicInnerProduct[object],
        key: PublicKey,
        rows: Plaintexts,
        fresh: Fresh,
    ) -> Parts:
        return construction.encrypt(key.parts, construction.G.scalars(rows.vectors[0]), fresh)

    @override
    def decrypt(self, construction: PublicInnerProduct[object], tile: Tile[Vector]) -> Logarithm:
        assert tile.function is not None
        return construction.decrypt(tile.key, tile.ciphertext, tile.function)


@documented(InnerProductScheme)
class InnerProductCalls(FunctionalScheme, InnerProductScheme):
    """The scheme class of both families of inner products."""

    @override
    def keygen(
        self,
        master: MasterKey,
        y: Any,
        *,
        scale: float | None = None,
        columns: Names = None,
        ids: GivenIds = None,
        encoded_by: bytes | None = None,
        rng: SeededRng | SystemRng | None = None,
        progress: Progress = None,
    ) -> Key:
        rows = Rows(y, ids=ids)
        return self.make_keys(master, rows, scale, columns, rng, progress, encoded_by=encoded_by)

    @override
    def encrypt(
        self,
        key: MasterKey | PublicKey,
        x: Any,
        *,
        scale: float | None = None,
        columns: Names = None,
        ids: GivenIds = None,
        encoded_by: bytes | None = None,
        rng: SeededRng | SystemRng | None = None,
        progress: Progress = None,
    ) -> Ciphertext:
        rows = Rows(x, ids=ids)
        return self.make_ciphertexts(
            key, rows, scale, columns, rng, progress, encoded_by=encoded_by
        )
