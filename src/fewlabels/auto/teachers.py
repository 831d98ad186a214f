"""The first round of teachers. Each is fitted for all members at once."""

import warnings
from collections.abc import Callable

import numpy as np
import torch
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from torch import Tensor
from torch.nn import functional

from fewlabels.auto.folds import Folds
from fewlabels.auto.views import Views
from fewlabels.graph.affinity import Graph
from fewlabels.runtime.seeding import draw_seed

# Scores (members, count, classes) for the sample's first `count` rows. It is lazy so that a
# teacher who loses on the labeled rows is never run on the rest.
Teacher = Callable[[int], Tensor]
Kernel = Callable[[int], Tensor]  # the similarity of the first `count` rows to the centres

LABELS_ONLY = ("linear", "forest", "kernel")
MAX_CENTRES = 600
RIDGE = 0.03


def first_round(views: Views, folds: Folds, trees: int) -> tuple[dict[str, Teacher], Tensor]:
    """Fit every teacher, and say how to stretch each column to follow its relevance.

    Each teacher suits another kind of data, and cross-validation tells which.
    """
    centres = min(len(folds.labels), MAX_CENTRES)
    slow_rows, slow_graph = views.slow
    forests = _fit_forests(views.rows, folds, trees)
    plain = distance_kernel(views.rows, centres)

    def by_mixture(count: int) -> Tensor:
        return views.memberships[:count] @ views.memberships[:centres].T + 0.1 * plain(count)

    def on_view(rows: Tensor) -> Teacher:
        return kernel_ridge(distance_kernel(rows, centres), folds.one_hot, folds.known)

    teachers = {
        "linear": _linear(views.rows, folds),
        "forest": _voting(forests, views.rows),
        "kernel": on_view(views.rows),
        "relevant columns": _by_relevance(forests, views.rows, folds, centres),
        "principal axes": on_view(views.principal[:, : max(12, 2 * folds.n_classes)]),
        "smoothed rows": on_view(views.smoothed),
        "slow axes": on_view(slow_rows),
        "mixtures": kernel_ridge(by_mixture, folds.one_hot, folds.known),
        "graph": propagation(views.graph, folds),
        "slow graph": propagation(slow_graph, folds),
    }
    return teachers, _stretch(forests[-1], views.rows)


def fixed(scores: Tensor) -> Teacher:
    """A teacher whose scores are known already."""
    return lambda count: scores[:, :count]


def distance_kernel(rows: Tensor, centres: int) -> Kernel:
    """exp(-distance / mean distance). Its long tail still ranks rows far from every label."""
    scale = torch.cdist(rows[: centres + 500], rows[:centres]).mean().clamp_min(1e-12)
    return lambda count: torch.cdist(rows[:count], rows[:centres]).div_(-scale).exp_()


def kernel_ridge(kernel: Kernel, one_hot: Tensor, known: Tensor) -> Teacher:
    """Kernel ridge regression on each member's labels, exact if all labeled rows are centres."""
    design = kernel(len(one_hot)).double()
    gram = design[: design.shape[1]]
    penalty = RIDGE * (gram + gram.T) / 2 + 1e-4 * torch.eye(len(gram))
    seen = design.T * known[:, None]
    targets = one_hot.double() - 1 / one_hot.shape[1]
    coefficients = torch.linalg.solve(seen @ design + penalty, seen @ targets).float()
    return lambda count: kernel(count) @ coefficients


def propagation(graph: Graph, folds: Folds) -> Teacher:
    """Poisson learning, with one unit of source for each class however many labels it has."""
    sources = folds.known.T[:, :, None] * folds.one_hot[:, None]
    sources = sources / sources.sum(0)
    padded = torch.zeros(len(graph.degrees), *sources.shape[1:])
    padded[: len(sources)] = sources - sources.mean(-1, keepdim=True)
    # The potential fades with distance from the labels; only its direction is of use.
    return fixed(functional.normalize(graph.poisson(padded).transpose(0, 1), dim=-1, eps=1e-18))


def _linear(rows: Tensor, folds: Folds) -> Teacher:
    rows = rows / rows.std(0).max().clamp_min(1e-12)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # a rough fit teaches as well
        models = _fit_members(lambda: LogisticRegression(class_weight="balanced"), rows, folds)
    return lambda count: _probabilities(models, rows[:count]).clamp_min(1e-6).log()


def _fit_forests(rows: Tensor, folds: Folds, trees: int) -> list[ExtraTreesClassifier]:
    # Many labels make each tree both slower and better, so fewer are grown.
    trees = max(10, round(trees * min(1.0, 150 / len(folds.labels)) ** 0.5))
    return _fit_members(
        lambda: ExtraTreesClassifier(trees, max_features=0.3, random_state=draw_seed()), rows, folds
    )


def _voting(forests: list[ExtraTreesClassifier], rows: Tensor) -> Teacher:
    return lambda count: (_probabilities(forests, rows[:count]) + 0.1).log()


def _by_relevance(
    forests: list[ExtraTreesClassifier], rows: Tensor, folds: Folds, centres: int
) -> Teacher:
    """Kernel ridge with each column stretched by its importance to the member's own forest."""
    members = []
    for forest, known in zip(forests, folds.known, strict=True):
        kernel = distance_kernel(rows * _stretch(forest, rows), centres)
        members.append(kernel_ridge(kernel, folds.one_hot, known[None]))
    return lambda count: torch.cat([member(count) for member in members])


def _stretch(forest: ExtraTreesClassifier, rows: Tensor) -> Tensor:
    importance = torch.from_numpy(forest.feature_importances_).float().clamp_min(0)
    return importance**0.75 / rows.norm(dim=0).clamp_min(1e-12)


def _fit_members(build: Callable, rows: Tensor, folds: Folds) -> list:
    labeled, labels = rows[: len(folds.labels)].numpy(), folds.labels.numpy()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The number of unique classes")  # few labels are the job
        return [build().fit(labeled[known], labels[known]) for known in folds.known.numpy()]


def _probabilities(models: list, rows: Tensor) -> Tensor:
    return torch.from_numpy(np.stack([m.predict_proba(rows.numpy()) for m in models])).float()
