"""Which rows to label next."""

import numpy as np
import torch
from torch import Tensor

from fewlabels.advice.groups import Grouping
from fewlabels.advice.opinions import margins
from fewlabels.advice.survey import Survey
from fewlabels.graph.neighbours import k_means, nearest

TARGETS, CANDIDATES = 5000, 2000  # rows of the sample: to be covered, and to choose from
PICKS_AT_ONCE = 500
LEAST_DOUBT = 0.02
# A group gets a label of its own from this part of the pool, or of the rows there are per label.
LARGE_SHARE, FAIR_SHARE = 0.02, 0.3


def choose_rows(grouping: Grouping, count: int) -> np.ndarray:
    """Up to `count` unlabeled rows of the pool, best first.

    Groups without a label come first. Each further row is the one that brings a label nearest to
    the most doubt, as in uncertainty herding. Without labels all rows are in
    doubt, so the picks spread over the pool. Later, doubt is left only at the boundaries.
    """
    survey = grouping.survey
    smallest = grouping.size * min(LARGE_SHARE, FAIR_SHARE / (len(survey.labeled) + count))
    picks = [
        int(grouping.typical(group.members, 1)[0])
        for group in grouping.unlabeled()
        if group.alarming or len(group.members) >= smallest
    ][:count]
    doubt = (1 - margins(survey)).clamp(LEAST_DOUBT, 1)
    is_open = survey.codes[survey.sample] < 0
    is_open[picks] = False
    while len(picks) < count and is_open.any():
        settled = torch.cat([survey.labeled_homes.unique(), torch.tensor(picks, dtype=torch.long)])
        wanted = min(count - len(picks), PICKS_AT_ONCE)
        picks += _cover(survey, settled, is_open.nonzero()[:, 0], doubt, wanted)
        is_open[picks] = False
    chosen = survey.sample[picks].numpy()
    others = at_random(survey.labels.codes, count + len(chosen))  # if the sample runs out
    return np.concatenate([chosen, others[~np.isin(others, chosen)]])[:count]


def at_random(codes: np.ndarray, count: int) -> np.ndarray:
    """Up to `count` unlabeled rows, each as likely as any other."""
    unlabeled = np.flatnonzero(codes < 0)
    return unlabeled[torch.randperm(len(unlabeled))[:count].numpy()]


def _cover(survey: Survey, settled: Tensor, free: Tensor, doubt: Tensor, count: int) -> list[int]:
    """Greedily add the rows that most raise the doubt-weighted similarity to the nearest label."""
    targets = torch.randperm(len(survey.sample))[:TARGETS]
    candidates = free[torch.randperm(len(free))[:CANDIDATES]]
    rows, weights = survey.coordinates[targets], doubt[targets]
    radius = _radius(rows, len(settled) + count)

    def similarity(distances: Tensor) -> Tensor:
        return distances.div_(radius).square_().neg_().exp_()

    covers = similarity(torch.cdist(rows, survey.coordinates[candidates]))
    covered = torch.zeros(len(rows), 1)
    if len(settled):
        covered = similarity(nearest(rows, survey.coordinates[settled], 1).distances)
    gains, picks = weights @ (covers - covered).relu_(), []
    for _ in range(min(count, len(candidates))):
        picks.append(best := int(gains.argmax()))
        raised = (covers[:, best] > covered[:, 0]).nonzero()[:, 0]
        before, after = covered[raised], covers[raised, best, None]
        gains -= weights[raised] @ (covers[raised].clamp_(before, after) - before)
        covered[raised], gains[best] = after, -torch.inf
    return candidates[picks].tolist()


def _radius(rows: Tensor, labels: int) -> float:
    """How far a row would be from the nearest of so many well placed labels."""
    centres = k_means(rows, min(labels, len(rows) // 4 + 1))
    distances = nearest(rows, centres, 1).distances
    return max(float(distances.median()), 0.5 * float(distances.mean()), 1e-3)
