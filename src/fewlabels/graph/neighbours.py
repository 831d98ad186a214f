"""Nearest neighbours in torch: exact for small pools, through k-means cells for large ones.

Unlike a multi-threaded HNSW build, the cell search gives the same answer for the same seed.
"""

from typing import NamedTuple

import torch
from torch import Tensor

EXACT_UP_TO = 8_000
CELLS_PROBED = 12
DISTANCES_AT_ONCE = 2**22


class Neighbours(NamedTuple):
    """Each row's neighbours, nearest first. Both tensors have the shape (rows, count)."""

    distances: Tensor
    positions: Tensor


def nearest(queries: Tensor, rows: Tensor, count: int) -> Neighbours:
    """The `count` rows nearest to each query, exactly."""
    count = min(count, len(rows))
    lengths = rows.square().sum(1)
    found = [
        torch.addmm(lengths, chunk, rows.T, alpha=-2).topk(count, largest=False)
        for chunk in queries.split(max(1, DISTANCES_AT_ONCE // len(rows)))
    ]
    squared = torch.cat([part.values for part in found]) + queries.square().sum(1, keepdim=True)
    return Neighbours(squared.clamp_min(0).sqrt(), torch.cat([part.indices for part in found]))


def search(queries: Tensor, rows: Tensor, count: int) -> Neighbours:
    """The `count` rows nearest to each query: exactly if there are few, and else nearly so."""
    if len(queries) * len(rows) <= EXACT_UP_TO**2 or len(rows) < CELLS_PROBED**3:
        return nearest(queries, rows, count)
    return _search_cells(queries, rows, count)


def find_neighbours(pool: Tensor, count: int = 10) -> Neighbours:
    """The `count` nearest other rows of each row, or all of them if there are fewer."""
    distances, positions = search(pool, pool, count + 1)
    # Among duplicates a row need not come first in its own list, or be in it at all.
    is_self = positions == torch.arange(len(pool), device=pool.device)[:, None]
    others = is_self.to(torch.uint8).argsort(dim=1, stable=True)[:, :-1]
    return Neighbours(distances.gather(1, others), positions.gather(1, others))


def typical_spacing(pool: Tensor, count: int = 10, sample: int = 500) -> float:
    """The median distance to the `count`-th neighbour, not counting a row's duplicates."""
    queries = pool[torch.randperm(len(pool), device=pool.device)[:sample]]
    distances = nearest(queries, pool, 20 * count).distances
    # Rounding leaves duplicates a small distance apart, in proportion to their length.
    apart = distances > 2e-3 * queries.norm(dim=1, keepdim=True) + 1e-6
    reach = (distances * (apart & (apart.cumsum(1) <= count))).amax(1)
    return float(reach[reach > 0].median()) if reach.any() else 0.5 * float(pool.std(0).norm())


def k_means(rows: Tensor, count: int, iterations: int = 4) -> Tensor:
    """Centres from a few rounds of Lloyd's algorithm on a sample of the rows."""
    sample = rows[torch.randperm(len(rows), device=rows.device)[: 40 * count]]
    centres = sample[:count].clone()
    for _ in range(iterations):
        cell = nearest(sample, centres, 1).positions.expand_as(sample)
        centres.scatter_reduce_(0, cell, sample, "mean", include_self=False)
    return centres


def _search_cells(queries: Tensor, rows: Tensor, count: int) -> Neighbours:
    """Compare each query only with the members of the cells whose centres are nearest to it."""
    centres = k_means(rows, int(len(rows) ** 0.5))
    probed = nearest(queries, centres, CELLS_PROBED).positions
    homes = probed if queries is rows else nearest(rows, centres, 1).positions
    # A query whose cells hold too few rows keeps these placeholders, at no distance.
    distances = rows.new_full((len(queries), count), torch.inf)
    positions = torch.arange(len(queries), device=rows.device)[:, None].repeat(1, count) % len(rows)
    residents = _split_by(homes[:, 0], len(centres))
    visits = _split_by(probed.flatten(), len(centres))
    for members, visit in zip(residents, visits, strict=True):
        if len(members) and len(visit):
            visitors = visit // CELLS_PROBED
            found = nearest(queries[visitors], rows[members], count)
            best = torch.cat([distances[visitors], found.distances], 1).topk(count, largest=False)
            candidates = torch.cat([positions[visitors], members[found.positions]], 1)
            distances[visitors] = best.values
            positions[visitors] = candidates.gather(1, best.indices)
    return Neighbours(distances.nan_to_num(posinf=0.0), positions)


def _split_by(keys: Tensor, count: int) -> tuple[Tensor, ...]:
    """The positions at which `keys` is 0, at which it is 1, and so on."""
    return keys.argsort(stable=True).split(keys.bincount(minlength=count).tolist())
