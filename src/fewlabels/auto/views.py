"""Ways to look at the sample that need no labels, and so serve every fold alike."""

from functools import cached_property

import torch
from torch import Tensor, nn
from torch.nn import functional

from fewlabels.auto.gaussians import log_densities, quadratic_terms
from fewlabels.features.projection import fit_projection
from fewlabels.graph.affinity import Graph
from fewlabels.graph.neighbours import Neighbours, find_neighbours, k_means, nearest

WIDEST = 512  # wider rows are reduced first
REDUCED = 128
SLOW_AXES = 40
MIXTURE_AXES = 12
MIXTURES = 4
MIXTURE_ROWS = 6000


class Views:
    """The sample's rows and graphs. Each view is computed on first use."""

    def __init__(self, rows: Tensor, n_classes: int) -> None:
        self._reduce = fit_projection(rows, REDUCED) if rows.shape[1] > WIDEST else nn.Identity()
        reduced = self._reduce(rows)
        self._centre, self._length = reduced.mean(0), _typical_length(reduced)
        self.rows = self.place(rows)
        self.n_classes = n_classes

    def place(self, rows: Tensor) -> Tensor:
        """Any rows of the pool, in the coordinates of `self.rows`."""
        return (self._reduce(rows) - self._centre) / self._length

    @cached_property
    def principal(self) -> Tensor:
        """The rows on their principal axes, widest first."""
        return fit_projection(self.rows, REDUCED)(self.rows)

    @cached_property
    def neighbours(self) -> Neighbours:
        # In many dimensions the last twentieth of the variance is mostly noise.
        needed = int((self.principal.square().mean(0).cumsum(0) < 0.95).sum()) + 1
        return find_neighbours(self.principal[:, : max(needed, SLOW_AXES)].contiguous(), 30)

    @cached_property
    def graph(self) -> Graph:
        return Graph(self.neighbours)

    @cached_property
    def smoothed(self) -> Tensor:
        """Each row averaged with its wider neighbourhood, which cancels noise."""
        return Graph(self.neighbours, 30, decay=1.0).diffuse(self.rows, 2)

    @cached_property
    def slow(self) -> tuple[Tensor, Graph]:
        """Rows and graph in a metric that stresses the directions in which the graph keeps apart.

        Whitening by the variation along the graph is discriminant analysis without labels.
        """
        axes, graph = self.principal[:, :SLOW_AXES].contiguous(), self.graph
        for _ in range(2):
            variation = axes - graph.diffuse(axes, 10)
            variances, directions = torch.linalg.eigh(variation.T @ variation)
            scales = (variances.clamp_min(0) + 0.1 * variances.mean() + 1e-12).rsqrt()
            rows = axes @ directions * scales
            rows /= _typical_length(rows)
            graph = Graph(find_neighbours(rows))
        return graph.diffuse(rows, 6), graph

    @cached_property
    def memberships(self) -> Tensor:
        """Memberships in a few Gaussian mixtures, scaled so that dot products stay under 1."""
        terms = quadratic_terms(self.principal[:, :MIXTURE_AXES])
        rows, fitted = self.principal[:MIXTURE_ROWS, :MIXTURE_AXES], terms[:MIXTURE_ROWS]
        count = min(max(12, 2 * self.n_classes), 64, len(rows) // 10 + 1)
        parts = []
        for _ in range(MIXTURES):
            cells = nearest(rows, k_means(rows, count), 1).positions[:, 0]
            weights = functional.one_hot(cells, count).float()
            for _ in range(9):
                weights = log_densities(fitted, weights, fitted).softmax(-1)
            parts.append((log_densities(fitted, weights, terms) / 2).softmax(-1))
        return torch.cat(parts, 1) / MIXTURES**0.5


def _typical_length(rows: Tensor) -> Tensor:
    return rows.var(0, correction=0).sum().sqrt().clamp_min(1e-12)
