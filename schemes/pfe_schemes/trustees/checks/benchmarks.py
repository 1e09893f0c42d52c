"""Times five trustees' setup and approvals, for `pfe bench`."""

import importlib
from importlib.util import find_spec
from typing import Any

import numpy as np

import pfe_framework as pfe
from pfe_framework.benchmarks import Bench

NAMES = "ann", "bo", "cy", "di", "ed"
N = 1000
_SAMPLE_ROWS = 2000
_OTHER_COLUMNS = 5  # a model's bias, and its noise


def _model(sample: Any) -> "pfe.LinearModel | None":
    """Returns a model whose rows have the length N, if scikit-learn is there to fit one."""
    if find_spec("sklearn") is None:
        return None
    targets = sample @ np.random.default_rng(1).normal(size=sample.shape[1])
    estimator = importlib.import_module("sklearn.linear_model").Ridge().fit(sample, targets)
    return pfe.LinearModel.from_sklearn(estimator, sample)


def run(bench: Bench) -> None:
    G = bench.scheme.group
    tr = pfe.scheme("trustees", G, ledger=":memory:")
    sample = np.random.default_rng(0).normal(size=(_SAMPLE_ROWS, N - _OTHER_COLUMNS))
    model = _model(sample)

    def received(file: bytes) -> Any:
        return pfe.loads(file, backend=G.name, threads=G.threads)

    secrets = [tr.join(name) for name in NAMES]
    rows: dict[str, Any] = {"n": N} if model is None else {"encoder": model.encoder}
    charter = pfe.dumps(tr.charter([secret.card for secret in secrets], **rows))
    dealt = [tr.deal(secret, received(charter)) for secret in secrets]
    fingerprint, others = tr.fingerprint(dealt), [pfe.dumps(deal) for deal in dealt[1:]]

    def set_up() -> bytes:
        own = pfe.dumps(tr.deal(secrets[0], received(charter)))
        deals = [received(file) for file in (own, *others)]
        return pfe.dumps(tr.finish(secrets[0], deals, fingerprint=fingerprint))

    first = received(bench.time("deal and finish", set_up, n=N))
    quorum = [
        first,
        *(tr.finish(secret, dealt, fingerprint=fingerprint) for secret in secrets[1:4]),
    ]
    weights = np.arange(N) - N // 2 if model is None else model.weights[0]
    request = pfe.dumps(tr.request(first.committee, model or weights))

    def approve(share: Any) -> bytes:
        return pfe.dumps(tr.approve(share, received(request), sample, allow_disclosure=not model))

    what = "approve one model" if model else "approve raw weights"
    approvals = [bench.time(what, lambda: approve(first), n=N), *map(approve, quorum[1:])]
    als, row = pfe.scheme("als", G), np.ones(N, np.int64)
    encoded_by = model.encoder.fingerprint if model else None
    ciphertext = als.encrypt(first.committee.public_key, row, encoded_by=encoded_by)
    score = weights.sum() / (model.scale if model else 1)
    bench.time(
        "combine",
        lambda: tr.combine(received(request), map(received, approvals)),
        check=lambda keys: np.allclose(als.decrypt(keys, ciphertext), score),
        n=N,
    )
