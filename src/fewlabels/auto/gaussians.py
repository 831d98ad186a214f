"""Gaussian components fitted to softly assigned rows, as two matrix products."""

import math

import torch
from torch import Tensor

POOLED = 0.05  # of the mean covariance joins each component's own, which may rest on few rows
ROUND = 0.01  # of the mean variance joins every direction


def quadratic_terms(rows: Tensor) -> Tensor:
    """Each row's products x_i x_j, with a constant 1 as the last x."""
    padded = torch.cat([rows, torch.ones(len(rows), 1)], 1)
    return (padded[:, :, None] * padded[:, None]).flatten(1)


def log_densities(fitted: Tensor, weights: Tensor, queries: Tensor) -> Tensor:
    """log(share x density) of each query under each component, up to a constant.

    `fitted` and `queries` are `quadratic_terms`; `weights` (rows, components) assigns the former.
    """
    width = math.isqrt(fitted.shape[1]) - 1
    moments = (weights.T @ fitted).double().unflatten(1, (width + 1, width + 1))
    sizes = moments[:, -1:, -1:] + 1e-3
    means = moments[:, :-1, -1:] / sizes
    covariances = moments[:, :-1, :-1] / sizes - means @ means.mT
    pooled = (covariances * sizes).sum(0) / sizes.sum()
    floor = ROUND * pooled.trace().abs() / width + 1e-5
    covariances = covariances + POOLED * pooled + floor * torch.eye(width)
    centring = torch.cat([torch.eye(width).expand(len(means), -1, -1), -means], 2)
    forms = centring.mT @ torch.linalg.solve(covariances, centring)
    forms[:, -1, -1] += covariances.slogdet().logabsdet - 2 * sizes.flatten().log()
    return queries @ (-0.5 * forms.flatten(1).T).float()
