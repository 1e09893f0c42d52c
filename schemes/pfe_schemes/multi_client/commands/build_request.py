"""Makes a request from a command's arguments, and from the files of rows that have arrived."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

import pfe_framework as pfe
from pfe_framework import plugin
from pfe_framework.commands import load, load_empty, naming

from ...parties.names import quoted
from ..batches import Ciphertext, Key
from ..decentral import DecentralisedScheme
from ..joining import check_ids_of
from ..requests import Request
from ..roster import Roster
from .choose_function import ChosenFunction


def _signer(roster: Roster, word: str) -> int:
    """Returns the number of the one client that has this word as its number or its name."""
    found = [i for i, name in enumerate(roster.names) if word and word in (str(i), name)]
    if len(found) != 1:
        raise pfe.InputError(
            f"--signers: {quoted(word)} is the name or number of {len(found) or 'no'} clients; "
            "pfe dmcfe fingerprint lists them"
        )
    return found[0]


def _load_rows(
    scheme: DecentralisedScheme, roster: Roster, path: Path, *, with_ids: bool
) -> Ciphertext:
    place: dict[str, Any] = {"backend": scheme.backend, "threads": scheme.group.threads}
    rows = load(path, Ciphertext.kind, **place)[1] if with_ids else load_empty(path)
    if not isinstance(rows, Ciphertext):
        raise pfe.MismatchError(f"{path} is a file of {rows.scheme}, and not of dmcfe")
    if rows.fingerprint != roster.fingerprint:
        raise pfe.MismatchError(
            f"{path}: the rows of client {rows.client} are of another roster "
            f"({rows.setup_id.hex()}) than this one ({roster.setup_id.hex()})"
        )
    return rows


def _blank_key(request: Request, roster: Roster) -> Key:
    """Returns a key that takes and refuses the same rows as the request's will, but opens none."""
    functions = replace(request._functions(roster), names=roster.names)
    description = request._terms.description(roster.n, request.columns)
    D = roster.setup.construction.G.zeros(len(request.weights), 2 * (request._terms.outputs or 1))
    return Key.assembled(roster.setup, description, (D,), functions, None, is_batch=True)


def _request(
    scheme: DecentralisedScheme,
    roster: Roster,
    function: ChosenFunction,
    scope: str | bytes | None,
    signing: list[int],
) -> Request:
    y = function.weights
    is_sum = isinstance(y, pfe.Sum)
    if is_sum and y.weights is None:
        y = pfe.Sum(np.isin(range(len(roster)), signing).astype(np.int64))
    request = scheme.request(
        roster,
        y,
        scope=scope,
        signers=signing,
        scale=function.scale if is_sum else None,
        columns=function.columns,
        ids=function.ids,
    )
    return replace(request, _terms=replace(request._terms, scale=function.scale))


def build_request(
    scheme: DecentralisedScheme,
    roster: Roster,
    function: "ChosenFunction | pfe.LinearModel",
    scope: str | bytes | None,
    signers: str | None,
    paths: list[Path],
    *,
    allow_misses: bool,
    allow_disclosure: bool,
) -> Request:
    """Returns a request, once it has been checked against any files of rows.

    By default the scope and the signers are those of the rows. A plain sum is over the signers.
    """
    batches = [_load_rows(scheme, roster, path, with_ids=not allow_misses) for path in paths]
    if scope is None and batches and batches[0].scope:  # a lasting key must be asked for by name
        scope = batches[0].scope
    signing = sorted({rows.client or 0 for rows in batches}) or list(range(len(roster)))
    if signers is not None:
        signing = [_signer(roster, word.strip()) for word in signers.split(",")]
    if not isinstance(function, ChosenFunction):
        for path, rows in zip(paths, batches, strict=True):  # before the ledger records the model
            with naming(path):
                expected = function.encoder.fingerprint
                plugin.check_rows_encoder(expected, rows.encoded_by, ("model", "rows"))
        request: Request = function.request(
            scheme, roster, scope=scope, signers=signing, allow_disclosure=allow_disclosure
        )
    else:
        request = _request(scheme, roster, function, scope, signing)
    if batches:  # a trial with no rows, since a fault found after the first share loses the round
        key = _blank_key(request, roster)
        with naming(*paths):
            scheme.decrypt(key, [rows._empty() for rows in batches])
            if not allow_misses:
                check_ids_of(key, batches)
    return request
