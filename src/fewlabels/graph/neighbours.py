"""Nearest neighbours in torch: exact for small pools, through k-means cells for large ones.

Unlike a multi-threaded HNSW build, the cell search gives the same answer for the same seed.
"""

from collections.abc import Iterator
from typing import NamedTuple

import torch
from torch import Tensor

EXACT_UP_TO = 8_000
CELLS_PROBED = 12
USUAL_CELL = 1000  # cells grow with the root of the rows up to this, and then only in number
LARGEST_CELL = 8000  # a heap of equal rows cannot be split, and would take quadratic time
DISTANCES_AT_ONCE, MIN_QUERIES = 2**21, 16


class Neighbours(NamedTuple):
    """Each row's neighbours, nearest first. Both tensors have the shape (rows, count)."""

    distances: Tensor
    positions: Tensor


def nearest(queries: Tensor, rows: Tensor, count: int) -> Neighbours:
    """The `count` rows nearest to each query, exactly."""
    count = min(count, len(rows))
    found = [
        block.min(1, keepdim=True) if count == 1 else block.topk(count, largest=False)
        for _, block in _scores(queries, rows)
    ]
    scores, positions = (torch.cat(parts) for parts in zip(*found, strict=True))
    return Neighbours(_distances(scores, queries), positions)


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
    centres = k_means(rows, max(int(len(rows) ** 0.5), len(rows) // USUAL_CELL))
    probed = search(queries, centres, CELLS_PROBED).positions
    homes = probed if queries is rows else search(rows, centres, 1).positions
    residents = [cell[:LARGEST_CELL] for cell in _split_by(homes[:, 0], len(centres))]
    # A query whose cells hold too few rows keeps these placeholders, at no distance.
    scores = rows.new_full((len(queries), count), torch.inf)
    positions = torch.arange(len(queries), device=rows.device)[:, None].repeat(1, count) % len(rows)
    # The nearest cell goes first. After it, most visits find nothing nearer and need no sorting.
    for cells in (probed[:, :1], probed[:, 1:]):
        for members, visits in zip(
            residents, _split_by(cells.flatten(), len(centres)), strict=True
        ):
            if len(members) and len(visits):
                visitors = visits // cells.shape[1]
                parts = _scores(queries.index_select(0, visitors), rows.index_select(0, members))
                for part, block in parts:
                    _keep_nearest(scores, positions, visitors[part], members, block)
    return Neighbours(_distances(scores, queries).nan_to_num_(posinf=0.0), positions)


def _keep_nearest(
    scores: Tensor, positions: Tensor, visitors: Tensor, members: Tensor, block: Tensor
) -> None:
    """Merge a `block` of scores between visitors and members into the best so far."""
    count = scores.shape[1]
    gaining = (block.amin(1) < scores[visitors, -1]).nonzero()[:, 0]
    visitors = visitors[gaining]
    found = block.index_select(0, gaining).topk(min(count, len(members)), largest=False)
    best = torch.cat([scores[visitors], found.values], 1).topk(count, largest=False)
    candidates = torch.cat([positions[visitors], members[found.indices]], 1)
    scores[visitors], positions[visitors] = best.values, candidates.gather(1, best.indices)


def _scores(queries: Tensor, rows: Tensor) -> Iterator[tuple[slice, Tensor]]:
    """Squared distances less the query's own squared length, a few queries at a time."""
    lengths, step = rows.square().sum(1), max(MIN_QUERIES, DISTANCES_AT_ONCE // len(rows))
    for start in range(0, max(1, len(queries)), step):
        part = slice(start, start + step)
        yield part, torch.addmm(lengths, queries[part], rows.T, alpha=-2)


def _distances(scores: Tensor, queries: Tensor) -> Tensor:
    return (scores + queries.square().sum(1, keepdim=True)).clamp_min_(0).sqrt_()


def _split_by(keys: Tensor, count: int) -> tuple[Tensor, ...]:
    """The positions at which `keys` is 0, at which it is 1, and so on."""
    return keys.argsort(stable=True).split(keys.bincount(minlength=count).tolist())
