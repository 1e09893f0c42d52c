"""What all items of a batch have in common, and how a file's header says it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from .._core.errors import InputError, MismatchError
from .._core.storage.header import Header, Value
from .._inputs.numbers import Scale, check_scale
from .setups import damaged

Attributes = Mapping[str, bytes]
"""A family's own facts about a batch, by name. They are stored unencrypted in its header."""
FINGERPRINT_BYTES = 16
_MODEL = "model?"


@dataclass(frozen=True)
class Description:
    """The facts that hold for a whole batch. All of them are stored in the clear."""

    n: int
    """The length of its vectors."""
    scale: Scale
    """The factor by which the values were multiplied before rounding, or None."""
    columns: tuple[str, ...] | None
    """The names of the vectors' entries, or None."""
    attributes: Attributes
    """The family's own facts, such as which client encrypted the batch."""
    encoded_by: bytes | None = None
    """The fingerprint of the encoder that made the rows' integers, or that the keys expect."""
    model: bytes | None = None
    """A digest of the model that made the keys, if one did, and of their ids in order."""

    def header_fields(self) -> dict[str, Value]:
        """Returns these facts as fields of a file's header."""
        scale = None if self.scale is None else float(self.scale)
        own = {"scale": scale, "columns": self.columns, "encoder": self.encoded_by}
        return {**own, _MODEL: self.model, **self.attributes}

    @classmethod
    def read(cls, header: Header, n: int, attributes: Attributes) -> Self:
        """Reads what `header_fields` wrote."""
        try:
            scale = check_scale(header.real("scale")) if "scale" in header else None
        except InputError:
            raise damaged("its scale is not valid") from None
        encoded_by = header.raw("encoder", FINGERPRINT_BYTES) if "encoder" in header else None
        model = header.raw(_MODEL, FINGERPRINT_BYTES) if _MODEL in header else None
        return cls(n, scale, read_columns(header, n), attributes, encoded_by, model)


def read_columns(header: Header, n: int) -> tuple[str, ...] | None:
    columns = header.texts("columns") if "columns" in header else None
    if columns is not None and len(columns) != n:
        raise damaged("it has the wrong number of column names")
    return columns


def check_fingerprint(given: object) -> bytes | None:
    """Checks an `encoded_by=` argument."""
    if given is None or (isinstance(given, bytes) and len(given) == FINGERPRINT_BYTES):
        return given
    raise InputError(f"encoded_by must be an encoder's fingerprint, of {FINGERPRINT_BYTES} bytes")


def check_same_encoder(
    first: bytes | None, second: bytes | None, owners: tuple[str, str] = ("keys", "ciphertexts")
) -> None:
    """Raises `MismatchError` if both sides have an encoder's fingerprint, and the two differ."""
    if first is not None and second is not None and first != second:
        raise MismatchError(
            f"the {owners[0]} (encoder {first.hex()}) and the {owners[1]} (encoder "
            f"{second.hex()}) come from different encoders, so their results would be wrong. Use "
            "one encoder for the rows and the model; to keep it for a retrained model, make that "
            "model with after="
        )


def check_rows_encoder(
    keys: bytes | None, rows: bytes | None, owners: tuple[str, str] = ("keys", "ciphertexts")
) -> None:
    """Raises `MismatchError` if keys expect an encoder, and the rows name another or none."""
    if keys is not None and rows is None:
        raise MismatchError(
            f"the {owners[1]} name no encoder, but the encoder {keys.hex()} is expected by the "
            f"{owners[0]}, so the results could be wrong. Encrypt the rows with that encoder. If "
            "it did make their integers, pass assume_fit=True to the model's decrypt, or "
            "--assume-fit to pfe decrypt"
        )
    check_same_encoder(keys, rows, owners)
