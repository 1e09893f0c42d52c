"""A setup, its parameters, and what all of its objects have."""

from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

from typing_extensions import override

from .._algebra.protocol import PairingGroup
from .._base.errors import FormatError, InputError
from .._base.limits import whole_number
from .._base.picking import Columns, check_columns
from .._format.header import Header, Value
from .._format.segments import Reader
from .._plugins.stored import Stored
from .construction import Construction

SETUP_ID_BYTES = 16


def damaged(what: str) -> FormatError:
    return FormatError(f"the file is damaged: {what}")


@dataclass(frozen=True)
class Parameters:
    """What `setup` takes. A family that needs more than the vectors' length extends it."""

    n: int

    @classmethod
    def check(cls, given: object) -> Self:
        """From the argument of `setup`."""
        return cls(whole_number(given, "n"))

    @classmethod
    def parse(cls, text: str) -> object:
        """The argument of `setup`, from the `--length` of `pfe setup`."""
        try:
            return int(text)
        except ValueError:
            raise InputError(f"--length takes a whole number, not {text!r}") from None

    @classmethod
    def read(cls, header: Header) -> Self:
        """The reverse of `header_fields`."""
        if (n := header.integer("n")) < 1:
            raise damaged("its length n is zero")
        return cls(n)

    def columns(self, given: object) -> Columns | None:
        """Checks the `columns=` of `setup`, and gives a name for each of the n entries."""
        return check_columns(given, self.n)

    def header_fields(self) -> dict[str, Value]:
        """Every file of the setup has these."""
        return {"n": self.n}


@dataclass(frozen=True, eq=False, repr=False)
class Setup:
    """The public facts of one setup, with its construction on one backend."""

    construction: Construction[object]
    parameters: Parameters
    id: bytes

    def on(self, group: PairingGroup) -> Self:
        """The same setup on another backend."""
        return replace(self, construction=type(self.construction)(group, self.parameters.n))


@dataclass(frozen=True, eq=False, repr=False)
class Member(Stored):
    """An object that belongs to one setup. Each kind of object is a subclass."""

    setup: Setup
    kind: ClassVar[str]
    """Its name in files."""
    fields: ClassVar[tuple[str, ...]] = ()
    """The header fields that this kind adds."""

    @classmethod
    def read(cls, reader: Reader, setup: Setup) -> Self:
        """The reverse of `header_fields` and `write_body`, for a kind that is not a batch."""
        raise FormatError(f"{setup.construction.name} cannot read a {cls.kind}")

    @property
    def scheme(self) -> str:
        return self.setup.construction.name

    @property
    def curve(self) -> str:
        return self.setup.construction.G.curve.name

    @property
    @override
    def backend(self) -> str:
        return self.setup.construction.G.name

    @property
    def n(self) -> int:
        """The length of its vectors."""
        return self.setup.parameters.n

    @property
    def setup_id(self) -> bytes:
        return self.setup.id

    def on(self, group: PairingGroup) -> Self:
        """The same object on another backend. A kind that holds arrays must adopt them."""
        return replace(self, setup=self.setup.on(group))

    def scheme_options(self) -> dict[str, Any]:
        """Those of `pfe.scheme` that a call needs if it makes a scheme from this object alone."""
        return {}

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
    """If it has them, a table's columns are picked by these names. They are stored in the clear."""

    @override
    def header_fields(self) -> dict[str, Value]:
        return {**super().header_fields(), "columns": self.columns}


def columns_of(key: Member) -> Columns | None:
    """The names by which this key picks a table's columns, if it has any."""
    return key.columns if isinstance(key, Named) else None
