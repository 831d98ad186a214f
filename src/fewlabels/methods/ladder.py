"""The ladder network and its Gamma model (Rasmus et al., 2015)."""

from collections.abc import Sequence
from dataclasses import dataclass

from torch import nn
from torch.nn import functional

from fewlabels import losses
from fewlabels.errors import InputError
from fewlabels.methods.base import Batch, Method, Plan, Problem, Terms, Update, steps_for
from fewlabels.methods.settings import check_settings
from fewlabels.networks.ladder import ConvEncoder, Decoder, DenseEncoder, Encoder


@dataclass(kw_only=True, repr=False, eq=False)
class Ladder(Method):
    """Classify from a noisy pass, and learn to denoise its layers on the unlabeled rows.

    Parameters
    ----------
    gamma : denoise the top layer only. A convolutional network always does, as published.
    noise : the deviation of the Gaussian noise on the input and on every layer.
    layer_weights : the weights of the denoising costs, from the input up; the last one serves
        all further layers. By default 1000 (less for a narrow input), 10, 0.1; 0.5 for `gamma`.
    """

    dense_rate = 5e-3

    hidden: Sequence[int] = (512, 256, 128, 128)
    batch_sizes: Sequence[int] = (50, 100)
    gamma: bool = False
    noise: float = 0.3
    layer_weights: Sequence[float] | None = None

    def plan(self, problem: Problem) -> Plan:
        check_settings(self)
        encoder = self._encoder(problem)
        top_only = self.gamma or isinstance(encoder, ConvEncoder)
        widths = [problem.n_classes] if top_only else self.widths(problem)
        decoder = Decoder(widths)
        weights = self._weights(problem, len(widths))

        def objective(batch: Batch) -> Terms:
            labeled, noisy, clean = encoder.climb(
                (batch.labeled, self.noise), (batch.unlabeled, self.noise), (batch.unlabeled, 0.0)
            )
            terms = {"labeled": losses.cross_entropy(labeled.logits, batch.labels)}
            for drop, estimate in enumerate(decoder(noisy), start=1):
                layer = len(clean.raw) - drop
                cost = losses.denoising if layer else functional.mse_loss
                terms[f"denoising {layer}"] = weights[-drop] * cost(estimate, clean.raw[layer])
            return terms

        steps = self.count_steps(problem, steps_for(problem, 1500, 8000))
        update = Update(nn.ModuleList([encoder, decoder]), objective, self.peak_rate(problem))
        return Plan(encoder, [self.stage("ladder", steps, update)])

    def _encoder(self, problem: Problem) -> Encoder:
        if problem.network is not None:
            raise InputError(
                "The ladder adds noise inside each layer of its own network, so it cannot train "
                "yours. Set its `hidden`, or choose another method."
            )
        if convolutions := self.convolutions(problem):
            return ConvEncoder(*convolutions, problem.n_classes)
        return DenseEncoder(self.widths(problem))

    def _weights(self, problem: Problem, layers: int) -> list[float]:
        # A cost is a mean over its layer, and the published 1000 is for 784 inputs.
        published = [0.5] if layers == 1 else [1000 * min(1, problem.width / 784), 10, 0.1]
        weights = list(published if self.layer_weights is None else self.layer_weights)
        return (weights + weights[-1:] * layers)[:layers]
