"""Keys that other tools made. keys/make.sh says which tool made each."""

import base64
import getpass
import io
import json
import pickle
import sys
import unicodedata
from pathlib import Path

import pytest
from Crypto.Hash import keccak
from cryptography import x509
from cryptography.hazmat.primitives import serialization as s
from cryptography.hazmat.primitives.asymmetric import ec, ed448, rsa
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.pbkdf2 import PBKDF2HMAC

import pfe_framework as pfe

FOLDER, WORD = Path(__file__).with_name("keys"), "pässword"
CURVES = "secp256k1", "x25519", "ed25519"
KEYSTORES = [f"eth-keyfile.{kdf}.json" for kdf in ("pbkdf2", "scrypt", "narrow")]
KEYSTORES += ["ethers.scrypt.json"]
ADDRESS = "0xedE35562d3555e61120a151B3c8e8e91d83a378a"
ecies = pfe.scheme("ecies")

# The curve, a public key's file, and that of its secret key.
PAIRS = [(c, f"{c}.public.pem", f"{c}.pem") for c in CURVES]
PAIRS += [(c, f"{c}.certificate.pem", f"{c}.encrypted.pem") for c in CURVES]
PAIRS += [
    ("secp256k1", "secp256k1.certificate.der", "secp256k1.encrypted.der"),
    ("secp256k1", "secp256k1.request.pem", "secp256k1.legacy.pem"),
    ("ed25519", "id_ed25519.pub", "id_ed25519"),
    ("ed25519", "id_ed25519-cert.pub", "id_ed25519_encrypted"),
]
ENCRYPTED = [name for *_, name in PAIRS if "encrypted" in name or "legacy" in name] + KEYSTORES


def read(name):
    return (FOLDER / name).read_bytes()


@pytest.mark.parametrize(("curve", "public", "secret"), PAIRS)
def test_a_key_brings_its_curve(curve, public, secret):
    named, key = pfe.scheme("ecies", curve=curve), ecies.secret_key(read(secret), passphrase=WORD)
    assert (key.curve, key.public_key) == (curve, ecies.public_key(read(public)))
    assert named.decrypt(bytes(key), ecies.encrypt(read(public), b"hi")) == b"hi"
    assert ecies.decrypt(key, named.encrypt(read(public), b"hi")) == b"hi"
    with pytest.raises(pfe.DecryptionError, match=f"curve={curve}"):
        ecies.decrypt(key, b"")
    if not public.endswith(".der"):
        texts = [read(name).decode().replace("\n", "\r\n") for name in (public, secret)]
        assert ecies.public_key(texts[0]) == key.public_key
        assert ecies.secret_key(texts[1], passphrase=WORD.encode()) == key


@pytest.mark.parametrize(("curve", "public", "secret"), PAIRS)
def test_so_it_does_in_the_commands(cli, monkeypatch, curve, public, secret):
    if secret in ENCRYPTED:
        cli("ecies public", FOLDER / secret, fails="set PFE_PASSPHRASE")
        monkeypatch.setenv("PFE_PASSPHRASE", WORD)
    for receiver in (public, secret):
        cli("ecies encrypt -o sealed --force", FOLDER / receiver, "-", stdin=b"hi")
        assert cli("ecies decrypt -o -", FOLDER / secret, "sealed").out == "hi"
    cli("ecies public -o key.pub", FOLDER / secret)
    assert pfe.load("key.pub") == ecies.public_key(read(public))
    other = "x25519" if curve == "ed25519" else "ed25519"
    cli(f"ecies encrypt -o x --curve {other}", FOLDER / public, "-", fails=f"is on {curve}, not on")
    cli("ecies decrypt -o x", FOLDER / public, "sealed", fails="where a secret key is needed")


def test_a_named_curve_is_never_overruled_even_through_a_pickle():
    public = read("x25519.public.pem")
    assert pickle.loads(pickle.dumps(ecies)).public_key(public).curve == "x25519"
    assert (ecies.curve, ecies.keygen().curve) == ("secp256k1", "secp256k1")
    with pytest.raises(pfe.MismatchError, match="is on x25519, not on secp256k1"):
        pickle.loads(pickle.dumps(pfe.scheme("ecies", curve="secp256k1"))).public_key(public)


@pytest.mark.parametrize("name", ENCRYPTED)
def test_an_encrypted_key_needs_its_passphrase(name):
    with pytest.raises(pfe.DecryptionError, match="give its passphrase"):
        ecies.decrypt(read(name), b"")
    for wrong in ("password", ""):
        with pytest.raises(pfe.DecryptionError, match="passphrase does not open"):
            ecies.secret_key(read(name), passphrase=wrong)
    with pytest.raises(pfe.InputError, match="text or bytes"):
        ecies.secret_key(read(name), passphrase=1234)
    with pytest.raises(pfe.MismatchError, match="where a public key is needed"):
        ecies.public_key(read(name))
    decomposed = unicodedata.normalize("NFD", WORD)
    assert ecies.secret_key(read(name), passphrase=decomposed).curve in CURVES


def test_a_passphrase_is_asked_for_once_and_only_if_it_is_needed(cli, monkeypatch):
    prompts = []
    monkeypatch.setattr(getpass, "getpass", lambda prompt: prompts.append(prompt) or WORD)
    monkeypatch.setattr(type(sys.stderr), "isatty", lambda _: True, raising=False)
    names = "id_ed25519", "id_ed25519_encrypted"
    assert len({cli("ecies public", FOLDER / name).out for name in names}) == 1
    cli("ecies public", FOLDER / "id_ecdsa", fails="id_ecdsa: this is a P-256 key for SSH")
    assert prompts == [f"Passphrase for {FOLDER / names[1]}: "]


def test_the_certificate_of_a_chain_is_the_recipients():
    own, issuer = read("secp256k1.certificate.pem"), read("p256.certificate.pem")
    key = ecies.secret_key(secret := read("secp256k1.pem"))
    forms = own + issuer, issuer + own + own, "Grüße\n".encode() + own, secret + own
    for form in (*forms, x509.load_pem_x509_certificate(own)):
        assert ecies.public_key(form) == key.public_key
    assert ecies.secret_key(own + secret) == key
    with pytest.raises(pfe.MismatchError, match="not one chain"):
        ecies.public_key(own + read("x25519.certificate.pem"))


def test_an_ssh_key_within_a_line(cli):
    line, expected = read("id_ed25519.pub").decode(), ecies.secret_key(read("id_ed25519"))
    other = read("id_ecdsa.pub").decode()
    for text in (f'from="10.0.0.1",no-pty {line}', f"host {line}", f"# {other}\n{line}{line}"):
        assert ecies.public_key(text) == expected.public_key
    cli("ecies encrypt -o sealed", line, "-", stdin=b"hi")
    assert ecies.decrypt(expected, Path("sealed").read_bytes()) == b"hi"
    with pytest.raises(pfe.MismatchError, match="2 SSH keys"):
        ecies.public_key(line + other)


@pytest.mark.parametrize("name", KEYSTORES)
def test_a_keystore(cli, monkeypatch, name):
    for form in (read(name), b"\xef\xbb\xbf\n" + read(name), json.loads(read(name))):
        key = ecies.secret_key(form, passphrase=WORD)
        assert bytes(key) == bytes(range(32))
    monkeypatch.setenv("PFE_PASSPHRASE", WORD)
    public = cli("ecies public", FOLDER / name).out.strip()
    assert public == key.public_key.hex()
    cli("ecies encrypt -o sealed", public, "-", stdin=b"hi")
    assert cli("ecies decrypt -o -", FOLDER / name, "sealed").out == "hi"


def keystore(of="scrypt", **changes):
    """Each change goes to the part that has a field of that name. None removes it."""
    fields = json.loads(read(f"eth-keyfile.{of}.json"))
    crypto = fields["crypto"]
    for part in (fields, crypto, crypto["kdfparams"], crypto["cipherparams"]):
        for name in changes.keys() & part.keys():
            part[name] = changes[name]
            if changes[name] is None:
                del part[name]
    return json.dumps(fields)


def holding(secret):
    """A keystore with a good MAC and no address."""
    derived = PBKDF2HMAC(SHA256(), 32, b"s", 1).derive(WORD.encode())
    sealed = Cipher(algorithms.AES(derived[:16]), modes.CTR(bytes(16))).encryptor().update(secret)
    mac = keccak.new(digest_bits=256, data=derived[16:] + sealed).hexdigest()
    return keystore(
        "pbkdf2", salt="73", c=1, iv="00" * 16, ciphertext=sealed.hex(), mac=mac, address=None
    )


def test_what_wallets_vary_in():
    for form in (keystore(address=ADDRESS, version="3", dklen=64), holding(bytes(range(1, 32)))):
        assert bytes(ecies.secret_key(form, passphrase=WORD)) == bytes(range(32))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (keystore(mac="00" * 32), "does not open"),
        (keystore(ciphertext="11" * 32), "does not open"),
        (keystore(iv="00" * 16), "not that of its address"),
        (holding(bytes(32)), '"ciphertext"'),
        (keystore(n=2**21), "far more work"),
        (keystore(n=2**200), "far more work"),
        (keystore(n=2**20, p=3), "far more work"),
        (keystore(n=2, p=2**20), "far more work"),
        (keystore(r=2**40), "far more work"),
        (keystore("pbkdf2", c=10**7 + 1), "10,000,000 iterations"),
        *((keystore(n=n), '"n"') for n in (1, 1000, -4, "1024", 1024.0, True, None)),
        (keystore(dklen=16), '"dklen"'),
        (keystore(salt="xyz"), '"salt"'),
        (keystore(iv="00"), '"iv"'),
        (keystore(mac=None), '"mac"'),
        (keystore(ciphertext="00" * 64), '"ciphertext"'),
        (keystore(kdfparams=[]), '"kdfparams"'),
        (keystore(crypto=None), '"crypto"'),
        (keystore(kdf="argon2"), "neither scrypt nor"),
        (keystore("pbkdf2", prf="hmac-sha1"), "neither scrypt nor"),
        (keystore(cipher="aes-128-cbc"), "not aes-128-ctr"),
        (keystore(version=4), "validator's keystore"),
        (keystore(version=1), "of version 3"),
        (keystore()[:-9], "JSON is damaged"),
        ('{"a":' * 100_000, "JSON is damaged"),
    ],
    ids=lambda value: value if len(value) < 30 else "",
)
def test_a_keystore_that_is_damaged_or_absurd(text, words):
    with pytest.raises(pfe.Error, match=words):
        ecies.secret_key(text, passphrase=WORD)


def pem(key):
    return key.public_key().public_bytes(s.Encoding.PEM, s.PublicFormat.SubjectPublicKeyInfo)


def der(name):
    return base64.b64decode(b"".join(read(name).splitlines()[1:-1]))


RSA = rsa.generate_private_key(65537, 1024)
UNKNOWN_ALGORITHM = der("x25519.public.pem").replace(b"\x2b\x65\x6e", b"\x2b\x65\x60", 1)
STRANGERS = {
    "address": (ADDRESS.encode(), "an Ethereum address"),
    "bare address": (ADDRESS[2:].encode(), "an Ethereum address"),
    "P-256 secret": (read("p256.pem"), "a P-256 key (secp256r1), and the format of eciespy has"),
    "P-256 certificate": (read("p256.certificate.pem"), "a P-256 key"),
    "P-256 point": (der("p256.pem")[-65:].hex().encode(), "a P-256 key, and"),
    "32 bytes": (b"ab" * 32, "a secret key, or a key on x25519 or ed25519"),
    "P-256 SSH": (read("id_ecdsa.pub"), "a P-256 key for SSH"),
    "brainpool": (pem(ec.generate_private_key(ec.BrainpoolP256R1())), "a key on brainpoolP256r1"),
    "RSA": (pem(RSA), "an RSA key"),
    "RSA SSH": (
        RSA.public_key().public_bytes(s.Encoding.OpenSSH, s.PublicFormat.OpenSSH),
        "an RSA",
    ),
    "Ed448": (pem(ed448.Ed448PrivateKey.generate()), "an Ed448 key"),
    "unknown": (UNKNOWN_ALGORITHM, "cannot be read"),
    "token": (b"sk-ssh-ed25519@openssh.com AAAAGnNr me", "hardware token"),
    "PKCS 12": (read("secp256k1.p12"), "PKCS #12"),
    "JWK": (b'{"kty": "EC", "crv": "secp256k1"}', "JSON Web Key"),
    "PGP": (b"-----BEGIN PGP PUBLIC KEY BLOCK-----\n", "OpenPGP"),
    "PuTTY": (b"PuTTY-User-Key-File-3: ssh-ed25519\n", "PuTTY"),
    "RFC 4716": (b"---- BEGIN SSH2 PUBLIC KEY ----\n", "ssh-keygen -i"),
    "age": (b"age1" + b"q" * 58, "a key of age"),
    "phrase": (b"hidden " * 12, "recovery phrase"),
    "parameters": (read("secp256k1.pem").partition(b"-----BEGIN EC PRIV")[0], "holds no key"),
}


@pytest.mark.parametrize("name", STRANGERS)
def test_what_will_not_do_is_named(cli, name):
    data, words = STRANGERS[name]
    Path("key").write_bytes(data)
    done = cli("ecies encrypt key - -o out", fails=words)
    assert done.err.startswith("error: key: ")
    assert "hidden" not in done.err


@pytest.mark.parametrize("form", ["pem", "encrypted.pem", "public.der", "certificate.pem"])
def test_a_curve_with_explicit_parameters_is_named(cli, monkeypatch, form):
    monkeypatch.setenv("PFE_PASSPHRASE", WORD)
    cli("ecies encrypt -o out", FOLDER / f"explicit.{form}", "-", fails="by explicit parameters")


@pytest.mark.parametrize("cipher", ["aes256-cbc", "aes256-gcm"])
def test_an_ssh_key_opens_under_any_mode_of_aes_256(cipher):
    key = ecies.secret_key(read(f"id_{cipher}"), passphrase=WORD)
    assert key == ecies.secret_key(read("id_ed25519"))


@pytest.mark.parametrize("cipher", ["aes128-ctr", "chacha20-poly1305"])
def test_another_ssh_cipher_is_named_before_a_passphrase_is_asked_for(cipher):
    with pytest.raises(pfe.MismatchError, match=f"encrypted with {cipher}.*-Z aes256-ctr"):
        ecies.secret_key(read(f"id_{cipher}"))


def test_and_in_python_or_as_an_argument(cli):
    cli(f"ecies encrypt {ADDRESS} - -o out", fails="an Ethereum address")
    own = s.load_pem_private_key(read("x25519.pem"), None)
    for call, key, words in (
        (ecies.public_key, bytes.fromhex(ADDRESS[2:]), "Ethereum address"),
        (ecies.secret_key, ADDRESS, "Ethereum address"),
        (ecies.secret_key, RSA, "an RSA key"),
        (ecies.public_key, own, "where a public key is needed"),
        (ecies.public_key, der("x25519.pem"), "where a public key is needed"),
        (ecies.secret_key, own.public_key(), "where a secret key is needed"),
        (ecies.public_key, io.BytesIO(), "on secp256k1, x25519 or ed25519, not BytesIO"),
    ):
        with pytest.raises(pfe.MismatchError, match=words):
            call(key)


@pytest.mark.parametrize("name", sorted({name for _, *names in PAIRS for name in names}))
def test_a_damaged_file_gives_one_of_our_errors(name):
    data = read(name)
    middle = len(data) * 2 // 3
    for damaged in (data[: len(data) // 2], data[: middle - 30] + data[middle:]):
        for call in (ecies.public_key, lambda key: ecies.secret_key(key, passphrase=WORD)):
            with pytest.raises(pfe.Error):
                call(damaged)


@pytest.mark.parametrize(
    ("name", "module"), [("id_ed25519_encrypted", "bcrypt"), (KEYSTORES[0], "Crypto.Hash.keccak")]
)
def test_a_missing_extra_is_named_before_a_passphrase_is_asked_for(monkeypatch, name, module):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(pfe.PluginError, match="needs the ecies extra"):
        ecies.secret_key(read(name))
