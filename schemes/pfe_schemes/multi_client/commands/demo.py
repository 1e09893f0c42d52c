"""`pfe demo --owners`: clinics pool their statistics, with no authority."""

import time
from typing import Annotated

import numpy as np
import typer

import pfe_framework as pfe
from pfe_framework.commands import Backend, Quiet, Threads, note, print_table
from pfe_framework.plugin import ElementwiseGroup, require

_SCALE = 100
_MEASURES = 4


def pool_statistics(
    owners: Annotated[
        int | None,
        typer.Option(
            min=2,
            max=100,
            metavar="N",
            help="Run the demo in which N clinics add up their statistics without showing them.",
        ),
    ] = None,
    backend: Backend = None,
    threads: Threads = None,
    quiet: Quiet = False,
) -> None:
    """With --owners, each clinic encrypts its counts and totals, and only their sums open."""
    assert owners is not None
    fe = pfe.scheme("dmcfe", backend, threads=threads, ledger=":memory:")  # not the user's own
    data = require("sklearn.datasets", "demo", "pfe demo").load_breast_cancer()
    measures = 1 if isinstance(fe.group, ElementwiseGroup) else _MEASURES
    names = list(map(str, data.feature_names[:measures]))
    diagnoses = list(map(str, data.target_names))
    values = np.rint(data.data[:, :measures] * _SCALE).astype(np.int64)
    patients = np.column_stack([np.ones(len(values), np.int64), values])
    has = np.array([data.target == i for i in range(len(diagnoses))], np.int64)
    cases = f"scikit-learn's {len(patients)} breast cancer cases"
    if not quiet:
        note(f"Sharing {cases} among {owners} clinics")
    tables = [has[:, i::owners] @ patients[i::owners] for i in range(owners)]

    start = time.perf_counter()
    secrets = [fe.join(1 + measures) for _ in tables]
    roster = fe.roster([secret.card for secret in secrets], title="demo")
    clients = [fe.client_key(secret, roster, fingerprint=roster.fingerprint) for secret in secrets]
    rows = [
        fe.encrypt(client, table, ids=diagnoses, scope="demo")
        for client, table in zip(clients, tables, strict=True)
    ]
    # The data is public, so two clinics may take part, though each then learns the other's table.
    shares = [fe.share(client, pfe.Sum(), scope="demo", min_clients=owners) for client in clients]
    del secrets, clients, tables  # from here on, there are only shares and ciphertexts
    sums = fe.decrypt(fe.combine(shares), rows)
    seconds = time.perf_counter() - start

    if not np.array_equal(sums, has @ patients):
        note("error: the decrypted sums differ from the clear ones; please report this")
        raise typer.Exit(1)
    lines = [
        (diagnosis, str(count), *(f"{total / _SCALE / count:.2f}" for total in totals))
        for diagnosis, (count, *totals) in zip(diagnoses, sums.tolist(), strict=True)
    ]
    print_table([("diagnosis", "patients", *names), *lines], right=1 + measures)
    print(f"\nSums     all {sums.size} equal the clear computation exactly")
    print(f"Owners   {owners}, under {fe.name}: there is no master key, and each approved the sum")
    print(f"Backend  {fe.backend}, {fe.curve}, threads: {fe.group.threads}")
    print(f"Time     {seconds:.2f} seconds for the whole round")
