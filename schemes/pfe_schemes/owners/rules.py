"""The four rules without which these schemes give data away.

1. A client encrypts once under a scope and id. A second row shows its difference from the first.
2. A scope has one function, unless more are allowed. Two that differ in one client open it.
3. A signer's first share fixes the scope's signers, so that no key is made behind its back.
4. A function must have enough clients in its support.

The ledger gets digests under the client's or the authority's seed, and nothing else.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

import pfe_framework as pfe
from pfe_framework import plugin
from pfe_framework.plugin import Integers

from .clients import ClientKey, MasterKey
from .hashing import mac
from .names import in_scope, quoted, some_clients
from .weights import Weights


def _secret(key: ClientKey | MasterKey, purpose: str, scope: bytes) -> bytes:
    return mac(key._seed, f"pfe/1/ledger/{purpose}", key.fingerprint, scope)


def admit_rows(
    ledger: plugin.Ledger, key: ClientKey, scope: bytes, ids: Sequence[str], x: Integers
) -> None:
    """Rule 1. It records all of these rows, or refuses and records none."""
    secret, rows = _secret(key, "rows", scope), dict[bytes, bytes]()
    slots = [mac(secret, name) for name in ids]
    for slot, name, row in zip(slots, ids, x, strict=True):
        if rows.setdefault(slot, digest := mac(secret, name, row)) != digest:
            raise pfe.PolicyError(
                f"client {key.client} has two different rows with the id {quoted(name)}, and "
                "anyone could read the difference between the two rows; give each row an id of "
                "its own"
            )
    with ledger.transaction() as entries:
        found = entries.find(slots)
        for slot, name in zip(slots, ids, strict=True) if found else ():
            if slot in found and found[slot] != {rows[slot]}:
                raise pfe.PolicyError(
                    f"client {key.client} has already encrypted another row with the id "
                    f"{quoted(name)} in {in_scope(scope)}, and anyone could read the difference "
                    "between the two rows; use a new id, or a new scope"
                )
        entries.add(rows.items())


@dataclass(frozen=True)
class Policy:
    """What a caller may choose of rules 2 and 4."""

    allow_more: bool
    min_clients: int | None

    @classmethod
    def check(cls, allow_more: object, min_clients: object) -> Self:
        if not isinstance(allow_more, bool | np.bool_ | None):
            raise pfe.InputError("allow_more must be True or False")
        least = None if min_clients is None else plugin.whole_number(min_clients, "min_clients")
        return cls(bool(allow_more), least)

    def check_support(self, functions: Weights) -> None:
        """Rule 4, on the weights as they are once rounded."""
        least = self.min_clients or (2 if functions.outputs else 0)
        uses = functions.uses(functions.places)
        for i in np.flatnonzero(uses.sum(axis=-1) < least)[:1]:
            support = functions.places[uses[i], 0].tolist()
            who = f"only {some_clients(support)}" if support else "nobody"
            which = "the function" if len(uses) == 1 else f"function {i} of the batch"
            raise pfe.PolicyError(
                f"{which} gives a weight to {who}, and a result must be hidden among at least "
                f"{least} clients; use min_clients to change that number"
            )


class FunctionGuard:
    """Rules 2 to 4, for one call. All its blocks of y are one batch, which counts once."""

    def __init__(self, ledger: plugin.Ledger, key: ClientKey | MasterKey, policy: Policy) -> None:
        self._ledger, self._key, self._policy = ledger, key, policy
        self._who = f"client {key.client}" if isinstance(key, ClientKey) else "the master key"
        self._began_scope = False

    def admit(
        self,
        functions: Weights,
        scope: bytes,
        signers: Integers | None = None,
        *,
        keep: bool = True,
    ) -> None:
        """It records all, or refuses and records nothing. Without `keep` it only checks."""
        self._policy.check_support(functions)
        secret = _secret(self._key, "keys", scope)
        slot, signers_slot = mac(secret, "functions"), mac(secret, "signers")
        new = {(slot, mac(secret, functions.form, weights)) for weights in functions.weights}
        with self._ledger.transaction(keep=keep) as entries:
            found = entries.find(
                [signers_slot] if self._continues(functions) else [slot, signers_slot]
            )
            if signers is not None:
                fixed = mac(secret, "signers", signers)
                if found.get(signers_slot, {fixed}) != {fixed}:
                    raise pfe.PolicyError(
                        f"{self._who} has already made a share with other signers in "
                        f"{in_scope(scope)}, and two keys from different signers could reveal a "
                        "client's rows; use the same signers, or a new scope"
                    )
                entries.add([(signers_slot, fixed)])
            if slot in found and not {digest for _, digest in new} <= found[slot]:
                raise pfe.PolicyError(
                    f"{self._who} has already approved another function in {in_scope(scope)}, and "
                    "two functions that differ in one client reveal that client's rows; use a new "
                    "scope, or set allow_more if both are safe together"
                )
            entries.add(new)
        self._began_scope |= bool(new) and slot not in found

    def _continues(self, functions: Weights) -> bool:
        """Whether rule 2 has nothing to say."""
        return self._policy.allow_more or (self._began_scope and functions.outputs is None)
