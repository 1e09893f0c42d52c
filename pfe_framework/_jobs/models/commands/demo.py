"""`pfe demo`: handwritten digits, classified while they are encrypted."""

import time
from typing import Annotated

import numpy as np
import typer

from ...._api.schemes import scheme
from ...._cli.common import Backend, Quiet, Threads, note, notes
from ...._core.errors import PluginError
from ...._core.extras import require
from ...._core.groups.elementwise import ElementwiseGroup
from ...._core.registry.schemes import recommended
from ..linear import LinearModel

_HELD_OUT = 300
_TOLERANCE = 1.0


def classify_digits(
    images: Annotated[
        int | None,
        typer.Option(
            min=1,
            max=_HELD_OUT,
            help="How many images to classify. Default: 300, or 1 on a backend in plain Python.",
        ),
    ] = None,
    backend: Backend = None,
    threads: Threads = None,
    quiet: Quiet = False,
) -> None:
    """By default it classifies encrypted images of digits with an encrypted model. It needs the
    demo extra.
    """
    choices = recommended("inner-product")
    if not choices:
        raise PluginError("no inner-product scheme is recommended; see pfe schemes")
    ipfe = scheme(choices[0], backend=backend, threads=threads)
    images = images or (1 if isinstance(ipfe.group, ElementwiseGroup) else _HELD_OUT)
    datasets = require("sklearn.datasets", "demo", "pfe demo")
    linear = require("sklearn.linear_model", "demo", "pfe demo")

    pixels, digits = datasets.load_digits(return_X_y=True)
    order = np.random.default_rng(0).permutation(len(digits))
    unseen, seen = order[:images], order[_HELD_OUT:]
    notes(quiet)(f"Fitting a linear classifier to {len(seen)} of scikit-learn's 8 x 8 digits")
    classifier = linear.LogisticRegression(solver="newton-cg")
    has_alpha = "alpha" in classifier.get_params()  # which replaces C from scikit-learn 1.10
    classifier.set_params(**({"alpha": 100} if has_alpha else {"C": 0.01}))
    classifier.fit(pixels[seen], digits[seen])
    # The images have one owner, so no noise is needed; and labels need only coarse scores.
    model = LinearModel.from_sklearn(classifier, pixels[seen], tolerance=_TOLERANCE, noise=False)

    master = ipfe.setup(model.n)
    keys = model.keygen(ipfe, master, progress=not quiet)
    ciphertexts = model.encrypt(ipfe, master, pixels[unseen], progress=not quiet)
    del master  # from here on, there are only keys and ciphertexts

    start = time.perf_counter()
    scores = model.decrypt(ipfe, keys, ciphertexts, progress=not quiet)
    seconds = time.perf_counter() - start

    if not np.array_equal(scores, model.clear_scores(pixels[unseen])):
        note("error: the decrypted scores differ from the clear ones; please report this")
        raise typer.Exit(1)
    accuracy = np.mean(model.predict(scores) == digits[unseen])
    unquantised = classifier.score(pixels[unseen], digits[unseen])
    print(f"Scores      all {scores.size} equal the clear computation exactly")
    print(f"Accuracy    {accuracy:.1%} on {images} unseen images ({unquantised:.1%} unquantised)")
    print(f"Backend     {ipfe.backend}, {ipfe.curve}, threads: {ipfe.group.threads}")
    print(f"Throughput  {scores.size / seconds:.1f} scores a second, of {model.n} terms each")
    notes(quiet)("For other demos, see pfe demo --help")
