"""Times witness encryption, for `pfe bench`."""

import itertools
import os

from pfe_framework.benchmarks import Bench, Work

COMMITTEES = (5, 3), (10, 7), (20, 15)


def run(bench: Bench) -> None:
    for (n, t), bits, size in itertools.product(COMMITTEES, (None, 16, 24), (32, 128)):
        _round_trip(bench, n, t, bits, os.urandom(size))


def _round_trip(bench: Bench, n: int, t: int, bits: int | None, message: bytes) -> None:
    """Times one case. A peer's time is that of one multiple in G1, so the ratio counts those."""
    swe = bench.scheme
    signers = [swe.keygen() for _ in range(n)]
    keys = [signer.public_key for signer in signers]
    signatures = [swe.sign(signer, b"tag") for signer in signers[:t]]
    form = f"{bits}-bit chunks" if bits else "default"
    case = f"t={t}, {len(message)} B, {form}"
    ciphertext = bench.time(
        f"encrypt, {case}",
        lambda: swe.encrypt(keys, message, tag=b"tag", threshold=t, chunk_bits=bits),
        n=n,
        work=Work(g1=1),
    )
    bench.time(
        f"decrypt, {case}",
        lambda: swe.decrypt(signatures, ciphertext),
        check=lambda opened: opened == message,
        n=n,
        work=Work(g1=1),
    )
