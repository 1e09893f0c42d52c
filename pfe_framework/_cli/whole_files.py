"""What the commands on whole files share: `pfe swe`, `pfe timelock` and `pfe ecies`."""

import contextlib
import io
import operator
import os
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from .._core.errors import InputError
from .._core.storage.atomic import File
from .._core.storage.segments import MAGIC
from .._core.stored import Stored, write
from .._inputs.hexadecimal import to_raw
from . import files, outputs

Source = Annotated[
    Path, typer.Argument(metavar="FILE", help="The file to read. Use - for standard input.")
]
"""The annotation for an input file argument, which may be `-`."""
Public = Annotated[
    Path | None,
    typer.Option("--public", metavar="FILE", help="Also write the public key to this file."),
]
"""The annotation for a `--public` option, which names a file for the public key."""
_MOST_KEY_BYTES = 1 << 16


def ends(source: Path, output: Path, *keys: str, force: bool, binary: bool) -> tuple[File, File]:
    """Checks a command's input and output, and returns them for `reading` and `writing`.

    Pass the output on unchanged, since it tells `writing` not to replace a file that appears there
    later.
    """
    outputs.check_output(output, source, *map(Path, filter(os.path.exists, keys)), force=force)
    return files.source(source), outputs.destination(
        outputs.Target(output, binary=binary), force=force
    )


def load_material(argument: str, kind: str, *kinds: str, backend: str | None = None) -> Any:
    """Loads a key or a signature from an argument that is either a file's name or hex.

    Returns:
        The object, for a pfe file, which must be of one of the given kinds. For any other file, its
            text if it is text, and otherwise its bytes. For hex, the bytes.
    """
    if not os.path.exists(argument):
        with contextlib.suppress(InputError):
            return to_raw(argument, "")
    with open(argument, "rb") as file:
        data = file.read(_MOST_KEY_BYTES)
        if data.startswith(MAGIC):
            whole = io.BytesIO(data + file.read())
            return files.load(Path(argument), kind, *kinds, backend=backend, opened=whole)[1]
    with contextlib.suppress(UnicodeError):
        text = data.decode("utf-16" if data.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig")
        if text.isascii() and "".join(text.split()).isprintable():
            return text
    return data


def write_secret(
    make: Stored | Callable[[], Stored],
    output: Path,
    public: Path | None,
    protect: bool,
    force: bool,
    *,
    show: Callable[[Any], str] | None = None,
    public_part: Callable[[Any], Stored] = operator.attrgetter("public_key"),
) -> None:
    """Writes a new secret or master key, and perhaps its public key: both, or neither.

    `make` is the key, or a function that makes it once the outputs have been found good. `show`
    gives a line about the key to print, unless a key goes to standard output. `public_part` gives
    what to write to `public`.
    """
    paths = [path for path in (output, public) if path]
    for path in paths:
        outputs.check_output(path, force=force)
    show = None if any(map(outputs.is_standard_output, paths)) else show
    targets = [outputs.Target(public)] if public else []
    targets += [outputs.Target(None, binary=False)] if show else []
    # The secret comes last, so that it is in place only when everything else is.
    with outputs.open_outputs(*targets, outputs.Target(output, secret=True), force=force) as opened:
        protect = protect or files.passphrase_variable() is not None
        passphrase = files.new_passphrase(output) if protect else None
        secret: Any = make if isinstance(make, Stored) else make()
        write(secret, opened[-1], passphrase)
        if public:
            write(public_part(secret), opened[0])
        if show:
            opened[-2].write(f"{show(secret)}\n".encode())
