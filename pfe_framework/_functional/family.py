"""A family of schemes: all that files, commands, Dask, benchmarks and conformance ask about it."""

import functools
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType
from typing import Generic, NamedTuple, TypeVar, cast

from .._core.aliases import Flags, Integers
from .._core.errors import InputError, PluginError
from .._core.storage.segments import Reader
from .._inputs.match_columns import Picker
from .._inputs.numbers import Scale
from .batches import Ciphertext, Items, Key, check_same_setup
from .codec import Ids
from .construction import Construction, Fresh, Logarithm, Parts, PartSizes
from .description import Attributes, check_same_encoder
from .forms import Clear
from .setup_keys import MasterKey
from .setups import Member, Parameters, Setup
from .solvable_keys import admit_weights

Algorithms = TypeVar("Algorithms")
Function = TypeVar("Function", bound=Clear)
Encrypter = TypeVar("Encrypter", bound=Member)


class Functions(NamedTuple, Generic[Function]):
    """The checked argument of `keygen`."""

    batch: Function
    """One entry on the first axis for each key."""
    is_batch: bool
    """Whether the caller gave a batch, as opposed to one function."""
    columns: tuple[str, ...] | None
    """The column names that the argument had, or None."""
    attributes: Attributes = MappingProxyType({})
    """The attributes that the keys get from their functions, beside those from `new_attributes`."""


@dataclass(frozen=True, eq=False, repr=False)
class Plaintexts:
    """Checked rows to encrypt."""

    vectors: tuple[Integers, ...]
    """One array of shape (rows, n) for each vector of a ciphertext."""
    ids: Ids
    """The rows' ids, if the family needs them."""
    attributes: Attributes
    """The batch's attributes."""
    encoded_by: bytes | None = None
    """The fingerprint of the encoder that made the rows, if one did. Only `admit_rows` gets it."""


class Tile(NamedTuple, Generic[Function]):
    """Keys and ciphertexts to decrypt together.

    Their two leading axes broadcast: ciphertexts run along the first, and keys along the second.
    """

    key: Parts
    """The keys' parts."""
    ciphertext: Parts
    """The ciphertexts' parts."""
    function: Function | None
    """The keys' functions, or None if the family hides them."""
    ids: Ids
    """The ciphertexts' ids, if the family has `binds_ids`."""
    attributes: Attributes
    """The ciphertexts' attributes."""
    setup: Setup
    """The setup of the keys and ciphertexts."""


class Family(ABC, Generic[Algorithms, Function, Encrypter]):
    """The base class of a new kind of functional scheme: its inputs, files and checks.

    A family connects the framework's batches, streams and files to its constructions. The type
    arguments are the constructions' base class, the type of a key's function, and the kind of
    object that encrypts.
    """

    name: str
    """The family's name in `pfe schemes`."""
    parameters: type[Parameters] = Parameters
    """The class that checks and stores the argument of `setup`."""
    master_key: type[MasterKey] = MasterKey
    """The class of the family's master keys."""
    kinds: Sequence[type[Member]] = (MasterKey, Key, Ciphertext)
    """Every kind of object that its files hold. It may subclass `Key` and `Ciphertext`."""
    encrypts_with: Sequence[type[Member]] = (MasterKey,)
    """The kinds that `encrypt` takes."""
    degree = 1
    """How many vectors a ciphertext holds. A result is divided by their scale this many times."""
    hides_functions = False
    """Whether keys hide their functions. If not, they store them unencrypted."""
    binds_ids = False
    """Whether ids enter the encryption. Rows then need them, and workers get them."""
    joins = False
    """Whether several batches of ciphertexts go through `join`, or else one after the other."""
    attributes: Sequence[str] = ()
    """The header fields that hold its batches' attributes."""
    function_fields: Sequence[str] = ()
    """The header fields that its keys' functions may add."""

    @abstractmethod
    def functions(self, setup: Setup, given: object, scale: Scale) -> Functions[Function]:
        """Checks, scales and rounds the argument of `keygen`."""

    @abstractmethod
    def read_functions(self, setup: Setup, reader: Reader) -> Function:
        """Returns an empty batch of the functions of a file's keys, with all that they share."""

    @abstractmethod
    def keygen(
        self,
        construction: Algorithms,
        master: MasterKey,
        functions: Function,
        attributes: Attributes,
        fresh: Fresh,
    ) -> Parts:
        """Calls the construction to make a block of keys."""

    @abstractmethod
    def encrypt(
        self, construction: Algorithms, key: Encrypter, rows: Plaintexts, fresh: Fresh
    ) -> Parts:
        """Calls the construction to encrypt a block of rows."""

    @abstractmethod
    def decrypt(self, construction: Algorithms, tile: Tile[Function]) -> Logarithm:
        """Calls the construction to decrypt a tile of keys and ciphertexts."""

    def picked(self, given: object, picker: Picker) -> object:
        """Returns the argument of `keygen` with its columns in the setup's order."""
        return picker.rows(given, "y")

    def scaled_part(self, given: object) -> tuple[str, object] | None:
        """Returns the name and the values of what a scale turns into `weights`, if known."""
        return None

    def encrypter(self, key: Member) -> Encrypter:
        """Returns the least powerful key that can encrypt in this key's place. Workers get that."""
        return cast(Encrypter, key)

    def new_attributes(
        self, kind: type[Items], maker: Member, options: Mapping[str, object]
    ) -> Attributes:
        """Returns a new batch's attributes, from the key that makes it and the call's options."""
        if options:
            raise InputError(f"{maker.scheme} does not take the options {list(options)}")
        return {}

    def shape(
        self, kind: type[Items], setup: Setup, attributes: Attributes
    ) -> tuple[int, PartSizes]:
        """Returns the length of a batch's vectors, and its parts. Attributes may be a file's."""
        layout = setup.construction.sizes
        is_key = kind is not Ciphertext and issubclass(kind, Key)  # which is slow to say no
        return setup.parameters.n, layout.key if is_key else layout.ciphertext

    def admit_rows(self, key: Encrypter, rows: Plaintexts) -> None:
        """May refuse or record rows. It runs in the caller's process, before they are encrypted."""

    def admit_functions(
        self, master: MasterKey, functions: Function, attributes: Attributes
    ) -> None:
        """May refuse or record functions, in the caller's process, before keys are made."""

    def function_guard(
        self, master: MasterKey, options: Mapping[str, object]
    ) -> Callable[[Function, Attributes], None]:
        """Returns the function that checks each block of one `keygen` call, given its options."""
        return functools.partial(self.admit_functions, master)

    def command_options(self, *, allow_disclosure: bool) -> dict[str, object]:
        """Returns the options of `keygen` through which `pfe keygen` lifts the family's rules."""
        return {}

    def admit_command(
        self, master: MasterKey, blocks: Iterable[Function], *, allow_disclosure: bool
    ) -> None:
        """May refuse or record all functions of one `pfe keygen`, beside `admit_functions`.

        By default it refuses public weights that could be solved for a column.
        """
        if not (self.hides_functions or self.joins):
            admit_weights(master, blocks, allow_disclosure=allow_disclosure)

    @property
    def rows_stand_alone(self) -> bool:
        """Whether a ciphertext decrypts by itself, whatever its id.

        Only such rows can be packed, or admitted a block at a time by a command.
        """
        return not (self.joins or self.binds_ids)

    def bound_ids(self, ids: Ids) -> Ids:
        """Returns the ids if they enter the encryption, and otherwise None."""
        return ids if self.binds_ids else None

    def ids_needed_by(self, key: Encrypter) -> str | None:
        """Returns who needs a distinct id for each row, for messages, or None if nobody does."""
        return key.scheme if self.binds_ids else None

    def row_ids(self, given: object) -> object:
        """Returns the `ids=` of rows as text, for a family that also takes other types."""
        return given

    def check_joinable(self, keys: Key, batch: Ciphertext) -> None:
        """Refuses a batch of another setup or encoder, before its rows are read; or more."""
        check_same_setup(keys, batch, ("keys", "ciphertexts"))
        check_same_encoder(keys.encoded_by, batch.encoded_by)

    def absent(self, tile: Tile[Function]) -> Flags | None:
        """Returns which keys have no result on which rows, where `join` was asked to mask."""
        return None

    def join(self, keys: Key, batches: Sequence[Ciphertext], *, masking: bool) -> Ciphertext:
        """Returns the one batch that these keys decrypt, if `joins`. All are of the keys' setup.

        `masking` says that the caller wants a miss, and no error, for a row that has no result.
        """
        raise PluginError(f"the family {self.name} says that it joins, but has no join")


SomeFamily = Family[Construction[object], Clear, Member]
"""A family as the core sees it. It hands back to a family only what came from that family."""
