"""What `pfe inspect` shows of the files of swe."""

import re
from dataclasses import replace

import pytest

import pfe_framework as pfe
from pfe_schemes.witness.quicknet import PUBLIC_KEY, Round

swe = pfe.scheme("swe", backend="blst")
SIGNERS = [swe.keygen() for _ in range(23)]
KEYS = [signer.public_key for signer in SIGNERS]


def lock(keys=KEYS[:2], message=b"bid", **options):
    return swe.encrypt(keys, message, **{"tag": b"T", "threshold": 1} | options)


@pytest.fixture
def rows(cli):
    def inspect(obj, **options):
        pfe.save(obj, "file.pfe", **options)
        lines = cli("inspect file.pfe").out.splitlines()
        return [tuple(re.split("  +", line, maxsplit=1)) for line in lines]

    return inspect


def test_a_ciphertext_shows_its_whole_keys(rows):
    shown = dict(rows(lock()))
    assert [shown["key 0"], shown["key 1"]] == [bytes(key).hex() for key in KEYS[:2]]


def test_a_ciphertext_says_whether_it_has_a_proof(rows):
    assert ("proof", "yes; pfe swe verify checks it") in rows(lock())
    assert ("proof", "no") in rows(replace(lock(), _proof=None))


TAGS = {
    "text": ("größe 900".encode(), ("tag", "größe 900")),
    "an escape": (b"\x1b[2J", ("tag, in hex", "1b5b324a")),
    "a new line": (b"a\nb", ("tag, in hex", "610a62")),
    "a change of direction": ("a\u202eb".encode(), ("tag, in hex", "61e280ae62")),
    "not UTF-8": (b"\xff", ("tag, in hex", "ff")),
    "a space at the end": (b"a ", ("tag, in hex", "6120")),
    "empty": (b"", ("tag, in hex", "(empty)")),
    "long": (b"a" * 5000, ("tag", "a" * 200 + "... (5,000 bytes in all)")),
}


@pytest.mark.parametrize(("tag", "row"), TAGS.values(), ids=TAGS)
def test_a_tag_is_shown_as_text_only_if_it_is_plain(rows, tag, row):
    assert row in rows(lock(tag=tag))


@pytest.mark.parametrize(
    "tag", ["block 900\u034f", "bl\u043eck 900"], ids=["an invisible mark", "a Cyrillic letter"]
)
def test_a_tag_that_looks_like_another_is_shown_in_hex_too(rows, tag):
    assert ("tag, in hex", tag.encode().hex()) in rows(lock(tag=tag.encode()))


@pytest.mark.parametrize(
    ("key", "tag"), [(KEYS[0], Round(900)._tag), (PUBLIC_KEY, Round(1)._tag)], ids=["key", "tag"]
)
def test_a_label_that_names_a_round_falsely_gets_no_beacon(rows, key, tag):
    shown = dict(rows(lock([key], tag=tag, label=str(Round(900)))))
    assert "not locked to that round" in shown["beacon"]


def test_long_lists_are_cut_short(rows):
    tags = [b"%d" % (i % 22) for i in range(30)]
    shown = rows(lock(KEYS, bytes(30), tag=tags, chunk_bits=8))
    assert [value for name, value in shown if name == "tag"] == [str(i) for i in range(20)]
    assert ("tags", "and 2 more; pfe.load(FILE).tag has them all") in shown
    assert sum(name.startswith("key ") for name, _ in shown) == 20
    assert ("keys", "and 3 more; pfe.load(FILE).keys has them all") in shown


def test_a_public_key_and_a_signature_show_the_key_to_compare(rows):
    key = "key", bytes(KEYS[0]).hex()
    assert key in rows(KEYS[0])
    assert {key, ("tag", "T")} <= {*rows(swe.sign(SIGNERS[0], b"T"))}


def test_a_secret_key_shows_nothing_of_its_body(rows):
    names = [name for name, _ in rows(SIGNERS[0])]
    assert names == ["kind", "scheme", "curve", "count", "passphrase", "format"]
