"""The bytes of drand's format, against the age specification. tests/tlock has tlock-js itself."""

import base64
import hmac
import io
import textwrap
from pathlib import Path

import pytest
from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from test_public_vectors import on

import pfe_framework as pfe
from pfe_schemes.timelock import age, armor, ibe
from pfe_schemes.timelock.conformance import ROUND, SIGNATURE
from pfe_schemes.witness.quicknet import CHAIN_HASH, Round

timelock = pfe.scheme("timelock", backend="blst")
KEY, SIGMA, NONCE = map(pfe.SeededRng(b"format").read, (16, 16, 16))
FULL = bytes(2**16)
BEGIN, END = "-----BEGIN AGE ENCRYPTED FILE-----", "-----END AGE ENCRYPTED FILE-----"
TESTNET = "7672797f548f3f4748ac4bf3352fc6c6b6468c9ad40ad456a397545c6e2df5bf"

# These write the container a second time, straight from the specification, and allow any fault.


def bare(data):
    return base64.b64encode(data).decode().rstrip("=")


def stanza(arguments, body):
    lines = textwrap.wrap(bare(body), 64) + [""] * (len(body) % 48 == 0)
    return f"-> {arguments}\n" + "".join(f"{line}\n" for line in lines)


def lock(number=ROUND, chain=CHAIN_HASH, body=None):
    body = ibe.wrap(timelock.group, Round(number), KEY, SIGMA) if body is None else body
    return stanza(f"tlock {number} {chain}", body)


LOCK = lock()


def build(stanzas=LOCK, chunks=((b"will", 1),), version="v1", mac=bare):
    header = f"age-encryption.org/{version}\n{stanzas}---".encode()
    tag = hmac.digest(HKDF(SHA256(), 32, b"", b"header").derive(KEY), header, "sha256")
    cipher = ChaCha20Poly1305(HKDF(SHA256(), 32, NONCE, b"payload").derive(KEY))
    sealed = (
        cipher.encrypt(i.to_bytes(11) + bytes([flag]), chunk, None)
        for i, (chunk, flag) in enumerate(chunks)
    )
    return header + f" {mac(tag)}\n".encode() + NONCE + b"".join(sealed)


def armoured(data, width=64):
    text = base64.b64encode(data).decode()
    return "\n".join([BEGIN, *(text[i : i + width] for i in range(0, len(text), width)), END, ""])


def refused(data, words=None, error=pfe.Error):
    data, out = data.encode() if isinstance(data, str) else data, io.BytesIO()
    with pytest.raises(error, match=words):
        timelock.decrypt_file(SIGNATURE, io.BytesIO(data), out)
    assert not out.getvalue()


@on("bls12-381")
def test_a_file_that_tle_wrote(G, vectors):
    known = vectors("tlock.json")
    binary = base64.b64decode("".join(known["file"].splitlines()[1:-1]))
    for data in (known["file"], binary):
        assert pfe.scheme("timelock", G).decrypt(known, data).decode() == known["plaintext"]
        assert timelock.round_of(data).number == known["round"]


@pytest.mark.parametrize(
    "chunks",
    [[(b"", 1)], [(FULL, 1)], [(FULL, 0), (FULL, 0), (b"x", 1)], [(FULL, 0), (FULL, 1)]]
    + [[(bytes(size), 1)] for size in range(1, 49)],
    ids=lambda chunks: "+".join(str(len(chunk)) for chunk, _ in chunks),
)
def test_we_write_and_read_just_what_the_specification_says(chunks):
    message, expected = b"".join(chunk for chunk, _ in chunks), build(chunks=chunks)
    for as_text, data in ((False, expected), (True, armoured(expected).encode())):
        rng = pfe.SeededRng(b"format")
        assert (
            timelock.encrypt(message, round=ROUND, allow_past=True, armor=as_text, rng=rng) == data
        )
        assert timelock.decrypt(SIGNATURE, data) == message


@pytest.mark.parametrize("size", [0, 47, 48, 96])
def test_a_stanzas_last_line_is_short(size):
    written = age.header(KEY, age.Stanza(("a", "b"), bytes(size)))
    assert build(stanza("a b", bytes(size))).startswith(written)


def test_other_stanzas_are_passed_over(cli):
    others = stanza("X25519 abc", bytes(32)), stanza("!-grease --- ~", b""), stanza("x", bytes(96))
    data = build(others[0] + lock(500) + lock(9, TESTNET, bytes(80)) + LOCK + "".join(others[1:]))
    assert timelock.decrypt(SIGNATURE, data) == b"will"
    assert timelock.round_of(data).number == ROUND
    shown = cli("inspect -", stdin=data).out
    for words in ("public/123\n", "public/500\n", "round 9 of another", "!-grease, X25519, x\n"):
        assert words in shown


@pytest.mark.parametrize(
    ("stanzas", "words"),
    [
        (lock(9, TESTNET, bytes(80)), f"chain, {TESTNET} (a testnet), whose signatures are on G2"),
        (lock(ROUND, "ab" * 32), f"round 123 of another drand chain, {'ab' * 32};"),
        (stanza("scrypt c2FsdA 18", bytes(32)), "no timelock"),
    ],
    ids=["G2", "unknown", "passphrase"],
)
def test_a_file_for_something_else_is_called_that(cli, stanzas, words):
    Path("file").write_bytes(build(stanzas))
    cli("timelock decrypt file -o out --signature", SIGNATURE, fails=words)
    assert words in (shown := cli("inspect file").out)
    assert "https" not in shown


def uncanonical(text):
    """The same bytes, with one of the last character's spare bits set."""
    return text[:-1] + chr(ord(text[-1]) + 1)


FAULTS = {
    "version 2": (build(version="v2"), "another version"),
    "line ends": (build().replace(b"\n", b"\r\n"), "line ends have been changed"),
    "no stanza": (build(""), "must have a stanza"),
    "no arguments": (build("->\n\n" + LOCK), "neither a stanza's"),
    "an empty argument": (build("-> a  b\n\n" + LOCK), "neither a stanza's"),
    "a last space": (build("-> a \n\n" + LOCK), "neither a stanza's"),
    "not ASCII": (build("-> é\n\n" + LOCK), "neither a stanza's"),
    "no body": (build("-> a\n" + LOCK), "over 64"),
    "no short line": (build(LOCK + f"-> a\n{'A' * 64}\n"), "not canonical"),
    "two short lines": (build("-> a\nAAAA\nAAAA\n" + LOCK), "neither a stanza's"),
    "a long line": (build(f"-> a\n{'A' * 68}\n" + LOCK), "over 64"),
    "padding": (build(LOCK[:-1] + "=\n"), "not canonical"),
    "spare bits": (build(uncanonical(LOCK[:-1]) + "\n"), "not canonical"),
    "one character": (build("-> a\nA\n" + LOCK), "not canonical"),
    "MAC with padding": (build(mac=lambda tag: bare(tag) + "="), "not canonical"),
    "MAC with spare bits": (build(mac=lambda tag: uncanonical(bare(tag))), "not canonical"),
    "MAC after two spaces": (build(mac=lambda tag: " " + bare(tag)), "not canonical"),
    "a short MAC": (build(mac=lambda tag: bare(tag[:16])), "MAC of 32"),
    "a wrong MAC": (build(mac=lambda tag: bare(tag[::-1])), "header has been changed"),
    "many stanzas": (build("-> a\n\n" * 1024 + LOCK), "over 1,024 stanzas"),
    "an endless line": (build(f"-> {'a' * (2 << 20)}\n\n" + LOCK), "over 2 MiB"),
    "an endless body": (build("-> a\n" + f"{'A' * 64}\n" * 33_000 + "\n" + LOCK), "over 2 MiB"),
    "no chain": (build(stanza("tlock 123", bytes(128))), "a round and a chain"),
    "no number": (build(LOCK.replace("123", "+123", 1)), "a round and a chain"),
    "round 0": (build(lock(0, body=bytes(128))), "never be due"),
    "a distant round": (build(lock(2**64 - 1, body=bytes(128))), "never be due"),
    "a short lock": (build(lock(body=bytes(127))), "wrong length"),
    "U is zero": (build(lock(body=b"\xc0" + bytes(127))), "identity"),
    "another round's lock": (build(lock(124).replace("124", "123", 1)), "beacon is right, but"),
    "no chunk": (build(chunks=[]), "cut short"),
    "no last chunk": (build(chunks=[(FULL, 0)]), "changed, or cut short"),
    "a short chunk that is not last": (build(chunks=[(b"a", 0), (b"b", 1)]), "changed"),
    "two last chunks": (build(chunks=[(FULL, 1), (b"b", 1)]), "changed"),
    "an empty last chunk": (build(chunks=[(FULL, 0), (b"", 1)]), "damaged at its end"),
    "more after the end": (build(chunks=[(FULL, 1)]) + bytes(20), "changed"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_what_the_specification_forbids(fault):
    refused(*FAULTS[fault])


def test_any_changed_byte_or_cut_gives_no_plaintext():
    for data in (build(), armoured(build()).encode()):
        for i in range(len(data)):
            for bit in (1, 32):
                refused(data[:i] + bytes([data[i] ^ bit]) + data[i + 1 :])
        for i in range(len(data.removesuffix(b"-\n")) + data.endswith(b"-\n")):
            refused(data[:i])


def test_nor_does_a_late_change_on_standard_output(cli):
    data = build(chunks=[(b"a" * 2**16, 0), (b"b" * 2**16, 0), (b"c", 1)])
    size, start = 2**16 + 16, len(build(chunks=[]))
    first, second, last = (data[start + i * size :][:size] for i in range(3))
    for body in (first + second, second + first + last, first + last, first + second + last[::-1]):
        for given in (data[:start] + body, armoured(data[:start] + body).encode()):
            cli("timelock decrypt - -o - --signature", SIGNATURE, stdin=given, fails="changed")
    cli("inspect -", stdin=data[:-5], fails="standard input: the file is cut short")


def test_the_empty_message_of_tlock_js_has_no_chunk():
    with pytest.warns(UserWarning, match="has no body") as caught:
        assert timelock.decrypt(SIGNATURE, armoured(build(chunks=[]))) == b""
    assert caught[0].filename == __file__


@pytest.mark.parametrize("step", [1, 63, 64, 65, 66, 130, 1 << 17])
def test_armour_wherever_a_read_ends(step, monkeypatch):
    monkeypatch.setattr(armor, "_READ_AT_ONCE", step)
    for size in (4, 30):  # so that the last line is short, or full
        good = armoured(data := build(chunks=[(bytes(size), 1)]))
        assert (len(data) % 48 == 0) == (size == 30)
        forms = [good, good.replace("\n", "\r\n"), good.strip(), f"\n \r\n\t{good} \n\n"]
        for text in (*forms, "\ufeff" + good):
            assert timelock.decrypt(SIGNATURE, text) == bytes(size)
        lines = good.splitlines()
        for text in (
            armoured(data, 60),
            armoured(data, 76),
            good.replace(END, "\n" + END),
            good.replace("\n" + END, END),
            good.replace(END, END.lower()),
            good.replace(BEGIN, BEGIN + " "),
            good.replace(BEGIN, BEGIN + "\nComment: mine\n"),
            good.replace("\n", "\r"),
            good.replace(lines[2], lines[2] + " "),
            "\n".join(lines[:-1]) + "\n",
            armoured(data[:50]).replace(END + "\n", "") + armoured(data[50:]).partition("\n")[2],
        ):
            refused(text, "armour is damaged", pfe.FormatError)
        for text in (good + "x", good + good, good + " " * 2000):
            refused(text, "something follows its END line", pfe.FormatError)
    padded = armoured(build(chunks=[(bytes(5), 1)]))
    before, mark, rest = padded.partition("=")
    refused(before + rest.lstrip("="), "armour is damaged")
    refused(uncanonical(before) + mark + rest, "armour is damaged")
