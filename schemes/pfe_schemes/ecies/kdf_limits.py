"""Limits on the work that a key's file may ask for, to turn its passphrase into a key.

A file with a damaged or hostile count would otherwise hold the machine for days. The readers here
raise `ValueError` for bytes in which they cannot find the count.
"""

from pfe_framework import FormatError

# Wallets ask for at most 256 MiB and n·r·p = 2²¹, or 1,000,000 iterations.
_MOST_SCRYPT_BYTES, _MOST_SCRYPT_WORK, _MOST_SCRYPT_LANES = 1 << 30, 1 << 24, 1024
_MOST_ITERATIONS = 10_000_000
_MOST_BCRYPT_ROUNDS = 1024  # ssh-keygen asks for 16 or 24, and guides suggest 100

_PBES2 = bytes.fromhex("2a864886f70d01050d")  # 1.2.840.113549.1.5.13
_SCRYPT = bytes.fromhex("2b06010401da47040b")  # 1.3.6.1.4.1.11591.4.11
_SSH_MAGIC = b"openssh-key-v1\0"


def _too_costly(limit: str) -> FormatError:
    return FormatError(
        f"the key's passphrase would take far more work than is usual; the limit is {limit}. "
        "Unless the file is damaged, have the tool that made it encrypt it again at a lower cost"
    )


def check_scrypt(n: int, r: int, p: int) -> None:
    too_large = 128 * n * r > _MOST_SCRYPT_BYTES or r * p > _MOST_SCRYPT_LANES
    if too_large or n * r * p > _MOST_SCRYPT_WORK:
        raise _too_costly("1 GiB of memory, 1,024 for r·p, and 2²⁴ for n·r·p")


def check_iterations(count: int) -> None:
    if count > _MOST_ITERATIONS:
        raise _too_costly(f"{_MOST_ITERATIONS:,} iterations")


def _take(data: bytes, size: int) -> tuple[bytes, bytes]:
    """Returns the first `size` bytes, and the rest."""
    if size > len(data):
        raise ValueError("cut short")
    return data[:size], data[size:]


def _der_values(data: bytes, count: int) -> list[bytes]:
    """Returns the contents of the first `count` DER values, whatever their tags."""
    values = []
    for _ in range(count):
        (_, size), data = _take(data, 2)
        if size >= 0x80:
            digits, data = _take(data, size - 0x80)
            size = int.from_bytes(digits)
        value, data = _take(data, size)
        values.append(value)
    return values


def may_be_encrypted(der: bytes) -> bool:
    """An encrypted key starts with a sequence, where a plain one has its version."""
    (fields,) = _der_values(der, 1)
    return fields.startswith(b"\x30")


def check_pkcs8(der: bytes) -> None:
    """Checks an EncryptedPrivateKeyInfo, of RFC 5958."""
    (info,) = _der_values(der, 1)
    (algorithm,) = _der_values(info, 1)
    name, parameters = _der_values(algorithm, 2)
    if name == _PBES2:
        (derivation,) = _der_values(parameters, 1)
        name, parameters = _der_values(derivation, 2)
    if name == _SCRYPT:
        _salt, n, r, p = map(int.from_bytes, _der_values(parameters, 4))
        check_scrypt(n, r, p)
    else:  # PBKDF2, PBES1 and the schemes of PKCS #12 all start in this way
        _salt, count = map(int.from_bytes, _der_values(parameters, 2))
        check_iterations(count)


def _ssh_string(data: bytes) -> tuple[bytes, bytes]:
    size, data = _take(data, 4)
    return _take(data, int.from_bytes(size))


def check_openssh(blob: bytes) -> None:
    """Checks an encrypted key in the format of OpenSSH's PROTOCOL.key."""
    _cipher, rest = _ssh_string(blob.removeprefix(_SSH_MAGIC))
    _derivation, rest = _ssh_string(rest)
    options, _ = _ssh_string(rest)
    _salt, rounds = _ssh_string(options)
    if int.from_bytes(rounds) > _MOST_BCRYPT_ROUNDS:
        raise _too_costly(f"{_MOST_BCRYPT_ROUNDS:,} rounds of bcrypt")
