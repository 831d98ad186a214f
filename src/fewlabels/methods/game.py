"""The two-player game that the GAN and the Bad GAN have in common."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor, nn

from fewlabels import losses
from fewlabels.methods.base import (
    COLOUR_CHANNELS,
    Batch,
    Method,
    Problem,
    Stage,
    Terms,
    Update,
    steps_for,
)
from fewlabels.networks.base import Predictor
from fewlabels.networks.classifiers import ConvDiscriminator, Discriminator
from fewlabels.networks.generator import ConvGenerator, DenseGenerator, Generator
from fewlabels.networks.normalization import initialize_from_data

BETAS = (0.5, 0.999)


class View(NamedTuple):
    """What the discriminator makes of one group of rows."""

    features: Tensor
    logits: Tensor


def inspect(discriminator: Predictor, *groups: Tensor) -> list[View]:
    """One view a group, from a single pass over them all."""
    sizes = [len(group) for group in groups]
    features, logits = discriminator.features_and_logits(torch.cat(groups))
    return [View(*parts) for parts in zip(features.split(sizes), logits.split(sizes), strict=True)]


def inspect_batch(discriminator: Predictor, generator: Generator, batch: Batch) -> list[View]:
    """The views of the labeled rows, the unlabeled ones, and as many generated ones."""
    with torch.no_grad():
        generated = generator(len(batch.unlabeled))
    return inspect(discriminator, batch.labeled, batch.unlabeled, generated)


@dataclass(kw_only=True, repr=False, eq=False)
class GameMethod(Method):
    """What the two GANs share: the players, their schedule and the discriminator's three terms.

    Parameters
    ----------
    latents : the width of the generator's noise.
    generator_hidden : the widths of the dense generator's hidden layers.
    generator_rate : the generator's peak learning rate.
    input_noise, noise : the deviations of the dense discriminator's Gaussian noise, on its input
        (by default 0.3 for nearly binary data, else 0.15) and on its hidden layers.
    unlabeled_weight : the weight of the terms for real and for generated rows.
    adam_epsilon : the gradient below which Adam's steps shrink with it. It slows the
        generator, whose gradients are faint. At torch's 1e-8 the classifier stalls on pixels.
    """

    dense_rate = 3e-2

    hidden: Sequence[int] = (512, 256, 128)
    batch_sizes: Sequence[int] = (32, 128)
    latents: int = 32
    generator_hidden: Sequence[int] = (128, 128)
    generator_rate: float = 2e-3
    input_noise: float | None = None
    noise: float = 0.4
    unlabeled_weight: float = 4.0
    adam_epsilon: float = 1e-4

    def own_classifier(self, problem: Problem) -> Predictor:
        if convolutions := self.convolutions(problem):
            return ConvDiscriminator(*convolutions, problem.n_classes)
        usual = 0.3 if problem.binary else 0.15
        input_noise = usual if self.input_noise is None else self.input_noise
        return Discriminator(self.widths(problem), input_noise, self.noise)

    def generator(self, problem: Problem) -> Generator:
        if convolutions := self.convolutions(problem):
            channels = self.generator_channels()
            return ConvGenerator(self.latents, convolutions[0], channels, problem.bounded)
        widths = [self.latents, *self.generator_hidden, problem.width]
        return DenseGenerator(widths, problem.bounded)

    def generator_channels(self) -> int:
        """The published 128 for either published discriminator, and fewer for a narrower one."""
        return min(128, 2 * (self.channels or COLOUR_CHANNELS))

    def game_terms(self, batch: Batch, labeled: Tensor, real: Tensor, fake: Tensor) -> Terms:
        """The discriminator's objective, from its logits for the three kinds of row."""
        return {
            "labeled": losses.cross_entropy(labeled, batch.labels),
            "real": self.unlabeled_weight * losses.real(real),
            "fake": self.unlabeled_weight * losses.fake(fake),
        }

    def feature_matching(self, problem: Problem, batch: Batch, real: View, fake: View) -> Tensor:
        power = 1 if self.convolutions(problem) else 2  # as published
        return losses.feature_matching(batch.mean(real.features), batch.mean(fake.features), power)

    def game(
        self,
        name: str,
        problem: Problem,
        discriminator: Predictor,
        players: Sequence[tuple[nn.Module, Callable[[Batch], Terms]]],
        prepare: Sequence[Callable[[Tensor], None]] = (),
    ) -> Stage:
        """The stage in which the discriminator's side and the generator's take turns."""
        rates = self.peak_rate(problem), self.generator_rate
        updates = [
            Update(network, objective, rate, BETAS, 0.0, self.adam_epsilon)
            for (network, objective), rate in zip(players, rates, strict=True)
        ]
        steps = self.count_steps(problem, steps_for(problem, 2000, 10_000))
        prepare = [partial(initialize_from_data, discriminator), *prepare]
        return self.stage(name, steps, *updates, prepare=prepare)
