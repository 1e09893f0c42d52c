"""The `TimelockScheme` that users call."""

import contextlib
import io
import warnings
from collections.abc import Iterator, Sequence
from typing import Any, BinaryIO, NoReturn

import pfe_framework as pfe
from pfe_framework import FormatError, InputError, MismatchError, SeededRng
from pfe_framework.plugin import (
    File,
    Progress,
    Reader,
    choose_rng,
    documented,
    option,
    reading,
    remaining_bytes,
    reporting,
    unchanged,
    writing,
)

from ..witness.quicknet import PUBLIC_KEY, Round
from ..witness.scheme import Swe, message_bytes
from . import age, ibe, tlock
from . import armor as armoring
from .beacons import Beacon, directions
from .times import choose_round


def _stream(ciphertext: object) -> BinaryIO:
    """Returns a ciphertext as a file. Armour may come as text."""
    if isinstance(ciphertext, str):
        ciphertext = ciphertext.encode(errors="replace")
    if not isinstance(ciphertext, bytes | bytearray | memoryview):
        raise InputError(f"a ciphertext must be bytes or text, not {type(ciphertext).__name__}")
    return io.BytesIO(bytes(ciphertext))


@contextlib.contextmanager
def _directing(rounds: Sequence[Round]) -> Iterator[None]:
    """Adds where the right beacon is to an error about what was given as one."""
    try:
        yield
    except InputError as error:
        advice = f"; {directions(rounds[0])}" if rounds else ""
        raise InputError(f"{error}{advice}") from None


@documented(pfe.TimelockScheme)
class Timelock:
    name, curve, revision = "timelock", Swe.curve, Swe.revision

    def __init__(self, group: pfe.PairingGroup) -> None:
        self.group, self.backend = group, group.name
        self._swe = Swe(group)

    def __repr__(self) -> str:
        return f"<timelock on {self.backend}, with drand's quicknet>"

    def __reduce__(self) -> tuple[Any, ...]:
        return pfe.scheme, (self.name, self.backend, self.curve, self.group.threads)

    def round_at(self, time: Any) -> Round:
        return choose_round(at=time)

    def round_of(self, ciphertext: Any) -> Round:
        is_text = isinstance(ciphertext, str) and armoring.BEGIN.decode() in ciphertext
        is_data = is_text or isinstance(ciphertext, bytes | bytearray | memoryview)
        with reading(_stream(ciphertext) if is_data else ciphertext) as file:
            try:
                if age.recognises(file):
                    return tlock.Locks(age.AgeReader(file)).rounds()[0]
                if found := self._own_rounds(file):
                    return found[0]
            finally:
                file.seek(0)
        raise MismatchError("this ciphertext of swe is not locked to a round of drand's quicknet")

    def _own_rounds(self, file: BinaryIO) -> list[Round]:
        """Returns the round, if any, of a file in our format whose label and lock agree on it."""
        if file.read(1) not in (b"", age.OWN_MARK):
            raise FormatError(
                "this is not a pfe file, nor a tlock file; if it is armour, save only the lines "
                "from BEGIN to END, as UTF-8"
            )
        file.seek(0)
        ciphertext = self._swe._read_opening(Reader(file))
        file.seek(0)
        named = Round._labelled(ciphertext.label or "")
        if named and ciphertext.keys == (PUBLIC_KEY,) and ciphertext.tag == named._tag:
            return [named]
        return []

    def _encrypt(
        self,
        source: File,
        destination: File,
        until: Round,
        *,
        format: str,
        armor: bool,
        allow_past: bool,
        rng: SeededRng | None = None,
        progress: Progress = None,
        overwrite: bool | None = None,
    ) -> None:
        if format not in ("tlock", "pfe"):
            raise InputError(f"the format must be tlock or pfe, not {format!r}")
        if armor and format != "tlock":
            raise InputError("only the tlock format has armour")
        if until._is_past and not allow_past:
            raise InputError(
                f"{until}, is in the past, so anyone could open the file at once; give a later "
                "time, or if that is meant, pass " + option("allow_past=True")
            )
        with reading(source, destination) as file, writing(destination, overwrite=overwrite) as out:
            if format == "pfe":
                terms = {"tag": until._tag, "threshold": 1, "label": str(until)}
                self._swe._write([PUBLIC_KEY], file, out, progress, rng=rng, **terms)
            else:
                with unchanged(file) as size, reporting(progress, "Encrypting", size) as advance:

                    def read(count: int) -> bytes:
                        data = file.read(count)
                        advance(len(data))
                        return data

                    pieces = tlock.seal(self.group, until, read, size, choose_rng(rng))
                    out.writelines(armoring.wrap(pieces) if armor else pieces)

    def encrypt(
        self,
        message: bytes,
        *,
        round: Any = None,
        at: Any = None,
        duration: Any = None,
        format: str = "tlock",
        armor: bool = False,
        allow_past: bool = False,
        rng: SeededRng | None = None,
    ) -> bytes:
        source, out = io.BytesIO(message_bytes(message)), io.BytesIO()
        until = choose_round(round, at, duration)
        self._encrypt(
            source, out, until, format=format, armor=armor, allow_past=allow_past, rng=rng
        )
        return out.getvalue()

    def encrypt_file(
        self,
        source: File,
        destination: File,
        *,
        round: Any = None,
        at: Any = None,
        duration: Any = None,
        format: str = "tlock",
        armor: bool = False,
        allow_past: bool = False,
        overwrite: bool | None = None,
        progress: Progress = None,
    ) -> Round:
        until = choose_round(round, at, duration)
        self._encrypt(
            source,
            destination,
            until,
            format=format,
            armor=armor,
            allow_past=allow_past,
            progress=progress,
            overwrite=overwrite,
        )
        return until

    def _decrypt(self, given: object, file: BinaryIO, out: BinaryIO, progress: Progress) -> None:
        G, size = self.group, remaining_bytes(file)
        if not age.recognises(file):
            rounds = self._own_rounds(file)
            with _directing(rounds):
                beacon = Beacon.of(given)
            if rounds:  # or else it was made with swe itself, which has its own messages
                beacon.check(G, rounds)
            self._swe._read([beacon.signature], file, out, progress)
            return
        reader = age.AgeReader(file)
        locks = tlock.Locks(reader)
        rounds = locks.rounds()
        with _directing(rounds):
            beacon = Beacon.of(given)
        until, signature = beacon.check(G, rounds)
        file_key = ibe.unwrap(G, signature, locks.ours[until])
        done = 0
        with reporting(progress, "Decrypting", size) as advance:
            for chunk in reader.open(file_key):
                out.write(chunk)
                advance(file.tell() - done)
                done = file.tell()
        if not done:
            warnings.warn(
                "the file has no body, so the output is empty. tlock-js writes an empty message "
                "in that way, but a body that was removed on purpose would look the same",
                stacklevel=3,
            )

    def decrypt(self, beacon: Any, ciphertext: bytes | str) -> bytes:
        out = io.BytesIO()
        self._decrypt(beacon, _stream(ciphertext), out, progress=None)
        return out.getvalue()

    def decrypt_file(
        self,
        beacon: Any,
        source: File,
        destination: File,
        *,
        overwrite: bool | None = None,
        progress: Progress = None,
    ) -> None:
        with (
            reading(source, destination) as file,
            writing(destination, secret=True, overwrite=overwrite) as out,
        ):
            self._decrypt(beacon, file, out, progress)

    def restore(self, reader: Reader, progress: Progress = None) -> NoReturn:
        """Always raises `FormatError`. Pass a timelocked file to `decrypt`, and not to `load`."""
        raise FormatError("timelock has no objects of its own: it stores ciphertexts of swe")
