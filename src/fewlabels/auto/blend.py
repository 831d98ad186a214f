"""Weigh teachers by their predictions for labels that they did not see."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import torch
from scipy.optimize import minimize
from torch import Tensor

from fewlabels.auto.folds import Folds
from fewlabels.auto.teachers import Teacher

PROBE_ROWS = 1000  # unlabeled rows on which the size of a teacher's scores is measured
LABEL_NOISE = 0.02  # so that one wrong label cannot veto a teacher
PRIOR_SPREAD = 1.75  # of a weight's logarithm
NEGLIGIBLE = 0.02  # share of the weight under which a teacher is dropped
SHARPNESS = torch.logspace(-1, 1.2, 23)


@dataclass(frozen=True)
class Blend:
    """A weighted sum of logits.

    Each member has weights of its own, chosen without its fold, so that the accuracy of the
    held-out logits is not flattered by the choice.
    """

    logits: Tensor  # (members, rows, classes)
    weights: dict[str, float]  # the last member's, summing to one


def blend(
    teachers: Mapping[str, Teacher],
    folds: Folds,
    count: int,
    priors: Mapping[str, float] | None = None,
) -> Blend:
    """Blend the teachers on the sample's first `count` rows. `priors` default to 1."""
    scales, held_out = [], []
    for teacher in teachers.values():
        scores = teacher(len(folds.labels) + PROBE_ROWS)
        scores = scores - scores.mean(-1, keepdim=True)
        scale = 1 / scores.square().mean((1, 2), keepdim=True).sqrt().clamp_min(1e-9)
        scale = scale * _sharpness(folds.held_out(scores * scale), folds)
        scales.append(scale)
        held_out.append(folds.held_out(scores * scale))
    prior = torch.tensor([(priors or {}).get(name, 1.0) for name in teachers])
    weights = stack(torch.stack(held_out), folds, prior / prior.sum())
    portions = weights / weights.sum(1, keepdim=True)
    logits = torch.zeros(())
    for index, teacher in enumerate(teachers.values()):
        if portions[:, index].max() > NEGLIGIBLE:
            logits = logits + teacher(count) * (scales[index] * weights[:, index, None, None])
    return Blend(logits, dict(zip(teachers, portions[-1].tolist(), strict=True)))


def stack(held_out: Tensor, folds: Folds, prior: Tensor) -> Tensor:
    """The likeliest weights (members, teachers) under a log-normal prior around `prior`."""
    labels, usable = folds.labels[folds.tested], folds.known[:, folds.tested]
    shape = len(usable), len(prior)

    def cost(flat: np.ndarray) -> tuple[float, np.ndarray]:
        with torch.enable_grad():
            shifts = torch.tensor(flat, requires_grad=True)
            logits = torch.tensordot(prior * shifts.view(shape).float().exp(), held_out, 1)
            fit = (log_likelihood(logits, labels) * usable).sum()
            total = shifts.square().sum() / (2 * PRIOR_SPREAD**2) - fit
            return total.item(), torch.autograd.grad(total, shifts)[0].numpy()

    start = np.zeros(np.prod(shape))
    limits, options = [(-10, 5)] * len(start), {"maxiter": 40, "ftol": 1e-5}
    best = minimize(cost, start, jac=True, bounds=limits, options=options).x
    return prior * torch.tensor(best).view(shape).float().exp()


def log_likelihood(logits: Tensor, labels: Tensor) -> Tensor:
    """The log-probability of each row's label, allowing for a few wrong labels."""
    chance = logits.softmax(-1)[..., torch.arange(len(labels)), labels]
    return ((1 - LABEL_NOISE) * chance + LABEL_NOISE / logits.shape[-1]).log()


def _sharpness(held_out: Tensor, folds: Folds) -> Tensor:
    """The factor that turns scores of unit size into logits: a posterior mean over a grid."""
    fit = log_likelihood(SHARPNESS[:, None, None] * held_out, folds.labels[folds.tested]).sum(1)
    posterior = (fit - (SHARPNESS.log() - 0.3) ** 2 / 2).softmax(0)
    return (posterior @ SHARPNESS.log()).exp()
