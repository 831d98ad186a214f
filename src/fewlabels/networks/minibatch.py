"""Minibatch discrimination (Salimans et al., 2016)."""

import torch
from torch import Tensor, nn

from fewlabels.networks.normalization import WeightNormalized


class MinibatchDiscrimination(nn.Module):
    """Evidence that a row is real, from how crowded its batch is around it: (n, d) to (n, 1).

    The evidence is added to all K logits alike. It moves the odds of "fake" and leaves the class
    probabilities alone, so that a prediction never depends on the rows that come with it.
    """

    def __init__(self, width: int, kernels: int = 100, kernel_width: int = 5) -> None:
        super().__init__()
        self.kernels = kernels
        self.projection = WeightNormalized(width, kernels * kernel_width, output=True)
        self.evidence = nn.Linear(kernels, 1)

    def forward(self, features: Tensor) -> Tensor:
        return self.evidence(self.crowding(features))

    def crowding(self, features: Tensor) -> Tensor:
        """For each row and kernel, the mean of exp(-L1 distance) to the other rows."""
        points = self.projection(features).float().unflatten(1, (self.kernels, -1)).transpose(0, 1)
        closeness = torch.cdist(points, points, p=1).neg().exp()
        return (closeness.sum(2).T - 1) / max(1, len(features) - 1)
