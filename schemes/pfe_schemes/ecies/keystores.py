"""Ethereum's keystores: version 3 of the Web3 Secret Storage Definition."""

import codecs
import contextlib
import hmac
import json
from collections.abc import Callable, Mapping
from typing import Any

from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.pbkdf2 import PBKDF2HMAC
from cryptography.hazmat.primitives.kdf.scrypt import Scrypt

from pfe_framework import FormatError, InputError
from pfe_framework.plugin import require, to_raw

from . import kdf_limits
from .curves import SECRET_BYTES, Secp256k1
from .refusals import (
    ADDRESS_BYTES,
    Passphrase,
    UnusableKey,
    secret_given,
    spellings,
    wrong_passphrase,
)

_WHAT = "an Ethereum keystore"
_DERIVED_BYTES = 32  # a longer `dklen` starts with the same bytes, and no more are used


def parse(data: bytes) -> Mapping[str, Any] | None:
    """Returns the JSON object that a file holds, or None if it does not start as one."""
    if not data.removeprefix(codecs.BOM_UTF8).lstrip().startswith(b"{"):
        return None
    with contextlib.suppress(ValueError):
        # py_ecc raises Python's recursion limit so far that deep JSON would overflow the stack.
        if data.count(b"{") + data.count(b"[") < 100:
            return dict(json.loads(data))
    raise FormatError("the key's JSON is damaged, or is not that of an Ethereum keystore")


def _damaged(name: str) -> FormatError:
    return FormatError(f'the keystore is damaged: its "{name}" is missing or not valid')


def _section(fields: Mapping[str, Any], name: str) -> Mapping[str, Any]:
    section = fields.get(name, fields.get(name.title()))
    if not isinstance(section, Mapping):
        raise _damaged(name)
    return section


def _raw(fields: Mapping[str, Any], name: str, *sizes: int) -> bytes:
    with contextlib.suppress(InputError):
        data = to_raw(fields.get(name), name)
        if data is not None and (len(data) in sizes or not sizes):
            return data
    raise _damaged(name)


def _number(fields: Mapping[str, Any], name: str, least: int = 1) -> int:
    number = fields.get(name)
    if type(number) is not int or number < least:
        raise _damaged(name)
    return number


def _scrypt(salt: bytes, n: int, r: int, p: int) -> Callable[[bytes], bytes]:
    if n & (n - 1):
        raise _damaged("n")
    kdf_limits.check_scrypt(n, r, p)
    if n >> (16 * r):
        # OpenSSL holds to RFC 7914's n < 2^(16·r). The definition's own example does not.
        lenient = require("Crypto.Protocol.KDF", "ecies", _WHAT).scrypt
        return lambda word: bytes(lenient(word, salt, _DERIVED_BYTES, n, r, p))
    return lambda word: Scrypt(salt, _DERIVED_BYTES, n, r, p).derive(word)


def _deriver(crypto: Mapping[str, Any]) -> Callable[[bytes], bytes]:
    """Returns the function from a passphrase to its key, once its cost has been found sane."""
    terms = _section(crypto, "kdfparams")
    salt = _raw(terms, "salt")
    _number(terms, "dklen", _DERIVED_BYTES)
    if crypto.get("kdf") == "scrypt":
        n, r, p = _number(terms, "n", least=2), _number(terms, "r"), _number(terms, "p")
        return _scrypt(salt, n, r, p)
    if (crypto.get("kdf"), terms.get("prf")) != ("pbkdf2", "hmac-sha256"):
        raise UnusableKey("the keystore's kdf is neither scrypt nor pbkdf2 with hmac-sha256")
    count = _number(terms, "c")
    kdf_limits.check_iterations(count)
    return lambda word: PBKDF2HMAC(SHA256(), _DERIVED_BYTES, salt, count).derive(word)


def _check_kind(fields: Mapping[str, Any]) -> None:
    version = fields.get("version")
    if "kty" in fields:
        raise UnusableKey("this is a JSON Web Key; convert it to PEM")
    if version == 4:
        raise UnusableKey(
            "this is an Ethereum validator's keystore, whose key is on BLS12-381; ECIES needs an "
            "account's, which is of version 3"
        )
    if version not in (3, "3"):
        raise UnusableKey("this JSON is not an Ethereum keystore of version 3")


def read(
    fields: Mapping[str, Any], *, secret: bool, passphrase: Passphrase
) -> ec.EllipticCurvePrivateKey:
    _check_kind(fields)
    if not secret:
        raise secret_given(f"{_WHAT}, which holds an encrypted secret key")
    crypto = _section(fields, "crypto")
    if crypto.get("cipher") != "aes-128-ctr":
        raise UnusableKey("the keystore's cipher is not aes-128-ctr")
    # Some wallets left out a secret's leading zeros.
    sealed = _raw(crypto, "ciphertext", *range(SECRET_BYTES - 3, SECRET_BYTES + 1))
    iv = _raw(_section(crypto, "cipherparams"), "iv", 16)
    mac = _raw(crypto, "mac", 32)
    address = _raw(fields, "address", ADDRESS_BYTES) if fields.get("address") else None
    derive = _deriver(crypto)
    hashes = require("Crypto.Hash.keccak", "ecies", _WHAT)

    def keccak(data: bytes) -> bytes:
        """Returns Keccak-256, which is padded differently from cryptography's SHA-3."""
        return bytes(hashes.new(digest_bits=256, data=data).digest())

    for derived in map(derive, spellings(passphrase, _WHAT)):
        if hmac.compare_digest(keccak(derived[16:] + sealed), mac):
            break
    else:
        raise wrong_passphrase()
    opened = Cipher(algorithms.AES(derived[:16]), modes.CTR(iv)).decryptor().update(sealed)
    curve = Secp256k1()
    if not curve.is_secret(opened.rjust(SECRET_BYTES, b"\0")):
        raise _damaged("ciphertext")
    key = ec.derive_private_key(int.from_bytes(opened), ec.SECP256K1())
    # The MAC leaves out the iv, so only the address can show that to be damaged.
    if address and address != keccak(curve.export(key.public_key())[1:])[-ADDRESS_BYTES:]:
        raise FormatError("the keystore is damaged: its key is not that of its address")
    return key
