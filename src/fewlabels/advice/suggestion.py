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
    the most doubt. Without labels all rows are in doubt, so the picks spread over the pool. Later,
    doubt is left only at the boundaries.
    """
    survey = grouping.survey
    smallest = grouping.size * min(LARGE_SHARE, FAIR_SHARE / (len(survey.labeled) + count))
    picks: list[int] = []

    def still_open() -> Tensor:
        """The sample's rows of which no copy is labeled or picked."""
        return ~torch.isin(survey.kinds, survey.kinds[settled()])

    def settled() -> Tensor:
        return torch.cat([survey.labeled_homes.unique(), torch.tensor(picks, dtype=torch.long)])

    for group in grouping.unlabeled():
        if len(picks) < count and (group.alarming or len(group.members) >= smallest):
            typical = int(grouping.typical(group.members, 1)[0])
            picks += [typical] if still_open()[typical] else []
    doubt = (1 - margins(survey)).clamp(LEAST_DOUBT, 1).square()
    while len(picks) < count and len(free := still_open().nonzero()[:, 0]):
        one_of_each = free[np.unique(survey.kinds[free], return_index=True)[1]]
        picks += _cover(
            survey, settled(), one_of_each, doubt, min(count - len(picks), PICKS_AT_ONCE)
        )
    chosen = survey.sample[picks].numpy()
    is_open = (survey.labels.codes < 0) & survey.usable.numpy()
    is_open[chosen] = False
    beyond_the_sample = at_random(is_open, count - len(chosen))
    return np.concatenate([chosen, beyond_the_sample])


def at_random(is_open: np.ndarray, count: int) -> np.ndarray:
    """Up to `count` of the marked rows, each as likely as any other."""
    rows = np.flatnonzero(is_open)
    return rows[torch.randperm(len(rows))[:count].numpy()]


def _cover(survey: Survey, settled: Tensor, free: Tensor, doubt: Tensor, count: int) -> list[int]:
    """Greedily add the rows that most raise the doubt-weighted similarity to the nearest label."""
    targets = torch.randperm(len(survey.sample))[:TARGETS]
    candidates = free[torch.randperm(len(free))[:CANDIDATES]]
    rows, weights = survey.regions[targets], doubt[targets]
    radius = _radius(rows, len(settled) + count)

    def similarity(distances: Tensor) -> Tensor:
        return distances.div_(radius).square_().neg_().exp_()

    covers = similarity(torch.cdist(rows, survey.regions[candidates]))
    covered = torch.zeros(len(rows), 1)
    if len(settled):
        covered = similarity(nearest(rows, survey.regions[settled], 1).distances)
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
