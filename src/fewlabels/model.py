"""Everything that a fit leaves behind and a model file holds."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from torch import Tensor

from fewlabels.advice.familiarity import Familiarity
from fewlabels.auto.calibration import Calibration
from fewlabels.auto.verdict import Verdict
from fewlabels.features.fitted import Features, gather
from fewlabels.features.inputs import Rows
from fewlabels.networks.base import Network, Predictor
from fewlabels.networks.inference import infer
from fewlabels.training.loop import History


class Answers(NamedTuple):
    """What a model says of each row."""

    probabilities: np.ndarray
    unfamiliarity: np.ndarray


class Decisions(NamedTuple):
    """Each row's likeliest class, that class's probability, and the row's unfamiliarity."""

    predicted: np.ndarray
    confidence: np.ndarray
    unfamiliarity: np.ndarray


@dataclass
class Model:
    """A fitted classifier, in the sections of its file.

    The methods that take `rows` need memory only for a chunk of them and for the result.
    """

    classes: np.ndarray
    marker: Any
    features: Features
    predictor: Predictor
    history: History
    calibration: Calibration
    familiarity: Familiarity
    extras: dict[str, Network]
    verdict: Verdict | None

    @property
    def chunk_rows(self) -> int:
        return self.features.chunk_rows(len(self.classes))

    def predict_proba(self, rows: Rows) -> np.ndarray:
        return self._by_chunk(self.probabilities, rows)

    def predict(self, rows: Rows) -> np.ndarray:
        return self.classes[self._by_chunk(lambda part: self.probabilities(part).argmax(1), rows)]

    def decide(self, rows: Rows) -> Decisions:
        def summary(features: Tensor) -> np.ndarray:
            probabilities, unfamiliarity = self.answers(features)
            columns = probabilities.argmax(1), probabilities.max(1), unfamiliarity
            return np.stack(columns, axis=1, dtype=np.float32)

        likeliest, confidence, unfamiliarity = self._by_chunk(summary, rows).T
        return Decisions(self.classes[likeliest.astype(int)], confidence, unfamiliarity)

    def logits(self, features: Tensor) -> Tensor:
        return infer(self.predictor, features.to(next(self.predictor.parameters()).device)).cpu()

    def probabilities(self, features: Tensor) -> np.ndarray:
        return self.calibration.probabilities(self.logits(features)).numpy()

    def answers(self, features: Tensor) -> Answers:
        probabilities = np.empty((len(features), len(self.classes)), np.float32)
        unfamiliarity, step = np.empty(len(features), np.float32), self.chunk_rows
        for start in range(0, len(features), step):
            chunk = slice(start, start + step)
            logits = self.logits(features[chunk])
            probabilities[chunk] = self.calibration.probabilities(logits).numpy()
            unfamiliarity[chunk] = self.familiarity(features[chunk].cpu(), logits).numpy()
        return Answers(probabilities, unfamiliarity)

    def _by_chunk(self, answer: Callable[[Tensor], np.ndarray], rows: Rows) -> np.ndarray:
        return gather(map(answer, self.features.transform_chunks(rows, self.chunk_rows)), len(rows))
