"""Everything that a fit leaves behind and a model file holds."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from torch import Tensor

from fewlabels.advice.familiarity import Familiarity
from fewlabels.auto.calibration import Calibration
from fewlabels.auto.verdict import Verdict
from fewlabels.features.pipeline import Features
from fewlabels.networks.base import Network, Predictor
from fewlabels.networks.inference import infer
from fewlabels.training.loop import History


class Answers(NamedTuple):
    """What a model says of each row."""

    probabilities: np.ndarray
    unfamiliarity: np.ndarray


@dataclass
class Model:
    """A fitted classifier, in the sections of its file."""

    classes: np.ndarray
    marker: Any
    features: Features
    predictor: Predictor
    history: History
    calibration: Calibration
    familiarity: Familiarity
    extras: dict[str, Network]
    verdict: Verdict | None

    def logits(self, features: Tensor) -> Tensor:
        return infer(self.predictor, features.to(next(self.predictor.parameters()).device)).cpu()

    def probabilities(self, features: Tensor) -> np.ndarray:
        return self.calibration.probabilities(self.logits(features)).numpy()

    def answers(self, features: Tensor) -> Answers:
        logits = self.logits(features)
        unfamiliarity = self.familiarity(features.cpu(), logits)
        return Answers(self.calibration.probabilities(logits).numpy(), unfamiliarity.numpy())
