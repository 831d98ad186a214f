"""The sample that the teachers study, and the cross-validation on its labeled rows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch.nn import functional

from fewlabels.splitting import assign_folds
from fewlabels.training.data import TrainingData

N_FOLDS = 5
MIN_HELD_OUT = 8  # independent rows; fewer say nothing about a teacher
MAX_LABELS = 6000  # more would only slow the teachers down; the student sees all


@dataclass(frozen=True)
class Folds:
    """Every teacher is fitted once a *member*: one without each fold, and last one with all labels.

    Scores have the shape (members, rows, classes), with the labeled rows first.
    """

    positions: Tensor  # of the sample's rows in the pool: the labeled ones, then a shuffle
    labels: Tensor
    units: Tensor  # labeled rows of one unit are duplicates, or of one group
    fold: Tensor  # -1 for a row that is never held out

    @cached_property
    def n_classes(self) -> int:
        return int(self.labels.max()) + 1

    @cached_property
    def one_hot(self) -> Tensor:
        return functional.one_hot(self.labels).float()

    @cached_property
    def known(self) -> Tensor:
        """Whether each member sees each label: (members, labeled rows)."""
        return self.fold != torch.arange(int(self.fold.max()) + 2)[:, None]

    @cached_property
    def tested(self) -> Tensor:
        """The labeled rows that some member does not see."""
        return (self.fold >= 0).nonzero()[:, 0]

    def held_out(self, scores: Tensor) -> Tensor:
        """Each tested row's scores, from the member that did not see its label."""
        return scores[..., self.fold[self.tested], self.tested, :]

    def is_right(self, scores: Tensor) -> Tensor:
        """Whether each tested row's held-out scores favour its label."""
        return self.held_out(scores).argmax(-1) == self.labels[self.tested]


def make_folds(data: TrainingData, groups: np.ndarray, sample_size: int) -> Folds:
    """Draw the sample, and split its labeled rows."""
    chosen = _choose_labels(data.labels.cpu())
    labeled, labels = data.labeled.cpu()[chosen], data.labels.cpu()[chosen]
    others = torch.randperm(len(data.pool))
    others = others[~torch.isin(others, labeled)][: sample_size - len(labeled)]
    units = _link(data.pool[labeled].cpu().numpy(), groups[labeled.numpy()])
    fold = _split(labels.numpy(), units)
    return Folds(torch.cat([labeled, others]), labels, torch.tensor(units), torch.tensor(fold))


def _choose_labels(labels: Tensor) -> Tensor:
    """A shuffle of up to `MAX_LABELS` labels that misses no class."""
    order = torch.randperm(len(labels))
    keep = torch.arange(len(labels)) < MAX_LABELS
    keep[np.unique(labels[order].numpy(), return_index=True)[1]] = True
    return order[keep]


def _link(rows: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Number the sets of rows that are tied together by equal features or by a group."""
    ties = []
    # Rounding, because a matrix product may give equal rows different last digits.
    for keys in (rows.round(4), groups):
        _, first, kind = np.unique(keys, axis=0, return_index=True, return_inverse=True)
        ties.append(first[kind.ravel()])
    ends = np.tile(np.arange(len(rows)), 2), np.concatenate(ties)
    links = sparse.coo_array((np.ones(2 * len(rows)), ends), shape=(len(rows), len(rows)))
    return sparse.csgraph.connected_components(links, directed=False)[1].astype(np.int64)


def _split(labels: np.ndarray, units: np.ndarray) -> np.ndarray:
    fold = assign_folds(labels, units, N_FOLDS)
    # No member may lose a whole class, so a class's only unit is never held out.
    alone = [code for code in np.unique(labels) if len(set(fold[labels == code])) == 1]
    fold[np.isin(units, units[np.isin(labels, alone)])] = -1
    if len(set(units[fold >= 0])) < MIN_HELD_OUT:
        fold[:] = -1
    return fold
