"""The deep generative models M1, M2 and M1+M2 (Kingma et al., 2014)."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import torch
from torch import Tensor, nn

from fewlabels import losses
from fewlabels.errors import InputError
from fewlabels.methods.base import Batch, Method, Plan, Problem, Stage, Terms, Update, steps_for
from fewlabels.methods.settings import check_settings
from fewlabels.networks.autoencoder import LatentClassifier
from fewlabels.networks.gaussian import DenseGaussian, smooth_mlp
from fewlabels.networks.noise import sample_gaussian

KL_WARM_UP = 0.3  # share of M1's steps; at full weight from the start, the KL term kills latents


class RowDecoder(nn.Module):
    """-log p(row | code), with the row taken as bits if it nearly is, and else as a Gaussian.

    The variance is fixed by the neighbour distances: a learned one classifies tables worse.
    """

    def __init__(self, widths: Sequence[int], problem: Problem) -> None:
        super().__init__()
        self.network, self.binary = smooth_mlp([*widths, problem.width]), problem.binary
        self.log_variance = math.log(0.5 * problem.spacing**2 / problem.width)

    def forward(self, codes: Tensor, rows: Tensor) -> Tensor:
        if self.binary:
            return losses.bernoulli_surprise(rows.clamp_max(1), self.network(codes))
        log_variance = rows.new_tensor(self.log_variance)
        return losses.gaussian_surprise(rows, self.network(codes), log_variance)


class LatentDecoder(nn.Module):
    """-log p(M1's latents | code). The inactive latents are zero, and cost a constant."""

    def __init__(self, widths: Sequence[int], m1: LatentClassifier) -> None:
        super().__init__()
        self.network, self.m1 = DenseGaussian([*widths, len(m1.active)]), m1

    def forward(self, codes: Tensor, latents: Tensor) -> Tensor:
        mean, log_variance = (part * self.m1.active for part in self.network(codes))
        return losses.gaussian_surprise(latents, mean, log_variance)


@dataclass(kw_only=True, repr=False, eq=False)
class DGN(Method):
    """Explain each row by a class and a style, and infer the class where it is missing.

    Parameters
    ----------
    model : "m1" trains the classifier on an autoencoder's latents, from the labels alone. "m2" is
        the model of class and style on the rows, and "stacked" is that model on M1's latents.
    autoencoder_hidden, autoencoder_steps, latents : M1's hidden widths, steps and latent width.
    styles : the width of M2's latent. `hidden` serves all three of its networks.
    labeled_weight : the weight of the cross-entropy, against the mean bound of a row.
    labeled_share : the weight of the labeled rows' bound. None is the paper's sum over all rows,
        in which they count so little that on a small pool the model's classes drift from theirs.
    """

    hidden: Sequence[int] = (256,)
    batch_sizes: Sequence[int] = (20, 100)
    model: Literal["stacked", "m1", "m2"] = "stacked"
    autoencoder_hidden: Sequence[int] = (384, 384)
    autoencoder_steps: int | None = None
    latents: int = 32
    styles: int = 16
    labeled_weight: float = 0.5
    labeled_share: float | None = 0.5

    def plan(self, problem: Problem) -> Plan:
        check_settings(self)
        if self.model == "m2":
            predictor = self.classifier(problem)
            return Plan(predictor, [self._m2(problem, predictor, None)])
        if problem.network is not None:
            raise InputError("Only DGN(model='m2') trains your network: the others see latents.")
        stack = LatentClassifier(
            [problem.width, *self.autoencoder_hidden, self.latents],
            [self.latents, *self.hidden, problem.n_classes],
        )
        if self.model == "m1":
            second = self._labels_only(problem, stack)
        else:
            second = self._m2(problem, stack.classifier, stack)
        second = replace(second, prepare=[stack.select_latents])
        return Plan(stack, [self._m1(problem, stack), second])

    def _m1(self, problem: Problem, stack: LatentClassifier) -> Stage:
        decoder = RowDecoder([self.latents, *reversed(self.autoencoder_hidden)], problem)

        def objective(batch: Batch) -> Terms:
            posterior = stack.encoder(batch.unlabeled)
            return {
                "reconstruction": decoder(sample_gaussian(*posterior), batch.unlabeled).mean(),
                "kl": batch.ramp(KL_WARM_UP) * losses.gaussian_kl(*posterior).mean(),
            }

        steps = self.autoencoder_steps or self.count_steps(problem, steps_for(problem, 1500, 8000))
        update = Update(nn.ModuleList([stack, decoder]), objective, self.peak_rate(problem))
        return self.stage("m1", steps, update)

    def _labels_only(self, problem: Problem, stack: LatentClassifier) -> Stage:
        def objective(batch: Batch) -> Terms:
            logits = stack.classifier(stack.sample_latents(batch.labeled))
            return {"labeled": losses.cross_entropy(logits, batch.labels)}

        update = Update(stack.classifier, objective, self.peak_rate(problem))
        return self.stage("classifier", self.steps or 1000, update)

    def _m2(self, problem: Problem, classifier: nn.Module, m1: LatentClassifier | None) -> Stage:
        width, classes = problem.width if m1 is None else self.latents, problem.n_classes
        observe: Callable[[Tensor], Tensor] = nn.Identity() if m1 is None else m1.sample_latents
        encoder = DenseGaussian([width + classes, *self.hidden, self.styles])
        widths = [self.styles + classes, *self.hidden]
        decoder = RowDecoder(widths, problem) if m1 is None else LatentDecoder(widths, m1)
        share = self.labeled_share or problem.n_labeled / problem.n_rows

        def cost(rows: Tensor, one_hot: Tensor) -> Tensor:
            """L(x, y): the negative evidence bound of each row with each given class."""
            posterior = encoder(torch.cat([rows, one_hot], -1))
            codes = torch.cat([sample_gaussian(*posterior), one_hot], -1)
            return decoder(codes, rows) + losses.gaussian_kl(*posterior)

        def objective(batch: Batch) -> Terms:
            labeled, rows = observe(batch.labeled), observe(batch.unlabeled)
            one_hot = torch.eye(classes, device=rows.device)
            once_a_class = rows[:, None].expand(-1, classes, -1)
            class_costs = cost(once_a_class, one_hot.expand(len(rows), -1, -1))
            mistakes = losses.cross_entropy(classifier(labeled), batch.labels)
            return {
                "unlabeled bound": losses.unlabeled_bound(classifier(rows), class_costs),
                "labeled bound": share * cost(labeled, one_hot[batch.labels]).mean(),
                "labeled": self.labeled_weight * mistakes,
            }

        steps = self.count_steps(problem, steps_for(problem, 1500, 8000))
        networks = nn.ModuleList([classifier, encoder, decoder])
        return self.stage("m2", steps, Update(networks, objective, self.peak_rate(problem)))
