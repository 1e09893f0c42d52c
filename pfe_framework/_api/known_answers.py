"""What a scheme makes from a seed, in the form of a plugin's file of known answers."""

from typing import Any

from .._core.errors import InputError, PluginError
from .._core.groups.arrays import Array
from .._core.groups.protocol import PairingGroup
from .._core.randomness import SeededRng
from .._core.registry.discovery import registry
from .._core.registry.schemes import create_scheme
from .._declared.records import Record
from .._declared.rehearsal import Rehearsal
from .._declared.scheme import DeclaredScheme
from .._functional.scheme import FunctionalScheme


def _in_hex(elements: dict[str, list[bytes]]) -> dict[str, list[str]]:
    return {kind: [e.hex() for e in some] for kind, some in elements.items() if some}


def _in_json(value: Any) -> Any:
    if isinstance(value, Array):
        return [_in_json(row) for row in value] if value.shape else value.group.encode(value).hex()
    if isinstance(value, tuple):
        return [_in_json(item) for item in value]
    return value.hex() if isinstance(value, bytes) else value


def _of_declared(scheme: DeclaredScheme, size: int) -> list[dict[str, Any]]:
    objects = []
    for step in scheme.rehearse(Rehearsal(scheme.G, size)).steps:
        for made in step.results:
            if isinstance(made, Record):
                parts = {name: _in_json(value) for name, value in made.parts().items()}
                objects.append({"step": step.name, "kind": made.kind, "parts": parts})
            elif isinstance(made, Array | bytes):
                objects.append({"step": step.name, "value": _in_json(made)})
    return objects


def _of_functional(
    scheme: FunctionalScheme, x: list[int], y: list[int], rng: SeededRng
) -> list[dict[str, Any]]:
    trial = scheme.trial(len(x), rng)
    with trial.listening() as sent:
        key = trial.key(y, rng=rng)
        ciphertext = trial.encrypt(x, ids=scheme.family.bound_ids(("row",)), rng=rng)
    objects: list[Any] = [obj for obj in (*trial.public, *sent) if hasattr(obj, "elements")]
    listed = [{"kind": obj.kind, "elements": _in_hex(obj.elements())} for obj in objects]
    return [*listed, {"result": scheme.decrypt(key, ciphertext)}]


def known_objects(
    name: str, case: dict[str, Any], backend: str | PairingGroup | None = None
) -> list[dict[str, Any]]:
    """Returns what a scheme makes in one case of a file of known answers: the case's "objects"."""
    rng = SeededRng(case["seed"].encode())
    scheme = create_scheme(name, backend, case["curve"])
    if isinstance(scheme, DeclaredScheme):
        return _of_declared(create_scheme(name, backend, case["curve"], rng=rng), case["size"])
    return _of_functional(scheme, case["x"], case["y"], rng)


def new_known_answers(name: str, backend: str | None) -> dict[str, Any]:
    """Returns the content of a file, with two cases for each of the scheme's curves."""
    curves = registry().scheme(name).curves
    scheme = create_scheme(name, backend)
    inputs: list[dict[str, Any]]
    if isinstance(scheme, DeclaredScheme):
        inputs = [{"size": 2}, {"size": 3}]
    elif isinstance(scheme, FunctionalScheme) and scheme.has_trial:
        inputs = [{"x": [4, -5], "y": [2, 3]}, {"x": [25, 0, -14], "y": [-13, -40, 39]}]
    else:
        raise InputError(
            f"{name} is neither a DeclaredScheme nor a functional scheme with a Trial, so its "
            "plugin must check its known answers itself"
        )
    cases = []
    for curve in curves:
        for number, given in enumerate(inputs, 1):
            case = {"curve": curve, "seed": f"{name} {curve} {number}", **given}
            objects = known_objects(name, case, backend)
            if objects != known_objects(name, case, backend):
                raise PluginError(
                    f"{name} makes other objects each time from one seed. It must draw only from "
                    "the generator that it is given: self.rng, or in a construction draw and fresh"
                )
            cases.append({**case, "objects": objects})
    return {"scheme": name, "revision": scheme.revision, "cases": cases}
