"""`pfe swe`."""

import os
from pathlib import Path
from typing import Annotated, Any, BinaryIO

import typer

from pfe_framework import FormatError, InputError, scheme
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
    open_output,
    print_table,
    save,
    write_secret,
)
from pfe_framework.plugin import reading, to_raw

from . import inspection

app = typer.Typer(no_args_is_help=True)
SecretFile = Annotated[Path, typer.Argument(help="The signer's secret key, from pfe swe keygen.")]
HexOutput = Annotated[
    Path | None,
    typer.Option("--output", "-o", metavar="FILE", help="The file to write. Default: print hex."),
]
TagText = Annotated[
    list[str] | None,
    typer.Option(
        "--tag", metavar="TEXT", help='The text that the signers sign, such as "block 900".'
    ),
]
TagHex = Annotated[
    list[str] | None,
    typer.Option("--tag-hex", metavar="HEX", help="The tag as hex, instead of --tag."),
]


def _tags(texts: list[str] | None, hexes: list[str] | None) -> list[Any]:
    if bool(texts) == bool(hexes):
        raise InputError("give the tag, with either --tag or --tag-hex")
    return [os.fsencode(text) for text in texts or ()] + [to_raw(h, "a tag") for h in hexes or ()]


def _refuse_age(file: BinaryIO) -> None:
    from ..timelock import age

    if age.recognises(file):
        raise FormatError(
            "this is an age file, not a ciphertext of swe; if it is timelocked, open it with "
            "pfe timelock decrypt"
        )


@app.command()
def keygen(
    output: Output,
    public: Public = None,
    protect: Protect = False,
    force: Force = False,
    backend: Backend = None,
    quiet: Quiet = False,
) -> None:
    """Signer: make a secret key.

    Give its public key to senders. The public key includes a proof that you know the secret key.
    """
    write_secret(scheme("swe", backend).keygen(), output, public, protect, force)


@app.command()
def public(
    secret: SecretFile,
    output: Output,
    force: Force = False,
    backend: Backend = None,
    quiet: Quiet = False,
) -> None:
    """Signer: write the public key of a secret key."""
    check_output(output, secret, force=force)
    _, key = load(secret, "secret-key", backend=backend)
    save(key.public_key, output, force=force)


@app.command()
def sign(
    secret: SecretFile,
    output: HexOutput = None,
    tag: TagText = None,
    tag_hex: TagHex = None,
    force: Force = False,
    backend: Backend = None,
    quiet: Quiet = False,
) -> None:
    """Signer: sign a tag.

    The signature counts towards opening every file that is locked to this key and tag, including
    later ones.

    \b
    Example:
      pfe swe sign a.key --tag "block 900" -o a.sig
    """
    check_output(output, secret, force=force)
    tags = _tags(tag, tag_hex)
    if len(tags) > 1:
        raise InputError("a signature is on one tag; give --tag or --tag-hex only once")
    _, key = load(secret, "secret-key", backend=backend)
    signature = scheme("swe", backend).sign(key, tags[0])
    if output is None:
        print(bytes(signature).hex())
    else:
        save(signature, output, force=force)


@app.command()
def encrypt(
    file: Source,
    output: Output,
    key: Annotated[
        list[str],
        typer.Option(
            metavar="FILE|HEX", help="A signer's public key. Repeat this option for each signer."
        ),
    ],
    threshold: Annotated[
        int,
        typer.Option(
            metavar="T", help="How many of the signers must sign before the file can be decrypted."
        ),
    ],
    tag: TagText = None,
    tag_hex: TagHex = None,
    chunk_bits: Annotated[
        int | None,
        typer.Option(
            metavar="8|16|24",
            help="Use the McFly paper's form, which allows a tag for each chunk. It is far "
            "larger, and does not detect tampering.",
        ),
    ] = None,
    allow_unproven: Annotated[
        bool,
        typer.Option(
            "--allow-unproven",
            help="Accept keys that lack a proof that their owner knows the secret key. Such a key "
            "could be crafted to open the file alone.",
        ),
    ] = False,
    force: Force = False,
    backend: Backend = None,
    threads: Threads = None,
    quiet: Quiet = False,
) -> None:
    """Sender: lock a file to signers' public keys and a tag.

    Anyone who collects enough of their signatures on the tag can decrypt it.

    \b
    Example:
      pfe swe encrypt bid.txt -o bid.pfe --tag "block 900" \\
          --key a.pub --key b.pub --key c.pub --threshold 2
    """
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
def verify(
    file: Source,
    key: Annotated[
        list[str] | None,
        typer.Option(
            metavar="FILE|HEX",
            help="A public key that the file must have. Repeat this option for each of its keys.",
        ),
    ] = None,
    threshold: Annotated[
        int | None, typer.Option(metavar="T", help="The threshold that the file must have.")
    ] = None,
    tag: TagText = None,
    tag_hex: TagHex = None,
    backend: Backend = None,
    threads: Threads = None,
    quiet: Quiet = False,
) -> None:
    """Anyone: check a locked file's proof, before anyone signs.

    The proof shows that every large enough set of signers gets the same result. It does not cover
    the sealed message. A sender can make a valid proof for any keys, tag and threshold, so give
    those that you expect.

    \b
    Example:
      pfe swe verify bid.pfe --tag "block 900" \\
          --key a.pub --key b.pub --key c.pub --threshold 2
    """
    source, _ = ends(file, Path("-"), force=False, binary=False)
    keys = [load_material(one, "public-key", backend=backend) for one in key] if key else None
    tags = _tags(tag, tag_hex) if tag or tag_hex else None
    swe = scheme("swe", backend, threads=threads)
    with reading(source) as opened:
        _refuse_age(opened)
        terms = swe._verify_file(opened, keys, tags, threshold, progress=not quiet)
    if not quiet:
        print("The proof is valid: every large enough set of signers gets the same result.")
        needed = f"{terms.threshold} of {len(terms.keys)}"
        print_table([("threshold", needed), *inspection.of_terms(terms)])


@app.command()
def aggregate(
    signatures: Annotated[
        list[Path], typer.Argument(help="Signatures on one tag, from pfe swe sign -o.")
    ],
    output: HexOutput = None,
    force: Force = False,
    backend: Backend = None,
    quiet: Quiet = False,
) -> None:
    """Anyone: combine signatures on one tag into one, written as hex.

    \b
    Example:
      pfe swe aggregate a.sig c.sig -o both.sig
    """
    check_output(output, *signatures, force=force)
    loaded = [load(path, "signature", backend=backend)[1] for path in signatures]
    combined = scheme("swe", backend).aggregate(loaded)
    with open_output(output, binary=False, force=force) as out:
        out.write(f"{combined.hex()}\n".encode())


@app.command()
def decrypt(
    file: Source,
    output: Output,
    signature: Annotated[
        list[str],
        typer.Option(
            metavar="FILE|HEX",
            help="A signature on the file's tag. Repeat this option for each signature. With "
            "--signer, it is an aggregate, from pfe swe aggregate.",
        ),
    ],
    signer: Annotated[
        list[str] | None,
        typer.Option(
            metavar="FILE|HEX",
            help="The public key of a signer whose signature is in the aggregate. Repeat this "
            "option for each of them.",
        ),
    ] = None,
    force: Force = False,
    backend: Backend = None,
    threads: Threads = None,
    quiet: Quiet = False,
) -> None:
    """Anyone: open a file with enough signatures on its tag, or with their aggregate.

    \b
    Examples:
      pfe swe decrypt bid.pfe -o bid.txt --signature a.sig --signature c.sig
      pfe swe decrypt bid.pfe -o bid.txt --signature both.sig \\
          --signer a.pub --signer c.pub
    """
    source, destination = ends(file, output, *signature, *signer or (), force=force, binary=False)
    signatures = [load_material(one, "signature", backend=backend) for one in signature]
    keys = [load_material(one, "public-key", backend=backend) for one in signer or ()]
    swe = scheme("swe", backend, threads=threads)
    with reading(source, destination) as opened:
        _refuse_age(opened)
        swe.decrypt_file(signatures, opened, destination, signers=keys or None, progress=not quiet)
