"""Holds a scheme to the file of known answers that its plugin brings."""

import json
from pathlib import Path
from typing import Any

import pytest

from pfe_framework.plugin import known_objects


def check_own_answers(scheme: Any, path: Any) -> None:
    if path is None:
        pytest.skip("it has no known answers; pfe known-answers writes some")
    known = json.loads(Path(path).read_bytes())
    place = known["scheme"], known["revision"]
    assert place == (scheme.name, scheme.revision), f"{path} is for another scheme or revision"
    cases = [case for case in known["cases"] if case["curve"] == scheme.curve]
    assert cases, f"{path} has no case for {scheme.curve}"
    for case in cases:
        made = known_objects(scheme.name, case, scheme.backend)
        assert len(made) == len(case["objects"]), f"the number of objects for {case['seed']!r}"
        for i, (ours, expected) in enumerate(zip(made, case["objects"], strict=True)):
            assert ours == expected, f"object {i} for the seed {case['seed']!r}"
