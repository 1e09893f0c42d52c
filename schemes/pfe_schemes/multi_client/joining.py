"""Lines up the clients' rows by id, side by side in one batch."""

import itertools
from collections.abc import Sequence

import numpy as np

import pfe_framework as pfe
from pfe_framework import plugin
from pfe_framework.plugin import Array, Integers

from ..parties.names import mismatch, quoted
from .batches import Ciphertext, Key
from .missing_ids import check_lined_up
from .names import some_clients

Given = dict[int, tuple[int, Ciphertext]]
"""By client: the place of its batch in the caller's list, and that batch."""


def _by_client(keys: Key, batches: Sequence[Ciphertext]) -> Given:
    given: Given = {}
    for at, rows in enumerate(batches):
        assert rows.client is not None
        earlier, other = given.setdefault(rows.client, (at, rows))
        if earlier != at:
            known = set(other.ids or ())
            twice = next((name for name in rows.ids or () if name in known), None)
            both = "" if twice is None else f", both with the id {quoted(twice)}"
            message = f"there are two batches from {keys._who(rows.client)}{both}; give just one"
            raise mismatch(message, earlier, at)
    return given


def _check_present(keys: Key, support: Integers, given: Given, ids: Sequence[str]) -> None:
    if missing := [client for client in support[:, 0].tolist() if client not in given]:
        which = f", for the id {quoted(ids[0])} or any other" if ids else ""
        who = some_clients(missing, keys._names)
        raise mismatch(f"the key needs rows from {who}, but has none{which}")


def _owners(keys: Key, first: Ciphertext, second: Ciphertext) -> tuple[str, str]:
    return f"rows of {keys._who(first.client)}", f"rows of {keys._who(second.client)}"


def _agreed(
    keys: Key, support: Integers, given: Given
) -> tuple[plugin.Scale, tuple[str, ...] | None]:
    """Returns the scale of all weighted rows, and under a `Sum` their column names."""
    used = [given[client] for client in support[:, 0].tolist()]
    first_at, first = (used or list(given.values()))[0]
    named_at, named = next((one for one in used if one[1].columns), (first_at, first))
    coded_at, coded = next((one for one in used if one[1].encoded_by), (first_at, first))
    for place, (at, rows) in zip(support, used, strict=True):
        if (rows.scale or 1) != (first.scale or 1):
            raise mismatch(
                f"{keys._who(first.client)} has the scale {first.scale or 1} and "
                f"{keys._who(rows.client)} has {rows.scale or 1}; all clients must use the same "
                "scale, and a row can be encrypted only once, so encrypt again in a new scope",
                first_at,
                at,
            )
        blamed: tuple[int, ...] = (at,)
        try:
            keys._check_columns(rows, place)
            if keys.outputs:
                blamed = coded_at, at
                owners = _owners(keys, coded, rows)
                plugin.check_same_encoder(coded.encoded_by, rows.encoded_by, owners)
                blamed = named_at, at
                plugin.check_same_columns(named.columns, rows.columns, _owners(keys, named, rows))
        except pfe.MismatchError as error:
            again = "; a row can be encrypted only once, so encrypt any new ones in a new scope"
            raise mismatch(f"{error}{again}", *blamed) from None
    scale = next((rows.scale for _, rows in used if rows.scale), first.scale)
    return scale, named.columns if keys.outputs else None


def _index(keys: Key, at: int, rows: Ciphertext) -> dict[str, int]:
    ids = rows.ids or ()
    index = dict(zip(ids, itertools.count()))
    if len(index) < len(ids):
        twice = next(name for row, name in enumerate(ids) if index[name] != row)
        raise mismatch(f"{keys._who(rows.client)} has two rows with the id {quoted(twice)}", at)
    return index


def _copy_rows(out: Array, source: Array, order: Integers) -> None:
    """Sets out[r] = source[order[r]], a run at a time. Where that is -1, any point will do."""
    G, steps = out.group, np.diff(order)
    if order.min(initial=0) < 0:
        G.fill(out, G.generator("g1"))
    ends = np.flatnonzero((steps != 1) | (order[:-1] < 0)) + 1
    for start, end in itertools.pairwise([0, *ends.tolist(), len(order)]):
        row = int(order[start]) if start < end else -1
        if row >= 0:
            G.fill(out[start:end], source[row : row + end - start])


def check_ids_of(keys: Key, batches: Sequence[Ciphertext]) -> None:
    """Refuses unless the first batch and those of the keys' support all have the same ids."""
    support = set(keys.support)
    needed = {at: rows for at, rows in enumerate(batches) if at == 0 or rows.client in support}
    check_lined_up(needed, keys._names)


def joined(keys: Key, batches: Sequence[Ciphertext], *, masking: bool) -> Ciphertext:
    """Returns the rows of the keys' support, for the first batch's ids.

    If some are masked, a second part has a 1 for each row and client that is there, and else a 0.
    """
    if not keys.functions.is_sound():
        raise plugin.damaged("its key has weights that do not fit its list of clients")
    first, given, support = batches[0], _by_client(keys, batches), keys.functions.support()
    ids, G = first.ids or (), keys.setup.construction.G
    _index(keys, 0, first)
    _check_present(keys, support, given, ids)
    scale, columns = _agreed(keys, support, given)
    if not masking:
        check_ids_of(keys, batches)

    ends = support[:, 2].cumsum().tolist()
    C = G.empty("g1", (len(ids), ends[-1] if ends else 1))
    present = np.ones((len(ids), len(support)), np.int64)
    if not ends:  # weights of zero need no rows, but an array needs a column
        G.fill(C, G.generator("g1"))
    for i, ((client, _, width), end) in enumerate(zip(support.tolist(), ends, strict=True)):
        (at, rows), order = given[client], np.arange(len(ids))
        if rows.ids != ids:
            index = _index(keys, at, rows)
            order = np.fromiter(map(index.get, ids, itertools.repeat(-1)), np.int64)
            present[:, i] = order >= 0
        _copy_rows(C[:, end - width : end], rows.parts[0], order)

    attributes = {"scope": keys.scope, "joined": plugin.pack_integers(support)}
    if keys.outputs:
        attributes["outputs"] = keys.outputs.to_bytes(8)
    parts: plugin.Parts = (C,)
    if not present.all():
        attributes["gaps"], parts = b"", (C, G.scalars(present))
    description = plugin.Description(keys.n, scale, columns, attributes, keys.encoded_by)
    return first.derived(description, parts, ids)
