"""The `TimelockScheme` that users call."""

import contextlib
import io
import warnings
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any, BinaryIO, NoReturn, SupportsIndex

import pfe_framework as pfe
from pfe_framework import FormatError, InputError, MismatchError, SeededRng, SystemRng
from pfe_framework.plugin import (
    File,
    Progress,
    Reader,
    choose_rng,
    option,
    reading,
    remaining_bytes,
    reporting,
    unchanged,
    writing,
)

from ..witness.quicknet import PUBLIC_KEY, Round
from ..witness.scheme import WitnessScheme, message_bytes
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


class TimelockScheme(pfe.Scheme):
    """The scheme "timelock": encrypts bytes so that nobody can read them before a chosen time.

    It relies on drand, a public network whose "quicknet" chain publishes a signature every three
    seconds. Each of these moments is a round, and the published signature is the round's beacon. A
    ciphertext is locked to one round, and anyone who has that round's beacon can decrypt it.

    The scheme makes no network calls, so you download the beacon yourself. A round object has a
    `number`, the time when it is `due`, and the `url` of its beacon.
    """

    name, curve, revision = "timelock", WitnessScheme.curve, WitnessScheme.revision

    def __init__(self, group: pfe.PairingGroup) -> None:
        self.group = group
        """The backend's low-level arithmetic."""
        self.backend = group.name
        """The name of the backend that does the arithmetic."""
        self._swe = WitnessScheme(group)

    def __repr__(self) -> str:
        return f"<timelock on {self.backend}, with drand's quicknet>"

    def __reduce__(self) -> tuple[Any, ...]:
        return pfe.scheme, (self.name, self.backend, self.curve, self.group.threads)

    def round_at(self, time: datetime | str) -> Round:
        """Returns the first round that is due at or after a time.

        Args:
            time: A `datetime`, or text such as "2030-01-01T00:00Z". It must have a time zone.
        """
        return choose_round(at=time)

    def round_of(self, ciphertext: bytes | File) -> Round:
        """Returns the round to which a ciphertext is locked.

        Args:
            ciphertext: The ciphertext as bytes or ASCII text, or a path, or a binary file.
        """
        is_text = isinstance(ciphertext, str) and armoring.BEGIN.decode() in ciphertext
        if is_text or isinstance(ciphertext, bytes | bytearray | memoryview):
            ciphertext = _stream(ciphertext)
        with reading(ciphertext) as file:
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
        until = self._swe._read_opening(Reader(file))._terms.round
        file.seek(0)
        return [until] if until else []

    def _encrypt(
        self,
        source: File,
        destination: File,
        until: Round,
        *,
        format: str,
        armor: bool,
        allow_past: bool,
        rng: SeededRng | SystemRng | None = None,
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
        round: SupportsIndex | None = None,
        at: datetime | str | None = None,
        duration: timedelta | str | None = None,
        format: str = "tlock",
        armor: bool = False,
        allow_past: bool = False,
        rng: SeededRng | SystemRng | None = None,
    ) -> bytes:
        """Locks a message until a time. Give exactly one of `round`, `at` and `duration`.

        A time is rounded up to the next round.

        Args:
            message: The bytes to lock.
            round: The number of a round.
            at: A `datetime`, or text such as "2030-01-01T00:00Z". It must have a time zone.
            duration: A time from now, as a `timedelta` or as text such as "30d" or "1y6M". The
                units are s, m (minutes), h, d, w, M (months) and y. Months and years follow the
                calendar in UTC. Days that a month lacks carry over, so "1M" from 31 January ends in
                March.
            format: "tlock", which drand's tle and tlock-js can also open; or "pfe", which only this
                package can open.
            armor: Write the "tlock" format as ASCII text.
            allow_past: Accept a round that has passed, though anyone can then decrypt at once.
            rng: Leave this out to use the operating system's randomness. A `SeededRng` is for tests
                only.

        Raises:
            InputError: The time is missing, is given twice, has passed, or cannot be understood.
        """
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
        round: SupportsIndex | None = None,
        at: datetime | str | None = None,
        duration: timedelta | str | None = None,
        format: str = "tlock",
        armor: bool = False,
        allow_past: bool = False,
        overwrite: bool | None = None,
        progress: Progress = None,
    ) -> Round:
        """Locks a file of any size, without holding it in memory.

        `source` and `destination` are paths or binary files. `overwrite` is as for `pfe.save`, and
        the other options are those of `encrypt`.

        Returns:
            The round to which the file is locked.
        """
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

    def decrypt(self, beacon: Mapping[str, object] | bytes | str, ciphertext: bytes | str) -> bytes:
        """Unlocks a message with the beacon of its round.

        Args:
            beacon: The JSON from the round's `url`, parsed or not; or only its signature, as bytes
                or hex. It is verified, so it may come from an untrusted source.
            ciphertext: The ciphertext, in either format.

        Raises:
            DecryptionError: The beacon is not that of this round, or the ciphertext has been
                changed.
            FormatError: The ciphertext is damaged, or is in neither format.
        """
        out = io.BytesIO()
        self._decrypt(beacon, _stream(ciphertext), out, progress=None)
        return out.getvalue()

    def decrypt_file(
        self,
        beacon: Mapping[str, object] | bytes | str,
        source: File,
        destination: File,
        *,
        overwrite: bool | None = None,
        progress: Progress = None,
    ) -> None:
        """Unlocks a file of any size. Nothing is written unless the whole file is intact.

        `source` and `destination` are paths or binary files. `overwrite` is as for `pfe.save`.
        `beacon` and the errors are as for `decrypt`.
        """
        with (
            reading(source, destination) as file,
            writing(destination, secret=True, overwrite=overwrite) as out,
        ):
            self._decrypt(beacon, file, out, progress)

    def restore(self, reader: Reader, progress: Progress = None) -> NoReturn:
        """Always raises `FormatError`. Pass a timelocked file to `decrypt`, and not to `load`."""
        raise FormatError("timelock has no objects of its own: it stores ciphertexts of swe")
