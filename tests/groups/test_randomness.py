"""Seeded generators, and forks."""

import copy
import os
import pickle

import numpy as np
import pytest

import pfe_framework as pfe

DICE = np.random.default_rng(0)


def test_a_seeded_generator_never_repeats_itself(opt):
    rng = pfe.SeededRng(b"seed")
    for duplicate in (pickle.dumps, copy.copy, copy.deepcopy):
        with pytest.raises(pfe.InputError, match="pickled or copied"):
            duplicate(rng)
    for wrong in (lambda: pfe.SeededRng("text"), lambda: opt.setup(1, rng=DICE)):
        with pytest.raises(pfe.InputError):
            wrong()


@pytest.mark.parametrize("backend", ["blst", "portable", "py_ecc"])
def test_a_group_draws_from_the_operating_system(backend, monkeypatch):
    G, rng = pfe.group(backend), pfe.SystemRng()
    copies = rng, copy.copy(rng), pickle.loads(pickle.dumps(rng))
    assert len({G.encode(G.random(one, (2,))) for one in copies}) == 3
    monkeypatch.setattr(os, "urandom", lambda size: (7).to_bytes(size, "little"))
    assert G.encode(G.random(rng, ())) == G.encode(G.scalars(7))
    assert G.random() == 7
    with pytest.raises(pfe.InputError, match=r"pfe\.SystemRng\(\)"):
        G.random(DICE, (1,))


def test_a_scheme_takes_the_system_generator_too(opt):
    assert opt.setup(1, rng=pfe.SystemRng()) != opt.setup(1, rng=pfe.SystemRng())


def test_a_fork_waits_for_the_first_use_of_a_cipher(python):
    """The lock stands for those that cryptography takes at that time."""
    code = """if True:
        import os, signal, threading, time, pfe_framework as pfe
        from pfe_framework._core import randomness
        keystream, lock, inside = randomness._keystream, threading.Lock(), threading.Event()
        def first_use(key):
            with lock:
                inside.set()
                time.sleep(0.3)
                randomness._keystream = keystream
            return keystream(key)
        randomness._keystream = first_use
        threading.Thread(target=pfe.SeededRng, args=[b""]).start()
        inside.wait()
        if os.fork() == 0:
            signal.alarm(20)
            pfe.SeededRng(b"")
            os._exit(0)
        print(os.wait()[1])
    """
    assert python("-c", code).stdout == "0\n"


def test_a_fork_gets_new_randomness_and_no_seeded_generator(python):
    code = """if True:
        import os, pfe_framework as pfe
        opt, rng = pfe.scheme("opt"), pfe.SeededRng(b"")
        opt.setup(1)
        child = os.fork() == 0
        if not child:
            os.wait()
        print(opt.setup(1).setup_id.hex(), flush=True)
        try:
            rng.read(1)
        except pfe.InputError:
            print("refused", flush=True)
    """
    in_child, refusal, in_parent = python("-c", code).stdout.split()
    assert refusal == "refused"
    assert in_child != in_parent
