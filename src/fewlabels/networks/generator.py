"""Networks that turn noise into rows."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

from fewlabels.networks.base import Network


class Generator(Network, kind="generator"):
    """A softplus MLP on uniform noise. `widths` runs from the noise to the row."""

    def __init__(self, widths: Sequence[int]) -> None:
        super().__init__(widths=list(widths))
        self.noise_width = widths[0]
        self.hidden = nn.Sequential()
        for inputs, outputs in pairwise(widths[:-1]):
            self.hidden.extend([nn.Linear(inputs, outputs), nn.BatchNorm1d(outputs), nn.Softplus()])
        self.output = nn.Linear(widths[-2], widths[-1])

    def forward(self, count: int) -> Tensor:
        noise = torch.rand(count, self.noise_width, device=self.output.weight.device)
        return self.output(self.hidden(noise))
