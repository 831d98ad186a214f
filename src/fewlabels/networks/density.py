"""Density models. Each maps rows to log p(x), differentiably in the rows."""

import math
from collections.abc import Sequence
from typing import ClassVar

import torch
from torch import Tensor, nn
from torch.nn import functional

from fewlabels.networks.images import as_images
from fewlabels.networks.normalization import sample_rows
from fewlabels.runtime.device import full_precision


class Density(nn.Module):
    """A model of the pool, with the log-density below which a row counts as rare."""

    learning_rate: ClassVar[float]
    threshold: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("threshold", torch.zeros(()))

    def initialize(self, pool: Tensor) -> None:
        """Choose starting values that suit the data."""

    @torch.no_grad()
    def set_threshold(self, pool: Tensor, share: float = 0.1) -> None:
        """Set `threshold` so that this share of the pool lies below it."""
        log_densities = torch.cat([self(rows) for rows in sample_rows(pool, 1000).split(100)])
        self.threshold.copy_(log_densities.quantile(share))


class GaussianMixture(Density):
    """A mixture of Gaussians with diagonal covariances."""

    learning_rate = 3e-2
    floor: Tensor  # under every variance; without it a constant column has infinite density

    def __init__(self, width: int, components: int = 64) -> None:
        super().__init__()
        self.shares = nn.Parameter(torch.zeros(components))
        self.means = nn.Parameter(torch.zeros(components, width))
        self.log_variances = nn.Parameter(torch.zeros(components, width))
        self.register_buffer("floor", torch.zeros(()))

    @torch.no_grad()
    def initialize(self, pool: Tensor) -> None:
        self.means.copy_(pool[torch.randint(len(pool), self.shares.shape)])
        variance = sample_rows(pool, 1000).var(0).mean().clamp_min(1e-6)
        self.log_variances.fill_((variance / 4).log())
        self.floor.copy_(variance / 100)

    def forward(self, rows: Tensor) -> Tensor:
        rows, precisions = rows.float(), 1 / (self.log_variances.exp() + self.floor)
        constants = (self.means.square() * precisions - (precisions / (2 * math.pi)).log()).sum(1)
        with full_precision(rows.device):  # the expanded square is a difference of large numbers
            squares = rows.square() @ precisions.T - 2 * rows @ (self.means * precisions).T
        return (self.shares.log_softmax(0) - 0.5 * (squares + constants)).logsumexp(1)


class PixelCNN(Density):
    """Each pixel given those above and to its left, as a mixture of discretized logistics.

    Pixels lie in [0, 1] on `levels` evenly spaced values. A pixel's colours share its mixture
    component (van den Oord et al., 2016; Salimans et al., 2017).
    """

    learning_rate = 5e-3

    def __init__(
        self,
        image_shape: Sequence[int],
        channels: int = 24,
        depth: int = 3,
        components: int = 3,
        levels: int = 256,
    ) -> None:
        super().__init__()
        self.image_shape, self.components = image_shape, components
        self.half_step = 0.5 / (levels - 1)
        colours = image_shape[2]
        self.first = CausalConvolution(colours, channels, 5, sees_centre=False)
        self.blocks = nn.ModuleList(
            CausalConvolution(channels, channels, 3, sees_centre=True) for _ in range(depth)
        )
        self.output = nn.Conv2d(channels, components * (1 + 2 * colours), 1)

    def forward(self, rows: Tensor) -> Tensor:
        images = as_images(rows.float(), self.image_shape)
        hidden = self.first(2 * images - 1)
        for block in self.blocks:
            hidden = hidden + block(hidden.relu())
        outputs = self.output(hidden.relu()).float().unflatten(1, (self.components, -1))
        shares = outputs[:, :, 0].log_softmax(1)
        means, log_scales = outputs[:, :, 1:].chunk(2, dim=2)
        masses = self._log_masses(images[:, None], means + 0.5, (log_scales - 2).clamp_min(-7))
        return (shares + masses.sum(2)).logsumexp(1).sum((1, 2))

    def _log_masses(self, pixels: Tensor, means: Tensor, log_scales: Tensor) -> Tensor:
        """The log of the logistic's mass in each pixel's bin. The end bins take in the tails."""
        sharpness = (-log_scales).exp()
        centre, half = (pixels - means) * sharpness, self.half_step * sharpness
        below_top, above_bottom = functional.logsigmoid(torch.stack([half + centre, half - centre]))
        # sigmoid(a) - sigmoid(b) = sigmoid(a) sigmoid(-b) (1 - exp(b - a)), with no cancellation.
        inner = below_top + above_bottom + (-torch.expm1(-2 * half)).log()
        inner = torch.where(pixels > 1 - self.half_step, above_bottom, inner)
        return torch.where(pixels < self.half_step, below_top, inner)


class CausalConvolution(nn.Conv2d):
    """A convolution that is blind to the pixels after its centre in reading order."""

    mask: Tensor

    def __init__(self, inputs: int, outputs: int, kernel: int, *, sees_centre: bool) -> None:
        super().__init__(inputs, outputs, kernel, padding=kernel // 2)
        visible = torch.arange(kernel**2) < kernel**2 // 2 + sees_centre
        self.register_buffer("mask", visible.view(kernel, kernel), persistent=False)

    def forward(self, images: Tensor) -> Tensor:
        return functional.conv2d(images, self.weight * self.mask, self.bias, padding=self.padding)
