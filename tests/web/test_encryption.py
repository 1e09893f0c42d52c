"""What a browser encrypts is what Python would, and Python opens it."""

import io
import json

import numpy as np
import pytest

import pfe_framework as pfe
from pfe_conformance.subject import CASES
from pfe_framework.plugin import Reader, Writer
from pfe_schemes.surveys.page import page_data
from surveys.page_surveys import survey_of

ENCRYPT = """([key, rows, options, draws]) => {
    const { hexToBytes, bytesToHex, replay } = harness;
    if (draws) options.insecureRandom = replay(draws);
    try {
        return bytesToHex(als.encrypt(als.readPublicKey(hexToBytes(key)), rows, options));
    } catch (error) {
        return { error: error.message };
    }
}"""
ALS_CASES = {case["curve"]: case for case in CASES if case["scheme"] == "als"}
als = pfe.scheme("als")
MASTER = als.setup(2, columns=["âge", "dose"])
PUBLIC = pfe.dumps(MASTER.public_key)


def encrypt(harness, key, rows, draws=b"", **options):
    """Returns the file, or else the text of the error."""
    made = harness.evaluate(ENCRYPT, [key.hex(), rows, options, draws.hex()])
    return made["error"] if isinstance(made, dict) else bytes.fromhex(made)


@pytest.mark.parametrize("curve", ["bls12-381", "bn254"])
def test_the_module_gives_the_known_answers_of_als(harness, curve):
    case, scheme = ALS_CASES[curve], pfe.scheme("als", curve=curve)
    rng = pfe.SeededRng(case["seed"].encode())
    master = scheme.setup(case["n"], rng=rng)
    key = scheme.keygen(master, case["y"], rng=rng)
    rows = pfe.loads(encrypt(harness, pfe.dumps(master.public_key), [case["x"]], rng.read(48)))
    assert [point.hex() for point in rows.elements()["g1"]] == case["ciphertext"]["g1"]
    assert scheme.decrypt(key, rows).tolist() == [case["result"]]


@pytest.mark.parametrize(
    ("rows", "options"),
    [
        ([[0, 0], [-1, 2**53 - 1], [3, 4], [5, 6]], {}),
        ([[0.25, 0.75], [-0.25, -0.75], [1.3, 0]], {"scale": 2}),
        ([[1, 2], [3, 4]], {"ids": ["e\u0301", "名"]}),
        ([[1, 2]] * 11, {"ids": [letter * 100_000 for letter in "abcdefghijk"]}),
    ],
    ids=["integers", "a scale", "ids", "several segments"],
)
def test_the_same_draws_give_the_same_file_as_python(harness, rows, options):
    theirs = encrypt(harness, PUBLIC, rows, pfe.SeededRng(b"").read(48 * len(rows)), **options)
    assert theirs == pfe.dumps(
        als.encrypt(MASTER.public_key, rows, **options, rng=pfe.SeededRng(b""))
    )


def test_each_row_gets_new_randomness(harness):
    batches = [pfe.loads(encrypt(harness, PUBLIC, [[1, 2]] * 2)) for _ in range(2)]
    assert len({point for batch in batches for point in batch.elements()["g1"]}) == 16
    assert als.decrypt(als.keygen(MASTER, [3, 4]), batches[0]).tolist() == [11, 11]


def with_point(point):
    """The public key with another last point, and sound checksums."""
    key, file = MASTER.public_key, io.BytesIO()
    header = Reader(io.BytesIO(PUBLIC)).header
    writer = Writer(file, {name: header.raw(name) for name in header})
    writer.write(b"".join(key.elements()["g1"][:-1]) + point)
    writer.finish(1)
    return file.getvalue()


REFUSALS = {
    "a fraction": (PUBLIC, [[1, 0.5]], {}, "rows[0][1] is a fraction"),
    "text": (PUBLIC, [[1, "2"]], {}, "not a finite number"),
    "a null": (PUBLIC, [[1, None]], {}, "not a finite number"),
    "lost digits": (PUBLIC, [[1, 1e17]], {}, "too large"),
    "a short row": (PUBLIC, [[1]], {}, "a list of 2 numbers"),
    "one bare row": (PUBLIC, [1, 2], {}, "a list of 2 numbers"),
    "too few ids": (PUBLIC, [[1, 2]], {"ids": []}, "one text for each row"),
    "a scale of 0": (PUBLIC, [[1, 2]], {"scale": 0}, "above 0"),
    "a row that vanishes": (PUBLIC, [[0.01, 0]], {"scale": 10}, "to zero"),
    "a master key": (pfe.dumps(MASTER), [], {}, "a master-key of als, not"),
    "another file": (b"hello", [], {}, "not a pfe file"),
    "a key that is cut short": (PUBLIC[:-45], [], {}, "damaged"),
    "a changed key": (PUBLIC.replace(b"dose", b"rose"), [], {}, "damaged"),
    "the identity": (with_point(b"\xc0" + bytes(47)), [], {}, "not valid"),
    "a point outside the subgroup": (with_point(b"\x80" + bytes(46) + b"\4"), [], {}, "not valid"),
}


@pytest.mark.parametrize("name", REFUSALS)
def test_the_module_refuses(harness, name):
    key, rows, options, message = REFUSALS[name]
    assert message in encrypt(harness, key, rows, **options)


@pytest.mark.parametrize("n", [1, 8, 100], ids=["a row a cell", "a short last row", "one row"])
def test_the_same_draws_give_the_same_answer_as_python(harness, n):
    survey, name = survey_of(n=n), "Dünen & Söhne"
    cells = survey.questions.cells(np.array([0, 0, 4]), np.array([[0, 0], [9900, 60], [7, 0]]))
    given = [page_data(survey), name, cells.tolist(), pfe.SeededRng(b"").read(48 * 99).hex()]
    theirs = harness.evaluate("(given) => harness.answer(...given)", json.loads(json.dumps(given)))
    ours = survey._encrypt(cells, name, pfe.SeededRng(b""))
    assert theirs == {"file": pfe.dumps(ours).hex(), "receipt": ours.receipt}


ECIES = """([options, action, key, data]) => {
    const { eciesjs, hexToBytes, bytesToHex } = harness;
    Object.assign(eciesjs.ECIES_CONFIG, options);
    return bytesToHex(eciesjs[action](hexToBytes(key), hexToBytes(data)));
}"""


@pytest.mark.parametrize("compress", [False, True], ids=["whole", "compressed"])
@pytest.mark.parametrize("cipher", ["aes-256-gcm", "xchacha20"])
@pytest.mark.parametrize("curve", ["secp256k1", "x25519", "ed25519"])
@pytest.mark.parametrize("message", [b"", "Sales are up ↑".encode() * 99], ids=["empty", "text"])
def test_ecies_goes_both_ways_with_eciesjs(harness, curve, cipher, compress, message):
    ecies = pfe.scheme(
        "ecies", curve=curve, cipher=cipher, compress_ephemeral=compress, compress_hkdf=compress
    )
    options = {
        "ellipticCurve": curve,
        "symmetricAlgorithm": cipher,
        "isEphemeralKeyCompressed": compress,
        "isHkdfKeyCompressed": compress,
    }
    raw = pfe.SeededRng(b"key").read(32)
    secret = ecies.secret_key(raw)
    ours = ecies.encrypt(secret.public_key, message)
    assert harness.evaluate(ECIES, [options, "decrypt", raw.hex(), ours.hex()]) == message.hex()
    theirs = harness.evaluate(ECIES, [options, "encrypt", secret.public_key.hex(), message.hex()])
    assert ecies.decrypt(secret, bytes.fromhex(theirs)) == message
