"""A pipeline's columns against those of an earlier encoder, and against their owners."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from ..._core.errors import InputError, MismatchError, counted
from ..._core.warn_at_caller import warn
from ..._inputs.column_names import fold, is_integer, some_names
from .encoder import Encoder
from .layout import Input, Layout, Owners
from .terms import Domain

_START_AGAIN = "make the model without after=, and encrypt again under a new setup"


def _listed(categories: Sequence[Any]) -> str:
    return f"the {'category' if len(categories) == 1 else 'categories'} {some_names([*categories])}"


def _compare(old: Input, new: Input, domain: Domain) -> None:
    """Refuses a refit that would score some stored row wrongly, and warns of other changes."""
    keep = f"refit with the encoder's categories, or {_START_AGAIN}"
    if old.others != "refuse" and new.others not in (old.others, "ignore"):
        was, now = ("numbers" if old.is_number else "unknown categories"), "refuses them"
        now = "reads it as numbers" if new.is_number else now
        raise MismatchError(
            f"the encoder takes any {was} in {old.label}, but the estimator {now}; {_START_AGAIN}"
        )
    if old.is_number and not set(new.values) <= set(old.values):
        raise MismatchError(
            f"the estimator needs bins, splines or another function of {old.label} that the "
            f"encoder does not apply; keep the first model's fitted step, or {_START_AGAIN}"
        )
    if old.may_be_missing and not new.may_be_missing:
        raise MismatchError(
            f"the encoder takes missing cells in {old.label}, but the estimator has no score for "
            f"them; impute them, or {_START_AGAIN}"
        )
    if new.may_be_missing and not old.may_be_missing:
        warn(
            f"the estimator takes missing cells in {old.label}, but the encoder does not; "
            "rows that have them still cannot be encrypted",
            UserWarning,
        )
    if refused := [one for one in old.categories if not domain.takes(one)]:
        raise MismatchError(
            f"the encoder has {_listed(refused)} in {old.label}, for which the estimator has no "
            f'score; refit with handle_unknown="ignore", {keep}'
        )
    known, learnt = set(old.categories), set(new.categories)
    if added := [one for one in new.categories if one not in known]:
        change = f"the estimator has {_listed(added)} in {old.label}, which the encoder lacks"
        if old.others != "refuse":
            raise MismatchError(
                f"{change}, so stored rows of that kind would score wrongly; {keep}"
            )
        warn(f"{change}; rows of that kind still cannot be encrypted", UserWarning)
    if new.others == "ignore" and (lost := [one for one in old.categories if one not in learnt]):
        warn(
            f"the encoder has {_listed(lost)} in {old.label}, which the estimator has not seen; "
            "rows of that kind are scored as it scores an unknown category",
            UserWarning,
        )


def _owner_of(layout: Layout) -> dict[int, int]:
    return {at: owner for owner, columns in enumerate(layout.owners or ()) for at in columns}


def places_in(encoder: Encoder, layout: Layout, domains: Sequence[Domain]) -> dict[int, int]:
    """For the position of each input of a pipeline's layout, the number of the encoder's input."""
    by_name = encoder.columns is not None and layout.columns is not None
    if not by_name and encoder.width != layout.width:
        raise MismatchError(
            f"the encoder is for {counted(encoder.width, 'column')}, "
            f"and the estimator for {layout.width}"
        )
    exact = {one.name if by_name else one.position: i for i, one in enumerate(encoder.inputs)}
    loose = {fold(name): i for i, name in enumerate(encoder.columns or ())}
    places, taken = {}, set()
    for new in layout.inputs:
        found = exact.get(new.position)
        if by_name:
            found = exact.get(new.name, loose.get(fold(str(new.name))))
        if found is None or found in taken:
            raise MismatchError(
                f"the estimator uses {new.label}, which the encoder does not read; {_START_AGAIN}"
            )
        _compare(encoder.inputs[found], new, domains[new.position])
        places[new.position] = found
        taken.add(found)
    asked, held = _owner_of(layout), _owner_of(encoder._layout)
    if asked and any(asked[at] != held.get(encoder.inputs[i].position) for at, i in places.items()):
        raise MismatchError("an encoder keeps the owners that it was made with; omit owners=")
    return places


def _is_list(given: object) -> bool:
    return isinstance(given, Iterable) and not isinstance(given, str | bytes | set | dict)


def check_owners(given: Any, names: tuple[str, ...] | None, width: int) -> Owners:
    """Checks an `owners=` argument, and gives the positions of each one's columns."""
    listed = list(given) if _is_list(given) else []
    if not listed or not all(map(_is_list, listed)):
        raise InputError("owners must have a list of columns for each owner, by name or position")
    places = {name: at for at, name in enumerate(names or ())}

    def position(column: Any) -> int:
        if is_integer(column) and 0 <= column < width:
            return int(column)
        if isinstance(column, str) and column in places:
            return places[column]
        raise InputError(f"owners lists {column!r}, which is not one of the estimator's columns")

    owners = tuple(tuple(map(position, columns)) for columns in listed)
    counts = Counter(at for columns in owners for at in columns)
    if twice := [names[at] if names else str(at) for at, count in counts.items() if count > 1]:
        raise InputError(f"owners lists {some_names(twice)} twice; a column has one owner")
    return owners


def shared_out(layout: Layout, owners: Owners) -> Layout:
    """The same inputs, owner after owner."""
    inputs = {one.position: one for one in layout.inputs}
    for owner, columns in enumerate(owners):
        if inputs.keys().isdisjoint(columns):
            raise InputError(f"owner {owner} has no column that the estimator uses")
    ordered = tuple(inputs.pop(at) for columns in owners for at in columns if at in inputs)
    if inputs:
        raise InputError(
            f"owners gives {next(iter(inputs.values())).label} to nobody; every column that the "
            "estimator uses needs an owner"
        )
    return replace(layout, inputs=ordered, owners=owners)
