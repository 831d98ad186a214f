"""A classifier on the latents of a variational autoencoder (Kingma et al., 2014)."""

from collections.abc import Sequence

import torch
from torch import Tensor

from fewlabels.networks.base import Predictor
from fewlabels.networks.gaussian import DenseGaussian, smooth_mlp
from fewlabels.networks.noise import sample_gaussian
from fewlabels.networks.normalization import sample_rows

ACTIVE_DEVIATION = 0.1


class LatentClassifier(Predictor, kind="latent-classifier"):
    """M1's encoder, then a classifier on its posterior mean."""

    active: Tensor  # 1 for the latents that carry something of the row, else 0

    def __init__(self, encoder_widths: Sequence[int], widths: Sequence[int]) -> None:
        super().__init__(encoder_widths=list(encoder_widths), widths=list(widths))
        self.encoder = DenseGaussian(encoder_widths)
        self.classifier = smooth_mlp(widths)
        self.register_buffer("active", torch.ones(widths[0]))

    @torch.no_grad()
    def select_latents(self, pool: Tensor) -> None:
        """Switch off the latents whose posterior mean hardly varies over the pool."""
        deviations = self.encoder(sample_rows(pool, 5000))[0].std(0)
        self.active.copy_(deviations >= min(ACTIVE_DEVIATION, deviations.max()))

    @torch.no_grad()
    def sample_latents(self, rows: Tensor) -> Tensor:
        return sample_gaussian(*self.encoder(rows)) * self.active

    def features(self, rows: Tensor) -> Tensor:
        return self.encoder(rows)[0] * self.active

    def forward(self, rows: Tensor) -> Tensor:
        return self.classifier(self.features(rows))
