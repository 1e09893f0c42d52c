"""Keeps an authority from issuing keys whose public weights can be solved for a column.

The ledger holds the span of all the weights that a setup's keys have shown. A quadratic function
counts as its gradient at a secret point: results fix a column, up to a few values, exactly if that
column is in the span of their gradients.
"""

from collections.abc import Iterable

import numpy as np

from .._core.aliases import Integers
from .._core.errors import PolicyError, option
from .._core.storage.ledger import choose_ledger
from .forms import Clear, DenseForm, FactoredForm
from .setup_keys import MasterKey
from .weight_span import Span


def _gradients(span: Span, functions: Clear, point: Integers) -> Integers:
    """Returns a row for each function. `point` is a column of residues."""
    weights, p = functions.weights % span.prime, span.prime
    if isinstance(functions, FactoredForm):
        P, Q = functions.P, functions.Q
        by_P = span.product(weights * span.product(Q, point).T % p, P)
        return by_P + span.product(weights * span.product(P, point).T % p, Q)
    if isinstance(functions, DenseForm):
        both_ways = weights + weights.swapaxes(-1, -2)
        return span.product(both_ways.reshape(-1, len(point)), point).reshape(-1, len(point))
    return weights


def _refusal(master: MasterKey, column: int, *, needs_earlier: bool) -> PolicyError:
    name = repr(master.columns[column]) if master.columns else f"{column + 1}"
    keys = "with the setup's earlier keys, these" if needs_earlier else "these"
    return PolicyError(
        f"{keys} keys would let their holder work out column {name} of every row, since keys of "
        f"{master.scheme} show their weights. Make fewer keys, or use a new setup for new rows. If "
        "the data owners accept that, pass " + option("allow_disclosure=True")
    )


def admit_weights(master: MasterKey, blocks: Iterable[Clear], *, allow_disclosure: bool) -> None:
    """Adds the functions of new keys to their setup's span, or refuses and adds none."""
    slot, secret = (master.derived_secret(f"pfe/1/ledger/span/{name}") for name in ("slot", "mod"))
    new = Span.read([], secret, master.n)
    point = np.random.default_rng(list(secret)).integers(new.prime, size=(master.n, 1))
    for functions in blocks:
        new = new.extended(_gradients(new, functions, point))
    if (opened := new.lone_columns()) and not allow_disclosure:
        raise _refusal(master, min(opened), needs_earlier=False)
    with choose_ledger(None).transaction() as entries:
        earlier = Span.read(entries.read_list(slot), secret, master.n)
        both = earlier.extended(new.basis)
        if (opened := both.lone_columns() - earlier.lone_columns()) and not allow_disclosure:
            raise _refusal(master, min(opened), needs_earlier=True)
        entries.write_list(slot, both.records())
