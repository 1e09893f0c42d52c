"""Says what a key is, and why it will not do. No message shows any of the key."""

import re
import unicodedata

from cryptography.hazmat.primitives.asymmetric import ec

from pfe_framework import DecryptionError, InputError, MismatchError

Passphrase = str | bytes | None

_NIST_NAMES = {f"secp{bits}r1": f"P-{bits}" for bits in (192, 224, 256, 384, 521)}
ADDRESS_BYTES = 20
ADDRESS = (
    "this has 20 bytes, so it looks like an Ethereum address. That is a hash of a public key, and "
    "the key cannot be recovered from it; the owner can print the public key with pfe ecies public"
)
_OTHER_FORMATS = {
    rb"\A\s*0[xX][0-9a-fA-F]{40}\s*\Z": ADDRESS,
    rb"-----BEGIN PGP ": "this is an OpenPGP key or message, which only a tool such as gpg reads",
    rb"\APuTTY-User-Key-File": "this is a PuTTY key; have PuTTYgen export it as an OpenSSH key",
    rb"---- BEGIN SSH2 ": "this is an SSH key in RFC 4716's format; convert it with ssh-keygen -i",
    rb"(?m)^(?:age1[0-9a-z]{58}|AGE-SECRET-KEY-)": "this is a key of age, for age's own format",
    rb"\A\s*(?:[a-z]{3,8}\s+){11,23}[a-z]{3,8}\s*\Z": (
        "this looks like a wallet's recovery phrase, which stands for many keys; have the wallet "
        "export one account's key or keystore"
    ),
    # A sequence that starts with the version 3.
    rb"(?s)\A\x30(?:\x80|\x82..|\x83...)\x02\x01\x03\x30": (
        "this is a PKCS #12 bundle; convert it to PEM with openssl pkcs12"
    ),
}


class UnusableKey(MismatchError):
    """Something that is recognised, and is not a key that ECIES can use."""


class SecretGiven(UnusableKey):
    """A secret key, where a public one is needed."""


class PassphraseNeeded(DecryptionError):
    """An encrypted key, given without its passphrase."""


def secret_given(what: str) -> SecretGiven:
    return SecretGiven(
        f"this is {what}, where a public key is needed; use ecies.secret_key(key).public_key"
    )


def public_given(what: str) -> UnusableKey:
    return UnusableKey(f"this is {what}, where a secret key is needed: it can only encrypt")


def wrong_algorithm(what: str) -> UnusableKey:
    return UnusableKey(
        f"this is {what}, and the format of eciespy has only the curves secp256k1, x25519 and "
        "ed25519; pfe ecies keygen makes a key on one of those"
    )


def algorithm_of(key: object) -> str | None:
    """Names one of cryptography's keys that is on none of our curves."""
    if isinstance(key, ec.EllipticCurvePrivateKey | ec.EllipticCurvePublicKey):
        name = key.curve.name
        return f"a {_NIST_NAMES[name]} key ({name})" if name in _NIST_NAMES else f"a key on {name}"
    # By name, since cryptography adds algorithms, and warns of any mention of old ones.
    found = re.fullmatch(r"_?(\w+)(?:Private|Public)Key", type(key).__name__)
    if not (found and type(key).__module__.startswith("cryptography.")):
        return None
    article = "an" if found[1][0] in "EMRSX" else "a"
    return f"{article} {found[1]} key"


def refuse_other_formats(data: bytes) -> None:
    for pattern, message in _OTHER_FORMATS.items():
        if re.search(pattern, data):
            raise UnusableKey(message)


def refuse_explicit_curve(error: Exception) -> None:
    """Puts this error of cryptography's in our words. Its class differs between releases."""
    if "ECDSA keys with explicit parameters" in str(error):
        raise UnusableKey(
            "this key gives its curve by explicit parameters, and not by name; convert it with "
            "openssl ec -param_enc named_curve -in KEY -out NEW. For a public key add -pubin, and "
            "from a certificate first take the key, with openssl x509 -pubkey -noout"
        ) from None


def spellings(passphrase: Passphrase, what: str) -> list[bytes]:
    """Returns a passphrase's bytes in each form to try, since tools differ on letters like ä."""
    if passphrase is None:
        raise PassphraseNeeded(
            f"this is {what}; give its passphrase, with ecies.secret_key(key, passphrase=...)"
        )
    if isinstance(passphrase, bytes):
        return [passphrase]
    if not isinstance(passphrase, str):
        raise InputError("a passphrase must be text or bytes")
    forms = unicodedata.normalize("NFC", passphrase), unicodedata.normalize("NFKC", passphrase)
    return [form.encode(errors="surrogateescape") for form in dict.fromkeys((passphrase, *forms))]


def wrong_passphrase() -> DecryptionError:
    return DecryptionError("the passphrase does not open this key, or else the key is damaged")
