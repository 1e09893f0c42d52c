"""`pfe decrypt --model`: scores as labels and probabilities."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from .._models.model import Model
from .._tables.results import ResultTable, Write


class Predictions:
    """What a model makes of the scores that its keys give."""

    def __init__(self, model: Model, *, probabilities: bool) -> None:
        self._model, self._probabilities = model, probabilities
        self._classes = None if model.classes is None else model.classes.tolist()
        if probabilities:  # some models have none, and say so
            model.predict_proba(model._shaped(np.zeros((0, len(model.weights)))))

    @property
    def names(self) -> list[str]:
        """Of the scores."""
        classes, count = self._classes, len(self._model.weights)
        word = "prediction" if classes is None else "score"
        return [word] if count == 1 else [f"{word}_{one}" for one in classes or range(count)]

    def table(self, scores: ResultTable) -> ResultTable:
        chances = [f"probability_{label}" for label in self._classes or ()]
        names = chances if self._probabilities else scores.names
        return replace(scores, names=names, labels=self._classes)

    def writer(self, write: Write) -> Write:
        """Takes scores. A row that lacks one has no label, and no probabilities."""
        model, classes = self._model, self._classes
        if classes is None:
            return write

        def predicting(ids: Sequence[str], results: Any, labels: Sequence[object] = ()) -> None:
            lacking = np.asarray(np.ma.getmaskarray(results).any(axis=1))
            scores = model._shaped(results.filled(0))
            predicted = zip(model.predict(scores).tolist(), lacking, strict=True)
            if self._probabilities:
                mask = lacking[:, None].repeat(len(classes), axis=1)
                results = np.ma.MaskedArray(model.predict_proba(scores), mask, fill_value=np.nan)
            write(ids, results, [None if is_lacking else one for one, is_lacking in predicted])

        return predicting
