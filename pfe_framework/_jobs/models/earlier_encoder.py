"""Checks that the encoder of an earlier version serves a refitted pipeline."""

from collections.abc import Sequence
from typing import Any

from ..._core.errors import MismatchError, counted
from ..._core.warn_at_caller import warn
from ..._inputs.column_names import some_names
from ..._inputs.match_columns import match_names
from .encoder import Encoder
from .formulas import Domain
from .layout import Input, RowLayout

_START_AGAIN = "make the model without after=, and encrypt again under a new setup"


def _listed(categories: Sequence[Any]) -> str:
    return f"the {'category' if len(categories) == 1 else 'categories'} {some_names([*categories])}"


def _compare(old: Input, new: Input, domain: Domain) -> None:
    """Refuses a refit that would score some stored row wrongly, and warns of other changes."""
    keep = f"refit with the encoder's categories, or {_START_AGAIN}"
    if old.others != "refuse" and new.others not in (old.others, "ignore"):
        was = "numbers" if old.is_number else "unknown categories"
        now = "reads it as numbers" if new.is_number else "refuses them"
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
    lost = [one for one in old.categories if one not in learnt]
    if lost and new.others == "ignore":
        warn(
            f"the encoder has {_listed(lost)} in {old.label}, which the estimator has not seen; "
            "rows of that kind are scored as it scores an unknown category",
            UserWarning,
        )


def _owner_of(layout: RowLayout) -> dict[int, int]:
    return {at: owner for owner, columns in enumerate(layout.owners or ()) for at in columns}


def places_in(encoder: Encoder, layout: RowLayout, domains: Sequence[Domain]) -> dict[int, int]:
    """Returns the number of the encoder's input for each position that a pipeline reads."""
    if encoder.columns and layout.columns:
        matches = match_names(layout.columns, encoder.columns, "the encoder")
    elif encoder.width == layout.width:
        numbers = {one.position: which for which, one in enumerate(encoder.inputs)}
        matches = [numbers.get(one.position) for one in layout.inputs]
    else:
        raise MismatchError(
            f"the encoder is for {counted(encoder.width, 'column')}, "
            f"and the estimator for {layout.width}"
        )
    places = {}
    for new, found in zip(layout.inputs, matches, strict=True):
        if found is None:
            raise MismatchError(
                f"the estimator uses {new.label}, which the encoder does not read; {_START_AGAIN}"
            )
        _compare(encoder.inputs[found], new, domains[new.position])
        places[new.position] = found
    asked, held = _owner_of(layout), _owner_of(encoder._layout)
    if asked and any(asked[at] != held.get(encoder.inputs[i].position) for at, i in places.items()):
        raise MismatchError("an encoder keeps the owners that it was made with; omit owners=")
    return places
