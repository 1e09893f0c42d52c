"""Keys and ciphertexts, with what these schemes add to them."""

from dataclasses import dataclass

import numpy as np
from typing_extensions import override

import pfe_framework as pfe
from pfe_framework import plugin
from pfe_framework.plugin import Integers

from ..parties.names import quoted
from .clients import OfClients
from .names import ClientNames, in_scope, one_client
from .weights import Form, Weights


def read_only(values: Integers) -> Integers:
    view = values.view()
    view.flags.writeable = False
    return view


class _Scoped(OfClients, plugin.Items):
    @property
    def scope(self) -> bytes:
        """The name of the round of data. A key decrypts only the rows of its own scope."""
        return self.description.attributes["scope"]

    def _scope_shown(self) -> str:
        return f", scope {quoted(self.scope)}" if self.scope else ""


@dataclass(frozen=True, eq=False, repr=False)
class Ciphertext(_Scoped, pfe.Ciphertext):
    """One encrypted row of one client, or a batch of them."""

    @property
    def client(self) -> int | None:
        """The client's number. It is None only for the rows that `decrypt` joins internally."""
        number = self.description.attributes.get("client")
        return None if number is None else int.from_bytes(number)

    @override
    def _summary(self) -> str:
        return f"{super()._summary()}, client {self.client}{self._scope_shown()}"


@dataclass(frozen=True, eq=False, repr=False)
class Key(_Scoped, pfe.Key):
    """Opens one function of the clients' rows, for every id of its scope; or a batch of keys."""

    @property
    @override
    def functions(self) -> Weights:
        functions = super().functions
        assert isinstance(functions, Weights)
        return functions

    @property
    @override
    def outputs(self) -> int | None:
        return self.functions.outputs

    @property
    def form(self) -> Form:
        """How the key combines rows: "columns" for a `Sum`, and otherwise "total"."""
        return self.functions.form

    @property
    def weights(self) -> Integers:
        """The weights, scaled and rounded, with a row for each key."""
        return read_only(self.functions.weights)

    @property
    def support(self) -> tuple[int, ...]:
        """The numbers of the clients with a nonzero weight, whose rows `decrypt` needs."""
        return tuple(self.functions.support()[:, 0].tolist())

    @plugin.once_property
    def _names(self) -> ClientNames:
        return self.functions.client_names

    def _who(self, client: int | None) -> str:
        return one_client(client, self._names)

    def _check_source(self, rows: Ciphertext) -> None:
        """Refuses rows that are not one client's, in this key's setup and scope."""
        if (rows.scheme, rows.setup.parameters) != (self.scheme, self.setup.parameters):
            whole = "setup" if self.scheme == "mcfe" else "roster"
            raise pfe.MismatchError(
                f"the rows of client {rows.client} are of another {whole} ({rows.setup_id.hex()}) "
                f"than the key ({self.setup_id.hex()})"
            )
        if rows.client is None or rows.ids is None:
            raise plugin.damaged("it holds rows with no client, or with no ids")
        if rows.scope != self.scope:
            raise pfe.MismatchError(
                f"the rows of {self._who(rows.client)} are in {in_scope(rows.scope)}, but the key "
                f"is for {in_scope(self.scope)}"
            )

    def _check_columns(self, rows: Ciphertext, place: Integers) -> None:
        """Refuses a client's rows that do not fit its row of `places`."""
        client, start, width = place.tolist()
        owners = "key", f"rows of {self._who(client)}"
        plugin.check_rows_encoder(self.encoded_by, rows.encoded_by, owners)
        if rows.n != width:
            raise pfe.MismatchError(
                f"the {owners[1]} have width {rows.n}, but the key expects {width}"
            )
        names = self.columns
        if names and not self.outputs:
            names = names[start : start + width]
        plugin.check_same_columns(names, rows.columns, owners)

    @override
    def matches(self, ciphertext: pfe.Ciphertext) -> bool:
        """Whether the rows are of this key's setup and scope, with no other columns or encoder."""
        if not isinstance(ciphertext, Ciphertext):
            return False
        support = self.functions.support()
        try:
            self._check_source(ciphertext)
            for place in support[np.equal(support[:, 0], ciphertext.client or 0)]:
                self._check_columns(ciphertext, place)
        except pfe.Error:
            return False
        return True

    @override
    def _summary(self) -> str:
        form = ", Sum" if self.outputs else ""
        return super()._summary() + form + self._scope_shown()
