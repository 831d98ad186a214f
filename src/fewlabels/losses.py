"""The loss terms of the methods, as pure functions for any PyTorch loop.

Logits have the shape (..., K). Each loss is a float32 mean over the leading dimensions, whatever
the precision of its input. A discriminator's K+1-th logit, "fake", is fixed at zero and left out.
"""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional

Network = Callable[[Tensor], Tensor]


def cross_entropy(logits: Tensor, targets: Tensor) -> Tensor:
    """Cross-entropy against class indices (...) or class probabilities (..., K)."""
    log_probabilities = logits.float().log_softmax(-1)
    if targets.is_floating_point():
        return -(targets * log_probabilities).sum(-1).mean()
    return -log_probabilities.gather(-1, targets.unsqueeze(-1)).mean()


def entropy(logits: Tensor) -> Tensor:
    """Entropy of the K-class prediction (Grandvalet and Bengio, 2005)."""
    return cross_entropy(logits, logits.float().softmax(-1))


def consistency(clean_logits: Tensor, perturbed_logits: Tensor) -> Tensor:
    """KL(clean || perturbed) with the clean side held constant: VAT's term (Miyato et al.)."""
    clean = clean_logits.detach().float().log_softmax(-1)
    return (clean.exp() * (clean - perturbed_logits.float().log_softmax(-1))).sum(-1).mean()


def virtual_label(clean_logits: Tensor, perturbed_logits: Tensor) -> Tensor:
    """Cross-entropy against the clean prediction's class (Kim and Choi, 2018, equation 2)."""
    return cross_entropy(perturbed_logits, clean_logits.argmax(-1))


def real(logits: Tensor) -> Tensor:
    """-log P(y <= K | x): the cost of calling real rows fake (Salimans et al., 2016)."""
    return functional.softplus(-logits.float().logsumexp(-1)).mean()


def fake(logits: Tensor) -> Tensor:
    """-log P(K+1 | x): the cost of calling bad samples real (Kim and Choi, equation 3)."""
    return functional.softplus(logits.float().logsumexp(-1)).mean()


def feature_matching(real_mean: Tensor, generated_mean: Tensor) -> Tensor:
    """Mean squared gap between two batch means of features (Salimans et al., 2016)."""
    return (real_mean.detach().float() - generated_mean.float()).square().mean()


def unit_rows(rows: Tensor, batch_dims: int = 1) -> Tensor:
    """Scale each row to length one. A row of zeros stays zero."""
    flat = rows.flatten(batch_dims).float()
    # A confident network's gradients are so small that their squares underflow.
    flat = flat / flat.abs().amax(-1, keepdim=True).clamp_min(1e-30)
    return functional.normalize(flat, dim=-1).view(rows.shape)


def kl_direction(
    network: Network, rows: Tensor, clean_logits: Tensor, *, xi: float = 1e-3, iterations: int = 1
) -> Tensor:
    """The unit direction in which the prediction changes most, by power iteration (Miyato et al.).

    Its sign is arbitrary. `network` must give `clean_logits` again for `rows`, noise included,
    and in a precision that resolves a step of length `xi`.
    """
    direction = unit_rows(torch.randn_like(rows))
    for _ in range(iterations):
        probe = (xi * direction).requires_grad_()
        (gradient,) = torch.autograd.grad(consistency(clean_logits, network(rows + probe)), probe)
        direction = unit_rows(gradient)
    return direction


def rival_direction(rows: Tensor, logits: Tensor) -> Tensor:
    """The unit direction from each row's predicted class towards a sampled rival class.

    A cheap stand-in for `kl_direction`: it reuses the clean pass and always heads for a boundary.
    `logits` must have been computed from `rows` with `rows.requires_grad` set.
    """
    scores = logits.detach().float()
    leader = scores.argmax(-1, keepdim=True)
    # Gumbel noise samples the rival in proportion to its probability, however small that is.
    noisy = scores - torch.rand_like(scores).log_().neg_().log_()
    rival = noisy.scatter_(-1, leader, -torch.inf).argmax(-1, keepdim=True)
    towards_rival = torch.zeros_like(logits).scatter_(-1, rival, 1.0).scatter_(-1, leader, -1.0)
    (gradient,) = torch.autograd.grad(logits, rows, towards_rival, retain_graph=True)
    return unit_rows(gradient, batch_dims=logits.ndim - 1)
