"""The family's leak test: an observer learns the results of its keys, and nothing else.

Each scene is played in two worlds, whose rows differ but give the same results. The observer
must not tell them apart. In a third world a result differs, and it must tell that one: a scene in
which it can learn nothing at all would otherwise pass whatever the scheme did.
"""

import inspect
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any

import pytest

import pfe_framework as pfe

from .parties import Parties

pytestmark = pytest.mark.scheme("mcfe", "dmcfe")


class Play:
    """One run of a scene. `seen` collects what the observer holds."""

    def __init__(self, name: str, G: Any, widths: Sequence[int], seed: bytes | None = None) -> None:
        self._parties = Parties(name, G, widths, pfe.SeededRng(seed) if seed else None)
        self._scheme, self._G = self._parties.scheme, G
        self.corrupt: Sequence[int] = ()
        self.seen: list[Any] = []

    def _acting(self, client: int) -> AbstractContextManager[object]:
        return self._G.corrupt() if client in self.corrupt else nullcontext()

    def send(self, rows: Sequence[Any], label: str = "a", scope: str = "") -> None:
        """Has each client in turn encrypt its value or row. A client with None sends nothing."""
        for i, (client, row) in enumerate(zip(self._parties.clients, rows, strict=False)):
            if row is not None:
                with self._acting(i):
                    x = [row if isinstance(row, list) else [row]]
                    self.seen.append(self._scheme.encrypt(client, x, ids=[label], scope=scope))

    def sign(
        self, function: Any, by: Sequence[int], scope: str = "", signers: list[int] | None = None
    ) -> None:
        """Has the clients in `by` send their shares. Under an authority there are none."""
        if self._parties.has_authority:
            return
        for i in by:
            with self._acting(i):
                options = {"scope": scope, "signers": signers, "allow_disclosure": True}
                self.seen.append(self._scheme.share(self._parties.clients[i], function, **options))

    def key(self, function: Any, scope: str = "") -> None:
        """Gives the observer a key, or every share of it."""
        if self._parties.has_authority:
            self.seen.append(self._parties.key(function, scope=scope, allow_disclosure=True))
        self.sign(function, range(len(self._parties.widths)), scope)


@dataclass(frozen=True)
class Scene:
    """`act(play, h, r)` adds h to what must stay hidden, and r to a result."""

    widths: tuple[int, ...]
    act: Callable[[Play, int, int], None]


def _columns(play: Play, h: int, r: int) -> None:
    play.send([[1 + h + r, 2 - 5 * h], [3 + 2 * h, 4 - 10 * h]])
    play.key(pfe.Sum([2, -1]))


def _split_row(play: Play, h: int, r: int) -> None:
    play.send([[1 + h + r, 2 + 2 * h], [3 - 5 * h]])
    play.key([1, 2, 1])


def _mixed_ids(play: Play, h: int, r: int) -> None:
    play.send([1 + h + r, 2 - h], "a")
    play.send([1 + 3 * h, 2 - 3 * h], "b")
    play.key(pfe.Sum())


def _mixed_scopes(play: Play, h: int, r: int) -> None:
    """A key opens nothing outside its scope, not even beside another scope's key."""
    play.send([1 + r, 2 + h], scope="open")
    play.send([1 + 3 * h, 2 + 7 * h], scope="closed")
    play.key([1, 0], "open")
    play.key([0, 1], "unused")


def _missing_rows(play: Play, h: int, r: int) -> None:
    play.send([1 + h + r, 2 + 2 * h, 3 - 3 * h], "whole")
    play.send([1 + 5 * h, 2 + 7 * h, None], "part")
    play.key(pfe.Sum())


def _corrupt_clients(play: Play, h: int, r: int) -> None:
    """Each honest client has a corrupt one on either side, whose secrets and masks are known."""
    play.corrupt = 0, 2
    play.send([1, 2 + h + r, 3, 4 - h])
    play.key(pfe.Sum())


def _missing_shares(play: Play, h: int, r: int) -> None:
    """No request but the first is complete. Shares of the others must not add up to a key."""
    play.send([1 + h + r, 2 - h])
    play.key([1, 1])
    play.sign([1, 2], by=[0])
    play.sign([2, 4], by=[1])
    play.sign(pfe.Sum([1, 2]), by=[1])


def _shares_of_other_scopes(play: Play, h: int, r: int) -> None:
    """A key for client 0 alone shows its mask, which must not serve in another scope."""
    play.send([1 + r], scope="open")
    play.send([1 + h], scope="closed")
    play.key([1, 0], "open")
    play.sign([1, 0], by=[0], scope="closed")


def _shares_for_other_signers(play: Play, h: int, r: int) -> None:
    play.corrupt = (2,)
    play.send([1 + h, 2, 3 + r])
    play.sign([1, 1, 0], by=[0], signers=[0, 1])
    play.sign([1, 1, 0], by=[1, 2])


SCENES = {
    "columns": Scene((2, 2), _columns),
    "split row": Scene((2, 1), _split_row),
    "mixed ids": Scene((1, 1), _mixed_ids),
    "mixed scopes": Scene((1, 1), _mixed_scopes),
    "missing rows": Scene((1, 1, 1), _missing_rows),
    "corrupt clients": Scene((1, 1, 1, 1), _corrupt_clients),
}
SCENES_OF_SHARES = {
    "missing shares": Scene((1, 1), _missing_shares),
    "shares of other scopes": Scene((1, 1), _shares_of_other_scopes),
    "shares for other signers": Scene((1, 1, 1), _shares_for_other_signers),
}


def _check(name: str, observer: Any, scene: Scene) -> None:
    def world(hidden: int, result: int) -> Callable[[Any], list[Any]]:
        def make(G: Any) -> list[Any]:
            play = Play(name, G, scene.widths)
            scene.act(play, hidden, result)
            return play.seen

        return make

    leak, result = observer.tells_from(world(0, 0), world(1, 0), world(0, 1))
    inputs = inspect.getsource(scene.act)
    assert not leak, f"an observer can tell the two worlds apart, h = 0 and h = 1, in\n{inputs}"
    assert result, "the observer cannot even find a result, so this scene shows nothing"


@pytest.mark.parametrize("scene", SCENES)
def test_only_results_show(leaker: str, observer: Any, scene: str) -> None:
    _check(leaker, observer, SCENES[scene])


@pytest.mark.scheme("dmcfe")
@pytest.mark.parametrize("scene", SCENES_OF_SHARES)
def test_shares_show_only_finished_keys(leaker: str, observer: Any, scene: str) -> None:
    _check(leaker, observer, SCENES_OF_SHARES[scene])


def test_each_setup_scope_and_id_has_hashed_points_of_its_own(leaker: str, observer: Any) -> None:
    """The secrets stay fixed here, so rows hide their values only as far as the hash is random.

    Points that repeat, or whose logs are known, as with ids hashed to scalars, give equations.
    The observer is not told the points, since with fixed secrets it could then open every row.
    """
    places = [(b"one", scope, label) for scope, label in (("", "ab"), ("a", "b"), ("b", "b"))]
    places += [(b"one", "a", "c"), (b"two", "a", "b")]

    def world(h: int) -> Callable[[Any], list[Any]]:
        def make(G: Any) -> list[Any]:
            plays = {seed: Play(leaker, G, (2, 1), seed) for seed in (b"one", b"two")}
            for i, (seed, scope, label) in enumerate(places):
                plays[seed].send([[h * 3**i, h * 7**i]], label, scope)
            return [batch for play in plays.values() for batch in play.seen]

        return make

    leak = observer.tells_from(world(0), world(1), knows_hashes=False)
    assert leak == [False], "an observer can tell the two worlds apart"
