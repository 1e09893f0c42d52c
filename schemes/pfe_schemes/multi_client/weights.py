"""The functions of keys, in their two forms.

Under `total` a key has a row yᵢ for each client, and gives Σ yᵢ·xᵢ. Under `columns` it has a number
wᵢ for each, and gives the row Σ wᵢ·xᵢ. Its support is the clients with a weight other than zero.
"""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
from typing_extensions import override

import pfe_framework as pfe
from pfe_framework import plugin
from pfe_framework.plugin import Array, Flags, HeaderValue, Integers, Reader, Setup

from .clients import (
    MAX_WIDTH,
    ClientKey,
    clients_of,
    construction_of,
    places_of,
    read_names,
    read_number,
)
from .names import ClientNames

Form = Literal["total", "columns"]


def form_of(outputs: int | None) -> Form:
    return "total" if outputs is None else "columns"


@dataclass(frozen=True, eq=False, repr=False)
class Weights(plugin.Clear):
    """The functions of some keys. Each has all clients' weights end to end, zeros included."""

    places: Integers
    """A row (number, first column, width) for each client that may have a weight, in order."""
    outputs: int | None
    """The one width of the clients in the support under `columns`, and None under `total`."""
    names: tuple[str, ...] | None = None
    """A name for each row of `places`, for messages, if the key was made with them."""

    @property
    def form(self) -> Form:
        return form_of(self.outputs)

    @property
    def client_names(self) -> ClientNames:
        return dict(zip(self.places[:, 0].tolist(), self.names or (), strict=False))

    def span(self, place: Integers) -> slice:
        """Returns where the weights are of the client that has this row of `places`."""
        client, start, width = place.tolist()
        return slice(client, client + 1) if self.outputs else slice(start, start + width)

    def columns_of(self, places: Integers) -> Integers:
        """Returns the indices of these clients' weights, end to end."""
        if self.outputs:
            return places[:, 0]
        starts, widths = places[:, 1], places[:, 2]
        shifts: Integers = np.repeat(starts - (widths.cumsum() - widths), widths)
        return shifts + np.arange(len(shifts))

    def uses(self, places: Integers) -> Flags:
        """Returns, for each key, whether each of these clients is in its support."""
        weighted: Flags = (self.weights != 0)[..., self.columns_of(places)]
        if self.outputs or not weighted.size:
            return weighted[..., : len(places)]
        return np.logical_or.reduceat(weighted, places[:, 2].cumsum() - places[:, 2], axis=-1)

    def support(self) -> Integers:
        """Returns the rows of `places` for the clients that any of the keys needs."""
        return self.places[self.uses(self.places).any(axis=0)]

    def is_sound(self) -> bool:
        """Returns whether the weights are all of known clients, whose widths suit the form."""
        known = self.weights[..., self.columns_of(self.places)]
        fit = self.outputs is None or (self.support()[:, 2] == self.outputs).all()
        return bool(fit and np.count_nonzero(known) == np.count_nonzero(self.weights))

    def part(self, key: ClientKey, place: Integers, scope: bytes) -> Array:
        """Returns a client's part Pᵢ of the keys, with a row for each key."""
        construction = construction_of(key.setup)
        own = self.weights[:, self.span(place)]
        if not own.any():
            return construction.G.zeros(len(own), 2 * (self.outputs or 1))
        part = construction.part_of_columns if self.outputs else construction.part_of_total
        return part(key._secret_in(scope), construction.G.scalars(own))

    @override
    def header_fields(self) -> dict[str, HeaderValue]:
        return {"listed": len(self.places), "names": self.names}

    @override
    def shared(self) -> bytes:
        return plugin.pack_integers(self.places)

    @classmethod
    def read(cls, setup: Setup, reader: Reader) -> Self:
        """Reads what a file's keys share, and no keys yet. `outputs` is checked already."""
        header = reader.header
        clients = clients_of(setup)
        count = read_number(header, "listed", 1, clients.count)
        places = plugin.unpack_integers(reader.read(24 * count), count, 3)
        if not are_places(places, setup):
            raise plugin.damaged("its list of clients is not valid")
        outputs = header.integer("outputs") if "outputs" in header else None
        weights = np.empty((0, clients.count if outputs else clients.n), np.int64)
        return cls(weights, places, outputs, read_names(header, "names", count))


def are_places(places: Integers, setup: Setup) -> bool:
    """Returns whether these are places of the setup's clients, in order and not overlapping."""
    clients = clients_of(setup)
    numbers, starts, widths = places.T
    if places.min() < 0 or (places.max(axis=0) > (clients.count - 1, clients.n, MAX_WIDTH)).any():
        return False
    apart = (starts + widths <= np.append(starts[1:], clients.n)).all()
    return bool(apart and widths.all() and (np.diff(numbers) > 0).all())


def width_of_sum(places: Integers, w: Integers) -> int:
    """Returns the one width of the clients that have a weight, or refuses the sum."""
    support = places[w != 0]
    if not len(support):
        raise pfe.InputError("a Sum needs a weight other than zero; small ones need a larger scale")
    first, _, width = support[0].tolist()
    others = support[support[:, 2] != width]
    if len(others):
        raise pfe.ShapeError(
            f"a Sum adds rows of one width, but client {first} has {width} columns and client "
            f"{others[0, 0]} has {others[0, 2]}; give one of them the weight 0"
        )
    return int(width)


def to_weights(setup: Setup, given: object, scale: plugin.Scale) -> plugin.Functions[Weights]:
    """Checks, scales and rounds a `Sum`, a y, or a batch of y."""
    places = places_of(setup)
    if given is pfe.Sum:
        raise pfe.InputError("Sum must be called: pass pfe.Sum(), or pfe.Sum(weights)")
    if not isinstance(given, pfe.Sum):
        (y,), is_batch = plugin.to_vectors([given], setup.parameters.n, scale, "y")
        return plugin.Functions(Weights(y, places, None), is_batch, plugin.column_names(given))
    listed = np.ones(len(places), np.int64) if given.weights is None else given.weights
    wanted = pfe.ShapeError(f"a Sum takes one list of {len(places)} weights, one for each client")
    try:
        (w,), is_batch = plugin.to_vectors([listed], len(places), scale, "w")
    except pfe.ShapeError:
        raise wanted from None
    if is_batch:
        raise wanted
    m = width_of_sum(places, w[0])
    return plugin.Functions(Weights(w, places, m), False, None, {"outputs": m.to_bytes(8)})
