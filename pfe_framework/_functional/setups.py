"""A setup, its parameters, and what all of its objects have."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

from typing_extensions import override

from .._core.errors import FormatError, InputError
from .._core.groups.protocol import PairingGroup
from .._core.limits import whole_number
from .._core.storage.header import Header, Value
from .._core.storage.segments import Reader
from .._core.stored import Stored
from .._inputs.match_columns import Columns, check_columns
from .construction import Construction

SETUP_ID_BYTES = 16


def damaged(what: str) -> FormatError:
    """Returns a `FormatError` that says that the file is damaged, and how."""
    return FormatError(f"the file is damaged: {what}")


@dataclass(frozen=True)
class Parameters:
    """What `setup` takes. A family that needs more than the vectors' length extends it."""

    n: int
    """The length of the vectors."""

    @classmethod
    def check(cls, given: object) -> Self:
        """Checks the argument of `setup`, and returns it as parameters."""
        return cls(whole_number(given, "n"))

    @classmethod
    def parse(cls, text: str) -> object:
        """Converts the `--length` of `pfe setup` to the argument of `setup`."""
        try:
            return int(text)
        except ValueError:
            raise InputError(
                f"this scheme takes one length, as a whole number after --length or from one "
                f"--from, not {text!r}"
            ) from None

    @classmethod
    def length_for(cls, widths: Sequence[int]) -> str:
        """Returns the `--length` for an encoder whose owners' columns have these widths."""
        return str(sum(widths))

    @classmethod
    def read(cls, header: Header) -> Self:
        """Reads the parameters from the fields that `header_fields` wrote."""
        n = header.integer("n")
        if n < 1:
            raise damaged("its length n is zero")
        return cls(n)

    def columns(self, given: object) -> Columns | None:
        """Checks the `columns=` of `setup`, and gives a name for each of the n entries."""
        return check_columns(given, self.n)

    def header_fields(self) -> dict[str, Value]:
        """Returns the header fields that every file of the setup has."""
        return {"n": self.n}


@dataclass(frozen=True, eq=False, repr=False)
class Setup:
    """The public facts of one setup, with its construction on one backend."""

    construction: Construction[object]
    """The scheme's algorithms, on one backend."""
    parameters: Parameters
    """The parameters that were given to `setup`."""
    id: bytes
    """The setup's public 16-byte identifier."""

    def on(self, group: PairingGroup) -> Self:
        """Returns the same setup on another backend."""
        return replace(self, construction=self.construction.of(group, self.parameters))


@dataclass(frozen=True, eq=False, repr=False)
class Member(Stored):
    """An object that belongs to one setup. Each kind of object is a subclass."""

    setup: Setup
    """The public facts of the setup that the object belongs to, for plugins."""
    kind: ClassVar[str]
    """The name of this kind of object in files."""
    fields: ClassVar[tuple[str, ...]] = ()
    """The header fields that this kind adds."""

    @classmethod
    def read(cls, reader: Reader, setup: Setup) -> Self:
        """Reads what `header_fields` and `write_body` wrote. Batches do not use this."""
        raise FormatError(f"{setup.construction.name} cannot read a {cls.kind}")

    @property
    def scheme(self) -> str:
        """The name of the scheme."""
        return self.setup.construction.name

    @property
    def curve(self) -> str:
        """The name of the elliptic curve."""
        return self.setup.construction.G.curve.name

    @property
    @override
    def backend(self) -> str:
        """The name of the backend that holds the object."""
        return self.setup.construction.G.name

    @property
    def n(self) -> int:
        """The length of the vectors."""
        return self.setup.parameters.n

    @property
    def setup_id(self) -> bytes:
        """A public identifier, shared by all objects that come from the same `setup`."""
        return self.setup.id

    def on(self, group: PairingGroup) -> Self:
        """Returns the same object on another backend. A subclass must adopt its arrays."""
        return replace(self, setup=self.setup.on(group))

    def scheme_options(self) -> dict[str, Any]:
        """Returns the options for `pfe.scheme`, for a call that makes a scheme from this object."""
        return {}

    def derived_secret(self, purpose: str) -> bytes | None:
        """Returns 32 secret bytes for a purpose, or None if this object holds no secret."""
        return None

    def admit_encoder(self, fingerprint: bytes, content: bytes) -> None:
        """May refuse or record an encoder that makes rows for this key to encrypt.

        `fingerprint` is the one that the encoder claims, and `content` a digest of what it does.
        """

    def _prepared(self, uses: int) -> Self:
        return self

    @override
    def header_fields(self) -> dict[str, Value]:
        return {
            "scheme": self.scheme,
            "revision": self.setup.construction.revision,
            "curve": self.curve,
            "kind": self.kind,
            **self.setup.parameters.header_fields(),
            "setup": self.setup_id,
        }

    def _summary(self) -> str:
        return self.kind.replace("-", " ")

    @override
    def __repr__(self) -> str:
        return (
            f"<{self.scheme} {self._summary()}, n={self.n}, {self.curve}, "
            f"setup {self.setup_id.hex()[:8]}>"
        )


@dataclass(frozen=True, eq=False, repr=False)
class Named(Member):
    """A key that makes keys or ciphertexts, and may know the names of its vectors' entries."""

    columns: Columns | None = field(default=None, kw_only=True)
    """The column names that were given to `setup`, or None. They are stored unencrypted."""

    @override
    def header_fields(self) -> dict[str, Value]:
        return {**super().header_fields(), "columns": self.columns}


def columns_of(key: Member) -> Columns | None:
    """Returns the names by which this key picks a table's columns, if it has any."""
    return key.columns if isinstance(key, Named) else None
