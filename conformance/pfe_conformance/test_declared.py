"""The checks of a `DeclaredScheme`. Each runs the scheme's own example."""

import itertools
import pickle
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pytest

import pfe_framework as pfe
from pfe_framework.plugin import Array, DeclaredScheme, Record, Rehearsal, Step

from .answers import check_own_answers
from .exponents import ExponentGroup
from .leaks import BLIND, World, assert_alike, distinguishable
from .test_6_randomness import after_seeding

pytestmark = pytest.mark.declared
_NO_PLAINTEXT = "its example takes no plaintext from run, which the leak test needs"
_SHORTEST_RANDOM_BYTES = 12  # two random strings of this length are equal once in 2⁹⁶ times


def twin(scheme: DeclaredScheme, backend: str | None = None, **options: Any) -> Any:
    return pfe.scheme(scheme.name, backend or scheme.backend, scheme.curve, **options)


def test_its_example_holds_and_makes_every_kind_of_record(scheme: DeclaredScheme) -> None:
    made = {type(record) for record in scheme.rehearse().records()}
    unchecked = [cls.__name__ for cls in scheme.records if cls not in made]
    assert not unchecked, "no step of the example returns these, so nothing checks them"


def test_known_answers(scheme: DeclaredScheme) -> None:
    check_own_answers(scheme, scheme.known_answers)


def _replacing_records(copy: Callable[[Record], Record]) -> Callable[..., Any]:
    def replaced(value: Any) -> Any:
        if isinstance(value, Record):
            stored = copy(value)
            assert (type(stored), pfe.dumps(stored)) == (type(value), pfe.dumps(value))
            return stored
        if type(value) in (tuple, list):
            return type(value)(map(replaced, value))
        return value

    return lambda name, call: replaced(call())


def test_its_example_holds_on_stored_records(scheme: DeclaredScheme) -> None:
    stored = _replacing_records(lambda r: pfe.loads(pfe.dumps(r), backend=scheme.backend))
    scheme.rehearse(Rehearsal(scheme.G, perform=stored))


def test_its_example_holds_on_pickled_records(scheme: DeclaredScheme) -> None:
    pickled = _replacing_records(lambda r: pickle.loads(pickle.dumps(r)))
    scheme.rehearse(Rehearsal(scheme.G, perform=pickled))


def test_backends_give_the_same_bytes(scheme: DeclaredScheme, peer: str) -> None:
    ours, theirs = (
        twin(scheme, backend, rng=pfe.SeededRng(b"conformance")).rehearse().records()
        for backend in (scheme.backend, peer)
    )
    for record, other in zip(ours, theirs, strict=True):
        about = f"{record!r} differs on {peer}; draw only from self.random or self.rng"
        assert pfe.dumps(record) == pfe.dumps(other), about


def _values(name: str, value: object) -> Iterable[tuple[str, bytes]]:
    """Yields each element and each long string of bytes that a value holds, with its place."""
    if isinstance(value, Record):
        for part, inner in value.parts().items():
            yield from _values(f"{name}.{part}", inner)
    elif isinstance(value, Array):
        for index in np.ndindex(value.shape):
            yield f"{name}{list(index) or ''}", value.group.encode(value[index])
    elif isinstance(value, tuple | list):
        for inner in value:
            yield from _values(name, inner)
    elif isinstance(value, bytes) and len(value) >= _SHORTEST_RANDOM_BYTES:
        yield name, value


def _repeats(scheme: DeclaredScheme, step: Step, again: object) -> list[str]:
    """Returns the places in a step's records whose values another call gave too."""
    G = scheme.G
    constants = [G.lift(kind, [0, 1]) for kind in ("scalar", "g1", "g2", "gt")]
    passed_on = {data for _, data in _values("", (constants, step.arguments))}
    repeated = {data for _, data in _values("", again)} - passed_on
    records = [made for made in step.results if isinstance(made, Record)]
    places = [place for place, data in _values(step.name, records) if data in repeated]
    exempt = set(scheme.deterministic)
    return [place for place in places if not exempt & {step.name, place.partition("[")[0]}]


def _assert_none(stale: list[str]) -> None:
    if stale:
        raise AssertionError(
            f"{', '.join(stale[:10])} came out the same twice, so some randomness is constant or "
            "reused. Only what the paper makes without any belongs in the scheme's deterministic"
        )


def test_each_call_draws_fresh_randomness(scheme: DeclaredScheme) -> None:
    steps = scheme.rehearse().steps
    _assert_none([place for step in steps for place in _repeats(scheme, step, step.call())])


def test_a_new_scheme_draws_anew_whatever_python_or_numpy_are_seeded_with(
    scheme: DeclaredScheme,
) -> None:
    first, second = (after_seeding(lambda: twin(scheme).rehearse().steps) for _ in range(2))
    pairs = zip(first, second, strict=True)
    _assert_none([place for one, other in pairs for place in _repeats(scheme, one, other.results)])


def test_what_is_listed_as_deterministic_exists(scheme: DeclaredScheme) -> None:
    steps = scheme.rehearse().steps
    names = {step.name for step in steps}
    for step in steps:
        parts = (part for made in step.results if isinstance(made, Record) for part in made.parts())
        names |= {f"{step.name}.{part}" for part in parts}
    assert set(scheme.deterministic) <= names, "these are no steps of the example, nor their parts"


def test_no_public_record_holds_a_secret_scalar(scheme: DeclaredScheme) -> None:
    records = scheme.rehearse().records()
    files = [(record, pfe.dumps(record)) for record in records if not record.secret]
    for record in records:
        for part, scalars in record.secret_scalars().items():
            for place, data in _values(f"{record.kind}.{part}", scalars):
                is_small = len(set(data)) < _SHORTEST_RANDOM_BYTES  # as a party's number is
                shown_in = [public for public, file in files if data in file and not is_small]
                assert not shown_in, f"they hold {place}; if it is no secret, mark it public=True"


def _is_plaintext(value: object, run: Rehearsal) -> bool:
    own = [data for _, data in _values("", value)]
    return any(own == [data for _, data in _values("", hidden)] != [] for hidden in run.plaintexts)


def test_no_step_opens_a_plaintext_with_an_exposed_record(scheme: DeclaredScheme) -> None:
    run = scheme.rehearse()
    opening = [s for s in run.steps if any(_is_plaintext(made, run) for made in s.results)]
    for step, record in itertools.product(opening, run.exposed):
        if any(type(given) is type(record) for given in step.arguments):
            try:
                opened = step.call(record)
            except Exception:  # any refusal will do
                continue
            assert not _is_plaintext(opened, run), f"{step.name} opens it with {record!r}"


def _rehearsal(name: str, world: bytes) -> Rehearsal:
    G = ExponentGroup(next(s.curves[0] for s in pfe.schemes() if s.name == name))
    scheme: DeclaredScheme = pfe.scheme(name, backend=G)
    return scheme.rehearse(Rehearsal(G, world=world))


def _world(name: str, world: bytes, *, with_secrets: bool = False) -> World:
    def make() -> list[Any]:
        run = _rehearsal(name, world)
        return [*(r for r in run.records() if with_secrets or not r.secret), *run.exposed]

    return make


def _shown(plaintext: Array | bytes) -> str:
    if isinstance(plaintext, bytes):
        return plaintext.hex()
    exponents = [int.from_bytes(data) for _, data in _values("", plaintext)]
    return f"{exponents}{plaintext.kind}"


def test_public_records_hide_the_plaintexts(leaker: str) -> None:
    plaintexts = [_rehearsal(leaker, world).plaintexts for world in (b"first", b"second")]
    if not plaintexts[0]:
        pytest.skip(_NO_PLAINTEXT)
    one, other = (f"the plaintexts {', '.join(map(_shown, some))}" for some in plaintexts)
    assert_alike(_world(leaker, b"first"), _world(leaker, b"second"), (one, other))


def test_the_leak_test_would_see_the_plaintexts_with_the_keys(leaker: str) -> None:
    if not _rehearsal(leaker, b"").plaintexts:
        pytest.skip(_NO_PLAINTEXT)
    if not distinguishable(*(_world(leaker, w, with_secrets=True) for w in (b"first", b"second"))):
        pytest.skip(BLIND)
