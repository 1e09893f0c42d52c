"""Long vectors, large batches and wide bounds, each in a new process."""

import numpy as np
from measuring import duration, in_new_process, markdown, peak_memory, timed

import pfe_framework as pfe

CASES = ("opt", 10_000, 1), ("opt", 100_000, 1), ("opt", 100, 5_000), ("als", 100, 5_000)


def round_trip(name: str, n: int, rows: int) -> list[str]:
    scheme, dice = pfe.scheme(name), np.random.default_rng(0)
    master, x, y = scheme.setup(n), dice.integers(-9, 10, (rows, n)), dice.integers(-9, 10, n)
    key = scheme.keygen(master, y)
    ciphertexts, encrypt = timed(scheme.encrypt, master, x)
    results, decrypt = timed(scheme.decrypt, key, ciphertexts)
    assert np.array_equal(results, x @ y)
    return [f"`{name}`", f"{n:,}", f"{rows:,}", duration(encrypt), duration(decrypt), peak_memory()]


def far_result(name: str) -> list[str]:
    scheme, far = pfe.scheme(name), 2**47
    master = scheme.setup(1)
    key, ciphertext = scheme.keygen(master, [-1]), scheme.encrypt(master, [far])
    result, seconds = timed(scheme.decrypt, key, ciphertext, bounds=(-far, far))
    assert result == -far
    return [f"`{name}`, with the result −2⁴⁷", "1", "1", "", duration(seconds), peak_memory()]


def table() -> str:
    rows = [in_new_process(round_trip, *case) for case in CASES]
    rows += (in_new_process(far_result, name) for name in ("opt", "als"))
    return markdown(["Scheme", "n", "Rows", "Encrypt", "Decrypt", "Peak memory"], rows)
