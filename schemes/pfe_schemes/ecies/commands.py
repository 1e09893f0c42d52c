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
        help="secp256k1, x25519 or ed25519. Default: the key file's, or else secp256k1.",
    ),
]
CipherName = Annotated[str, typer.Option("--cipher", metavar="NAME", help="Or xchacha20.")]
NonceLength = Annotated[
    int | None, typer.Option("--nonce-length", metavar="N", help="For AES: 16, or 12.")
]
CompressEphemeral = Annotated[
    bool, typer.Option("--compress-ephemeral", help="The ciphertext's point has 33 bytes.")
]
CompressHkdf = Annotated[bool, typer.Option("--compress-hkdf", help="So do the points in HKDF.")]
SecretFile = Annotated[
    str,
    typer.Argument(
        help="A file with the secret key: ours, PEM, DER, OpenSSH, an Ethereum keystore, or hex."
    ),
]


def _scheme(
    curve: str | None, cipher: str, nonce: int | None, wire: bool, hkdf: bool
) -> EciesScheme:
    return scheme(
        "ecies",
        curve=curve,
        cipher=cipher,
        nonce_length=nonce,
        compress_ephemeral=wire,
        compress_hkdf=hkdf,
    )


def _check_exists(key: str) -> None:
    if not os.path.exists(key):  # if it is the key itself, the message must not repeat it
        raise InputError("there is no such key file; a secret key is never taken as an argument")


def _unlocked(ecies: EciesScheme, found: Any, path: Path) -> Any:
    """A secret key. Its passphrase is asked for only once it is known to have one."""
    try:
        return ecies.secret_key(found)
    except PassphraseNeeded:
        return ecies.secret_key(found, passphrase=ask_passphrase(path))


def _secret_key(ecies: EciesScheme, key: str) -> Any:
    found = load_material(key, "secret-key")
    with naming(Path(key)):
        return _unlocked(ecies, found, Path(key))


def _public_key(ecies: EciesScheme, key: str) -> Any:
    """A file with a secret key will do too."""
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
) -> None:
    """Make a secret key, and print its public key as hex."""
    secret = scheme("ecies", curve=curve).keygen()
    write_secret(secret, output, public, protect, force, show=lambda key: key.public_key.hex())


@app.command()
def public(
    key: SecretFile,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Default: print bare hex.")
    ] = None,
    curve: CurveName = None,
    force: Force = False,
) -> None:
    """Give the public key of a secret key, such as that of an Ethereum keystore."""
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
        typer.Argument(help="The public key: ours, PEM, DER, a certificate or OpenSSH's; or hex."),
    ],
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
    ecies = _scheme(curve, cipher, nonce_length, compress_ephemeral, compress_hkdf)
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
    force: Force = False,
    quiet: Quiet = False,
) -> None:
    """Decrypt a file. The options must be those that it was encrypted with."""
    _check_exists(key)
    source, destination = ends(file, output, key, force=force, binary=False)
    ecies = _scheme(curve, cipher, nonce_length, compress_ephemeral, compress_hkdf)
    ecies.decrypt_file(_secret_key(ecies, key), source, destination, progress=not quiet)
