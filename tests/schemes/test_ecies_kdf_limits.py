"""A key's file may ask for only so much work, and is refused before any of it is done."""

import base64
from pathlib import Path

import pytest
from Crypto.IO import PKCS8
from Crypto.Util.asn1 import DerObjectId, DerOctetString, DerSequence
from cryptography.hazmat.primitives import serialization as s

import pfe_framework as pfe

FOLDER = Path(__file__).with_name("keys")
PBES1, PKCS12 = "1.2.840.113549.1.5.3", "1.2.840.113549.1.12.1.3"
PBES2, PBKDF2, SCRYPT = "1.2.840.113549.1.5.13", "1.2.840.113549.1.5.12", "1.3.6.1.4.1.11591.4.11"
AES = DerSequence([DerObjectId("2.16.840.1.101.3.4.1.42"), DerOctetString(bytes(16))])
ecies = pfe.scheme("ecies")


def algorithm(name, *costs):
    return DerSequence([DerObjectId(name), DerSequence([DerOctetString(bytes(8)), *costs])])


def pkcs8(name, *costs):
    scheme = algorithm(name, *costs)
    if name in (PBKDF2, SCRYPT):
        scheme = DerSequence([DerObjectId(PBES2), DerSequence([scheme, AES])])
    return DerSequence([scheme, DerOctetString(bytes(160))]).encode()


def pem(der, label=b"ENCRYPTED PRIVATE KEY"):
    return b"-----BEGIN %b-----\n%b-----END %b-----\n" % (label, base64.encodebytes(der), label)


def openssh(rounds):
    lines = (FOLDER / "id_ed25519_encrypted").read_bytes().splitlines()
    blob = base64.b64decode(b"".join(lines[1:-1]))
    start = blob.index(b"bcrypt") + 6 + 4 + 4 + 16
    return pem(blob[:start] + rounds.to_bytes(4) + blob[start + 4 :], b"OPENSSH PRIVATE KEY")


ITERATIONS, MEMORY = "10,000,000 iterations", "1 GiB of memory"
TOO_COSTLY = {
    "bcrypt": (openssh(1025), "1,024 rounds"),
    "PBKDF2 in DER": (pkcs8(PBKDF2, 10**7 + 1), ITERATIONS),
    "PBKDF2 in PEM": (pem(pkcs8(PBKDF2, 2**31 - 1)), ITERATIONS),
    "the second of two keys": (pem(pkcs8(PBKDF2, 1)) + pem(pkcs8(PBKDF2, 2**31)), ITERATIONS),
    "PBES1": (pkcs8(PBES1, 10**7 + 1), ITERATIONS),
    "PKCS #12's derivation": (pkcs8(PKCS12, 10**7 + 1), ITERATIONS),
    "scrypt's memory": (pkcs8(SCRYPT, 2**21, 8, 1), MEMORY),
    "scrypt's lanes": (pem(pkcs8(SCRYPT, 2, 1, 2**20)), MEMORY),
    "scrypt's work": (pkcs8(SCRYPT, 2**20, 8, 3), MEMORY),
}
AT_THE_LIMIT = {
    "bcrypt": openssh(1024),
    "PBKDF2": pem(pkcs8(PBKDF2, 10**7)),
    "PKCS #12's derivation": pkcs8(PKCS12, 10**7),
    "scrypt": pkcs8(SCRYPT, 2**20, 8, 2),
}


@pytest.mark.parametrize("case", TOO_COSTLY)
def test_a_costly_key_is_refused_before_its_passphrase_is_needed(case):
    data, limit = TOO_COSTLY[case]
    with pytest.raises(pfe.FormatError, match=f"the limit is {limit}"):
        ecies.secret_key(data)


@pytest.mark.parametrize("case", AT_THE_LIMIT)
def test_a_key_at_the_limit_asks_for_its_passphrase(case):
    with pytest.raises(pfe.DecryptionError, match="give its passphrase"):
        ecies.secret_key(AT_THE_LIMIT[case])


def test_a_costly_key_is_refused_where_a_public_one_is_needed():
    with pytest.raises(pfe.FormatError, match=f"the limit is {ITERATIONS}"):
        ecies.public_key(pkcs8(PBKDF2, 2**31 - 1))


def test_a_key_whose_cost_cannot_be_read_is_refused():
    cheap, costly = pem(pkcs8(PBKDF2, 1)), pem(pkcs8(PBKDF2, 2**31)[:40])
    with pytest.raises(pfe.FormatError, match="damaged"):
        ecies.secret_key(cheap + costly, passphrase="word")


def test_a_usual_key_under_scrypt_opens():
    plain = s.load_pem_private_key((FOLDER / "x25519.pem").read_bytes(), None)
    inner = DerOctetString(plain.private_bytes_raw()).encode()
    der = PKCS8.wrap(inner, "1.3.101.110", b"word", "scryptAndAES256-CBC", key_params=None)
    assert ecies.secret_key(der, passphrase="word") == ecies.secret_key(plain)
