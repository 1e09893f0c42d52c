"""The rules without which these schemes give data away, and their entries in the ledger.

1. A client encrypts once under a scope and id. A second row shows its difference from the first.
2. A scope has one function, unless more are allowed. Two that differ in one client open it.
3. A signer's first share fixes the scope's signers, so that no key is made behind its back.
4. No function, and no combination of a scope's functions, singles out a client: see `objections`.
5. A client's key works only with a ledger that knows it, since another has forgotten 1 to 4.

The ledger gets digests under the client's or the authority's seed, and public weights.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import pfe_framework as pfe
from pfe_framework import plugin
from pfe_framework.plugin import Entries, Integers, Span

from ..parties.hashing import mac
from ..parties.names import check_flag, quoted
from . import objections
from .clients import ClientKey, MasterKey
from .names import ClientNames, in_scope, one_client
from .requests import Request
from .roster import RosterKey
from .weights import Weights

_HAS_A_PAST = b"brought"
_WAY_ON = "If the clients accept the risk, pass " + plugin.option("allow_disclosure=True")


def _secret(key: ClientKey | MasterKey, purpose: str, scope: bytes) -> bytes:
    return mac(key._seed, f"pfe/1/ledger/{purpose}", key.fingerprint, scope)


def _names(key: ClientKey | MasterKey) -> ClientNames:
    return key.roster._names if isinstance(key, RosterKey) else {}


def _who(key: ClientKey | MasterKey) -> str:
    return one_client(key.client, _names(key)) if isinstance(key, ClientKey) else "the master key"


def enrol(ledger: plugin.Ledger, key: ClientKey, *, is_new: bool) -> None:
    """Records a key, for rule 5. One that is not new may have a past that the ledger lacks."""
    with ledger.transaction() as entries:
        entries.add([(_secret(key, "enrolled", b""), b"" if is_new else _HAS_A_PAST)])
    key._used_with(ledger)


def _enrolments(entries: Entries, key: ClientKey) -> set[bytes]:
    slot = _secret(key, "enrolled", b"")
    return entries.find([slot]).get(slot, set())


def _check_enrolled(entries: Entries, key: ClientKey) -> None:
    if not _enrolments(entries, key):
        raise pfe.PolicyError(
            f"this ledger does not know the key of {_who(key)}, which was made elsewhere or by "
            "version 0.2, or whose ledger is lost. If the key has a ledger, set PFE_LEDGER to it. "
            "If it still is not known, run pfe enrol KEY, or scheme.enrol(key). Unless this ledger "
            "has recorded all of the key's earlier use, use only new scopes from then on"
        )


class _ScopeEncoders:
    """The ledger's slots for the encoders of a scope's rows and keys.

    A model's noise protects only rows from its encoder, so its scope must have no others.
    """

    def __init__(self, key: ClientKey, scope: bytes, encoded_by: bytes | None) -> None:
        secret = _secret(key, "encoders", scope)
        self.of_rows, self.of_keys = mac(secret, "rows"), mac(secret, "keys")
        self.own = mac(secret, "encoder", encoded_by or b"")

    def has_other(self, entries: Entries, slot: bytes) -> bool:
        return bool(entries.find([slot]).get(slot, set()) - {self.own})


def _check_unused(
    entries: Entries, key: ClientKey, scope: bytes, ids: Sequence[str], x: Integers
) -> None:
    """Refuses an id that has had another row, even if recorded with its accents in another form."""
    secret = _secret(key, "rows", scope)
    used = {
        mac(secret, form): (form, row)
        for row, name in enumerate(ids)
        for form in plugin.accent_forms(name)
    }
    found = entries.find(list(used))
    for slot, (name, row) in used.items():
        if slot in found and found[slot] != {mac(secret, name, x[row])}:
            raise pfe.PolicyError(
                f"{_who(key)} has already encrypted another row with the id {quoted(name)} in "
                f"{in_scope(scope)}, and anyone could read the difference between the two rows; "
                "use a new id, or a new scope"
            )


def admit_rows(ledger: plugin.Ledger, key: ClientKey, rows: plugin.Plaintexts) -> None:
    """Applies rule 1. Records all of these rows, or refuses and records none."""
    scope = rows.attributes["scope"]
    ids, x = rows.ids or (), rows.vectors[0]
    secret = _secret(key, "rows", scope)
    digests: dict[bytes, bytes] = {}
    for name, row in zip(ids, x, strict=True):
        digest = mac(secret, name, row)
        if digests.setdefault(mac(secret, name), digest) != digest:
            raise pfe.PolicyError(
                f"{_who(key)} has two different rows with the id {quoted(name)}, and anyone could "
                "read the difference between the two rows; give each row an id of its own"
            )
    encoders = _ScopeEncoders(key, scope, rows.encoded_by)
    with ledger.transaction(keep=bool(ids)) as entries:
        _check_enrolled(entries, key)
        if entries.find(list(digests)) or not "".join(ids).isascii():
            _check_unused(entries, key, scope, ids, x)
        if encoders.has_other(entries, encoders.of_keys):
            raise pfe.PolicyError(
                f"{_who(key)} has approved a model in {in_scope(scope)}, whose key would open "
                "these rows without its noise; encrypt with that model's encoder, or in a new scope"
            )
        entries.add([*digests.items(), (encoders.of_rows, encoders.own)])


@dataclass(frozen=True)
class Policy:
    """What a caller may choose of rules 2 and 4."""

    allow_more: bool = False
    allow_disclosure: bool = False
    min_clients: int | None = None

    @classmethod
    def check(cls, allow_more: object, allow_disclosure: object, min_clients: object) -> Self:
        least = None if min_clients is None else plugin.whole_number(min_clients, "min_clients")
        discloses = check_flag(allow_disclosure, "allow_disclosure")
        return cls(check_flag(allow_more, "allow_more") or discloses, discloses, least)

    def check_min_clients(self, functions: Weights, names: ClientNames) -> None:
        """Refuses too few clients. The caller's own number holds whatever else it allows."""
        if problem := objections.too_few_clients(functions, self.min_clients or 0, names):
            raise pfe.PolicyError(
                f"{problem}; change that number with " + plugin.option("min_clients=")
            )

    def refuse(self, objection: str | None) -> None:
        if objection and not self.allow_disclosure:
            raise pfe.PolicyError(objection + ". " + _WAY_ON)


def signers_objection(
    request: Request, functions: Weights, least: int, names: ClientNames
) -> str | None:
    """Returns what every signer holds against a request, whatever its ledger has."""
    if functions.outputs:
        return objections.to_sum(functions, least, names)
    if request.encoder is None:
        return objections.RAW_SCORES
    if request.disclosure is None:
        return "the model has no estimate of what its scores disclose"
    if request.disclosure.is_too_much:
        return "by the requester's own estimate, the scores give too much of each row away"
    return None


class _ScopeFunctions:
    """The functions that a key has approved in a scope, during one transaction."""

    def __init__(self, entries: Entries, key: ClientKey | MasterKey, scope: bytes) -> None:
        self._entries, self._key, self._scope = entries, key, scope
        self._secret = _secret(key, "keys", scope)
        self._slot, self._in_span = mac(self._secret, "functions"), mac(self._secret, "in span")
        found = entries.find([self._slot, self._in_span])
        self.earlier = found.get(self._slot, set())
        self._spanned = found.get(self._in_span, set())

    def _span(self, form: str, width: int) -> Span:
        records = self._entries.read_list(mac(self._secret, "span", form))
        return Span.read(records, mac(self._secret, "prime"), width)

    def add(self, functions: Weights, *, allow_more: bool) -> str | None:
        """Applies rule 2, and returns any objection to all of the scope's functions together."""
        digests = {mac(self._secret, functions.form, weights) for weights in functions.weights}
        is_new = not digests <= self.earlier
        if self.earlier and is_new and not allow_more:
            raise pfe.PolicyError(
                f"{_who(self._key)} has already approved another function in "
                f"{in_scope(self._scope)}, and two functions that differ in one client reveal that "
                "client's rows; use a new scope, or if both are safe together, pass "
                + plugin.option("allow_more=True")
            )
        self._entries.add((slot, d) for slot in (self._slot, self._in_span) for d in digests)

        spans = {
            "columns": self._span("columns", self._key.clients),
            "total": self._span("total", self._key.setup.parameters.n),
        }
        grown = spans[functions.form] = spans[functions.form].extended(functions.weights)
        self._entries.write_list(mac(self._secret, "span", functions.form), grown.records())
        if is_new and self.earlier - self._spanned:
            return (
                "version 0.2 approved a function in this scope and kept no weights, so the two "
                "cannot be checked together. Use a new scope"
            )
        names = _names(self._key)
        return objections.to_span(spans["columns"], spans["total"], functions.places, names)


class AuthorityGuard:
    """Applies rules 2 and 4 to one call of `keygen`, whose blocks of y count as one batch."""

    def __init__(
        self, ledger: plugin.Ledger, master: MasterKey, policy: Policy, *, is_model: bool
    ) -> None:
        self._ledger, self._master, self._policy = ledger, master, policy
        self._is_model = is_model
        self._began_scope = False

    def admit(self, functions: Weights, attributes: plugin.Attributes) -> None:
        """Records all of a block, or refuses and records nothing."""
        policy = self._policy
        policy.check_min_clients(functions, {})
        if functions.outputs:
            least = policy.min_clients or objections.LEAST_CLIENTS
            policy.refuse(objections.to_sum(functions, least, {}))
        elif not (self._is_model or policy.allow_disclosure):
            policy.refuse(objections.to_raw_scores(functions, {}))
        continues = self._began_scope and not functions.outputs
        with self._ledger.transaction() as entries:
            record = _ScopeFunctions(entries, self._master, attributes["scope"])
            objection = record.add(functions, allow_more=policy.allow_more or continues)
            # A model of one owner's columns has its own guard, as it has under other schemes.
            if not (self._is_model and self._master.clients == 1):
                policy.refuse(objection)
        if len(functions.weights) > 0 and not record.earlier:
            self._began_scope = True


def _fix_signers(entries: Entries, key: RosterKey, request: Request) -> None:
    """Applies rule 3: records the scope's signers, and refuses any others."""
    secret = _secret(key, "keys", request.scope)
    slot, fixed = mac(secret, "signers"), mac(secret, "signers", request._terms.signers())
    if entries.find([slot]).get(slot, {fixed}) != {fixed}:
        raise pfe.PolicyError(
            f"{_who(key)} has already made a share with other signers in "
            f"{in_scope(request.scope)}, and two keys from different signers could reveal a "
            "client's rows; use the same signers, or a new scope"
        )
    entries.add([(slot, fixed)])


def _add_model(
    entries: Entries, key: RosterKey, request: Request, encoder: "pfe.Encoder", policy: Policy
) -> None:
    """Checks and records a model. An encoder's keys count together, whatever their scopes.

    That is because a row has the same noise in every scope.
    """
    slot = _secret(key, "model", encoder.fingerprint)
    records = [*entries.read_list(slot), *map(plugin.pack_integers, request.weights)]
    records = list(dict.fromkeys(records))
    weights = plugin.unpack_integers(b"".join(records), len(records), encoder.n)
    policy.refuse(encoder.noise_objection(weights, key.client))
    entries.write_list(slot, records)

    encoders = _ScopeEncoders(key, request.scope, encoder.fingerprint)
    if encoders.has_other(entries, encoders.of_rows):
        policy.refuse(
            f"{_who(key)} has rows in {in_scope(request.scope)} that are not from the model's "
            "encoder, and so lack its noise"
        )
    if _HAS_A_PAST in _enrolments(entries, key) and not entries.find([encoders.of_rows]):
        policy.refuse(
            f"the key of {_who(key)} was enrolled, so the ledger cannot tell what rows it has in "
            f"{in_scope(request.scope)}. Encrypt there with the model's encoder, and then approve"
        )
    if key._has_other_encoder(entries, encoder.fingerprint, encoder.part(key.client).digest):
        raise pfe.PolicyError(
            f"{_who(key)} has encrypted with an encoder that claims to be part of the request's, "
            "but is not, and may lack its noise; do not approve this model"
        )
    if not policy.allow_disclosure:
        entries.add([(encoders.of_keys, encoders.own)])


def admit_request(
    ledger: plugin.Ledger,
    key: RosterKey,
    request: Request,
    functions: Weights,
    policy: Policy,
    *,
    keep: bool,
) -> None:
    """Applies rules 2 to 5. Records all, or refuses and records nothing.

    Without `keep`, it only checks.
    """
    names = _names(key)
    policy.check_min_clients(functions, names)
    least = max(policy.min_clients or objections.LEAST_CLIENTS, key.roster.min_clients or 0)
    policy.refuse(signers_objection(request, functions, least, names))
    with ledger.transaction(keep=keep) as entries:
        _check_enrolled(entries, key)
        _fix_signers(entries, key, request)
        record = _ScopeFunctions(entries, key, request.scope)
        objection = record.add(functions, allow_more=policy.allow_more)
        if request.encoder is not None:
            _add_model(entries, key, request, request.encoder, policy)
        policy.refuse(objection)
