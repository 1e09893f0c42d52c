"""`pfe swe`."""

import os
from pathlib import Path
from typing import Annotated, Any

import typer

from pfe_framework import InputError, scheme
from pfe_framework.commands import (
    Backend,
    Force,
    Output,
    Protect,
    Public,
    Quiet,
    Source,
    Threads,
    check_output,
    ends,
    load,
    load_material,
    save,
    write_secret,
)
from pfe_framework.plugin import to_raw

app = typer.Typer(no_args_is_help=True)
TagText = Annotated[
    list[str] | None, typer.Option("--tag", metavar="TEXT", help="The tag, as UTF-8.")
]
TagHex = Annotated[list[str] | None, typer.Option("--tag-hex", metavar="HEX", help="Or as hex.")]


def _tags(texts: list[str] | None, hexes: list[str] | None) -> list[Any]:
    if bool(texts) == bool(hexes):
        raise InputError("give the tag, with either --tag or --tag-hex")
    return [os.fsencode(text) for text in texts or ()] + [to_raw(h, "a tag") for h in hexes or ()]


@app.command()
def keygen(
    output: Output,
    public: Public = None,
    protect: Protect = False,
    force: Force = False,
    backend: Backend = None,
) -> None:
    """Make a signer's secret key. Its public key comes with a proof of possession."""
    write_secret(scheme("swe", backend).keygen(), output, public, protect, force)


@app.command()
def public(secret: Path, output: Output, force: Force = False, backend: Backend = None) -> None:
    """Write the public key of a secret key."""
    check_output(output, secret, force=force)
    save(load(secret, "secret-key", backend=backend)[1].public_key, output, force=force)


@app.command()
def sign(
    secret: Annotated[Path, typer.Argument(help="From pfe swe keygen.")],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Default: print bare hex.")
    ] = None,
    tag: TagText = None,
    tag_hex: TagHex = None,
    force: Force = False,
    backend: Backend = None,
) -> None:
    """Sign a tag. The signature helps to open everything that is locked to this key and tag."""
    check_output(output, secret, force=force)
    if len(tags := _tags(tag, tag_hex)) > 1:
        raise InputError("a signature is on one tag")
    signature = scheme("swe", backend).sign(load(secret, "secret-key", backend=backend)[1], *tags)
    if output is None:
        print(bytes(signature).hex())
    else:
        save(signature, output, force=force)


@app.command()
def encrypt(
    file: Source,
    output: Output,
    key: Annotated[list[str], typer.Option(metavar="FILE|HEX", help="A public key. Repeat it.")],
    threshold: Annotated[int, typer.Option(metavar="T", help="How many signatures will open it.")],
    tag: TagText = None,
    tag_hex: TagHex = None,
    chunk_bits: Annotated[
        int | None,
        typer.Option(metavar="8|16|24", help="Use the paper's form, which may have a tag a chunk."),
    ] = None,
    allow_unproven: Annotated[
        bool, typer.Option("--allow-unproven", help="Trust keys without a proof of possession.")
    ] = False,
    force: Force = False,
    backend: Backend = None,
    threads: Threads = None,
    quiet: Quiet = False,
) -> None:
    """Lock a file to signers' keys and a tag."""
    source, destination = ends(file, output, *key, force=force, binary=True)
    scheme("swe", backend, threads=threads).encrypt_file(
        [load_material(one, "public-key", backend=backend) for one in key],
        source,
        destination,
        tag=_tags(tag, tag_hex),
        threshold=threshold,
        chunk_bits=chunk_bits,
        allow_unproven=allow_unproven,
        progress=not quiet,
    )


@app.command()
def decrypt(
    file: Source,
    output: Output,
    signature: Annotated[list[str], typer.Option(metavar="FILE|HEX", help="Repeat it.")],
    force: Force = False,
    backend: Backend = None,
    threads: Threads = None,
    quiet: Quiet = False,
) -> None:
    """Open a file with enough signatures on its tag."""
    source, destination = ends(file, output, *signature, force=force, binary=False)
    signatures = [load_material(one, "signature", backend=backend) for one in signature]
    swe = scheme("swe", backend, threads=threads)
    swe.decrypt_file(signatures, source, destination, progress=not quiet)
