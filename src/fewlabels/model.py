"""Everything that a fit leaves behind and a model file holds."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from torch import Tensor

from fewlabels.auto.calibration import Calibration
from fewlabels.auto.verdict import Verdict
from fewlabels.features.pipeline import Features
from fewlabels.networks.base import Network, Predictor
from fewlabels.networks.inference import infer
from fewlabels.training.loop import History


@dataclass
class Model:
    """A fitted classifier, in the sections of its file."""

    classes: np.ndarray
    marker: Any
    features: Features
    predictor: Predictor
    history: History
    calibration: Calibration
    extras: dict[str, Network]
    verdict: Verdict | None

    def probabilities(self, features: Tensor) -> np.ndarray:
        logits = infer(self.predictor, features.to(next(self.predictor.parameters()).device))
        return self.calibration.probabilities(logits.cpu()).numpy()
