"""Networks that turn noise into rows."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

from fewlabels.networks.base import Network
from fewlabels.networks.images import as_rows
from fewlabels.networks.normalization import WeightNormalized


class Generator(Network):
    """Calling it with a count draws that many rows, in [0, 1] if it is `bounded`."""

    noise_width: int
    layers: nn.Sequential

    def forward(self, count: int) -> Tensor:
        return self.decode(self.draw_noise(count))

    def draw_noise(self, count: int) -> Tensor:
        return torch.rand(count, self.noise_width, device=next(self.parameters()).device)

    def decode(self, noise: Tensor) -> Tensor:
        rows = self.shape_rows(self.layers(noise))
        return rows.sigmoid() if self.settings["bounded"] else rows

    def shape_rows(self, outputs: Tensor) -> Tensor:
        return outputs


class DenseGenerator(Generator, kind="generator"):
    """A softplus MLP. `widths` runs from the noise to the row."""

    def __init__(self, widths: Sequence[int], bounded: bool) -> None:
        super().__init__(widths=list(widths), bounded=bounded)
        self.noise_width = widths[0]
        self.layers = nn.Sequential()
        for inputs, outputs in pairwise(widths[:-1]):
            norm = nn.BatchNorm1d(outputs)
            norm.weight.requires_grad_(False)  # as published, it learns a shift and no scale
            self.layers.extend([nn.Linear(inputs, outputs, bias=False), norm, nn.Softplus()])
        self.layers.append(WeightNormalized(widths[-2], widths[-1], output=True))


class ConvGenerator(Generator, kind="conv-generator"):
    """Three transposed convolutions that each double the sides. Published with 128 `channels`."""

    def __init__(
        self, noise_width: int, image_shape: Sequence[int], channels: int, bounded: bool
    ) -> None:
        super().__init__(
            noise_width=noise_width,
            image_shape=list(image_shape),
            channels=channels,
            bounded=bounded,
        )
        self.noise_width = noise_width
        self.height, self.width, colours = image_shape
        seed = (4 * channels, -(-self.height // 8), -(-self.width // 8))
        dense = nn.Linear(noise_width, seed[0] * seed[1] * seed[2], bias=False)
        self.layers = nn.Sequential(dense, nn.Unflatten(1, seed))
        for inputs, outputs in pairwise([4 * channels, 2 * channels, channels, colours]):
            doubling = nn.ConvTranspose2d(inputs, outputs, 5, 2, padding=2, output_padding=1)
            self.layers.extend([nn.BatchNorm2d(inputs), nn.ReLU(inplace=True), doubling])

    def shape_rows(self, outputs: Tensor) -> Tensor:
        return as_rows(outputs[..., : self.height, : self.width])
