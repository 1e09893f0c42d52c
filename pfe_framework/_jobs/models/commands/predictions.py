"""`pfe decrypt --model`: scores as labels and probabilities."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from typing_extensions import override

from ...._cli.files import naming
from ...._cli.model_options import Scoring
from ...._functional.batches import Key
from ...._functional.pipeline.decrypting import Decryption
from ...._functional.pipeline.results import FirstMiss
from ...._tables.results import ResultTable, Write
from ..model import Model


class Predictions(Scoring):
    """What a model makes of the scores that its keys give."""

    def __init__(self, model: Model, path: Path, *, probabilities: bool) -> None:
        self._model, self._path, self._probabilities = model, path, probabilities
        self.bounds = model.bounds
        self.encoder = model.encoder.fingerprint
        # A classifier with several outputs has no one label. The sign of each score gives its own.
        has_label = model.classes is not None and model.classes.ndim == 1
        self._labels = np.asarray(model.classes).tolist() if has_label else None
        if probabilities:  # some models have none, and say so
            model.predict_proba(model._shaped(np.zeros((0, len(model.weights)))))

    @override
    def check(self, keys: Key, *, assume_fit: bool) -> None:
        with naming(self._path):
            self._model._check_keys(keys, assume_fit=assume_fit)

    @override
    def advice(self, miss: FirstMiss) -> str:
        return self._model._about_bounds()

    @override
    def names(self, job: Decryption) -> list[str]:
        word = "prediction" if self._model.classes is None else "score"
        return [word] if len(self._model.weights) == 1 else self._each(word)

    def _each(self, word: str) -> list[str]:
        return [f"{word}_{one}" for one in self._labels or range(len(self._model.weights))]

    @override
    def table(self, scores: ResultTable) -> ResultTable:
        names = self._each("probability") if self._probabilities else scores.names
        return replace(scores, names=names, labels=self._labels)

    @override
    def writer(self, write: Write) -> Write:
        """Returns the writer. A row that lacks a score has no label, and no probabilities."""
        model = self._model

        def regressing(ids: Sequence[str], results: Any, labels: Sequence[object] = ()) -> None:
            write(ids, model.predict(results))

        def classifying(ids: Sequence[str], results: Any, labels: Sequence[object] = ()) -> None:
            lacking = np.asarray(np.ma.getmaskarray(results).any(axis=1))
            scores = model._shaped(results.filled(0))
            predicted = zip(model.predict(scores).tolist(), lacking, strict=True)
            if self._probabilities:
                chances = model.predict_proba(scores)
                mask = lacking[:, None].repeat(chances.shape[1], axis=1)
                results = np.ma.MaskedArray(chances, mask, fill_value=np.nan)
            write(ids, results, [None if is_lacking else one for one, is_lacking in predicted])

        return regressing if model.classes is None else classifying
