"""The second round of teachers. Each starts from the first round's blend and tries to better it."""

import torch
from torch import Tensor

from fewlabels.auto.folds import Folds
from fewlabels.auto.gaussians import log_densities, quadratic_terms
from fewlabels.auto.lesson import Lesson, sharpened
from fewlabels.auto.perturbation import towards_the_boundary
from fewlabels.auto.shares import match_shares
from fewlabels.auto.views import Views
from fewlabels.graph.affinity import Graph
from fewlabels.graph.neighbours import typical_spacing
from fewlabels.networks.inference import infer
from fewlabels.networks.mlp import StackedMLP
from fewlabels.training.data import TrainingData
from fewlabels.training.loop import train

INPUT_LENGTH = 3.0  # the typical length of a row at which the networks train best
FOLD_HIDDEN = (128, 128)
FOLD_ANCHOR = 0.3
FOLD_RATE = 1e-2
GAUSSIAN_AXES = 20


def settle_on_graph(logits: Tensor, graph: Graph, folds: Folds, shares: Tensor) -> Tensor:
    """Diffuse and sharpen in turn, which moves the boundaries to where few edges cross them.

    This is a soft form of the MBO scheme (Merkurjev et al., 2013).
    """
    known = folds.known.T[:, :, None]
    for _ in range(3):
        beliefs = logits.softmax(-1).transpose(0, 1).contiguous()
        for _ in range(5):
            labeled = beliefs[: len(known)]
            labeled.copy_(torch.where(known, folds.one_hot[:, None], labeled))
            beliefs = graph.diffuse(beliefs)
        logits = match_shares(10 * beliefs.transpose(0, 1), shares, rounds=4)
    return logits


def fit_gaussians(logits: Tensor, views: Views, shares: Tensor) -> Tensor:
    """One Gaussian a class, fitted to all the rows that the blend gives it."""
    terms = quadratic_terms(views.principal[:, :GAUSSIAN_AXES])
    scores = torch.stack([log_densities(terms, member, terms) for member in sharpened(logits)])
    return (match_shares(scores / 2, shares, rounds=4).softmax(-1) + 0.02).log()


def self_train(
    logits: Tensor, views: Views, folds: Folds, shares: Tensor, steps: int, device: torch.device
) -> Tensor:
    """A short run of the student's own lesson for every member, as one batched network."""
    rows = (INPUT_LENGTH * views.rows).to(device)
    # Members see different numbers of labels; each goes round its own until all are as long.
    turns = torch.arange(4 * len(folds.labels))
    labeled = torch.stack([seen.nonzero()[turns % seen.sum(), 0] for seen in folds.known])
    data = TrainingData(rows, labeled.to(device), folds.labels[labeled].to(device))
    perturb = towards_the_boundary(typical_spacing(rows))
    lesson = Lesson(sharpened(logits).to(device), shares.to(device), perturb, FOLD_ANCHOR)
    network = StackedMLP(len(logits), [rows.shape[1], *FOLD_HIDDEN, folds.n_classes])
    train([lesson.stage("cross-validation", network, FOLD_RATE, steps, (32, 192))], data)
    return infer(network, rows).cpu()
