"""Gaussian noise that costs less than the layers it is added to."""

from functools import cache

import torch
from torch import Tensor, nn

BANK_SIZE = 2**21


def gaussian_like(values: Tensor) -> Tensor:
    """Standard normal noise in the shape of `values`. Never write to it.

    A processor takes longer to draw a layer's noise than to compute the layer, so there the noise
    is a window at a random place in one long fixed draw.
    """
    if values.device.type != "cpu" or values.numel() > BANK_SIZE // 2:
        return torch.randn_like(values)
    start = int(torch.randint(BANK_SIZE - values.numel(), ()))
    return _bank(values.dtype)[start : start + values.numel()].view(values.shape)


def add_noise(values: Tensor, deviation: float) -> Tensor:
    return values.add(gaussian_like(values), alpha=deviation) if deviation else values


def sample_gaussian(mean: Tensor, log_variance: Tensor) -> Tensor:
    """A draw through which gradients reach the mean and the variance."""
    return torch.addcmul(mean, (0.5 * log_variance).exp(), gaussian_like(mean))


class Noise(nn.Module):
    """Adds Gaussian noise in training."""

    def __init__(self, deviation: float) -> None:
        super().__init__()
        self.deviation = deviation

    def forward(self, values: Tensor) -> Tensor:
        return add_noise(values, self.deviation) if self.training else values


@cache
def _bank(dtype: torch.dtype) -> Tensor:
    # A generator of its own, so that a fit does not depend on whether another came before it.
    return torch.randn(BANK_SIZE, generator=torch.Generator().manual_seed(0)).to(dtype)
