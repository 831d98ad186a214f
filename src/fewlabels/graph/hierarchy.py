"""Nested groups of rows, from small cells up to the whole graph."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform
from torch import Tensor

from fewlabels.graph.affinity import Graph
from fewlabels.graph.neighbours import k_means, nearest

GAP = 0.15  # of the weaker bond inside its two sides, under which a bond spans a gap


@dataclass(frozen=True)
class Node:
    """A set of cells, and the two sets that were joined to make it."""

    cells: np.ndarray
    bond: float  # the shares of each side's edges that lead to the other, summed
    sides: tuple["Node", ...] = ()

    def parts(self) -> Iterator["Node"]:
        """The sets between which there are gaps.

        A thin bond alone is no gap: in few dimensions every cut through a large group is thin.
        """
        waiting = [self]
        while waiting:
            node = waiting.pop()
            if node.sides and node.bond <= GAP * min(side.bond for side in node.sides):
                waiting.extend(node.sides)
            else:
                yield node

    def without(self, marked: np.ndarray) -> Iterator["Node"]:
        """The largest sets below this one that hold none of the `marked` cells."""
        waiting = [self]
        while waiting:
            node = waiting.pop()
            if marked[node.cells].any():
                waiting.extend(node.sides)
            else:
                yield node


def build_hierarchy(rows: Tensor, graph: Graph, count: int) -> tuple[np.ndarray, Node]:
    """Each row's cell, of about `count`, and the tree that joins the best connected ones first."""
    by_centre = nearest(rows, k_means(rows, count), 1).positions[:, 0].numpy()
    islands = sparse.csgraph.connected_components(graph.weights)[1]
    cells = np.unique(by_centre * len(rows) + islands, return_inverse=True)[1]
    members = sparse.csr_array((np.ones(len(cells)), (np.arange(len(cells)), cells)))
    flow = (members.T @ graph.weights @ members).toarray()
    volumes = flow.sum(1)
    nodes = [Node(np.array([cell]), 1.0) for cell in range(len(flow))]
    if len(nodes) > 1:
        affinity = squareform(flow / np.outer(volumes, volumes), checks=False)
        for pair in hierarchy.linkage(affinity.max() - affinity, "average")[:, :2].astype(int):
            first, second = sides = tuple(nodes[index] for index in pair)
            across = flow[np.ix_(first.cells, second.cells)].sum()
            bond = sum(across / volumes[side.cells].sum() for side in sides)
            nodes.append(Node(np.concatenate([first.cells, second.cells]), bond, sides))
    return cells, nodes[-1]
