"""ECIES against eciespy and the published ciphertexts, with and without coincurve."""

import io
import itertools
import pickle
import sys
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import pytest
from cryptography.hazmat.primitives import serialization as s
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, x25519

import pfe_framework as pfe
from forging import rewrite
from pfe_schemes.ecies import ciphers, conformance, curves

eciespy = pytest.importorskip("ecies")  # it needs coincurve, which the newest Pythons may lack
Config = pytest.importorskip("ecies.config").Config
private = pytest.importorskip("coincurve._libsecp256k1")

CURVES = "secp256k1", "x25519", "ed25519"
CIPHERS = ("aes-256-gcm", 16), ("aes-256-gcm", 12), ("xchacha20", None)


@pytest.fixture(params=[True, False], ids=["coincurve", "openssl"])
def make(request, monkeypatch):
    def run(**options):
        with monkeypatch.context() as patch:
            if not request.param:
                patch.setitem(sys.modules, "coincurve", None)
                options["arithmetic"] = "python"
            scheme = pfe.scheme("ecies", **options)
        fast = isinstance(scheme._curve, curves.FastSecp256k1)
        assert fast == (request.param and scheme.curve == "secp256k1")
        return scheme

    return run


@pytest.mark.parametrize(
    ("curve", "wire", "hkdf", "cipher"),
    list(itertools.product(CURVES, (False, True), (False, True), CIPHERS)),
)
def test_both_ways_with_eciespy(make, curve, wire, hkdf, cipher):
    options = {"compress_ephemeral": wire, "compress_hkdf": hkdf, "nonce_length": cipher[1]}
    ours = make(curve=curve, cipher=cipher[0], **options)
    config, key = Config(curve, wire, hkdf, cipher[0], cipher[1] or 16), ours.keygen()
    for message in (b"", b"hello", bytes(300_000)):
        assert eciespy.decrypt(bytes(key), ours.encrypt(key.public_key, message), config) == message
        assert ours.decrypt(key, eciespy.encrypt(key.public_key.hex(), message, config)) == message


def test_published_ciphertexts_and_derived_keys(make, vectors):
    known = vectors("ecies.json")
    for case in known["ciphertexts"]:
        ours = make(
            curve=case["curve"],
            cipher=case["cipher"],
            nonce_length=case["nonce_length"],
            compress_ephemeral=case["ephemeral_key_compressed"],
            compress_hkdf=case["hkdf_key_compressed"],
        )
        assert ours.secret_key(case["secret_key"]).public_key == ours.public_key(case["public_key"])
        opened = ours.decrypt(case["secret_key"], bytes.fromhex(case["ciphertext"]))
        assert opened.hex() == case["plaintext"]
    for case in known["key_derivation"]:
        ours = make(curve=case["curve"], compress_hkdf=case["hkdf_key_compressed"])
        sender, receiver = (
            ours.secret_key(case[f"{k}_secret_key"]) for k in ("ephemeral", "receiver")
        )
        derived = ours._symmetric_key(bytes(sender.public_key), sender, bytes(receiver.public_key))
        assert derived.hex() == case["symmetric_key"]


def test_openssl_recovers_y_also_next_to_the_generator():
    slow, fast = curves.PythonSecp256k1(), curves.FastSecp256k1()
    order = int.from_bytes(slow._ORDER)
    secrets = [k.to_bytes(32) for k in (1, 2, order - 1, order - 2, 3**150)]
    for k, e in itertools.product(secrets, repeat=2):
        arguments = k, slow.public(k), slow.public(e)
        assert slow.shared(*arguments) == fast.shared(*arguments)


def forms(key):
    """A key of cryptography's, and its public key, as PEM and DER."""
    encodings = s.Encoding.PEM, s.Encoding.DER
    secret = [key.private_bytes(e, s.PrivateFormat.PKCS8, s.NoEncryption()) for e in encodings]
    public = [
        key.public_key().public_bytes(e, s.PublicFormat.SubjectPublicKeyInfo) for e in encodings
    ]
    return [key, *secret, secret[0].decode()], [key.public_key(), *public, public[0].decode()]


def test_keys_as_users_hold_them(make):
    ours, number = make(), 3**150
    key = ours.secret_key(number)
    point, (secrets, publics) = (
        bytes(key.public_key),
        forms(ec.derive_private_key(number, ec.SECP256K1())),
    )
    secrets += [number.to_bytes(32), number.to_bytes(31), f"0x{number:064x}\n", f"{number:062X}"]
    publics += [point, point[1:], bytes([2 + point[-1] % 2]) + point[1:33], f"0x{point.hex()}\n"]
    for secret, public in zip(secrets, publics, strict=True):
        assert ours.decrypt(secret, ours.encrypt(public, b"hi")) == b"hi"
    for curve, cls in (("x25519", x25519.X25519PrivateKey), ("ed25519", ed25519.Ed25519PrivateKey)):
        ours = pickle.loads(pickle.dumps(make(curve=curve)))
        for secret, public in zip(*forms(cls.generate()), strict=True):
            assert ours.decrypt(secret, ours.encrypt(public, b"hi")) == b"hi"


@pytest.mark.parametrize("curve", CURVES)
def test_bad_keys_are_refused(make, curve):
    ours, other = make(curve=curve), forms(ec.generate_private_key(ec.SECP256R1()))
    stranger = make(curve="x25519" if curve == "ed25519" else "ed25519").keygen()
    for secret in (
        b"",
        "",
        bytes(32),
        0,
        -1,
        2**256 - 1,
        "xyz",
        None,
        b"\1" * 30,
        stranger,
        *other[0],
    ):
        with pytest.raises(pfe.Error):
            ours.secret_key(secret)
    small = bytes.fromhex("e0eb7a7c3b41b8ae1656e3faf19fc46ada098deb9c32b1fd866205165f49b800")
    points = [
        b"",
        bytes(32),
        b"\1" + bytes(31),
        b"\2" + bytes(31),
        b"\4" + bytes(64),
        b"\2" + bytes(32),
    ]
    for public in (
        *points,
        *([small] if curve == "x25519" else []),
        ours.keygen(),
        stranger.public_key,
        *other[1],
    ):
        with pytest.raises(pfe.Error):
            ours.encrypt(public, b"")


def test_a_failure_lists_the_options():
    key = pfe.scheme("ecies").keygen()
    data = pfe.scheme("ecies", nonce_length=12).encrypt(key.public_key, b"hello")
    with pytest.raises(pfe.DecryptionError, match=r"other options.*nonce_length=16"):
        pfe.scheme("ecies").decrypt(key, data)
    for options in ({"cipher": "rot13"}, {"nonce_length": 8}, {"compress_hkdf": "no"}):
        with pytest.raises(pfe.InputError):
            pfe.scheme("ecies", **options)


def test_a_ciphertext_that_starts_with_a_point_of_p256_does_not_open():
    ecies = pfe.scheme("ecies")
    foreign = ec.generate_private_key(ec.SECP256R1()).public_key()
    point = foreign.public_bytes(s.Encoding.X962, s.PublicFormat.UncompressedPoint)
    with pytest.raises(pfe.DecryptionError, match="does not start with a valid point"):
        ecies.decrypt(ecies.keygen(), point + bytes(40))


def test_the_command_line(cli):
    Path("plain").write_bytes(message := b"text" * 200_000)
    public = cli("ecies keygen -o key.pfe").out.strip()
    cli(f"ecies encrypt {public} plain -o sealed")
    Path("key.hex").write_text(pfe.load("key.pfe").hex() + "\r\n", encoding="utf-16")
    assert eciespy.decrypt(pfe.load("key.pfe").hex(), Path("sealed").read_bytes()) == message
    cli("ecies decrypt key.hex sealed -o out")
    assert Path("out").read_bytes() == message
    Path("sealed").write_bytes(Path("sealed").read_bytes()[:-1])
    for output in ("out", "-"):
        cli(
            "ecies decrypt key.pfe sealed --force -o",
            output,
            fails="its authentication tag is wrong",
        )
    assert "abcd" not in cli("ecies decrypt abcd sealed -o out", fails="no such key file").err
    cli("ecies decrypt key.hex sealed -o key.hex", fails="also an input")

    cli("ecies keygen -o x.pfe --public x.pub --curve x25519")
    cli("ecies encrypt x.pub - -o sealed --force --cipher xchacha20", stdin=b"hi")
    assert cli("ecies decrypt x.pfe sealed -o - --cipher xchacha20").out == "hi"


def test_other_refusals(cli, monkeypatch):
    ours = pfe.scheme("ecies", cipher="xchacha20")
    key = pickle.loads(pickle.dumps(ours.keygen()))
    Path("key").write_bytes(b"\xff" * 31 + b"\0")
    monkeypatch.setattr(ciphers, "_MOST_GCM_BYTES", 4)
    assert "cipher=xchacha20" in repr(ours)
    assert key.hex() not in repr(key)
    for error, message, call in (
        (
            pfe.DecryptionError,
            "tag",
            lambda: ours.decrypt(key, ours.encrypt(key.public_key, b"") + b"x"),
        ),
        (pfe.InputError, "must be bytes", lambda: ours.encrypt(key.public_key, "text")),
        (pfe.InputError, "64 GiB", lambda: pfe.scheme("ecies").encrypt(key.public_key, b"12345")),
        (pfe.InputError, "both", lambda: ours.encrypt_file(key.public_key, "key", "./key")),
        (pfe.FormatError, "PEM", lambda: ours.public_key("-----BEGIN nonsense")),
        (pfe.FormatError, "valid key", lambda: pfe.loads(rewrite(key, lambda _: bytes(32)))),
        (
            pfe.FormatError,
            "refused",
            lambda: ours._curve.shared(bytes(32), b"", bytes(key.public_key)),
        ),
    ):
        with pytest.raises(error, match=message):
            call()
    cli("ecies decrypt key - -o out", fails="below the group's order")


def test_a_draw_that_is_no_secret_is_drawn_again(monkeypatch):
    rng = pfe.SeededRng(b"")
    monkeypatch.setattr(rng, "read", io.BytesIO(b"\xff" * 32 + b"\1" * 32).read)
    assert bytes(pfe.scheme("ecies").keygen(rng=rng)) == b"\1" * 32


def changed(**names):
    """coincurve's private module, with other values for these names."""
    return SimpleNamespace(**{"ffi": private.ffi, "lib": private.lib} | names)


@pytest.mark.parametrize(
    "module",
    [
        None,
        SimpleNamespace(),
        changed(lib=SimpleNamespace()),
        changed(lib=SimpleNamespace(secp256k1_ecdh=private.lib.secp256k1_context_create)),
        changed(ffi=mock.Mock(**{"callback.side_effect": MemoryError})),
        changed(ffi=mock.Mock(wraps=private.ffi, NULL=private.ffi.NULL, memmove=lambda *_: None)),
    ],
    ids=["moved", "emptied", "no ecdh", "other arguments", "no callbacks", "wrong point"],
)
def test_a_changed_coincurve_is_never_passed_over_in_silence(monkeypatch, module):
    secret = pfe.scheme("ecies").keygen()
    data = eciespy.encrypt(secret.public_key.hex(), b"hello")
    monkeypatch.setitem(sys.modules, "coincurve._libsecp256k1", module)
    with pytest.raises(pfe.PluginError, match="needs coincurve, which cannot be used"):
        pfe.scheme("ecies").decrypt(secret, data)
    assert pfe.scheme("ecies", arithmetic="python").decrypt(secret, data) == b"hello"


def test_a_change_that_shows_only_in_use_is_found_at_once(monkeypatch):
    monkeypatch.setattr("coincurve.PublicKey", mock.Mock(return_value=SimpleNamespace(format=dict)))
    ecies = pfe.scheme("ecies")
    with pytest.raises(pfe.PluginError, match="AttributeError"):
        ecies.encrypt(ecies.keygen().public_key, b"")


@pytest.fixture
def no_coincurve(monkeypatch):
    monkeypatch.setitem(sys.modules, "coincurve", None)


@pytest.mark.usefixtures("no_coincurve")
def test_pythons_integers_are_used_only_when_named(monkeypatch):
    ecies, named = pfe.scheme("ecies"), pfe.scheme("ecies", arithmetic="python")
    secret = named.keygen()
    data = pickle.loads(pickle.dumps(named)).encrypt(secret.public_key, b"hello")
    way_on = r"pfe-framework\[ecies\].*arithmetic='python'"
    with pytest.raises(pfe.PluginError, match=way_on):
        ecies.encrypt(secret.public_key, b"hello")
    with pytest.raises(pfe.PluginError, match=way_on):
        ecies.decrypt(secret, data)
    monkeypatch.setenv("PFE_ECIES_ARITHMETIC", "python")
    assert pfe.scheme("ecies").decrypt(secret, data) == b"hello"


@pytest.mark.usefixtures("no_coincurve")
def test_the_commands_name_the_arithmetic_too(cli):
    cli("ecies keygen -o secret.pfe --public public.pfe")
    cli("ecies encrypt public.pfe - -o sealed", stdin=b"hello", fails="--arithmetic python")
    cli("ecies encrypt public.pfe - -o sealed --arithmetic python", stdin=b"hello")
    cli("ecies decrypt secret.pfe sealed -o - --arithmetic slow", fails="native or python")
    assert cli("ecies decrypt secret.pfe sealed -o - --arithmetic python").out == "hello"


@pytest.mark.usefixtures("no_coincurve")
def test_keys_on_other_curves_need_no_coincurve():
    ecies, secret = pfe.scheme("ecies"), pfe.scheme("ecies", curve="x25519").keygen()
    assert ecies.decrypt(secret, ecies.encrypt(secret.public_key, b"hello")) == b"hello"


@pytest.mark.usefixtures("no_coincurve")
def test_conformance_skips_secp256k1_without_coincurve():
    with pytest.raises(pytest.skip.Exception, match="needs coincurve"):
        conformance.skip_without_arithmetic(pfe.scheme("ecies"))
