"""`pfe ecies`."""

import os
from typing import Annotated, Any

import typer

from pfe_framework import EciesScheme, InputError, scheme
from pfe_framework.commands import (
    Force,
    Output,
    Protect,
    Public,
    Quiet,
    Source,
    ends,
    load_material,
    write_secret,
)

app = typer.Typer(no_args_is_help=True)

CurveName = Annotated[
    str | None, typer.Option("--curve", metavar="NAME", help="secp256k1, x25519 or ed25519.")
]
CipherName = Annotated[str, typer.Option("--cipher", metavar="NAME", help="Or xchacha20.")]
NonceLength = Annotated[
    int | None, typer.Option("--nonce-length", metavar="N", help="For AES: 16, or 12.")
]
CompressEphemeral = Annotated[
    bool, typer.Option("--compress-ephemeral", help="The ciphertext's point has 33 bytes.")
]
CompressHkdf = Annotated[bool, typer.Option("--compress-hkdf", help="So do the points in HKDF.")]


def _scheme(
    key: Any, curve: str | None, cipher: str, nonce: int | None, wire: bool, hkdf: bool
) -> EciesScheme:
    """A key from one of our files knows its curve."""
    return scheme(
        "ecies",
        curve=curve or (key.curve if getattr(key, "scheme", None) == "ecies" else None),
        cipher=cipher,
        nonce_length=nonce,
        compress_ephemeral=wire,
        compress_hkdf=hkdf,
    )


@app.command()
def keygen(
    output: Output,
    public: Public = None,
    curve: CurveName = None,
    protect: Protect = False,
    force: Force = False,
) -> None:
    """Make a secret key, and print its public key as hex."""
    secret = scheme("ecies", curve=curve).keygen()
    write_secret(secret, output, public, protect, force, show=lambda key: key.public_key.hex())


@app.command()
def encrypt(
    key: Annotated[str, typer.Argument(help="The public key: a file in any usual form, or hex.")],
    file: Source,
    output: Output,
    curve: CurveName = None,
    cipher: CipherName = "aes-256-gcm",
    nonce_length: NonceLength = None,
    compress_ephemeral: CompressEphemeral = False,
    compress_hkdf: CompressHkdf = False,
    force: Force = False,
    quiet: Quiet = False,
) -> None:
    """Encrypt a file to a public key."""
    source, destination = ends(file, output, key, force=force, binary=True)
    found = load_material(key, "public-key", "secret-key")
    found = getattr(found, "public_key", found)
    ecies = _scheme(found, curve, cipher, nonce_length, compress_ephemeral, compress_hkdf)
    ecies.encrypt_file(found, source, destination, progress=not quiet)


@app.command()
def decrypt(
    key: Annotated[str, typer.Argument(help="A file with the secret key, in any usual form.")],
    file: Source,
    output: Output,
    curve: CurveName = None,
    cipher: CipherName = "aes-256-gcm",
    nonce_length: NonceLength = None,
    compress_ephemeral: CompressEphemeral = False,
    compress_hkdf: CompressHkdf = False,
    force: Force = False,
    quiet: Quiet = False,
) -> None:
    """Decrypt a file. The options must be those that it was encrypted with."""
    if not os.path.exists(key):  # if it is the key itself, the message must not repeat it
        raise InputError("there is no such key file; a secret key is never taken as an argument")
    source, destination = ends(file, output, key, force=force, binary=False)
    found = load_material(key, "secret-key")
    ecies = _scheme(found, curve, cipher, nonce_length, compress_ephemeral, compress_hkdf)
    ecies.decrypt_file(found, source, destination, progress=not quiet)
