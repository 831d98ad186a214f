"""A picture of rows in two dimensions, in which neighbours stay together."""

import torch
from torch import Tensor
from torch.nn import functional

from fewlabels.features.projection import fit_projection
from fewlabels.graph.neighbours import find_neighbours

STEPS, OTHERS = 250, 96
REPULSION = 0.3


def lay_out(rows: Tensor) -> Tensor:
    """Start from the principal axes. Then neighbours attract, and random other rows repel."""
    places = fit_projection(rows, 2)(rows)
    places = functional.pad(places, (0, 2 - places.shape[1]))
    places *= 4 / places.std().clamp_min(1e-9)
    near = find_neighbours(rows).positions
    for step in range(STEPS):
        gaps = places[near] - places[:, None]
        pulls = gaps / (1 + gaps.square().sum(-1, keepdim=True))
        force = pulls.sum(1).index_add_(0, near.flatten(), pulls.flatten(0, 1), alpha=-1)
        others = places[torch.randint(len(rows), (OTHERS,))]
        squares = torch.cdist(places, others).square_()
        pushes = ((squares + 0.05) * (squares + 1)).reciprocal_()
        force += REPULSION * (places * pushes.sum(1, keepdim=True) - pushes @ others)
        places += 0.4 * (1 - step / STEPS) * force.clamp(-4, 4)
    return places
