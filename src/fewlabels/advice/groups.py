"""Connected groups that hold no label, or labels that disagree, at a scale found from the data."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import torch

from fewlabels.advice.survey import Survey
from fewlabels.graph.affinity import Graph
from fewlabels.graph.hierarchy import Node, build_hierarchy

CELLS, CELLS_PER_CLASS, ROWS_PER_CELL = 200, 4, 4
SEEDS = 8  # label-free sets that are grown, beyond one for every tenth class
SPREAD_STEPS, FAINT = 20, 0.02
LEAK_POWER = 3
# Regions of a labeled class reach the first suspicion at times, and the second seldom.
NOTEWORTHY, ALARMING = 2.7, 4.3
ALARMING_SHARE = 0.05  # of the pool, for a group that a gap sets apart
LEAST_SHARE, FEWEST_ROWS = 0.001, 3


class Candidate(NamedTuple):
    """A group without a label."""

    members: np.ndarray  # positions in the sample
    suspicion: float
    alarming: bool


class Grouping:
    """The sample's rows, split wherever the neighbour graph has a gap."""

    def __init__(self, survey: Survey) -> None:
        self.survey = survey
        self.size = len(survey.sample)
        wanted = max(CELLS, CELLS_PER_CLASS * len(survey.labels.classes))
        count = min(wanted, self.size // ROWS_PER_CELL + 1)
        self.cells, root = build_hierarchy(*survey.views.slow, count)
        self.parts = list(root.parts())
        self.has_label = np.zeros(self.size, dtype=bool)
        self.has_label[survey.labeled_homes] = True
        # The more labels there are, the more gaps between them can be wide by chance.
        self.bar = max(ALARMING, np.log(len(survey.labeled) + 1) + 0.2)

    def members(self, node: Node) -> np.ndarray:
        return np.flatnonzero(np.isin(self.cells, node.cells))

    def unlabeled(self) -> list[Candidate]:
        """The groups without a label, most suspicious first. No two share a row."""
        marked = np.bincount(self.cells, self.has_label) > 0
        apart = [self.members(part) for part in self.parts if not marked[part.cells].any()]
        found = [
            Candidate(members, self._surprise(len(members)), self._is_alarming(members))
            for members in apart
            if len(members) >= max(FEWEST_ROWS, LEAST_SHARE * self.size)
        ]
        seeds = [
            self.members(node)
            for part in self.parts
            if marked[part.cells].any()
            for node in part.without(marked)
        ]
        seeds = sorted(seeds, key=len, reverse=True)[
            : SEEDS + len(self.survey.labels.classes) // 10
        ]
        taken = np.zeros(self.size, dtype=bool)
        for group in sorted(self._grown(seeds), key=lambda group: -group.suspicion):
            if taken[group.members].mean() < 0.2:
                found.append(group._replace(members=group.members[~taken[group.members]]))
                taken[group.members] = True
        return sorted(found, key=lambda group: (not group.alarming, -group.suspicion))

    def mixed(self) -> list[np.ndarray]:
        """The groups with labels of several classes, those that hold together best first."""
        cells = self.cells[self.survey.labeled_homes.numpy()]
        codes, sizes = self.survey.labeled_codes.numpy(), np.bincount(self.cells)
        waiting, found = [(part, True) for part in self.parts], []
        while waiting:
            node, is_apart = waiting.pop()
            n_classes = len(set(codes[np.isin(cells, node.cells)]))
            stands_out = is_apart and sizes[node.cells].sum() <= self.size / 2
            # In many dimensions nearly all rows connect, so look for where two classes meet.
            if n_classes > 2 and node.sides and not stands_out:
                waiting += [(part, False) for side in node.sides for part in side.parts()]
            elif n_classes > 1:
                found.append(node)
        return [self.members(node) for node in sorted(found, key=lambda node: -node.bond)]

    def typical(self, members: np.ndarray, count: int) -> np.ndarray:
        """The members that are most like the rest, best first."""
        reach = self.survey.reach[members]
        return members[(reach @ reach.mean(0)).argsort(descending=True)[:count].numpy()]

    def _surprise(self, size: Any) -> Any:
        """Minus the log of the chance that labels drawn at random all miss so many rows."""
        return -max(1, len(self.survey.labeled)) * np.log1p(-size / (self.size + 1))

    def _is_alarming(self, apart: np.ndarray) -> bool:
        return len(apart) >= ALARMING_SHARE * self.size or self._surprise(len(apart)) > self.bar

    def _grown(self, seeds: list[np.ndarray]) -> Iterator[Candidate]:
        """Spread each seed along the graph, and cut before it reaches a label.

        A stray label in one of its cells breaks a class up in the tree, but lies at its edge here.
        """
        graph = self.survey.graph
        for seed in seeds:
            start = torch.zeros(self.size, 1).index_fill_(0, torch.from_numpy(seed), 1.0)
            heat = graph.diffuse(start, SPREAD_STEPS)[:, 0].numpy()
            order = np.argsort(-heat, kind="stable")
            order = order[: np.argmax(self.has_label[order] | (heat[order] < FAINT))]
            if len(order) < FEWEST_ROWS:
                continue
            leaks = _leaks(graph, order)
            suspicions = self._surprise(np.arange(len(order)) + 1) * (1 - leaks) ** LEAK_POWER
            end = suspicions.argmax()
            if suspicions[end] > NOTEWORTHY:
                yield Candidate(order[: end + 1], suspicions[end], suspicions[end] > self.bar)


def _leaks(graph: Graph, order: np.ndarray) -> np.ndarray:
    """For each start of `order`, the share of its rows' edges that leave it."""
    edges = graph.weights[order][:, order].tocoo()
    inside = np.bincount(np.maximum(edges.row, edges.col), edges.data, len(order)).cumsum()
    return 1 - inside / graph.degrees[order, 0].numpy().cumsum()
