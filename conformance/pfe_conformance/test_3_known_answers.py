"""Bit for bit: against a separate implementation, and among the backends.

A scheme that drops or reuses a random value still decrypts. Only these can tell.
known_answers.md says where the answers come from.
"""

from typing import Any

import pfe_framework as pfe

from .answers import check_own_answers
from .subject import CASES, SMALL, Subject


def in_hex(obj: Any) -> dict[str, list[str]]:
    return {kind: [e.hex() for e in some] for kind, some in obj.elements().items() if some}


def key_in_hex(key: Any, recorded: dict[str, list[str]]) -> dict[str, list[str]]:
    """The answers of als record each scalar s of a key as [s]₂."""
    if "scalar" in recorded or any(part.kind != "scalar" for part in key.parts):
        return in_hex(key)
    group = key.parts[0].group
    return {"g2": [group.encode(group.lift("g2", s)).hex() for p in key.parts for s in p[0]]}


def test_known_answers(scheme: Any) -> None:
    place = scheme.name, scheme.curve
    cases = [case for case in CASES if (case["scheme"], case["curve"]) == place]
    if not cases:
        check_own_answers(scheme, scheme.construction.known_answers)
    for case in cases:
        rng = pfe.SeededRng(case["seed"].encode())
        master = scheme.setup(case["n"], rng=rng)
        assert master.setup_id.hex() == case["setup_id"]
        if "public_key" in case:
            assert in_hex(master.public_key) == case["public_key"]
        if "f" in case:
            key = scheme.keygen(master, case["f"], rng=rng)
            ciphertext = scheme.encrypt(master.public_key, case["x"], case["y"], rng=rng)
        else:
            key = scheme.keygen(master, case["y"], rng=rng)
            ciphertext = scheme.encrypt(master, case["x"], rng=rng)
        assert key_in_hex(key, case["key"]) == case["key"]
        assert in_hex(ciphertext) == case["ciphertext"]
        assert scheme.decrypt(key, ciphertext) == case["result"]


def seeded(name: str, backend: str, curve: str) -> tuple[Subject, Any, Any]:
    rng = pfe.SeededRng(b"conformance")
    subject = Subject(name, backend, curve, rng=rng)
    keys = subject.key([[2, 3]], rng=rng, ids=["only"])
    ciphertext = subject.encrypt([4, -5], rng=rng, columns=["a", "b"], ids=subject.ids("row"))
    return subject, keys, ciphertext


def test_backends_give_the_same_bytes(choice: tuple[str, str, str], peer: str) -> None:
    name, backend, curve = choice
    ours, *made = seeded(name, backend, curve)
    theirs, *expected = seeded(name, peer, curve)
    for obj, twin in zip([ours.master, *made], [theirs.master, *expected], strict=True):
        assert pfe.dumps(obj) == pfe.dumps(twin), repr(obj)


def test_objects_cross_between_backends(subject: Subject, peer: str) -> None:
    other = pfe.scheme(subject.name, backend=peer, curve=subject.curve)
    key = other.prepare(other.keygen(subject.master, subject.function([1, 2])))
    assert subject.scheme.decrypt(key, subject.pair[1], bounds=SMALL) == -6
    ciphertext = pfe.loads(pfe.dumps(subject.pair[1]), backend=peer)
    assert other.decrypt(subject.pair[0], ciphertext, bounds=SMALL) == -7
