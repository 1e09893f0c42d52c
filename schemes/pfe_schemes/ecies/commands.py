"""`pfe ecies`."""

import os
from pathlib import Path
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
    ask_passphrase,
    check_output,
    ends,
    load_material,
    naming,
    save,
    write_secret,
)

from .refusals import PassphraseNeeded, SecretGiven

app = typer.Typer(no_args_is_help=True)

CurveName = Annotated[
    str | None,
    typer.Option(
        "--curve",
        metavar="NAME",
        help="The elliptic curve: secp256k1, x25519 or ed25519. Default: the curve of the key "
        "file, or else secp256k1.",
    ),
]
CipherName = Annotated[
    str, typer.Option("--cipher", metavar="NAME", help="The cipher: aes-256-gcm or xchacha20.")
]
NonceLength = Annotated[
    int | None,
    typer.Option(
        "--nonce-length",
        metavar="N",
        help="The length of the AES nonce in bytes: 16 (the default) or 12.",
    ),
]
CompressEphemeral = Annotated[
    bool,
    typer.Option(
        "--compress-ephemeral",
        help="Store the sender's one-time public key in 33 bytes instead of 65. Both sides must "
        "agree on this.",
    ),
]
CompressHkdf = Annotated[
    bool,
    typer.Option(
        "--compress-hkdf",
        help="Derive the cipher's key from 33-byte points instead of 65-byte ones. Both sides "
        "must agree on this.",
    ),
]
Arithmetic = Annotated[
    str | None,
    typer.Option(
        "--arithmetic",
        metavar="native|python",
        help="What computes on secp256k1. python needs no coincurve, but its time depends on a "
        "secret. Default: PFE_ECIES_ARITHMETIC, or else native.",
    ),
]
SecretFile = Annotated[
    str,
    typer.Argument(
        help="A file with the secret key: from pfe ecies keygen, or PEM, DER, OpenSSH, an "
        "Ethereum keystore or hex."
    ),
]


def _check_exists(key: str) -> None:
    if not os.path.exists(key):  # if it is the key itself, the message must not repeat it
        raise InputError("there is no such key file; a secret key is never taken as an argument")


def _unlocked(ecies: EciesScheme, found: Any, path: Path) -> Any:
    """Returns a secret key, and asks for a passphrase only if the key turns out to have one."""
    try:
        return ecies.secret_key(found)
    except PassphraseNeeded:
        return ecies.secret_key(found, passphrase=ask_passphrase(path))


def _secret_key(ecies: EciesScheme, key: str) -> Any:
    found = load_material(key, "secret-key")
    with naming(Path(key)):
        return _unlocked(ecies, found, Path(key))


def _public_key(ecies: EciesScheme, key: str) -> Any:
    """Returns the public key in some text or a file, which may also be that of a secret key."""
    if not os.path.exists(key):
        is_line = key.startswith(("ssh-", "ecdsa-", "sk-", "age1")) and len(key) > 60
        return ecies.public_key(key if is_line else load_material(key, "public-key"))
    found = load_material(key, "public-key", "secret-key")
    with naming(Path(key)):
        try:
            return ecies.public_key(getattr(found, "public_key", found))
        except SecretGiven:
            return _unlocked(ecies, found, Path(key)).public_key


@app.command()
def keygen(
    output: Output,
    public: Public = None,
    curve: CurveName = None,
    protect: Protect = False,
    force: Force = False,
    quiet: Quiet = False,
) -> None:
    """Recipient: make a secret key, and print its public key as hex.

    \b
    Example:
      pfe ecies keygen -o secret.pfe --public public.pfe
    """
    secret = scheme("ecies", curve=curve).keygen()
    write_secret(secret, output, public, protect, force, show=lambda key: key.public_key.hex())


@app.command()
def public(
    key: SecretFile,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="FILE", help="The file to write. Default: print hex."
        ),
    ] = None,
    curve: CurveName = None,
    force: Force = False,
    quiet: Quiet = False,
) -> None:
    """Recipient: print or write the public key of a secret key.

    This also works for keys from other software, such as an Ethereum keystore.
    """
    _check_exists(key)
    check_output(output, Path(key), force=force)
    found = _secret_key(scheme("ecies", curve=curve), key).public_key
    if output is None:
        print(found.hex())
    else:
        save(found, output, force=force)


@app.command()
def encrypt(
    key: Annotated[
        str,
        typer.Argument(
            help="The recipient's public key: hex, or a file from pfe ecies keygen, or a PEM, "
            "DER, certificate or OpenSSH file."
        ),
    ],
    file: Source,
    output: Output,
    curve: CurveName = None,
    cipher: CipherName = "aes-256-gcm",
    nonce_length: NonceLength = None,
    compress_ephemeral: CompressEphemeral = False,
    compress_hkdf: CompressHkdf = False,
    arithmetic: Arithmetic = None,
    force: Force = False,
    quiet: Quiet = False,
) -> None:
    """Sender: encrypt a file to the recipient's public key.

    \b
    Example:
      pfe ecies encrypt public.pfe report.pdf -o report.bin
    """
    source, destination = ends(file, output, key, force=force, binary=True)
    ecies = scheme(
        "ecies",
        curve=curve,
        cipher=cipher,
        nonce_length=nonce_length,
        compress_ephemeral=compress_ephemeral,
        compress_hkdf=compress_hkdf,
        arithmetic=arithmetic,
    )
    ecies.encrypt_file(_public_key(ecies, key), source, destination, progress=not quiet)


@app.command()
def decrypt(
    key: SecretFile,
    file: Source,
    output: Output,
    curve: CurveName = None,
    cipher: CipherName = "aes-256-gcm",
    nonce_length: NonceLength = None,
    compress_ephemeral: CompressEphemeral = False,
    compress_hkdf: CompressHkdf = False,
    arithmetic: Arithmetic = None,
    force: Force = False,
    quiet: Quiet = False,
) -> None:
    """Recipient: decrypt a file with your secret key.

    The options for the cipher and the curve must be the same as the sender's.

    \b
    Example:
      pfe ecies decrypt secret.pfe report.bin -o report.pdf
    """
    _check_exists(key)
    source, destination = ends(file, output, key, force=force, binary=False)
    ecies = scheme(
        "ecies",
        curve=curve,
        cipher=cipher,
        nonce_length=nonce_length,
        compress_ephemeral=compress_ephemeral,
        compress_hkdf=compress_hkdf,
        arithmetic=arithmetic,
    )
    ecies.decrypt_file(_secret_key(ecies, key), source, destination, progress=not quiet)
