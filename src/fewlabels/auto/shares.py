"""How common each class is in the pool, which the labels need not show."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor

from fewlabels.errors import InputError

# The prior on how far the log shares lie from equal, and the chance of each distance.
SPREADS = torch.tensor([0.0, 0.15, 0.3, 0.6, 1.2])
SPREAD_CHANCES = torch.tensor([0.5, 0.125, 0.125, 0.125, 0.125])
MODEL_VARIANCE = 0.01  # the error in a log share that all members have in common
ROWS_USED = 5000


def estimate_shares(logits: Tensor, label_counts: Tensor, chosen: bool = False) -> Tensor:
    """The class shares, from the members' logits on the pool and from the label counts.

    The teachers' own count is noisy, so it is shrunk towards equal shares as far as the
    disagreement between the members says it may be wrong. Labels `chosen` by `suggest` gather at
    the boundaries, so their counts say little.
    """
    logits = logits[:, -ROWS_USED:]
    counted = logits.softmax(-1).mean(1, keepdim=True) + 1e-6
    # Two rounds of EM (Saerens et al., 2002). More run away when the classes overlap.
    for _ in range(2):
        shift = (counted / label_counts).log()
        counted = (logits + shift).softmax(-1).mean(1, keepdim=True) + 1e-6
    estimates = _log_ratios(counted[:, 0])
    estimate, variance = estimates[-1], MODEL_VARIANCE + _jackknife(estimates[:-1], label_counts)
    if not chosen and not is_balanced(label_counts):  # a second, rough sample of the pool
        counts = label_counts - 0.5
        precision = 1 / variance + (counts + counts.mean()) / 2
        estimate += (_log_ratios(counts) - estimate) * (1 - 1 / (variance * precision))
        variance = 1 / precision
    return _shrink(estimate, variance).softmax(0)


def match_shares(logits: Tensor, shares: Tensor, rounds: int = 15) -> Tensor:
    """Shift each class's logit until its mean probability is its share (Sinkhorn's scaling)."""
    probabilities = logits[..., -ROWS_USED:, :].softmax(-1) + 1e-8
    factors = torch.ones_like(probabilities[..., :1, :])
    for _ in range(rounds):
        factors = shares / (probabilities / (probabilities @ factors.mT)).mean(-2, keepdim=True)
    return logits + factors.log()


def is_balanced(label_counts: Tensor) -> bool:
    """Whether the labels look collected by quota, and so say nothing of the shares."""
    most, fewest = float(label_counts.max()), float(label_counts.min())
    return most - fewest <= max(1, 0.05 * most)


def read_shares(given: Mapping[Any, float], classes: np.ndarray) -> Tensor:
    """The user's shares in the order of `classes`, scaled to sum to one."""
    names = classes.tolist()
    if not hasattr(given, "keys") or set(given.keys()) != set(names):
        raise InputError(f"class_shares must map each of the classes {names} to its share.")
    shares = torch.tensor([float(given[name]) for name in names])
    if not (shares.isfinite() & (shares > 0)).all():
        raise InputError("Every share in class_shares must be a number above zero.")
    return shares / shares.sum()


def _log_ratios(shares: Tensor) -> Tensor:
    return shares.log() - shares.log().mean(-1, keepdim=True)


def _jackknife(estimates: Tensor, label_counts: Tensor) -> Tensor:
    if len(estimates) < 2:  # without folds, the count hangs on where a single label happens to lie
        return 3 / label_counts
    variance = (len(estimates) - 1) * estimates.var(0, correction=0)
    # Folds that stray on a rare class must not argue it back to an equal share.
    return ((variance + variance.mean()) / 2).clamp_max(0.1 * len(label_counts))


def _shrink(estimate: Tensor, variance: Tensor) -> Tensor:
    """The posterior mean under a mixture of normal priors centred on equal shares."""
    total = variance + SPREADS[:, None] ** 2
    free = 1 - 1 / len(estimate)  # log ratios sum to zero, which takes one degree of freedom
    evidence = -0.5 * (estimate**2 / total + free * total.log()).sum(1)
    return (SPREAD_CHANCES.log() + evidence).softmax(0) @ (estimate * (1 - variance / total))
