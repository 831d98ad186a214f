"""The ladder network's encoders and its decoder (Rasmus et al., 2015)."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from fewlabels.networks.base import Predictor
from fewlabels.networks.classifiers import GlobalMean
from fewlabels.networks.images import as_images
from fewlabels.networks.noise import add_noise

Norm = nn.BatchNorm1d | nn.BatchNorm2d


class Climb(NamedTuple):
    """One pass up the encoder. The lists start with the input."""

    logits: Tensor
    features: Tensor
    raw: Sequence[Tensor]  # each layer's output before normalization
    normalized: Sequence[Tensor]  # and after it, with the noise


class Encoder(Predictor):
    """Layers that each map, normalize, add noise, shift and rectify. The top one also scales."""

    slope: float  # of the rectifier below zero

    def build(self, maps: Sequence[nn.Module], norms: Sequence[Norm]) -> None:
        self.maps, self.norms = nn.ModuleList(maps), nn.ModuleList(norms)
        self.shifts = nn.ParameterList(torch.zeros(norm.num_features) for norm in norms)
        self.scale = nn.Parameter(torch.ones(norms[-1].num_features))

    def climb(self, *passes: tuple[Tensor, float]) -> list[Climb]:
        """Each pass is a batch and its noise. They share the products and are normalized apart."""
        batches, noises = zip(*passes, strict=True)
        sizes = [len(batch) for batch in batches]
        raw, normalized = [batches], [list(map(add_noise, batches, noises))]
        features = hidden = torch.cat(normalized[0])
        for layer, norm, shift in zip(self.maps, self.norms, self.shifts, strict=True):
            if len(raw) > 1:
                features = functional.leaky_relu_(hidden, self.slope)
            raw.append(layer(features).split(sizes))
            normalized.append(list(map(add_noise, map(norm, raw[-1]), noises)))
            hidden = torch.cat(normalized[-1])
            hidden += shift.to(hidden.dtype).view(-1, *[1] * (hidden.ndim - 2))
        logits = (hidden.float() * self.scale).split(sizes)
        layers = zip(*raw, strict=True), zip(*normalized, strict=True)
        return list(map(Climb, logits, features.split(sizes), *layers))

    def features(self, rows: Tensor) -> Tensor:
        return self.climb((rows, 0.0))[0].features.flatten(1)

    def forward(self, rows: Tensor) -> Tensor:
        return self.climb((rows, 0.0))[0].logits


class DenseEncoder(Encoder, kind="ladder"):
    """`widths` runs from the input to the classes."""

    slope = 0.0

    def __init__(self, widths: Sequence[int]) -> None:
        super().__init__(widths=list(widths))
        norms = [nn.BatchNorm1d(width, affine=False) for width in widths[1:]]
        self.build([_linear(*sizes) for sizes in pairwise(widths)], norms)


class ConvEncoder(Encoder, kind="conv-ladder"):
    """The Gamma model's nine convolutions. The published network has 96 `channels`."""

    slope = 0.1

    def __init__(self, image_shape: Sequence[int], channels: int, n_classes: int) -> None:
        super().__init__(image_shape=list(image_shape), channels=channels, n_classes=n_classes)
        widths = [image_shape[2], *[channels] * 3, *[2 * channels] * 5, n_classes]
        maps = [
            nn.Sequential(nn.Conv2d(*sizes, 3 if depth < 7 else 1, padding="same", bias=False))
            for depth, sizes in enumerate(pairwise(widths))
        ]
        maps[0].insert(0, _AsImages(image_shape))
        for depth in (3, 6):
            maps[depth].insert(0, nn.MaxPool2d(2, ceil_mode=True))
        maps[-1].append(GlobalMean())
        norms = [nn.BatchNorm2d(width, affine=False) for width in widths[1:-1]]
        self.build(maps, [*norms, nn.BatchNorm1d(n_classes, affine=False)])


class Decoder(nn.Module):
    """Denoises the encoder's top layers, whose `widths` it gets, from the top down."""

    def __init__(self, widths: Sequence[int]) -> None:
        super().__init__()
        self.combinators = nn.ModuleList(Combinator(width) for width in reversed(widths))
        self.maps = nn.ModuleList(_linear(*sizes) for sizes in pairwise(reversed(widths)))

    def forward(self, noisy: Climb) -> list[Tensor]:
        """The estimates of the clean layers, top first."""
        estimates: list[Tensor] = []
        for combinator, lateral in zip(self.combinators, reversed(noisy.normalized), strict=False):
            if estimates:
                above = self.maps[len(estimates) - 1](estimates[-1])
            else:
                above = noisy.logits.softmax(-1)
            above = functional.batch_norm(above, None, None, training=True)
            estimates.append(combinator(lateral.float(), above.float()))
        return estimates


class Combinator(nn.Module):
    """The best denoiser of a unit that is Gaussian given the layer above: mu + v (z - mu).

    For each unit, mu and v both have the form a sigmoid(b u + c) + d u + e.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        start = torch.tensor([0.0, 1.0, 0.0, 0.0, 0.0])
        self.coefficients = nn.Parameter(start.view(5, 1, 1, 1).repeat(1, 2, 1, width))

    def forward(self, lateral: Tensor, above: Tensor) -> Tensor:
        a, b, c, d, e = self.coefficients.unbind()
        gate = torch.addcmul(c, b, above).sigmoid_()
        mean, trust = torch.addcmul(torch.addcmul(e, d, above), a, gate).unbind()
        return torch.lerp(mean, lateral, trust)


class _AsImages(nn.Module):
    def __init__(self, image_shape: Sequence[int]) -> None:
        super().__init__()
        self.image_shape = image_shape

    def forward(self, rows: Tensor) -> Tensor:
        return as_images(rows, self.image_shape)


def _linear(inputs: int, outputs: int) -> nn.Linear:
    layer = nn.Linear(inputs, outputs, bias=False)
    nn.init.normal_(layer.weight, std=inputs**-0.5)
    return layer
