"""What users call in every family. Each family's own class adds `keygen` and `encrypt`."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, cast

from typing_extensions import override

from .._core.docstrings import documented
from .._core.errors import InputError
from .._core.groups.batch import MANY_USES
from .._core.groups.logs import build_table
from .._core.groups.protocol import PairingGroup
from .._core.limits import whole_number
from .._core.progress import Progress
from .._core.protocols import DecryptionKey
from .._core.randomness import SeededRng, SystemRng, choose_rng
from .._core.registry.schemes import create_scheme
from .._core.storage.segments import Reader
from .batches import Ciphertext, Items, Key
from .binding import Binding
from .construction import Construction
from .family import Algorithms, Encrypter, Family, Function, SomeFamily
from .pipeline import decrypting, streams
from .pipeline.inputs import Names, Rows
from .pipeline.making import Encryption, KeyGeneration, warn_of_leak
from .pipeline.results import Errors
from .protocols import FunctionalProtocol, Preparable
from .setup_keys import SEED_BYTES, MasterKey, PublicKey
from .setups import Member
from .trial import Trial


@documented(FunctionalProtocol)
class FunctionalScheme(Binding, FunctionalProtocol):
    """A construction on one backend, with its checks, scales, batches and storage."""

    keygen: Callable[..., Key]
    """Each family's subclass defines this, and calls `make_keys`."""
    encrypt: Callable[..., Ciphertext]
    """Each family's subclass defines this, and calls `make_ciphertexts`."""
    has_trial = True
    """Whether `trial` can drive it. If not, its plugin must bring its checks and benchmarks."""

    def __init__(
        self,
        construction: type[Algorithms],
        family: Family[Algorithms, Function, Encrypter],
        group: PairingGroup,
    ) -> None:
        # The signature has checked that the two fit. From here on their types are opaque.
        algorithms = cast(type[Construction[object]], construction)
        super().__init__(algorithms, cast(SomeFamily, family), group)

    @override
    def __repr__(self) -> str:
        return f"<{self.name} on {self.backend}, {self.curve}>"

    @override
    def __reduce__(self) -> tuple[object, ...]:
        return create_scheme, (self.name, self.backend, self.curve, self.group.threads)

    @override
    def setup(
        self, n: object, *, columns: object = None, rng: SeededRng | SystemRng | None = None
    ) -> MasterKey:
        parameters = self.family.parameters.check(n)
        names = parameters.columns(columns)
        construction = self.construction.of(self.group, parameters)
        seed = choose_rng(rng).read(SEED_BYTES)
        master = self.family.master_key.from_seed(construction, parameters, seed)
        master = replace(master, columns=names) if names else master
        warn_of_leak(master.setup, None)
        master.expanded()  # now, so that a failure belongs to setup
        return master

    def make_keys(
        self,
        master: MasterKey,
        rows: Rows,
        scale: float | None = None,
        columns: Names = None,
        rng: SeededRng | SystemRng | None = None,
        progress: Progress = None,
        **options: object,
    ) -> Key:
        """Does the work of `keygen`. Options other than `encoded_by` go to `new_attributes`."""
        return KeyGeneration.of(self, master, scale, **options).whole(rows, columns, rng, progress)

    def make_ciphertexts(
        self,
        key: Member,
        rows: Rows,
        scale: float | None = None,
        columns: Names = None,
        rng: SeededRng | SystemRng | None = None,
        progress: Progress = None,
        **options: object,
    ) -> Ciphertext:
        """Does the work of `encrypt`. Options other than `encoded_by` go to `new_attributes`."""
        return Encryption.of(self, key, scale, **options).whole(rows, columns, rng, progress)

    @override
    def decrypt(
        self,
        key: DecryptionKey,
        ciphertext: Ciphertext | list[Ciphertext],
        *,
        bounds: tuple[float, float] | None = None,
        pairwise: bool = False,
        errors: Errors = "raise",
        progress: Progress = None,
    ) -> Any:
        return decrypting.decrypt(self, key, ciphertext, bounds, pairwise, errors, progress)

    @override
    def prepare(self, key: Preparable, *, uses: int | None = None) -> Preparable:
        own = self.own(key, type(key) if isinstance(key, PublicKey) else Key)
        return own._prepared(MANY_USES if uses is None else whole_number(uses, "uses"))

    @override
    def build_table(self, size: int, *, key: Key | None = None) -> None:
        if self.construction.base_varies:
            raise InputError(
                f"{self.name} has a new base for each decryption, so no table can be built ahead"
            )
        size, base, kind = whole_number(size, "size"), None, self.construction.log_group
        if key is not None and (keys := self.own(key, Key)):
            base = keys.setup.construction.log_base(tuple(part[0] for part in keys.parts))
            kind = keys._log_group
        elif self.construction.log_base is not Construction.log_base:
            raise InputError(f"the keys of {self.name} carry the base of its table; pass key=")
        build_table(self.group.generator(kind) if base is None else base, size)

    @override
    def restore(self, reader: Reader, progress: Progress = None) -> Any:
        cls = self._kind(reader.header)
        if issubclass(cls, Items):
            return streams.of_file(self, reader, cls).whole(progress)
        return self._read_single(reader, cls)

    def trial(self, n: int, rng: SeededRng | SystemRng | None = None) -> Trial:
        """Returns a new setup that benchmarks and conformance checks can drive."""
        return Trial(self, n, rng)
