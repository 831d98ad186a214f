"""Both rounds of teachers, on a sample of the pool."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor

from fewlabels.auto import refiners
from fewlabels.auto.blend import PROBE_ROWS, blend
from fewlabels.auto.budget import MANY_CLASSES, Budget, scaled
from fewlabels.auto.folds import Folds, Sampling, make_folds
from fewlabels.auto.shares import estimate_shares, match_shares
from fewlabels.auto.teachers import LABELS_ONLY, first_round, fixed, propagation
from fewlabels.auto.views import Views
from fewlabels.runtime.progress import working
from fewlabels.training.data import TrainingData

PIXELS_VOTE = 0.4
UNTESTED_PRIORS = {
    **dict.fromkeys(("graph", "slow graph", "mixtures"), 4.0),
    **dict.fromkeys(("smoothed rows", "slow axes", "principal axes"), 2.0),
}
SECOND_PRIORS = {"first blend": 2.0, "network": 3.0}
# Where self-training suits the data, its changes mend this many more errors than they make, per
# change. The held-out labels overrule this belief once they show more changes than its weight.
MENDING_PRIOR, MENDING_WEIGHT = 0.7, 20


@dataclass(frozen=True)
class Study:
    """What the teachers found. The tensors are logits of every member on the sample."""

    folds: Folds
    views: Views
    shares: Tensor
    blended: Tensor
    labels_only: Tensor
    weights: dict[str, float]  # of the teachers in the first blend
    stretch: Tensor  # a factor for each column of `views.rows`, by its relevance to the forest
    support: float  # the self-trained network's weight in the second
    mending: float  # errors mended less errors made, per answer that self-training changes


def consult_teachers(
    data: TrainingData,
    budget: Budget,
    sampling: Sampling,
    shares: Tensor | None,
    pixels: Tensor | None = None,
) -> Study:
    """`shares` are the user's class shares, or None to estimate them.

    `pixels` is the pool as it came, if `data` holds its strokes.
    """
    # Each teacher holds a score for every row, class and member.
    affordable = MANY_CLASSES * budget.sample // (int(data.labels.max()) + 1)
    folds = make_folds(data, sampling, min(budget.sample, affordable))
    count = len(folds.positions)
    views = Views(data.pool[folds.positions].cpu(), folds.n_classes)
    with working("Consulting the teachers"):
        teachers, stretch = first_round(views, folds, budget.trees)
        standard = {name: teachers[name] for name in LABELS_ONLY}
        labels_only = blend(standard, folds, len(folds.labels) + PROBE_ROWS)
        first = blend(teachers, folds, count, None if len(folds.tested) else UNTESTED_PRIORS)
        if pixels is not None:
            first = replace(first, logits=_with_pixels(first.logits, pixels, folds))
        if shares is None:
            shares = estimate_shares(first.logits, folds.one_hot.sum(0), bool(folds.chosen.any()))
        start = match_shares(first.logits, shares)
        refined = {
            "first blend": start,
            "graph": refiners.settle_on_graph(start, views.graph, folds, shares),
            "slow graph": refiners.settle_on_graph(start, views.slow[1], folds, shares),
            "gaussians": refiners.fit_gaussians(start, views, shares),
        }
    steps = scaled(budget.fold_steps, count, large=10_000)
    refined["network"] = refiners.self_train(start, views, folds, shares, steps, data.pool.device)
    kept = {name: fixed(new) for name, new in refined.items() if not _derails(new, start, folds)}
    second = blend(kept, folds, count, SECOND_PRIORS)
    won, lost = _score_changes(refined["network"], start, folds)
    return Study(
        folds,
        views,
        shares,
        second.logits,
        labels_only.logits,
        first.weights,
        stretch,
        support=second.weights.get("network", 0.0),
        mending=(won - lost + MENDING_PRIOR * MENDING_WEIGHT) / (won + lost + MENDING_WEIGHT),
    )


def doubt(logits: Tensor) -> float:
    """The error rate that the logits themselves expect."""
    return 1 - float(logits.softmax(-1).amax(-1).mean())


def _with_pixels(logits: Tensor, pixels: Tensor, folds: Folds) -> Tensor:
    """Give a graph on the pixels a fixed part of the vote.

    It errs more than the strokes do, but elsewhere. So it rescues a style of writing that has no
    label, which is just where held-out labels cannot speak for it.
    """
    graph = Views(pixels[folds.positions].cpu(), folds.n_classes).slow[1]
    votes, logits = (
        propagation(graph, folds)(logits.shape[1]),
        logits - logits.mean(-1, keepdim=True),
    )
    return logits.lerp(votes * logits.norm(dim=-1).mean(-1)[:, None, None], PIXELS_VOTE)


def _derails(refined: Tensor, start: Tensor, folds: Folds) -> bool:
    """Whether a refiner loses a sign test, or changes far more answers than could be wrong."""
    changed = float((refined[-1].argmax(-1) != start[-1].argmax(-1)).float().mean())
    won, lost = _score_changes(refined, start, folds)
    return lost - won > 2 * (lost + won) ** 0.5 or changed > 2 * doubt(start[-1]) + 0.1


def _score_changes(refined: Tensor, start: Tensor, folds: Folds) -> tuple[int, int]:
    """How many held-out rows a refiner puts right, and how many it puts wrong."""
    before, after = folds.is_right(start), folds.is_right(refined)
    return int(torch.sum(after & ~before)), int(torch.sum(before & ~after))
