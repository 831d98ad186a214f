"""Networks whose output is a diagonal Gaussian: a mean and a log-variance."""

from collections.abc import Sequence
from itertools import pairwise

from torch import Tensor, nn

from fewlabels.networks.images import as_images

LOG_VARIANCE_LIMIT = 8.0  # without one, a value that can be predicted exactly has no least cost


class DenseGaussian(nn.Module):
    """`widths` runs from the input to the Gaussian's own width."""

    def __init__(self, widths: Sequence[int]) -> None:
        super().__init__()
        self.layers = smooth_mlp([*widths[:-1], 2 * widths[-1]])

    def forward(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        return _split(self.layers(rows))


class ConvGaussian(nn.Module):
    """Three convolutions that each halve the sides: the encoder of Dai et al."""

    def __init__(self, image_shape: Sequence[int], channels: int, width: int) -> None:
        super().__init__()
        self.image_shape = image_shape
        self.layers = nn.Sequential()
        for inputs, outputs in pairwise([image_shape[2], channels, 2 * channels, 4 * channels]):
            halving = nn.Conv2d(inputs, outputs, 5, 2, padding=2, bias=False)
            self.layers.extend([halving, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True)])
        cells = -(-image_shape[0] // 8) * -(-image_shape[1] // 8)
        self.layers.extend([nn.Flatten(), nn.Linear(4 * channels * cells, 2 * width)])

    def forward(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        return _split(self.layers(as_images(rows, self.image_shape)))


def smooth_mlp(widths: Sequence[int]) -> nn.Sequential:
    """Linear layers with SiLU between them: smooth like softplus, at a third of its cost."""
    layers = [layer for sizes in pairwise(widths) for layer in (nn.Linear(*sizes), nn.SiLU())]
    return nn.Sequential(*layers[:-1])


def _split(outputs: Tensor) -> tuple[Tensor, Tensor]:
    mean, log_variance = outputs.float().chunk(2, -1)
    return mean, log_variance.clamp(-LOG_VARIANCE_LIMIT, LOG_VARIANCE_LIMIT)
