"""The file format."""

import hashlib

import numpy as np
import pytest

import pfe_framework as pfe
from forging import rewrite
from pfe_framework._core.storage import header, segments


def split_segments(data):
    parts, start = [], 10
    while start < len(data):
        end = start + 5 + int.from_bytes(data[start + 1 : start + 5]) + 32
        parts.append(data[start:end])
        start = end
    return data[:10], parts


def test_a_reader_can_be_written_from_the_manual(opt):
    batch = opt.encrypt(opt.setup(2), [[1, 2], [3, 4]], scale=10, ids=["a", "bc"])
    start, parts = split_segments(pfe.dumps(batch))
    assert start == b"\x89PFE\r\n\x1a\n\x00\x01"
    checksum = hashlib.sha256(start).digest()
    for segment in parts:
        checksum = hashlib.sha256(checksum + segment[:-32]).digest()
        assert segment[-32:] == checksum
    (_, fields), (_, body), (_, end) = named = [(b[:1], b[5:-32]) for b in parts]
    assert [kind for kind, _ in named] == [b"H", b"B", b"E"]
    assert b"\0\0\0\x06scheme\0\0\0\x03opt" in fields
    first, second = (b"".join(item.elements()["g1"]) for item in batch)
    assert body == b"\0\0\0\x01a" + first + b"\0\0\0\x02bc" + second
    assert end == (2).to_bytes(8)


def test_moved_repeated_and_missing_segments_are_caught(sgp):
    forms = np.random.default_rng(0).integers(-9, 9, (3, 300, 300))
    keys = sgp.keygen(sgp.setup(300), forms)
    start, parts = split_segments(data := pfe.dumps(keys))
    assert pfe.loads(data) == keys
    h, a, b, c, e = parts
    for order in ((h, b, a, c, e), (h, a, c, e), (h, a, a, c, e), (h, a, b, c, e, e), (a, b, c, e)):
        with pytest.raises(pfe.FormatError):
            pfe.loads(start + b"".join(order))


@pytest.mark.parametrize(
    ("changes", "error", "message"),
    [
        ({"revision": 2}, pfe.FormatError, "revision 2"),
        ({"future": b"x"}, pfe.FormatError, "upgrade"),
        ({"curve": "other"}, pfe.FormatError, "curve"),
        ({"scheme": "other"}, pfe.PluginError, "no scheme"),
        ({"kind": "public-key"}, pfe.FormatError, "kind"),
        ({"setup": b"short"}, pfe.FormatError, "setup"),
        ({"scale": -1.0}, pfe.FormatError, "scale"),
        ({"columns": ["one"]}, pfe.FormatError, "column"),
        ({"n": 0}, pfe.FormatError, "zero"),
        ({"n": 2**20}, pfe.FormatError, "less than"),
        ({"n": 2**60}, pfe.InputError, "at most"),
        ({"n": 5000, "scheme": "kim"}, pfe.InputError, "use opt"),
        ({"n": 5000, "scheme": "sgp"}, pfe.InputError, "LowRank"),
        ({"rank": 2**40, "scheme": "sgp"}, pfe.InputError, "low-rank"),
        ({"count": 2}, pfe.FormatError, "not a batch"),
        ({"count": 2**50, "batch": b""}, pfe.FormatError, "less than"),
        ({"ids": b""}, pfe.FormatError, "less than"),
        ({"change": lambda body: body + b"x"}, pfe.FormatError, "more than"),
        ({"change": lambda body: body[:-1]}, pfe.FormatError, "less than"),
        ({"change": lambda body: body[:-1] + bytes([body[-1] ^ 1])}, pfe.FormatError, "not valid"),
    ],
)
def test_valid_checksums_are_not_enough(opt, changes, error, message):
    with pytest.raises(error, match=message):
        pfe.loads(rewrite(opt.keygen(opt.setup(2), [1, 2]), **changes))


def test_a_later_version_may_add_fields_that_are_safe_to_skip(opt):
    key = opt.keygen(opt.setup(1), [1])
    assert pfe.loads(rewrite(key, **{"comment?": "later"})) == key
    with pytest.raises(pfe.FormatError, match="version 2"):
        pfe.loads(pfe.dumps(key).replace(b"\n\x00\x01", b"\n\x00\x02", 1))


def test_a_master_key_must_match_its_setup(opt):
    with pytest.raises(pfe.FormatError, match="seed"):
        pfe.loads(rewrite(opt.setup(1), lambda body: bytes(32)))


@pytest.mark.parametrize("name", ["bjk", "kim", "tao"])
def test_a_base_that_is_the_identity_is_refused(name):
    scheme = pfe.scheme(name, backend="blst")
    master, G = scheme.setup(2), scheme.group
    key = scheme.keygen(master, [1, 2])
    blank = b"".join(G.encode(G.lift(k, G.zeros(len(some)))) for k, some in key.elements().items())
    with pytest.raises(pfe.FormatError, match="identity"):
        scheme.decrypt(pfe.loads(rewrite(key, lambda _: blank)), scheme.encrypt(master, [3, 4]))


def test_passphrases(opt):
    master = opt.setup(2)
    data = pfe.dumps(master, passphrase="caf\u00e9")
    assert master._seed in pfe.dumps(master)
    assert master._seed not in data
    assert pfe.loads(data, passphrase="cafe\u0301") == master
    for passphrase in (None, "wrong"):
        with pytest.raises(pfe.DecryptionError, match="passphrase"):
            pfe.loads(data, passphrase=passphrase)
    with pytest.raises(pfe.InputError, match="empty"):
        pfe.dumps(master, passphrase="")


def test_headers_are_bounded_and_well_formed(opt, monkeypatch):
    key = opt.keygen(opt.setup(1), [1], columns=["a" * 500])
    data = pfe.dumps(key)
    for raw, message in (
        (header.pack_header({"b": 1}) + header.pack_header({"a": 1}), "out of order"),
        (b"\0\0\0\5ab", "cut short"),
        (b"\0\0\0\1\xff\0\0\0\0", "UTF-8"),
    ):
        with pytest.raises(pfe.FormatError, match=message):
            header.Header(raw)
    for module in (header, segments):
        monkeypatch.setattr(module, "MAX_HEADER_BYTES", 400)
    with pytest.raises(pfe.InputError, match="shorter column names"):
        pfe.dumps(key)
    with pytest.raises(pfe.FormatError, match="header is over"):
        pfe.loads(data)


def test_other_objects_are_held_to_their_layout(opt):
    master, rows = opt.setup(1), opt.encrypt(opt.setup(1), [[1]])
    for data, message in (
        (rewrite(master, count=2), "1 items, not 2"),
        (rewrite(rows, lambda body: body + bytes(2**20), count=0), "more than"),
    ):
        with pytest.raises(pfe.FormatError, match=message):
            pfe.loads(data)
