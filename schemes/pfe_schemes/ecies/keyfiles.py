"""Reads other tools' keys, as cryptography's: PEM, DER, certificates and OpenSSH's files."""

import base64
import contextlib
import re
from collections.abc import Callable, Iterator
from typing import Any

from cryptography import x509
from cryptography.exceptions import InternalError, InvalidTag, UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization

from pfe_framework import FormatError
from pfe_framework.plugin import require

from . import kdf_limits, keystores
from .refusals import (
    Passphrase,
    UnusableKey,
    public_given,
    refuse_explicit_curve,
    refuse_other_formats,
    secret_given,
    spellings,
    wrong_algorithm,
    wrong_passphrase,
)

PEM_MARK = b"-----BEGIN"
_SSH_TYPE = rb"(?:sk-)?(?:ssh-(?:ed25519|rsa|dss)|ecdsa-sha2-nistp[0-9]{3})"
# Also within a line of authorized_keys or known_hosts, but not in one that is a comment.
_SSH_LINE = re.compile(rb"(?m)^(?!#).*?(" + _SSH_TYPE + rb"[-\w@.]{0,30})[ \t]+(AAAA[\w+/=]+)")
_SSH_SECRET = re.compile(rb"-----BEGIN OPENSSH PRIVATE KEY-----([^-]*)")
_SSH_CIPHER = re.compile(rb"(?s)openssh-key-v1\0{4}.([-a-z0-9@.]{1,64})\0")
_READABLE_SSH_CIPHERS = "aes256-ctr", "aes256-cbc", "aes256-gcm@openssh.com"
_PKCS8_SECRET = re.compile(rb"(?s)-----BEGIN ENCRYPTED PRIVATE KEY-----(.*?)(?:-----END|\Z)")
_DAMAGE = ValueError, TypeError, KeyError, InternalError, x509.InvalidVersion


@contextlib.contextmanager
def _trying(*errors: type[Exception]) -> Iterator[None]:
    """Ignores these errors, but for one which shows that a key was found."""
    try:
        yield
    except errors as error:
        refuse_explicit_curve(error)


@contextlib.contextmanager
def _parsing(what: str) -> Iterator[None]:
    """Replaces the errors of cryptography, which may quote the key, with our own."""
    try:
        yield
    except (FormatError, UnusableKey):  # ours, though each is a ValueError too
        raise
    except UnsupportedAlgorithm as error:
        refuse_explicit_curve(error)
        raise UnusableKey(f"the {what} uses a curve or a cipher that cannot be read") from None
    except _DAMAGE as error:
        refuse_explicit_curve(error)
        raise FormatError(f"the {what} is damaged, or of a kind that cannot be read") from None


def _decrypted(load: Callable[..., Any], data: bytes, what: str, passphrase: Passphrase) -> Any:
    for spelling in spellings(passphrase, f"an encrypted {what}"):
        with _parsing(what), _trying(ValueError, TypeError, InvalidTag):
            return load(data, spelling)
    raise wrong_passphrase()


def _pkcs8_keys(data: bytes) -> list[bytes]:
    """Returns the encrypted keys in PEM or DER. OpenSSL's older form of PEM has a fixed cost."""
    if PEM_MARK not in data:
        return [data] if kdf_limits.may_be_encrypted(data) else []
    bodies = _PKCS8_SECRET.findall(data)
    return [base64.b64decode(b"".join(body.split()), validate=True) for body in bodies]


def _load_plain(load: Callable[..., Any], data: bytes, what: str) -> Any:
    """Returns a secret key, or None if it is encrypted.

    The cost is checked first, since some releases of cryptography try an empty passphrase.
    """
    with _parsing(what):
        for der in _pkcs8_keys(data):
            kdf_limits.check_pkcs8(der)
        with contextlib.suppress(TypeError):  # by which it asks for a passphrase
            return load(data, None)
    return None


def _load_secret(load: Callable[..., Any], data: bytes, what: str, passphrase: Passphrase) -> Any:
    return _load_plain(load, data, what) or _decrypted(load, data, what, passphrase)


def _certified_key(data: bytes) -> Any:
    """Returns the key of the one certificate that issued no other, in a chain of any order."""
    with _parsing("certificate"):
        chain = set(x509.load_pem_x509_certificates(data))
        issuers = {one.issuer for one in chain if one.issuer != one.subject}
        keys = [one.public_key() for one in chain if one.subject not in issuers]
    if len(keys) != 1:
        raise UnusableKey("these certificates are not one chain; give the recipient's alone")
    return keys[0]


def _read_pem(data: bytes, secret: bool, passphrase: Passphrase) -> Any:
    def has(label: bytes) -> bool:
        return bool(re.search(rb"-----BEGIN (?:[A-Z0-9]{1,12} )?%b-----" % label, data))

    if secret:
        if found := _SSH_SECRET.search(data):
            return _read_ssh_secret(data, found[1], passphrase)
        if has(b"PRIVATE KEY"):
            return _load_secret(serialization.load_pem_private_key, data, "PEM key", passphrase)
        if has(b"(?:PUBLIC KEY|CERTIFICATE|CERTIFICATE REQUEST)"):
            raise public_given("a public key" if has(b"PUBLIC KEY") else "a certificate")
    if has(b"PUBLIC KEY"):
        with _parsing("PEM key"):
            return serialization.load_pem_public_key(data)
    if has(b"CERTIFICATE"):
        return _certified_key(data)
    if has(b"CERTIFICATE REQUEST"):
        with _parsing("certificate request"):
            return x509.load_pem_x509_csr(data).public_key()
    if has(b"PRIVATE KEY"):
        raise secret_given("a secret key")
    raise FormatError("the PEM holds no key and no certificate")


def _read_der(data: bytes, secret: bool, passphrase: Passphrase) -> Any:
    """Reads a key from DER, which does not say what it holds, so each kind is tried."""
    public: Any = None
    with _parsing("DER key"):
        with _trying(*_DAMAGE):
            public = x509.load_der_x509_certificate(data).public_key()
        with _trying(*_DAMAGE):
            public = public or serialization.load_der_public_key(data)
    if public and secret:
        raise public_given("a public key or a certificate")
    if public:
        return public
    if secret:
        return _load_secret(serialization.load_der_private_key, data, "DER key", passphrase)
    _load_plain(serialization.load_der_private_key, data, "DER key")
    raise secret_given("a secret key")


def _check_ssh_type(name: bytes) -> None:
    if name.startswith(b"sk-"):
        raise UnusableKey(
            "this SSH key is kept in a hardware token, which can sign but not decrypt; ssh-keygen "
            "-t ed25519 makes a key that works"
        )
    if not name.startswith(b"ssh-ed25519"):
        if bits := re.search(r"nistp([0-9]+)", name.decode()):
            raise wrong_algorithm(f"a P-{bits[1]} key for SSH")
        raise wrong_algorithm("an RSA key for SSH" if b"rsa" in name else "a DSA key for SSH")


def _check_ssh_cipher(blob: bytes) -> None:
    found = _SSH_CIPHER.match(blob)
    if found and (cipher := found[1].decode()) not in _READABLE_SSH_CIPHERS:
        raise UnusableKey(
            f"this OpenSSH key is encrypted with {cipher}, which cannot be read here; ssh-keygen "
            "-p -Z aes256-ctr -f KEY changes its cipher, and keeps the key"
        )


def _read_ssh_secret(data: bytes, body: bytes, passphrase: Passphrase) -> Any:
    """Reads an OpenSSH secret key. A wrong type is refused before any passphrase is needed."""
    load = serialization.load_ssh_private_key
    what = "OpenSSH key"
    with _parsing(what):
        blob = base64.b64decode(body)
    if named := re.search(_SSH_TYPE, blob):
        _check_ssh_type(named[0])
    if named and not blob.startswith(b"openssh-key-v1\0\0\0\0\4none"):
        _check_ssh_cipher(blob)
        with _parsing(what):
            kdf_limits.check_openssh(blob)
        require("bcrypt", "ecies", "an encrypted OpenSSH key")
        return _decrypted(load, data, what, passphrase)
    with _parsing(what):
        return load(data, None)


def _read_ssh_public(lines: set[tuple[bytes, bytes]], secret: bool) -> Any:
    if secret:
        raise public_given("an SSH public key")
    if len(lines) > 1:
        raise UnusableKey(f"there are {len(lines)} SSH keys here; give the recipient's line alone")
    ((name, blob),) = lines
    _check_ssh_type(name)
    with _parsing("SSH key"):
        found = serialization.load_ssh_public_identity(b"%b %b" % (name, blob))
    return found.public_key() if isinstance(found, serialization.SSHCertificate) else found


def read(data: bytes, *, secret: bool, passphrase: Passphrase, is_text: bool = False) -> Any:
    """Returns the key in a file's bytes, or None if they are in no format that is known here."""
    refuse_other_formats(data)
    if PEM_MARK in data:
        return _read_pem(data, secret, passphrase)
    fields = keystores.parse(data)
    if fields is not None:
        return keystores.read(fields, secret=secret, passphrase=passphrase)
    if lines := set(_SSH_LINE.findall(data)):
        return _read_ssh_public(lines, secret)
    if data.startswith(b"\x30") and not is_text:
        return _read_der(data, secret, passphrase)
    return None
