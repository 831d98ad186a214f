"""From a network's logits to probabilities that can be taken at face value."""

from dataclasses import dataclass

from torch import Tensor


@dataclass(frozen=True)
class Calibration:
    """A temperature, and a share of probability spread evenly. Neither changes the top class."""

    temperature: float = 1.0
    floor: float = 0.0

    def probabilities(self, logits: Tensor) -> Tensor:
        softened = (logits / self.temperature).softmax(-1)
        return (1 - self.floor) * softened + self.floor / logits.shape[-1]
