"""Both ways with the real tlock-js, offline. `nox -s tlock` installs it, and runs these."""

import base64
import hashlib
import itertools
import json
import os
import subprocess
from pathlib import Path

import pytest

import pfe_framework as pfe
from pfe_schemes.timelock.conformance import MESSAGE, ROUND, SIGNATURE, known_file

MODULES = os.environ.get("PFE_TLOCK_JS")
pytestmark = pytest.mark.skipif(
    not MODULES, reason="PFE_TLOCK_JS must name a node_modules with tlock-js"
)
timelock = pfe.scheme("timelock")
RANDOMNESS = hashlib.sha256(bytes.fromhex(SIGNATURE)).hexdigest()
BEACON = {"round": ROUND, "signature": SIGNATURE, "randomness": RANDOMNESS}
# At 30 bytes, the armour's last line is full.
SIZES = 0, 1, 30, 2**16 - 1, 2**16, 2**16 + 1, 3 * 2**16, 5 * 2**16 + 7
MESSAGES = [pfe.SeededRng(b"message").read(size) for size in SIZES]


def tlock_js(*jobs):
    """For each job, its bytes, or else the text of its error."""
    encoded = [{k: base64.b64encode(v).decode() for k, v in job.items()} for job in jobs]
    done = subprocess.run(
        ["node", Path(__file__).with_name("offline.js")],
        input=json.dumps([job | {"beacon": BEACON} for job in encoded]),
        env=os.environ | {"NODE_PATH": MODULES},
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    )
    return [one.get("error") or base64.b64decode(one["data"]) for one in json.loads(done.stdout)]


@pytest.mark.parametrize("flags", ["", "--armor"])
def test_it_opens_our_files(cli, flags):
    files = []
    for message in MESSAGES:
        cli(
            f"timelock encrypt - -o locked.age --force --round {ROUND} --allow-past {flags}",
            stdin=message,
        )
        files.append(Path("locked.age").read_bytes())
    assert tlock_js(*({"file": file} for file in files)) == MESSAGES


def test_we_open_its_files(cli):
    Path("round.json").write_text(json.dumps(BEACON))
    files = tlock_js(*({"message": message} for message in MESSAGES))
    for message, file in zip(MESSAGES, files, strict=True):
        notes = cli("timelock decrypt - -o opened --force --beacon round.json -q", stdin=file).err
        assert Path("opened").read_bytes() == message
        assert ("has no body" in notes) == (not message)


def counter(seed):
    """The i that gives r, for the file key and σ that this seed gives."""
    key, sigma = map(pfe.SeededRng(seed).read, (16, 16))
    s = hashlib.sha256(b"IBE-H3" + sigma + key).digest()
    for i in itertools.count(1):
        first, *rest = hashlib.sha256(i.to_bytes(2, "little") + s).digest()
        if int.from_bytes([first >> 1, *rest]) < timelock.group.curve.order:
            return i
    raise AssertionError


@pytest.mark.parametrize("i", [1, 2, 3])
def test_the_same_draws_give_the_same_file_at_any_hash_counter(i):
    seed = next(s for n in itertools.count() if counter(s := n.to_bytes(4)) == i)
    message, draws = MESSAGES[-1], pfe.SeededRng(seed).read(48)
    ours = timelock.encrypt(
        message, round=ROUND, allow_past=True, armor=True, rng=pfe.SeededRng(seed)
    )
    theirs, opened = tlock_js({"message": message, "draws": draws}, {"file": ours})
    assert theirs == ours
    assert opened == timelock.decrypt(BEACON, theirs) == message


def test_it_opens_the_conformance_suites_known_answer():
    assert tlock_js({"file": known_file(timelock)}) == [MESSAGE]


def test_a_changed_byte_gives_neither_of_us_any_plaintext():
    (theirs,) = tlock_js({"message": MESSAGES[-1]})
    binary = base64.b64decode(b"".join(theirs.splitlines()[1:-1]))
    assert timelock.decrypt(BEACON, binary) == MESSAGES[-1]
    places = 150, 250, 290, 330, 2**16, len(binary) - 1  # U, W, the MAC, the nonce and two chunks
    changed = [binary[:i] + bytes([binary[i] ^ 1]) + binary[i + 1 :] for i in places]
    for data, result in zip(changed, tlock_js(*({"file": data} for data in changed)), strict=True):
        assert isinstance(result, str)
        with pytest.raises((pfe.DecryptionError, pfe.FormatError)):
            timelock.decrypt(BEACON, data)
